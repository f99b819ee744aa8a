use std::{
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    path::PathBuf,
    process::{Child, Command, Stdio},
    time::Duration,
};

use tempfile::TempDir;

/// A `redis-server` of one's own, at full durability. Dropping it kills it.
pub struct RedisServer {
    process: Child,
    port: u16,
    folder: TempDir,
}

fn program() -> PathBuf {
    std::env::var_os("TOOLWRIGHT_REDIS").unwrap_or("redis-server".into()).into()
}

impl RedisServer {
    /// Starts the program that `TOOLWRIGHT_REDIS` names, or else the one on `PATH`. Without one it
    /// says so and gives none, or panics under `CI=true`.
    pub fn start() -> Option<Self> {
        if let Err(cause) = Command::new(program()).arg("--version").output() {
            let message = format!("no redis-server ({cause}); install it, or set TOOLWRIGHT_REDIS");
            assert!(std::env::var("CI").as_deref() != Ok("true"), "{message}");
            // Not `eprintln!`, which a passing test's harness would hide.
            drop(writeln!(std::io::stderr(), "SKIPPED on Redis: {message}"));
            return None;
        }
        // Another test may take the port between its choice and its use.
        let started = (0..5).find_map(|_| {
            let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
            let folder = tempfile::tempdir().unwrap();
            launch(port, &folder).map(|process| Self { process, port, folder })
        });
        Some(started.expect("redis-server starts"))
    }

    /// Its URL.
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// Sends an inline command, and gives the first line of the reply.
    pub fn command(&self, command: &str) -> String {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.write_all(format!("{command}\r\n").as_bytes()).unwrap();
        BufReader::new(stream).lines().next().unwrap().unwrap()
    }

    /// Where its files are.
    pub fn folder(&self) -> &std::path::Path {
        self.folder.path()
    }

    /// Whether it is writing its append-only file anew, or is about to.
    pub fn is_rewriting(&self) -> bool {
        let info = "return redis.call('INFO', 'persistence'):find('aof_rewrite_[a-z_]*:1') or 0";
        self.command(&format!("EVAL {info:?} 0")) != ":0"
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }

    /// Starts it again, on its port and its files.
    pub fn restart(&mut self) {
        self.kill();
        self.process = launch(self.port, &self.folder).expect("redis-server starts again");
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.kill();
    }
}

fn launch(port: u16, folder: &TempDir) -> Option<Child> {
    let log = folder.path().join("log");
    std::fs::write(&log, "").unwrap();
    let mut process = Command::new(program())
        .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""])
        .args(["--appendonly", "yes", "--appendfsync", "always", "--logfile", "log"])
        // So that a test can look for a text in its files.
        .args(["--rdbcompression", "no"])
        .current_dir(folder)
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    while process.try_wait().unwrap().is_none() {
        if std::fs::read_to_string(&log).unwrap().to_lowercase().contains("ready to accept") {
            return Some(process);
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    None
}
