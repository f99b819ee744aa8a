//! Registrations as the API shows them. No credential gets in here, and no address but a direct one.

use toolwright::ToolSpec;
use toolwright_client::api::{Health, Registration, Summary, ToolState};

use super::{Catalog, Entry};
use crate::{error::Result, health::Standing};

impl Catalog {
    pub fn tool_standing(&self, entry: &Entry, tool: &ToolSpec) -> Standing {
        let own = entry.probed_standing(Some(tool.id().name()));
        match self.failed_dependency(tool).filter(|_| own.health < Health::Degraded) {
            Some(name) => Standing::degraded(format!("it needs `{name}`, which is down or gone")),
            None => own,
        }
    }

    pub fn tool_state(&self, entry: &Entry, tool: &ToolSpec) -> ToolState {
        let Standing { health, reason } = self.tool_standing(entry, tool);
        build!(ToolState {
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
        build!(Summary {
            direct: record.runner.direct.then(|| usable.map(|at| at.url.clone()).collect()),
            agent: record.runner.agent.clone(),
            name: record.name.clone(),
            version: record.version.clone(),
            description: record.description.clone(),
            owner: record.owner.clone(),
            kind: record.runner.kind,
            token: record.token.clone(),
            fingerprint: record.fingerprint.clone(),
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
        Ok(build!(Registration {
            summary: self.summary(entry),
            tools: entry.contract.tools().iter().map(|tool| self.tool_state(entry, tool)).collect(),
            contract: entry.contract.whole()?,
        }))
    }
}
