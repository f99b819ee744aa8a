//! Builds the [`Shape`] of a schema, closed or opened as its callers see it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jsonschema::Draft;
use serde_json::{Value, json};

use super::{
    expand::{Alternative, Document, Limit, Unreadable, is_wording},
    shape::{ANYTHING, Case, Condition, Id, NOTHING, Rule, Shape, TYPES, matches, type_of},
};
use crate::{Validator, schema};

/// What becomes of the fields that a schema does not declare.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    /// There are none, unless the object is a map.
    Closed,
    /// They are ignored.
    Opened,
    /// Whatever the schema says.
    Exact,
}

pub fn read(schema: &Value, reading: Reading) -> Result<Shape, Unreadable> {
    Validator::new(schema).map_err(Unreadable::Invalid)?;
    let mut reader = Reader {
        document: Document::new(schema)?,
        shape: Shape::new(),
        known: HashMap::new(),
        waiting: Vec::new(),
    };
    reader.shape.root = reader.node(vec![schema], reading);
    while let Some((node, schemas, reading)) = reader.waiting.pop() {
        for alternative in reader.document.expand_all(&schemas, reading == Reading::Exact)? {
            for of_type in TYPES {
                let case = reader.case(&alternative, of_type, reading)?;
                reader.shape.nodes[node].extend(case);
            }
        }
    }
    Ok(reader.shape)
}

struct Reader<'a> {
    document: Document<'a>,
    shape: Shape,
    known: HashMap<(Vec<*const Value>, Reading), Id>,
    waiting: Vec<(Id, Vec<&'a Value>, Reading)>,
}

impl<'a> Reader<'a> {
    /// The node for values that fit all of `schemas`. It is filled in later, which ends recursion.
    fn node(&mut self, schemas: Vec<&'a Value>, reading: Reading) -> Id {
        let mut seen = BTreeSet::new();
        let resolved = schemas.into_iter().map(|schema| self.document.resolve(schema));
        let schemas: Vec<_> =
            resolved.filter(|s| !says_nothing(s) && seen.insert(std::ptr::from_ref(*s))).collect();
        if schemas.is_empty() {
            return ANYTHING;
        }
        if schemas.iter().any(|schema| **schema == false) {
            return NOTHING;
        }
        *self.known.entry((seen.into_iter().collect(), reading)).or_insert_with(|| {
            let node = self.shape.add(Vec::new());
            self.waiting.push((node, schemas, reading));
            node
        })
    }

    fn case(
        &mut self,
        alternative: &Alternative<'a>,
        of_type: &'static str,
        reading: Reading,
    ) -> Result<Option<Case>, Unreadable> {
        let mut case = Case::any(of_type);
        for part in &alternative.parts {
            let Some(rules) = self.rules(part, of_type)? else { return Ok(None) };
            case.rules.extend(rules);
            let examples = part.get("examples").and_then(Value::as_array).into_iter().flatten();
            let hints = part.get("default").into_iter().chain(examples).take(4);
            case.hints.extend(hints.filter(|h| h.is_string() && of_type == "string").cloned());
        }
        self.document.spend(4 + alternative.excluded.len())?;
        for excluded in &alternative.excluded {
            // A schema that takes no value of this type excludes none.
            if excluded.get("$ref").is_some() || self.rules(excluded, of_type)?.is_some() {
                self.condition(&mut case, "not", excluded, Vec::new());
            }
        }
        match of_type {
            "object" => self.object(&mut case, alternative, reading)?,
            "array" => self.array(&mut case, &alternative.parts, reading)?,
            _ => {}
        }
        Ok(Some(case))
    }

    /// What `part` asks of values of one type; nothing if it takes none of them.
    fn rules(&self, part: &'a Value, of_type: &str) -> Result<Option<Vec<Rule>>, Unreadable> {
        let mut rules = Vec::new();
        let types = schema::types(part);
        if !types.is_empty() && !types.contains(&of_type) {
            if of_type != "number" || !types.contains(&"integer") {
                return Ok(None);
            }
            rules.push(("type", json!("integer")));
        }
        let constant = self.document.get(part, "const").map(std::slice::from_ref);
        let listed = part.get("enum").and_then(Value::as_array).map(Vec::as_slice);
        for values in constant.into_iter().chain(listed) {
            self.document.spend(values.len() / 4)?;
            let ours: Vec<_> = values.iter().filter(|value| type_of(value) == of_type).collect();
            if ours.is_empty() {
                return Ok(None);
            }
            rules.push(("enum", json!(ours)));
        }
        let keywords: &[_] = match of_type {
            "string" => &["minLength", "maxLength", "pattern"],
            "number" => {
                &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]
            }
            "array" => &["minItems", "maxItems", "uniqueItems"],
            "object" => &["minProperties", "maxProperties"],
            _ => &[],
        };
        for &keyword in keywords {
            // Draft 4 makes a bound exclusive with a flag beside it.
            let value = match (keyword, part.get(keyword)) {
                (_, Some(Value::Bool(false))) => None,
                ("exclusiveMinimum", Some(Value::Bool(true))) => part.get("minimum"),
                ("exclusiveMaximum", Some(Value::Bool(true))) => part.get("maximum"),
                (_, value) => value,
            };
            rules.extend(value.map(|value| (keyword, value.clone())));
        }
        for keyword in ["dependentRequired", "dependencies"].iter().filter(|_| of_type == "object")
        {
            let lists = self.document.entries(part, keyword).filter(|(_, then)| then.is_array());
            rules.extend(lists.map(|(name, then)| ("dependentRequired", json!({name: then}))));
        }
        Ok(Some(rules))
    }

    fn condition(
        &mut self,
        case: &mut Case,
        keyword: &'static str,
        of: &'a Value,
        counts: Vec<Rule>,
    ) {
        let node = self.node(vec![of], Reading::Exact);
        case.conditions.push(Condition { keyword, node, counts });
    }

    fn object(
        &mut self,
        case: &mut Case,
        alternative: &Alternative<'a>,
        reading: Reading,
    ) -> Result<(), Unreadable> {
        let mut fields = self.named(&alternative.parts, "properties")?;
        let patterns = self.named(&alternative.parts, "patternProperties")?;
        let is_record = !fields.is_empty() || !patterns.is_empty();
        let binds = |limit: &&Limit| {
            !says_nothing(limit.schema) && (reading != Reading::Opened || *limit.schema != false)
        };
        let limits: Vec<_> = alternative.limits.iter().filter(binds).collect();
        let required = alternative.parts.iter().flat_map(|part| schema::required(part));
        for name in required.chain(alternative.present.iter().copied()) {
            case.required.insert(name.into());
            fields.entry(name).or_default();
        }
        for name in &alternative.absent {
            fields.entry(name).or_default().push(&Value::Bool(false));
        }
        self.document.spend(fields.len() * (1 + limits.len() + 100 * patterns.len()))?;
        let mut overlap = patterns.keys().any(|p| fields.keys().any(|name| matches(p, name)));
        for Limit { schema, beside } in &limits {
            overlap |= self.named(beside, "patternProperties")?.len() != patterns.len();
            for (name, schemas) in &mut fields {
                let is_beside = beside.iter().any(|part| part["properties"].get(name).is_some());
                schemas.extend((!is_beside).then_some(schema));
            }
        }
        if overlap {
            return Err(Unreadable::Uses("`patternProperties` that overlap other fields"));
        }
        for (from, into) in [(fields, &mut case.fields), (patterns, &mut case.patterns)] {
            into.extend(from.into_iter().map(|(name, all)| (name.into(), self.node(all, reading))));
        }
        case.rest = self.node(limits.iter().map(|limit| limit.schema).collect(), reading);
        if reading == Reading::Closed && is_record && case.rest == ANYTHING {
            case.rest = NOTHING;
        }
        for part in &alternative.parts {
            if let Some(names) = self.document.get(part, "propertyNames") {
                self.condition(case, "propertyNames", names, Vec::new());
            }
        }
        Ok(())
    }

    fn named(
        &self,
        parts: &[&'a Value],
        keyword: &str,
    ) -> Result<BTreeMap<&'a str, Vec<&'a Value>>, Unreadable> {
        let mut found = BTreeMap::<_, Vec<_>>::new();
        for (name, schema) in parts.iter().flat_map(|part| self.document.entries(part, keyword)) {
            self.document.spend(1)?;
            found.entry(name.as_str()).or_default().push(schema);
        }
        Ok(found)
    }

    fn array(
        &mut self,
        case: &mut Case,
        parts: &[&'a Value],
        reading: Reading,
    ) -> Result<(), Unreadable> {
        let layout = |part: &&'a Value| match part.get("items") {
            Some(Value::Array(each)) => (&each[..], part.get("additionalItems")),
            rest => {
                let each = self.document.get(part, "prefixItems").and_then(Value::as_array);
                (each.map_or(&[][..], Vec::as_slice), rest)
            }
        };
        let layouts: Vec<_> = parts.iter().map(layout).collect();
        let longest = layouts.iter().map(|(each, _)| each.len()).max().unwrap_or(0);
        self.document.spend(longest * layouts.len())?;
        let mut item = |index: usize| {
            let schemas = layouts.iter().filter_map(|(each, rest)| each.get(index).or(*rest));
            self.node(schemas.collect(), reading)
        };
        case.prefix = (0..longest).map(&mut item).collect();
        case.rest = item(longest);
        for part in parts {
            if let Some(wanted) = self.document.get(part, "contains") {
                let count = |keyword| Some((keyword, self.document.get(part, keyword)?.clone()));
                let counts = ["minContains", "maxContains"].into_iter().filter_map(count).collect();
                self.condition(case, "contains", wanted, counts);
            }
        }
        Ok(())
    }
}

fn says_nothing(schema: &Value) -> bool {
    *schema == true || schema.as_object().is_some_and(|all| all.keys().all(|key| is_wording(key)))
}

/// Draft 4 alone refuses `1.0` as an integer, which a [`Shape`] does not record.
pub fn check_drafts(sender: &Value, receiver: &Value) -> Result<(), Unreadable> {
    let is_fourth = |schema| Draft::default().detect(schema) == Draft::Draft4;
    match is_fourth(sender) == is_fourth(receiver) {
        true => Ok(()),
        false if [sender, receiver].iter().all(|s| !s.to_string().contains("\"integer\"")) => {
            Ok(())
        }
        false => Err(Unreadable::Uses("draft 4 integers on one side only")),
    }
}
