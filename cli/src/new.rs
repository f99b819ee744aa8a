//! `toolwright new`: a small project that runs at once.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use toolwright_contract::names::{ModelHost, split_model};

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
    "app/src/generated/words.contract.rs",
    "app/src/generated/words.rs",
    "contracts/words.json",
    "design/Cargo.toml" from "design/Cargo.toml.in",
    "design/src/lib.rs",
    "xtask/Cargo.toml" from "xtask/Cargo.toml.in",
    "xtask/src/main.rs",
];

const SINGLE: [(&str, &str); 3] = files![
    "Cargo.toml" from "single/Cargo.toml.in",
    ".gitignore" from "gitignore",
    "src/main.rs" from "single/src/main.rs",
];

/// The crates that a project may want, and their folders in a checkout.
const CRATES: [(&str, &str); 9] = [
    ("toolwright", "runtime/core"),
    ("toolwright-client", "registry/client"),
    ("toolwright-codegen", "codegen"),
    ("toolwright-embeddings", "runtime/embeddings"),
    ("toolwright-mcp", "runtime/mcp"),
    ("toolwright-models", "runtime/models"),
    ("toolwright-openapi", "runtime/openapi"),
    ("toolwright-registry", "registry/server"),
    ("toolwright-temporal", "runtime/temporal"),
];

#[derive(clap::Args)]
pub struct Args {
    /// A folder that is new or empty
    dir: PathBuf,
    /// Make one crate with one source file, and no generator
    #[arg(long)]
    single: bool,
    /// Talk to this model, such as ollama:qwen3, and not to a script
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Take Toolwright from this checkout, not as released packages
    #[arg(long, value_name = "CHECKOUT", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// Take Toolwright from this git repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
}

pub fn run(args: &Args, out: &mut impl Write) -> Result<ExitCode, Error> {
    let model = args.model.as_deref().map(split_model).transpose().map_err(Error::Misuse)?;
    let dependencies = dependencies(args, model.map(|(host, _)| host))?;
    let unwritable = |cause: io::Error| {
        Error::bad_file(&args.dir, format!("{cause}; name a folder that you can write"))
    };
    fs::create_dir_all(&args.dir).map_err(unwritable)?;
    if args.dir.read_dir().map_err(unwritable)?.flatten().any(|entry| entry.file_name() != ".git") {
        return Err(Error::bad_file(&args.dir, "it is not empty; name a new folder"));
    }
    for (file, text) in if args.single { &SINGLE[..] } else { &FILES } {
        let path = args.dir.join(file);
        fs::create_dir_all(path.parent().unwrap_or(&args.dir)).map_err(unwritable)?;
        let models = if args.model.is_some() { "toolwright-models.workspace = true\n" } else { "" };
        let text = text.replace("{{models}}", models).replace("{{toolwright}}", &dependencies);
        let text = args.model.as_ref().and_then(|name| with_model(&text, name)).unwrap_or(text);
        fs::write(path, text).map_err(unwritable)?;
    }
    let generate = if args.single { "" } else { "`cargo xtask gen` and " };
    writeln!(out, "made a project in {}; there, try {generate}`cargo run`", args.dir.display())?;
    if args.path.is_none() && args.git.is_none() {
        eprintln!(
            "note: it takes Toolwright as published crates; if Cargo finds none, make it again with `--path CHECKOUT` or `--git URL`"
        );
    }
    Ok(ExitCode::SUCCESS)
}

/// The program with a model in place of its script, if it is the one that has a script.
fn with_model(program: &str, name: &str) -> Option<String> {
    let (before, script) = program.split_once("    // This script")?;
    let (_, after) = script.split_once(";\n")?;
    let lines = before.split_inclusive('\n').filter(|line| !line.ends_with("json::json;\n"));
    let before = String::from_iter(lines).replace(" ScriptedPlanner,", "");
    let planner = "let planner = toolwright_models::ModelPlanner::new(model, 4096);";
    Some(format!(
        "{before}    let model = toolwright_models::from_name({name:?})?;\n    {planner}\n{after}"
    ))
}

fn dependencies(args: &Args, host: Option<ModelHost>) -> Result<String, Error> {
    let checkout = args.path.as_deref().map(checkout).transpose()?;
    let line = |(name, folder): (&str, &str)| {
        let (key, value) = match (&checkout, &args.git) {
            (Some(checkout), _) => ("path", format!("{checkout}/{folder}")),
            (_, Some(url)) => ("git", url.clone()),
            _ => ("version", env!("CARGO_PKG_VERSION").into()),
        };
        // Bedrock's request signing takes long to build.
        let is_lean =
            name == "toolwright-models" && host.is_some_and(|it| it != ModelHost::Bedrock);
        let features = if is_lean { ", default-features = false" } else { "" };
        format!("{name} = {{ {key} = {}{features} }}", toml::Value::from(value))
    };
    let is_needed = |(name, _): &(&str, _)| {
        !args.single || *name == "toolwright" || (*name == "toolwright-models" && host.is_some())
    };
    Ok(Vec::from_iter(CRATES.into_iter().filter(is_needed).map(line)).join("\n"))
}

/// As an absolute path, since the project's own are relative to the project.
fn checkout(path: &Path) -> Result<String, Error> {
    let whole = dunce::canonicalize(path)
        .ok()
        .filter(|whole| whole.join("runtime/core/Cargo.toml").is_file());
    whole.and_then(|whole| whole.into_os_string().into_string().ok()).ok_or_else(|| {
        Error::Misuse(format!(
            "{} is not a checkout of Toolwright; give `--path` its top folder",
            path.display()
        ))
    })
}
