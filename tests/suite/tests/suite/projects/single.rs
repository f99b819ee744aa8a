//! A crate that begins with `#[tools]` and takes a generator later.

use test_suite::Project;

use super::{REMEDY, only_error};

const TOOLS: &str = r#"use toolwright::ToolError;

pub struct Ops;

/// Runs the fleet.
#[toolwright::tools("ops", version = "1.0.0")]
impl Ops {
    /// Scale a service.
    async fn scale(&self, service: String, replicas: u32) -> Result<String, ToolError> {
        Ok(format!("{service} at {replicas}"))
    }
}

toolwright::agent! { pub OnCall = "oncall" { use Ops; } }
toolwright::design! { OnCall }
"#;

const XTASK: &str = r#"#[path = "../src/design.rs"]
mod design;

fn main() -> std::process::ExitCode {
    toolwright_codegen::Generator::new(design::Design, "src/generated").contracts("contracts").main()
}
"#;

const MAIN: &str = r#"#![deny(warnings)]
mod design;
mod generated;

#[tokio::main]
async fn main() -> Result<(), toolwright::Failure> {
    let client = generated::ops::Client::new(toolwright::Tools::into_service(design::Ops)?);
    println!("{}", client.scale(&toolwright::Context::new(), "web".into(), 3).await?);
    Ok(())
}
"#;

#[test]
fn one_crate_generates_even_while_its_output_is_stale() {
    let project = Project::new("single");
    project.edit("app/Cargo.toml", "[build-dependencies]", "[dev-dependencies]");
    project.write("app/src/design.rs", TOOLS);
    project.write("app/examples/xtask.rs", XTASK);
    project.write("app/src/main.rs", MAIN);
    project.ok("app", "run --example xtask -- gen");
    assert_eq!(project.ok("app", "run"), "web at 3\n");

    project.edit("app/src/design.rs", "fn scale", "fn resize");
    assert!(only_error(&project).contains(REMEDY));
    project.ok("app", "run --example xtask -- gen");
    assert!(project.read("app/contracts/ops.json").contains("resize"));
    project.edit("app/src/main.rs", ".scale", ".resize");
    assert_eq!(project.ok("app", "run"), "web at 3\n");
}
