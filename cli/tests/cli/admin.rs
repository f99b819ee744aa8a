//! The commands of a platform team: policy, guards, the call log, edits, backups.

use std::fs;

use registry_testkit::{Provider, eventually, orders};
use serde_json::json;

use crate::server::Server;

#[tokio::test(flavor = "multi_thread")]
async fn a_team_restricts_audits_edits_and_restores() {
    let (folder, provider) = (tempfile::tempdir().unwrap(), Provider::start().await);
    let registry = Server::start(folder.path(), &[]);
    let write = |name: &str, value: serde_json::Value| {
        fs::write(folder.path().join(name), value.to_string()).unwrap()
    };
    let ok = |line: &str| {
        let ran = registry.run(line);
        assert_eq!(ran.status, 0, "{line}: {}", ran.stderr);
        ran
    };
    write("orders.json", orders("1.0.0"));
    ok(&format!("publish orders.json --http {} --health /up", provider.url));
    ok("publish --name orders --version 1.0.0 --header Authorization=env:SHOP_KEY");
    let health = || ok("show orders --json").json()["runner"]["instances"][0]["health"].take();
    assert!(health().is_string() && ok("audit").stdout.contains("header Authorization added"));
    ok("publish --name orders --version 1.0.0 --unset health");
    assert!(health().is_null());

    write(
        "policy.json",
        json!({"access": [{"tools": ["orders.*", "typo.*"], "allow": ["group:shop"]}]}),
    );
    assert!(ok("policy policy.json").stderr.contains("typo.*"));
    let [ann, bob] =
        ["ann --group shop --expires 7d", "bob"].map(|it| ok(&format!("token create {it}")).stdout);
    let call = r#"call orders.status {"id":"A-17"}"#;
    assert_eq!([&ann, &bob].map(|token| registry.run_as(token, call).status), [0, 1]);
    assert_eq!(registry.run_as(&ann, &format!("{call} --label tenant=other")).status, 1);
    assert!(ok("access bob orders.status").stdout.starts_with("denied"));
    let failed = || ok("calls --failed --principal bob --since 1d --json").json()["calls"].take();
    eventually("the refusal is logged", async || failed()[0]["tool"] == "orders.status").await;

    let mut narrower = orders("1.1.0");
    narrower["tools"][0]["inputSchema"]["properties"]["id"]["maxLength"] = 2.into();
    write("narrower.json", narrower);
    let preview = registry.run(&format!("publish narrower.json --http {} --dry-run", provider.url));
    assert!(preview.status == 1 && preview.stdout.contains("reaches ann"), "{}", preview.stdout);
    assert_eq!(registry.run("diff orders.json narrower.json --versions").status, 1);

    write("open.json", json!({}));
    assert!(registry.run("policy open.json").stderr.contains("--drop-guards"));
    ok("backup copy");
    ok("backup copy");
    assert!(registry.run("backup log").stderr.contains("is not a backup"));
    ok("policy open.json --drop-guards");
    ok("transfer orders ann");
    assert_eq!(registry.run("purge orders@1.0.0").status, 1);
    ok("purge orders@1.0.0 --yes");

    let key = "--key-file toolwright-data/registry.key";
    assert!(!fs::read_to_string(folder.path().join("copy")).unwrap().contains("provider-secret"));
    ok(&format!("restore copy --data restored {key}"));
    let keyless = registry.run("serve --data restored --listen nowhere");
    assert!(keyless.stderr.contains("headers is gone"), "{}", keyless.stderr);
    let restored =
        Server::start(folder.path(), &Vec::from_iter(format!("--data restored {key}").split(' ')));
    assert_eq!([&ann, &bob].map(|token| restored.run_as(token, call).status), [0, 1]);
    assert_eq!(provider.calls().pop().unwrap().header("authorization"), "provider-secret");
}

#[test]
fn an_empty_store_and_files_that_are_nearly_right_are_explained() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    fs::create_dir(folder.path().join("data")).unwrap();
    write("data/admin.token", toolwright_registry::new_secret().expose());
    let registry = Server::start(folder.path(), &["--data", "data"]);
    assert!(json!(registry.log()).to_string().contains("the store is empty"));
    write("policy.json", "// Open to all.\n{}");
    assert!(registry.run("policy policy.json").stderr.contains("without comments"));
    write("a.json", r#"{"formatVersion": "1", "name": "a", "tools": []}"#);
    let refusal = registry.run("check a.json").stderr;
    assert!(refusal.contains("formatVersion") && !refusal.contains("upgrade"), "{refusal}");
}

#[tokio::test]
async fn a_link_from_another_site_opens_the_page() {
    let folder = tempfile::tempdir().unwrap();
    let registry = Server::start(folder.path(), &[]);
    let http = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
    let (http, form) = (http.build().unwrap(), [("token", registry.token.trim()), ("next", "/")]);
    let signed = http.post(format!("{}/sign-in", registry.url)).form(&form).send().await.unwrap();
    let cookie = signed.headers()["set-cookie"].to_str().unwrap();
    // A browser sends such a cookie along a link, and not with another site's form.
    assert!(cookie.contains("SameSite=Lax"), "{cookie}");
    let link = http.get(format!("{}/tools", registry.url)).header("sec-fetch-site", "cross-site");
    let page = link.header("cookie", cookie.split(';').next().unwrap()).send().await.unwrap();
    assert!(page.text().await.unwrap().contains("Sign out"));
}
