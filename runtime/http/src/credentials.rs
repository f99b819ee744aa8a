//! Headers that expire.

use std::sync::Arc;

use reqwest::{Response, StatusCode, header::HeaderMap};
use tokio::sync::Mutex;
use toolwright::{BoxError, BoxFuture};

use crate::client;

type Held = Mutex<Option<Arc<HeaderMap>>>;

type Fetch = dyn Fn() -> BoxFuture<'static, Result<Vec<(String, String)>, BoxError>> + Send + Sync;

/// Headers that are fetched before the first request, and again after a 401. Clones share them.
#[derive(Clone, Default)]
pub struct Refreshed(Option<Arc<(Box<Fetch>, Held)>>);

impl Refreshed {
    /// From the function that fetches them.
    pub fn new<R>(fetch: impl Fn() -> R + Send + Sync + 'static) -> Self
    where
        R: Future<Output = Result<Vec<(String, String)>, BoxError>> + Send + 'static,
    {
        Self(Some(Arc::new((Box::new(move || Box::pin(fetch())), Mutex::default()))))
    }

    /// Whether there are any.
    pub fn is_set(&self) -> bool {
        self.0.is_some()
    }

    /// A request that got a 401 has started nothing, so it is sent once more with fresh headers.
    /// The outer error is that of fetching them.
    pub async fn send<R>(
        &self,
        send: impl Fn(HeaderMap) -> R,
    ) -> Result<reqwest::Result<Response>, BoxError>
    where
        R: Future<Output = reqwest::Result<Response>>,
    {
        let first = self.fetched(None).await?;
        Ok(match send(HeaderMap::clone(&first)).await {
            Ok(refusal) if refusal.status() == StatusCode::UNAUTHORIZED && self.is_set() => {
                send(HeaderMap::clone(&*self.fetched(Some(&first)).await?)).await
            }
            answer => answer,
        })
    }

    /// Requests that were all refused with `refused` share one refresh.
    async fn fetched(&self, refused: Option<&Arc<HeaderMap>>) -> Result<Arc<HeaderMap>, BoxError> {
        let Some((fetch, held)) = self.0.as_deref() else { return Ok(Arc::default()) };
        let mut held = held.lock().await;
        if let Some(held) =
            held.as_ref().filter(|held| refused.is_none_or(|old| !Arc::ptr_eq(old, held)))
        {
            return Ok(held.clone());
        }
        let pairs = fetch().await?;
        Ok(held
            .insert(client::headers(pairs.iter().map(|(name, it)| (&**name, &**it)))?.into())
            .clone())
    }
}
