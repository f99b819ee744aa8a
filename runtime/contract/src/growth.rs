//! Schemas, values and templates that are grown to be costly. Each test runs in a process of its
//! own, so that its memory can be capped and measured.

use std::process::Command;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};

use crate::{ToolsetSpec, Validator};

const MOST_KILOBYTES: u64 = 256 * 1024;

/// Work without a budget would take hours, so the cap on CPU time only keeps a failure short.
fn capped(test: impl FnOnce()) {
    if std::env::var_os("TOOLWRIGHT_CAPPED").is_some() {
        test();
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        let peak: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
        return assert!(peak < MOST_KILOBYTES, "it took {peak} kB");
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let child = Command::new("sh")
        .args(["-c", r#"ulimit -v 4000000 && ulimit -t 300 && exec "$0" --exact "$1""#])
        .arg(std::env::current_exe().unwrap())
        .arg(name)
        .env("TOOLWRIGHT_CAPPED", "1")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[child.stdout, child.stderr].concat()).into_owned();
    assert!(child.status.success() && said.contains("1 passed"), "{}: {said}", child.status);
}

fn for_all<S: Strategy>(cases: u32, inputs: S, test: impl Fn(S::Value)) {
    let config = Config { cases, rng_seed: RngSeed::Fixed(14), ..Config::default() };
    let run = |input| {
        test(input);
        Ok(())
    };
    capped(|| TestRunner::new(config).run(&inputs, run).unwrap());
}

fn check(schema: &Value, text: &str) -> Result<(), String> {
    let validator = Validator::new(schema).map_err(|fault| fault.to_string())?;
    validator.check(schema, text).map_err(|violations| violations.to_string())
}

#[test]
fn a_recursive_filter_is_judged_at_any_depth() {
    let union = prop::sample::select(vec!["anyOf", "oneOf"]);
    let closing = prop::sample::select(vec!["additionalProperties", "unevaluatedProperties"]);
    for_all(24, (union, closing, 0..60_usize), |(union, closing, depth)| {
        let variant = |op: &str, value: Value| {
            let fields = json!({"op": {"const": op}, "value": value});
            json!({"type": "object", "properties": fields, "required": ["op", "value"], closing: false})
        };
        let inner = json!({"$ref": "#"});
        let schema = json!({union: [
            variant("and", inner.clone()),
            variant("or", inner.clone()),
            variant("not", inner),
            variant("eq", json!({"type": "string"})),
        ]});
        let nested = |leaf: &str| {
            let (open, close) = (r#"{"op":"not","value":"#.repeat(depth), "}".repeat(depth));
            check(&schema, &format!(r#"{open}{{"op":"eq","value":{leaf}}}{close}"#))
        };
        assert!(nested("1").is_err());
        assert!(nested(r#""a""#).is_ok() || closing == "unevaluatedProperties");
    });
}

#[test]
fn references_that_double_at_each_level_end() {
    let keyword = prop::sample::select(vec!["allOf", "anyOf", "oneOf"]);
    let leaf = prop::sample::select(vec![json!(true), json!(false), json!({"type": "string"})]);
    let beside = prop::sample::select(vec!["unevaluatedProperties", "unevaluatedItems", "items"]);
    let value = prop::sample::select(vec!["1", "{}", r#"{"a":1}"#, "[1]"]);
    for_all(
        32,
        (keyword, leaf, beside, value, 20..60_usize),
        |(keyword, leaf, beside, text, n)| {
            let mut schema = json!({"$ref": "#/$defs/0", beside: false, "minimum": 2});
            for level in 0..n {
                let next = json!({"$ref": format!("#/$defs/{}", level + 1)});
                schema["$defs"][level.to_string()] = json!({keyword: [next, next]});
            }
            schema["$defs"][n.to_string()] = leaf;
            assert!(check(&schema, text).is_err() || text != "1");
        },
    );
}

#[test]
fn many_faults_are_explained_by_their_first() {
    for_all(4, (20..200_usize, 100_000..=300_000_usize), |(fields, items)| {
        let required = Vec::from_iter((0..fields).map(|n| format!("field{n}")));
        let options = Vec::from_iter((0..10_000).map(|n| format!("option{n}")));
        let text = json!(vec![json!({}); items]).to_string();
        let missing = check(&json!({"items": {"required": required}}), &text).unwrap_err();
        assert!(missing.starts_with("/0/field0: is required"), "{missing}");
        let other = check(&json!({"items": {"enum": options}}), &text).unwrap_err();
        assert!(other.starts_with("/0: must be one of"), "{other}");
    });
}

#[test]
fn a_pattern_that_backtracks_ends() {
    let patterns = vec![
        r"(?=.*[A-Z])(?=.*\d).{8,}",
        r"^(?:(?=.*a).)*$b",
        r"^(?:(?!b)a|a)*c$",
        r"^(a*)*\1b",
        r"(?<!b)a*a*c",
        r"[ab]*a[ab]{2000}c",
    ];
    let sizes = prop::sample::select(vec![(30, 5000), (1000, 200), (200_000, 1)]);
    for_all(18, (prop::sample::select(patterns), sizes), |(pattern, (length, count))| {
        let schema = json!({"items": {"not": {"not": {"pattern": pattern}}}});
        assert!(check(&schema, &json!(vec!["a".repeat(length); count]).to_string()).is_err());
    });
}

fn publish(prompt: &str) -> Result<(), String> {
    let input = json!({"type": "object", "properties": {"id": {"type": "string"}}});
    let tool = json!({"name": "t", "inputSchema": input, "confirmation": {"prompt": prompt}});
    ToolsetSpec::from_json("any", &tool.to_string()).map(drop).map_err(|error| error.to_string())
}

#[test]
fn a_template_cannot_nest_without_end() {
    capped(|| {
        assert!(publish(&format!("{{{{ {}1 }}}}", "-".repeat(8000))).is_err());
        assert!(publish(&format!("{{{{ 1{} }}}}", "+1".repeat(4000))).is_err());
        assert!(publish(&format!("{{{{ ([1]{})|length }}}}", "+[1]*99999".repeat(200))).is_err());
        for (before, after) in [("not ", ""), ("", " or 1"), ("1 if 1 else ", ""), ("", "%1")] {
            let times = 8000 / (before.len() + after.len());
            let prompt = format!("{{{{ {}1{} }}}}", before.repeat(times), after.repeat(times));
            assert!(publish(&prompt).is_err(), "{before}{after}");
        }
        assert_eq!(publish(&format!("{{{{ {}1 }}}}", "not ".repeat(900))), Ok(()));
    });
}

#[test]
fn a_template_cannot_grow_a_value_without_end() {
    let growing = prop::sample::select(vec![
        format!("{{% set a=1 %}}{}", "{% set a=[a,a] %}".repeat(40)),
        format!("{{% set a=1 %}}{}", "{% set a={'x':a,'y':a} %}".repeat(40)),
        format!("{{% set a=1 %}}{}", "{% set a=[a]*99 %}".repeat(9)),
        format!("{{% set a=1 %}}{}", "{% set a=a,a %}".repeat(40)),
        format!("{{% set a=[1] %}}{}", "{% set a=a+a %}".repeat(40)),
        format!("{{% set a=[1] %}}{}", "{% set a=a*99 %}".repeat(9)),
        format!("{{% set a=[1] %}}{}", "{% set a=(a*99)|batch(99) %}".repeat(9)),
        format!("{{% set a=1 %}}{}", "{% set a=namespace(x=a,y=a) %}".repeat(40)),
        "{% set a=namespace() %}{% set a.x=[a,a] %}".into(),
        "{% set n=namespace(x=1) %}{% for _ in range(9999) %}{% set n.x=[n.x,n.x] %}{% endfor %}{% set a=n.x %}".into(),
    ]);
    let used = [
        "a",
        "a|json",
        "a~''",
        "a|string",
        "a==b",
        "a in [b]",
        "[a,b]|sort",
        "[a,b]|unique|list",
        "{a:1}",
        "a|pprint",
        "[a,b]|max",
        "[a]|join",
        "'%s'|format(a)",
        "a is eq(b)",
        "a|int",
    ];
    for_all(30, growing, |grown| {
        let twin = grown.replace("set a", "set b").replace("a,", "b,").replace("a]", "b]");
        let twin = twin.replace("=a", "=b").replace(",a", ",b").replace("+a", "+b");
        for used in used {
            let verdict = publish(&format!("{grown}{}{{{{ {used} }}}}", twin.replace(":a", ":b")));
            assert!(verdict.is_err() || used != "a");
        }
    });
}

#[test]
fn ordinary_templates_pass() {
    for prompt in [
        "{% set short = id | default('a, b', true) %}{{ short[0] }} {{ 2 * 3 }}",
        "{% if id in ['a', 'b'] %}{% for letter in id %}{{ letter }}{% endfor %}{% endif %}",
        "{# {{ [id] * 2 }} #}Set {{ {'id': id | upper} | json }} for (you, me) * [id]?",
    ] {
        assert_eq!(publish(prompt), Ok(()));
    }
}
