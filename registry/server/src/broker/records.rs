//! What is stored of a call, and what a repeat of it is told.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};
use toolwright::{CallError, Labels, Ran};
use toolwright_client::api::{Answer, ApiError, Code};

use crate::{
    error::{Result, internal},
    replica::{LIFE_TERM, Replica, life_lease},
    rows::OutcomeRow,
    settings::millis,
    store::{CallKey, Settlement, StoredCall, Tally},
};

/// How long to keep trying to store an outcome, which outlasts a restart of Redis.
const SETTLING: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

/// Stored at admission. The arguments are not.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CallRecord {
    pub digest: String,
    pub labels: Labels,
    pub registration: String,
    /// Milliseconds from admission to the deadline.
    pub within: u64,
    pub replica: String,
    /// Tells the request that was admitted from its repeats.
    pub attempt: String,
}

#[derive(Debug)]
pub struct Outcome {
    /// The instance that the call was last sent to.
    pub destination: Option<String>,
    pub answer: Result<Answer>,
}

impl Outcome {
    pub fn sealed(&self, replica: &Replica, key: &CallKey) -> Result<String> {
        let text = serde_json::to_string(&OutcomeRow::new(self.destination.clone(), &self.answer));
        Ok(replica.keys.seal(&key.name, text.map_err(unreadable)?))
    }

    pub fn settlement(
        &self,
        replica: &Replica,
        key: &CallKey,
        tally: &Tally,
    ) -> Result<Settlement> {
        let is_violation = self.answer.as_ref().is_err_and(|e| e.code == Code::ContractViolation);
        let (outcome, violator) =
            (self.sealed(replica, key)?.into(), is_violation.then(|| tally.clone()));
        Ok(Settlement { key: key.clone(), outcome, violator })
    }
}

impl CallRecord {
    pub fn of(stored: &StoredCall) -> Result<Self> {
        serde_json::from_str(&stored.record).map_err(unreadable)
    }
}

fn unreadable(error: serde_json::Error) -> ApiError {
    internal(format!("a call's record is unreadable: {:?}", error.classify()))
        .with_ran(Ran::Unknown)
}

/// Stores an outcome before its caller is told.
pub async fn settle(
    replica: &Replica,
    key: &CallKey,
    outcome: Outcome,
    tally: &Tally,
) -> Result<Answer> {
    let settlement = outcome.settlement(replica, key, tally)?;
    let give_up = Instant::now() + SETTLING;
    while let Err(error) = replica.recorder.settle(settlement.clone()).await {
        if Instant::now() > give_up {
            tracing::error!(%error, call = key.name, "a call's outcome could not be stored");
            let warning = "this result could not be stored; a repeat may say `outcome_unknown`";
            return outcome.answer.map(|mut answer| {
                answer.warnings.push(warning.into());
                answer
            });
        }
        sleep(LONGEST_PAUSE).await;
    }
    outcome.answer
}

pub async fn repeat(
    replica: &Replica,
    key: &CallKey,
    ours: &CallRecord,
    stored: StoredCall,
) -> Result<Answer> {
    let first = CallRecord::of(&stored)?;
    if (&first.digest, &first.labels) != (&ours.digest, &ours.labels) {
        refuse!(
            CallIdReused,
            "this id was used with another tool, arguments or labels; use a new one"
        )
    }
    await_outcome(replica, key, stored).await
}

/// Waits while the replica that admitted the call lives and the call's time is not up.
///
/// Giving up stores nothing: if that replica was only slow, its result is still kept.
pub async fn await_outcome(
    replica: &Replica,
    key: &CallKey,
    mut stored: StoredCall,
) -> Result<Answer> {
    let record = CallRecord::of(&stored)?;
    let (mut pause, mut alive_until) = (Duration::from_millis(2), stored.admitted_at + LIFE_TERM);
    let mut is_abandoned = false;
    loop {
        if let Some(outcome) = &stored.outcome {
            let outcome = replica.keys.open(&key.name, outcome).ok_or_else(|| {
                let message = "the call was made, and its outcome is no longer kept; check what it did, and use a new id";
                ApiError::new(Code::CallIdExpired, message).with_ran(Ran::Unknown)
            })?;
            return serde_json::from_str::<OutcomeRow>(&outcome).map_err(unreadable)?.into_answer();
        }
        if is_abandoned {
            return Err(CallError::outcome_unknown(
                "the registry stopped before it had stored a result",
            )
            .into());
        }
        if stored.now >= alive_until {
            let lease = replica.store.lease(&life_lease(&record.replica), "", 0).await;
            let lease = lease.map_err(unsure)?;
            (is_abandoned, alive_until) = (lease.is_ours, lease.until);
        }
        is_abandoned |= stored.now > stored.admitted_at + record.within + millis(SETTLING);
        sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
        stored = replica.store.call(key).await.map_err(unsure)?.ok_or_else(expired)?;
    }
}

/// Without the store, nobody can tell whether an earlier request of this id ran.
pub fn unsure(error: impl Into<ApiError>) -> ApiError {
    match error.into() {
        error if error.code == Code::Unavailable => {
            let message = format!("{}, with the same call id", error.message);
            ApiError::new(Code::Unavailable, message).with_ran(Ran::Unknown)
        }
        other => other,
    }
}

pub fn expired() -> ApiError {
    let message = "the call id is older than the registry's records, so it cannot tell whether \
                   the call ran; check that, and use a new id";
    ApiError::new(Code::CallIdExpired, message).with_ran(Ran::Unknown)
}
