//! One registration.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use semver::Version;
use serde::{Deserialize, Serialize};
use toolwright::ToolSpec;
use toolwright_client::api::{Health, Instance, Runner, Status, Timestamp};
use toolwright_contract::names::parse_duration;

use super::{Contract, Leases};
use crate::{
    health::{self, Standing, Streaks},
    rows::RunnerRow,
};

/// All of a registration but its contract and its health, which have rows of their own. This
/// is a stored type.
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
    #[serde(with = "RunnerRow")]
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
}

fn duration_or(text: &Option<String>, seconds: u64) -> Duration {
    text.as_ref().and_then(|t| parse_duration(t).ok()).unwrap_or(Duration::from_secs(seconds))
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub record: Record,
    pub record_revision: u64,
    /// Changes when the token, the runner or the instances do, and so when a probe is due at once.
    pub runner_revision: u64,
    pub version: Version,
    pub contract: Arc<Contract>,
    pub streaks: Streaks,
    pub streaks_revision: u64,
    pub leases: Leases,
    pub members_revision: u64,
}

impl Entry {
    pub fn is_offline(&self) -> bool {
        self.record.status == Status::Offline
    }

    pub fn leased(&self) -> impl Iterator<Item = &Instance> {
        self.leases.instances(&self.record.token)
    }

    /// The fixed ones, and those that hold a lease.
    pub fn instances(&self) -> impl Iterator<Item = &Instance> {
        self.record.runner.instances.iter().chain(self.leased())
    }

    pub fn lacks_instances(&self) -> bool {
        !self.record.runner.kind.runs_in_consumer() && self.instances().next().is_none()
    }

    pub fn probed_urls(&self) -> BTreeSet<&String> {
        let kind = self.record.runner.kind;
        let of = |at| health::probed(kind, at).into_iter().chain(at.tool_health.values());
        self.instances().flat_map(of).collect()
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
        if self.lacks_instances() {
            return Standing {
                health: Health::Down,
                reason: Some("no instance holds a lease".into()),
            };
        }
        Standing::of_parts(self.instances().map(|at| self.standing_at(at, tool)))
    }

    pub fn deprecation_warning(&self) -> Option<String> {
        let date = self.record.offline_at.filter(|_| self.record.status == Status::Deprecated)?;
        let id = self.record.id();
        Some(format!("{id} is deprecated and goes offline at {date}; move to a newer version"))
    }
}
