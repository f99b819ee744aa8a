//! The planner that leaves every decision to a model.

use toolwright::{BoxError, Planner, Step, Turn, async_trait};

use crate::{
    ModelClass, ModelError, Models, Request, Takes,
    compaction::{BYTES_A_TOKEN, View, preamble},
    keep_recent_turns,
};

/// In fewer bytes no summary says anything.
const LEAST_ROOM: usize = 2000;

/// Asks a model for each turn. It fails with a [`ModelError`].
#[derive(Clone, Debug)]
pub struct ModelPlanner {
    models: Models,
    max_output_tokens: u32,
    class: ModelClass,
    max_rounds: Option<u32>,
    recent_turns: Option<usize>,
    takes: Takes,
    max_context: u32,
}

impl ModelPlanner {
    /// A planner over one model, or over [`Models`]. Each step may write `max_output_tokens`.
    pub fn new(models: impl Into<Models>, max_output_tokens: u32) -> Self {
        let (models, class) = (models.into(), ModelClass::Default);
        Self {
            models,
            max_output_tokens,
            class,
            max_rounds: None,
            recent_turns: None,
            takes: Takes::default(),
            max_context: 128_000,
        }
    }

    /// Asks the model of this class.
    #[must_use]
    pub fn class(self, class: ModelClass) -> Self {
        Self { class, ..self }
    }

    /// Says which files the model takes, which saves the request that would find it out.
    #[must_use]
    pub fn takes(self, takes: Takes) -> Self {
        Self { takes, ..self }
    }

    /// Keeps each request under this many tokens, 128,000 by default, by having the model summarise
    /// older turns. A token is taken to be three bytes. The run's history stays whole.
    #[must_use]
    pub fn max_context(self, tokens: u32) -> Self {
        Self { max_context: tokens, ..self }
    }

    /// Sets [`Request::max_rounds`].
    #[must_use]
    pub fn max_rounds(self, rounds: u32) -> Self {
        Self { max_rounds: Some(rounds), ..self }
    }

    /// Shows the model only the last `turns` exchanges, the present one among them. The run's
    /// history stays whole.
    #[must_use]
    pub fn keep_recent_turns(self, turns: usize) -> Self {
        Self { recent_turns: Some(turns.max(1)), ..self }
    }
}

#[async_trait]
impl Planner for ModelPlanner {
    async fn plan(&self, step: Step<'_>) -> Result<Turn, BoxError> {
        let mut request = Request::for_step(&step, self.max_output_tokens);
        request.max_rounds = self.max_rounds.unwrap_or(request.max_rounds);
        request.takes = self.takes;
        if let Some(turns) = self.recent_turns {
            request.messages = keep_recent_turns(step.messages, turns);
        }
        let Self { models, class, .. } = self;
        // A fifth is left for what a search adds.
        let most = self.max_context as usize * BYTES_A_TOKEN / 5 * 4;
        let (room, mut view) =
            (most.saturating_sub(preamble(&request)).max(LEAST_ROOM), View::of(request.messages));
        if view.bytes() > room {
            view.compact(room, models, *class, &request).await?;
        }
        let mut turn =
            models.respond(*class, Request { messages: &view.messages(), ..request.clone() }).await;
        if turn.as_ref().is_err_and(ModelError::is_too_long)
            && view.compact((view.bytes() / 2).max(LEAST_ROOM), models, *class, &request).await?
        {
            turn = models.respond(*class, Request { messages: &view.messages(), ..request }).await;
        }
        Ok(view.leave_in(turn?))
    }
}
