//! Rust types for someone else's schemas. The schema stays the contract and validates every value,
//! so a type may be wider than it, but never loses what it allows.

mod definitions;
mod structs;
mod unions;
mod view;

use std::collections::{HashMap, HashSet};

use definitions::Definitions;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use serde_json::Value;
use toolwright_contract::schema;
use view::View;
pub use view::lenient;

use super::{
    cycles::Boxed,
    docs,
    lineage::Kept,
    outline::{self, Member, Outline},
};
use crate::names;

/// Names that the module or the prelude already has.
const RESERVED: &str = "Arc BTreeMap Box CallError Client Clone Content Context Copy Debug Declared \
    Default Deserialize Eq Err Executor From Future H Handler Hash Into Json Map None Number Ok Option \
    PartialEq Provider RegisterError Reply Result Self Send Serialize Service Settings Some String Sync Tool \
    ToolError ToolId ToolSpec ToolsetSpec Value Vec";

/// Past this, references that lead from one to the next are left untyped.
const MAX_DEPTH: usize = 60;

type Address = *const Value;

pub struct Types<'a> {
    items: Vec<TokenStream>,
    outline: Outline,
    earlier: &'a Outline,
    kept: Kept,
    boxed: Boxed,
    taken: HashSet<String>,
    /// The types of definitions and of their parts, by their identity.
    shared: HashMap<String, Typed>,
    untyped: Vec<String>,
    root: &'a Value,
    definitions: Definitions<'a>,
    /// The start of the names of the types inside `root`.
    prefix: String,
    /// The schema that is to have the root's own name, that name, and what it is.
    own: Option<(Address, Ident, String)>,
    named: HashMap<Address, Typed>,
    /// The schemas that the one at hand is inside of.
    open: Vec<Address>,
    budget: usize,
}

/// A type, and whether null is allowed beside it.
#[derive(Clone)]
struct Typed {
    of: TokenStream,
    nullable: bool,
}

impl Typed {
    fn untyped() -> Self {
        Self { of: quote!(Value), nullable: false }
    }

    fn is_untyped(&self) -> bool {
        self.of.to_string() == "Value"
    }

    fn or_null(self, allows_null: bool) -> Self {
        Self { nullable: (self.nullable || allows_null) && !self.is_untyped(), ..self }
    }

    fn whole(&self) -> TokenStream {
        let of = &self.of;
        if self.nullable { quote!(Option<#of>) } else { of.clone() }
    }
}

impl<'a> Types<'a> {
    pub fn new(
        roots: impl Iterator<Item = String>,
        earlier: &'a Outline,
        mut kept: Kept,
        boxed: Boxed,
    ) -> Self {
        let mut taken: HashSet<_> = RESERVED.split(' ').map(String::from).chain(roots).collect();
        kept.retain(|_, name| taken.insert(name.clone()));
        let (items, outline, shared, untyped, prefix, own, named, open) = Default::default();
        Self {
            items,
            outline,
            earlier,
            kept,
            boxed,
            taken,
            shared,
            untyped,
            root: &Value::Null,
            definitions: Definitions::default(),
            prefix,
            own,
            named,
            open,
            budget: 0,
        }
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The definitions, and the fields that got no type.
    pub fn finish(self) -> (TokenStream, Vec<String>) {
        (self.items.into_iter().collect(), self.untyped)
    }

    fn note(&mut self, within: &Ident, name: impl ToString, key: Option<String>, of: &TokenStream) {
        let member =
            Member { name: name.to_string(), key, of: of.to_string(), about: String::new() };
        self.outline.add(&within.to_string()).members.push(member);
    }

    /// The type, as a member of `within` must hold it.
    fn held_in(&self, within: &Ident, typed: Typed) -> Typed {
        let position = |name: String| self.outline.get(&name).map(|shape| shape.position);
        let (edge, of) =
            (position(within.to_string()).zip(position(typed.of.to_string())), &typed.of);
        match edge.is_some_and(|edge| self.boxed.contains(&edge)) {
            true => Typed { of: quote!(Box<#of>), ..typed },
            false => typed,
        }
    }

    /// Whether the member `name` of this type stood for `key` at the last generation.
    fn had(&self, within: &Ident, name: &Ident, key: &str) -> bool {
        let (members, key) = (self.earlier.members(&within.to_string()), outline::key(key));
        members.iter().any(|it| it.key == key && *name == it.name)
    }

    pub fn alias(&mut self, name: &Ident, about: &str, of: &TokenStream) {
        let docs = docs::attributes(about);
        self.note(name, "", None, of);
        self.items.push(quote!(#docs pub type #name = #of;));
    }

    /// Defines `name` as the type of a whole schema. Arguments are a struct, or an enum of structs.
    pub fn root(&mut self, name: &Ident, about: &str, root: &'a Value, is_arguments: bool) {
        let (full, view) = (name.to_string(), View::of(root, root));
        self.prefix = full.strip_suffix("Args").filter(|_| is_arguments).unwrap_or(&full).into();
        (self.root, self.named, self.budget) = (root, HashMap::new(), 50_000);
        self.definitions = Definitions::of(root);
        let is_object = view.kinds() == ["object"] && !view.allows_null();
        let is_union = view.fields(root).is_empty() && view.options().len() > 1;
        let hint = if is_object || is_union { self.prefix.clone() } else { format!("{full}Value") };
        self.own =
            (!view.allows_null()).then(|| (std::ptr::from_ref(root), name.clone(), about.into()));
        let mut typed = Typed::untyped();
        if !is_arguments || is_union {
            typed = self.of(root, &hint);
        }
        if is_arguments
            && (typed.is_untyped() || !is_union || typed.of.to_string().starts_with("Map <"))
        {
            self.own = Some((root, name.clone(), about.into()));
            self.open.push(root);
            typed = self.define_struct(root, &view, &hint);
            self.open.pop();
        }
        if typed.of.to_string() != full {
            self.alias(name, about, &typed.whole());
        }
    }

    /// The type of `at`. A type that it needs is called `hint`, or something close.
    fn of(&mut self, at: &'a Value, hint: &str) -> Typed {
        let address = std::ptr::from_ref(at);
        if let Some(known) = self.named.get(&address) {
            return known.clone();
        }
        if self.open.contains(&address) || self.open.len() >= MAX_DEPTH || self.budget == 0 {
            return Typed::untyped();
        }
        self.budget -= 1;
        self.open.push(address);
        let typed = match view::forwards(self.root, at) {
            Some(target) => {
                self.referred(target, hint).or_null(schema::types(at).contains(&"null"))
            }
            None => self.of_shared(at, hint),
        };
        self.open.pop();
        typed
    }

    /// A definition has its own name.
    fn referred(&mut self, target: &'a Value, hint: &str) -> Typed {
        let Some(name) = self.definitions.name(target) else { return self.of(target, hint) };
        let prefix = if self.taken.contains(&name) { &self.prefix } else { "" };
        self.of(target, &format!("{prefix}{name}"))
    }

    /// All tools that have the same definition share its types, whichever of them comes first.
    fn of_shared(&mut self, at: &'a Value, hint: &str) -> Typed {
        let identity = self.definitions.identity(self.root, at);
        if let Some(known) = identity.as_ref().and_then(|it| self.shared.get(it)) {
            return known.clone();
        }
        let typed = self.of_new(at, hint);
        self.shared.extend(identity.map(|it| (it, typed.clone())));
        typed
    }

    fn of_new(&mut self, at: &'a Value, hint: &str) -> Typed {
        let view = View::of(self.root, at);
        let (kinds, options) = (view.kinds(), view.options());
        let has_shape = !view.fields(self.root).is_empty()
            || view.get("items").is_some()
            || !view.words().is_empty();
        let leaves_it_open =
            kinds.is_empty() || (!has_shape && ["object", "array"].contains(&kinds[0]));
        let union =
            (leaves_it_open && !options.is_empty()).then(|| self.of_union(at, &options, hint));
        let typed = match (union.filter(|it| !it.is_untyped()), &kinds[..]) {
            (Some(union), _) => union,
            (_, []) if view.is_only_null() => {
                return Typed { of: quote!(()), nullable: false };
            }
            (_, []) => Typed::untyped(),
            (_, [kind]) => self.of_kind(at, &view, kind, hint),
            _ => self.of_kinds(at, &view, hint),
        };
        typed.or_null(view.allows_null())
    }

    fn of_kind(&mut self, at: &'a Value, view: &View<'a>, kind: &str, hint: &str) -> Typed {
        let bound = |keyword| view.get(keyword).and_then(Value::as_f64);
        let is_unsigned =
            bound("minimum").or(bound("exclusiveMinimum")).is_some_and(|least| least >= 0.0);
        let of = match kind {
            "string" if !view.words().is_empty() => {
                return self.define_words(at, hint, &view.words(), view.allows_null());
            }
            "string" => quote!(String),
            "boolean" => quote!(bool),
            "integer"
                if bound("maximum").is_some_and(|most| most > u64::MAX as f64)
                    || bound("minimum").is_some_and(|least| least < i64::MIN as f64) =>
            {
                quote!(Number)
            }
            "integer"
                if is_unsigned && bound("maximum").is_none_or(|most| most > i64::MAX as f64) =>
            {
                quote!(u64)
            }
            "integer" if bound("maximum").is_none_or(|most| most <= i64::MAX as f64) => quote!(i64),
            "integer" | "number" => quote!(Number),
            "array" => {
                let items = view
                    .get("items")
                    .filter(|it| it.is_object() && view.get("prefixItems").is_none());
                let item = items
                    .map_or_else(Typed::untyped, |it| self.of(it, &format!("{hint}Item")))
                    .whole();
                quote!(Vec<#item>)
            }
            "object" if !view.fields(self.root).is_empty() => {
                return self.define_struct(at, view, hint);
            }
            "object" => {
                let values = view
                    .get("additionalProperties")
                    .filter(|it| it.is_object() && view.get("patternProperties").is_none());
                match values
                    .map(|it| self.of(it, &format!("{hint}Value")))
                    .filter(|it| !it.is_untyped())
                {
                    Some(value) => {
                        let value = value.whole();
                        quote!(BTreeMap<String, #value>)
                    }
                    None => quote!(Map<String, Value>),
                }
            }
            _ => quote!(Value),
        };
        Typed { of, nullable: false }
    }

    /// A name for the type of `at`, and its doc comment. A name that is not kept goes to the first
    /// to want it.
    fn reserve(
        &mut self,
        at: &Value,
        hint: &str,
        nullable: bool,
        otherwise: &str,
    ) -> (Ident, TokenStream) {
        let address = std::ptr::from_ref(at);
        let own = self.own.take_if(|(own, ..)| *own == address && !nullable);
        let (name, docs) = match own {
            Some((_, name, about)) => (name, docs::attributes(&about)),
            None => {
                let kept = self.kept.remove(&self.outline.len());
                let name = kept.unwrap_or_else(|| names::claim(hint, &mut self.taken));
                (names::ident(&name), docs::or(at["description"].as_str(), otherwise))
            }
        };
        let definition = self.definitions.name(at).filter(|_| !self.named.contains_key(&address));
        let source = definition.iter().map(|name| format!("{}{name}`.", outline::DEFINITION));
        let docs = quote!(#docs #(#[doc = ""] #[doc = #source])*);
        self.outline.add(&name.to_string()).definition = definition;
        // A schema of several kinds has the name of its enum, and not of one kind's type.
        self.named.entry(address).or_insert(Typed { of: quote!(#name), nullable });
        (name, docs)
    }
}
