//! The macros behind Toolwright's DSL. Use them through the `toolwright` crate, whose fronts pass
//! in the path to that crate as the first token.
//!
//! ```
//! toolwright::toolset! {
//!     pub Clock = "clock" {
//!         /// Tell the time.
//!         tool now() -> String;
//!     }
//! }
//! # fn main() {}
//! ```
//!
//! Each macro reports every mistake that it can see and still expands the rest. What only another
//! declaration can tell is left to rustc, as a constant spanned at the token in question.

mod agent;
mod chain;
mod contract;
mod derive;
mod design;
mod errors;
mod expansion;
mod imported;
mod items;
mod methods;
mod registry;
mod selection;
mod signature;
mod tool;
mod toolset;

use proc_macro::TokenStream;

use crate::{errors::Errors, expansion::Expansion};

fn expand(
    input: TokenStream,
    declare: fn(proc_macro2::TokenStream, &mut Errors) -> syn::Result<Expansion>,
) -> TokenStream {
    let mut tokens = proc_macro2::TokenStream::from(input).into_iter();
    let (library, body) = (tokens.next(), tokens.collect::<proc_macro2::TokenStream>());
    let mut errors = Errors::default();
    let expansion = declare(body, &mut errors);
    let mut output = errors.keep(expansion).map(|e| e.emit(&library)).unwrap_or_default();
    output.extend(errors.emit());
    output.into()
}

/// See `toolwright::toolset!`.
#[proc_macro]
pub fn toolset(input: TokenStream) -> TokenStream {
    expand(input, toolset::declare)
}

/// See `toolwright::agent!`.
#[proc_macro]
pub fn agent(input: TokenStream) -> TokenStream {
    expand(input, agent::declare)
}

/// See `toolwright::registry!`.
#[proc_macro]
pub fn registry(input: TokenStream) -> TokenStream {
    expand(input, registry::declare)
}

/// See `toolwright::chain!`.
#[proc_macro]
pub fn chain(input: TokenStream) -> TokenStream {
    expand(input, chain::declare)
}

/// See `toolwright::design!`.
#[proc_macro]
pub fn design(input: TokenStream) -> TokenStream {
    expand(input, design::declare)
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn tools(settings: TokenStream, block: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let mut output = methods::declare(settings.into(), block.into(), &mut errors);
    output.extend(errors.emit());
    output.into()
}

/// For generated code: a contract's JSON, and its fingerprints as constants.
#[proc_macro]
pub fn contract(json: TokenStream) -> TokenStream {
    contract::constants(json.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// For generated code: serde's traits for a struct or a set of words from an imported schema.
#[proc_macro_derive(Imported, attributes(json))]
pub fn imported(input: TokenStream) -> TokenStream {
    derive::imported(input.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
