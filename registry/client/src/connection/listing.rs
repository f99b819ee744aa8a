//! The catalog at one revision, and the contracts that have been fetched for it.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{
        Arc, Mutex, OnceLock, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use tokio::sync::OnceCell;
use toolwright::{
    __private::lock,
    ToolsetSpec,
    registry::{Registration, ResolveError, Wanted},
};
use toolwright_http::Http;

use super::Backend;
use crate::{
    Error,
    api::{Code, Status, Summary},
};

/// Before a token, for calls that do not go through the registry.
pub const LOCAL: &str = "local:";
pub const DIRECT: &str = "direct:";

/// What one `use` gets of a listing.
pub struct Choice {
    pub registrations: Arc<[Registration]>,
    /// Each with its code. Every step that takes this choice reports them.
    pub notices: Vec<(&'static str, String)>,
}

/// Why a reading gave nothing.
pub enum ReadError {
    Request(Error),
    /// The registration of this toolset was replaced after it was listed.
    Replaced(String),
    Resolve(ResolveError),
}

impl From<ReadError> for ResolveError {
    fn from(fault: ReadError) -> Self {
        match fault {
            ReadError::Request(error) => match error.code() {
                Some(Code::Unauthenticated | Code::Forbidden) => Self::Refused(error.to_string()),
                _ => Self::Unreadable(error.to_string()),
            },
            ReadError::Replaced(toolset) => Self::removed(toolset),
            ReadError::Resolve(error) => error,
        }
    }
}

type Slot = OnceCell<Result<ToolsetSpec, ResolveError>>;

/// By registration token. A contract lives while some listing has its registration.
#[derive(Default)]
pub struct Contracts(Mutex<HashMap<String, Weak<Slot>>>);

pub struct Entry {
    pub summary: Summary,
    contract: Arc<Slot>,
    /// For a direct toolset: one for each address.
    pub endpoints: OnceLock<Result<Vec<Http>, Error>>,
}

pub struct Listing {
    pub revision: String,
    /// By name, and then newest first.
    pub toolsets: BTreeMap<String, Vec<Entry>>,
    pub choices: Mutex<HashMap<Wanted, Arc<Choice>>>,
    is_whole: AtomicBool,
}

impl Listing {
    pub fn new(revision: String, summaries: Vec<Summary>, contracts: &Contracts) -> Self {
        let (mut contracts, mut toolsets) = (lock(&contracts.0), BTreeMap::<_, Vec<_>>::new());
        contracts.retain(|_, slot| slot.strong_count() > 0);
        for summary in summaries {
            let slot = contracts.entry(summary.token.clone()).or_default();
            let contract = slot.upgrade().unwrap_or_default();
            *slot = Arc::downgrade(&contract);
            let versions = toolsets.entry(summary.name.clone()).or_default();
            versions.push(Entry { summary, contract, endpoints: OnceLock::new() });
        }
        Self { revision, toolsets, choices: Mutex::default(), is_whole: false.into() }
    }

    pub fn versions(&self, toolset: &str) -> &[Entry] {
        self.toolsets.get(toolset).map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, toolset: &str, token: &str) -> Option<&Entry> {
        self.versions(toolset).iter().find(|entry| entry.summary.token == token)
    }

    /// Fetches every contract. What is wrong with one is left for whoever wants it.
    pub async fn complete(&self, backend: &dyn Backend) -> Result<(), Error> {
        if !self.is_whole.load(Ordering::Acquire) {
            for fetched in contracts(self.toolsets.values().flatten().collect(), backend).await {
                if let Err(ReadError::Request(error)) = fetched {
                    return Err(error);
                }
            }
            self.is_whole.store(true, Ordering::Release);
        }
        Ok(())
    }
}

/// The contract of each entry, in order.
pub async fn contracts(
    entries: Vec<&Entry>,
    backend: &dyn Backend,
) -> Vec<Result<ToolsetSpec, ReadError>> {
    const AT_ONCE: usize = 8;
    let mut all = Vec::new();
    for group in entries.chunks(AT_ONCE) {
        let fetches: Vec<_> = group.iter().map(|entry| entry.contract(backend)).collect();
        all.extend(futures_util::future::join_all(fetches).await);
        // The rest would only wait for the same failure.
        if all[all.len() - group.len()..].iter().any(|it| matches!(it, Err(ReadError::Request(_))))
        {
            break;
        }
    }
    all
}

impl Entry {
    /// Fetched and compiled once, however many steps want it.
    pub async fn contract(&self, backend: &dyn Backend) -> Result<ToolsetSpec, ReadError> {
        self.contract
            .get_or_try_init(|| self.fetch(backend))
            .await?
            .clone()
            .map_err(ReadError::Resolve)
    }

    async fn fetch(
        &self,
        backend: &dyn Backend,
    ) -> Result<Result<ToolsetSpec, ResolveError>, ReadError> {
        let Summary { name, version, token, fingerprint, .. } = &self.summary;
        let removed = || ReadError::Resolve(ResolveError::removed(name));
        let incomplete = |problem: String| ResolveError::incomplete(name, problem);
        let shown = match backend.show(name, version).await {
            Ok(shown) if shown.summary.status == Status::Offline => return Err(removed()),
            Ok(shown) if shown.summary.token != *token => {
                return Err(ReadError::Replaced(name.clone()));
            }
            Ok(shown) => shown,
            Err(error) if error.code() == Some(Code::NotFound) => return Err(removed()),
            Err(Error::Unexpected(problem)) => return Err(ReadError::Resolve(incomplete(problem))),
            Err(error) => return Err(ReadError::Request(error)),
        };
        let (name, fingerprint) = (name.clone(), fingerprint.clone());
        let compile = move || {
            // The registry accepted it, perhaps under older rules than this build's.
            let spec = ToolsetSpec::accepted(shown.contract);
            let is_listed = spec.name() == name && spec.fingerprints().tools == fingerprint;
            is_listed.then_some(spec).ok_or("it differs from its fingerprint".to_owned())
        };
        let compiled = tokio::task::spawn_blocking(compile).await;
        Ok(compiled.unwrap_or_else(|fault| Err(fault.to_string())).map_err(incomplete))
    }
}
