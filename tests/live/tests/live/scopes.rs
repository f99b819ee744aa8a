//! Sources that are chosen for each run, and the discovery tool.

use tokio::{sync::Barrier, task::JoinSet};
use toolwright::registry::Scope;

use super::*;

/// Waits for all the other runs, calls both tenants' tools, asks what it has, and lists that.
struct Prying(Barrier);

#[async_trait]
impl Planner for Prying {
    async fn plan(&self, step: Step<'_>) -> Result<Turn, BoxError> {
        self.0.wait().await;
        let calls = ["acme.get", "umbra.get"].map(|it| ToolCall::new(id(it), json!({"id": "A"})));
        let discover = ToolCall::new(id("toolwright.discover"), json!({}));
        assert_eq!(step.catalog.search("get item", 5).await?.len(), 1);
        Ok(match step.messages.len() {
            1 => Turn::calls(calls.into_iter().chain([discover])),
            _ => list_tools(&step),
        })
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hundred_concurrent_runs_of_two_tenants_see_only_their_own_tools() {
    let world = World::new().await;
    world.publish(simple("acme")).await;
    world.publish(simple("umbra")).await;
    let choose =
        async |labels: Labels| Ok(Scope::new().include(latest(&labels["tenant"]).defer_all()));
    let mut builder = Runtime::builder().registry("company", world.connection()).scope("a", choose);
    let mut definition = Agent::new("a");
    definition.discovery = true;
    builder.register(definition, Prying(Barrier::new(100)), []).unwrap();
    let runtime = builder.build().unwrap();
    let runs = [("acme", "umbra"), ("umbra", "acme")].repeat(50).into_iter().map(|(own, other)| {
        let run = runtime.run("a", "Go.").label("tenant", own);
        async move {
            let outcome = run.await.unwrap();
            assert_eq!(outcome.answer().unwrap(), format!("toolwright.discover {own}.get"));
            let (results, at) = (results(&outcome), usize::from(own == "umbra"));
            assert_eq!((results[at], results[1 - at]), (Ok(SHIPPED), Err(ErrorCode::UnknownTool)));
            assert!(results[2].is_ok_and(|found| found.contains(own) && !found.contains(other)));
        }
    });
    runs.collect::<JoinSet<_>>().join_all().await;
    assert_eq!(world.provider.calls().len(), 100);
    for call in world.provider.calls() {
        let tenant = call.path.split('/').nth(1).unwrap();
        assert_eq!(call.header("toolwright-labels"), format!("tenant={tenant}"));
    }
}

#[tokio::test]
async fn a_saved_call_runs_only_while_its_source_is_in_scope_or_kept() {
    let world = World::new().await;
    world.publish(orders("1.0.0")).await;
    let offered = || Scope::new().include(latest("orders").confirm_all());
    let scope = Arc::new(Mutex::new(offered()));
    let chosen = scope.clone();
    let choose = move |_| std::future::ready(Ok(chosen.lock().unwrap().clone()));
    let mut builder = Runtime::builder().registry("company", world.connection()).scope("a", choose);
    builder.register(Agent::new("a"), status().then(list_tools), []).unwrap();
    let runtime = builder.build().unwrap();
    for (later, expected) in [
        (Scope::new().keep_for_saved_calls(latest("stock")), Err(ErrorCode::NotPermitted)),
        (Scope::new().keep_for_saved_calls(all()), Ok(SHIPPED)),
    ] {
        *scope.lock().unwrap() = offered();
        let waiting = runtime.run("a", "Go.").await.unwrap();
        *scope.lock().unwrap() = later;
        let outcome = runtime.decide(waiting.approvals()[0].approve()).await.unwrap();
        assert_eq!((results(&outcome), outcome.answer()), (vec![expected], Some("")));
    }

    *scope.lock().unwrap() = offered();
    let denied = runtime.run("a", "Go.").policy(Policy::new().deny_tools([id("orders.status")]));
    assert_eq!(results(&denied.await.unwrap()), [Err(ErrorCode::NotPermitted)]);
    for unusable in [Use::toolset("orders"), Use::registry("other", Wanted::All), all().only(["x"])]
    {
        *scope.lock().unwrap() = Scope::new().include(unusable);
        assert!(matches!(runtime.run("a", "Go.").await.unwrap_err().kind, RunErrorKind::Scope(_)));
    }
}

#[tokio::test]
async fn discovery_filters_what_the_policy_leaves() {
    use example_live::generated::generalist;
    let world = World::new().await;
    world.publish(orders("1.0.0")).await;
    world.publish(with_tool(simple("stock"), json!({"tags": ["cheap"]}))).await;
    world.publish(with_tool(simple("wages"), json!({"tags": ["secret"]}))).await;
    let filters =
        [json!({"action": "query"}), json!({"domain": "Order"}), json!({"tags": ["cheap"]})];
    let planner = ScriptedPlanner::new().then(move |step| {
        // A saved call's contract is checked when it is loaded.
        let tool = step.catalog.get(&id("toolwright.discover")).unwrap();
        serde_json::from_value::<ToolSpec>(json!(tool)).unwrap();
        Turn::calls(filters.clone().map(|it| ToolCall::new(tool.id().clone(), it)))
    });
    let mut builder = Runtime::builder().registry("company", world.connection());
    generalist::register(&mut builder, planner.answer("")).unwrap();
    let run = generalist::Client::new(&builder.build().unwrap()).run("Go.");
    let outcome = run.policy(Policy::new().deny_tags(["secret"])).await.unwrap();
    let found = results(&outcome).into_iter().map(|found| {
        let found: Value = serde_json::from_str(found.unwrap()).unwrap();
        Value::from_iter(found["tools"].as_array().unwrap().iter().map(|it| it["tool"].clone()))
    });
    let expected = json!([["orders.status", "stock.get"], ["orders.status"], ["stock.get"]]);
    assert_eq!(Value::from_iter(found), expected);
}
