//! What a failed exchange says of a call, whatever protocol is spoken over it. No message here holds
//! an address or a credential.

use std::{error::Error, fmt::Display, io::ErrorKind, time::Duration};

use reqwest::header::{HeaderMap, RETRY_AFTER};
use toolwright::{
    CallError, Context, ErrorCode, Output, Ran,
    call::{Probe, Sorted},
};

use crate::protocol::Relayed;

/// The limit on a result, apart from its images and documents.
const RESULT_BYTES: usize = 4 << 20;
/// The limit on a reply with them.
pub const REPLY_BYTES: usize = 32 << 20;
const MESSAGE_BYTES: usize = 4096;
const MOST_VIOLATIONS: usize = 10;

/// An address guard's refusal to connect.
#[derive(Debug, thiserror::Error)]
#[error("the registry may not connect to {0}; ask its admin to add it with `--allow`")]
pub struct NotAllowed(pub String);

/// A failure that came before any of the request was sent.
#[derive(Debug, thiserror::Error)]
#[error("the request was not sent")]
pub(crate) struct Unsent(#[source] pub toolwright::BoxError);

/// What a status says of a call before its body is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Not started, for want of room. The server may have said when to come back.
    Overloaded(Option<Duration>),
    /// Not started: the server does not take the credentials or the request.
    TurnedAway,
    /// Some server or proxy sends this after the tool has started.
    Unknown,
    /// It is for the protocol to say.
    Other,
}

/// Judges a status that is no success.
pub fn verdict(status: u16, headers: &HeaderMap) -> Verdict {
    match status {
        429 => Verdict::Overloaded(retry_after(headers)),
        // A proxy also says 503 when it loses a request half-way, but gives no time to come back.
        503 if headers.contains_key(RETRY_AFTER) => Verdict::Overloaded(retry_after(headers)),
        401 | 403 | 405 | 413 | 415 => Verdict::TurnedAway,
        // Time-outs, and the codes with which nginx and load balancers report a lost connection.
        408 | 444 | 460 | 499 | ..=399 | 500.. => Verdict::Unknown,
        _ => Verdict::Other,
    }
}

pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    headers.get(RETRY_AFTER)?.to_str().ok()?.parse().ok().map(Duration::from_secs)
}

/// The call has not started, for want of room.
pub fn overloaded(pause: Option<Duration>) -> CallError {
    CallError::refused(ErrorCode::Overloaded, "the provider is overloaded; try again later")
        .with_retry_after(pause.unwrap_or_default())
}

/// No connection was made, or nothing was sent on it.
pub fn unreachable(cause: impl Display) -> CallError {
    let message = format!("the provider cannot be reached: {cause}; try again later");
    CallError::refused(ErrorCode::Unavailable, message).with_retry_after(Duration::ZERO)
}

/// The provider does not take the request. Behind a registry, that is not its caller's doing.
pub fn turned_away(how: impl Display, cx: Option<&Context>) -> CallError {
    let (code, remedy) = match cx.and_then(Context::value::<Relayed>) {
        Some(_) => (ErrorCode::Unavailable, "its owner must check the headers that it was given"),
        None => (ErrorCode::NotPermitted, "the application must check its key"),
    };
    CallError::refused(code, format!("the provider turned the call away ({how}); {remedy}"))
}

/// The tool failed, and a model may read why.
pub fn tool_failed(message: &str) -> CallError {
    CallError::new(ErrorCode::ToolFailed, Ran::Yes, brief(message))
}

/// The reply is past its limits.
pub fn too_large() -> CallError {
    CallError::broke_contract("its result is past the limit of 4 MiB, or 32 MiB with its files")
}

/// The output, unless its text is past the limit.
pub fn within_limits(output: Output) -> Result<Output, CallError> {
    if output.value.as_str().len() <= RESULT_BYTES && output.parts.is_empty() {
        return Ok(output);
    }
    let Sorted { text, notes, .. } = Sorted::of(&output.value, &output.parts);
    let bytes = text.len() + notes.iter().map(|it| it.block().to_string().len()).sum::<usize>();
    if bytes <= RESULT_BYTES { Ok(output) } else { Err(too_large()) }
}

/// The deadline came, and no answer.
pub fn silence() -> CallError {
    CallError::outcome_unknown("the provider did not answer in time")
}

/// As much of a provider's message as is passed on.
pub fn brief(message: &str) -> &str {
    &message[..message.floor_char_boundary(MESSAGE_BYTES)]
}

/// A failure as another Toolwright process spells it, within our limits.
pub fn reported(error: &serde_json::Value) -> Option<CallError> {
    let mut error: CallError = serde::Deserialize::deserialize(error).ok()?;
    error.violations.truncate(MOST_VIOLATIONS);
    for violation in &mut error.violations {
        let texts = [&mut violation.path, &mut violation.message].into_iter();
        texts.chain(&mut violation.help).for_each(|text| *text = brief(text).into());
    }
    Some(match error.code {
        // What its words hide is not for a model, even if another program put it there.
        ErrorCode::Internal => CallError::internal(error.ran).with_detail(brief(&error.message)),
        code => {
            error.message = brief(&error.message).into();
            error.ran = if code == ErrorCode::ContractViolation { Ran::Yes } else { error.ran };
            error.for_model()
        }
    })
}

/// An error and its causes, the root last.
pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| (*error).source())
}

/// The words of an error's root, which name no URL.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

/// A connection that failed, as a call's failure.
pub fn broken(error: &(dyn Error + 'static)) -> CallError {
    match probed(error) {
        Probe::Fail(cause) | Probe::Inconclusive(cause) if is_unsent(error) => unreachable(cause),
        _ => CallError::outcome_unknown("the connection to the provider was cut"),
    }
    .with_detail(root_cause(error))
}

/// The same as a probe's finding, which says whose fault it is.
pub fn probed(error: &(dyn Error + 'static)) -> Probe {
    /// `ENFILE` and `EMFILE`, which have no `ErrorKind`.
    const OUT_OF_FILES: [i32; 2] = [23, 24];
    if causes(error).any(|cause| cause.is::<NotAllowed>()) {
        return Probe::Inconclusive("the registry's admin does not allow its address".into());
    }
    let io = causes(error).filter_map(|cause| cause.downcast_ref::<std::io::Error>()).last();
    let is_ours = |io: &std::io::Error| {
        matches!(io.kind(), ErrorKind::OutOfMemory | ErrorKind::AddrInUse)
            || io.raw_os_error().is_some_and(|code| OUT_OF_FILES.contains(&code))
    };
    match io {
        Some(io) if is_ours(io) => Probe::Inconclusive(format!("the caller's machine: {io}")),
        Some(io) if io.raw_os_error().is_some() => Probe::Fail(io.kind().to_string()),
        _ if is_unsent(error) => Probe::Fail("no connection; check its name and TLS".into()),
        _ => Probe::Fail("the connection was cut".into()),
    }
}

fn is_unsent(error: &(dyn Error + 'static)) -> bool {
    causes(error).any(|cause| {
        let request = cause.downcast_ref::<reqwest::Error>();
        cause.is::<NotAllowed>()
            || cause.is::<Unsent>()
            || request.is_some_and(|it| it.is_connect() || it.is_builder())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_out_of_files_is_not_the_providers_fault() {
        let out_of_files = std::io::Error::from_raw_os_error(24);
        assert!(matches!(probed(&out_of_files), Probe::Inconclusive(_)));
        assert!(matches!(probed(&std::io::Error::from(ErrorKind::BrokenPipe)), Probe::Fail(_)));
    }
}
