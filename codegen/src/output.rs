//! Brings folders in line with what was rendered. `gen` and `gen --check` share the comparison.
//!
//! A file is ours if its header names this generator and the file itself, so a copy that somebody
//! keeps under another name is left alone.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use crate::Error;

/// A rendered file: Rust, or a JSON object.
pub struct File {
    pub name: String,
    pub body: String,
}

pub struct Output {
    design: &'static str,
    folders: Vec<PathBuf>,
    files: BTreeMap<PathBuf, String>,
}

/// What would have to change.
pub struct Changes<'a> {
    outdated: Vec<(&'a Path, &'a str)>,
    pub leftovers: Vec<PathBuf>,
}

fn mark(name: &str) -> String {
    format!("@generated as {name} by `cargo xtask gen` from ")
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    |source| Error::Io { path: path.into(), source }
}

impl Output {
    pub fn new(design: &'static str) -> Self {
        Self { design, folders: Vec::new(), files: BTreeMap::new() }
    }

    /// These replace all of ours in the folder.
    pub fn add(&mut self, folder: &Path, files: Vec<File>) {
        self.folders.push(folder.into());
        self.add_beside(folder, files);
    }

    /// These leave the others as they are.
    pub fn add_beside(&mut self, folder: &Path, files: Vec<File>) {
        for File { name, body } in files {
            let header = format!("{}`{}`. Do not edit.", mark(&name), self.design);
            let text = match body.strip_prefix('{') {
                Some(fields) => format!("{{\n  \"generated\": \"{header}\",{fields}\n"),
                None => format!("// {header}\n\n{body}"),
            };
            self.files.insert(folder.join(name), text);
        }
    }

    pub fn compare(&self) -> Result<Changes<'_>, Error> {
        let mut changes = Changes { outdated: Vec::new(), leftovers: Vec::new() };
        for (path, text) in &self.files {
            match read(path)? {
                // A checkout may have changed the line endings.
                // Two designs that share a toolset write one contract, each under its own name.
                Some(old) if has_mark(path, &old, "") && body(&old).eq(body(text)) => {}
                Some(old) if !old.is_empty() && !has_mark(path, &old, "") => {
                    return Err(Error::Foreign(path.clone()));
                }
                _ => changes.outdated.push((path, text)),
            }
        }
        let ours = format!("`{}`", self.design);
        for folder in self.folders.iter().filter(|folder| folder.is_dir()) {
            for entry in fs::read_dir(folder).map_err(at(folder))? {
                let path = entry.map_err(at(folder))?.path();
                let may_be_ours =
                    path.is_file() && path.extension().is_some_and(|e| e == "rs" || e == "json");
                let is_ours =
                    || read(&path).ok().flatten().is_some_and(|old| has_mark(&path, &old, &ours));
                if may_be_ours && !self.files.contains_key(&path) && is_ours() {
                    changes.leftovers.push(path);
                }
            }
        }
        changes.leftovers.sort();
        changes.leftovers.dedup();
        Ok(changes)
    }
}

fn read(path: &Path) -> Result<Option<String>, Error> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(at(path)(error)),
    }
}

fn body(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .enumerate()
        .filter(|(at, line)| *at > 1 || !line.contains("@generated as "))
        .map(|it| it.1)
}

fn has_mark(path: &Path, text: &str, design: &str) -> bool {
    let mark = mark(&path.file_name().unwrap_or_default().to_string_lossy()) + design;
    text.lines().take(4).any(|line| line.contains(&mark))
}

impl Changes<'_> {
    pub fn written(&self) -> Vec<PathBuf> {
        self.outdated.iter().map(|(path, _)| path.into()).collect()
    }

    /// Writes every new file beside its place before it replaces any old one.
    pub fn apply(&self) -> Result<(), Error> {
        let stage = |path: &Path, text: &str| {
            let folder = path.parent().unwrap_or(Path::new("."));
            fs::create_dir_all(folder)?;
            // Opened the usual way, it gets the usual permissions and not a temporary file's.
            let mut file =
                tempfile::Builder::new().make_in(folder, |at| fs::File::create_new(at))?;
            file.write_all(text.as_bytes())?;
            Ok(file.into_temp_path())
        };
        let staged = self
            .outdated
            .iter()
            .map(|(path, text)| Ok((stage(path, text).map_err(at(path))?, path)));
        for (file, path) in staged.collect::<Result<Vec<_>, Error>>()? {
            file.persist(path).map_err(|refused| at(path)(refused.error))?;
        }
        self.leftovers.iter().try_for_each(|path| fs::remove_file(path).map_err(at(path)))
    }
}
