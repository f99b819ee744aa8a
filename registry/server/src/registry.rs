//! The handle that a program holds.

use std::sync::Arc;

use toolwright_client::api::{Role, Secret};

use crate::{
    background,
    error::{Result, StartError},
    replica::Replica,
    secrets::pass,
    session::Session,
    settings::Settings,
};

/// One replica of a registry. A clone is cheap. Its background work ends with its last handle.
#[derive(Clone)]
pub struct Registry(pub(crate) Arc<Replica>);

impl Registry {
    /// Opens the store, reads the catalog and starts probing. It needs a Tokio runtime.
    pub async fn open(settings: Settings) -> Result<Self, StartError> {
        let replica = Arc::new(Replica::open(settings).await?);
        background::start(&replica);
        Ok(Self(replica))
    }

    /// The session of an access token.
    pub async fn authenticate(&self, secret: &str) -> Result<Session> {
        Session::of_pass(&self.0, &pass(secret)).await
    }

    /// A session with no token, for a program that embeds the registry.
    pub fn session(&self, principal: &str, role: Role) -> Result<Session> {
        Session::vouched_for(&self.0, principal, role)
    }

    /// Whether any admin's token is in force.
    pub async fn has_admin(&self) -> Result<bool> {
        self.0.has_admin().await
    }

    /// Makes `secret` a token of the principal `admin`, unless it is or was a token already.
    pub async fn add_admin(&self, secret: &Secret) -> Result<()> {
        self.0.add_admin(secret).await
    }

    /// The store's settings that put the registry's promises at risk, each with its remedy.
    pub async fn weaknesses(&self) -> Vec<String> {
        self.0.store.weaknesses().await
    }

    /// Admits no more calls, ends subscriptions, and waits for the calls in flight, up to the
    /// grace time. Gives whether they all finished.
    pub async fn shut_down(&self) -> bool {
        self.0.closing.cancel();
        self.0.calls.close();
        tokio::time::timeout(self.0.settings.shutdown_grace, self.0.calls.wait()).await.is_ok()
    }
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Registry").field(&self.0.id).finish()
    }
}
