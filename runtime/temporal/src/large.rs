//! Keeps large values in the store that all workers share, and only their keys in Temporal.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use temporalio_common::{
    data_converters::{PayloadCodec, PayloadConversionError, SerializationContextData},
    protos::temporal::api::common::v1::Payload,
};
use toolwright::{
    BoxError, BoxFuture,
    checkpoint::{Checkpoint, Store},
    serde_json::{self, Value},
};
use toolwright_contract::fingerprint;

use crate::payload::OWNER_KEY;

#[derive(Clone, Default)]
pub struct Large(pub Option<Arc<dyn Store>>);

type Coded = BoxFuture<'static, Result<Vec<Payload>, PayloadConversionError>>;

/// With its length in front, no id is the start of another.
fn prefix(owner: &str) -> String {
    format!("value/{}/{owner}/", owner.len())
}

impl Large {
    fn store(&self) -> Result<&dyn Store, BoxError> {
        let lacking = "the run keeps large values in a store; give every worker and client the same `Settings::store`";
        Ok(self.0.as_deref().ok_or(lacking)?)
    }

    pub async fn put(&self, mut payload: Payload) -> Result<Payload, BoxError> {
        let Some(owner) = payload.metadata.get(OWNER_KEY) else { return Ok(payload) };
        let value = Value::from(BASE64_STANDARD.encode(&payload.data));
        let key = prefix(str::from_utf8(owner)?) + &fingerprint::of_json(&value);
        // If the key is taken, the same value is there already.
        self.store()?.save(&key, Checkpoint::new(1, value.to_string())).await?;
        payload.data = key.into();
        Ok(payload)
    }

    pub async fn get(&self, mut payload: Payload) -> Result<Payload, BoxError> {
        if payload.metadata.contains_key(OWNER_KEY) {
            let key = str::from_utf8(&payload.data)?;
            let kept = self.store()?.load(key).await?.ok_or_else(|| {
                format!("the store has no {key}; give every worker and client the same one")
            })?;
            payload.data = BASE64_STANDARD.decode(serde_json::from_str::<String>(&kept.json)?)?;
        }
        Ok(payload)
    }

    /// Deletes a workflow's values, and its copy if it is a session.
    pub async fn forget(&self, owner: &str) -> Result<(), BoxError> {
        let Some(store) = &self.0 else { return Ok(()) };
        for key in store.ids(&prefix(owner)).await? {
            store.delete(&key).await?;
        }
        store.delete(owner).await
    }

    fn each(&self, payloads: Vec<Payload>, puts: bool) -> Coded {
        let this = self.clone();
        let one = move |payload| {
            let this = this.clone();
            async move { if puts { this.put(payload).await } else { this.get(payload).await } }
        };
        let all = futures::future::try_join_all(payloads.into_iter().map(one));
        Box::pin(async { all.await.map_err(PayloadConversionError::EncodingError) })
    }
}

impl PayloadCodec for Large {
    fn encode(&self, _: &SerializationContextData, payloads: Vec<Payload>) -> Coded {
        self.each(payloads, true)
    }

    fn decode(&self, _: &SerializationContextData, payloads: Vec<Payload>) -> Coded {
        self.each(payloads, false)
    }
}
