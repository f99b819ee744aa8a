//! The file in which Claude, Cursor or VS Code lists its MCP servers.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::{Value, json};
use toolwright_contract::{fingerprint, names};
use toolwright_mcp::{Endpoint, Logins};

/// Handed to each child, so that a gateway knows when it has been started by itself.
const STARTED_BY: &str = "TOOLWRIGHT_GATEWAY";

/// A file of servers that cannot be used at all.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", .path.display())]
pub struct ConfigError {
    path: PathBuf,
    cause: String,
}

/// One server of the file.
pub struct Configured {
    pub name: String,
    /// How to reach it and what tells it from any other server, or why it cannot be used.
    pub endpoint: Result<(Endpoint, String), String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    r#type: Option<String>,
    command: Option<String>,
    args: Vec<Value>,
    env: BTreeMap<String, Value>,
    env_file: Option<String>,
    cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: BTreeMap<String, Value>,
}

pub fn read(path: &Path, logins: &Logins) -> Result<Vec<Configured>, ConfigError> {
    let fault = |cause: String| ConfigError { path: path.into(), cause };
    let path = &path
        .canonicalize()
        .map_err(|cause| fault(format!("{cause}; give the path of your client's MCP settings")))?;
    if std::env::var_os(STARTED_BY).is_some_and(|it| it == *path) {
        return Err(fault(
            "this gateway was started by one for the same file, and so offers nothing".into(),
        ));
    }
    let text = std::fs::read_to_string(path)
        .map_err(|cause| fault(format!("{cause}; save it as UTF-8")))?;
    let file: Value = jsonc_parser::parse_to_serde_value(
        text.trim_start_matches('\u{feff}'),
        &Default::default(),
    )
    .map_err(|cause| fault(format!("it is not JSON: {cause}")))?;
    let lists =
        [&file["mcpServers"], &file["servers"], &file["mcp"]["servers"]].map(Value::as_object);
    if lists.iter().all(Option::is_none) {
        return Err(fault(
            "it has neither `mcpServers` nor `servers`; give your client's MCP settings".into(),
        ));
    }
    let mut servers = Vec::<Configured>::new();
    for (name, entry) in lists.into_iter().flatten().flatten() {
        let words = || entry["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
        let is_own = words().any(|it| it == "mcp") && words().any(|it| it.starts_with("--servers"));
        if is_own || entry["disabled"] == true || entry["enabled"] == false {
            continue;
        }
        // The first dot of a tool's id ends its server's name.
        let mut name = name.trim().replace('.', "_");
        while servers.iter().any(|it| it.name == name) {
            name.push('_');
        }
        let endpoint = names::check_toolset(&name)
            .map_err(|it| it.to_string())
            .and_then(|()| endpoint(path, entry, logins));
        servers.push(Configured { name, endpoint });
    }
    Ok(servers)
}

fn endpoint(path: &Path, entry: &Value, logins: &Logins) -> Result<(Endpoint, String), String> {
    // The reader's own message could quote a secret.
    let entry = Entry::deserialize(entry).map_err(
        |_| "its entry is malformed; `args` is a list, and `env` and `headers` are objects",
    )?;
    let folder = path.parent().unwrap_or(path);
    let project = folder
        .parent()
        .filter(|_| folder.ends_with(".vscode") || folder.ends_with(".cursor"))
        .unwrap_or(folder);
    let filled = |value: &Value| expand(value.as_str().unwrap_or(&value.to_string()), project);
    let pairs = |all: &BTreeMap<String, Value>| {
        let given = all.iter().filter(|(_, it)| !it.is_null());
        given.map(|(name, it)| Ok((name.clone(), filled(it)?))).collect::<Result<Vec<_>, String>>()
    };
    match (&entry.command, &entry.url) {
        _ if entry.r#type.as_deref() == Some("sse") => {
            Err("the old SSE transport is not supported; use the server's streamable HTTP URL"
                .into())
        }
        (Some(command), _) => {
            let (command, arguments) = (
                expand(command, project)?,
                entry.args.iter().map(filled).collect::<Result<Vec<_>, _>>()?,
            );
            let from_file = entry
                .env_file
                .as_ref()
                .map(|it| variables(&project.join(expand(it, project)?)))
                .transpose()?;
            let env = [from_file.unwrap_or_default(), pairs(&entry.env)?].concat();
            let cwd = entry
                .cwd
                .as_ref()
                .map(|it| expand(it, project).map(|it| project.join(it)))
                .transpose()?;
            // Not the variables' values, so that a new key does not approve a server afresh.
            let identity = json!([
                entry.command,
                entry.args,
                entry.cwd,
                entry.env.keys().collect::<Vec<_>>(),
                path
            ]);
            let endpoint =
                env.into_iter().fold(Endpoint::command(command, arguments), |it, (name, value)| {
                    it.env(name, value)
                });
            Ok((
                cwd.into_iter().fold(endpoint.env(STARTED_BY, path), Endpoint::current_dir),
                fingerprint::of_json(&identity),
            ))
        }
        (None, Some(url)) => {
            let url = expand(url, project)?;
            let endpoint = pairs(&entry.headers)?
                .into_iter()
                .fold(logins.endpoint(&url), |it, (name, value)| it.header(name, value));
            Ok((endpoint, fingerprint::of_json(&json!([entry.url, path]))))
        }
        (None, None) => Err("it has neither `command` nor `url`".into()),
    }
}

fn variables(path: &Path) -> Result<Vec<(String, String)>, String> {
    let text = std::fs::read_to_string(path)
        .map_err(|cause| format!("its `envFile` cannot be read: {cause}"))?;
    let lines = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim)
        .filter(|it| !it.starts_with('#'));
    let pairs = lines.filter_map(|line| line.trim_start_matches("export ").split_once('='));
    Ok(pairs
        .map(|(name, value)| (name.trim().into(), value.trim().trim_matches(['"', '\'']).into()))
        .collect())
}

/// Fills in each `${…}`. What a variable holds is not looked into again.
fn expand(text: &str, project: &Path) -> Result<String, String> {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, (name, after))) =
        rest.split_once("${").and_then(|(before, it)| Some((before, it.split_once('}')?)))
    {
        let (name, fallback) =
            name.split_once(":-").map_or((name, None), |(name, it)| (name, Some(it.to_owned())));
        let variable = match name.split_once(':') {
            Some(("input", id)) => id.to_uppercase().replace(|it: char| !it.is_alphanumeric(), "_"),
            Some((_, variable)) => variable.into(),
            None => name.into(),
        };
        let value = match name {
            "workspaceFolder" | "workspaceRoot" => Some(project.display().to_string()),
            "workspaceFolderBasename" => project.file_name().map(|it| it.display().to_string()),
            "userHome" => std::env::home_dir().map(|it| it.display().to_string()),
            "pathSeparator" | "/" => Some(std::path::MAIN_SEPARATOR.into()),
            _ => std::env::var(&variable).ok().filter(|it| !it.is_empty() || fallback.is_none()),
        };
        done += before;
        done += &value.or(fallback).ok_or_else(|| {
            format!("it needs `${{{name}}}`; set the variable {variable} for the gateway")
        })?;
        rest = after;
    }
    Ok(done + rest)
}
