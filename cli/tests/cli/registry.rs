//! The commands that talk to a registry.

use std::fs;

use registry_testkit::{Provider, orders, tool, toolset};
use serde_json::{Value, json};

use crate::{Ran, server::Server, toolwright};

#[track_caller]
fn done(ran: Ran) -> Ran {
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    ran
}

#[track_caller]
fn code(ran: Ran) -> Value {
    assert_eq!(ran.status, 1, "{}", ran.stderr);
    ran.json()["error"]["code"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_toolset_lives_from_publish_to_offline() {
    let (folder, provider) = (tempfile::tempdir().unwrap(), Provider::start().await);
    let server = Server::start(folder.path(), &[]);
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    let shop = done(server.run("token create shop --role developer")).stdout;
    let bot = done(server.run("token create bot --role agent")).stdout;
    let publish = format!(
        "publish orders.json --http {} --health /up --header X-Key=env:SHOP_KEY",
        provider.url
    );
    let mut contract = orders("1.0.0");
    contract["tools"][0]["description"] = "An order's state.\u{1b}[2J".into();
    write("orders.json", format!("\u{feff}{contract:#}"));
    assert_eq!(code(server.run_as(&bot, &format!("{publish} --json"))), "forbidden");
    assert_eq!(done(server.run_as(&shop, &publish)).stdout, "published orders@1.0.0\n");
    assert_eq!(done(server.run_as(&shop, &publish)).stdout, "unchanged orders@1.0.0\n");

    let is_healthy =
        async || done(server.run_as(&bot, "show orders --json")).json()["health"] == "healthy";
    registry_testkit::eventually("it is healthy", is_healthy).await;
    let shown = done(server.run_as(&bot, "show orders@1.0.0 --json")).json();
    assert_eq!(shown["fingerprint"], server.run("check orders.json --json").json()["fingerprint"]);
    assert_eq!(
        (&shown["status"], &shown["tools"][0]["name"]),
        (&json!("active"), &json!("status"))
    );
    assert!(done(server.run_as(&bot, "list")).stdout.contains("orders@1.0.0  active  healthy"));
    write("policy.json", json!({"vocabulary": {"订单": "order"}}).to_string());
    done(server.run("policy policy.json"));
    let found = done(server.run_as(&bot, "discover 查询订单状态")).stdout;
    assert!(found.contains("order.query.status") && !found.contains('\u{1b}'), "{found}");

    let call = r#"call orders.status {"id":"A"} --json"#;
    assert_eq!(done(server.run_as(&bot, call)).json(), json!({"state": "shipped"}));
    assert_eq!(provider.calls()[0].header("x-key"), "provider-secret");
    assert_eq!(code(server.run_as(&bot, "call orders.status {} --json")), "invalid_arguments");
    assert_eq!(code(server.run_as(&bot, "call orders.status { --json")), "invalid_arguments");
    done(server.run_as(&bot, &format!("{call} --dry-run")));
    assert_eq!(provider.calls().len(), 1);
    let metrics = server.get("/metrics").1;
    assert!(
        metrics.contains(r#"toolwright_calls_total{outcome="ok",toolset="orders"} 1"#),
        "{metrics}"
    );

    contract["tools"][0]["inputSchema"]["properties"]["id"]["minLength"] = 5.into();
    write("orders.json", contract.to_string());
    let refused = server.run_as(&shop, &format!("{publish} --version 1.1.0"));
    assert!(refused.status == 1 && refused.stderr.contains(r#"| {"id":"#), "{}", refused.stderr);
    done(server.run_as(&shop, &format!("{publish} --version 2.0.0 --deprecate 1.0.0")));
    assert!(
        done(server.run_as(&bot, &format!("{call} --version 1.0.0"))).stderr.contains("deprecated")
    );
    done(server.run_as(&shop, "deprecate orders@1.0.0 --at 2999-01-31"));
    assert!(
        done(server.run_as(&bot, "sunsets"))
            .stdout
            .contains("2999-01-31T00:00:00.000Z  orders@1.0.0")
    );
    assert!(server.run("offline orders@1.0.0").stderr.contains("add --yes"));
    assert!(done(server.run("offline orders@1.0.0 --yes")).stdout.contains("bot        2"));
    assert_eq!(code(server.run_as(&bot, &format!("{call} --version 1.0.0"))), "call_not_admitted");

    let tokens = done(server.run("token list --json")).json();
    done(server.run(&format!("token revoke {}", tokens[2]["id"].as_str().unwrap())));
    assert_eq!(code(server.run_as(&bot, "list --json")), "unauthenticated");
    assert!(done(server.run("audit")).stdout.contains("shop  published  orders@2.0.0"));
    let log = json!(server.log()).to_string();
    assert!(
        log.contains("orders@2.0.0") && !log.contains("provider-secret") && !log.contains("tw_")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_prerelease_is_overwritten_and_a_confirmation_is_not_assumed() {
    let (folder, provider) = (tempfile::tempdir().unwrap(), Provider::start().await);
    let server = Server::start(folder.path(), &[]);
    let mut delete = tool("delete", "order.delete.item");
    fs::write(folder.path().join("a.json"), toolset("t", "1.0.0-rc", [delete.clone()]).to_string())
        .unwrap();
    delete["confirmation"] = json!({});
    fs::write(folder.path().join("b.jsonl"), delete.to_string()).unwrap();
    done(server.run(&format!("publish a.json --http {}", provider.url)));
    let again = format!("publish b.jsonl --name t --version 1.0.0-rc --http {}", provider.url);
    assert_eq!(code(server.run(&format!("{again} --replace stale --json"))), "admission_conflict");
    assert_eq!(done(server.run(&again)).stdout, "replaced t@1.0.0-rc\n");
    assert_eq!(code(server.run(r#"call t.delete {"id":""} --json"#)), "approval_required");
    done(server.run(r#"call t.delete {"id":""} --yes"#));
    assert_eq!(provider.calls().len(), 1);

    let literal = format!("{again} --header X-Key=hunter2");
    for misuse in
        ["publish a.json --version 9.0.0", "offline t", "token create x --role root", &literal]
    {
        let ran = server.run(misuse);
        assert!(ran.status == 2 && !ran.stderr.contains("hunter2"), "{misuse}");
    }
}

#[test]
fn it_serves_tls_as_its_settings_file_says() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("etc")).unwrap();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
    let settings = "\u{feff}data = '../data'\r\ntls-cert = 'cert.pem'\r\ntls-key = 'key.pem'\r\n";
    for (name, text) in [
        ("cert.pem", made.cert.pem()),
        ("key.pem", made.signing_key.serialize_pem()),
        ("registry.toml", settings.into()),
    ] {
        fs::write(folder.path().join("etc").join(name), text).unwrap();
    }
    let server = Server::start(folder.path(), &["--config", "etc/registry.toml"]);
    assert!(server.url.starts_with("https://"));
    assert_eq!(done(server.run("list --ca etc/cert.pem")).stdout, "none\n");
    assert!(server.run("list").stderr.contains("certificate"));
    #[cfg(unix)]
    for file in ["data/admin.token", "data/registry.sqlite"] {
        let permissions = fs::metadata(folder.path().join(file)).unwrap().permissions();
        assert_eq!(std::os::unix::fs::PermissionsExt::mode(&permissions) & 0o077, 0);
    }
}

#[test]
fn a_faulty_settings_file_is_refused_with_its_line() {
    for (text, expected) in [
        ("\nalow = []", "line 2: unknown field `alow`"),
        ("call-timeout = '30'", "not a valid duration"),
        ("redis = redis://:hunter2@localhost", "line 1"),
        ("data = 'a'\nredis = 'b'", "keep one"),
        ("allow = ['http://api']", "not a host or a range"),
    ] {
        let ran = toolwright(&["serve", "--config", "a.toml", "--dry-run"], &[("a.toml", text)]);
        assert!(ran.status != 0 && ran.stderr.contains(expected), "{}", ran.stderr);
        assert!(!ran.stderr.contains("hunter2"));
    }
}

#[test]
fn only_idempotent_tools_are_published_as_direct() {
    let folder = tempfile::tempdir().unwrap();
    let (server, mut contract) =
        (Server::start(folder.path(), &[]), registry_testkit::orders("1.0.0"));
    let url = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (is_idempotent, status) in [(false, 1), (true, 0)] {
        contract["tools"][0]["annotations"] = serde_json::json!({"idempotentHint": is_idempotent});
        std::fs::write(folder.path().join("orders.json"), contract.to_string()).unwrap();
        let ran = server.run(&format!("publish orders.json --http http://{url} --direct"));
        assert_eq!(ran.status, status, "{}", ran.stderr);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_recipe_for_a_provider_in_python_works() {
    use tokio::io::AsyncBufReadExt;
    let [page, program, contract] = [
        include_str!("../../../docs/recipes.md"),
        include_str!("../../../examples/python/stock.py"),
        include_str!("../../../examples/python/stock.json"),
    ];
    assert!(page.contains(program) && page.contains(contract));
    let Some(python) = test_mcp::peer("TOOLWRIGHT_MCP_PYTHON", "python-mcp/bin/python") else {
        return;
    };
    let mut command = tokio::process::Command::new(python);
    command.args(["-c", program]).envs([("PORT", "0"), ("STOCK_KEY", "provider-secret")]);
    let mut stock =
        command.stdout(std::process::Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut lines = tokio::io::BufReader::new(stock.stdout.take().unwrap()).lines();
    let (port, folder) = (lines.next_line().await.unwrap().unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("stock.json"), contract).unwrap();
    let registry = Server::start(folder.path(), &[]);
    done(registry.run(&format!(
        "publish stock.json --http http://127.0.0.1:{port} --health /up --header Authorization=env:SHOP_KEY"
    )));
    assert_eq!(done(registry.run(r#"call stock.level {"sku":"kettle"}"#)).json()["count"], 12);
    assert!(registry.run(r#"call stock.level {"sku":"mug"}"#).stderr.contains("no article has"));
}
