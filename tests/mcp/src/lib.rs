//! The real MCP peers that tests run against, and a server of ours on loopback.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    net::TcpListener,
    process::{Child, ChildStdout, Command},
};
use toolwright_mcp::Server;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/mcp.md")]
mod manual {}

const HERE: &str = env!("CARGO_MANIFEST_DIR");

/// What `variable` names, or else what `cargo xtask test` installed. Without either it says so and
/// gives none, or panics under `CI=true`.
fn peer(variable: &str, installed: &str) -> Option<String> {
    let installed = Path::new(HERE).join("../../target/peers").join(installed);
    let found = std::env::var(variable).ok();
    let found = found.or_else(|| installed.exists().then(|| installed.display().to_string()));
    if found.is_none() {
        let message = format!("{variable} is not set; run `cargo xtask test`");
        assert!(std::env::var("CI").as_deref() != Ok("true"), "{message}");
        // Not `eprintln!`, which a passing test's harness would hide.
        drop(writeln!(std::io::stderr(), "SKIPPED: {message}"));
    }
    found
}

/// The command that runs one of the npm peers' programs.
pub fn npm(program: &str) -> Option<[String; 2]> {
    let folder = peer("TOOLWRIGHT_MCP_NPM", "npm/node_modules/.bin")?;
    Some([peer("TOOLWRIGHT_NODE", "node/bin/node")?, format!("{folder}/{program}")])
}

/// The command that runs one of this crate's Python scripts.
pub fn python(script: &str) -> Option<[String; 2]> {
    let script = PathBuf::from_iter([HERE, "tests/python", script]).display().to_string();
    Some([peer("TOOLWRIGHT_MCP_PYTHON", "python-mcp/bin/python")?, script])
}

/// Serves on a free port, and gives the URL.
pub async fn serve(server: Server) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
    let url = format!("http://{}/mcp", listener.local_addr().expect("an address"));
    tokio::spawn(server.serve_http(listener, std::future::pending::<()>()));
    url
}

/// The official client's two ways to connect: with `initialize`, and without.
pub const MODES: [&str; 2] = ["legacy", "auto"];

/// The official Python client, in a process of its own.
pub struct OfficialClient {
    process: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl OfficialClient {
    /// `settings` has `mode`, and `url` and `token` or `command` and `env`. With `elicits`, the
    /// client can ask its user.
    pub fn connect(settings: Value) -> Option<Self> {
        let [python, script] = python("client.py")?;
        let mut command = Command::new(python);
        command.args([script, settings.to_string()]).kill_on_drop(true);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(process.stdout.take()?).lines();
        Some(Self { process, replies })
    }

    /// One step of `client.py`.
    pub async fn ask(&mut self, step: Value) -> Value {
        let input = self.process.stdin.as_mut().expect("a pipe");
        input.write_all(format!("{step}\n").as_bytes()).await.expect("the client runs");
        let reply = tokio::time::timeout(Duration::from_secs(60), self.replies.next_line()).await;
        serde_json::from_str(&reply.expect("a reply").unwrap().expect("the client runs")).unwrap()
    }

    /// The listed tools.
    pub async fn list(&mut self) -> Vec<Value> {
        serde_json::from_value(self.ask(json!({"do": "list"})).await["tools"].take()).unwrap()
    }

    /// The result, with the questions that were `asked`. The user declines them.
    pub async fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.ask(json!({"do": "call", "name": name, "arguments": arguments})).await
    }

    /// The same, but the user accepts.
    pub async fn call_approved(&mut self, name: &str, arguments: Value) -> Value {
        self.ask(json!({"do": "call", "name": name, "arguments": arguments, "accept": true})).await
    }
}

/// The code of a failed result.
pub fn code(result: &Value) -> &str {
    result["_meta"]["toolwright/error"]["code"].as_str().unwrap_or_else(|| panic!("{result}"))
}

/// Starts a Python server on a free port. Gives its URL, and the process, which ends when dropped.
pub async fn python_http(script: &str) -> Option<(String, tokio::process::Child)> {
    let [python, script] = python(script)?;
    let free = std::net::TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr());
    let (address, mut command) = (free.expect("a port"), tokio::process::Command::new(python));
    command.args([script, address.port().to_string()]).kill_on_drop(true);
    let server = command.spawn().expect("Python starts");
    registry_testkit::eventually("it listens", async || {
        std::net::TcpStream::connect(address).is_ok()
    })
    .await;
    Some((format!("http://{address}/mcp"), server))
}
