//! Keeps one party from taking what all need.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tokio::sync::OwnedMutexGuard;
use toolwright::__private::lock;
use toolwright_client::api::{ApiError, Code};

pub fn overloaded(who: &str) -> ApiError {
    let mut error = ApiError::new(
        Code::Overloaded,
        format!("{who} too many requests in flight; try again shortly"),
    );
    error.retry_after_ms = Some(1000);
    error
}

/// So many places, of which a party gets more only while it holds fewer than `greed` times those
/// that are free. With a greed of one, the first gets half at most, the next half of the rest.
#[derive(Clone)]
pub struct Shares {
    greed: usize,
    places: Arc<Mutex<Places>>,
}

/// How many are free, and how many each party holds.
type Places = (usize, HashMap<Arc<str>, usize>);

/// Held until it is dropped.
pub struct Share(Shares, Arc<str>, usize);

impl Shares {
    pub fn new(places: usize, greed: usize) -> Self {
        Self { greed, places: Arc::new(Mutex::new((places, HashMap::new()))) }
    }

    pub fn take(&self, party: &str, count: usize) -> Option<Share> {
        let (free, held) = &mut *lock(&self.places);
        let own = held.get(party).copied().unwrap_or(0);
        (count <= *free && own < self.greed * *free).then(|| {
            let party: Arc<str> = party.into();
            *free -= count;
            held.insert(party.clone(), own + count);
            Share(self.clone(), party, count)
        })
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        let (free, held) = &mut *lock(&self.0.places);
        *free += self.2;
        if held.get_mut(&self.1).is_some_and(|own| std::mem::replace(own, *own - self.2) == self.2)
        {
            held.remove(&self.1);
        }
    }
}

type Lock = Arc<tokio::sync::Mutex<()>>;

/// A lock for each name.
#[derive(Clone, Default)]
pub struct Turns(Arc<Mutex<HashMap<String, Lock>>>);

pub struct Turn(Turns, String, Option<OwnedMutexGuard<()>>);

impl Turns {
    pub async fn take(&self, name: &str) -> Turn {
        let mut turn = Turn(self.clone(), name.into(), None);
        let named = lock(&self.0).entry(name.into()).or_default().clone();
        turn.2 = Some(named.lock_owned().await);
        turn
    }

    pub async fn wait(&self, name: &str) {
        if lock(&self.0).contains_key(name) {
            self.take(name).await;
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.2 = None;
        let mut turns = lock(&self.0.0);
        if turns.get(&self.1).is_some_and(|named| Arc::strong_count(named) == 1) {
            turns.remove(&self.1);
        }
    }
}

#[test]
fn each_greedy_party_leaves_half_of_what_was_free() {
    let shares = Shares::new(64, 1);
    let greedy = |party| Vec::from_iter(std::iter::from_fn(|| shares.take(party, 1)));
    let held = ["a", "b", "c"].map(greedy);
    assert_eq!(held.each_ref().map(Vec::len), [32, 16, 8]);
    drop(held);
    assert_eq!(greedy("a").len(), 32);
}
