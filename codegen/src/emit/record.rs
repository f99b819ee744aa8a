//! Where the names of the last generation are. Committed code is its own record. Code under
//! `OUT_DIR` is lost with each clean build, so its imported names are noted in the crate's folder.

use std::{
    cell::LazyCell,
    env, fs,
    ops::Deref,
    path::{Path, PathBuf},
};

use toolwright::__private::design::{Item, Model};

use super::outline::{self, Member, Outline, Shape};
use crate::{names, output::File};

const FOLDER: &str = "generated-names";

pub struct Record {
    pub folder: PathBuf,
    is_apart: bool,
}

impl Record {
    /// For the code that goes into `rust`.
    pub fn of(rust: &Path) -> Self {
        let is_built = env::var_os("OUT_DIR").is_some_and(|out| rust.starts_with(out));
        match env::var_os("CARGO_MANIFEST_DIR").filter(|_| is_built) {
            Some(home) => Self { folder: Path::new(&home).join(FOLDER), is_apart: true },
            None => Self { folder: rust.into(), is_apart: false },
        }
    }

    fn file(&self, item: &Item) -> String {
        format!("{}.{}", names::module_of(item), if self.is_apart { "txt" } else { "rs" })
    }

    /// The names that a module had. Its file is read when they are needed.
    pub fn earlier(&self, item: &Item) -> impl Deref<Target = Outline> + use<> {
        let file = self.folder.join(self.file(item));
        LazyCell::new(move || Outline::of(&fs::read_to_string(file).unwrap_or_default()))
    }

    /// What must be kept beside these modules.
    pub fn files(&self, model: &Model, modules: &[File]) -> Vec<File> {
        let imported = model.toolsets().filter(|(_, it)| self.is_apart && it.declared.is_imported);
        let note = |(item, _)| {
            let name = format!("{}.rs", names::module_of(item));
            let module = modules.iter().find(|file| file.name == name)?;
            Some(File { name: self.file(item), body: abridged(&module.body) })
        };
        imported.filter_map(note).collect()
    }
}

/// A module's text, less all that its outline does not need.
pub fn abridged(module: &str) -> String {
    let member = |within: &str, member @ Member { name, key, about, tags, of }: &Member| {
        let of = String::from_iter(of.split_whitespace());
        let is_telling = within == "Tool" || member.is_partial();
        let mut about = if is_telling { format!("    ///{about}\n") } else { String::new() };
        about.extend(tags.iter().map(|tag| format!("    #[json(only = {tag})]\n")));
        match key {
            Some(_) if *key == outline::key(name) => format!("{about}    pub {name}{of}\n"),
            Some(key) => format!("{about}    #[json(rename = {key})]\n    {name}{of}\n"),
            None => format!("{about}    {name}{of}\n"),
        }
    };
    let shape = |(name, shape @ Shape { about, members, .. }): (&str, &Shape)| match &members[..] {
        [only] if shape.is_alias() => {
            format!("///{about}\npub type {name} ={}\n\n", only.of)
        }
        _ => {
            let members = String::from_iter(members.iter().map(|it| member(name, it)));
            format!("///{about}\npub struct {name} {{\n{members}}}\n\n")
        }
    };
    let purpose =
        "// Commit this file. It keeps the names of imported types from one build to the next.";
    format!(
        "{purpose}\n\n{}",
        String::from_iter(Outline::of(module).in_order().into_iter().map(shape)).trim_end()
    ) + "\n"
}
