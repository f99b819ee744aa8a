//! Lines to copy that use one tool.

use heck::ToUpperCamelCase;
use maud::{Markup, html};
use serde_json::{Value, json};
use toolwright::ToolSpec;
use toolwright_contract::{
    Tool, Toolset, diff,
    schema::{Fields, sample},
};

use super::layout::url;
use crate::catalog::Entry;

/// Arguments that fit the schema that a caller sees.
pub fn arguments(tool: &ToolSpec) -> Value {
    let taking = |schema: Value| Tool::new("it", "", schema, json!({}));
    let shown = ToolSpec::accepted("", taking(tool.model_schema().clone()));
    let plain = || sample(tool.model_schema(), Fields::Required);
    // A witness against a schema that takes nothing is a value that has been validated.
    let witness = || {
        let pair = [tool.model_schema().clone(), json!({"type": "object", "required": ["\0"]})];
        let [old, new] = pair.map(|schema| Toolset::new("it", vec![taking(schema)]));
        diff::compare(&old, &new).changes.into_iter().find_map(|change| change.witness)
    };
    let fitting = tool
        .contract()
        .examples
        .iter()
        .cloned()
        .chain([plain()])
        .find(|it| shown.check_arguments(&it.clone().into()).is_ok());
    fitting.or_else(witness).unwrap_or_else(plain)
}

fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|it| it.is_ascii_alphanumeric() || "._-/:=".contains(it));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

pub fn render(base_url: &str, entry: &Entry, tool: &ToolSpec, arguments: &Value) -> Markup {
    let (toolset, version) =
        (&entry.record.name, entry.record.version.split('+').next().unwrap_or_default());
    let ident: String =
        toolset.to_upper_camel_case().chars().filter(char::is_ascii_alphanumeric).collect();
    let is_usable = ident.starts_with(|first: char| first.is_ascii_alphabetic())
        && !["Self", "Company", "Assistant"].contains(&&*ident);
    let ident = if is_usable { ident } else { format!("Tools{ident}") };
    let dsl = format!(
        "toolwright::registry! {{ pub Company = \"company\" {{ url: {base_url:?} }} }}\n\
         toolwright::toolset! {{ pub {ident} = from_registry(Company, {toolset:?}) {{ pin: \"^{version}\" }} }}\n\
         toolwright::agent! {{ pub Assistant = \"assistant\" {{ use {ident}; }} }}"
    );
    let labels: std::collections::BTreeSet<_> = tool.contract().labels().collect();
    let labels: String = labels.iter().map(|name| format!(" --label {name}=VALUE")).collect();
    let [base, version, id, json] =
        [base_url, &entry.record.version, &tool.id().to_string(), &arguments.to_string()]
            .map(quoted);
    let command =
        format!("toolwright call --url {base} --version {version}{labels} -- {id} {json}");
    let server = json!({"type": "http", "url": base_url.to_owned() + &url("/mcp", &[("toolsets", toolset)]), "headers": {"Authorization": "Bearer TOKEN"}});
    html! {
        h3 { "In Rust" } pre.copy #dsl { (dsl) }
        @if !entry.record.runner.kind.runs_in_consumer() {
            h3 { "On the command line" } pre.copy #command { (command) }
            h3 { "In an MCP client" } pre.copy { (format!("{:#}", json!({"mcpServers": {toolset: server}}))) }
        }
    }
}
