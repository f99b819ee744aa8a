//! `registry!`, and toolsets that come from a registry.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{LitStr, Path, spanned::Spanned};
use toolwright_contract::names;

use crate::{
    errors::Errors,
    expansion::{Expansion, optional, refuse_if, source_info},
    items::{Head, Item, distinct},
};

pub fn declare(tokens: TokenStream, errors: &mut Errors) -> syn::Result<Expansion> {
    let Head::<LitStr> { docs, ident, what, items, .. } = Head::parse(tokens, errors)?;
    let name = errors.checked(&what, |name| names::check_declared("registry name", name));
    let (mut url, mut cache) = (None, None);
    for (word, item) in distinct(items, errors) {
        match word.as_str() {
            "url" => url = item.text(errors, names::check_url),
            "cache" => cache = item.millis(errors),
            _ => item.unexpected("a registry", &["url", "cache"], errors),
        }
    }
    let line = format!("{name} {} {}", url.as_deref().unwrap_or_default(), cache.unwrap_or(0));
    let (url, cache) = (optional(url), optional(cache));
    let kind = quote!(__tw::Kind::Registry { name: #name, url: #url, cache_ms: #cache });
    let items = quote! {
        impl __tw::Source for #ident {
            const INFO: __tw::SourceInfo = __tw::SourceInfo::registry(#name);
        }
    };
    let items = [items, stands_for_itself(&ident)].into_iter().collect();
    Ok(Expansion { items, shape: vec![quote!(#line)], ..Expansion::new(docs, ident, kind) })
}

/// `from_registry(Company, "orders") { … }`
pub fn reference(head: Head<()>, registry: Path, name: &LitStr, errors: &mut Errors) -> Expansion {
    let name = errors.checked(name, names::check_toolset);
    let (mut version, mut pin) = (None, None);
    for (word, item) in distinct(head.items, errors) {
        match word.as_str() {
            "version" | "pin" if version.is_some() || pin.is_some() => errors.add(
                item.span(),
                "`version` asserts the current version and `pin` picks one; keep one of the two",
            ),
            "version" => version = item.text(errors, names::check_version),
            "pin" => pin = item.text(errors, names::check_pin),
            "tool" | "tags" | "owner" | "publish_to" | "skip" | "Only" => {
                owned(&item, &name, errors)
            }
            _ => item.unexpected("a toolset from a registry", &["version", "pin"], errors),
        }
    }
    let (ident, version, pin) = (head.ident, optional(version), optional(pin));
    let (info, is_registry) = (source_info(&registry), must_be_registry(&registry));
    let items = quote! {
        impl __tw::Source for #ident {
            const INFO: __tw::SourceInfo = __tw::SourceInfo::remote(&#info, #name);
        }
        #is_registry
    };
    let kind = quote!(__tw::Kind::Remote { name: #name, version: #version, pin: #pin });
    let items = [items, stands_for_itself(&ident)].into_iter().collect();
    Expansion { links: vec![registry.into()], items, ..Expansion::new(head.docs, ident, kind) }
}

/// An agent needs no handler for what a registry runs.
fn stands_for_itself(ident: &syn::Ident) -> TokenStream {
    quote! {
        impl __tw::Provides<#ident> for #ident {
            fn provide(self) -> ::core::result::Result<::core::option::Option<__toolwright::Service>, __toolwright::RegisterError> {
                ::core::result::Result::Ok(::core::option::Option::None)
            }
        }
    }
}

fn owned(item: &Item, name: &str, errors: &mut Errors) {
    let word = &item.word;
    let message = format!(
        "toolset `{name}` comes from a registry, and its provider owns its definition; \
         remove this `{word}`"
    );
    errors.add(item.span(), message);
}

pub fn must_be_registry(path: &Path) -> TokenStream {
    let info = source_info(path);
    refuse_if(path.span(), &quote!(#info.check_is_registry()))
}
