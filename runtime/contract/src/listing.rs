//! Reads tools from a contract file, an MCP `tools/list` result, an array or JSON Lines, and
//! tidies what real listings leave untidy. It judges no schema: `Verdict` does.

use std::{collections::HashMap, fmt};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{FORMAT_VERSION, Tool, Toolset, selection::suggestion};

/// The largest file that is read.
pub const MAX_FILE_BYTES: usize = 64 * 1024 * 1024;

/// Why a file holds no readable tools at all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// It is past [`MAX_FILE_BYTES`].
    #[error("the file is larger than 64 MiB; split it by toolset")]
    TooLarge,
    /// It is not JSON.
    #[error("the file is not JSON or JSON Lines: {0}; fix it there")]
    Syntax(#[from] serde_json::Error),
    /// It is JSON of some other kind.
    #[error(
        "{0}; give a contract file, an MCP `tools/list` result, an array of tools or JSON Lines"
    )]
    Shape(String),
    /// It is from another release.
    #[error(
        "the file has format version {0}, and this build reads {FORMAT_VERSION}; upgrade Toolwright"
    )]
    Format(Value),
    /// Its format version is none that a release writes.
    #[error("`formatVersion` is {0}; write the number {FORMAT_VERSION}, with no quotes")]
    Version(Value),
    /// It is an OpenAPI document that cannot be used at all.
    #[error("{0}")]
    OpenApi(String),
    /// It lacks the toolset asked for.
    #[error("the file has no toolset `{name}`{hint}")]
    #[non_exhaustive]
    NoSuchToolset {
        /// The name asked for.
        name: String,
        /// What the file has instead.
        hint: String,
    },
}

/// Something wrong with one tool, or with a toolset as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    /// The toolset's name.
    pub toolset: String,
    /// The tool's local name; none if the toolset itself is at fault.
    pub tool: Option<String>,
    /// The cause and the remedy.
    pub message: String,
}

impl Problem {
    /// A problem of `tool`, or without one of the toolset.
    pub fn new(toolset: &str, tool: Option<&str>, message: impl fmt::Display) -> Self {
        Self { toolset: toolset.into(), tool: tool.map(Into::into), message: message.to_string() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match &self.tool {
            Some(tool) => format!("tool `{}.{tool}`: {}", self.toolset, self.message),
            None => format!("toolset `{}`: {}", self.toolset, self.message),
        };
        // It quotes someone else's file, which must not steer a terminal.
        text.chars().try_for_each(|letter| match letter.is_control() {
            true => write!(f, "\\u{:04x}", u32::from(letter)),
            false => write!(f, "{letter}"),
        })
    }
}

/// One toolset as a file has it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Listing {
    /// The tools that could be read, faulty schemas included.
    pub toolset: Toolset,
    /// Entries that are not tools.
    pub unreadable: Vec<Problem>,
    /// The words of those of them that have a name: enough to find one by, and never to call it.
    #[serde(skip)]
    pub sketches: Vec<Tool>,
    /// What was repaired or ignored.
    pub warnings: Vec<Problem>,
}

impl From<Toolset> for Listing {
    fn from(toolset: Toolset) -> Self {
        Self { toolset, ..Self::default() }
    }
}

impl Listing {
    /// The name of every entry, readable or not.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let unreadable = self.unreadable.iter().filter_map(|problem| problem.tool.as_deref());
        self.toolset.tools.iter().map(|tool| tool.name.as_str()).chain(unreadable)
    }

    /// Leaves out the entries of these names.
    pub fn skip(&mut self, names: &[&str]) {
        for tools in [&mut self.toolset.tools, &mut self.sketches] {
            tools.retain(|tool| !names.contains(&tool.name.as_str()));
        }
        for problems in [&mut self.unreadable, &mut self.warnings] {
            problems.retain(|problem| !problem.tool.as_deref().is_some_and(|t| names.contains(&t)));
        }
    }

    fn add(&mut self, entry: &Value) {
        let position = self.toolset.tools.len() + self.unreadable.len() + 1;
        let name = entry.get("name").and_then(Value::as_str).map(str::to_owned);
        let name = name.unwrap_or_else(|| format!("#{position}"));
        let problem = |message| Problem::new(&self.toolset.name, Some(&name), message);
        let mut notes = Vec::new();
        match read_tool(entry.clone(), &mut notes) {
            Ok(tool) => self.toolset.tools.push(tool),
            Err(cause) => {
                self.unreadable.push(problem(cause));
                self.sketches.extend(sketch(entry));
            }
        }
        self.warnings.extend(notes.into_iter().map(problem));
    }
}

/// Reads every toolset in a file. Tools that the file puts in none go to one called `unnamed`.
pub fn read(text: &str, unnamed: &str) -> Result<Vec<Listing>, ReadError> {
    if text.len() > MAX_FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    let mut reader = Reader { unnamed, listings: Vec::new(), positions: HashMap::new() };
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Err(ReadError::Shape("the file is empty".into()));
    }
    for document in serde_json::Deserializer::from_str(text).into_iter() {
        reader.document(document?)?;
    }
    if reader.listings.is_empty() {
        reader.listing(unnamed);
    }
    Ok(reader.listings)
}

/// The toolset `name` of a file. A file with only one gives that one, under this name.
pub fn pick(listings: &[Listing], name: &str) -> Result<Listing, ReadError> {
    let found = match listings {
        [only] => Some(only),
        _ => listings.iter().find(|listing| listing.toolset.name == name),
    };
    let mut listing = found.cloned().ok_or_else(|| {
        let names = || listings.iter().map(|listing| listing.toolset.name.as_str());
        let mut hint = suggestion(names(), name);
        if hint.is_empty() {
            let some: Vec<_> = names().take(8).collect();
            hint = format!("; name one of its {}, such as {}", listings.len(), some.join(", "));
        }
        ReadError::NoSuchToolset { name: name.into(), hint }
    })?;
    listing.toolset.name = name.into();
    for problem in listing.unreadable.iter_mut().chain(&mut listing.warnings) {
        problem.toolset = name.into();
    }
    Ok(listing)
}

struct Reader<'a> {
    unnamed: &'a str,
    listings: Vec<Listing>,
    positions: HashMap<String, usize>,
}

impl Reader<'_> {
    fn listing(&mut self, name: &str) -> &mut Listing {
        let position = *self.positions.entry(name.into()).or_insert_with(|| {
            self.listings.push(Toolset::new(name, Vec::new()).into());
            self.listings.len() - 1
        });
        &mut self.listings[position]
    }

    fn document(&mut self, mut document: Value) -> Result<(), ReadError> {
        if let Some(result) = document.get_mut("result").filter(|r| r.get("tools").is_some()) {
            document = result.take();
        }
        let is_tool = ["name", "inputSchema"].iter().any(|key| document.get(key).is_some());
        match document {
            Value::Array(entries) => entries.into_iter().try_for_each(|entry| self.entry(entry)),
            _ if is_tool || document.get("tools").is_some() || !self.listings.is_empty() => {
                self.entry(document)
            }
            _ => Err(ReadError::Shape("the file has no `tools`".into())),
        }
    }

    fn entry(&mut self, entry: Value) -> Result<(), ReadError> {
        match entry {
            Value::Object(fields) if fields.contains_key("tools") => self.toolset(fields),
            _ => {
                let toolset = entry.get("toolset").and_then(Value::as_str).unwrap_or(self.unnamed);
                self.listing(toolset).add(&entry);
                Ok(())
            }
        }
    }

    fn toolset(&mut self, mut fields: Map<String, Value>) -> Result<(), ReadError> {
        fields.retain(|_, value| !value.is_null());
        if let Some(version) = fields.remove("formatVersion").filter(|v| *v != FORMAT_VERSION) {
            return Err(match version.as_u64().is_some_and(|number| number > FORMAT_VERSION) {
                true => ReadError::Format(version),
                false => ReadError::Version(version),
            });
        }
        let Some(Value::Array(entries)) = fields.insert("tools".into(), json!([])) else {
            return Err(ReadError::Shape("`tools` is not an array".into()));
        };
        let has_more = fields.contains_key("nextCursor");
        fields.entry("name").or_insert(self.unnamed.into());
        let header: Toolset = serde_path_to_error::deserialize(Value::Object(fields))
            .map_err(|error| ReadError::Shape(error.to_string()))?;
        let listing = self.listing(&header.name);
        // A later page of the same listing supplies what the earlier one said was missing.
        listing.warnings.retain(|warning| warning.tool.is_some());
        if has_more {
            let message = "this is one page of a longer listing; add the pages after it";
            listing.warnings.push(Problem::new(&header.name, None, message));
        }
        listing.toolset = Toolset { tools: std::mem::take(&mut listing.toolset.tools), ..header };
        entries.iter().for_each(|entry| listing.add(entry));
        Ok(())
    }
}

/// Keys of a tool that are read, and after them keys that are known and mean nothing to us.
const TOOL_KEYS: [&str; 27] = [
    "name",
    "title",
    "description",
    "capability",
    "keywords",
    "tags",
    "dependsOn",
    "inputSchema",
    "outputSchema",
    "annotations",
    "confirmation",
    "paging",
    "requiredLabels",
    "injected",
    "serverDataSchema",
    "examples",
    "timeout",
    "deprecated",
    "control",
    "secretArguments",
    "callHint",
    "isExternal",
    "request",
    "toolset",
    "_meta",
    "icons",
    "execution",
];

fn read_tool(entry: Value, warnings: &mut Vec<String>) -> Result<Tool, String> {
    let Value::Object(mut fields) = entry else {
        return Err("the entry is not an object; write `name` and `inputSchema` in one".into());
    };
    fields.retain(|_, value| !value.is_null());
    for key in fields.keys().filter(|key| !TOOL_KEYS.contains(&key.as_str())) {
        if let Some(guard) = meant_guard(key) {
            return Err(format!("the key `{key}` would guard nothing; did you mean `{guard}`?"));
        }
        warnings.push(format!("the key `{key}` is ignored{}", suggestion(TOOL_KEYS, key)));
    }
    if !fields.contains_key("inputSchema") {
        return Err("it has no `inputSchema`; add one, where `{}` takes any object".into());
    }
    let mut tool: Tool = serde_path_to_error::deserialize(Value::Object(fields))
        .map_err(|error| format!("{error}; fix that key"))?;
    if let Value::Object(schema) = &mut tool.input_schema {
        if is_bare_map(schema) {
            let message = "`inputSchema` is a bare map of properties, and is read as an object \
                           in which each is optional; wrap it in `properties` to say so";
            warnings.push(message.into());
            *schema = Map::from_iter([("properties".into(), std::mem::take(schema).into())]);
        }
        schema.entry("type").or_insert("object".into());
    }
    crate::sort_keywords(&mut tool.input_schema);
    crate::sort_keywords(&mut tool.output_schema);
    Ok(tool)
}

/// A guard under a mistyped key must not be passed over.
fn meant_guard(key: &str) -> Option<&'static str> {
    const GUARDS: [(&str, &[&str]); 4] = [
        ("confirmation", &["confirm", "approval", "approve"]),
        ("requiredLabels", &["requiredlabel", "requirelabel", "requireslabel"]),
        ("injected", &["inject"]),
        ("secretArguments", &["secret"]),
    ];
    let letters = key.replace(['_', '-', ' '], "").to_lowercase();
    let is_meant = |(guard, stems): &(&str, &[&str])| {
        stems.iter().any(|stem| letters.contains(stem)) || !suggestion([*guard], key).is_empty()
    };
    GUARDS.into_iter().find(is_meant).map(|(guard, _)| guard).filter(|_| !key.starts_with("x-"))
}

fn sketch(entry: &Value) -> Option<Tool> {
    let text = |key: &str| entry[key].as_str().map(String::from);
    let words = |key: &str| Vec::deserialize(&entry[key]).unwrap_or_default();
    let schema = ["inputSchema", "input_schema", "parameters"].map(|key| &entry[key]);
    Some(Tool {
        name: text("name")?,
        title: text("title"),
        description: text("description").unwrap_or_default(),
        capability: text("capability"),
        keywords: words("keywords"),
        tags: words("tags"),
        input_schema: schema.into_iter().find(|it| it.is_object()).cloned().unwrap_or_default(),
        ..Tool::default()
    })
}

/// Whether the keys are argument names and not keywords. An argument may be called `type`,
/// `title` or `properties`, so the values decide.
fn is_bare_map(schema: &Map<String, Value>) -> bool {
    let is_keyword_with_object = |key: &str, value: &Value| match key {
        "properties" | "patternProperties" | "definitions" | "dependencies"
        | "dependentSchemas" | "dependentRequired" => {
            !["type", "description"].iter().any(|key| value.get(key).is_some_and(Value::is_string))
        }
        "additionalProperties"
        | "unevaluatedProperties"
        | "propertyNames"
        | "not"
        | "if"
        | "then"
        | "else"
        | "default"
        | "const" => true,
        _ => key.starts_with('$') || key.starts_with("x-"),
    };
    schema.values().all(Value::is_object)
        && !schema.iter().all(|(key, value)| is_keyword_with_object(key, value))
}
