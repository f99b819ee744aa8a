//! What is written, kept and removed.

use std::{collections::BTreeMap, fs, path::Path, time::SystemTime};

use toolwright_codegen::{Error, Generator};

use super::design;

// Declared in functions, the designs share a module, as two versions of one design would.
fn both(folder: &Path) -> Generator {
    toolwright::design! { tools::A, tools::B }
    Generator::new(Design, folder.join("rust")).contracts(folder.join("contracts"))
}

fn only_a(folder: &Path) -> Generator {
    toolwright::design! { tools::A }
    Generator::new(Design, folder.join("rust")).contracts(folder.join("contracts"))
}

design! { tools: A;
    toolset! { pub A = "a" { #[doc = "One."] tool one(Id) -> Id; } }
    toolset! { pub B = "b" { #[doc = "Two."] tool two(Id) -> Id; } }
}

design! { broken: A;
    toolset! { pub A = "a" { #[doc = "Takes no object."] tool one(u8) -> Id; } }
}

fn files(folder: &Path) -> BTreeMap<String, (String, SystemTime)> {
    let paths =
        ["rust", "contracts"].iter().flat_map(|inside| fs::read_dir(folder.join(inside)).unwrap());
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(folder).unwrap().display().to_string();
        (name, (fs::read_to_string(&path).unwrap(), path.metadata().unwrap().modified().unwrap()))
    };
    paths.map(|entry| read(entry.unwrap().path())).collect()
}

#[test]
fn output_is_the_same_every_time_and_is_not_rewritten() {
    let texts = [(); 2].map(|()| {
        let folder = tempfile::tempdir().unwrap();
        let generator = Generator::new(test_design::Design, folder.path().join("rust"));
        let generator = generator.contracts(folder.path().join("contracts"));
        generator.write().unwrap();
        let first = files(folder.path());
        assert!(generator.write().unwrap().written.is_empty() && generator.check().is_ok());
        assert_eq!(files(folder.path()), first);
        first.into_iter().map(|(name, (text, _))| (name, text)).collect::<Vec<_>>()
    });
    assert_eq!(texts[0], texts[1]);
}

#[test]
fn check_names_leftovers_and_writes_nothing_and_gen_removes_only_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    both(root).write().unwrap();
    fs::write(root.join("rust/notes.rs"), "// mine\n").unwrap();
    fs::copy(root.join("contracts/b.json"), root.join("contracts/b-1.0.json")).unwrap();
    let before = files(root);

    let stale = only_a(root).check().unwrap_err().to_string();
    for named in ["left over: ", "rust/b.rs", "contracts/b.json", "rust/mod.rs", "cargo xtask gen"]
    {
        assert!(stale.contains(named), "{stale}");
    }
    assert_eq!(files(root), before);

    only_a(root).write().unwrap();
    let kept = [
        "contracts/a.json",
        "contracts/b-1.0.json",
        "rust/a.contract.rs",
        "rust/a.rs",
        "rust/mod.rs",
        "rust/notes.rs",
    ];
    assert_eq!(files(root).keys().collect::<Vec<_>>(), kept);
}

#[test]
fn a_failed_run_leaves_the_old_output_whole() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    only_a(root).write().unwrap();
    fs::write(root.join("rust/b.rs"), "// mine\n").unwrap();
    let before = files(root);
    assert!(matches!(both(root).write(), Err(Error::Foreign(path)) if path.ends_with("b.rs")));
    assert!(matches!(
        Generator::new(broken::Design, root.join("rust")).write(),
        Err(Error::Design(_))
    ));
    let unwritable =
        Generator::new(tools::Design, root.join("rust")).contracts(root.join("rust/b.rs/inside"));
    assert!(matches!(unwritable.write(), Err(Error::Io { .. })));
    assert_eq!(files(root), before);
}

#[test]
fn an_edit_is_stale_and_other_line_endings_are_not() {
    let folder = tempfile::tempdir().unwrap();
    let (generator, file) = (only_a(folder.path()), folder.path().join("rust/a.rs"));
    generator.write().unwrap();
    let text = fs::read_to_string(&file).unwrap();
    fs::write(&file, text.replace('\n', "\r\n")).unwrap();
    generator.check().unwrap();
    fs::write(&file, text + "fn edited() {}\n").unwrap();
    assert!(matches!(generator.check(), Err(Error::Stale { outdated, .. }) if outdated == [file]));
}

#[test]
fn each_agent_gets_a_line_on_what_deferral_saves() {
    let folder = tempfile::tempdir().unwrap();
    let report = Generator::new(test_design::Design, folder.path()).write().unwrap().to_string();
    assert!(
        report.contains("agent worker: 12 shown at once, 1 deferred; first request "),
        "{report}"
    );
    assert!(
        report.contains("warning: tool `wiki.get_item`: `inputSchema` is a bare map"),
        "{report}"
    );
}

design! { clashing: A;
    toolset! { pub A = "a" { #[doc = "Say no."] tool no(Id) -> Id; } }
}

#[test]
fn a_tools_type_does_not_take_an_imported_name() {
    let folder = tempfile::tempdir().unwrap();
    Generator::new(clashing::Design, folder.path()).write().unwrap();
    let module = fs::read_to_string(folder.path().join("a.rs")).unwrap();
    let mut imports = module.split(';').filter(|item| item.contains("\nuse "));
    assert!(module.contains("type NoArgs =") && !imports.any(|item| item.contains("NoArgs")));
}

design! { deferring: Agent, Roaming;
    toolwright::registry! { pub Far = "far" { url: "http://127.0.0.1:7700" } }
    agent! { pub Roaming = "roaming" { use Far { Deferred() } } }
    toolset! { pub A = "a" { #[doc = "One."] tool one(Id) -> Id; } }
    agent! { pub Agent = "agent" { use A { Deferred() } } }
}

#[test]
fn a_request_that_defers_everything_costs_the_search_tool() {
    let folder = tempfile::tempdir().unwrap();
    let report = Generator::new(deferring::Design, folder.path()).write().unwrap();
    let bytes = toolwright_contract::dialect::search_tool::openai().to_string().len();
    let size = format!("about {:.1} kB,", bytes as f64 / 1000.0);
    assert_eq!(report.to_string().matches(&size).count(), 2, "{report}");
}

#[test]
fn contract_files_cannot_replace_the_modules_own() {
    let folder = tempfile::tempdir().unwrap();
    let generator = Generator::new(tools::Design, folder.path()).contracts(folder.path());
    assert!(matches!(generator.write(), Err(Error::SharedFolder)));
}

design! { neighbour: A; use super::tools::A; }

#[test]
fn two_designs_share_a_toolset_and_its_contract_file() {
    let folder = tempfile::tempdir().unwrap();
    let other = Generator::new(neighbour::Design, folder.path().join("other"));
    let generators = [both(folder.path()), other.contracts(folder.path().join("contracts"))];
    generators.iter().for_each(|generator| drop(generator.write().unwrap()));
    generators.iter().for_each(|generator| drop(generator.check().unwrap()));
    assert!(folder.path().join("contracts/b.json").exists());
}

#[test]
fn code_names_the_users_own_types() {
    let module = include_str!("../../../src/generated/shapes.rs");
    assert!(module.contains("args: test_design::shapes::Ship,") && !module.contains("Link<"));
}
