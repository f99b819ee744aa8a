//! Fixed words and unions as enums.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use serde_json::Value;
use toolwright_contract::schema;

use super::{MAX_DEPTH, Typed, Types, View, docs, names, outline, view};

const UNION: &str = "One of several forms.";

/// One of a union's alternatives.
struct Form {
    label: String,
    typed: Typed,
    expects: Vec<String>,
}

impl<'a> Types<'a> {
    pub(super) fn define_words(
        &mut self,
        at: &Value,
        hint: &str,
        words: &[&str],
        nullable: bool,
    ) -> Typed {
        let (name, docs) = self.reserve(at, hint, nullable, "One of a fixed set of words.");
        let had = |at: usize, it: &names::Name| self.had(&name, &it.with_suffix(""), words[at]);
        let variants = names::distinct(words.iter().copied(), had);
        let variants = Vec::from_iter(variants.iter().zip(words).map(|(variant, word)| {
            let (docs, variant) = (docs::attributes(&format!("{word:?}")), variant.with_suffix(""));
            self.note(&name, &variant, outline::key(word), &quote!());
            quote!(#docs #[json(rename = #word)] #variant)
        }));
        self.items.push(quote! {
            #docs
            #[derive(Clone, Copy, Debug, PartialEq, Eq, private::Imported)]
            pub enum #name { #(#variants),* }
        });
        Typed { of: quote!(#name), nullable }
    }

    /// For `"type": ["string", "array"]` and its like.
    pub(super) fn of_kinds(&mut self, at: &'a Value, view: &View<'a>, hint: &str) -> Typed {
        let ((name, docs), mut kinds) =
            (self.reserve(at, hint, view.allows_null(), UNION), view.kinds());
        kinds.sort_by_key(|kind| *kind == "object");
        let variant = |kind| {
            let label = names::camel(kind);
            let typed = self.of_kind(at, view, kind, &format!("{hint}{label}"));
            Form { label, typed, expects: Vec::new() }
        };
        let variants = kinds.into_iter().map(variant).collect();
        self.define_union(&name, &docs, variants)
    }

    pub(super) fn of_union(&mut self, at: &'a Value, options: &[&'a Value], hint: &str) -> Typed {
        let root = self.root;
        let views = options.iter().map(|option| (*option, View::of(root, option)));
        let mut rest = Vec::from_iter(views.filter(|it| !it.1.is_only_null()));
        // Known before the forms are made, since they may refer to the union.
        let nullable = schema::in_place(root, at).iter().any(|it| View::of(root, it).allows_null());
        // A union that has itself as an option would be decoded for ever.
        let loops = |option| schema::in_place(root, option).iter().any(|it| std::ptr::eq(*it, at));
        if rest.is_empty() || rest.iter().any(|(option, view)| view.is_silent() || loops(option)) {
            return Typed::untyped();
        }
        let is_only = |view: &View, kinds: &[&str]| {
            view.kinds().len() == 1 && kinds.contains(&view.kinds()[0])
        };
        let all = |kinds: &[&str]| rest.iter().all(|(_, view)| is_only(view, kinds));
        let plain = |of: TokenStream| Typed { of, nullable };
        match &rest[..] {
            [(only, _)] => return self.of(only, hint).or_null(nullable),
            _ if all(&["string"]) && rest.iter().all(|(_, view)| !view.words().is_empty()) => {
                let mut seen = HashSet::new();
                let words = Vec::from_iter(
                    rest.iter().flat_map(|it| it.1.words()).filter(|it| seen.insert(*it)),
                );
                return self.define_words(at, hint, &words, nullable);
            }
            _ if all(&["string"]) => return plain(quote!(String)),
            _ if all(&["integer", "number"]) => return plain(quote!(Number)),
            _ => {}
        }
        let (name, docs) = self.reserve(at, hint, nullable, UNION);
        // Of those that fit a value equally well, it is read as the first.
        rest.sort_by_key(|(_, view)| (view.kinds() == ["object"], view.kinds() == ["number"]));
        let mut variants = Vec::new();
        for (option, view) in &rest {
            let label = label(root, option, view);
            let typed = self.of(option, &format!("{hint}{label}"));
            variants.push(Form { label, typed, expects: expects(root, option) });
        }
        self.define_union(&name, &docs, variants).or_null(nullable)
    }

    fn define_union(&mut self, name: &Ident, docs: &TokenStream, forms: Vec<Form>) -> Typed {
        // Forms of one type are one variant, which expects only what they all do.
        let (mut variants, mut places) = (Vec::<Form>::new(), HashMap::new());
        for form in forms {
            let place = *places.entry(form.typed.of.to_string()).or_insert(variants.len());
            match variants.get_mut(place) {
                Some(same) => same.expects.retain(|key| form.expects.contains(key)),
                None => variants.push(form),
            }
        }
        // A variant that holds the same generated type as before keeps its name.
        let earlier = self.earlier.members(&name.to_string()).iter();
        let earlier = earlier.filter(|it| self.earlier.held_by(it).is_some());
        let had: HashMap<_, _> =
            earlier.map(|it| (outline::words(&it.of).join(" "), &it.name)).collect();
        // The two sides of a merge may each have given one name.
        let mut taken = HashSet::new();
        let kept = Vec::from_iter(variants.iter().map(|form| {
            let name = had.get(&outline::words(&form.typed.of.to_string()).join(" "))?;
            taken.insert(name.to_string()).then(|| name.to_string())
        }));
        let variants = Vec::from_iter(variants.into_iter().zip(kept).map(|(form, kept)| {
            let Form { label, typed, expects } = form;
            let variant = kept.unwrap_or_else(|| names::claim(&label, &mut taken));
            let docs = docs::attributes(&format!("The form `{label}`."));
            let (variant, of) = (names::ident(&variant), self.held_in(name, typed).of);
            self.note(name, &variant, None, &of);
            let expects = (!expects.is_empty()).then(|| quote!(#[json(#(expects = #expects),*)]));
            quote!(#docs #expects #variant(#of))
        }));
        self.items.push(quote! {
            #docs
            #[derive(Clone, Debug, PartialEq, private::Imported)]
            pub enum #name { #(#variants),* }
        });
        Typed { of: quote!(#name), nullable: false }
    }
}

/// The keys that an option requires, and that its type does not know to be required.
fn expects(root: &Value, option: &Value) -> Vec<String> {
    let way = std::iter::successors(Some(option), |it| view::forwards(root, it));
    let held = View::of(root, way.take(MAX_DEPTH).last().unwrap_or(option));
    let (mut all, known) = (View::of(root, option).expected(), held.expected());
    for (key, _) in held.fields(root).into_iter().filter(|(key, _)| known.contains(key)) {
        all.remove(key);
    }
    all.into_iter().map(String::from).collect()
}

/// What to call an option, by what it alone says: its definition, its title, its tag or its type.
fn label(root: &Value, option: &Value, view: &View) -> String {
    let definition = option["$ref"].as_str().filter(|path| !path.contains("/properties/"));
    let fields = View::of(root, option).fields(root);
    let tag = || {
        fields.iter().find_map(|(_, field)| match View::of(root, field).words()[..] {
            [only] => Some(only),
            _ => None,
        })
    };
    let expected = view.expected();
    let first = || fields.iter().map(|it| it.0).find(|name| expected.contains(name));
    let named = definition
        .and_then(|path| path.rsplit_once('/'))
        .map(|it| it.1)
        .or(option["title"].as_str());
    names::camel(
        named.or_else(tag).or_else(first).or(view.kinds().first().copied()).unwrap_or("other"),
    )
}
