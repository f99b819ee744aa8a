//! Makes a form's call. Each form stands for one call id, so sending it twice runs the tool once.

use std::collections::BTreeMap;

use axum::Form;
use maud::html;
use toolwright::Json;
use toolwright_client::api::{Answer, Call};

use super::{
    attempt::{self, Attempt},
    layout::{self, Asked, Page},
    sign_in::Visitor,
    tool::{self, Which},
};
use crate::{error::Result, secrets::sha256};

/// How long a form that has been sent keeps its id.
const REMEMBERED: u64 = 30 * 24 * 60 * 60 * 1000;

pub async fn submit(
    mut visitor: Visitor,
    Asked(which): Asked<Which>,
    Form(fields): Form<BTreeMap<String, String>>,
) -> Page {
    visitor.check(&fields).await?;
    let outcome = if fields.contains_key("cancel") {
        None
    } else {
        Some(make(&visitor, &which, &fields).await)
    };
    let attempt = Attempt { fields, outcome };
    // The tool may be gone by now, and its outcome must be seen all the same.
    let bare = |_| {
        Ok(layout::page(
            "Result",
            Some(&visitor.session),
            html! { h1 { "This tool is no longer here" } (attempt::outcome(&attempt)) },
        ))
    };
    tool::render(&visitor, &which, &attempt).await.or_else(bare)
}

async fn make(
    visitor: &Visitor,
    which: &Which,
    fields: &BTreeMap<String, String>,
) -> Result<Answer> {
    let field = |name: &str| fields.get(name).cloned().unwrap_or_default();
    let tool = format!("{}.{}", which.toolset, which.name.as_deref().unwrap_or_default());
    let mut call = Call::new(tool, field("token"), Json::from_text(field("arguments")));
    call.labels = fields
        .iter()
        .filter_map(|(key, value)| Some((key.strip_prefix("label.")?.into(), value.clone())))
        .collect();
    call.approved = fields.contains_key("approved");
    call.approved_arguments = fields.get("seen").map(|seen| Json::from_text(&**seen));
    // The id is made when the form is first sent, since an old page's would have expired.
    let (form, seconds) =
        (sha256(&format!("{} {}", visitor.session.principal(), field("form"))), visitor.now / 1000);
    let id = uuid::Uuid::new_v7(uuid::Timestamp::from_unix(
        uuid::NoContext,
        seconds,
        (visitor.now % 1000 * 1_000_000) as u32,
    ));
    call.id = visitor
        .session
        .replica
        .store
        .lease(&format!("form/{form}"), &id.to_string(), REMEMBERED)
        .await?
        .holder;
    visitor.session.call(call).await
}
