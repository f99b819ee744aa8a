//! The Rust for types that have their names.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::cycles::Boxed;
use crate::{
    emit::{
        docs,
        outline::{self, Outline, PARTIAL},
        types::graph::{Definition, Kind, Member, Presence, Typed},
    },
    names,
};

pub struct Code<'a> {
    pub names: &'a [String],
    pub boxed: &'a Boxed,
    pub earlier: &'a Outline,
    /// The fields that got no type, or whose items got none.
    pub untyped: Vec<String>,
}

impl Code<'_> {
    pub fn item(&mut self, position: usize, definition: &Definition) -> TokenStream {
        let Definition { kind, members, about, origin, .. } = definition;
        let name = names::ident(&self.names[position]);
        let (otherwise, item) = match kind {
            Kind::Struct | Kind::Closed => {
                ("An object in a tool's schema.", self.object(position, &name, definition))
            }
            Kind::Words => ("One of a fixed set of words.", self.words(position, &name, members)),
            Kind::Union => ("One of several forms.", self.union(position, &name, members)),
            Kind::Alias => {
                let of = members.iter().map(|it| self.spell(position, &it.typed));
                ("", quote!(pub type #name = #(#of)*;))
            }
        };
        let (docs, origin) = (docs::or(about.as_deref(), otherwise), origin.iter());
        let origin = origin.map(outline::Origin::line);
        quote!(#docs #(#[doc = ""] #[doc = #origin])* #item)
    }

    /// The type, as a member of `holder` must hold it.
    fn spell(&self, holder: usize, typed: &Typed) -> TokenStream {
        let is_boxed = typed.held_inline().is_some_and(|held| self.boxed.contains(&(holder, held)));
        let name = |held: usize| {
            let name = names::ident(&self.names[held]);
            if is_boxed { format!("Box<{name}>") } else { name.to_string() }
        };
        typed.spell(name).parse().unwrap_or_default()
    }

    /// A Rust name for each key. One that two keys would get stays with the key that had it.
    fn distinct(
        &self,
        holder: usize,
        members: &[Member],
        ident: impl Fn(&names::Name) -> Ident,
    ) -> Vec<Ident> {
        let before = self.earlier.members(&self.names[holder]);
        let had = |at: usize, name: &names::Name| {
            let (key, name) = (outline::key(&members[at].name), ident(name));
            before.iter().any(|it| it.key == key && name == it.name)
        };
        names::distinct(members.iter().map(|it| &*it.name), had).iter().map(&ident).collect()
    }

    fn object(&mut self, position: usize, name: &Ident, definition: &Definition) -> TokenStream {
        let (mut fields, mut parameters, mut values) = (Vec::new(), Vec::new(), Vec::new());
        let idents = self.distinct(position, &definition.members, |it| it.member(&["other"]));
        for (member, ident) in definition.members.iter().zip(idents) {
            let Member { name: key, typed, presence, .. } = member;
            self.untyped.extend(typed.holds_any().then(|| format!("{name}.{ident}")));
            let of = self.spell(position, &member.written());
            if *presence != Presence::Required {
                values.push(quote!(#ident: None));
            } else if *typed == Typed::plain("String") {
                parameters.push((key, quote!(#ident: impl Into<String>)));
                values.push(quote!(#ident: #ident.into()));
            } else {
                parameters.push((key, quote!(#ident: #of)));
                values.push(quote!(#ident));
            }
            let attributes = field_attributes(member, &ident, definition.kind);
            fields.push(quote!(#attributes pub #ident: #of));
        }
        // In a union, a closed variant must not take another's value and drop the rest of it.
        if definition.kind != Kind::Closed {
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
        quote! {
            #[derive(Clone, Debug, #default PartialEq, private::Imported)]
            pub struct #name { #(#fields),* }

            impl #name {
                #[doc = " A value with only the required fields, in the order of their names."]
                #many
                pub fn new(#(#parameters),*) -> Self { Self { #(#values),* } }
            }
        }
    }

    fn words(&self, position: usize, name: &Ident, words: &[Member]) -> TokenStream {
        let variants = self.distinct(position, words, |it| it.with_suffix(""));
        let variants = words.iter().zip(variants).map(|(Member { name: word, .. }, variant)| {
            let docs = docs::attributes(&format!("{word:?}"));
            quote!(#docs #[json(rename = #word)] #variant)
        });
        quote! {
            #[derive(Clone, Copy, Debug, PartialEq, Eq, private::Imported)]
            pub enum #name { #(#variants),* }
        }
    }

    fn union(&mut self, position: usize, name: &Ident, forms: &[Member]) -> TokenStream {
        // A variant that holds the same type as before keeps its name.
        let before = self.earlier.members(&self.names[position]).iter();
        let had: HashMap<_, _> =
            before.map(|it| (outline::words(&it.of).join(" "), &it.name)).collect();
        // The two sides of a merge may each have given one name.
        let mut taken = HashSet::new();
        let kept = Vec::from_iter(forms.iter().map(|form| {
            let of = self.spell(position, &form.typed).to_string();
            let name = had.get(&outline::words(&of).join(" "))?;
            taken.insert(name.to_string()).then(|| name.to_string())
        }));
        let variants = Vec::from_iter(forms.iter().zip(kept).map(|(form, kept)| {
            let Member { name: label, typed, expects, .. } = form;
            let variant = names::ident(&kept.unwrap_or_else(|| names::claim(label, &mut taken)));
            let docs = docs::attributes(&format!("The form `{label}`."));
            let expects = (!expects.is_empty()).then(|| quote!(#[json(#(expects = #expects),*)]));
            let of = self.spell(position, typed);
            self.untyped.extend(typed.holds_any().then(|| format!("{name}::{variant}")));
            quote!(#docs #expects #variant(#of))
        }));
        quote! {
            #[derive(Clone, Debug, PartialEq, private::Imported)]
            pub enum #name { #(#variants),* }
        }
    }
}

fn field_attributes(member: &Member, ident: &Ident, kind: Kind) -> TokenStream {
    let Member { name: key, typed, about, presence, tags, .. } = member;
    let docs = docs::or(about.as_deref(), &format!("The field {key:?}."));
    let partial = (*presence == Presence::Partial).then(|| quote!(#[doc = ""] #[doc = #PARTIAL]));
    let holds_null = typed.is_nullable() || typed.is_untyped() || *typed == Typed::plain("()");
    let mut options = Vec::from_iter((ident != key).then(|| quote!(rename = #key)));
    options.extend(match presence {
        Presence::Required => typed.is_nullable().then(|| quote!(nullable)),
        _ if member.null_is_default => Some(quote!(null_by_default)),
        _ if holds_null => Some(quote!(keeps_null)),
        _ => Some(quote!(optional)),
    });
    options.extend(match presence {
        Presence::Expected => Some(quote!(expected)),
        Presence::Partial if kind != Kind::Closed => Some(quote!(partial)),
        _ => None,
    });
    let tags = tags.iter().filter_map(|it| it.to_string().parse::<TokenStream>().ok());
    options.extend(tags.map(|it| quote!(only = #it)));
    let options = (!options.is_empty()).then(|| quote!(#[json(#(#options),*)]));
    quote!(#docs #partial #options)
}
