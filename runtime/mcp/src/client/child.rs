//! A server that runs as a child process, in a process group that ends with it.

use std::{ffi::OsString, io, process::Stdio, time::Duration};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use rmcp::{
    RoleClient,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
    transport::{Transport, async_rw::AsyncRwTransport},
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::{sleep, timeout},
};

use crate::exact;

/// Where a machine keeps its own authorities. Without them, `npx` and `uvx` hang behind a company's proxy.
const AUTHORITIES: [&str; 4] =
    ["NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"];

/// What a program needs in order to run at all, as in MCP's official SDKs. Any other variable may be
/// a secret.
#[cfg(not(windows))]
const INHERITED: &[&str] =
    &["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];
#[cfg(windows)]
const INHERITED: &[&str] = &[
    "APPDATA",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATH",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "USERNAME",
    "USERPROFILE",
];

/// How long the group gets after its input is closed, and again after `SIGTERM`.
const PATIENCE: Duration = Duration::from_secs(3);

type Pipes = AsyncRwTransport<
    RoleClient,
    Box<dyn AsyncRead + Send + Unpin>,
    Box<dyn AsyncWrite + Send + Unpin>,
>;

pub(super) struct Child {
    pipes: Pipes,
    /// None once it has ended.
    process: Option<Box<dyn ChildWrapper>>,
    _watchdog: Option<tokio::process::Child>,
}

impl Child {
    pub fn spawn(
        program: &OsString,
        arguments: &[OsString],
        given: &[(OsString, OsString)],
        folder: Option<&std::path::Path>,
    ) -> io::Result<Self> {
        let inherited = INHERITED
            .iter()
            .chain(&AUTHORITIES)
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        // Windows finds only an `.exe` by itself, and `npx` is a `.cmd` there.
        #[cfg(windows)]
        let program = which::which(program).map_or(program.clone(), OsString::from);
        let mut command = CommandWrap::with_new(program, |command| {
            command.args(arguments).env_clear().envs(inherited).envs(given.iter().cloned());
            folder.into_iter().for_each(|folder| _ = command.current_dir(folder));
            command.stdin(Stdio::piped()).stdout(Stdio::piped());
        });
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut process = command.spawn()?;
        let pipes = process.stdout().take().zip(process.stdin().take());
        let (from, to) = pipes.ok_or_else(|| io::Error::other("it has no pipes"))?;
        let (from, to) = exact::lines(from, to);
        let pipes =
            Pipes::new(Box::new(from), Box::new(to)).with_max_line_length(exact::MESSAGE_BYTES);
        Ok(Self { pipes, _watchdog: Group(process.id()).watchdog(), process: Some(process) })
    }
}

impl Transport<RoleClient> for Child {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.pipes.send(message)
    }

    fn receive(&mut self) -> impl Future<Output = Option<ServerJsonRpcMessage>> + Send {
        self.pipes.receive()
    }

    async fn close(&mut self) -> io::Result<()> {
        self.pipes.close().await?;
        let Some(process) = &mut self.process else { return Ok(()) };
        let group = Group(process.id());
        if !group.ends(process).await {
            group.terminate();
            if !group.ends(process).await {
                Box::into_pin(process.kill()).await?;
            }
        }
        self.process = None;
        Ok(())
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.process.iter_mut().for_each(|process| drop(process.start_kill()));
    }
}

/// By its leader's id.
struct Group(Option<u32>);

impl Group {
    async fn ends(&self, leader: &mut Box<dyn ChildWrapper>) -> bool {
        let ending = async {
            drop(leader.wait().await);
            while self.has_members() {
                sleep(Duration::from_millis(20)).await;
            }
        };
        timeout(PATIENCE, ending).await.is_ok()
    }
}

#[cfg(unix)]
impl Group {
    fn id(&self) -> Option<rustix::process::Pid> {
        rustix::process::Pid::from_raw(self.0?.try_into().ok()?)
    }

    fn has_members(&self) -> bool {
        self.id().is_some_and(|id| rustix::process::test_kill_process_group(id).is_ok())
    }

    /// Ends the group if this process is killed, which closes the watchdog's input.
    fn watchdog(&self) -> Option<tokio::process::Child> {
        let script = r#"read -r _; kill -s TERM -- "-$0" && sleep 2 && kill -s KILL -- "-$0""#;
        let mut watchdog = tokio::process::Command::new("/bin/sh");
        watchdog.args(["-c", script, &self.0?.to_string()]).process_group(0).kill_on_drop(true);
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()
    }

    fn terminate(&self) {
        // It fails only if the group has just ended.
        self.id().map(|id| rustix::process::kill_process_group(id, rustix::process::Signal::TERM));
    }
}

/// Waiting for a job object waits for all that is in it, and there is no gentle signal.
#[cfg(not(unix))]
impl Group {
    fn has_members(&self) -> bool {
        false
    }

    fn watchdog(&self) -> Option<tokio::process::Child> {
        None
    }

    fn terminate(&self) {}
}
