//! The MCP servers of a user's own settings file, as a source for a gateway.

mod config;
mod server;

use std::{
    path::Path,
    sync::{Arc, Mutex, atomic::Ordering},
    time::Duration,
};

pub use config::ConfigError;
use futures_util::{
    StreamExt,
    future::join_all,
    stream::{self, BoxStream},
};
use serde_json::{Value, json};
use server::Server;
use tokio::{
    sync::watch,
    time::{Instant, timeout_at},
};
use toolwright::{
    __private::lock,
    CallError, Context, Drift, DriftKind, ErrorCode, Executor, Json, Service, ToolId, ToolSpec,
    async_trait,
    meaning::{Meaning, Vector},
};
use toolwright_contract::{
    search::{Index, best},
    selection::suggestion,
};
use toolwright_mcp::{Logins, front::Answer, relay::LONGEST_CALL};

use crate::{
    relay,
    source::{Hits, Latest, Source, Wanted},
};

/// How long after the start a request waits for servers that have never been listed.
const FIRST_LISTING: Duration = Duration::from_secs(10);
/// How often one that has never answered is tried again.
const RETRY: Duration = Duration::from_secs(30);

/// Servers that start at their first call. A clone is cheap.
#[derive(Clone)]
pub struct Servers(Arc<Shared>);

struct Shared {
    all: Vec<Server>,
    meaning: Option<Meaning>,
    started: Instant,
    retried: Mutex<Instant>,
    /// How many first listings are under way. It also signals each change.
    pending: watch::Sender<usize>,
    searched: Mutex<Option<Arc<Searched>>>,
}

struct Searched {
    tools: Vec<ToolSpec>,
    index: Index,
    vectors: Vec<Vector>,
}

impl Servers {
    /// Reads a settings file, and lists in the background each server that `cache` does not know.
    /// It needs a Tokio runtime.
    pub fn open(
        file: &Path,
        cache: &Path,
        logins: &Logins,
        meaning: Option<Meaning>,
    ) -> Result<Self, ConfigError> {
        let all: Vec<_> =
            config::read(file, logins)?.into_iter().map(|it| Server::new(it, cache)).collect();
        all.iter()
            .filter_map(|it| Some((&it.name, it.state().problem?)))
            .for_each(|(name, problem)| tracing::warn!("{name}: {problem}"));
        let (started, pending) = (Instant::now(), watch::Sender::new(0));
        let servers = Self(Arc::new(Shared {
            all,
            meaning,
            started,
            retried: started.into(),
            pending,
            searched: Mutex::default(),
        }));
        servers.list_unknown();
        Ok(servers)
    }

    /// Starts every server, and approves its tools as they are now. Gives what had drifted.
    pub async fn accept(&self) -> Vec<Drift> {
        join_all(self.0.all.iter().map(|server| server.list(true))).await.concat()
    }

    /// The names of the servers that could not be listed.
    pub fn unavailable(&self) -> Vec<&str> {
        self.0.all.iter().filter(|it| it.state().problem.is_some()).map(|it| &*it.name).collect()
    }

    /// Stores what has been learned, and waits until every child process is gone.
    pub async fn close(&self) {
        let started = || self.0.all.iter().filter(|it| it.is_started.load(Ordering::Relaxed));
        started().for_each(Server::remember);
        // One that is still starting holds its client, and ends with this process.
        join_all(
            started().filter(|it| !it.is_listing()).filter_map(Server::client).map(|it| it.close()),
        )
        .await;
    }

    fn list_unknown(&self) {
        let is_unknown =
            |it: &Server| it.service().is_none() && it.client().is_some() && !it.is_listing();
        (0..self.0.all.len())
            .filter(|at| is_unknown(&self.0.all[*at]))
            .for_each(|at| self.list(at, true));
    }

    fn list(&self, at: usize, is_awaited: bool) {
        let (shared, count) = (self.0.clone(), usize::from(is_awaited));
        shared.pending.send_modify(|pending| *pending += count);
        tokio::spawn(async move {
            shared.all[at].list(false).await;
            *lock(&shared.searched) = None;
            shared.pending.send_modify(|pending| *pending -= count);
        });
    }

    async fn settled(&self) {
        drop(
            timeout_at(
                self.0.started + FIRST_LISTING,
                self.0.pending.subscribe().wait_for(|pending| *pending == 0),
            )
            .await,
        );
    }

    async fn find(&self, name: &str) -> Result<(usize, &Server), CallError> {
        let unknown = || {
            let hint = suggestion(self.0.all.iter().map(|it| &*it.name), name);
            let message = format!("the settings have no server `{name:.128}`{hint}");
            CallError::refused(ErrorCode::UnknownTool, message)
        };
        let (at, server) =
            self.0.all.iter().enumerate().find(|(_, it)| it.name == name).ok_or_else(unknown)?;
        if server.service().is_none() {
            self.settled().await;
        }
        Ok((at, server))
    }

    fn searched(&self) -> Arc<Searched> {
        let make = || {
            let tools: Vec<_> = self
                .0
                .all
                .iter()
                .filter_map(Server::service)
                .flat_map(|it| it.spec().tools().to_vec())
                .collect();
            let vectors = self
                .0
                .meaning
                .iter()
                .flat_map(|meaning| tools.iter().map(|it| meaning.vector(it.id(), it.contract())))
                .collect();
            Arc::new(Searched {
                index: Index::new(tools.iter().map(|it| (it.id(), it.terms()))),
                vectors,
                tools,
            })
        };
        lock(&self.0.searched).get_or_insert_with(make).clone()
    }

    /// What a model should know. It never has a server's new words.
    fn notices(&self, found: &[ToolId]) -> Vec<String> {
        let of = |server: &Server| {
            let (state, name) = (server.state(), &server.name);
            let starting = (state.service.is_none() && state.problem.is_none())
                .then(|| format!("`{name}` is still starting; search again shortly"));
            let drift = state
                .drift
                .into_iter()
                .chain(state.shapes.findings())
                .filter(|it| found.contains(&ToolId::new(name, &it.tool)));
            let drift =
                drift.map(|it| format!("{name}.{} has drifted: {}", it.tool, it.for_a_model()));
            Vec::from_iter(
                state
                    .problem
                    .map(|problem| format!("`{name}` is not available: {problem}"))
                    .into_iter()
                    .chain(starting)
                    .chain(drift),
            )
        };
        self.0.all.iter().flat_map(of).collect()
    }
}

#[async_trait]
impl Source for Servers {
    async fn latest(&self, toolset: &str, wanted: Wanted<'_>) -> Result<Vec<Latest>, CallError> {
        let server = self.find(toolset).await?.1;
        let lacks_it = |it: Service| !it.spec().tools().iter().any(|tool| wanted(tool.id()));
        // It may have gained the tool since it was remembered.
        if server.service().is_some_and(lacks_it) && !server.is_started.load(Ordering::Relaxed) {
            server.list(false).await;
            *lock(&self.0.searched) = None;
        }
        let state = server.state();
        let Some(service) = state.service else {
            let why = state.problem.unwrap_or("it is still starting; try again shortly".into());
            return Err(CallError::refused(
                ErrorCode::Unavailable,
                format!("`{toolset}` is not available: {why}"),
            ));
        };
        let latest = |approved: &ToolSpec| {
            let drift = || state.drift.iter().filter(|it| it.tool == approved.id().name());
            let mut tool = approved.clone();
            if drift().any(|it| it.kind == DriftKind::Hint) {
                let mut contract = approved.contract().clone();
                contract.drop_hints();
                tool = ToolSpec::accepted(toolset, contract);
            }
            Latest {
                instructions: service.spec().instructions().into(),
                ..Latest::new(tool, approved.fingerprint(), !drift().any(|it| it.disables()))
            }
        };
        Ok(service.spec().tools().iter().filter(|tool| wanted(tool.id())).map(latest).collect())
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Hits, CallError> {
        self.settled().await;
        if lock(&self.0.retried).elapsed() > RETRY {
            *lock(&self.0.retried) = Instant::now();
            self.list_unknown();
        }
        let searched = self.searched();
        let cosines = match &self.0.meaning {
            Some(meaning) => meaning.cosines(query, &searched.vectors).await,
            None => Ok(Vec::new()),
        };
        let scores = searched.index.scores(
            query,
            searched.tools.len(),
            cosines.as_deref().unwrap_or_default(),
        );
        let tools: Vec<_> = best(&scores, 2 * limit, |_| true)
            .iter()
            .map(|hit| searched.tools[hit.position].id().clone())
            .collect();
        let notices = self
            .notices(&tools[..limit.min(tools.len())])
            .into_iter()
            .chain(cosines.err().map(|it| it.to_string()))
            .collect();
        Ok(Hits { tools, notices })
    }

    async fn call(
        &self,
        tool: &ToolSpec,
        fingerprint: &str,
        arguments: Json,
        cx: &Context,
    ) -> Result<Answer, CallError> {
        let (at, server) = self.find(tool.id().toolset()).await?;
        let service = server.service().ok_or_else(|| CallError::not_admitted(tool))?;
        // What was offered may lack hints that the approved contract has.
        let approved = service.spec().tool(tool.id().name());
        let tool = approved.filter(|it| it.fingerprint() == fingerprint).unwrap_or(tool);
        let is_first = !server.is_started.swap(true, Ordering::Relaxed);
        let outcome =
            service.execute(tool, arguments, &cx.clone().with_timeout(LONGEST_CALL)).await;
        let has_drifted = outcome.as_ref().is_err_and(|it| it.code == ErrorCode::CallNotAdmitted);
        if is_first || has_drifted {
            self.list(at, false);
        }
        let remedy =
            "\nIts user can approve the change with `toolwright mcp --servers FILE --accept`.";
        let outcome = outcome.map_err(|mut error| {
            error.message.extend(has_drifted.then_some(remedy));
            error
        });
        Ok(Answer { is_relayed: true, ..outcome?.into() })
    }

    async fn changes(&self) -> Result<BoxStream<'static, Vec<String>>, CallError> {
        let next = async |mut changes: watch::Receiver<usize>| {
            changes.changed().await.ok().map(|()| (Vec::new(), changes))
        };
        Ok(stream::unfold(self.0.pending.subscribe(), next).boxed())
    }

    async fn servers(&self) -> Result<Vec<String>, CallError> {
        self.settled().await;
        Ok(self
            .0
            .all
            .iter()
            .filter(|it| it.service().is_some())
            .map(|it| it.name.clone())
            .collect())
    }

    async fn relay(
        &self,
        server: &str,
        method: &str,
        params: Value,
        _: &Context,
    ) -> Result<Value, CallError> {
        let (_, server) = self.find(server).await?;
        // Clients list these as they connect, which must not start every server.
        let listed = relay::LISTS
            .into_iter()
            .find(|(it, _)| *it == method && !server.is_started.load(Ordering::Relaxed));
        match (listed, server.client()) {
            (None, Some(client)) => {
                server.is_started.store(true, Ordering::Relaxed);
                Ok(client.relay(method, params).await?)
            }
            (listed, _) => {
                Ok(json!(listed.map(|(_, key)| json!({key: server.state().lists.get(key)}))))
            }
        }
    }
}

impl std::fmt::Debug for Servers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.all.iter().map(|it| &it.name)).finish()
    }
}
