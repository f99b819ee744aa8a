//! One registration.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::Duration,
};

use semver::Version;
use serde::{Deserialize, Serialize};
use toolwright::{Drift, ToolSpec};
use toolwright_client::api::{Instance, Runner, Status, Timestamp};
use toolwright_contract::{names::parse_duration, shape::Shape};

use super::{Contract, Leases, policy::Rulings};
use crate::{
    health::{self, Standing, Streaks},
    keys::Keys,
    limits,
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
    /// The values of the runner's headers, which are stored blank.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sealed: Option<String>,
    #[serde(skip)]
    pub has_lost_headers: bool,
    /// Nothing is left of it but its number.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_purged: bool,
}

impl Record {
    /// As it is stored. Headers whose key is gone are kept for the day that it is found.
    pub fn sealed_with(&self, keys: &Keys) -> Self {
        let mut record = self.clone();
        if !self.has_lost_headers {
            let headers = Some(&self.runner.headers).filter(|it| !it.is_empty());
            record.sealed =
                headers.map(|it| keys.seal(&self.id(), serde_json::json!(it).to_string()));
        }
        record.runner.headers.values_mut().for_each(|value| *value = Default::default());
        record
    }

    pub fn opened_with(mut self, keys: &Keys) -> Self {
        if let Some(sealed) = &self.sealed {
            match keys.open(&self.id(), sealed).and_then(|it| serde_json::from_str(&it).ok()) {
                Some(headers) => self.runner.headers = headers,
                None => self.has_lost_headers = true,
            }
        }
        self
    }

    pub fn id(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    pub fn probe_interval(&self) -> Duration {
        duration_or(&self.runner.probe_interval, 30)
    }

    pub fn probe_timeout(&self) -> Duration {
        duration_or(&self.runner.probe_timeout, 5).min(limits::PROBE_TIMEOUT)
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
    /// Each instance's address, spelled one way.
    pub places: Vec<Vec<String>>,
    /// By tool.
    pub shapes: BTreeMap<String, Arc<Learned>>,
    /// The last revision that changed what its shapes have found.
    pub findings_revision: u64,
    pub rulings: Arc<Rulings>,
    /// The fingerprint of `contract`, if that is not the published one but what a viewer gets.
    pub altered: Option<String>,
}

#[derive(Debug)]
pub struct Learned {
    pub shape: Shape,
    pub findings: Vec<Drift>,
    pub revision: u64,
}

/// The registration's own token, of one that may name an altered contract.
pub fn registration_of(token: &str) -> &str {
    token.split('-').next().unwrap_or(token)
}

impl Entry {
    pub fn new(record: Record, version: Version, contract: Arc<Contract>) -> Self {
        Self {
            record,
            record_revision: 0,
            runner_revision: 0,
            version,
            contract,
            streaks: Streaks::new(),
            streaks_revision: 0,
            leases: Leases::default(),
            members_revision: 0,
            places: Vec::new(),
            shapes: BTreeMap::new(),
            findings_revision: 0,
            rulings: Arc::default(),
            altered: None,
        }
    }

    /// Clients keep contracts by token, so an altered contract has a token of its own.
    pub fn token(&self) -> String {
        let own = &self.record.token;
        self.altered.as_ref().map_or_else(|| own.clone(), |it| format!("{own}-{it:.12}"))
    }

    pub fn has(&self, tool: &str) -> bool {
        self.contract.outline.tool(tool).is_some()
    }

    /// What probes and learned shapes have found of one tool.
    pub fn drift<'a>(&'a self, tool: &'a str) -> impl Iterator<Item = &'a Drift> {
        let probed = self.streaks.values().flat_map(move |streak| streak.of_tool(tool));
        probed.chain(self.shapes.get(tool).into_iter().flat_map(|it| &it.findings))
    }

    /// The same of all its tools and of its instructions, once each.
    pub fn findings(&self) -> Vec<Drift> {
        let names = self.contract.tools().iter().map(|tool| tool.id().name()).chain([""]);
        let mut seen = BTreeSet::new();
        let all = names.flat_map(|name| self.drift(name));
        all.filter(|it| seen.insert((&it.tool, &it.message))).cloned().collect()
    }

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
        if tool.is_some_and(|tool| self.rulings.of(tool).is_disabled) {
            return Standing::down("an admin has switched it off");
        } else if self.record.has_lost_headers {
            return Standing::down(
                "the key to its headers is gone, so its owner must give them again",
            );
        } else if self.lacks_instances() {
            return Standing::down("no instance holds a lease");
        }
        Standing::of_parts(self.instances().map(|at| self.standing_at(at, tool)))
    }

    pub fn deprecation_warning(&self) -> Option<String> {
        let date = self.record.offline_at.filter(|_| self.record.status == Status::Deprecated)?;
        let id = self.record.id();
        Some(format!("{id} is deprecated and goes offline at {date}; move to a newer version"))
    }
}
