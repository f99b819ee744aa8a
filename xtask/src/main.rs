//! This repository's commands. `gen` and `diff` are the generator's, run on the examples' design;
//! `gen` also runs on the tests', the live example's and the project template's.

mod peers;

use std::{
    path::Path,
    process::{Command, ExitCode},
};

use toolwright_codegen::Generator;

const USAGE: &str = "usage: cargo xtask demo [live | support [--model NAME]]
       cargo xtask test [TEST_ARGUMENTS]
       cargo xtask probe MODEL_NAME
       cargo xtask bench [NAME]
       cargo xtask gen [--check]
       cargo xtask diff [GIT_REF]";

/// The benchmarks of what the `toolwright` command runs, which are built as it is.
const OF_THE_COMMAND: [&str; 3] = ["live", "mcp", "registry"];

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap_or(Path::new("."));
    let generator = Generator::new(example_design::Design, root.join("examples/app/src/generated"))
        .contracts(root.join("examples/contracts"));
    let fixtures = Generator::new(test_design::Design, root.join("tests/suite/src/generated"));
    let template = Generator::new(design::Design, root.join("cli/template/app/src/generated"))
        .contracts(root.join("cli/template/contracts"));
    let live = Generator::new(live_design::Design, root.join("examples/live/src/generated"));
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let done = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["gen", ..] => {
            let mut statuses =
                [generator, fixtures, template, live].into_iter().map(|each| each.main());
            return statuses.find(|status| *status != ExitCode::SUCCESS).unwrap_or_default();
        }
        ["diff", ..] => return generator.main(),
        ["demo"] => demo(root, &generator),
        ["demo", "live"] => {
            run(&mut cargo(root, &["run", "--package", "example-live", "--bin", "live"]))
        }
        ["demo", "support", ref rest @ ..] => {
            run(cargo(root, &["run", "--quiet", "--package", "example-support", "--"]).args(rest))
        }
        ["probe", ref rest @ ..] => run(cargo(
            root,
            &["run", "--quiet", "--package", "example-chat", "--bin", "probe", "--"],
        )
        .args(rest)),
        ["test", ref rest @ ..] => test(root, rest),
        ["bench"] => benchmarks(root).iter().try_for_each(|name| bench(root, name)),
        ["bench", name] => bench(root, name),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    done.map_err(|why| eprintln!("{why}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn demo(root: &Path, generator: &Generator) -> Result<(), String> {
    println!("{}\n", generator.write().map_err(|error| error.to_string())?);
    run(&mut cargo(root, &["run", "--package", "example-app", "--bin", "demo"]))
}

fn test(root: &Path, filters: &[&str]) -> Result<(), String> {
    let arguments =
        [&["test", "--workspace", "--exclude", "bench-*", "--no-fail-fast", "--"], filters]
            .concat();
    run(cargo(root, &arguments).envs(peers::provide(root)?))
}

fn benchmarks(root: &Path) -> Vec<String> {
    let folders = root.join("bench").read_dir().into_iter().flatten().flatten();
    let mut names: Vec<_> =
        folders.filter_map(|folder| folder.file_name().into_string().ok()).collect();
    names.sort();
    names
}

fn bench(root: &Path, name: &str) -> Result<(), String> {
    let known = benchmarks(root);
    if !known.iter().any(|known| known == name) {
        return Err(format!(
            "error: there is no benchmark `{name}`; name one of {}",
            known.join(", ")
        ));
    }
    let profile = if OF_THE_COMMAND.contains(&name) { "release" } else { "library" };
    // Built as part of the whole workspace, all benchmarks share one build of their dependencies.
    let program = format!("bench-{name}");
    run(&mut cargo(root, &["build", "--profile", profile, "--workspace", "--bin", &program]))?;
    let this = std::env::current_exe().map_err(|error| format!("error: {error}"))?;
    let target = this.ancestors().nth(2).unwrap_or(root);
    run(Command::new(target.join(profile).join(program)).envs(peers::provide(root)?))
}

fn cargo(root: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments).current_dir(root);
    command
}

fn run(command: &mut Command) -> Result<(), String> {
    let program = command.get_program().display().to_string();
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("error: {program} failed ({status}); its messages are above")),
        Err(error) => Err(format!("error: {program} did not start: {error}")),
    }
}
