//! A planner for tests.

use std::{fmt, sync::Arc};

use crate::{BoxError, Json, Message, Planner, Step, ToolCall, ToolId, Turn, async_trait};

/// The key under which a turn records its place in the script.
const PLACE: &str = "scripted";

type Decide = dyn Fn(&Step<'_>) -> Turn + Send + Sync;

#[derive(Clone)]
enum Line {
    Decide(Arc<Decide>),
    Search { query: String, arguments: Json },
}

/// A planner that follows a script, a line for each step.
///
/// It keeps its place in the history and not in itself, so one script serves concurrent runs and
/// a run that resumes in another process. A finished script starts again with the next message.
#[derive(Clone, Default)]
pub struct ScriptedPlanner(Vec<Line>);

impl fmt::Debug for ScriptedPlanner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScriptedPlanner").field("steps", &self.0.len()).finish_non_exhaustive()
    }
}

impl ScriptedPlanner {
    /// An empty script.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a step that calls one tool.
    #[must_use]
    pub fn call(self, tool: impl Into<ToolId>, arguments: impl Into<Json>) -> Self {
        self.batch([(tool.into(), arguments.into())])
    }

    /// Adds a step that calls several tools at once.
    #[must_use]
    pub fn batch(
        self,
        calls: impl IntoIterator<Item = (impl Into<ToolId>, impl Into<Json>)>,
    ) -> Self {
        let calls: Vec<(ToolId, Json)> =
            calls.into_iter().map(|(tool, arguments)| (tool.into(), arguments.into())).collect();
        self.then(move |_| Turn::calls(calls.iter().cloned().map(|(t, a)| ToolCall::new(t, a))))
    }

    /// Adds a step that searches the deferred tools, and calls the best hit.
    #[must_use]
    pub fn search_and_call(mut self, query: impl Into<String>, arguments: impl Into<Json>) -> Self {
        self.0.push(Line::Search { query: query.into(), arguments: arguments.into() });
        self
    }

    /// Adds a step that answers.
    #[must_use]
    pub fn answer(self, text: impl Into<String>) -> Self {
        let text = text.into();
        self.then(move |_| Turn::answer(&text))
    }

    /// Adds a step that looks at the history or the catalog before it decides.
    #[must_use]
    pub fn then(mut self, decide: impl Fn(&Step<'_>) -> Turn + Send + Sync + 'static) -> Self {
        self.0.push(Line::Decide(Arc::new(decide)));
        self
    }

    fn place(&self, messages: &[Message]) -> usize {
        let last = messages.iter().rev().find_map(|message| match message {
            Message::Assistant(turn) => turn.metadata.get(PLACE)?.as_u64(),
            _ => None,
        });
        let next = last.map_or(0, |last| (last as usize).saturating_add(1));
        let is_new_request = matches!(messages.last(), Some(Message::User { .. }));
        if next >= self.0.len() && is_new_request { 0 } else { next }
    }
}

#[async_trait]
impl Planner for ScriptedPlanner {
    async fn plan(&self, step: Step<'_>) -> Result<Turn, BoxError> {
        let place = self.place(step.messages);
        let mut turn = match self.0.get(place) {
            None => {
                return Err(
                    format!("the script has no step {}; end it with an answer", place + 1).into()
                );
            }
            Some(Line::Decide(decide)) => decide(&step),
            Some(Line::Search { query, arguments }) => {
                let found = step.catalog.search(query, 5).await?;
                step.progress.searched(query, found.iter().map(|tool| tool.id().clone()));
                let best =
                    found.first().ok_or_else(|| format!("no deferred tool matches {query:?}"))?;
                Turn::calls([ToolCall::new(best.id().clone(), arguments.clone())])
            }
        };
        step.progress.text(&turn.text);
        turn.metadata.insert(PLACE.into(), place.into());
        Ok(turn)
    }
}
