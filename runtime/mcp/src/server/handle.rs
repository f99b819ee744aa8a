//! Paged tools without a run to keep their queries: the handle itself carries the query.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolwright::{
    CallError, Json, Page, ToolSpec,
    call::paging::{self, Position},
};
use toolwright_contract::{CONTINUES, names};

/// A query that goes round in a longer circle is not noticed.
const REMEMBERED: usize = 16;

/// It is the client's word, so what it holds is validated as usual.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Handle(Json, String, Vec<u32>);

impl Handle {
    pub fn open(handle: Option<String>) -> Result<Self, CallError> {
        let bytes = handle.and_then(|handle| URL_SAFE_NO_PAD.decode(handle).ok());
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).ok_or_else(|| {
            paging::bad_handle("must be that of a query's last page; copy it exactly")
        })
    }

    pub fn position(&self, tool: &ToolSpec) -> Result<Position, CallError> {
        let partner = Some(tool).filter(|tool| tool.contract().is_continuation());
        Ok(Position { arguments: paging::handed_on(&self.0, partner)?, cursor: self.1.clone() })
    }

    pub fn has_had(&self, cursor: &str) -> bool {
        self.2.contains(&digest(cursor))
    }

    /// A page as a model reads it. `next` is the tool to call for the page after it.
    pub fn describe(self, asked: Json, mut page: Page, next: &str) -> Value {
        let cursor = page.next_cursor.take();
        let mut shown = json!(page);
        if let Some(cursor) = cursor {
            let had = [digest(&cursor)].into_iter().chain(self.2).take(REMEMBERED).collect();
            shown[CONTINUES] =
                URL_SAFE_NO_PAD.encode(json!(Self(asked, cursor, had)).to_string()).into();
            shown["tool"] = next.into();
        }
        shown
    }
}

fn digest(cursor: &str) -> u32 {
    (names::hash(cursor) >> 16) as u32
}
