//! What has drifted, and the shapes that have been learned.

use std::sync::Arc;

use serde_json::Value;
use toolwright_client::api::{Findings, Role};
use toolwright_contract::shape::{LEARNED, Shape};

use super::Session;
use crate::{
    catalog::{Catalog, Draft, Entry, row, shape_id, shown},
    error::Result,
    replica::Queue,
};

impl Session {
    /// How the live versions of one toolset, or of all, have drifted.
    pub async fn drift(&self, name: Option<&str>) -> Result<Findings> {
        let catalog = self.view_of(self.with_all_learned(Role::Agent).await?).await?;
        name.map(|name| shown(&catalog, name, None)).transpose()?;
        let entries = name.map_or(&catalog.entries[..], |name| catalog.versions(name)).iter();
        let mut findings = Vec::new();
        for found in entries.filter(|it| !it.is_offline()).flat_map(|it| it.findings()) {
            findings.extend(
                Some(found).filter(|it| !findings.iter().rev().take(256).any(|known| known == it)),
            );
        }
        Ok(build!(Findings { findings }))
    }

    /// A version's contract file, with the output schemas that have been learned.
    pub async fn learned(&self, name: &str, version: Option<&str>) -> Result<Value> {
        let catalog = self.with_all_learned(Role::Developer).await?;
        let entry = self.managed(&catalog, name, version)?;
        let mut contract = entry.contract.whole()?;
        for tool in contract.tools.iter_mut().filter(|tool| tool.promises_nothing()) {
            let shape = entry.shapes.get(&tool.name).map(|it| &it.shape);
            if let Some(shape) =
                shape.filter(|it| it.is_data() || (it.results() > 0 && !tool.returns_content()))
            {
                tool.output_schema = shape.schema();
                tool.output_schema[LEARNED] = true.into();
            }
        }
        Ok(contract.to_json())
    }

    /// Takes the new shape of one tool's results, or of all that have drifted, for right.
    pub async fn accept_shapes(
        &self,
        name: &str,
        version: Option<&str>,
        tool: Option<String>,
    ) -> Result<Findings> {
        self.with_all_learned(Role::Developer).await?;
        let (name, version) = (name.to_owned(), version.map(String::from));
        let accepted =
            self.change(Role::Developer, Queue::AtOnce, move |session, catalog, draft| {
                let (entry, mut findings) =
                    (session.managed(catalog, &name, version.as_deref())?, Vec::new());
                tool.as_ref().map(|tool| entry.contract.whole_tool(tool)).transpose()?;
                for (name, learned) in &entry.shapes {
                    if tool.as_ref().map_or(!learned.findings.is_empty(), |tool| tool == name) {
                        draft.put(
                            row::SHAPE,
                            &shape_id(&entry.record.id(), name),
                            &learned.shape.accepted(),
                        );
                        draft.note("shape_accepted", entry.record.id(), Some(name.clone()));
                        findings.extend(learned.findings.clone());
                    }
                }
                Ok(findings)
            });
        Ok(build!(Findings { findings: accepted.await?.0 }))
    }

    async fn with_all_learned(&self, needed: Role) -> Result<Arc<Catalog>> {
        let (replica, (catalog, _)) = (&self.replica, self.replica.current().await?);
        self.check(&catalog, needed)?;
        replica.watches.store(&*replica.store, &catalog, true).await;
        Ok(replica.current().await?.0)
    }
}

/// What was seen of one contract says nothing of the one that takes its place.
pub fn forget(entry: &Entry, draft: &mut Draft) {
    let id = entry.record.id();
    entry
        .shapes
        .keys()
        .for_each(|tool| draft.put(row::SHAPE, &shape_id(&id, tool), &None::<Shape>));
    draft.put(row::HEALTH, &id, &serde_json::json!({}));
}
