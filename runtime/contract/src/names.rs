//! The rules for names, versions, URLs and durations.

use std::{fmt, str::FromStr, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

/// Text that is not the id, name or version that it should be.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not a valid {kind}; {remedy}")]
pub struct Malformed {
    kind: &'static str,
    text: String,
    remedy: &'static str,
}

fn malformed(kind: &'static str, text: &str, remedy: &'static str) -> Malformed {
    Malformed { kind, text: text.chars().take(160).collect(), remedy }
}

fn require(
    ok: bool,
    kind: &'static str,
    text: &str,
    remedy: &'static str,
) -> Result<(), Malformed> {
    if ok { Ok(()) } else { Err(malformed(kind, text, remedy)) }
}

/// A toolset's name and a tool's local name, written `records.search`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ToolId {
    toolset: Arc<str>,
    name: Arc<str>,
}

impl ToolId {
    /// The id of the tool `name` in `toolset`.
    pub fn new(toolset: &str, name: &str) -> Self {
        Self { toolset: toolset.into(), name: name.into() }
    }

    /// The toolset's name.
    pub fn toolset(&self) -> &str {
        &self.toolset
    }

    /// The local name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl FromStr for ToolId {
    type Err = Malformed;

    /// Splits at the first dot, since a toolset's name has none.
    fn from_str(text: &str) -> Result<Self, Malformed> {
        text.split_once('.')
            .filter(|(toolset, name)| !toolset.is_empty() && !name.is_empty())
            .map(|(toolset, name)| Self::new(toolset, name))
            .ok_or_else(|| malformed("tool id", text, "write `toolset.tool`"))
    }
}

impl fmt::Display for ToolId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.toolset, self.name)
    }
}

impl fmt::Debug for ToolId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// FNV-1a. Generated code holds these hashes, so the function must never change.
pub const fn hash(text: &str) -> u64 {
    let (mut hash, mut bytes) = (0xcbf2_9ce4_8422_2325_u64, text.as_bytes());
    while let [byte, rest @ ..] = bytes {
        hash = (hash ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        bytes = rest;
    }
    hash
}

/// A name that a design declares: `kind` is "tool name", "toolset name" and so on.
pub fn check_declared(kind: &'static str, name: &str) -> Result<(), Malformed> {
    let ok = name.len() <= 128
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    require(ok, kind, name, "use up to 128 ASCII letters, digits, `_` and `-`, a letter first")
}

/// Any tool's local name. Imported names are kept as they are, so this asks little.
pub fn check_tool(name: &str) -> Result<(), Malformed> {
    let remedy = "use 1 to 128 characters, with no control character and no space at either end";
    require(is_printable(name), "tool name", name, remedy)
}

/// Any toolset's name, imported ones included.
pub fn check_toolset(name: &str) -> Result<(), Malformed> {
    let remedy =
        "use 1 to 128 characters, with no dot, no control character and no space at either end";
    require(is_printable(name) && !name.contains('.'), "toolset name", name, remedy)
}

fn is_printable(name: &str) -> bool {
    (1..=128).contains(&name.chars().count())
        && name.trim() == name
        && !name.chars().any(char::is_control)
}

/// Whether a character steers a terminal or takes no room, so that two texts could print alike.
#[cfg(feature = "validate")]
pub fn is_unseen(letter: char) -> bool {
    let is_filler = matches!(letter, '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}');
    let is_selector = matches!(letter, '\u{fe00}'..='\u{fe0f}' | '\u{e0100}'..='\u{e01ef}');
    is_control_or_format(letter) || is_filler || is_selector
}

#[cfg(feature = "validate")]
pub(crate) fn is_control_or_format(letter: char) -> bool {
    use unicode_general_category::{GeneralCategory::*, get_general_category};
    // In an unoptimised build, each look at Unicode's table copies it.
    if letter.is_ascii() {
        return letter.is_ascii_control();
    }
    matches!(get_general_category(letter), Control | Format | LineSeparator | ParagraphSeparator)
}

/// `domain.action.target`, with an optional fourth part.
pub fn check_capability(name: &str) -> Result<(), Malformed> {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_lowercase())
            && part.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '_' | '-'))
    };
    let ok = name.len() <= 128
        && matches!(name.split('.').count(), 3 | 4)
        && name.split('.').all(is_part);
    let remedy = "write three or four lower-case parts, such as `order.query.status`";
    require(ok, "capability name", name, remedy)
}

/// A label's name.
pub fn check_label(name: &str) -> Result<(), Malformed> {
    check_declared("label name", name)
}

/// A semver version.
pub fn check_version(text: &str) -> Result<(), Malformed> {
    let ok = semver::Version::parse(text).is_ok();
    require(ok, "version", text, "write three numbers, such as `1.2.3` or `2.0.0-beta.1`")
}

/// A version requirement by Cargo's rules.
pub fn check_pin(text: &str) -> Result<(), Malformed> {
    let ok = semver::VersionReq::parse(text).is_ok();
    require(ok, "version requirement", text, "write it as Cargo does, such as `^1.2`")
}

/// A registry's base URL. It is compiled into programs, so it may hold no credentials.
pub fn check_url(text: &str) -> Result<(), Malformed> {
    let ok = fluent_uri::Uri::parse(text).is_ok_and(|uri| {
        matches!(uri.scheme().as_str(), "http" | "https")
            && !uri.has_query()
            && !uri.has_fragment()
            && uri.authority().is_some_and(|at| {
                !at.host().is_empty() && !at.has_userinfo() && at.port_to_u16().is_ok()
            })
    });
    let remedy = "write `http(s)://host[:port][/path]`, with no credentials or query";
    require(ok, "URL", text, remedy)
}

/// A length of time such as `250ms`, `2m` or `1h 30m`: more than zero and at most a year.
pub fn parse_duration(text: &str) -> Result<Duration, Malformed> {
    const YEAR: Duration = Duration::from_secs(366 * 24 * 60 * 60);
    let remedy = "write a number and a unit, such as `250ms`, `30s`, `2m` or `1h`, up to a year";
    humantime::parse_duration(text)
        .ok()
        .filter(|time| (Duration::from_millis(1)..=YEAR).contains(time))
        .ok_or_else(|| malformed("duration", text, remedy))
}

/// Who serves a model, as the prefix of its name says.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelHost {
    OpenAi,
    Anthropic,
    Bedrock,
    Gemini,
    Azure,
    OpenRouter,
    Ollama,
    Chat,
}

const MODEL_PREFIXES: [(&str, ModelHost); 8] = [
    ("openai", ModelHost::OpenAi),
    ("anthropic", ModelHost::Anthropic),
    ("bedrock", ModelHost::Bedrock),
    ("gemini", ModelHost::Gemini),
    ("azure", ModelHost::Azure),
    ("openrouter", ModelHost::OpenRouter),
    ("ollama", ModelHost::Ollama),
    ("chat", ModelHost::Chat),
];

/// The host and its own id in a name such as `ollama:qwen3`, or what is wrong with the name.
#[doc(hidden)]
pub fn split_model(name: &str) -> Result<(ModelHost, &str), String> {
    let (prefix, id) = name.trim().split_once(':').unwrap_or_default();
    let found = MODEL_PREFIXES.iter().find(|(known, _)| *known == prefix && !id.is_empty());
    found.map(|(_, host)| (*host, id)).ok_or_else(|| {
        let known = MODEL_PREFIXES.map(|it| it.0).join(", ");
        format!("{name:?} names no model; write PREFIX:MODEL, where PREFIX is one of {known}")
    })
}
