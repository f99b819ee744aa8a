//! The front page: discovery, a page at a time.

use axum::{extract::Query, response::Response};
use maud::html;
use serde::{Deserialize, Serialize};
use toolwright_client::api::{Discover, Status};

use super::{
    layout::{self, Failure, badge, shortened, tool_url},
    sign_in::Visitor,
};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    q: String,
    owner: String,
    /// Deprecated and down tools too.
    all: bool,
    cursor: Option<String>,
}

pub async fn page(visitor: Visitor, Query(search): Query<Search>) -> Result<Response, Failure> {
    let given = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    let (text, owner) = (given(&search.q), given(&search.owner));
    let is_narrowed = text.is_some() || owner.is_some();
    let (cursor, limit) = (search.cursor.clone(), Some(50));
    let wanted =
        build!(Discover { text, owner, deprecated: search.all, down: search.all, limit, cursor });
    let found = visitor.session.discover(wanted).await?;
    let next = found.next_cursor.map(|cursor| Search { cursor: Some(cursor), ..search.clone() });
    let body = html! {
        form.search role="search" {
            input type="search" name="q" value=(search.q) placeholder="What should the tool do?" aria-label="Search" autofocus;
            input name="owner" value=(search.owner) placeholder="Owner" aria-label="Owner";
            button { "Search" }
            label.quiet { input type="checkbox" name="all" value="true" checked[search.all]; " Deprecated and down tools too" }
        }
        @if found.items.is_empty() {
            @if is_narrowed { p { "No tool matches. Try other words." } }
            @else { p { "No tool is offered. Add some with " code { "toolwright publish" } "." } }
        }
        ul.results {
            @for item in &found.items {
                li {
                    a href=(tool_url(&item.toolset, &item.tool.name, &item.version)) { (item.toolset) "." (item.tool.name) }
                    " " span.quiet { (item.version) } " " (badge(item.tool.health))
                    @if item.status == Status::Deprecated || item.tool.replacement.is_some() { " " (badge(Status::Deprecated)) }
                    p { (shortened(&item.description, 240)) }
                    p.quiet { (item.owner) @for word in item.tool.capability.iter().chain(&item.tags) { " · " (word) } }
                }
            }
        }
        @if let Some(query) = next.and_then(|next| serde_urlencoded::to_string(next).ok()) {
            p { a rel="next" href={ "/?" (query) } { "Next page" } }
        }
    };
    Ok(layout::page("Tools", Some(&visitor), body))
}
