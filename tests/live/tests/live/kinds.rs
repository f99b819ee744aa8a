//! Registrations that run in the consumer's process, and direct ones.

use toolwright_client::api::Call;

use super::*;

#[tokio::test]
async fn a_local_toolset_is_offered_only_where_its_handler_is() {
    let world = World::new().await;
    world.publish_as(orders("1.0.0"), Runner::new(Kind::Local, [])).await;
    let other = with_tool(orders("1.0.0"), json!({"description": "Another contract."}));
    let holding = |it: &Value| {
        world.connect().local(service(it, |_| "x".into())).remote(&world.token).unwrap()
    };
    let (tools, notices) = ask(&agent(holding(&other), [all()], lister())).await.unwrap();
    assert_eq!((&*tools, notices), ("", vec!["toolset_down".into()]));
    let required = ask(&agent(holding(&other), [latest("orders")], lister())).await;
    assert!(matches!(required, Err(ResolveError::Down { .. })));
    let run = agent(holding(&orders("1.0.0")), [all()], status().answer("")).run("a", "Go.");
    assert_eq!(results(&run.await.unwrap()), [Ok(r#"{"state":"x"}"#)]);

    let token = world.owner.show("orders", None).await.unwrap().summary.token;
    let brokered = world.owner.call(Call::new("orders.status", token, json!({"id": "A"}))).await;
    assert_eq!(brokered.unwrap_err().code, Code::InvalidRequest);
}

#[tokio::test]
async fn a_published_agent_runs_as_a_child_under_the_configuration_that_was_accepted() {
    let world = World::new().await;
    let publish =
        async |executor, it| world.publish_as(orders("1.0.0"), Runner::agent(executor, it)).await;
    publish("worker", "v1").await;
    let mut builder = Runtime::builder()
        .registry("company", world.connection())
        .executor("worker", |it| it.starts_with('v').then(|| format!("Be {it}.")));
    let planner = status().call(id("orders.status"), json!({"id": "A"})).answer("Done.");
    builder.register(Agent::new("a").uses(latest("orders").confirm_all()), planner, []).unwrap();
    let worker = ScriptedPlanner::new().then(|step| {
        let state = format!("{} {}", step.configuration.unwrap(), step.instructions);
        Turn::answer(json!({"state": state}).to_string())
    });
    builder.register(Agent::new("worker"), worker, []).unwrap();
    let runtime = builder.build().unwrap();

    let first = runtime.run("a", "Go.").await.unwrap();
    publish("worker", "v2").await;
    let second = runtime.decide(first.approvals()[0].approve()).await.unwrap();
    let (run, mut events) = runtime.decide(second.approvals()[0].approve()).with_events();
    let last = run.await.unwrap();
    assert_eq!(results(&last), [Ok(r#"{"state":"v1 Be v1."}"#), Ok(r#"{"state":"v2 Be v2."}"#)]);
    while let Some(event) = events.next().await {
        assert_eq!(event.parent_run_id.is_some(), event.agent == "worker");
    }

    // A publisher cannot pick an agent that the application has not made an executor.
    for (executor, configuration) in [("a", "v1"), ("worker", "unknown")] {
        publish(executor, configuration).await;
        assert!(matches!(ask(&runtime).await, Err(ResolveError::Down { .. })));
    }
}

#[tokio::test]
async fn a_runner_must_fit_its_kind_and_its_tools() {
    let world = World::new().await;
    let at = json!([{"url": world.provider.url}]);
    let direct = json!({"kind": "http", "instances": at, "direct": true});
    let agent = json!({"kind": "agent", "agent": {"executor": "worker", "configuration": "v1"}});
    let with = |keys| with_tool(simple("rates"), keys);
    for (contract, runner, code) in [
        (orders("1.0.0"), direct.clone(), Code::InvalidContract),
        (with(json!({"confirmation": {}})), direct, Code::InvalidContract),
        (with(json!({"paging": {"kind": "bounded"}})), agent, Code::InvalidContract),
        (
            simple("rates"),
            json!({"kind": "grpc", "instances": at, "direct": true}),
            Code::InvalidRequest,
        ),
        (simple("rates"), json!({"kind": "local", "instances": at}), Code::InvalidRequest),
        (simple("rates"), json!({"kind": "agent"}), Code::InvalidRequest),
    ] {
        let request = Publish::new(contract, serde_json::from_value(runner.clone()).unwrap());
        assert_eq!(world.owner.publish(request).await.unwrap_err().code, code, "{runner}");
    }
}
