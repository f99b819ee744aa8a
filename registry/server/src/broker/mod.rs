//! Admits calls. Invariant: a call is sent only by the request whose admission the store took,
//! and only after it took it.

mod accept;
mod deliver;
mod identity;
mod records;

use std::{sync::atomic::Ordering, time::Duration};

use accept::Accepted;
use records::{CallRecord, Outcome, expired, unsure};
use tokio::time::timeout;
use toolwright::{CallError, Ran, ToolId};
use toolwright_client::api::{Answer, ApiError, Call, Code, Role};
use toolwright_contract::fingerprint;

use crate::{
    Session,
    catalog::row,
    error::{Result, internal, invalid},
    settings::millis,
    store::{Admission, Admitted, CallEntry, CallKey, Conditions, Tally},
};

/// How far ahead of this replica's clock an id's time may be.
const CLOCK_SKEW: Duration = Duration::from_secs(60 * 60);
/// How often admission starts over because the registration changed under it.
const ATTEMPTS: usize = 16;
/// How long to look for a call in a store that has just failed.
const LAST_LOOK: Duration = Duration::from_secs(1);

impl Session {
    /// Admits a call, sends it, and checks and stores its result. Dropping the future cancels
    /// nothing.
    pub async fn call(&self, call: Call) -> Result<Answer> {
        let session = self.clone();
        let done = self.replica.calls.spawn(async move { session.broker(call).await }).await;
        done.unwrap_or_else(|fault| Err(CallError::outcome_unknown(internal(fault).message).into()))
    }

    /// The outcome of an earlier call of this principal, once there is one.
    pub async fn outcome(&self, call_id: &str) -> Result<Answer> {
        self.catalog(Role::Agent).await.map_err(unsure)?;
        let (_, key) = identity::key(self.principal(), call_id)?;
        let stored = self.replica.store.call(&key).await.map_err(unsure)?;
        let is_ours = |record: CallRecord| {
            self.token.labels.iter().all(|(name, value)| record.labels.get(name) == Some(value))
        };
        match stored.filter(|stored| CallRecord::of(stored).is_ok_and(is_ours)) {
            Some(stored) => records::await_outcome(&self.replica, &key, stored).await,
            None => {
                let message = "you have no call of this id; it was never admitted, or has expired";
                Err(ApiError::new(Code::NotFound, message).with_ran(Ran::Unknown))
            }
        }
    }

    async fn broker(&self, mut call: Call) -> Result<Answer> {
        let (call_id, key) = identity::key(self.principal(), &call.id)?;
        call.id = call_id;
        let replica = &self.replica;
        let id: ToolId = call.tool.parse().map_err(invalid)?;
        call.labels = self.labels(std::mem::take(&mut call.labels))?;
        self.check_not_from_the_future(&key)?;
        let mut record = CallRecord {
            digest: fingerprint::of_call(&call.tool, &call.arguments),
            labels: call.labels.clone(),
            replica: replica.id.clone(),
            attempt: replica.attempts.fetch_add(1, Ordering::Relaxed).to_string(),
            ..CallRecord::default()
        };
        // The store checks that what this rests on still holds, so it may be the cached catalog.
        let mut catalog = replica.cached();
        for _ in 0..ATTEMPTS {
            let mut conditions = self.check(&catalog, Role::Agent)?;
            let accepted = match self.accept(&catalog, &id, &call).await {
                Ok(accepted) => accepted,
                Err(refusal) => {
                    let seen =
                        std::mem::replace(&mut catalog, replica.current().await.map_err(unsure)?.0);
                    if seen.revision() != catalog.revision() {
                        continue;
                    }
                    self.check(&catalog, Role::Agent)?;
                    return self.refuse(key, record, refusal).await;
                }
            };
            let entry = accepted.delivery.entry.clone();
            let registration = &entry.record;
            let tally =
                Tally { registration: registration.id(), principal: self.principal().into() };
            conditions.extend([
                (row::key(row::REGISTRATION, &tally.registration), entry.record_revision),
                (row::key(row::HEALTH, &tally.registration), entry.streaks_revision),
                (row::key(row::MEMBERS, &tally.registration), entry.members_revision),
            ]);
            (record.registration, record.within) =
                (tally.registration.clone(), millis(accepted.within));
            let before = registration.offline_at.map(|date| date.as_millis());
            match self
                .admit(&key, &record, conditions, before, CallEntry::ToSend(tally.clone()))
                .await?
            {
                Admitted::New => {
                    let outcome = self.send(&call, accepted).await;
                    return records::settle(replica, &key, outcome, &tally).await;
                }
                Admitted::Known(stored) => {
                    return records::repeat(replica, &key, &record, stored).await;
                }
                Admitted::Expired => return Err(expired()),
                Admitted::Stale => catalog = replica.current().await.map_err(unsure)?.0,
            }
        }
        Err(unsure(ApiError::new(Code::Unavailable, "the registration keeps changing")))
    }

    async fn send(&self, call: &Call, accepted: Accepted) -> Outcome {
        let Accepted { path, mut prepared, delivery, within } = accepted;
        let (entry, tool) = (&delivery.entry, prepared.call.tool().clone());
        prepared.call.restart_clock(within);
        let answer = path.run(prepared).await.map_err(ApiError::from).map(|output| {
            let replaced =
                entry.replacement(&tool).map(|by| format!("{} is deprecated; use {by}", call.tool));
            let mut answer = Answer::from(output);
            answer.warnings.extend(entry.deprecation_warning().into_iter().chain(replaced));
            answer
        });
        let (code, destination) =
            (answer.as_ref().err().map(|it| it.code.to_string()), delivery.destination());
        self.replica.metrics.called(&entry.record.name, code.as_deref().unwrap_or("ok"));
        if let Some(code) = code {
            let (tool, call, principal) = (&call.tool, &call.id, self.principal());
            tracing::warn!(tool, call, principal, code, destination, "a call failed");
        }
        Outcome { destination, answer }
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
        let retention = millis(self.replica.settings.call_retention);
        let admission = Admission {
            key: key.clone(),
            retention,
            conditions,
            before,
            record: record.clone(),
            entry,
        };
        match self.replica.recorder.admit(admission).await {
            // The store's first answer was lost, and it was asked again.
            Ok(Admitted::Known(stored)) if stored.record == record => Ok(Admitted::New),
            Ok(verdict) => Ok(verdict),
            // A full store refuses a whole group, but can still answer the repeats in it.
            Err(error) => match timeout(LAST_LOOK, self.replica.store.call(key)).await {
                Ok(Ok(Some(stored))) if stored.record != record => Ok(Admitted::Known(stored)),
                _ => Err(unsure(error)),
            },
        }
    }

    /// A refusal stands only if the id is new. One that the caller can fix leaves the id unused.
    async fn refuse(&self, key: CallKey, record: CallRecord, refusal: ApiError) -> Result<Answer> {
        let known = if refusal.code == Code::CallNotAdmitted {
            let outcome = Outcome { destination: None, answer: Err(refusal.clone()) };
            let entry = CallEntry::Refused(outcome.to_row()?);
            match self.admit(&key, &record, Vec::new(), None, entry).await? {
                Admitted::Known(stored) => Some(stored),
                Admitted::Expired => return Err(expired()),
                Admitted::New | Admitted::Stale => None,
            }
        } else {
            self.replica.store.call(&key).await.map_err(unsure)?
        };
        match known {
            Some(stored) => records::repeat(&self.replica, &key, &record, stored).await,
            None => Err(refusal),
        }
    }

    /// Such an id's record would outstay the retention.
    fn check_not_from_the_future(&self, key: &CallKey) -> Result<()> {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
        if key.created > millis(now + self.replica.settings.clock.lead() + CLOCK_SKEW) {
            refuse!(InvalidRequest, "the call id's time is over an hour ahead; set your clock")
        }
        Ok(())
    }
}
