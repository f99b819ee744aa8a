//! The demo, as a process.

#[test]
fn the_story_is_told_in_order() {
    let ran = std::process::Command::new(env!("CARGO_BIN_EXE_helpdesk")).output().unwrap();
    let told = String::from_utf8_lossy(&ran.stdout);
    assert!(
        ran.status.success() && told.len() < 10_000,
        "{told}{}",
        String::from_utf8_lossy(&ran.stderr)
    );
    let scenes = [
        "Which order",
        "Reading 50,000",
        "read_result",
        "Refund 4900",
        "kill -9",
        "Refunding ORD-41999",
        "No gift cards",
        r#"{"answer":{"reply""#,
    ];
    scenes.iter().fold(&*told, |rest, scene| rest.split_once(scene).expect(scene).1);
}
