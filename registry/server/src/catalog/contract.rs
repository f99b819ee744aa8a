//! A published contract, kept small: parsed schemas take ten times the room of their text.

use std::{collections::HashMap, sync::Mutex};

use toolwright::{ToolId, ToolSpec, ToolsetSpec};
use toolwright_client::api::{ApiError, Code};
use toolwright_contract::{
    Tool, Toolset,
    search::{Terms, likeness},
    selection::suggestion,
};

use crate::error::{Result, internal};

/// Between this many tools and twice as many stay compiled.
const COMPILED_TOOLS: usize = 2048;

#[derive(Debug)]
pub struct Contract {
    /// All but the schemas and examples. Validating against it refuses everything.
    pub outline: ToolsetSpec,
    /// Whether a tool names another, as a dependency or as its replacement.
    pub names_others: bool,
    pub suits_first_release: bool,
    pub instructions: std::sync::Arc<str>,
    /// Each tool in full, as JSON, by local name.
    texts: HashMap<Box<str>, Box<str>>,
}

impl Contract {
    /// It was checked when it was published, and is not checked again.
    pub fn new(mut toolset: Toolset) -> Result<Self> {
        let (mut texts, mut terms) = (HashMap::new(), Vec::new());
        let suits_first_release = toolset.tools.iter().all(Tool::suits_first_release);
        for tool in &mut toolset.tools {
            let text = serde_json::to_string(tool).map_err(internal)?;
            texts.insert(tool.name.as_str().into(), text.as_str().into());
            terms.push(Terms::of(&toolset.name, tool));
            (tool.input_schema, tool.output_schema, tool.server_data_schema) = Default::default();
            (tool.examples, tool.annotations, tool.request) = Default::default();
        }
        let names_others =
            toolset.tools.iter().any(|it| it.deprecated.is_some() || !it.depends_on.is_empty());
        let instructions = toolset.instructions.as_str().into();
        let outline = ToolsetSpec::accepted(toolset).with_terms(terms);
        Ok(Self { outline, names_others, suits_first_release, instructions, texts })
    }

    pub fn tools(&self) -> &[ToolSpec] {
        self.outline.tools()
    }

    pub fn whole(&self) -> Result<Toolset> {
        let mut toolset = self.outline.to_contract();
        for tool in &mut toolset.tools {
            *tool = self.whole_tool(&tool.name)?;
        }
        Ok(toolset)
    }

    /// The same, with only the tools that `other` does not have just so.
    pub fn unlike(&self, other: &Self) -> Result<Toolset> {
        let differs = |name: &&str| self.texts.get(*name) != other.texts.get(*name);
        let mut toolset = self.outline.to_contract();
        toolset.tools = self
            .tools()
            .iter()
            .map(|it| it.id().name())
            .filter(differs)
            .map(|it| self.whole_tool(it))
            .collect::<Result<_>>()?;
        Ok(toolset)
    }

    pub fn whole_tool(&self, name: &str) -> Result<Tool> {
        let Some(text) = self.texts.get(name) else {
            let name = &name[..name.floor_char_boundary(160)];
            let hint = suggestion(self.tools().iter().map(|tool| tool.id().name()), name);
            let (toolset, version) = (self.outline.name(), self.outline.version().unwrap_or("?"));
            let message = format!("{toolset}@{version} has no tool {name:?}{hint}");
            return Err(ApiError::new(Code::UnknownTool, message));
        };
        serde_json::from_str(text).map_err(internal)
    }
}

/// The keys that a tool's near-duplicates share.
pub fn likenesses(tool: &ToolSpec) -> Vec<String> {
    let name = likeness(tool.id().name()).or_else(|| likeness(&tool.id().to_string()));
    name.into_iter().chain(tool.contract().capability.as_deref().and_then(likeness)).collect()
}

/// By registration token and tool.
type Generation = HashMap<(String, ToolId), ToolSpec>;

/// The tools that were used lately, in full and with their validators. When the newer generation
/// fills, the older is dropped.
#[derive(Default)]
pub struct Compiled(Mutex<(Generation, Generation)>);

impl Compiled {
    pub fn tool(&self, token: String, contract: &Contract, id: &ToolId) -> Result<ToolSpec> {
        let key = (token, id.clone());
        let (newer, older) = &mut *self.0.lock().unwrap_or_else(|poison| poison.into_inner());
        if let Some(spec) = newer.get(&key) {
            return Ok(spec.clone());
        }
        let spec = match older.remove(&key) {
            Some(spec) => spec,
            None => ToolSpec::accepted(id.toolset(), contract.whole_tool(id.name())?),
        };
        if newer.len() >= COMPILED_TOOLS {
            *older = std::mem::take(newer);
        }
        newer.insert(key, spec.clone());
        Ok(spec)
    }
}
