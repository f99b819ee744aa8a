//! Calls a provider over gRPC. `tonic` speaks the protocol over the same client as HTTP.

use std::{collections::BTreeMap, time::Duration};

use http::uri::PathAndQuery;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reqwest::header::HeaderMap;
use tonic::{Code, Request, Status, metadata::MetadataMap};
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_check_response};
use toolwright::{
    BoxError, BoxFuture, CallError, Context, Executor, Json, Output, ToolSpec, call::Probe,
};

use crate::{
    failure::{self, REPLY_BYTES, Verdict, causes},
    target::{Target, answered_within, time_for},
};

/// These mirror `provider.proto`.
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
    #[prost(string, tag = "7")]
    parts_json: String,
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

/// Runs calls by `toolwright.v1.Provider`. Its probe is gRPC's own health check. Its client must
/// speak HTTP/2 from the start.
#[derive(Clone, Debug)]
pub struct Grpc(pub Target);

/// An answer that is not gRPC, and so comes from whatever stands in front of the provider.
#[derive(Debug, thiserror::Error)]
#[error("HTTP {0}")]
struct NotGrpc(http::StatusCode, Verdict);

impl Executor for Grpc {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        let within = time_for(tool, cx);
        let mut request = request(
            self.0.headers_for(cx),
            CallRequest {
                toolset: tool.id().toolset().into(),
                version: self.0.version.clone().unwrap_or_default(),
                tool: tool.id().name().into(),
                arguments_json: arguments.to_string(),
                call_id: cx.call_id().into(),
                caller: cx.caller().map(|caller| caller.name.clone()).unwrap_or_default(),
                fingerprint: self.0.fingerprint.clone(),
                labels: cx.labels().clone(),
            },
        );
        request.set_timeout(within);
        Box::pin(answered_within(within, async move {
            let reply = self.unary("/toolwright.v1.Provider/Call", request).await;
            output(reply.map_err(|status| failed(&status, cx))?, tool)
        }))
    }

    fn probe(&self) -> BoxFuture<'_, Probe> {
        let request = request(self.0.headers.clone(), HealthCheckRequest::default());
        Box::pin(async {
            let reply = self.unary("/grpc.health.v1.Health/Check", request).await;
            let status = match reply.map(|reply: HealthCheckResponse| reply.status()) {
                Ok(health_check_response::ServingStatus::Serving) => return Probe::Pass,
                Ok(other) => {
                    return Probe::Fail(format!("its health service says {}", other.as_str_name()));
                }
                Err(status) => status,
            };
            match (not_grpc(&status), status.code()) {
                (Some(answer), _) => Probe::Fail(format!("{answer}, which is not gRPC")),
                _ if causes(&status).count() > 1 => failure::probed(&status),
                (_, Code::Unimplemented) => Probe::NothingToProbe,
                (_, code) => Probe::Fail(format!("gRPC {code:?}")),
            }
        })
    }
}

fn request<T>(headers: HeaderMap, message: T) -> Request<T> {
    let mut request = Request::new(message);
    *request.metadata_mut() = MetadataMap::from_headers(headers);
    request
}

fn not_grpc(status: &Status) -> Option<&NotGrpc> {
    causes(status).find_map(|cause| cause.downcast_ref())
}

fn failed(status: &Status, cx: &Context) -> CallError {
    match (not_grpc(status), status.code()) {
        (Some(NotGrpc(_, Verdict::Overloaded(pause))), _) => failure::overloaded(*pause),
        (Some(answer @ NotGrpc(_, Verdict::Unknown)), _) => {
            CallError::outcome_unknown(format!("the provider answered {answer}"))
        }
        (Some(answer), _) => failure::turned_away(answer, Some(cx)),
        _ if causes(status).any(|cause| cause.is::<LengthLimitError>()) => failure::too_large(),
        _ if causes(status).count() > 1 => failure::broken(status),
        (_, code @ (Code::Unauthenticated | Code::PermissionDenied | Code::Unimplemented)) => {
            failure::turned_away(format!("gRPC {code:?}"), Some(cx))
        }
        (_, code) => CallError::outcome_unknown(format!("the provider answered gRPC {code:?}")),
    }
}

fn output(reply: CallReply, tool: &ToolSpec) -> Result<Output, CallError> {
    let mut output = match reply.outcome {
        Some(Outcome::ResultJson(result)) => Output::new(Json::from_text(result)),
        Some(Outcome::ToolError(message)) => return Err(failure::tool_failed(&message)),
        Some(Outcome::OverloadedRetryMs(pause)) => {
            return Err(failure::overloaded(Some(Duration::from_millis(pause.into()))));
        }
        Some(Outcome::OtherFingerprint(_)) => return Err(CallError::not_admitted(tool)),
        None => return Err(CallError::outcome_unknown("the provider's reply has no outcome")),
    };
    let given = |text: String| Some(text).filter(|text| !text.is_empty());
    let page = given(reply.page_json).map(|page| serde_json::from_str(&page)).transpose();
    output.page = page.map_err(|_| CallError::broke_contract("its page is malformed"))?;
    output.server_data = given(reply.server_data_json).map(Json::from_text);
    let parts = given(reply.parts_json).map(|parts| serde_json::from_str(&parts)).transpose();
    output.parts = parts
        .map_err(|_| CallError::broke_contract("its parts are malformed"))?
        .unwrap_or_default();
    failure::within_limits(output)
}

impl Grpc {
    async fn unary<Sent, Received>(
        &self,
        method: &'static str,
        request: Request<Sent>,
    ) -> Result<Received, Status>
    where
        Sent: prost::Message + 'static,
        Received: prost::Message + Default + 'static,
    {
        let origin = self.0.url.as_str().trim_end_matches('/').parse();
        let origin = origin.map_err(|_| Status::unimplemented("the URL is not a gRPC origin"))?;
        let client = self.0.client.clone();
        let transport = tower::service_fn(move |request| exchange(client.clone(), request));
        let mut grpc = tonic::client::Grpc::with_origin(transport, origin)
            .max_decoding_message_size(REPLY_BYTES);
        let (path, codec) = (PathAndQuery::from_static(method), tonic_prost::ProstCodec::default());
        grpc.unary(request, path, codec).await.map(tonic::Response::into_inner)
    }
}

/// The reply is read whole here, so that its size is judged before `tonic` believes a length.
async fn exchange(
    client: reqwest::Client,
    request: http::Request<tonic::body::Body>,
) -> Result<http::Response<tonic::body::Body>, BoxError> {
    let (parts, body) = request.into_parts();
    let request = http::Request::from_parts(parts, body.collect().await?.to_bytes());
    let response = client.execute(request.try_into()?).await?;
    let (status, headers) = (response.status(), response.headers());
    if !status.is_success() && !headers.contains_key("grpc-status") {
        return Err(NotGrpc(status, failure::verdict(status.as_u16(), headers)).into());
    }
    let (parts, body) = http::Response::from(response).into_parts();
    let body = Limited::new(body, REPLY_BYTES).collect().await?;
    Ok(http::Response::from_parts(parts, tonic::body::Body::new(body)))
}
