//! `toolset!`, in its four forms.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Ident, LitStr, Path, Token, parenthesized,
    parse::{Parse, ParseStream},
};
use toolwright_contract::{Toolset, fingerprint, names};

use crate::{
    errors::Errors,
    expansion::{Expansion, Link, optional, spelled},
    imported,
    items::{Head, any_text, distinct},
    registry,
    tool::{self, DeclaredTool},
};

enum Origin {
    Inline(LitStr),
    Schemas(LitStr, LitStr),
    OpenApi(LitStr, LitStr),
    Registry(Path, LitStr),
}

impl Parse for Origin {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        const FORMS: &str = "write `\"name\" { … }`, `from_schemas(\"name\", \"file.json\")`, \
                             `from_openapi(\"name\", \"file.yaml\")` \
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
            "from_openapi" => pair(input).map(|(name, file)| Self::OpenApi(name, file)),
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
            compiled(head, &name, Tools::Lines, errors)
        }
        Origin::Schemas(name, file) => {
            errors.checked(&name, names::check_toolset);
            compiled(head, &name.value(), Tools::File(&name, &file, None), errors)
        }
        Origin::OpenApi(name, file) => {
            errors.checked(&name, names::check_toolset);
            let mut head = head;
            let choice = imported::choice(&mut head.items, errors);
            compiled(head, &name.value(), Tools::File(&name, &file, Some(choice)), errors)
        }
    })
}

/// Where a toolset's tools are written.
pub enum Tools<'a> {
    Lines,
    File(&'a LitStr, &'a LitStr, Option<imported::Chosen>),
    Methods(Vec<DeclaredTool>),
}

pub fn compiled(head: Head<()>, name: &str, tools: Tools, errors: &mut Errors) -> Expansion {
    let (mut items, mut links) = (TokenStream::new(), Vec::new());
    let (import, is_served, mut tools) = match tools {
        Tools::Lines => (None, false, Vec::new()),
        Tools::File(name, file, chosen) => (Some((name, file, chosen)), false, Vec::new()),
        Tools::Methods(tools) => (None, true, tools),
    };
    let read = import.as_ref().map(|(name, file, chosen)| {
        errors.keep(imported::read(name, file, chosen.as_ref(), &mut items))
    });
    let knows_its_tools = !matches!(read, Some(None));
    let mut listing = read.flatten().unwrap_or_else(|| Toolset::new(name, Vec::new()).into());
    for (word, item) in distinct(head.items, errors) {
        let header = &mut listing.toolset;
        match (word.as_str(), &import) {
            ("version", _) => header.version = item.text(errors, names::check_version),
            ("owner", _) => header.owner = item.text(errors, any_text),
            ("tags", _) => header.tags = item.list(errors).iter().map(LitStr::value).collect(),
            ("publish_to", _) => links.extend(item.value::<Path>("TheRegistry", errors)),
            ("tool", None) if !is_served => tools.extend(tool::parse(&item, errors)),
            ("skip", Some(_)) if knows_its_tools => imported::skip(&mut listing, &item, errors),
            ("skip", Some(_)) => {}
            (_, None) => {
                let known = ["tool", "version", "owner", "tags", "publish_to"];
                item.unexpected("a toolset's definition", &known[is_served.into()..], errors);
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

    let ident = head.ident;
    let imported = listing.names().map(|name| (name, TokenStream::new()));
    let mut names =
        Vec::from_iter(imported.chain(tools.iter().map(|it| (&*it.contract.name, it.cfg.clone()))));
    names.sort_by_key(|(name, _)| *name);
    let names = names.iter().map(|(name, cfg)| quote!(#cfg #name));
    let names = optional(knows_its_tools.then(|| quote!(&[#(#names),*])));
    items.extend(quote! {
        impl __tw::Source for #ident {
            const INFO: __tw::SourceInfo = __tw::SourceInfo::compiled(#name, #names);
        }

        impl __tw::HasContract for #ident {
            fn compiled() -> &'static __tw::Compiled {
                static COMPILED: __tw::Compiled = __tw::Compiled::new(
                    "", "", ::core::option::Option::Some(<#ident as __tw::Declared>::declaration),
                );
                &COMPILED
            }
        }
    });
    // A user's own type may have a method of this name.
    items.extend((!is_served).then(|| {
        quote! {
            impl #ident {
                /// Its contract.
                pub fn spec() -> &'static __toolwright::ToolsetSpec {
                    <Self as __tw::HasContract>::compiled().spec()
                }
            }
        }
    }));
    items.extend(links.iter().map(registry::must_be_registry));
    items.extend(tools.iter().map(|tool| tool.types(&ident)));
    let header = &listing.toolset;
    let first =
        [name.into()].into_iter().chain(header.version.clone()).chain(links.iter().map(spelled));
    let lines =
        header.tools.iter().map(|it| format!("{} {:.16}", it.name, fingerprint::of_tool(it)));
    let lines =
        [Vec::from_iter(first).join(" ")].into_iter().chain(lines).map(|line| quote!(#line));
    let shape = lines.chain(tools.iter().filter_map(DeclaredTool::shape)).collect();
    let declarations = tools.iter().filter_map(DeclaredTool::declaration);
    let (json, is_imported) = (serde_json::json!(listing).to_string(), import.is_some());
    let kind = quote! {
        __tw::Kind::Toolset(__tw::DeclaredToolset {
            name: #name,
            listing: #json,
            is_imported: #is_imported,
            is_served: #is_served,
            tools: const { &[#(#declarations),*] },
        })
    };
    let links = links.into_iter().map(Link::from).collect();
    Expansion { links, shape, items, ..Expansion::new(head.docs, ident, kind) }
}

fn drop_repeats(tools: &mut Vec<DeclaredTool>, errors: &mut Errors) {
    let (mut names, mut idents) = (HashSet::new(), HashSet::new());
    tools.retain(|tool| {
        let (name, ident) = (&tool.contract.name, tool.ident.to_string());
        // Under different conditions two tools may share a name.
        let under = |text: &str| (text.to_owned(), tool.cfg.to_string());
        let (repeated, at) = match (names.insert(under(name)), idents.insert(under(&ident))) {
            (true, true) => return true,
            (false, _) => (name, tool.name_span),
            (_, false) => (&ident, tool.ident.span()),
        };
        errors.add(at, format!("this toolset already has a tool `{repeated}`; rename one of them"));
        false
    });
}
