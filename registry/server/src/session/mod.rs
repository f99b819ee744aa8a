//! Everything that a principal can ask of a registry. Each request checks its token afresh.

mod admin;
mod calls;
mod candidate;
pub(crate) mod discover;
mod drift;
mod edit;
mod embedded;
pub(crate) mod guards;
mod lease;
mod lifecycle;
mod paging;
mod policy;
mod preview;
mod publish;
mod read;
mod rules;
mod runner;

use std::sync::Arc;

use toolwright::Labels;
use toolwright_client::api::{Role, Token};
use toolwright_contract::names;

use crate::{
    catalog::{Catalog, Draft, Entry, Record, policy::Viewer, row, shown},
    error::{Result, blocking, invalid},
    limits,
    replica::{Queue, Replica},
    rows::any_label,
    secrets::hash_secret,
    store::Conditions,
};

/// A principal's way into a registry. A clone is cheap.
#[derive(Clone)]
pub struct Session {
    pub(crate) replica: Arc<Replica>,
    pub(crate) token: Arc<Token>,
    /// Of the token's secret, if it is one of this registry's.
    pub(crate) hash: Option<Arc<str>>,
    /// Its client is of the first release, and fails on a contract that it cannot read.
    pub(crate) is_first_release: bool,
}

impl Session {
    pub(crate) async fn of_secret(replica: &Arc<Replica>, secret: &str) -> Result<Self> {
        let (hash, is_jwt) =
            (hash_secret(secret), secret.starts_with("ey") && secret.contains('.'));
        match replica
            .issuer
            .as_ref()
            .filter(|_| is_jwt && !replica.cached().tokens.contains_key(&hash))
        {
            Some(issuer) => Ok(Self::of_token(replica, issuer.authenticate(secret).await?)),
            None => Self::of_hash(replica, hash).await,
        }
    }

    /// The session of one whom the identity provider or the embedding program vouches for.
    pub(crate) fn of_token(replica: &Arc<Replica>, token: Token) -> Self {
        Self { replica: replica.clone(), token: token.into(), hash: None, is_first_release: false }
    }

    pub(crate) async fn of_hash(replica: &Arc<Replica>, hash: String) -> Result<Self> {
        let mut catalog = replica.cached();
        if !catalog.tokens.contains_key(&hash) {
            catalog = replica.current().await?.0;
        }
        let token =
            catalog.tokens.get(&hash).map(|access| access.token.clone()).unwrap_or_default();
        let session = Self { hash: Some(hash.into()), ..Self::of_token(replica, token) };
        session.check(&catalog, Role::Agent).map(|_| session)
    }

    pub(crate) fn vouched_for(replica: &Arc<Replica>, principal: &str, role: Role) -> Result<Self> {
        check_principal(principal)?;
        Ok(Self::of_token(
            replica,
            build!(Token { principal: principal.into(), role, may_set: any_label() }),
        ))
    }

    /// The same session, as a member of these groups.
    #[must_use]
    pub fn in_groups(mut self, groups: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Arc::make_mut(&mut self.token).groups = groups.into_iter().map(Into::into).collect();
        self
    }

    /// Who it acts as.
    pub fn principal(&self) -> &str {
        &self.token.principal
    }

    /// What it may do.
    pub fn role(&self) -> Role {
        self.token.role
    }

    /// Two tokens of one principal are different callers if they fix different labels.
    pub(crate) fn identity(&self) -> String {
        format!("{:?} {:?}", self.principal(), self.token.labels)
    }

    /// Checks the token and its role. Gives the conditions under which that still holds.
    pub(crate) fn check(&self, catalog: &Catalog, needed: Role) -> Result<Conditions> {
        let mut conditions = Vec::new();
        if let Some(hash) = self.hash.as_deref() {
            let live = catalog.tokens.get(hash).filter(|access| access.token.revoked_at.is_none());
            let Some(access) = live else {
                refuse!(Unauthenticated, "the access token is unknown or revoked; ask an admin")
            };
            conditions.push((row::key(row::TOKEN, hash), access.revision));
        }
        if let Some(end) =
            self.token.expires_at.filter(|end| end.as_millis() <= self.replica.settings.clock.now())
        {
            refuse!(Unauthenticated, "the access token expired at {end}; get a new one")
        }
        if self.role() < needed {
            refuse!(Forbidden, "this needs the role `{needed}`, and yours is `{}`", self.role())
        }
        Ok(conditions)
    }

    /// The call's labels with those that the access token fixes.
    pub(crate) fn labels(&self, mut labels: Labels) -> Result<Labels> {
        if let Some(name) =
            labels.keys().find(|it| !self.token.labels.contains_key(*it) && !self.may_set(it))
        {
            refuse!(
                Forbidden,
                "your access token may not set the label {name:.128?}; ask an admin for one with --may-set"
            )
        }
        for (name, fixed) in &self.token.labels {
            if labels.insert(name.clone(), fixed.clone()).is_some_and(|given| given != *fixed) {
                refuse!(Forbidden, "your access token fixes the label `{name}`; leave it out")
            }
        }
        check_labels(&labels).map(|()| labels)
    }

    pub(crate) fn may_set(&self, label: &str) -> bool {
        self.role() == Role::Admin || self.token.may_set.iter().any(|it| it == "*" || it == label)
    }

    pub(crate) fn viewer(&self, catalog: &Catalog) -> Viewer {
        let mut viewer = catalog.rules.viewer(&self.token);
        viewer.is_first_release = self.is_first_release;
        viewer
    }

    /// The catalog now, as far as this caller may see it.
    pub(crate) async fn catalog(&self, needed: Role) -> Result<Arc<Catalog>> {
        let (catalog, _) = self.replica.current().await?;
        self.check(&catalog, needed)?;
        self.view_of(catalog).await
    }

    pub(crate) async fn view_of(&self, whole: Arc<Catalog>) -> Result<Arc<Catalog>> {
        let viewer = self.viewer(&whole);
        match whole.known_to(&viewer) {
            Some(known) => Ok(known),
            None => blocking(move || whole.seen_by(&viewer)).await,
        }
    }

    /// A version as it was published, for one who manages it. Others learn only what they may see.
    fn managed<'a>(
        &self,
        whole: &'a Catalog,
        name: &str,
        version: Option<&str>,
    ) -> Result<&'a Arc<Entry>> {
        if !whole.versions(name).first().is_some_and(|entry| self.manages(&entry.record)) {
            let seen = whole.seen_by(&self.viewer(whole))?;
            let owner = &shown(&seen, name, version)?.record.owner;
            refuse!(Forbidden, "`{name}` belongs to `{owner}`; ask them or an admin")
        }
        shown(whole, name, version)
    }

    async fn change<T: Send + 'static>(
        &self,
        needed: Role,
        queue: Queue,
        plan: impl Fn(&Self, &Catalog, &mut Draft) -> Result<T> + Send + Sync + 'static,
    ) -> Result<(T, Arc<Catalog>)> {
        let session = self.clone();
        let checked = move |catalog: &Catalog, draft: &mut Draft| {
            session.check(catalog, needed)?;
            plan(&session, catalog, draft)
        };
        self.replica.change(Some(self.principal()), queue, checked).await
    }

    pub(crate) fn manages(&self, record: &Record) -> bool {
        self.role() == Role::Admin
            || (self.role() == Role::Developer && record.owner == self.principal())
    }
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Session").field(&self.principal()).field(&self.role()).finish()
    }
}

fn check_principal(name: &str) -> Result<()> {
    names::check_declared("principal name", name).map_err(invalid)
}

fn check_labels(labels: &Labels) -> Result<()> {
    let size: usize = labels.iter().map(|(name, value)| name.len() + value.len()).sum();
    if size > limits::LABEL_BYTES {
        refuse!(TooLarge, "the labels are past {} bytes; shorten them", limits::LABEL_BYTES)
    }
    labels.keys().try_for_each(|name| names::check_label(name)).map_err(invalid)
}
