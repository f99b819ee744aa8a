//! Two real releases of each reference server: the verdict, and what happens to an old client.

use std::{collections::BTreeSet, process::Command};

use serde_json::{Value, json};
use test_mcp::reference;
use toolwright::{Context, ErrorCode, Executor, ToolsetSpec};
use toolwright_mcp::{Client, Endpoint};

use crate::toolwright;

struct Upgrade {
    /// The tools that `diff` says are broken.
    broken: Vec<String>,
    /// The findings of `drift --contract`, as tool and kind.
    drift: Vec<String>,
    /// The old contract, on the new server.
    service: toolwright::Service,
}

impl Upgrade {
    async fn of(name: &str, arguments: &[&str]) -> Option<Self> {
        let (old, new) = (reference(name, true)?, reference(name, false)?);
        let [old, new] = [&old, &new].map(|it| {
            Vec::from_iter(it.iter().map(String::as_str).chain(arguments.iter().copied()))
        });
        let [before, after] = [&old, &new]
            .map(|it| toolwright(&[&["import", name, "--"], &it[..]].concat(), &[]).stdout);
        let files = [("old", &*before), ("new", &*after)];
        let changes =
            toolwright(&["diff", "old", "new", "--json"], &files).json()["changes"].take();
        let broken = changes.as_array().unwrap().iter().filter(|it| it["breaking"] == true);
        let drift = toolwright(
            &[&["drift", "--contract", "old", "--json", "--"], &new[..]].concat(),
            &files,
        )
        .json();
        let drift =
            drift["findings"].as_array().unwrap().iter().filter(|it| it["kind"] != "description");
        let word = |it: &Value, key: &str| it[key].as_str().unwrap().to_owned();
        let (client, contract) = (
            Client::new(Endpoint::command(new[0], &new[1..])),
            ToolsetSpec::from_json(name, &before).unwrap(),
        );
        Some(Self {
            broken: broken.map(|it| format!("{} {}", word(it, "tool"), word(it, "path"))).collect(),
            drift: drift.map(|it| format!("{} {}", word(it, "tool"), word(it, "kind"))).collect(),
            service: client.connect(&contract).await.unwrap(),
        })
    }

    async fn call(&self, tool: &str, arguments: Value) -> Result<Value, ErrorCode> {
        let output = self
            .service
            .execute(self.service.spec().tool(tool).unwrap(), arguments.into(), &Context::new())
            .await;
        output.map(|it| it.value.decode().unwrap()).map_err(|error| error.code)
    }
}

#[tokio::test]
async fn git_add_refuses_only_the_calls_outside_its_narrowed_input() {
    let Some(git) = Upgrade::of("git", &[]).await else { return };
    assert_eq!(
        (&git.broken, &git.drift),
        (&vec!["git_add /files".to_owned()], &vec!["git_add narrowed".to_owned()])
    );
    let folder = tempfile::tempdir().unwrap();
    assert!(
        Command::new("git").args(["init", "-q"]).current_dir(&folder).status().unwrap().success()
    );
    std::fs::write(folder.path().join("x"), "").unwrap();
    assert!(git.call("git_add", json!({"repo_path": folder.path(), "files": ["x"]})).await.is_ok());
    assert_eq!(
        git.call("git_add", json!({"repo_path": folder.path(), "files": []})).await,
        Err(ErrorCode::CallNotAdmitted)
    );
}

#[tokio::test]
async fn memory_gains_output_schemas_and_old_callers_keep_their_content() {
    let Some(memory) = Upgrade::of("memory", &[]).await else { return };
    assert_eq!((&memory.broken, &memory.drift), (&vec![], &vec![]));
    let graph = memory.call("read_graph", json!({})).await.unwrap();
    assert!(graph["content"][0]["text"].as_str().unwrap().contains("entities"), "{graph}");
}

#[tokio::test]
async fn time_gains_output_schemas_and_old_callers_keep_their_content() {
    let Some(time) = Upgrade::of("time", &[]).await else { return };
    assert_eq!((&time.broken, &time.drift), (&vec![], &vec![]));
    let now = time.call("get_current_time", json!({"timezone": "UTC"})).await.unwrap();
    assert!(now["content"][0]["text"].as_str().unwrap().contains("datetime"), "{now}");
}

#[tokio::test]
async fn filesystem_changes_the_results_of_some_tools_and_the_others_go_on() {
    let folder = tempfile::tempdir().unwrap();
    let Some(files) = Upgrade::of("filesystem", &[folder.path().to_str().unwrap()]).await else {
        return;
    };
    let broken = BTreeSet::from_iter(files.broken.iter().filter_map(|it| it.split(' ').next()));
    assert_eq!(broken, ["move_file", "read_media_file"].into());
    assert_eq!(files.drift[..2], ["move_file hint", "read_media_file breaking"]);
    let path = folder.path().join("a.txt");
    files.call("write_file", json!({"path": path, "content": "a"})).await.unwrap();
    assert_eq!(files.call("read_text_file", json!({"path": path})).await.unwrap()["content"], "a");
    // Its result may now be an embedded resource, which has none of the old fields.
    assert_eq!(
        files.call("read_media_file", json!({"path": path})).await,
        Err(ErrorCode::CallNotAdmitted)
    );
    files
        .call("move_file", json!({"source": path, "destination": folder.path().join("b")}))
        .await
        .unwrap();
}
