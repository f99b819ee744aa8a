//! `agent!`

use proc_macro2::{Group, TokenStream};
use quote::{format_ident, quote};
use syn::{LitBool, LitInt, LitStr, Path, spanned::Spanned};
use toolwright_contract::names;

use crate::{
    errors::Errors,
    expansion::{Expansion, refuse_if, site, source_info},
    items::{Head, Item, any_text, distinct},
    selection::Selection,
};

pub fn declare(tokens: TokenStream, errors: &mut Errors) -> syn::Result<Expansion> {
    let Head::<LitStr> { description, docs, ident, what, items } = Head::parse(tokens, errors)?;
    let name = errors.checked(&what, |name| names::check_declared("agent name", name));
    let (mut instructions, mut limits) = (String::new(), Vec::new());
    let mut discovery = false;
    let (mut links, mut parts, mut checks) = (Vec::new(), Vec::new(), TokenStream::new());
    for (word, item) in distinct(items, errors) {
        match word.as_str() {
            "instructions" => instructions = item.text(errors, any_text).unwrap_or_default(),
            "discovery" => {
                discovery = item.value::<LitBool>("true", errors).is_some_and(|it| it.value);
            }
            "policy" => limits = policy(&item, errors),
            "use" | "export" => {
                let Some((path, lines)) = source(&item, errors) else { continue };
                let (position, here) = (links.len(), site(path.span()));
                let info = quote!(__SOURCES[#position]);
                let role = if word == "use" {
                    let selection = Selection::parse(lines, errors);
                    checks.extend(selection.checks(&info));
                    selection.role()
                } else {
                    lines.iter().for_each(|line| line.unexpected("an `export`", &[], errors));
                    checks.extend(refuse_if(path.span(), &quote!(#info.check_export())));
                    quote!(__tw::Role::Export)
                };
                checks.extend(refuse_if(
                    path.span(),
                    &quote!(__tw::check_once(__SOURCES, #position)),
                ));
                parts.push(quote!((#here, #role)));
                links.push(path);
            }
            _ => item.unexpected(
                "an agent",
                &["instructions", "use", "export", "policy", "discovery"],
                errors,
            ),
        }
    }
    let sources = links.iter().map(source_info);
    let items = quote! {
        #[allow(dead_code)]
        const __SOURCES: &[__tw::SourceInfo] = &[#(#sources),*];
        #checks
    };
    let kind = quote! {
        __tw::Kind::Agent(__tw::DeclaredAgent {
            name: #name,
            description: #description,
            instructions: #instructions,
            discovery: #discovery,
            limits: &[#(#limits),*],
            parts: &[#(#parts),*],
        })
    };
    Ok(Expansion { links, items, ..Expansion::new(docs, ident, kind) })
}

/// `use Path { lines }` or `export Path`
fn source(item: &Item, errors: &mut Errors) -> Option<(Path, Vec<Item>)> {
    let (path, body) = item.parse(&format!("{} TheToolset;", item.word), errors, |input| {
        let path = input.call(Path::parse_mod_style)?;
        Ok((path, input.peek(syn::token::Brace).then(|| input.parse::<Group>()).transpose()?))
    })?;
    Some((path, body.map(|body| Item::split(body.stream(), errors)).unwrap_or_default()))
}

fn policy(block: &Item, errors: &mut Errors) -> Vec<TokenStream> {
    const COUNTS: [&str; 3] = ["max_tool_calls", "max_control_calls", "max_consecutive_failures"];
    const TIMES: [&str; 2] = ["time_budget", "tool_timeout"];
    let mut limits = Vec::new();
    for (word, item) in distinct(block.block(errors), errors) {
        let (unit, amount) = if COUNTS.contains(&word.as_str()) {
            let count = item.value::<LitInt>("8", errors).map(|number| {
                let count = number.base10_parse::<u32>().ok().filter(|count| *count > 0);
                count
                    .ok_or_else(|| syn::Error::new(number.span(), "write a whole number from 1 up"))
            });
            ("Count", count.and_then(|count| errors.keep(count)).map(u64::from))
        } else if TIMES.contains(&word.as_str()) {
            ("Millis", item.millis(errors))
        } else {
            item.unexpected("a policy", &[&COUNTS[..], &TIMES[..]].concat(), errors);
            continue;
        };
        let unit = format_ident!("{unit}");
        limits.extend(amount.map(|amount| quote!((#word, __tw::Limit::#unit(#amount)))));
    }
    limits
}
