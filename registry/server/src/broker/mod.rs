//! Admits calls. Invariant: a call is sent only by the request whose admission the store took, and
//! only after it took it. A call that is harmless to repeat is only judged by the store before it
//! is sent, and is recorded after it has ended.

mod accept;
mod deliver;
mod identity;
mod log;
mod records;
mod stream;

use std::{sync::atomic::Ordering, time::Duration};

use accept::Accepted;
pub use deliver::choose;
use records::{CallRecord, Outcome, expired, unsure};
use tokio::time::{Instant, timeout};
use toolwright::{CallError, Ran, ToolId};
use toolwright_client::api::{Answer, ApiError, Call, Code, Role};
use toolwright_contract::fingerprint;

use crate::{
    Session,
    catalog::{Catalog, Entry, row},
    error::{Result, internal, invalid},
    settings::millis,
    shares::overloaded,
    store::{Admission, Admitted, CallEntry, CallKey, Later, Tally},
};

/// How far ahead of this replica's clock an id's time may be.
const CLOCK_SKEW: Duration = Duration::from_secs(60 * 60);
/// How often admission starts over because the registration changed under it.
const ATTEMPTS: usize = 16;
/// How long to look for a call in a store that has just failed.
const LAST_LOOK: Duration = Duration::from_secs(1);

enum Brokered {
    Sent(Result<Answer>),
    /// The id is on record.
    Repeat(Result<Answer>),
}

fn limited(tool: &ToolId, wait: u64) -> ApiError {
    let message =
        format!("you have used up your calls to {tool}; try again in {} s", wait.div_ceil(1000));
    let mut error = ApiError::new(Code::LimitReached, message);
    error.retry_after_ms = Some(wait);
    error
}

impl Session {
    /// Admits a call, sends it, and checks and stores its result. Dropping the future cancels
    /// nothing.
    pub async fn call(&self, mut call: Call) -> Result<Answer> {
        let session = self.clone();
        let brokering = async move {
            let start = Instant::now();
            let answer = match session.broker(&mut call).await {
                Ok(Brokered::Repeat(answer))
                    if !answer.as_ref().is_err_and(|it| it.code == Code::CallIdReused) =>
                {
                    return answer;
                }
                Ok(Brokered::Repeat(answer)) => answer,
                Ok(Brokered::Sent(answer)) => return answer,
                Err(refusal) => Err(refusal),
            };
            session.log(&call, answer.as_ref().err().map(|it| it.code), start.elapsed());
            answer
        };
        let done = self.replica.calls.spawn(brokering).await;
        done.unwrap_or_else(|fault| Err(CallError::outcome_unknown(internal(fault).message).into()))
    }

    /// The outcome of an earlier call of this principal, once there is one.
    pub async fn outcome(&self, call_id: &str) -> Result<Answer> {
        self.catalog(Role::Agent).await.map_err(unsure)?;
        let (_, key) = identity::key(self.principal(), call_id)?;
        let _share =
            self.replica.callers.take(self.principal(), 1).ok_or_else(|| overloaded("you have"))?;
        self.replica.unwritten.wait(&key.name).await;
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

    /// Refuses if the caller is over a rate limit for this tool just now.
    pub(crate) async fn check_quotas(
        &self,
        catalog: &Catalog,
        entry: &Entry,
        id: &ToolId,
    ) -> Result<()> {
        let quotas = catalog.rules.quotas(entry.rulings.of(id.name()), self.principal());
        let (_, key) = identity::key(self.principal(), &uuid::Uuid::now_v7().to_string())?;
        let look =
            Admission { quotas, ..self.admission(&key, &CallRecord::default(), CallEntry::Look)? };
        match self.replica.recorder.admit(look).await? {
            Admitted::Limited(wait) => Err(limited(id, wait)),
            _ => Ok(()),
        }
    }

    async fn broker(&self, call: &mut Call) -> Result<Brokered> {
        let (call_id, key) = identity::key(self.principal(), &call.id)?;
        call.id = call_id;
        let replica = &self.replica;
        let id: ToolId = call.tool.parse().map_err(invalid)?;
        call.labels = self.labels(std::mem::take(&mut call.labels))?;
        self.check_not_from_the_future(&key)?;
        let call = &*call;
        let Some(_share) = replica.callers.take(self.principal(), 1) else {
            return self.refuse(key, CallRecord::default(), overloaded("you have")).await;
        };
        let mut turn = Some(replica.unwritten.take(&key.name).await);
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
            let accepted = match self.accept(&catalog, &id, call).await {
                Ok(accepted) => accepted,
                Err(refusal) => {
                    let seen =
                        std::mem::replace(&mut catalog, replica.current().await.map_err(unsure)?.0);
                    if seen.revision() != catalog.revision() {
                        continue;
                    }
                    self.check(&catalog, Role::Agent)?;
                    drop(turn);
                    return self.refuse(key, record, refusal).await;
                }
            };
            let entry = accepted.delivery.entry.clone();
            let registration = &entry.record;
            let tally =
                Tally { registration: registration.id(), principal: self.principal().into() };
            conditions.extend([
                (row::key(row::POLICY, ""), catalog.policy_revision),
                (row::key(row::REGISTRATION, &tally.registration), entry.record_revision),
                (row::key(row::HEALTH, &tally.registration), entry.streaks_revision),
                (row::key(row::MEMBERS, &tally.registration), entry.members_revision),
            ]);
            (record.registration, record.within) =
                (tally.registration.clone(), millis(accepted.within));
            let before = registration.offline_at.map(|date| date.as_millis());
            let quotas = catalog.rules.quotas(entry.rulings.of(id.name()), self.principal());
            let tool = accepted.prepared.call.tool().contract();
            let is_harmless =
                tool.is_idempotent() && tool.confirmation.is_none() && quotas.is_empty();
            let held = turn.take().filter(|_| is_harmless);
            let to_send = self.admission(&key, &record, CallEntry::ToSend(tally.clone()))?;
            let asked = match held {
                Some(_) => Admission {
                    entry: CallEntry::Look,
                    record: String::new(),
                    key: key.clone(),
                    quotas,
                    conditions,
                    before,
                    ..to_send
                },
                None => Admission { quotas, conditions, before, ..to_send.clone() },
            };
            match self.admit(asked).await? {
                Admitted::New => {
                    let outcome = self.send(call, accepted).await;
                    let Some(held) = held else {
                        return Ok(Brokered::Sent(
                            records::settle(replica, &key, outcome, &tally).await,
                        ));
                    };
                    let settlement = outcome.settlement(replica, &key, &tally)?;
                    replica
                        .recorder
                        .later(Later::Call((to_send, settlement).into(), Box::new(held)));
                    return Ok(Brokered::Sent(outcome.answer));
                }
                Admitted::Known(stored) => {
                    drop((accepted, held));
                    return Ok(Brokered::Repeat(
                        records::repeat(replica, &key, &record, stored).await,
                    ));
                }
                Admitted::Limited(wait) => {
                    let refusal = limited(&id, wait);
                    accepted.path.refuse(&accepted.prepared.call, refusal.clone().into());
                    return Err(refusal);
                }
                Admitted::Expired => return Err(expired()),
                Admitted::Stale => {
                    (turn, catalog) = (held, replica.current().await.map_err(unsure)?.0)
                }
            }
        }
        Err(unsure(ApiError::new(Code::Unavailable, "the registration keeps changing")))
    }

    async fn send(&self, call: &Call, accepted: Accepted) -> Outcome {
        let (Accepted { path, mut prepared, delivery, within, _share }, start) =
            (accepted, Instant::now());
        let (entry, tool) = (&delivery.entry, prepared.call.tool().clone());
        prepared.call.restart_clock(within);
        self.note_use(entry, &tool, call);
        let answer = path.run(prepared).await.map_err(ApiError::from).map(|output| {
            let replaced =
                entry.replacement(&tool).map(|by| format!("{} is deprecated; use {by}", call.tool));
            let mut answer = Answer::from(output);
            answer.warnings.extend(entry.deprecation_warning().into_iter().chain(replaced));
            answer
        });
        let (code, destination) =
            (answer.as_ref().err().map(|it| it.code.to_string()), delivery.destination());
        self.replica.metrics.called(
            &entry.record.name,
            code.as_deref().unwrap_or("ok"),
            start.elapsed(),
        );
        // Before the outcome is stored, so that one sync takes both.
        self.log(call, answer.as_ref().err().map(|it| it.code), start.elapsed());
        if let Some(code) = code {
            let (tool, call, principal) = (&call.tool, &call.id, self.principal());
            tracing::warn!(tool, call, principal, code, destination, "a call failed");
        }
        Outcome { destination, answer }
    }

    fn admission(&self, key: &CallKey, record: &CallRecord, entry: CallEntry) -> Result<Admission> {
        Ok(Admission {
            key: key.clone(),
            retention: millis(self.replica.settings.call_retention),
            conditions: Vec::new(),
            before: None,
            quotas: Vec::new(),
            record: serde_json::to_string(record).map_err(internal)?,
            entry,
        })
    }

    async fn admit(&self, admission: Admission) -> Result<Admitted> {
        let (key, record) = (&admission.key.clone(), admission.record.clone());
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
    async fn refuse(
        &self,
        key: CallKey,
        record: CallRecord,
        refusal: ApiError,
    ) -> Result<Brokered> {
        let known = if refusal.code == Code::CallNotAdmitted {
            let outcome = Outcome { destination: None, answer: Err(refusal.clone()) };
            let entry = CallEntry::Refused(outcome.sealed(&self.replica, &key)?);
            match self.admit(self.admission(&key, &record, entry)?).await? {
                Admitted::Known(stored) => Some(stored),
                Admitted::Expired => return Err(expired()),
                _ => None,
            }
        } else {
            self.replica.store.call(&key).await.map_err(unsure)?
        };
        match known {
            // There is no room to wait for it.
            Some(_) if record.digest.is_empty() => Err(refusal.with_ran(Ran::Unknown)),
            Some(stored) => {
                Ok(Brokered::Repeat(records::repeat(&self.replica, &key, &record, stored).await))
            }
            None => Err(refusal),
        }
    }

    /// Such an id's record would outstay the retention.
    fn check_not_from_the_future(&self, key: &CallKey) -> Result<()> {
        if key.created > self.replica.settings.clock.now() + millis(CLOCK_SKEW) {
            refuse!(InvalidRequest, "the call id's time is over an hour ahead; set your clock")
        }
        Ok(())
    }
}
