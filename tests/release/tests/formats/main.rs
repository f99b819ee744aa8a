//! What each release stored or exchanged, opened by this build. `formats/` has a folder a release.
//! With `RECORD_FORMATS` set, each test first writes the folder of this version.

mod checkpoints;
mod providers;
mod registry;
mod runs;

use std::path::{Path, PathBuf};

use serde_json::Value;

fn formats() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("formats")
}

/// The folder to record into, if that is asked for.
fn recording() -> Option<PathBuf> {
    let folder =
        std::env::var_os("RECORD_FORMATS").map(|_| formats().join(env!("CARGO_PKG_VERSION")))?;
    std::fs::create_dir_all(&folder).unwrap();
    Some(folder)
}

fn releases() -> Vec<PathBuf> {
    let folders: Vec<_> =
        formats().read_dir().unwrap().map(|folder| folder.unwrap().path()).collect();
    assert!(!folders.is_empty());
    folders
}

fn read<T: serde::de::DeserializeOwned>(file: PathBuf) -> T {
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

fn write(file: PathBuf, value: &impl serde::Serialize) {
    std::fs::write(file, serde_json::to_string(value).unwrap() + "\n").unwrap();
}

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

/// Replies may gain fields, and their wording may change.
fn covers(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, then)| {
            ["message", "revision"].contains(&&**key) || covers(&now[key], then)
        }),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| covers(now, then))
        }
        _ => now == then,
    }
}
