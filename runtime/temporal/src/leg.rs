//! What passes from one execution of a run to the next, and to whoever follows it.

use std::{collections::BTreeMap, time::Duration};

use toolwright::{Event, RunErrorKind, engine::RunState, stored};

/// A run between two executions.
#[derive(Clone, Default)]
pub struct Leg {
    pub run: RunState,
    /// The child runs that wait. They have no execution until they go on.
    pub children: BTreeMap<String, Leg>,
    /// What stopped the run short of an end or a wait.
    pub error: Option<RunErrorKind>,
    /// The time that the caller has left.
    pub within: Duration,
    pub lacks_limits: bool,
    pub is_cancelled: bool,
    /// Only the length of the history lies between this leg and the one before.
    pub is_after_break: bool,
    pub lost_after: Duration,
    pub has_store: bool,
}

impl Leg {
    pub fn owner(&self) -> Option<&str> {
        self.has_store.then_some(&self.run.id)
    }
}

/// What a follower of the run is told.
#[derive(Clone)]
pub enum Entry {
    Event(Box<Event>),
    ChildStarted { id: String, execution: String },
    ChildEnded { id: String },
}

stored! {
    struct Leg {
        run: RunState,
        children: BTreeMap<String, Leg>,
        error: Option<RunErrorKind>,
        within: Duration,
        lacks_limits: bool,
        is_cancelled: bool,
        is_after_break: bool,
        lost_after: Duration,
        #[serde(default)]
        has_store: bool,
    }
}

stored! {
    enum Entry {
        Event(event: Box<Event>),
        ChildStarted { id: String, execution: String },
        ChildEnded { id: String },
    }
}
