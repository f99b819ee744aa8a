//! The way between JSON and the Rust types of declared tools.

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use toolwright_contract::{Json, Violation, number, text};

use crate::exchange::{
    error::{CallError, ErrorCode},
    output::{Output, Reply},
};

/// Reads valid JSON as its type. That is one step, except that JSON Schema takes `3.0` for an
/// integer and serde does not.
pub(crate) fn decode<T: DeserializeOwned>(json: &Json) -> Result<T, Violation> {
    json.decode().or_else(|_| {
        let plain = text::rewrite(json.as_str(), |token, piece| {
            number::as_integer(Some(piece).filter(|_| token == text::Token::Number)?)
        });
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&plain))
            .map_err(violation)
    })
}

fn violation(error: serde_path_to_error::Error<serde_json::Error>) -> Violation {
    let step = |segment: &Segment| match segment {
        Segment::Seq { index } => format!("/{index}"),
        named => Violation::at_field(&named.to_string(), "").path,
    };
    // A place in the text means nothing to whoever wrote the value.
    let (cause, inner) = (error.inner().to_string(), error.inner());
    let place = format!(" at line {} column {}", inner.line(), inner.column());
    Violation::new(
        error.path().iter().map(step).collect::<String>(),
        cause.trim_end_matches(&place),
    )
}

pub(crate) fn encoded(arguments: serde_json::Result<Json>) -> Result<Json, CallError> {
    arguments.map_err(|error| CallError::refused(ErrorCode::InvalidArguments, error.to_string()))
}

pub(crate) fn reply<R: DeserializeOwned, D: DeserializeOwned>(
    output: Output,
) -> Result<Reply<R, D>, CallError> {
    let unreadable =
        |why| CallError::broke_contract("its result does not fit its type").with_detail(why);
    let server_data = output.server_data.as_ref().map(decode).transpose().map_err(unreadable)?;
    Ok(Reply {
        value: decode(&output.value).map_err(unreadable)?,
        page: output.page,
        server_data,
        parts: output.parts,
    })
}
