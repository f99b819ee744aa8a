use serde_json::{Value, json};

use super::{record, tools};
use crate::{
    Tool,
    diff::{Impact::*, Report, VersionError},
};

fn between(old: &Value, new: &Value) -> Report {
    let tool = |fields: &Value| {
        let mut tool = json!({"name": "tool", "inputSchema": {"type": "object"}});
        tool.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        serde_json::from_value::<Tool>(tool).unwrap()
    };
    tools(tool(old), tool(new))
}

#[test]
fn every_field_is_judged_coming_and_going() {
    for (fields, coming, going) in [
        (
            json!({"title": "T", "description": "D", "keywords": ["k"], "tags": ["t"], "examples": [{}]}),
            Wording,
            Wording,
        ),
        (json!({"capability": "a.b.c"}), Addition, Breaking),
        (json!({"dependsOn": ["a.b.c"]}), Addition, Addition),
        (json!({"annotations": {"idempotentHint": true}}), Addition, Breaking),
        (json!({"annotations": {"destructiveHint": false}}), Addition, Breaking),
        (json!({"annotations": {"title": "T"}}), Wording, Wording),
        (json!({"confirmation": {}}), Breaking, Addition),
        (json!({"paging": {"kind": "bounded"}}), Breaking, Breaking),
        (json!({"requiredLabels": ["tenant"]}), Breaking, Addition),
        (json!({"serverDataSchema": {}}), Addition, Breaking),
        (json!({"isExternal": true}), Breaking, Breaking),
        (json!({"callHint": "Working"}), Wording, Wording),
        (json!({"timeout": "5s"}), Undecided, Undecided),
        (json!({"deprecated": {"replacement": "other"}}), Addition, Addition),
        (json!({"control": "endsRun"}), Breaking, Breaking),
    ] {
        assert_eq!(between(&json!({}), &fields).impact(), Some(coming), "{fields}");
        assert_eq!(between(&fields, &json!({})).impact(), Some(going), "{fields}");
    }
    for (key, old, new, impact) in [
        ("timeout", json!("60s"), json!("1m"), Wording),
        ("timeout", json!("60s"), json!("2m"), Addition),
        ("timeout", json!("60s"), json!("5s"), Breaking),
        ("confirmation", json!({}), json!({"prompt": "Sure?"}), Wording),
        ("confirmation", json!({}), json!({"denied": "{}"}), Breaking),
        ("confirmation", json!({}), json!({"when": "true"}), Addition),
        ("confirmation", json!({"when": "true"}), json!({"when": "false"}), Addition),
        ("confirmation", json!({"when": "true"}), json!({}), Breaking),
        ("serverDataSchema", json!({"type": "integer"}), json!({"type": "number"}), Breaking),
    ] {
        assert_eq!(between(&json!({key: old}), &json!({key: new})).impact(), Some(impact), "{key}");
    }
}

#[test]
fn hidden_arguments_are_judged_by_what_the_runtime_fills_in() {
    let text = json!({"type": "string"});
    let short = json!({"type": "string", "maxLength": 3});
    let injected = |name: &str, schema: &Value| json!({"inputSchema": record(json!({name: schema}), &[name]), "injected": {name: "tenant"}});
    let paged = |schema: &Value| json!({"inputSchema": record(json!({"at": schema}), &[]), "paging": {"kind": "cursor", "cursor": "at"}});
    let labelled = json!({"requiredLabels": ["tenant"]});
    let sent = json!({"inputSchema": record(json!({"org": text}), &["org"]), "requiredLabels": ["tenant"]});
    for (old, new, is_breaking) in [
        (&labelled, &injected("org", &text), false),
        (&labelled, &injected("org", &short), true),
        (&json!({}), &injected("org", &text), true),
        (&injected("org", &short), &injected("team", &short), false),
        (&injected("org", &text), &injected("org", &short), true),
        (&injected("org", &text), &json!({}), false),
        (&injected("org", &text), &sent, true),
        (&sent, &injected("org", &text), true),
        (&paged(&text), &paged(&short), false),
    ] {
        let report = between(old, new);
        assert_eq!(report.verdict().is_breaking(), is_breaking, "{old}\n{new}\n{report}");
    }
}

#[test]
fn versions_follow_cargo() {
    let changes = [
        json!({}),
        json!({"title": "T"}),
        json!({"capability": "a.b.c"}),
        json!({"confirmation": {}}),
    ];
    let reports = changes.map(|new| between(&json!({}), &new));
    for (old, all_smallest) in [
        ("1.2.3", ["1.2.3", "1.2.4", "1.3.0", "2.0.0"]),
        ("0.2.3", ["0.2.3", "0.2.4", "0.2.4", "0.3.0"]),
        ("0.0.3", ["0.0.3", "0.0.4", "0.0.4", "0.0.4"]),
        ("2.0.0-rc.1", ["2.0.0-rc.1"; 4]),
    ] {
        for (report, expected) in reports.iter().zip(all_smallest) {
            assert_eq!(report.check_versions(old, expected), Ok(()));
            let refusal = report.check_versions(old, "0.0.1").unwrap_err();
            assert!(
                matches!(refusal, VersionError::TooSmall { smallest, .. } if smallest == expected)
            );
        }
    }
    let breaking = &reports[3];
    assert_eq!(breaking.check_versions("1.2.3", "2.0.0-rc.1"), Ok(()));
    assert!(reports[1].check_versions("1.2.3", "1.2.3+build").is_err());
    assert_eq!(breaking.check_versions("1", "2.0.0"), Err(VersionError::Malformed("1".into())));
    assert_eq!(
        breaking.check_versions("1.2.3", "1.10.0").unwrap_err().to_string(),
        "version 1.10.0 is too small for a breaking change after 1.2.3; use 2.0.0 or later"
    );
}
