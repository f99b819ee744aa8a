//! The conformance suite, which every store passes.

use std::time::Duration;

use futures_util::future::join_all;
use registry_testkit::RedisServer;

use super::{open::open, *};
use crate::{Clock, Storage};

const HOUR: u64 = 60 * 60 * 1000;

macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use super::*;

            #[tokio::test]
            async fn sqlite() {
                let (folder, clock) = (tempfile::tempdir().unwrap(), Clock::default());
                let store = open(&Storage::Folder(folder.path().into()), &clock).await.unwrap();
                $test(&*store, &clock).await;
            }

            #[tokio::test]
            async fn redis() {
                let (Some(server), clock) = (RedisServer::start(), Clock::default()) else { return };
                let store = open(&Storage::Redis(server.url().into()), &clock).await.unwrap();
                $test(&*store, &clock).await;
            }
        }
    )*};
}

on_both_stores!(
    changes_are_told_from_any_position,
    a_failed_condition_writes_nothing,
    one_of_many_admissions_is_taken,
    admission_checks_its_conditions,
    the_first_outcome_stays,
    each_step_of_a_group_is_judged_alone,
    a_swept_id_is_never_admitted_again,
    a_lease_has_one_holder,
    the_oldest_large_outcomes_give_way,
);

async fn everything(store: &dyn Store) -> Changes {
    store.changes(&Position::default()).await.unwrap()
}

async fn put(store: &dyn Store, key: &str, expected: u64, value: &str) -> bool {
    let (conditions, writes) = (vec![(key.into(), expected)], vec![(key.into(), value.into())]);
    store.commit(Commit { conditions, writes, audit: vec![value.into()] }).await.unwrap()
}

fn tally() -> Tally {
    Tally { registration: "orders@1.0.0".into(), principal: "bot".into() }
}

async fn admission(store: &dyn Store) -> Admission {
    Admission {
        key: CallKey { created: everything(store).await.now, name: "id:bot".into() },
        retention: HOUR,
        conditions: Vec::new(),
        before: None,
        quotas: Vec::new(),
        record: "record".into(),
        entry: CallEntry::ToSend(tally()),
    }
}

async fn record(
    store: &dyn Store,
    admissions: Vec<Admission>,
    settlements: Vec<Settlement>,
) -> Stored<Vec<Admitted>> {
    store.record(Batch { admissions, settlements, items: Vec::new(), budget: 25_000 }).await
}

async fn admit(store: &dyn Store, admission: Admission) -> Stored<Admitted> {
    record(store, vec![admission], Vec::new()).await.map(|mut verdicts| verdicts.remove(0))
}

fn settlement(of: &Admission, outcome: &str) -> Settlement {
    Settlement { key: of.key.clone(), outcome: outcome.into(), violator: Some(tally()) }
}

async fn changes_are_told_from_any_position(store: &dyn Store, _: &Clock) {
    let text = "'; DROP TABLE catalog; --\r\n订单\0";
    assert!(everything(store).await.rows.is_empty());
    assert!(put(store, "a", 0, "one").await && put(store, "b", 0, "two").await);
    let seen = everything(store).await;
    assert!(seen.is_whole && seen.rows.len() == 2);
    assert!(put(store, text, 0, text).await);
    let next = store.changes(&seen.position).await.unwrap();
    assert_eq!(next.rows, [Row { key: text.into(), revision: 3, value: text.into() }]);
    assert!(!next.is_whole && store.changes(&next.position).await.unwrap().rows.is_empty());
    let ahead = store.changes(&Position { revision: 9, ..next.position }).await.unwrap();
    assert!(ahead.is_whole && ahead.rows.len() == 3);
    assert_eq!(store.audit(1, 1).await.unwrap(), [(2, "two".into())]);
    assert_eq!(store.audit(u64::MAX, 10).await.unwrap(), []);
}

async fn a_failed_condition_writes_nothing(store: &dyn Store, _: &Clock) {
    everything(store).await;
    let results = join_all(["a", "b", "c", "d"].map(|value| put(store, "key", 0, value))).await;
    assert_eq!(results.iter().filter(|won| **won).count(), 1);
    assert_eq!(everything(store).await.position.revision, 1);
    assert_eq!(store.audit(0, 10).await.unwrap().len(), 1);
    assert!(put(store, "key", 1, "next").await);
}

async fn one_of_many_admissions_is_taken(store: &dyn Store, _: &Clock) {
    let admission = admission(store).await;
    let results = join_all((0..20).map(|_| admit(store, admission.clone()))).await;
    let is_known = |found: &&Stored<Admitted>| matches!(found, Ok(Admitted::Known(call)) if call.record == "record" && call.outcome.is_none());
    assert_eq!(results.iter().filter(|found| matches!(found, Ok(Admitted::New))).count(), 1);
    assert_eq!(results.iter().filter(is_known).count(), 19);
    assert_eq!(store.usage("orders@1.0.0").await.unwrap()[0].calls, 1);
}

async fn admission_checks_its_conditions(store: &dyn Store, clock: &Clock) {
    let mut admission = admission(store).await;
    (admission.retention, admission.before) = (9 * HOUR, Some(admission.key.created + HOUR));
    admission.conditions = vec![("key".into(), 1)];
    assert!(matches!(admit(store, admission.clone()).await, Ok(Admitted::Stale)));
    assert!(store.call(&admission.key).await.unwrap().is_none());
    put(store, "key", 0, "").await;
    assert!(matches!(admit(store, admission.clone()).await, Ok(Admitted::New)));
    clock.advance(Duration::from_millis(HOUR));
    assert!(matches!(admit(store, admission.clone()).await, Ok(Admitted::Known(_))));
    admission.key.name = "later:bot".into();
    assert!(matches!(admit(store, admission).await, Ok(Admitted::Stale)));
}

async fn the_first_outcome_stays(store: &dyn Store, _: &Clock) {
    let mut admission = admission(store).await;
    admit(store, admission.clone()).await.unwrap();
    for outcome in ["first", "second"] {
        record(store, Vec::new(), vec![settlement(&admission, outcome)]).await.unwrap();
    }
    assert_eq!(store.call(&admission.key).await.unwrap().unwrap().outcome.unwrap(), "first");
    (admission.key.name, admission.entry) = ("refused:bot".into(), CallEntry::Refused("no".into()));
    admit(store, admission.clone()).await.unwrap();
    assert_eq!(store.call(&admission.key).await.unwrap().unwrap().outcome.unwrap(), "no");
    let usage = store.usage("orders@1.0.0").await.unwrap();
    assert!(matches!(usage[..], [Usage { calls: 1, violations: 1, .. }]), "{usage:?}");
}

async fn each_step_of_a_group_is_judged_alone(store: &dyn Store, _: &Clock) {
    put(store, "key", 0, "").await;
    let (earlier, mut group) = (admission(store).await, Vec::new());
    admit(store, earlier.clone()).await.unwrap();
    for (name, revision) in
        [("a", 1), ("a", 1), ("b", 1), ("c", 2), ("a", 2), ("d", 1), ("e", 1), ("f", 1)]
    {
        let mut admission = earlier.clone();
        admission.conditions = vec![("key".into(), revision), ("missing".into(), 0)];
        admission.key.name = name.into();
        group.push(admission);
    }
    (group[5].key.created, group[6].entry) = (1, CallEntry::Refused("no".into()));
    let refused = group[6].key.clone();
    let settlements = ["first", "second"].map(|outcome| settlement(&earlier, outcome));
    let verdicts = record(store, group, settlements.into()).await.unwrap();
    use Admitted::*;
    assert!(
        matches!(verdicts[..], [New, Known(_), New, Stale, Known(_), Expired, New, New]),
        "{verdicts:?}"
    );
    for (key, outcome) in [(&earlier.key, "first"), (&refused, "no")] {
        assert_eq!(store.call(key).await.unwrap().unwrap().outcome.unwrap(), outcome);
    }
    let usage = store.usage("orders@1.0.0").await.unwrap();
    assert!(matches!(usage[..], [Usage { calls: 4, violations: 1, .. }]), "{usage:?}");
}

async fn a_swept_id_is_never_admitted_again(store: &dyn Store, clock: &Clock) {
    let mut admission = admission(store).await;
    admit(store, admission.clone()).await.unwrap();
    assert_eq!(store.sweep(HOUR, HOUR).await.unwrap(), 0);
    clock.advance(Duration::from_millis(HOUR + 1));
    assert_eq!(store.sweep(HOUR, HOUR).await.unwrap(), 1);
    record(store, Vec::new(), vec![settlement(&admission, "late")]).await.unwrap();
    assert!(store.call(&admission.key).await.unwrap().is_none());
    admission.retention = 100 * HOUR;
    assert!(matches!(admit(store, admission).await, Ok(Admitted::Expired)));
}

async fn the_oldest_large_outcomes_give_way(store: &dyn Store, _: &Clock) {
    let mut admission = admission(store).await;
    for (name, size) in [("a", 10), ("b", 10_000), ("c", 10_000), ("d", 10_000), ("e", 10_000)] {
        admission.key.name = name.into();
        let outcome = settlement(&admission, &"x".repeat(size));
        record(store, vec![admission.clone()], vec![outcome]).await.unwrap();
    }
    let sizes = store.calls(0).await.unwrap().into_iter().map(|call| call.outcome.unwrap().len());
    assert!(sizes.eq([10, DROPPED.len(), DROPPED.len(), 10_000, 10_000]));
}

async fn a_lease_has_one_holder(store: &dyn Store, clock: &Clock) {
    let ours = store.lease("job", "a", HOUR).await.unwrap();
    let theirs = store.lease("job", "b", HOUR).await.unwrap();
    assert!(ours.is_ours && !theirs.is_ours && ours.until == theirs.until);
    assert!(store.lease("job", "a", HOUR).await.unwrap().is_ours);
    clock.advance(Duration::from_millis(HOUR));
    assert!(store.lease("job", "b", 0).await.unwrap().is_ours);
    assert!(store.lease("job", "a", HOUR).await.unwrap().is_ours);
}

#[tokio::test]
async fn a_newer_sqlite_schema_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let db = rusqlite::Connection::open(folder.path().join("registry.sqlite")).unwrap();
    db.pragma_update(None, "user_version", 3).unwrap();
    let refusal = open(&Storage::Folder(folder.path().into()), &Clock::default()).await.err();
    assert!(refusal.unwrap().0.contains("has version 3"));
}

#[tokio::test]
async fn redis_tells_of_weak_settings_lost_data_and_a_newer_layout() {
    let Some(server) = RedisServer::start() else { return };
    let store = open(&Storage::Redis(server.url().into()), &Clock::default()).await.unwrap();
    assert!(store.weaknesses().await.is_empty());
    server.command("CONFIG SET appendfsync everysec");
    server.command("CONFIG SET maxmemory-policy allkeys-lru");
    assert_eq!(store.weaknesses().await.len(), 2);
    let before = everything(&*store).await.position;
    server.command("FLUSHALL");
    assert!(store.changes(&before).await.unwrap().is_whole);
    server.command("HSET toolwright:meta layout 3");
    assert!(store.changes(&before).await.unwrap_err().0.contains("has version 3"));
}
