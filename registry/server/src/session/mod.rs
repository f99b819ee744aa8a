//! Everything that a principal can ask of a registry. Each request checks its token afresh.

mod admin;
mod discover;
mod embedded;
mod filter;
mod lease;
mod lifecycle;
mod paging;
mod publish;
pub(crate) mod read;
mod rules;
mod runner;

use std::sync::Arc;

use toolwright::Labels;
use toolwright_client::api::{Role, Token};
use toolwright_contract::names;

use crate::{
    catalog::{Catalog, Draft, Record, row},
    error::{Result, invalid},
    limits,
    replica::Replica,
    secrets::sha256,
    store::Conditions,
};

/// A principal's way into a registry. A clone is cheap.
#[derive(Clone)]
pub struct Session {
    pub(crate) replica: Arc<Replica>,
    pub(crate) token: Arc<Token>,
    /// Of the token's secret. A session that the embedding program vouches for has none.
    hash: Option<Arc<str>>,
}

impl Session {
    /// The session of a token's pass.
    pub(crate) async fn of_pass(replica: &Arc<Replica>, pass: &str) -> Result<Self> {
        let (hash, mut catalog) = (sha256(pass), replica.cached());
        if !catalog.tokens.contains_key(&hash) {
            catalog = replica.current().await?.0;
        }
        let token =
            catalog.tokens.get(&hash).map(|access| access.token.clone()).unwrap_or_default();
        let session =
            Self { replica: replica.clone(), token: token.into(), hash: Some(hash.into()) };
        session.check(&catalog, Role::Agent).map(|_| session)
    }

    pub(crate) fn vouched_for(replica: &Arc<Replica>, principal: &str, role: Role) -> Result<Self> {
        check_principal(principal)?;
        let token = build!(Token { principal: principal.into(), role });
        Ok(Self { replica: replica.clone(), token: token.into(), hash: None })
    }

    /// Who it acts as.
    pub fn principal(&self) -> &str {
        &self.token.principal
    }

    /// What it may do.
    pub fn role(&self) -> Role {
        self.token.role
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
        if self.role() < needed {
            refuse!(Forbidden, "this needs the role `{needed}`, and yours is `{}`", self.role())
        }
        Ok(conditions)
    }

    /// The call's labels with those that the access token fixes.
    pub(crate) fn labels(&self, mut labels: Labels) -> Result<Labels> {
        for (name, fixed) in &self.token.labels {
            if labels.insert(name.clone(), fixed.clone()).is_some_and(|given| given != *fixed) {
                refuse!(Forbidden, "your access token fixes the label `{name}`; leave it out")
            }
        }
        check_labels(&labels).map(|()| labels)
    }

    pub(crate) async fn catalog(&self, needed: Role) -> Result<Arc<Catalog>> {
        let (catalog, _) = self.replica.current().await?;
        self.check(&catalog, needed).map(|_| catalog)
    }

    async fn change<T: Send + 'static>(
        &self,
        needed: Role,
        plan: impl Fn(&Self, &Catalog, &mut Draft) -> Result<T> + Send + Sync + 'static,
    ) -> Result<(T, Arc<Catalog>)> {
        let session = self.clone();
        let checked = move |catalog: &Catalog, draft: &mut Draft| {
            session.check(catalog, needed)?;
            plan(&session, catalog, draft)
        };
        self.replica.change(Some(self.principal()), checked).await
    }

    fn manages(&self, record: &Record) -> bool {
        self.role() == Role::Admin
            || (self.role() == Role::Developer && record.owner == self.principal())
    }

    fn check_manages(&self, record: &Record) -> Result<()> {
        if !self.manages(record) {
            refuse!(
                Forbidden,
                "`{}` belongs to `{}`; ask them or an admin",
                record.name,
                record.owner
            )
        }
        Ok(())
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
