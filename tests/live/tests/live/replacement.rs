//! An accepted call never meets another contract.

use axum::http::StatusCode;
use tokio::sync::Notify;

use super::*;

fn draft(description: &str, confirmed: bool) -> Value {
    let confirmation = confirmed.then(|| json!({"prompt": format!("{description} {{{{ id }}}}?")}));
    with_tool(
        orders("1.0.0-rc.1"),
        json!({"description": description, "confirmation": confirmation}),
    )
}

#[tokio::test]
async fn an_approval_does_not_carry_over_to_a_replacement() {
    let world = World::new().await;
    world.publish(draft("Cancel", true)).await;
    let planner = status().call(id("orders.status"), json!({"id": "A"})).answer("Done.");
    let runtime = agent(world.connection(), [all()], planner);
    let first = runtime.run("a", "Go.").await.unwrap();
    assert_eq!(first.approvals()[0].prompt, "Cancel A?");
    world.publish(draft("Destroy", true)).await;

    let second = runtime.decide(first.approvals()[0].approve()).await.unwrap();
    assert_eq!(second.approvals()[0].prompt, "Destroy A?");
    assert!(world.provider.calls().is_empty());
    let last = runtime.decide(second.approvals()[0].approve()).await.unwrap();
    assert_eq!(results(&last), [Err(ErrorCode::CallNotAdmitted), Ok(SHIPPED)]);
    assert_eq!(
        world.provider.calls()[0].header("toolwright-call-id"),
        second.approvals()[0].call_id
    );
}

#[tokio::test]
async fn a_replacement_during_an_overload_retry_is_a_conflict() {
    let (world, replaced) = (World::new().await, Arc::new(Notify::new()));
    world.publish(draft("Old", false)).await;
    let gate = replaced.clone();
    world.provider.handle(move |_| {
        let gate = gate.clone();
        async move {
            gate.notified().await;
            StatusCode::TOO_MANY_REQUESTS
        }
    });
    let planner = status().call(id("orders.status"), json!({"id": "A"})).answer("Done.");
    let run =
        tokio::spawn(agent(world.connection(), [all()], planner).run("a", "Go.").into_future());
    eventually("the call arrives", async || world.provider.calls().len() == 1).await;
    world.publish(draft("New", false)).await;
    world.provider.reply(SHIPPED);
    replaced.notify_one();

    let outcome = run.await.unwrap().unwrap();
    assert_eq!(results(&outcome), [Err(ErrorCode::AdmissionConflict), Ok(SHIPPED)]);
    let [old, new] = &world.provider.calls()[..] else { panic!("it was sent again") };
    assert_ne!(old.header("toolwright-fingerprint"), new.header("toolwright-fingerprint"));
}

#[tokio::test]
async fn a_call_that_is_approved_after_the_registry_would_have_forgotten_its_id_runs() {
    use toolwright::checkpoint::{MemoryStore, Store};
    let (world, store) = (World::new().await, MemoryStore::new());
    world.publish(draft("Cancel", true)).await;
    let mut builder =
        Runtime::builder().registry("company", world.connection()).checkpoints(store.clone());
    builder.register(Agent::new("a").uses(all()), status().answer("Done."), []).unwrap();
    let runtime = builder.build().unwrap();
    let waiting = runtime.run("a", "Go.").id("r").await.unwrap();

    let mut saved = store.load("r").await.unwrap().unwrap();
    let from_2022 = "017f22e2-79b0-7cc3-98c4-dc0c0c07398f";
    saved.json = saved.json.replace(&waiting.approvals()[0].call_id, from_2022);
    saved.revision += 1;
    assert!(store.save("r", saved).await.unwrap());
    let approval = &runtime.approvals("r").await.unwrap()[0];
    assert_eq!(approval.call_id, from_2022);
    assert_eq!(results(&runtime.decide(approval.approve()).await.unwrap()), [Ok(SHIPPED)]);
}
