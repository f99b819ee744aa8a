//! Every way in to the same two services, with a person who says yes to whatever is asked.

use std::{collections::HashMap, future::pending, process::Command, sync::Arc};

use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use tokio::net::TcpListener;
use toolwright::{
    Agent, CallError, Chain, Context, Executor, Json, Layer, Runtime, ScriptedPlanner, Service,
    ToolId, ToolSpec, Use,
    call::Question,
    registry::{self, Wanted},
};
use toolwright_client::{
    Client, Connect, Connection, Endpoint, Membership, Provider,
    api::{self, NewToken, Role},
};
use toolwright_registry::{Registry, Settings, Storage};

use super::tools::Bank;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entrance {
    Run,
    Service,
    Stub,
    Chain,
    Mcp,
    Endpoint,
    Broker,
    RunOnRegistry,
    StubOnRegistry,
    Gateway,
    Web,
    Command,
}

impl Entrance {
    pub const ALL: [Self; 12] = [
        Self::Run,
        Self::Service,
        Self::Stub,
        Self::Chain,
        Self::Mcp,
        Self::Endpoint,
        Self::Broker,
        Self::RunOnRegistry,
        Self::StubOnRegistry,
        Self::Gateway,
        Self::Web,
        Self::Command,
    ];

    /// The tool runs in the process that keeps this entrance.
    pub fn is_local(self) -> bool {
        Self::ALL[..5].contains(&self)
    }

    pub fn is_brokered(self) -> bool {
        Self::ALL[6..].contains(&self)
    }
}

/// What a caller is told.
#[derive(Debug)]
pub struct Told {
    /// The question, with the arguments beside it.
    pub asked: Option<String>,
    /// The result, or the failure's code, `ran` and text. A web page has no code.
    pub outcome: Result<String, (Option<String>, String, String)>,
}

type Outcome = Result<Json, CallError>;

fn told(asked: Option<String>, outcome: Outcome) -> Told {
    let word = |value: Value| value.as_str().unwrap().to_owned();
    let failed = |error: CallError| {
        (Some(word(json!(error.code))), word(json!(error.ran)), error.for_model().to_string())
    };
    Told { asked, outcome: outcome.map(|result| result.to_string()).map_err(failed) }
}

/// Where a layer is put. At `Entrance`, each entrance that takes one has it, but the provider.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Entrance,
    Provider,
}

pub struct World {
    pub bank: Bank,
    pub services: HashMap<String, Service>,
    pub registry: Registry,
    pub provider_url: String,
    pub servers: HashMap<String, String>,
    layer: Option<Arc<dyn Layer>>,
    url: String,
    token: String,
    pub connection: Connection,
    http: reqwest::Client,
    _membership: Membership,
}

async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

impl World {
    pub async fn new() -> Self {
        Self::with(None).await
    }

    pub async fn with(layer: Option<(Place, Arc<dyn Layer>)>) -> Self {
        let at = |place| layer.clone().filter(|(at, _)| *at == place).map(|(_, layer)| layer);
        let bank = Bank::default();
        let settings =
            at(Place::Entrance).into_iter().fold(Settings::new(Storage::Memory), Settings::layer);
        let registry = Registry::open(settings).await.unwrap();
        let (listener, url) = listen().await;
        let served = registry.clone();
        tokio::spawn(async move { served.serve(listener, None, pending::<()>()).await });
        let admin = registry.session("admin", Role::Admin).unwrap();
        let mut request = NewToken::new("ann", Role::Developer);
        request.labels.insert("tenant".into(), "acme".into());
        let token = admin.create_token(request).await.unwrap().secret.expose().to_owned();
        let connect = Connect::new(registry::Settings::new("company", None, None));
        let connection = connect.urls([&url]).remote(&token).unwrap();

        let provider = bank.services().into_iter().fold(Provider::new("key"), Provider::service);
        let provider =
            at(Place::Provider).into_iter().fold(provider.allow("ann", "own"), Provider::layer);
        let (listener, provider_url) = listen().await;
        tokio::spawn(provider.router().serve(listener, Default::default()));
        let _membership = provider.publish(&connection, &provider_url).await.unwrap();

        let (mut services, mut servers) = (HashMap::new(), HashMap::new());
        for service in bank.services() {
            let server = toolwright_mcp::Server::new(service.clone()).label("tenant", "acme");
            let server = server.authenticate(async |_| Some(Context::new().with_caller("ann")));
            let server =
                at(Place::Entrance).into_iter().fold(server, toolwright_mcp::Server::layer);
            servers.insert(service.spec().name().into(), test_mcp::serve(server).await);
            services.insert(service.spec().name().into(), service);
        }
        let http =
            reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let (layer, http) = (at(Place::Entrance), http.tls_certs_only([]).build().unwrap());
        Self {
            bank,
            services,
            registry,
            provider_url,
            servers,
            layer,
            url,
            token,
            connection,
            http,
            _membership,
        }
    }

    pub async fn call(&self, entrance: Entrance, id: &str, arguments: &str) -> Told {
        let (id, arguments): (ToolId, _) = (id.parse().unwrap(), Json::from_text(arguments));
        let bare = &self.services[id.toolset()];
        let (spec, tool) = (bare.spec(), bare.spec().tool(id.name()).unwrap());
        let service = self.layer.clone().into_iter().fold(bare.clone(), Service::layer);
        let url = format!("{}/{}", self.provider_url, id.toolset());
        match entrance {
            Entrance::Run => self.run(Use::toolset(id.toolset()), &id, arguments).await,
            Entrance::RunOnRegistry => {
                self.run(Use::registry("company", Wanted::All), &id, arguments).await
            }
            Entrance::Service => {
                let call =
                    async |cx| Ok(service.call(id.name(), arguments.clone(), &cx).await?.value);
                asking(&id, call).await
            }
            Entrance::Chain => {
                let chain = Chain::new(tool, service);
                asking(&id, async |cx| {
                    Ok(chain.run(arguments.clone(), &cx).await.map_err(|it| *it.error)?.value)
                })
                .await
            }
            Entrance::Stub => stub(service, tool, arguments).await,
            Entrance::StubOnRegistry => stub(self.connection.executor(spec), tool, arguments).await,
            Entrance::Endpoint => {
                stub(Endpoint::new(&url, spec, Some("own")).unwrap(), tool, arguments).await
            }
            Entrance::Broker => {
                let client = Client::new(&self.url, &self.token).unwrap();
                let token = client.show(id.toolset(), None).await.unwrap().summary.token;
                let call = async |cx| {
                    Ok(client
                        .call(&api::Call::in_context(tool, &token, arguments.clone(), &cx))
                        .await?
                        .result)
                };
                asking(&id, call).await
            }
            Entrance::Mcp | Entrance::Gateway => {
                self.mcp(entrance, &id, arguments.as_str()).await.0
            }
            Entrance::Web => self.web(&id, &arguments).await,
            Entrance::Command => self.command(&id, &arguments).await,
        }
    }

    async fn run(&self, source: Use, id: &ToolId, arguments: Json) -> Told {
        let is_local = source == Use::toolset(id.toolset());
        let layer = self.layer.clone().filter(|_| is_local);
        let builder = Runtime::builder().registry("company", self.connection.clone());
        let mut builder = layer.into_iter().fold(builder, |builder, layer| builder.layer(layer));
        let planner = ScriptedPlanner::new().call(id.clone(), arguments).answer("Done.");
        builder
            .register(Agent::new("ann").uses(source), planner, self.services.values().cloned())
            .unwrap();
        let runtime = builder.build().unwrap();
        let run =
            runtime.run("ann", "Go.").label("tenant", "acme").continue_after_unknown_outcome();
        let mut outcome = run.await.unwrap();
        let approval = outcome.approvals().first().cloned();
        if let Some(approval) = &approval {
            outcome = runtime.decide(approval.approve()).await.unwrap();
        }
        let result = outcome.messages.iter().find_map(|message| message.as_result()).unwrap();
        told(approval.map(|it| it.to_string()), result.outcome.clone())
    }

    /// Raw requests, since a client's own tree would round the numbers. Also gives the page.
    pub async fn mcp(&self, entrance: Entrance, id: &ToolId, arguments: &str) -> (Told, Value) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply {
            structured_content: Option<Box<RawValue>>,
        }
        let (url, name, arguments) = match entrance {
            Entrance::Mcp => (self.servers[id.toolset()].clone(), id.name(), arguments.into()),
            _ => (
                format!("{}/mcp", self.url),
                "call_tool",
                format!(r#"{{"tool":"{id}","arguments":{arguments}}}"#),
            ),
        };
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
        });
        let (mut asked, mut answer) = (None, String::new());
        loop {
            let params =
                format!(r#"{{"name":"{name}","arguments":{arguments},"_meta":{meta}{answer}}}"#);
            let request = (self.http.post(&url).bearer_auth(&self.token))
                .header("accept", "application/json, text/event-stream")
                .header("content-type", "application/json")
                .header("mcp-protocol-version", "2026-07-28")
                .header("mcp-method", "tools/call")
                .header("mcp-name", name)
                .body(format!(
                    r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#
                ));
            let text = request.send().await.unwrap().text().await.unwrap();
            let raw: HashMap<&str, &RawValue> = serde_json::from_str(&text).expect(&text);
            let result: Value =
                serde_json::from_str(raw.get("result").expect(&text).get()).unwrap();
            if let Some(question) =
                result["inputRequests"]["approval"]["params"]["message"].as_str()
            {
                assert_eq!(asked.replace(question.to_owned()), None);
                let state = &result["requestState"];
                answer = format!(
                    r#","requestState":{state},"inputResponses":{{"approval":{{"action":"accept"}}}}"#
                );
                continue;
            }
            let (error, word) = (&result["_meta"]["toolwright/error"], |it: &Value| {
                it.as_str().unwrap().to_owned()
            });
            let outcome = match serde_json::from_str::<Reply>(raw["result"].get())
                .unwrap()
                .structured_content
            {
                Some(result) => Ok(result.get().into()),
                None => Err((
                    Some(word(&error["code"])),
                    word(&error["ran"]),
                    word(&result["content"][0]["text"]),
                )),
            };
            let page =
                result["content"][1]["text"].as_str().and_then(|it| serde_json::from_str(it).ok());
            return (Told { asked, outcome }, page.unwrap_or_default());
        }
    }

    async fn web(&self, id: &ToolId, arguments: &Json) -> Told {
        let signing = self
            .http
            .post(format!("{}/sign-in", self.url))
            .form(&[("token", &*self.token), ("next", "/")]);
        let cookie =
            signing.send().await.unwrap().headers()["set-cookie"].to_str().unwrap().to_owned();
        let cookie = cookie.split(';').next().unwrap();
        let url =
            format!("{}/tool?toolset={}&name={}&version=1.0.0", self.url, id.toolset(), id.name());
        let open = async |request: reqwest::RequestBuilder| {
            request.header("cookie", cookie).send().await.unwrap().text().await.unwrap()
        };
        let submit = async |page: &str, more: (&str, &str)| {
            let hidden = page.split(r#"<input type="hidden" name=""#).skip(1);
            let hidden = hidden.map(|input| {
                (between(input, "", "\"").unwrap(), between(input, r#"value=""#, "\"").unwrap())
            });
            let fields = Vec::from_iter(hidden.chain(
                [more, ("key", &self.token)].map(|(name, value)| (name.into(), value.into())),
            ));
            open(self.http.post(&url).form(&fields)).await
        };
        let mut page =
            submit(&open(self.http.get(&url)).await, ("arguments", arguments.as_str())).await;
        let asked = between(&page, r#"<p class="warning text" role="alert">"#, "</p>");
        // The arguments stand in a block of their own, under a prompt that does not have them.
        let asked = asked.map(|prompt| {
            let arguments = on_one_line(
                between(page.split_once("warning text").unwrap().1, "</p><pre>", "</pre>").unwrap(),
            );
            if prompt.contains(&arguments) || prompt.starts_with("Run ") {
                prompt
            } else {
                format!("{prompt}\nArguments: {arguments}")
            }
        });
        if asked.is_some() {
            page = submit(&page, ("approved", "yes")).await;
        }
        let outcome = between(&page, r#"<pre id="answer" tabindex="0">"#, "</pre>")
            .map(on_one_line)
            .ok_or_else(|| {
                let said = [("did not run", "no"), ("ran.", "yes"), ("may have run", "unknown")];
                let ran = said
                    .iter()
                    .find(|(words, _)| page.contains(&format!(r#"quiet">The tool {words}"#)));
                (None, ran.expect(&page).1.into(), as_written(&page))
            });
        Told { asked, outcome }
    }

    async fn command(&self, id: &ToolId, arguments: &Json) -> Told {
        let run = async |flags: &[&str]| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_toolwright"));
            command.args(["call", "--json", &id.to_string(), arguments.as_str()]).args(flags);
            command.env("TOOLWRIGHT_URL", &self.url).env("TOOLWRIGHT_TOKEN", &self.token);
            let ran = crate::Ran::from(
                tokio::task::spawn_blocking(move || command.output()).await.unwrap().unwrap(),
            );
            match ran.status {
                0 => Ok(Json::from_text(ran.stdout.trim())),
                _ => Err(CallError::from(
                    serde_json::from_str::<api::ErrorReply>(&ran.stdout).unwrap().error,
                )),
            }
        };
        let outcome = run(&[]).await;
        match outcome.as_ref().err().and_then(|error| error.message.split_once("--yes\n")) {
            Some((_, question)) => told(Some(question.into()), run(&["--yes"]).await),
            None => told(None, outcome),
        }
    }
}

fn on_one_line(indented: String) -> String {
    String::from_iter(indented.lines().map(|line| line.trim_start().replacen("\": ", "\":", 1)))
}

/// A page's error and the mistakes at the fields, without the capital and the markup that it adds.
fn as_written(page: &str) -> String {
    let error = between(page, r#"problem text" role="alert">"#, "</p>").unwrap();
    let mistakes = between(page, r#"id="mistakes">"#, "</ul>").unwrap_or_default();
    let mistakes = mistakes.replace("<strong>", "/").replace("</strong>", ":").replace(" › ", "/");
    let uncapitalised =
        error.get(..1).unwrap_or_default().to_lowercase() + error.get(1..).unwrap_or_default();
    [error, uncapitalised, mistakes].join("\n").replace("<code>", "`").replace("</code>", "`")
}

fn between(page: &str, before: &str, after: &str) -> Option<String> {
    let text = page.split_once(before)?.1.split_once(after)?.0;
    Some(
        text.replace("&quot;", "\"")
            .replace("&lt;", "<")
            .replace("&gt;", ">")
            .replace("&amp;", "&"),
    )
}

/// What a generated client does with its arguments.
async fn stub(executor: impl Executor, tool: &ToolSpec, arguments: Json) -> Told {
    let executor: Arc<dyn Executor> = Arc::new(executor);
    let call = async |cx| {
        let result = toolwright::__private::call_plain::<Box<RawValue>>(
            &executor,
            tool,
            Ok(arguments.clone()),
            &cx,
        );
        result.await.map(|result| Json::from_text(result.get()))
    };
    asking(tool.id(), call).await
}

async fn asking(id: &ToolId, call: impl AsyncFn(Context) -> Outcome) -> Told {
    let cx = || Context::new().with_label("tenant", "acme").with_caller("ann");
    match call(cx()).await {
        Err(CallError { question: Some(question), .. }) => {
            let (asked, Question { arguments, .. }) = (question.to_string(), *question);
            told(Some(asked), call(cx().with_approval_of(id.clone(), arguments)).await)
        }
        outcome => told(None, outcome),
    }
}
