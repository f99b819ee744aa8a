//! The `http` kind.

use reqwest::{
    Client, Url,
    header::{CONTENT_TYPE, HeaderMap},
};
use toolwright_client::{
    protocol,
    reply::{self, Failed, Fault},
};

use super::*;

pub async fn call(
    client: &Client,
    mut url: Url,
    headers: HeaderMap,
    call: &Delivery<'_>,
) -> Result<Output, Failure> {
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().push(call.tool.id().name());
    }
    let mut request = (client.post(url).headers(headers))
        .header(CONTENT_TYPE, "application/json")
        .header(protocol::CALL_ID, call.call_id)
        .header(protocol::CALLER, call.caller)
        .header(protocol::IDEMPOTENCY_KEY, format!("{}:{}", call.caller, call.call_id))
        .header(protocol::VERSION, &call.record.version)
        .header(protocol::FINGERPRINT, &call.record.fingerprint)
        .header(protocol::DEADLINE, call.deadline.to_string());
    if !call.labels.is_empty() {
        let labels = serde_urlencoded::to_string(call.labels).map_err(unavailable)?;
        request = request.header(protocol::LABELS, labels);
    }
    let response = request.body(call.arguments.as_str().to_owned()).send().await;
    reply::read(response.map_err(|error| broken(&error))?).await.map_err(failure)
}

/// A provider's own error code is not passed on, since callers take codes for the registry's word.
fn failure(fault: Fault) -> Failure {
    match fault {
        Fault::Overloaded(pause) => overloaded(pause),
        Fault::OtherContract => other_contract(),
        Fault::TurnedAway(status) => turned_away(format!("HTTP {status}")),
        Fault::Violation(how) => violation(how),
        Fault::Cut(error) => broken(&error),
        Fault::Failed(Failed::Tool(message), _) => tool_failed(&message),
        Fault::Failed(Failed::Internal(_), _) => {
            let message = "the tool failed with an internal error";
            Failure::Final(ApiError::new(Code::Internal, message).with_ran(Ran::Yes))
        }
        Fault::Failed(Failed::Unknown(cause), _) => unknown(cause),
    }
}

pub async fn probe(client: &Client, url: Url, headers: HeaderMap) -> Finding {
    match client.get(url).headers(headers).send().await {
        Ok(response) if response.status().is_success() => Finding::Pass,
        Ok(response) => Finding::Fail(format!("HTTP {}", response.status())),
        Err(error) => judge(&error),
    }
}
