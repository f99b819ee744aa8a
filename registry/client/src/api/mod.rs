//! What the registry's HTTP API takes and gives. Its OpenAPI document is made from these types.
//!
//! Within `/v1`, replies only gain fields, codes, kinds, effects and roles; [`Status`] and
//! [`Health`] gain no value. Requests refuse fields that they do not know, except inside a
//! [`Runner`].

mod access;
mod calls;
mod catalog;
mod discovery;
mod error;
mod policy;
mod publishing;
mod record;
mod time;

pub use access::{AuditEntry, AuditQuery, IssuedToken, NewToken, Role, Secret, Token};
pub use calls::{Answer, Call, CallEvent, CallReply, Relayed, Validate, Validation};
pub use catalog::{
    Change, Health, ListQuery, Paged, Published, Registration, Status, Summary, ToolState, Want,
};
pub use discovery::{Discover, Found};
pub use error::{ApiError, Asked, Code, ErrorReply};
pub use policy::{AccessQuery, AccessRule, AccessVerdict, Consent, Fallback, Policy, RateLimit};
pub use publishing::{
    Caller, Dependant, Deprecate, Effect, Impact, Instance, Kind, Lease, Leased, Publish, Runner,
};
pub use record::{CallPage, CallQuery, Findings, LoggedCall, Only, Preview, Transfer};
pub use time::Timestamp;

/// Displays an enum of plain variants as JSON spells it.
macro_rules! display_as_json {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(serde_json::json!(self).as_str().unwrap_or_default())
            }
        }
    )*};
}

display_as_json!(Code, Effect, Health, Kind, Role, Status);
