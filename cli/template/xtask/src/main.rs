//! `cargo xtask gen [--check]` and `cargo xtask diff [GIT_REF]`.

fn main() -> std::process::ExitCode {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    toolwright_codegen::Generator::new(design::Design, root.join("app/src/generated"))
        .contracts(root.join("contracts"))
        .main()
}
