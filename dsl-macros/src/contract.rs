//! Works out a generated contract's fingerprints while compiling. Written into the file, they
//! would conflict in every merge.

use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;
use toolwright_contract::{Toolset, fingerprint};

pub fn constants(json: TokenStream) -> syn::Result<TokenStream> {
    let json: LitStr = syn::parse2(json)?;
    let toolset: Toolset = serde_json::from_str(&json.value()).map_err(|error| {
        syn::Error::new(
            json.span(),
            format!("this file is damaged ({error}); run `cargo xtask gen`"),
        )
    })?;
    let fingerprint::Fingerprints { tools, toolset, .. } = fingerprint::of_toolset(&toolset);
    Ok(quote! {
        const CONTRACT: &str = #json;

        /// The fingerprint of the tools alone, as of the last generation.
        pub const TOOLS_FINGERPRINT: &str = #tools;

        /// The same with the toolset's description and tags.
        pub const FINGERPRINT: &str = #toolset;
    })
}
