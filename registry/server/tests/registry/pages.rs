//! The web catalog without a browser, and so without its script.

use registry_testkit::{eventually, orders, tool, toolset};

use super::{web::post_form, *};

/// A signed-in visitor.
pub struct Visit {
    url: String,
    cookie: String,
    key: String,
}

impl Visit {
    pub async fn with(world: &World, secret: &str) -> Self {
        let form = post_form(&format!("{}/sign-in", world.url)).body(format!("token={secret}"));
        Self::after(world, &form.send().await.unwrap())
    }

    pub fn after(world: &World, signed_in: &reqwest::Response) -> Self {
        let header = |name| signed_in.headers()[name].to_str().unwrap();
        let cookie = header("set-cookie").split(';').next().unwrap().into();
        Self {
            url: world.url.clone(),
            cookie,
            key: header("location").rsplit('=').next().unwrap().into(),
        }
    }

    pub async fn get(&self, path: &str) -> String {
        let request = http().get(self.url.clone() + path).header("cookie", &self.cookie);
        request.send().await.unwrap().text().await.unwrap()
    }

    pub async fn of(world: &World, role: &str) -> Self {
        Self::with(world, &world.secret(json!({"principal": "visitor", "role": role})).await).await
    }

    /// Sends the call form of `page`, with its hidden fields and these.
    async fn call(&self, page: &str, more: &[(&str, &str)]) -> String {
        let form = &page[page.find("<section id=\"try\"").unwrap()..];
        let form = form.split("</form>").next().unwrap();
        let value = |tag: &str, name| {
            let text = tag.split(&format!("{name}=\"")).nth(1).unwrap().split('"').next().unwrap();
            text.replace("&quot;", "\"").replace("&amp;", "&")
        };
        let hidden = form
            .split("<input type=\"hidden\"")
            .skip(1)
            .map(|it| (value(it, "name"), value(it, "value")));
        let given = [("key", &*self.key)].into_iter().chain(more.iter().copied());
        let fields = Vec::from_iter(hidden.chain(given.map(|(name, it)| (name.into(), it.into()))));
        let request =
            post_form(&(self.url.clone() + &value(form, "action"))).header("cookie", &self.cookie);
        request
            .body(serde_urlencoded::to_string(fields).unwrap())
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
    }
}

on_both_stores!(a_sign_in_holds_on_every_replica_until_it_ends, an_approved_call_keeps_its_result);

const STATUS: &str = "/tool?toolset=orders&name=status";
const ARGUMENTS: (&str, &str) = ("arguments", r#"{"id": "A-17"}"#);

async fn a_sign_in_holds_on_every_replica_until_it_ends(world: World) {
    let (mut visit, other) = (Visit::of(&world, "agent").await, world.replica().await);
    visit.url.clone_from(&other.url);
    says(&visit.get("/").await, &["Find a tool"]);
    post_form(&format!("{}/sign-out", world.url))
        .header("cookie", &visit.cookie)
        .send()
        .await
        .unwrap();
    says(&visit.get("/").await, &["sign-in has ended"]);
    let visit = Visit::of(&world, "agent").await;
    world.settings.clock.advance(DAY);
    says(&visit.get("/").await, &["sign-in has ended"]);
}

async fn an_approved_call_keeps_its_result(world: World) {
    let asking = |mut contract: Value| {
        contract["tools"][0]["confirmation"] = json!({"prompt": "Sure?"});
        contract
    };
    let (token, visit) =
        (world.publish(asking(orders("1.0.0-rc"))).await, Visit::of(&world, "agent").await);
    let page = visit.get(STATUS).await;
    let question = visit.call(&page, &[("arguments", r#"{"id": "B-99"}"#)]).await;
    says(&question, &["Sure?", "<pre>{\n  &quot;id&quot;: &quot;B-99"]);
    says(&visit.call(&question, &[("cancel", "yes")]).await, &["B-99&quot;}</textarea>"]);
    let late = visit.call(&page, &[ARGUMENTS]).await;
    says(&visit.call(&question, &[("approved", "yes")]).await, &["shipped"]);

    let mut replacement = world.request(asking(stricter_orders("1.0.0-rc")));
    replacement.expected_token = Some(token);
    world.shop.publish(&replacement).await.unwrap();
    says(&visit.call(&question, &[("approved", "yes")]).await, &["shipped"]);
    world.admin.take_offline("orders", "1.0.0-rc").await.unwrap();
    says(&visit.call(&late, &[("approved", "yes")]).await, &["went offline", "did not run"]);
    let page = visit.get(&format!("{STATUS}&version=1.0.0-rc")).await;
    says(&page, &["cannot be called"]);
    assert!(!page.contains("Use it") && !page.contains("<dt>Health"));
    assert_eq!(world.provider.calls().len(), 1);
}

#[tokio::test]
async fn an_old_page_still_calls_and_the_cookie_alone_does_not() {
    let mut settings = Settings::new(Storage::Memory);
    settings.call_retention = DAY / 24;
    let world = World::on(settings).await;
    world.publish(orders("1.0.0")).await;
    let visit = Visit::of(&world, "agent").await;
    let page = visit.get(STATUS).await;
    assert!(!page.contains(&visit.key));
    says(&visit.call(&page, &[ARGUMENTS, ("key", "")]).await, &["not from a page of this sign-in"]);
    assert!(world.provider.calls().is_empty());
    world.settings.clock.advance(DAY / 12);
    says(&visit.call(&page, &[ARGUMENTS]).await, &["shipped"]);
}

#[tokio::test]
async fn browsing_keeps_its_place_and_shows_health_as_it_is() {
    let world = World::on_sqlite().await;
    let tools = (0..60).map(|it| tool(&format!("t{it:02}"), &format!("order.query.t{it}")));
    let mut request =
        world.request(with(toolset("orders", "1.0.0", tools), json!({"tags": ["retail"]})));
    request.runner.instances[0].health = Some(format!("{}/orders/up", world.provider.url));
    request.runner.probe_interval = Some("100ms".into());
    world.provider.reply(reqwest::StatusCode::INTERNAL_SERVER_ERROR);
    world.shop.publish(&request).await.unwrap();
    let visit = Visit::of(&world, "agent").await;
    eventually("it is down", async || visit.get("/").await.contains("<strong>1</strong> down"))
        .await;
    says(&visit.get("/tools?q=t07").await, &["orders.t07", "badge down"]);
    says(&visit.get("/tools?q=retail").await, &["60 tools"]);
    says(&visit.get("/tools?owner=shop").await, &["/tools?owner=shop&amp;page=2"]);
    says(&visit.get("/tool?toolset=orders&name=t07").await, &["cannot call this tool just now"]);
    world.provider.reply(());
    let second = async || visit.get("/tools?owner=shop&page=2").await;
    eventually("it has recovered", async || second().await.contains("badge healthy")).await;
    says(&second().await, &["orders.t59"]);
}

#[tokio::test]
async fn a_tools_page_shows_its_versions_changes_and_what_stops_a_call() {
    let world = World::on_sqlite().await;
    let [kept, gone] = ["kept", "gone"].map(|name| tool(name, &format!("order.query.{name}")));
    let labelled = with(kept, json!({"requiredLabels": ["tenant"]}));
    for (mut contract, more) in [
        (orders("1.0.0"), vec![labelled.clone(), gone]),
        (stricter_orders("2.0.0"), vec![labelled]),
    ] {
        contract["tools"].as_array_mut().unwrap().extend(more);
        world.publish(contract).await;
    }
    let visit = Visit::of(&world, "agent").await;
    let page = visit.get("/tool?toolset=orders&name=kept").await;
    says(
        &page,
        &["<strong>gone</strong>", "<strong>status</strong>", "needs the label <code>tenant"],
    );
    says(&visit.get("/tools?q=status").await, &["<h1>1 tool<"]);
    world
        .set_policy(json!({"rateLimits": [{"tools": ["orders.*"], "calls": 1, "per": "1h"}]}))
        .await;
    let page = visit.get(&format!("{STATUS}&version=1.0.0")).await;
    assert!(!page.contains("cannot call"));
    says(&visit.call(&page, &[ARGUMENTS]).await, &["shipped", "used up your calls"]);
    let odd = [
        "/tool?toolset=orders",
        "/tool",
        "/sign-in",
        "/nowhere",
        "/tools?page=x",
        "/admin",
        "/usage?since=x",
    ];
    for path in odd {
        says(&visit.get(path).await, &["<h1>"]);
    }
}

macro_rules! compiled {
    ($($lines:tt)*) => {
        const DSL: &str = stringify!($($lines)*);
        $($lines)*
    };
}

compiled! {
    toolwright::registry! { pub Company = "company" { url: "https://tools.example" } }
    toolwright::toolset! { pub Orders = from_registry(Company, "orders") { pin: "^1.0.0" } }
    toolwright::agent! { pub Assistant = "assistant" { use Orders; } }
}

#[tokio::test]
async fn the_lines_to_copy_are_ones_that_compile() {
    let mut settings = Settings::new(Storage::Memory);
    settings.public_url = Some("https://tools.example".into());
    let world = World::on(settings).await;
    world.publish(orders("1.0.0")).await;
    let page = Visit::of(&world, "agent").await.get(STATUS).await.replace("&quot;", "\"");
    let dense = |text: &str| String::from_iter(text.split_whitespace());
    says(&dense(&page), &[&format!(">{}</pre>", dense(DSL))]);
}

#[tokio::test]
#[ignore = "needs TOOLWRIGHT_DATA"]
async fn the_sample_of_every_tool_of_a_public_catalog_fits() {
    let world = World::on(Settings::new(Storage::Memory)).await;
    world.set_policy(json!({"optionalCapabilities": true})).await;
    let text =
        std::fs::read_to_string(std::env::var("TOOLWRIGHT_DATA").unwrap() + "/mcpm/tools.jsonl")
            .unwrap();
    let (visit, mut unfit) = (Visit::of(&world, "agent").await, Vec::new());
    for listing in toolwright_contract::listing::read(&text, "").unwrap() {
        let accepted = toolwright_contract::Verdict::of(listing).accepted;
        if !accepted.tools().is_empty() {
            world
                .publish(with(accepted.to_contract().to_json(), json!({"version": "1.0.0"})))
                .await;
        }
        for tool in accepted.tools() {
            let query = [("toolset", accepted.name()), ("name", tool.id().name())];
            let page =
                visit.get(&format!("/tool?{}", serde_urlencoded::to_string(query).unwrap())).await;
            let sample = page.split("</textarea>").next().unwrap().rsplit('>').next().unwrap();
            let escapes = [("&quot;", "\""), ("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&")];
            let sample =
                escapes.iter().fold(sample.to_owned(), |it, (from, to)| it.replace(from, to));
            if tool.check_arguments(&toolwright::Json::from_text(&*sample)).is_err() {
                unfit.push((tool.id().to_string(), sample));
            }
        }
    }
    // These take a value from an empty `enum`, so nothing fits.
    unfit.retain(|(id, _)| !id.starts_with("windows-cli.ssh_"));
    assert_eq!(unfit, []);
}
