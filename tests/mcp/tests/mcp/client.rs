//! Pages, drift, credentials and dying servers.

use std::{
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use example_app::{Folder, generated::files};
use registry_testkit::eventually;
use serde_json::{Value, json};
use test_mcp::{python, python_http, serve};
use toolwright::{
    Agent, ErrorCode, Labels, Limits, Ran, RunErrorKind, Runtime, ScriptedPlanner, Service, ToolId,
    Use,
};
use toolwright_mcp::{Client, Endpoint, Error, Server};

use crate::call;

fn old_server() -> Option<Endpoint> {
    python("old_server.py").map(|[python, script]| Endpoint::command(python, [script]))
}

async fn connect(endpoint: Endpoint) -> (Client, Service) {
    let client = Client::new(endpoint);
    let service = client.connect(&client.import("peer").await.unwrap().accepted).await.unwrap();
    (client, service)
}

async fn who(service: &Service) -> Value {
    let result = call(service, "who", json!({})).await.unwrap();
    serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap()
}

async fn are_gone(facts: &Value) {
    for process in facts["processes"].as_array().unwrap() {
        let is_gone = async || {
            let ps = Command::new("ps").args(["-o", "stat=", "-p", &process.to_string()]).output();
            matches!(ps.unwrap().stdout.trim_ascii().first(), None | Some(b'Z'))
        };
        eventually("the process is gone", is_gone).await;
    }
}

#[tokio::test]
async fn import_follows_every_page_and_keeps_no_secret() {
    let Some(endpoint) = old_server() else { return };
    let endpoint = endpoint.env("SERVER_KEY", "s3cret");
    let client = Client::new(endpoint.clone());
    let verdict = client.import("old").await.unwrap();
    let names: Vec<_> = verdict.accepted.tools().iter().map(|tool| tool.id().name()).collect();
    assert_eq!(names, ["who", "change", "crash", "greet"]);
    assert_eq!(verdict.problems[0].tool.as_deref(), Some("broken"));
    assert_eq!(who(&client.connect(&verdict.accepted).await.unwrap()).await["key"], "s3cret");
    let shown = format!("{client:?} {}", verdict.accepted.to_contract().to_json());
    assert!(!shown.contains("s3cret"), "{shown}");
    client.close().await;

    let endless = Client::new(endpoint.env("ENDLESS", "1"));
    assert!(endless.import("old").await.unwrap_err().to_string().contains("do not end"));
    endless.close().await;
}

#[tokio::test]
async fn an_announced_drift_stops_only_the_calls_that_it_bears_on() {
    let Some(endpoint) = old_server() else { return };
    let (client, service) = connect(endpoint).await;
    call(&service, "greet", json!({})).await.unwrap();
    call(&service, "change", json!({})).await.unwrap();
    let greet = || call(&service, "greet", json!({}));
    eventually("the notice arrives", async || greet().await.is_err()).await;
    let error = greet().await.unwrap_err();
    assert_eq!((error.code, error.ran), (ErrorCode::CallNotAdmitted, Ran::No));
    assert!(error.message.contains("`name` is now required"), "{error}");
    call(&service, "greet", json!({"name": "Ada"})).await.unwrap();
    assert_eq!(client.findings(service.spec()).await.unwrap().len(), 1);
    who(&service).await;
    client.close().await;
}

#[tokio::test]
async fn a_run_does_not_go_on_after_a_call_in_doubt_whose_hint_was_withdrawn() {
    let Some([python, script]) = python("rich_server.py") else { return };
    let plain = Endpoint::command(python, [script]);
    let [hinted, withdrawn] = [plain.clone().env("HINTED", "1"), plain].map(Client::new);
    let snapshot = hinted.import("shop").await.unwrap().accepted;
    let run = async |client: &Client| {
        let slow = json!({"item": "tea", "pause": 30});
        let planner = ScriptedPlanner::new().call(ToolId::new("shop", "add"), slow).answer("Done.");
        let (mut builder, mut limits) = (Runtime::builder(), Limits::default());
        limits.tool_timeout = Duration::from_secs(2);
        let service = client.connect(&snapshot).await.unwrap();
        builder.register(Agent::new("a").uses(Use::toolset("shop")), planner, [service]).unwrap();
        let outcome = builder.build().unwrap().run("a", "Go.").limits(limits).await;
        client.close().await;
        outcome
    };
    run(&hinted).await.unwrap();
    let stopped = run(&withdrawn).await.unwrap_err();
    assert!(matches!(stopped.kind, RunErrorKind::OutcomeUnknown { .. }), "{stopped}");
}

#[tokio::test]
async fn a_dead_child_fails_its_call_and_is_replaced_without_orphans() {
    let Some(endpoint) = old_server() else { return };
    let (client, service) = connect(endpoint).await;
    let first = who(&service).await;
    let error = call(&service, "crash", json!({})).await.unwrap_err();
    assert_eq!((error.code, error.ran), (ErrorCode::OutcomeUnknown, Ran::Unknown));
    let second = who(&service).await;
    assert_ne!(first, second);
    drop((client, service));
    are_gone(&first).await;
    are_gone(&second).await;
}

#[tokio::test]
async fn a_dropped_connection_is_told_and_the_next_one_is_checked_for_drift() {
    let Some(command) = python("http_server.py") else { return };
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let start = async |numbers: &str| {
        let mut server = tokio::process::Command::new(&command[0]);
        server.args([&command[1], &address.port().to_string(), numbers]).kill_on_drop(true);
        let server = server.spawn().unwrap();
        eventually("it listens", async || std::net::TcpStream::connect(address).is_ok()).await;
        server
    };
    let mut server = start("int").await;
    let (_, service) = connect(Endpoint::url(format!("http://{address}/mcp?key=s3cret"))).await;
    let add = || call(&service, "add", json!({"a": 2, "b": 3}));
    assert_eq!(add().await.unwrap(), json!({"result": 5}));

    assert_eq!(call(&service, "crash", json!({})).await.unwrap_err().ran, Ran::Unknown);
    server.wait().await.unwrap();
    let down = add().await.unwrap_err();
    assert_eq!((down.code, down.ran), (ErrorCode::Unavailable, Ran::No), "{down}");
    assert!(!format!("{down:?}").contains("s3cret"));

    let _server = start("str").await;
    assert_eq!(add().await.unwrap_err().code, ErrorCode::CallNotAdmitted);
}

#[tokio::test]
async fn a_call_that_may_have_started_is_sent_once_and_nonsense_is_no_success() {
    let Some((url, _server)) = python_http("curt_server.py").await else { return };
    let (_, service) = connect(Endpoint::url(url)).await;
    for status in [408, 409, 499, 504] {
        let error = call(&service, "act", json!({"status": status})).await.unwrap_err();
        assert_eq!((error.code, error.ran), (ErrorCode::OutcomeUnknown, Ran::Unknown), "{status}");
    }
    for code in [-32602, -32001, 408] {
        let error = json!({"error": {"code": code, "message": "no good"}});
        let error = call(&service, "act", error).await.unwrap_err();
        assert_eq!((error.code, error.ran), (ErrorCode::OutcomeUnknown, Ran::Unknown), "{code}");
        assert!(error.message.contains("no good"), "{error}");
    }
    assert_eq!(call(&service, "act", json!({})).await.unwrap()["structuredContent"]["calls"], 8);
    for result in [json!([1]), json!("failed")] {
        let error = call(&service, "act", json!({"result": result})).await.unwrap_err();
        assert_eq!((error.code, error.ran), (ErrorCode::ContractViolation, Ran::Yes));
    }
}

#[tokio::test]
async fn a_401_is_told_plainly_or_mended_by_a_refresh() {
    let valid = Arc::new(AtomicUsize::new(1));
    let (checked, issued) = (valid.clone(), valid.clone());
    let server =
        Server::new(files::service(Folder("tests".into())).unwrap()).bearer(move |token| {
            std::future::ready((token == checked.load(SeqCst).to_string()).then(Labels::new))
        });
    let endpoint = Endpoint::url(serve(server).await);
    let wrong = Client::new(endpoint.clone().header("Authorization", "Bearer s3cret"));
    let error = wrong.import("files").await.unwrap_err();
    assert!(matches!(error, Error::Unauthorized), "{error}");
    assert!(!format!("{wrong:?} {error:?}").contains("s3cret"));

    let refreshes = Arc::new(AtomicUsize::new(0));
    let counted = refreshes.clone();
    let (_, service) = connect(endpoint.refreshed_headers(move || {
        counted.fetch_add(1, SeqCst);
        let header = ("Authorization".into(), format!("Bearer {}", issued.load(SeqCst)));
        std::future::ready(Ok(vec![header]))
    }))
    .await;
    valid.store(2, SeqCst);
    let count = call(&service, "count_lines", json!({"extension": "py"})).await.unwrap();
    assert_eq!((count["files"].as_u64(), refreshes.load(SeqCst)), (Some(5), 2));
}

#[tokio::test]
async fn an_unusable_endpoint_says_why() {
    let url = serve(Server::new(files::service(Folder(".".into())).unwrap())).await;
    let cases = [
        (Endpoint::command("no-such-mcp-server", [""; 0]), "cannot start `no-such-mcp-server`"),
        (Endpoint::command("true", [""; 0]), "exited or closed"),
        (Endpoint::command("true", [""; 0]).header("a", "b"), "takes no headers"),
        (Endpoint::url("localhost:1"), "URL is not valid"),
        (Endpoint::url(format!("{url}/elsewhere")), "HTTP 404"),
        (Endpoint::url(&url).header("key", "a\nb"), "line break"),
        (Endpoint::url(&url).header("Origin", "http://site.example"), "403"),
    ];
    for (endpoint, cause) in cases {
        let error = Client::new(endpoint).import("peer").await.unwrap_err();
        assert!(error.to_string().contains(cause) && error.ran() == Ran::No, "{cause}: {error}");
    }
}
