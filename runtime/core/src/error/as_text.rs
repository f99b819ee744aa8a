//! An error crosses between processes as its message.

use std::{error::Error, sync::Arc};

use serde::{Deserialize, Deserializer, Serializer};

type Shared = Arc<dyn Error + Send + Sync>;

pub fn serialize<S: Serializer>(error: &Shared, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(error)
}

pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Shared, D::Error> {
    String::deserialize(from).map(|message| crate::BoxError::from(message).into())
}
