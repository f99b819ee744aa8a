//! Collects mistakes, so that one compile reports them all.

use std::fmt::Display;

use proc_macro2::{Span, TokenStream};
use syn::LitStr;

#[derive(Default)]
pub struct Errors(Vec<syn::Error>);

impl Errors {
    pub fn add(&mut self, at: Span, message: impl Display) {
        self.0.push(syn::Error::new(at, message));
    }

    /// The value, or none and the error noted.
    pub fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    /// A literal's text, with the error noted if it breaks `rule`.
    pub fn checked<T, E: Display>(
        &mut self,
        literal: &LitStr,
        rule: impl FnOnce(&str) -> Result<T, E>,
    ) -> String {
        let text = literal.value();
        if let Err(error) = rule(&text) {
            self.add(literal.span(), error);
        }
        text
    }

    pub fn emit(self) -> TokenStream {
        // rustc keeps quiet about unknown names in a module where a macro has failed.
        let errors = self.0.into_iter().map(syn::Error::into_compile_error);
        quote::quote!(#(const _: () = { mod failed { #errors } };)*)
    }
}
