//! Admits calls. Invariant: a call is sent only by the request whose admission the store took,
//! and only after it took it.

mod deliver;
mod identity;
mod records;

use std::{
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use records::{CallRecord, Outcome};
use serde_json::json;
use tokio::time::timeout;
use toolwright::{__private::telemetry, Json, Labels, Ran, ToolId, ToolSpec};
use toolwright_client::api::{Answer, ApiError, Call, Code, Role, Validate, Validation};
use toolwright_contract::names;
use tracing::Instrument;

use crate::{
    Session,
    catalog::{Catalog, Entry, row},
    error::{Result, internal, invalid},
    limits,
    provider::outcome_unknown,
    session::read::shown,
    settings::millis,
    store::{Admission, Admitted, CallEntry, CallKey, Conditions, Tally},
};

/// How far ahead of this replica's clock an id's time may be.
const CLOCK_SKEW: Duration = Duration::from_secs(60 * 60);
/// How often admission starts over because the registration changed under it.
const ATTEMPTS: usize = 16;
/// How long to look for a call in a store that has just failed.
const LAST_LOOK: Duration = Duration::from_secs(1);

/// A call that has passed every check, under one registration.
struct Accepted {
    entry: Arc<Entry>,
    tool: ToolSpec,
    arguments: Json,
    within: Duration,
}

impl Session {
    /// Admits a call, sends it, and checks and stores its result. Dropping the future cancels
    /// nothing.
    pub async fn call(&self, call: Call) -> Result<Answer> {
        let session = self.clone();
        let span =
            telemetry::tool(&call.tool, &call.id, &call.arguments, call.traceparent.as_deref());
        let work = async move { session.broker(call).await }.instrument(span.clone());
        let done = self.core.calls.spawn(work).await;
        let done = done.unwrap_or_else(|fault| Err(outcome_unknown(internal(fault).message)));
        telemetry::tool_ended(
            &span,
            done.as_ref().map(|answer| &answer.result).map_err(|error| &error.code),
        );
        done
    }

    /// The outcome of an earlier call of this principal, once there is one.
    pub async fn outcome(&self, call_id: &str) -> Result<Answer> {
        self.catalog(Role::Agent).await.map_err(unsure)?;
        let (_, key) = identity::key(self.principal(), call_id)?;
        let stored = self.core.store.call(&key).await.map_err(unsure)?;
        let is_ours = |record: CallRecord| {
            self.token.labels.iter().all(|(name, value)| record.labels.get(name) == Some(value))
        };
        match stored.filter(|stored| CallRecord::of(stored).is_ok_and(is_ours)) {
            Some(stored) => records::await_outcome(&self.core, &key, stored).await,
            None => {
                let message = "you have no call of this id; it was never admitted, or has expired";
                Err(ApiError::new(Code::NotFound, message).with_ran(Ran::Unknown))
            }
        }
    }

    /// Checks arguments and labels as admission would, and calls nothing.
    pub async fn validate(&self, request: Validate) -> Result<Validation> {
        let catalog = self.catalog(Role::Agent).await?;
        let id: ToolId = request.tool.parse().map_err(invalid)?;
        let entry = shown(&catalog, id.toolset(), request.version.as_deref())?;
        let tool = &self.core.compiled.tool(entry, &id)?;
        let labels = self.labels(request.labels)?;
        let error = complete(tool, request.arguments, &labels).err();
        Ok(build!(Validation { valid: error.is_none(), error }))
    }

    async fn broker(&self, mut call: Call) -> Result<Answer> {
        let (call_id, key) = identity::key(self.principal(), &call.id)?;
        call.id = call_id;
        let core = &self.core;
        let id: ToolId = call.tool.parse().map_err(invalid)?;
        call.labels = self.labels(std::mem::take(&mut call.labels))?;
        self.check_not_from_the_future(&key)?;
        let mut record = CallRecord {
            digest: identity::digest(&call),
            labels: call.labels.clone(),
            replica: core.replica.clone(),
            attempt: core.attempts.fetch_add(1, Ordering::Relaxed).to_string(),
            ..CallRecord::default()
        };
        // The store checks that what this rests on still holds, so it may be the cached catalog.
        let mut catalog = core.cached();
        for attempt in 0..ATTEMPTS {
            if attempt > 0 {
                catalog = core.current().await.map_err(unsure)?.0;
            }
            let mut conditions = self.check(&catalog, Role::Agent)?;
            let accepted = match self.accept(&catalog, &id, &call) {
                Ok(accepted) => accepted,
                Err(_) if attempt == 0 => continue,
                Err(refusal) => return self.refuse(key, record, refusal).await,
            };
            let registration = &accepted.entry.record;
            let tally =
                Tally { registration: registration.id(), principal: self.principal().into() };
            conditions.extend([
                (row::key(row::REGISTRATION, &tally.registration), accepted.entry.record_revision),
                (row::key(row::HEALTH, &tally.registration), accepted.entry.streaks_revision),
                (row::key(row::MEMBERS, &tally.registration), accepted.entry.members_revision),
            ]);
            (record.registration, record.within) =
                (tally.registration.clone(), millis(accepted.within));
            let before = registration.offline_at.map(|date| date.as_millis());
            let entry = CallEntry::ToSend(tally.clone());
            match self.admit(&key, &record, conditions, before, entry).await? {
                Admitted::At(now) => {
                    let outcome = deliver::deliver(self, &call, &accepted, now).await;
                    return records::settle(core, &key, outcome, &tally).await;
                }
                Admitted::Known(stored) => {
                    return records::repeat(core, &key, &record, stored).await;
                }
                Admitted::Expired => return Err(expired()),
                Admitted::Stale => {}
            }
        }
        Err(unsure(ApiError::new(Code::Unavailable, "the registration keeps changing")))
    }

    async fn admit(
        &self,
        key: &CallKey,
        record: &CallRecord,
        conditions: Conditions,
        before: Option<u64>,
        entry: CallEntry,
    ) -> Result<Admitted> {
        let record = serde_json::to_string(record).map_err(internal)?;
        let retention = millis(self.core.settings.call_retention);
        let admission = Admission {
            key: key.clone(),
            retention,
            conditions,
            before,
            record: record.clone(),
            entry,
        };
        match self.core.recorder.admit(admission).await {
            // The store's first answer was lost, and it was asked again.
            Ok(Admitted::Known(stored)) if stored.record == record => {
                Ok(Admitted::At(stored.admitted_at))
            }
            Ok(verdict) => Ok(verdict),
            // A full store refuses a whole group, but can still answer the repeats in it.
            Err(error) => match timeout(LAST_LOOK, self.core.store.call(key)).await {
                Ok(Ok(Some(stored))) if stored.record != record => Ok(Admitted::Known(stored)),
                _ => Err(unsure(error)),
            },
        }
    }

    /// A refusal stands only if the id is new. One that the caller can mend leaves the id unused.
    async fn refuse(&self, key: CallKey, record: CallRecord, refusal: ApiError) -> Result<Answer> {
        let known = if refusal.code == Code::CallNotAdmitted {
            let outcome = Outcome { destination: None, answer: Err(refusal.clone()) };
            let entry = CallEntry::Refused(json!(outcome).to_string());
            match self.admit(&key, &record, Vec::new(), None, entry).await? {
                Admitted::Known(stored) => Some(stored),
                Admitted::Expired => return Err(expired()),
                Admitted::At(_) | Admitted::Stale => None,
            }
        } else {
            self.core.store.call(&key).await.map_err(unsure)?
        };
        match known {
            Some(stored) => records::repeat(&self.core, &key, &record, stored).await,
            None => Err(refusal),
        }
    }

    fn accept(&self, catalog: &Catalog, id: &ToolId, call: &Call) -> Result<Accepted> {
        let Some(entry) = admitting(catalog, id, &call.token) else {
            refuse!(
                CallNotAdmitted,
                "the token names no live registration of `{}`: it was replaced or went offline; \
                 resolve the toolset again",
                id.toolset()
            )
        };
        let tool = self.core.compiled.tool(entry, id)?;
        if entry.record.runner.kind.runs_in_consumer() {
            refuse!(InvalidRequest, "{id} runs in its consumer's process; call it from an agent")
        }
        let arguments = complete(&tool, call.arguments.clone(), &call.labels)?;
        if tool.contract().confirmation.is_some() && !call.approved {
            refuse!(ApprovalRequired, "{id} needs a person's approval; ask, then set `approved`")
        }
        let standing = entry.probed_standing(Some(id.name()));
        if standing.is_down() {
            refuse!(Down, "{id} is down: {}; try again later", standing.reason.unwrap_or_default())
        }
        if self.core.closing.is_cancelled() {
            refuse!(Unavailable, "this replica is shutting down; send the call to another")
        }
        if self.core.calls.len() > limits::CALLS_IN_FLIGHT {
            refuse!(Overloaded, "this replica has too many calls in flight; try again shortly")
        }
        let most = tool.timeout().unwrap_or(self.core.settings.call_timeout);
        let within = call.timeout_ms.map_or(most, |asked| most.min(Duration::from_millis(asked)));
        if within.is_zero() {
            refuse!(InvalidRequest, "`timeoutMs` is zero; give the call some time")
        }
        Ok(Accepted { entry: entry.clone(), tool, arguments, within })
    }

    /// The call's labels with those that the access token fixes.
    fn labels(&self, mut labels: Labels) -> Result<Labels> {
        for (name, fixed) in &self.token.labels {
            if labels.insert(name.clone(), fixed.clone()).is_some_and(|given| given != *fixed) {
                refuse!(Forbidden, "your access token fixes the label `{name}`; leave it out")
            }
        }
        check_labels(&labels).map(|()| labels)
    }

    /// Such an id's record would outstay the retention.
    fn check_not_from_the_future(&self, key: &CallKey) -> Result<()> {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        if key.created > millis(now + self.core.settings.clock.lead() + CLOCK_SKEW) {
            refuse!(InvalidRequest, "the call id's time is over an hour ahead; set your clock")
        }
        Ok(())
    }
}

/// The arguments to send: validated, and with what comes from labels.
fn complete(tool: &ToolSpec, arguments: Json, labels: &Labels) -> Result<Json> {
    let arguments = toolwright::__private::complete(tool, arguments, labels)?;
    if toolwright_contract::has_repeated_key(&arguments) {
        refuse!(InvalidArguments, "an object in the arguments has a key twice; give it once")
    }
    Ok(arguments)
}

pub fn check_labels(labels: &Labels) -> Result<()> {
    let size: usize = labels.iter().map(|(name, value)| name.len() + value.len()).sum();
    if size > limits::LABEL_BYTES {
        refuse!(TooLarge, "the labels are past {} bytes; shorten them", limits::LABEL_BYTES)
    }
    labels.keys().try_for_each(|name| names::check_label(name)).map_err(invalid)
}

fn admitting<'a>(catalog: &'a Catalog, id: &ToolId, token: &str) -> Option<&'a Arc<Entry>> {
    catalog.versions(id.toolset()).iter().find(|e| e.record.token == token && !e.is_offline())
}

/// Without the store, nobody can tell whether an earlier request of this id ran.
fn unsure(error: impl Into<ApiError>) -> ApiError {
    match error.into() {
        error if error.code == Code::Unavailable => {
            let message = format!("{}, with the same call id", error.message);
            ApiError::new(Code::Unavailable, message).with_ran(Ran::Unknown)
        }
        other => other,
    }
}

fn expired() -> ApiError {
    let message = "the call id is older than the registry's records, so it cannot tell whether \
                   the call ran; check that, and use a new id";
    ApiError::new(Code::CallIdExpired, message).with_ran(Ran::Unknown)
}
