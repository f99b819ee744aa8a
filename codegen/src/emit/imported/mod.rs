//! The types of an imported toolset, under the names that they had at the last generation.

mod claims;
mod code;
mod cycles;
mod heirs;
mod lineage;

use std::collections::{BTreeMap, HashMap, HashSet};

use code::Code;
use heirs::Heir;
use lineage::{Lineage, Pair};
use proc_macro2::TokenStream;
use serde_json::Value;

use super::{
    docs,
    method::{Method, Role},
    outline::Outline,
    types::{
        Address, Types,
        graph::{Definition, Kind, Typed},
        lenient,
    },
};
use crate::names;

/// Names that the module or the prelude already has.
const RESERVED: &str = "Arc BTreeMap Box CallError Client Clone Content Context Copy Debug Declared \
    Default Deserialize Eq Err Executor From Future H Handler Hash Into Json Map None Number Ok Option \
    PartialEq Provider RegisterError Reply Result Self Send Serialize Service Settings Some String Sync Tool \
    ToolError ToolId ToolSpec ToolsetSpec Value Vec";

/// Also settles the names of the methods' own types, and lists the fields that get no type.
pub fn types(methods: &mut [Method], earlier: &Outline) -> (TokenStream, Vec<String>) {
    let olds = name_roots(methods, earlier, &[]);
    let (mut heirs, roots) = settle(methods, earlier, &olds);
    name_roots(methods, earlier, &heirs);
    let roles = methods.iter().flat_map(|it| it.roles().map(|role| (it.alias(role.0), role.1)));
    let mut given = HashMap::new();
    for (root, (name, about)) in roots.into_iter().zip(roles) {
        heirs[root].definition.about = Some(about);
        given.insert(root, name.to_string());
    }
    let names = name_all(&heirs, given);
    let boxed = cycles::boxed(&heirs, &names, earlier);
    let mut code = Code { names: &names, boxed: &boxed, earlier, untyped: Vec::new() };
    let items = heirs.iter().enumerate().map(|(at, heir)| code.item(at, &heir.definition));
    (items.collect(), code.untyped)
}

/// The types, and the position of each of the methods' own.
fn settle<'a>(
    methods: &[Method],
    earlier: &'a Outline,
    olds: &[Option<&'a str>],
) -> (Vec<Heir<'a>>, Vec<usize>) {
    let contracts = methods.iter().map(|it| it.spec.contract());
    let results =
        Vec::from_iter(contracts.map(|it| it.request.as_ref().map(|_| lenient(&it.output_schema))));
    let mut reversed = HashSet::new();
    loop {
        let mut types = Types::new(&reversed, results.iter().any(Option::is_some));
        let roots = roots(&mut types, methods, &results);
        let Types { mut graph, mixed, .. } = types;
        let roots = Vec::from_iter(roots.into_iter().zip(olds.iter().copied()));
        let known = Vec::from_iter(roots.iter().filter_map(|(root, old)| Some((*root, (*old)?))));
        known.iter().for_each(|root| keep_apart(&mut graph, *root, earlier));
        let (lineage, count) = (Lineage::of(&graph, earlier, &known), reversed.len());
        reversed.extend(of_another_kind(&graph, &mixed, &lineage, earlier));
        if reversed.len() == count {
            return heirs::settle(&graph, &lineage, &roots);
        }
    }
}

/// The position of each of the methods' own types. Some have lenient `results`.
fn roots<'a>(
    types: &mut Types<'a>,
    methods: &'a [Method],
    results: &'a [Option<Value>],
) -> Vec<usize> {
    let mut root = |method: &Method, role, schema| match role {
        Role::Result if method.spec.contract().returns_content() => {
            types.alias(Typed::plain("Content"))
        }
        _ => types.root(&method.alias(role).to_string(), schema, role == Role::Args),
    };
    let all = methods.iter().zip(results).flat_map(|(method, result)| {
        method.roles().map(move |(role, _, schema)| {
            (method, role, result.as_ref().filter(|_| role == Role::Result).unwrap_or(schema))
        })
    });
    let mut all = Vec::from_iter(all.enumerate());
    // A shared type has the doc comments of its first copy, and inputs have the most.
    all.sort_by_key(|(_, (_, role, _))| *role != Role::Args);
    let made = all.into_iter().map(|(at, (method, role, schema))| (at, root(method, role, schema)));
    BTreeMap::from_iter(made).into_values().collect()
}

/// A tool's own type stays its own when its schema moves into a definition, as a recursive one must.
fn keep_apart(graph: &mut [Definition], (root, old): Pair, earlier: &Outline) {
    if let (Kind::Alias, [only]) = (graph[root].kind, &graph[root].members[..])
        && let Some(held) = only.typed.held().filter(|_| only.typed.layers.is_empty())
        && let Some(was) = earlier.get(old).filter(|it| !it.is_alias() && !it.members.is_empty())
        && was.is_union() == (graph[held].kind == Kind::Union)
    {
        graph[root] = Definition { is_root: true, origin: None, ..graph[held].clone() };
    }
}

/// An object with both fields and alternatives stays the struct or the enum that it was.
fn of_another_kind(
    graph: &[Definition],
    mixed: &[(usize, Address)],
    lineage: &Lineage,
    earlier: &Outline,
) -> Vec<Address> {
    let mut were = HashMap::<_, Vec<_>>::new();
    for (new, old) in lineage.pairs.keys() {
        let was = earlier.get(old).filter(|it| !it.is_alias());
        were.entry(*new).or_default().extend(was.map(|it| it.is_union()));
    }
    let differs = |new: &usize| {
        let were = were.get(new).filter(|it| !it.is_empty());
        were.is_some_and(|it| !it.contains(&(graph[*new].kind == Kind::Union)))
    };
    mixed.iter().filter(|it| differs(&it.0)).map(|it| it.1).collect()
}

/// A tool's own type is known by its doc comment. A new one gives way to any name that is kept.
/// Returns their earlier names.
fn name_roots<'a>(
    methods: &mut [Method],
    earlier: &'a Outline,
    heirs: &[Heir],
) -> Vec<Option<&'a str>> {
    let known = earlier.by_about();
    let had = |about: &str| docs::lines(about).last().and_then(|it| known.get(&**it)).copied();
    let olds = Vec::from_iter(methods.iter().flat_map(Method::roles).map(|it| had(&it.1)));
    let kept = heirs.iter().map(|heir| &heir.kept).chain(&olds).flatten();
    let mut taken: HashSet<_> = kept.map(ToString::to_string).collect();
    for method in methods {
        for (role, about, _) in method.roles() {
            let wanted = method.name.with_suffix(role.suffix()).to_string();
            let name = had(&about).map_or_else(|| names::claim(&wanted, &mut taken), String::from);
            method.aliases[role as usize] = names::ident(&name);
        }
    }
    olds
}

/// A name that is neither `given` nor kept goes to the first to want it.
fn name_all(heirs: &[Heir], mut given: HashMap<usize, String>) -> Vec<String> {
    let mut taken: HashSet<_> = RESERVED.split(' ').map(String::from).collect();
    taken.extend(given.values().cloned());
    let kept = heirs.iter().enumerate().filter_map(|(at, heir)| Some((at, heir.kept?.to_owned())));
    given.extend(kept.filter(|(_, name)| taken.insert(name.clone())));
    let mut names = Vec::<String>::new();
    for (at, Heir { definition, holder, .. }) in heirs.iter().enumerate() {
        let Definition { hint, prefix, .. } = definition;
        // A type inside a definition that had to take a prefix takes it too.
        let inherited = holder.and_then(|holder| {
            let outer = &heirs[holder].definition;
            names[holder]
                .strip_suffix(&outer.hint)
                .filter(|_| !outer.is_root && hint.starts_with(&outer.hint))
        });
        let prefix = match definition.is_whole_definition() {
            true => taken.contains(hint).then_some(&**prefix),
            false => inherited,
        };
        let wanted = format!("{}{hint}", prefix.unwrap_or_default());
        names.push(given.remove(&at).unwrap_or_else(|| names::claim(&wanted, &mut taken)));
    }
    names
}

#[cfg(test)]
mod tests;
