//! The `grpc` kind. `tonic` speaks the protocol over the same guarded connections as HTTP.

use std::{collections::BTreeMap, time::Duration};

use axum::{
    body::{Body, to_bytes},
    http::{self, uri::PathAndQuery},
};
use reqwest::{Client, Url, header::HeaderMap};
use tonic::{Code, Request, Status, client::Grpc, metadata::MetadataMap};
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_check_response};
use toolwright::{Json, Output};
use toolwright_client::reply::RESULT_BYTES;

use super::{
    Delivery, Failure, broken, judge, other_contract, overloaded, too_large, tool_failed,
    turned_away, unknown, violation,
};
use crate::health::Finding;

/// These mirror `provider.proto` in the client crate.
#[derive(Clone, PartialEq, prost::Message)]
struct CallRequest {
    #[prost(string, tag = "1")]
    toolset: String,
    #[prost(string, tag = "2")]
    version: String,
    #[prost(string, tag = "3")]
    tool: String,
    #[prost(string, tag = "4")]
    arguments_json: String,
    #[prost(string, tag = "5")]
    call_id: String,
    #[prost(string, tag = "6")]
    caller: String,
    #[prost(string, tag = "7")]
    fingerprint: String,
    #[prost(btree_map = "string, string", tag = "8")]
    labels: BTreeMap<String, String>,
}

#[derive(Clone, PartialEq, prost::Message)]
struct CallReply {
    #[prost(oneof = "Outcome", tags = "1, 2, 3, 4")]
    outcome: Option<Outcome>,
    #[prost(string, tag = "5")]
    page_json: String,
    #[prost(string, tag = "6")]
    server_data_json: String,
}

#[derive(Clone, PartialEq, prost::Oneof)]
enum Outcome {
    #[prost(string, tag = "1")]
    ResultJson(String),
    #[prost(string, tag = "2")]
    ToolError(String),
    #[prost(uint32, tag = "3")]
    OverloadedRetryMs(u32),
    #[prost(string, tag = "4")]
    OtherFingerprint(String),
}

pub async fn call(
    client: &Client,
    url: Url,
    headers: HeaderMap,
    call: &Delivery<'_>,
) -> Result<Output, Failure> {
    let mut request = Request::new(CallRequest {
        toolset: call.record.name.clone(),
        version: call.record.version.clone(),
        tool: call.tool.id().name().into(),
        arguments_json: call.arguments.as_str().into(),
        call_id: call.call_id.into(),
        caller: call.caller.into(),
        fingerprint: call.record.fingerprint.clone(),
        labels: call.labels.clone(),
    });
    *request.metadata_mut() = MetadataMap::from_headers(headers);
    request.set_timeout(call.ends - tokio::time::Instant::now());
    let reply = unary(client, url, "/toolwright.v1.Provider/Call", request).await;
    let reply: CallReply = reply.map_err(|status| match status.code() {
        _ if std::error::Error::source(&status).is_some() => broken(&status),
        Code::Unauthenticated | Code::PermissionDenied | Code::Unimplemented => {
            turned_away(format!("gRPC {:?}", status.code()))
        }
        Code::OutOfRange if status.message().contains("length too large") => too_large(),
        code => unknown(format!("the provider answered gRPC {code:?}")),
    })?;
    let mut output = match reply.outcome {
        Some(Outcome::ResultJson(result)) => Output::new(Json::from_text(result)),
        Some(Outcome::ToolError(message)) => return Err(tool_failed(&message)),
        Some(Outcome::OverloadedRetryMs(pause)) => {
            return Err(overloaded(Some(Duration::from_millis(pause.into()))));
        }
        Some(Outcome::OtherFingerprint(_)) => return Err(other_contract()),
        None => return Err(unknown("the provider's reply has no outcome")),
    };
    let given = |text: String| Some(text).filter(|text| !text.is_empty());
    let page = given(reply.page_json).map(|page| serde_json::from_str(&page)).transpose();
    output.page = page.map_err(|_| violation("its page is malformed"))?;
    output.server_data = given(reply.server_data_json).map(Json::from_text);
    Ok(output)
}

pub async fn probe(client: &Client, url: Url, headers: HeaderMap) -> Finding {
    let mut request = Request::new(HealthCheckRequest::default());
    *request.metadata_mut() = MetadataMap::from_headers(headers);
    let reply = unary(client, url, "/grpc.health.v1.Health/Check", request).await;
    match reply.map(|reply: HealthCheckResponse| reply.status()) {
        Ok(health_check_response::ServingStatus::Serving) => Finding::Pass,
        Ok(other) => Finding::Fail(format!("its health service says {}", other.as_str_name())),
        Err(status) if std::error::Error::source(&status).is_some() => judge(&status),
        Err(status) if status.code() == Code::Unimplemented => Finding::NothingToProbe,
        Err(status) => Finding::Fail(format!("gRPC {:?}", status.code())),
    }
}

async fn unary<Sent, Received>(
    client: &Client,
    url: Url,
    method: &'static str,
    request: Request<Sent>,
) -> Result<Received, Status>
where
    Sent: prost::Message + 'static,
    Received: prost::Message + Default + 'static,
{
    let origin = url.as_str().trim_end_matches('/').parse();
    let origin = origin.map_err(|_| Status::unimplemented("the URL is not a gRPC origin"))?;
    let client = client.clone();
    let transport = tower::service_fn(move |request: http::Request<tonic::body::Body>| {
        let client = client.clone();
        async move {
            let (parts, body) = request.into_parts();
            // Encoding one message in memory does not fail.
            let body = to_bytes(Body::new(body), usize::MAX).await.unwrap_or_default();
            let response = client.execute(http::Request::from_parts(parts, body).try_into()?);
            response.await.map(http::Response::from)
        }
    });
    let mut grpc = Grpc::with_origin(transport, origin).max_decoding_message_size(RESULT_BYTES);
    let (path, codec) = (PathAndQuery::from_static(method), tonic_prost::ProstCodec::default());
    grpc.unary(request, path, codec).await.map(tonic::Response::into_inner)
}
