//! Importing a server's tools, and running them.

mod child;
mod connection;
mod drift;
mod endpoint;
mod http;
mod listening;
mod pool;
mod response;
mod result;

use std::{
    fmt,
    sync::Arc,
    time::{Duration, Instant},
};

use connection::Connection;
use drift::Live;
pub use endpoint::Endpoint;
use endpoint::Place;
use listening::Listener;
pub use pool::Pool;
use rmcp::model::{CallToolRequest, CallToolRequestParams, ClientRequest, GetExtensions};
use serde_json::{Value, json};
use tokio::{
    sync::{Mutex, OnceCell},
    time::{timeout, timeout_at},
};
use toolwright::{
    BoxFuture, CallError, Context, Drift, DriftKind, Executor, Json, Output, Ran, Service, ToolId,
    ToolSpec, ToolsetSpec, call::Probe,
};
use toolwright_contract::{Verdict, names};
use toolwright_http::{failure, time_for};

use crate::{
    Error, exact,
    relay::{LONGEST_CALL, Quiet, Relay},
};

/// For connecting and listing.
const PATIENCE: Duration = Duration::from_secs(60);
const RESUME_PAUSE: Duration = Duration::from_millis(50);
const NO_ANSWER: Error = Error::Interrupted("the MCP server did not answer in time");

/// One MCP server. It connects on first use, and again after a failure. A clone shares the
/// connection, which ends with the last of them.
#[derive(Clone)]
pub struct Client(Arc<Inner>);

struct Inner {
    endpoint: Endpoint,
    http: OnceCell<http::Http>,
    connection: Mutex<Option<Arc<Connection>>>,
    /// The last listing, which outlasts its connection.
    listed: Mutex<Option<Arc<Live>>>,
}

impl Client {
    /// A client that has not connected yet.
    pub fn new(endpoint: Endpoint) -> Self {
        let (http, connection, listed) = Default::default();
        Self(Arc::new(Inner { endpoint, http, connection, listed }))
    }

    /// A snapshot of the server's tools as the toolset `name`, and why any tool is left out.
    pub async fn import(&self, name: &str) -> Result<Verdict, Error> {
        names::check_toolset(name).map_err(|error| Error::Invalid(error.to_string()))?;
        let listed = self
            .read(async |connection| Ok((connection.listing(name).await?, connection.server())));
        let (mut listing, server) = patiently(listed).await?;
        if let Some(server) = server {
            let header = &mut listing.toolset;
            header.description = server.description.or(server.title).unwrap_or(server.name);
            header.version = Some(server.version).filter(|it| names::check_version(it).is_ok());
        }
        Ok(Verdict::of(listing))
    }

    /// Connects, and gives a service that runs `snapshot` on the server. Each tool that has drifted
    /// is logged, and refuses the calls that this bears on for as long as it differs.
    pub async fn connect(&self, snapshot: &ToolsetSpec) -> Result<Service, Error> {
        for drift in self.compare(snapshot, true).await? {
            tracing::warn!("{drift}");
        }
        Ok(Service::new(snapshot.clone(), self.clone()))
    }

    /// An [`Error::Drift`] for each tool of `snapshot` that can take no call any more.
    pub async fn drift(&self, snapshot: &ToolsetSpec) -> Result<Vec<Error>, Error> {
        let (live, mut found) = (patiently(self.live(true)).await?.1, Vec::new());
        for tool in snapshot.tools() {
            found.extend(live.check(tool, None).await.err());
        }
        Ok(found)
    }

    /// Every way in which the server strays from `snapshot`, in order of tools. It goes by the last
    /// listing, unless that is over a minute old or the server has announced a change.
    pub async fn findings(&self, snapshot: &ToolsetSpec) -> Result<Vec<Drift>, Error> {
        self.compare(snapshot, false).await
    }

    async fn compare(&self, snapshot: &ToolsetSpec, afresh: bool) -> Result<Vec<Drift>, Error> {
        let (live, mut found) = (patiently(self.live(afresh)).await?.1, Vec::new());
        let (approved, told) = (snapshot.instructions(), &live.toolset.instructions);
        if !approved.is_empty() && approved != told {
            let message = format!("its instructions changed to {:.4000}", json!(told).to_string());
            found.push(Drift::new(
                &ToolId::new(snapshot.name(), ""),
                DriftKind::Description,
                String::new(),
                message,
            ));
        }
        for tool in snapshot.tools() {
            found.extend(live.judge(tool).await?.findings.iter().cloned());
        }
        found.sort_by(|a, b| a.tool.cmp(&b.tool));
        Ok(found)
    }

    /// Whether the server has what a method such as `prompts/list` asks for.
    #[doc(hidden)]
    pub async fn offers(&self, method: &str) -> bool {
        patiently(self.connection()).await.is_ok_and(|it| it.offers(method))
    }

    /// Asks for resources, prompts or completions. A server that has none gives `null`.
    #[doc(hidden)]
    pub async fn relay(&self, method: &str, params: Value) -> Result<Value, Error> {
        const RELAYED: [&str; 6] = [
            "resources/list",
            "resources/templates/list",
            "resources/read",
            "prompts/list",
            "prompts/get",
            "completion/complete",
        ];
        let request =
            serde_json::from_value::<ClientRequest>(json!({"method": method, "params": params}));
        let request = request.ok().filter(|_| RELAYED.contains(&method));
        let request = &request.ok_or_else(|| {
            Error::Invalid("only requests for resources and prompts are passed on".into())
        })?;
        let asking = self.read(|connection| async move {
            if connection.offers(method) {
                connection.request(request.clone()).await
            } else {
                Ok(Value::Null)
            }
        });
        let answer = patiently(asking).await.map_err(|error| match error {
            Error::Doubtful(words) | Error::Tool(words) => Error::Refused(words),
            other => other.before_call(),
        });
        Ok(exact::to_json(&answer?).decode().unwrap_or_default())
    }

    /// Checks that the server answers, by listing its tools.
    pub async fn probe(&self) -> Result<(), Error> {
        patiently(self.live(true)).await.map(drop)
    }

    /// Sends one call, without the validation that a [`Service`] adds. It is sent again only if the
    /// server has certainly not started it.
    pub async fn send(
        &self,
        tool: &ToolSpec,
        arguments: &Json,
        deadline: Instant,
    ) -> Result<Output, Error> {
        let listener = Listener(Relay::of(&Context::new()), None).into();
        result::read(tool, self.exchange(tool, arguments, deadline, &listener).await?, false)
    }

    async fn exchange(
        &self,
        tool: &ToolSpec,
        arguments: &Json,
        deadline: Instant,
        listener: &Arc<Listener>,
    ) -> Result<Value, Error> {
        let mut params = CallToolRequestParams::new(tool.id().name().to_owned());
        params.arguments =
            Some(exact::to_tree(&arguments.clone().or_empty_object()).map_err(|_| {
                Error::Invalid("the arguments are not a JSON object that MCP can carry".into())
            })?);
        let mut is_retry = false;
        loop {
            let ready = timeout_at(deadline.into(), self.live(false)).await;
            let has_begun = params.request_state.is_some() || params.input_responses.is_some();
            let stopped = |error| if has_begun { doubted(error) } else { error };
            let (connection, live) = ready.unwrap_or_else(|_| Err(silence())).map_err(stopped)?;
            live.check(tool, Some(arguments)).await.map_err(stopped)?;
            let mut request = ClientRequest::from(CallToolRequest::new(params.clone()));
            request.extensions_mut().insert(Arc::downgrade(listener));
            let answer = connection.request(request);
            match timeout_at(deadline.into(), answer).await {
                Ok(Ok(answer)) => {
                    let takes = |asked: &Vec<_>| asked.is_empty() || self.0.endpoint.relays;
                    let Some(questions) = result::questions(&answer).filter(takes) else {
                        return Ok(answer);
                    };
                    params.input_responses = None;
                    for (key, question) in questions {
                        let answer = listener.0.ask(question.clone()).await;
                        params.input_responses.get_or_insert_default().insert(key.clone(), answer);
                    }
                    // The tool may have begun, so only the server's own state may carry it on.
                    (params.request_state, is_retry) =
                        (answer["requestState"].as_str().map(Into::into), true);
                    tokio::time::sleep(RESUME_PAUSE).await;
                    if Instant::now() >= deadline {
                        return Err(NO_ANSWER);
                    }
                }
                Ok(Err(error))
                    if error.ran() == Ran::No && !connection.is_usable() && !is_retry =>
                {
                    is_retry = true;
                }
                Ok(Err(error)) => return Err(stopped(error)),
                Err(_) => return Err(NO_ANSWER),
            }
        }
    }

    /// Ends the connection, and waits until a child process and its own children are gone.
    pub async fn close(&self) {
        let connection = self.0.connection.lock().await.take();
        if let Some(connection) = connection {
            connection.close().await;
        }
    }

    async fn live(&self, afresh: bool) -> Result<(Arc<Connection>, Arc<Live>), Error> {
        self.read(move |connection| async move {
            let live = connection.live(afresh).await?;
            *self.0.listed.lock().await = Some(live.clone());
            Ok((connection, live))
        })
        .await
    }

    /// Reading is harmless, so it is tried again if the connection turns out to be dead.
    async fn read<T, R>(&self, read: impl Fn(Arc<Connection>) -> R) -> Result<T, Error>
    where
        R: Future<Output = Result<T, Error>>,
    {
        let connection = self.connection().await?;
        match read(connection.clone()).await {
            Err(_) if !connection.is_usable() => read(self.connection().await?).await,
            other => other,
        }
    }

    async fn connection(&self) -> Result<Arc<Connection>, Error> {
        let mut held = self.0.connection.lock().await;
        held.take_if(|connection| !connection.is_usable());
        if let Some(connection) = &*held {
            return Ok(connection.clone());
        }
        let endpoint = &self.0.endpoint;
        endpoint.check()?;
        let opened = match &endpoint.place {
            Place::Url(url) => {
                let http = self.0.http.get_or_try_init(|| async { http::Http::new(url, endpoint) });
                let http = http.await?;
                Box::pin(Connection::open(|| Ok(http.transport()), endpoint.relays)).await?
            }
            Place::Command(program, arguments) => {
                Box::pin(Connection::open(|| endpoint.spawn(program, arguments), endpoint.relays))
                    .await?
            }
        };
        Ok(held.insert(opened.into()).clone())
    }
}

/// That a later round of a call did not run says nothing of the first.
fn doubted(error: Error) -> Error {
    if error.ran() == Ran::No { Error::Doubtful(error.to_string()) } else { error }
}

fn silence() -> Error {
    let remedy = "see its log, and pass a command each variable that it needs, such as HTTPS_PROXY";
    Error::Unusable(format!("it did not connect and list its tools in time; {remedy}"))
}

async fn patiently<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    timeout(PATIENCE, work).await.unwrap_or_else(|_| Err(silence()))
}

impl Executor for Client {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        // With no limit of its own or its caller's, a call lives for as long as it shows progress.
        let (within, is_open) =
            (time_for(tool, cx), cx.deadline().is_none() && tool.timeout().is_none());
        let quiet = cx.value::<Quiet>().map(|it| it.0).or(is_open.then_some(within));
        let deadline = Instant::now() + if is_open { LONGEST_CALL } else { within };
        Box::pin(async move {
            let listener = Arc::new(Listener(Relay::of(cx), cx.caller().map(|it| it.name.clone())));
            let sent = tokio::select! {
                biased;
                () = cx.cancellation().cancelled() => Err(NO_ANSWER),
                sent = self.exchange(tool, &arguments, deadline, &listener) => sent,
                () = listener.0.overdue(quiet) => Err(NO_ANSWER),
            };
            let read =
                sent.and_then(|answer| result::read(tool, answer, cx.value::<Relay>().is_some()));
            failure::within_limits(read.map_err(|error| error.into_call_error(Some(cx)))?)
        })
    }

    /// Refuses a tool that has drifted. A server that is out may be back once a person has decided.
    fn rehearse<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        _: &'a Context,
    ) -> BoxFuture<'a, Result<Json, CallError>> {
        Box::pin(async move {
            if let Ok((_, live)) = patiently(self.live(false)).await {
                live.check(tool, Some(&arguments)).await?;
            }
            Ok(arguments)
        })
    }

    fn distrusts<'a>(&'a self, tool: &'a ToolSpec) -> BoxFuture<'a, bool> {
        Box::pin(async {
            let Some(live) = self.0.listed.lock().await.clone() else { return false };
            let is_withdrawal = |it: &Drift| it.kind == DriftKind::Hint;
            live.judge(tool).await.is_ok_and(|it| it.findings.iter().any(is_withdrawal))
        })
    }

    fn probe(&self) -> BoxFuture<'_, Probe> {
        Box::pin(async {
            match Client::probe(self).await {
                Ok(()) => Probe::Pass,
                Err(Error::Unreachable(cause)) => failure::probed(&*cause),
                Err(error) => Probe::Fail(failure::brief(&error.to_string()).into()),
            }
        })
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Client").field(&self.0.endpoint).finish()
    }
}
