use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::*;
use crate::{Paging, Tool, ToolId, dialect::wire_name};

fn tool(name: &str, description: &str) -> Tool {
    Tool::new(name, description, json!({"type": "object"}), json!({}))
}

fn index(tools: &[Tool]) -> Index {
    let entries: Vec<_> = tools
        .iter()
        .map(|tool| (ToolId::new("shop", &tool.name), Terms::of("shop", tool)))
        .collect();
    Index::new(entries.iter().map(|(id, terms)| (id, terms)))
}

fn found<'a>(tools: &'a [Tool], query: &str) -> Vec<&'a str> {
    let hits = index(tools).search(query, 5, |_| true);
    hits.iter().map(|hit| tools[hit.position].name.as_str()).collect()
}

#[test]
fn finds_words_inside_identifiers_and_unspaced_text() {
    let tools = [
        tool("a", "查询订单状态"),
        tool("listOpenInvoices", ""),
        tool("b", "注文をキャンセルする"),
        tool("c", "배송을 조회합니다"),
    ];
    for (query, name) in
        [("订单", "a"), ("invoices", "listOpenInvoices"), ("キャンセル", "b"), ("배송", "c")]
    {
        assert_eq!(found(&tools, query)[0], name);
    }
    assert!(found(&tools, "the weather").is_empty());
}

#[test]
fn related_words_count_for_less_than_the_word_itself() {
    let tools = [tool("remove_user", ""), tool("delete_user", ""), tool("greet_user", "")];
    assert_eq!(found(&tools, "delete"), ["delete_user", "remove_user"]);
    let tools = [tool("filesystem", ""), tool("cryptocurrency", ""), tool("calendar", "")];
    for (query, name) in [
        ("file system", "filesystem"),
        ("crypto", "cryptocurrency"),
        ("system", "filesystem"),
        ("calednar", "calendar"),
        ("kalendar", "calendar"),
    ] {
        assert_eq!(found(&tools, query), [name]);
    }
}

#[test]
fn hidden_arguments_are_not_indexed() {
    let mut hidden = tool("list", "");
    hidden.input_schema = json!({
        "properties": {"tenant": {"$ref": "#/$defs/T"}, "after": {}, "colour": {"$ref": "#"}},
        "$defs": {"T": {"description": "landlord"}}
    });
    hidden.injected.insert("tenant".into(), "tenant".into());
    hidden.paging = Some(Paging::Cursor { cursor: "after".into() });
    let terms = Terms::of("shop", &hidden);
    assert_eq!(json!(terms), json!(["list", "", "shop", "", "colour", ""]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

    #[test]
    fn an_exact_name_comes_first(names in prop::collection::btree_set("[abAB_]{1,4}|the|订", 1..12)) {
        let everything = names.iter().cloned().collect::<Vec<_>>().join(" ");
        let tools: Vec<_> = names.iter().map(|name| tool(name, &everything)).collect();
        for name in &names {
            let id = ToolId::new("shop", name);
            for query in [name.clone(), id.to_string(), wire_name(&id)] {
                prop_assert_eq!(found(&tools, &query)[0], name);
            }
        }
    }

    #[test]
    fn a_limit_and_a_policy_only_filter_the_ranking(
        texts in prop::collection::vec("(red |green |blue |\\PC){0,8}", 0..40),
        query in "(red |green |\\PC){0,6}",
        limit in 0..6usize,
    ) {
        let index = index(&texts.iter().map(|text| tool("t", text)).collect::<Vec<_>>());
        let all = index.search(&query, usize::MAX, |_| true);
        let expected: Vec<_> = all.into_iter().filter(|hit| hit.position % 3 > 0).take(limit).collect();
        prop_assert_eq!(index.search(&query, limit, |position| position % 3 > 0), expected);
    }
}
