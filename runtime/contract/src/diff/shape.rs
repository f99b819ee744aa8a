//! A schema as a graph in which `$ref`, combinators and drafts no longer show.

use std::{
    cell::{Cell, OnceCell},
    collections::{BTreeMap, BTreeSet},
};

use serde_json::{Map, Value, json};

/// A node of one [`Shape`].
pub type Id = usize;
/// The node that accepts no value.
pub const NOTHING: Id = 0;
/// The node that accepts every value.
pub const ANYTHING: Id = 1;

/// JSON's types, in the order that makes the plainest examples. An integer is a number with a rule.
pub const TYPES: [&str; 6] = ["string", "number", "boolean", "object", "array", "null"];

pub fn type_of(value: &Value) -> &'static str {
    match value {
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Object(_) => "object",
        Value::Array(_) => "array",
        Value::Null => "null",
    }
}

/// Steps of work left. Counting them, and not time, gives one verdict on every machine.
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn new(steps: usize) -> Self {
        Self(Cell::new(steps))
    }

    /// Whether that many steps were left.
    pub fn spend(&self, steps: usize) -> bool {
        let left = self.0.get();
        self.0.set(left.saturating_sub(steps));
        left >= steps
    }
}

/// A keyword that holds no schema, as 2020-12 spells it.
pub type Rule = (&'static str, Value);

/// A keyword that tests a value against a schema without declaring anything.
#[derive(Clone)]
pub struct Condition {
    pub keyword: &'static str,
    pub node: Id,
    /// `minContains` and `maxContains`.
    pub counts: Vec<Rule>,
}

/// One alternative of a node: values of a single type.
#[derive(Clone, Default)]
pub struct Case {
    pub of_type: &'static str,
    pub rules: Vec<Rule>,
    pub conditions: Vec<Condition>,
    /// No name here matches any of `patterns`.
    pub fields: BTreeMap<String, Id>,
    pub required: BTreeSet<String>,
    pub patterns: BTreeMap<String, Id>,
    pub prefix: Vec<Id>,
    /// The fields or items that nothing above describes.
    pub rest: Id,
    /// The author's defaults and examples.
    pub hints: Vec<Value>,
    validator: OnceCell<Option<std::rc::Rc<jsonschema::Validator>>>,
}

impl Case {
    /// Every value of a type.
    pub fn any(of_type: &'static str) -> Self {
        Self { of_type, rest: ANYTHING, ..Self::default() }
    }

    pub fn rule(&self, keyword: &str) -> Option<&Value> {
        self.rules.iter().find(|(ours, _)| *ours == keyword).map(|(_, value)| value)
    }

    /// The least and the most items or characters, by a pair of keywords.
    pub fn span(&self, least: &str, most: &str) -> (usize, usize) {
        let count = |keyword| self.rule(keyword).and_then(Value::as_f64).map(|n| n as usize);
        (count(least).unwrap_or(0), count(most).unwrap_or(usize::MAX))
    }

    /// A list that holds all its values, if they are few.
    pub fn values(&self) -> Option<&[Value]> {
        match self.rule("enum").and_then(Value::as_array) {
            Some(listed) => Some(listed),
            None if self.of_type == "null" => Some(&[Value::Null]),
            None if self.of_type == "boolean" => Some(&[Value::Bool(true), Value::Bool(false)]),
            None => None,
        }
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self.of_type, "object" | "array")
    }

    /// The nodes that the field `name` must fit: at least one.
    pub fn field(&self, name: &str) -> Vec<Id> {
        if let Some(declared) = self.fields.get(name) {
            return vec![*declared];
        }
        let matching = self.patterns.iter().filter(|(pattern, _)| matches(pattern, name));
        let matching: Vec<_> = matching.map(|(_, node)| *node).collect();
        if matching.is_empty() { vec![self.rest] } else { matching }
    }

    pub fn item(&self, index: usize) -> Id {
        self.prefix.get(index).copied().unwrap_or(self.rest)
    }

    /// Whether a value has its type and keeps its rules, whatever its parts and conditions say.
    pub fn admits(&self, value: &Value) -> bool {
        let compile = || jsonschema::draft202012::new(&self.rules_schema()).ok().map(Into::into);
        type_of(value) == self.of_type
            && match (&self.rules[..], value) {
                ([], _) => true,
                ([("enum", Value::Array(listed))], Value::String(_)) => listed.contains(value),
                _ => {
                    self.validator.get_or_init(compile).as_ref().is_some_and(|v| v.is_valid(value))
                }
            }
    }

    pub fn rules_schema(&self) -> Value {
        let mut all = vec![json!({"type": self.of_type})];
        all.extend(self.rules.iter().map(|(keyword, value)| json!({*keyword: value})));
        json!({"allOf": all})
    }

    fn schema(&self, link: &mut impl FnMut(Id) -> Value) -> Value {
        let mut schema = self.rules_schema();
        let mut named = |nodes: &BTreeMap<String, Id>| {
            nodes.iter().map(|(name, node)| (name.clone(), link(*node))).collect::<Map<_, _>>()
        };
        if self.of_type == "object" {
            schema["properties"] = named(&self.fields).into();
            schema["patternProperties"] = named(&self.patterns).into();
            schema["additionalProperties"] = link(self.rest);
            schema["required"] = json!(self.required);
        } else if self.of_type == "array" {
            schema["items"] = link(self.rest);
        }
        if !self.prefix.is_empty() {
            schema["prefixItems"] = self.prefix.iter().map(|node| link(*node)).collect();
        }
        for Condition { keyword, node, counts } in &self.conditions {
            let mut condition = json!({*keyword: link(*node)});
            counts.iter().for_each(|(keyword, count)| condition[keyword] = count.clone());
            schema["allOf"].as_array_mut().into_iter().for_each(|all| all.push(condition.take()));
        }
        schema
    }
}

pub fn matches(pattern: &str, name: &str) -> bool {
    jsonschema::draft202012::new(&json!({"pattern": pattern}))
        .is_ok_and(|validator| validator.is_valid(&name.into()))
}

/// Each node is the union of its cases.
pub struct Shape {
    pub nodes: Vec<Vec<Case>>,
    pub root: Id,
}

impl Shape {
    pub fn new() -> Self {
        Self { nodes: vec![Vec::new(), TYPES.map(Case::any).into()], root: ANYTHING }
    }

    pub fn add(&mut self, cases: Vec<Case>) -> Id {
        self.nodes.push(cases);
        self.nodes.len() - 1
    }

    pub fn roots(&self) -> &[Case] {
        &self.nodes[self.root]
    }

    /// Changes the whole value's objects, but not those that a recursive schema has further down.
    pub fn edit_root(&mut self, edit: impl FnMut(&mut Case)) {
        let mut cases = self.roots().to_vec();
        cases.iter_mut().filter(|case| case.of_type == "object").for_each(edit);
        self.root = self.add(cases);
    }

    /// The union of `cases` as a 2020-12 schema, and how many cases, conditions and fields it has.
    pub fn schema<'a>(&self, cases: impl IntoIterator<Item = &'a Case>) -> (Value, usize) {
        let (mut size, mut definitions) = (0, Map::new());
        let mut union = |cases: Vec<&Case>, wanted: &mut Vec<Id>| {
            let mut link = |node: Id| match node {
                ANYTHING => true.into(),
                _ if self.nodes[node].is_empty() => false.into(),
                _ => {
                    wanted.push(node);
                    json!({"$ref": format!("#/$defs/{node}")})
                }
            };
            size += cases
                .iter()
                .map(|case| 1 + case.conditions.len() + case.fields.len())
                .sum::<usize>();
            match cases[..] {
                [] => json!({"not": {}}),
                [only] => only.schema(&mut link),
                _ => json!({"anyOf": Value::from_iter(cases.iter().map(|c| c.schema(&mut link)))}),
            }
        };
        let mut wanted = Vec::new();
        let mut schema = union(cases.into_iter().collect(), &mut wanted);
        while let Some(node) = wanted.pop() {
            (definitions.entry(node.to_string()))
                .or_insert_with(|| union(self.nodes[node].iter().collect(), &mut wanted));
        }
        schema["$defs"] = definitions.into();
        (schema, size)
    }
}
