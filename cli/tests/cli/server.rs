//! `toolwright serve` as a process of its own.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use registry_testkit::Provider;
use serde_json::Value;
use toolwright_client::{
    Client,
    api::{Instance, Kind, Publish, Runner},
};

use crate::Ran;

pub struct Server {
    pub process: Child,
    pub url: String,
    pub token: String,
    folder: PathBuf,
}

impl Server {
    /// Starts one in `folder`, on a free port.
    pub fn start(folder: &Path, args: &[&str]) -> Self {
        Self::start_with(folder, args, &[])
    }

    pub fn start_with(folder: &Path, args: &[&str], variables: &[(&str, &str)]) -> Self {
        let log = File::options().create(true).append(true).open(folder.join("log")).unwrap();
        let mut command = command(folder);
        command
            .args(["serve", "--listen", "127.0.0.1:0"])
            .args(args)
            .envs(variables.iter().copied());
        command.envs(args.contains(&"--redis").then(|| ("TOOLWRIGHT_KEY", "k".repeat(32))));
        let mut process = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let places = ["admin.token", "toolwright-data/admin.token", "data/admin.token"];
        let token = places.iter().find_map(|place| fs::read_to_string(folder.join(place)).ok());
        let (url, token) = (String::new(), token.unwrap_or_default());
        let mut server = Self { process, url, token, folder: folder.into() };
        let line = line.unwrap_or_else(|| panic!("{:?}", fs::read_to_string(folder.join("log"))));
        server.url = line.unwrap().strip_prefix("listening on ").unwrap().into();
        server
    }

    pub fn client(&self) -> Client {
        Client::new(&self.url, &self.token).unwrap()
    }

    /// Runs a command against it. Arguments are split at spaces.
    pub fn run_as(&self, token: &str, line: &str) -> Ran {
        let mut command = command(&self.folder);
        command.env("TOOLWRIGHT_URL", &self.url).env("TOOLWRIGHT_TOKEN", token);
        let output = command.env("SHOP_KEY", "provider-secret").args(line.split(' ')).output();
        output.unwrap().into()
    }

    /// Starts a command against it, and waits for its first line.
    pub async fn keep_running(&self, args: &[&str]) -> (tokio::process::Child, String) {
        let mut command = tokio::process::Command::from(command(&self.folder));
        command.env("TOOLWRIGHT_URL", &self.url).env("TOOLWRIGHT_TOKEN", &self.token);
        let mut child =
            command.args(args).stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
        let (mut output, mut line) =
            (tokio::io::BufReader::new(child.stdout.take().unwrap()), String::new());
        tokio::io::AsyncBufReadExt::read_line(&mut output, &mut line).await.unwrap();
        (child, line)
    }

    pub fn run(&self, line: &str) -> Ran {
        self.run_as(&self.token, line)
    }

    /// The status and the whole reply of a `GET` as the admin.
    pub fn get(&self, path: &str) -> (u16, String) {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("http://")).unwrap();
        let token = self.token.trim();
        write!(stream, "GET {path} HTTP/1.0\r\nAuthorization: Bearer {token}\r\n\r\n").unwrap();
        let reply = std::io::read_to_string(stream).unwrap();
        (reply.split(' ').nth(1).unwrap().parse().unwrap(), reply)
    }

    /// Each line of its log, which must be JSON.
    pub fn log(&self) -> Vec<Value> {
        let log = fs::read_to_string(self.folder.join("log")).unwrap();
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// `kill -9`.
impl Drop for Server {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

fn command(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_toolwright"));
    command.current_dir(folder).env_remove("TOOLWRIGHT_ADMIN_TOKEN").env_remove("TOOLWRIGHT_CA");
    command.env("TOOLWRIGHT_HOME", folder).env_remove("TOOLWRIGHT_KEY");
    command.stdin(Stdio::null());
    command
}

pub fn served_by(provider: &Provider, contract: Value) -> Publish {
    Publish::new(contract, Runner::new(Kind::Http, [Instance::new(&provider.url)]))
}
