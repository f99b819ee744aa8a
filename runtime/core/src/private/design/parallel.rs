//! Spreads work over the cores. `cargo xtask gen` runs unoptimised, so this halves a long wait.

use std::sync::Mutex;

/// `items.iter().map(work).collect()`, on several threads.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    let drain = || std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item)));
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
    std::thread::scope(|scope| {
        for _ in 1..threads {
            // Unoptimised parsers use deep stacks. If no thread can be had, this one does the work.
            drop(std::thread::Builder::new().stack_size(16 << 20).spawn_scoped(scope, drain));
        }
        drain();
    });
    results.into_iter().flatten().collect()
}
