//! Workers that are real processes, and a client that has no agents of its own.

use std::{path::PathBuf, time::Duration};

use test_durable::{address, unique};
use toolwright::RunErrorKind;

use crate::{
    node::{Node, client},
    runs::{Seen, kinds},
};

struct Site {
    task_queue: String,
    folder: tempfile::TempDir,
}

impl Site {
    fn new() -> Self {
        Self { task_queue: unique(), folder: tempfile::tempdir().unwrap() }
    }

    fn log(&self) -> PathBuf {
        self.folder.path().join("calls")
    }

    fn worker(&self) -> Node {
        Node::start(&[
            "worker",
            &format!("http://{}", address()),
            &self.task_queue,
            self.log().to_str().unwrap(),
        ])
    }

    fn calls(&self) -> Vec<String> {
        std::fs::read_to_string(self.log()).unwrap_or_default().lines().map(Into::into).collect()
    }

    /// Runs an agent, and replaces its worker in the middle of its call.
    async fn interrupt(
        &self,
        agent: &str,
    ) -> (Node, Result<toolwright::Outcome, toolwright::RunError>) {
        let first = self.worker();
        let run = tokio::spawn(client(&self.task_queue).await.run(agent, "Go.").into_future());
        while self.calls().is_empty() && !run.is_finished() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        drop(first);
        (self.worker(), run.await.unwrap())
    }
}

#[tokio::test]
async fn an_idempotent_call_runs_again_on_another_worker_under_its_id() {
    let site = Site::new();
    assert_eq!(site.interrupt("look").await.1.unwrap().answer(), Some("Done."));
    let calls = site.calls();
    assert!(calls.len() == 2 && calls[0] == calls[1], "{calls:?}");
}

#[tokio::test]
async fn any_other_is_an_unknown_outcome_after_which_the_application_can_go_on() {
    let site = Site::new();
    let (_worker, ended) = site.interrupt("act").await;
    let error = ended.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::OutcomeUnknown { .. }), "{error}");
    let reopened =
        client(&site.task_queue).await.resume(&error.run.id).continue_after_unknown_outcome();
    assert_eq!((reopened.await.unwrap().answer(), site.calls().len()), (Some("Done."), 1));
}

#[tokio::test]
async fn a_registry_call_that_cannot_be_sent_again_is_an_unknown_outcome() {
    let site = Site::new();
    let error = site.interrupt("far").await.1.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::OutcomeUnknown { .. }), "{error}");
    assert_eq!(site.calls().len(), 1);
}

#[tokio::test]
async fn a_waiting_run_needs_no_worker_and_any_client_can_decide_it() {
    let (site, id) = (Site::new(), unique());
    let first = site.worker();
    client(&site.task_queue).await.run("delete", "Go.").id(&id).await.unwrap();
    drop(first);

    let (_second, other, events) = (site.worker(), client(&site.task_queue).await, Seen::new());
    let approval = other.approvals(&id).await.unwrap().remove(0);
    assert_eq!(other.resume(&id).await.unwrap().approvals(), std::slice::from_ref(&approval));
    let outcome = other.decide(approval.approve()).on_event(events.adder()).await.unwrap();
    assert_eq!((outcome.answer(), site.calls()), (Some("Done."), vec![approval.call_id.clone()]));
    assert_eq!(
        kinds(&events.all()),
        ["started", "decided", "call_started", "call_ended", "text", "planned", "ended"]
    );

    let again = other.decide(approval.deny()).await.unwrap_err();
    assert!(matches!(again.kind, RunErrorKind::AlreadyDecided), "{again}");
    assert_eq!(other.resume(&id).await.unwrap().answer(), Some("Done."));
    let refusals = [
        other.run("delete", "Go.").id(&id),
        other.resume("no such run"),
        other.run("nobody", "Go."),
    ];
    let mut kinds = Vec::new();
    for refused in refusals {
        kinds.push(refused.await.unwrap_err().kind);
    }
    assert!(
        matches!(
            kinds[..],
            [RunErrorKind::RunExists, RunErrorKind::UnknownRun, RunErrorKind::UnknownAgent(_)]
        ),
        "{kinds:?}"
    );
}

#[tokio::test]
async fn another_client_follows_a_run_and_cancels_it() {
    let (site, id) = (Site::new(), unique());
    let _worker = site.worker();
    let starter =
        tokio::spawn(client(&site.task_queue).await.run("look", "Go.").id(&id).into_future());
    while site.calls().is_empty() && !starter.is_finished() {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    starter.abort();
    let other = client(&site.task_queue).await;
    let (following, mut events) = other.resume(&id).with_events();
    let following = tokio::spawn(following.into_future());
    while kinds(&[events.next().await.unwrap()]) != ["call_started"] {}
    other.cancel(&id).await.unwrap();
    assert!(matches!(following.await.unwrap().unwrap_err().kind, RunErrorKind::Cancelled));
}
