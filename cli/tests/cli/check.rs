use serde_json::json;

use crate::{data, toolwright};

const TOOL: &str = r#"{"name": "status", "inputSchema": {"type": "object"}}"#;

#[test]
fn every_file_form_gives_one_fingerprint() {
    let forms = [
        format!(r#"{{"name": "orders", "version": "1.0.0", "tools": [{TOOL}]}}"#),
        format!(r#"{{"tools": [{TOOL}]}}"#),
        format!(r#"{{"jsonrpc": "2.0", "id": 1, "result": {{"tools": [{TOOL}]}}}}"#),
        format!("[{TOOL}]"),
        format!("\u{feff}{TOOL}\r\n\r\n"),
        r#"{"name": "status", "description": null, "inputSchema": {}}"#.into(),
    ];
    let reports = forms.map(|form| toolwright(&["check", "f", "--json"], &[("f", &form)]).json());
    for report in &reports {
        assert_eq!((&report["accepted"], &report["problems"]), (&json!(1), &json!([])));
        assert_eq!(report["fingerprint"], reports[0]["fingerprint"]);
    }
}

#[test]
fn refuses_a_tool_by_name_and_keeps_the_rest() {
    let file = format!(r#"[{TOOL}, {{"name": "bad", "inputSchema": {{"type": "dict"}}}}, 7]"#);
    let ran = toolwright(&["check", "f", "--json"], &[("f", &file)]);
    let report = ran.json();
    assert_eq!((ran.status, &report["accepted"]), (1, &json!(1)));
    let refused: Vec<_> =
        report["problems"].as_array().unwrap().iter().map(|p| &p["tool"]).collect();
    assert_eq!(refused, ["#3", "bad"]);
}

#[test]
fn a_file_without_tools_names_the_cause() {
    for (content, cause) in [
        ("", "empty"),
        ("{\"tools\": [,]}", "line 1 column 12"),
        ("{\"servers\": {}}", "no `tools`"),
        ("{\"formatVersion\": 2, \"tools\": []}", "upgrade"),
    ] {
        let ran = toolwright(&["check", "f"], &[("f", content)]);
        assert_eq!(ran.status, 1);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
    assert_eq!(toolwright(&["check", "missing"], &[]).status, 2);
}

#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn real_catalogs_are_accepted_or_refused_by_name() {
    for (set, tools, least) in
        [("github-mcp", 117, 117), ("mcpm", 2085, 2065), ("livemcp", 527, 522)]
    {
        let file = data(&format!("{set}/tools.jsonl"));
        let report = toolwright(&["check", file.to_str().unwrap(), "--json"], &[]).json();
        let (accepted, refused) = (report["accepted"].as_u64().unwrap(), &report["problems"]);
        assert!(refused.as_array().unwrap().iter().all(|problem| problem["tool"].is_string()));
        assert_eq!(accepted + refused.as_array().unwrap().len() as u64, tools);
        assert!(accepted >= least, "{set}: {accepted}");
    }
}

#[test]
fn no_text_of_a_file_steers_the_terminal() {
    let file = r#"{"name": "a\u001b[2J", "inputSchema": {}, "\u001b[2J": 1}"#;
    let ran = toolwright(&["check", "f"], &[("f", file)]);
    assert!(ran.stdout.contains("warning: ") && ran.stdout.contains("error: "), "{}", ran.stdout);
    assert!(!ran.stdout.contains('\u{1b}'), "{:?}", ran.stdout);
}
