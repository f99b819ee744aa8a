// @generated as company.rs by `cargo xtask gen` from `live_design`. Do not edit.

//! The registry `company`.

use toolwright::registry::Settings;

/// The name that agents know it by.
pub const NAME: &str = "company";

/// What the design says about it.
pub const SETTINGS: Settings = Settings::new(NAME, Some("http://127.0.0.1:7700"), None);

type Declared = live_design::Company;

/// Whether the declaration is still what this module was made from.
pub(super) const FITS: bool = toolwright::__private::fits::<Declared>(&[
    "company http://127.0.0.1:7700 0",
]);
