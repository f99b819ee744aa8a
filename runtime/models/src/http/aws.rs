//! Amazon Bedrock: its address, its signatures and its binary streams.

use std::{fmt, sync::Arc, time::SystemTime};

use aws_sigv4::{
    http_request::{SignableBody, SignableRequest, SigningSettings, sign},
    sign::v4,
};
use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::{Bytes, BytesMut};
use futures_util::{Stream, TryStreamExt, stream};
use serde_json::{Value, json};

use super::{
    credentials::{Kind, add_secret},
    reported, variable,
};
use crate::{Credentials, Endpoint, ModelError};

/// AWS keys, with which requests are signed. `Debug` shows none of them.
#[derive(Clone)]
pub struct AwsKeys(aws_credential_types::Credentials);

impl AwsKeys {
    /// Keys from their parts. Temporary ones have a session token.
    pub fn new(access_key_id: &str, secret_access_key: &str, session_token: Option<&str>) -> Self {
        let (id, secret) = (access_key_id.trim(), secret_access_key.trim());
        let token = session_token.map(|token| token.trim().to_owned());
        Self(aws_credential_types::Credentials::new(id, secret, token, None, "toolwright"))
    }

    fn sign(
        self,
        request: &mut reqwest::Request,
        region: Option<&str>,
    ) -> Result<Vec<String>, ModelError> {
        let unsigned = |cause: &dyn fmt::Display| {
            ModelError::Invalid(format!(
                "the request cannot be signed: {cause}; check the AWS keys"
            ))
        };
        let misplaced =
            || ModelError::Invalid("AWS keys need a region; use `Endpoint::bedrock`".into());
        let secrets = [
            Some(self.0.access_key_id()),
            Some(self.0.secret_access_key()),
            self.0.session_token(),
        ];
        let secrets: Vec<_> = secrets.into_iter().flatten().map(str::to_owned).collect();
        // The signer panics on what a header cannot hold.
        if !secrets.iter().all(|secret| secret.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(unsigned(&"a key has a character that no key has"));
        }
        let identity = self.0.into();
        let parameters = v4::SigningParams::builder()
            .identity(&identity)
            .region(region.ok_or_else(misplaced)?)
            .name("bedrock")
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()
            .map_err(|error| unsigned(&error))?;
        let headers = request.headers().iter();
        let headers =
            headers.filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        let body =
            SignableBody::Bytes(request.body().and_then(|it| it.as_bytes()).unwrap_or_default());
        let signed = SignableRequest::new("POST", request.url().as_str(), headers, body)
            .and_then(|signable| sign(signable, &parameters.into()))
            .map_err(|error| unsigned(&error))?;
        for (name, value) in signed.output().headers() {
            add_secret(request, name.parse().map_err(|error| unsigned(&error))?, value)?;
        }
        Ok(secrets)
    }
}

impl fmt::Debug for AwsKeys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AwsKeys").finish_non_exhaustive()
    }
}

impl Credentials {
    /// Signs each request with the keys that `current` gives then, so that they can be renewed.
    pub fn aws(current: impl Fn() -> AwsKeys + Send + Sync + 'static) -> Self {
        Self(Kind::Signed(Arc::new(move |request, region| current().sign(request, region))))
    }
}

impl Endpoint {
    /// Bedrock in `region`, with [`Credentials::aws`] or a Bedrock API key.
    pub fn bedrock(region: &str, credentials: Credentials) -> Result<Self, ModelError> {
        let url = format!("https://bedrock-runtime.{}.amazonaws.com", checked(region)?);
        Self::bedrock_at(&url, region, credentials)
    }

    /// Bedrock at another address, such as a VPC endpoint's.
    pub fn bedrock_at(
        base_url: &str,
        region: &str,
        credentials: Credentials,
    ) -> Result<Self, ModelError> {
        Ok(Self { region: Some(checked(region)?.into()), ..Self::new(base_url, credentials)? })
    }

    /// Bedrock in `AWS_REGION`, by `AWS_BEARER_TOKEN_BEDROCK` or else by `AWS_ACCESS_KEY_ID`,
    /// `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`. `AWS_ENDPOINT_URL_BEDROCK_RUNTIME` moves it.
    /// No file and no instance metadata is read.
    pub fn bedrock_from_env() -> Result<Self, ModelError> {
        let region = variable("AWS_REGION")
            .or_else(|unset| variable("AWS_DEFAULT_REGION").or(Err(unset)))?;
        let credentials = match variable("AWS_BEARER_TOKEN_BEDROCK") {
            Ok(key) => Credentials::key(key),
            Err(_) => {
                let (id, secret) =
                    (variable("AWS_ACCESS_KEY_ID")?, variable("AWS_SECRET_ACCESS_KEY")?);
                let keys =
                    AwsKeys::new(&id, &secret, variable("AWS_SESSION_TOKEN").ok().as_deref());
                Credentials::aws(move || keys.clone())
            }
        };
        match variable("AWS_ENDPOINT_URL_BEDROCK_RUNTIME") {
            Ok(url) => Self::bedrock_at(&url, &region, credentials),
            Err(_) => Self::bedrock(&region, credentials),
        }
    }
}

/// A region becomes part of a host name.
fn checked(region: &str) -> Result<&str, ModelError> {
    let is_legal = |byte: u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-');
    match !region.is_empty() && region.bytes().all(is_legal) {
        true => Ok(region),
        false => Err(ModelError::Invalid(
            "the AWS region is malformed; write it like `us-east-1`".into(),
        )),
    }
}

/// The Messages events inside an AWS event stream.
pub(super) fn events(
    chunks: impl Stream<Item = Result<Bytes, ModelError>> + Unpin,
) -> impl Stream<Item = Result<String, ModelError>> {
    let start = (chunks, BytesMut::new(), MessageFrameDecoder::new());
    stream::try_unfold(start, |(mut chunks, mut buffer, mut decoder)| async {
        loop {
            let frame = decoder.decode_frame(&mut buffer).map_err(ModelError::malformed)?;
            let DecodedFrame::Complete(frame) = frame else {
                let Some(chunk) = chunks.try_next().await? else { return Ok(None) };
                buffer.extend_from_slice(&chunk);
                continue;
            };
            let header = |name: &str| {
                let found = frame.headers().iter().find(|header| header.name().as_str() == name)?;
                Some(found.value().as_string().ok()?.as_str())
            };
            let payload: Value = serde_json::from_slice(frame.payload()).unwrap_or_default();
            if let Some(code) = header(":exception-type").or(header(":error-code")) {
                let message = payload["message"].as_str().or(header(":error-message"));
                return Err(reported(&json!({"code": code, "message": message})).into());
            }
            if let Some(encoded) = payload["bytes"].as_str() {
                let event = BASE64_STANDARD.decode(encoded).map_err(ModelError::malformed)?;
                let event = String::from_utf8(event).map_err(ModelError::malformed)?;
                return Ok(Some((event, (chunks, buffer, decoder))));
            }
        }
    })
}
