//! Large results, and the budget of tokens.

use serde_json::{Value, json};
use toolwright::{Policy, RunErrorKind, Runtime, ToolCall, ToolId, Turn, Usage};

use super::{Seen, limits, names, results, script, shop::*};

#[tokio::test]
async fn a_large_result_is_an_excerpt_to_the_model_and_whole_to_the_application() {
    let (reader, offered) = (ToolId::new("toolwright", "read_result"), Seen::new());
    let export = |rows: u32| {
        let note = offered.adder();
        move |step: &toolwright::Step<'_>| {
            note(names(step.catalog.eager()));
            Turn::calls([ToolCall::new(shop("export"), json!({"rows": rows}))])
        }
    };
    let reads = [
        json!({"result": 1, "search": "ROW 119999 "}),
        json!({"result": 1, "offset": 1}),
        json!({"result": 2}),
    ];
    let planner = script()
        .then(export(10))
        .then(export(120_000))
        .batch(reads.map(|it| (reader.clone(), it)))
        .then(export(1));
    let client = clerk(planner.answer("Done.")).await;
    let outcome =
        client.run("Go.").policy(Policy::new().allow_tools([shop("export")])).await.unwrap();
    assert_eq!(offered.all(), [vec!["export"], vec!["export"], vec!["export", "read_result"]]);

    let whole = results(&outcome.messages);
    let seen = Vec::from_iter(
        outcome
            .messages
            .iter()
            .filter_map(|it| Some(it.as_result()?.with_files(ToString::to_string))),
    );
    assert!(
        seen.iter().all(|it| it.0.len() <= 32_000)
            && seen[1].0.len() > 30_000
            && seen[1].1.len() == 1
    );
    let excerpt: Value = seen[1].0.parse().unwrap();
    assert_eq!(
        (&excerpt["truncated"], &excerpt["excerpt"][0]),
        (&json!(true), &whole[0].as_ref().unwrap()[0])
    );
    assert_eq!(whole[1].as_ref().unwrap().as_array().unwrap().len(), 120_000);
    assert!(whole[2].as_ref().unwrap()["total"] == 1 && seen[2].0.contains("row 119999 "));
    assert!(
        whole[3].as_ref().unwrap()["text"].as_str().unwrap().starts_with("\"row 0 ")
            && whole[4].is_err()
    );
}

#[tokio::test]
async fn tokens_bound_a_run_with_its_children() {
    let spending = |tool: &'static str, arguments: Value| {
        let step = move |_: &toolwright::Step<'_>| {
            let mut turn = Turn::calls([ToolCall::new(shop(tool), arguments.clone())]);
            turn.usage = Usage::new(20, 10, 0);
            turn
        };
        (0..20).fold(script(), |script, _| script.then(step.clone()))
    };
    let events = Seen::new();
    let client = with_scout(
        Runtime::builder(),
        spending("find", json!({})),
        spending("export", json!({"rows": 1})),
    )
    .await;
    let error = client
        .run("Go.")
        .limits(limits(|it| it.max_tokens = Some(100)))
        .on_event(events.adder())
        .await
        .unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::TokenBudget), "{error}");
    assert_eq!(super::kinds(&events.all()).iter().filter(|it| *it == "planned").count(), 4);
}
