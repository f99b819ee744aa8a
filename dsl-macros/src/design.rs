//! `design!`: the roots that the generator starts from.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Ident, parse::Parser, parse_quote};

use crate::{errors::Errors, expansion::Expansion, items};

pub fn declare(tokens: TokenStream, errors: &mut Errors) -> syn::Result<Expansion> {
    let links = errors.keep(items::separated.parse2(tokens)).unwrap_or_default();
    let docs = vec![parse_quote!(#[doc = "The design, to hand to the generator."])];
    let kind = quote!(__tw::Kind::Design { module: ::core::module_path!() });
    Ok(Expansion { links, ..Expansion::new(docs, Ident::new("Design", Span::call_site()), kind) })
}
