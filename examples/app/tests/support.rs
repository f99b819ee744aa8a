//! The examples as real processes, the support example killed at the worst moments.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Output, Stdio},
    time::Duration,
};

fn start(folder: &Path, bank_delay: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_support"));
    command.arg(folder).arg(bank_delay);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn reply(child: &mut Child, decision: &str) {
    // A process that asks nothing may have gone already.
    drop(writeln!(child.stdin.as_mut().unwrap(), "{decision}"));
}

fn run_to_end(folder: &Path, decision: &str) -> Output {
    let mut child = start(folder, "0");
    reply(&mut child, decision);
    child.wait_with_output().unwrap()
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn refunds(folder: &Path) -> usize {
    std::fs::read_to_string(folder.join("refunds.jsonl")).unwrap_or_default().lines().count()
}

#[test]
fn killed_while_it_waits_it_refunds_once_in_a_new_process() {
    let folder = tempfile::tempdir().unwrap();
    let (mut first, mut asked) = (start(folder.path(), "0"), Vec::new());
    BufReader::new(first.stdout.as_mut().unwrap()).read_until(b'?', &mut asked).unwrap();
    kill(first);
    let asked = String::from_utf8(asked).unwrap();
    assert_eq!(asked.matches("calls orders.more").count(), 2, "{asked}");
    assert!(asked.contains("calls returns.assess"), "{asked}");
    assert!(asked.ends_with("Refund 2600 cents for order A-5 (damaged)?"), "{asked}");
    assert_eq!(refunds(folder.path()), 0);

    for _ in 0..2 {
        let printed = String::from_utf8(run_to_end(folder.path(), "y").stdout).unwrap();
        assert!(
            printed.contains("Order A-5 is refunded.") && !printed.contains("orders.list"),
            "{printed}"
        );
        assert_eq!(refunds(folder.path()), 1);
    }
}

#[test]
fn killed_during_the_refund_it_reports_an_unknown_outcome_and_does_not_repeat_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut first = start(folder.path(), "600");
    reply(&mut first, "y");
    while refunds(folder.path()) == 0 && first.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    kill(first);
    for _ in 0..2 {
        let error = String::from_utf8(run_to_end(folder.path(), "y").stderr).unwrap();
        assert!(
            error.contains("the outcome of orders.refund") && error.contains("is unknown"),
            "{error}"
        );
        assert_eq!(refunds(folder.path()), 1);
    }
}

#[test]
fn a_denial_refunds_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let printed = String::from_utf8(run_to_end(folder.path(), "n").stdout).unwrap();
    assert!(printed.contains("The order was not refunded."), "{printed}");
    assert_eq!(refunds(folder.path()), 0);
}

#[test]
fn the_demo_finds_a_deferred_tool_and_says_that_it_is_scripted() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("main.rs"), "fn main() {\n}\n").unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_demo")).current_dir(&folder).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    for words in ["scripted", "finds [files.count_lines", "2 lines of Rust in 1 files"] {
        assert!(printed.contains(words), "{printed}");
    }
}
