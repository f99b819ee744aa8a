//! The planner that leaves every decision to a model.

use toolwright::{BoxError, Planner, Step, Turn, async_trait};

use crate::{ModelClass, Models, Request, Takes, keep_recent_turns};

/// Asks a model for each turn. It fails with a [`ModelError`](crate::ModelError).
#[derive(Clone, Debug)]
pub struct ModelPlanner {
    models: Models,
    max_output_tokens: u32,
    class: ModelClass,
    max_rounds: Option<u32>,
    recent_turns: Option<usize>,
    takes: Takes,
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
        Ok(self.models.respond(self.class, request).await?)
    }
}
