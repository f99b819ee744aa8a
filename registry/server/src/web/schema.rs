//! A JSON Schema as a list of fields that a person can read.

use maud::{Markup, html};
use serde_json::Value;
use toolwright_contract::schema::{COMBINATORS, required, target, types};

/// References can make a small schema unfold without end. Past these the JSON has to tell.
const MOST_NODES: usize = 400;
const MOST_DEPTH: usize = 8;

const RULES: [(&str, &str); 13] = [
    ("const", "always"),
    ("enum", "one of"),
    ("format", "format"),
    ("pattern", "matches"),
    ("minimum", "at least"),
    ("exclusiveMinimum", "above"),
    ("maximum", "at most"),
    ("exclusiveMaximum", "below"),
    ("minLength", "shortest"),
    ("maxLength", "longest"),
    ("minItems", "fewest"),
    ("maxItems", "most"),
    ("default", "default"),
];

/// `injected` are the top-level fields that come from labels.
pub fn render(root: &Value, injected: &[&str]) -> Markup {
    let mut walk = Walk { root, injected, above: Vec::new(), nodes: 0 };
    html! {
        div.schema { (walk.describe(root)) }
        details { summary { "JSON Schema" } pre { (format!("{root:#}")) } }
    }
}

struct Walk<'a> {
    root: &'a Value,
    injected: &'a [&'a str],
    above: Vec<&'a Value>,
    nodes: usize,
}

impl<'a> Walk<'a> {
    fn describe(&mut self, at: &'a Value) -> Markup {
        if self.above.iter().any(|outer| std::ptr::eq(*outer, at)) {
            return html! { span.quiet { "the same shape again" } };
        }
        // A reference repeats its target's text, so it costs by that text's size.
        self.nodes += 1;
        if self.nodes <= MOST_NODES {
            self.nodes += target(self.root, at).map_or(0, |named| named.to_string().len() / 1024);
        }
        if self.nodes > MOST_NODES || self.above.len() > MOST_DEPTH {
            return html! { span.quiet { "see the JSON Schema" } };
        }
        self.above.push(at);
        let kinds = types(at);
        let says_more =
            ["$ref", "const", "enum"].iter().chain(&COMBINATORS).any(|key| at.get(key).is_some());
        let described = html! {
            @if !kinds.is_empty() { span.type { (kinds.join(" or ")) } }
            @else if !says_more { span.type { @if *at == false { "nothing" } @else { "anything" } } }
            @for (key, words) in RULES {
                @if let Some(value) = at.get(key) { span.quiet { " · " (words) " " code { (value) } } }
            }
            @if let Some(named) = target(self.root, at) { (self.describe(named)) }
            @if let Some(text) = at["description"].as_str() { p.text { (text) } }
            (self.parts(at))
        };
        self.above.pop();
        described
    }

    fn parts(&mut self, at: &'a Value) -> Markup {
        let is_top = std::ptr::eq(at, self.root);
        let needed: std::collections::HashSet<_> = required(at).collect();
        html! {
            ul {
                @for (name, field) in at["properties"].as_object().into_iter().flatten() {
                    li {
                        code.name { (name) } " "
                        @if is_top && self.injected.contains(&name.as_str()) { span.badge { "from a label" } " " }
                        @else if needed.contains(name.as_str()) { span.badge { "required" } " " }
                        (self.describe(field))
                    }
                }
                @for (key, words) in [("items", "each item "), ("additionalProperties", "any other field ")] {
                    @if at[key].is_object() { li { (words) (self.describe(&at[key])) } }
                }
                @for key in COMBINATORS {
                    @for (position, part) in at[key].as_array().into_iter().flatten().enumerate() {
                        li { @if key == "allOf" { "and " } @else if position == 0 { "either " } @else { "or " } (self.describe(part)) }
                    }
                }
            }
        }
    }
}

#[test]
fn references_do_not_multiply_a_long_text() {
    let fields = Value::from_iter(
        (0..200).map(|at| (at.to_string(), serde_json::json!({"$ref": "#/$defs/long"}))),
    );
    let schema = serde_json::json!({"properties": fields, "$defs": {"long": {"description": "a".repeat(50_000)}}});
    assert!(render(&schema, &[]).into_string().len() < 1_000_000);
}
