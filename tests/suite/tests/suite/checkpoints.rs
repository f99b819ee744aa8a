//! Runs that outlive their runtime. `examples/app/tests` kills real processes.

use serde_json::json;
use test_suite::{
    Lab,
    generated::{lab::Tool, worker},
};
use toolwright::{
    Agent, ErrorCode, Output, RunErrorKind, Runtime, ScriptedPlanner, Service, ToolId, ToolsetSpec,
    Use,
    checkpoint::{Checkpoint, CheckpointError, MemoryStore, SqliteStore, Store},
};

use crate::runs::{SOURCES, Source, how, results, script, with_worker};

fn runtime(store: impl Store, planner: &ScriptedPlanner, lab: &Lab) -> Runtime {
    let builder = Runtime::builder().checkpoints(store);
    with_worker(builder, Source::Compiled, planner.clone(), lab).build().unwrap()
}

fn deleting() -> ScriptedPlanner {
    script().call(Tool::Delete, json!({"recordId": "a"})).answer("Done.")
}

/// An agent with this many tools, which calls the first and waits. `field` is their one argument.
fn with_tools(store: &MemoryStore, count: usize, field: &str) -> Runtime {
    let tool = |number| {
        let input = json!({"properties": {field: {}}});
        json!({"name": format!("t{number}"), "inputSchema": input, "outputSchema": {}, "confirmation": {}})
    };
    let file = json!((0..count).map(tool).collect::<Vec<_>>()).to_string();
    let spec = ToolsetSpec::from_json("many", &file).unwrap();
    let echo = Service::from_fn(spec, async |_, arguments, _| Ok(Output::new(arguments)));
    let planner = script().call(ToolId::new("many", "t0"), json!({})).answer("Done.");
    let mut builder = Runtime::builder().checkpoints(store.clone());
    builder.register(Agent::new("a").uses(Use::toolset("many")), planner, [echo]).unwrap();
    builder.build().unwrap()
}

async fn keeps_only_the_next_revision(store: impl Store) {
    let at = |revision| Checkpoint::new(revision, format!("{revision}"));
    for (revision, is_next) in [(2, false), (1, true), (1, false), (3, false), (2, true)] {
        assert_eq!(store.save("run", at(revision)).await.unwrap(), is_next, "{revision}");
    }
    assert_eq!(store.load("run").await.unwrap(), Some(at(2)));
    store.delete("run").await.unwrap();
    assert_eq!(store.load("run").await.unwrap(), None);
}

#[tokio::test]
async fn both_stores_keep_only_the_next_revision() {
    let folder = tempfile::tempdir().unwrap();
    keeps_only_the_next_revision(MemoryStore::new()).await;
    keeps_only_the_next_revision(SqliteStore::open(folder.path().join("runs.db")).unwrap()).await;
}

#[test]
fn a_file_that_is_no_database_is_refused_and_left_alone() {
    let (folder, text) = (tempfile::tempdir().unwrap(), "notes, not a database\n".repeat(50));
    let path = folder.path().join("notes.txt");
    std::fs::write(&path, &text).unwrap();
    assert!(SqliteStore::open(&path).unwrap_err().to_string().contains("notes.txt"));
    assert_eq!(std::fs::read_to_string(path).unwrap(), text);
}

#[tokio::test]
async fn a_checkpoint_does_not_grow_with_the_catalog() {
    let mut sizes = Vec::new();
    for count in [10, 10_000] {
        let store = MemoryStore::new();
        with_tools(&store, count, "x").run("a", "Go.").id("r").await.unwrap();
        let mut saved: serde_json::Value =
            serde_json::from_str(&store.load("r").await.unwrap().unwrap().json).unwrap();
        // The digits of the time spent are all that may differ.
        saved["run"]["spent"]["time"].take();
        sizes.push(saved.to_string().len());
    }
    assert_eq!(sizes[0], sizes[1]);
}

#[tokio::test]
async fn an_approved_call_never_meets_another_contract() {
    let store = MemoryStore::new();
    let waiting = with_tools(&store, 1, "old").run("a", "Go.").await.unwrap();
    let upgraded = with_tools(&store, 1, "new");
    let outcome = upgraded.decide(waiting.approvals()[0].approve()).await.unwrap();
    assert_eq!(results(&outcome.messages), [Err(ErrorCode::CallNotAdmitted)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn of_decisions_from_several_connections_one_wins() {
    for source in SOURCES {
        let (folder, lab) = (tempfile::tempdir().unwrap(), Lab::default());
        let connect = || {
            let store = SqliteStore::open(folder.path().join("runs.db")).unwrap();
            with_worker(Runtime::builder().checkpoints(store), source, deleting(), &lab)
                .build()
                .unwrap()
        };
        let approval = connect().run(worker::NAME, "Go.").await.unwrap().approvals()[0].clone();
        let runs: Vec<_> = (0..6).map(|_| connect().decide(approval.approve())).collect();
        let mut losers = 0;
        for run in runs.into_iter().map(|run| tokio::spawn(run.into_future())).collect::<Vec<_>>() {
            if let Err(error) = run.await.unwrap() {
                assert!(matches!(error.kind, RunErrorKind::AlreadyDecided), "{error}");
                losers += 1;
            }
        }
        assert_eq!((losers, lab.tools()), (5, vec!["delete"]));
    }
}

#[tokio::test]
async fn after_a_crash_only_an_idempotent_call_runs_again_and_under_its_old_id() {
    for (tool, calls) in [(Tool::Look, 2), (Tool::Act, 1)] {
        let (store, lab) = (MemoryStore::new(), Lab::default());
        let planner = script().call(tool, how("hang")).answer("Done.");
        let first = runtime(store.clone(), &planner, &lab).run(worker::NAME, "Go.").id("r");
        tokio::select! { _ = first.into_future() => panic!("it hangs"), () = lab.reaches(1) => {} }

        let second = runtime(store, &planner, &lab);
        let quick = crate::runs::limits(|l| l.tool_timeout = std::time::Duration::from_millis(50));
        match second.resume("r").limits(quick).await {
            Ok(outcome) => assert_eq!((tool, outcome.answer()), (Tool::Look, Some("Done."))),
            Err(error) => {
                assert!(matches!(error.kind, RunErrorKind::OutcomeUnknown { .. }), "{error}");
                let reopened = second.resume("r").continue_after_unknown_outcome().await.unwrap();
                assert_eq!(results(&reopened.messages), [Err(ErrorCode::OutcomeUnknown)]);
            }
        }
        let log = lab.calls();
        assert_eq!(log.len(), calls);
        assert!(log.iter().all(|call| call.cx.call_id() == log[0].cx.call_id()));
    }
}

#[tokio::test]
async fn a_damaged_or_newer_checkpoint_is_refused_and_left_as_it_is() {
    let store = MemoryStore::new();
    runtime(store.clone(), &deleting(), &Lab::default())
        .run(worker::NAME, "Go.")
        .id("r")
        .await
        .unwrap();
    let whole = store.load("r").await.unwrap().unwrap().json;
    let newer = whole.replace(r#""format_version":1"#, r#""format_version":2"#);
    for json in [newer.clone(), whole[..whole.len() / 2].into(), String::new(), "{}".into()] {
        let (store, saved) = (MemoryStore::new(), Checkpoint::new(1, json));
        store.save("r", saved.clone()).await.unwrap();
        let error = runtime(store.clone(), &deleting(), &Lab::default()).resume("r").await;
        let sent = serde_json::to_string(&error.unwrap_err().kind).unwrap();
        match serde_json::from_str(&sent).unwrap() {
            RunErrorKind::Checkpoint(CheckpointError::NewerFormat(2)) => {
                assert_eq!(saved.json, newer)
            }
            RunErrorKind::Checkpoint(CheckpointError::Damaged(_)) => assert_ne!(saved.json, newer),
            other => panic!("{other}"),
        }
        assert_eq!(store.load("r").await.unwrap(), Some(saved));
    }
}

#[tokio::test]
async fn a_saved_run_keeps_its_id_and_its_outcome_until_it_is_forgotten() {
    let runtime = runtime(MemoryStore::new(), &script().answer("Done."), &Lab::default());
    runtime.run(worker::NAME, "Go.").id("r").await.unwrap();
    let again = runtime.run(worker::NAME, "Go.").id("r").await.unwrap_err();
    assert!(matches!(again.kind, RunErrorKind::RunExists));
    assert_eq!(runtime.resume("r").await.unwrap().answer(), Some("Done."));
    runtime.forget("r").await.unwrap();
    assert!(matches!(runtime.resume("r").await.unwrap_err().kind, RunErrorKind::UnknownRun));
}

#[tokio::test]
async fn a_saved_contract_is_not_judged_again() {
    let (store, older, lab) = (MemoryStore::new(), MemoryStore::new(), Lab::default());
    runtime(store.clone(), &deleting(), &lab).run(worker::NAME, "Go.").id("r").await.unwrap();
    let saved = store.load("r").await.unwrap().unwrap().json;
    // A template that the release took, and that is refused today.
    let lax = saved.replace("Delete {{ recordId }}", "{% raw %}Delete{% endraw %}");
    assert_ne!(lax, saved);
    older.save("r", Checkpoint::new(1, lax)).await.unwrap();
    let runtime = runtime(older, &deleting(), &lab);
    let approval = runtime.resume("r").await.unwrap().approvals()[0].clone();
    assert_eq!(runtime.decide(approval.deny()).await.unwrap().answer(), Some("Done."));
}

#[cfg(unix)]
#[tokio::test]
async fn a_new_checkpoint_file_is_its_owners_alone() {
    use std::os::unix::fs::PermissionsExt;
    let folder = tempfile::tempdir().unwrap();
    let store = SqliteStore::open(folder.path().join("runs.sqlite")).unwrap();
    store.save("r", Checkpoint::new(1, "{}")).await.unwrap();
    let mode = |file: std::fs::DirEntry| file.metadata().unwrap().permissions().mode() & 0o777;
    let modes = Vec::from_iter(folder.path().read_dir().unwrap().flatten().map(mode));
    assert!(!modes.is_empty() && modes.iter().all(|mode| *mode == 0o600), "{modes:?}");
}
