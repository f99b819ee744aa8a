//! Values on their way into a workflow's history. Their size is known before Temporal sees them,
//! which would end the whole workflow for one that is too large.

use std::{io::Read, marker::PhantomData};

use flate2::{
    Compression,
    read::{ZlibDecoder, ZlibEncoder},
};
use temporalio_common::{
    data_converters::{
        PayloadConversionError, SerializationContext, TemporalDeserializable, TemporalSerializable,
    },
    protos::temporal::api::common::v1::Payload,
};
use toolwright::{RunErrorKind, engine::too_large, stored::Stored};

use crate::Error;

/// Temporal takes 2 MiB.
const MOST: usize = 2_000_000;
/// For what goes into a step. The rest is room for the run to end with its whole history.
const MOST_IN_A_STEP: usize = 1_500_000;
/// With a store, a larger value goes there and only its key into the history.
pub const MOST_BESIDE_A_STORE: usize = 256 << 10;
const MOST_IN_A_STORE: usize = 64 << 20;
/// In the metadata of a value that is to go to the store: its workflow's id.
pub const OWNER_KEY: &str = "toolwright-owner";
/// Below this a value stays JSON, which Temporal's own tools can show.
const COMPRESS_FROM: usize = 32 * 1024;

const PLAIN: &[u8] = b"json/plain";
const COMPRESSED: &[u8] = b"binary/zlib";
const FORMAT_KEY: &str = "toolwright-format";
const FORMAT_VERSION: &[u8] = b"1";

pub struct Packed<T>(pub Payload, PhantomData<fn() -> T>);

impl<T: Stored> Packed<T> {
    /// `owner` is the workflow that the value belongs to, if there is a store for it.
    pub fn new(value: &T, owner: Option<&str>) -> Result<Self, RunErrorKind> {
        Self::within(value, owner, MOST)
    }

    pub fn for_step(value: &T, owner: Option<&str>) -> Result<Self, RunErrorKind> {
        Self::within(value, owner, MOST_IN_A_STEP)
    }

    fn within(value: &T, owner: Option<&str>, limit: usize) -> Result<Self, RunErrorKind> {
        let limit = owner.map_or(limit, |_| MOST_IN_A_STORE);
        let (mut data, mut encoding) =
            (serde_json::to_vec(&value.store()).map_err(unreadable)?, PLAIN);
        if data.len() >= COMPRESS_FROM {
            let json = std::mem::take(&mut data);
            ZlibEncoder::new(&json[..], Compression::new(3))
                .read_to_end(&mut data)
                .map_err(unreadable)?;
            encoding = COMPRESSED;
        }
        if data.len() > limit {
            return Err(too_large(data.len(), limit));
        }
        let metadata = [("encoding", encoding), (FORMAT_KEY, FORMAT_VERSION)];
        let owner =
            owner.filter(|_| data.len() > MOST_BESIDE_A_STORE).map(|it| (OWNER_KEY, it.as_bytes()));
        let metadata = metadata
            .into_iter()
            .chain(owner)
            .map(|(key, value)| (key.into(), value.into()))
            .collect();
        Ok(Self(Payload { metadata, data, ..Payload::default() }, PhantomData))
    }

    pub fn open(&self) -> Result<T, Error> {
        let Payload { metadata, data, .. } = &self.0;
        if metadata.get("encoding").is_none_or(|encoding| encoding != COMPRESSED) {
            return serde_json::from_slice(data).map(T::load).map_err(unreadable);
        }
        let mut json = Vec::new();
        ZlibDecoder::new(&data[..]).read_to_end(&mut json).map_err(unreadable)?;
        serde_json::from_slice(&json).map(T::load).map_err(unreadable)
    }
}

fn unreadable(cause: impl ToString) -> Error {
    Error::Unreadable(cause.to_string())
}

impl<T> TryFrom<Payload> for Packed<T> {
    type Error = Error;

    fn try_from(payload: Payload) -> Result<Self, Error> {
        match payload.metadata.get(FORMAT_KEY) {
            Some(version) if version == FORMAT_VERSION => Ok(Self(payload, PhantomData)),
            _ => Err(unreadable("it is not in format version 1")),
        }
    }
}

impl<T> TemporalSerializable for Packed<T> {
    fn to_payload(&self, _: &SerializationContext<'_>) -> Result<Payload, PayloadConversionError> {
        Ok(self.0.clone())
    }
}

impl<T> TemporalDeserializable for Packed<T> {
    fn from_payload(
        _: &SerializationContext<'_>,
        payload: Payload,
    ) -> Result<Self, PayloadConversionError> {
        Self::try_from(payload).map_err(|error| PayloadConversionError::EncodingError(error.into()))
    }
}
