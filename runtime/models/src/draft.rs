//! One turn in the making, over as many requests as its searches take.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use toolwright::{Json, ToolCall, Turn};

use crate::{
    Endpoint, ModelError, Request,
    definitions::{Definition, Definitions},
    history::tool_named,
    http::{Post, Reply},
};

pub(crate) struct Draft<'a> {
    request: &'a Request<'a>,
    definitions: &'a Definitions,
    turn: Turn,
    rounds: u32,
}

impl<'a> Draft<'a> {
    pub fn new(request: &'a Request<'a>, definitions: &'a Definitions) -> Self {
        Self { request, definitions, turn: Turn::default(), rounds: 0 }
    }

    /// Begins a round, and gives the output tokens left for it. The provider takes no fewer than
    /// `floor`.
    pub fn next_round(&mut self, floor: u64) -> Result<u64, ModelError> {
        let left =
            u64::from(self.request.max_output_tokens).saturating_sub(self.turn.usage.output_tokens);
        if left < floor {
            return Err(self.budget_spent());
        }
        if self.rounds >= self.request.max_rounds {
            return Err(ModelError::TooManyRounds { rounds: self.rounds, usage: self.turn.usage });
        }
        self.rounds += 1;
        Ok(left)
    }

    /// Sends a round's request, and takes the reply's text and usage into the turn.
    pub async fn ask<R: Reply>(
        &mut self,
        endpoint: &Endpoint,
        post: Post<'_>,
    ) -> Result<R, ModelError> {
        let (progress, text) = (&self.request.progress, &mut self.turn.text);
        let mut gap = if text.is_empty() { "" } else { "\n\n" };
        let mut show = |piece: &str| {
            for piece in [std::mem::take(&mut gap), piece] {
                text.push_str(piece);
                progress.text(piece);
            }
        };
        let reply: R = endpoint.send(post, progress, &mut show).await?;
        self.turn.usage += reply.usage();
        Ok(reply)
    }

    /// Answers a search with our ranking. Arguments without a query find nothing.
    pub async fn search(&self, arguments: &Value) -> Result<Vec<Arc<Definition>>, ModelError> {
        let Some(query) = arguments["query"].as_str() else { return Ok(Vec::new()) };
        let Request { catalog, max_hits, progress, .. } = self.request;
        let found = catalog.search(query, *max_hits).await.map_err(ModelError::Ranker)?;
        progress.searched(query, found.iter().map(|tool| tool.id().clone()));
        Ok(found.iter().map(|tool| self.definitions.of(tool)).collect())
    }

    /// Adds a call, with the provider's name and arguments turned back into the contract's.
    pub fn call(&mut self, id: &str, name: &str, arguments: &str) -> Result<(), ModelError> {
        if id.is_empty() || self.turn.calls.iter().any(|call| call.id == id) {
            return Err(ModelError::malformed("a call's id is missing or repeated"));
        }
        let (tool, mut arguments) = (tool_named(self.request, name), Json::from_text(arguments));
        if let Some(offered) = self.request.catalog.get(&tool) {
            arguments = self.definitions.of(offered).form.restore(arguments);
        }
        self.turn.calls.push(ToolCall::new(tool, arguments).with_id(id));
        Ok(())
    }

    pub fn has_calls(&self) -> bool {
        !self.turn.calls.is_empty()
    }

    pub fn budget_spent(&self) -> ModelError {
        ModelError::BudgetSpent { usage: self.turn.usage }
    }

    pub fn stopped(&self, reason: &str) -> ModelError {
        ModelError::Stopped { reason: reason.chars().take(400).collect(), usage: self.turn.usage }
    }

    pub fn finish(mut self, key: &str, record: &impl Serialize) -> Turn {
        self.turn.metadata.insert(key.into(), json!(record));
        self.turn
    }
}
