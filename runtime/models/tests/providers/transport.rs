//! Addresses, credentials, time-outs and errors.

use std::time::Duration;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use toolwright_models::{Anthropic, AwsKeys, ChatCompletions, Credentials, Endpoint, ModelError};

use crate::{
    fixture::{KEY, Provider, Talk, cause},
    script::{Fault, Protocol, Reply, done, fail},
    server::Received,
};

/// SigV4 by its specification, from what the server received.
fn signature(request: &Received, signed_headers: &str) -> String {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let header = |name: &str| request.headers[name].to_str().unwrap();
    let headers: String =
        signed_headers.split(';').map(|name| format!("{name}:{}\n", header(name))).collect();
    let path = request.path.replace('%', "%25").replace(':', "%3A");
    let canonical = format!(
        "POST\n{path}\n\n{headers}\n{signed_headers}\n{}",
        hex(&Sha256::digest(&request.text))
    );
    let time = header("x-amz-date");
    let scope = format!("{}/eu-west-1/bedrock/aws4_request", &time[..8]);
    let text = format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", hex(&Sha256::digest(canonical)));
    let sign = |key: Vec<u8>, text: &str| {
        Hmac::<Sha256>::new_from_slice(&key)
            .unwrap()
            .chain_update(text)
            .finalize()
            .into_bytes()
            .to_vec()
    };
    hex(&scope.split('/').chain([&*text]).fold(b"AWS4not-a-real-secret".into(), sign))
}

#[tokio::test]
async fn bedrock_requests_are_signed_and_a_model_id_stays_one_segment() {
    for provider in Provider::of(Protocol::Anthropic).filter(|it| it.on_bedrock) {
        let id = "arn:aws:bedrock:eu-west-1:1:profile/x?y";
        let mut talk = Talk::with(|server| Anthropic::new(provider.endpoint(server), id)).await;
        talk.turn([done()]).await.unwrap();
        let request = talk.server.last();
        assert!(
            request.path.starts_with("/model/arn:aws:bedrock:eu-west-1:1:profile%2Fx%3Fy/invoke")
        );
        let signed = "content-type;host;x-amz-date;x-amz-security-token";
        let expected = format!("SignedHeaders={signed}, Signature={}", signature(&request, signed));
        assert!(request.headers["authorization"].to_str().unwrap().ends_with(&expected));
    }
}

#[tokio::test]
async fn a_key_is_a_bearer_token_also_on_bedrock() {
    let bedrock =
        |url: &str| Endpoint::bedrock_at(url, "eu-west-1", Credentials::key(format!("{KEY}\n")));
    let mut talk = Talk::with(|server| Anthropic::new(bedrock(&server.url).unwrap(), "m")).await;
    talk.turn([done()]).await.unwrap();
    assert_eq!(talk.server.last().headers["authorization"], format!("Bearer {KEY}"));
}

#[tokio::test]
async fn a_base_url_may_have_its_version_or_not() {
    for (base, path) in
        [("/", "/v1"), ("/v1/", "/v1"), ("/llm", "/llm/v1"), ("/v1beta/x", "/v1beta/x")]
    {
        let endpoint = |url| Endpoint::new(&format!("{url}{base}"), Credentials::none()).unwrap();
        let mut talk =
            Talk::with(|it| ChatCompletions::new(endpoint(it.url.clone()), "m").portable_search())
                .await;
        talk.turn([done()]).await.unwrap();
        assert_eq!(talk.server.last().path, format!("{path}/chat/completions"));
        assert!(!talk.server.last().headers.contains_key("authorization"));
    }
}

#[tokio::test]
async fn no_key_is_in_an_error_or_in_debug() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        let echo =
            r#"{"error": {"code": "invalid_api_key", "message": "Incorrect key not-a-real-key."}}"#;
        let error = talk
            .turn([fail(Fault::Refuse(401, ("x-request-id", "req_1"), echo))])
            .await
            .unwrap_err();
        let ModelError::Provider(refusal) = cause(&error) else { panic!("{error}") };
        assert_eq!((refusal.status, refusal.request_id.as_deref()), (Some(401), Some("req_1")));
        let model = Anthropic::new(provider.endpoint(&talk.server), "m");
        let shown = format!("{error} {error:?} {model:?} {:?}", AwsKeys::new(KEY, KEY, Some(KEY)));
        assert!(shown.contains("[redacted]") && !shown.contains("not-a-real"), "{shown}");
        assert_eq!(talk.server.received().len(), 1);
    }
}

#[tokio::test]
async fn unusable_settings_are_refused_without_being_quoted() {
    for url in
        ["127.0.0.1:1", "ftp://127.0.0.1", "http://me:hush@127.0.0.1", "http://127.0.0.1/?key=hush"]
    {
        assert!(!Endpoint::new(url, Credentials::none()).unwrap_err().to_string().contains("hush"));
    }
    assert!(Endpoint::bedrock("x.invalid/", Credentials::none()).is_err());
    for credentials in
        [Credentials::key("hu\nsh"), Credentials::aws(|| AwsKeys::new("hu\nsh", "s", None))]
    {
        let endpoint = |url: &str| Endpoint::bedrock_at(url, "eu-west-1", credentials).unwrap();
        let mut talk = Talk::with(|server| Anthropic::new(endpoint(&server.url), "m")).await;
        assert!(matches!(cause(&talk.turn([]).await.unwrap_err()), ModelError::Invalid(_)));
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed_and_a_page_is_no_reply() {
    for provider in Provider::all() {
        let mut talk = provider.talk().await;
        let error =
            talk.turn([fail(Fault::Refuse(307, ("location", "/moved"), ""))]).await.unwrap_err();
        assert!(error.to_string().contains("redirects are not followed"));
        for body in ["<html>", "{}", "[1]"] {
            let error = talk.turn([fail(Fault::Refuse(200, ("x", ""), body))]).await.unwrap_err();
            assert!(matches!(cause(&error), ModelError::Malformed(_)), "{error}");
        }
        assert_eq!(talk.server.received().len(), 4);
    }
}

#[tokio::test]
async fn a_reply_that_stalls_times_out() {
    let brief = Duration::from_millis(30);
    for provider in Provider::all() {
        let limit = if provider.streams { Endpoint::idle_timeout } else { Endpoint::timeout };
        let mut talk =
            Talk::with(|it| provider.model(limit(provider.endpoint(it), brief).retries(0))).await;
        let error = talk.turn([Reply { fault: Some(Fault::Stall), ..done() }]).await.unwrap_err();
        assert!(matches!(cause(&error), ModelError::TimedOut), "{error}");
    }
}

#[tokio::test]
async fn an_error_inside_a_stream_is_retried_before_any_text() {
    let retried = |provider: Provider| async move {
        let mut talk = provider.talk().await;
        assert_eq!(talk.turn([fail(Fault::Overloaded), done()]).await.unwrap(), "Done ✓");
        assert_eq!(talk.notices(), ["model_retry"]);
    };
    futures_util::future::join_all(Provider::all().filter(|it| it.streams).map(retried)).await;
}
