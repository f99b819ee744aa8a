//! `toolwright new` and `completions`. `.ci/install` builds and runs what `new` makes.

use crate::toolwright;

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
fn a_folder_in_use_and_a_path_that_is_no_checkout_are_refused() {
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
