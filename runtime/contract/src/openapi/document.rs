//! A document as one tree, with the files that it refers to inside it.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::{
    drift::below,
    listing::{MAX_FILE_BYTES, ReadError},
};

/// Where other files are kept in the tree.
const FILES: &str = "x-toolwright-files";
const MOST_FILES: usize = 10_000;

/// Reads a file by its path from the document's folder. The path never leads out of it.
pub type Load<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

/// A Swagger 2.0 or OpenAPI 3 document.
#[derive(Debug)]
pub struct Document {
    pub(super) root: Value,
}

fn parse(text: &str) -> Result<Value, ReadError> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with('{') {
        return Ok(serde_json::from_str(text)?);
    }
    super::yaml::parse(text).map_err(|cause| {
        ReadError::OpenApi(format!("the file is not JSON or YAML: {cause}; fix it there"))
    })
}

impl Document {
    /// Whether a text means to be one, and not a list of tools.
    pub fn is_meant_by(text: &str) -> bool {
        #[derive(serde::Deserialize)]
        struct Header {
            #[serde(rename = "openapi", alias = "swagger")]
            _version: serde::de::IgnoredAny,
        }
        let text = text.trim_start_matches('\u{feff}');
        let states_version = |line: &str| {
            ["openapi", "swagger"]
                .contains(&line.split(':').next().unwrap_or_default().trim_matches(['"', '\'']))
        };
        match text.trim_start().starts_with(['{', '[']) {
            true => {
                text.trim_start().starts_with('{') && serde_json::from_str::<Header>(text).is_ok()
            }
            false => text.lines().any(states_version),
        }
    }

    /// From JSON or YAML.
    pub fn read(text: &str, load: Load<'_>) -> Result<Self, ReadError> {
        let mut room = MAX_FILE_BYTES.checked_sub(text.len()).ok_or(ReadError::TooLarge)?;
        let mut root = parse(text)?;
        let version =
            root.get("openapi").or(root.get("swagger")).map(|it| it.to_string().replace('"', ""));
        if !version.is_some_and(|it| it.starts_with("3.") || it.starts_with('2')) {
            return Err(ReadError::OpenApi("the file states no version `openapi: 3.x` or `swagger: 2.0`; give an OpenAPI document".into()));
        }
        let (mut files, mut wanted) = (Map::new(), Vec::new());
        localise(&mut root, "", &mut wanted);
        while let Some(path) = wanted.pop().filter(|_| files.len() < MOST_FILES) {
            if let Some(text) =
                Some(&path).filter(|it| !files.contains_key(*it)).and_then(|it| load(it))
            {
                room = room.checked_sub(text.len()).ok_or(ReadError::TooLarge)?;
                let mut file =
                    parse(&text).map_err(|cause| ReadError::OpenApi(format!("{path}: {cause}")))?;
                localise(&mut file, &path, &mut wanted);
                files.insert(path, file);
            }
        }
        root[FILES] = files.into();
        Ok(Self { root })
    }

    pub(super) fn is_swagger(&self) -> bool {
        self.root.get("swagger").is_some()
    }

    pub(super) fn target(&self, reference: &str) -> Result<&Value, String> {
        let pointer =
            reference.strip_prefix('#').map(|it| percent_decode_str(it).decode_utf8_lossy());
        pointer.and_then(|it| self.root.pointer(&it)).ok_or_else(|| {
            let shown = reference.replace(&format!("#/{FILES}/"), "").replace("~1", "/");
            format!("its `$ref` to {shown:.200?} leads to nothing in the document or its folder; bundle that in")
        })
    }

    pub(super) fn resolved<'a>(&'a self, mut value: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..32 {
            let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
            value = self.target(reference)?;
        }
        Err("its `$ref`s go round in a circle; end one of them".into())
    }
}

/// Points the references of the file at `path` into the one tree. One that would leave the folder
/// stays as it is, and so leads to nothing.
fn localise(value: &mut Value, path: &str, wanted: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| localise(item, path, wanted)),
        Value::Object(fields) => {
            if let Some(Value::String(reference)) = fields.get_mut("$ref")
                && !(path.is_empty() && reference.starts_with('#'))
            {
                let (file, pointer) = reference.split_once('#').unwrap_or((reference, ""));
                if let Some(file) = beside(path, &percent_decode_str(file).decode_utf8_lossy()) {
                    *reference = below(&format!("#/{FILES}"), &file.replace('%', "%25")) + pointer;
                    wanted.push(file);
                }
            }
            fields.values_mut().for_each(|field| localise(field, path, wanted));
        }
        _ => {}
    }
}

fn beside(path: &str, file: &str) -> Option<String> {
    if file.is_empty() {
        return Some(path.into());
    }
    let mut parts: Vec<_> = path.split('/').collect();
    parts.pop();
    for part in file.split('/').filter(|part| *part != ".") {
        match part {
            ".." => drop(parts.pop()?),
            _ if part.is_empty() || part.contains([':', '\\']) => return None,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}
