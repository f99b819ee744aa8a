//! A call's id, and where it is stored.

use toolwright::call::created_at;
use uuid::{Uuid, Version};

use crate::{error::Result, store::CallKey};

/// The id in its plain spelling, and where the principal's call of that id is stored.
pub fn key(principal: &str, id: &str) -> Result<(String, CallKey)> {
    let uuid = Uuid::try_parse(id).ok().filter(|id| id.get_version() == Some(Version::SortRand));
    let Some(uuid) = uuid else {
        refuse!(
            InvalidRequest,
            "the call id is not a UUIDv7; make one, so that it carries its time"
        )
    };
    let created = created_at(&uuid);
    Ok((uuid.to_string(), CallKey { created, name: format!("{uuid}:{principal}") }))
}
