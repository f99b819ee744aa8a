//! Anthropic's Messages API, direct and through Bedrock's InvokeModel.

mod record;
mod reply;
mod tools;
mod transcript;

use std::{collections::HashMap, sync::Arc};

use serde_json::{Value, json};
use toolwright::{Turn, async_trait};
use toolwright_contract::dialect::{Dialect, search_tool, wire_name};

pub use self::tools::ToolChanges;
use self::{
    record::{Block, Change, Record},
    reply::Answer,
    tools::Tools,
    transcript::{Transcript, cache_marker, pending_searches},
};
use crate::{
    Endpoint, Model, ModelError, Request, ToolChoice,
    adapter::{self, Adapter},
    definitions::{Definition, Definitions, NO_HITS},
    draft::Draft,
    history::{self, Entry, tool_named},
    http::{Body, Post},
    portable,
};

/// Who answers Claude's searches. Except with `Portable`, the provider is sent every permitted definition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AnthropicSearch {
    /// The provider, by regular expression.
    #[default]
    Regex,
    /// The provider, by its BM25. Bedrock is reported to lack it.
    Bm25,
    /// We do, by the catalog's ranking. Each search costs one more request.
    Ranked,
    /// We do, and add the hits to the request's tools. This is for other makers' servers, which
    /// show the model every tool that they are sent.
    Portable,
}

/// A Claude model. Deferred tools need Claude 4.5 or later.
#[derive(Clone, Debug)]
pub struct Anthropic {
    endpoint: Endpoint,
    model: String,
    version: String,
    search: AnthropicSearch,
    takes: ToolChanges,
    caches: bool,
    definitions: Definitions,
    parameters: Body,
}

impl Anthropic {
    /// The model of this id, at Anthropic or on Bedrock.
    pub fn new(endpoint: Endpoint, model: impl Into<String>) -> Self {
        Self {
            endpoint,
            model: model.into(),
            version: "2026-10-21".into(),
            search: AnthropicSearch::default(),
            takes: ToolChanges::default(),
            caches: true,
            definitions: Definitions::new(Dialect::Anthropic),
            parameters: Body::default(),
        }
    }

    /// Sets who answers searches.
    #[must_use]
    pub fn search(self, search: AnthropicSearch) -> Self {
        Self { search, ..self }
    }

    /// Says which changes to its tools the model takes.
    #[must_use]
    pub fn tool_changes(self, takes: ToolChanges) -> Self {
        let most = if self.endpoint.is_bedrock() { ToolChanges::ByReference } else { takes };
        Self { takes: takes.min(most), ..self }
    }

    /// Whether the tools, the instructions and the history are marked for caching, as by default.
    #[must_use]
    pub fn prompt_caching(self, caches: bool) -> Self {
        Self { caches, ..self }
    }

    /// Sets the API version. On Bedrock, models before Claude 4.7 need `bedrock-2023-05-31`.
    #[must_use]
    pub fn version(self, version: impl Into<String>) -> Self {
        Self { version: version.into(), ..self }
    }

    /// Adds a field to every request, such as `thinking`. The adapter's own fields win.
    #[must_use]
    pub fn parameter(mut self, name: &str, value: Value) -> Self {
        self.parameters.set(name, value);
        self
    }

    fn search_tool(&self) -> Value {
        let name = match self.search {
            AnthropicSearch::Regex => "tool_search_tool_regex",
            AnthropicSearch::Bm25 => "tool_search_tool_bm25",
            AnthropicSearch::Ranked | AnthropicSearch::Portable => {
                return search_tool::ordinary("input_schema");
            }
        };
        let date = if self.endpoint.is_bedrock() { "" } else { "_20251119" };
        json!({"type": format!("{name}{date}"), "name": name})
    }

    /// All that the model reads before the messages.
    fn context(&self, request: &Request<'_>, tools: &Tools, search_tool: &Value) -> Body {
        let mut body = request.body(&self.parameters);
        if !request.instructions.trim().is_empty() {
            let mut system = json!({"type": "text", "text": request.instructions});
            if self.caches {
                system["cache_control"] = cache_marker();
            }
            body.set("system", [system]);
        }
        let declarations = tools.declarations(request, search_tool, self.caches);
        if !declarations.is_empty() {
            body.set("tools", declarations);
            match &request.tool_choice {
                ToolChoice::Auto => {}
                ToolChoice::None => body.set("tool_choice", json!({"type": "none"})),
                ToolChoice::Required => body.set("tool_choice", json!({"type": "any"})),
                ToolChoice::Tool(id) => {
                    body.set("tool_choice", json!({"type": "tool", "name": wire_name(id)}))
                }
            }
        }
        body
    }

    /// Turns on what the request needs, and gives the betas to ask for.
    fn betas(&self, tools: &Tools, transcript: &Transcript, body: &mut Body) -> Vec<&'static str> {
        let mut betas = Vec::new();
        let is_searching = tools.deferred() > 0 || tools.has_searched;
        betas.extend(
            (self.endpoint.is_bedrock() && is_searching).then_some("tool-search-tool-2025-10-19"),
        );
        betas.extend(
            (self.endpoint.is_bedrock() && tools.has_examples())
                .then_some("tool-examples-2025-10-29"),
        );
        betas.extend(transcript.has_changes.then_some(match self.takes {
            ToolChanges::Inline => "inline-tools-2026-09-15",
            _ => "mid-conversation-tool-changes-2026-07-01",
        }));
        let given = body.get("thinking").and_then(|text| serde_json::from_str(text).ok());
        let mut thinking = given.filter(Value::is_object).unwrap_or(json!({"type": "adaptive"}));
        if transcript.has_stale_thinking && thinking["type"] != "disabled" {
            thinking["block_binding"] = json!({"prefix_mismatch_behavior": "drop_block"});
            body.set("thinking", thinking);
            betas.push("thinking-binding-controls-2026-08-01");
        }
        betas
    }

    /// The path and the headers. Bedrock has the model in the path, and the headers in the body.
    fn address(&self, betas: &[&str], body: &mut Body) -> (Vec<&str>, Vec<(&'static str, String)>) {
        if self.endpoint.is_bedrock() {
            body.set("anthropic_version", &self.version);
            if !betas.is_empty() {
                body.set("anthropic_beta", betas);
            }
            let action =
                if self.endpoint.streams { "invoke-with-response-stream" } else { "invoke" };
            return (vec!["model", &self.model, action], Vec::new());
        }
        body.set("model", &self.model);
        body.set("stream", self.endpoint.streams);
        let mut headers = vec![("anthropic-version", self.version.clone())];
        headers.extend((!betas.is_empty()).then(|| ("anthropic-beta", betas.join(","))));
        (vec!["messages"], headers)
    }
}

impl Adapter for Anthropic {
    fn names(&self) -> [&str; 2] {
        [if self.endpoint.is_bedrock() { "aws.bedrock" } else { "anthropic" }, &self.model]
    }

    /// Claude refuses bounds and recursion there.
    fn format(&self, schema: &Value, _: bool) -> Option<(&'static str, Value)> {
        const TAKEN: [&str; 10] = [
            "type",
            "properties",
            "required",
            "additionalProperties",
            "items",
            "enum",
            "const",
            "anyOf",
            "description",
            "title",
        ];
        let mut is_taken = self.search != AnthropicSearch::Portable && !self.endpoint.is_bedrock();
        toolwright_contract::schema::walk(schema, &mut |at| {
            is_taken &= at.as_object().is_none_or(|it| it.keys().all(|key| TAKEN.contains(&&**key)))
        });
        is_taken.then(|| {
            ("output_config", json!({"format": {"type": "json_schema", "schema": schema}}))
        })
    }

    async fn converse(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        let search_tool = self.search_tool();
        let (mut history, ids) = history::read(&request, &self.definitions)?;
        let mut searches =
            pending_searches(&mut history, search_tool["name"].as_str().unwrap_or_default());
        let (is_portable, mut used) = (self.search == AnthropicSearch::Portable, Vec::new());
        for entry in &mut history {
            let Entry::Own(record) = entry else { continue };
            used.extend(
                record
                    .found
                    .iter()
                    .cloned()
                    .chain(record.blocks.iter().flat_map(Block::names).map(String::from)),
            );
            // Only another maker's server leaves thinking unsigned, or takes it so.
            record.blocks.retain(|it| {
                is_portable || it.kind() != "thinking" || !it.get("signature").is_empty()
            });
        }
        let mut tools = match is_portable {
            true => Tools::portable(&request, &used, &self.definitions)?,
            false => Tools::new(&request, &history, &self.definitions, self.takes)?,
        };
        let mut body = self.context(&request, &tools, &search_tool);
        let context = ["tools", "system"].map(|key| body.get(key).unwrap_or_default());
        let mut transcript = Transcript::replay(context, &history);
        let mut record = Record { prefix: transcript.prefix(), ..Record::default() };
        if self.takes != ToolChanges::None {
            record.shown = tools.first_shown(&request, &self.definitions);
        }
        // Nothing may come between a search and its result, so changes wait for the next turn.
        if searches.is_empty() {
            record.changes.clone_from(&tools.changes);
            transcript.announce(&record.changes);
        }
        if transcript.has_stale_thinking && transcript.has_new_prefix {
            let message = "the tools, the instructions or the history changed, so the provider may drop earlier thinking";
            request.progress.notice("reasoning_invalidated", message);
        }
        let betas = self.betas(&tools, &transcript, &mut body);
        let (path, headers) = self.address(&betas, &mut body);
        let mut draft = Draft::new(&request, &self.definitions, ids);
        loop {
            body.set("max_tokens", draft.next_round(1)?);
            body.set("messages", transcript.messages(self.caches));
            let post = Post { path: &path, headers: &headers, body: &body };
            let answer: Answer = draft.ask(&self.endpoint, post).await?;
            let is_paused = match answer.stop_reason.as_str() {
                "end_turn" | "tool_use" | "stop_sequence" => false,
                "pause_turn" => true,
                "max_tokens" => return Err(draft.budget_spent()),
                reason => return Err(draft.stopped(reason)),
            };
            if answer.dropped > 0 {
                let message =
                    format_args!("the provider dropped {} thinking blocks", answer.dropped);
                request.progress.notice("reasoning_dropped", message);
            }
            let mut blocks = answer.blocks;
            blocks.retain_mut(|block| {
                let is_call = block.kind() == "tool_use";
                !is_call
                    || draft
                        .admit(block.get("id"), block.get("name"), block.get("input"))
                        .map(|id| block.0["id"] = id.into())
                        .is_some()
            });
            let has_answer =
                answer.stop_reason != "tool_use" && !record::answer(&blocks).trim().is_empty();
            if !(is_paused || has_answer || blocks.iter().any(|block| block.kind() == "tool_use")) {
                draft.pass_over_empty()?;
                continue;
            }
            let found = is_portable.then_some(&mut record.found);
            let results = act_on(&blocks, &request, &mut searches, found, &mut draft).await?;
            let is_last = draft.has_calls() || (results.is_empty() && !is_paused);
            blocks.extend(results);
            record::tidy(&mut blocks);
            transcript.extend(&blocks);
            record.blocks.extend(blocks);
            if is_last {
                break;
            }
            if is_portable {
                tools = Tools::portable(
                    &request,
                    &[&used[..], &record.found].concat(),
                    &self.definitions,
                )?;
                body.set("tools", tools.declarations(&request, &search_tool, self.caches));
            }
        }
        let named = record
            .changes
            .iter()
            .map(Change::name)
            .chain(record.blocks.iter().flat_map(Block::names));
        record.definitions =
            named.filter_map(|name| Some((name.into(), tools.definition(name)?))).collect();
        Ok(draft.finish(record))
    }
}

#[async_trait]
impl Model for Anthropic {
    async fn respond(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        adapter::respond(self, request).await
    }

    fn can_search(&self) -> bool {
        true
    }
}

/// Takes a response's calls, reports its hosted searches, and gives the results of those that
/// are ours to answer. A portable search adds to `found`.
async fn act_on(
    blocks: &[Block],
    request: &Request<'_>,
    hosted: &mut HashMap<String, Block>,
    mut found: Option<&mut Vec<String>>,
    draft: &mut Draft<'_>,
) -> Result<Vec<Block>, ModelError> {
    let input =
        |block: &Block| serde_json::from_str::<Value>(block.get("input")).unwrap_or_default();
    let mut results = Vec::new();
    for block in blocks {
        match block.kind() {
            "tool_use" if block.get("name") == search_tool::NAME => {
                let content = match &mut found {
                    Some(found) => portable::answer(draft, block.get("input"), found).await?.into(),
                    None => references(&draft.search(&input(block)).await?),
                };
                results.push(transcript::result(block.get("id"), content, false));
            }
            "tool_use" => draft.call(block.get("id"), block.get("name"), block.get("input")),
            "server_tool_use" => drop(hosted.insert(block.get("id").into(), block.clone())),
            "tool_search_tool_result" => {
                let search = hosted.remove(block.get("tool_use_id"));
                let input = input(
                    &search.ok_or_else(|| ModelError::malformed("a result answers no search"))?,
                );
                let query =
                    input["pattern"].as_str().or(input["query"].as_str()).unwrap_or_default();
                request
                    .progress
                    .searched(query, block.references().map(|name| tool_named(request, name)));
                if let Some(code) = block.0["content"]["error_code"].as_str() {
                    request.progress.notice(
                        "search_failed",
                        format_args!("the provider's search failed: {code}"),
                    );
                }
            }
            _ => {}
        }
    }
    Ok(results)
}

fn references(found: &[Arc<Definition>]) -> Value {
    let each = found.iter().map(|it| json!({"type": "tool_reference", "tool_name": it.name}));
    if found.is_empty() { NO_HITS.into() } else { each.collect() }
}
