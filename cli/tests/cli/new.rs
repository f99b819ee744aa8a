//! `toolwright new` and `completions`.

use crate::{Ran, toolwright};

/// Makes a project, and gives what Cargo does with each command there.
fn made(options: &[&str]) -> (tempfile::TempDir, impl Fn(&str) -> Ran) {
    let checkout = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let [project, source] = [folder.path(), checkout].map(|path| path.to_str().unwrap().to_owned());
    assert_eq!(
        toolwright(&[&["new", &project, "--path", &source], options].concat(), &[]).status,
        0
    );
    // The same versions and build folder as the other tests' projects, so that little is built.
    std::fs::copy(checkout.join("Cargo.lock"), folder.path().join("Cargo.lock")).unwrap();
    let cargo = move |command: &str| {
        let mut cargo = std::process::Command::new(env!("CARGO"));
        cargo
            .args(command.split(' '))
            .current_dir(&project)
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo.env("CARGO_TARGET_DIR", checkout.join("target/tests/trybuild"));
        let ran = Ran::from(cargo.env_remove("ANTHROPIC_API_KEY").output().unwrap());
        assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);
        ran
    };
    (folder, cargo)
}

#[test]
fn a_new_project_runs_and_passes_its_test_at_once() {
    let runs = [("run", "words.count gave Ok(4)"), ("fmt --all --check", "")];
    let more = [("xtask gen", "generated files are up to date"), ("test", "1 passed")];
    for (options, steps) in [(&[][..], [runs, more].concat()), (&["--single"], runs.into())] {
        let (_folder, cargo) = made(options);
        for (command, says) in steps {
            let ran = cargo(command);
            assert!(ran.status == 0 && ran.stdout.contains(says), "{}{}", ran.stdout, ran.stderr);
        }
    }
    let source = std::fs::read_to_string(made(&["--single"]).0.path().join("src/main.rs")).unwrap();
    assert!(
        source.lines().filter(|line| !line.is_empty()).count() <= 35
            && source.contains("Deferred(\"")
    );
}

#[test]
fn a_project_with_a_model_says_what_it_lacks() {
    for options in
        [&["--model", "anthropic:claude"][..], &["--model", "anthropic:claude", "--single"]]
    {
        let (_folder, cargo) = made(options);
        let ran = cargo("run --quiet");
        assert!(ran.status == 1 && ran.stderr.contains("ANTHROPIC_API_KEY"), "{}", ran.stderr);
        assert!(
            !ran.stderr.contains('{') && cargo("fmt --all --check").status == 0,
            "{}",
            ran.stderr
        );
    }
}

#[test]
fn a_project_names_its_source_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let url = "file:///a \"b\"\\c";
    let ran = toolwright(&["new", folder.path().to_str().unwrap(), "--git", url], &[]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    let manifest = std::fs::read_to_string(folder.path().join("Cargo.toml")).unwrap();
    let manifest: toml::Table = manifest.parse().unwrap();
    assert_eq!(manifest["workspace"]["dependencies"]["toolwright"]["git"].as_str(), Some(url));
}

#[test]
fn a_folder_in_use_an_unknown_model_and_a_path_that_is_no_checkout_are_refused() {
    for name in ["qwen3", "qwen3:8b", "ollama:"] {
        let ran = toolwright(&["new", "project", "--model", name], &[]);
        assert!(ran.status == 2 && ran.stderr.contains("PREFIX:MODEL"), "{}", ran.stderr);
    }
    let ran = toolwright(&["new", "."], &[("notes.txt", "mine")]);
    assert!(ran.status == 1 && ran.stderr.contains("not empty"), "{}", ran.stderr);
    let ran = toolwright(&["new", "project", "--path", "."], &[]);
    assert!(
        ran.status == 2 && ran.stderr.starts_with("error: . is not a checkout"),
        "{}",
        ran.stderr
    );
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(toolwright(&["completions", shell], &[]).stdout.contains("deprecate"));
    }
}
