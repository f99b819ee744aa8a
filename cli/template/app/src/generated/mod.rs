// @generated as mod.rs by `cargo xtask gen` from `design`. Do not edit.

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod editor;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod words;

#[rustfmt::skip]
const _: () = assert!(
    <::design::Design as toolwright::__private::Declared>::HASH == 0xbe01f6812b477caf,
    "the design or Toolwright has changed since this code was generated; run `cargo xtask gen`"
);
