//! What a gateway remembers of each caller.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Instant,
};

use toolwright::{__private::lock, CallError, ErrorCode, ToolId, ToolSpec, contract::Toolset};
use toolwright_contract::diff;

use crate::{
    retries::{KEPT, Ledger},
    source::Latest,
};

type LastUsed = (Arc<Memory>, Instant);

const MOST_FOUND: usize = 1024;

/// By owner.
#[derive(Clone, Default)]
pub struct Callers(Arc<Mutex<HashMap<String, LastUsed>>>);

impl Callers {
    /// One caller's memory.
    pub fn of(&self, owner: &str) -> Arc<Memory> {
        let mut all = lock(&self.0);
        if all.len() == all.capacity() {
            all.retain(|_, (_, used)| used.elapsed() < KEPT);
        }
        let (memory, used) =
            all.entry(owner.into()).or_insert_with(|| (Arc::default(), Instant::now()));
        *used = Instant::now();
        memory.clone()
    }
}

/// One caller's doubtful calls, and the contracts that it was shown.
#[derive(Default)]
pub struct Memory {
    pub(crate) ledger: Ledger,
    /// By conversation and tool.
    found: Mutex<HashMap<(String, ToolId), (ToolSpec, Instant)>>,
    /// The toolset that it called last.
    pub(crate) last_called: Mutex<String>,
}

impl Memory {
    pub(crate) fn show(&self, conversation: &str, tool: &ToolSpec) {
        let mut found = lock(&self.found);
        if found.len() >= 2 * MOST_FOUND {
            let mut times: Vec<_> = found.values().map(|(_, shown)| *shown).collect();
            let middle = *times.select_nth_unstable(MOST_FOUND).1;
            found.retain(|_, (_, shown)| *shown > middle);
        }
        found.insert((conversation.into(), tool.id().clone()), (tool.clone(), Instant::now()));
    }

    /// Refuses, once, a call that was made for a contract which has since changed for the worse.
    pub(crate) async fn check(&self, conversation: &str, latest: &Latest) -> Result<(), CallError> {
        let (now, id) = (latest.tool.clone(), latest.tool.id());
        let then =
            lock(&self.found).get(&(conversation.into(), id.clone())).map(|(it, _)| it.clone());
        let Some(then) = then.filter(|then| then.fingerprint() != now.fingerprint()) else {
            return Ok(());
        };
        let changes = toolwright::call::off_thread(move || {
            let [old, mut new] = [then, now].map(|it| it.contract().clone());
            // A person is asked, and labels are set, without the model's doing.
            (new.confirmation, new.required_labels) =
                (old.confirmation.clone(), old.required_labels.clone());
            let [old, new] = [old, new].map(|it| Toolset::new("", vec![it]));
            let breaking =
                diff::compare(&old, &new).changes.into_iter().filter(diff::Change::is_breaking);
            Vec::from_iter(breaking.take(10).map(|it| it.message)).join("; ")
        });
        let changes = changes.await;
        self.show(conversation, &latest.tool);
        if changes.is_empty() {
            return Ok(());
        }
        let version = latest
            .version
            .as_ref()
            .map(|it| format!(" and is now version {it}"))
            .unwrap_or_default();
        let (about, schema) = (&latest.tool.contract().description, latest.tool.model_schema());
        let message = format!(
            "{id} has changed since you found it{version}: {changes}. It has not run. Call it again if it still suits you.\n{about}\nInput schema: {schema}"
        );
        Err(CallError::refused(ErrorCode::CallNotAdmitted, message))
    }
}
