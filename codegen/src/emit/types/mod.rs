//! Rust types for someone else's schemas. The schema stays the contract and validates every value,
//! so a type may be wider than it, but never loses what it allows.

mod definitions;
pub mod graph;
mod structs;
mod unions;
mod view;

use std::collections::{HashMap, HashSet};

use definitions::Definitions;
use graph::{Definition, Kind, Layer, Member, Presence, Typed};
use serde_json::Value;
use toolwright_contract::schema;
use view::View;
pub use view::lenient;

use super::outline::Origin;
use crate::names;

/// Past this, references that lead from one to the next are left untyped.
const MAX_DEPTH: usize = 60;

/// How many parts of one schema get a type.
const BUDGET: usize = 50_000;

pub type Address = *const Value;

pub struct Types<'a> {
    pub graph: Vec<Definition>,
    /// The types of objects that have both fields and alternatives, and their schemas.
    pub mixed: Vec<(usize, Address)>,
    /// Those of them that are to be a struct where they would be an enum, or the other way round.
    reversed: &'a HashSet<Address>,
    /// Whether the schemas come from an OpenAPI document.
    is_rest: bool,
    /// The types of definitions and of their parts, by their identity.
    shared: HashMap<String, Typed>,
    root: &'a Value,
    definitions: Definitions<'a>,
    /// The start of the names of the types inside `root`.
    prefix: String,
    /// The schema that is to be the root's own type.
    own: Option<Address>,
    named: HashMap<Address, Typed>,
    /// The types of fields that have several schemas.
    merged: HashMap<Vec<Address>, usize>,
    /// A field beside a union is named after the union, and not after the first form that has it.
    common_hints: HashMap<Address, String>,
    /// The schemas that the one at hand is inside of.
    open: Vec<Address>,
    /// How many of those lie outside the innermost defined type, which ends any circle through them.
    outer: usize,
    budget: usize,
}

impl<'a> Types<'a> {
    pub fn new(reversed: &'a HashSet<Address>, is_rest: bool) -> Self {
        let (graph, mixed, shared, definitions, prefix, own, named, merged, common_hints, open) =
            Default::default();
        Self {
            graph,
            mixed,
            reversed,
            is_rest,
            shared,
            root: &Value::Null,
            definitions,
            prefix,
            own,
            named,
            merged,
            common_hints,
            open,
            outer: 0,
            budget: 0,
        }
    }

    /// A tool's own name for another type.
    pub fn alias(&mut self, of: Typed) -> usize {
        let (about, origin, hint, prefix) = Default::default();
        let (kind, members) = (Kind::Alias, vec![Member::new("", of)]);
        self.graph.push(Definition { kind, members, about, origin, hint, prefix, is_root: true });
        self.graph.len() - 1
    }

    /// The type of a whole schema, called `name`. Arguments are a struct, or an enum of structs.
    pub fn root(&mut self, name: &str, root: &'a Value, is_arguments: bool) -> usize {
        let view = View::of(root, root);
        self.prefix = name.strip_suffix("Args").filter(|_| is_arguments).unwrap_or(name).into();
        (self.root, self.definitions, self.budget) =
            (root, Definitions::of(root, self.is_rest), BUDGET);
        (self.named, self.merged, self.common_hints) = Default::default();
        let is_object = view.kinds() == ["object"] && !view.allows_null();
        let is_union = (is_object || view.fields().is_empty()) && view.options().len() > 1;
        let hint = if is_object || is_union { self.prefix.clone() } else { format!("{name}Value") };
        self.own = (!view.allows_null()).then_some(root);
        let mut typed = Typed::untyped();
        if !is_arguments || is_union {
            typed = self.of(root, &hint);
        }
        let is_map = typed.clone().without_null() == Typed::plain(Typed::MAP);
        if is_arguments && (typed.is_untyped() || is_map) {
            (self.own, self.budget) = (Some(std::ptr::from_ref(root)), BUDGET);
            typed = self.inside(root, |this| this.define_struct(root, &view, &hint));
        }
        let own = typed.held().filter(|it| self.graph[*it].is_root && typed.layers.is_empty());
        own.unwrap_or_else(|| self.alias(typed))
    }

    /// The type of `at`. A type that it needs is called `hint`, or something close.
    fn of(&mut self, at: &'a Value, hint: &str) -> Typed {
        if let Some(known) = self.named.get(&std::ptr::from_ref(at)) {
            return known.clone();
        }
        self.inside(at, |this| match view::forwards(this.root, at) {
            Some(target) => {
                let name = this.definitions.name(target);
                let typed = this.of(target, name.as_deref().unwrap_or(hint));
                typed.or_null(schema::types(at).contains(&"null"))
            }
            None => this.of_shared(at, hint),
        })
    }

    /// What `make` gives for `at`, unless that would go in a circle or too far.
    fn inside(&mut self, at: &Value, make: impl FnOnce(&mut Self) -> Typed) -> Typed {
        let (address, outer) = (std::ptr::from_ref(at), self.outer);
        if self.open[outer..].contains(&address) || self.open.len() >= MAX_DEPTH || self.budget == 0
        {
            return Typed::untyped();
        }
        self.budget -= 1;
        self.open.push(address);
        let typed = make(self);
        self.open.pop();
        self.outer = outer;
        typed
    }

    /// All tools that have the same definition share its types, whichever of them comes first.
    fn of_shared(&mut self, at: &'a Value, hint: &str) -> Typed {
        let identity = self.definitions.identity(self.root, at);
        if let Some(known) = identity.as_ref().and_then(|it| self.shared.get(it)) {
            return known.clone();
        }
        let typed = self.of_view(at, View::of(self.root, at), hint);
        self.shared.extend(identity.map(|it| (it, typed.clone())));
        typed
    }

    fn of_view(&mut self, at: &'a Value, view: View<'a>, hint: &str) -> Typed {
        let view = &if view.is_mixed() { view.with_null_of_options() } else { view };
        let kinds = view.kinds();
        let has_shape =
            !view.fields().is_empty() || view.get("items").is_some() || !view.words().is_empty();
        let leaves_it_open =
            kinds.is_empty() || (!has_shape && ["object", "array"].contains(&kinds[0]));
        let is_union = match view.is_mixed() {
            true => self.has_own_forms(at, view),
            false => leaves_it_open && !view.options().is_empty(),
        };
        let union = is_union.then(|| self.of_union(at, view, hint));
        let typed = match (union.filter(|it| !it.is_untyped()), &kinds[..]) {
            (Some(union), _) => union,
            (_, []) if view.is_only_null() => return Typed::plain("()"),
            (_, []) => Typed::untyped(),
            (_, [kind]) => self.of_kind(at, view, kind, hint),
            _ => self.of_kinds(at, view, hint),
        };
        typed.or_null(view.allows_null())
    }

    fn of_kind(&mut self, at: &'a Value, view: &View<'a>, kind: &str, hint: &str) -> Typed {
        match kind {
            "string" if !view.words().is_empty() => {
                self.define_words((at, view), hint, &view.words(), view.allows_null())
            }
            "string" => Typed::plain("String"),
            "boolean" => Typed::plain("bool"),
            "integer" => Typed::plain(integer(view)),
            "number" => Typed::plain("Number"),
            "array" => {
                let item = view.items().map(|it| self.of(it, &format!("{hint}Item")));
                item.unwrap_or_else(Typed::untyped).within(Layer::List)
            }
            "object" if !view.fields().is_empty() => self.define_struct(at, view, hint),
            "object" => {
                let values = view
                    .get("additionalProperties")
                    .filter(|it| it.is_object() && view.get("patternProperties").is_none());
                let value = values.map(|it| self.of(it, &format!("{hint}Value")));
                let value = value.filter(|it| !it.is_untyped());
                value.map_or(Typed::plain(Typed::MAP), |it| it.within(Layer::Map))
            }
            _ => Typed::untyped(),
        }
    }

    /// The position of a type for `at`, which has no members yet.
    fn reserve(
        &mut self,
        at: &Value,
        view: &View<'a>,
        hint: &str,
        nullable: bool,
        kind: Kind,
    ) -> usize {
        let (address, position) = (std::ptr::from_ref(at), self.graph.len());
        let bases = view.own_parts().iter().filter(|_| kind != Kind::Words);
        let origin = [at].into_iter().chain(bases.copied()).find_map(|part| {
            Some(Origin {
                name: self.definitions.own_name(part)?,
                is_whole: std::ptr::eq(part, at),
            })
        });
        // A schema of several kinds is known by its enum, and not by one kind's type.
        let is_first = view.is_apart || !self.named.contains_key(&address);
        let is_root = self.own.take_if(|own| *own == address && !nullable).is_some();
        self.graph.push(Definition {
            kind,
            members: Vec::new(),
            about: at["description"].as_str().map(String::from),
            origin: origin.filter(|_| is_first && !is_root),
            hint: hint.into(),
            prefix: self.prefix.clone(),
            is_root,
        });
        self.mixed.extend(view.is_mixed().then_some((position, address)));
        if !view.is_apart {
            self.named.entry(address).or_insert(Typed::defined(position).or_null(nullable));
        }
        self.outer = self.open.len();
        position
    }
}

fn integer(view: &View) -> &'static str {
    let bound = |keyword| view.get(keyword).and_then(Value::as_f64);
    let (least, most) = (bound("minimum"), bound("maximum"));
    let is_unsigned = least.or(bound("exclusiveMinimum")).is_some_and(|least| least >= 0.0);
    let is_above = |limit: f64| most.is_some_and(|most| most > limit);
    if is_above(u64::MAX as f64) || least.is_some_and(|least| least < i64::MIN as f64) {
        "Number"
    } else if is_unsigned && (most.is_none() || is_above(i64::MAX as f64)) {
        "u64"
    } else if is_above(i64::MAX as f64) {
        "Number"
    } else {
        "i64"
    }
}
