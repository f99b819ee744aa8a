//! `agent!`

use proc_macro2::{Group, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, Ident, LitBool, LitInt, LitStr, Path, Type, spanned::Spanned};
use toolwright_contract::names;

use crate::{
    errors::Errors,
    expansion::{Expansion, Link, optional, refuse_if, site, source_info, spelled},
    items::{Head, Item, cfg_of, condition_of, distinct},
    selection::Selection,
    tool::shown_types,
};

pub fn declare(tokens: TokenStream, errors: &mut Errors) -> syn::Result<Expansion> {
    let Head::<LitStr> { description, docs, ident, what, items } = Head::parse(tokens, errors)?;
    let name = errors.checked(&what, |name| names::check_declared("agent name", name));
    let (mut instructions, mut limits, mut discovery) = (quote!(""), Vec::new(), false);
    let (mut links, mut parts, mut checks) = (Vec::new(), Vec::new(), TokenStream::new());
    let (mut shape, mut sources, mut used) = (vec![quote!(#name)], Vec::new(), Vec::new());
    let mut answer = None;
    for (word, item) in distinct(items, errors) {
        match word.as_str() {
            "answer" => answer = item.value::<Type>("TheType", errors),
            "instructions" => {
                instructions =
                    item.value::<Expr>("\"…\"", errors).map_or(instructions, |text| quote!(#text))
            }
            "discovery" => {
                discovery = item.value::<LitBool>("true", errors).is_some_and(|it| it.value);
            }
            "policy" => limits = policy(&item, errors),
            "use" | "export" => {
                let Some((path, lines)) = source(&item, errors) else { continue };
                let (position, here) = (links.len(), site(path.span()));
                // Each check names its own source, so that one unknown name hides no other's mistakes.
                let (info, cfg) = (source_info(&path), cfg_of(&item.attributes));
                let mut lines_of_shape = vec![format!("{word} {}", spelled(&path))];
                let mut own = Vec::new();
                let role = if word == "use" {
                    let selection = Selection::parse(lines, errors);
                    own.extend(selection.checks(&info));
                    lines_of_shape.extend(selection.shape());
                    used.push(Link(path.clone(), cfg.clone()));
                    selection.role()
                } else {
                    lines.iter().for_each(|line| line.unexpected("an `export`", &[], errors));
                    own.push(refuse_if(path.span(), &quote!(#info.check_export())));
                    quote!(__tw::Role::Export)
                };
                own.push(refuse_if(path.span(), &quote!(__tw::check_once(__SOURCES, #position))));
                checks.extend(own.iter().map(|check| quote!(#cfg #check)));
                shape.extend(lines_of_shape.iter().map(|line| quote!(#cfg #line)));
                sources.push(quote!(#cfg #info));
                sources.extend(condition_of(&item.attributes).map(|it| {
                    quote!(
                        #[cfg(not(#it))]
                        __tw::SourceInfo::ABSENT
                    )
                }));
                parts.push(quote!(#cfg (#here, #role)));
                links.push(Link(path, cfg));
            }
            _ => item.unexpected(
                "an agent",
                &["instructions", "answer", "use", "export", "policy", "discovery"],
                errors,
            ),
        }
    }
    shape.extend(
        answer.iter().map(|it| format!("answer {}", spelled(it))).map(|line| quote!(#line)),
    );
    checks.extend(
        answer
            .iter()
            .map(|it| shown_types(&ident, "answer", [quote!(()), quote!(#it), quote!(())])),
    );
    let set_up = set_up(&ident, &name, &used, answer.as_ref());
    let answer = optional(answer.map(|it| quote_spanned!(it.span()=> __tw::answer::<#it>())));
    let items = quote! {
        #set_up
        const __SOURCES: &[__tw::SourceInfo] = &[#(#sources),*];
        #checks
    };
    let kind = quote! {
        __tw::Kind::Agent(__tw::DeclaredAgent {
            name: #name,
            description: #description,
            instructions: #instructions,
            discovery: #discovery,
            answer: #answer,
            limits: |_limits| { #(#limits)* },
            parts: const { &[#(#parts),*] },
        })
    };
    Ok(Expansion { links, shape, items, ..Expansion::new(docs, ident, kind) })
}

/// What runs the agent with no generated code. It takes a handler for each `use`, in their order.
fn set_up(ident: &Ident, name: &str, used: &[Link], answer: Option<&Type>) -> TokenStream {
    let typed = answer.map(|_| quote!(.typed()));
    let handlers = Vec::from_iter((0..used.len()).map(|at| format_ident!("handler{at}")));
    let (paths, cfgs): (Vec<_>, Vec<_>) = used.iter().map(|Link(path, cfg)| (path, cfg)).unzip();
    let parameters = quote!(planner: impl __toolwright::Planner, #(#cfgs #handlers: impl __tw::Provides<#paths>),*);
    quote! {
        #[allow(clippy::too_many_arguments)]
        impl #ident {
            /// Its name in a runtime.
            pub const NAME: &'static str = #name;

            /// Checks the design, and adds the agent to a runtime that is being set up.
            pub fn register(builder: &mut __toolwright::RuntimeBuilder, #parameters)
                -> ::core::result::Result<(), __toolwright::RegisterError>
            {
                __tw::register::<Self>(builder, planner, [#(#cfgs __tw::Provides::provide(#handlers)?),*])
            }

            /// A client for a runtime that the agent is registered in.
            pub fn client(runtime: &__toolwright::Runtime) -> __toolwright::AgentClient<#answer> {
                __toolwright::AgentClient::new(runtime, #name) #typed
            }

            /// A client for a new runtime that has this agent alone.
            pub fn start(#parameters) -> ::core::result::Result<__toolwright::AgentClient<#answer>, __toolwright::RegisterError> {
                let mut builder = __toolwright::Runtime::builder();
                Self::register(&mut builder, planner, #(#cfgs #handlers),*)?;
                ::core::result::Result::Ok(Self::client(&builder.build()?))
            }
        }
    }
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
    const COUNTS: [&str; 5] = [
        "max_tool_calls",
        "max_control_calls",
        "max_consecutive_failures",
        "max_result",
        "max_tokens",
    ];
    const TIMES: [&str; 2] = ["time_budget", "tool_timeout"];
    let mut limits = Vec::new();
    for (word, item) in distinct(block.block(errors), errors) {
        let amount = if COUNTS.contains(&word.as_str()) {
            let count = item.value::<LitInt>("8", errors).map(|number| {
                let count = number.base10_parse::<u32>().ok().filter(|count| *count > 0);
                count
                    .ok_or_else(|| syn::Error::new(number.span(), "write a whole number from 1 up"))
            });
            count
                .and_then(|count| errors.keep(count))
                .map(|count| quote!(::core::convert::From::from(#count)))
        } else if TIMES.contains(&word.as_str()) {
            item.millis(errors).map(|millis| quote!(::core::time::Duration::from_millis(#millis)))
        } else {
            item.unexpected("a policy", &[&COUNTS[..], &TIMES[..]].concat(), errors);
            continue;
        };
        let field = format_ident!("{word}");
        limits.extend(amount.map(|amount| quote!(_limits.#field = #amount;)));
    }
    limits
}
