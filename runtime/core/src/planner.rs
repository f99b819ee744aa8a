//! The part of an agent that decides.

use std::sync::Arc;

use crate::{BoxError, Catalog, Labels, Message, Progress, Turn, async_trait};

/// Decides an agent's next turn, usually by asking a model.
#[async_trait]
pub trait Planner: Send + Sync + 'static {
    /// Gives calls to make, or the answer. The future is dropped if the run is cancelled or its
    /// time is up. An error ends the run as [`RunErrorKind::Planner`](crate::RunErrorKind::Planner).
    async fn plan(&self, step: Step<'_>) -> Result<Turn, BoxError>;
}

#[async_trait]
impl<P: Planner + ?Sized> Planner for Arc<P> {
    async fn plan(&self, step: Step<'_>) -> Result<Turn, BoxError> {
        (**self).plan(step).await
    }
}

/// Everything that one decision is made from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step<'a> {
    /// The agent's instructions, or the run's own.
    pub instructions: &'a str,
    /// In a run that answers a published agent's call: the configuration that it names.
    pub configuration: Option<&'a str>,
    /// The history so far.
    pub messages: &'a [Message],
    /// The run's labels.
    pub labels: &'a Labels,
    /// The tools that this step may call. It does not change during the step.
    pub catalog: Catalog,
    /// The call budget is spent, so any call now fails the run.
    pub answer_only: bool,
    /// If the answer must be JSON: its schema.
    pub answer_schema: Option<&'a serde_json::Value>,
    /// Where to report text and searches as they happen.
    pub progress: Progress,
}
