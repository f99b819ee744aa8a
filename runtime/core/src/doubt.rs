//! What `?` makes of an error in a handler.

use crate::{
    call::{CallError, ToolError},
    chain::ChainError,
    error::{RunError, RunErrorKind},
};

impl<E: std::error::Error + 'static> From<E> for ToolError {
    fn from(error: E) -> Self {
        let error: &(dyn std::error::Error + 'static) = &error;
        let causes = || std::iter::successors(Some(error), |error| error.source());
        let cause = causes().map(ToString::to_string).collect::<Vec<_>>().join(": ");
        if causes().any(leaves_doubt) {
            Self::outcome_unknown(cause)
        } else {
            Self::internal(cause)
        }
    }
}

/// A handler that calls a tool, a chain or an agent is as unsure as that left it.
fn leaves_doubt(error: &(dyn std::error::Error + 'static)) -> bool {
    let step = error.downcast_ref().map(|chain: &ChainError| &*chain.error);
    let run = error.downcast_ref().map(|run: &RunError| &run.kind);
    error.downcast_ref().or(step).is_some_and(CallError::is_unsettled)
        || matches!(run, Some(RunErrorKind::OutcomeUnknown { .. }))
}
