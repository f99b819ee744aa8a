//! What each adapter's record of a turn must tell, so that one piece of code can make any history
//! fit to send.

use std::collections::{HashMap, HashSet};

use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::Value;
use toolwright::{Json, Turn};
use toolwright_contract::dialect::{alias, is_wire_name, wire_name};

/// An item of a record that has a call's id.
pub(crate) enum Item<'a> {
    Call(&'a mut Value),
    /// Our answer to a search.
    Answer(&'a mut Value),
}

/// A turn as its provider sent it, with our answers to its searches.
pub(crate) trait Record: Serialize + DeserializeOwned {
    /// Its key in a turn's metadata.
    const KEY: &str;
    /// Pointers to a call's id, name and arguments, and to the id in an answer.
    const POINTERS: [&str; 4];
    /// The provider's limit on an image, in base64.
    const IMAGE_BYTES: usize = 20_000_000;

    fn items(&mut self) -> Vec<Item<'_>>;

    /// Each stretch of text for the user.
    fn texts(&self) -> Vec<String>;

    /// The text after the last search or call, without commentary.
    fn answer(&self) -> String;

    /// Drops what the provider sends and does not take back.
    fn tidy(&mut self);

    fn takes_id(id: &str) -> bool {
        is_wire_name(id)
    }
}

/// The ids of a request's calls.
pub(crate) struct Ids {
    taken: HashSet<String>,
    is_legal: fn(&str) -> bool,
}

impl Ids {
    pub fn of<R: Record>() -> Self {
        Self { taken: HashSet::new(), is_legal: R::takes_id }
    }

    /// `wanted` if it is free and legal. A new id has nine letters and digits, as Mistral requires.
    pub fn take(&mut self, wanted: &str) -> String {
        let fresh = (self.taken.len()..).map(|number| format!("c{number:08}"));
        let mut offers =
            (self.is_legal)(wanted).then(|| wanted.to_owned()).into_iter().chain(fresh);
        offers.find(|id| self.taken.insert(id.clone())).unwrap_or_default()
    }
}

/// Makes a record fit to send, and gives the ids that the turn's calls have in it. None if the
/// application has edited the turn, which must then be sent as it stands.
pub(crate) fn reconcile<R: Record>(
    record: &mut R,
    turn: &Turn,
    ids: &mut Ids,
) -> Option<Vec<String>> {
    let letters = |text: &str| String::from_iter(text.split_whitespace());
    let said = letters(&turn.text);
    let is_answer = turn.calls.is_empty() && !said.is_empty() && said == letters(&record.answer());
    (is_answer || said == letters(&record.texts().concat())).then_some(())?;
    record.tidy();
    let [id, name, arguments, answered] = R::POINTERS;
    let mut open = Vec::new();
    for item in record.items() {
        match item {
            Item::Call(call) => {
                let old = text_at(call, id).to_owned();
                *call.pointer_mut(id)? = ids.take(&old).into();
                if let Some(Value::String(text)) = call.pointer_mut(arguments) {
                    *text = object_or_empty(Json::from_text(text.as_str())).to_string();
                }
                open.push((old, call));
            }
            Item::Answer(answer) => {
                let at = open.iter().position(|(old, _)| old == text_at(answer, answered))?;
                *answer.pointer_mut(answered)? = text_at(open.remove(at).1, id).into();
            }
        }
    }
    (open.len() == turn.calls.len()).then_some(())?;
    let reconciled = open.into_iter().zip(&turn.calls).map(|((old, sent), call)| {
        let (sent_name, tool) = (text_at(sent, name), &call.tool);
        let spelled =
            [format!("{}_{}", tool.toolset(), tool.name()), tool.to_string(), tool.name().into()];
        let is_same = old == call.id
            && (sent_name == wire_name(tool) || spelled.iter().any(|it| it == sent_name))
            && leaves(text_at(sent, arguments))
                == leaves(object_or_empty(call.arguments.clone()).as_str());
        if !is_wire_name(sent_name) {
            *sent.pointer_mut(name)? = wire_name(tool).into();
        }
        is_same.then(|| text_at(sent, id).to_owned())
    });
    reconciled.collect()
}

fn text_at<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// Each value under its nearest key: what stays the same between a provider's form and the contract's.
fn leaves(arguments: &str) -> Vec<String> {
    fn gather(key: &str, value: &Value, found: &mut Vec<String>) {
        match value {
            Value::Null => {}
            Value::Array(items) => items.iter().for_each(|item| gather(key, item, found)),
            Value::Object(fields) => fields.iter().for_each(|(key, it)| gather(key, it, found)),
            _ => found.push(format!("{} {value}", alias(key).as_deref().unwrap_or(key))),
        }
    }
    let mut found = Vec::new();
    gather("", &serde_json::from_str(arguments).unwrap_or_default(), &mut found);
    found.sort_unstable();
    found
}

/// Arguments come as JSON text, or from some servers as the value itself.
pub(crate) fn arguments_in(given: &Value) -> String {
    match given {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        value => value.to_string(),
    }
}

/// Most servers refuse a history with malformed arguments. The call's result says what was wrong.
pub(crate) fn object_or_empty(arguments: Json) -> Json {
    match arguments.decode::<HashMap<String, IgnoredAny>>() {
        Ok(_) => arguments,
        Err(_) => Json::from_text("{}"),
    }
}
