//! What a run reports while it runs.

mod json;

use std::{
    fmt,
    pin::Pin,
    sync::Arc,
    task::{self, Poll},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::mpsc;

use crate::{Approval, CallError, Json, Output, ToolId, Usage};

/// Something that happened in a run, or in one of its child runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// The run.
    pub run_id: String,
    /// Its agent.
    pub agent: String,
    /// For a child run: the parent run. The child's id is that of the call that started it.
    pub parent_run_id: Option<String>,
    /// When it happened.
    #[serde(with = "json::time")]
    pub time: SystemTime,
    /// What happened.
    pub kind: EventKind,
}

impl Event {
    /// What a browser may see of it: text, hints, progress and questions, and how calls and the run
    /// end. That has no arguments but those of a question, and no results, causes or notices.
    pub fn for_browser(&self) -> Option<Json> {
        // A child's text is its tool's result, and its questions come up through its parent.
        let is_root = self.parent_run_id.is_none();
        let shown = match &self.kind {
            EventKind::Text { .. } | EventKind::Waiting { .. } if is_root => {
                return Json::encode(&self.kind).ok();
            }
            EventKind::Progress { .. } => json!(self.kind),
            EventKind::CallStarted { call_id, tool, hint, .. } => {
                json!({"type": "call_started", "call_id": call_id, "tool": tool.to_string(), "hint": hint})
            }
            EventKind::CallEnded { call_id, outcome, .. } => {
                json!({"type": "call_ended", "call_id": call_id, "failed": outcome.is_err()})
            }
            EventKind::Ended { error } if is_root => {
                json!({"type": "ended", "failed": error.is_some()})
            }
            _ => return None,
        };
        Some(shown.into())
    }

    /// Adds `next` to this event, if both are pieces of text.
    pub(crate) fn absorb(&mut self, next: &Self) -> bool {
        let (EventKind::Text { text }, EventKind::Text { text: more }) =
            (&mut self.kind, &next.kind)
        else {
            return false;
        };
        text.push_str(more);
        true
    }
}

/// What happened.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum EventKind {
    /// The run began, or went on after a wait or a crash.
    #[non_exhaustive]
    Started { resumed: bool },
    /// The planner wrote more text.
    #[non_exhaustive]
    Text { text: String },
    /// The planner searched the deferred tools.
    #[non_exhaustive]
    Searched { query: String, found: Vec<ToolId> },
    /// Something that the application may want to know, such as a retry. `code` is stable.
    #[non_exhaustive]
    Notice { code: String, message: String },
    /// A planning step ended.
    #[non_exhaustive]
    Planned { calls: usize, usage: Usage },
    /// A tool is about to run.
    #[non_exhaustive]
    CallStarted {
        call_id: String,
        tool: ToolId,
        #[serde(with = "json")]
        arguments: Json,
        hint: Option<String>,
    },
    /// A handler said how its call is going.
    #[non_exhaustive]
    Progress { call_id: String, message: String, fraction: Option<f64> },
    /// A person approved, answered or declined a call.
    #[non_exhaustive]
    Decided {
        call_id: String,
        tool: ToolId,
        approved: bool,
        reason: Option<String>,
        by: Option<String>,
    },
    /// A call ended or was refused. Server-only data and hidden causes are here.
    #[non_exhaustive]
    CallEnded {
        call_id: String,
        tool: ToolId,
        #[serde(with = "json")]
        arguments: Json,
        #[serde(with = "json::outcome")]
        outcome: Result<Output, CallError>,
        #[serde(rename = "duration_ms", with = "json::millis")]
        duration: Duration,
    },
    /// The run is saved, and waits for decisions.
    #[non_exhaustive]
    Waiting {
        #[serde(with = "json::approvals")]
        approvals: Vec<Approval>,
    },
    /// The run ended.
    #[non_exhaustive]
    Ended { error: Option<String> },
}

/// A run's events in order. It ends when the run does.
#[derive(Debug)]
pub struct Events(pub(crate) mpsc::UnboundedReceiver<Event>);

impl Events {
    /// The next event.
    pub async fn next(&mut self) -> Option<Event> {
        self.0.recv().await
    }
}

impl futures_core::Stream for Events {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut task::Context<'_>) -> Poll<Option<Event>> {
        self.0.poll_recv(cx)
    }
}

/// A planner's way into the run's events. The default one reports to nobody.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Fn(EventKind) + Send + Sync>>);

impl Progress {
    /// Reports to `listener`.
    pub fn new(listener: impl Fn(EventKind) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    /// Reports a piece of the turn's text.
    pub fn text(&self, text: &str) {
        if !text.is_empty() {
            self.report(|| EventKind::Text { text: text.into() });
        }
    }

    /// Reports a search and its hits, best first.
    pub fn searched(&self, query: &str, found: impl IntoIterator<Item = ToolId>) {
        self.report(|| EventKind::Searched { query: query.into(), found: Vec::from_iter(found) });
    }

    /// Reports anything else, under a stable `code`.
    pub fn notice(&self, code: &str, message: impl fmt::Display) {
        self.report(|| EventKind::Notice { code: code.into(), message: message.to_string() });
    }

    /// Reports an event of any kind, for a planner that passes on another's.
    pub fn report(&self, event: impl FnOnce() -> EventKind) {
        if let Some(listener) = &self.0 {
            listener(event());
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").finish_non_exhaustive()
    }
}
