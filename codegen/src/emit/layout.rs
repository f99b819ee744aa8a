//! From a module's tokens to its text: imports for what it uses, and lines that merge.

use std::collections::{BTreeMap, HashSet};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::quote;

use crate::Error;

/// What a module may use, by where it comes from.
pub const IMPORTS: [(&str, &[&str]); 9] = [
    ("std::collections", &["BTreeMap"]),
    ("std::future", &["Future"]),
    ("std::sync", &["Arc"]),
    ("std::time", &["Duration"]),
    ("toolwright::__private::serde", &["Deserialize", "Serialize"]),
    ("toolwright::registry", &["Settings"]),
    ("toolwright::serde_json", &["Map", "Number", "Value"]),
    (
        "toolwright",
        &[
            "Agent",
            "AgentClient",
            "CallError",
            "Chain",
            "ChainError",
            "Content",
            "Context",
            "Executor",
            "Json",
            "Planner",
            "RegisterError",
            "Reply",
            "Run",
            "Runtime",
            "RuntimeBuilder",
            "Service",
            "ToolError",
            "ToolId",
            "ToolSpec",
            "ToolsetSpec",
        ],
    ),
    ("toolwright", &["private"]),
];

/// Text that the formatter leaves as it is.
pub fn verbatim(text: &str) -> TokenStream {
    quote!(verbatim!(#text);)
}

pub fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

/// The inside of an array, with an item a line whatever their number.
pub fn lines(items: impl IntoIterator<Item = String>, indent: &str, gap: &str) -> String {
    let lines = Vec::from_iter(items.into_iter().map(|item| format!("\n{indent}    {item},")));
    if lines.is_empty() { String::new() } else { format!("{}\n{indent}", lines.join(gap)) }
}

pub fn text(tokens: TokenStream) -> Result<String, Error> {
    let items = syn::parse2::<syn::File>(tokens.clone()).map_err(Error::internal)?.items;
    let mut used = HashSet::new();
    gather(tokens, false, &mut used);
    let mut text = String::new();
    for item in items {
        match &item {
            syn::Item::Struct(it) => drop(used.remove(&it.ident.to_string())),
            syn::Item::Enum(it) => drop(used.remove(&it.ident.to_string())),
            syn::Item::Type(it) => drop(used.remove(&it.ident.to_string())),
            _ => {}
        }
        // One item at a time, since the formatter leaves no blank lines.
        text += "\n";
        text += &match item {
            syn::Item::Macro(it) if it.mac.path.is_ident("verbatim") => {
                it.mac.parse_body::<syn::LitStr>().map_err(Error::internal)?.value() + "\n"
            }
            item => prettyplease::unparse(&syn::File { items: vec![item], ..syn::parse_quote!() }),
        };
    }
    Ok(imports(&used) + &text)
}

/// A name a line, so that two branches that each need another one seldom conflict.
fn imports(used: &HashSet<String>) -> String {
    let mut wanted = BTreeMap::<_, Vec<_>>::new();
    for (from, names) in IMPORTS {
        let names = names.iter().filter(|name| used.contains(**name));
        let spelled = |name: &&str| {
            if *name == "private" { "__private as private".into() } else { name.to_string() }
        };
        wanted.entry(from).or_default().extend(names.map(spelled));
    }
    let line = |(from, names): (_, Vec<String>)| match &names[..] {
        [] => String::new(),
        [only] => format!("use {from}::{only};\n"),
        _ if names.len() <= 4 => format!("use {from}::{{{}}};\n", names.join(", ")),
        _ => format!("use {from}::{{{}}};\n", lines(names, "", "")),
    };
    format!("\n{}", String::from_iter(wanted.into_iter().map(line)))
}

/// The names that begin a path. A variant's own name is none.
fn gather(tokens: TokenStream, is_enum_body: bool, used: &mut HashSet<String>) {
    let (mut colons, mut is_enum) = (0, false);
    for token in tokens {
        match &token {
            TokenTree::Group(group) => {
                let is_body = group.delimiter() == Delimiter::Brace && std::mem::take(&mut is_enum);
                gather(group.stream(), is_body, used);
            }
            TokenTree::Ident(word) if word == "enum" => is_enum = true,
            TokenTree::Ident(word) if colons != 2 && !is_enum_body => {
                used.insert(word.to_string());
            }
            _ => {}
        }
        colons = if matches!(&token, TokenTree::Punct(it) if it.as_char() == ':') {
            colons + 1
        } else {
            0
        };
    }
}
