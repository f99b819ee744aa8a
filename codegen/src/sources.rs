//! What only the design's source text tells: which paths another crate can name, and which agents
//! there are besides those in `design!`. Source that cannot be read costs only those niceties.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use proc_macro2::TokenTree;
use syn::{Item, UseTree, Visibility};

#[derive(Default)]
pub struct Sources {
    /// The generated code is in the design's own crate.
    is_inside: bool,
    /// The modules that generated code can name.
    open: HashSet<String>,
    read: HashSet<PathBuf>,
    /// For a path, or for `module::*`: each place that it is exported again.
    again: HashMap<String, Vec<String>>,
    /// Each toolset's name in an `export`, with its agent's.
    exports: Vec<(String, String)>,
}

impl Sources {
    /// `module` has the `design!`, in `file`. `folder` has the crate's manifest.
    pub fn read(folder: &str, module: &str, file: &str, is_inside: bool) -> Self {
        let (mut sources, folder) = (Self { is_inside, ..Self::default() }, Path::new(folder));
        let root = module.split("::").next().unwrap_or(module);
        if module != root && !is_inside {
            sources.file(&folder.join("src/lib.rs"), root, true);
        }
        // rustc names a file from the workspace's folder.
        let file = folder.ancestors().map(|above| above.join(file)).find(|it| it.is_file());
        if let Some(file) = file.filter(|file| has_design(file)) {
            sources.file(&file, module, true);
        }
        sources
    }

    /// A path by which generated code can name the item that is defined at this one.
    pub fn reach(&self, path: &str) -> Option<String> {
        let (mut waiting, mut seen) = (vec![path.to_owned()], HashSet::new());
        while let Some(path) = waiting.pop() {
            let (module, name) = path.rsplit_once("::")?;
            if self.open.contains(module) {
                return Some(path);
            }
            let by_name = self.again.get(&path).into_iter().flatten().cloned();
            let by_glob = self.again.get(&format!("{module}::*")).into_iter().flatten();
            let others = by_name.chain(by_glob.map(|module| format!("{module}::{name}")));
            waiting.extend(others.filter(|other| seen.insert(other.clone())));
        }
        None
    }

    pub fn exporters<'a>(&'a self, toolset: &'a str) -> impl Iterator<Item = &'a str> {
        self.exports
            .iter()
            .filter(move |(exported, _)| exported == toolset)
            .map(|(_, agent)| &**agent)
    }

    fn file(&mut self, path: &Path, module: &str, is_open: bool) {
        let Some(items) = parsed(path).filter(|_| self.read.insert(path.into())) else { return };
        let beside = path.parent().unwrap_or(path);
        let has_own_folder = module.contains("::") && !path.ends_with("mod.rs");
        let folder = if has_own_folder { path.with_extension("") } else { beside.into() };
        self.items(&items, module, is_open, [&folder, beside]);
    }

    /// `folders` are where a child's file is, by its name and by its `#[path]`.
    fn items(&mut self, items: &[Item], module: &str, is_open: bool, folders: [&Path; 2]) {
        self.open.extend(is_open.then(|| module.into()));
        for item in items {
            match item {
                Item::Mod(child) => {
                    let is_seen =
                        self.is_visible(&child.vis) || (self.is_inside && !module.contains("::"));
                    let (path, is_open) =
                        (format!("{module}::{}", child.ident), is_open && is_seen);
                    let own = folders[0].join(child.ident.to_string());
                    let given =
                        child.attrs.iter().find_map(given_path).map(|it| folders[1].join(it));
                    let mut files =
                        given.into_iter().chain([own.with_extension("rs"), own.join("mod.rs")]);
                    match (&child.content, files.find(|file| file.is_file())) {
                        (Some((_, items)), _) => self.items(items, &path, is_open, [&own, &own]),
                        (_, Some(file)) => self.file(&file, &path, is_open),
                        _ => {}
                    }
                }
                Item::Use(it) if self.is_visible(&it.vis) => {
                    self.exported(&it.tree, module, module)
                }
                Item::Macro(it) if is_named(&it.mac, "agent") => self.agent(it.mac.tokens.clone()),
                _ => {}
            }
        }
    }

    fn is_visible(&self, visibility: &Visibility) -> bool {
        match visibility {
            Visibility::Public(_) => true,
            Visibility::Restricted(to) => self.is_inside && to.path.is_ident("crate"),
            Visibility::Inherited => false,
        }
    }

    fn exported(&mut self, tree: &UseTree, from: &str, module: &str) {
        let mut note = |name: &dyn std::fmt::Display, to| {
            self.again.entry(format!("{from}::{name}")).or_default().push(to)
        };
        match tree {
            UseTree::Name(it) => note(&it.ident, format!("{module}::{}", it.ident)),
            UseTree::Rename(it) => note(&it.ident, format!("{module}::{}", it.rename)),
            UseTree::Glob(_) => note(&"*", module.into()),
            UseTree::Group(it) => {
                it.items.iter().for_each(|tree| self.exported(tree, from, module))
            }
            UseTree::Path(it) => {
                let from = match it.ident.to_string().as_str() {
                    "self" => from.into(),
                    "super" => from.rsplit_once("::").map_or(from, |(above, _)| above).into(),
                    "crate" => from.split("::").next().unwrap_or(from).into(),
                    name => format!("{from}::{name}"),
                };
                self.exported(&it.tree, &from, module);
            }
        }
    }

    fn agent(&mut self, tokens: proc_macro2::TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let name = tokens
            .windows(2)
            .find(|pair| pair[1].to_string() == "=")
            .map(|pair| pair[0].to_string());
        let (Some(name), Some(TokenTree::Group(body))) = (name, tokens.last()) else { return };
        let mut words = body.stream().into_iter().map(|token| token.to_string());
        while words.any(|word| word == "export") {
            let toolset = words.by_ref().take_while(|word| word != ";" && word != ",").last();
            self.exports.extend(toolset.map(|toolset| (toolset, name.clone())));
        }
    }
}

fn parsed(path: &Path) -> Option<Vec<Item>> {
    Some(syn::parse_file(&std::fs::read_to_string(path).ok()?).ok()?.items)
}

fn is_named(invocation: &syn::Macro, name: &str) -> bool {
    invocation.path.segments.last().is_some_and(|last| last.ident == name)
}

/// Whether the file itself is the design's module, and not one around it.
fn has_design(file: &Path) -> bool {
    parsed(file).is_some_and(|items| {
        items.iter().any(|it| matches!(it, Item::Macro(it) if is_named(&it.mac, "design")))
    })
}

fn given_path(attribute: &syn::Attribute) -> Option<String> {
    let given = attribute.meta.require_name_value().ok().filter(|it| it.path.is_ident("path"))?;
    syn::parse2::<syn::LitStr>(quote::ToTokens::to_token_stream(&given.value))
        .ok()
        .map(|it| it.value())
}
