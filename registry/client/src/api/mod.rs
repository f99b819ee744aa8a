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
mod publishing;
mod time;

pub use access::{AuditEntry, AuditQuery, IssuedToken, NewToken, Policy, Role, Secret, Token};
pub use calls::{Answer, Call, Validate, Validation};
pub use catalog::{
    Change, Health, ListQuery, Paged, Registration, Status, Summary, ToolState, Want,
};
pub use discovery::{Discover, Found};
pub use error::{ApiError, Code, ErrorReply};
pub use publishing::{
    Caller, Dependant, Deprecate, Effect, Impact, Instance, Kind, Lease, Leased, Publish,
    Published, Runner,
};
pub use time::Timestamp;

/// [`Json`](toolwright::Json) as the value that it spells, with every digit of its numbers.
mod exact {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, ser::Error};
    use serde_json::value::RawValue;
    use toolwright::Json;

    pub fn serialize<S: Serializer>(json: &Json, to: S) -> Result<S::Ok, S::Error> {
        json.decode::<&RawValue>().map_err(S::Error::custom)?.serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Json, D::Error> {
        Box::<RawValue>::deserialize(from).map(|raw| Json::from_text(raw.get()))
    }

    pub mod optional {
        use super::*;

        pub fn serialize<S: Serializer>(json: &Option<Json>, to: S) -> Result<S::Ok, S::Error> {
            match json {
                Some(json) => super::serialize(json, to),
                None => to.serialize_none(),
            }
        }

        pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Json>, D::Error> {
            super::deserialize(from).map(Some)
        }
    }
}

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
