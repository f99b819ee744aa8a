//! The OpenAPI 3.1 document, made from the routes and their types.

use axum::http::Method;
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};
use toolwright_client::api::ErrorReply;

use super::route::Route;

const API_VERSION: &str = "1";

pub struct Document {
    paths: Value,
    schemas: SchemaGenerator,
}

fn content(media_type: &str, schema: impl serde::Serialize) -> Value {
    json!({media_type: {"schema": schema}})
}

impl Document {
    pub fn new() -> Self {
        let mut settings = SchemaSettings::draft2020_12();
        settings.definitions_path = "/components/schemas".into();
        let liveness = json!({
            "operationId": "alive",
            "summary": "Succeeds while the process runs.",
            "security": [],
            "responses": {"200": {"description": "Alive."}},
        });
        let readiness = json!({
            "operationId": "ready",
            "summary": "Succeeds while this replica takes calls and can record them.",
            "security": [],
            "responses": {"200": {"description": "Ready."}},
        });
        Self {
            paths: json!({"/healthz": {"get": liveness}, "/readyz": {"get": readiness}}),
            schemas: settings.into_generator(),
        }
    }

    pub fn add_typed<In: JsonSchema, Out: JsonSchema>(&mut self, route: &Route, media_type: &str) {
        let answer = content(media_type, self.schemas.subschema_for::<Out>());
        let input = In::json_schema(&mut self.schemas);
        let fields = input.get("properties").and_then(Value::as_object);
        if route.method == Method::GET {
            let parameter = |(name, schema)| json!({"name": name, "in": "query", "schema": schema});
            self.add(route, answer, fields.into_iter().flatten().map(parameter).collect());
            return;
        }
        let body = fields.map(|_| content("application/json", self.schemas.subschema_for::<In>()));
        let operation = self.add(route, answer, Vec::new());
        if let Some(body) = body {
            let is_required = input.get("required").is_some();
            operation["requestBody"] = json!({"required": is_required, "content": body});
        }
    }

    pub fn add_other(&mut self, route: &Route, media_type: &str) {
        self.add(route, content(media_type, json!({})), Vec::new());
    }

    fn add(&mut self, route: &Route, answer: Value, mut parameters: Vec<Value>) -> &mut Value {
        let text = json!({"type": "string"});
        let names = route.path.split('/').filter_map(|s| s.strip_prefix('{')?.strip_suffix('}'));
        let segment = |name| json!({"name": name, "in": "path", "required": true, "schema": text});
        parameters.extend(names.map(segment));
        let error = content("application/json", self.schemas.subschema_for::<ErrorReply>());
        let mut responses = json!({
            "200": {"description": "Done.", "content": answer},
            "default": {"description": "Refused, or failed.", "content": error},
        });
        if route.is_conditional {
            parameters.push(json!({"name": "If-None-Match", "in": "header", "schema": text}));
            responses["304"] = json!({"description": "The catalog still has this ETag."});
        }
        let operation = &mut self.paths[route.path][route.method.as_str().to_lowercase()];
        *operation = json!({
            "operationId": route.operation,
            "summary": route.about,
            "x-least-role": route.role,
            "parameters": parameters,
            "responses": responses,
        });
        operation
    }

    pub fn finish(&mut self) -> Value {
        json!({
            "openapi": "3.1.0",
            "info": {"title": "Toolwright registry", "version": API_VERSION},
            "security": [{"token": []}],
            "paths": self.paths,
            "components": {
                "schemas": self.schemas.take_definitions(true),
                "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            },
        })
    }
}
