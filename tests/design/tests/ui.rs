//! Kept apart from the suite, since trybuild builds every dependency of its crate again.

#[test]
fn mistakes_fail_cargo_check_at_their_token() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
