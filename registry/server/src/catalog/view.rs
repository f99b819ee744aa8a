//! Registrations as the API shows them. No credential gets in here, and no address but a direct one.

use toolwright::ToolSpec;
use toolwright_client::api::{Health, Kind, Registration, Summary, ToolState};

use super::{Catalog, Entry};
use crate::{error::Result, health::Standing, limits};

impl Catalog {
    pub fn tool_standing(&self, entry: &Entry, tool: &ToolSpec) -> Standing {
        let own = entry.probed_standing(Some(tool.id().name()));
        if own.health >= Health::Degraded {
            return own;
        }
        let lacks = |name| Standing::degraded(format!("it needs `{name}`, which is down or gone"));
        let strays = || Standing::of_drift(entry.shapes.get(tool.id().name())?.findings.first()?);
        self.failed_dependency(tool).map(lacks).or_else(strays).unwrap_or(own)
    }

    pub fn tool_state(&self, entry: &Entry, tool: &ToolSpec) -> ToolState {
        let Standing { health, reason } = self.tool_standing(entry, tool);
        let mut drift: Vec<_> = entry.drift(tool.id().name()).map(|it| it.kind).collect();
        drift.dedup();
        build!(ToolState {
            drift,
            name: tool.id().name().into(),
            capability: tool.contract().capability.clone(),
            health,
            health_reason: reason,
            replacement: entry.replacement(tool).cloned(),
        })
    }

    pub fn summary(&self, entry: &Entry) -> Summary {
        let (record, mut down_tools) = (&entry.record, Vec::new());
        let standings = entry.contract.tools().iter().map(|tool| {
            let standing = self.tool_standing(entry, tool);
            down_tools.extend(standing.is_down().then(|| tool.id().name().to_owned()));
            standing
        });
        let Standing { health, reason } = Standing::of_parts(standings);
        let usable = entry.instances().filter(|at| !entry.standing_at(at, None).is_down());
        // What the policy restricts goes through the broker, which can enforce it.
        let is_direct =
            record.runner.direct && entry.altered.is_none() && !entry.rulings.needs_broker;
        let needs_handler = record.runner.kind == Kind::Local && entry.altered.is_some();
        let description = &record.description;
        build!(Summary {
            handler_fingerprint: needs_handler.then(|| record.fingerprint.clone()),
            direct: is_direct.then(|| usable.map(|at| at.url.clone()).collect()),
            agent: record.runner.agent.clone(),
            name: record.name.clone(),
            version: record.version.clone(),
            description: description
                [..description.floor_char_boundary(limits::TOOLSET_DESCRIPTION_BYTES)]
                .into(),
            owner: record.owner.clone(),
            kind: record.runner.kind,
            token: entry.token(),
            fingerprint: entry.altered.as_ref().unwrap_or(&record.fingerprint).clone(),
            published_at: record.published_at,
            latest: self.is_latest(entry),
            status: record.status,
            offline_at: record.offline_at,
            health,
            health_reason: reason,
            tool_count: entry.contract.tools().len(),
            down_tools,
            warnings: entry.deprecation_warning().into_iter().collect(),
        })
    }

    pub fn is_latest(&self, entry: &Entry) -> bool {
        self.latest(&entry.record.name).is_some_and(|latest| latest.version == entry.version)
    }

    pub fn registration(&self, entry: &Entry) -> Result<Registration> {
        let mut contract = entry.contract.whole()?;
        contract.owner = Some(entry.record.owner.clone());
        Ok(build!(Registration {
            summary: self.summary(entry),
            tools: entry.contract.tools().iter().map(|tool| self.tool_state(entry, tool)).collect(),
            contract,
        }))
    }
}
