//! The types of an imported toolset, under the names that they had at the last generation.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use serde_json::Value;
use toolwright_contract::schema;

use super::{
    docs,
    lineage::{self, Kept},
    method::{Method, Role},
    outline::Outline,
    types::Types,
};
use crate::names;

/// Also settles the names of the methods' own types, and lists the fields that get no type.
pub fn types(methods: &mut [Method], earlier: &Outline) -> (TokenStream, Vec<String>) {
    let contracts = methods.iter().map(|it| it.spec.contract());
    let results =
        Vec::from_iter(contracts.map(|it| it.request.as_ref().map(|_| lenient(&it.output_schema))));
    let mut attempt = |kept: Kept| {
        let roots = name_roots(methods, earlier, &kept);
        let mut types = Types::new(roots.iter().map(|root| root.name.clone()), earlier, kept);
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
    let (roots, first) = attempt(Kept::new());
    let roots = Vec::from_iter(roots.iter().filter(|root| !root.is_new).map(|root| &*root.name));
    let kept = lineage::kept(first.outline(), earlier, &roots);
    let has_moved = |(position, name): (&usize, &String)| {
        first.outline().get(name).is_none_or(|it| it.position != *position)
    };
    if kept.iter().any(has_moved) { attempt(kept).1.finish() } else { first.finish() }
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

/// A REST service may leave out what its document requires, and the rest is still of use. Only
/// alternatives keep their required fields, which tell them apart.
fn lenient(result: &Value) -> Value {
    // A list is known by where its items are, which stays so while the schema around it changes.
    let place = |required: &Value| Some(required.as_array()?.as_ptr());
    let (mut telling, mut loose) = (HashSet::new(), result.clone());
    schema::walk(&loose, &mut |at| {
        let all = ["anyOf", "oneOf"].into_iter().filter_map(|key| at[key].as_array()).flatten();
        let all = Vec::from_iter(all.filter(|it| it["type"] != "null"));
        let parts =
            all.iter().filter(|_| all.len() > 1).flat_map(|it| schema::in_place(&loose, it));
        telling.extend(parts.map(|it| place(&it["required"])));
    });
    schema::walk_mut(&mut loose, &mut |at| {
        at.retain(|key, it| key != "required" || telling.contains(&place(it)))
    });
    loose
}

#[cfg(test)]
mod tests;
