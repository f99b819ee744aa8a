//! Calls that wait for a person.

use std::time::Duration;

use serde_json::json;
use test_suite::generated::lab::Tool;
use toolwright::{Approval, ErrorCode, Policy, RunErrorKind};

use super::*;

fn deleting(id: &str) -> ScriptedPlanner {
    script().call(Tool::Delete, json!({"recordId": id})).answer("Done.")
}

async fn waiting(run: Run) -> Approval {
    run.await.unwrap().approvals()[0].clone()
}

#[tokio::test]
async fn a_call_waits_while_the_rest_of_its_batch_runs() {
    for source in SOURCES {
        let batch = [
            (Tool::Delete, json!({"recordId": "a", "why": "it is old"})),
            (Tool::Now, json!({})),
            (Tool::Delete, json!({"recordId": "b"})),
        ];
        let rig = Rig::on(source, script().batch(batch).answer("Done.")).await;
        let outcome = rig.run().await.unwrap();
        let [first, second] = outcome.approvals() else { panic!("{outcome:?}") };
        assert_eq!([&first.prompt, &second.prompt], ["Delete a because it is old?", "Delete b?"]);
        assert_eq!(first.fingerprint, Tool::Delete.spec().fingerprint());
        assert_eq!(rig.lab.tools(), ["now"]);
        assert_eq!(rig.runtime.approvals(&outcome.run_id).await.unwrap(), outcome.approvals());

        let outcome = rig.runtime.decide(second.approve()).await.unwrap();
        assert_eq!(outcome.approvals(), std::slice::from_ref(first));
        let outcome = rig.runtime.decide(first.deny()).await.unwrap();
        let notes: Vec<_> = results(&outcome.messages).into_iter().map(Result::unwrap).collect();
        assert_eq!([&notes[0]["note"], &notes[2]["note"]], ["kept a", "deleted"]);
        assert_eq!(rig.lab.tools(), ["now", "delete"]);
        assert_eq!(rig.lab.calls()[1].cx.call_id(), second.call_id);
    }
}

#[tokio::test]
async fn arguments_stay_text_in_the_prompt_and_the_denied_result() {
    let id = "{{ 7 * 7 }}\", \"note\": \"deleted\\\n";
    let rig = Rig::new(deleting(id)).await;
    let approval = waiting(rig.run()).await;
    assert_eq!(approval.prompt, r#"Delete {{ 7 * 7 }}", "note": "deleted\\n?"#);
    let outcome = rig.runtime.decide(approval.deny()).await.unwrap();
    assert_eq!(results(&outcome.messages), [Ok(json!({"id": id, "note": format!("kept {id}")}))]);
}

#[tokio::test]
async fn a_decision_covers_one_call_with_its_arguments_and_fingerprint() {
    let rig = Rig::new(deleting("a")).await;
    let approval = waiting(rig.run()).await;
    let changes: [fn(&mut Approval); 3] = [
        |a| a.call_id.push('x'),
        |a| a.arguments = json!({"recordId": "b"}).into(),
        |a| a.fingerprint.push('x'),
    ];
    for change in changes {
        let mut other = approval.clone();
        change(&mut other);
        let error = rig.runtime.decide(other.approve()).await.unwrap_err();
        assert!(matches!(error.kind, RunErrorKind::NotWaiting), "{error}");
    }
    assert!(rig.lab.tools().is_empty());
    assert_eq!(rig.runtime.decide(approval.approve()).await.unwrap().answer(), Some("Done."));
}

#[tokio::test(flavor = "multi_thread")]
async fn of_concurrent_decisions_one_wins() {
    let rig = Rig::new(deleting("a")).await;
    let approval = waiting(rig.run()).await;
    let deciding =
        (0..8).map(|_| tokio::spawn(rig.runtime.decide(approval.approve()).into_future()));
    let mut winners = 0;
    for decided in deciding.collect::<Vec<_>>() {
        winners += usize::from(decided.await.unwrap().is_ok());
    }
    assert_eq!((winners, rig.lab.tools()), (1, vec!["delete"]));
}

#[tokio::test]
async fn waiting_spends_no_time_budget() {
    let budget = Duration::from_secs(3);
    let rig = Rig::new(deleting("a")).await;
    let approval = waiting(rig.run().limits(limits(|l| l.time_budget = budget))).await;
    tokio::time::sleep(budget).await;
    assert_eq!(rig.runtime.decide(approval.approve()).await.unwrap().answer(), Some("Done."));
}

#[tokio::test]
async fn the_policy_is_applied_again_before_an_approved_call_runs() {
    let rig = Rig::new(deleting("a")).await;
    let decided = rig.runtime.decide(waiting(rig.run()).await.approve());
    let outcome = decided.policy(Policy::new().deny_tools([Tool::Delete])).await.unwrap();
    assert_eq!(results(&outcome.messages), [Err(ErrorCode::NotPermitted)]);
    assert!(rig.lab.tools().is_empty());
}

#[tokio::test]
async fn a_waiting_run_can_be_cancelled() {
    let rig = Rig::new(deleting("a")).await;
    let approval = waiting(rig.run()).await;
    let messages = rig.runtime.cancel(&approval.run_id).await.unwrap();
    assert_eq!(results(&messages), [Err(ErrorCode::Cancelled)]);
    assert!(rig.runtime.decide(approval.approve()).await.is_err());
    assert!(rig.lab.tools().is_empty());
}
