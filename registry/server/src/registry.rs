//! The handle that a program holds.

use std::sync::Arc;

use toolwright_client::api::{Role, Secret};

use crate::{
    background,
    error::{Result, StartError},
    migration,
    replica::Replica,
    session::Session,
    settings::Settings,
};

/// One replica of a registry. A clone is cheap. Its background work ends with its last handle.
#[derive(Clone)]
pub struct Registry(pub(crate) Arc<Replica>);

impl Registry {
    /// Opens the store, reads the catalog and starts probing. It needs a Tokio runtime.
    pub async fn open(settings: Settings) -> Result<Self, StartError> {
        let (replica, may_replace_key) = Replica::open(settings).await?;
        migration::run(&replica, may_replace_key).await?;
        let replica = Arc::new(replica);
        background::start(&replica);
        Ok(Self(replica))
    }

    /// The session of an access token, or of a token of the identity provider.
    pub async fn authenticate(&self, secret: &str) -> Result<Session> {
        Session::of_secret(&self.0, secret).await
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
        self.0.store.weaknesses().await.into_iter().map(|it| it.message).collect()
    }

    /// Admits no more calls, ends subscriptions, and waits for the calls in flight, up to the
    /// grace time. Gives whether they all finished.
    pub async fn shut_down(&self) -> bool {
        self.0.closing.cancel();
        self.0.calls.close();
        let have_ended =
            tokio::time::timeout(self.0.settings.shutdown_grace, self.0.calls.wait()).await;
        self.put_away().await;
        have_ended.is_ok()
    }

    /// Stores what is left, and leaves an SQLite file whole without its side files.
    pub(crate) async fn put_away(&self) {
        let Replica { watches, recorder, store, .. } = &*self.0;
        watches.store(&**store, &self.0.cached(), true).await;
        if let Err(error) = recorder.flush().await {
            tracing::error!(%error, "the last calls were not recorded");
        }
        if matches!(self.0.settings.storage, crate::Storage::Folder(_)) {
            drop(store.scrub(false).await);
        }
    }
}

impl std::fmt::Debug for Registry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Registry").field(&self.0.id).finish()
    }
}

#[tokio::test]
async fn a_publication_adds_only_its_own_tools_to_the_index_that_revisions_share() {
    use registry_testkit::{tool, toolset};
    use toolwright_client::api::{Kind, Publish, Runner};
    let registry = Registry::open(Settings::new(crate::Storage::Memory)).await.unwrap();
    let (owner, mut shelves) = (registry.session("shop", Role::Developer).unwrap(), Vec::new());
    for (set, count) in [400].into_iter().chain([1; 11]).enumerate() {
        let tools = (0..count).map(|at| tool(&format!("t{at}"), &format!("d{set}.query.t{at}")));
        let contract = toolset(&format!("set{set}"), "1.0.0", tools);
        owner.publish(Publish::new(contract, Runner::new(Kind::Local, []))).await.unwrap();
        shelves.push(registry.0.cached().shelved.clone());
    }
    let addresses = Vec::from_iter(shelves.iter().map(|it| std::ptr::from_ref(&*it.read())));
    assert!(addresses.iter().all(|it| *it == addresses[0]));
    assert_eq!(Vec::from_iter(shelves.iter().map(|it| it.count)), Vec::from_iter(400..=411));
}

#[tokio::test]
async fn a_revocation_does_not_queue_behind_other_changes() {
    use toolwright_client::api::NewToken;
    let registry = Registry::open(Settings::new(crate::Storage::Memory)).await.unwrap();
    let admin = registry.session("root", Role::Admin).unwrap();
    let issued = admin.create_token(NewToken::new("app", Role::Agent)).await.unwrap();
    let _costly = registry.0.changing.lock().await;
    let revoking = admin.revoke_token(&issued.token.id);
    tokio::time::timeout(std::time::Duration::from_secs(30), revoking).await.unwrap().unwrap();
    assert!(registry.authenticate(issued.secret.expose()).await.is_err());
}
