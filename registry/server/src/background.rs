//! A replica's background work: following the store, probing, sweeping, and showing that it lives.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use crate::{
    probing::Prober,
    replica::{LIFE_TERM, Replica, life_lease},
    settings::millis,
    store::SWEEP_BATCH,
};

/// How soon a lost notice, a due probe or an offline date is noticed.
const TICK: Duration = Duration::from_millis(100);
const HEARTBEAT: Duration = Duration::from_secs(1);
const SWEEP_EVERY: u64 = 10_000;

pub fn start(replica: &Arc<Replica>) {
    let (weak, store, mut changed) =
        (Arc::downgrade(replica), replica.store.clone(), replica.catalog.subscribe());
    tokio::spawn(async move {
        let wake = Notify::new();
        let listen = async {
            loop {
                if let Err(error) = store.watch(&wake).await {
                    tracing::debug!(%error, "no change notices; polling");
                }
                sleep(HEARTBEAT).await;
            }
        };
        let follow = async {
            while changed.changed().await.is_ok() {
                wake.notify_one();
            }
        };
        tokio::select! {
            () = keep(&weak, &wake) => {}
            () = beat(&weak) => {}
            () = follow => {}
            () = listen => {}
        }
    });
}

async fn beat(replica: &Weak<Replica>) {
    while let Some(replica) = replica.upgrade() {
        if !replica.calls.is_empty() {
            // A missed beat makes a repeat say `outcome_unknown` early, which is safe.
            drop(replica.store.lease(&life_lease(&replica.id), &replica.id, LIFE_TERM).await);
        }
        drop(replica);
        sleep(HEARTBEAT).await;
    }
}

async fn keep(replica: &Weak<Replica>, wake: &Notify) {
    let (mut prober, mut next_sweep, mut is_cut_off) = (None, 0, false);
    while let Some(replica) = replica.upgrade() {
        let current = replica.current().await;
        if std::mem::replace(&mut is_cut_off, current.is_err()) && current.is_ok() {
            tracing::info!("the store is available again");
        }
        if let Ok((catalog, now)) = current {
            prober.get_or_insert_with(|| Prober::new(&replica)).start_due(&replica, &catalog, now);
            replica.watches.store(&*replica.store, &catalog, false).await;
            if now >= next_sweep {
                let [calls, log] =
                    [replica.settings.call_retention, replica.settings.log_retention].map(millis);
                let swept = replica.store.sweep(calls, log).await;
                let has_more = swept.is_ok_and(|removed| removed == SWEEP_BATCH);
                next_sweep = if has_more { now } else { now + SWEEP_EVERY };
                if has_more {
                    wake.notify_one();
                }
            }
        }
        drop(replica);
        drop(timeout(TICK, wake.notified()).await);
    }
}
