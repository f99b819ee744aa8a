//! A shortcut for the plain values that most calls carry: one pass, and no tree. It can only say
//! yes. Whatever it does not know goes to the validator, which alone refuses.

use std::{fmt, ops::RangeInclusive};

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

/// Keywords that ask nothing of a value whose keys are all declared.
const IDLE: [&str; 8] = [
    "$defs",
    "$schema",
    "additionalProperties",
    "default",
    "deprecated",
    "description",
    "examples",
    "title",
];

/// Of an object's fields, and of a string's fixed words.
const MOST: usize = u64::BITS as usize;

/// Values that surely fit a schema. The default has none.
#[derive(Default)]
pub(super) struct Plain {
    null: bool,
    boolean: bool,
    /// The lengths of strings.
    strings: Option<RangeInclusive<i64>>,
    words: Option<Vec<Value>>,
    fraction: bool,
    integers: Option<RangeInclusive<i64>>,
    items: Option<Box<Plain>>,
    /// The declared fields, with a bit for each that is required.
    object: Option<(Vec<(String, Plain)>, u64)>,
}

impl Plain {
    pub fn of(schema: &Value, checks_formats: bool) -> Self {
        let Some(keywords) = schema.as_object() else { return Self::default() };
        let is_known = |(keyword, value): (&String, &Value)| match &**keyword {
            "minimum" | "maximum" | "minLength" | "maxLength" => value.is_i64(),
            "enum" => {
                schema["type"] == "string" && value.as_array().is_some_and(|it| it.len() <= MOST)
            }
            "type" | "format" | "items" | "properties" | "required" => true,
            other => IDLE.contains(&other),
        };
        if !keywords.iter().all(is_known) {
            return Self::default();
        }
        let range = |least: &str, most: &str| {
            schema[least].as_i64().unwrap_or(i64::MIN)..=schema[most].as_i64().unwrap_or(i64::MAX)
        };
        let kinds = crate::schema::types(schema);
        let allows = |kind| kinds.contains(&kind);
        let object = || {
            let declared = schema["properties"].as_object()?.iter();
            let declared = declared.filter(|it| !crate::text::is_reserved(it.0)).take(MOST);
            let fields = Vec::from_iter(
                declared.map(|(key, it)| (key.clone(), Self::of(it, checks_formats))),
            );
            let mut required = schema["required"].as_array().into_iter().flatten();
            let bit = |key: &Value| Some(1 << fields.iter().position(|it| *key == it.0)?);
            let required = required.try_fold(0, |all, key| Some(all | bit(key)?))?;
            Some((fields, required))
        };
        Self {
            null: allows("null"),
            boolean: allows("boolean"),
            strings: (allows("string") && !(checks_formats && keywords.contains_key("format")))
                .then(|| range("minLength", "maxLength")),
            words: schema["enum"].as_array().cloned(),
            fraction: allows("number")
                && schema["minimum"].is_null()
                && schema["maximum"].is_null(),
            integers: (allows("integer") || allows("number")).then(|| range("minimum", "maximum")),
            items: allows("array").then(|| Self::of(&schema["items"], checks_formats).into()),
            object: allows("object").then(object).flatten(),
        }
    }

    pub fn fits(&self, text: &str) -> bool {
        let mut reader = serde_json::Deserializer::from_str(text);
        self.deserialize(&mut reader).is_ok() && reader.end().is_ok()
    }
}

fn sure<E: Error>(holds: bool) -> Result<(), E> {
    if holds { Ok(()) } else { Err(unsure()) }
}

fn unsure<E: Error>() -> E {
    E::custom("")
}

impl<'de> DeserializeSeed<'de> for &Plain {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &Plain {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a plain value")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        sure(self.null)
    }

    fn visit_bool<E: Error>(self, _: bool) -> Result<(), E> {
        sure(self.boolean)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        let length = text.chars().count() as i64;
        sure(self.strings.as_ref().is_some_and(|range| range.contains(&length)))?;
        sure(self.words.as_ref().is_none_or(|words| words.iter().any(|word| word == text)))
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<(), E> {
        sure(self.fraction)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        sure(self.integers.as_ref().is_some_and(|range| range.contains(&value)))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.visit_i64(value.try_into().map_err(|_| unsure())?)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        let items = self.items.as_deref().ok_or_else(unsure)?;
        while elements.next_element_seed(items)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let (fields, required) = self.object.as_ref().ok_or_else(unsure)?;
        let mut seen = 0_u64;
        while let Some(key) = members.next_key::<&str>()? {
            let at = fields.iter().position(|it| it.0 == key).ok_or_else(unsure)?;
            sure(seen & 1 << at == 0)?;
            seen |= 1 << at;
            members.next_value_seed(&fields[at].1)?;
        }
        sure(seen & required == *required)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};
    use serde_json::json;

    use super::{
        super::{Effort, Validator},
        *,
    };

    const KINDS: [&str; 7] = ["null", "boolean", "string", "integer", "number", "array", "object"];

    fn schemas() -> impl Strategy<Value = Value> {
        let keyword = select(vec![
            json!({}),
            json!({}),
            json!({"minimum": 0}),
            json!({"maximum": 1}),
            json!({"minimum": 0.5}),
            json!({"format": "date"}),
            json!({"maxLength": 1}),
            json!({"minLength": 2}),
            json!({"type": "string", "enum": ["x"]}),
            json!({"enum": [0]}),
            json!({"minItems": 1}),
            json!({"required": ["a"]}),
            json!({"required": ["a", "c"]}),
            json!({"additionalProperties": false}),
            json!({"patternProperties": {"a": false}}),
            json!({"prefixItems": [false]}),
        ]);
        let leaf =
            (prop::sample::subsequence(&KINDS, 3..=7), keyword).prop_map(|(kinds, mut schema)| {
                schema["type"] = schema.get("type").cloned().unwrap_or(json!(kinds));
                schema
            });
        leaf.clone().prop_recursive(2, 8, 3, move |inner| {
            (leaf.clone(), [inner.clone(), inner.clone(), inner]).prop_map(
                |(mut schema, [a, b, items])| {
                    (schema["properties"], schema["items"]) = (json!({"a": a, "b": b}), items);
                    schema
                },
            )
        })
    }

    fn texts() -> impl Strategy<Value = String> {
        let scalars = r#"null true "" "x" "é" "xy" "\ud800" 0 -0 -1 2 01 1.0 0.5 1e999 18446744073709551615 [] {} 0,"#;
        let key = select(vec!["a", "a", "b", "c", "\\u0061"]);
        select(Vec::from_iter(scalars.split(' ').map(String::from))).prop_recursive(
            2,
            6,
            2,
            move |inner| {
                let member =
                    (key.clone(), inner.clone()).prop_map(|(key, it)| format!("\"{key}\": {it}"));
                prop_oneof![
                    prop::collection::vec(inner, 1..3)
                        .prop_map(|all| format!("[{}]", all.join(","))),
                    prop::collection::vec(member, 1..3)
                        .prop_map(|all| format!("{{{}}}", all.join(","))),
                ]
            },
        )
    }

    #[test]
    fn a_usual_call_takes_the_shortcut() {
        let fields = json!({"limit": {"type": ["integer", "null"], "format": "uint32", "minimum": 0},
            "tags": {"type": "array", "items": {"type": "string", "description": "A tag."}}});
        let plain =
            Plain::of(&json!({"type": "object", "properties": fields, "required": ["tags"]}), true);
        assert!(
            plain.fits(r#"{"tags": ["a\n", "é"], "limit": 20}"#) && plain.fits(r#"{"tags": []}"#)
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(14), ..Default::default() })]

        #[test]
        fn the_validator_takes_whatever_the_shortcut_takes(
            schema in schemas(), texts in prop::collection::vec(texts(), 200), checks_formats: bool,
        ) {
            let validator = Validator::of_accepted(&schema, checks_formats).unwrap();
            for text in texts.iter().filter(|text| validator.plain.fits(text)) {
                prop_assert_eq!(validator.judge(Effort::Full, &schema, text), Some(Ok(())), "{}", text);
            }
        }
    }
}
