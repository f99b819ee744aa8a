//! Typed answers.

use serde_json::json;
use toolwright::{Message, RunErrorKind, Runtime};

use super::{results, script, shop::*};

const WRONG: &str = r#"{"address": "INC-42"}"#;
const RIGHT: &str = "```json\n{\"address\": \"10.0.0.1\"}\n```";

#[tokio::test]
async fn an_answer_is_of_the_agents_type_or_goes_back_within_the_failure_limit() {
    let typed = async |planner| {
        let mut builder = Runtime::builder();
        Typed::register(&mut builder, planner).unwrap();
        Typed::client(&crate::start(builder).await)
    };
    let client = typed(script().answer("No idea.").answer(WRONG).answer(RIGHT)).await;
    let outcome = client.run("Which?").await.unwrap();
    assert!(
        matches!(&outcome.messages[4], Message::User { text, .. } if text.contains("/address"))
    );
    assert_eq!(outcome.value, Some(Host { address: [10, 0, 0, 1].into() }));
    assert_eq!(Some(client.run("Which?").answer().await.unwrap()), outcome.value);

    let error = typed(script().answer(WRONG)).await.run("Which?").answer().await.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::TooManyFailures { .. }), "{error}");
}

#[tokio::test]
async fn an_exported_tools_answer_is_of_its_rust_type() {
    let clerk = script().call(shop("find"), json!({})).answer("Done.");
    let client = with_scout(Runtime::builder(), clerk, script().answer(WRONG).answer(RIGHT)).await;
    let outcome = client.run("Go.").await.unwrap();
    assert_eq!(results(&outcome.messages), [Ok(json!({"address": "10.0.0.1"}))]);
}

struct Desk;

#[toolwright::tools("desk")]
impl Desk {
    /// Name the host.
    #[ends_run]
    async fn name(&self, host: Host) -> Result<Host, toolwright::ToolError> {
        Ok(host)
    }

    /// Give up.
    #[ends_run]
    async fn quit(&self) -> Result<String, toolwright::ToolError> {
        Ok("No idea.".into())
    }
}

toolwright::agent! { pub Naming = "naming" { answer: Host, use Desk { Only("name") } } }
toolwright::agent! { pub Quitting = "quitting" { answer: Host, use Desk; } }

#[tokio::test]
async fn a_tool_that_ends_a_typed_run_must_give_its_type() {
    let refused = Quitting::start(script(), Desk).unwrap_err().to_string();
    assert!(refused.contains("desk.quit ends the run"), "{refused}");
    let (mut builder, host) = (Runtime::builder(), json!({"host": {"address": "10.0.0.1"}}));
    let planner = script().call(toolwright::ToolId::new("desk", "name"), host);
    Naming::register(&mut builder, planner, Desk).unwrap();
    let answer = Naming::client(&crate::start(builder).await).run("Which?").answer().await;
    assert_eq!(answer.unwrap().address.to_string(), "10.0.0.1");
}
