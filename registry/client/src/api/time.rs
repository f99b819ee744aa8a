//! Points in time.

use std::{
    fmt,
    str::FromStr,
    time::{Duration, UNIX_EPOCH},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ApiError, Code};

/// The end of the year 9999, past which RFC 3339 cannot go.
const LAST: u64 = 253_402_300_799_999;

/// A time in UTC, written as in RFC 3339.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(into = "String", try_from = "String")]
pub struct Timestamp(u64);

impl Timestamp {
    /// From milliseconds since 1970.
    pub fn from_millis(millis: u64) -> Self {
        Self(millis.min(LAST))
    }

    /// Milliseconds since 1970.
    pub fn as_millis(self) -> u64 {
        self.0
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(self.0)).fmt(f)
    }
}

impl FromStr for Timestamp {
    type Err = ApiError;

    /// A date alone means its first moment.
    fn from_str(text: &str) -> Result<Self, ApiError> {
        let time = humantime::parse_rfc3339(text)
            .or_else(|_| humantime::parse_rfc3339(&format!("{text}T00:00:00Z")));
        let since = time.ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        since.map(|since| Self::from_millis(since.as_millis() as u64)).ok_or_else(|| {
            let message = "not a time in UTC; write `2030-01-31` or `2030-01-31T12:00:00Z`";
            ApiError::new(Code::InvalidRequest, message)
        })
    }
}

impl TryFrom<String> for Timestamp {
    type Error = ApiError;

    fn try_from(text: String) -> Result<Self, ApiError> {
        text.parse()
    }
}

impl From<Timestamp> for String {
    fn from(time: Timestamp) -> Self {
        time.to_string()
    }
}
