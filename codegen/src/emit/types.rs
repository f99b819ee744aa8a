//! Rust types for someone else's schemas. The schema stays the contract and validates every value,
//! so a type may be wider than it, but never loses what it allows.

use std::collections::{BTreeSet, HashMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use serde_json::Value;
use toolwright_contract::schema;

use super::docs;
use crate::names;

/// Names that the module or the prelude already has.
const RESERVED: &str = "Arc BTreeMap Box CallError Client Clone Content Context Copy Debug Default \
    Deserialize Eq Err Executor From Future Handler Hash Into Json Map None Number Ok Option \
    PartialEq Provider RegisterError Reply Result Self Send Serialize Service Some String Sync Tool \
    ToolError ToolId ToolSpec ToolsetSpec Value Vec";

/// Past this, references that lead from one to the next are left untyped.
const MAX_DEPTH: usize = 40;

pub struct Types<'a> {
    items: Vec<TokenStream>,
    taken: HashSet<String>,
    root: &'a Value,
    /// The start of the names of the types inside `root`.
    prefix: String,
    /// The structs and enums of `root`, by their schema's address.
    named: HashMap<*const Value, Ident>,
    /// The schemas that the one at hand is inside of.
    open: Vec<*const Value>,
    budget: usize,
}

/// A type, and whether null is allowed beside it.
struct Typed {
    of: TokenStream,
    nullable: bool,
}

impl Typed {
    fn plain(of: TokenStream) -> Self {
        Self { of, nullable: false }
    }

    fn untyped() -> Self {
        Self::plain(quote!(Value))
    }

    fn whole(&self) -> TokenStream {
        let of = &self.of;
        if self.nullable { quote!(Option<#of>) } else { of.clone() }
    }
}

impl<'a> Types<'a> {
    pub fn new(roots: impl Iterator<Item = String>) -> Self {
        let taken = RESERVED.split(' ').map(String::from).chain(roots).collect();
        let (items, prefix, named, open) = Default::default();
        Self { items, taken, root: &Value::Null, prefix, named, open, budget: 0 }
    }

    pub fn finish(self) -> TokenStream {
        self.items.into_iter().collect()
    }

    pub fn alias(&mut self, name: &Ident, about: &str, of: &TokenStream) {
        let docs = docs::attributes(about);
        self.items.push(quote!(#docs pub type #name = #of;));
    }

    /// Defines `name` as the type of a whole schema. Arguments are always a struct.
    pub fn root(&mut self, name: &Ident, about: &str, root: &'a Value, is_arguments: bool) {
        let full = name.to_string();
        self.prefix = full.strip_suffix("Args").filter(|_| is_arguments).unwrap_or(&full).into();
        (self.root, self.named, self.budget) = (root, HashMap::new(), 20_000);
        let has_fields = |at: &&Value| at.get("properties").is_some();
        let object =
            Some(root).filter(has_fields).or(schema::target(root, root).filter(has_fields));
        if is_arguments || (object.is_some() && schema::types(root) == ["object"]) {
            self.define_struct(object.unwrap_or(root), name, about, &self.prefix.clone());
        } else {
            let of = self.of(root, &format!("{full}Value")).whole();
            self.alias(name, about, &of);
        }
    }

    /// The type of `at`. A type that it needs is called `hint`, or something close.
    fn of(&mut self, at: &'a Value, hint: &str) -> Typed {
        let address = std::ptr::from_ref(at);
        let is_recursive = self.open.contains(&address);
        if let Some(name) = self.named.get(&address) {
            let of = if is_recursive { quote!(Box<#name>) } else { quote!(#name) };
            return Typed { of, nullable: allows_null(at) };
        }
        if is_recursive || self.open.len() >= MAX_DEPTH || self.budget == 0 {
            return Typed::untyped();
        }
        self.budget -= 1;
        self.open.push(address);
        let typed = self.of_new(at, hint);
        self.open.pop();
        typed
    }

    fn of_new(&mut self, at: &'a Value, hint: &str) -> Typed {
        let kinds: Vec<_> = schema::types(at).into_iter().filter(|kind| *kind != "null").collect();
        let has_fields =
            at.get("properties").and_then(Value::as_object).is_some_and(|p| !p.is_empty());
        // Before draft 2019-09 a reference's siblings mean nothing, so only the reference is trusted.
        if at.get("$ref").is_some() {
            let (Some(target), false) = (schema::target(self.root, at), has_fields) else {
                return Typed::untyped();
            };
            let last =
                at["$ref"].as_str().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
            return self.of(target, &format!("{}{}", self.prefix, names::camel(last)));
        }
        if let Some(words) = words(at) {
            return Typed { of: self.define_enum(at, hint, &words), nullable: allows_null(at) };
        }
        let of = match kinds[..] {
            ["string"] => quote!(String),
            ["boolean"] => quote!(bool),
            ["integer"] if at["maximum"].as_f64().is_some_and(|most| most > i64::MAX as f64) => {
                quote!(Number)
            }
            ["integer"] => quote!(i64),
            ["number"] | ["integer", "number"] | ["number", "integer"] => quote!(Number),
            ["array"] => {
                let is_uniform = at["items"].is_object() && at.get("prefixItems").is_none();
                let item = if is_uniform {
                    self.of(&at["items"], &format!("{hint}Item"))
                } else {
                    Typed::untyped()
                };
                // A vector is indirection enough.
                let item = Typed { of: unboxed(&item.of), ..item }.whole();
                quote!(Vec<#item>)
            }
            ["object"] if has_fields => {
                let name = self.fresh(hint);
                self.define_struct(at, &name, at["description"].as_str().unwrap_or_default(), hint);
                quote!(#name)
            }
            ["object"] => self.map(at, hint),
            [] => return self.of_union(at, hint),
            _ => return Typed::untyped(),
        };
        Typed { of, nullable: allows_null(at) }
    }

    /// A union has a type if all its alternatives but one are null, or allow nothing.
    fn of_union(&mut self, at: &'a Value, hint: &str) -> Typed {
        let lists: Vec<_> =
            schema::COMBINATORS.iter().filter_map(|key| at.get(key)?.as_array()).collect();
        let ([options], None) = (&lists[..], at.get("properties")) else { return Typed::untyped() };
        let is_null = |option: &Value| schema::types(option) == ["null"];
        let is_nothing =
            |option: &Value| option["not"].as_object().is_some_and(|not| not.is_empty());
        match options
            .iter()
            .filter(|option| !is_null(option) && !is_nothing(option))
            .collect::<Vec<_>>()[..]
        {
            [only] => {
                let typed = self.of(only, hint);
                let nullable = typed.nullable || options.iter().any(is_null);
                Typed { nullable: nullable && typed.of.to_string() != "Value", ..typed }
            }
            _ => Typed::untyped(),
        }
    }

    fn map(&mut self, at: &'a Value, hint: &str) -> TokenStream {
        let values = &at["additionalProperties"];
        let is_uniform = values.is_object() && at.get("patternProperties").is_none();
        match is_uniform.then(|| self.of(values, &format!("{hint}Value")).whole()) {
            Some(of) if of.to_string() != "Value" => quote!(BTreeMap<String, #of>),
            _ => quote!(Map<String, Value>),
        }
    }

    fn fresh(&mut self, hint: &str) -> Ident {
        let numbered = (2..).map(|number| format!("{hint}{number}"));
        let free = [hint.to_owned()]
            .into_iter()
            .chain(numbered)
            .find(|name| self.taken.insert(name.clone()));
        names::ident(&free.unwrap_or_default())
    }

    fn define_enum(&mut self, at: &Value, hint: &str, words: &[&str]) -> TokenStream {
        let name = self.fresh(hint);
        self.named.insert(at, name.clone());
        let docs = docs::or(at["description"].as_str(), "One of a fixed set of words.");
        let variants =
            names::distinct(words.iter().copied()).into_iter().zip(words).map(|(variant, word)| {
                let (docs, variant) =
                    (docs::attributes(&format!("{word:?}")), variant.with_suffix(""));
                quote!(#docs #[serde(rename = #word)] #variant)
            });
        self.items.push(quote! {
            #docs
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
            #[serde(crate = "toolwright::__private::serde")]
            pub enum #name { #(#variants),* }
        });
        quote!(#name)
    }

    fn define_struct(&mut self, at: &'a Value, name: &Ident, about: &str, hint: &str) {
        self.named.insert(at, name.clone());
        self.open.push(at);
        let position = self.items.len();
        let declared: Vec<_> = at["properties"].as_object().into_iter().flatten().collect();
        let required: HashSet<_> = schema::required(at).collect();
        let (mut fields, mut parameters, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for ((key, field), rust) in
            declared.iter().zip(names::distinct(declared.iter().map(|(key, _)| key.as_str())))
        {
            let typed = self.of(field, &format!("{hint}{}", rust.camel));
            let (ident, whole) = (rust.member(&["other"]), typed.whole());
            let docs = docs::or(field["description"].as_str(), &format!("The field {key:?}."));
            let mut options = Vec::from_iter((ident != key).then(|| quote!(rename = #key)));
            let mut of = whole.clone();
            if required.contains(key.as_str()) {
                let is_text = whole.to_string() == "String";
                parameters.push(if is_text {
                    quote!(#ident: impl Into<String>)
                } else {
                    quote!(#ident: #whole)
                });
                values.push(if is_text { quote!(#ident: #ident.into()) } else { quote!(#ident) });
            } else {
                options.push(quote!(default, skip_serializing_if = "Option::is_none"));
                // Unless null is the default, sending it may mean something else than leaving it out.
                let null_differs = field.get("default") != Some(&Value::Null);
                let holds_null = typed.nullable || whole.to_string() == "Value";
                options.extend(
                    (holds_null && null_differs)
                        .then(|| quote!(deserialize_with = "private::present")),
                );
                let inner = if null_differs { &whole } else { &typed.of };
                of = quote!(Option<#inner>);
                values.push(quote!(#ident: None));
            }
            let options = (!options.is_empty()).then(|| quote!(#[serde(#(#options),*)]));
            fields.push(quote!(#docs #options pub #ident: #of));
        }
        if at["additionalProperties"] != false || at.get("patternProperties").is_some() {
            fields.push(quote! {
                #[doc = " Fields that the schema allows and does not name."]
                #[serde(flatten)]
                pub other: Map<String, Value>
            });
            values.push(quote!(other: Map::new()));
        }
        self.open.pop();
        let docs = docs::or(Some(about), "An object in a tool's schema.");
        self.items.insert(
            position,
            quote! {
                #docs
                #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
                #[serde(crate = "toolwright::__private::serde")]
                pub struct #name { #(#fields),* }

                impl #name {
                    #[doc = " A value with only the required fields."]
                    pub fn new(#(#parameters),*) -> Self { Self { #(#values),* } }
                }
            },
        );
    }
}

fn unboxed(of: &TokenStream) -> TokenStream {
    match &of.clone().into_iter().collect::<Vec<_>>()[..] {
        [outer, _, inner, _] if outer.to_string() == "Box" => quote!(#inner),
        _ => of.clone(),
    }
}

/// The strings that `at` allows, if it allows only some, and perhaps null.
fn words(at: &Value) -> Option<Vec<&str>> {
    let mut seen = BTreeSet::new();
    let allowed = at.get("enum")?.as_array()?.iter().filter(|value| !value.is_null());
    let words: Vec<_> = allowed.map(Value::as_str).collect::<Option<_>>()?;
    Some(words.into_iter().filter(|word| seen.insert(*word)).collect::<Vec<_>>())
        .filter(|w| !w.is_empty())
}

fn allows_null(at: &Value) -> bool {
    let is_listed = at["enum"].as_array().is_some_and(|allowed| allowed.contains(&Value::Null));
    is_listed || schema::types(at).contains(&"null")
}
