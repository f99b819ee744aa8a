//! Cold builds of the two scaffolds with a model adapter, beside rig's smallest program with a tool.

use std::{fs, path::Path, process::Command};

use toolwright::BoxError;

const RIG_MANIFEST: &str = r#"[package]
name = "peer"
edition = "2024"

[dependencies]
rig = "0.44"
tokio = { version = "1", features = ["macros", "rt-multi-thread"] }

[workspace]
"#;

const RIG_PROGRAM: &str = r#"use rig::{prelude::*, providers::openai::OpenAI};

#[rig::rig_tool(description = "Count the words of a text.")]
fn count(text: String) -> Result<usize, rig::tool::ToolExecutionError> {
    Ok(text.split_whitespace().count())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agent = AgentBuilder::new(OpenAI::from_env()?.completion("gpt-5.4")).tool(Count).build();
    println!("{}", agent.prompt("Count the words: to be or not").await?.output());
    Ok(())
}
"#;

/// Of all child processes that have ended. Linux counts in hundredths.
fn cpu_seconds() -> Result<f64, BoxError> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(13).take(2);
    Ok(fields.map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}

/// The CPU time that it took.
fn cargo(folder: &Path, arguments: &[&str]) -> Result<f64, BoxError> {
    let (before, mut cargo) = (cpu_seconds()?, Command::new(env!("CARGO")));
    // Cargo builds a dependency incrementally only if it is given by path, as ours are here.
    cargo.env("CARGO_INCREMENTAL", "0");
    let ran = cargo.args(arguments).current_dir(folder).env_remove("CARGO_TARGET_DIR").output()?;
    match ran.status.success() {
        true => Ok(cpu_seconds()? - before),
        false => Err(String::from_utf8_lossy(&ran.stderr).into()),
    }
}

pub fn measure() -> Result<(), BoxError> {
    let (checkout, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), tempfile::tempdir()?);
    let [rig, single, three] = ["rig", "single", "three"].map(|name| folder.path().join(name));
    fs::create_dir_all(rig.join("src"))?;
    fs::write(rig.join("Cargo.toml"), RIG_MANIFEST)?;
    fs::write(rig.join("src/main.rs"), RIG_PROGRAM)?;
    for (project, options) in [(&single, &["--single"][..]), (&three, &[])] {
        let new = [
            "run",
            "-p",
            "toolwright-cli",
            "--",
            "new",
            "--path",
            ".",
            "--model",
            "openai:gpt-5.4",
        ];
        cargo(&checkout, &[&new[..], options, &[&project.to_string_lossy()]].concat())?;
    }
    [&rig, &single, &three].iter().try_for_each(|project| cargo(project, &["fetch"]).map(drop))?;

    let peer = cargo(&rig, &["build"])?;
    println!("a cold build of rig's program: {peer:.0} s of CPU");
    let one = cargo(&single, &["build"])?;
    println!("the one-file project: {one:.0} s, {:.2} times rig's", one / peer);
    let (generator, app) = (cargo(&three, &["xtask", "gen"])?, cargo(&three, &["build"])?);
    let ratio = (generator + app) / peer;
    println!(
        "three crates: {generator:.0} s for gen and {app:.0} s more for the app, {ratio:.2} times rig's"
    );
    Ok(())
}
