//! A user's project on disk (design, xtask and app) that real Cargo builds against this checkout.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

const XTASK: &str = r#"fn main() -> std::process::ExitCode {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    toolwright_codegen::Generator::new(design::Design, root.join("app/src/generated"))
        .contracts(root.join("contracts"))
        .main()
}
"#;

/// Projects share one build folder, and so one build of Toolwright.
pub struct Project(PathBuf);

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two folders deep")
}

impl Project {
    /// A project with an empty design. It replaces any earlier one of this name.
    pub fn new(name: &str) -> Self {
        let project = Self(checkout().join("target/tests/projects").join(name));
        if project.0.exists() {
            fs::remove_dir_all(&project.0).expect("the old project is removed");
        }
        let (core, codegen) = (checkout().join("runtime/core"), checkout().join("codegen"));
        let workspace = format!(
            "[workspace]\nresolver = '3'\nmembers = ['app', 'design', 'xtask']\n\
             [workspace.dependencies]\ntoolwright.path = {core:?}\ntoolwright-codegen.path = {codegen:?}\n\
             design = {{ package = '{name}-design', path = 'design' }}\n[profile.dev]\ndebug = false\n"
        );
        project.write("Cargo.toml", &workspace);
        let serde = "serde = { version = '1', features = ['derive'] }\nschemars = '1'\n";
        let crates = [
            ("design", format!("toolwright.workspace = true\n{serde}[lib]\nname = 'design'")),
            ("xtask", "design.workspace = true\ntoolwright-codegen.workspace = true".into()),
            (
                "app",
                "design.workspace = true\ntoolwright.workspace = true\ntokio = '1'\n\
                 [build-dependencies]\ndesign.workspace = true\ntoolwright-codegen.workspace = true"
                    .into(),
            ),
        ];
        for (folder, dependencies) in crates {
            let package = format!("name = '{name}-{folder}'\nversion = '0.1.0'\nedition = '2024'");
            let manifest = format!("[package]\n{package}\n[dependencies]\n{dependencies}\n");
            project.write(&format!("{folder}/Cargo.toml"), &manifest);
        }
        project.write("design/src/lib.rs", "toolwright::design! {}\n");
        project.write("xtask/src/main.rs", XTASK);
        project.write("app/src/main.rs", "fn main() {}\n");
        fs::copy(checkout().join("Cargo.lock"), project.path("Cargo.lock")).expect("a lock file");
        project
    }

    /// A path inside the project.
    pub fn path(&self, file: &str) -> PathBuf {
        self.0.join(file)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, file: &str, text: &str) {
        let path = self.path(file);
        fs::create_dir_all(path.parent().expect("a folder")).expect("the folder is made");
        fs::write(path, text).expect("the file is written");
    }

    /// Reads a file.
    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).expect("the file is read")
    }

    /// Replaces text that a file must hold.
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} has no {old:?}");
        self.write(file, &text.replace(old, new));
    }

    /// Runs Cargo in the folder of one crate. Either way it gives all that was printed.
    pub fn cargo(&self, folder: &str, arguments: &str) -> Result<String, String> {
        let output = Command::new(env!("CARGO"))
            .args(["--quiet", "--offline", "--color", "never"])
            .args(arguments.split(' '))
            .current_dir(self.path(folder))
            .env("CARGO_TARGET_DIR", checkout().join("target/tests/trybuild"))
            .output()
            .expect("cargo starts");
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if output.status.success() { Ok(printed) } else { Err(printed) }
    }

    /// Runs Cargo, which must succeed.
    #[track_caller]
    pub fn ok(&self, folder: &str, arguments: &str) -> String {
        self.cargo(folder, arguments).unwrap_or_else(|printed| panic!("{printed}"))
    }
}
