// @generated as mod.rs by `cargo xtask gen` from `example_design`. Do not edit.

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod assistant;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod editor;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod files;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
#[allow(clippy::enum_variant_names, clippy::large_enum_variant, clippy::upper_case_acronyms)]
pub mod filesystem;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod orders;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod returns;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod specialist;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod support;

/// Types that depend on this are not looked for once it fails, so stale code is one error.
#[rustfmt::skip]
const CURRENT: u64 = {
    let is_current = toolwright::__private::is_current("0.2.0", &[
        assistant::FITS,
        editor::FITS,
        files::FITS,
        filesystem::FITS,
        orders::FITS,
        returns::FITS,
        specialist::FITS,
        support::FITS,
    ]);
    assert!(is_current, "this code is stale, or was generated with other Cargo features of the design; run `cargo xtask gen`");
    0
};
const _: u64 = CURRENT;
