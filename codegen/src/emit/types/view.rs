//! What a schema says of a value's type, with its `allOf` and `$ref` parts taken together.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;
use toolwright_contract::schema;

/// What `required` is called in a lenient schema.
const EXPECTED: &str = "toolwright:expected";

/// Each union that passes its fields on to its options multiplies their types, so past this many
/// inside each other, one is a struct.
const MOST_JOINS: usize = 3;

#[derive(Clone)]
pub struct View<'a> {
    root: &'a Value,
    parts: Vec<&'a Value>,
    /// How many of the parts are its own. The rest stand beside the unions that it is an option of.
    own: usize,
    /// How many such unions there are.
    joins: usize,
    /// Whether it says more than its first part does wherever else that is used.
    pub is_apart: bool,
    or_null: bool,
}

/// A REST service may leave out what its document requires, and the rest is still of use. So its
/// required fields only tell a union's alternatives apart.
pub fn lenient(result: &Value) -> Value {
    let mut loose = result.clone();
    schema::walk_mut(&mut loose, &mut |at| {
        let required = at.shift_remove("required");
        at.extend(required.map(|it| (EXPECTED.into(), it)));
    });
    loose
}

/// The one schema that `at` only points to, if it adds nothing to the type.
pub fn forwards<'a>(root: &'a Value, at: &'a Value) -> Option<&'a Value> {
    let adds = |at: &Value| {
        ["properties", "anyOf", "oneOf", "enum"].iter().any(|key| at.get(key).is_some())
    };
    let all = at["allOf"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|part| !View::of(root, part).is_silent());
    let mut parts = schema::target(root, at).into_iter().chain(all);
    parts.next().filter(|_| parts.next().is_none() && !adds(at))
}

/// The schema that `at` comes to, when it only points to another.
pub fn resolved<'a>(root: &'a Value, at: &'a Value) -> &'a Value {
    let way = std::iter::successors(Some(at), |it| forwards(root, it));
    way.take(super::MAX_DEPTH).last().unwrap_or(at)
}

impl<'a> View<'a> {
    pub fn of(root: &'a Value, at: &'a Value) -> Self {
        let (mut parts, mut waiting, mut seen) = (Vec::new(), vec![at], HashSet::new());
        while let Some(part) = waiting.pop() {
            if seen.insert(std::ptr::from_ref(part)) {
                parts.push(part);
                waiting.extend(
                    part["allOf"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .rev()
                        .chain(schema::target(root, part)),
                );
            }
        }
        Self { root, own: parts.len(), parts, joins: 0, is_apart: false, or_null: false }
    }

    /// Several schemas of one value, taken together.
    pub fn of_all(root: &'a Value, all: &[&'a Value]) -> Self {
        let parts = Vec::from_iter(all.iter().flat_map(|it| Self::of(root, it).parts));
        Self { own: parts.len(), parts, is_apart: true, ..Self::of(root, &Value::Null) }
    }

    /// One of its options together with its own fields. An option that is no object needs none of
    /// them, nor does a definition that says as much of each, or allows no others.
    pub fn joined_to(&self, option: &'a Value) -> Option<Self> {
        self.fields().first()?;
        let own = Self::of(self.root, option);
        let parts = [&own.parts[..], &self.parts].concat();
        let whole = Self { parts, joins: self.joins + 1, is_apart: true, ..own.clone() };
        let is_object = own.kinds().is_empty() || own.kinds().contains(&"object");
        let is_complete = own.is_closed() || own.covers(&whole) && own.fields() == whole.fields();
        (is_object && !(is_complete && forwards(self.root, option).is_some())).then_some(whole)
    }

    /// Whether it declares and requires each field that the other does.
    pub fn covers(&self, other: &Self) -> bool {
        let declared: HashSet<_> = self.fields().into_iter().map(|it| it.0).collect();
        other.fields().iter().all(|it| declared.contains(it.0))
            && other.required().is_subset(&self.required())
    }

    pub fn or_null(self, or_null: bool) -> Self {
        Self { or_null: self.or_null || or_null, ..self }
    }

    /// The same, where null is allowed if one of its options allows it.
    pub fn with_null_of_options(self) -> Self {
        let mut options = self.options().into_iter().filter(|_| self.get("type").is_none());
        let or_null = options.any(|it| Self::of(self.root, it).allows_null());
        self.or_null(or_null)
    }

    pub fn can_be_joined(&self) -> bool {
        self.joins < MOST_JOINS
    }

    /// Its schema, and those that it takes in.
    pub fn own_parts(&self) -> &[&'a Value] {
        &self.parts[..self.own]
    }

    /// Whether it is an object with both fields and alternatives.
    pub fn is_mixed(&self) -> bool {
        !self.options().is_empty()
            && self.kinds().first() == Some(&"object")
            && !self.fields().is_empty()
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.parts.iter().find_map(|part| part.get(keyword))
    }

    /// Whether it says nothing of the type.
    pub fn is_silent(&self) -> bool {
        self.kinds().is_empty() && self.options().is_empty() && !self.allows_null()
    }

    fn listed(&self) -> Vec<&'a Value> {
        let all = self.get("enum").and_then(Value::as_array).into_iter().flatten();
        self.get("const").map_or_else(|| all.collect(), |only| vec![only])
    }

    /// The JSON types besides null: as it states them, or as its other keywords imply.
    pub fn kinds(&self) -> Vec<&'a str> {
        let mut kinds = self
            .parts
            .iter()
            .map(|part| schema::types(part))
            .find(|it| !it.is_empty())
            .unwrap_or_else(|| {
                let implied = [
                    ("properties", "object"),
                    ("additionalProperties", "object"),
                    ("items", "array"),
                ];
                let implied = implied
                    .into_iter()
                    .filter(|(key, _)| self.get(key).is_some())
                    .map(|(_, kind)| kind);
                implied.chain(self.listed().into_iter().map(kind_of)).collect()
            });
        let (mut seen, has_numbers) = (HashSet::from(["null"]), kinds.contains(&"number"));
        kinds.retain(|kind| seen.insert(*kind) && !(has_numbers && *kind == "integer"));
        kinds
    }

    pub fn allows_null(&self) -> bool {
        self.or_null
            || self.listed().contains(&&Value::Null)
            || self.parts.iter().any(|it| schema::types(it).contains(&"null"))
    }

    /// The strings that it allows, if it allows only some.
    pub fn words(&self) -> Vec<&'a str> {
        let mut seen = HashSet::new();
        self.listed()
            .into_iter()
            .filter_map(Value::as_str)
            .filter(|word| seen.insert(*word))
            .collect()
    }

    /// The alternatives of its union, less those that allow nothing. A schema that inherits from
    /// the union that lists it has made its choice, and has none.
    pub fn options(&self) -> Vec<&'a Value> {
        let is_chosen = |option: &Value| {
            let mut both = [option].into_iter().chain(schema::target(self.root, option));
            both.any(|it| self.parts.iter().any(|part| std::ptr::eq(*part, it)))
        };
        let get = |keyword| {
            let mut lists =
                self.own_parts().iter().filter_map(|part| part.get(keyword)?.as_array());
            lists.find(|list| !list.iter().any(is_chosen))
        };
        let all = get("oneOf").or(get("anyOf")).into_iter().flatten();
        all.filter(|it| **it != false && it["not"].as_object().is_none_or(|not| !not.is_empty()))
            .collect()
    }

    /// Each declared field, with the first of the schemas for it that say most.
    pub fn fields(&self) -> Vec<(&'a str, &'a Value)> {
        let root = self.root;
        let mut fields = Vec::<(&str, &Value)>::new();
        let mut places = std::collections::HashMap::new();
        for (name, field) in
            self.parts.iter().filter_map(|it| it["properties"].as_object()).flatten()
        {
            let place = *places.entry(name).or_insert(fields.len());
            match fields.get_mut(place) {
                Some((_, known)) if View::of(root, field).narrows(&View::of(root, known)) => {
                    *known = field
                }
                Some(_) => {}
                None => fields.push((name, field)),
            }
        }
        fields
    }

    /// The schema of all its items.
    pub fn items(&self) -> Option<&'a Value> {
        self.get("items").filter(|it| it.is_object() && self.get("prefixItems").is_none())
    }

    /// Every schema for the field.
    pub fn declarations(&self, key: &str) -> Vec<&'a Value> {
        self.parts.iter().filter_map(|part| part["properties"].get(key)).collect()
    }

    fn narrows(&self, other: &Self) -> bool {
        let values =
            |view: &Self| Some(view.listed().len()).filter(|it| *it > 0).unwrap_or(usize::MAX);
        let has_parts = |view: &Self| {
            ["properties", "items", "oneOf", "anyOf"].iter().any(|key| view.get(key).is_some())
        };
        other.is_silent()
            || !self.is_silent()
                && (values(self) < values(other) || has_parts(self) && !has_parts(other))
    }

    /// The only values that it allows besides null, if they are tags which no Rust type can show.
    pub fn tags(&self) -> Vec<Value> {
        let tags = Vec::from_iter(self.listed().into_iter().filter(|it| !it.is_null()).cloned());
        if tags.iter().all(|it| it.is_boolean() || it.is_i64()) { tags } else { Vec::new() }
    }

    pub fn required(&self) -> HashSet<&'a str> {
        self.parts.iter().flat_map(|part| schema::required(part)).collect()
    }

    /// The fields that it requires, or would if it were not lenient.
    pub fn expected(&self) -> BTreeSet<&'a str> {
        let lists = self.parts.iter().filter_map(|part| part[EXPECTED].as_array());
        lists.flatten().filter_map(Value::as_str).chain(self.required()).collect()
    }

    pub fn is_only_null(&self) -> bool {
        self.allows_null() && self.kinds().is_empty() && self.options().is_empty()
    }

    pub fn is_closed(&self) -> bool {
        self.get("patternProperties").is_none()
            && self.parts.iter().any(|it| it["additionalProperties"] == false)
    }
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_i64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
