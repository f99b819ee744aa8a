// @generated as mod.rs by `cargo xtask gen` from `formats::program_0_1_0::design`. Do not edit.

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod clerk;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod company;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod drafts;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod notes;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod scribe;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod share;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod wiki;

#[rustfmt::skip]
const _: () = assert!(
    <crate::program_0_1_0::design::Design as toolwright::__private::Declared>::HASH == 0x593c4d26bebaf797,
    "the design has changed since this code was generated; run `cargo xtask gen`"
);
