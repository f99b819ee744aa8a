//! `cargo xtask gen` in a project of its own, in Cargo's default profile.

use std::{
    collections::BTreeSet,
    fmt::Write,
    process::Command,
    time::{Duration, Instant},
};

use test_suite::Project;

/// As in the scaffold, Cargo runs at the root, so the generator and the app share the design's build.
const GEN: &str = "run --bin bench-xtask -- gen";

/// Toolsets of 20 tools. The tools of a toolset share no type, so none is checked for free.
fn design(toolsets: usize) -> String {
    let mut text = String::from("use {schemars::JsonSchema, serde::{Deserialize, Serialize}};\n");
    let derive = "#[derive(Serialize, Deserialize, JsonSchema)]";
    let mut tools = String::new();
    for at in 0..20 {
        let query = "#[doc = \"What to look for.\"] pub query: String";
        let _ = writeln!(
            text,
            "{derive} pub struct In{at} {{ {query}, pub limit{at}: Option<u32>, pub tags: Vec<String> }}"
        );
        let _ = writeln!(
            text,
            "{derive} pub struct Out{at} {{ pub total{at}: u32, pub ids: Vec<String> }}"
        );
        let _ = writeln!(
            tools,
            "/// Search the records of kind {at} by text.\ntool search{at}(In{at}) -> Out{at};"
        );
    }
    let mut uses = String::new();
    for at in 0..toolsets {
        let _ =
            writeln!(text, "toolwright::toolset! {{ pub Set{at} = \"set{at}\" {{\n{tools}}} }}");
        let _ = writeln!(uses, "use Set{at} {{ Deferred(\"search0\") }}");
    }
    text + &format!(
        "toolwright::agent! {{ pub A = \"a\" {{\n{uses}}} }}\ntoolwright::design! {{ A }}\n"
    )
}

fn best_of_three(mut work: impl FnMut(usize)) -> Duration {
    let time = |round| {
        let start = Instant::now();
        work(round);
        start.elapsed()
    };
    (0..3).map(time).min().unwrap_or_default()
}

/// Builds a design with 20 of GitHub's operations, and one with 20 tools of its own.
fn imported(project: &Project, data: &str) {
    const OPERATIONS: &str = "repos/get repos/list-for-user repos/create-for-authenticated-user \
        repos/get-content repos/list-commits repos/get-branch issues/get issues/create issues/update \
        issues/list-for-repo issues/create-comment issues/list-comments issues/add-labels pulls/get \
        pulls/list pulls/create pulls/merge pulls/list-files search/issues-and-pull-requests \
        users/get-authenticated";
    let unpacked =
        Command::new("gzip").args(["-dc", &format!("{data}/openapi/github.json.gz")]).output();
    project.write(
        "design/github.json",
        &String::from_utf8_lossy(&unpacked.expect("gzip starts").stdout),
    );
    let only = Vec::from_iter(OPERATIONS.split(' '));
    let github = format!(
        "toolwright::toolset! {{ pub Api = from_openapi(\"api\", \"github.json\") {{ only: {only:?} }} }}\n\
         toolwright::design! {{ Api }}\n"
    );
    let [own, github] = [design(1), github].map(|design| {
        best_of_three(|_| {
            project.write("design/src/lib.rs", &design);
            project.ok(".", GEN);
            project.ok(".", "build --bin bench-app");
        })
    });
    println!(
        "design, gen and app: {github:.1?} for 20 of GitHub's operations, {own:.1?} for 20 own tools"
    );
}

pub fn measure() {
    let project = Project::new("bench");
    let [small, large] = [50, 500].map(|toolsets| {
        project.write("design/src/lib.rs", &design(toolsets));
        project.ok(".", "build --bin bench-xtask");
        best_of_three(|_| {
            for old in ["app/src/generated", "contracts"] {
                drop(std::fs::remove_dir_all(project.path(old)));
            }
            project.ok(".", GEN);
        })
    });
    let ratio = large.div_duration_f64(small);
    println!(
        "gen, besides rustc: 1,000 tools {small:.2?}; 10,000 tools {large:.2?}, {ratio:.1} times that"
    );

    project.write("design/src/lib.rs", &design(5));
    project.write("app/src/main.rs", "mod generated;\nfn main() {}\n");
    let rebuild = || [project.ok(".", GEN), project.ok(".", "run --bin bench-app")];
    rebuild();
    let edit = best_of_three(|round| {
        let line = |tool| format!("use Set0 {{ Deferred(\"search{tool}\")");
        project.edit("design/src/lib.rs", &line(round), &line(round + 1));
        rebuild();
    });
    println!("one `Deferred` line changed among 100 tools, gen and cargo run: {edit:.2?}");

    std::env::var("TOOLWRIGHT_DATA").iter().for_each(|data| imported(&project, data));

    let tree = ["tree", "--package", "toolwright", "--edges", "normal,build", "--prefix", "none"];
    let tree = Command::new(env!("CARGO")).args(tree).output().expect("cargo starts").stdout;
    let tree = String::from_utf8_lossy(&tree);
    let crates: BTreeSet<_> = tree.lines().skip(1).map(|line| line.split(" (").next()).collect();
    println!("default dependencies of `toolwright`, build ones included: {}", crates.len());
}
