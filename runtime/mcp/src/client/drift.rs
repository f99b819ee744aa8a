//! Whether a server's tools still keep the contracts that were taken from them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use toolwright::ToolSpec;
use toolwright_contract::{Tool, Toolset, diff, listing::Listing};

use crate::Error;

/// A server's tools at one time.
pub(super) struct Live {
    toolset: Toolset,
    /// By a contract's fingerprint: its breaking differences, as text, or none.
    judged: Mutex<HashMap<String, Option<String>>>,
}

impl Live {
    pub fn new(listing: Listing) -> Self {
        Self { toolset: listing.toolset, judged: Mutex::default() }
    }

    pub async fn check(self: &Arc<Self>, tool: &ToolSpec) -> Result<(), Error> {
        let judged = || self.judged.lock().unwrap_or_else(PoisonError::into_inner);
        let known = judged().get(tool.fingerprint()).cloned();
        let difference = match known {
            Some(known) => known,
            None => {
                let (live, snapshot) = (self.clone(), tool.clone());
                let found = tokio::task::spawn_blocking(move || live.difference(&snapshot)).await;
                let found = found.unwrap_or_else(|_| Some("it could not be compared".into()));
                judged().insert(tool.fingerprint().into(), found.clone());
                found
            }
        };
        let drift = |difference| Error::Drift { tool: tool.id().to_string(), difference };
        difference.map(drift).map_or(Ok(()), Err)
    }

    fn difference(&self, snapshot: &ToolSpec) -> Option<String> {
        let (toolset, old) = (snapshot.id().toolset(), snapshot.contract());
        let new = self.toolset.tool(&old.name).map(|live| as_served(old, live));
        if new.as_ref() == Some(old) {
            return None;
        }
        let [old, new] = [Some(old.clone()), new]
            .map(|tool| [Listing::from(Toolset::new(toolset, Vec::from_iter(tool)))]);
        let report = diff::compare_listings(&old, &new);
        let breaking = report.changes.iter().filter(|change| change.is_breaking());
        let lines: Vec<_> = breaking.map(ToString::to_string).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

/// The snapshot with what the server says now. What MCP has no field for, such as a capability or a
/// confirmation, was added to the snapshot and is no drift.
fn as_served(snapshot: &Tool, live: &Tool) -> Tool {
    let mut served = snapshot.clone();
    served.input_schema = live.input_schema.clone();
    // Every result is also content.
    if !snapshot.returns_content() {
        served.output_schema = live.output_schema.clone();
    }
    served.annotations.extend(live.annotations.clone());
    served
}
