//! The record of who called what. It is written behind the call, and holds no value of it.

use std::{collections::BTreeMap, time::Duration};

use serde::de::IgnoredAny;
use toolwright::{__private::lock, ToolId, ToolSpec};
use toolwright_client::api::{Call, Code, LoggedCall, Timestamp};

use super::accept::named;
use crate::{
    Session,
    catalog::Entry,
    rows::{LogRow, usage_of_tools},
    settings::millis,
    store::{Item, Later, Usage},
};

/// How often one principal's use of one argument is stored again.
const NOTE_EVERY: u64 = 60_000;
const MOST_NOTED: usize = 100_000;

impl Session {
    pub(crate) fn log(&self, call: &Call, failure: Option<Code>, took: Duration) {
        let (catalog, id) = (self.replica.cached(), call.tool.parse::<ToolId>().ok());
        let is_hidden = |id: &ToolId| {
            let entry = named(&catalog, id, call).or(catalog.latest(id.toolset()));
            entry.is_some_and(|it| {
                it.has(id.name()) && !catalog.shows(it, id.name(), &self.viewer(&catalog))
            })
        };
        let is_unknown =
            matches!(failure, Some(Code::UnknownTool | Code::CallNotAdmitted | Code::NotFound));
        let entry = id.as_ref().and_then(|id| named(&catalog, id, call)).filter(|_| !is_unknown);
        let clipped = |text: &str, most| text[..text.floor_char_boundary(most)].to_owned();
        let logged = build!(LoggedCall {
            id: clipped(&call.id, 64),
            time: Timestamp::from_millis(self.replica.settings.clock.now()),
            principal: self.principal().into(),
            tool: clipped(&call.tool, 512),
            version: entry.map(|it| it.record.version.clone()),
            outcome: failure.map_or("ok".into(), |code| code.to_string()),
            duration_ms: millis(took),
            approved_by: call.approved.then(|| self.principal().into()),
        });
        let hidden = is_unknown && id.as_ref().is_some_and(is_hidden);
        let row = LogRow { call: (&logged).into(), hidden, labels: self.token.labels.clone() };
        self.replica.recorder.later(Later::Line(serde_json::to_string(&row).unwrap_or_default()));
    }

    /// Notes which of its declared arguments a tool was sent, to tell later whom a change would break.
    pub(super) fn note_use(&self, entry: &Entry, tool: &ToolSpec, call: &Call) {
        let (of, now) = (usage_of_tools(&entry.record.id()), self.replica.settings.clock.now());
        let sent: BTreeMap<String, IgnoredAny> = call.arguments.decode().unwrap_or_default();
        let schema = &tool.contract().input_schema;
        let is_declared = |name: &&str| {
            schema["properties"].get(name).is_some()
                || toolwright_contract::schema::properties(schema, schema).contains_key(name)
        };
        for argument in sent.keys().map(String::as_str).filter(is_declared).chain([""]) {
            let key = (of.clone(), [self.principal(), tool.id().name(), argument].join("\n"));
            let mut noted = lock(&self.replica.noted);
            if noted.get(&key).is_none_or(|then| then + NOTE_EVERY < now) {
                if noted.len() >= MOST_NOTED {
                    noted.clear();
                }
                noted.insert(key.clone(), now);
                let usage = Usage { principal: key.1, last_call: now, ..Usage::default() };
                self.replica.recorder.later(Later::Item(Item::Usage(key.0, usage)));
            }
        }
    }
}
