//! Spells a value in one of OpenAPI's styles.

use std::collections::{BTreeMap, BTreeSet};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::value::RawValue;
use toolwright_contract::number::as_integer;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// One level of a JSON value. A number keeps its digits.
pub enum Level<'a> {
    Null,
    Text(String),
    List(Vec<&'a str>),
    Map(BTreeMap<String, &'a str>),
}

impl<'a> Level<'a> {
    pub fn of(json: &'a str) -> Self {
        let level = match json.trim().as_bytes().first() {
            Some(b'n') => Ok(Self::Null),
            Some(b'"') => serde_json::from_str(json).map(Self::Text),
            Some(b'[') => serde_json::from_str(json)
                .map(|it: Vec<&RawValue>| Self::List(it.into_iter().map(RawValue::get).collect())),
            Some(b'{') => serde_json::from_str(json).map(|it: BTreeMap<String, &RawValue>| {
                Self::Map(it.into_iter().map(|(key, it)| (key, it.get())).collect())
            }),
            // A model may write an integer as `1.0`, which few services read as one.
            Some(b'-' | b'0'..=b'9') => {
                Ok(Self::Text(as_integer(json.trim()).unwrap_or(json.trim().into())))
            }
            _ => Ok(Self::Text(json.trim().into())),
        };
        level.unwrap_or_else(|_| Self::Text(json.into()))
    }
}

/// What is nested deeper than its style goes is written as JSON.
pub fn text(json: &str) -> String {
    match Level::of(json) {
        Level::Text(text) => text,
        Level::Null => String::new(),
        _ => json.trim().into(),
    }
}

/// The names that a query or a form declares.
pub struct Names(BTreeSet<String>);

impl<'a> FromIterator<&'a str> for Names {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        Self(names.into_iter().map(|name| stem(&encoded(name))).collect())
    }
}

/// The name that a server may take an encoded pair for: `a[b]=1` sets `a`.
fn stem(pair: &str) -> String {
    let key = pair.split('=').next().and_then(|key| key.split("%5B").next());
    key.unwrap_or_default().to_ascii_lowercase()
}

#[derive(Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Style {
    pub style: String,
    pub explode: bool,
    /// Of a body, or of a file in one.
    pub media_type: Option<String>,
}

impl Default for Style {
    fn default() -> Self {
        Self { style: "form".into(), explode: true, media_type: None }
    }
}

impl Style {
    /// The parts of a value, each escaped. An exploded object has a part for each field.
    fn parts(&self, json: &str, escape: fn(&str) -> String) -> Vec<String> {
        match Level::of(json) {
            _ if self.style == "json" => vec![escape(json.trim())],
            Level::List(items) => items.into_iter().map(|item| escape(&text(item))).collect(),
            Level::Map(fields) => {
                let fields = fields.iter().map(|(key, it)| [escape(key), escape(&text(it))]);
                if self.explode {
                    fields.map(|pair| pair.join("=")).collect()
                } else {
                    fields.flatten().collect()
                }
            }
            _ => vec![escape(&text(json))],
        }
    }

    pub fn in_header(&self, json: &str) -> String {
        self.parts(json, str::to_owned).join(",")
    }

    /// None if the value is empty.
    pub fn in_path(&self, name: &str, json: &str) -> Option<String> {
        let parts =
            Some(self.parts(json, encoded)).filter(|it| it.iter().any(|part| !part.is_empty()))?;
        let named = format!(";{}=", encoded(name));
        Some(match (self.style.as_str(), self.explode, Level::of(json)) {
            ("label", true, _) => format!(".{}", parts.join(".")),
            ("label", ..) => format!(".{}", parts.join(",")),
            ("matrix", true, Level::Map(_)) => format!(";{}", parts.join(";")),
            ("matrix", true, _) => format!("{named}{}", parts.join(&named)),
            ("matrix", ..) => named + &parts.join(","),
            _ => parts.join(","),
        })
    }

    /// The `name=value` pairs of a query or a form. An object's keys can become names, and must not
    /// stand in for another one.
    pub fn pairs(
        &self,
        name: &str,
        json: &str,
        taken: &Names,
    ) -> Result<Vec<String>, &'static str> {
        let mut pairs = Vec::new();
        self.in_query(name, json, &mut pairs);
        let own = stem(&encoded(name));
        match pairs.iter().map(|pair| stem(pair)).any(|it| it != own && taken.0.contains(&it)) {
            true => Err("must not have a key that names another parameter"),
            false => Ok(pairs),
        }
    }

    fn in_query(&self, name: &str, json: &str, pairs: &mut Vec<String>) {
        let separator = match self.style.as_str() {
            "spaceDelimited" => "%20",
            "pipeDelimited" => "%7C",
            "tabDelimited" => "%09",
            _ => ",",
        };
        let (is_deep, parts) = (self.style == "deepObject", || self.parts(json, encoded));
        match Level::of(json) {
            Level::Null => {}
            Level::List(items) if items.is_empty() && self.style != "json" => {}
            Level::Map(fields) if is_deep => fields
                .iter()
                .for_each(|(key, it)| self.in_query(&format!("{name}[{key}]"), it, pairs)),
            Level::List(items) if is_deep => items
                .iter()
                .zip(0..)
                .for_each(|(it, at)| self.in_query(&format!("{name}[{at}]"), it, pairs)),
            Level::Map(_) if self.explode && self.style != "json" => pairs.extend(parts()),
            _ if self.explode => {
                pairs.extend(parts().iter().map(|part| format!("{}={part}", encoded(name))))
            }
            _ => pairs.push(format!("{}={}", encoded(name), parts().join(separator))),
        }
    }
}

/// Where an argument goes in a request, and in which style.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Place {
    pub r#in: String,
    pub name: String,
    #[serde(flatten)]
    pub style: Style,
    pub fields: BTreeMap<String, Style>,
}
