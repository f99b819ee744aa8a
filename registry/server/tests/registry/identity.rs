//! Single sign-on, against npm's `oidc-provider`.

use std::{collections::BTreeMap, process::Stdio};

use registry_testkit::orders;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};
use toolwright_registry::Oidc;

use super::{pages::Visit, web::post_form, *};

struct Company {
    world: World,
    issuer: String,
    _process: Child,
}

impl Company {
    async fn start() -> Option<Self> {
        let (Ok(node), Ok(modules)) =
            (std::env::var("TOOLWRIGHT_NODE"), std::env::var("TOOLWRIGHT_OIDC_NPM"))
        else {
            skip("oidc-provider");
            return None;
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mut command = Command::new(node);
        command.args([
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/registry/oidc.mjs"),
            &modules,
            &url,
        ]);
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines();
        let issuer = lines.next_line().await.unwrap().expect("the provider starts");
        let (mut oidc, mut settings) =
            (Oidc::new(&issuer, "toolwright"), Settings::new(Storage::Memory));
        oidc.client_secret = Some("a secret".into());
        oidc.roles.insert("platform".into(), Role::Developer);
        oidc.labels.insert("tenant".into(), "org".into());
        settings.oidc = Some(oidc);
        Some(Self { world: World::at(listener, settings).await, issuer, _process: process })
    }

    async fn token(&self, query: &str, resource: &str) -> String {
        let form =
            post_form(&format!("{}/token{query}", self.issuer)).basic_auth("robot", Some("robot"));
        let reply =
            form.body(format!("grant_type=client_credentials&resource=urn:{resource}")).send();
        let reply: Value =
            serde_json::from_str(&reply.await.unwrap().text().await.unwrap()).unwrap();
        reply["access_token"].as_str().unwrap_or_else(|| panic!("{reply}")).into()
    }

    async fn list(&self, token: &str) -> Result<Paged<Summary>, Error> {
        Client::new(&self.world.url, token).unwrap().list(&ListQuery::default()).await
    }
}

#[tokio::test]
async fn only_the_providers_own_tokens_for_this_registry_are_taken() {
    let Some(company) = Company::start().await else { return };
    let (world, good) = (&company.world, company.token("", "toolwright:RS256").await);
    let call = world.call(&world.publish(orders("1.0.0")).await);
    world.set_policy(json!({"access": [{"tools": ["orders.*"], "allow": ["group:people"]}]})).await;
    Client::new(&world.url, &good).unwrap().call(&call).await.unwrap();
    assert_eq!(world.provider.calls()[0].header("toolwright-labels"), "tenant=acme");
    let session = world.registry.authenticate(&good).await.unwrap();
    assert_eq!((session.principal(), session.role()), ("robot", Role::Developer));

    let other = company.token("", "other:RS256").await;
    let wrong = [
        company.token("?other", "toolwright:RS256").await,
        company.token("", "toolwright:HS256").await,
        // `{"alg":"none"}`.
        format!("eyJhbGciOiJub25lIn0.{}.", good.split('.').nth(1).unwrap()),
        format!("{}.{}", good.rsplit_once('.').unwrap().0, other.rsplit_once('.').unwrap().1),
        other,
    ];
    for token in wrong {
        refused(company.list(&token).await, Code::Unauthenticated);
    }

    http().get(format!("{}/rotate", company.issuer)).send().await.unwrap();
    let fresh = company.token("", "toolwright:RS256").await;
    company.list(&fresh).await.unwrap();
    refused(company.list(&good).await, Code::Unauthenticated);
    world.settings.clock.advance(DAY);
    says(&refused(company.list(&fresh).await, Code::Unauthenticated).message, &["expired"]);
}

#[tokio::test]
async fn the_gateway_and_the_pages_lead_to_the_provider() {
    let Some(Company { world, issuer, _process }) = Company::start().await else { return };
    let refusal = http().post(format!("{}/mcp", world.url)).send().await.unwrap();
    assert_eq!(refusal.status(), 401);
    let metadata =
        refusal.headers()["www-authenticate"].to_str().unwrap().split('"').nth(1).unwrap();
    let metadata = http().get(metadata).send().await.unwrap().text().await.unwrap();
    says(&metadata, &[&format!("[{issuer:?}]"), &format!("\"{}/mcp\"", world.url)]);

    // A browser's part: follow redirects, keep cookies, and fill in the provider's two forms.
    let (mut url, mut jar) = (format!("{}/sign-in/start?next=/tools", world.url), BTreeMap::new());
    let mut forms = ["prompt=login&login=ann&password=any", "prompt=consent"].into_iter();
    let signed_in = loop {
        let request = match url.contains("/interaction/") {
            true => post_form(&url).body(forms.next().unwrap()),
            false => http().get(&url),
        };
        let cookies = Vec::from_iter(jar.values().cloned()).join("; ");
        let reply = request.header("cookie", cookies).send().await.unwrap();
        assert!(reply.status().is_redirection(), "{url}: {}", reply.text().await.unwrap());
        if url.contains("/sign-in/callback?") {
            let elsewhere = http().get(&url).header("cookie", "toolwright-pending=other.").send();
            assert_eq!(elsewhere.await.unwrap().status(), 401);
            break reply;
        }
        for cookie in reply.headers().get_all("set-cookie") {
            let pair = cookie.to_str().unwrap().split(';').next().unwrap();
            jar.insert(pair.split('=').next().unwrap().to_owned(), pair.to_owned());
        }
        url = reply.url().join(reply.headers()["location"].to_str().unwrap()).unwrap().into();
    };
    says(signed_in.headers()["location"].to_str().unwrap(), &["/tools#"]);
    says(&Visit::after(&world, &signed_in).get("/").await, &["ann (developer)"]);
}
