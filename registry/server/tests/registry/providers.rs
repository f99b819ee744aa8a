//! The provider protocol, over HTTP and gRPC.

use std::sync::Arc;

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, Full};
use registry_testkit::{orders, tool, toolset};
use tokio::net::TcpStream;
use tokio_rustls::{
    TlsAcceptor,
    rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivateKeyDer},
};
use toolwright::{Context, ErrorCode, Executor, Json, Page, Ran, ToolsetSpec};
use toolwright_client::{Endpoint, protocol};

use super::*;

#[tokio::test]
async fn a_provider_gets_the_call_as_it_was_made() {
    let world = World::on_sqlite().await;
    let mut request = world.request(orders("1.0.0"));
    request.runner.headers.insert("X-Key".into(), "provider-secret".into());
    let published = world.shop.publish(&request).await.unwrap().summary;
    let exact = r#"{"id":"A","state":"x","n":123456789012345678901234567890.10}"#;
    world.provider.handle(async |seen| seen.body);
    let call = Call::new("orders.status", published.token, Json::from_text(exact));
    assert_eq!(world.agent.call(&call).await.unwrap().result.as_str(), exact);
    assert_eq!(world.agent.outcome(&call.id).await.unwrap().result.as_str(), exact);

    let seen = &world.provider.calls()[0];
    assert_eq!((&*seen.path, seen.header("x-key")), ("/orders/status", "provider-secret"));
    assert_eq!(seen.header(protocol::IDEMPOTENCY_KEY), format!("bot:{}", call.id));
    assert_eq!(seen.header(protocol::FINGERPRINT), published.fingerprint);
    let deadline: Timestamp = seen.header(protocol::DEADLINE).parse().unwrap();
    assert!(deadline.as_millis() >= published.published_at.as_millis() + 30_000);
    assert!(!seen.headers.contains_key("authorization"));
}

#[tokio::test]
async fn each_reply_says_whether_the_tool_ran() {
    let world = World::on_sqlite().await;
    let token = world.publish(orders("1.0.0")).await;
    let (elsewhere, huge) =
        (Provider::start().await, json!({"state": "x".repeat(5 << 20)}).to_string());
    let plain = ("x-plain", "");
    for (status, header, body, code, ran, sent) in [
        (422, plain, r#"{"error": {"message": "no such order"}}"#, Code::ToolFailed, Ran::Yes, 1),
        (500, plain, r#"{"error": {"ran": "yes"}}"#, Code::Internal, Ran::Yes, 1),
        (404, plain, "", Code::OutcomeUnknown, Ran::Unknown, 1),
        (408, plain, "", Code::OutcomeUnknown, Ran::Unknown, 1),
        (409, plain, r#"{"detail": "no such order"}"#, Code::ToolFailed, Ran::Yes, 1),
        (503, plain, "", Code::OutcomeUnknown, Ran::Unknown, 1),
        (503, ("retry-after", "3600"), "", Code::Overloaded, Ran::No, 1),
        (429, plain, "", Code::Overloaded, Ran::No, 4),
        (412, plain, "", Code::CallNotAdmitted, Ran::No, 1),
        (401, plain, "", Code::ProviderUnavailable, Ran::No, 1),
        (307, ("location", &elsewhere.url), "", Code::OutcomeUnknown, Ran::Unknown, 1),
        (200, plain, "<html>", Code::ContractViolation, Ran::Yes, 1),
        (200, plain, r#"{"state": 1, "state": ""}"#, Code::ContractViolation, Ran::Yes, 1),
        (
            200,
            plain,
            r#"{"$serde_json::private::RawValue": "1", "state": ""}"#,
            Code::ContractViolation,
            Ran::Yes,
            1,
        ),
        (200, plain, &huge, Code::ContractViolation, Ran::Yes, 1),
    ] {
        let (status, before) =
            (StatusCode::from_u16(status).unwrap(), world.provider.calls().len());
        world.provider.reply((status, [(header.0, header.1.to_owned())], body.to_owned()));
        let error = refused(world.agent.call(&world.call(&token)).await, code);
        assert_eq!((error.ran, world.provider.calls().len() - before), (ran, sent), "{status}");
        assert_eq!(error.message.ends_with("no such order"), code == Code::ToolFailed);
    }
    assert!(elsewhere.calls().is_empty());
}

#[tokio::test]
async fn a_time_out_is_never_sent_again() {
    let world = World::on_sqlite().await;
    world.provider.handle(|_| std::future::pending::<()>());
    let mut call = world.call(&world.publish(orders("1.0.0")).await);
    call.timeout_ms = Some(50);
    refused(world.agent.call(&call).await, Code::OutcomeUnknown);
    call.timeout_ms = None;
    refused(world.agent.call(&call).await, Code::OutcomeUnknown);
    assert!(world.provider.calls().len() <= 1);
}

#[tokio::test]
async fn instances_share_calls_and_stand_in_for_each_other() {
    let world = World::on_sqlite().await;
    // Bound and not listening, so that it is ours and refuses connections.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let (second, closed_url) =
        (Provider::start().await, format!("http://{}", closed.local_addr().unwrap()));
    let mut request = world.request(orders("1.0.0"));
    request.runner.instances.extend([&second.url, &closed_url].map(Instance::new));
    let token = world.shop.publish(&request).await.unwrap().summary.token;
    for _ in 0..6 {
        world.agent.call(&world.call(&token)).await.unwrap();
    }
    assert_eq!((world.provider.calls().len(), second.calls().len()), (3, 3));

    request.runner = Runner::new(Kind::Grpc, [Instance::new(closed_url)]);
    request.expected_token = Some(token);
    let mut call = world.call(&world.shop.publish(&request).await.unwrap().summary.token);
    call.timeout_ms = Some(500);
    assert_eq!(refused(world.agent.call(&call).await, Code::ProviderUnavailable).ran, Ran::No);
    world.until("orders", "connection refused").await;
}

#[tokio::test]
async fn an_instance_with_another_contract_or_key_does_not_fail_the_call() {
    let (world, odd) = (World::on_sqlite().await, Provider::start().await);
    let mut request = world.request(orders("1.0.0"));
    request.runner.instances.push(Instance::new(&odd.url));
    let token = world.shop.publish(&request).await.unwrap().summary.token;
    for status in [StatusCode::PRECONDITION_FAILED, StatusCode::UNAUTHORIZED] {
        odd.reply(status);
        for _ in 0..2 {
            world.agent.call(&world.call(&token)).await.unwrap();
        }
    }
    assert_eq!((world.provider.calls().len(), odd.calls().len()), (4, 2));

    request.runner.instances.push(Instance::new(&odd.url));
    refused(world.shop.publish(&request).await, Code::InvalidRequest);
}

fn paged_orders() -> Value {
    let keys = json!({"paging": {"kind": "bounded"}, "serverDataSchema": {"type": "integer"}});
    toolset("orders", "1.0.0", [with(tool("status", "order.query.status"), keys)])
}

const PAGE: &str = r#"{"returned":1,"truncated":false}"#;

#[tokio::test]
async fn a_page_and_server_only_data_come_in_an_answer() {
    let world = World::on_sqlite().await;
    let token = world.publish(paged_orders()).await;
    refused(world.agent.call(&world.call(&token)).await, Code::ContractViolation);
    let body = format!(r#"{{"result": {{"state": "x"}}, "page": {PAGE}, "serverData": 7}}"#);
    world.provider.reply(([("content-type", protocol::ANSWER_TYPE.to_uppercase())], body));
    let answer = world.agent.call(&world.call(&token)).await.unwrap();
    assert_eq!((answer.page, answer.server_data), (Some(Page::last(1)), Some(json!(7).into())));
}

/// A short string field, numbered as the published `.proto` numbers it.
fn field(name: &str, text: &str) -> Vec<u8> {
    let (_, rest) = protocol::PROTO.split_once(&format!(" {name} = ")).unwrap();
    [&[(rest.as_bytes()[0] - b'0') << 3 | 2, text.len() as u8], text.as_bytes()].concat()
}

fn grpc(message: &[u8], status: &str) -> Response {
    let frame = [&[0], &(message.len() as u32).to_be_bytes()[..], message].concat();
    let trailers =
        HeaderMap::from_iter([("grpc-status".parse().unwrap(), status.parse().unwrap())]);
    let body = Full::new(Bytes::from(frame)).with_trailers(async { Some(Ok(trailers)) });
    ([("content-type", "application/grpc")], Body::new(body)).into_response()
}

#[tokio::test]
async fn grpc_follows_the_published_proto() {
    let world = World::on_sqlite().await;
    let answer = |message: Vec<u8>, status: &'static str| {
        world.provider.handle(move |_| std::future::ready(grpc(&message, status)));
    };
    let (serving, not_serving) = (vec![8, 1], vec![8, 2]);
    answer(not_serving, "0");
    let runner = Runner::new(Kind::Grpc, [Instance::new(&world.provider.url)]);
    let token =
        world.shop.publish(&Publish::new(paged_orders(), runner)).await.unwrap().summary.token;
    world.until("orders", "NOT_SERVING").await;
    world.provider.reply(StatusCode::NOT_FOUND);
    world.settings.clock.advance(Duration::from_secs(60));
    world.until("orders", "which is not gRPC").await;
    for (message, status, expected) in [(serving, "0", "healthy"), (Vec::new(), "12", "unknown")] {
        answer(message, status);
        world.settings.clock.advance(Duration::from_secs(30));
        world.until("orders", expected).await;
    }

    let result =
        [("result_json", r#"{"state":"x"}"#), ("page_json", PAGE), ("server_data_json", "7")];
    answer(result.map(|(name, text)| field(name, text)).concat(), "0");
    let call = world.call(&token);
    assert_eq!(world.agent.call(&call).await.unwrap().page, Some(Page::last(1)));
    let seen = &world.provider.calls()[0];
    assert_eq!(seen.path, "/toolwright.v1.Provider/Call");
    let expected = [
        ("toolset", "orders"),
        ("version", "1.0.0"),
        ("tool", "status"),
        ("arguments_json", call.arguments.as_str()),
        ("call_id", &call.id),
        ("caller", "bot"),
        ("fingerprint", &world.show("orders").await.summary.fingerprint),
    ];
    assert_eq!(seen.body[5..], expected.map(|(name, text)| field(name, text)).concat());

    let retry_in_two_hours = vec![3 << 3, 0x80, 0xba, 0xb7, 0x03];
    for (message, status, code) in [
        (field("tool_error", "no such order"), "0", Code::ToolFailed),
        (field("other_fingerprint", "f00d"), "0", Code::CallNotAdmitted),
        (retry_in_two_hours, "0", Code::Overloaded),
        (vec![0; 33 << 20], "0", Code::ContractViolation),
        (Vec::new(), "16", Code::ProviderUnavailable),
        (Vec::new(), "14", Code::OutcomeUnknown),
    ] {
        answer(message, status);
        refused(world.agent.call(&world.call(&token)).await, code);
    }
    assert_eq!(world.provider.calls().len(), 7);
}

#[tokio::test]
async fn a_doubtful_error_reads_alike_with_and_without_the_registry() {
    let world = World::on_sqlite().await;
    let token = world.publish(orders("1.0.0")).await;
    let spec = ToolsetSpec::from_json("orders", &orders("1.0.0").to_string()).unwrap();
    let endpoint = Endpoint::new(&world.provider.url, &spec, None).unwrap();
    let both = async || {
        let (call, cx) = (world.call(&token), Context::new());
        let direct = endpoint.execute(spec.tool("status").unwrap(), call.arguments.clone(), &cx);
        let Err(Error::Api(brokered)) = world.agent.call(&call).await else { panic!() };
        [direct.await.unwrap_err(), brokered.into()].map(|it| (it.code, it.ran, it.message.len()))
    };
    let error = |code, message: &str, ran| {
        json!({"error": {"code": code, "message": message, "ran": ran}}).to_string()
    };
    let is_unknown = |found| matches!(found, (ErrorCode::OutcomeUnknown, Ran::Unknown, _));

    world.provider.reply((StatusCode::INTERNAL_SERVER_ERROR, error("unavailable", "busy", "no")));
    assert!(both().await.into_iter().all(is_unknown));
    world.provider.handle(async |_| {
        let cut = async {
            tokio::time::sleep(Duration::from_millis(50)).await;
            Err(std::io::Error::other("cut"))
        };
        let chunks = stream::iter([Ok("{")]).chain(stream::once(cut));
        (StatusCode::UNPROCESSABLE_ENTITY, Body::from_stream(chunks))
    });
    assert!(both().await.into_iter().all(is_unknown));
    let long = error("tool_failed", &"x".repeat(100_000), "yes");
    world.provider.reply((StatusCode::UNPROCESSABLE_ENTITY, long));
    assert_eq!(both().await, [(ErrorCode::ToolFailed, Ran::Yes, 4096); 2]);
}

#[tokio::test]
async fn a_provider_over_tls_is_called_only_with_a_trusted_certificate_for_its_name() {
    let issued = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let key = PrivateKeyDer::try_from(issued.signing_key.serialize_der()).unwrap();
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![issued.cert.der().clone()], key).unwrap();
    let (acceptor, provider) = (TlsAcceptor::from(Arc::new(config)), Provider::start().await);
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (port, behind) =
        (listener.local_addr().unwrap().port(), provider.url.replace("http://", ""));
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            let Ok(mut outer) = acceptor.accept(stream).await else { continue };
            let mut inner = TcpStream::connect(&behind).await.unwrap();
            tokio::spawn(
                async move { tokio::io::copy_bidirectional(&mut outer, &mut inner).await },
            );
        }
    });
    for (host, is_trusted) in [("localhost", false), ("127.0.0.1", true), ("localhost", true)] {
        let mut settings = Settings::new(Storage::Memory);
        settings.provider_ca = is_trusted.then(|| issued.cert.pem().into());
        let world = World::on(settings).await;
        let mut request = world.request(orders("1.0.0"));
        request.runner.instances[0].url = format!("https://{host}:{port}");
        let token = world.shop.publish(&request).await.unwrap().summary.token;
        let outcome = world.agent.call(&world.call(&token)).await;
        if is_trusted && host == "localhost" {
            assert_eq!(outcome.unwrap().result.as_str(), r#"{"state":"shipped"}"#);
        } else {
            assert_eq!(refused(outcome, Code::ProviderUnavailable).ran, Ran::No);
        }
    }
    assert_eq!(provider.calls().len(), 1);
}

#[tokio::test]
async fn a_ca_file_without_a_certificate_stops_the_start() {
    let mut settings = Settings::new(Storage::Memory);
    settings.provider_ca = Some("junk".into());
    let refusal = Registry::open(settings).await.map(drop).unwrap_err();
    assert!(refusal.to_string().contains("holds no certificate"), "{refusal}");
}
