//! The `toolwright` binary, run as a user runs it.

mod admin;
mod check;
mod crashes;
mod diff;
mod entrances;
mod files;
mod mcp;
mod new;
mod openapi;
mod registry;
mod releases;
mod requests;
mod rest;
mod search;
mod server;
mod servers;
mod shapes;
mod traces;

use std::{
    path::{Path, PathBuf},
    process::{Command, Output},
};

use serde_json::Value;

/// What one run of the binary left.
struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|e| panic!("{e}: {}", self.stderr))
    }
}

/// Runs the binary in a fresh folder that holds `files`.
fn toolwright(args: &[&str], files: &[(&str, &str)]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_toolwright"));
    command.args(args).current_dir(&folder).output().unwrap().into()
}

/// A file of the public catalogs, which only ignored tests read.
fn data(file: &str) -> PathBuf {
    let folder = std::env::var("TOOLWRIGHT_DATA").expect("TOOLWRIGHT_DATA names the catalogs");
    Path::new(&folder).join(file)
}
