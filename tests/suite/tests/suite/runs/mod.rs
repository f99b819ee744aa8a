//! What a run does on any engine. The test crate's `start` picks the engine.

mod answers;
mod bounds;
mod calls;
mod children;
mod confirmation;
mod labels;
mod limits;
mod log;
mod paging;
mod people;
mod sessions;
mod shop;

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use test_suite::{
    Lab,
    generated::{lab, worker},
};
use toolwright::{
    Agent, CallError, Context, ErrorCode, Event, Executor, Json, Limits, Message, Output, Planner,
    Progress, Run, Runtime, RuntimeBuilder, ScriptedPlanner, Service, ToolSpec, ToolsetSpec, Use,
    async_trait,
    registry::{Registration, Registry, ResolveError, Wanted},
};

/// Where an agent gets the `lab` toolset. A contract means the same from either.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Compiled,
    Registry,
}

pub const SOURCES: [Source; 2] = [Source::Compiled, Source::Registry];

/// The least that implements the trait: one toolset, read back from its contract file.
struct Shelf(Arc<[Registration]>, Service);

#[async_trait]
impl Registry for Shelf {
    async fn resolve(
        &self,
        _: &[Wanted],
        _: &Progress,
    ) -> Result<Vec<Arc<[Registration]>>, ResolveError> {
        Ok(vec![self.0.clone()])
    }

    async fn call(
        &self,
        token: &str,
        tool: &ToolSpec,
        arguments: Json,
        cx: &Context,
    ) -> Result<Output, CallError> {
        assert_eq!(token, "token-1");
        self.1.execute(tool, arguments, cx).await
    }
}

/// Adds the agent `worker`.
pub fn with_worker(
    mut builder: RuntimeBuilder,
    source: Source,
    planner: impl Planner,
    lab: &Lab,
) -> RuntimeBuilder {
    if let Source::Compiled = source {
        worker::register(&mut builder, planner, worker::Handlers { lab: lab.clone() }).unwrap();
        return builder;
    }
    let toolset = ToolsetSpec::from_json("lab", &lab::contract().to_json().to_string()).unwrap();
    let shelf =
        Shelf([Registration::new(toolset, "token-1")].into(), lab::service(lab.clone()).unwrap());
    let agent = Agent::new(worker::NAME).uses(Use::registry("shelf", Wanted::All));
    builder.register(agent, planner, []).unwrap();
    builder.registry("shelf", shelf)
}

/// A runtime with the agent `worker`, and its handler.
pub struct Rig {
    pub runtime: Runtime,
    pub lab: Lab,
}

impl Rig {
    pub async fn new(planner: impl Planner) -> Self {
        Self::on(Source::Compiled, planner).await
    }

    pub async fn on(source: Source, planner: impl Planner) -> Self {
        let lab = Lab::default();
        let builder = with_worker(Runtime::builder().value("one o'clock"), source, planner, &lab);
        Self { runtime: crate::start(builder).await, lab }
    }

    pub fn run(&self) -> Run {
        worker::Client::new(&self.runtime).run("Go.")
    }
}

pub fn script() -> ScriptedPlanner {
    ScriptedPlanner::new()
}

pub fn how(how: &str) -> Value {
    json!({"how": how})
}

pub fn text(text: &str) -> Value {
    json!({"text": text})
}

pub fn limits(change: impl FnOnce(&mut Limits)) -> Limits {
    let mut limits = Limits::default();
    change(&mut limits);
    limits
}

/// Each call's result, or its error's code.
pub fn results(messages: &[Message]) -> Vec<Result<Value, ErrorCode>> {
    let outcomes = messages.iter().filter_map(Message::as_result).map(|result| &result.outcome);
    outcomes.map(|o| o.as_ref().map(|json| json.decode().unwrap()).map_err(|e| e.code)).collect()
}

pub fn errors(messages: &[Message]) -> Vec<CallError> {
    messages.iter().filter_map(|message| message.as_result()?.outcome.clone().err()).collect()
}

/// All that an adapter would show a model of the results.
pub fn shown(messages: &[Message]) -> String {
    let results = messages.iter().filter_map(Message::as_result);
    results.map(|result| result.for_model(ToString::to_string)).collect()
}

pub fn names<'a>(tools: impl Iterator<Item = &'a ToolSpec>) -> Vec<String> {
    tools.map(|tool| tool.id().name().into()).collect()
}

/// Collects what a planner or a listener sees.
pub struct Seen<T>(Arc<Mutex<Vec<T>>>);

impl<T: Clone> Seen<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    pub fn adder(&self) -> impl Fn(T) + use<T> {
        let seen = self.0.clone();
        move |item| seen.lock().unwrap().push(item)
    }

    pub fn all(&self) -> Vec<T> {
        self.0.lock().unwrap().clone()
    }
}

/// The `type` of each event.
pub fn kinds(events: &[Event]) -> Vec<String> {
    events.iter().map(|event| json!(event.kind)["type"].as_str().unwrap().into()).collect()
}
