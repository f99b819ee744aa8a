//! Answers MCP's requests from a set of [`Tools`].

use std::sync::Arc;

use axum::http::request::Parts;
use futures_util::StreamExt;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CompleteRequestParams, CompleteResult, Extensions,
        GetPromptRequestParams, GetPromptResponse, Implementation, ListPromptsResult,
        ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
        ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig,
        SubscriptionFilter, Tool,
    },
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use toolwright::{
    CallError, Context, Output,
    call::{denial, off_thread, paging},
};

use super::{
    approval::{Approvals, Decision},
    handle::Handle,
    running::{Attended, Parked, Running},
    tools::{Answer, Repeat, Resolved, Target, Tools},
    wire,
};
use crate::exact;

const PAGE_SIZE: usize = 500;

tokio::task_local! {
    /// The tool that the request in hand calls, if it has arguments that go in headers too.
    pub(super) static MIRRORED: Option<Tool>;
}

/// What all connections to one server share.
pub(super) struct Shared {
    pub instructions: std::sync::OnceLock<String>,
    identity: Implementation,
    announces: bool,
    approvals: Approvals,
    parked: Parked,
}

impl Shared {
    pub fn new(name: &str, version: Option<&str>, announces: bool) -> Arc<Self> {
        let identity = crate::implementation(name, version);
        Arc::new(Self {
            instructions: Default::default(),
            identity,
            announces,
            approvals: Approvals::default(),
            parked: Parked::default(),
        })
    }
}

/// One connection's handler.
pub(super) struct Handler {
    shared: Arc<Shared>,
    /// Over HTTP there are none here: each request brings its caller's.
    tools: Option<Arc<dyn Tools>>,
    closed: CancellationToken,
}

impl Drop for Handler {
    fn drop(&mut self) {
        self.closed.cancel();
    }
}

impl Handler {
    pub fn new(shared: Arc<Shared>, tools: Option<Arc<dyn Tools>>) -> Self {
        Self { shared, tools, closed: CancellationToken::new() }
    }

    fn tools(&self, request: &Extensions) -> Result<Arc<dyn Tools>, ErrorData> {
        let tools = self.tools.as_ref().or_else(|| request.get::<Parts>()?.extensions.get());
        tools.cloned().ok_or_else(|| ErrorData::internal_error("the request has no caller", None))
    }

    async fn call(
        &self,
        tools: &Arc<dyn Tools>,
        target: Target,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, CallError> {
        let (tool, mut handle) = (&target.tool, Handle::default());
        let paging::Unfolded { asked, arguments } =
            paging::unfold(tool, target.arguments.clone(), |given| {
                handle = Handle::open(given)?;
                handle.position(tool)
            })?;
        let meta =
            |key: &str| context.meta.get(&format!("toolwright/{key}")).or(context.meta.get(key));
        let key =
            meta("idempotencyKey").map(|it| it.as_str().map_or_else(|| it.to_string(), Into::into));
        let repeat = Repeat {
            key,
            is_confirmed: target.repeats || meta("repeat").is_some_and(|it| it == true),
            abandoned: context.ct.clone(),
        };
        let start = |cx: Context| {
            Running::start(
                tools.clone(),
                target.clone(),
                arguments.clone(),
                cx.with_value(repeat.clone()),
            )
        };
        let parked = &self.shared.parked;
        let running = parked.resume(request).transpose()?.unwrap_or_else(|| start(tools.context()));
        let mut attended = running.attend(parked, context).await;
        if let Attended::Ended(Err(CallError { question: Some(question), .. })) = attended {
            attended = match self.shared.approvals.ask(&target, &question, request, context).await?
            {
                Decision::Approved(id) => {
                    let cx = tools.context().with_call_id(id.to_string());
                    start(cx.with_approval_of(tool.id().clone(), question.arguments))
                        .attend(parked, context)
                        .await
                }
                Decision::Denied => {
                    let tool = tool.clone();
                    let word = move || {
                        denial(&tool, tool.contract().confirmation.as_ref(), &question.arguments)
                    };
                    Attended::Ended(Ok(Output::new(off_thread(word).await?).into()))
                }
                Decision::Pending(question) => Attended::Asking(question),
            };
        }
        let answer = match attended {
            Attended::Ended(ended) => ended?,
            Attended::Asking(question) => return Ok(question.into()),
        };
        let output = paging::advanced(answer.output, |cursor| handle.has_had(cursor))?;
        let next = tool.contract().partner().unwrap_or(tool.id().name());
        let page = output
            .page
            .clone()
            .map(|page| handle.describe(asked, page, &tools.name_beside(&target, next)));
        Ok(wire::success(tool, Answer { output, ..answer }, page).into())
    }

    /// None if there is no such thing here.
    async fn relay<T: DeserializeOwned>(
        &self,
        method: &str,
        params: impl Serialize,
        request: &Extensions,
    ) -> Result<Option<T>, ErrorData> {
        let params = Some(json!(params)).filter(Value::is_object).unwrap_or_else(|| json!({}));
        let answer = self.tools(request)?.relay(method, params).await;
        let answer =
            answer.map_err(|error| ErrorData::invalid_params(error.for_model().message, None))?;
        serde_json::from_value(answer)
            .map_err(|_| ErrorData::internal_error("the server's answer is not MCP", None))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        capabilities.tools.get_or_insert_default().list_changed = Some(self.shared.announces);
        if self.shared.announces {
            (capabilities.resources, capabilities.prompts, capabilities.completions) =
                (Some(Default::default()), Some(Default::default()), Some(Default::default()));
        }
        let config = ServerConfig::new(capabilities).with_server_info(self.shared.identity.clone());
        self.shared
            .instructions
            .get()
            .into_iter()
            .fold(config, |config, text| config.with_instructions(text))
    }

    /// `rmcp` compares a request's `Mcp-Param-*` headers with its body by this.
    fn get_tool(&self, _: &str) -> Option<Tool> {
        MIRRORED.try_with(Clone::clone).ok()?
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let offers = self.tools(&context.extensions)?.list().await;
        let offers = offers.map_err(|error| ErrorData::internal_error(error.message, None))?;
        let start = match request.and_then(|request| request.cursor) {
            None => 0,
            Some(name) => offers.iter().position(|offer| offer.name == name).ok_or_else(|| {
                ErrorData::invalid_params("the cursor is unknown; list from the start", None)
            })?,
        };
        let mut rest = offers.into_iter().skip(start);
        let page = rest.by_ref().take(PAGE_SIZE).map(wire::tool).collect();
        let mut page = ListToolsResult::with_all_items(page);
        page.next_cursor = rest.next().map(|offer| offer.name);
        Ok(page)
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tools = self.tools(&context.extensions)?;
        let arguments =
            exact::to_json(&Value::Object(request.arguments.take().unwrap_or_default()));
        let answer = match tools.resolve(&request.name, arguments).await {
            Ok(Some(Resolved::Answered(tool, result))) => {
                Ok(wire::success(&tool, Output::new(result).into(), None).into())
            }
            Ok(Some(Resolved::Call(target))) => self.call(&tools, target, &request, &context).await,
            Ok(None) => {
                let name = &request.name[..request.name.floor_char_boundary(160)];
                let message = format!("there is no tool {name:?}; list the tools again");
                return Err(ErrorData::invalid_params(message, None));
            }
            Err(error) => Err(error),
        };
        Ok(answer.unwrap_or_else(|error| wire::failure(error).into()))
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(self.relay("resources/list", page, &context.extensions).await?.unwrap_or_default())
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(self
            .relay("resources/templates/list", page, &context.extensions)
            .await?
            .unwrap_or_default())
    }

    async fn list_prompts(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(self.relay("prompts/list", page, &context.extensions).await?.unwrap_or_default())
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let read = self.relay("resources/read", request, &context.extensions).await?;
        read.map(ReadResourceResponse::Complete)
            .ok_or_else(|| ErrorData::resource_not_found("there is no such resource", None))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let got = self.relay("prompts/get", request, &context.extensions).await?;
        got.map(GetPromptResponse::Complete)
            .ok_or_else(|| ErrorData::invalid_params("there is no such prompt", None))
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CompleteResult, ErrorData> {
        Ok(self
            .relay("completion/complete", request, &context.extensions)
            .await?
            .unwrap_or_default())
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut filter = SubscriptionFilter::default();
        filter.tools_list_changed = Some(true);
        self.shared.announces.then_some(filter)
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let request = context.request_context();
        let tools = self.tools(&request.extensions)?;
        let announce = async {
            let Some(mut changes) = tools.changes().await else { return context.cancelled().await };
            while changes.next().await.is_some() {
                drop(context.sink().notify_tool_list_changed().await);
            }
        };
        request.ct.run_until_cancelled(announce).await;
        Ok(())
    }

    /// In the older protocols, a client is told of changes without asking.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let Ok(tools) = self.tools(&context.extensions) else { return };
        let Some(mut changes) = tools.changes().await else { return };
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
            while changes.next().await.is_some() {
                drop(context.peer.notify_tool_list_changed().await);
            }
        }));
    }
}
