//! The kinds of rows. A row's key is `<kind>/<id>`.

/// Written with every change but one of health, so that rules over many rows hold.
pub const GUARD: &str = "guard";
pub const POLICY: &str = "policy";
pub const KEY: &str = "key";
/// By `shape_id`. It is `null` once the shape is forgotten.
pub const SHAPE: &str = "shape";
/// By the hash of its secret.
pub const TOKEN: &str = "token";
/// The rest are by `name@version`.
pub const REGISTRATION: &str = "registration";
pub const CONTRACT: &str = "contract";
pub const HEALTH: &str = "health";
pub const LEASES: &str = "leases";
/// Empty. Written with the leases whenever an instance joins or leaves.
pub const MEMBERS: &str = "members";

pub fn key(kind: &str, id: &str) -> String {
    format!("{kind}/{id}")
}
