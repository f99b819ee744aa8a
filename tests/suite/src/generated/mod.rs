// @generated as mod.rs by `cargo xtask gen` from `test_design`. Do not edit.

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod company;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod desk;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod generalist;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod lab;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod lead;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod reader;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod records;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod research;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod researcher;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod shapes;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod tickets;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod tracking;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod wiki;

#[rustfmt::skip]
#[allow(unused, clippy::all, clippy::pedantic, rustdoc::bare_urls)]
pub mod worker;

#[rustfmt::skip]
const _: () = assert!(
    <::test_design::Design as toolwright::__private::Declared>::HASH == 0x46d1ad24a2cdb4fd,
    "the design or Toolwright has changed since this code was generated; run `cargo xtask gen`"
);
