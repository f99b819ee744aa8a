//! The async runtime of one command.

use crate::error::Error;

/// Runs a command's work. What is still blocked at its end, such as a read of the input, is left.
pub fn block_on<T>(work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let done = runtime.block_on(work);
    runtime.shutdown_timeout(std::time::Duration::from_millis(100));
    done
}
