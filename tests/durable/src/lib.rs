//! A real Temporal dev server, and workers for it.

use std::{
    ffi::OsString,
    net::{TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    sync::LazyLock,
    time::Duration,
};

use toolwright::{Cancellation, Runtime, RuntimeBuilder};
use toolwright_temporal::Settings;

/// For workers that get killed: short, but long enough for one that is only busy.
pub const LOST_AFTER: Duration = Duration::from_secs(5);

/// The `temporal` program.
pub fn program() -> OsString {
    std::env::var_os("TOOLWRIGHT_TEMPORAL").unwrap_or("temporal".into())
}

/// A free port on loopback.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").and_then(|taken| taken.local_addr()).expect("a port").port()
}

/// The address of this process's server, which starts on first use and ends with the process.
pub fn address() -> &'static str {
    static SERVER: LazyLock<(String, Child)> = LazyLock::new(launch);
    &SERVER.0
}

fn launch() -> (String, Child) {
    let mut version = Command::new(program());
    if version.arg("--version").env("TEMPORAL_VERSION_CHECK_DISABLED", "1").output().is_err() {
        let missing = "\nTHE TESTS ON TEMPORAL DID NOT RUN: `temporal` is missing; `cargo xtask test` installs it\n";
        drop(std::io::Write::write_all(&mut std::io::stderr(), missing.as_bytes()));
        std::process::exit(std::env::var("CI").is_ok_and(|ci| ci == "true").into());
    }
    let port = free_port().to_string();
    // A static is never dropped, but the shell's input closes when this process ends.
    let server = Command::new("sh")
        .args(["-c", r#""$@" & read -r _; kill $!"#, "sh"])
        .arg(program())
        .args(["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", &port])
        .args(["--dynamic-config-value", "frontend.enableServerVersionCheck=false"])
        .env("TEMPORAL_VERSION_CHECK_DISABLED", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("the shell starts");
    let address = format!("127.0.0.1:{port}");
    let is_up = |_| {
        std::thread::sleep(Duration::from_millis(100));
        TcpStream::connect(&address).is_ok() && cli(&address, "workflow count").is_ok()
    };
    assert!((0..600).any(is_up), "the Temporal server did not start");
    (address, server)
}

/// What a `temporal` command prints, or why it fails.
pub fn cli(address: &str, arguments: &str) -> Result<String, String> {
    let mut command = Command::new(program());
    command.args(arguments.split(' ')).args(["--address", address]);
    let output = command
        .env("TEMPORAL_VERSION_CHECK_DISABLED", "1")
        .output()
        .map_err(|error| error.to_string())?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// A name for a task queue or a run that no other test has.
pub fn unique() -> String {
    uuid::Uuid::now_v7().to_string()
}

/// The settings for a task queue of this process's server.
pub fn settings(task_queue: &str) -> Settings {
    Settings::new(format!("http://{}", address()), task_queue)
}

/// A runtime on Temporal, with a worker that lasts as long as the caller's tokio runtime.
pub async fn with_worker(builder: RuntimeBuilder, settings: Settings) -> Runtime {
    struct StopOnDrop(Cancellation);
    impl Drop for StopOnDrop {
        fn drop(&mut self) {
            self.0.cancel();
        }
    }
    let temporal = settings.clone().connect().await.expect("the client connects");
    let (runtime, stop) =
        (builder.engine(temporal).build().expect("a runtime"), Cancellation::new());
    let (served, guard) = (runtime.clone(), StopOnDrop(stop.clone()));
    tokio::spawn(async move { (std::future::pending::<()>().await, guard) });
    std::thread::spawn(move || {
        let work = async { settings.connect().await?.work(&served, stop).await };
        tokio::runtime::Runtime::new().expect("threads").block_on(work).expect("the worker runs");
    });
    runtime
}
