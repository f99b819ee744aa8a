//! `toolwright new`: a small project that runs at once.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use crate::error::Error;

/// Each file's path in the project, and its text. Cargo would leave a folder with a `Cargo.toml`
/// out of this package, so some templates have another name.
macro_rules! files {
    ($($path:literal $(from $template:literal)?),* $(,)?) => {
        [$(($path, files!(@text $path $($template)?))),*]
    };
    (@text $path:literal) => { include_str!(concat!("../template/", $path)) };
    (@text $path:literal $template:literal) => { files!(@text $template) };
}

const FILES: [(&str, &str); 15] = files![
    "Cargo.toml" from "Cargo.toml.in",
    ".cargo/config.toml" from "cargo-config.toml",
    ".gitignore" from "gitignore",
    "README.md",
    "app/Cargo.toml" from "app/Cargo.toml.in",
    "app/src/main.rs",
    "app/src/generated/editor.rs",
    "app/src/generated/mod.rs",
    "app/src/generated/words.json",
    "app/src/generated/words.rs",
    "contracts/words.json",
    "design/Cargo.toml" from "design/Cargo.toml.in",
    "design/src/lib.rs",
    "xtask/Cargo.toml" from "xtask/Cargo.toml.in",
    "xtask/src/main.rs",
];

/// The crates that a project may want, and their folders in a checkout.
const CRATES: [(&str, &str); 7] = [
    ("toolwright", "runtime/core"),
    ("toolwright-client", "registry/client"),
    ("toolwright-codegen", "codegen"),
    ("toolwright-mcp", "runtime/mcp"),
    ("toolwright-models", "runtime/models"),
    ("toolwright-registry", "registry/server"),
    ("toolwright-temporal", "runtime/temporal"),
];

#[derive(clap::Args)]
pub struct Args {
    /// A folder that is new or empty
    dir: PathBuf,
    /// Take Toolwright from this checkout, not as released packages
    #[arg(long, value_name = "CHECKOUT", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// Take Toolwright from this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    let dependencies = dependencies(args)?;
    let unwritable = |cause: io::Error| {
        Error::bad_file(&args.dir, format!("{cause}; name a folder that you can write"))
    };
    fs::create_dir_all(&args.dir).map_err(unwritable)?;
    if args.dir.read_dir().map_err(unwritable)?.flatten().any(|entry| entry.file_name() != ".git") {
        return Err(Error::bad_file(&args.dir, "it is not empty; name a new folder"));
    }
    for (file, text) in FILES {
        let path = args.dir.join(file);
        fs::create_dir_all(path.parent().unwrap_or(&args.dir)).map_err(unwritable)?;
        fs::write(path, text.replace("{{toolwright}}", &dependencies)).map_err(unwritable)?;
    }
    writeln!(
        out,
        "made a project in {}; there, try `cargo xtask gen` and `cargo run`",
        args.dir.display()
    )?;
    Ok(ExitCode::SUCCESS)
}

fn dependencies(args: &Args) -> Result<String, Error> {
    let checkout = args.path.as_deref().map(checkout).transpose()?;
    let line = |(name, folder): (&str, &str)| {
        let (key, value) = match (&checkout, &args.git) {
            (Some(checkout), _) => ("path", format!("{checkout}/{folder}")),
            (_, Some(url)) => ("git", url.clone()),
            _ => ("version", env!("CARGO_PKG_VERSION").into()),
        };
        format!("{name} = {{ {key} = {} }}", toml::Value::from(value))
    };
    Ok(CRATES.map(line).join("\n"))
}

/// As an absolute path, since the project's own are relative to the project.
fn checkout(path: &Path) -> Result<String, Error> {
    let whole =
        path.canonicalize().ok().filter(|whole| whole.join("runtime/core/Cargo.toml").is_file());
    whole.and_then(|whole| whole.into_os_string().into_string().ok()).ok_or_else(|| {
        Error::Misuse(format!(
            "{} is not a checkout of Toolwright; give `--path` its top folder",
            path.display()
        ))
    })
}
