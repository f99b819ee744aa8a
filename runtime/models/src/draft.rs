//! One turn in the making, over as many requests as its searches take.

use std::{collections::HashSet, sync::Arc};

use serde_json::{Value, json};
use toolwright::{Json, ToolCall, Turn};
use toolwright_contract::fingerprint;

use crate::{
    Endpoint, ModelError, Request,
    definitions::{Definition, Definitions},
    history::tool_named,
    http::{Post, Reply},
    record::{Ids, Record},
};

pub(crate) struct Draft<'a> {
    request: &'a Request<'a>,
    definitions: &'a Definitions,
    turn: Turn,
    rounds: u32,
    ids: Ids,
    /// The id and the fingerprint of each call in this round.
    seen: HashSet<(String, String)>,
    has_shown: bool,
    /// Whether the last reply had neither a call nor an answer.
    pub was_empty: bool,
}

impl<'a> Draft<'a> {
    pub fn new(request: &'a Request<'a>, definitions: &'a Definitions, ids: Ids) -> Self {
        let (turn, rounds, seen, has_shown, was_empty) = Default::default();
        Self { request, definitions, turn, rounds, ids, seen, has_shown, was_empty }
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
        self.seen.clear();
        Ok(left)
    }

    /// Sends a round's request, shows the reply's text, and counts its usage.
    pub async fn ask<R: Reply>(
        &mut self,
        endpoint: &Endpoint,
        post: Post<'_>,
    ) -> Result<R, ModelError> {
        let progress = &self.request.progress;
        let mut gap = self.has_shown.then_some("\n\n");
        let mut show = |piece: &str| {
            gap.take().into_iter().chain([piece]).for_each(|piece| progress.text(piece));
            self.has_shown = true;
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

    /// The id under which to keep a call or a search. None if the reply has had this very call.
    pub fn admit(&mut self, id: &str, name: &str, arguments: &str) -> Option<String> {
        self.was_empty = false;
        let call = (id.into(), fingerprint::of_call(name, &Json::from_text(arguments)));
        (id.is_empty() || self.seen.insert(call)).then(|| self.ids.take(id))
    }

    /// Lets one reply with neither a call nor an answer pass, so that the model is asked again.
    pub fn pass_over_empty(&mut self) -> Result<(), ModelError> {
        match std::mem::replace(&mut self.was_empty, true) {
            true => Err(self.stopped("it gave an empty reply twice")),
            false => Ok(()),
        }
    }

    /// Adds a call, with the provider's name and arguments turned back into the contract's.
    pub fn call(&mut self, id: &str, name: &str, arguments: &str) {
        let (tool, mut arguments) = (tool_named(self.request, name), Json::from_text(arguments));
        if let Some(offered) = self.request.catalog.get(&tool) {
            arguments = self.definitions.of(offered).form.restore(arguments);
        }
        self.turn.calls.push(ToolCall::new(tool, arguments).with_id(id));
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

    pub fn finish<R: Record>(mut self, mut record: R) -> Turn {
        self.turn.text =
            if self.has_calls() { record.texts().join("\n\n") } else { record.answer() };
        record.tidy();
        self.turn.metadata.insert(R::KEY.into(), json!(record));
        self.turn
    }
}
