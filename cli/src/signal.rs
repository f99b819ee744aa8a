//! The request to stop: Ctrl-C, or SIGTERM where there is one.

use std::io;

#[cfg(unix)]
pub fn stop() -> io::Result<impl Future> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub fn stop() -> io::Result<impl Future> {
    Ok(tokio::signal::ctrl_c())
}
