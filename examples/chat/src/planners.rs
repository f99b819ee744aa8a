//! A planner that needs no model and no key.

use serde_json::json;
use toolwright::{BoxError, Message, Planner, Step, ToolCall, Turn, async_trait};

/// Searches with the user's message, gives its last word to the best hit, and repeats the result.
pub struct BestHit;

#[async_trait]
impl Planner for BestHit {
    async fn plan(&self, step: Step<'_>) -> Result<Turn, BoxError> {
        let answer = match step.messages.last() {
            Some(Message::User { text, .. }) => {
                let found = step.catalog.search(text, 5).await?;
                step.progress.searched(text, found.iter().map(|tool| tool.id().clone()));
                if let Some(best) = found.first() {
                    let field = best.model_schema()["required"][0].as_str().unwrap_or_default();
                    let word = text.split_whitespace().last().unwrap_or_default();
                    let arguments = json!({field: word.trim_matches(['.', '?'])});
                    return Ok(Turn::calls([ToolCall::new(best.id().clone(), arguments)]));
                }
                "No tool matches that.".into()
            }
            Some(Message::Tool(result)) => result.for_model(ToString::to_string),
            _ => return Err("the script has nothing to answer".into()),
        };
        step.progress.text(&answer);
        Ok(Turn::answer(answer))
    }
}
