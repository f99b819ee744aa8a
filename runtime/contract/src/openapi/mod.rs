//! Reads a Swagger 2.0 or OpenAPI 3 document as a toolset, with a tool for each operation.

mod document;
mod operation;
mod schemas;
#[cfg(test)]
mod tests;
mod yaml;

use std::collections::HashMap;

pub use document::{Document, Load};
use operation::{Operation, clipped};
use serde_json::Value;

use crate::{
    Problem, Toolset,
    listing::{Listing, ReadError},
    names,
    selection::suggestion,
};

const METHODS: [&str; 7] = ["get", "head", "post", "put", "patch", "delete", "options"];

/// Which operations to take. Each list that is not empty narrows the choice.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Choice {
    pub names: Vec<String>,
    pub tags: Vec<String>,
    pub methods: Vec<String>,
}

impl Document {
    /// The chosen operations as the toolset `name`. One that is unusable is listed as a problem.
    pub fn listing(&self, name: &str, choice: &Choice) -> Result<Listing, ReadError> {
        let (mut listing, info) =
            (Listing::from(Toolset::new(name, Vec::new())), &self.root["info"]);
        listing.toolset.description = clipped(&[&info["title"], &info["description"]], 1000);
        listing.toolset.version =
            info["version"].as_str().filter(|it| names::check_version(it).is_ok()).map(Into::into);
        let operations = self.operations(&mut listing);
        check_known("operation", &choice.names, operations.iter().map(|it| &*it.name))?;
        check_known("tag", &choice.tags, operations.iter().flat_map(Operation::tags))?;
        let methods: Vec<_> = choice.methods.iter().map(|it| it.to_lowercase()).collect();
        check_known("method", &methods, METHODS.into_iter())?;
        let is_chosen = |it: &&Operation| {
            (choice.names.is_empty() || choice.names.contains(&it.name))
                && (choice.tags.is_empty()
                    || it.tags().any(|tag| choice.tags.iter().any(|it| it == tag)))
                && (methods.is_empty() || methods.iter().any(|method| method == it.method))
        };
        let mut schemas = schemas::Schemas::new(self);
        for operation in operations.iter().filter(is_chosen) {
            let (problem, mut notes) =
                (|message| Problem::new(name, Some(&operation.name), message), Vec::new());
            match operation::tool(self, &mut schemas, operation, &mut notes) {
                Ok(tool) => listing.toolset.tools.push(tool),
                Err(cause) => listing.unreadable.push(problem(cause)),
            }
            listing.warnings.extend(notes.into_iter().map(problem));
        }
        Ok(listing)
    }

    fn operations(&self, listing: &mut Listing) -> Vec<Operation<'_>> {
        let mut all = Vec::new();
        for (path, item) in self.root["paths"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(it, _)| !it.starts_with("x-"))
        {
            let item = self.resolved(item).unwrap_or_else(|cause| {
                listing.unreadable.push(Problem::new(&listing.toolset.name, Some(path), cause));
                &Value::Null
            });
            for method in METHODS.into_iter().filter(|method| item[method].is_object()) {
                let mut operation = Operation { name: String::new(), method, path, item };
                let id =
                    item[method]["operationId"].as_str().map(str::trim).filter(|it| !it.is_empty());
                operation.name = id.map_or_else(|| operation.slug(), Into::into);
                all.push(operation);
            }
        }
        // All who share a name get a longer one, so that none depends on the document's order.
        let with_place = |it: &Operation| {
            Some(format!("{}_{}", it.name, it.slug())).filter(|_| it.name != it.slug())
        };
        let with_hash = |it: &Operation| {
            Some(format!(
                "{:.100}_{:08x}",
                it.name,
                names::hash(&[it.method, it.path].concat()) >> 32
            ))
        };
        for longer in [&with_place as &dyn Fn(&Operation) -> Option<String>, &with_hash] {
            let mut counts = HashMap::<_, usize>::new();
            all.iter().for_each(|it| *counts.entry(it.name.clone()).or_default() += 1);
            for operation in
                all.iter_mut().filter(|it| counts[&it.name] > 1 || it.name.chars().count() > 128)
            {
                operation.name = longer(operation).unwrap_or(operation.name.clone());
            }
        }
        all
    }
}

fn check_known<'a>(
    kind: &str,
    wanted: &[String],
    known: impl Iterator<Item = &'a str>,
) -> Result<(), ReadError> {
    let known: std::collections::BTreeSet<_> = known.collect();
    wanted.iter().find(|it| !known.contains(it.as_str())).map_or(Ok(()), |name| {
        Err(ReadError::OpenApi(format!(
            "the document has no {kind} `{name}`{}",
            suggestion(known, name)
        )))
    })
}
