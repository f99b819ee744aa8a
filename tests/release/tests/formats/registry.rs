//! The registry's two stores and its HTTP API: each store is opened, and must answer the recorded
//! requests with at least what it answered then.

use std::{
    collections::BTreeMap,
    future::poll_fn,
    path::Path,
    pin::pin,
    task::{Context, Poll},
    time::Duration,
};

use redis::Commands;
use registry_testkit::{Provider, RedisServer, orders, tool, toolset};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use toolwright_client::api::{Call, NewToken, Role};
use toolwright_registry::{Keys, Registry, Settings, Storage};

use crate::{client, covers, read, recording, releases, write};

const DATABASE: &str = "registry.sqlite";

#[derive(Serialize, Deserialize)]
struct Conversation {
    /// It opens nothing but the recorded store.
    token: String,
    /// A method and a path, a body, and the reply.
    exchanges: Vec<(String, Value, Value)>,
}

fn settings(storage: Storage) -> Settings {
    let mut settings = Settings::new(storage);
    settings.call_retention = Duration::MAX;
    settings.keys = Some(Keys::parse("a-key-that-opens-only-the-recorded-stores").unwrap());
    settings
}

async fn serve(storage: Storage) -> (Registry, String) {
    let (registry, listener) = (
        Registry::open(settings(storage)).await.unwrap(),
        TcpListener::bind("127.0.0.1:0").await.unwrap(),
    );
    let (serving, url) = (registry.clone(), format!("http://{}", listener.local_addr().unwrap()));
    tokio::spawn(async move { serving.serve(listener, None, std::future::pending::<()>()).await });
    (registry, url)
}

async fn ask(url: &str, token: &str, request: &str, body: &Value) -> Value {
    let (method, path) = request.split_once(' ').unwrap();
    let request =
        client().request(method.parse().unwrap(), format!("{url}/v1{path}")).bearer_auth(token);
    let request = if body.is_null() { request } else { request.body(body.to_string()) };
    let reply = request.send().await.unwrap();
    json!({"status": reply.status().as_u16(), "body": serde_json::from_slice::<Value>(&reply.bytes().await.unwrap()).unwrap()})
}

async fn record(storage: Storage) -> Conversation {
    let ((registry, url), provider) = (serve(storage).await, Provider::start().await);
    let root = registry.session("root", Role::Admin).unwrap();
    let token = root
        .create_token(NewToken::new("shop", Role::Admin))
        .await
        .unwrap()
        .secret
        .expose()
        .to_owned();
    let runner =
        json!({"kind": "http", "instances": [{"url": provider.url}], "headers": {"x-key": "k"}});
    let publish = |version| json!({"contract": orders(version), "runner": runner});
    let changes = [
        ("POST /toolsets", publish("1.0.0")),
        ("POST /toolsets", publish("1.1.0")),
        ("POST /toolsets", publish("2.0.0")),
        ("POST /toolsets/orders/1.0.0/offline", json!({})),
        ("POST /toolsets/orders/1.1.0/deprecate", json!({"offlineAt": "2999-01-01"})),
        ("PUT /policy", json!({"vocabulary": {"订单": "order"}})),
    ];
    for (request, body) in changes {
        let reply = ask(&url, &token, request, &body).await;
        assert_eq!(reply["status"], 200, "{reply}");
    }
    let latest = root.show("orders", None).await.unwrap().summary.token;
    let call = json!(Call::new("orders.status", latest, json!({"id": "A-17"})));
    let reads = [
        "/toolsets?deprecated=true&offline=true",
        "/toolsets/orders?pin=%5E1",
        "/toolsets/orders/2.0.0",
        "/toolsets/other",
        "/sunsets",
        "/tokens",
        "/policy",
        "/audit",
    ];
    let others = [
        ("POST /calls", call),
        ("POST /toolsets", publish("2.0.0")),
        ("POST /discover", json!({"domain": "订单"})),
        ("POST /validate", json!({"tool": "orders.status", "arguments": {}})),
    ];
    let reads = reads.map(|path| (format!("GET {path}"), Value::Null));
    let mut exchanges = Vec::new();
    for (request, body) in
        others.map(|(request, body)| (request.to_owned(), body)).into_iter().chain(reads)
    {
        let reply = ask(&url, &token, &request, &body).await;
        exchanges.push((request, body, reply));
    }
    registry.shut_down().await;
    Conversation { token, exchanges }
}

/// Drops a start after it has waited so many times. Gives whether that cut it short.
async fn interrupt(storage: &Storage, waits: usize) -> bool {
    let (mut opening, mut left) = (pin!(Registry::open(settings(storage.clone()))), 0..waits);
    let step = |cx: &mut Context| match opening.as_mut().poll(cx) {
        Poll::Pending if left.next().is_none() => Poll::Ready(true),
        other => other.map(|opened| opened.map(|_| false).unwrap()),
    };
    poll_fn(step).await
}

/// Gives whether a first start, of `waits` steps, was cut short.
async fn replay(storage: Storage, conversation: &Path, waits: usize) -> bool {
    let was_cut = interrupt(&storage, waits).await;
    let (Conversation { token, exchanges }, (_registry, url)) =
        (read(conversation.into()), serve(storage).await);
    for (request, body, then) in exchanges {
        let now = ask(&url, &token, &request, &body).await;
        assert!(covers(&now, &then), "{request}\n now: {now}\nthen: {then}");
    }
    let backup = client().get(format!("{url}/v1/backup")).bearer_auth(token).send().await.unwrap();
    let stored = backup.text().await.unwrap().replace('\\', "");
    assert!(
        stored.contains("orders")
            && !stored.contains("shipped")
            && !stored.contains(r#""x-key":"k""#)
    );
    was_cut
}

#[tokio::test]
async fn a_registry_on_sqlite_opens_and_answers_as_it_did() {
    if let Some(folder) = recording() {
        let data = tempfile::tempdir().unwrap();
        write(
            folder.join("api-on-sqlite.json"),
            &record(Storage::Folder(data.path().into())).await,
        );
        drop(std::fs::remove_file(folder.join(DATABASE)));
        let database = rusqlite::Connection::open(data.path().join(DATABASE)).unwrap();
        database.execute("VACUUM INTO ?1", [folder.join(DATABASE).to_str()]).unwrap();
    }
    for release in releases() {
        for waits in 0.. {
            let data = tempfile::tempdir().unwrap();
            std::fs::copy(release.join(DATABASE), data.path().join(DATABASE)).unwrap();
            if !replay(
                Storage::Folder(data.path().into()),
                &release.join("api-on-sqlite.json"),
                waits,
            )
            .await
            {
                break;
            }
        }
    }
}

#[tokio::test]
async fn a_registry_on_redis_opens_and_answers_as_it_did() {
    let connect =
        |server: &RedisServer| redis::Client::open(server.url()).unwrap().get_connection().unwrap();
    if let Some((folder, server)) =
        recording().and_then(|folder| Some((folder, RedisServer::start()?)))
    {
        write(folder.join("api-on-redis.json"), &record(Storage::Redis(server.url().into())).await);
        let mut redis = connect(&server);
        let keys = redis
            .keys::<_, Vec<String>>("*")
            .unwrap()
            .into_iter()
            .filter(|key| !key.contains(":lease:"));
        let dump =
            |key: String| (key.clone(), redis::cmd("DUMP").arg(key).query(&mut redis).unwrap());
        write(folder.join("redis.json"), &keys.map(dump).collect::<BTreeMap<String, Vec<u8>>>());
    }
    for release in releases() {
        for waits in 0.. {
            let Some(server) = RedisServer::start() else { return };
            for (key, dump) in read::<BTreeMap<String, Vec<u8>>>(release.join("redis.json")) {
                redis::cmd("RESTORE")
                    .arg(key)
                    .arg(0)
                    .arg(dump)
                    .exec(&mut connect(&server))
                    .unwrap();
            }
            if !replay(
                Storage::Redis(server.url().into()),
                &release.join("api-on-redis.json"),
                waits,
            )
            .await
            {
                break;
            }
        }
    }
}

/// A value with each string and number replaced by the name of its type.
fn shape(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields.iter().map(|(key, it)| (key.clone(), shape(it))).collect(),
        Value::Array(items) => items.iter().map(shape).collect(),
        Value::String(_) => "string".into(),
        Value::Number(_) => "number".into(),
        other => other.clone(),
    }
}

#[tokio::test]
async fn replies_that_depend_on_time_or_chance_keep_their_shape() {
    let ((registry, url), provider) = (serve(Storage::Memory).await, Provider::start().await);
    let token = "an-admin-token-for-this-test";
    registry.add_admin(&token.into()).await.unwrap();
    let mut replies = json!({});
    let mut note = async |name: &str, request: &str, body: Value| {
        let reply = ask(&url, token, request, &body).await;
        assert_eq!(reply["status"], 200, "{reply}");
        replies[name] = reply["body"].clone();
        reply["body"].clone()
    };
    let instance = json!({"url": provider.url});
    let publish = |contract| json!({"contract": contract, "runner": {"kind": "http", "instances": [instance]}});
    let published = note("publish", "POST /toolsets", publish(orders("1.0.0"))).await;
    let mut needy = tool("open", "return.create.case");
    needy["dependsOn"] = json!(["order.query.status"]);
    note("dependant", "POST /toolsets", publish(toolset("returns", "1.0.0", [needy]))).await;
    let second = json!({"url": format!("{}/second", provider.url)});
    let lease = json!({"instance": second, "termMs": 60_000, "token": published["token"]});
    note("lease", "PUT /toolsets/orders/1.0.0/lease", lease).await;
    let call = Call::new("orders.status", published["token"].as_str().unwrap(), json!({"id": "A"}));
    note("call", "POST /calls", json!(call)).await;
    note("outcome", &format!("GET /calls/{}", call.id), Value::Null).await;
    note("impact", "GET /toolsets/orders/1.0.0/impact", Value::Null).await;
    let issued = note("token", "POST /tokens", json!({"principal": "app", "role": "agent"})).await;
    let revoke = format!("DELETE /tokens/{}", issued["id"].as_str().unwrap());
    note("revoke", &revoke, Value::Null).await;

    let events = client().get(format!("{url}/v1/events")).bearer_auth(token);
    let (mut events, mut text) = (events.send().await.unwrap(), String::new());
    while !text.ends_with("\n\n") {
        text += str::from_utf8(&events.chunk().await.unwrap().unwrap()).unwrap();
    }
    let data = text.lines().find_map(|line| line.strip_prefix("data:")).unwrap();
    replies["event"] = serde_json::from_str(data).unwrap();

    if let Some(folder) = recording() {
        write(folder.join("api-shapes.json"), &shape(&replies));
    }
    assert!(replies["event"]["revision"].is_string());
    for release in releases() {
        assert!(covers(&shape(&replies), &read(release.join("api-shapes.json"))), "{replies}");
    }
}
