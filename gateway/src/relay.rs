//! Servers' resources and prompts, each under its server's name.

use std::time::Duration;

use futures_util::future::join_all;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};
use toolwright::{CallError, Context};

use crate::source::Source;

const SCHEME: &str = "mcp://";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
/// The servers that one page of a listing asks, and how long each of them gets.
const AT_ONCE: usize = 32;
const PATIENCE: Duration = Duration::from_secs(10);
const MOST_PAGES: usize = 20;

/// Each method that lists, with the key of what it lists.
pub const LISTS: [(&str, &str); 3] = [
    ("resources/list", "resources"),
    ("resources/templates/list", "resourceTemplates"),
    ("prompts/list", "prompts"),
];

/// A listing in one page, from a function that gives each.
pub async fn whole<R>(key: &str, page: impl Fn(Value) -> R) -> Result<Vec<Value>, CallError>
where
    R: Future<Output = Result<Value, CallError>>,
{
    let (mut all, mut params) = (Vec::new(), json!({}));
    for _ in 0..MOST_PAGES {
        let page = page(params).await?;
        all.extend(page[key].as_array().into_iter().flatten().filter(|it| it.is_object()).cloned());
        let Some(cursor) = page["nextCursor"].as_str().filter(|it| !it.is_empty()) else { break };
        params = json!({"cursor": cursor});
    }
    Ok(all)
}

fn put_under(server: &str, item: &mut Value, keys: &[&str]) {
    for key in keys {
        if let Some(Value::String(text)) = item.get_mut(key) {
            *text = match *key {
                "name" => format!("{server}.{text}"),
                _ => format!("{SCHEME}{}/{text}", utf8_percent_encode(server, ESCAPED)),
            };
        }
    }
}

/// `usual` is the server to ask about a name or a URI that says none, as a link in a result does.
pub async fn answer(
    source: &impl Source,
    servers: &[String],
    usual: &str,
    (method, mut params): (&str, Value),
    cx: &Context,
) -> Result<Value, CallError> {
    if let Some((_, key)) = LISTS.into_iter().find(|(it, _)| *it == method) {
        let from =
            params["cursor"].as_str().map_or(0, |next| servers.partition_point(|it| **it < *next));
        let of = async |server: &String| {
            let listing = tokio::time::timeout(
                PATIENCE,
                whole(key, |page| source.relay(server, method, page, cx)),
            );
            let mut items = listing.await.ok().and_then(Result::ok).unwrap_or_default();
            items
                .iter_mut()
                .for_each(|item| put_under(server, item, &["name", "uri", "uriTemplate"]));
            items
        };
        let asking: Vec<_> = servers[from..].iter().take(AT_ONCE).map(of).collect();
        return Ok(
            json!({key: join_all(asking).await.concat(), "nextCursor": servers.get(from + AT_ONCE)}),
        );
    }
    let subject = if method == "completion/complete" { &mut params["ref"] } else { &mut params };
    let key = if subject["uri"].is_string() { "uri" } else { "name" };
    let given = subject[key].as_str().unwrap_or_default().to_owned();
    let parts = if key == "uri" {
        given.strip_prefix(SCHEME).and_then(|it| it.split_once('/'))
    } else {
        given.split_once('.')
    };
    let known = |name: &str| servers.iter().find(|it| **it == name);
    let named = parts.and_then(|(server, own)| {
        Some((known(server).or(known(&percent_decode_str(server).decode_utf8_lossy()))?, own))
    });
    let fallback = known(usual).or(servers.first().filter(|_| servers.len() == 1));
    let Some((server, own)) = named.or(fallback.map(|it| (it, &*given))) else {
        return Ok(Value::Null);
    };
    subject[key] = own.into();
    let mut answer = source.relay(server, method, params, cx).await?;
    let contents =
        answer.get_mut("contents").and_then(Value::as_array_mut).filter(|_| named.is_some());
    contents.into_iter().flatten().for_each(|item| put_under(server, item, &["uri"]));
    Ok(answer)
}
