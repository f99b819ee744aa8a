//! `chain!`

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Ident, LitStr, Path, Token, braced,
    ext::IdentExt,
    parse::{Parse, ParseStream},
    spanned::Spanned,
};
use toolwright_contract::names;

use crate::{
    errors::Errors,
    expansion::{Expansion, refuse_if, site, source_info, spelled},
    items::{Head, distinct, separated},
};

/// A name, as an identifier or in quotes.
fn name(input: ParseStream) -> syn::Result<LitStr> {
    if input.peek(LitStr) {
        return input.parse();
    }
    input.call(Ident::parse_any).map(|ident| LitStr::new(&ident.unraw().to_string(), ident.span()))
}

/// `argument: "path.in.result"`
struct Feed(LitStr, LitStr);

impl Parse for Feed {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let (argument, _, path) = (name(input)?, input.parse::<Token![:]>()?, input.parse()?);
        Ok(Self(argument, path))
    }
}

/// `Toolset.tool { feeds }`
fn step(input: ParseStream) -> syn::Result<(Path, LitStr, Vec<Feed>)> {
    let (toolset, _, tool) =
        (Path::parse_mod_style(input)?, input.parse::<Token![.]>()?, name(input)?);
    if input.is_empty() {
        return Ok((toolset, tool, Vec::new()));
    }
    let inside;
    braced!(inside in input);
    Ok((toolset, tool, separated(&inside)?))
}

pub fn declare(tokens: TokenStream, errors: &mut Errors) -> syn::Result<Expansion> {
    let Head::<LitStr> { description, docs, ident, what, items } = Head::parse(tokens, errors)?;
    let name = errors.checked(&what, |name| names::check_declared("chain name", name));
    if items.len() < 2 {
        errors.add(ident.span(), "a chain joins tools; give it at least two `step`s");
    }
    let (mut links, mut steps, mut checks) = (Vec::new(), Vec::new(), TokenStream::new());
    let mut shape = vec![quote!(#name)];
    for (word, item) in distinct(items, errors) {
        if word != "step" {
            item.unexpected("a chain", &["step"], errors);
            continue;
        }
        let form = "step TheToolset.tool { argument: \"path.in.result\" }";
        let Some((toolset, tool, feeds)) = item.parse(form, errors, step) else { continue };
        for (position, Feed(argument, _)) in feeds.iter().enumerate() {
            if links.is_empty() {
                errors.add(
                    argument.span(),
                    "the caller gives the first step's arguments; remove this",
                );
            } else if feeds[..position].iter().any(|feed| feed.0.value() == argument.value()) {
                errors.add(argument.span(), "this argument is already fed; remove one of the two");
            }
        }
        let (info, here) = (source_info(&toolset), site(toolset.span()));
        checks.extend(refuse_if(
            tool.span(),
            &quote!(#info.check_name(__tw::Line::Step, #tool, true)),
        ));
        let fed = String::from_iter(
            feeds.iter().map(|Feed(name, path)| format!(" {}: {}", name.value(), path.value())),
        );
        let line = format!("{}.{}{fed}", spelled(&toolset), tool.value());
        shape.push(quote!(#line));
        let feeds = feeds.iter().map(|Feed(argument, path)| quote!((#argument, #path)));
        steps.push(
            quote!(__tw::DeclaredStep { tool: #tool, site: #here, overrides: &[#(#feeds),*] }),
        );
        links.push(toolset.into());
    }
    let kind =
        quote!(__tw::Kind::Chain { name: #name, description: #description, steps: &[#(#steps),*] });
    Ok(Expansion { links, shape, items: checks, ..Expansion::new(docs, ident, kind) })
}
