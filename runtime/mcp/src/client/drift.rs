//! Whether a server's tools still keep the contracts that were taken from them.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use serde_json::Value;
use toolwright::{__private::lock, Drift, DriftKind, Json, ToolSpec};
use toolwright_contract::{Toolset, diff, listing::Listing};

use crate::Error;

/// A server's tools at one time.
pub(super) struct Live {
    pub toolset: Toolset,
    /// By a contract's toolset and fingerprint: how the live tool differs, and that tool.
    judged: Mutex<HashMap<(String, String), Arc<Judged>>>,
}

pub(super) struct Judged {
    pub findings: Vec<Drift>,
    live: Option<ToolSpec>,
}

impl Live {
    pub fn new(listing: Listing) -> Self {
        Self { toolset: listing.toolset, judged: Mutex::default() }
    }

    pub async fn judge(self: &Arc<Self>, tool: &ToolSpec) -> Result<Arc<Judged>, Error> {
        let judged = || lock(&self.judged);
        let key = (tool.id().toolset().to_owned(), tool.fingerprint().to_owned());
        if let Some(known) = judged().get(&key) {
            return Ok(known.clone());
        }
        let (this, approved) = (self.clone(), tool.clone());
        let found = tokio::task::spawn_blocking(move || {
            let (id, live) = (approved.id(), this.toolset.tool(approved.id().name()));
            let findings = diff::drift(id, approved.contract(), live);
            let live = live
                .filter(|_| !findings.is_empty())
                .map(|it| ToolSpec::accepted(id.toolset(), it.clone()));
            Arc::new(Judged { findings, live })
        });
        let found =
            found.await.map_err(|_| Error::Unusable("its tools could not be compared".into()))?;
        Ok(judged().entry(key).or_insert(found).clone())
    }

    /// Refuses a call that the drift bears on, or without arguments a tool that takes no call.
    pub async fn check(
        self: &Arc<Self>,
        tool: &ToolSpec,
        arguments: Option<&Json>,
    ) -> Result<(), Error> {
        let judged = self.judge(tool).await?;
        if judged
            .findings
            .iter()
            .all(|it| matches!(it.kind, DriftKind::Description | DriftKind::Hint))
        {
            return Ok(());
        }
        let (live, given) = (judged.live.clone(), arguments.cloned());
        let read = toolwright::call::off_thread(move || {
            let fit = live
                .zip(given.as_ref())
                .is_some_and(|(live, given)| live.check_arguments(given).is_ok());
            given.map(|given| (given.decode::<Value>().unwrap_or_default(), fit))
        });
        let read = read.await;
        let stops = |it: &&Drift| {
            read.as_ref().map_or(it.disables(), |(given, fit)| diff::stops(it, given, *fit))
        };
        let lines: Vec<_> = judged.findings.iter().filter(stops).map(Drift::for_a_model).collect();
        match lines.is_empty() {
            true => Ok(()),
            false => {
                Err(Error::Drift { tool: tool.id().to_string(), difference: lines.join("\n") })
            }
        }
    }
}
