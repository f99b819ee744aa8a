//! The web catalog in headless Chromium. `TOOLWRIGHT_SCREENSHOTS` names a folder for pictures of it.

use std::process::{Child, Command, Stdio};

use fantoccini::{ClientBuilder, Locator::Css};
use hyper_util::client::legacy::connect::HttpConnector;
use registry_testkit::{eventually, orders, tool, toolset};
use toolwright_client::api::IssuedToken;
use toolwright_registry::Tls;

use super::*;

const MARKUP: &str = "<img src=x onerror=alert(1)></pre></textarea>\"'&amp;";

struct Browser {
    page: fantoccini::Client,
    _driver: Driver,
}

/// Asked to stop, the driver takes its browser along, which a kill would leave behind.
struct Driver(Child, u16);

impl Drop for Driver {
    fn drop(&mut self) {
        if let Ok(mut asking) = std::net::TcpStream::connect(("127.0.0.1", self.1)) {
            let request = format!(
                "GET /shutdown HTTP/1.1\r\nHost: 127.0.0.1:{}\r\nConnection: close\r\n\r\n",
                self.1
            );
            drop(std::io::Write::write_all(&mut asking, request.as_bytes()));
            drop(std::io::Read::read(&mut asking, &mut [0]));
        }
        drop((self.0.kill(), self.0.wait()));
    }
}

impl Browser {
    async fn open() -> Option<Self> {
        let program = std::env::var_os("TOOLWRIGHT_CHROMEDRIVER").unwrap_or("chromedriver".into());
        let port = TcpListener::bind("127.0.0.1:0").await.unwrap().local_addr().unwrap().port();
        let Ok(process) =
            Command::new(program).arg(format!("--port={port}")).stdout(Stdio::null()).spawn()
        else {
            skip("chromedriver");
            return None;
        };
        let driver = Driver(process, port);
        eventually("the driver listens", async || {
            std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        })
        .await;
        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ];
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        flags.extend(is_root.then_some("--no-sandbox"));
        let options = [
            ("goog:chromeOptions".into(), json!({"args": flags})),
            ("acceptInsecureCerts".into(), true.into()),
        ];
        let mut builder = ClientBuilder::new(HttpConnector::new());
        let page = builder
            .capabilities(options.into_iter().collect())
            .connect(&format!("http://127.0.0.1:{port}"))
            .await;
        Some(Self { page: page.unwrap(), _driver: driver })
    }

    async fn find(&self, selector: &str) -> fantoccini::elements::Element {
        self.page
            .wait()
            .for_element(Css(selector))
            .await
            .unwrap_or_else(|e| panic!("{selector}: {e}"))
    }

    async fn fill(&self, selector: &str, text: &str) {
        let field = self.find(selector).await;
        field.clear().await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    /// Clicks, and waits for the next page.
    async fn click(&self, selector: &str) {
        let old = self.find(selector).await;
        old.click().await.unwrap();
        eventually("the page changes", async || old.tag_name().await.is_err()).await;
    }

    async fn shows(&self, selector: &str, texts: &[&str]) {
        let shown = self.find(selector).await.text().await.unwrap();
        texts.iter().for_each(|text| assert!(shown.contains(text), "no {text:?} in: {shown}"));
    }

    async fn sign_in(&self, world: &World, principal: &str, role: Role) {
        let token = json!({"principal": principal, "role": role, "maySet": ["tenant"]});
        self.fill("[name=token]", &world.secret(token).await).await;
        self.click("main button").await;
    }

    /// Nothing that was published became an element, and nothing is wider than the window.
    async fn check_page(&self, name: &str) {
        assert!(self.page.find_all(Css("img, body script")).await.unwrap().is_empty());
        for width in [380, 1280] {
            self.page.set_window_size(width, 1900).await.unwrap();
            let fits = "return document.documentElement.scrollWidth <= window.innerWidth";
            assert_eq!(
                self.page.execute(fits, Vec::new()).await.unwrap(),
                true,
                "{name} at {width}"
            );
            if let Ok(folder) = std::env::var("TOOLWRIGHT_SCREENSHOTS") {
                std::fs::write(
                    format!("{folder}/{name}-{width}.png"),
                    self.page.screenshot().await.unwrap(),
                )
                .unwrap();
            }
        }
    }
}

/// `orders` in two versions, which needs `audit` and is needed by `reports`.
async fn stocked() -> World {
    let world = World::on_sqlite().await;
    world.publish(toolset("audit", "1.0.0", [tool("record", "audit.create.entry")])).await;
    world.publish(orders("1.0.0")).await;
    let mut second = stricter_orders("2.0.0");
    let status = &mut second["tools"][0];
    let wording = json!({"description": format!("An order's state. {MARKUP}"), "dependsOn": ["audit.create.entry"]});
    *status = with(status.take(), wording);
    let fields = &mut status["inputSchema"]["properties"];
    fields["id"]["description"] = MARKUP.into();
    fields["region"]["enum"] = json!(["eu", "us"]);
    fields["again"] = json!({"type": "array", "items": {"$ref": "#"}});
    let asking =
        json!({"confirmation": {"prompt": "Cancel {{ id }}?"}, "requiredLabels": ["tenant"]});
    second["tools"]
        .as_array_mut()
        .unwrap()
        .push(with(tool("cancel", "order.update.state"), asking));
    world.publish(second).await;
    world.shop.deprecate("orders", "1.0.0", &Deprecate::default()).await.unwrap();
    let report =
        with(tool(MARKUP, "report.create.summary"), json!({"dependsOn": ["order.query.status"]}));
    world.publish(toolset("reports", "1.0.0", [report])).await;
    world
}

#[tokio::test]
async fn a_person_signs_in_finds_a_tool_reads_it_and_tries_it() {
    let Some(browser) = Browser::open().await else { return };
    let world = stocked().await;
    browser.page.goto(&world.url).await.unwrap();
    browser.fill("[name=token]", "wrong").await;
    browser.click("main button").await;
    browser.shows("[role=alert]", &["unknown or revoked"]).await;
    browser.sign_in(&world, "shop", Role::Developer).await;
    browser.shows(".counts", &["tools", "toolsets"]).await;
    browser.check_page("home").await;
    browser.click("nav [href='/tools']").await;
    browser.shows(".results", &["audit.record", "orders.cancel", MARKUP]).await;
    browser.check_page("search").await;

    browser.fill("[name=q]", "order status").await;
    browser.click(".search button").await;
    browser.click(".results a").await;
    browser.shows("main", &["orders.status 2.0.0", "Owner\nshop", MARKUP]).await;
    browser
        .shows("#arguments", &["region required string · one of", "the same shape again", MARKUP])
        .await;
    browser
        .shows("#use", &[r#"pub Orders = from_registry(Company, "orders") { pin: "^2.0.0" }"#])
        .await;
    browser
        .shows(
            "#versions",
            &["1.0.0 deprecated offline in 30 days", "breaking", "region is now required"],
        )
        .await;
    browser.shows("#dependencies svg", &["audit.record 1.0.0", "reports.<img"]).await;

    browser.fill("textarea", r#"{"id": 7}"#).await;
    browser.click("#try button").await;
    browser.shows("#try", &["region is required", "The tool did not run."]).await;
    world.provider.reply(json!({"state": MARKUP}).to_string());
    browser.fill("textarea", &json!({"id": MARKUP, "region": "eu"}).to_string()).await;
    browser.click("#try button").await;
    browser.shows("#answer", &["<img src=x"]).await;
    browser.page.refresh().await.unwrap();
    assert_eq!(world.provider.calls().len(), 1, "a form sent twice runs once");
    browser.shows("#callers", &["shop 1"]).await;
    browser.check_page("tool").await;
    browser.click("#dependencies a[href] text").await;
    browser.shows("h1", &[MARKUP]).await;

    // A link that is followed while signed out is where signing in leads.
    browser.click("header button").await;
    browser.page.goto(&format!("{}/tool?toolset=orders&name=cancel", world.url)).await.unwrap();
    browser.sign_in(&world, "bot", Role::Agent).await;
    browser.shows("#callers", &["Only its owner and admins"]).await;
    browser.fill("textarea", r#"{"id": "A-17"}"#).await;
    browser.fill("[name='label.tenant']", "acme").await;
    browser.click("#try button").await;
    browser.shows("#try", &["Cancel A-17?"]).await;
    assert_eq!(world.provider.calls().len(), 1);
    browser.click("[name=approved]").await;
    assert_eq!(world.provider.calls()[1].header("toolwright-labels"), "tenant=acme");

    browser.click("header button").await;
    browser.sign_in(&world, "root", Role::Admin).await;
    browser.page.goto(&format!("{}/tool?toolset=orders&name=cancel", world.url)).await.unwrap();
    browser.click("#switch button").await;
    assert_eq!(world.admin.policy().await.unwrap().disabled, ["orders.cancel"]);
    browser.shows("#obstacle", &["switched it off"]).await;
    browser.click("#switch button").await;
    assert!(world.admin.policy().await.unwrap().disabled.is_empty());
    let pages = [
        ("status", "", "orders 1.0.0"),
        ("toolsets", "", "3 toolsets"),
        ("toolset", "name=orders", "Instances"),
        ("compare", "toolset=orders&from=1.0.0", "For example"),
        ("usage", "", "approval required"),
        ("admin", "", "policy set"),
    ];
    for (name, query, text) in pages {
        browser.page.goto(&format!("{}/{name}?{query}", world.url)).await.unwrap();
        browser.shows("main", &[text]).await;
        browser.check_page(name).await;
    }
}

#[tokio::test]
async fn mcp_and_rest_tools_are_tried_over_tls_and_across_replicas() {
    let (Some(browser), Some(world)) = (Browser::open().await, World::on_redis().await) else {
        return;
    };
    world.set_policy(json!({"optionalCapabilities": true})).await;
    let (server, tools) =
        (Provider::start().await, json!([{"name": "draw", "inputSchema": {"type": "object"}}]));
    drift::serve_mcp(&server, tools.clone());
    let runner = Runner::new(Kind::Mcp, [Instance::new(&server.url)]);
    world
        .shop
        .publish(&Publish::new(json!({"name": "art", "version": "1.0.0", "tools": tools}), runner))
        .await
        .unwrap();
    let operation = json!({"name": "status", "inputSchema": {"type": "object"}, "outputSchema": {}, "request": {"accept": "application/json", "arguments": {}, "method": "GET", "path": "/status"}});
    let mut rest = world.request(toolset("orders", "1.0.0", [operation]));
    rest.runner.kind = Kind::Rest;
    world.shop.publish(&rest).await.unwrap();
    world.provider.reply(([("content-type", "application/json")], r#"{"state":"shipped"}"#));

    let issued = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let tls =
        Tls::from_pem(issued.cert.pem().as_bytes(), issued.signing_key.serialize_pem().as_bytes());
    let mut urls = Vec::new();
    for registry in [world.registry.clone(), world.replica().await.registry] {
        let (listener, tls) =
            (TcpListener::bind("127.0.0.1:0").await.unwrap(), tls.as_ref().unwrap().clone());
        urls.push(format!("https://{}", listener.local_addr().unwrap()));
        tokio::spawn(async move {
            registry.serve(listener, Some(tls), std::future::pending::<()>()).await
        });
    }
    browser.page.goto(&format!("{}/tool?toolset=art&name=draw", urls[0])).await.unwrap();
    browser.sign_in(&world, "bot", Role::Agent).await;
    assert_eq!(browser.page.get_named_cookie("toolwright").await.unwrap().secure(), Some(true));
    browser.click("#try button").await;
    browser.shows("#answer", &["done"]).await;
    // Another port is another origin, so its forms ask for the token.
    browser.page.goto(&format!("{}/tool?toolset=orders&name=status", urls[1])).await.unwrap();
    browser
        .fill("[name=key]", &world.secret(json!({"principal": "bot", "role": "agent"})).await)
        .await;
    browser.click("#try button").await;
    browser.shows("#answer", &["{\n  \"state\": \"shipped\"\n}"]).await;
}

#[tokio::test]
async fn no_page_opens_without_a_token_and_no_form_from_elsewhere_makes_a_call() {
    let world = stocked().await;
    let page = format!("{}/tool?toolset=audit&name=record", world.url);
    for request in [http().get(&world.url), http().get(&page), http().post(&page)] {
        let reply = request.send().await.unwrap();
        assert!(reply.status() == 401 && !reply.text().await.unwrap().contains("audit.record"));
    }
    let form = post_form(&page).header("cookie", cookie(&world, "bot").await.1);
    assert_eq!(form.body("arguments={}&key=guess").send().await.unwrap().status(), 403);
    assert!(world.provider.calls().is_empty());
}

#[tokio::test]
async fn the_cookie_opens_pages_until_its_token_is_revoked_and_never_the_api() {
    let world = stocked().await;
    let (token, cookie) = cookie(&world, "bot").await;
    let open = async || http().get(&world.url).header("cookie", &cookie).send().await.unwrap();
    assert_eq!(open().await.status(), 200);
    let pass = cookie.strip_prefix("toolwright=").unwrap();
    let listing = http().get(format!("{}/v1/toolsets", world.url)).bearer_auth(pass);
    assert_eq!(listing.send().await.unwrap().status(), 401);
    assert!(!cookie.contains(token.secret.expose()) && !cookie.contains(&token.token.id));
    world.admin.revoke_token(&token.token.id).await.unwrap();
    assert_eq!(open().await.status(), 401);
}

pub fn post_form(url: &str) -> reqwest::RequestBuilder {
    http().post(url).header("content-type", "application/x-www-form-urlencoded")
}

/// A new token, and the cookie that signing in with it sets.
async fn cookie(world: &World, principal: &str) -> (IssuedToken, String) {
    let token = world.admin.create_token(&NewToken::new(principal, Role::Agent)).await.unwrap();
    let form = post_form(&format!("{}/sign-in", world.url));
    let reply = form.body(format!("token={}&next=/", token.secret.expose())).send().await.unwrap();
    let cookie = reply.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    (token, cookie.into())
}
