//! The first phase of a brokered call: all that is decided before it is recorded.

use std::{sync::Arc, time::Duration};

use toolwright::{
    Context, Labels, ToolId, ToolSpec,
    call::{self, Path, Prepared},
};
use toolwright_client::api::{Call, Kind, Role, Validate, Validation};
use toolwright_http::protocol::Relayed;
use toolwright_mcp::relay::{Quiet, Relay};

use super::deliver::Delivery;
use crate::{
    Session,
    catalog::{Catalog, Entry, registration_of, shown},
    error::{Result, invalid},
    shares::{Share, overloaded},
};

/// A call that has passed every check, under one registration.
pub struct Accepted {
    pub path: Path,
    pub prepared: Prepared,
    pub delivery: Arc<Delivery>,
    pub within: Duration,
    pub _share: Share,
}

impl Session {
    /// Checks arguments and labels as admission would, and calls nothing.
    pub async fn validate(&self, request: Validate) -> Result<Validation> {
        let catalog = self.catalog(Role::Agent).await?;
        let id: ToolId = request.tool.parse().map_err(invalid)?;
        let entry = shown(&catalog, id.toolset(), request.version.as_deref())?;
        let tool = self.replica.compiled.tool(entry.token(), &entry.contract, &id)?;
        check_enabled(entry, &id)?;
        let cx = self.context(self.labels(request.labels)?, self.replica.settings.call_timeout);
        let rehearsed =
            self.path(entry, &tool).0.rehearse(call::Call::new(&tool, request.arguments, cx)).await;
        let (arguments, error) = (rehearsed.clone().ok(), rehearsed.err().map(Into::into));
        Ok(build!(Validation { valid: error.is_none(), error, arguments }))
    }

    pub(super) async fn accept(
        &self,
        catalog: &Catalog,
        id: &ToolId,
        call: &Call,
    ) -> Result<Accepted> {
        let Some(entry) = &named(catalog, id, call)
            .map_or(Ok(None), |it| catalog.entry_for(it, &self.viewer(catalog)))?
        else {
            refuse!(
                CallNotAdmitted,
                "the token names no live registration of `{}`: it was replaced or went offline; \
                 resolve the toolset again",
                id.toolset()
            )
        };
        let tool = self.replica.compiled.tool(entry.token(), &entry.contract, id)?;
        check_enabled(entry, id)?;
        if entry.record.runner.kind.runs_in_consumer() {
            refuse!(InvalidRequest, "{id} runs in its consumer's process; call it from an agent")
        }
        if self.replica.closing.is_cancelled() {
            refuse!(Unavailable, "this replica is shutting down; send the call to another")
        }
        let share = self.replica.providers.take(id.toolset(), 1);
        let share = share.ok_or_else(|| overloaded(&format!("`{}` has", id.toolset())))?;
        let settings = &self.replica.settings;
        let goes_by_progress = entry.record.runner.kind == Kind::Mcp && tool.timeout().is_none();
        let most = match goes_by_progress {
            true => settings.call_maximum.max(settings.call_timeout),
            false => tool.timeout().unwrap_or(settings.call_timeout),
        };
        let within = call.timeout_ms.map_or(most, |asked| most.min(Duration::from_millis(asked)));
        if within.is_zero() {
            refuse!(InvalidRequest, "`timeoutMs` is zero; give the call some time")
        }
        let relayed = Relayed { traceparent: call.traceparent.clone() };
        let cx =
            self.context(call.labels.clone(), within).with_call_id(&call.id).with_value(relayed);
        // The gateway minds the silence itself, so that a late result is not lost.
        let cx = match call.local.as_ref().and_then(|local| Some((local, local.value::<Relay>()?)))
        {
            Some((local, relay)) => {
                cx.with_cancellation(local.cancellation().clone()).with_value(relay.clone())
            }
            None if goes_by_progress => cx.with_value(Quiet(settings.call_timeout)),
            None => cx,
        };
        let cx = match (call.approved, call.approved_arguments.clone()) {
            (false, _) => cx,
            (true, None) => cx.with_approval(id.clone()),
            (true, Some(seen)) => cx.with_approval_of(id.clone(), seen),
        };
        let (path, delivery) = self.path(entry, &tool);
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
        Ok(Accepted { prepared: path.approved(prepared)?, path, delivery, within, _share: share })
    }

    pub(crate) fn context(&self, labels: Labels, within: Duration) -> Context {
        Context::new().with_caller(self.principal()).with_labels(labels).with_timeout(within)
    }

    fn path(&self, entry: &Arc<Entry>, tool: &ToolSpec) -> (Path, Arc<Delivery>) {
        let (delivery, layers) =
            (Arc::new(Delivery::new(&self.replica, entry)), &self.replica.settings.layers);
        let layers = match tool.contract().is_watched() {
            true => layers.with(self.replica.watches.of(entry, tool.id())),
            false => layers.clone(),
        };
        (Path { layers, executor: delivery.clone() }, delivery)
    }
}

/// The live registration that a call names, whoever may see it.
pub fn named<'a>(catalog: &'a Catalog, id: &ToolId, call: &Call) -> Option<&'a Arc<Entry>> {
    let token = registration_of(&call.token);
    catalog.versions(id.toolset()).iter().find(|it| it.record.token == token && !it.is_offline())
}

fn check_enabled(entry: &Entry, id: &ToolId) -> Result<()> {
    if entry.rulings.of(id.name()).is_disabled {
        refuse!(NotPermitted, "{id} is disabled by the policy; ask an admin")
    }
    Ok(())
}
