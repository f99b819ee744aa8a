//! One route of the API, as both the router and the OpenAPI document know it.

use axum::http::Method;
use toolwright_client::api::Role;

use crate::limits;

#[derive(Clone)]
pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub role: Role,
    pub operation: &'static str,
    pub about: &'static str,
    pub is_conditional: bool,
    pub body_limit: usize,
}

impl Route {
    pub fn new(method: Method, path: &'static str, role: Role, operation: &'static str) -> Self {
        let (about, is_conditional, body_limit) = ("", false, limits::BODY_BYTES);
        Self { method, path, role, operation, about, is_conditional, body_limit }
    }

    pub fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    pub fn taking(self, body_limit: usize) -> Self {
        Self { body_limit, ..self }
    }

    /// Its answer changes only with the catalog's revision.
    pub fn conditional(self) -> Self {
        Self { is_conditional: true, ..self }
    }
}
