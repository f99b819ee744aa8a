//! Generates on every change of the design, so there is no xtask and nothing to commit.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let folder = std::env::var("OUT_DIR")? + "/generated";
    toolwright_codegen::Generator::new(adopt_api::Design, folder).write()?;
    Ok(())
}
