//! An MCP server in front of any [`Source`] of tools. Whatever their number, it lists two: one that
//! searches and one that calls.
//!
//! ```no_run
//! # async fn example() -> Result<(), toolwright::BoxError> {
//! let registry = toolwright_client::Client::new("http://127.0.0.1:7700", "tw_...")?;
//! toolwright_gateway::Gateway::default().serve_stdio(registry).await?;
//! # Ok(()) }
//! ```

mod callers;
#[cfg(feature = "servers")]
#[doc(hidden)]
pub mod hosted;
mod misspelt;
#[doc(hidden)]
pub mod registry;
mod relay;
mod retries;
#[cfg(feature = "servers")]
#[doc(hidden)]
pub mod servers;
mod settings;
mod source;
mod view;

use std::sync::Arc;

#[doc(hidden)]
pub use callers::{Callers, Memory};
pub use settings::Gateway;
pub use source::{Hits, Latest, Source, Wanted};
use tokio_util::sync::CancellationToken;
pub use toolwright_mcp::front::Answer;
use toolwright_mcp::front::{Front, Tools};

impl Gateway {
    /// Serves a source, such as a registry's client, on standard input and output, until the MCP
    /// client closes them.
    pub async fn serve_stdio(self, source: impl Source) -> Result<(), toolwright_mcp::Error> {
        front(CancellationToken::new()).serve_stdio(self.over(source, Arc::default(), "")).await
    }

    /// What one caller is offered.
    #[doc(hidden)]
    pub fn over(
        self,
        source: impl Source,
        memory: Arc<Memory>,
        conversation: &str,
    ) -> Arc<dyn Tools> {
        Arc::new(view::View {
            source: source.into(),
            settings: self,
            memory,
            conversation: conversation.into(),
        })
    }
}

/// The server for any number of callers. `closing` ends their streams.
#[doc(hidden)]
pub fn front(closing: CancellationToken) -> Front {
    Front::new("toolwright", None, true, closing)
}
