//! A small catalog, and a conversation that is saved as JSON between its turns.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use toolwright::{
    Agent, EventKind, Json, Limits, Message, Output, Page, Policy, RunError, RunErrorKind, Runtime,
    Service, ToolError, ToolSpec, ToolsetSpec, Use,
};
use toolwright_models::{
    Anthropic, AnthropicSearch, AwsKeys, ChatCompletions, Credentials, Endpoint, Model, ModelError,
    ModelPlanner, OpenAi,
};

use crate::{
    script::{Protocol, Reply},
    server::Server,
};

pub const KEY: &str = "not-a-real-key";
pub const BUDGET: u32 = 1_000;

pub fn tools() -> Vec<Value> {
    let by_id = json!({
        "type": "object",
        "properties": {"id": {"type": "integer"}, "limit": {"type": "integer", "examples": [25]}},
        "required": ["id"],
        "additionalProperties": false,
    });
    let text = json!({"type": "string"});
    let tool = |name, description, input: &Value| json!({"name": name, "description": description, "inputSchema": input, "outputSchema": {}});
    let mut tools = vec![
        tool("lookup", "Fetch one record.", &by_id),
        tool("analyze", "Analyse a record's trends.", &by_id),
        tool("archive", "Move a record to cold storage.", &by_id),
        tool("list", "List records.", &json!({"properties": {"tenant": text}})),
        tool("more", "The next page.", &json!({"properties": {"after": text}})),
    ];
    tools[0]["examples"] = json!([{"id": 4711}]);
    tools[3]["injected"] = json!({"tenant": "tenant"});
    tools[3]["serverDataSchema"] = json!({});
    tools[3]["paging"] = json!({"kind": "partner", "next": "more"});
    tools[4]["paging"] = json!({"kind": "continuation", "cursor": "after"});
    tools
}

/// A PNG's header, and this many bytes more.
pub fn image(bytes: usize) -> toolwright::Part {
    let header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x40\0\0\0\x40\x08\x02\0\0\0";
    toolwright::Part::image("image/png", [&header[..], &vec![7; bytes]].concat())
}

async fn handle(tool: ToolSpec, arguments: Json) -> Result<Output, ToolError> {
    let rows = Output::new(json!(["row"]).into());
    Ok(match tool.id().name() {
        "list" => rows
            .with_page(Page::more(1, "hidden-cursor"))
            .with_server_data(json!("hidden-data").into()),
        "lookup" if arguments.as_str().contains("999") => rows.with_part(image(300_000)),
        "more" => rows.with_page(Page::last(1)),
        "archive" => return Err(ToolError::internal("hidden-cause")),
        _ => Output::new(arguments),
    })
}

#[derive(Clone, Copy, Debug)]
pub struct Provider {
    pub protocol: Protocol,
    pub on_bedrock: bool,
    pub streams: bool,
}

impl Provider {
    pub fn all() -> impl Iterator<Item = Self> {
        use Protocol::*;
        let kinds =
            [(OpenAi, false), (OpenAi, true), (Anthropic, false), (Anthropic, true), (Chat, false)];
        kinds.into_iter().flat_map(|(protocol, on_bedrock)| {
            [true, false].map(|streams| Self { protocol, on_bedrock, streams })
        })
    }

    pub fn of(protocol: Protocol) -> impl Iterator<Item = Self> {
        Self::all().filter(move |provider| provider.protocol == protocol)
    }

    pub fn endpoint(self, server: &Server) -> Endpoint {
        // Shown only when a test fails, and then it says for which provider.
        println!("{self:?}");
        let signed =
            Credentials::aws(|| AwsKeys::new("AKIDEXAMPLE", "not-a-real-secret", Some(KEY)));
        let endpoint = match self.on_bedrock {
            true => Endpoint::bedrock_at(&server.url, "eu-west-1", signed),
            false => Endpoint::new(&server.url, Credentials::key(KEY)),
        };
        endpoint.unwrap().streaming(self.streams)
    }

    /// A model whose searches our ranking answers.
    pub fn model(self, endpoint: Endpoint) -> Arc<dyn Model> {
        match self.protocol {
            Protocol::OpenAi => Arc::new(OpenAi::new(endpoint, "m")),
            Protocol::Anthropic => {
                Arc::new(Anthropic::new(endpoint, "m").search(AnthropicSearch::Ranked))
            }
            Protocol::Chat => Arc::new(ChatCompletions::new(endpoint, "m").portable_search()),
        }
    }

    pub async fn talk(self) -> Talk {
        Talk::with(|server| self.model(self.endpoint(server))).await
    }
}

pub struct Talk {
    pub server: Server,
    pub planner: ModelPlanner,
    pub tools: Vec<Value>,
    pub deferred: Vec<&'static str>,
    pub policy: Policy,
    pub limits: Limits,
    pub saved: String,
    /// For the next turn's message.
    pub attached: Vec<toolwright::Part>,
    /// Of the last turn.
    pub events: Vec<EventKind>,
}

impl Talk {
    pub async fn with<M: Model>(model: impl FnOnce(&Server) -> M) -> Self {
        let server = Server::start().await;
        Self {
            planner: ModelPlanner::new(model(&server), BUDGET),
            server,
            tools: tools(),
            deferred: vec!["analyze", "archive"],
            policy: Policy::new(),
            limits: Limits::default(),
            saved: "[]".into(),
            attached: Vec::new(),
            events: Vec::new(),
        }
    }

    /// One user message, in a new runtime, to which the model gives these replies.
    pub async fn turn(
        &mut self,
        replies: impl IntoIterator<Item = Reply>,
    ) -> Result<String, RunError> {
        self.server.will(replies);
        let toolset = ToolsetSpec::from_json("records", &json!(self.tools).to_string()).unwrap();
        let deferred = self.deferred.iter().copied().filter(|name| toolset.tool(name).is_some());
        let agent = Agent::new("clerk").uses(Use::toolset("records").defer(deferred));
        let service = Service::from_fn(toolset, |tool, arguments, _| handle(tool, arguments));
        let mut builder = Runtime::builder();
        builder.register(agent, self.planner.clone(), [service]).unwrap();
        let events = Arc::new(Mutex::new(Vec::new()));
        let sink = events.clone();
        let run = builder.build().unwrap().run("clerk", "Go on.").instructions("Be brief.");
        let run = run.history(self.history()).label("tenant", "hidden-tenant");
        let run = self.attached.drain(..).fold(run, toolwright::Run::attach);
        let run = run.policy(self.policy.clone()).limits(self.limits);
        let outcome = run.on_event(move |event| sink.lock().unwrap().push(event.kind)).await;
        self.events = events.lock().unwrap().clone();
        let messages = outcome.as_ref().map_or_else(|error| &error.run.messages, |it| &it.messages);
        self.saved = serde_json::to_string(messages).unwrap();
        Ok(outcome?.answer().unwrap().into())
    }

    pub fn history(&self) -> Vec<Message> {
        serde_json::from_str(&self.saved).unwrap()
    }

    /// Of each call so far, its result or its error's code.
    pub fn results(&self) -> Vec<String> {
        let history = self.history();
        let outcomes = history.iter().filter_map(Message::as_result).map(|it| it.outcome.as_ref());
        outcomes
            .map(|it| it.map_or_else(|error| format!("{:?}", error.code), Json::to_string))
            .collect()
    }

    pub fn notices(&self) -> Vec<&str> {
        let codes = self.events.iter().filter_map(|event| match event {
            EventKind::Notice { code, .. } => Some(code.as_str()),
            _ => None,
        });
        codes.collect()
    }

    /// Each search of the last turn, as `query: hits`.
    pub fn searches(&self) -> Vec<String> {
        let searches = self.events.iter().filter_map(|event| match event {
            EventKind::Searched { query, found, .. } => Some(format!("{query}: {found:?}")),
            _ => None,
        });
        searches.collect()
    }

    pub fn remove(&mut self, name: &str) {
        self.tools.retain(|tool| tool["name"] != name);
    }

    /// Renames the argument `id` of `analyze`.
    pub fn redefine(&mut self) {
        let changed = self.tools[1].to_string().replace(r#""id""#, r#""record_number""#);
        self.tools[1] = serde_json::from_str(&changed).unwrap();
    }
}

pub fn cause(error: &RunError) -> &ModelError {
    let RunErrorKind::Planner(cause) = &error.kind else { panic!("{error}") };
    cause.downcast_ref().unwrap()
}

/// Every object of this `type`, at any depth.
pub fn all_of<'a>(kind: &str, value: &'a Value) -> Vec<&'a Value> {
    let inside = value.as_array().into_iter().flatten();
    let inside = inside.chain(value.as_object().into_iter().flat_map(|fields| fields.values()));
    let own = Some(value).filter(|value| value["type"] == kind);
    own.into_iter().chain(inside.flat_map(|child| all_of(kind, child))).collect()
}
