//! Decides, tool by tool, whether a contract can be used.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::{
    CONTINUES, Problem, Tool, ToolSpec, Toolset, Validator,
    fingerprint::{self, Fingerprints},
    listing::{self, Listing},
    names, schema,
    search::Terms,
    selection::suggestion,
    spec::Saved,
    template,
};

/// The most tools in one toolset.
const MAX_TOOLS: usize = 10_000;
const MAX_SUGGESTED: usize = 32;

/// Every reason why a contract cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
#[non_exhaustive]
pub struct ContractError {
    /// At least one problem.
    pub problems: Vec<Problem>,
}

impl From<Problem> for ContractError {
    fn from(only: Problem) -> Self {
        Self { problems: vec![only] }
    }
}

/// A toolset whose every tool has passed the checks. A clone is cheap.
#[derive(Clone, Debug)]
pub struct ToolsetSpec(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    /// Without its tools, which `tools` holds.
    header: Toolset,
    tools: Vec<ToolSpec>,
    positions: HashMap<String, usize>,
    fingerprints: OnceLock<Fingerprints>,
}

impl ToolsetSpec {
    /// Checks a contract.
    pub fn new(toolset: Toolset) -> Result<Self, ContractError> {
        Verdict::of(toolset.into()).into_result()
    }

    /// Reads and checks the toolset `name` from the text of a contract file or MCP listing.
    pub fn from_json(name: &str, text: &str) -> Result<Self, ContractError> {
        let listing = listing::read(text, name).and_then(|all| listing::pick(&all, name));
        Verdict::of(listing.map_err(|error| Problem::new(name, None, error))?).into_result()
    }

    /// Takes a contract that was accepted before, and does not judge it by today's rules.
    #[doc(hidden)]
    pub fn accepted(toolset: Toolset) -> Self {
        Self::unchecked(toolset, false)
    }

    /// The same for one whose schemas come from Rust types. Its arguments' formats are checked.
    #[doc(hidden)]
    pub fn declared(toolset: Toolset) -> Self {
        Self::unchecked(toolset, true)
    }

    /// Gives each tool the search terms that were counted for it.
    #[doc(hidden)]
    #[must_use]
    pub fn with_terms(self, terms: Vec<Terms>) -> Self {
        self.tools().iter().zip(terms).for_each(|(tool, terms)| tool.set_terms(terms));
        self
    }

    fn unchecked(mut header: Toolset, is_declared: bool) -> Self {
        let tools = std::mem::take(&mut header.tools).into_iter();
        let tools =
            tools.map(|tool| ToolSpec::unchecked(&header.name, tool, is_declared)).collect();
        Self::of(header, tools)
    }

    fn of(header: Toolset, tools: Vec<ToolSpec>) -> Self {
        let positions =
            tools.iter().enumerate().map(|(at, t)| (t.id().name().into(), at)).collect();
        Self(Arc::new(Inner { header, tools, positions, fingerprints: OnceLock::new() }))
    }

    /// The toolset's name.
    pub fn name(&self) -> &str {
        &self.0.header.name
    }

    /// Its version, if it has one.
    pub fn version(&self) -> Option<&str> {
        self.0.header.version.as_deref()
    }

    /// The tags that all its tools inherit.
    pub fn tags(&self) -> &[String] {
        &self.0.header.tags
    }

    /// What its MCP server tells a model about using the tools.
    pub fn instructions(&self) -> &str {
        &self.0.header.instructions
    }

    /// Its tools, in declared order.
    pub fn tools(&self) -> &[ToolSpec] {
        &self.0.tools
    }

    /// The tool of this local name.
    pub fn tool(&self, name: &str) -> Option<&ToolSpec> {
        self.0.tools.get(*self.0.positions.get(name)?)
    }

    /// Whether it has this tool, with the same contract.
    pub fn has(&self, tool: &ToolSpec) -> bool {
        let ours = self.tool(tool.id().name());
        ours.is_some_and(|ours| ours.id() == tool.id() && ours.fingerprint() == tool.fingerprint())
    }

    /// The whole contract as a fresh value.
    pub fn to_contract(&self) -> Toolset {
        let tools = self.tools().iter().map(|tool| tool.contract().clone()).collect();
        Toolset { tools, ..self.0.header.clone() }
    }

    /// Its two fingerprints.
    pub fn fingerprints(&self) -> &Fingerprints {
        self.0.fingerprints.get_or_init(|| fingerprint::of_toolset(&self.to_contract()))
    }
}

/// Which tools of a listing are accepted, and why each other one is not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// The usable tools.
    pub accepted: ToolsetSpec,
    /// One problem for each refused tool, and any of the toolset itself.
    pub problems: Vec<Problem>,
    /// What was repaired or ignored in reading.
    pub warnings: Vec<Problem>,
}

impl Verdict {
    /// Judges every tool of a listing.
    #[doc(hidden)]
    pub fn of(listing: Listing) -> Self {
        let Listing { toolset: mut header, unreadable: mut problems, mut warnings, .. } = listing;
        let mut tools = std::mem::take(&mut header.tools);
        let name = &header.name;
        if let Err(cause) = check_header(&header, tools.len()) {
            let refuse = |tool: Tool| Problem::new(name, Some(&tool.name), &cause);
            let refused = match tools.len() {
                1..=MAX_TOOLS => tools.drain(..).map(refuse).collect(),
                _ => vec![Problem::new(name, None, &cause)],
            };
            problems.extend(refused);
            tools.clear();
        }
        let mut specs: Vec<_> = tools.into_iter().map(|t| ToolSpec::accepted(name, t)).collect();
        let mut sift = |specs: &mut Vec<ToolSpec>, rule: &mut dyn FnMut(&ToolSpec) -> Rule| {
            specs.retain(|spec| {
                let refuse =
                    |cause| problems.push(Problem::new(name, Some(spec.id().name()), cause));
                rule(spec).map_err(refuse).is_ok()
            });
        };
        let (mut compiled, all) = (Compiled::default(), specs.clone());
        let claims = Claims::of(&all);
        sift(&mut specs, &mut |spec| claims.check(spec.contract()).and(tool(spec, &mut compiled)));
        let sound = specs.clone();
        let by_name = sound.iter().map(|spec| (spec.id().name(), spec.contract())).collect();
        // Each suggestion reads these, so their number must not grow with the toolset.
        let partners = sound.iter().filter(|spec| spec.contract().is_continuation());
        let partners: Vec<_> = partners.map(|spec| spec.id().name()).take(MAX_SUGGESTED).collect();
        sift(&mut specs, &mut |spec| check_partner(spec.contract(), &by_name, &partners));
        let continued = specs.clone();
        let continued: HashSet<_> =
            continued.iter().filter_map(|s| s.contract().partner()).collect();
        sift(&mut specs, &mut |spec| {
            let is_orphan =
                spec.contract().is_continuation() && !continued.contains(spec.id().name());
            rule(!is_orphan, || "it continues no usable tool; name it as one's `next`".into())
        });
        warnings.extend(specs.iter().filter_map(|spec| {
            let warning = template::warning(spec.contract().confirmation.as_ref()?)?;
            Some(Problem::new(name, Some(spec.id().name()), warning))
        }));
        Self { accepted: ToolsetSpec::of(header, specs), problems, warnings }
    }

    /// The toolset, if no tool was refused.
    pub fn into_result(self) -> Result<ToolsetSpec, ContractError> {
        match self.problems.is_empty() {
            true => Ok(self.accepted),
            false => Err(ContractError { problems: self.problems }),
        }
    }
}

/// A broken rule's cause and remedy, on its way into a [`Problem`].
type Rule = Result<(), Box<dyn std::error::Error>>;

fn rule(holds: bool, otherwise: impl FnOnce() -> String) -> Rule {
    if holds { Ok(()) } else { Err(otherwise().into()) }
}

fn check_header(header: &Toolset, tools: usize) -> Rule {
    names::check_toolset(&header.name)?;
    header.version.as_deref().map(names::check_version).transpose()?;
    rule(tools <= MAX_TOOLS, || format!("it has {tools} tools, past the limit of 10,000; split it"))
}

/// How many tools claim each name and each capability.
#[derive(Default)]
struct Claims<'a>(HashMap<(&'static str, &'a str), usize>);

impl<'a> Claims<'a> {
    fn made_by(tool: &Tool) -> impl Iterator<Item = (&'static str, &str)> {
        let capability = tool.capability.as_deref().map(|name| ("capability", name));
        [("name", tool.name.as_str())].into_iter().chain(capability)
    }

    fn of(specs: &'a [ToolSpec]) -> Self {
        let mut claims = Self::default();
        for claim in specs.iter().flat_map(|spec| Self::made_by(spec.contract())) {
            *claims.0.entry(claim).or_default() += 1;
        }
        claims
    }

    fn check(&self, tool: &Tool) -> Rule {
        Self::made_by(tool).try_for_each(|(kind, name)| {
            let is_alone = self.0.get(&(kind, name)) == Some(&1);
            rule(is_alone, || format!("another tool has the {kind} `{name}`; change one of them"))
        })
    }
}

/// Schemas that are known to compile. Tools often share one.
#[derive(Default)]
pub(crate) struct Compiled(HashSet<String>);

impl Compiled {
    fn check(&mut self, key: &str, schema: &Value) -> Rule {
        let text = schema.to_string();
        if !self.0.contains(&text) {
            Validator::new(schema).map_err(|fault| format!("`{key}` is unusable: {fault}"))?;
            self.0.insert(text);
        }
        Ok(())
    }
}

/// The rules that one tool must keep on its own.
pub(crate) fn tool(spec: &ToolSpec, compiled: &mut Compiled) -> Rule {
    let tool = spec.contract();
    names::check_tool(&tool.name)?;
    tool.capability.iter().chain(&tool.depends_on).try_for_each(|c| names::check_capability(c))?;
    tool.labels().try_for_each(names::check_label)?;
    tool.timeout.as_deref().map(names::parse_duration).transpose()?;
    compiled.check("inputSchema", &tool.input_schema)?;
    compiled.check("outputSchema", &tool.output_schema)?;
    tool.server_data_schema.iter().try_for_each(|data| compiled.check("serverDataSchema", data))?;
    check_takes_an_object(&tool.input_schema)?;
    check_hidden_arguments(spec)?;
    check_examples(spec)?;
    template::check_hint(tool)?;
    for name in &tool.secrets {
        let known = schema::properties(&tool.input_schema, &tool.input_schema);
        rule(known.contains_key(name.as_str()), || {
            let hint = suggestion(known.keys().copied(), name);
            format!("the secret `{name}` must be the JSON name of a top-level argument{hint}")
        })?;
    }
    rule(
        !tool.is_external || (tool.paging.is_none() && tool.server_data_schema.is_none()),
        || "an external tool gives its result alone; remove its paging or server-only data".into(),
    )?;
    if let Some(confirmation) = &tool.confirmation {
        template::check(confirmation, spec)?;
        let is_answerable = confirmation.denied.is_none() || tool.control.is_none();
        rule(is_answerable, || "a denied control tool has no result; remove `denied`".into())?;
    }
    rule(tool.control.is_none() || tool.paging.is_none(), || {
        "a control tool cannot be paged; remove one of the two".into()
    })
}

fn check_takes_an_object(input: &Value) -> Rule {
    let named: Vec<_> =
        schema::in_place(input, input).into_iter().flat_map(schema::types).collect();
    rule(named.contains(&"object") && named.iter().all(|name| *name == "object"), || {
        "its arguments are not a JSON object; make them the fields of a struct or object".into()
    })
}

fn check_hidden_arguments(spec: &ToolSpec) -> Rule {
    let tool = spec.contract();
    let input = &tool.input_schema;
    let declared = input.get("properties").and_then(Value::as_object);
    for name in spec.hidden_arguments() {
        let Some(field) = declared.and_then(|fields| fields.get(name)) else {
            let hint = suggestion(declared.into_iter().flatten().map(|(n, _)| n.as_str()), name);
            return Err(
                format!("`{name}` must be the JSON name of a top-level argument{hint}").into()
            );
        };
        let parts = schema::in_place(input, field);
        rule(parts.into_iter().flat_map(schema::types).any(|name| name == "string"), || {
            format!("`{name}` is filled with a label or a cursor, so it must be a string")
        })?;
    }
    let Some(cursor) = tool.cursor_argument() else { return Ok(()) };
    rule(!tool.injected.contains_key(cursor), || format!("`{cursor}` cannot also be injected"))?;
    rule(tool.is_continuation() || schema::required(input).all(|name| name != cursor), || {
        format!("the first page has no cursor; make `{cursor}` optional")
    })?;
    rule(!schema::properties(input, input).contains_key(CONTINUES), || {
        format!("a tool with a cursor gets the argument `{CONTINUES}`; rename its own")
    })
}

fn check_examples(spec: &ToolSpec) -> Rule {
    if !spec.contract().examples.is_empty() {
        let validator = Validator::new(spec.model_schema()).map_err(|fault| fault.to_string())?;
        for (number, example) in (1..).zip(&spec.contract().examples) {
            // An open schema would let it pass, and providers are sent the examples.
            if let Some(name) = spec.hidden_arguments().find(|name| example.get(name).is_some()) {
                let cause = format!(
                    "example {number} sets `{name}`, which no model may see; remove it there"
                );
                return Err(cause.into());
            }
            validator.check(spec.model_schema(), &example.to_string()).map_err(|violations| {
                format!("example {number} is not valid: {violations}; make it fit the arguments")
            })?;
        }
    }
    Ok(())
}

fn check_partner(tool: &Tool, others: &HashMap<&str, &Tool>, partners: &[&str]) -> Rule {
    let Some(name) = tool.partner() else { return Ok(()) };
    let Some(partner) = others.get(name) else {
        let hint = suggestion(partners.iter().copied(), name);
        let hint = if hint.is_empty() { "; name a continuation of this toolset" } else { &hint };
        return Err(format!("its paging partner `{name}` is not a usable tool here{hint}").into());
    };
    rule(partner.is_continuation(), || {
        format!("its paging partner `{name}` must be a continuation, and name its cursor argument")
    })?;
    let required: HashSet<_> = schema::required(&tool.input_schema).collect();
    let is_supplied = |field: &str| {
        partner.cursor_argument() == Some(field)
            || partner.injected.contains_key(field)
            || required.contains(field)
    };
    schema::required(&partner.input_schema).try_for_each(|field| {
        rule(is_supplied(field), || {
            format!(
                "its partner `{name}` requires `{field}`; require it here too, or drop it there"
            )
        })
    })
}

impl ToolSpec {
    /// Checks one tool on its own. [`ToolsetSpec`] also checks how tools
    /// refer to each other.
    pub fn new(toolset: &str, tool: Tool) -> Result<Self, ContractError> {
        let spec = Self::unchecked(toolset, tool, false);
        match self::tool(&spec, &mut Compiled::default()) {
            Ok(()) => Ok(spec),
            Err(cause) => Err(Problem::new(toolset, Some(spec.id().name()), cause).into()),
        }
    }
}

impl<'de> Deserialize<'de> for ToolSpec {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Saved { toolset, tool } = Saved::deserialize(deserializer)?;
        Self::new(&toolset, Arc::unwrap_or_clone(tool)).map_err(de::Error::custom)
    }
}
