//! From the checked model to the text of each file. An edit to the design changes only the lines
//! that it is about, so that generated files merge as their source does.

mod agent;
mod chain;
mod docs;
mod imported;
mod layout;
mod method;
mod outline;
mod paths;
mod record;
mod toolset;
mod types;

use std::collections::HashMap;

pub use paths::Paths;
use proc_macro2::TokenStream;
use quote::quote;
pub use record::Record;
use toolwright::__private::{
    Kind,
    design::{Findings, Item, Model, parallel},
};
use toolwright_contract::{FORMAT_VERSION, Toolset, template::is_invisible};

use crate::{Error, names, output::File};

/// An application uses only part of a module, and names and shapes are the tools' authors' choice.
const EXPECTED: &str = "#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]";
const OF_IMPORTED: &str =
    "#[allow(clippy::enum_variant_names, clippy::large_enum_variant, clippy::upper_case_acronyms)]";

pub fn rust(model: &Model, paths: &Paths, findings: &mut Findings) -> Result<Vec<File>, Error> {
    let mut items = Vec::from_iter(model.items.iter().filter(|item| item.has_module()));
    items.sort_by_key(|item| names::module_of(item).to_string());
    let mut files = Vec::new();
    for (item, made) in items.iter().zip(parallel::map(&items, |item| module(model, item, paths))) {
        let (made, untyped) = made?;
        files.extend(made);
        if !untyped.is_empty() {
            let name = item.name().1;
            let message = format!(
                "toolset `{name}`: these fields hold `Value`s, as their schemas give no single type: {}",
                untyped.join(", ")
            );
            findings.warning(item.declaration.site, message);
        }
    }
    let declare = |item: &&Item| {
        let is_imported = item.toolset.as_ref().is_some_and(|it| it.declared.is_imported);
        let more = if is_imported { format!("{OF_IMPORTED}\n") } else { String::new() };
        format!("{EXPECTED}\n{more}pub mod {};\n\n", names::module_of(item))
    };
    let fits = layout::lines(
        items.iter().map(|item| format!("{}::FITS", names::module_of(item))),
        "    ",
        "",
    );
    let body = String::from_iter(items.iter().map(declare)) + &format!(
        "/// Types that depend on this are not looked for once it fails, so stale code is one error.
#[rustfmt::skip]
const CURRENT: u64 = {{
    let is_current = toolwright::__private::is_current({:?}, &[{fits}]);
    assert!(is_current, \"this code is stale, or was generated with other Cargo features of the design; run `cargo xtask gen`\");
    0
}};
const _: u64 = CURRENT;
",
        env!("CARGO_PKG_VERSION"),
    );
    files.push(File { name: "mod.rs".into(), body });
    Ok(files)
}

pub fn modules_are_distinct(model: &Model, findings: &mut Findings) {
    let mut modules = HashMap::new();
    for item in model.items.iter().filter(|item| item.has_module()) {
        let (ident, module) = (item.declaration.ident, names::module_of(item).to_string());
        if let Some(first) =
            modules.insert(module.clone(), item).filter(|first| first.name() != item.name())
        {
            let clash =
                format!("`{ident}` and {} would both be the module `{module}`", first.place());
            findings
                .error(item.declaration.site, format!("{clash}; rename one of the two Rust names"));
        }
    }
}

/// A module's files, and the fields that it leaves untyped.
fn module(model: &Model, item: &Item, paths: &Paths) -> Result<(Vec<File>, Vec<String>), Error> {
    let ((kind, name), module) = (item.name(), names::module_of(item));
    let (mut files, mut untyped) = (Vec::new(), Vec::new());
    let (description, tokens) = match (item.declaration.kind, &item.toolset) {
        (_, Some(declared)) => {
            let (contract, name) = (declared.spec.to_contract(), format!("{module}.contract.rs"));
            let tokens = toolset::emit(model, item, declared, paths, &name, &mut untyped);
            files.push(File { name, body: embedded(&contract)? });
            (contract.description, tokens)
        }
        (Kind::Agent(declared), _) => {
            (declared.description.into(), agent::emit(model, item, paths))
        }
        (Kind::Chain { description, .. }, _) => {
            (description.into(), chain::emit(model, item, paths))
        }
        (Kind::Registry { url, cache_ms, .. }, _) => (String::new(), registry(name, url, cache_ms)),
        _ => return Ok((files, untyped)),
    };
    let about = docs::lines(&format!("The {kind} `{name}`.\n\n{description}"));
    // Git takes changes to neighbouring lines for a conflict, so the lines stand apart.
    let shape = layout::lines(item.node.shape.iter().map(|line| format!("{line:?}")), "", "\n");
    let fits = layout::verbatim(&format!(
        "/// Whether the declaration is still what this module was made from.\n\
         pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[{shape}]);"
    ));
    let marker = paths.marker(item);
    let body = layout::text(quote!(#tokens type Declared = #marker; #fits))?;
    let body = String::from_iter(about.iter().map(|line| format!("//!{line}\n"))) + &body;
    files.push(File { name: format!("{module}.rs"), body });
    Ok((files, untyped))
}

fn embedded(contract: &Toolset) -> Result<String, Error> {
    let json = serde_json::to_string_pretty(contract).map_err(Error::internal)?;
    // rustc refuses some invisible characters even in a literal, and this mark would end it.
    let mut plain = String::new();
    for letter in json.chars() {
        if (is_invisible(letter) && letter != '\n') || (letter == '#' && plain.ends_with("\"#")) {
            plain.extend(
                letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")),
            );
        } else {
            plain.push(letter);
        }
    }
    Ok(format!("toolwright::__private::macros::contract! {{ r##\"\n{plain}\n\"## }}\n"))
}

pub fn contracts(model: &Model) -> Result<Vec<File>, Error> {
    let toolsets = Vec::from_iter(model.toolsets().map(|(_, toolset)| &toolset.spec));
    let files = parallel::map(&toolsets, |spec| {
        let contract =
            serde_json::to_string_pretty(&spec.to_contract()).map_err(Error::internal)?;
        let body =
            contract.replacen('{', &format!("{{\n  \"formatVersion\": {FORMAT_VERSION},"), 1);
        Ok(File { name: names::contract_file(spec.name()), body })
    });
    files.into_iter().collect()
}

fn registry(name: &str, url: Option<&str>, cache_ms: Option<u64>) -> TokenStream {
    let cache = cache_ms
        .map(proc_macro2::Literal::u64_unsuffixed)
        .map(|it| quote!(Duration::from_millis(#it)));
    let (url, cache) = (layout::optional(url), layout::optional(cache));
    quote! {
        #[doc = " The name that agents know it by."]
        pub const NAME: &str = #name;

        #[doc = " What the design says about it."]
        pub const SETTINGS: Settings = Settings::new(NAME, #url, #cache);
    }
}
