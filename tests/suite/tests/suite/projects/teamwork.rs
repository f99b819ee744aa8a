//! Generated code under version control.

use std::process::Command;

use test_suite::Project;

const DESIGN: &str = r#"toolwright::toolset! {
    pub Ops = "ops" {
        /// Scale a service.
        tool scale(service: String, replicas: u32);

        /// Restart a service.
        tool restart(service: String);

        /// List the services.
        tool list() -> Vec<String>;
    }
}

toolwright::agent! { pub First = "first" { use Ops; } }
toolwright::agent! { pub Second = "second" { use Ops { Deferred() } } }
toolwright::design! { First, Second }
"#;

const APP: &str = r#"#![deny(warnings)]
mod generated;

fn main() {
    let found = generated::ops::spec().fingerprints();
    assert_eq!([&found.tools, &found.toolset], [generated::ops::TOOLS_FINGERPRINT, generated::ops::FINGERPRINT]);
}
"#;

#[track_caller]
fn git(project: &Project, arguments: &str) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    let mut git = Command::new("git");
    let ran = git.args(identity).args(arguments.split(' ')).current_dir(project.path("")).output();
    let ran = ran.expect("git starts");
    assert!(
        ran.status.success(),
        "{}",
        String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat())
    );
}

#[test]
fn branches_that_edit_different_tools_merge_and_the_result_is_current() {
    let project = Project::new("merged");
    project.write("design/src/lib.rs", DESIGN);
    project.write("app/src/main.rs", APP);
    project.ok("xtask", "run -- gen");
    ["init -b main", "add .", "commit -m first"].iter().for_each(|step| git(&project, step));
    let edits = [
        ("Scale a service.", "Set how many replicas run."),
        ("Restart a service.", "Restart each replica in turn."),
        ("-> Vec<String>;", "-> Vec<String>;\n\n        /// Stop all.\n        tool stop();"),
    ];
    for (branch, (old, new)) in edits.into_iter().enumerate() {
        git(&project, &format!("switch -c edit{branch} main"));
        project.edit("design/src/lib.rs", old, new);
        project.ok("xtask", "run -- gen");
        git(&project, "commit -am edit");
    }
    git(&project, "merge --no-edit edit0");
    git(&project, "merge --no-edit edit1");
    project.ok("app", "run");
    project.edit("design/src/lib.rs", "First, Second", "Second, First");
    project.ok("xtask", "run -- gen --check");
}

#[test]
fn an_exporting_agent_that_the_design_forgets_gets_a_warning() {
    let project = Project::new("forgotten");
    let exporter = "toolwright::agent! { pub Expert = \"expert\" { export Ops; } }\n";
    project.write("design/src/lib.rs", &format!("{DESIGN}{exporter}"));
    let printed = project.ok("xtask", "run -- gen");
    assert!(printed.contains("warning: ") && printed.contains("`Expert`"), "{printed}");
}
