//! How generated code names the design's declarations and types.

use std::{cell::LazyCell, fs, ops::Deref, path::Path};

use proc_macro2::TokenStream;
use quote::quote;
use toolwright::__private::design::Item;

use super::outline::Outline;
use crate::{names, sources::Sources};

/// Where the standard library and our own crates define a type, and what users call it.
const KNOWN: [(&str, &str); 13] = [
    ("alloc::boxed::Box", "Box"),
    ("alloc::collections::btree::map::BTreeMap", "std::collections::BTreeMap"),
    ("alloc::collections::btree::set::BTreeSet", "std::collections::BTreeSet"),
    ("alloc::string::String", "String"),
    ("alloc::vec::Vec", "Vec"),
    ("core::option::Option", "Option"),
    ("core::time::Duration", "std::time::Duration"),
    ("serde_json::number::Number", "toolwright::serde_json::Number"),
    ("serde_json::value::Value", "toolwright::serde_json::Value"),
    ("std::collections::hash::map::HashMap", "std::collections::HashMap"),
    ("std::collections::hash::set::HashSet", "std::collections::HashSet"),
    ("std::path::PathBuf", "std::path::PathBuf"),
    ("toolwright::call::content::Content", "toolwright::Content"),
];

pub struct Paths<'a> {
    sources: &'a Sources,
    /// Where the generated modules are.
    folder: &'a Path,
    /// The module that has the `design!`, as the application names it.
    design: String,
    /// The start of a path in the design's crate, and what the application writes for that.
    prefixes: [String; 2],
}

impl<'a> Paths<'a> {
    pub fn new(sources: &'a Sources, folder: &'a Path, module: &str, design: &str) -> Self {
        let [mut ours, mut theirs] = [module, design].map(|path| Vec::from_iter(path.split("::")));
        while ours.len().min(theirs.len()) > 1 && ours.last() == theirs.last() {
            ours.pop();
            theirs.pop();
        }
        Self {
            sources,
            folder,
            design: design.into(),
            prefixes: [ours, theirs].map(|it| it.join("::") + "::"),
        }
    }

    /// The names that a module had at the last generation. Its file is read when they are needed.
    pub fn earlier(&self, item: &Item) -> impl Deref<Target = Outline> + use<> {
        // What a build left there must not make it differ from a clean one.
        let is_built = std::env::var_os("OUT_DIR").is_some_and(|out| self.folder.starts_with(out));
        let file = (!is_built).then(|| self.folder.join(format!("{}.rs", names::module_of(item))));
        LazyCell::new(move || {
            Outline::of(&file.and_then(|it| fs::read_to_string(it).ok()).unwrap_or_default())
        })
    }

    /// The type that rustc calls this, as the application would write it, if it can.
    pub fn spell(&self, type_name: &str) -> Option<TokenStream> {
        let is_in_path = |letter: char| letter.is_alphanumeric() || "_:".contains(letter);
        let mut spelled = String::new();
        for piece in type_name.split_inclusive(|letter| !is_in_path(letter)) {
            let (path, sign) = piece.split_at(piece.trim_end_matches(|it| !is_in_path(it)).len());
            "<>,()[]; ".contains(sign).then_some(())?;
            spelled += &match KNOWN.iter().find(|(known, _)| *known == path) {
                Some((_, usual)) => (*usual).into(),
                None if !path.contains("::") => path.into(),
                None => {
                    self.prefixes[1].clone()
                        + self.sources.reach(path)?.strip_prefix(&self.prefixes[0])?
                }
            };
            spelled += sign;
        }
        syn::parse_str::<syn::Type>(&spelled).ok().map(|it| quote!(#it))
    }

    /// A declaration's marker: by its path, or else along the links that lead to it.
    pub fn marker(&self, item: &Item) -> TokenStream {
        self.spell((item.node.type_name)()).unwrap_or_else(|| {
            let design: TokenStream = self.design.parse().unwrap_or_default();
            let follow = |from, key| quote!(<#from as private::Link<{ private::key(#key) }>>::To);
            item.route.iter().fold(quote!(#design::Design), follow)
        })
    }
}
