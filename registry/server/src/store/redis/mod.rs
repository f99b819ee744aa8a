//! The store on Redis. Each step is one Lua script, and is safe to send twice.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use ::redis::{
    AsyncConnectionConfig, Client, FromRedisValue, RedisError, Script, ScriptInvocation, Value,
    aio::MultiplexedConnection, from_redis_value,
};
use async_trait::async_trait;
use futures_util::StreamExt;
use tokio::sync::Mutex;

use super::*;
use crate::{Clock, secrets::random_hex, settings::millis};

const LAYOUT_VERSION: u32 = 2;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(10);

/// A setting, the value that it needs, and what is at risk otherwise.
const NEEDED: [(&str, &str, &str); 4] = [
    ("appendonly", "yes", "a restart loses publications and call records"),
    ("appendfsync", "always", "a crash of its machine loses the last records"),
    ("no-appendfsync-on-rewrite", "no", "a crash during a rewrite loses the last records"),
    ("maxmemory-policy", "noeviction", "a full Redis drops records"),
];

/// Verdicts of the `record` script.
const ADMITTED: i64 = 1;
const EXPIRED: i64 = 2;

type CallFields = (String, u64, Option<String>, u64);

pub struct Redis {
    client: Client,
    /// Counted, so that of many who see one connection fail only the first replaces it.
    connection: Mutex<(u64, Option<MultiplexedConnection>)>,
    scripts: HashMap<&'static str, Script>,
    clock: Clock,
    /// The epoch to give the store if it is found empty.
    fresh_epoch: std::sync::Mutex<String>,
}

impl From<RedisError> for StoreError {
    fn from(error: RedisError) -> Self {
        Self(format!("Redis: {error}; check its URL, and that it is running"))
    }
}

impl Redis {
    pub async fn open(url: &str, clock: Clock) -> Stored<Self> {
        let sections = include_str!("steps.lua").split("\n--- ").skip(1);
        let scripts =
            sections.filter_map(|section| section.split_once('\n')).map(|(name, body)| {
                (name.trim(), Script::new(&[include_str!("prelude.lua"), body].concat()))
            });
        let store = Self {
            client: Client::open(url)?,
            connection: Mutex::default(),
            scripts: scripts.collect(),
            clock,
            fresh_epoch: random_hex::<8>().into(),
        };
        store.connect(None).await?;
        Ok(store)
    }

    /// The shared connection, or a new one if that is the one that `failed`.
    async fn connect(&self, failed: Option<u64>) -> Stored<(u64, MultiplexedConnection)> {
        // The time-out covers the wait for the lock, so that a queue does not build in an outage.
        let connecting = async {
            let mut shared = self.connection.lock().await;
            if let Some(open) = shared.1.as_ref().filter(|_| failed != Some(shared.0)) {
                return Ok((shared.0, open.clone()));
            }
            shared.1 = None;
            let config = AsyncConnectionConfig::new()
                .set_connection_timeout(None)
                .set_response_timeout(Some(RESPONSE_TIMEOUT));
            let open = self.client.get_multiplexed_async_connection_with_config(&config).await?;
            *shared = (shared.0 + 1, Some(open.clone()));
            Ok((shared.0, open))
        };
        let silent = |_| StoreError("Redis does not answer; check its URL".into());
        tokio::time::timeout(CONNECT_TIMEOUT, connecting).await.map_err(silent)?
    }

    fn step(&self, name: &str) -> ScriptInvocation<'_> {
        self.scripts[name].arg(millis(self.clock.lead()))
    }

    async fn run<T: FromRedisValue>(&self, step: &ScriptInvocation<'_>) -> Stored<T> {
        let (number, mut connection) = self.connect(None).await?;
        match step.invoke_async(&mut connection).await {
            Err(error) if is_of_the_connection(&error) => {
                Ok(step.invoke_async(&mut self.connect(Some(number)).await?.1).await?)
            }
            other => Ok(other?),
        }
    }
}

/// After a failover the old primary is read-only, and a new connection may find the new one.
fn is_of_the_connection(error: &RedisError) -> bool {
    error.is_io_error() || error.is_unrecoverable_error() || error.code() == Some("READONLY")
}

impl Admission {
    fn has_the_terms_of(&self, other: &Self) -> bool {
        (self.retention, self.before, &self.entry, &self.conditions, &self.quotas)
            == (other.retention, other.before, &other.entry, &other.conditions, &other.quotas)
    }
}

fn stored_call((record, admitted_at, outcome, now): CallFields) -> StoredCall {
    StoredCall { record, admitted_at, outcome, now }
}

#[async_trait]
impl Store for Redis {
    async fn changes(&self, since: &Position) -> Stored<Changes> {
        let fresh_epoch = || self.fresh_epoch.lock().unwrap_or_else(|e| e.into_inner());
        let mut step = self.step("changes");
        step.arg((&since.epoch, since.revision, &*fresh_epoch(), LAYOUT_VERSION));
        type Reply = (u32, String, u64, u64, bool, Vec<Vec<(String, u64, String)>>);
        let (layout, epoch, revision, now, is_whole, rows): Reply = self.run(&step).await?;
        if layout != LAYOUT_VERSION {
            return Err(unknown_format("Redis layout", layout, LAYOUT_VERSION));
        }
        if is_whole {
            *fresh_epoch() = random_hex::<8>();
        }
        let rows = rows.into_iter().flatten();
        let rows = rows.map(|(key, revision, value)| Row { key, revision, value }).collect();
        Ok(Changes { position: Position { epoch, revision }, now, is_whole, rows })
    }

    async fn commit(&self, commit: Commit) -> Stored<bool> {
        let mut step = self.step("commit");
        step.arg(u8::from(commit.is_vital())).arg(commit.conditions.len()).arg(commit.conditions);
        step.arg(commit.writes.len()).arg(commit.writes);
        self.run(step.arg(commit.audit.len()).arg(commit.audit)).await
    }

    async fn audit(&self, after: u64, limit: usize) -> Stored<Vec<(u64, String)>> {
        let after = after.min(1 << 53);
        let range = (after, after + limit.max(1) as u64 - 1);
        let entries: Vec<String> = self.run(self.step("audit").arg(range)).await?;
        Ok((after + 1..).zip(entries).collect())
    }

    async fn record(&self, batch: Batch) -> Stored<Vec<Admitted>> {
        let Batch { admissions, settlements, items, budget } = batch;
        let mut step = self.step("record");
        step.arg((budget.min(1 << 53), LARGE_OUTCOME, DROPPED));
        // The script checks and counts once for a run of admissions that have the same terms.
        let runs = admissions.chunk_by(Admission::has_the_terms_of);
        step.arg(runs.clone().count());
        for run in runs {
            let Admission { retention, conditions, before, quotas, entry, .. } = &run[0];
            let before = before.map(|date| date.to_string()).unwrap_or_default();
            step.arg((retention, before, conditions.len())).arg(conditions).arg(quotas.len());
            quotas.iter().for_each(|quota| _ = step.arg((&quota.name, quota.calls, quota.per)));
            match entry {
                CallEntry::Look => step.arg(("look", "", "")),
                CallEntry::Refused(outcome) => step.arg(("refused", outcome, "")),
                CallEntry::ToSend(tally) => {
                    step.arg(("send", &tally.registration, &tally.principal))
                }
            };
            step.arg(run.len());
            for Admission { key, record, .. } in run {
                step.arg((&key.name, key.created, record));
            }
        }
        step.arg(settlements.len());
        for Settlement { key, outcome, violator } in &settlements {
            step.arg((&key.name, &**outcome, u8::from(violator.is_some())));
            step.arg(violator.as_ref().map(|tally| (&tally.registration, &tally.principal)));
        }
        step.arg(items.len());
        for item in items {
            match item {
                Item::Call(CallItem { created, name, at, record, outcome }) => {
                    step.arg(("call", name, created, at, record, outcome.unwrap_or_default()))
                }
                Item::Usage(of, it) => {
                    step.arg(("usage", of, it.principal, it.calls, it.last_call, it.violations))
                }
                Item::Log(number, lines) => {
                    step.arg(("log", number.map(|it| it.to_string()).unwrap_or_default(), lines))
                }
                Item::Horizon(time) => step.arg(("horizon", time)),
            };
        }
        let (_, verdicts): (u64, Vec<Value>) = self.run(&step).await?;
        let admitted = |verdict| match verdict {
            Value::Int(ADMITTED) => Ok(Admitted::New),
            Value::Int(EXPIRED) => Ok(Admitted::Expired),
            Value::Int(wait) if wait < 0 => Ok(Admitted::Limited(wait.unsigned_abs())),
            Value::Int(_) => Ok(Admitted::Stale),
            known => from_redis_value(known).map(stored_call).map(Admitted::Known),
        };
        Ok(verdicts
            .into_iter()
            .map(admitted)
            .collect::<Result<_, _>>()
            .map_err(RedisError::from)?)
    }

    async fn calls(&self, from: u64) -> Stored<Vec<CallItem>> {
        let calls: Vec<Vec<_>> = self.run(self.step("calls").arg((from, CALL_PAGE))).await?;
        let item =
            |(created, name, at, record, outcome)| CallItem { created, name, at, record, outcome };
        Ok(calls.into_iter().flatten().map(item).collect())
    }

    async fn log(&self, up_to: u64, limit: usize) -> Stored<Vec<(u64, String)>> {
        let parts: Vec<String> = self.run(self.step("log").arg((up_to, limit))).await?;
        let split = |part: &String| {
            part.split_once(' ').and_then(|(at, lines)| Some((at.parse().ok()?, lines.into())))
        };
        Ok(parts.iter().filter_map(split).collect())
    }

    async fn check_room(&self) -> Stored<()> {
        self.run(&self.step("room")).await
    }

    async fn scrub(&self, _: bool) -> Stored<()> {
        let (mut connection, mut info) = (self.connect(None).await?.1, ::redis::cmd("INFO"));
        // A rewrite that is under way would keep what has just been removed, and refuse another.
        let is_rewriting = |info: String| info.contains("aof_rewrite_in_progress:1");
        info.arg("persistence");
        let rest = async {
            while info.query_async(&mut connection).await.is_ok_and(is_rewriting) {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        drop(tokio::time::timeout(RESPONSE_TIMEOUT, rest).await);
        // A hosted Redis may forbid it, and rewrites its file in its own time.
        drop(::redis::cmd("BGREWRITEAOF").exec_async(&mut connection).await);
        Ok(())
    }

    async fn call(&self, key: &CallKey) -> Stored<Option<StoredCall>> {
        let found: Option<CallFields> = self.run(self.step("call").arg(&key.name)).await?;
        Ok(found.map(stored_call))
    }

    async fn usage(&self, registration: &str) -> Stored<Vec<Usage>> {
        let fields: BTreeMap<String, u64> = self.run(self.step("usage").arg(registration)).await?;
        let principals = fields.keys().filter_map(|field| field.strip_prefix("calls:"));
        let usage = |principal: &str| {
            let field = |name| fields.get(&format!("{name}:{principal}")).copied().unwrap_or(0);
            let [calls, last_call, violations] = ["calls", "last", "violations"].map(field);
            Usage { principal: principal.into(), calls, last_call, violations }
        };
        Ok(principals.map(usage).collect())
    }

    async fn lease(&self, name: &str, holder: &str, term: u64) -> Stored<Lease> {
        let (is_ours, until, holder) =
            self.run(self.step("lease").arg((name, holder, term))).await?;
        Ok(Lease { is_ours, until, holder })
    }

    async fn sweep(&self, retention: u64, log_retention: u64) -> Stored<usize> {
        self.run(self.step("sweep").arg((log_retention, retention, SWEEP_BATCH))).await
    }

    async fn watch(&self, changed: &Notify) -> Stored<()> {
        let mut notices = self.client.get_async_pubsub().await?;
        notices.subscribe("toolwright:changed").await?;
        notices.into_on_message().for_each(|_| async { changed.notify_one() }).await;
        Ok(())
    }

    async fn weaknesses(&self) -> Vec<Weakness> {
        let found = async {
            let (mut connection, mut found) = (self.connect(None).await?.1, Vec::new());
            for (name, needed, risk) in NEEDED {
                let mut command = ::redis::cmd("CONFIG");
                let reply = command.arg("GET").arg(name).query_async(&mut connection);
                let (_, value): (String, String) = reply.await?;
                if value != needed {
                    let message = format!(
                        "Redis has `{name} {value}`: {risk}, so a call may run twice; \
                         set `{name} {needed}`"
                    );
                    found.push(Weakness { message, is_certain: true });
                }
            }
            let mut command = ::redis::cmd("INFO");
            let info: String = command.arg("replication").query_async(&mut connection).await?;
            if !info.contains("connected_slaves:0") {
                let message = "Redis has replicas: promoting one that lags loses records, so a \
                               call may run twice; promote only one that has caught up";
                found.push(Weakness { message: message.into(), is_certain: false });
            }
            Stored::Ok(found)
        };
        found.await.unwrap_or_else(|_| {
            let message = "Redis does not show its settings; make sure of `appendonly yes`, \
                           `appendfsync always` and `maxmemory-policy noeviction`";
            vec![Weakness { message: message.into(), is_certain: false }]
        })
    }
}
