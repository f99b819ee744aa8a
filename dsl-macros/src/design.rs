//! `design!`: the roots that the generator starts from.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Ident, Path, parse::Parser, parse_quote};

use crate::{errors::Errors, expansion::Expansion, items};

pub fn declare(tokens: TokenStream, errors: &mut Errors) -> syn::Result<Expansion> {
    let roots = errors.keep(items::separated::<Path>.parse2(tokens)).unwrap_or_default();
    let links = roots.into_iter().map(Into::into).collect();
    let docs = vec![parse_quote!(#[doc = "The design, to hand to the generator."])];
    let kind = quote! {
        __tw::Kind::Design(__tw::Origin {
            module: ::core::module_path!(),
            file: ::core::file!(),
            folder: ::core::env!("CARGO_MANIFEST_DIR"),
            is_in_program: ::core::option_env!("CARGO_BIN_NAME").is_some(),
        })
    };
    Ok(Expansion { links, ..Expansion::new(docs, Ident::new("Design", Span::call_site()), kind) })
}
