//! Opens the store that the settings name.

use std::sync::Arc;

use super::{Store, Stored, Weakness, redis::Redis, sqlite::Sqlite};
use crate::{Clock, Settings, Storage, error::StartError};

/// Refuses a store that is known to lose what it has acknowledged, unless the settings accept that.
pub async fn open_sound(settings: &Settings) -> Result<Arc<dyn Store>, StartError> {
    let store = open(&settings.storage, &settings.clock).await?;
    let is_refused = |it: &Weakness| it.is_certain && !settings.accept_data_loss;
    match store.weaknesses().await.into_iter().find(is_refused) {
        Some(weakness) => Err(StartError::Lossy(weakness.message)),
        None => Ok(store),
    }
}

pub(super) async fn open(storage: &Storage, clock: &Clock) -> Stored<Arc<dyn Store>> {
    Ok(match storage {
        Storage::Memory => Arc::new(Sqlite::open(None, clock.clone())?),
        Storage::Folder(path) => Arc::new(Sqlite::open(Some(path), clock.clone())?),
        Storage::Redis(url) => Arc::new(Redis::open(url.expose(), clock.clone()).await?),
    })
}
