//! Finds the path of a run's call, and takes an accepted call along it.

use std::{future::ready, sync::Arc, time::SystemTime};

use super::shared::Runtime;
use crate::{
    BoxFuture, CallError, Cancellation, Context, Event, EventKind, Executor, Json, Labels, Output,
    Policy, ToolSpec,
    call::{Call, Detached, Path, Prepared, Values},
    catalog::{Offer, Route},
    registry::AtRegistry,
    run::{Dispatch, Listener},
};

/// The policy of the run that made a call, for a run that its handler starts.
pub(super) struct Inherited(pub Arc<Policy>);

/// What all calls of one run and its child runs share.
#[derive(Clone, Copy)]
pub(super) struct Calls<'a> {
    pub runtime: &'a Runtime,
    pub cancellation: &'a Cancellation,
    pub values: &'a Values,
    pub listener: Option<&'a Listener>,
}

impl<'a> Calls<'a> {
    /// The path to an offered tool, and the contract as the path knows it.
    pub fn path(&self, agent: &str, offer: &'a Offer) -> Result<(Path, &'a ToolSpec), CallError> {
        let (shared, tool) = (&self.runtime.0, &offer.spec);
        let gone = || CallError::not_admitted(tool);
        let executor: Arc<dyn Executor> = match &offer.route {
            Route::Service => {
                let services = &shared.agents.get(agent).ok_or_else(gone)?.services;
                let service = services.get(tool.id().toolset()).ok_or_else(gone)?;
                return Ok((service.path().clone(), service.own(tool)?));
            }
            Route::Registry { registry, token, .. } => {
                let registry = shared.registries.get(registry).ok_or_else(gone)?.clone();
                Arc::new(AtRegistry { registry, token: token.clone() })
            }
            Route::Agent { .. } | Route::Discovery | Route::Run => Arc::new(Known(Json::default())),
        };
        Ok((Path { layers: shared.layers.clone(), executor }, tool))
    }

    pub fn context(
        &self,
        run_id: &str,
        agent: &str,
        call_id: &str,
        labels: &Arc<Labels>,
        policy: &Arc<Policy>,
    ) -> Context {
        let mut cx = Context::new().with_call_id(call_id).with_caller(agent);
        cx.values.extend(self.values);
        (cx.run_id, cx.labels) = (Some(run_id.into()), labels.clone());
        cx.with_value(Inherited(policy.clone())).with_cancellation(self.cancellation.clone())
    }

    pub async fn run(&self, call: Dispatch) -> Result<Output, CallError> {
        let Dispatch { run_id, agent, call_id, labels, policy, accepted, within, .. } = &call;
        let (Path { layers, mut executor }, tool) = self.path(agent, &accepted.offer)?;
        let mut cx = self.context(run_id, agent, call_id, labels, policy).with_timeout(*within);
        cx = match (&accepted.prompt, &accepted.asked_about) {
            (None, _) => cx,
            (_, None) => cx.with_approval(tool.id().clone()),
            (_, Some(real)) => cx.with_approval_of(tool.id().clone(), real.clone()),
        };
        // A handler may keep its context, and must not keep the run's events open with it.
        if let Some(listener) = self.listener.map(Arc::downgrade) {
            let of = [run_id, agent, call_id].map(String::clone);
            let parent = call.parent_run_id.clone();
            let (secrets, arguments) =
                (tool.contract().secrets.clone(), accepted.arguments.clone());
            cx = cx.with_progress(move |message, fraction| {
                let Some(listener) = listener.upgrade() else { return };
                let ([run_id, agent, call_id], parent_run_id) = (of.clone(), parent.clone());
                let mut message = message.to_owned();
                arguments.scrub(&secrets, &mut message);
                let kind = EventKind::Progress { call_id, message, fraction };
                listener(Event { run_id, agent, parent_run_id, time: SystemTime::now(), kind });
            });
        }
        if let Some(answer) = &accepted.answer {
            executor = Arc::new(Known(answer.clone()));
        }
        let path = Path { layers, executor: Arc::new(Detached(executor)) };
        let call = Call::new(tool, accepted.arguments.clone(), cx);
        if let Route::Registry { registry, .. } = &accepted.offer.route {
            let agent = self.runtime.agent(agent).map_err(|_| CallError::not_admitted(tool))?;
            let permitted = agent.sources.check_saved(registry, tool, labels);
            call.before_start(permitted).await.map_err(|refusal| path.refuse(&call, refusal))?;
        }
        path.run(Prepared { call, question: None }).await
    }
}

/// For a result that the step's own catalog had.
struct Known(Json);

impl Executor for Known {
    fn execute<'a>(
        &'a self,
        _: &'a ToolSpec,
        _: Json,
        _: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        Box::pin(ready(Ok(Output::new(self.0.clone()))))
    }
}
