//! Stands in for the tutorial's `cargo xtask gen`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=generated-names");
    let folder = std::env::var("OUT_DIR")? + "/generated";
    toolwright_codegen::Generator::new(design::Design, folder).design_path("::design").write()?;
    Ok(())
}
