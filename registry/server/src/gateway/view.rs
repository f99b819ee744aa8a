//! The tools that the gateway offers one caller.

use std::sync::LazyLock;

use async_trait::async_trait;
use futures_util::{StreamExt, future::ready};
use serde_json::{Value, json};
use toolwright::{Context, ErrorCode, Json, Labels, Output, ToolId, ToolSpec, ToolsetSpec};
use toolwright_client::api::{ApiError, Call, Code, Discover};
use toolwright_contract::dialect::wire_name;
use toolwright_mcp::__private::{Answer, Arguments, Changes, Fault, Offer, Target, Tools};

use super::{
    Gateway,
    backend::{Backend, Latest},
};

const SEARCH: &str = "search_tools";
const CALL: &str = "call_tool";
const DEFAULT_LIMIT: usize = 5;
/// Discovery gives each version of a tool, and the gateway only the latest.
const VERSIONS_ALLOWED_FOR: usize = 16;

static OWN: LazyLock<ToolsetSpec> = LazyLock::new(|| {
    ToolsetSpec::from_json("gateway", include_str!("tools.json")).expect("its contract is valid")
});

pub struct View<B> {
    pub backend: B,
    pub settings: Gateway,
}

impl<B: Backend> View<B> {
    fn own(&self) -> &'static [ToolSpec] {
        if self.settings.search || self.settings.toolsets.is_empty() { OWN.tools() } else { &[] }
    }

    async fn by_id(&self, id: &ToolId) -> Result<Option<Latest>, ApiError> {
        Ok(self.backend.latest(id.toolset(), &|other| other == id).await?.pop())
    }

    async fn unwrap_call(&self, mut call: Arguments) -> Result<Target, Fault> {
        let unknown = || {
            let message = format!("no tool has that id; find one with `{SEARCH}`");
            Fault::refusal(ErrorCode::UnknownTool, message)
        };
        let id = call.get("tool").and_then(|id| id.as_str()?.parse().ok()).ok_or_else(unknown)?;
        let refusal =
            |error: ApiError| if error.code == Code::NotFound { unknown() } else { fault(error) };
        let Latest { tool, token, .. } =
            self.by_id(&id).await.map_err(refusal)?.ok_or_else(unknown)?;
        let arguments = match call.remove("arguments") {
            Some(Value::Object(arguments)) => arguments,
            _ => Arguments::new(),
        };
        Ok(Target { tool, token, arguments })
    }

    async fn search(&self, request: &Value) -> Result<Value, ApiError> {
        let text = request["query"].as_str().unwrap_or_default();
        let limit = request["limit"].as_f64().map_or(DEFAULT_LIMIT, |limit| limit as usize);
        let most = Some(limit * VERSIONS_ALLOWED_FOR);
        let query = build!(Discover { text: Some(text.into()), limit: most });
        let found = self.backend.discover(query).await?;
        let mut ids: Vec<_> =
            found.iter().map(|it| ToolId::new(&it.toolset, &it.tool.name)).collect();
        ids.dedup();
        if let Ok(named) = text.trim().parse()
            && let Ok(Some(_)) = self.by_id(&named).await
        {
            ids.retain(|id| *id != named);
            ids.insert(0, named);
        }
        let mut tools = Vec::new();
        for id in &ids {
            let offered = self.by_id(id).await?.filter(|latest| latest.is_offered);
            tools.extend(offered.map(|latest| describe(&latest.tool)));
            if tools.len() == limit {
                break;
            }
        }
        Ok(json!({"tools": tools}))
    }
}

fn describe(tool: &ToolSpec) -> Value {
    let description = &tool.contract().description;
    let id = tool.id().to_string();
    json!({"tool": id, "description": description, "inputSchema": tool.model_schema()})
}

fn fault(error: ApiError) -> Fault {
    Fault { code: json!(error.code), message: error.to_string(), ran: error.ran }
}

#[async_trait]
impl<B: Backend> Tools for View<B> {
    async fn list(&self) -> Result<Vec<Offer>, Fault> {
        let own = |tool: &ToolSpec| Offer { name: tool.id().name().into(), tool: tool.clone() };
        let mut offers: Vec<_> = self.own().iter().map(own).collect();
        for toolset in &self.settings.toolsets {
            let tools = self.backend.latest(toolset, &|_| true).await.map_err(fault)?;
            let offered = tools.into_iter().filter(|latest| latest.is_offered);
            offers.extend(offered.map(|it| Offer { name: wire_name(it.tool.id()), tool: it.tool }));
        }
        Ok(offers)
    }

    async fn resolve(&self, name: &str, arguments: Arguments) -> Result<Option<Target>, Fault> {
        if let Some(own) = self.own().iter().find(|tool| tool.id().name() == name) {
            let given = Json::from_text(json!(arguments).to_string());
            toolwright::__private::complete(own, given, &Labels::new())?;
            return Ok(Some(match name {
                CALL => self.unwrap_call(arguments).await?,
                _ => Target { tool: own.clone(), token: String::new(), arguments },
            }));
        }
        for toolset in &self.settings.toolsets {
            let named = self.backend.latest(toolset, &|id| wire_name(id) == name).await;
            if let Some(Latest { tool, token, .. }) = named.map_err(fault)?.pop() {
                return Ok(Some(Target { tool, token, arguments }));
            }
        }
        Ok(None)
    }

    async fn run(&self, target: &Target, arguments: Json, cx: Context) -> Result<Answer, Fault> {
        // Only the search tool has no registration.
        if target.token.is_empty() {
            let found =
                self.search(&arguments.decode().unwrap_or_default()).await.map_err(fault)?;
            return Ok(Answer { output: Output::new(found.into()), warnings: Vec::new() });
        }
        let id = target.tool.id();
        let mut call = Call::new(id.to_string(), &target.token, arguments);
        (call.id, call.approved) = (cx.call_id().into(), cx.is_approved(id));
        call.labels = self.settings.labels.clone();
        let mut answer = self.backend.call(call).await.map_err(fault)?;
        Ok(Answer { warnings: std::mem::take(&mut answer.warnings), output: answer.into() })
    }

    fn name_beside(&self, target: &Target, name: &str) -> String {
        let id = ToolId::new(target.tool.id().toolset(), name);
        if self.settings.toolsets.contains(id.toolset()) { wire_name(&id) } else { id.to_string() }
    }

    async fn changes(&self) -> Option<Changes> {
        let listed = Some(self.settings.toolsets.clone()).filter(|names| !names.is_empty())?;
        let changes = self.backend.changes().await.ok()?.filter(move |change| {
            let names = &change.toolsets;
            ready(names.is_empty() || names.iter().any(|name| listed.contains(name)))
        });
        Some(changes.map(drop).boxed())
    }
}
