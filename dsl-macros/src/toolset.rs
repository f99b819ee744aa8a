//! `toolset!`, in its three forms.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Ident, LitStr, Path, Token, parenthesized,
    parse::{Parse, ParseStream},
};
use toolwright_contract::{Toolset, listing::Listing, names};

use crate::{
    errors::Errors,
    expansion::{Expansion, optional},
    imported,
    items::{Head, any_text, distinct},
    registry,
    tool::{self, DeclaredTool},
};

enum Origin {
    Inline(LitStr),
    Schemas(LitStr, LitStr),
    Registry(Path, LitStr),
}

impl Parse for Origin {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        const FORMS: &str = "write `\"name\" { … }`, `from_schemas(\"name\", \"file.json\")` \
                             or `from_registry(TheRegistry, \"name\")`";
        fn pair<T: Parse>(input: ParseStream) -> syn::Result<(T, LitStr)> {
            let inside;
            parenthesized!(inside in input);
            let (first, _, second) =
                (inside.parse()?, inside.parse::<Token![,]>()?, inside.parse()?);
            inside.parse::<Option<Token![,]>>()?;
            Ok((first, second))
        }
        if input.peek(LitStr) {
            return input.parse().map(Self::Inline);
        }
        let parsed = input.parse::<Ident>().and_then(|form| match form.to_string().as_str() {
            "from_schemas" => pair(input).map(|(name, file)| Self::Schemas(name, file)),
            "from_registry" => pair(input).map(|(registry, name)| Self::Registry(registry, name)),
            _ => Err(syn::Error::new(form.span(), "unknown kind of toolset")),
        });
        parsed.map_err(|error| syn::Error::new(error.span(), format!("{error}; {FORMS}")))
    }
}

pub fn declare(tokens: TokenStream, errors: &mut Errors) -> syn::Result<Expansion> {
    let Head::<Origin> { description, docs, ident, what, items } = Head::parse(tokens, errors)?;
    let head = Head { description, docs, ident, what: (), items };
    Ok(match what {
        Origin::Registry(registry, name) => registry::reference(head, registry, &name, errors),
        Origin::Inline(name) => {
            let name = errors.checked(&name, |name| names::check_declared("toolset name", name));
            compiled(head, &name, None, errors)
        }
        Origin::Schemas(name, file) => {
            errors.checked(&name, names::check_toolset);
            compiled(head, &name.value(), Some((&name, &file)), errors)
        }
    })
}

fn compiled(
    head: Head<()>,
    name: &str,
    import: Option<(&LitStr, &LitStr)>,
    errors: &mut Errors,
) -> Expansion {
    let (mut items, mut links) = (TokenStream::new(), Vec::new());
    let read = import.map(|(name, file)| errors.keep(imported::read(name, file, &mut items)));
    let knows_its_tools = !matches!(read, Some(None));
    let mut listing = read.flatten().unwrap_or_else(|| Toolset::new(name, Vec::new()).into());
    let mut tools = Vec::new();
    for (word, item) in distinct(head.items, errors) {
        let header = &mut listing.toolset;
        match (word.as_str(), import) {
            ("version", _) => header.version = item.text(errors, names::check_version),
            ("owner", _) => header.owner = item.text(errors, any_text),
            ("tags", _) => header.tags = item.list(errors).iter().map(LitStr::value).collect(),
            ("publish_to", _) => links.extend(item.value::<Path>("TheRegistry", errors)),
            ("tool", None) => tools.extend(tool::parse(&item, errors)),
            ("skip", Some(_)) if knows_its_tools => imported::skip(&mut listing, &item, errors),
            ("skip", Some(_)) => {}
            (_, None) => {
                let known = ["tool", "version", "owner", "tags", "publish_to"];
                item.unexpected("a toolset's definition", &known, errors);
            }
            (_, Some(_)) => {
                let known = ["skip", "version", "owner", "tags", "publish_to"];
                item.unexpected("a toolset from a file", &known, errors);
            }
        }
    }
    if !head.description.is_empty() {
        listing.toolset.description = head.description;
    }
    drop_repeats(&mut tools, errors);
    listing.toolset.tools.extend(tools.iter().map(|tool| tool.contract.clone()));

    let ident = head.ident;
    let mut names: Vec<_> = listing.names().collect();
    names.sort_unstable();
    let names = optional(knows_its_tools.then(|| quote!(&[#(#names),*])));
    items.extend(quote! {
        impl __tw::Source for #ident {
            const INFO: __tw::SourceInfo = __tw::SourceInfo::compiled(#name, #names);
        }
    });
    items.extend(links.iter().map(registry::must_be_registry));
    items.extend(tools.iter().map(|tool| tool.types(&ident)));
    let declarations = tools.iter().filter_map(DeclaredTool::declaration);
    let (json, is_imported) = (sorted_json(&listing), import.is_some());
    let kind = quote! {
        __tw::Kind::Toolset(__tw::DeclaredToolset {
            listing: #json,
            is_imported: #is_imported,
            tools: &[#(#declarations),*],
        })
    };
    Expansion { links, outside_input: json, items, ..Expansion::new(head.docs, ident, kind) }
}

fn drop_repeats(tools: &mut Vec<DeclaredTool>, errors: &mut Errors) {
    let (mut names, mut idents) = (HashSet::new(), HashSet::new());
    tools.retain(|tool| {
        let (name, ident) = (&tool.contract.name, tool.ident.to_string());
        let (repeated, at) = match (names.insert(name.clone()), idents.insert(ident.clone())) {
            (true, true) => return true,
            (false, _) => (name, tool.name_span),
            (_, false) => (&ident, tool.ident.span()),
        };
        errors.add(at, format!("this toolset already has a tool `{repeated}`; rename one of them"));
        false
    });
}

fn sorted_json(listing: &Listing) -> String {
    let mut value = serde_json::json!(listing);
    value.sort_all_objects();
    value.to_string()
}
