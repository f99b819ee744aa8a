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

/// The variable and the path of each program that could be had.
pub fn provide(root: &Path) -> Result<Vec<(&'static str, PathBuf)>, String> {
    let mut found = Vec::new();
    for peer in &PEERS {
        match peer.obtain(&root.join("target/peers").join(peer.program)) {
            Some(path) => found.push((peer.variable, path)),
            None => {
                let Peer { program, variable, .. } = peer;
                let missing = format!(
                    "{program} is missing and could not be installed; put it on \
                     the PATH, or set {variable} to its path"
                );
                if std::env::var("CI").is_ok_and(|ci| ci == "true") {
                    return Err(format!("error: {missing}"));
                }
                eprintln!("\nWARNING: {missing}. THE TESTS THAT NEED IT ARE SKIPPED.\n");
            }
        }
    }
    Ok(found)
}

impl Peer {
    fn obtain(&self, prefix: &Path) -> Option<PathBuf> {
        let find = || {
            let path = std::env::var_os("PATH").unwrap_or_default();
            let folders = std::env::split_paths(&path).chain([prefix.join("bin")]);
            folders.map(|folder| folder.join(self.program)).find(|file| file.is_file())
        };
        let after = |installer: &mut Command| {
            eprintln!("installing {}: {installer:?}", self.program);
            installer.status().ok().and_then(|_| find())
        };
        let from_conda = || {
            let create = ["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"];
            after(Command::new("micromamba").args(create).arg(prefix).arg(self.conda_package?))
        };
        let from_debian = || {
            let package = self.debian_package?;
            Command::new("apt-get").args(["update", "-qq"]).status().ok()?;
            after(Command::new("apt-get").args(["install", "--yes", "-qq", package]))
        };
        let named = std::env::var_os(self.variable).map(PathBuf::from);
        named.or_else(find).or_else(from_conda).or_else(from_debian)
    }
}
