//! Shows long work on standard error, if that is a terminal. Each clears itself when dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish};

pub fn bar(items: usize) -> ProgressBar {
    ProgressBar::new(items as u64).with_finish(ProgressFinish::AndClear)
}

/// For work whose length is not known.
pub fn during<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    let spinner = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
    let spinner = spinner.with_message(doing);
    spinner.enable_steady_tick(Duration::from_millis(120));
    work()
}
