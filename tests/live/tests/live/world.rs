//! What the tests share.

use tokio::{net::TcpListener, sync::oneshot, task::JoinHandle};
use toolwright_client::api::NewToken;
use toolwright_registry::{Registry, Session, Settings, Storage, Tls};

use super::*;

pub const COMPANY: registry::Settings = registry::Settings::new("company", None, None);

/// A registry that is served over HTTP, and a plain provider.
pub struct World {
    pub settings: Settings,
    pub registry: Registry,
    pub owner: Session,
    pub url: String,
    pub token: String,
    pub provider: registry_testkit::Provider,
}

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

impl World {
    pub async fn new() -> Self {
        Self::on(Storage::Memory, None).await
    }

    pub async fn on(storage: Storage, tls: Option<Tls>) -> Self {
        let settings = Settings::new(storage);
        let registry = Registry::open(settings.clone()).await.unwrap();
        let (owner, (listener, url)) =
            (registry.session("shop", Role::Admin).unwrap(), listen().await);
        let mut bot = NewToken::new("bot", Role::Agent);
        bot.may_set.push("*".into());
        let issued = owner.create_token(bot).await.unwrap();
        let serving = registry.clone();
        tokio::spawn(
            async move { serving.serve(listener, tls, std::future::pending::<()>()).await },
        );
        let (token, provider) =
            (issued.secret.expose().into(), registry_testkit::Provider::start().await);
        Self { settings, registry, owner, url, token, provider }
    }

    pub fn connect(&self) -> Connect {
        Connect::new(COMPANY).urls([&self.url])
    }

    pub fn connection(&self) -> Connection {
        self.connect().remote(&self.token).unwrap()
    }

    /// A connection for providers.
    pub fn embedded(&self) -> Connection {
        Connect::new(COMPANY).embedded(self.owner.clone())
    }

    /// Runs it at the plain provider, under the toolset's name and version.
    pub async fn publish(&self, contract: Value) {
        let (name, version) =
            (contract["name"].as_str().unwrap(), contract["version"].as_str().unwrap());
        let instance = Instance::new(format!("{}/{name}/{version}", self.provider.url));
        self.publish_as(contract, Runner::new(Kind::Http, [instance])).await;
    }

    /// Replaces whatever has that version.
    pub async fn publish_as(&self, contract: Value, runner: Runner) {
        let old = self.owner.show(contract["name"].as_str().unwrap(), contract["version"].as_str());
        let expected = old.await.ok().map(|old| old.summary.token);
        let mut request = Publish::new(contract, runner);
        request.expected_token = expected;
        self.owner.publish(request).await.unwrap();
    }

    pub fn paths_called(&self) -> Vec<String> {
        self.provider.calls().into_iter().map(|seen| seen.path).collect()
    }
}

/// A provider that is served and published.
pub struct Replica {
    pub url: String,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Replica {
    pub async fn start(provider: Provider, registry: Connection) -> Self {
        let ((listener, url), (stop, stopped)) = (listen().await, oneshot::channel());
        let (at, (ready, is_ready)) = (url.clone(), oneshot::channel());
        let task = tokio::spawn(async move {
            let stop = async { (ready.send(()), stopped.await) };
            provider.serve(listener, &at, &registry, stop).await.unwrap();
        });
        is_ready.await.unwrap();
        Self { url, stop, task }
    }

    pub async fn drain(self) {
        self.stop.send(()).unwrap();
        self.task.await.unwrap();
    }

    /// With no word to the registry.
    pub async fn kill(self) {
        self.task.abort();
        self.task.await.unwrap_err();
    }
}

pub fn all() -> Use {
    Use::registry("company", Wanted::All)
}

pub fn latest(toolset: &str) -> Use {
    Use::registry("company", Wanted::Latest(toolset.into()))
}

pub fn pinned(pin: &str) -> Use {
    Use::registry("company", Wanted::Pin("orders".into(), pin.into()))
}

/// A runtime with the one agent `a`.
pub fn agent(
    connection: impl registry::Registry,
    uses: impl IntoIterator<Item = Use>,
    planner: impl Planner,
) -> Runtime {
    let mut builder = Runtime::builder().registry("company", connection);
    builder.register(uses.into_iter().fold(Agent::new("a"), Agent::uses), planner, []).unwrap();
    builder.build().unwrap()
}

pub fn id(text: &str) -> ToolId {
    text.parse().unwrap()
}

/// Answers with the ids of the tools that the step has.
pub fn list_tools(step: &Step<'_>) -> Turn {
    let tools = step.catalog.eager().chain(step.catalog.deferred());
    Turn::answer(tools.map(|tool| tool.id().to_string()).collect::<Vec<_>>().join(" "))
}

pub fn lister() -> ScriptedPlanner {
    ScriptedPlanner::new().then(list_tools)
}

pub fn status() -> ScriptedPlanner {
    ScriptedPlanner::new().call(id("orders.status"), json!({"id": "A"}))
}

/// The run's answer, and the codes of its notices.
pub async fn ask(runtime: &Runtime) -> Result<(String, Vec<String>), ResolveError> {
    let notices = Arc::new(Mutex::new(Vec::new()));
    let noted = notices.clone();
    let run = runtime.run("a", "Go.").on_event(move |event| {
        if let EventKind::Notice { code, .. } = event.kind {
            noted.lock().unwrap().push(code);
        }
    });
    match run.await.map_err(|error| error.kind) {
        Ok(outcome) => Ok((outcome.answer().unwrap().into(), notices.lock().unwrap().clone())),
        // As it would arrive from another engine's worker.
        Err(kind) => match serde_json::from_value(json!(kind)).unwrap() {
            RunErrorKind::Registry { error, .. } => Err(*error),
            other => panic!("{other}"),
        },
    }
}

/// Each call's result, or its error's code.
pub fn results(outcome: &Outcome) -> Vec<Result<&str, ErrorCode>> {
    let results = outcome.messages.iter().filter_map(Message::as_result);
    results.map(|it| it.outcome.as_ref().map(Json::as_str).map_err(|error| error.code)).collect()
}

pub const SHIPPED: &str = r#"{"state":"shipped"}"#;

/// A toolset with one idempotent tool `get`.
pub fn simple(name: &str) -> Value {
    with_tool(toolset(name, "1.0.0", [tool("get", &format!("{name}.query.item"))]), idempotent())
}

pub fn idempotent() -> Value {
    json!({"annotations": {"idempotentHint": true}})
}

/// The contract with some keys set on its first tool.
pub fn with_tool(mut contract: Value, keys: Value) -> Value {
    contract["tools"][0].as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    contract
}

pub fn spec(contract: &Value) -> ToolsetSpec {
    ToolsetSpec::from_json(contract["name"].as_str().unwrap(), &contract.to_string()).unwrap()
}

/// Serves a contract with the state that `state` gives.
pub fn service(
    contract: &Value,
    state: impl Fn(&Context) -> String + Send + Sync + 'static,
) -> Service {
    Service::from_fn(spec(contract), move |_, _, cx| {
        std::future::ready(Ok(Output::new(json!({"state": state(&cx)}).into())))
    })
}
