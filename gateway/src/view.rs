//! The tools that the gateway offers one caller.

use std::sync::LazyLock;

use futures_util::{StreamExt, future::ready};
use serde::Deserialize;
use serde_json::{Value, json};
use toolwright::{
    CallError, Context, ErrorCode, Json, Labels, ToolId, ToolSpec, ToolsetSpec, async_trait,
    call::{Fields, complete},
};
use toolwright_contract::dialect::wire_name;
use toolwright_mcp::front::{Answer, Changes, Offer, Resolved, Target, Tools};

use crate::{
    settings::Gateway,
    source::{Latest, Source},
};

const SEARCH: &str = "search_tools";
const DEFAULT_LIMIT: usize = 5;

static OWN: LazyLock<ToolsetSpec> = LazyLock::new(|| {
    ToolsetSpec::from_json("gateway", include_str!("tools.json")).expect("its contract is valid")
});

pub struct View<S> {
    pub source: S,
    pub settings: Gateway,
}

impl<S: Source> View<S> {
    fn own(&self) -> &'static [ToolSpec] {
        if self.settings.search || self.settings.toolsets.is_empty() { OWN.tools() } else { &[] }
    }

    async fn by_id(&self, id: &ToolId) -> Result<Option<Latest>, CallError> {
        Ok(self.source.latest(id.toolset(), &|other| other == id).await?.pop())
    }

    async fn by_name(&self, name: &str) -> Result<Option<Latest>, CallError> {
        for toolset in &self.settings.toolsets {
            let mut named = self.source.latest(toolset, &|id| wire_name(id) == name).await?;
            if !named.is_empty() {
                return Ok(named.pop());
            }
        }
        Ok(None)
    }

    async fn unwrap_call(&self, call: &Json) -> Result<Target, CallError> {
        let unknown = || {
            let message = format!("no tool has that id; find one with `{SEARCH}`");
            CallError::refused(ErrorCode::UnknownTool, message)
        };
        let mut call = Fields::of(call)?;
        let id = call.text("tool").and_then(|id| id.parse().ok()).ok_or_else(unknown)?;
        let refusal =
            |error: CallError| if error.code == ErrorCode::UnknownTool { unknown() } else { error };
        let Latest { tool, route, .. } =
            self.by_id(&id).await.map_err(refusal)?.ok_or_else(unknown)?;
        Ok(Target { tool, route, arguments: call.0.remove("arguments").unwrap_or_default() })
    }

    async fn search(&self, request: &Json) -> Result<Value, CallError> {
        #[derive(Default, Deserialize)]
        struct Search {
            query: String,
            limit: Option<f64>,
        }
        let Search { query: text, limit } = request.decode().unwrap_or_default();
        let limit = limit.map_or(DEFAULT_LIMIT, |limit| limit as usize);
        let mut ids = self.source.search(&text, limit).await?;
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

#[async_trait]
impl<S: Source> Tools for View<S> {
    async fn list(&self) -> Result<Vec<Offer>, CallError> {
        let own = |tool: &ToolSpec| Offer { name: tool.id().name().into(), tool: tool.clone() };
        let mut offers: Vec<_> = self.own().iter().map(own).collect();
        for toolset in &self.settings.toolsets {
            let tools = self.source.latest(toolset, &|_| true).await?;
            let offered = tools.into_iter().filter(|latest| latest.is_offered);
            offers.extend(offered.map(|it| Offer { name: wire_name(it.tool.id()), tool: it.tool }));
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
        let call = |Latest { tool, route, .. }| Resolved::Call(Target { tool, route, arguments });
        Ok(self.by_name(name).await?.map(call))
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
        self.source.call(&target.tool, &target.route, arguments, &cx).await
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
