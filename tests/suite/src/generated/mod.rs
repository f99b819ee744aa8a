// @generated as mod.rs by `cargo xtask gen` from `test_design`. Do not edit.

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod company;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod desk;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod generalist;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod lab;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod lead;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod reader;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod records;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod research;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod researcher;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod shapes;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
#[allow(clippy::enum_variant_names, clippy::large_enum_variant, clippy::upper_case_acronyms)]
pub mod tickets;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod tracking;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
#[allow(clippy::enum_variant_names, clippy::large_enum_variant, clippy::upper_case_acronyms)]
pub mod wiki;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod worker;

/// Types that depend on this are not looked for once it fails, so stale code is one error.
#[rustfmt::skip]
const CURRENT: u64 = {
    let is_current = toolwright::__private::is_current("0.2.0", &[
        company::FITS,
        desk::FITS,
        generalist::FITS,
        lab::FITS,
        lead::FITS,
        reader::FITS,
        records::FITS,
        research::FITS,
        researcher::FITS,
        shapes::FITS,
        tickets::FITS,
        tracking::FITS,
        wiki::FITS,
        worker::FITS,
    ]);
    assert!(is_current, "this code is stale, or was generated with other Cargo features of the design; run `cargo xtask gen`");
    0
};
const _: u64 = CURRENT;
