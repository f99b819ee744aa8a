//! The budget of the validation that is running on this thread. A validator cannot be interrupted,
//! so the value that it reads does the counting: see `node`.

use std::{
    cell::{Cell, RefCell},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::Arc,
};

use super::cost::Shape;

/// How far past its budget a validation may go while it winds down.
const OVERDRAFT: i64 = 1 << 23;
const OVERDRAFT_OF_ERRORS: i64 = 8;

/// What one pass over a value may spend. A step is about the work of reading one byte.
#[derive(Clone)]
pub(super) struct Budget {
    pub steps: i64,
    pub errors: i64,
    /// What it costs to reach a value, on top of looking at it.
    pub visit: usize,
    /// The patterns that an object's keys may be matched against.
    pub key_patterns: Option<Arc<[Shape]>>,
    /// Reads a number that lies between two floats as the farther one.
    pub rounds_away: bool,
}

/// How a pass went.
pub(super) struct Reading {
    pub is_out_of_steps: bool,
    pub is_out_of_errors: bool,
    pub has_rounded: bool,
}

struct Meter {
    steps: Cell<i64>,
    errors: Cell<i64>,
    visit: Cell<usize>,
    least_errors: Cell<i64>,
    has_key_patterns: Cell<bool>,
    rounds_away: Cell<bool>,
    has_rounded: Cell<bool>,
}

thread_local! {
    static METER: Meter = const { Meter {
        steps: Cell::new(0),
        errors: Cell::new(0),
        visit: Cell::new(0),
        least_errors: Cell::new(0),
        has_key_patterns: Cell::new(false),
        rounds_away: Cell::new(false),
        has_rounded: Cell::new(false),
    } };
    static KEY_PATTERNS: RefCell<Option<Arc<[Shape]>>> = const { RefCell::new(None) };
}

/// Runs one pass. It gives nothing if it had to be stopped by force.
pub(super) fn run<T>(budget: &Budget, pass: impl FnOnce() -> T) -> (Option<T>, Reading) {
    METER.with(|meter| {
        meter.steps.set(budget.steps);
        meter.errors.set(budget.errors);
        meter.visit.set(budget.visit);
        meter.least_errors.set(-budget.errors * OVERDRAFT_OF_ERRORS);
        meter.has_key_patterns.set(budget.key_patterns.is_some());
        meter.rounds_away.set(budget.rounds_away);
        meter.has_rounded.set(false);
        if budget.key_patterns.is_some() {
            KEY_PATTERNS.set(budget.key_patterns.clone());
        }
        let result = catch_unwind(AssertUnwindSafe(pass)).ok();
        let reading = Reading {
            is_out_of_steps: meter.steps.get() < 0 || result.is_none(),
            is_out_of_errors: meter.errors.get() < 0,
            has_rounded: meter.has_rounded.get(),
        };
        (result, reading)
    })
}

/// Whether the work may be done. After a no, the value looks empty, so the validator soon ends.
#[inline]
pub(super) fn spend(steps: usize) -> bool {
    METER.with(|meter| {
        let before = meter.steps.get();
        let asked = i64::try_from(steps).unwrap_or(i64::MAX);
        // Work that is refused is not done, so it counts little against the overdraft.
        let left = if asked <= before { before - asked } else { before.min(0) - asked.clamp(1, 8) };
        meter.steps.set(left);
        if left < -OVERDRAFT {
            stop();
        }
        left >= 0 && meter.errors.get() >= 0
    })
}

#[inline]
pub(super) fn spend_on_visit(steps: usize) -> bool {
    spend(steps + METER.with(|meter| meter.visit.get()))
}

pub(super) fn spend_on_error() {
    METER.with(|meter| {
        meter.errors.set(meter.errors.get() - 1);
        if meter.errors.get() < meter.least_errors.get() {
            stop();
        }
    });
}

#[inline]
pub(super) fn spend_on_key(length: usize) -> bool {
    !METER.with(|meter| meter.has_key_patterns.get())
        || KEY_PATTERNS.with_borrow(|patterns| {
            patterns.iter().flat_map(|all| all.iter()).all(|it| spend(it.cost_of_key(length)))
        })
}

/// Notes a number between two floats, and says whether to read it as the farther one.
pub(super) fn rounds_away() -> bool {
    METER.with(|meter| {
        meter.has_rounded.set(true);
        meter.rounds_away.get()
    })
}

/// References can multiply without end on even an empty value. This calls no panic hook.
#[cold]
fn stop() {
    if cfg!(panic = "unwind") {
        resume_unwind(Box::new(()));
    }
}
