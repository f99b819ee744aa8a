//! A provider on loopback. It tells the protocol by the path, and keeps what it was sent.

use std::{
    collections::VecDeque,
    convert::Infallible,
    io::Write,
    sync::{Arc, Mutex},
};

use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use axum::{
    Router,
    body::Body,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, Uri},
    response::Response,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::script::{Fault, Protocol, Reply};

/// Names a folder in which every request and whole reply is left, for the wire checker.
pub const CAPTURE: &str = "TOOLWRIGHT_CAPTURE";

#[derive(Clone)]
pub struct Received {
    pub path: String,
    pub headers: HeaderMap,
    pub text: String,
    pub body: Value,
}

#[derive(Default)]
struct Script {
    replies: VecDeque<Reply>,
    received: Vec<Received>,
}

pub struct Server {
    pub url: String,
    script: Arc<Mutex<Script>>,
}

impl Server {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, script) = (format!("http://{}", listener.local_addr().unwrap()), Arc::default());
        let app = Router::new().fallback(answer).layer(DefaultBodyLimit::disable());
        tokio::spawn(axum::serve(listener, app.with_state(Arc::clone(&script))).into_future());
        Self { url, script }
    }

    pub fn will(&self, replies: impl IntoIterator<Item = Reply>) {
        self.script.lock().unwrap().replies.extend(replies);
    }

    pub fn received(&self) -> Vec<Received> {
        self.script.lock().unwrap().received.clone()
    }

    pub fn last(&self) -> Received {
        self.script.lock().unwrap().received.last().unwrap().clone()
    }
}

async fn answer(
    State(script): State<Arc<Mutex<Script>>>,
    uri: Uri,
    headers: HeaderMap,
    text: String,
) -> Response {
    let (path, body) = (uri.to_string(), serde_json::from_str::<Value>(&text).unwrap());
    let protocol = match path.rsplit('/').next().unwrap() {
        "responses" => Protocol::OpenAi,
        "completions" => Protocol::Chat,
        _ => Protocol::Anthropic,
    };
    let (is_sse, is_binary) = (body["stream"] == true, path.ends_with("-stream"));
    // The checker knows only the fields of OpenAI's and Anthropic's own APIs.
    if body["model"] != "other" {
        capture(protocol, "request", &text);
    }
    let mut script = script.lock().unwrap();
    script.received.push(Received { path, headers, text, body });
    let no_more = || crate::script::fail(Fault::Refuse(400, ("x", ""), "the script has ended"));
    let reply = script.replies.pop_front().unwrap_or_else(no_more);
    let (mut whole, mut events) = reply.spell(protocol, script.received.len());
    if !reply.is_sloppy {
        capture(protocol, "response", &whole);
    }
    let mut response = Response::builder();
    match reply.fault {
        Some(Fault::Refuse(status, (name, value), body)) => {
            return response.status(status).header(name, value).body(body.into()).unwrap();
        }
        Some(Fault::Cut | Fault::Stall) => {
            // Chat Completions has said all with its reason, two events before its last.
            events.truncate(events.len() - if protocol == Protocol::Chat { 3 } else { 1 });
            if !is_sse && !is_binary {
                response = response.header("content-length", whole.len());
                whole.pop();
            }
        }
        Some(Fault::Overloaded) => {
            events = vec![
                json!({"type": "error", "error": {"type": "overloaded_error", "message": "Busy."}}),
            ];
        }
        None => {}
    }
    let (kind, bytes) = match (is_sse, is_binary) {
        (true, _) => {
            ("text/event-stream; charset=utf-8", events.iter().flat_map(server_sent).collect())
        }
        (_, true) => {
            ("application/vnd.amazon.eventstream", events.iter().flat_map(frame).collect())
        }
        _ => ("application/json", whole.into_bytes()),
    };
    // Small pieces part lines, frames and characters.
    let pieces: Vec<_> =
        bytes.chunks(61).map(|piece| Ok::<_, Infallible>(piece.to_vec())).collect();
    let stalls = matches!(reply.fault, Some(Fault::Stall));
    let end = stream::once(async move {
        tokio::task::yield_now().await;
        if stalls {
            std::future::pending::<()>().await;
        }
        Ok(Vec::new())
    });
    response
        .header("content-type", kind)
        .body(Body::from_stream(stream::iter(pieces).chain(end)))
        .unwrap()
}

fn server_sent(event: &Value) -> Vec<u8> {
    let data = event.as_str().map_or_else(|| event.to_string(), str::to_owned);
    format!(": keep-alive\r\n\r\ndata: {data}\n\n").into()
}

fn frame(event: &Value) -> Vec<u8> {
    let (name, value, payload) = match event["type"] == "error" {
        true => (":exception-type", "throttlingException", json!({"message": "Busy."})),
        false => {
            (":event-type", "chunk", json!({"bytes": BASE64_STANDARD.encode(event.to_string())}))
        }
    };
    let header = Header::new(name, HeaderValue::String(value.into()));
    let mut bytes = Vec::new();
    let message = Message::new(payload.to_string()).add_header(header);
    aws_smithy_eventstream::frame::write_message_to(&message, &mut bytes).unwrap();
    bytes
}

fn capture(protocol: Protocol, side: &str, body: &str) {
    let Some(folder) = std::env::var_os(CAPTURE) else { return };
    let kind = format!("{protocol:?}-{side}.").to_lowercase();
    let file = tempfile::Builder::new().prefix(&kind).tempfile_in(folder).unwrap();
    file.keep().unwrap().0.write_all(body.as_bytes()).unwrap();
}
