// @generated as mod.rs by `cargo xtask gen` from `live_design`. Do not edit.

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod clerk;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod company;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod generalist;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod shipping;

#[rustfmt::skip]
const _: () = assert!(
    <::live_design::Design as toolwright::__private::Declared>::HASH == 0xc8895aef6fd46b81,
    "the design has changed since this code was generated; run `cargo xtask gen`"
);
