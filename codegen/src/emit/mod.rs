//! From the checked model to the text of each file.

mod agent;
mod chain;
mod docs;
mod toolset;
mod types;

use proc_macro2::TokenStream;
use quote::quote;
use serde::Serialize;
use toolwright::__private::Kind;
use toolwright_contract::{FORMAT_VERSION, Toolset};

use crate::{
    Error,
    model::{Item, Model},
    names,
    output::File,
    parallel,
};

/// Tools' names and shapes are their authors' choice, and an application uses only part of this.
const ALLOWED: &str = "#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]";

pub fn rust(model: &Model, design: &syn::Path) -> Result<Vec<File>, Error> {
    let mut items: Vec<_> = model.items.iter().filter(|item| item.has_module()).collect();
    items.sort_by_key(|item| &item.module);
    // Tokens cannot cross threads.
    let design = quote!(#design).to_string().replace(' ', "");
    let modules = parallel::map(&items, |item| module(model, item, &design));
    let mut files: Vec<_> =
        modules.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    let declare =
        |item: &&Item| format!("#[rustfmt::skip]\n{ALLOWED}\npub mod {};\n\n", item.module);
    let body = items.iter().map(declare).collect::<String>()
        + &format!(
            "#[rustfmt::skip]\nconst _: () = assert!(\n    \
             <{design}::Design as toolwright::__private::Declared>::HASH == {:#018x},\n    \
             \"the design or Toolwright has changed since this code was generated; run `cargo xtask gen`\"\n);\n",
            model.hash,
        );
    files.push(File { name: "mod.rs".into(), body });
    Ok(files)
}

fn module(model: &Model, item: &Item, design: &str) -> Result<Vec<File>, Error> {
    let (kind, name) = item.name();
    let mut files = Vec::new();
    let (description, tokens) = match (item.declaration.kind, &item.toolset) {
        (_, Some(declared)) => {
            let contract = declared.spec.to_contract();
            files.push(File {
                name: format!("{}.json", item.module),
                body: embedded(declared, &contract)?,
            });
            let design = design.parse().map_err(Error::internal)?;
            (contract.description, toolset::emit(model, item, declared, &design))
        }
        (Kind::Agent(declared), _) => {
            (declared.description.into(), agent::emit(model, item, &declared))
        }
        (Kind::Chain { description, .. }, _) => (description.into(), chain::emit(model, item)),
        (Kind::Registry { url, cache_ms, .. }, _) => (String::new(), registry(name, url, cache_ms)),
        _ => return Ok(files),
    };
    let about = format!("The {kind} `{name}`.\n\n{description}");
    let mut body: String = docs::lines(&about).iter().map(|line| format!("//!{line}\n")).collect();
    // One item at a time, since the formatter leaves no blank lines.
    for item in syn::parse2::<syn::File>(tokens).map_err(Error::internal)?.items {
        let follows_import = matches!(item, syn::Item::Use(_)) && body.ends_with(";\n");
        body.push_str(if follows_import { "" } else { "\n" });
        let file = syn::File { items: vec![item], ..syn::parse_quote!() };
        body.push_str(&prettyplease::unparse(&file));
    }
    files.push(File { name: format!("{}.rs", item.module), body });
    Ok(files)
}

/// What a toolset's module compiles in: its contract, and its tools' search terms.
fn embedded(toolset: &crate::model::Toolset, contract: &Toolset) -> Result<String, Error> {
    let terms: Vec<_> = toolset.spec.tools().iter().map(|tool| tool.terms()).collect();
    let contract = serde_json::to_string(contract).map_err(Error::internal)?;
    let terms = serde_json::to_string(&terms).map_err(Error::internal)?;
    Ok(format!("{{\n  \"contract\": {contract},\n  \"terms\": {terms}\n}}"))
}

pub fn contracts(model: &Model) -> Result<Vec<File>, Error> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct ContractFile {
        format_version: u64,
        #[serde(flatten)]
        toolset: Toolset,
    }
    let toolsets: Vec<_> = model.toolsets().map(|(_, toolset)| &toolset.spec).collect();
    let files = parallel::map(&toolsets, |spec| {
        let file = ContractFile { format_version: FORMAT_VERSION, toolset: spec.to_contract() };
        let body = serde_json::to_string_pretty(&file).map_err(Error::internal)?;
        Ok(File { name: names::contract_file(spec.name()), body })
    });
    files.into_iter().collect()
}

fn registry(name: &str, url: Option<&str>, cache_ms: Option<u64>) -> TokenStream {
    let (url, cache) = (optional(url), optional(cache_ms.map(duration)));
    quote! {
        use toolwright::registry::Settings;

        #[doc = " The name that agents know it by."]
        pub const NAME: &str = #name;

        #[doc = " What the design says about it."]
        pub const SETTINGS: Settings = Settings::new(NAME, #url, #cache);
    }
}

fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or_else(|| quote!(None), |value| quote!(Some(#value)))
}

fn duration(millis: u64) -> TokenStream {
    let millis = proc_macro2::Literal::u64_unsuffixed(millis);
    quote!(std::time::Duration::from_millis(#millis))
}
