//! The form that tries a call, and what came of it.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use serde_json::{Value, value::RawValue};
use toolwright::{Content, Part, Ran, ToolSpec, call::Sorted};
use toolwright_client::api::{Answer, ApiError};

use super::{
    layout::{sentence, tool_url},
    sign_in::Visitor,
};
use crate::{catalog::Entry, error::Result, secrets::random_hex};

/// What was sent, and what came of it.
#[derive(Default)]
pub struct Attempt {
    pub fields: BTreeMap<String, String>,
    pub outcome: Option<Result<Answer>>,
}

pub fn form(
    visitor: &Visitor,
    entry: &Entry,
    tool: &ToolSpec,
    example: &Value,
    attempt: &Attempt,
) -> Markup {
    let here = tool_url(&entry.record.name, tool.id().name(), &entry.record.version) + "#try";
    let error = attempt.outcome.as_ref().and_then(|it| it.as_ref().err());
    if let Some(asked) = error.and_then(|it| it.question.as_ref()) {
        let is_kept =
            |name: &str| name == "arguments" || name == "token" || name.starts_with("label.");
        // Nothing can be edited here, so the approval covers just what was asked about.
        return html! {
            form.fields method="post" action=(here) {
                (visitor.proof())
                input type="hidden" name="form" value=(random_hex::<16>());
                @for (name, value) in attempt.fields.iter().filter(|(name, _)| is_kept(name)) { input type="hidden" name=(name) value=(value); }
                input type="hidden" name="seen" value=(asked.arguments);
                p.warning.text role="alert" { (asked.prompt) }
                pre { (indented(&toolwright_contract::template::shown(&asked.arguments.masked(&tool.contract().secrets)), 0)) }
                p { button name="approved" value="yes" { "Approve and call" } button.plain name="cancel" value="yes" { "Cancel" } }
            }
        };
    }
    let arguments =
        attempt.fields.get("arguments").cloned().unwrap_or_else(|| format!("{example:#}"));
    let (labels, mistakes) = (
        BTreeSet::from_iter(tool.contract().labels()),
        error.filter(|it| it.ran == Ran::No).map_or(&[][..], |it| &it.violations),
    );
    html! {
        form.fields method="post" action=(here) {
            input type="hidden" name="token" value=(entry.token());
            input type="hidden" name="form" value=(random_hex::<16>());
            label {
                "Arguments, as JSON"
                textarea name="arguments" rows=((arguments.lines().count() + 2).clamp(8, 30)) spellcheck="false"
                    aria-invalid=[mistakes.first().map(|_| "true")] aria-describedby="mistakes" { (arguments) }
            }
            ul.plain #mistakes { @for it in mistakes {
                li.problem { strong { @if it.path.is_empty() { "The arguments" } @else { (it.path[1..].replace('/', " › ")) } } " " (it.message) @if let Some(help) = &it.help { "; " (help) } }
            } }
            @for name in labels.iter().filter(|name| !visitor.session.token.labels.contains_key(**name)) {
                @let key = format!("label.{name}");
                label { "Label " (name) input name=(key) value=[attempt.fields.get(&key)] required; }
            }
            (visitor.proof())
            p { button { "Call" } " " span.quiet { "The call is real." } }
        }
    }
}

pub fn outcome(attempt: &Attempt) -> Markup {
    html! {
        @match &attempt.outcome {
            Some(Ok(answer)) => (answered(answer)),
            Some(Err(error @ ApiError { question: None, .. })) => {
                p.problem.text role="alert" { @if error.ran == Ran::No { (sentence(&error.message)) } @else { (error) } }
                p.quiet { @match error.ran { Ran::No => "The tool did not run.", Ran::Yes => "The tool ran.", Ran::Unknown => "The tool may have run." } }
            }
            _ => {}
        }
    }
}

fn answered(answer: &Answer) -> Markup {
    let Sorted { text, notes, files, .. } = Sorted::of(&answer.result, &answer.parts);
    let content = answer
        .result
        .decode::<Content>()
        .ok()
        .filter(|it| it.structured_content.is_none() && !it.text().is_empty());
    let is_picture = |it: &toolwright::Media| {
        ["image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml"]
            .contains(&it.media_type)
    };
    html! {
        @for warning in &answer.warnings { p.warning { (sentence(warning)) } }
        pre #answer tabindex="0" { (indented(&content.map_or(text.into_owned(), |it| it.text()), 0)) }
        @for note in notes.iter().filter_map(|it| it.as_text()) { pre { (note) } }
        @for file in files.iter().filter_map(Part::media) {
            @if is_picture(&file) { img src={ "data:" (file.media_type) ";base64," (file.base64) } alt="An image that the tool gave"; }
            @else { p.quiet { "It also gave a file: " (format!("{file:?}")) } }
        }
        @if let Some(page) = &answer.page { p.quiet { "Page" } pre { (format!("{:#}", serde_json::json!(page))) } }
        @if let Some(data) = &answer.server_data { p.quiet { "Server-only data" } pre { (indented(data.as_str(), 0)) } }
    }
}

/// JSON over several lines, with every digit as it was. Other text stays as it is.
fn indented(json: &str, depth: usize) -> String {
    let (json, inner) = (json.trim(), |it: &RawValue| indented(it.get(), depth + 1));
    let (parts, [open, close]): (Option<Vec<_>>, _) =
        match json.as_bytes().first().filter(|_| depth < 12) {
            Some(b'[') => (
                serde_json::from_str(json)
                    .ok()
                    .map(|all: Vec<_>| all.into_iter().map(inner).collect()),
                ['[', ']'],
            ),
            Some(b'{') => {
                let field = |(key, it): (String, _)| {
                    format!(
                        "{}: {}",
                        toolwright_contract::template::shown(&Value::from(key).into()),
                        inner(it)
                    )
                };
                (
                    serde_json::from_str(json)
                        .ok()
                        .map(|all: BTreeMap<_, _>| all.into_iter().map(field).collect()),
                    ['{', '}'],
                )
            }
            _ => (None, [' '; 2]),
        };
    let margin = "  ".repeat(depth);
    parts.filter(|it| !it.is_empty()).map_or(json.into(), |it| {
        format!("{open}\n{margin}  {}\n{margin}{close}", it.join(&format!(",\n{margin}  ")))
    })
}
