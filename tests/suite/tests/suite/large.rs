//! Large results, and long sessions in stores of every kind.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};
use test_suite::{Lab, generated::lab};
use toolwright::{
    AgentClient, BoxError, Message, Runtime, ToolCall, ToolResult, Turn, async_trait,
    checkpoint::{Checkpoint, MemoryStore, SqliteStore, Store},
};

use crate::runs::{Source, how, limits, results, script, with_worker};

fn values() -> impl Strategy<Value = Value> {
    let leaf =
        prop_oneof![any::<i64>().prop_map(Value::from), "(?s).{0,900}".prop_map(Value::from)];
    leaf.prop_recursive(10, 200, 40, |inner| {
        let fields = prop::collection::btree_map(".{0,200}", inner.clone(), 0..12);
        prop_oneof![
            fields.prop_map(Value::from_iter),
            prop::collection::vec(inner, 0..12).prop_map(Value::from)
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(17), ..Default::default() })]

    #[test]
    fn an_excerpt_is_json_within_its_limit(value in values(), most in 1000..4000_u32) {
        let call = ToolCall::new(lab::Tool::Now, json!({}));
        let result = Message::Tool(ToolResult::new(&call, Ok(value.clone().into())).into());
        let history = [Message::Assistant(Turn::calls([call])), result];
        let planner = script().then(|step| Turn::answer(crate::runs::shown(step.messages)));
        let runtime = with_worker(Runtime::builder(), Source::Compiled, planner, &Lab::default()).build().unwrap();
        let run = runtime.run("worker", "Go.").history(history).limits(limits(|it| it.max_result = most));
        let shown = tokio::runtime::Runtime::new().unwrap().block_on(run.answer()).unwrap();
        let read: Value = shown.parse().unwrap();
        prop_assert!(shown.len() <= most as usize && (read == value || read["truncated"] == true), "{}", shown);
    }
}

/// Has only the methods that a store must have.
#[derive(Clone, Default)]
struct Plain(MemoryStore);

#[async_trait]
impl Store for Plain {
    async fn load(&self, id: &str) -> Result<Option<Checkpoint>, BoxError> {
        self.0.load(id).await
    }

    async fn save(&self, id: &str, checkpoint: Checkpoint) -> Result<bool, BoxError> {
        self.0.save(id, checkpoint).await
    }

    async fn delete(&self, id: &str) -> Result<(), BoxError> {
        self.0.delete(id).await
    }
}

fn client(store: impl Store, way: &str, lab: &Lab) -> AgentClient {
    let planner = script().call(lab::Tool::Act, how(way)).answer("Done.");
    let builder =
        with_worker(Runtime::builder().checkpoints(store), Source::Compiled, planner, lab);
    AgentClient::new(&builder.build().unwrap(), "worker")
}

async fn outlives_its_runtime<S: Store>(open: impl Fn() -> S) {
    for turn in 1..=6 {
        let outcome =
            client(open(), "succeed", &Lab::default()).session("a").send("Go.").await.unwrap();
        let whole: Value =
            open().load(&outcome.run_id).await.unwrap().unwrap().json.parse().unwrap();
        assert_eq!(
            (outcome.messages.len(), &whole["run"]["messages"]),
            (4 * turn, &json!(outcome.messages))
        );
    }
}

#[tokio::test]
async fn a_session_outlives_its_runtime_and_loads_as_one_checkpoint() {
    let (folder, memory, plain) =
        (tempfile::tempdir().unwrap(), MemoryStore::new(), Plain::default());
    outlives_its_runtime(|| SqliteStore::open(folder.path().join("runs")).unwrap()).await;
    outlives_its_runtime(|| memory.clone()).await;
    outlives_its_runtime(|| plain.clone()).await;
}

#[test]
fn a_session_whose_process_died_in_a_call_keeps_the_next_message() {
    let (store, lab) = (MemoryStore::new(), Lab::default());
    let process = || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .start_paused(true)
            .build()
            .unwrap()
    };
    process().block_on(async {
        tokio::spawn(client(store.clone(), "hang", &lab).session("a").send("First.").into_future());
        lab.reaches(1).await;
    });
    process().block_on(async {
        let session = client(store, "succeed", &lab).session("a");
        let doubt = session.send("Second.").await.unwrap_err();
        assert!(matches!(doubt.kind, toolwright::RunErrorKind::OutcomeUnknown { .. }), "{doubt}");
        let messages = session.send("Third.").await.unwrap().messages;
        assert_eq!(
            (&messages[3..5], results(&messages).len()),
            (&["Second.", "Third."].map(Message::user)[..], 1)
        );
    });
}
