//! The types that schemas call for, before they have names. They refer to each other by position.

use std::collections::HashMap;

use serde_json::Value;

use crate::emit::outline::Origin;

/// What a member holds, such as `Option<Vec<User>>`.
#[derive(Clone, PartialEq)]
pub struct Typed {
    pub core: Core,
    /// From the inside out.
    pub layers: Vec<Layer>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Core {
    Plain(&'static str),
    Defined(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layer {
    Null,
    List,
    Map,
}

#[derive(Clone)]
pub struct Definition {
    pub kind: Kind,
    pub members: Vec<Member>,
    pub about: Option<String>,
    pub origin: Option<Origin>,
    /// The name that it would like.
    pub hint: String,
    /// The start of the names in the schema where it was first met.
    pub prefix: String,
    /// Whether it is the type of a tool's whole arguments, result or data.
    pub is_root: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Struct,
    /// A struct whose schema allows no other fields.
    Closed,
    Words,
    Union,
    Alias,
}

/// A field, a word, one of a union's forms, or what an alias stands for.
#[derive(Clone)]
pub struct Member {
    /// A field's key, the word, or what to call the form.
    pub name: String,
    pub typed: Typed,
    pub about: Option<String>,
    pub presence: Presence,
    pub null_is_default: bool,
    /// A tag's only values.
    pub tags: Vec<Value>,
    /// The keys that a form requires, and that its type does not know to be required.
    pub expects: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Presence {
    /// Only some of the schemas that share the type declare it.
    Partial,
    Optional,
    /// The schema requires it, but the type can do without.
    Expected,
    Required,
}

/// What a member has in common with the same member of another copy of its type.
pub type Place<'a> = (usize, &'a str);

impl Typed {
    pub const MAP: &str = "Map<String, Value>";

    pub fn plain(text: &'static str) -> Self {
        Self { core: Core::Plain(text), layers: Vec::new() }
    }

    pub fn defined(position: usize) -> Self {
        Self { core: Core::Defined(position), layers: Vec::new() }
    }

    pub fn untyped() -> Self {
        Self::plain("Value")
    }

    pub fn is_untyped(&self) -> bool {
        *self == Self::untyped()
    }

    /// Whether it is a `Value`, or a list or a map of such.
    pub fn holds_any(&self) -> bool {
        matches!(self.core, Core::Plain("Value" | Self::MAP))
    }

    pub fn is_nullable(&self) -> bool {
        self.layers.last() == Some(&Layer::Null)
    }

    pub fn within(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
    }

    pub fn or_null(self, allows_null: bool) -> Self {
        let is_new = allows_null && !self.is_nullable() && !self.is_untyped();
        if is_new { self.within(Layer::Null) } else { self }
    }

    pub fn without_null(mut self) -> Self {
        self.layers.pop_if(|layer| *layer == Layer::Null);
        self
    }

    pub fn held(&self) -> Option<usize> {
        match self.core {
            Core::Defined(position) => Some(position),
            Core::Plain(_) => None,
        }
    }

    /// As Rust, given what to call a defined type.
    pub fn spell(&self, name: impl FnOnce(usize) -> String) -> String {
        let core = match self.core {
            Core::Plain(text) => text.into(),
            Core::Defined(position) => name(position),
        };
        self.layers.iter().fold(core, |inner, layer| match layer {
            Layer::Null => format!("Option<{inner}>"),
            Layer::List => format!("Vec<{inner}>"),
            Layer::Map => format!("BTreeMap<String, {inner}>"),
        })
    }

    /// The type that it holds, if no collection puts that on the heap.
    pub fn held_inline(&self) -> Option<usize> {
        self.held().filter(|_| self.layers.iter().all(|layer| *layer == Layer::Null))
    }
}

impl Kind {
    pub fn is_struct(self) -> bool {
        matches!(self, Self::Struct | Self::Closed)
    }

    /// Whether its members are known by their JSON, and not by their order.
    pub fn has_keys(self) -> bool {
        self.is_struct() || self == Self::Words
    }
}

impl Definition {
    pub fn is_whole_definition(&self) -> bool {
        self.origin.as_ref().is_some_and(|origin| origin.is_whole)
    }

    pub fn placed(&self) -> impl Iterator<Item = (Place<'_>, &Member)> {
        let members = self.members.iter().enumerate();
        members.map(|(at, it)| (if self.kind.has_keys() { (0, &*it.name) } else { (at, "") }, it))
    }

    pub fn by_place(&self) -> HashMap<Place<'_>, &Member> {
        self.placed().collect()
    }
}

impl Member {
    pub fn new(name: impl Into<String>, typed: Typed) -> Self {
        let (about, null_is_default, tags, expects) = Default::default();
        let (name, presence) = (name.into(), Presence::Required);
        Self { name, typed, about, presence, null_is_default, tags, expects }
    }

    /// Its type in Rust.
    pub fn written(&self) -> Typed {
        if self.presence == Presence::Required { self.typed.clone() } else { self.optional() }
    }

    /// Its type as an optional field. Unless null is the default, sending it may mean something
    /// else than leaving the field out.
    pub fn optional(&self) -> Typed {
        let typed = self.typed.clone();
        if self.omits_null() { typed.without_null() } else { typed }.within(Layer::Null)
    }

    /// Whether leaving it out is the same as sending null.
    pub fn omits_null(&self) -> bool {
        self.null_is_default && self.presence != Presence::Required
    }
}
