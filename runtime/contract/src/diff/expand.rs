//! Multiplies out the keywords that apply to one value, by the rules of the schema's draft.

use std::collections::HashSet;

use jsonschema::Draft;
use serde_json::Value;

use super::shape::Budget;
use crate::schema;

const MAX_STEPS: usize = 300_000;
const MAX_ALTERNATIVES: usize = 2_048;
const MAX_NESTING: usize = 64;

/// Why a schema cannot be compared.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("it is not a usable schema: {0}")]
    Invalid(crate::Violation),
    #[error("it combines too many alternatives to compare")]
    TooLarge,
    #[error("it uses {0}, which cannot be compared")]
    Uses(&'static str),
}

/// A schema for the fields that the schemas in `beside` do not describe.
#[derive(Clone)]
pub struct Limit<'a> {
    pub schema: &'a Value,
    pub beside: Vec<&'a Value>,
}

/// One way to satisfy a schema: everything here holds at once.
#[derive(Clone, Default)]
pub struct Alternative<'a> {
    /// Schemas whose own keywords hold; their `$ref` and combinators are dealt with.
    pub parts: Vec<&'a Value>,
    pub excluded: Vec<&'a Value>,
    pub limits: Vec<Limit<'a>>,
    pub present: Vec<&'a str>,
    pub absent: Vec<&'a str>,
    /// Whether others of an `anyOf` may hold too, and so evaluate more fields.
    overlaps: bool,
}

type Expansion<'a> = Result<Vec<Alternative<'a>>, Unreadable>;

pub struct Document<'a> {
    root: &'a Value,
    pub draft: Draft,
    budget: Budget,
}

impl<'a> Document<'a> {
    pub fn new(root: &'a Value) -> Result<Self, Unreadable> {
        let draft = Draft::default().detect(root);
        let mut has_resources = false;
        schema::walk(root, &mut |inner| {
            let id = if draft == Draft::Draft4 { "id" } else { "$id" };
            let id = inner.get(id).and_then(Value::as_str);
            let is_resource = id.is_some_and(|id| !id.starts_with('#'))
                || inner.get("$schema").is_some_and(|_| draft.detect(inner) != draft);
            has_resources |= is_resource && !std::ptr::eq(inner, root);
        });
        match draft {
            Draft::Unknown => Err(Unreadable::Uses("an unknown `$schema`")),
            _ if has_resources => Err(Unreadable::Uses("an inner `$id` or `$schema`")),
            _ => Ok(Self { root, draft, budget: Budget::new(MAX_STEPS) }),
        }
    }

    pub fn spend(&self, steps: usize) -> Result<(), Unreadable> {
        self.budget.spend(steps).then_some(()).ok_or(Unreadable::TooLarge)
    }

    /// The value of a keyword, if this draft has that keyword.
    pub fn get(&self, schema: &'a Value, keyword: &str) -> Option<&'a Value> {
        let since = match keyword {
            "const" | "contains" | "propertyNames" => Draft::Draft6,
            "if" | "then" | "else" => Draft::Draft7,
            "dependentRequired"
            | "dependentSchemas"
            | "minContains"
            | "maxContains"
            | "unevaluatedProperties"
            | "unevaluatedItems"
            | "$recursiveRef" => Draft::Draft201909,
            "prefixItems" | "$dynamicRef" => Draft::Draft202012,
            _ => Draft::Draft4,
        };
        schema.get(keyword).filter(|_| self.draft >= since)
    }

    /// The members of a keyword that holds an object.
    pub fn entries(
        &self,
        schema: &'a Value,
        keyword: &str,
    ) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        self.get(schema, keyword).and_then(Value::as_object).into_iter().flatten()
    }

    fn target(&self, from: &'a Value) -> Result<Option<&'a Value>, Unreadable> {
        let Some(reference) = from.get("$ref").and_then(Value::as_str) else { return Ok(None) };
        let mut found = schema::target(self.root, from);
        if let (None, Some(anchor)) = (found, reference.strip_prefix('#')) {
            self.spend(1_000)?;
            schema::walk(self.root, &mut |inner| {
                let is_named = match self.draft >= Draft::Draft201909 {
                    true => inner["$anchor"] == anchor,
                    false => inner["$id"] == reference,
                };
                found = found.or(is_named.then_some(inner));
            });
        }
        found.map(Some).ok_or(Unreadable::Uses("a `$ref` by URI"))
    }

    /// What a bare `$ref` stands for, so that every use of a definition is one node.
    pub fn resolve(&self, schema: &'a Value) -> &'a Value {
        let is_bare = |keywords: &serde_json::Map<_, _>| {
            keywords.keys().all(|key: &String| key == "$ref" || is_wording(key))
        };
        let target =
            schema.as_object().filter(|k| is_bare(k)).and(schema::target(self.root, schema));
        target.unwrap_or(schema)
    }

    /// The ways to satisfy all of `schemas`. If `exact`, nothing is read as a caller would.
    pub fn expand_all(&self, schemas: &[&'a Value], exact: bool) -> Expansion<'a> {
        schemas.iter().try_fold(vec![Alternative::default()], |so_far, schema| {
            self.product(so_far, self.expand(schema, exact, 0)?)
        })
    }

    fn expand(&self, schema: &'a Value, exact: bool, depth: usize) -> Expansion<'a> {
        self.spend(1)?;
        if depth > MAX_NESTING {
            return Err(Unreadable::Uses("a `$ref` that loops or nests too deeply"));
        }
        if *schema == false {
            return Ok(Vec::new());
        }
        let inner = |schema| self.expand(schema, exact, depth + 1);
        let target = self.target(schema)?;
        if let Some(target) = target.filter(|_| self.draft <= Draft::Draft7) {
            return inner(target);
        }
        self.refuse_unknowable(schema)?;
        let list = |keyword| schema.get(keyword).and_then(Value::as_array);
        let additional = schema.get("additionalProperties");
        let mut found = vec![Alternative {
            parts: vec![schema],
            excluded: schema.get("not").into_iter().collect(),
            limits: Vec::from_iter(additional.map(|s| Limit { schema: s, beside: vec![schema] })),
            ..Alternative::default()
        }];
        for part in target.into_iter().chain(list("allOf").into_iter().flatten()) {
            found = self.product(found, inner(part)?)?;
        }
        for (keyword, overlaps) in [("anyOf", true), ("oneOf", false)] {
            let Some(branches) = list(keyword) else { continue };
            let must_exclude = !overlaps && !are_distinct_strings(self, branches);
            let mut union = Vec::new();
            for branch in branches {
                let others = branches.iter().filter(|other| !std::ptr::eq(*other, branch));
                let excluded = if must_exclude { others.collect() } else { Vec::new() };
                let choice = Alternative { excluded, overlaps, ..Alternative::default() };
                union.extend(self.product(vec![choice], inner(branch)?)?);
            }
            found = self.product(found, union)?;
        }
        if let Some(test) = self.get(schema, "if") {
            let arm = |keyword| inner(schema.get(keyword).unwrap_or(&Value::Bool(true)));
            let failed = Alternative { excluded: vec![test], ..Alternative::default() };
            let mut union = self.product(inner(test)?, arm("then")?)?;
            union.extend(self.product(vec![failed], arm("else")?)?);
            found = self.product(found, union)?;
        }
        let dependent = ["dependentSchemas", "dependencies"].map(|key| self.entries(schema, key));
        for (name, then) in dependent.into_iter().flatten().filter(|(_, then)| !then.is_array()) {
            let with = Alternative { present: vec![name], ..Alternative::default() };
            let mut union = self.product(vec![with], inner(then)?)?;
            union.push(Alternative { absent: vec![name], ..Alternative::default() });
            found = self.product(found, union)?;
        }
        if let Some(schema) = self.get(schema, "unevaluatedProperties") {
            for alternative in found.iter_mut().filter(|found| found.limits.is_empty()) {
                if alternative.overlaps && (exact || *schema != false) {
                    return Err(Unreadable::Uses("`unevaluatedProperties` around `anyOf`"));
                }
                alternative.limits.push(Limit { schema, beside: alternative.parts.clone() });
            }
        }
        Ok(found)
    }

    fn refuse_unknowable(&self, schema: &'a Value) -> Result<(), Unreadable> {
        let has = |keyword| self.get(schema, keyword).is_some();
        let asserts_content = matches!(self.draft, Draft::Draft6 | Draft::Draft7);
        if has("$dynamicRef") || has("$recursiveRef") {
            Err(Unreadable::Uses("a dynamic reference"))
        } else if has("unevaluatedItems") {
            Err(Unreadable::Uses("`unevaluatedItems`"))
        } else if asserts_content && (has("contentEncoding") || has("contentMediaType")) {
            Err(Unreadable::Uses("`contentEncoding` or `contentMediaType` before 2019-09"))
        } else {
            Ok(())
        }
    }

    fn product(&self, left: Vec<Alternative<'a>>, right: Vec<Alternative<'a>>) -> Expansion<'a> {
        if left.len() * right.len() > MAX_ALTERNATIVES {
            return Err(Unreadable::TooLarge);
        }
        let mut found = Vec::new();
        for (ours, theirs) in left.iter().flat_map(|ours| right.iter().map(move |r| (ours, r))) {
            let mut both = ours.clone();
            both.parts.extend(&theirs.parts);
            both.excluded.extend(&theirs.excluded);
            both.limits.extend_from_slice(&theirs.limits);
            both.present.extend(&theirs.present);
            both.absent.extend(&theirs.absent);
            both.overlaps |= theirs.overlaps;
            self.spend(1 + (both.parts.len() + both.excluded.len()) / 4)?;
            found.push(both);
        }
        Ok(found)
    }
}

/// A documented enum is a long `oneOf` whose branches plainly cannot overlap.
fn are_distinct_strings<'a>(document: &Document<'a>, branches: &'a [Value]) -> bool {
    let mut seen = HashSet::new();
    branches.iter().all(|branch| {
        let listed = branch.get("enum").and_then(Value::as_array).map(Vec::as_slice);
        let values = document.get(branch, "const").map(std::slice::from_ref).or(listed);
        branch.get("$ref").is_none()
            && values.is_some_and(|all| all.iter().all(|v| v.is_string() && seen.insert(v)))
    })
}

/// Whether a keyword only describes, and refuses no value.
pub(super) fn is_wording(keyword: &str) -> bool {
    matches!(
        keyword,
        "title" | "description" | "$comment" | "examples" | "default" | "format" | "deprecated"
    )
}
