//! One registration.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use semver::Version;
use serde::{Deserialize, Serialize};
use toolwright::ToolSpec;
use toolwright_client::api::{Instance, Runner, Status, Timestamp};
use toolwright_contract::names::parse_duration;

use super::Contract;
use crate::health::{self, Standing, Streaks};

/// All of a registration but its contract and its health, which have rows of their own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub name: String,
    pub version: String,
    pub description: String,
    pub owner: String,
    pub token: String,
    /// The fingerprint of the tools, as it was when they were published.
    pub fingerprint: String,
    pub runner: Runner,
    pub published_at: Timestamp,
    pub status: Status,
    pub offline_at: Option<Timestamp>,
    /// Tools deprecated after publishing, with their replacements.
    pub deprecated_tools: BTreeMap<String, String>,
}

impl Record {
    pub fn id(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    pub fn probe_interval(&self) -> Duration {
        duration_or(&self.runner.probe_interval, 30)
    }

    pub fn probe_timeout(&self) -> Duration {
        duration_or(&self.runner.probe_timeout, 5)
    }

    pub fn probed_urls(&self) -> BTreeSet<&String> {
        let of =
            |at| health::probed(self.runner.kind, at).into_iter().chain(at.tool_health.values());
        self.runner.instances.iter().flat_map(of).collect()
    }
}

fn duration_or(text: &Option<String>, seconds: u64) -> Duration {
    text.as_ref().and_then(|t| parse_duration(t).ok()).unwrap_or(Duration::from_secs(seconds))
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub record: Record,
    pub record_revision: u64,
    /// Changes when the token or the runner does, and so when a probe is due at once.
    pub runner_revision: u64,
    pub version: Version,
    pub contract: Arc<Contract>,
    pub streaks: Streaks,
    pub streaks_revision: u64,
}

impl Entry {
    pub fn is_offline(&self) -> bool {
        self.record.status == Status::Offline
    }

    pub fn replacement<'a>(&'a self, tool: &'a ToolSpec) -> Option<&'a String> {
        let declared = tool.contract().deprecated.as_ref().map(|notice| &notice.replacement);
        self.record.deprecated_tools.get(tool.id().name()).or(declared)
    }

    pub fn tags<'a>(&'a self, tool: &'a ToolSpec) -> impl Iterator<Item = &'a String> {
        self.contract.outline.tags().iter().chain(&tool.contract().tags)
    }

    pub fn standing_at(&self, instance: &Instance, tool: Option<&str>) -> Standing {
        Standing::at(&self.streaks, self.record.runner.kind, instance, tool)
    }

    /// What probes alone say of one tool, or of the instances as wholes.
    pub fn probed_standing(&self, tool: Option<&str>) -> Standing {
        Standing::of_parts(self.record.runner.instances.iter().map(|at| self.standing_at(at, tool)))
    }

    pub fn deprecation_warning(&self) -> Option<String> {
        let date = self.record.offline_at.filter(|_| self.record.status == Status::Deprecated)?;
        let id = self.record.id();
        Some(format!("{id} is deprecated and goes offline at {date}; move to a newer version"))
    }
}
