//! From a call's arguments to a request. Whatever they hold, they cannot change its target.

use std::collections::BTreeMap;

use reqwest::{
    Method, Url,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, USER_AGENT},
};
use serde::Deserialize;
use toolwright::{CallError, ErrorCode, Json, ToolSpec, Violation, call::Fields};
use toolwright_contract::schema;
use toolwright_http::client;

use crate::{
    body,
    style::{Names, Place, encoded},
};

/// A tool's `request`.
#[derive(Deserialize)]
struct Mapping {
    method: String,
    path: String,
    #[serde(default)]
    arguments: BTreeMap<String, Place>,
    accept: Option<String>,
}

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Vec<u8>>,
}

fn is_dots(segment: &str) -> bool {
    matches!(segment.to_lowercase().replace("%2e", ".").as_str(), "." | "..")
}

impl Request {
    pub fn of(
        tool: &ToolSpec,
        arguments: &Json,
        base: &Url,
        fixed: &[(String, String)],
    ) -> Result<Self, CallError> {
        let unusable = || {
            let message = format!(
                "{} has no usable `request`; import it from its OpenAPI document",
                tool.id()
            );
            CallError::refused(ErrorCode::CallNotAdmitted, message)
        };
        let mapping = tool
            .contract()
            .request
            .as_ref()
            .and_then(|it| Mapping::deserialize(it).ok())
            .ok_or_else(unusable)?;
        let (template, own_query) = mapping.path.split_once('?').unwrap_or((&mapping.path, ""));
        let mut segments: Vec<_> = template.split('/').map(String::from).collect();
        let mut query = Vec::from_iter(Some(own_query.to_owned()).filter(|it| !it.is_empty()));
        let agent = concat!("toolwright/", env!("CARGO_PKG_VERSION"));
        let usual = [
            (ACCEPT.as_str(), mapping.accept.as_deref().unwrap_or("*/*")),
            (USER_AGENT.as_str(), agent),
        ];
        let (mut headers, mut body, given) =
            (client::headers(usual).map_err(|_| unusable())?, None, Fields::of(arguments)?);
        let in_query = mapping.arguments.values().filter(|it| it.r#in == "query");
        let own_keys = own_query.split('&').filter_map(|pair| pair.split('=').next());
        let taken = Names::from_iter(in_query.map(|it| &*it.name).chain(own_keys));
        for (name, place) in &mapping.arguments {
            let refused = |why: &str| CallError::invalid_arguments(Violation::at_field(name, why));
            let Some(json) = given.0.get(name).map(Json::as_str) else { continue };
            match place.r#in.as_str() {
                "path" => {
                    let value = place
                        .style
                        .in_path(&place.name, json)
                        .ok_or_else(|| refused("must not be empty"))?;
                    let variable = format!("{{{}}}", place.name);
                    for segment in segments.iter_mut().filter(|it| it.contains(&variable)) {
                        *segment = segment.replace(&variable, &value);
                        // Some servers decode a slash before they resolve dots.
                        if segment.split("%2F").flat_map(|it| it.split("%5C")).any(is_dots) {
                            return Err(refused(
                                "must not be `.` or `..`, or have one between slashes",
                            ));
                        }
                    }
                }
                "query" => {
                    query.extend(place.style.pairs(&place.name, json, &taken).map_err(refused)?)
                }
                "header" if json == "null" => {}
                "header" => {
                    let header = client::headers([(&*place.name, &*place.style.in_header(json))]);
                    headers.extend(header.map_err(|_| {
                        refused("goes in a header, and must be printable ASCII with no line break")
                    })?);
                }
                _ => {
                    let input = &tool.contract().input_schema;
                    let declared = || {
                        schema::properties(input, &input["properties"][name]).into_keys().collect()
                    };
                    let (media_type, bytes) = body::of(place, json, declared).map_err(refused)?;
                    headers.insert(CONTENT_TYPE, media_type.parse().map_err(|_| unusable())?);
                    body = Some(bytes);
                }
            }
        }
        if !template.starts_with('/')
            || segments
                .iter()
                .any(|it| is_dots(it) || it.contains(['{', '\\']) || it.contains(char::is_control))
        {
            return Err(unusable());
        }
        for (name, value) in fixed {
            query.retain(|pair| !pair.starts_with(&format!("{}=", encoded(name))));
            query.push(format!("{}={}", encoded(name), encoded(value)));
        }
        ["host", "content-length", "transfer-encoding", "connection", "upgrade"]
            .iter()
            .for_each(|name| drop(headers.remove(*name)));
        let (mut url, method) = (base.clone(), mapping.method.parse().map_err(|_| unusable())?);
        url.set_path(&format!("{}{}", base.path().trim_end_matches('/'), segments.join("/")));
        url.set_query(Some(query.join("&")).filter(|it| !it.is_empty()).as_deref());
        // Some servers want a length even where there is no body.
        if body.is_none() && [Method::POST, Method::PUT, Method::PATCH].contains(&method) {
            headers.insert(reqwest::header::CONTENT_LENGTH, 0.into());
        }
        Ok(Self { method, url, headers, body })
    }
}
