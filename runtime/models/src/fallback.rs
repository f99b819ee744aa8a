//! A second model, for when the first is out of reach.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use toolwright::{EventKind, Progress, Turn, async_trait};

use crate::{Model, ModelError, Request};

/// Gives every model [`or`](Self::or).
pub trait Or: Model + Sized {
    /// Asks `backup` after a transient failure of this model, unless that has already shown text.
    fn or<B: Model>(self, backup: B) -> Fallback<Self, B> {
        Fallback(self, backup)
    }
}

impl<M: Model> Or for M {}

/// A model with a backup. Each turn begins with the first.
#[derive(Clone, Debug)]
pub struct Fallback<A, B>(A, B);

#[async_trait]
impl<A: Model, B: Model> Model for Fallback<A, B> {
    async fn respond(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        let has_shown = Arc::new(AtomicBool::new(false));
        let (noted, listener) = (has_shown.clone(), request.progress.clone());
        let progress = Progress::new(move |event| {
            noted.fetch_or(matches!(event, EventKind::Text { .. }), Ordering::Relaxed);
            listener.report(|| event);
        });
        match self.0.respond(Request { progress, ..request.clone() }).await {
            Err(error) if error.is_transient() && !has_shown.load(Ordering::Relaxed) => {
                request
                    .progress
                    .notice("fallback", format_args!("the backup model is asked, since {error}"));
                self.1.respond(request).await
            }
            outcome => outcome,
        }
    }

    fn can_search(&self) -> bool {
        self.0.can_search() && self.1.can_search()
    }
}
