//! The form that tries a call. It carries the call's id, so sending it twice runs the tool once.

use std::collections::BTreeMap;

use axum::{Form, extract::Query, response::Response};
use maud::{Markup, html};
use serde_json::Value;
use toolwright::{Json, Ran, call::Question};
use toolwright_client::api::{Answer, ApiError, Call};
use toolwright_contract::schema::{Fields, sample};

use super::{
    layout::{Failure, tool_url},
    sign_in::Visitor,
    tool::{self, Subject, Which},
};
use crate::error::Result;

/// What was sent, and what came of it.
#[derive(Default)]
pub struct Attempt {
    fields: BTreeMap<String, String>,
    outcome: Option<Result<Outcome>>,
}

enum Outcome {
    Question(Question),
    Answer(Answer),
}

pub async fn submit(
    visitor: Visitor,
    Query(which): Query<Which>,
    Form(fields): Form<BTreeMap<String, String>>,
) -> Result<Response, Failure> {
    visitor.check(fields.get("proof").map_or("", |proof| proof))?;
    let subject = Subject::find(&visitor, &which).await?;
    let outcome = Some(make(&visitor, &subject, &fields).await);
    tool::render(&visitor, subject, Attempt { fields, outcome }).await
}

async fn make(
    visitor: &Visitor,
    Subject { tool, .. }: &Subject,
    fields: &BTreeMap<String, String>,
) -> Result<Outcome> {
    let field = |name: &str| fields.get(name).cloned().unwrap_or_default();
    let mut call =
        Call::new(tool.id().to_string(), field("token"), Json::from_text(field("arguments")));
    let given = fields
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix("label.")?.into(), value.clone())));
    call.labels = given.collect();
    (call.id, call.approved) = (field("id"), fields.contains_key("approved"));
    call.approved_arguments = fields.get("seen").map(|seen| Json::from_text(&**seen));
    match visitor.session.call(call).await {
        Err(ApiError { question: Some(asked), .. }) => Ok(Outcome::Question((*asked).into())),
        answer => answer.map(Outcome::Answer),
    }
}

pub fn form(visitor: &Visitor, Subject { entry, tool, .. }: &Subject, attempt: Attempt) -> Markup {
    let here = tool_url(&entry.record.name, tool.id().name(), &entry.record.version);
    if let Some(Ok(Outcome::Question(question))) = &attempt.outcome {
        // Nothing can be edited here, so the approval covers just what was asked about.
        return html! {
            form.fields method="post" action={ (here) "#try" } {
                @for (name, value) in attempt.fields.iter().filter(|(name, _)| !["approved", "seen"].contains(&name.as_str())) {
                    input type="hidden" name=(name) value=(value);
                }
                input type="hidden" name="seen" value=(question.arguments);
                p.warning.text role="alert" { (question) }
                p { button name="approved" value="yes" { "Approve and call" } " " a href=(here) { "Cancel" } }
            }
        };
    }
    let example = tool
        .contract()
        .examples
        .first()
        .cloned()
        .unwrap_or_else(|| sample(tool.model_schema(), Fields::Required));
    let labels: std::collections::BTreeSet<_> = tool.contract().labels().collect();
    html! {
        form.fields method="post" action={ (here) "#try" } {
            (visitor.proof())
            input type="hidden" name="token" value=(entry.record.token);
            input type="hidden" name="id" value=(uuid::Uuid::now_v7());
            label {
                "Arguments, as JSON"
                textarea name="arguments" rows="6" spellcheck="false" {
                    (attempt.fields.get("arguments").cloned().unwrap_or_else(|| format!("{example:#}")))
                }
            }
            @for name in labels.iter().filter(|name| !visitor.session.token.labels.contains_key(**name)) {
                @let key = format!("label.{name}");
                label { "Label " (name) input name=(key) value=[attempt.fields.get(&key)] required; }
            }
            p { button { "Call" } " " span.quiet { "The call is real." } }
        }
        @match &attempt.outcome {
            Some(Ok(Outcome::Answer(answer))) => (answered(answer)),
            Some(Err(error)) => {
                p.problem.text role="alert" { (error) }
                p.quiet { @match error.ran { Ran::No => "The tool did not run.", Ran::Yes => "The tool ran.", Ran::Unknown => "The tool may have run." } }
            }
            _ => {}
        }
    }
}

fn answered(answer: &Answer) -> Markup {
    html! {
        pre #answer { (answer.result) }
        @if let Some(page) = &answer.page { p.quiet { "Page" } pre { (serde_json::to_value(page).unwrap_or(Value::Null)) } }
        @if let Some(data) = &answer.server_data { p.quiet { "Server-only data" } pre { (data) } }
    }
}
