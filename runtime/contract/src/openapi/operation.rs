//! One operation as a tool, with the way from its arguments to a request.

use serde_json::{Map, Value, json};

use super::{
    Document,
    schemas::{self, Reach, Schemas, Way, is_file},
};
use crate::{Tool, content_schema, sort_keywords};

const PLACES: [&str; 6] = ["path", "query", "header", "cookie", "body", "formData"];
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";
const JSON: &str = "application/json";

pub(super) struct Operation<'a> {
    pub(super) name: String,
    pub(super) method: &'static str,
    pub(super) path: &'a str,
    pub(super) item: &'a Value,
}

impl Operation<'_> {
    fn own(&self) -> &Value {
        &self.item[self.method]
    }

    pub(super) fn tags(&self) -> impl Iterator<Item = &str> {
        self.own()["tags"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    pub(super) fn slug(&self) -> String {
        let words = self.path.split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty());
        Vec::from_iter([self.method].into_iter().chain(words)).join("_")
    }
}

/// The arguments so far: their schemas, and their places in a request.
#[derive(Default)]
struct Arguments {
    schemas: Map<String, Value>,
    required: Vec<String>,
    places: Map<String, Value>,
    reach: Reach,
}

impl Arguments {
    /// Of two with one name, the later gets its place in front: `query_id`.
    fn add(&mut self, name: &str, mut schema: Value, of: &Value, place: Value) {
        let mut name = name.to_owned();
        while self.schemas.contains_key(&name) {
            name = format!("{}_{name}", place["in"].as_str().unwrap_or_default());
        }
        if schema.is_object() && of["description"].is_string() {
            schema["description"] = of["description"].clone();
        }
        self.required
            .extend((of["required"] == true || place["in"] == "path").then(|| name.clone()));
        self.schemas.insert(name.clone(), schema);
        self.places.insert(name, place);
    }
}

pub(super) fn tool(
    document: &Document,
    schemas: &mut Schemas,
    operation: &Operation,
    notes: &mut Vec<String>,
) -> Result<Tool, String> {
    let (own, path) = (operation.own(), operation.path.split('#').next().unwrap_or_default());
    if !path.starts_with('/') {
        return Err("its path does not start with `/`; fix it in the document".into());
    }
    let (parameters, mut arguments) =
        (parameters(document, operation, notes)?, Arguments::default());
    match document.is_swagger() {
        true => swagger_body(document, schemas, own, &parameters, &mut arguments)?,
        false => body(document, schemas, document.resolved(&own["requestBody"])?, &mut arguments)?,
    }
    let mut variables: Vec<_> =
        path.split('{').skip(1).filter_map(|it| it.split_once('}')).map(|it| it.0).collect();
    variables.dedup();
    for name in variables {
        let undeclared = json!({"name": name, "in": "path", "type": "string"});
        let declared = parameters.iter().find(|it| it["in"] == "path" && it["name"] == name);
        parameter(schemas, declared.copied().unwrap_or(&undeclared), &mut arguments);
    }
    for place in ["query", "header"] {
        parameters
            .iter()
            .filter(|it| it["in"] == place)
            .for_each(|it| parameter(schemas, it, &mut arguments));
    }
    if let Some(cookie) = parameters.iter().find(|it| it["in"] == "cookie") {
        notes.push(format!(
            "its cookie {} is no argument; send it as a header of the service",
            cookie["name"]
        ));
    }
    let server = [own, operation.item].into_iter().find_map(|it| it["servers"][0]["url"].as_str());
    if let Some(url) = server
        .filter(|url| document.root["servers"][0]["url"].as_str().is_some_and(|it| it != *url))
    {
        notes.push(format!(
            "its document sends it to {url:.200}; put it in a toolset with that base URL"
        ));
    }
    let Arguments { schemas: fields, required, places, reach } = arguments;
    let mut input = json!({"type": "object", "properties": fields, "additionalProperties": false});
    if !required.is_empty() {
        input["required"] = required.into();
    }
    let mut input = schemas.complete(input, reach, Way::In, notes)?;
    let (mut output, accept) = result(document, schemas, own, notes)?;
    [&mut input, &mut output].into_iter().for_each(sort_keywords);
    let notice = if own["deprecated"] == true { "Deprecated." } else { "" };
    let description = clipped(&[&notice.into(), &own["summary"], &own["description"]], 4000);
    let mut tool = Tool::new(&operation.name, description, input, output);
    tool.tags = operation.tags().map(String::from).collect();
    match operation.method {
        "get" | "head" | "options" => tool.annotations.insert("readOnlyHint".into(), true.into()),
        "put" | "delete" => tool.annotations.insert("idempotentHint".into(), true.into()),
        _ => None,
    };
    tool.request = Some(
        json!({"method": operation.method.to_uppercase(), "path": path, "arguments": places, "accept": accept}),
    );
    Ok(tool)
}

/// The operation's own and its path's, without credentials.
fn parameters<'a>(
    document: &'a Document,
    operation: &'a Operation,
    notes: &mut Vec<String>,
) -> Result<Vec<&'a Value>, String> {
    let mut all = Vec::<&Value>::new();
    for parameter in [operation.own(), operation.item]
        .into_iter()
        .filter_map(|it| it["parameters"].as_array())
        .flatten()
    {
        let parameter = document.resolved(parameter)?;
        if !parameter["name"].is_string() {
            return Err("one of its parameters has no `name`; give it one".into());
        }
        if !PLACES.iter().any(|place| parameter["in"] == *place) {
            let (name, places) = (&parameter["name"], PLACES.join(", "));
            return Err(format!("its parameter {name} has no known `in`; give it one of {places}"));
        }
        let is_same =
            |it: &&Value| (&it["name"], &it["in"]) == (&parameter["name"], &parameter["in"]);
        if !all.iter().any(is_same) && !is_ours(document, parameter) {
            all.push(parameter);
        } else if !all.iter().any(is_same)
            && parameter["in"] == "query"
            && parameter["required"] == true
        {
            notes.push(format!(
                "its parameter {} is taken for a credential, and is no argument",
                parameter["name"]
            ));
        }
    }
    Ok(all)
}

/// Whether it is a credential, or a header that the client sets.
fn is_ours(document: &Document, parameter: &Value) -> bool {
    let lower = |it: &Value| it.as_str().unwrap_or_default().to_lowercase();
    let (name, place) = (lower(&parameter["name"]), &parameter["in"]);
    let schemes =
        [&document.root["securityDefinitions"], &document.root["components"]["securitySchemes"]];
    let mut schemes = schemes
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(Map::values)
        .filter_map(|it| document.resolved(it).ok());
    let is_credential = match name.replace(['-', '_'], "").trim_start_matches('x') {
        "authorization" | "proxyauthorization" | "cookie" | "apikey" | "accesstoken"
        | "authtoken" => place == "header" || place == "query",
        "token" => {
            place == "header"
                || (place != "path"
                    && place != "body"
                    && lower(&parameter["description"]).contains("authenticat"))
        }
        "accept" | "contenttype" | "contentlength" | "host" | "connection" | "transferencoding" => {
            place == "header"
        }
        _ => false,
    };
    is_credential || schemes.any(|it| it["in"] == *place && lower(&it["name"]) == name)
}

fn style(of: &Value, place: &str) -> Value {
    let usual = if matches!(place, "path" | "header") { "simple" } else { "form" };
    let (style, explode) = match of["collectionFormat"].as_str() {
        Some("ssv") => ("spaceDelimited", false),
        Some("pipes") => ("pipeDelimited", false),
        Some("tsv") => ("tabDelimited", false),
        Some("multi") => (usual, true),
        // In Swagger 2.0 a parameter has its own type, and a list has commas unless it says more.
        _ if of["type"] == "array" => (usual, false),
        _ if of["content"].is_object() || of["contentType"].as_str().is_some_and(is_json) => {
            ("json", false)
        }
        _ => {
            let style = of["style"].as_str().unwrap_or(usual);
            (style, of["explode"].as_bool().unwrap_or(matches!(style, "form" | "deepObject")))
        }
    };
    json!({"style": style, "explode": explode})
}

fn parameter(schemas: &Schemas, parameter: &Value, to: &mut Arguments) {
    let (name, place) = (
        parameter["name"].as_str().unwrap_or_default(),
        parameter["in"].as_str().unwrap_or_default(),
    );
    let in_content =
        parameter["content"].as_object().and_then(|it| it.values().next()?.get("schema"));
    let schema = schemas.translate(
        parameter.get("schema").or(in_content).unwrap_or(parameter),
        Way::In,
        &mut to.reach,
    );
    let mut how = style(parameter, place);
    (how["in"], how["name"]) = (place.into(), name.into());
    to.add(name, schema, parameter, how);
}

fn is_json(media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_lowercase();
    essence.ends_with("/json") || essence.ends_with("+json") || essence == "*/*"
}

/// Of the media types that a body may have, the one that suits a model best.
fn best<'a>(media_types: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    media_types.min_by_key(|it| {
        (*it != JSON, !is_json(it), !it.starts_with(FORM), !it.starts_with(MULTIPART))
    })
}

fn body(
    document: &Document,
    schemas: &Schemas,
    request: &Value,
    to: &mut Arguments,
) -> Result<(), String> {
    let Some(media_type) =
        request["content"].as_object().and_then(|it| best(it.keys().map(String::as_str)))
    else {
        return Ok(());
    };
    let content = &request["content"][media_type];
    let resolved = document.resolved(&content["schema"])?;
    // Stripe gives every GET an empty form.
    if resolved["additionalProperties"] == false
        && resolved["properties"] == json!({})
        && media_type.starts_with(FORM)
    {
        return Ok(());
    }
    let sent_as = if media_type == "*/*" && !is_file(resolved) { JSON } else { media_type };
    let mut place =
        json!({"in": "body", "mediaType": sent_as.replace("*/*", "application/octet-stream")});
    let is_form = media_type.starts_with(FORM) || media_type.starts_with(MULTIPART);
    if is_form {
        let encodings = content["encoding"].as_object().into_iter().flatten();
        place["fields"] = encodings.map(|(name, it)| (name, style(it, "query"))).collect();
        let parts = resolved["allOf"].as_array().into_iter().flatten().chain([resolved]);
        for (name, field) in
            parts.filter_map(|it| document.resolved(it).ok()?["properties"].as_object()).flatten()
        {
            let field = document.resolved(field)?;
            let kinds = ["anyOf", "oneOf"]
                .into_iter()
                .filter_map(|it| field[it].as_array())
                .flatten()
                .chain([field]);
            if kinds.into_iter().any(|it| is_file(it) || is_file(&it["items"])) {
                place["fields"][name] = json!({"style": "file"});
                let stated = content["encoding"][name]["contentType"].as_str();
                if let Some(only) = stated.filter(|it| !it.contains(['*', ','])) {
                    place["fields"][name]["mediaType"] = only.into();
                }
            }
        }
    }
    let schema = match is_form
        || (is_json(sent_as) && sent_as != "*/*")
        || (resolved["type"] == "string" && !is_file(resolved))
    {
        true => schemas.translate(&content["schema"], Way::In, &mut to.reach),
        false => schemas::file(),
    };
    to.add("body", schema, request, place);
    Ok(())
}

/// Spells a Swagger 2.0 body as OpenAPI 3 would.
fn swagger_body(
    document: &Document,
    schemas: &Schemas,
    own: &Value,
    parameters: &[&Value],
    to: &mut Arguments,
) -> Result<(), String> {
    let consumes = own.get("consumes").unwrap_or(&document.root["consumes"]);
    let consumes = || consumes.as_array().into_iter().flatten().filter_map(Value::as_str);
    let fields: Vec<_> = parameters
        .iter()
        .filter(|it| it["in"] == "formData")
        .map(|it| (it["name"].as_str().unwrap_or_default(), *it))
        .collect();
    let request = match parameters.iter().find(|it| it["in"] == "body") {
        Some(whole) => {
            let content = json!({best(consumes()).unwrap_or(JSON): {"schema": whole["schema"]}});
            json!({"required": whole["required"], "description": whole["description"], "content": content})
        }
        None if fields.is_empty() => return Ok(()),
        None => {
            let is_multipart = fields.iter().any(|(_, it)| is_file(it))
                || (consumes().any(|it| it == MULTIPART) && !consumes().any(|it| it == FORM));
            let required: Vec<_> = fields
                .iter()
                .filter(|(_, it)| it["required"] == true)
                .map(|(name, _)| name)
                .collect();
            let fields: Value = fields.iter().map(|(name, it)| (*name, (*it).clone())).collect();
            let schema = json!({"type": "object", "properties": fields, "required": required});
            json!({"required": !required.is_empty(), "content": {if is_multipart { MULTIPART } else { FORM }: {"schema": schema, "encoding": fields}}})
        }
    };
    body(document, schemas, &request, to)
}

/// The output schema, and the media type to ask for.
fn result(
    document: &Document,
    schemas: &mut Schemas,
    own: &Value,
    notes: &mut Vec<String>,
) -> Result<(Value, String), String> {
    let responses = own["responses"].as_object().into_iter().flatten();
    let successes = responses.filter(|(status, _)| status.starts_with('2')).map(|(_, it)| it);
    let produces =
        own.get("produces").unwrap_or(&document.root["produces"]).as_array().into_iter().flatten();
    let produced = best(produces.filter_map(Value::as_str)).unwrap_or(JSON);
    let (mut reach, mut kinds, mut accept, mut is_content) =
        (Reach::default(), Vec::new(), None, false);
    for response in successes {
        let response = document.resolved(response)?;
        let (media_type, schema) = match response["content"]
            .as_object()
            .and_then(|it| best(it.keys().map(String::as_str)))
        {
            Some(media_type) => (media_type, &response["content"][media_type]["schema"]),
            None if response["schema"].is_null() => {
                kinds.push(json!({"type": "null"}));
                continue;
            }
            None => (produced, &response["schema"]),
        };
        if is_json(media_type) && !is_file(document.resolved(schema)?) {
            accept.get_or_insert(media_type);
            kinds.extend(
                Some(schemas.translate(schema, Way::Out, &mut reach))
                    .filter(|it| !kinds.contains(it)),
            );
        } else {
            is_content = true;
        }
    }
    let schema = match (accept, kinds.len()) {
        (None, _) if is_content => content_schema(),
        (None, _) => json!({}),
        (_, 1) => schemas.complete(kinds.remove(0), reach, Way::Out, notes)?,
        _ => schemas.complete(json!({"anyOf": kinds}), reach, Way::Out, notes)?,
    };
    Ok((schema, accept.unwrap_or("*/*").into()))
}

/// The texts as paragraphs, up to so many bytes.
pub(super) fn clipped(texts: &[&Value], most: usize) -> String {
    let mut texts: Vec<_> = texts
        .iter()
        .filter_map(|it| it.as_str())
        .map(str::trim)
        .filter(|it| !it.is_empty())
        .collect();
    texts.dedup();
    let text = texts.join("\n\n");
    text[..text.floor_char_boundary(most)].into()
}
