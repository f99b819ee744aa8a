//! The tools that the gateway offers one caller.

use std::sync::{Arc, LazyLock};

use futures_util::{StreamExt, future::ready};
use serde::Deserialize;
use serde_json::{Value, json};
use toolwright::{
    __private::lock,
    CallError, Context, ErrorCode, Json, Labels, ToolId, ToolSpec, ToolsetSpec, async_trait,
    call::{Fields, complete},
};
use toolwright_contract::dialect::wire_name;
use toolwright_mcp::front::{Answer, Changes, Offer, Repeat, Resolved, Target, Tools};

use crate::{
    callers::Memory,
    misspelt::meant,
    relay,
    settings::Gateway,
    source::{Hits, Latest, Source},
};

const SEARCH: &str = "search_tools";
const REPEAT: &str = "_repeat";
const NOTHING_FOUND: &str =
    "no tool was found; search again with other words, one action at a time";
const DEFAULT_LIMIT: usize = 5;

static OWN: LazyLock<ToolsetSpec> = LazyLock::new(|| {
    ToolsetSpec::from_json("gateway", include_str!("tools.json")).expect("its contract is valid")
});

pub struct View<S> {
    pub source: Arc<S>,
    pub settings: Gateway,
    pub memory: Arc<Memory>,
    pub conversation: String,
}

impl<S: Source> View<S> {
    fn own(&self) -> &'static [ToolSpec] {
        if self.settings.search || self.settings.toolsets.is_empty() { OWN.tools() } else { &[] }
    }

    async fn by_id(&self, id: &ToolId) -> Result<Option<Latest>, CallError> {
        Ok(self.source.latest(id.toolset(), &|other| other == id).await?.pop())
    }

    async fn by_name(&self, name: &str) -> Result<Option<Latest>, CallError> {
        let mut failure = None;
        for toolset in &self.settings.toolsets {
            match self.source.latest(toolset, &|id| wire_name(id) == name).await {
                Ok(mut named) if !named.is_empty() => return Ok(named.pop()),
                Err(error) if name.starts_with(toolset) => failure = Some(error),
                _ => {}
            }
        }
        failure.map_or(Ok(None), Err)
    }

    /// The tools of the chosen toolsets. One that is not available leaves the others listed.
    async fn chosen(&self) -> Result<Vec<Latest>, CallError> {
        let (mut tools, mut failure) = (Vec::new(), None);
        for toolset in &self.settings.toolsets {
            match self.source.latest(toolset, &|_| true).await {
                Ok(found) => tools.extend(found.into_iter().filter(|it| it.is_offered)),
                Err(error) if error.code == ErrorCode::Unavailable => failure = Some(error),
                Err(error) => return Err(error),
            }
        }
        failure.filter(|_| tools.is_empty() && self.own().is_empty()).map_or(Ok(tools), Err)
    }

    async fn unwrap_call(&self, call: &Json) -> Result<Target, CallError> {
        let mut call = Fields::of(call)?;
        let text = call.text("tool").unwrap_or_default();
        let Ok(id) = text.parse() else { return Err(self.unknown(&text).await) };
        let latest = match self.by_id(&id).await {
            Ok(Some(latest)) => latest,
            Err(error) if error.code != ErrorCode::UnknownTool => return Err(error),
            _ => {
                self.source.missed(&id).await;
                return Err(self.unknown(&text).await);
            }
        };
        let repeats = call.0.get("repeat").is_some_and(|it| it.as_str() == "true");
        self.target(latest, call.0.remove("arguments").unwrap_or_default(), repeats).await
    }

    async fn unknown(&self, wrong: &str) -> CallError {
        let advice = match meant(&*self.source, wrong).await {
            Some(id) => format!("did you mean `{id}`?"),
            None => format!("find one with `{SEARCH}`"),
        };
        CallError::refused(ErrorCode::UnknownTool, format!("no tool has that id; {advice}"))
    }

    async fn target(
        &self,
        latest: Latest,
        mut arguments: Json,
        mut repeats: bool,
    ) -> Result<Target, CallError> {
        self.memory.check(&self.conversation, &latest).await?;
        if arguments.as_str().contains(REPEAT)
            && latest.tool.model_schema()["properties"].get(REPEAT).is_none()
        {
            let mut fields = Fields::of(&arguments)?;
            if let Some(given) = fields.0.remove(REPEAT) {
                (repeats, arguments) = (repeats || given.as_str() == "true", fields.to_json());
            }
        }
        latest.tool.id().toolset().clone_into(&mut lock(&self.memory.last_called));
        Ok(Target { tool: latest.tool, route: latest.route, arguments, repeats })
    }

    async fn search(&self, request: &Json) -> Result<Value, CallError> {
        #[derive(Default, Deserialize)]
        struct Search {
            query: String,
            limit: Option<f64>,
        }
        let Search { query: text, limit } = request.decode().unwrap_or_default();
        let limit = limit.map_or(DEFAULT_LIMIT, |limit| limit as usize);
        let Hits { tools: mut ids, mut notices } = self.source.search(&text, limit).await?;
        if let Ok(named) = text.trim().parse()
            && let Ok(Some(_)) = self.by_id(&named).await
        {
            ids.retain(|id| *id != named);
            ids.insert(0, named);
        }
        let (mut tools, mut instructions) = (Vec::new(), serde_json::Map::new());
        for id in &ids {
            let latest = match self.by_id(id).await {
                Ok(Some(latest)) if latest.is_offered => latest,
                Err(error) if !notices.contains(&error.message) => {
                    notices.push(error.message);
                    continue;
                }
                _ => continue,
            };
            self.memory.show(&self.conversation, &latest.tool);
            tools.push(describe(&latest.tool));
            if !latest.instructions.is_empty() {
                instructions.insert(id.toolset().into(), json!(latest.instructions));
            }
            if tools.len() == limit {
                break;
            }
        }
        notices.extend(tools.is_empty().then(|| NOTHING_FOUND.into()));
        let more = [("instructions", json!(instructions)), ("notices", json!(notices))];
        let more = more.into_iter().filter(|(_, it)| *it != json!({}) && *it != json!([]));
        Ok([("tools", json!(tools))].into_iter().chain(more).collect())
    }
}

fn describe(tool: &ToolSpec) -> Value {
    let description = &tool.contract().description;
    let id = tool.id().to_string();
    json!({"tool": id, "description": description, "inputSchema": tool.model_schema()})
}

#[async_trait]
impl<S: Source> Tools for View<S> {
    async fn list(&self) -> Result<Vec<Offer>, CallError> {
        let own = |tool: &ToolSpec| Offer { name: tool.id().name().into(), tool: tool.clone() };
        let mut offers: Vec<_> = self.own().iter().map(own).collect();
        for Latest { tool, .. } in self.chosen().await? {
            self.memory.show(&self.conversation, &tool);
            offers.push(Offer { name: wire_name(tool.id()), tool });
        }
        Ok(offers)
    }

    async fn listed(&self, name: &str) -> Option<ToolSpec> {
        match self.own().iter().find(|tool| tool.id().name() == name) {
            Some(own) => Some(own.clone()),
            None => Some(self.by_name(name).await.ok()??.tool),
        }
    }

    async fn resolve(
        &self,
        name: &str,
        mut arguments: Json,
    ) -> Result<Option<Resolved>, CallError> {
        if let Some(own) = self.own().iter().find(|tool| tool.id().name() == name) {
            complete(own, &mut arguments, &Labels::new()).await?;
            return Ok(Some(match name {
                SEARCH => Resolved::Answered(own.clone(), self.search(&arguments).await?.into()),
                _ => Resolved::Call(self.unwrap_call(&arguments).await?),
            }));
        }
        match self.by_name(name).await? {
            Some(latest) => Ok(Some(Resolved::Call(self.target(latest, arguments, false).await?))),
            None if !self.own().is_empty() && name.parse::<ToolId>().is_ok() => {
                let advice = "that tool is not listed; give its id to `call_tool`";
                Err(CallError::refused(ErrorCode::UnknownTool, advice))
            }
            None => Ok(None),
        }
    }

    fn context(&self) -> Context {
        Context::new().with_labels(self.settings.labels.clone())
    }

    async fn run(
        &self,
        target: &Target,
        arguments: Json,
        cx: Context,
    ) -> Result<Answer, CallError> {
        // A registry keeps a call under such an id, so the key holds across its replicas too.
        let key = cx.value::<Repeat>().and_then(|it| it.key.clone());
        let key =
            key.filter(|it| uuid::Uuid::try_parse(it).is_ok_and(|it| it.get_version_num() == 7));
        let cx = key.into_iter().fold(cx, Context::with_call_id);
        let (source, target_of_call, given, own) =
            (self.source.clone(), target.clone(), arguments.clone(), cx.clone());
        let call = async move {
            source.call(&target_of_call.tool, &target_of_call.route, given, &own).await
        };
        let quiet = self.settings.call_timeout.filter(|_| target.tool.timeout().is_none());
        self.memory.ledger.run((&target.tool, &arguments, &cx), quiet, call).await
    }

    async fn relay(&self, method: &str, params: Value) -> Result<Value, CallError> {
        let mut servers = self.source.servers().await?;
        servers.retain(|it| !self.own().is_empty() || self.settings.toolsets.contains(it));
        servers.sort();
        let usual = lock(&self.memory.last_called).clone();
        relay::answer(&*self.source, &servers, &usual, (method, params), &self.context()).await
    }

    fn name_beside(&self, target: &Target, name: &str) -> String {
        let id = ToolId::new(target.tool.id().toolset(), name);
        if self.settings.toolsets.contains(id.toolset()) { wire_name(&id) } else { id.to_string() }
    }

    async fn changes(&self) -> Option<Changes> {
        let listed = Some(self.settings.toolsets.clone()).filter(|names| !names.is_empty())?;
        let changes = self.source.changes().await.ok()?.filter(move |names| {
            ready(names.is_empty() || names.iter().any(|name| listed.contains(name)))
        });
        Some(changes.map(drop).boxed())
    }
}
