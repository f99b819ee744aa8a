//! JSON text as the validator reads it: each look is paid for, and numbers keep their digits.

use std::borrow::Cow;

use jsonschema::json::{
    self, Array, JsonNumber, JsonText, JsonTextNode, NodeIdentity, Object, cmp,
};
use jsonschema_value::{LazyInstance, types::JsonType};
use serde_json::Value;

use super::meter::{self, spend, spend_on_visit};
use crate::{number, text};

/// The steps for one look at a value, and for one that the validator may keep a note of.
const LOOK: usize = 8;
const NOTE: usize = 32;

pub(super) struct Metered;

#[derive(Clone, Copy)]
pub(super) struct Node<'a>(pub JsonTextNode<'a>);

impl json::Json for Metered {
    type Node<'a> = Node<'a>;
    type PreparedKey = String;
    type StringBuffer = <JsonText as json::Json>::StringBuffer;

    const KEYS_PER_LOOKUP: usize = JsonText::KEYS_PER_LOOKUP;
    const MEMBERS_PER_PROPERTY: usize = JsonText::MEMBERS_PER_PROPERTY;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.into()
    }

    fn with_string_node<T>(
        buffer: &mut Self::StringBuffer,
        string: &str,
        read: impl FnOnce(Node<'_>) -> T,
    ) -> T {
        JsonText::with_string_node(buffer, string, |node| read(Node(node)))
    }
}

impl<'a> Node<'a> {
    /// Its own text.
    pub fn bytes(&self) -> &'a [u8] {
        match json::Node::lazy_value(&self.0) {
            LazyInstance::Deferred { bytes, .. } => bytes,
            LazyInstance::Ready(_) => &[],
        }
    }

    /// No number in a schema has more digits than a tree holds.
    fn fits_a_tree(&self) -> bool {
        let own = str::from_utf8(self.bytes()).unwrap_or_default();
        text::tokens(own)
            .all(|(token, at)| token != text::Token::Number || number::fits_a_tree(&own[at]))
    }

    fn spend_on_text(&self, steps_a_byte: usize) -> bool {
        spend(LOOK + self.bytes().len() * steps_a_byte)
    }
}

impl<'a> json::Node<'a, Metered> for Node<'a> {
    type Object = Inside<'a, <JsonTextNode<'a> as json::Node<'a, JsonText>>::Object>;
    type Array = Inside<'a, <JsonTextNode<'a> as json::Node<'a, JsonText>>::Array>;
    type Number = Number<'a>;

    fn as_object(&self) -> Option<Self::Object> {
        spend(LOOK);
        self.0.as_object().map(|object| Inside(object, *self))
    }

    fn as_array(&self) -> Option<Self::Array> {
        spend(LOOK);
        self.0.as_array().map(|array| Inside(array, *self))
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        let text = || self.spend_on_text(1).then(|| self.0.as_string()).flatten();
        self.is_string().then(|| text().unwrap_or_default())
    }

    fn as_number(&self) -> Option<Number<'a>> {
        let exact = |parsed| Some(Number { parsed, literal: None });
        if !self.is_number() {
            return None;
        }
        // An integer is short. Anything else pays for its length below.
        if !spend(NOTE) {
            return exact(0.into());
        }
        let parsed = self.0.as_number()?;
        let Some(nearest) = parsed.as_f64().filter(|_| parsed.is_f64()) else {
            return exact(parsed);
        };
        self.spend_on_text(1);
        let literal = str::from_utf8(self.bytes()).ok()?;
        match number::other_neighbour(literal, nearest) {
            None if literal.contains(['.', 'e', 'E']) => exact(parsed),
            Some(other) if meter::rounds_away() => Some(Number {
                parsed: serde_json::Number::from_f64(other)?,
                literal: Some(literal),
            }),
            _ => Some(Number { parsed, literal: Some(literal) }),
        }
    }

    fn as_boolean(&self) -> Option<bool> {
        spend(LOOK);
        self.0.as_boolean()
    }

    fn is_null(&self) -> bool {
        self.json_type() == JsonType::Null
    }

    fn is_number(&self) -> bool {
        self.json_type() == JsonType::Number
    }

    fn json_type(&self) -> JsonType {
        spend(LOOK);
        self.0.json_type()
    }

    fn string_length(&self) -> Option<u64> {
        let length = || self.spend_on_text(1).then(|| self.0.string_length()).flatten();
        self.is_string().then(|| length().unwrap_or(0))
    }

    fn equals_value(&self, expected: &Value) -> bool {
        match expected {
            Value::Number(expected) => {
                self.as_number().is_some_and(|ours| cmp::equal_numbers(&ours, expected))
            }
            _ => self.spend_on_text(1) && self.0.equals_value(expected) && self.fits_a_tree(),
        }
    }

    fn to_value(&self) -> Cow<'a, Value> {
        meter::spend_on_error();
        let steps_a_byte = if self.0.is_string() { 1 } else { NOTE };
        if self.spend_on_text(steps_a_byte) { self.0.to_value() } else { Cow::Owned(Value::Null) }
    }

    fn lazy_value(&self) -> LazyInstance<'a> {
        meter::spend_on_error();
        spend(NOTE * LOOK);
        self.0.lazy_value()
    }

    fn identity(&self) -> Option<NodeIdentity> {
        spend_on_visit(NOTE);
        self.0.identity()
    }
}

/// An object or an array, or the rest of what it holds.
pub(super) struct Inside<'a, T>(T, Node<'a>);

impl<'a, T: Object<'a, JsonText, Node = JsonTextNode<'a>>> Object<'a, Metered> for Inside<'a, T> {
    type Node = Node<'a>;
    type MemberName = T::MemberName;
    type MembersIter = Members<T::MembersIter>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, key: &String) -> Option<Node<'a>> {
        spend_on_visit(LOOK + self.0.len()).then(|| self.0.get(key).map(Node))?
    }

    fn members(&self) -> Self::MembersIter {
        Members(self.0.members())
    }
}

pub(super) struct Members<I>(I);

impl<'a, K: AsRef<str>, I: Iterator<Item = (K, JsonTextNode<'a>)>> Iterator for Members<I> {
    type Item = (K, Node<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let (key, value) = self.0.next()?;
        let length = key.as_ref().len();
        (spend_on_visit(LOOK + length) && meter::spend_on_key(length)).then_some((key, Node(value)))
    }
}

impl<'a, T: Array<'a, JsonText, Node = JsonTextNode<'a>>> Array<'a, Metered> for Inside<'a, T> {
    type Node = Node<'a>;
    type ElementsIter = Elements<T::ElementsIter>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        Elements(self.0.elements())
    }

    fn is_unique(&self) -> bool {
        !self.1.spend_on_text(LOOK) || self.0.is_unique()
    }
}

pub(super) struct Elements<I>(I);

impl<'a, I: Iterator<Item = JsonTextNode<'a>>> Iterator for Elements<I> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        self.0.next().filter(|_| spend_on_visit(LOOK)).map(Node)
    }
}

pub(super) struct Number<'a> {
    parsed: serde_json::Number,
    /// Set if it may say more than `parsed` holds.
    literal: Option<&'a str>,
}

impl JsonNumber for Number<'_> {
    fn as_u64(&self) -> Option<u64> {
        self.parsed.as_u64()
    }

    fn as_i64(&self) -> Option<i64> {
        self.parsed.as_i64()
    }

    fn as_f64(&self) -> Option<f64> {
        self.parsed.as_f64()
    }

    fn as_str(&self) -> Cow<'_, str> {
        self.literal.map_or_else(|| JsonNumber::as_str(&self.parsed), Cow::Borrowed)
    }

    fn to_number(&self) -> Cow<'_, serde_json::Number> {
        Cow::Borrowed(&self.parsed)
    }

    fn is_integer(&self) -> bool {
        self.literal.map_or_else(|| self.parsed.is_integer(), number::is_whole)
    }
}
