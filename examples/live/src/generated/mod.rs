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
    <::live_design::Design as toolwright::__private::Declared>::HASH == 0xd70f67bc4fc8ba61,
    "the design or Toolwright has changed since this code was generated; run `cargo xtask gen`"
);
