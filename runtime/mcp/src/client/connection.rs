//! One connection to a server: its handshake, its requests, and the tools that it has now.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use rmcp::{
    ClientHandler, ErrorData, Peer, RoleClient, ServiceError,
    model::{
        CancelledNotificationParam, ClientConfig, ClientRequest, ElicitRequestParams, ElicitResult,
        ErrorCode, Implementation, ListToolsRequest, PaginatedRequestParams, ProtocolVersion,
        RequestId, SubscriptionFilter,
    },
    service::{
        ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext,
        PeerRequestOptions, RequestContext, RunningService,
    },
    transport::{DynamicTransportError, IntoTransport},
};
use serde_json::{Value, json};
use tokio::{
    sync::Mutex,
    task::JoinHandle,
    time::{Instant, timeout},
};
use toolwright_contract::{
    Problem,
    listing::{self, Listing, MAX_FILE_BYTES},
};

use super::{
    drift::Live,
    http,
    listening::{Listeners, Tapped},
    response::TOO_LARGE,
};
use crate::{Error, exact};

/// Not every server announces its changes.
const LISTING_LIFETIME: Duration = Duration::from_secs(60);
const SUBSCRIBE_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_PAGES: usize = 10_000;

pub(super) struct Connection {
    peer: Peer<RoleClient>,
    running: Mutex<RunningService<RoleClient, Watcher>>,
    watcher: Watcher,
    tools: Mutex<Tools>,
    is_broken: AtomicBool,
}

#[derive(Default)]
struct Tools {
    live: Option<(Arc<Live>, Instant)>,
    /// Ends with the connection.
    subscription: Option<JoinHandle<()>>,
}

#[derive(Clone, Default)]
struct Watcher {
    /// Set when the server's tools may have changed.
    has_changed: Arc<AtomicBool>,
    listeners: Listeners,
    takes_questions: bool,
}

impl Watcher {
    fn changed(&self) {
        self.has_changed.store(true, Ordering::SeqCst);
    }
}

impl ClientHandler for Watcher {
    async fn create_elicitation(
        &self,
        question: ElicitRequestParams,
        request: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let answer = match self.listeners.asked() {
            Some(relay) => request.ct.run_until_cancelled(relay.ask(json!(question))).await,
            None => None,
        };
        serde_json::from_value(answer.unwrap_or_else(|| json!({"action": "cancel"})))
            .map_err(|_| ErrorData::internal_error("the answer is not one", None))
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.changed();
    }

    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.client_info = crate::implementation("toolwright", None);
        info.capabilities.elicitation = self.takes_questions.then(Default::default);
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info
    }
}

impl Connection {
    /// Offers the current protocol, and falls back to those that start with `initialize`. One
    /// that takes questions starts with those, since most servers can ask only there.
    pub async fn open<T, E, A>(
        transport: impl Fn() -> Result<T, Error>,
        takes_questions: bool,
    ) -> Result<Self, Error>
    where
        T: IntoTransport<RoleClient, E, A>,
        E: std::error::Error + Send + Sync + 'static,
    {
        let watcher = Watcher { takes_questions, ..Watcher::default() };
        let transport =
            || Ok::<_, Error>(Tapped(transport()?.into_transport(), watcher.listeners.clone()));
        let preferred_versions = vec![ProtocolVersion::LATEST];
        let newest = ClientLifecycleMode::Auto { preferred_versions, legacy_version: None };
        let oldest = ClientLifecycleMode::Initialize;
        let [first, second] = if takes_questions { [oldest, newest] } else { [newest, oldest] };
        let first = watcher.clone().serve_with_lifecycle(transport()?, first).await;
        let running = match first.map_err(handshake_failure) {
            // Some old servers exit or hang up on a method that they do not know.
            Err(Error::Unusable(_) | Error::Status { .. }) => {
                let second = watcher.clone().serve_with_lifecycle(transport()?, second).await;
                second.map_err(handshake_failure)?
            }
            first => first?,
        };
        let (peer, running) = (running.peer().clone(), running.into());
        Ok(Self { peer, running, watcher, tools: Mutex::default(), is_broken: false.into() })
    }

    pub fn is_usable(&self) -> bool {
        !self.is_broken.load(Ordering::SeqCst) && !self.peer.is_transport_closed()
    }

    pub fn server(&self) -> Option<Implementation> {
        self.peer.peer_info()?.server_info.clone()
    }

    /// Whether it says that it has what a method such as `prompts/list` asks for.
    pub fn offers(&self, method: &str) -> bool {
        let feature =
            method.split('/').next().unwrap_or_default().replace("completion", "completions");
        self.peer.peer_info().is_some_and(|info| !json!(info.capabilities)[feature].is_null())
    }

    pub async fn close(&self) {
        drop(self.running.lock().await.close().await);
    }

    /// The result as JSON. Dropping the future tells the server to stop.
    pub async fn request(&self, request: ClientRequest) -> Result<Value, Error> {
        let sent = self.peer.send_cancellable_request(request, PeerRequestOptions::no_options());
        match sent.await {
            Ok(handle) => {
                let mut pending = Pending(&self.peer, Some(handle.id.clone()));
                let answer = handle.await_response().await;
                pending.1 = None;
                answer.map(|result| json!(result)).map_err(|error| self.failure(error))
            }
            Err(_) => Err(Error::Unusable("it has closed the connection; see its log".into())),
        }
    }

    fn failure(&self, error: ServiceError) -> Error {
        let failure = match error {
            ServiceError::McpError(error) => return answered(error),
            ServiceError::TransportSend(error) => transport_failure(error),
            ServiceError::ResponseTooLarge { .. } => TOO_LARGE,
            _ => Error::Interrupted(CLOSED),
        };
        use Error::*;
        if !matches!(
            failure,
            Unauthorized | Forbidden | Overloaded { .. } | Credentials(_) | SignIn(_) | Result(_)
        ) {
            self.is_broken.store(true, Ordering::SeqCst);
        }
        failure
    }

    /// Every page of the server's listing.
    pub async fn listing(&self, name: &str) -> Result<Listing, Error> {
        let (mut tools, mut cursor, mut seen, mut size) = (Vec::new(), None, HashSet::new(), 0);
        let (mut names, mut left_out) = (HashSet::new(), Vec::new());
        loop {
            let is_doubtful = cursor.as_deref() == Some("");
            let params = PaginatedRequestParams::default().with_cursor(cursor);
            let mut page = match self.request(ListToolsRequest::with_param(params).into()).await {
                // Some older servers mean "the end" by an empty cursor, and so refuse it or start again.
                Err(Error::Doubtful(_) | Error::Tool(_)) if is_doubtful => break,
                page => page.map_err(Error::before_call)?,
            };
            let Some(listed) = page.get_mut("tools").and_then(Value::as_array_mut) else {
                return Err(Error::Unusable("its listing has no `tools`".into()));
            };
            if is_doubtful && listed.iter().all(|tool| names.contains(&tool["name"].to_string())) {
                break;
            }
            for tool in listed {
                names.insert(tool["name"].to_string());
                // To the reader these keys would name another toolset.
                tool.as_object_mut().map(|tool| (tool.remove("tools"), tool.remove("toolset")));
                let text = exact::to_json(tool).to_string();
                size += text.len();
                if tool["_meta"][exact::NEEDS_TASKS] == true {
                    let cause = "it can only be called as an MCP task, which is not supported";
                    left_out.push(Problem::new(name, tool["name"].as_str(), cause));
                } else {
                    tools.push(text);
                }
            }
            cursor = page["nextCursor"].as_str().map(String::from);
            let Some(next) = cursor.as_ref().filter(|it| !it.is_empty() || !seen.contains(""))
            else {
                break;
            };
            size += next.len();
            if !seen.insert(next.clone()) || seen.len() > MAX_PAGES || size > MAX_FILE_BYTES {
                return Err(Error::Unusable("the pages of its listing do not end".into()));
            }
        }
        let listings = listing::read(&format!("[{}]", tools.join(",")), name);
        let picked = listings.and_then(|listings| listing::pick(&listings, name));
        let mut listing = picked
            .map_err(|error| Error::Unusable(format!("its listing is unreadable: {error}")))?;
        listing.unreadable.extend(left_out);
        listing.toolset.instructions =
            self.peer.peer_info().and_then(|it| it.instructions.clone()).unwrap_or_default();
        Ok(listing)
    }

    /// The server's tools, listed again if they may have changed or if `afresh`.
    pub async fn live(&self, afresh: bool) -> Result<Arc<Live>, Error> {
        let mut tools = self.tools.lock().await;
        let has_changed = self.watcher.has_changed.swap(false, Ordering::SeqCst) || afresh;
        if let Some((live, listed)) = &tools.live
            && !has_changed
            && listed.elapsed() < LISTING_LIFETIME
        {
            return Ok(live.clone());
        }
        let before = tools.live.take();
        if tools.subscription.as_ref().is_none_or(JoinHandle::is_finished) {
            tools.subscription = self.subscribe().await;
        }
        let listing = self.listing("live").await?;
        // What has been judged of a listing holds for as long as it stays the same.
        let same = before.map(|(live, _)| live).filter(|live| live.toolset == listing.toolset);
        let live = same.unwrap_or_else(|| Live::new(listing).into());
        tools.live = Some((live.clone(), Instant::now()));
        Ok(live)
    }

    /// In the current protocol, a server announces changes only to those who ask.
    async fn subscribe(&self) -> Option<JoinHandle<()>> {
        let info = self.peer.peer_info()?;
        let announces = info.capabilities.tools.as_ref()?.list_changed?;
        if !announces || info.protocol_version.has_initialize() {
            return None;
        }
        let mut filter = SubscriptionFilter::default();
        filter.tools_list_changed = Some(true);
        let mut notices = timeout(SUBSCRIBE_TIMEOUT, self.peer.listen(filter)).await.ok()?.ok()?;
        let watcher = self.watcher.clone();
        Some(tokio::spawn(async move {
            while let Ok(Some(_)) = notices.next().await {
                watcher.changed();
            }
            // The server may have restarted with other tools.
            watcher.changed();
        }))
    }
}

/// A request that has no answer yet.
struct Pending<'a>(&'a Peer<RoleClient>, Option<RequestId>);

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if let (Some(id), Ok(runtime)) = (self.1.take(), tokio::runtime::Handle::try_current()) {
            let (peer, notice) = (self.0.clone(), CancelledNotificationParam::new(Some(id), None));
            runtime.spawn(async move { peer.notify_cancelled(notice).await });
        }
    }
}

const CLOSED: &str = "the MCP server exited or closed the connection";

fn transport_failure(error: DynamicTransportError) -> Error {
    match error.error.downcast::<http::Failure>().map(|failure| *failure) {
        Ok(http::Failure::Client(error)) => error,
        _ => Error::Interrupted(CLOSED),
    }
}

/// Of JSON-RPC's own codes, none proves that the tool has not started: the TypeScript SDK reports a
/// bad result as invalid parameters, and a handler can pass on any error that it met.
fn answered(error: ErrorData) -> Error {
    /// A closed connection, a time-out as two SDKs spell it, and a cancellation.
    const CUT_OFF: [i32; 4] = [-32000, -32001, 408, -32800];
    let words = error.message.into();
    match error.code {
        ErrorCode::HEADER_MISMATCH | ErrorCode::UNSUPPORTED_PROTOCOL_VERSION => {
            Error::Refused(words)
        }
        ErrorCode::PARSE_ERROR
        | ErrorCode::INVALID_REQUEST
        | ErrorCode::METHOD_NOT_FOUND
        | ErrorCode::INVALID_PARAMS => Error::Doubtful(words),
        code if CUT_OFF.contains(&code.0) => Error::Doubtful(words),
        _ => Error::Tool(words),
    }
}

fn handshake_failure(error: ClientInitializeError) -> Error {
    use ClientInitializeError as Their;
    match error {
        Their::LegacyFallbackFailed { fallback, .. } => handshake_failure(*fallback),
        Their::TransportError { error, .. } => transport_failure(error).before_call(),
        Their::ConnectionClosed(_) => Error::Interrupted(CLOSED).before_call(),
        Their::JsonRpcError(error) => Error::Unusable(error.message.into()),
        Their::NoCompatibleProtocolVersion { .. } => Error::Unusable(error.to_string()),
        _ => Error::Unusable("its answer is not MCP; check the URL or the command".into()),
    }
}
