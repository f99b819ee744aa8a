//! The shapes of results that this replica is learning, kept in step with the store.

use std::{collections::HashMap, sync::Mutex};

use serde_json::json;
use toolwright::{__private::lock, ShapeWatch, ToolId};
use toolwright_contract::shape::Shape;

use crate::{
    catalog::{Catalog, Entry, row, shape_id},
    store::{Commit, Store},
};

#[derive(Default)]
struct Watched {
    token: String,
    watch: ShapeWatch,
    /// By tool: the revision of the stored shape that was last seen, and what was last written here.
    seen: HashMap<String, (u64, Option<Shape>)>,
}

impl Watched {
    /// Goes on from what another replica or an owner has stored.
    fn follow(&mut self, entry: &Entry, tool: &ToolId) {
        let Some(stored) = entry.shapes.get(tool.name()) else { return };
        let (revision, written) = self.seen.entry(tool.name().into()).or_default();
        if *revision < stored.revision {
            *revision = stored.revision;
            if written.take().as_ref() != Some(&stored.shape) {
                self.watch.resume(tool, stored.shape.clone());
            }
        }
    }
}

/// By toolset and version.
#[derive(Default)]
pub struct Watches(Mutex<HashMap<(String, String), Watched>>, tokio::sync::Mutex<()>);

impl Watches {
    pub fn of(&self, entry: &Entry, tool: &ToolId) -> ShapeWatch {
        let mut all = lock(&self.0);
        let watched =
            all.entry((entry.record.name.clone(), entry.record.version.clone())).or_default();
        if watched.token != entry.record.token {
            *watched = Watched { token: entry.record.token.clone(), ..Watched::default() };
        }
        watched.follow(entry, tool);
        watched.watch.clone()
    }

    /// Stores new findings and shapes that have grown much, or with `all` whatever is new.
    pub async fn store(&self, store: &dyn Store, catalog: &Catalog, all: bool) {
        let (_alone, mut commits) = (self.1.lock().await, Vec::new());
        lock(&self.0).retain(|(name, version), watched| {
            let is_live =
                |it: &&std::sync::Arc<Entry>| it.record.token == watched.token && !it.is_offline();
            let Some(entry) = catalog.find(name, version).filter(is_live) else { return false };
            entry.shapes.keys().for_each(|tool| watched.follow(entry, &ToolId::new(name, tool)));
            let stored = |id: &ToolId| entry.shapes.get(id.name());
            let learned = |id: &ToolId| stored(id).map(|it| (&it.shape, &it.findings[..]));
            for (id, shape) in watched.watch.changed(all, learned) {
                let key = row::key(row::SHAPE, &shape_id(&entry.record.id(), id.name()));
                let conditions = vec![
                    (key.clone(), stored(&id).map_or(0, |it| it.revision)),
                    (row::key(row::REGISTRATION, &entry.record.id()), entry.record_revision),
                ];
                commits.push(Commit {
                    conditions,
                    writes: vec![(key, json!(shape).to_string())],
                    audit: Vec::new(),
                });
                watched.seen.entry(id.name().into()).or_default().1 = Some(shape);
            }
            true
        });
        // One that loses to another replica's is made again by the calls that follow.
        futures_util::future::join_all(commits.into_iter().map(|commit| store.commit(commit)))
            .await;
    }
}
