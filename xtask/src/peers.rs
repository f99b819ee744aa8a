//! The programs that the tests run against. One that is not on the PATH is installed.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

struct Peer {
    program: &'static str,
    /// Tells the tests where it is.
    variable: &'static str,
    conda_package: Option<&'static str>,
    debian_package: Option<&'static str>,
}

const PEERS: [Peer; 3] = [
    Peer {
        program: "redis-server",
        variable: "TOOLWRIGHT_REDIS",
        conda_package: Some("redis-server"),
        debian_package: Some("redis-server"),
    },
    Peer {
        program: "temporal",
        variable: "TOOLWRIGHT_TEMPORAL",
        conda_package: Some("temporalio-cli"),
        debian_package: None,
    },
    Peer {
        program: "chromedriver",
        variable: "TOOLWRIGHT_CHROMEDRIVER",
        conda_package: None,
        debian_package: Some("chromium-driver"),
    },
];

/// Pinned packages, in a folder of their own under `target/peers`.
struct Packages {
    name: &'static str,
    variable: &'static str,
    folder: &'static str,
    /// What the variable names, inside the folder.
    entry: &'static str,
    pins: &'static [&'static str],
    /// A copy that is there already, and will do.
    on_machine: fn() -> Option<PathBuf>,
    install: fn(&Path, &[&str]) -> bool,
}

const PACKAGES: [Packages; 3] = [
    Packages {
        name: "Node.js 22",
        variable: "TOOLWRIGHT_NODE",
        folder: "node",
        entry: "bin/node",
        pins: &["nodejs=22"],
        on_machine: recent_node,
        install: |folder, pins| succeeds(micromamba(folder).args(pins)),
    },
    Packages {
        name: "the folder of MCP's reference servers and conformance suite",
        variable: "TOOLWRIGHT_MCP_NPM",
        folder: "npm",
        entry: "node_modules/.bin",
        pins: &[
            "@modelcontextprotocol/conformance@0.1.16",
            "@modelcontextprotocol/server-everything@2026.8.31",
            "@modelcontextprotocol/server-filesystem@2026.8.31",
        ],
        on_machine: || None,
        install: |folder, pins| {
            let folders = [folder.with_file_name("node").join("bin")].into_iter().chain(on_path());
            let mut npm = Command::new("npm");
            npm.env("PATH", std::env::join_paths(folders).unwrap_or_default());
            npm.args(["install", "--no-audit", "--no-fund", "--no-update-notifier"]);
            succeeds(npm.args(["--ignore-scripts", "--prefix"]).arg(folder).args(pins))
        },
    },
    Packages {
        name: "a Python with the `mcp` package",
        variable: "TOOLWRIGHT_MCP_PYTHON",
        folder: "python-mcp",
        entry: "bin/python",
        pins: &["mcp==2.4.1"],
        on_machine: || None,
        install: |folder, pins| {
            let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"];
            succeeds(Command::new("python3").args(["-m", "venv"]).arg(folder))
                && succeeds(Command::new(folder.join("bin/python")).args(pip).args(pins))
        },
    },
];

/// The variable and the path of each program that could be had.
pub fn provide(root: &Path) -> Result<Vec<(&'static str, PathBuf)>, String> {
    let folder = root.join("target/peers");
    let programs = PEERS
        .iter()
        .map(|peer| (peer.program, peer.variable, peer.obtain(&folder.join(peer.program))));
    let packages = PACKAGES.iter().map(|set| (set.name, set.variable, set.obtain(&folder)));
    let mut found = Vec::new();
    for (name, variable, path) in programs.chain(packages) {
        let missing =
            format!("{name} is missing and could not be installed; set {variable} to its path");
        match path {
            Some(path) => found.push((variable, path)),
            None if std::env::var("CI").is_ok_and(|ci| ci == "true") => {
                return Err(format!("error: {missing}"));
            }
            None => eprintln!("\nWARNING: {missing}. THE TESTS THAT NEED IT ARE SKIPPED.\n"),
        }
    }
    Ok(found)
}

impl Peer {
    fn obtain(&self, prefix: &Path) -> Option<PathBuf> {
        let find = || {
            let folders = on_path().into_iter().chain([prefix.join("bin")]);
            folders.map(|folder| folder.join(self.program)).find(|file| file.is_file())
        };
        let after = |installer: &mut Command| {
            eprintln!("installing {}: {installer:?}", self.program);
            installer.status().ok().and_then(|_| find())
        };
        let from_conda = || after(micromamba(prefix).arg(self.conda_package?));
        let from_debian = || {
            let package = self.debian_package?;
            Command::new("apt-get").args(["update", "-qq"]).status().ok()?;
            after(Command::new("apt-get").args(["install", "--yes", "-qq", package]))
        };
        let named = std::env::var_os(self.variable).map(PathBuf::from);
        named.or_else(find).or_else(from_conda).or_else(from_debian)
    }
}

impl Packages {
    fn obtain(&self, peers: &Path) -> Option<PathBuf> {
        if let Some(named) = std::env::var_os(self.variable) {
            return Some(named.into());
        }
        if let Some(found) = (self.on_machine)() {
            return Some(found);
        }
        let (folder, pins) = (peers.join(self.folder), self.pins.join("\n"));
        // Written last, so that a broken installation or an old pin is mended.
        let record = folder.join("pins");
        if !std::fs::read_to_string(&record).is_ok_and(|installed| installed == pins) {
            (self.install)(&folder, self.pins).then_some(())?;
            std::fs::write(record, pins).ok()?;
        }
        Some(folder.join(self.entry))
    }
}

fn on_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

fn micromamba(prefix: &Path) -> Command {
    let mut command = Command::new("micromamba");
    command
        .args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"])
        .arg(prefix);
    command
}

fn succeeds(installer: &mut Command) -> bool {
    eprintln!("installing: {:?}", Vec::from_iter(installer.get_args()));
    installer.status().is_ok_and(|status| status.success())
}

/// The conformance suite does not start on an older one.
fn recent_node() -> Option<PathBuf> {
    let version = Command::new("node").arg("--version").output().ok()?.stdout;
    let major: u32 = String::from_utf8(version).ok()?.get(1..)?.split('.').next()?.parse().ok()?;
    (major >= 22).then(|| "node".into())
}
