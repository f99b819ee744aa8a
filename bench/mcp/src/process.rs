//! A server in a process of its own, on loopback.

use std::{
    fs::{self, File},
    net::{TcpListener, TcpStream},
    path::Path,
    process::{Child, Command},
    time::{Duration, Instant},
};

use crate::Result;

const START_TIMEOUT: Duration = Duration::from_secs(180);
const TICK: Duration = Duration::from_millis(10);

pub struct Process {
    child: Child,
    pub url: String,
}

impl Process {
    /// Runs the command that `on_port` gives, in `folder`, and waits until it listens.
    pub async fn start(folder: &Path, on_port: impl FnOnce(&str) -> Command) -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let port = address.port().to_string();
        let path = folder.join(format!("{port}.log"));
        let (mut command, log) = (on_port(&port), File::create(&path)?);
        let child = command.current_dir(folder).stdout(log.try_clone()?).stderr(log).spawn()?;
        let (mut process, start) =
            (Self { child, url: format!("http://{address}") }, Instant::now());
        while TcpStream::connect(address).is_err() {
            if process.child.try_wait()?.is_some() || start.elapsed() > START_TIMEOUT {
                eprintln!("{}", fs::read_to_string(path)?);
                return Err("it did not start; its log is above".into());
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(process)
    }

    /// Its processor time so far, which other work on the machine hardly changes.
    pub fn processor_time(&self) -> Option<Duration> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id())).ok()?;
        let user_and_system = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
        let ticks: Option<u32> = user_and_system.map(|ticks| ticks.parse::<u32>().ok()).sum();
        Some(TICK * ticks?)
    }

    pub fn peak_memory(&self) -> String {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()));
        let status = status.unwrap_or_default();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        match line.and_then(|line| line.trim_end_matches("kB").trim().parse::<u64>().ok()) {
            Some(kib) => format!("{} MB", kib * 1024 / 1_000_000),
            None => "not measured here".into(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        drop(self.child.kill().and_then(|()| self.child.wait()));
    }
}
