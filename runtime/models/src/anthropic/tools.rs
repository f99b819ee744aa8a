//! Squares today's catalog with what the history has told the model.
//!
//! `tools` comes before every message, so editing it costs the prompt cache and the model's
//! thinking. Where the model takes changes, `tools` stays as it was and they follow the history.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::Serialize;
use serde_json::{Map, Value};
use toolwright::ToolSpec;
use toolwright_contract::dialect::search_tool;

use super::{
    record::{Change, Record},
    transcript::cache_marker,
};
use crate::{
    ModelError, Request,
    definitions::{Definition, Definitions},
    history::{Entry, tool_named},
    portable,
};

const MAX_DEFERRED: usize = 10_000;

/// Which changes to its tools a model can be told in the middle of a conversation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ToolChanges {
    /// None, which suits every model. The request's list of tools is edited where that is enough.
    #[default]
    None,
    /// Additions and removals.
    ByReference,
    /// Those, and new definitions under old names. On Bedrock this is [`Self::ByReference`].
    Inline,
}

impl ToolChanges {
    pub(super) fn covers(self, change: &Change) -> bool {
        self >= if matches!(change, Change::Define(..)) { Self::Inline } else { Self::ByReference }
    }
}

/// What the history says of one tool.
#[derive(Default)]
struct Told {
    /// Its entry in `tools`. A tool that a change brought in has none.
    declared: Option<Value>,
    /// The definition that a change gave it since.
    redefined: Option<Value>,
    /// A search found it, so it cannot leave `tools`.
    is_referenced: bool,
    is_added: bool,
    is_removed: bool,
}

impl Told {
    fn definition(&self) -> Option<&Value> {
        self.redefined.as_ref().or(self.declared.as_ref())
    }
}

enum Source {
    Catalog(Arc<Definition>),
    History(Value),
}

/// One entry of `tools`.
#[derive(Serialize)]
pub(super) struct Declaration<'a> {
    #[serde(flatten)]
    definition: &'a Value,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    defer_loading: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Value>,
}

#[derive(Default)]
pub(super) struct Tools {
    told: BTreeMap<String, Told>,
    /// The tools that `tools` showed at once when the conversation began.
    shown: Option<BTreeSet<String>>,
    /// By name, each with whether it is deferred. Sorted, so that no source's order matters.
    entries: BTreeMap<String, (Source, bool)>,
    pub has_searched: bool,
    /// What the model must be told before its next turn.
    pub changes: Vec<Change>,
}

impl Tools {
    pub fn new(
        request: &Request<'_>,
        history: &[Entry<Record>],
        definitions: &Definitions,
        takes: ToolChanges,
    ) -> Result<Self, ModelError> {
        let conflict = |name: &str, change| ModelError::CatalogChanged {
            tool: tool_named(request, name),
            change,
        };
        let mut tools = Self::default();
        for entry in history {
            let Entry::Own(record) = entry else { continue };
            if let Some(change) = record.changes.iter().find(|change| !takes.covers(change)) {
                return Err(conflict(change.name(), "was added, removed or redefined"));
            }
            tools.recall(record);
        }
        if takes == ToolChanges::None {
            tools.shown = None;
        }
        let forced = request.forced()?.map(ToolSpec::id);
        let eager = request.catalog.eager().map(|tool| (tool, true));
        for (tool, is_eager) in eager.chain(request.catalog.deferred().map(|tool| (tool, false))) {
            tools.offer(definitions.of(tool), is_eager, forced == Some(tool.id()), takes);
        }
        for (name, told) in &tools.told {
            if request.catalog.by_wire_name(name).is_some() {
                continue;
            }
            let may_leave = takes == ToolChanges::None && !told.is_referenced;
            if !(request.calls_are_spent || may_leave || told.is_removed) {
                tools.changes.push(Change::Remove(name.clone()));
            }
            if let Some(declared) =
                told.declared.clone().filter(|_| request.calls_are_spent || !may_leave)
            {
                let is_deferred =
                    tools.shown.as_ref().map_or(told.is_referenced, |it| !it.contains(name));
                tools.entries.insert(name.clone(), (Source::History(declared), is_deferred));
            }
        }
        match tools.changes.iter().find(|change| !takes.covers(change)) {
            Some(Change::Remove(name)) => Err(conflict(name, "was withdrawn")),
            Some(change) => Err(conflict(change.name(), "was redefined")),
            None if tools.deferred() > MAX_DEFERRED => Err(ModelError::Invalid(format!(
                "{} tools are deferred, and Anthropic takes 10,000; narrow them with the run's policy",
                tools.deferred()
            ))),
            None => Ok(tools),
        }
    }

    /// For a server that defers nothing: the eager tools, and those that were found or called.
    pub fn portable(
        request: &Request<'_>,
        used: &[String],
        definitions: &Definitions,
    ) -> Result<Self, ModelError> {
        let offered =
            portable::offered(request, used)?.into_iter().map(|tool| definitions.of(tool));
        let entries = offered.map(|tool| (tool.name.clone(), (Source::Catalog(tool), false)));
        Ok(Self { entries: entries.collect(), ..Self::default() })
    }

    fn recall(&mut self, record: &Record) {
        self.shown = self.shown.take().or_else(|| record.shown.clone());
        for (name, definition) in &record.definitions {
            let first = || Told { declared: Some(definition.clone().into()), ..Told::default() };
            self.told.entry(name.clone()).or_insert_with(first);
        }
        for change in &record.changes {
            let told = self.told.entry(change.name().into()).or_default();
            told.is_removed = matches!(change, Change::Remove(_));
            told.is_added = !told.is_removed;
            if let Change::Define(_, definition) = change {
                told.redefined = Some(definition.clone());
            }
        }
        for block in &record.blocks {
            self.has_searched |=
                block.kind() == "server_tool_use" || block.get("name") == search_tool::NAME;
            for name in block.references() {
                self.told.get_mut(name).into_iter().for_each(|told| told.is_referenced = true);
            }
        }
    }

    fn offer(
        &mut self,
        tool: Arc<Definition>,
        is_eager: bool,
        is_forced: bool,
        takes: ToolChanges,
    ) {
        let (name, told) = (tool.name.clone(), self.told.get(&tool.name));
        let is_deferred =
            !is_forced && self.shown.as_ref().map_or(!is_eager, |it| !it.contains(&name));
        let is_unseen = is_eager && is_deferred && !told.is_some_and(|told| told.is_added);
        let is_redefined = told.is_some_and(|told| told.definition() != Some(&tool.json));
        let comes_inline = is_unseen && told.is_none() && takes == ToolChanges::Inline;
        if is_redefined || comes_inline {
            self.changes.push(Change::Define(name.clone(), tool.json.clone()));
        } else if is_unseen || told.is_some_and(|told| told.is_removed) {
            self.changes.push(Change::Add(name.clone()));
        }
        let source = match told {
            Some(told) => told.declared.clone().map(Source::History),
            None => (!comes_inline).then_some(Source::Catalog(tool)),
        };
        self.entries.extend(source.map(|source| (name, (source, is_deferred))));
    }

    pub fn has_examples(&self) -> bool {
        self.entries.values().any(|(source, _)| source.json().get("input_examples").is_some())
    }

    pub fn deferred(&self) -> usize {
        self.entries.values().filter(|(_, is_deferred)| *is_deferred).count()
    }

    /// The value of `tools`. With `cache`, its last entry that is not deferred carries the marker.
    pub fn declarations<'a>(
        &'a self,
        request: &Request<'_>,
        search: &'a Value,
        cache: bool,
    ) -> Vec<Declaration<'a>> {
        let declare = |definition, defer_loading| Declaration {
            definition,
            defer_loading,
            cache_control: None,
        };
        let entries =
            self.entries.values().map(|(source, is_deferred)| declare(source.json(), *is_deferred));
        let (deferred, mut shown): (Vec<_>, Vec<_>) = entries.partition(|it| it.defer_loading);
        // The API refuses a list in which everything is deferred.
        if request.has_deferred() || self.has_searched || (shown.is_empty() && !deferred.is_empty())
        {
            shown.insert(0, declare(search, false));
        }
        if let Some(last) = shown.last_mut().filter(|_| cache) {
            last.cache_control = Some(cache_marker());
        }
        shown.extend(deferred);
        shown
    }

    /// The tools to record as shown at once, if no earlier turn has.
    pub fn first_shown(
        &self,
        request: &Request<'_>,
        definitions: &Definitions,
    ) -> Option<BTreeSet<String>> {
        let eager = request.catalog.eager().map(|tool| definitions.of(tool).name.clone());
        (self.shown.is_none() && !request.calls_are_spent).then(|| eager.collect())
    }

    /// What a record must keep of the tool `name`, in case the turns before it are cut away.
    pub fn definition(&self, name: &str) -> Option<Map<String, Value>> {
        let declared = self.entries.get(name).map(|(source, _)| source.json());
        declared.or_else(|| self.told.get(name)?.definition())?.as_object().cloned()
    }
}

impl Source {
    fn json(&self) -> &Value {
        match self {
            Self::Catalog(definition) => &definition.json,
            Self::History(json) => json,
        }
    }
}
