//! The tool that a model meant by an id that no tool has.

use toolwright::ToolId;
use toolwright_contract::selection::nearest;

use crate::source::Source;

/// What models write between a toolset and a tool, besides `_`.
const SEPARATORS: [char; 3] = ['.', '/', ':'];
const MOST_BYTES: usize = 256;
/// How many hits of a search say which toolsets to look in.
const HITS: usize = 3;

/// Looks in the toolset that `wrong` names, and then in those that a search for it finds.
pub async fn meant(source: &impl Source, wrong: &str) -> Option<ToolId> {
    let wrong = &wrong[..wrong.floor_char_boundary(MOST_BYTES)];
    let (named, rest) =
        wrong.split_once('.').or(wrong.split_once(SEPARATORS)).unwrap_or(("", wrong));
    let name_in = |toolset: &str| {
        wrong.strip_prefix(toolset)?.strip_prefix(|it| it == '_' || SEPARATORS.contains(&it))
    };
    let hits = source.search(&wrong.replace(SEPARATORS, " "), HITS).await.unwrap_or_default().tools;
    let mut toolsets = vec![named];
    toolsets.extend(hits.iter().take(HITS).map(ToolId::toolset));
    toolsets.sort_by_key(|toolset| name_in(toolset).is_none());
    toolsets.dedup();
    for toolset in toolsets.into_iter().filter(|it| !it.is_empty()) {
        let tools = source.latest(toolset, &|_| true).await.unwrap_or_default();
        let offered = tools.iter().filter(|it| it.is_offered).map(|it| it.tool.id().name());
        let offered = Vec::from_iter(offered);
        // A tool's own name may begin with its toolset's, as `git_status` does.
        let whole = || nearest(&offered, &wrong.replace(SEPARATORS, "_"));
        if let Some(name) = nearest(&offered, name_in(toolset).unwrap_or(rest)).or_else(whole) {
            return Some(ToolId::new(toolset, name));
        }
    }
    None
}
