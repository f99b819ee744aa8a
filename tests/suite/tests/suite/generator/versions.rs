//! `cargo xtask diff`, against a real repository.

use std::{path::Path, process::Command};

use toolwright_codegen::{Error, Generator};

use super::design;

design! { first: Shop;
    toolset! { pub Shop = "shop" { version: "1.0.0", #[doc = "Get."] tool get() -> Id; } }
}

design! { added: Shop;
    toolset! { pub Shop = "shop" {
        version: "1.1.0",
        #[doc = "Get."] tool get() -> Id;
        #[doc = "Put."] tool put(Id) -> bool;
    } }
}

design! { broken: Shop;
    toolset! { pub Shop = "shop" { version: "1.1.0", #[doc = "Get."] tool get(Id) -> Id; } }
}

design! { major: Shop;
    toolset! { pub Shop = "shop" { version: "2.0.0", #[doc = "Get."] tool get(Id) -> Id; } }
}

fn git(folder: &Path, arguments: &str) {
    let mut git = Command::new("git");
    git.args([
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ]);
    assert!(git.args(arguments.split(' ')).current_dir(folder).output().unwrap().status.success());
}

#[test]
fn a_version_must_be_large_enough_for_its_change() {
    let folder = tempfile::tempdir().unwrap();
    let (rust, contracts) = (folder.path().join("rust"), folder.path().join("api/contracts"));
    let released = Generator::new(first::Design, &rust).contracts(&contracts);
    released.write().unwrap();
    assert!(matches!(released.diff("HEAD"), Err(Error::Git { .. })), "no repository yet");
    ["init -q", "add .", "commit -qm first", "tag v1"]
        .iter()
        .for_each(|step| git(folder.path(), step));

    released.diff("HEAD").unwrap();
    let said = Generator::new(added::Design, &rust).contracts(&contracts).diff("v1").unwrap();
    assert!(said.contains("put"), "{said}");
    Generator::new(major::Design, &rust).contracts(&contracts).diff("v1").unwrap();
    let refused =
        Generator::new(broken::Design, &rust).contracts(&contracts).diff("v1").unwrap_err();
    let said = refused.to_string();
    assert!(
        matches!(refused, Error::Versions { .. })
            && said.contains("2.0.0")
            && said.contains(file!()),
        "{said}"
    );
    assert!(matches!(released.diff("--no-such-ref"), Err(Error::Git { .. })));
}

#[test]
fn contracts_that_were_never_generated_are_all_new() {
    let folder = tempfile::tempdir().unwrap();
    ["init -q", "commit -qm first --allow-empty"].iter().for_each(|step| git(folder.path(), step));
    let generator =
        Generator::new(first::Design, folder.path()).contracts(folder.path().join("a/b"));
    assert!(generator.diff("HEAD").unwrap().contains("toolset `shop` is new"));
}
