//! The demo checks each of its own steps, and fails at the first that goes otherwise.

#[test]
fn the_story_is_told_to_its_end() {
    let told = std::process::Command::new(env!("CARGO_BIN_EXE_live")).output().unwrap();
    let (said, failure) = (String::from_utf8(told.stdout), String::from_utf8(told.stderr));
    let said = said.unwrap();
    assert!(told.status.success(), "{said}{}", failure.unwrap());
    assert!(said.contains("[deprecated] shipping@1.0.0") && said.contains("/place"), "{said}");
}
