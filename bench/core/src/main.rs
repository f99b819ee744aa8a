//! Calls, runs, the generator and builds. An argument picks one of `runs`, `calls`, `generator` and `builds`.

mod builds;
mod calls;
mod generator;
mod runs;

use std::time::{Duration, Instant};

use toolwright::BoxError;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), BoxError> {
    let is_wanted = |part| std::env::args().nth(1).is_none_or(|only| only == part);
    // First, since it reads the process's peak memory.
    if is_wanted("runs") {
        runs::measure().await?;
    }
    if is_wanted("calls") {
        calls::measure().await?;
    }
    if is_wanted("generator") {
        generator::measure();
    }
    if is_wanted("builds") {
        builds::measure()?;
    }
    Ok(())
}

/// The mean time of `work` in the best of 15 rounds, which another process disturbs least.
async fn best<T>(repeats: u32, work: impl AsyncFn() -> T) -> Duration {
    let mut best = Duration::MAX;
    for _ in 0..15 {
        let start = Instant::now();
        for _ in 0..repeats {
            std::hint::black_box(work().await);
        }
        best = best.min(start.elapsed() / repeats);
    }
    best
}
