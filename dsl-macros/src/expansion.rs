//! What every declaration expands to: a marker type, and trait impls on it in an anonymous constant.

use proc_macro2::{Literal, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::{Attribute, Ident, Path, spanned::Spanned};
use toolwright_contract::names;

pub struct Expansion {
    pub docs: Vec<Attribute>,
    pub ident: Ident,
    /// An expression of the type `declared::Kind`.
    pub kind: TokenStream,
    /// The declarations that this one names. Generated code reaches them through it.
    pub links: Vec<Path>,
    /// What the declaration depends on besides its own tokens and its links.
    pub outside_input: String,
    /// Further impls and checks.
    pub items: TokenStream,
}

impl Expansion {
    pub fn new(docs: Vec<Attribute>, ident: Ident, kind: TokenStream) -> Self {
        let (links, outside_input, items) = Default::default();
        Self { docs, ident, kind, links, outside_input, items }
    }

    pub fn emit(self, library: Option<TokenTree>, body: &TokenStream) -> TokenStream {
        let Self { docs, ident, kind, links, mut outside_input, items } = self;
        spell(body.clone(), &mut outside_input);
        // Generated code belongs to the version that wrote it.
        let hash = names::hash(&(outside_input + env!("CARGO_PKG_VERSION")));
        let (name, site) = (ident.to_string(), site(ident.span()));
        let positions = (0..links.len()).map(Literal::usize_unsuffixed);
        let linked =
            links.iter().map(|path| quote_spanned!(path.span()=> __tw::Node::of::<#path>()));
        quote! {
            #(#docs)*
            #[allow(missing_docs)]
            #[derive(Clone, Copy, Debug)]
            pub struct #ident;

            const _: () = {
                use #library::__private as __tw;

                #[allow(dead_code)]
                const __LINKS: &[__tw::Node] = &[#(#linked),*];

                impl __tw::Declared for #ident {
                    const HASH: u64 = __tw::combine(#hash, __LINKS);

                    fn declaration() -> __tw::Declaration {
                        __tw::Declaration { ident: #name, site: #site, links: __LINKS, kind: #kind }
                    }
                }

                #(impl __tw::Link<#positions> for #ident { type To = #links; })*

                #items
            };
        }
    }
}

/// The tokens without their spacing, which differs between compilers and means nothing.
fn spell(tokens: TokenStream, text: &mut String) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => {
                text.push('(');
                spell(group.stream(), text);
                text.push(')');
            }
            TokenTree::Literal(literal) => match syn::Lit::new(literal.clone()) {
                syn::Lit::Str(string) => text.push_str(&format!("{:?}", string.value())),
                _ => text.push_str(&literal.to_string()),
            },
            other => text.push_str(&format!("{other} ")),
        }
    }
}

/// Where a token is, for the generator's messages.
pub fn site(at: Span) -> TokenStream {
    let (file, line) = (at.unwrap().file(), at.unwrap().line());
    quote!(__tw::Site { file: #file, line: #line })
}

/// A constant that fails at `at` if `verdict`, an `Option<Refusal>`, has something to say.
pub fn refuse_if(at: Span, verdict: &TokenStream) -> TokenStream {
    quote_spanned! {at=>
        const _: () = if let ::core::option::Option::Some(refusal) = #verdict {
            ::core::panic!("{}", refusal.as_str())
        };
    }
}

/// What a path names, as a `SourceInfo`.
pub fn source_info(path: &Path) -> TokenStream {
    quote_spanned!(path.span()=> <#path as __tw::Source>::INFO)
}

/// An `Option` expression.
pub fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}
