//! The first phase of a brokered call: all that is decided before it is recorded.

use std::{sync::Arc, time::Duration};

use toolwright::{
    Context, Labels, ToolId,
    call::{self, Path, Prepared},
};
use toolwright_client::api::{Call, Role, Validate, Validation};
use toolwright_http::protocol::Relayed;

use super::deliver::Delivery;
use crate::{
    Session,
    catalog::{Catalog, Entry},
    error::{Result, invalid},
    limits,
    session::read::shown,
};

/// A call that has passed every check, under one registration.
pub struct Accepted {
    pub path: Path,
    pub prepared: Prepared,
    pub delivery: Arc<Delivery>,
    pub within: Duration,
}

impl Session {
    /// Checks arguments and labels as admission would, and calls nothing.
    pub async fn validate(&self, request: Validate) -> Result<Validation> {
        let catalog = self.catalog(Role::Agent).await?;
        let id: ToolId = request.tool.parse().map_err(invalid)?;
        let entry = shown(&catalog, id.toolset(), request.version.as_deref())?;
        let tool = self.replica.compiled.tool(&entry.record.token, &entry.contract, &id)?;
        let cx = self.context(self.labels(request.labels)?, self.replica.settings.call_timeout);
        let rehearsed =
            self.path(entry).0.rehearse(call::Call::new(&tool, request.arguments, cx)).await;
        let (arguments, error) = (rehearsed.clone().ok(), rehearsed.err().map(Into::into));
        Ok(build!(Validation { valid: error.is_none(), error, arguments }))
    }

    pub(super) async fn accept(
        &self,
        catalog: &Catalog,
        id: &ToolId,
        call: &Call,
    ) -> Result<Accepted> {
        let is_named =
            |entry: &&Arc<Entry>| entry.record.token == call.token && !entry.is_offline();
        let Some(entry) = catalog.versions(id.toolset()).iter().find(is_named) else {
            refuse!(
                CallNotAdmitted,
                "the token names no live registration of `{}`: it was replaced or went offline; \
                 resolve the toolset again",
                id.toolset()
            )
        };
        let tool = self.replica.compiled.tool(&entry.record.token, &entry.contract, id)?;
        if entry.record.runner.kind.runs_in_consumer() {
            refuse!(InvalidRequest, "{id} runs in its consumer's process; call it from an agent")
        }
        self.check_room()?;
        let most = tool.timeout().unwrap_or(self.replica.settings.call_timeout);
        let within = call.timeout_ms.map_or(most, |asked| most.min(Duration::from_millis(asked)));
        if within.is_zero() {
            refuse!(InvalidRequest, "`timeoutMs` is zero; give the call some time")
        }
        let relayed = Relayed { traceparent: call.traceparent.clone() };
        let cx =
            self.context(call.labels.clone(), within).with_call_id(&call.id).with_value(relayed);
        let cx = match (call.approved, call.approved_arguments.clone()) {
            (false, _) => cx,
            (true, None) => cx.with_approval(id.clone()),
            (true, Some(seen)) => cx.with_approval_of(id.clone(), seen),
        };
        let (path, delivery) = self.path(entry);
        let unchecked = call::Call::new(&tool, call.arguments.clone(), cx);
        let prepared = path.prepare(unchecked.in_trace(call.traceparent.as_deref()), None).await?;
        let standing = entry.probed_standing(Some(id.name()));
        if standing.is_down() {
            let why =
                format!("{id} is down: {}; try again later", standing.reason.unwrap_or_default());
            path.refuse(
                &prepared.call,
                toolwright::CallError::refused(toolwright::ErrorCode::Unavailable, &why),
            );
            refuse!(Down, "{why}")
        }
        Ok(Accepted { prepared: path.approved(prepared)?, path, delivery, within })
    }

    fn check_room(&self) -> Result<()> {
        if self.replica.closing.is_cancelled() {
            refuse!(Unavailable, "this replica is shutting down; send the call to another")
        }
        if self.replica.calls.len() > limits::CALLS_IN_FLIGHT {
            refuse!(Overloaded, "this replica has too many calls in flight; try again shortly")
        }
        Ok(())
    }

    fn context(&self, labels: Labels, within: Duration) -> Context {
        Context::new().with_caller(self.principal()).with_labels(labels).with_timeout(within)
    }

    fn path(&self, entry: &Arc<Entry>) -> (Path, Arc<Delivery>) {
        let delivery = Arc::new(Delivery::new(&self.replica, entry));
        (
            Path { layers: self.replica.settings.layers.clone(), executor: delivery.clone() },
            delivery,
        )
    }
}
