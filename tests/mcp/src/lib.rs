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
pub fn peer(variable: &str, installed: &str) -> Option<String> {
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
    // Two releases of a server have one name in `.bin`, so servers are found by their package.
    let entry = match program.strip_prefix("mcp-") {
        Some(server) => format!("../@modelcontextprotocol/{server}/dist/index.js"),
        None if program.starts_with("old-") => format!("../{program}/dist/index.js"),
        None => program.into(),
    };
    let folder = peer("TOOLWRIGHT_MCP_NPM", "npm/node_modules/.bin")?;
    Some([peer("TOOLWRIGHT_NODE", "conda/bin/node")?, format!("{folder}/{entry}")])
}

/// The command that runs a reference server, in today's release or in an older one.
pub fn reference(name: &str, is_old: bool) -> Option<Vec<String>> {
    let python = match (name, is_old) {
        ("git" | "time", true) => {
            peer("TOOLWRIGHT_OLD_MCP_PYTHON", "python-old-servers/bin/python")?
        }
        ("git" | "time", false) => peer("TOOLWRIGHT_MCP_PYTHON", "python-mcp/bin/python")?,
        (_, true) => return Some(npm(&format!("old-{name}"))?.into()),
        (_, false) => return Some(npm(&format!("mcp-server-{name}"))?.into()),
    };
    Some(vec![python, "-m".into(), format!("mcp_server_{name}")])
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
        Self::start([python, script, settings.to_string()])
    }

    /// The official TypeScript client, over stdio. `settings` has `command` and `env`.
    pub fn connect_typescript(settings: Value) -> Option<Self> {
        let ([node, modules], script) = (npm("..")?, format!("{HERE}/tests/node/client.cjs"));
        Self::start([node, script, modules, settings.to_string()])
    }

    fn start<const N: usize>(line: [String; N]) -> Option<Self> {
        let mut command = Command::new(line.first()?);
        command.args(&line[1..]).kill_on_drop(true);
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
