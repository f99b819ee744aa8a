//! The registry through its client, over HTTP on loopback, on both stores.

/// Makes a test for each store from each `async fn(World)`.
macro_rules! on_both_stores {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn sqlite() {
                super::$test(crate::World::on_sqlite().await).await;
            }

            #[tokio::test]
            async fn redis() {
                if let Some(world) = crate::World::on_redis().await {
                    super::$test(world).await;
                }
            }
        }
    )*};
}

mod access;
mod calls;
mod discovery;
mod drift;
mod governance;
mod health;
mod identity;
mod leases;
mod load;
mod pages;
mod providers;
mod publishing;
mod storage;
mod versions;
mod web;

use std::{fmt::Debug, time::Duration};

use registry_testkit::{Provider, RedisServer};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use toolwright_client::{Client, Error, api::*};
use toolwright_registry::{Keys, Registry, Settings, Storage};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const KEY: &str = "a-key-that-only-these-tests-ever-use";

/// A registry, a provider, and a client for each of four principals.
struct World {
    settings: Settings,
    registry: Registry,
    url: String,
    provider: Provider,
    admin: Client,
    shop: Client,
    billing: Client,
    agent: Client,
    folder: Option<TempDir>,
    redis: Option<RedisServer>,
}

impl World {
    async fn on_sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let world = Self::on(Settings::new(Storage::Folder(folder.path().into()))).await;
        Self { folder: Some(folder), ..world }
    }

    async fn on_redis() -> Option<Self> {
        let redis = RedisServer::start()?;
        let world = Self::on(keyed(Storage::Redis(redis.url().into()), KEY)).await;
        Some(Self { redis: Some(redis), ..world })
    }

    /// Given another world's settings, this is a second replica of its registry.
    async fn on(settings: Settings) -> Self {
        Self::at(TcpListener::bind("127.0.0.1:0").await.unwrap(), settings).await
    }

    async fn at(listener: TcpListener, settings: Settings) -> Self {
        let registry = Registry::open(settings.clone()).await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let serving = registry.clone();
        tokio::spawn(
            async move { serving.serve(listener, None, std::future::pending::<()>()).await },
        );
        let root = registry.session("root", Role::Admin).unwrap();
        let client = async |name, role| {
            let asked = from(json!({"principal": name, "role": role, "maySet": ["*"]}));
            let issued = root.create_token(asked).await.unwrap();
            Client::new(&url, issued.secret.expose()).unwrap()
        };
        Self {
            admin: client("admin", Role::Admin).await,
            shop: client("shop", Role::Developer).await,
            billing: client("billing", Role::Developer).await,
            agent: client("bot", Role::Agent).await,
            provider: Provider::start().await,
            settings,
            registry,
            url,
            folder: None,
            redis: None,
        }
    }

    async fn replica(&self) -> Self {
        Self::on(self.settings.clone()).await
    }

    /// A new token's secret.
    async fn secret(&self, token: Value) -> String {
        self.admin.create_token(&from(token)).await.unwrap().secret.expose().into()
    }

    async fn client(&self, token: Value) -> Client {
        Client::new(&self.url, &self.secret(token).await).unwrap()
    }

    async fn set_policy(&self, policy: Value) {
        self.admin.force_policy(&from(policy)).await.unwrap();
    }

    async fn audit(&self) -> String {
        json!(self.admin.audit(0).await.unwrap()).to_string()
    }

    /// To be served by the provider, under the toolset's name.
    fn request(&self, contract: Value) -> Publish {
        let url = format!("{}/{}", self.provider.url, segment(&contract["name"]));
        Publish::new(contract, Runner::new(Kind::Http, [Instance::new(url)]))
    }

    /// Publishes as `shop`, and gives the registration token.
    async fn publish(&self, contract: Value) -> String {
        self.shop.publish(&self.request(contract)).await.unwrap().summary.token
    }

    async fn show(&self, name: &str) -> Registration {
        self.agent.show(name, None).await.unwrap()
    }

    /// A call to `orders.status`, with an id from the registry's clock.
    fn call(&self, token: &str) -> Call {
        let now = std::time::UNIX_EPOCH.elapsed().unwrap() + self.settings.clock.lead();
        let time = uuid::Timestamp::from_unix(uuid::NoContext, now.as_secs(), now.subsec_nanos());
        let mut call = Call::new("orders.status", token, json!({"id": "A-17"}));
        call.id = uuid::Uuid::new_v7(time).to_string();
        call
    }
}

fn segment(name: &Value) -> String {
    name.as_str().unwrap_or_default().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}

/// The registry's error, which must have this code.
#[track_caller]
fn refused<T: Debug>(outcome: Result<T, Error>, code: Code) -> ApiError {
    match outcome {
        Err(Error::Api(error)) if error.code == code => error,
        other => panic!("expected `{code}`, and got {other:?}"),
    }
}

/// `orders` with a second required argument, which breaks its callers.
fn stricter_orders(version: &str) -> Value {
    let mut contract = registry_testkit::orders(version);
    contract["tools"][0]["inputSchema"]["properties"]["region"] = json!({"type": "string"});
    contract["tools"][0]["inputSchema"]["required"] = json!(["id", "region"]);
    contract
}

/// A value with some keys set.
fn with(mut value: Value, keys: Value) -> Value {
    value.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    value
}

/// A request type from its JSON.
fn from<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn http() -> reqwest::Client {
    let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    builder.no_proxy().tls_certs_only([]).build().unwrap()
}

fn keyed(storage: Storage, keys: &str) -> Settings {
    let mut settings = Settings::new(storage);
    settings.keys = Some(Keys::parse(keys).unwrap());
    settings
}

#[track_caller]
fn says(text: &str, parts: &[&str]) {
    let text = text.rsplit("</style>").next().unwrap();
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in: {text}"));
}

/// Says that a test lacks a program, or panics under `CI=true`.
fn skip(missing: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{missing} is missing");
    let skipped = format!("\nSKIPPED: a test needs {missing}; `cargo xtask test` installs it\n");
    std::io::Write::write_all(&mut std::io::stderr(), skipped.as_bytes()).unwrap();
}
