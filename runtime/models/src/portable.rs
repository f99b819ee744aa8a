//! Search as an ordinary tool, for protocols and models that have none of their own.

use std::collections::HashSet;

use toolwright::ToolSpec;

use crate::{ModelError, Request, definitions::NO_HITS, draft::Draft};

/// OpenAI's limit on a request's tools, less the search tool.
const MOST_TOOLS: usize = 127;

pub(crate) const ADVICE: &str =
    "If no listed tool fits, call tool_search with keywords for the tool that you need.";

/// The eager tools, and as many as fit of those that were found or called, the newest before others.
pub(crate) fn offered<'a>(
    request: &Request<'a>,
    used: &[String],
) -> Result<Vec<&'a ToolSpec>, ModelError> {
    let mut seen = HashSet::new();
    let eager = request.catalog.eager().chain(request.forced()?);
    let mut tools = Vec::from_iter(eager.filter(|tool| seen.insert(tool.id())));
    let used = used.iter().filter_map(|name| request.catalog.by_wire_name(name));
    // With more eager tools than that, the server evidently has no such limit.
    let room =
        MOST_TOOLS.checked_sub(tools.len()).filter(|room| *room > 0).unwrap_or(request.max_hits);
    let newest = used.clone().rev().map(ToolSpec::id).filter(|id| seen.insert(id));
    let mut kept: HashSet<_> = newest.take(room).collect();
    // In the order of their first use, which keeps most of a cached prompt.
    tools.extend(used.filter(|tool| kept.remove(tool.id())));
    Ok(tools)
}

/// Searches, notes the hits as used, and gives what to tell the model.
pub(crate) async fn answer(
    draft: &Draft<'_>,
    arguments: &str,
    used: &mut Vec<String>,
) -> Result<String, ModelError> {
    let found = draft.search(&serde_json::from_str(arguments).unwrap_or_default()).await?;
    let names = Vec::from_iter(found.iter().map(|tool| tool.name.clone()));
    let list = names.join(", ");
    // A small model would otherwise repeat the search until its rounds are spent.
    let answer = match names.iter().all(|name| used.contains(name)) {
        true => format!("You have these tools already: {list}. Call one, or give your answer."),
        false => format!("These tools can be called now: {list}."),
    };
    used.extend(names);
    Ok(if found.is_empty() { NO_HITS.into() } else { answer })
}
