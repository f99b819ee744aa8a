//! The types of an imported toolset, under the names that they had at the last generation.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    cycles::{self, Boxed},
    docs,
    lineage::{self, Kept},
    method::{Method, Role},
    outline::Outline,
    types::{Types, lenient},
};
use crate::names;

/// Also settles the names of the methods' own types, and lists the fields that get no type.
pub fn types(methods: &mut [Method], earlier: &Outline) -> (TokenStream, Vec<String>) {
    let contracts = methods.iter().map(|it| it.spec.contract());
    let results =
        Vec::from_iter(contracts.map(|it| it.request.as_ref().map(|_| lenient(&it.output_schema))));
    let mut attempt = |kept: Kept, boxed: Boxed| {
        let roots = name_roots(methods, earlier, &kept);
        let mut types =
            Types::new(roots.iter().map(|root| root.name.clone()), earlier, kept, boxed);
        for (method, result) in methods.iter().zip(&results) {
            for (role, about, schema) in method.roles() {
                let schema = result.as_ref().filter(|_| role == Role::Result).unwrap_or(schema);
                let name = method.alias(role);
                match role == Role::Result && method.spec.contract().returns_content() {
                    true => types.alias(&name, &about, &quote!(Content)),
                    false => types.root(&name, &about, schema, role == Role::Args),
                }
            }
        }
        (roots, types)
    };
    let (roots, first) = attempt(Kept::new(), Boxed::new());
    let roots = Vec::from_iter(roots.iter().filter(|root| !root.is_new).map(|root| &*root.name));
    let kept = lineage::kept(first.outline(), earlier, &roots);
    let has_moved = |(position, name): (&usize, &String)| {
        first.outline().get(name).is_none_or(|it| it.position != *position)
    };
    let boxed = cycles::boxed(first.outline(), earlier, &kept);
    let stands = boxed.is_empty() && !kept.iter().any(has_moved);
    if stands { first.finish() } else { attempt(kept, boxed).1.finish() }
}

struct Root {
    name: String,
    is_new: bool,
}

/// A tool's own type is known by its doc comment. A new one gives way to any name that is kept.
fn name_roots(methods: &mut [Method], earlier: &Outline, kept: &Kept) -> Vec<Root> {
    let known = earlier.by_about();
    let had = |about: &str| docs::lines(about).last().and_then(|it| known.get(&**it)).copied();
    let roles = methods.iter().flat_map(Method::roles);
    let mut taken: HashSet<_> = roles.filter_map(|it| had(&it.1).map(String::from)).collect();
    taken.extend(kept.values().cloned());
    let mut roots = Vec::new();
    for method in methods {
        for (role, about, _) in method.roles() {
            let wanted = method.name.with_suffix(role.suffix()).to_string();
            let name = had(&about).map_or_else(|| names::claim(&wanted, &mut taken), String::from);
            method.aliases[role as usize] = names::ident(&name);
            roots.push(Root { name, is_new: had(&about).is_none() });
        }
    }
    roots
}

#[cfg(test)]
mod tests;
