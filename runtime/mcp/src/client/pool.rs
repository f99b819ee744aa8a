//! A session with one server for each caller, so that nobody sees another's state.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use toolwright::{__private::lock, CallError, Context, Labels};
use toolwright_http::failure;

use super::{Client, Endpoint};

const IDLE: Duration = Duration::from_secs(10 * 60);
/// When there is no room, a session that has rested this long gives way.
const RESTED: Duration = Duration::from_secs(60);

type Sessions = HashMap<(String, Labels), (Client, Instant)>;

/// Sessions by caller and labels. For a command, each is a process.
#[derive(Clone)]
pub struct Pool {
    shared: Client,
    most: usize,
    sessions: Arc<Mutex<Sessions>>,
}

fn has_rested((client, used): &(Client, Instant), time: Duration) -> bool {
    used.elapsed() >= time && Arc::strong_count(&client.0) == 1
}

impl Pool {
    /// It needs a Tokio runtime.
    pub fn new(endpoint: Endpoint, most: usize) -> Self {
        let sessions = Arc::<Mutex<Sessions>>::default();
        let kept = Arc::downgrade(&sessions);
        tokio::spawn(async move {
            while let Some(sessions) = kept.upgrade() {
                let idle: Vec<_> =
                    lock(&sessions).extract_if(|_, it| has_rested(it, IDLE)).collect();
                drop(sessions);
                futures_util::future::join_all(idle.iter().map(|(_, (client, _))| client.close()))
                    .await;
                tokio::time::sleep(RESTED).await;
            }
        });
        Self { shared: Client::new(endpoint.relaying()), most, sessions }
    }

    /// The session that belongs to nobody.
    pub fn shared(&self) -> Client {
        self.shared.clone()
    }

    /// The session of a call's caller.
    pub fn of(&self, cx: &Context) -> Result<Client, CallError> {
        let Some(caller) = cx.caller() else { return Ok(self.shared()) };
        let (key, mut sessions) =
            ((caller.name.clone(), cx.labels().clone()), lock(&self.sessions));
        if !sessions.contains_key(&key) {
            // One caller with many labels gets half of them at most.
            let is_greedy = 2 * sessions.keys().filter(|it| it.0 == key.0).count() >= self.most;
            if is_greedy || sessions.len() >= self.most {
                let rested = sessions
                    .iter()
                    .filter(|(of, it)| has_rested(it, RESTED) && (!is_greedy || of.0 == key.0));
                let oldest = rested.min_by_key(|(_, (_, used))| *used).map(|(of, _)| of.clone());
                sessions.remove(&oldest.ok_or_else(|| failure::overloaded(Some(RESTED)))?);
            }
        }
        let open = |(name, labels): &(String, Labels)| {
            (Client::new(self.shared.0.endpoint.clone().for_caller(name, labels)), Instant::now())
        };
        let (client, used) = sessions.entry(key).or_insert_with_key(open);
        *used = Instant::now();
        Ok(client.clone())
    }

    /// Ends every session.
    pub async fn close(&self) {
        let all: Vec<_> =
            lock(&self.sessions).drain().map(|(_, (it, _))| it).chain([self.shared()]).collect();
        futures_util::future::join_all(all.iter().map(Client::close)).await;
    }
}
