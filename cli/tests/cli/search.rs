use serde_json::Value;

use crate::{data, toolwright};

const CATALOG: (&str, &str) = (
    "tools.jsonl",
    r##"{"toolset": "wiki", "name": "find", "description": "Find a page.", "inputSchema": {}}
{"toolset": "shop", "name": "listOpenInvoices", "inputSchema": {"type": 7, "$ref": "#/gone"}}
{"toolset": "shop", "name": "status", "description": "查询订单状态", "inputSchema": []}"##,
);

#[test]
fn ranks_tools_even_if_their_schemas_are_faulty() {
    let ran = toolwright(&["search", "invoices", "--catalog", CATALOG.0, "--json"], &[CATALOG]);
    assert_eq!(ran.status, 0);
    assert_eq!(ran.json()["ranked"][0]["toolset"], "shop");
    assert_eq!(ran.json()["ranked"][0]["name"], "listOpenInvoices");
    let ran = toolwright(&["search", "订单", "--catalog", CATALOG.0], &[CATALOG]);
    assert!(ran.stdout.contains("shop.status  查询订单状态"), "{}", ran.stdout);
}

#[test]
fn answers_each_query_on_its_own_line() {
    let queries = ("q.jsonl", "\u{feff}{\"query\": \"shop\"}\r\n\n{\n\"query\": \"\"}\r");
    let args = ["search", "--queries", queries.0, "--catalog", CATALOG.0, "--limit=1", "--json"];
    let hits =
        |line| serde_json::from_str::<Value>(line).unwrap()["ranked"].as_array().unwrap().len();
    let ran = toolwright(&args, &[CATALOG, queries]);
    assert_eq!(ran.stdout.lines().map(hits).collect::<Vec<_>>(), [1, 0]);
}

#[test]
fn refuses_misuse_and_a_line_without_a_query() {
    assert_eq!(toolwright(&["search", "--catalog", CATALOG.0], &[CATALOG]).status, 2);
    assert_eq!(toolwright(&["search", "x", "--catalog", "absent"], &[]).status, 2);
    for (text, cause) in [
        ("{\"query\": \"shop\"}\n[1]\n", "q.jsonl:2: no query"),
        ("{\"query\": \"shop\"}\n{\"query\": \"a\",}\n", "trailing comma at line 2"),
        ("\n", "q.jsonl:1: no query"),
    ] {
        let args = ["search", "--queries", "q.jsonl", "--catalog", CATALOG.0];
        let ran = toolwright(&args, &[CATALOG, ("q.jsonl", text)]);
        assert_eq!((ran.status, ran.stdout.as_str()), (1, ""));
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn ranks_entries_that_could_not_be_called() {
    let file = r#"[{"name": "a", "input_schema": {"properties": {"invoice": {}}}},
        {"name": "b", "description": "An invoice.", "inputSchema": null},
        {"name": "invoice"}, {"name": "c", "title": "Invoice", "inputSchema": {}, "tags": 7}, 7]"#;
    let ran = toolwright(&["search", "invoice", "--catalog", "f", "--json"], &[("f", file)]);
    assert_eq!((ran.status, ran.json()["ranked"].as_array().unwrap().len()), (0, 4));
}

#[test]
fn warns_of_what_is_missing() {
    let page = r#"{"tools": [{"name": "a\u001b[2J"}], "nextCursor": "2"}"#;
    let ran = toolwright(&["search", "a", "--catalog", "page"], &[("page", page)]);
    assert!(ran.stderr.contains(r"tool `tools.a\u001b[2J`: it has no"), "{}", ran.stderr);
    assert!(ran.stderr.contains("one page of a longer listing"), "{}", ran.stderr);
}

#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn recall_is_at_or_above_the_field_weighted_baseline() {
    for (set, baseline) in [("acebench-zh", 97.3), ("livemcp", 76.0), ("metatool", 67.3)] {
        let [queries, tools] =
            ["queries", "tools"].map(|file| data(&format!("{set}/{file}.jsonl")));
        let [queries, tools] = [&queries, &tools].map(|path| path.to_str().unwrap());
        let ran = toolwright(&["search", "--queries", queries, "--catalog", tools, "--json"], &[]);
        let labels = std::fs::read_to_string(queries).unwrap();
        let measures: Vec<_> = labels.lines().zip(ran.stdout.lines()).map(measure).collect();
        let [at_1, at_5, ndcg] = [0, 1, 2].map(|which| {
            100.0 * measures.iter().map(|it| it[which]).sum::<f64>() / labels.lines().count() as f64
        });
        println!("{set}: recall@1 {at_1:.1}, recall@5 {at_5:.1}, nDCG@10 {ndcg:.1}");
        assert!(at_5 >= baseline, "{set}: {at_5:.1} is below {baseline}");
    }
}

/// Recall@1, recall@5 and nDCG@10 of one query.
fn measure((label, answer): (&str, &str)) -> [f64; 3] {
    let list =
        |line, key| serde_json::from_str::<Value>(line).unwrap()[key].as_array().unwrap().clone();
    let (relevant, ranked) = (list(label, "relevant"), list(answer, "ranked"));
    let id = |hit: &Value| {
        format!("{}/{}", hit["toolset"].as_str().unwrap(), hit["name"].as_str().unwrap())
    };
    let places: Vec<_> =
        (0..ranked.len()).filter(|at| relevant.contains(&id(&ranked[*at]).into())).collect();
    let recall = |k| places.iter().filter(|at| **at < k).count() as f64 / relevant.len() as f64;
    let gain = |at: usize| 1.0 / (at as f64 + 2.0).log2();
    let ideal: f64 = (0..relevant.len().min(10)).map(gain).sum();
    [recall(1), recall(5), places.iter().copied().map(gain).sum::<f64>() / ideal]
}
