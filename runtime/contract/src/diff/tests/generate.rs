//! Random schemas, edits and values, from so few names and numbers that they often collide.

use serde_json::{Map, Value, json};

use super::{Dice, edit_one};
use crate::schema;

const NAMES: [&str; 4] = ["a", "b", "c", "x1"];

pub struct Generator {
    pub dice: Dice,
    /// Only schemas that can be closed and opened one object at a time.
    pub is_plain: bool,
}

impl Generator {
    pub fn document(&mut self) -> Value {
        let mut root = self.record(2);
        root["$defs"] = json!({"leaf": self.scalar_schema(), "node": self.record(1)});
        root
    }

    fn scalar_schema(&mut self) -> Value {
        let (n, values) = (self.dice.below(4), [self.scalar(), self.scalar()]);
        self.dice.pick(&[
            json!({}),
            json!({"type": "string"}),
            json!({"type": "boolean"}),
            json!({"type": ["string", "null"], "maxLength": n}),
            json!({"type": "string", "minLength": n, "pattern": "^a+$"}),
            json!({"type": "integer", "minimum": n}),
            json!({"type": "number", "exclusiveMaximum": n}),
            json!({"type": ["number", "null"], "multipleOf": n + 1}),
            json!({"enum": values}),
            json!({"const": values[0]}),
        ])
    }

    fn record(&mut self, depth: usize) -> Value {
        let (mut record, first) = (json!({"type": "object"}), self.dice.below(3));
        let mut required = Vec::<&&str>::new();
        for name in &NAMES[first..=first + self.dice.below(3 - first)] {
            record["properties"][name] = self.schema(depth);
            required.extend(self.dice.one_in(3).then_some(name));
        }
        record["required"] = json!(required);
        if self.dice.one_in(3) {
            record["additionalProperties"] = false.into();
        }
        record
    }

    fn schema(&mut self, depth: usize) -> Value {
        let Some(depth) = depth.checked_sub(1) else {
            return match self.dice.below(8) {
                0 => json!({"$ref": self.dice.pick(&["#", "#/$defs/leaf", "#/$defs/node"])}),
                _ => self.scalar_schema(),
            };
        };
        let (one, two, name) = (self.schema(depth), self.schema(depth), self.dice.pick(&NAMES));
        let records = [self.record(depth), self.record(depth)];
        let tagged = [0, 1].map(|tag| {
            let mut variant = records[tag].clone();
            variant["properties"]["a"] = json!({"const": tag});
            variant["required"] = json!(["a"]);
            variant
        });
        match self.dice.below(if self.is_plain { 10 } else { 22 }) {
            0 | 1 => one,
            2 => records[0].clone(),
            3 => json!({"anyOf": [one, {"type": "null"}]}),
            4 => json!({"anyOf": [one, two]}),
            5 => json!({"anyOf": records}),
            6 if self.is_plain => json!({"anyOf": tagged}),
            6 => json!({"oneOf": tagged}),
            7 => json!({"type": "array", "items": one, "maxItems": 1 + self.dice.below(3)}),
            8 => {
                json!({"type": "array", "prefixItems": [one], "items": self.dice.pick(&[two, json!(false)])})
            }
            9 => json!({"type": "object", "additionalProperties": one}),
            10 => json!({"oneOf": [one, two]}),
            11 => json!({"oneOf": records}),
            12 => json!({"allOf": [one, two]}),
            13 => json!({"allOf": records}),
            14 => json!({"allOf": [records[0]], "oneOf": tagged, "unevaluatedProperties": false}),
            15 => json!({"not": one}),
            16 => json!({"if": one, "then": two, "else": records[0]}),
            17 => json!({"patternProperties": {"^x": one}, "additionalProperties": two}),
            18 => json!({"type": "array", "contains": one, "uniqueItems": true}),
            19 => json!({"$ref": "#/$defs/node", "properties": {name: one}}),
            20 => json!({"dependencies": {name: records[0], "b": ["c"]}}),
            _ => json!({"type": "object", "propertyNames": {"maxLength": 1}, "minProperties": 1}),
        }
    }

    pub fn mutate(&mut self, root: &Value) -> Value {
        let (fresh, scalar, is_plain) = (self.schema(1), self.scalar_schema(), self.is_plain);
        let (name, kind) = (self.dice.pick(&NAMES), self.dice.below(11));
        let edited = edit_one(root, &mut self.dice, |schema, dice| {
            let is_root = schema.get("$defs").is_some();
            let is_record = schema.get("properties").is_some();
            // A bare `$ref` in place of a definition could loop without reaching a value.
            let may_replace = !is_root && !is_record && fresh.get("$ref").is_none();
            let has_name = schema["properties"].get(name).is_some();
            let keywords = schema.as_object_mut().unwrap();
            match kind {
                0 | 1 if is_record => schema["properties"][name] = fresh.clone(),
                2 if has_name => schema["required"] = json!([name]),
                3 if is_record && !is_plain => {
                    return schema["properties"].as_object_mut().unwrap().remove(name).is_some();
                }
                3 | 4 if is_record => schema["required"] = json!([]),
                5 if may_replace => *schema = scalar.clone(),
                6 if !is_root => *schema = json!({"anyOf": [schema, scalar]}),
                7 if !is_root && !is_plain => *schema = json!({"allOf": [schema, scalar]}),
                8 if !(is_root || keywords.is_empty() || is_plain && is_record) => {
                    let keyword = dice.pick(&keywords.keys().cloned().collect::<Vec<_>>());
                    keywords.remove(&keyword);
                }
                9 => {
                    let number = keywords.iter_mut().find(|(k, v)| v.is_u64() && *k != "const");
                    return number.map(|(_, n)| *n = json!(1 + dice.below(4))).is_some();
                }
                10 if is_record => schema["additionalProperties"] = dice.one_in(2).into(),
                _ => return false,
            }
            true
        });
        edited.unwrap_or_else(|| root.clone())
    }

    fn scalar(&mut self) -> Value {
        let all =
            json!([null, true, false, -1, 0, 1, 2, 3, 4, 0.5, 2.5, "", "a", "b", "aa", "aaaa"]);
        self.dice.pick(all.as_array().unwrap())
    }

    /// A value that follows the schema loosely, so that it lands on either side of its edges.
    pub fn value(&mut self, root: &Value, schema: &Value, depth: usize) -> Value {
        let parts = schema::in_place(root, schema);
        let has = |keyword| parts.iter().filter_map(|part| part.get(keyword)).collect::<Vec<_>>();
        let mut part = self.dice.pick(&parts);
        for _ in 0..3 {
            let is_link = part.get("type").is_none() && schema::in_place(root, part).len() > 1;
            part = if is_link { self.dice.pick(&parts) } else { part };
        }
        if depth > 5 || (depth > 0 && self.dice.one_in(25)) {
            return self.scalar();
        }
        if let Some(arm) = part.get(self.dice.pick(&["if", "then", "else", "not"])) {
            return self.value(root, arm, depth + 1);
        }
        if let Some(listed) = part["enum"].as_array() {
            return self.dice.pick(listed);
        }
        let types = schema::types(part);
        let of_type = if types.is_empty() { "any" } else { self.dice.pick(&types) };
        match (part.get("const"), of_type) {
            (Some(constant), _) => constant.clone(),
            (_, "string") => self.dice.pick(&["", "a", "b", "aa", "aaa", "aaaaa"]).into(),
            (_, "integer") => self.dice.below(6).into(),
            (_, "number") => {
                json!(self.dice.pick(&[-1.0, 0.0, 0.5, 1.0, 2.0, 2.5, 3.0, 4.0, 12.0]))
            }
            (_, "boolean") => self.dice.one_in(2).into(),
            (_, "null") => Value::Null,
            (_, "array") => (0..self.dice.below(4))
                .map(|at| {
                    let item = part["prefixItems"].get(at).or(part.get("contains"));
                    self.value(root, item.unwrap_or(&part["items"]), depth + 1)
                })
                .collect(),
            (_, "any") if has("properties").is_empty() && !self.dice.one_in(3) => self.scalar(),
            _ => {
                let mut fields = Map::new();
                for name in NAMES {
                    let declared = part["properties"].get(name);
                    let odds = if declared.is_some() { 2 } else { 8 };
                    if schema::required(part).any(|n| n == name) || self.dice.one_in(odds) {
                        let elsewhere = has("properties").into_iter().find_map(|all| all.get(name));
                        let field = declared.or(elsewhere).unwrap_or(&part["additionalProperties"]);
                        fields.insert(name.into(), self.value(root, field, depth + 1));
                    }
                }
                fields.into()
            }
        }
    }
}

/// The schema in draft-07's words. Keywords that draft-07 lacks stay, and stop counting.
pub fn as_draft7(schema: &Value) -> Value {
    let mut schema: Value = schema.to_string().replace("$defs", "definitions").parse().unwrap();
    schema::walk_mut(&mut schema, &mut |keywords| {
        if let Some(each) = keywords.remove("prefixItems") {
            let rest = keywords.insert("items".into(), each);
            keywords.extend(rest.map(|rest| ("additionalItems".into(), rest)));
        }
    });
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema
}
