//! What a schema says of a value's type, with its `allOf` and `$ref` parts taken together.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;
use toolwright_contract::schema;

/// What `required` is called in a lenient schema.
const EXPECTED: &str = "toolwright:expected";

pub struct View<'a>(Vec<&'a Value>);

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
        Self(parts)
    }

    pub fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.0.iter().find_map(|part| part.get(keyword))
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
        let mut kinds =
            self.0.iter().map(|part| schema::types(part)).find(|it| !it.is_empty()).unwrap_or_else(
                || {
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
                },
            );
        let (mut seen, has_numbers) = (HashSet::from(["null"]), kinds.contains(&"number"));
        kinds.retain(|kind| seen.insert(*kind) && !(has_numbers && *kind == "integer"));
        kinds
    }

    pub fn allows_null(&self) -> bool {
        self.listed().contains(&&Value::Null)
            || self.0.iter().any(|it| schema::types(it).contains(&"null"))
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

    /// The alternatives of its union, less those that allow nothing.
    pub fn options(&self) -> Vec<&'a Value> {
        let all =
            self.get("oneOf").or(self.get("anyOf")).and_then(Value::as_array).into_iter().flatten();
        all.filter(|it| **it != false && it["not"].as_object().is_none_or(|not| !not.is_empty()))
            .collect()
    }

    /// Each declared field, with the first of the schemas for it that say most.
    pub fn fields(&self, root: &'a Value) -> Vec<(&'a str, &'a Value)> {
        let mut fields = Vec::<(&str, &Value)>::new();
        let mut places = std::collections::HashMap::new();
        for (name, field) in self.0.iter().filter_map(|it| it["properties"].as_object()).flatten() {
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

    /// The only values that it allows, as JSON, if they are tags which no Rust type can show.
    pub fn tags(&self) -> Option<String> {
        let listed = self.listed();
        let are_plain = listed.iter().all(|it| it.is_boolean() || it.is_i64() || it.is_null());
        (are_plain && listed.iter().any(|it| !it.is_null()))
            .then(|| Value::from_iter(listed.into_iter().cloned()).to_string())
    }

    pub fn required(&self) -> HashSet<&'a str> {
        self.0.iter().flat_map(|part| schema::required(part)).collect()
    }

    /// The fields that it requires, or would if it were not lenient.
    pub fn expected(&self) -> BTreeSet<&'a str> {
        let lists = self.0.iter().filter_map(|part| part[EXPECTED].as_array());
        lists.flatten().filter_map(Value::as_str).chain(self.required()).collect()
    }

    pub fn is_only_null(&self) -> bool {
        self.allows_null() && self.kinds().is_empty() && self.options().is_empty()
    }

    pub fn is_closed(&self) -> bool {
        self.get("patternProperties").is_none()
            && self.0.iter().any(|it| it["additionalProperties"] == false)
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
