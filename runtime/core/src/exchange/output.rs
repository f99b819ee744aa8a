//! What a call gives back.

use serde::{Deserialize, Serialize};
use toolwright_contract::Json;

use crate::part::Part;

/// A result with its page, its server-only data and its parts, for tools that declare any of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Reply<T, D = ()> {
    /// The result proper, which the model reads.
    pub value: T,
    /// Where this result stands among all. A paged tool must set it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<Page>,
    /// Data for the application, which no model reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_data: Option<D>,
    /// Images, documents and text that the model gets beside the result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

/// A [`Reply`] as JSON.
pub type Output = Reply<Json, Json>;

impl<T, D> Reply<T, D> {
    /// A result with neither page nor data.
    pub fn new(value: T) -> Self {
        Self { value, page: None, server_data: None, parts: Vec::new() }
    }

    /// Says which page this is.
    #[must_use]
    pub fn with_page(self, page: Page) -> Self {
        Self { page: Some(page), ..self }
    }

    /// Adds an image, a document or text for the model.
    #[must_use]
    pub fn with_part(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    /// Adds data for the application.
    #[must_use]
    pub fn with_server_data(self, data: D) -> Self {
        Self { server_data: Some(data), ..self }
    }
}

impl Output {
    /// What a log may have of it, where it repeats its call's secret arguments.
    pub(crate) fn masked(mut self, arguments: &Json, secrets: &[String]) -> Self {
        for json in self.server_data.iter_mut().chain([&mut self.value]) {
            arguments.scrub_json(secrets, json);
        }
        for part in &mut self.parts {
            if let Some(mut text) = part.as_text().filter(|_| !secrets.is_empty()).map(String::from)
            {
                arguments.scrub(secrets, &mut text);
                *part = Part::text(text);
            }
        }
        self
    }
}

/// The bounds of one page of results.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Page {
    /// How many items this page holds.
    pub returned: usize,
    /// Whether there are more.
    pub truncated: bool,
    /// How many there are in all, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total: Option<usize>,
    /// Where the next page starts. A model never sees it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
    /// How to narrow the query.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Page {
    /// A page with nothing after it.
    pub fn last(returned: usize) -> Self {
        Self { returned, ..Self::default() }
    }

    /// A page that `cursor` continues.
    pub fn more(returned: usize, cursor: impl Into<String>) -> Self {
        Self { truncated: true, next_cursor: Some(cursor.into()), ..Self::last(returned) }
    }

    /// A page that is cut short, with a hint on narrowing the query.
    pub fn narrow(returned: usize, hint: impl Into<String>) -> Self {
        Self { truncated: true, hint: Some(hint.into()), ..Self::last(returned) }
    }

    /// Says how many items there are in all.
    #[must_use]
    pub fn with_total(self, total: usize) -> Self {
        Self { total: Some(total), ..self }
    }
}
