//! Objects as structs.

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::Value;

use super::{Typed, Types, View, docs, names, outline};

impl<'a> Types<'a> {
    pub(super) fn define_struct(&mut self, at: &'a Value, view: &View<'a>, hint: &str) -> Typed {
        let (name, docs) =
            self.reserve(at, hint, view.allows_null(), "An object in a tool's schema.");
        let (position, declared, required) =
            (self.items.len(), view.fields(self.root), view.required());
        let expected = view.expected();
        let (mut fields, mut parameters, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let had =
            |at: usize, it: &names::Name| self.had(&name, &it.member(&["other"]), declared[at].0);
        let members = names::distinct(declared.iter().map(|it| it.0), had);
        for ((key, field), rust) in declared.iter().zip(members) {
            let typed = self.of(field, &format!("{hint}{}", rust.camel));
            let typed = self.held_in(&name, typed);
            let (ident, whole) = (rust.member(&["other"]), typed.whole());
            self.note(&name, &ident, outline::key(key), &typed.of);
            self.untyped.extend(typed.is_untyped().then(|| format!("{name}.{ident}")));
            let docs = docs::or(field["description"].as_str(), &format!("The field {key:?}."));
            let mut options = Vec::from_iter((ident != key).then(|| quote!(rename = #key)));
            let mut of = whole.clone();
            if !required.contains(key) {
                of = optional(field, &typed, &mut options);
                options.extend(expected.contains(key).then(|| quote!(expected)));
                values.push(quote!(#ident: None));
            } else if whole.to_string() == "String" {
                parameters.push((key, quote!(#ident: impl Into<String>)));
                values.push(quote!(#ident: #ident.into()));
            } else {
                options.extend(typed.nullable.then(|| quote!(nullable)));
                parameters.push((key, quote!(#ident: #whole)));
                values.push(quote!(#ident));
            }
            options.extend(View::of(self.root, field).tags().map(|it| quote!(only = #it)));
            let options = (!options.is_empty()).then(|| quote!(#[json(#(#options),*)]));
            fields.push(quote!(#docs #options pub #ident: #of));
        }
        // In a union, a closed variant must not take another's value and drop the rest of it.
        if !view.is_closed() {
            fields.push(quote! {
                #[doc = " Fields that the schema allows and does not name."]
                #[json(rest)]
                pub other: Map<String, Value>
            });
            values.push(quote!(other: Map::new()));
        }
        // Sorted, so that a server that reorders its fields cannot swap two arguments of one type.
        parameters.sort_by_key(|(key, _)| *key);
        let default = parameters.is_empty().then(|| quote!(Default,));
        let many = (parameters.len() > 7).then(|| quote!(#[allow(clippy::too_many_arguments)]));
        let parameters = parameters.iter().map(|(_, parameter)| parameter);
        let definition = quote! {
            #docs
            #[derive(Clone, Debug, #default PartialEq, private::Imported)]
            pub struct #name { #(#fields),* }

            impl #name {
                #[doc = " A value with only the required fields, in the order of their names."]
                #many
                pub fn new(#(#parameters),*) -> Self { Self { #(#values),* } }
            }
        };
        self.items.insert(position, definition);
        Typed { of: quote!(#name), nullable: false }
    }
}

/// Unless null is the default, sending it may mean something else than leaving the field out.
fn optional(field: &Value, typed: &Typed, options: &mut Vec<TokenStream>) -> TokenStream {
    let null_differs = field.get("default") != Some(&Value::Null);
    let holds_null = typed.nullable || typed.is_untyped() || typed.of.to_string() == "()";
    options.push(match (null_differs, holds_null) {
        (false, _) => quote!(null_by_default),
        (true, true) => quote!(keeps_null),
        (true, false) => quote!(optional),
    });
    let inner = if null_differs { typed.whole() } else { typed.of.clone() };
    quote!(Option<#inner>)
}
