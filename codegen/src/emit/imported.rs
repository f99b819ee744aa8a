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
    let (mut telling, mut loose) = (HashSet::new(), result.clone());
    schema::walk(result, &mut |at| {
        let all = ["anyOf", "oneOf"].into_iter().filter_map(|key| at[key].as_array()).flatten();
        let all = Vec::from_iter(all.filter(|it| it["type"] != "null"));
        let parts =
            all.iter().filter(|_| all.len() > 1).flat_map(|it| schema::in_place(result, it));
        telling.extend(parts.filter_map(|it| it.get("required")));
    });
    schema::walk_mut(&mut loose, &mut |at| {
        at.retain(|key, it| key != "required" || telling.contains(&*it))
    });
    loose
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
    use quote::ToTokens;
    use serde_json::json;
    use toolwright_contract::{Tool, ToolSpec};

    use super::{super::layout, *};

    /// Few enough that their joins collide.
    const KEYS: [&str; 7] = ["a", "b", "a_b", "aB", "args", "result", "user"];
    const TOOLS: [&str; 4] = ["a", "a_b", "b", "a_args"];
    const DEFINITIONS: [&str; 3] = ["User", "BResult", "AB"];

    fn generate(tools: &[(&str, Value)], earlier: &str) -> String {
        let spec = |(name, schema): &(&str, Value)| {
            ToolSpec::accepted("t", Tool::new(*name, "", schema.clone(), schema.clone()))
        };
        let specs = Vec::from_iter(tools.iter().map(spec));
        let names = names::distinct(tools.iter().map(|it| it.0), |_, _| false);
        let mut methods = Vec::from_iter(specs.iter().zip(names).map(|(spec, name)| {
            let aliases = [(); 3].map(|()| names::ident("Unsettled"));
            Method { spec, name, aliases, line: None, paths: None }
        }));
        layout::text(types(&mut methods, &Outline::of(earlier)).0).unwrap()
    }

    /// The Rust names at each place in the tools' JSON, as syn reads them.
    fn places(text: &str) -> BTreeMap<String, String> {
        let (mut structs, mut places, mut open) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        let quoted = |attributes: &[syn::Attribute], start: &str| {
            let all =
                String::from_iter(attributes.iter().map(|it| it.to_token_stream().to_string()));
            Some(all.split_once(start)?.1.split('"').next()?.to_owned())
        };
        for item in syn::parse_file(text).unwrap().items {
            let syn::Item::Struct(it) = item else { continue };
            open.extend(quoted(&it.attrs, "\" The ").map(|about| (about, it.ident.to_string())));
            assert!(structs.insert(it.ident.to_string(), it.fields).is_none(), "{text}");
        }
        while let Some((place, name)) = open.pop() {
            for field in structs.get(&name).into_iter().flatten() {
                let ident = field.ident.to_token_stream().to_string();
                let key = quoted(&field.attrs, "rename = \"").unwrap_or(ident.clone());
                let of = field.ty.to_token_stream().to_string().replace("Option <", "");
                open.push((format!("{place}/{key}"), of.trim_matches([' ', '>']).into()));
                places.insert(format!("{place}/{key} is the field"), ident);
            }
            places.insert(place, name);
        }
        places
    }

    fn object(key: &str) -> Value {
        json!({"type": "object", "properties": {key: {"type": "string"}}})
    }

    /// Puts a new field first, in one of the objects that are no definition.
    fn add(schema: &mut Value, way: &[Index], field: Value) {
        let Some(fields) = schema["properties"].as_object_mut() else { return };
        let key = way[0].get(&KEYS);
        match fields.get_mut(*key) {
            None => drop(fields.shift_insert(0, key.to_string(), field)),
            Some(inner) if way.len() > 1 && inner["type"] == "object" => {
                add(inner, &way[1..], field)
            }
            Some(_) => {}
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(16), cases: 24, ..Default::default() })]

        #[test]
        fn adding_a_field_or_a_tool_renames_nothing(edits in any::<[([Index; 3], [Index; 3]); 16]>()) {
            let (mut tools, mut text) = (Vec::new(), String::new());
            for ([tool, kind, form], way) in edits {
                let name = *tool.get(&TOOLS);
                if let Some((_, schema)) = tools.iter_mut().find(|(it, _)| *it == name) {
                    let field = match kind.index(4) {
                        0 => json!({"enum": ["on"]}),
                        1 => json!({"$ref": format!("#/$defs/{}", form.get(&DEFINITIONS))}),
                        _ => object(KEYS[form.index(KEYS.len())]),
                    };
                    add(schema, &way, field);
                } else {
                    let mut schema = object("first");
                    let definition = json!({"type": "object", "properties": {"b": object(KEYS[form.index(2)])}});
                    schema["$defs"] = DEFINITIONS.iter().map(|it| (*it, definition.clone())).collect();
                    tools.insert(0, (name, schema));
                }
                let next = generate(&tools, &text);
                let now = places(&next);
                for (place, name) in places(&text) {
                    prop_assert_eq!(now.get(&place), Some(&name), "{} in\n{}", place, next);
                }
                prop_assert_eq!(&generate(&tools, &next), &next);
                text = next;
            }
        }
    }
}
