//! Tools and agents that run from their declarations, with no generated code.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use toolwright::{
    Content, Context, Exported, Reply, Runtime, ToolError, Tools, agent, tools, toolset,
};

use crate::runs::{results, script};

#[derive(Default)]
struct Ops(AtomicU32);

#[derive(Serialize, Deserialize, JsonSchema)]
struct Verdict {
    reasoning: String,
    answer: bool,
}

/// Runs the fleet.
#[tools("ops", version = "1.0.0")]
impl Ops {
    /// Scale a service.
    #[confirm("Scale {{ service }} to {{ replicas }}?")]
    async fn scale(
        &self,
        /** Its name. */
        service: String,
        replicas: u32,
    ) -> Result<(), ToolError> {
        self.record(service.len() as u32 * replicas).await
    }

    /// Judge a release.
    #[idempotent]
    async fn judge(&self, cx: &Context, #[arguments] it: Verdict) -> Result<Content, ToolError> {
        self.unlisted(1).await?;
        Ok(Content::from_text(format!("{}: {}", cx.call_id(), it.reasoning)))
    }

    /// Drain a node.
    #[cfg(not(test))]
    async fn drain(&self) -> Result<(), ToolError> {
        Ok(())
    }

    /// It has a tool's form, and is none.
    #[helper]
    async fn record(&self, amount: u32) -> Result<(), ToolError> {
        self.0.fetch_add(amount, Ordering::Relaxed);
        Ok(())
    }

    async fn unlisted(&self, amount: u32) -> Result<(), ToolError> {
        self.record(amount).await
    }
}

toolset! {
    /// Runs the fleet.
    pub Same = "ops" {
        version: "1.0.0",

        /// Scale a service.
        #[confirm("Scale {{ service }} to {{ replicas }}?")]
        tool scale(/** Its name. */ service: String, replicas: u32);

        /// Judge a release.
        #[idempotent]
        tool judge(Verdict) -> Content;

        /// Drain a node.
        #[cfg(not(test))]
        tool drain();
    }
}

const RULES: &str = "Keep the fleet up.";

agent! { pub OnCall = "oncall" { instructions: RULES, use Ops { Deferred("judge") } #[cfg(not(test))] use Absent; } }
agent! { pub Backup = "backup" { instructions: include_str!("main.rs"), use Ops; } }

#[test]
fn methods_declare_what_toolset_declares_and_helpers_are_not_offered() {
    assert_eq!(Ops::spec().to_contract(), Same::spec().to_contract());
    assert_eq!(Ops::spec().fingerprints(), Same::spec().fingerprints());
    assert_eq!(
        Vec::from_iter(Ops::spec().tools().iter().map(|it| it.id().name())),
        ["scale", "judge"]
    );
}

#[test]
fn fields_keep_their_declared_order() {
    let fields = Ops::spec().tools()[1].contract().input_schema["properties"].as_object().unwrap();
    assert_eq!(Vec::from_iter(fields.keys()), ["reasoning", "answer"]);
}

#[tokio::test]
async fn one_handler_serves_two_agents_behind_its_checks() {
    let (ops, mut builder) = (Arc::new(Ops::default()), Runtime::builder());
    let verdict = json!({"reasoning": "green", "answer": true});
    let judging = script().search_and_call("judge a release", verdict).answer("Done.");
    let scale = Ops::spec().tools()[0].id().clone();
    let scaling = script().call(scale, json!({"service": "web", "replicas": 2})).answer("Done.");
    OnCall::register(&mut builder, judging, ops.clone()).unwrap();
    Backup::register(&mut builder, scaling, ops.clone()).unwrap();
    let runtime = builder.build().unwrap();

    let judged = OnCall::client(&runtime).run("Go.").await.unwrap();
    let said = results(&judged.messages).pop().unwrap().unwrap();
    assert!(said["content"][0]["text"].as_str().unwrap().ends_with(": green"), "{said}");
    let waiting = Backup::client(&runtime).run("Go.").await.unwrap();
    assert!(format!("{waiting:?}").contains("Scale web to 2?"), "{waiting:?}");
    assert_eq!(ops.0.load(Ordering::Relaxed), 1);
}

struct Pages;

#[tools("pages")]
impl Pages {
    /// Count, and tell the server more.
    async fn count(&self, _from: Option<u8>) -> Result<Reply<u8, String>, ToolError> {
        Ok(Reply::new(1).with_server_data("secret".into()))
    }
}

#[tokio::test]
async fn a_method_gives_server_only_data_through_its_reply() {
    let (service, cx) = (Pages.into_service().unwrap(), Context::new());
    let output = service.call("count", json!({"from": 2}).into(), &cx).await.unwrap();
    assert_eq!((output.value.as_str(), output.server_data.unwrap().as_str()), ("1", "\"secret\""));
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
#[allow(dead_code)]
enum Place {
    Whole { file: String },
    Part { file: String, line: u32 },
}

struct Reader;

#[tools("reader")]
impl Reader {
    /// Read a file.
    async fn read(&self, _place: Place) -> Result<(), ToolError> {
        Ok(())
    }
}

agent! { pub Reading = "reading" { use Reader; } }
agent! { pub Asking = "asking" { use Pages { Confirm("count" { prompt: "From {{ frm }}?" }) } } }
agent! { pub Delegating = "delegating" { use Same; } }

#[test]
fn the_designs_checks_run_at_registration() {
    let shadowed = Reading::start(script(), Reader).unwrap_err().to_string();
    assert!(shadowed.contains("`line`"), "{shadowed}");
    let misspelled = Asking::start(script(), Pages).unwrap_err().to_string();
    assert!(misspelled.contains("did you mean `from`?"), "{misspelled}");
    let unanswered = Delegating::start(script(), Exported).unwrap_err().to_string();
    assert!(unanswered.contains("ops"), "{unanswered}");
}
