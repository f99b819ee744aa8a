//! Keeps a client that sends a call again from running it twice.

use std::{
    cell::LazyCell,
    collections::{HashMap, VecDeque},
    sync::Mutex,
    time::{Duration, Instant},
};

use futures_util::future::{BoxFuture, FutureExt, Shared};
use tokio_util::sync::CancellationToken;
use toolwright::{__private::lock, CallError, Context, ErrorCode, Json, Ran, ToolSpec};
use toolwright_contract::fingerprint;
use toolwright_mcp::{
    front::{Answer, Repeat},
    relay::Relay,
};

/// How long a caller, and each of its calls, is remembered.
pub const KEPT: Duration = Duration::from_secs(60 * 60);
/// For one caller.
const MOST_CALLS: usize = 1024;
const MOST_BYTES: usize = 16 << 20;

type Outcome = Result<Answer, CallError>;
type Running = Shared<BoxFuture<'static, Outcome>>;

struct Entry {
    /// None for a call whose client did not learn how it ended.
    key: Option<String>,
    digest: String,
    outcome: Running,
    made: Instant,
}

/// A call in flight that must not run twice.
struct Open {
    tool: ToolSpec,
    arguments: Json,
    outcome: Running,
    abandoned: CancellationToken,
}

#[derive(Default)]
struct Calls {
    entries: VecDeque<Entry>,
    open: HashMap<u64, Open>,
    opened: u64,
}

#[derive(Default)]
pub struct Ledger(Mutex<Calls>);

/// Closes an open call, and puts it in the ledger unless its client has a sure outcome.
struct Doubt<'a> {
    ledger: &'a Ledger,
    number: u64,
    is_settled: bool,
}

impl Drop for Doubt<'_> {
    fn drop(&mut self) {
        let mut calls = lock(&self.ledger.0);
        if let Some(Open { tool, arguments, outcome, .. }) =
            calls.open.remove(&self.number).filter(|_| !self.is_settled)
        {
            let digest = digest(&tool, &arguments);
            add(&mut calls.entries, Entry { key: None, digest, outcome, made: Instant::now() });
        }
    }
}

fn held_back() -> Outcome {
    let message = "this call was held back, since an identical one may have taken effect; check that, \
                   or try again shortly for its result. To run it a second time, send it with \
                   `\"repeat\": true` in `call_tool`, or else with the argument `\"_repeat\": true`";
    Err(CallError::new(ErrorCode::OutcomeUnknown, Ran::Unknown, message))
}

fn digest(tool: &ToolSpec, arguments: &Json) -> String {
    fingerprint::of_call(&tool.id().to_string(), arguments)
}

fn add(entries: &mut VecDeque<Entry>, entry: Entry) {
    entries.retain(|it| it.made.elapsed() < KEPT);
    entries.push_front(entry);
    entries.truncate(MOST_CALLS);
    let mut bytes = 0;
    for entry in entries {
        if let Some(Ok(Answer { output, .. })) = entry.outcome.peek() {
            bytes += output.value.as_str().len()
                + output
                    .parts
                    .iter()
                    .filter_map(|it| it.media())
                    .map(|it| it.base64.len())
                    .sum::<usize>();
        }
        if bytes > MOST_BYTES && matches!(entry.outcome.peek(), Some(Ok(_))) {
            let gone =
                CallError::outcome_unknown("this call has run, and its result is no longer kept");
            entry.outcome = std::future::ready(Err(gone)).boxed().shared();
        }
    }
}

fn is_unknown(outcome: &Outcome) -> bool {
    outcome.as_ref().is_err_and(|it| it.ran == Ran::Unknown)
}

fn ended(outcome: &Running) -> Option<Outcome> {
    outcome.clone().now_or_never()
}

impl Ledger {
    /// `call` goes on after its client has stopped waiting, so that a late result is not lost.
    pub async fn run(
        &self,
        (tool, arguments, cx): (&ToolSpec, &Json, &Context),
        quiet: Option<Duration>,
        call: impl Future<Output = Outcome> + Send + 'static,
    ) -> Outcome {
        let Repeat { key, is_confirmed, abandoned } = cx.value().cloned().unwrap_or_default();
        let start = || {
            tokio::spawn(call)
                .map(|ended| ended.unwrap_or_else(|_| Err(CallError::internal(Ran::Unknown))))
                .boxed()
                .shared()
        };
        let is_guarded = key.is_none() && !tool.contract().is_idempotent();
        if is_guarded && let Some(earlier) = self.earlier(tool, arguments, is_confirmed) {
            return earlier;
        }
        let running = match key {
            Some(key) => self.keyed(key, digest(tool, arguments), start)?,
            None => start(),
        };
        let doubt = is_guarded.then(|| {
            let (tool, arguments, outcome) = (tool.clone(), arguments.clone(), running.clone());
            self.open(Open { tool, arguments, outcome, abandoned })
        });
        let silence = async {
            match cx.value::<Relay>() {
                Some(relay) => relay.overdue(quiet).await,
                None => std::future::pending().await,
            }
        };
        let outcome = tokio::select! {
            outcome = running => outcome,
            () = silence => Err(CallError::outcome_unknown("the tool did not answer in time")),
        };
        // A client that has cancelled does not hear the outcome.
        let has_not_run = outcome.as_ref().is_err_and(|it| it.ran == Ran::No);
        if let Some(mut doubt) = doubt {
            doubt.is_settled =
                has_not_run || !(is_unknown(&outcome) || cx.cancellation().is_cancelled());
        }
        outcome
    }

    fn open(&self, call: Open) -> Doubt<'_> {
        let mut calls = lock(&self.0);
        calls.opened += 1;
        let number = calls.opened;
        calls.open.insert(number, call);
        Doubt { ledger: self, number, is_settled: false }
    }

    fn keyed(
        &self,
        key: String,
        digest: String,
        start: impl FnOnce() -> Running,
    ) -> Result<Running, CallError> {
        let (key, entries) = (Some(fingerprint::of_json(&key.into())), &mut lock(&self.0).entries);
        let has_not_run =
            |it: &Entry| ended(&it.outcome).is_some_and(|it| it.is_err_and(|it| it.ran == Ran::No));
        entries.retain(|it| it.key != key || !has_not_run(it));
        match entries.iter().find(|it| it.key == key) {
            Some(first) if first.digest == digest => Ok(first.outcome.clone()),
            Some(_) => Err(CallError::refused(
                ErrorCode::InvalidArguments,
                "this idempotency key was used for another call; use a new one",
            )),
            None => {
                let outcome = start();
                add(entries, Entry { key, digest, outcome: outcome.clone(), made: Instant::now() });
                Ok(outcome)
            }
        }
    }

    /// What to answer in place of running a call that is identical to one in doubt.
    fn earlier(&self, tool: &ToolSpec, arguments: &Json, is_confirmed: bool) -> Option<Outcome> {
        let Calls { entries, open, .. } = &mut *lock(&self.0);
        let own = LazyCell::new(|| digest(tool, arguments));
        // Its cancellation may still be on the way to the server.
        let is_abandoned = |it: &Open| {
            it.abandoned.is_cancelled()
                && it.tool.id() == tool.id()
                && digest(tool, &it.arguments) == *own
        };
        if is_confirmed {
            open.retain(|_, it| !is_abandoned(it));
        } else if open.values().any(is_abandoned) {
            return Some(held_back());
        }
        let at = entries
            .iter()
            .position(|it| it.key.is_none() && it.digest == *own && it.made.elapsed() < KEPT)?;
        let known = ended(&entries[at].outcome).filter(|it| !is_unknown(it));
        if known.is_none() && !is_confirmed {
            return Some(held_back());
        }
        entries.remove(at);
        known.filter(|it| !is_confirmed && !it.as_ref().is_err_and(|it| it.ran == Ran::No))
    }
}
