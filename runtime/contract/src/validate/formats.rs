//! The `format`s that are checked in the arguments of declared tools.

use jsonschema::{ValidationOptions, json::Json};

type Options<F> = ValidationOptions<'static, std::sync::Arc<dyn jsonschema::Retrieve>, F>;

/// Checks formats, but refuses nothing that the usual Rust type of a format writes.
pub(super) fn checked<F: Json>(options: Options<F>) -> Options<F> {
    options
        .should_validate_formats(true)
        .with_format("uri", is_url)
        // jiff writes fractions and signs, which RFC 3339 does not have.
        .with_format("duration", |text: &str| text.trim_start_matches('-').starts_with('P'))
}

/// The `url` crate leaves characters such as `|` and `[` as they are, which RFC 3986 forbids.
fn is_url(text: &str) -> bool {
    text.split_once(':').is_some_and(|(scheme, rest)| {
        fluent_uri::component::Scheme::new(scheme).is_some()
            && !rest.trim_start_matches('/').is_empty()
            && !rest.contains(char::is_control)
    })
}

/// What a value of this format must be.
pub(super) fn requirement(format: &str) -> String {
    let what = match format {
        "date-time" => "an RFC 3339 date-time, such as 2030-01-31T12:00:00Z",
        "date" => "an RFC 3339 date, such as 2030-01-31",
        "time" => "an RFC 3339 time, such as 12:00:00Z",
        "duration" => "an ISO 8601 duration, such as PT1H30M",
        "uuid" => "a UUID, such as 123e4567-e89b-12d3-a456-426614174000",
        "uri" => "an absolute URL, such as https://example.com/page",
        "email" => "an email address",
        other => return format!("must have the format `{other}`"),
    };
    format!("must be {what}")
}
