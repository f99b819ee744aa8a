//! Real catalogs, and the providers' own types as the judge of all that the tests send.

use std::{
    env,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::Value;
use toolwright::{Catalog, Message, ToolSpec};
use toolwright_contract::{
    Validator, Verdict,
    dialect::{Dialect, Form, wire_name},
    listing,
};
use toolwright_models::{Anthropic, Model, OpenAi, Request};

use crate::{
    fixture::{BUDGET, Provider, all_of},
    script::{Protocol, done, say, search},
    server::{CAPTURE, Server},
};

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("this test needs {name}"))
}

fn read(set: &str, file: &str) -> String {
    std::fs::read_to_string(Path::new(&variable("TOOLWRIGHT_DATA")).join(set).join(file)).unwrap()
}

fn accepted(set: &str) -> Vec<ToolSpec> {
    let listings = listing::read(&read(set, "tools.jsonl"), set).unwrap();
    listings.into_iter().flat_map(|it| Verdict::of(it).accepted.tools().to_vec()).collect()
}

#[tokio::test]
#[ignore = "needs TOOLWRIGHT_DATA"]
async fn every_accepted_tool_can_be_sent() {
    for set in ["github-mcp", "livemcp", "mcpm"] {
        let (tools, messages) = (accepted(set), [Message::user("Go on.")]);
        let forms = tools.iter().map(|tool| Form::new(tool.model_schema(), Dialect::OpenAiStrict));
        let strict = forms
            .inspect(|form| drop(Validator::new(form.schema()).unwrap()))
            .filter(Form::is_strict);
        println!("{set}: {} of {} tools have a strict form", strict.count(), tools.len());
        let (eager, deferred) = (Catalog::new(tools.clone(), []), Catalog::new([], tools.clone()));
        for provider in Provider::all().filter(|it| it.streams) {
            let server = Server::start().await;
            server.will([done(), done()]);
            let model = provider.model(provider.endpoint(&server));
            model.respond(Request::new(&messages, &eager, BUDGET)).await.unwrap();
            assert_eq!(server.last().body["tools"].as_array().unwrap().len(), tools.len());
            if provider.protocol == Protocol::Anthropic {
                let model = Anthropic::new(provider.endpoint(&server), "m");
                model.respond(Request::new(&messages, &deferred, BUDGET)).await.unwrap();
                assert_eq!(server.last().body["tools"].as_array().unwrap().len(), tools.len() + 1);
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs TOOLWRIGHT_DATA"]
async fn every_accepted_tool_is_found_by_its_id_and_loaded_in_its_namespace() {
    for set in ["github-mcp", "livemcp", "mcpm"] {
        let (tools, messages) = (accepted(set), [Message::user("Go on.")]);
        let (catalog, server) = (Catalog::new([], tools.clone()), Server::start().await);
        server.will([say(tools.iter().map(|tool| search(&tool.id().to_string()))), done()]);
        let provider = Provider::of(Protocol::OpenAi).find(|it| !it.streams).unwrap();
        let mut request = Request::new(&messages, &catalog, BUDGET);
        request.max_hits = 1;
        provider.model(provider.endpoint(&server)).respond(request).await.unwrap();
        let body = server.last().body;
        let loaded = all_of("namespace", &body).into_iter().map(|it| it["name"].as_str().unwrap());
        assert!(loaded.eq(tools.iter().map(|tool| wire_name(tool.id()))), "{set}");
    }
}

#[tokio::test]
#[ignore = "needs TOOLWRIGHT_DATA"]
async fn a_request_after_one_search_is_98_percent_smaller() {
    let (tools, server) = (accepted("mcpm"), Server::start().await);
    let (eager, deferred) = (Catalog::new(tools.clone(), []), Catalog::new([], tools));
    let model = OpenAi::new(Provider::of(Protocol::OpenAi).next().unwrap().endpoint(&server), "m");
    server.will([done()]);
    model.respond(Request::new(&[Message::user("Go on.")], &eager, BUDGET)).await.unwrap();
    let (whole, mut sizes) = (server.last().text.len(), Vec::new());
    for line in read("livemcp", "queries.jsonl").lines() {
        let entry: Value = serde_json::from_str(line).unwrap();
        let query = entry["query"].as_str().unwrap();
        server.will([say([search(query)]), done()]);
        model.respond(Request::new(&[Message::user(query)], &deferred, BUDGET)).await.unwrap();
        sizes.push(server.last().text.len());
    }
    sizes.sort_unstable();
    let [median, largest] = [sizes[sizes.len() / 2], sizes[sizes.len() - 1]];
    let saved = 100.0 - 100.0 * median as f64 / whole as f64;
    println!(
        "eager {whole} bytes; after one search {median} (largest {largest}): {saved:.1}% smaller"
    );
    assert!(saved >= 98.0);
}

/// Runs every other test of this binary again, and checks each body that passed a server.
#[test]
#[ignore = "needs TOOLWRIGHT_DATA"]
fn all_requests_and_replies_pass_the_wire_checker() {
    let (python, checker) = (variable("TOOLWRIGHT_PYTHON"), variable("TOOLWRIGHT_CHECK_WIRE"));
    let folder = tempfile::tempdir().unwrap();
    let mut tests = Command::new(env::current_exe().unwrap());
    let tests =
        tests.args(["--include-ignored", "--skip", "wire_checker"]).env(CAPTURE, folder.path());
    assert!(tests.stdout(Stdio::null()).status().unwrap().success(), "another test fails");
    let files = std::fs::read_dir(&folder)
        .unwrap()
        .map(|it| it.unwrap().file_name().into_string().unwrap());
    let files: Vec<_> = files.collect();
    for protocol in ["openai", "anthropic", "chat"] {
        for kind in ["request", "response"].map(|side| format!("{protocol}-{side}")) {
            let bodies: Vec<_> = files.iter().filter(|name| name.starts_with(&kind)).collect();
            assert!(!bodies.is_empty(), "no {kind} was captured");
            let mut check = Command::new(&python);
            let output =
                check.arg(&checker).arg(&kind).args(&bodies).current_dir(&folder).output().unwrap();
            let report = String::from_utf8_lossy(&output.stdout);
            let faults: Vec<_> =
                report.lines().filter(|line| !line.starts_with("ok ")).take(40).collect();
            let stderr = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{kind}:\n{}\n{stderr}", faults.join("\n"));
            println!("{kind}: {} bodies pass", bodies.len());
        }
    }
}
