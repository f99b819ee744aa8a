//! What a step gets of a registry, and how that fails.

use futures_util::stream::BoxStream;
use toolwright_client::{Backend, Error, api};
use toolwright_registry::{Session, Storage, Tls};

use super::*;

#[tokio::test]
async fn a_step_keeps_its_snapshot_and_the_next_sees_a_new_provider() {
    struct Publishing(Arc<World>);

    #[async_trait]
    impl Planner for Publishing {
        async fn plan(&self, step: Step<'_>) -> Result<Turn, BoxError> {
            self.0.publish(orders("1.0.0")).await;
            let found = step.catalog.search("order status", 5).await?;
            assert_eq!(found.len(), step.messages.len().min(2) - 1);
            Ok(match step.messages.len() {
                1 | 3 => Turn::calls([ToolCall::new(id("orders.status"), json!({"id": "A"}))]),
                _ => Turn::answer("Done."),
            })
        }
    }
    let world = Arc::new(World::new().await);
    let runtime = agent(world.connection(), [all().defer_all()], Publishing(world.clone()));
    let outcome = runtime.run("a", "Go.").await.unwrap();
    assert_eq!(results(&outcome), [Err(ErrorCode::UnknownTool), Ok(SHIPPED)]);
}

#[tokio::test]
async fn a_version_asserts_and_a_pin_picks() {
    let world = World::new().await;
    for version in ["1.2.0", "1.10.0", "2.0.0", "3.0.0-rc.1"] {
        world.publish(orders(version)).await;
    }
    world.owner.deprecate("orders", "1.10.0", Default::default()).await.unwrap();
    let exactly = |it: &str| Use::registry("company", Wanted::Version("orders".into(), it.into()));
    let run = async |used| {
        let (_, notices) = ask(&agent(world.connection(), [used], status().answer(""))).await?;
        Ok((world.paths_called().pop().unwrap(), notices.contains(&"deprecated".into())))
    };
    let called = |version, warned| Ok((format!("/orders/{version}/status"), warned));
    for used in [all(), latest("orders"), exactly("2.0.0")] {
        assert_eq!(run(used).await, called("2.0.0", false));
    }
    assert_eq!(run(pinned("^1.2")).await, called("1.10.0", true));
    world.owner.take_offline("orders", "1.10.0").await.unwrap();
    assert_eq!(run(pinned("^1.2")).await, called("1.2.0", false));
    for used in [exactly("1.2.0"), pinned("^4")] {
        let refused = run(used).await;
        assert!(
            matches!(refused, Err(ResolveError::VersionMismatch { latest, .. }) if latest == "2.0.0")
        );
    }
}

#[tokio::test]
async fn missing_and_doubled_sources_fail_in_their_own_ways() {
    let world = World::new().await;
    assert_eq!(ask(&agent(world.connection(), [all()], lister())).await.unwrap().0, "");
    let missing = ask(&agent(world.connection(), [latest("orders")], lister())).await;
    assert_eq!(missing, Err(ResolveError::missing("orders")));

    world.publish(orders("1.0.0")).await;
    let doubled = agent(world.connection(), [all(), latest("orders")], lister());
    let error = doubled.run("a", "Go.").await.unwrap_err();
    assert!(matches!(error.kind, RunErrorKind::DuplicateTool(tool) if tool == id("orders.status")));

    let mut builder = Runtime::builder();
    builder.register(Agent::new("a").uses(all()), lister(), []).unwrap();
    assert!(matches!(builder.build(), Err(RegisterError::RegistryNotConnected { .. })));
    assert!(Connect::new(COMPANY).remote("t").unwrap_err().to_string().contains("no URL"));
}

#[tokio::test]
async fn a_tool_that_is_down_is_left_out_alone() {
    let world = World::new().await;
    let contract = toolset("orders", "1.0.0", [tool("a", "x.get.a"), tool("b", "x.get.b")]);
    let mut instance = Instance::new(&world.provider.url);
    instance.tool_health.insert("a".into(), format!("{}/up", world.provider.url));
    let mut runner = Runner::new(Kind::Http, [instance]);
    runner.probe_interval = Some("100ms".into());
    world.publish_as(contract, runner).await;
    let runtime = agent(world.connection(), [latest("orders")], lister());
    assert_eq!(ask(&runtime).await.unwrap().0, "orders.a orders.b");
    world.provider.reply(axum::http::StatusCode::BAD_GATEWAY);
    eventually("it is left out", async || ask(&runtime).await.unwrap().0 == "orders.b").await;
}

#[derive(Clone, Copy, PartialEq)]
enum Trouble {
    None,
    Removal,
    Replacement,
    LostSchema,
    NewKind,
}

/// A real registry, with a log of what is read from it and some trouble in between.
struct Watched(Arc<World>, Trouble, Arc<Mutex<Vec<String>>>);

impl Watched {
    fn connect(world: &Arc<World>, trouble: Trouble) -> (Connection, Arc<Mutex<Vec<String>>>) {
        let log = Arc::<Mutex<_>>::default();
        (Connect::new(COMPANY).embedded(Self(world.clone(), trouble, log.clone())), log)
    }

    fn session(&self) -> &Session {
        &self.0.owner
    }
}

#[async_trait]
impl Backend for Watched {
    async fn list(
        &self,
        query: &api::ListQuery,
        revision: &str,
    ) -> Result<Option<api::Paged<api::Summary>>, Error> {
        self.2.lock().unwrap().push("list".into());
        let mut listing = Backend::list(self.session(), query, revision).await?;
        if self.1 == Trouble::NewKind {
            listing.as_mut().unwrap().items[0].kind =
                serde_json::from_value(json!("wasm")).unwrap();
        }
        Ok(listing)
    }

    async fn show(&self, name: &str, version: &str) -> Result<api::Registration, Error> {
        self.2.lock().unwrap().push(name.into());
        match self.1 {
            Trouble::Removal => drop(self.session().take_offline(name, version).await?),
            Trouble::Replacement => {
                self.0.publish(toolset(name, version, [tool("newer", "order.query.status")])).await;
            }
            _ => {}
        }
        let mut shown = self.session().show(name, Some(version)).await?;
        if self.1 == Trouble::LostSchema {
            shown.contract.tools[0].output_schema = json!({});
        }
        Ok(shown)
    }

    async fn changes(&self) -> Result<BoxStream<'static, ()>, Error> {
        self.session().changes().await
    }

    async fn call(&self, call: &api::Call) -> Result<api::Answer, Error> {
        Backend::call(self.session(), call).await
    }

    async fn validate(&self, request: &api::Validate) -> Result<api::Validation, Error> {
        Backend::validate(self.session(), request).await
    }

    async fn publish(&self, request: &Publish) -> Result<api::Published, Error> {
        Backend::publish(self.session(), request).await
    }

    async fn lease(
        &self,
        name: &str,
        version: &str,
        lease: &api::Lease,
    ) -> Result<api::Leased, Error> {
        Backend::lease(self.session(), name, version, lease).await
    }
}

#[tokio::test]
async fn trouble_during_resolution_is_named() {
    let world = Arc::new(World::new().await);
    world.publish(orders("1.0.0-rc.1")).await;
    let with =
        async |trouble| ask(&agent(Watched::connect(&world, trouble).0, [all()], lister())).await;
    assert!(matches!(with(Trouble::LostSchema).await, Err(ResolveError::Incomplete { .. })));
    assert!(matches!(with(Trouble::NewKind).await, Err(ResolveError::UnsupportedKind { .. })));
    assert_eq!(with(Trouble::Replacement).await.unwrap().0, "orders.newer");
    assert!(matches!(with(Trouble::Removal).await, Err(ResolveError::Removed { .. })));
}

#[tokio::test]
async fn a_step_reads_once_and_fetches_only_what_changed() {
    let world = Arc::new(World::new().await);
    world.publish(orders("1.0.0")).await;
    world.publish(simple("stock")).await;
    let (connection, log) = Watched::connect(&world, Trouble::None);
    let runtime = agent(connection, [latest("orders"), latest("stock")], status().answer(""));
    let read = || std::mem::take(&mut *log.lock().unwrap());
    ask(&runtime).await.unwrap();
    assert_eq!(read(), ["list", "orders", "stock", "list"]);
    world.publish(orders("1.0.1")).await;
    ask(&runtime).await.unwrap();
    assert_eq!(read(), ["list", "orders", "list"]);

    let mut limits = Limits::default();
    limits.max_tool_calls = 1;
    runtime.run("a", "Go.").limits(limits).await.unwrap();
    assert_eq!(read(), ["list"], "the step that can only answer reads nothing");
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_when_it_is_given() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let tls =
        Tls::from_pem(made.cert.pem().as_bytes(), made.signing_key.serialize_pem().as_bytes());
    let mut world = World::on(Storage::Memory, Some(tls.unwrap())).await;
    world.url = world.url.replace("http:", "https:");
    world.publish(orders("1.0.0")).await;
    let trusting = world.connect().ca(made.cert.pem()).remote(&world.token).unwrap();
    let outcome = agent(trusting, [all()], status().answer("")).run("a", "Go.").await.unwrap();
    assert_eq!(results(&outcome), [Ok(SHIPPED)]);
    let refused = ask(&agent(world.connection(), [all()], lister())).await;
    assert!(matches!(refused, Err(ResolveError::Unreadable(why)) if why.contains("certificate")));
}
