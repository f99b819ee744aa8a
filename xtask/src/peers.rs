//! The programs that the tests run against. They are installed under `target/peers`, and nothing
//! outside it changes.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// Pinned packages, in a folder of their own.
struct Packages {
    folder: &'static str,
    /// What a machine must have to install them.
    needs: &'static str,
    pins: &'static [&'static str],
    /// The variables that tell the tests where things are, each with its path in the folder.
    gives: &'static [(&'static str, &'static str)],
    install: fn(&Path, &[&str]) -> bool,
}

const PACKAGES: [Packages; 4] = [
    Packages {
        folder: "conda",
        needs: "micromamba",
        pins: &["redis-server=8.8.0", "temporalio-cli=1.7.0", "nodejs=22", "gitea=1.25.5"],
        gives: &[
            ("TOOLWRIGHT_REDIS", "bin/redis-server"),
            ("TOOLWRIGHT_TEMPORAL", "bin/temporal"),
            ("TOOLWRIGHT_NODE", "bin/node"),
            ("TOOLWRIGHT_GITEA", "bin/gitea"),
        ],
        install: conda,
    },
    Packages {
        folder: "npm",
        needs: "micromamba or npm",
        pins: &[
            "@modelcontextprotocol/conformance@0.1.16",
            "@modelcontextprotocol/sdk@1.32.3",
            "@modelcontextprotocol/server-everything@2026.8.31",
            "@modelcontextprotocol/server-filesystem@2026.8.31",
            "@modelcontextprotocol/server-memory@2026.8.31",
            "old-filesystem@npm:@modelcontextprotocol/server-filesystem@2025.11.25",
            "old-memory@npm:@modelcontextprotocol/server-memory@2025.9.25",
            "oidc-provider@9.16.1",
        ],
        gives: &[
            ("TOOLWRIGHT_MCP_NPM", "node_modules/.bin"),
            ("TOOLWRIGHT_OIDC_NPM", "node_modules"),
        ],
        install: npm,
    },
    Packages {
        folder: "python-mcp",
        needs: "python3",
        pins: &["mcp==2.4.1", "mcp-server-git==2026.10.19", "mcp-server-time==2026.10.19"],
        gives: &[("TOOLWRIGHT_MCP_PYTHON", "bin/python")],
        install: pip,
    },
    Packages {
        folder: "python-old-servers",
        needs: "python3",
        pins: &[
            "mcp==1.15.0",
            "pydantic==2.11.9",
            "mcp-server-git==2025.9.25",
            "mcp-server-time==2025.9.25",
        ],
        gives: &[("TOOLWRIGHT_OLD_MCP_PYTHON", "bin/python")],
        install: pip,
    },
];

/// Only the tests on public data need it. conda-forge has none, so it is Debian 12's build.
const ALERTMANAGER: Packages = Packages {
    folder: "debian",
    needs: "Debian 12's apt-get",
    pins: &["prometheus-alertmanager=0.25.0-*"],
    gives: &[("TOOLWRIGHT_ALERTMANAGER", "usr/bin/prometheus-alertmanager")],
    install: alertmanager,
};

/// The variable and the path of each program that could be had.
pub fn provide(root: &Path) -> Result<Vec<(&'static str, PathBuf)>, String> {
    let named = |variable| std::env::var_os(variable).map(PathBuf::from);
    let (variable, driver) = ("TOOLWRIGHT_CHROMEDRIVER", "chromedriver");
    let found = || on_path().map(|it| it.join(driver)).find(|file| file.is_file());
    let mut all = vec![(variable, driver, named(variable).or_else(found))];
    for set in PACKAGES.iter().chain(named("TOOLWRIGHT_DATA").map(|_| &ALERTMANAGER)) {
        let folder = root.join("target/peers").join(set.folder);
        let is_named = set.gives.iter().all(|(variable, _)| named(variable).is_some());
        let is_installed = !is_named && set.ensure(&folder);
        for (variable, entry) in set.gives {
            let installed = is_installed.then(|| folder.join(entry));
            all.push((variable, set.needs, named(variable).or(installed)));
        }
    }
    let mut found = Vec::new();
    for (variable, needs, path) in all {
        let missing = format!(
            "the program for {variable} is missing; it needs {needs} on the PATH, or its own path in that variable"
        );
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

impl Packages {
    fn ensure(&self, folder: &Path) -> bool {
        // Written last, so that a broken installation or an old pin is mended.
        let (record, pins) = (folder.join("pins"), self.pins.join("\n"));
        fs::read_to_string(&record).is_ok_and(|installed| installed == pins)
            || (self.install)(folder, self.pins) && fs::write(record, pins).is_ok()
    }
}

fn on_path() -> impl Iterator<Item = PathBuf> {
    Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default())).into_iter()
}

fn conda(folder: &Path, pins: &[&str]) -> bool {
    let (mut command, home) = (Command::new("micromamba"), folder.with_file_name("mamba"));
    // It lists each environment in the user's home folder, so it gets one of its own.
    let settings = std::env::home_dir().map(|it| it.join(".condarc")).filter(|it| it.exists());
    command.envs(settings.map(|it| ("CONDARC", it)));
    command
        .env("MAMBA_ROOT_PREFIX", &home)
        .env("CONDA_PKGS_DIRS", home.join("pkgs"))
        .env("HOME", home);
    command.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]);
    succeeds(command.arg(folder).args(pins))
}

/// Unpacks the package, with package lists of its own.
fn alertmanager(folder: &Path, pins: &[&str]) -> bool {
    // The machine's hooks would refresh caches outside the folder.
    let settings = format!(
        "Dir::State::Lists \"{0}/lists\"; Dir::Cache \"{0}/cache\";\n#clear APT::Update;\n",
        folder.display()
    );
    let apt = |action: &str| {
        let mut apt = Command::new("apt-get");
        apt.args(["-qq", "--config-file", "apt.conf", action]).current_dir(folder);
        apt
    };
    let unpack = || {
        let mut files = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
        let package = files.find(|file| file.extension().is_some_and(|it| it == "deb"))?;
        succeeds(Command::new("dpkg-deb").arg("--extract").arg(package).arg(folder))
            .then_some(())?;
        // Debian's build has the path of its templates built in. This one is as long, and relative.
        let relocate = "s|/usr/share/prometheus/|usr//share/prometheus/|g";
        let mut sed = Command::new("sed");
        sed.env("LC_ALL", "C").args(["-i", relocate, "usr/bin/prometheus-alertmanager"]);
        succeeds(sed.current_dir(folder)).then_some(())
    };
    drop(fs::remove_dir_all(folder));
    fs::create_dir_all(folder.join("lists/partial")).is_ok()
        && fs::write(folder.join("apt.conf"), settings).is_ok()
        && succeeds(&mut apt("update"))
        && succeeds(apt("download").args(pins))
        && unpack().is_some()
}

fn npm(folder: &Path, pins: &[&str]) -> bool {
    let folders = [folder.with_file_name("conda").join("bin")].into_iter().chain(on_path());
    let mut npm = Command::new("npm");
    npm.env("PATH", std::env::join_paths(folders).unwrap_or_default());
    npm.env("NODE_DISABLE_COMPILE_CACHE", "1");
    npm.args(["install", "--no-audit", "--no-fund", "--no-update-notifier", "--cache"]);
    npm.arg(folder.join("cache")).args(["--ignore-scripts", "--prefix"]);
    succeeds(npm.arg(folder).args(pins))
}

fn pip(folder: &Path, pins: &[&str]) -> bool {
    let pip = ["-m", "pip", "install", "--quiet", "--no-cache-dir", "--disable-pip-version-check"];
    succeeds(Command::new("python3").args(["-m", "venv"]).arg(folder))
        && succeeds(Command::new(folder.join("bin/python")).args(pip).args(pins))
}

fn succeeds(installer: &mut Command) -> bool {
    eprintln!("installing: {:?}", Vec::from_iter(installer.get_args()));
    installer.status().is_ok_and(|status| status.success())
}
