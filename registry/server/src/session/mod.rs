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

use sha2::{Digest, Sha256};
use toolwright_client::api::{Role, Secret, Token};
use toolwright_contract::names;

use crate::{
    Registry,
    catalog::{Catalog, Draft, Record, row},
    error::{Result, invalid},
    registry::Core,
    store::Conditions,
};

/// A principal's way into a registry. A clone is cheap.
#[derive(Clone)]
pub struct Session {
    pub(crate) core: Arc<Core>,
    pub(crate) token: Arc<Token>,
    /// Of the token's secret. A session that the embedding program vouches for has none.
    hash: Option<Arc<str>>,
}

impl Registry {
    /// The session of an access token.
    pub async fn authenticate(&self, secret: &str) -> Result<Session> {
        self.authenticate_pass(&pass(secret)).await
    }

    /// The session of a token's [`pass`].
    pub(crate) async fn authenticate_pass(&self, pass: &str) -> Result<Session> {
        let hash = sha256(pass);
        let mut catalog = self.0.cached();
        if !catalog.tokens.contains_key(&hash) {
            catalog = self.0.current().await?.0;
        }
        let token =
            catalog.tokens.get(&hash).map(|access| access.token.clone()).unwrap_or_default();
        let session =
            Session { core: self.0.clone(), token: token.into(), hash: Some(hash.into()) };
        session.check(&catalog, Role::Agent).map(|_| session)
    }

    /// A session with no token, for a program that embeds the registry.
    pub fn session(&self, principal: &str, role: Role) -> Result<Session> {
        check_principal(principal)?;
        let token = build!(Token { principal: principal.into(), role });
        Ok(Session { core: self.0.clone(), token: token.into(), hash: None })
    }
}

impl Session {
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

    pub(crate) async fn catalog(&self, needed: Role) -> Result<Arc<Catalog>> {
        let (catalog, _) = self.core.current().await?;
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
        self.core.change(Some(self.principal()), checked).await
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

/// A random secret for an access token.
pub fn new_secret() -> Secret {
    format!("tw_{}", random_hex::<24>()).into()
}

/// What a browser keeps of a token. It opens the web catalog and not the API, and neither the
/// token nor the pass follows from what is stored.
pub fn pass(secret: &str) -> String {
    sha256(secret)
}

/// Secrets are random and long, so a slow hash would add nothing.
fn hash_secret(secret: &str) -> String {
    sha256(&pass(secret))
}

pub fn sha256(text: &str) -> String {
    hex(&Sha256::digest(text))
}

pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex(&bytes)
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let mut text = String::with_capacity(2 * bytes.len());
    text.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)));
    text
}
