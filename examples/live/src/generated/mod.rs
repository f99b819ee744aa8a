// @generated as mod.rs by `cargo xtask gen` from `live_design`. Do not edit.

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod clerk;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod company;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod generalist;

#[rustfmt::skip]
#[allow(dead_code, unreachable_pub)]
pub mod shipping;

/// Types that depend on this are not looked for once it fails, so stale code is one error.
#[rustfmt::skip]
const CURRENT: u64 = {
    let is_current = toolwright::__private::is_current("0.2.0", &[
        clerk::FITS,
        company::FITS,
        generalist::FITS,
        shipping::FITS,
    ]);
    assert!(is_current, "this code is stale, or was generated with other Cargo features of the design; run `cargo xtask gen`");
    0
};
const _: u64 = CURRENT;
