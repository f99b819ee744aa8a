//! A user's project from declaration to run, built by real Cargo.

mod imported;
mod single;
mod teamwork;
mod unions;

use test_suite::Project;

const DESIGN: &str = r#"#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Name {
    pub name: String,
}

toolwright::toolset! {
    pub Greeter = "greeter" {
        /// Greet someone.
        tool greet(Name) -> String;
    }
}

toolwright::agent! { pub Host = "host" { use Greeter; } }
toolwright::design! { Host }
"#;

const APP: &str = r##"#![deny(warnings, unreachable_pub)]
mod generated;

use generated::{greeter, host};
use toolwright::{BoxError, Context, Json, Runtime, ScriptedPlanner, ToolError};

struct Polite;

impl greeter::Handler for Polite {
    async fn greet(&self, _: &Context, args: design::Name) -> Result<String, ToolError> {
        Ok(format!("Hello, {}", args.name))
    }
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let arguments = Json::from_text(r#"{"name": "world"}"#);
    let planner = ScriptedPlanner::new().call(greeter::Tool::Greet, arguments);
    let (mut builder, handlers) = (Runtime::builder(), host::Handlers { greeter: Polite });
    host::register(&mut builder, planner.answer("Done."), handlers).map_err(|e| e.to_string())?;
    let outcome = host::Client::new(&builder.build()?).run("Go.").await?;
    println!("{:?}", outcome.messages);
    Ok(())
}
"##;

const REMEDY: &str = "run `cargo xtask gen`";

fn project(name: &str) -> Project {
    let project = Project::new(name);
    project.write("design/src/lib.rs", DESIGN);
    project.write("app/src/main.rs", APP);
    project
}

/// The one error that stops a build.
#[track_caller]
fn only_error(project: &Project) -> String {
    let printed = project.cargo("app", "build --message-format short").unwrap_err();
    let is_cause = |line: &&str| line.contains("error") && !line.contains("could not compile");
    match Vec::from_iter(printed.lines().filter(is_cause))[..] {
        [only] => only.into(),
        _ => panic!("{printed}"),
    }
}

#[test]
fn an_edit_without_gen_works_or_is_one_error() {
    let project = project("stale");
    let fails_with = |command, words| {
        let printed = project.cargo("app", command).unwrap_err();
        assert!(printed.contains(words), "{printed}");
    };
    project.ok("xtask", "run -- gen");
    assert!(project.ok("app", "run").contains("Hello, world"));
    project.ok("app", "fmt");
    project.edit("design/src/lib.rs", "use Greeter;", "instructions: \"Be kind.\", use Greeter;");
    project.ok("xtask", "run -- gen --check");

    // A type's change takes effect at once, and so does a feature that only the app turns on.
    let fields =
        "#[schemars(length(min = 9))] pub name: String, #[cfg(feature = \"k8s\")] pub pod: u8,";
    project.edit("design/src/lib.rs", "pub name: String,", fields);
    project.edit("design/Cargo.toml", "[lib]", "[features]\nk8s = []\n[lib]");
    assert!(project.ok("app", "run").contains("/name"));
    assert!(project.cargo("xtask", "run -- gen --check").unwrap_err().contains("greeter.json"));
    project.edit("design/src/lib.rs", "#[schemars(length(min = 9))]", "");
    project.edit(
        "app/Cargo.toml",
        "design.workspace = true\ntoolwright.",
        "design = { workspace = true, features = ['k8s'] }\ntoolwright.",
    );
    assert!(project.ok("app", "run").contains("/pod"));
    project.edit("app/src/main.rs", "\"name\":", "\"pod\": 1, \"name\":");
    assert!(project.ok("app", "run").contains("Hello, world"));

    let changes = [
        ("tool greet", "tool welcome"),
        ("use Greeter;", "use Greeter { Deferred() }"),
        ("-> String;", "-> String; #[doc = \"List pods.\"] #[cfg(feature = \"k8s\")] tool pods();"),
    ];
    for (old, new) in changes {
        project.edit("design/src/lib.rs", old, new);
        let error = only_error(&project);
        assert!(error.contains(REMEDY) && error.contains("Cargo features"), "{error}");
        project.edit("design/src/lib.rs", new, old);
    }

    std::fs::remove_dir_all(project.path("app/src/generated")).unwrap();
    project.ok("xtask", "run -- gen");
    assert!(project.ok("app", "run").contains("Hello, world"));

    project.edit("app/src/main.rs", "greeter: Polite", "greeter: ()");
    fails_with("build", "does not run the toolset `greeter`");
    project.edit("app/src/main.rs", "greeter: ()", "");
    fails_with("build", "missing field `greeter`");
}

#[test]
fn a_changed_schema_file_is_a_compile_error() {
    let project = Project::new("imported");
    project.write("design/tools.json", r#"[{"name": "a", "inputSchema": {}}]"#);
    let design = r#"toolwright::toolset! { pub T = from_schemas("t", "tools.json"); } toolwright::design! { T }"#;
    project.write("design/src/lib.rs", design);
    project.write("app/src/main.rs", "mod generated;\nfn main() {}\n");
    project.ok("xtask", "run -- gen");
    project.ok("app", "build");
    project.edit("design/tools.json", "{}", r#"{"required": ["x"]}"#);
    assert!(only_error(&project).contains(REMEDY));
}

const BUILD_SCRIPT: &str = r#"fn main() -> Result<(), toolwright_codegen::Error> {
    let folder = std::env::var("OUT_DIR").unwrap() + "/generated";
    toolwright_codegen::Generator::new(design::Design, folder).write().map(drop)
}"#;
const INCLUDE: &str =
    r#"mod generated { include!(concat!(env!("OUT_DIR"), "/generated/mod.rs")); }"#;

#[test]
fn the_generator_works_from_a_build_script_and_the_macros_under_another_crate_name() {
    let project = project("script");
    project.write("app/build.rs", BUILD_SCRIPT);
    project.edit("app/src/main.rs", "mod generated;", INCLUDE);
    let renamed = format!(
        "tw = {{ package = 'toolwright', path = '{}/../../runtime/core' }}",
        env!("CARGO_MANIFEST_DIR")
    );
    project.edit("design/Cargo.toml", "toolwright.workspace = true", &renamed);
    project.edit("design/src/lib.rs", "toolwright::", "tw::");
    assert!(project.ok("app", "run").contains("Hello, world"));
    project.edit("design/src/lib.rs", "use Greeter;", "use Greeter { Deferred() }");
    assert!(project.ok("app", "run").contains("Hello, world"));
}
