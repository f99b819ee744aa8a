//! How generated code names the design's declarations and types.

use proc_macro2::TokenStream;
use quote::quote;
use toolwright::__private::design::Item;

use super::Record;
use crate::sources::Sources;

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
    pub record: &'a Record,
    /// The module that has the `design!`, as the application names it.
    design: String,
    /// The start of a path in the design's crate, and what the application writes for that.
    prefixes: [String; 2],
}

impl<'a> Paths<'a> {
    pub fn new(sources: &'a Sources, record: &'a Record, module: &str, design: &str) -> Self {
        let [mut ours, mut theirs] = [module, design].map(|path| Vec::from_iter(path.split("::")));
        while ours.len().min(theirs.len()) > 1 && ours.last() == theirs.last() {
            ours.pop();
            theirs.pop();
        }
        Self {
            sources,
            record,
            design: design.into(),
            prefixes: [ours, theirs].map(|it| it.join("::") + "::"),
        }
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
