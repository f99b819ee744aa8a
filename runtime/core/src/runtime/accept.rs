//! Judges a planner's calls against the catalog that it planned from.

use std::collections::HashSet;

use toolwright_contract::{selection::nearest, template};

use super::dispatch::Calls;
use crate::{
    CallError, Catalog, ErrorCode, ToolCall, ToolId,
    call::{Call, Prepared, new_id, off_thread, paging},
    catalog::Route,
    discovery,
    message::Query,
    run::{RunState, large, not_permitted, queries, state::Accepted},
};

pub(super) struct Judge<'a> {
    pub calls: Calls<'a>,
    pub run: &'a RunState,
    pub catalog: &'a Catalog,
    /// The queries that have a next page.
    pub open: &'a [&'a Query],
}

impl Judge<'_> {
    /// An id for each call, and a verdict.
    pub async fn all(&self, calls: &[ToolCall]) -> (Vec<String>, Vec<Result<Accepted, CallError>>) {
        let (mut ids, mut verdicts, mut continued) = (Vec::new(), Vec::new(), HashSet::new());
        for call in calls {
            let id = new_id();
            verdicts.push(self.one(&id, call).await.and_then(|accepted| {
                match accepted.continues.clone().is_some_and(|handle| !continued.insert(handle)) {
                    true => {
                        Err(paging::bad_handle("names a query that this turn already continues"))
                    }
                    false => Ok(accepted),
                }
            }));
            ids.push(id);
        }
        (ids, verdicts)
    }

    async fn one(&self, id: &str, request: &ToolCall) -> Result<Accepted, CallError> {
        let Self { run, catalog, .. } = self;
        let offer = catalog.offer(&request.tool);
        let offer = offer.ok_or_else(|| unknown_tool(catalog, request))?;
        let (path, tool) = self.calls.path(&run.agent, offer)?;
        let cx = self.calls.context(&run.id, &run.agent, id, &run.labels, &run.policy);
        let mut continues = None;
        let unfolded = match offer.is_permitted(&run.policy) {
            true => paging::unfold(tool, request.arguments.clone(), |handle| {
                let query = queries::find(self.open, tool, handle.as_deref())?;
                continues = Some(query.handle.clone());
                Ok(query.position())
            }),
            false => Err(not_permitted(&request.tool)),
        };
        let mut call = Call::new(tool, request.arguments.clone(), cx);
        let unfolded = unfolded.map_err(|refusal| path.refuse(&call, refusal))?;
        call.arguments = unfolded.arguments;
        let Prepared { call, question } = path.prepare(call, offer.confirmation.as_ref()).await?;
        let (arguments, (prompt, real)) =
            (call.arguments, question.map(|it| (it.prompt, it.arguments)).unzip());
        let partner = tool.contract().partner().map(|name| ToolId::new(tool.id().toolset(), name));
        let answer = match offer.route {
            Route::Discovery => Some(discovery::answer(catalog, &arguments)?),
            Route::Run => Some(large::read(&run.messages, &arguments)?),
            _ => None,
        };
        let mut hint = None;
        if tool.contract().hint.is_some() {
            let (tool, arguments) = (tool.clone(), arguments.clone());
            hint = off_thread(move || template::hint(&tool, &arguments)).await;
        }
        Ok(Accepted {
            answer,
            hint,
            is_distrusted: tool.contract().is_idempotent() && path.executor.distrusts(tool).await,
            partner: partner.and_then(|id| Some(catalog.snapshot.get(&id)?.spec.clone())),
            offer: offer.clone(),
            asked: unfolded.asked,
            asked_about: real.filter(|real| *real != arguments),
            prompt,
            arguments,
            continues,
        })
    }
}

fn unknown_tool(catalog: &Catalog, call: &ToolCall) -> CallError {
    let offered: Vec<_> = catalog.eager().chain(catalog.deferred()).collect();
    let names: Vec<_> = offered.iter().map(|tool| tool.id().name()).collect();
    let near = nearest(&names, call.tool.name())
        .and_then(|name| offered.iter().find(|tool| tool.id().name() == name));
    let remedy = match near {
        Some(tool) => format!("did you mean {}?", tool.id()),
        None => "call one that is".into(),
    };
    CallError::refused(
        ErrorCode::UnknownTool,
        format!("no tool {} is offered; {remedy}", call.tool),
    )
}
