//! `from_schemas` and `from_openapi`: read someone else's tools at compile time.

use std::{
    io::Read,
    path::{Path, PathBuf},
    sync::Mutex,
};

use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;
use toolwright_contract::{
    listing::{self, Listing, MAX_FILE_BYTES, ReadError},
    openapi::{Choice, Document},
    selection::suggestion,
};

use crate::{errors::Errors, items::Item};

/// The last file's text and toolsets. A design often takes many toolsets from one large file.
static LAST: Mutex<Option<(String, Vec<Listing>)>> = Mutex::new(None);

/// The operations to take, and each name as it was written.
pub struct Chosen(Choice, Vec<LitStr>);

/// Takes `only`, `only_tags` and `only_methods` out of a toolset's items.
pub fn choice(items: &mut Vec<Item>, errors: &mut Errors) -> Chosen {
    let mut chosen = Chosen(Choice::default(), Vec::new());
    items.retain(|item| {
        let list = match item.word.to_string().as_str() {
            "only" => &mut chosen.0.names,
            "only_tags" => &mut chosen.0.tags,
            "only_methods" => &mut chosen.0.methods,
            _ => return true,
        };
        let written = item.list(errors);
        if written.is_empty() {
            errors.add(item.word.span(), "this chooses no operation; name one, or remove the line");
        }
        list.extend(written.iter().map(LitStr::value));
        chosen.1.extend(written);
        false
    });
    chosen
}

fn watch(path: &Path, items: &mut TokenStream) {
    let watched = path.to_string_lossy();
    items.extend(quote!(
        const _: usize = ::core::include_bytes!(#watched).len();
    ));
}

/// Reads the toolset `name` from `file`, and adds to `items` what makes Cargo watch that file.
pub fn read(
    name: &LitStr,
    file: &LitStr,
    chosen: Option<&Chosen>,
    items: &mut TokenStream,
) -> syn::Result<Listing> {
    let root = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let (path, shown) = (root.join(file.value()), file.value());
    let faulty = |error: ReadError| {
        let at = if matches!(error, ReadError::NoSuchToolset { .. }) { name } else { file };
        syn::Error::new(at.span(), format!("{shown}: {error}"))
    };
    let mut text = String::new();
    let limit = MAX_FILE_BYTES as u64 + 1;
    std::fs::File::open(&path).and_then(|f| f.take(limit).read_to_string(&mut text)).map_err(
        |error| {
            let remedy = "give a UTF-8 file's path, relative to this crate's Cargo.toml";
            syn::Error::new(file.span(), format!("cannot read {shown}: {error}; {remedy}"))
        },
    )?;
    watch(&path, items);
    if let Some(Chosen(choice, written)) = chosen {
        let mut load = |other: &str| {
            let folder = path.parent()?.canonicalize().ok()?;
            let other =
                folder.join(other).canonicalize().ok().filter(|it| it.starts_with(&folder))?;
            std::fs::read_to_string(&other).ok().inspect(|_| watch(&other, items))
        };
        return Document::read(&text, &mut load)
            .map_err(faulty)?
            .listing(&name.value(), choice)
            .map_err(|error| {
                let is_meant = |it: &&LitStr| {
                    error
                        .to_string()
                        .split(';')
                        .next()
                        .is_some_and(|said| said.contains(&format!("`{}`", it.value())))
                };
                syn::Error::new(
                    written.iter().find(is_meant).unwrap_or(file).span(),
                    format!("{shown}: {error}"),
                )
            });
    }
    let mut last = LAST.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let (_, listings) = match last.take().filter(|(known, _)| *known == text) {
        Some(same) => last.insert(same),
        None => {
            let listings = listing::read(&text, "tools").map_err(faulty)?;
            last.insert((text, listings))
        }
    };
    listing::pick(listings, &name.value()).map_err(faulty)
}

/// `skip: ["broken_tool"]`
pub fn skip(listing: &mut Listing, item: &Item, errors: &mut Errors) {
    let mut names = Vec::new();
    for literal in item.list(errors) {
        names.push(errors.checked(&literal, |name| {
            if listing.names().any(|known| known == name) {
                return Ok(());
            }
            let hint = Some(suggestion(listing.names(), name)).filter(|hint| !hint.is_empty());
            let hint = hint.unwrap_or_else(|| "; remove it from `skip`".into());
            Err(format!("toolset `{}` has no tool `{name}`{hint}", listing.toolset.name))
        }));
    }
    listing.skip(&names.iter().map(String::as_str).collect::<Vec<_>>());
}
