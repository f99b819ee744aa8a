// @generated as company.rs by `cargo xtask gen` from `formats::program_0_1_0::design`. Do not edit.

//! The registry `company`.

use toolwright::registry::Settings;

/// The name that agents know it by.
pub const NAME: &str = "company";

/// What the design says about it.
pub const SETTINGS: Settings = Settings::new(
    NAME,
    Some("http://127.0.0.1:7700"),
    Some(std::time::Duration::from_millis(300000)),
);
