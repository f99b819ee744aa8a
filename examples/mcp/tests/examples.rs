//! Both examples, against real peers.

use std::{fs, process::Command};

use serde_json::json;
use test_mcp::{MODES, OfficialClient, code, npm};

#[test]
fn the_editor_writes_an_index_with_a_deferred_tool() {
    let Some(server) = npm("mcp-server-filesystem") else { return };
    assert!(example_app::generated::editor::DEFERRED.contains(&"filesystem.write_file"));
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.md"), "# Notes").unwrap();
    let mut editor = Command::new(env!("CARGO_BIN_EXE_editor"));
    let output = editor.arg(folder.path()).args(server).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!(fs::read_to_string(folder.path().join("INDEX.txt")).unwrap(), "[FILE] notes.md");
}

#[tokio::test]
async fn orders_are_served_on_stdio_and_never_refunded_unasked() {
    let ledger = tempfile::NamedTempFile::new().unwrap();
    let command = json!([env!("CARGO_BIN_EXE_serve-orders"), "ada", ledger.path()]);
    for mode in MODES {
        let settings = json!({"command": command, "mode": mode});
        let Some(mut client) = OfficialClient::connect(settings) else { return };
        assert_eq!(client.list().await.len(), 3);
        assert!(client.call("list", json!({})).await.to_string().contains("kettle"));
        let refused = client.call("refund", json!({"order": "A-1", "cents": 1})).await;
        assert_eq!(code(&refused), "approval_required");
    }
    assert_eq!(fs::read_to_string(ledger).unwrap(), "");
}
