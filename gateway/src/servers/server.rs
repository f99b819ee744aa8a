//! One local server, and what is remembered of it.

use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use toolwright::{
    __private::lock, CallError, Drift, Service, ShapeWatch, ToolsetSpec, contract::Toolset,
};
use toolwright_mcp::Client;

use super::config::Configured;
use crate::relay;

/// A server's listings as they were approved. This is a stored type.
#[derive(Default, Serialize, Deserialize)]
struct Remembered {
    toolset: Toolset,
    /// Resources, templates and prompts, by their key in a listing.
    lists: Map<String, Value>,
    shapes: ShapeWatch,
    drift: Vec<Drift>,
}

#[derive(Clone, Default)]
pub struct State {
    /// Its approved tools, once they are known.
    pub service: Option<Service>,
    pub lists: Arc<Map<String, Value>>,
    pub shapes: ShapeWatch,
    pub drift: Vec<Drift>,
    pub problem: Option<String>,
}

pub struct Server {
    pub name: String,
    /// With its file in the cache.
    reach: Option<(Client, PathBuf)>,
    state: Mutex<State>,
    pub is_started: AtomicBool,
    listing: tokio::sync::Mutex<()>,
}

impl Server {
    pub fn new(Configured { name, endpoint }: Configured, cache: &Path) -> Self {
        let state = State { problem: endpoint.as_ref().err().cloned(), ..State::default() };
        let reach = endpoint
            .ok()
            .map(|(it, id)| (Client::new(it.relaying()), cache.join(format!("{id:.32}.json"))));
        let server = Self {
            name,
            reach,
            state: state.into(),
            is_started: false.into(),
            listing: Default::default(),
        };
        let stored = server
            .reach
            .as_ref()
            .and_then(|(_, file)| serde_json::from_slice(&std::fs::read(file).ok()?).ok());
        stored.into_iter().for_each(|stored| server.take(stored));
        server
    }

    pub fn state(&self) -> State {
        lock(&self.state).clone()
    }

    pub fn service(&self) -> Option<Service> {
        lock(&self.state).service.clone()
    }

    pub fn client(&self) -> Option<&Client> {
        self.reach.as_ref().map(|(client, _)| client)
    }

    pub fn is_listing(&self) -> bool {
        self.listing.try_lock().is_err()
    }

    fn take(&self, Remembered { mut toolset, lists, shapes, drift }: Remembered) {
        toolset.name.clone_from(&self.name);
        let service = self.client().map(|it| {
            Service::new(ToolsetSpec::accepted(toolset), it.clone()).layer(shapes.clone())
        });
        let mut state = lock(&self.state);
        (state.service, state.lists, state.shapes) = (service, lists.into(), shapes);
        state.drift = drift;
    }

    /// Starts the server and compares it with what is remembered. New tools are taken in, and with
    /// `accepts` the changed ones too. Gives what had drifted.
    pub async fn list(&self, accepts: bool) -> Vec<Drift> {
        let (Some(client), _alone) = (self.client(), self.listing.lock().await) else {
            return Vec::new();
        };
        self.is_started.store(true, Ordering::Relaxed);
        let listed = self.compare(client, accepts).await;
        let mut state = lock(&self.state);
        state.problem = listed.as_ref().err().map(ToString::to_string);
        state.problem.iter().for_each(|problem| tracing::warn!("{}: {problem}", self.name));
        let drift = listed.unwrap_or_else(|_| state.drift.clone());
        for finding in drift.iter().filter(|it| !accepts && !state.drift.contains(it)) {
            tracing::warn!("{finding}; to approve that, run this command once with --accept");
        }
        state.drift = if accepts { Vec::new() } else { drift.clone() };
        drop(state);
        self.remember();
        drift
    }

    async fn compare(
        &self,
        client: &Client,
        accepts: bool,
    ) -> Result<Vec<Drift>, toolwright_mcp::Error> {
        let (verdict, known) = (client.import(&self.name).await?, self.state());
        verdict.problems.iter().for_each(|problem| tracing::warn!("left out {problem}"));
        let (mut toolset, mut drift) = (verdict.accepted.to_contract(), known.shapes.findings());
        if accepts {
            verdict.accepted.tools().iter().for_each(|tool| known.shapes.accept(tool.id()));
        } else {
            drift.clear();
        }
        if let Some(approved) = known.service.as_ref().map(Service::spec) {
            drift.extend(client.findings(approved).await?);
            if !accepts {
                let added =
                    toolset.tools.into_iter().filter(|it| approved.tool(&it.name).is_none());
                toolset = approved.to_contract();
                toolset.tools.extend(added);
            }
        }
        let mut lists = Map::new();
        for (method, key) in relay::LISTS {
            let page =
                |params| async move { client.relay(method, params).await.map_err(CallError::from) };
            lists.insert(key.into(), relay::whole(key, page).await.unwrap_or_default().into());
        }
        self.take(Remembered { toolset, lists, shapes: known.shapes, drift: known.drift });
        Ok(drift)
    }

    pub fn remember(&self) {
        let (State { service: Some(service), lists, shapes, drift, .. }, Some((_, path))) =
            (self.state(), &self.reach)
        else {
            return;
        };
        let write = || {
            let folder = path.parent().unwrap_or(path);
            std::fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(&serde_json::to_vec(&Remembered {
                toolset: service.spec().to_contract(),
                lists: Map::clone(&lists),
                shapes,
                drift,
            })?)?;
            file.persist(path).map(drop).map_err(std::io::Error::from)
        };
        if let Err(cause) = write() {
            tracing::warn!(
                "{}: its listing cannot be remembered in {}: {cause}",
                self.name,
                path.display()
            );
        }
    }
}
