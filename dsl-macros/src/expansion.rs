//! What every declaration expands to: a marker type, and trait impls on it in an anonymous constant.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Attribute, Ident, Path, spanned::Spanned};
use toolwright_contract::names;

pub struct Expansion {
    pub ident: Ident,
    /// The marker's definition, unless the type is the user's own.
    pub marker: TokenStream,
    /// An expression of the type `declared::Kind`.
    pub kind: TokenStream,
    /// The declarations that this one names. Generated code reaches them through it.
    pub links: Vec<Link>,
    /// The lines of `Declared::SHAPE`, each with its `#[cfg]`.
    pub shape: Vec<TokenStream>,
    /// Further impls and checks.
    pub items: TokenStream,
}

/// Another declaration, and the `#[cfg]` under which it is named.
pub struct Link(pub Path, pub TokenStream);

impl From<Path> for Link {
    fn from(path: Path) -> Self {
        Self(path, TokenStream::new())
    }
}

impl Expansion {
    pub fn new(docs: Vec<Attribute>, ident: Ident, kind: TokenStream) -> Self {
        let (links, shape, items) = Default::default();
        let marker = quote! {
            #(#docs)*
            #[allow(missing_docs, unreachable_pub)]
            #[derive(Clone, Copy, Debug)]
            pub struct #ident;
        };
        Self { ident, marker, kind, links, shape, items }
    }

    pub fn emit(self, library: &impl ToTokens) -> TokenStream {
        let Self { ident, marker, kind, links, shape, items } = self;
        let (name, site) = (ident.to_string(), site(ident.span()));
        let nodes = links.iter().map(|Link(path, cfg)| {
            let key = spelled(path);
            quote_spanned!(path.span()=> #cfg __tw::Node::of::<#path>(#key))
        });
        let mut known = std::collections::HashSet::new();
        let ways =
            (0..).zip(&links).flat_map(|(position, Link(path, cfg))| {
                // Code from 0.1.0 follows positions, and would fail with many errors in place of one.
                [names::hash(&spelled(path)), position].map(|key| {
                    known.insert((key, cfg.to_string())).then(|| quote! {
                    #cfg
                    impl<__To> __tw::Link<#key> for #ident where #path: __tw::Same<It = __To> {
                        type To = __To;
                    }
                })
                })
            });
        quote! {
            #marker

            #[allow(dead_code, non_camel_case_types, private_bounds, private_interfaces, unreachable_pub, unused_imports)]
            const _: () = {
                use #library::{self as __toolwright, __private as __tw};

                const __LINKS: &[__tw::Node] = &[#(#nodes),*];

                impl __tw::Declared for #ident {
                    const SHAPE: &'static [&'static str] = &[#(#shape),*];

                    fn declaration() -> __tw::Declaration {
                        __tw::Declaration { ident: #name, site: #site, links: __LINKS, kind: const { #kind } }
                    }
                }

                #(#ways)*
                #items
            };
        }
    }
}

/// The tokens without their spacing, which differs between compilers and means nothing.
pub fn spelled(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string().split_whitespace().collect()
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
