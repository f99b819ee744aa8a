use std::{collections::BTreeSet, path::Path};

use serde_json::{Value, json};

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

#[test]
fn scores_labelled_queries_and_lists_what_outranked_a_miss() {
    let labels = r#"{"query": "Find a page. Then list invoices.", "relevant": ["wiki.find", "shop/listOpenInvoices"]}
        {"query": "page", "relevant": ["status"]}"#;
    let args = ["search", "--queries", "q", "--catalog", CATALOG.0, "--score", "--json"];
    let score = toolwright(&args, &[CATALOG, ("q", labels)]).json();
    assert_eq!(score["recall"]["5"], 0.5);
    assert_eq!(
        score["misses"],
        json!([{"query": "page", "missed": ["status"], "outrankedBy": ["wiki.find"]}])
    );
    let unlabelled = toolwright(&args, &[CATALOG, ("q", r#"{"query": "page"}"#)]);
    assert!(unlabelled.stderr.contains("line 1 has no label"), "{}", unlabelled.stderr);
}

/// Every second query was kept out of the tuning. Two or three of those make one request.
#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn recall_holds_for_requests_with_several_needs() {
    for (set, floor) in [("acebench-zh", 90.0), ("livemcp", 70.0), ("metatool", 55.0)] {
        let lines = std::fs::read_to_string(data(&format!("{set}/queries.jsonl"))).unwrap();
        let held: Vec<Value> =
            lines.lines().skip(1).step_by(2).map(|it| it.parse().unwrap()).collect();
        let join = |n: usize, between: &str| {
            let parts = Vec::from_iter(
                (0..2 + n % 2).map(|at| &held[(n + at * (1 + n / held.len() + 7)) % held.len()]),
            );
            let needs = parts.iter().map(|it| it["query"].as_str().unwrap());
            let relevant = BTreeSet::from_iter(
                parts
                    .iter()
                    .flat_map(|it| it["relevant"].as_array().unwrap())
                    .filter_map(Value::as_str),
            );
            let query = Vec::from_iter(needs).join(between);
            // With no end of a sentence in it, it is ranked as one need.
            let query = if between == " " {
                query.replace(['.', '?', '!', ';', '\n', '。', '？', '！', '；'], " ")
            } else {
                query
            };
            format!("{}\n", json!({"query": query, "relevant": relevant}))
        };
        let [as_one, by_need] = [" ", ". "].map(|between| {
            let (queries, tools) = (
                String::from_iter((0..300).map(|n| join(n, between))),
                data(&format!("{set}/tools.jsonl")),
            );
            let args = [
                "search",
                "--queries",
                "q",
                "--catalog",
                tools.to_str().unwrap(),
                "--score",
                "--json",
            ];
            100.0 * toolwright(&args, &[("q", &queries)]).json()["recall"]["5"].as_f64().unwrap()
        });
        println!("{set}: recall@5 {as_one:.1} as one need, and {by_need:.1} by sentence");
        assert!(by_need >= floor && by_need > as_one + 2.0, "{set}");
    }
}

#[test]
#[ignore = "downloads a model from the Hugging Face hub"]
fn a_model_finds_other_words_for_the_same_thing_and_nothing_for_nonsense() {
    let tools = r#"[{"name": "forecast", "description": "Gives the weather for a city.", "inputSchema": {}},
        {"name": "refund", "description": "Returns a customer's payment.", "inputSchema": {}}]"#;
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("tools"), tools).unwrap();
    let first = |query, flags: &[&str]| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_toolwright"));
        command.args(["search", query, "--catalog", "tools", "--json"]).args(flags);
        let ran = crate::Ran::from(
            command.env("TOOLWRIGHT_CACHE", &cache).current_dir(&folder).output().unwrap(),
        );
        ran.json()["ranked"][0]["name"].clone()
    };
    let model = ["--embeddings", "sentence-transformers/all-MiniLM-L6-v2"];
    assert_eq!(first("will it rain or snow tomorrow", &[]), Value::Null);
    assert_eq!(first("will it rain or snow tomorrow", &model), "forecast");
    assert_eq!(first("zebra trombone", &model), Value::Null);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_endpoint_embeds_each_tool_once_and_words_go_on_while_it_is_down() {
    let (endpoint, folder) =
        (registry_testkit::Provider::start().await, tempfile::tempdir().unwrap());
    endpoint.handle(async |seen| {
        let asked: Value = serde_json::from_slice(&seen.body).unwrap();
        let item = |(index, text): (usize, &Value)| {
            let is_wet = ["weather", "rain"].iter().any(|word| text.to_string().contains(word));
            json!({"index": index, "embedding": if is_wet { [2, 0] } else { [0, 2] }})
        };
        let items = asked["input"].as_array().unwrap().iter().enumerate().rev().map(item);
        json!({"data": Vec::from_iter(items)}).to_string()
    });
    let tools = r#"[{"name": "forecast", "description": "Gives the weather.", "inputSchema": {}},
        {"name": "refund", "description": "Returns a payment.", "inputSchema": {}}]"#;
    std::fs::write(folder.path().join("tools"), tools).unwrap();
    let search = |query| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_toolwright"));
        command.args([
            "search",
            query,
            "--catalog",
            "tools",
            "--json",
            "--embeddings",
            "openai:small",
        ]);
        command.env("OPENAI_BASE_URL", &endpoint.url).env("OPENAI_API_KEY", "key");
        crate::Ran::from(
            command.env("TOOLWRIGHT_CACHE", "cache").current_dir(&folder).output().unwrap(),
        )
    };
    for _ in 0..2 {
        assert_eq!(search("rain").json()["ranked"][0]["name"], "forecast");
    }
    let of_tools =
        |it: &&registry_testkit::Seen| String::from_utf8_lossy(&it.body).contains("payment");
    assert_eq!(endpoint.calls().iter().filter(of_tools).count(), 1);
    assert_eq!(endpoint.calls()[0].header("authorization"), "Bearer key");
    endpoint.reply(reqwest::StatusCode::BAD_GATEWAY);
    let by_words = search("payment");
    assert_eq!(by_words.json()["ranked"][0]["name"], "refund");
    assert!(by_words.stderr.contains("502"), "{}", by_words.stderr);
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
