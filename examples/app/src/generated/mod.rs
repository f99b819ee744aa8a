// @generated as mod.rs by `cargo xtask gen` from `example_design`. Do not edit.

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod assistant;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod editor;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod files;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod filesystem;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod orders;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod returns;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod specialist;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod support;

#[rustfmt::skip]
const _: () = assert!(
    <::example_design::Design as toolwright::__private::Declared>::HASH == 0xe46a0f02f5db8e6d,
    "the design or Toolwright has changed since this code was generated; run `cargo xtask gen`"
);
