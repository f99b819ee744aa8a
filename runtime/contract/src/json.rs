//! JSON kept as text.

use std::{
    collections::BTreeMap,
    fmt,
    hash::{Hash, Hasher},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::text::{self, Token};

const MASK: &str = "***";
/// How many values inside one secret argument are looked for in other text.
const MOST_SECRETS: usize = 64;

fn unquoted(piece: &str) -> String {
    serde_json::from_str(piece).unwrap_or_else(|_| piece.into())
}

/// Arguments or a result as JSON text. Numbers keep every digit, and a clone is cheap.
///
/// It is saved as a string, since a model's arguments need not be well formed.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json {
    text: Arc<str>,
    /// Names the schema that this text was found valid for, or is zero. Clones keep it and any
    /// change drops it, so a value is validated once, and again whenever it changes.
    #[serde(skip)]
    #[cfg_attr(not(feature = "validate"), allow(dead_code))]
    pub(crate) valid_for: u64,
}

impl Json {
    /// Takes text as it is.
    pub fn from_text(text: impl Into<Arc<str>>) -> Self {
        Self { text: text.into(), valid_for: 0 }
    }

    /// Writes a value as JSON.
    pub fn encode<T: Serialize + ?Sized>(value: &T) -> serde_json::Result<Self> {
        serde_json::to_string(value).map(Self::from_text)
    }

    /// Reads the text as a `T`.
    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> serde_json::Result<T> {
        serde_json::from_str(&self.text)
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// These arguments without the values of the fields that are named.
    #[doc(hidden)]
    #[must_use]
    pub fn masked(&self, secrets: &[String]) -> Self {
        if secrets.is_empty() {
            return self.clone();
        }
        let mask = RawValue::from_string(format!("\"{MASK}\"")).unwrap_or_default();
        let Ok(mut fields) = self.decode::<BTreeMap<String, &RawValue>>() else {
            return Self::from_text(mask.get());
        };
        fields.iter_mut().filter(|it| secrets.contains(it.0)).for_each(|it| *it.1 = &mask);
        Self::encode(&fields).unwrap_or_default()
    }

    /// Masks these arguments' secret values where `text` repeats them.
    #[doc(hidden)]
    pub fn scrub(&self, secrets: &[String], text: &mut String) {
        self.spellings(secrets).iter().for_each(|value| *text = text.replace(value, MASK));
    }

    /// The same for a result, which stays well formed.
    #[doc(hidden)]
    pub fn scrub_json(&self, secrets: &[String], result: &mut Self) {
        let values = self.spellings(secrets);
        if values.is_empty() {
            return;
        }
        let scrubbed = text::rewrite(result.as_str(), |_, piece| {
            let plain = unquoted(piece);
            let masked = values.iter().fold(plain.clone(), |text, it| text.replace(it, MASK));
            (masked != plain).then(|| Value::from(masked).to_string())
        });
        *result = Self::from_text(scrubbed);
    }

    /// Each string and number in the secret arguments, with its escapes and without, longest first.
    fn spellings(&self, secrets: &[String]) -> Vec<String> {
        let fields = (!secrets.is_empty()).then(|| self.decode::<BTreeMap<String, &RawValue>>());
        let (fields, mut all) = (fields.and_then(Result::ok).unwrap_or_default(), Vec::new());
        for json in secrets.iter().filter_map(|name| fields.get(name)).map(|raw| raw.get()) {
            let values =
                text::tokens(json).filter(|it| matches!(it.0, Token::Text | Token::Number));
            for piece in values.take(MOST_SECRETS).map(|(_, span)| &json[span]) {
                all.extend([piece.trim_matches('"').into(), unquoted(piece)]);
            }
        }
        all.retain(|it| it.len() > 2);
        all.sort_by_key(|it| std::cmp::Reverse(it.len()));
        all.dedup();
        all
    }

    /// Models call a tool without arguments with blank text, which means `{}`.
    #[must_use]
    pub fn or_empty_object(self) -> Self {
        if self.text.trim_start().is_empty() { Self::from_text("{}") } else { self }
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Json {}

impl Hash for Json {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::from_text(value.to_string())
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// For `#[serde(with)]`: [`Json`] as the value that it spells, with every digit of its numbers.
pub mod exact {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};
    use serde_json::value::RawValue;

    use super::Json;

    /// Fails if the text is not well formed.
    pub fn serialize<S: Serializer>(json: &Json, to: S) -> Result<S::Ok, S::Error> {
        json.decode::<&RawValue>().map_err(S::Error::custom)?.serialize(to)
    }

    /// Takes any value.
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Json, D::Error> {
        Box::<RawValue>::deserialize(from).map(|raw| Json::from_text(raw.get()))
    }

    /// The same for a field that may be left out. A null in it is a value.
    pub mod optional {
        use super::*;

        /// Fails if the text is not well formed.
        pub fn serialize<S: Serializer>(json: &Option<Json>, to: S) -> Result<S::Ok, S::Error> {
            match json {
                Some(json) => super::serialize(json, to),
                None => to.serialize_none(),
            }
        }

        /// Takes any value.
        pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Json>, D::Error> {
            super::deserialize(from).map(Some)
        }
    }
}
