//! A conversation as an application saves it.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::{Message, stored::Stored};

/// Messages with no parts are written as version 1, which older releases read too.
const FORMAT_VERSION: u64 = 2;

/// Messages with a format version around them. Save these, and every later release opens them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History(pub Vec<Message>);

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    #[serde(deserialize_with = "known_version")]
    format_version: u64,
    messages: T,
}

fn known_version<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    match u64::deserialize(from)? {
        known @ 1..=FORMAT_VERSION => Ok(known),
        other => Err(D::Error::custom(format!(
            "the messages have format version {other}, and this build reads {FORMAT_VERSION}; upgrade Toolwright"
        ))),
    }
}

impl Serialize for History {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let has_parts = self.0.iter().any(|message| !message.parts().is_empty());
        Saved {
            format_version: if has_parts { FORMAT_VERSION } else { 1 },
            messages: self.0.store(),
        }
        .serialize(to)
    }
}

impl<'de> Deserialize<'de> for History {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Saved::deserialize(from).map(|saved| Self(Stored::load(saved.messages)))
    }
}
