//! Tokens and the audit log.

use toolwright_client::api::{AuditEntry, IssuedToken, NewToken, Role, Secret, Timestamp, Token};
use toolwright_contract::names;

use super::{Session, check_labels, check_principal};
use crate::{
    catalog::{Catalog, Draft, row},
    error::{Result, internal, invalid},
    limits,
    replica::{Queue, Replica},
    rows::{AuditRow, TokenRow, any_label},
    secrets::{hash_secret, new_secret},
    settings::millis,
};

/// Shorter secrets could be guessed from their hash.
const SHORTEST_SECRET: usize = 24;

impl Replica {
    pub async fn has_admin(&self) -> Result<bool> {
        let (catalog, now) = self.current().await?;
        Ok(admins(&catalog, now).next().is_some())
    }

    pub async fn add_admin(&self, secret: &Secret) -> Result<()> {
        let text = secret.expose();
        if text.len() < SHORTEST_SECRET || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            refuse!(
                InvalidRequest,
                "an admin's token needs {SHORTEST_SECRET} or more random ASCII characters"
            )
        }
        let (request, hash) = (NewToken::new("admin", Role::Admin), hash_secret(text));
        let plan = move |catalog: &_, draft: &mut _| issue(catalog, draft, &request, &hash);
        self.change(None, Queue::AtOnce, plan).await.map(drop)
    }
}

impl Session {
    /// Makes an access token. Only its hash is stored.
    pub async fn create_token(&self, request: NewToken) -> Result<IssuedToken> {
        let secret = new_secret();
        let hash = hash_secret(secret.expose());
        let made = self.change(Role::Admin, Queue::AtOnce, move |_, catalog, draft| {
            check_principal(&request.principal)?;
            check_labels(&request.labels)?;
            request
                .may_set
                .iter()
                .filter(|it| *it != "*")
                .try_for_each(|it| names::check_label(it))
                .map_err(invalid)?;
            request
                .groups
                .iter()
                .try_for_each(|it| names::check_tool(it))
                .map_err(|_| invalid("a group's name has 1 to 128 printable characters"))?;
            if request.groups.len().max(request.may_set.len()) > limits::GRANTS {
                refuse!(
                    TooLarge,
                    "a token has at most {} groups, and as many labels to set",
                    limits::GRANTS
                )
            }
            if request.role == Role::Other {
                refuse!(InvalidRequest, "there is no such role; give agent, developer or admin")
            }
            issue(catalog, draft, &request, &hash)
        });
        Ok(build!(IssuedToken { token: made.await?.0, secret }))
    }

    /// Every access token, the oldest first.
    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let catalog = self.catalog(Role::Admin).await?;
        let mut tokens: Vec<_> = catalog.tokens.values().map(|found| found.token.clone()).collect();
        tokens.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        Ok(tokens)
    }

    /// Revokes an access token. What its principal owns stays.
    pub async fn revoke_token(&self, id: &str) -> Result<Token> {
        let id = id.to_owned();
        let revoked = self.change(Role::Admin, Queue::Never, move |_, catalog, draft| {
            let Some((hash, found)) = catalog.tokens.iter().find(|(_, t)| t.token.id == id) else {
                refuse!(NotFound, "no token has the id {id:?}; list the tokens to see theirs")
            };
            let mut token = found.token.clone();
            if admins(catalog, draft.now.as_millis()).eq([&token]) {
                refuse!(InvalidRequest, "this is the last admin's token; make another first")
            }
            if token.revoked_at.is_none() {
                token.revoked_at = Some(draft.now);
                draft.put(row::TOKEN, hash, &TokenRow::from(&token));
                draft.note("token_revoked", describe(&token), grants(&token));
            }
            Ok(token)
        });
        Ok(revoked.await?.0)
    }

    /// Up to 1,000 entries of the audit log, after the one numbered `after`.
    pub async fn audit(&self, after: u64) -> Result<Vec<AuditEntry>> {
        self.catalog(Role::Admin).await?;
        let read = |(number, text): (u64, String)| {
            let mut entry =
                AuditEntry::from(serde_json::from_str::<AuditRow>(&text).map_err(internal)?);
            entry.number = number;
            Ok(entry)
        };
        self.replica.store.audit(after, limits::PAGE).await?.into_iter().map(read).collect()
    }
}

fn admins(catalog: &Catalog, now: u64) -> impl Iterator<Item = &Token> {
    let tokens = catalog.tokens.values().map(|access| &access.token);
    tokens.filter(move |token| token.role == Role::Admin && is_in_force(token, now))
}

pub(super) fn is_in_force(token: &Token, now: u64) -> bool {
    token.revoked_at.is_none() && token.expires_at.is_none_or(|end| end.as_millis() > now)
}

fn issue(catalog: &Catalog, draft: &mut Draft, request: &NewToken, hash: &str) -> Result<Token> {
    if let Some(known) = catalog.tokens.get(hash) {
        return Ok(known.token.clone());
    }
    let term =
        request.expires.as_deref().map(names::parse_duration).transpose().map_err(invalid)?;
    let token = build!(Token {
        id: hash[..16].into(),
        principal: request.principal.clone(),
        role: request.role,
        labels: request.labels.clone(),
        created_at: draft.now,
        may_set: if request.role == Role::Admin { any_label() } else { request.may_set.clone() },
        groups: request.groups.clone(),
        expires_at: term.map(|term| Timestamp::from_millis(draft.now.as_millis() + millis(term))),
    });
    draft.put(row::TOKEN, hash, &TokenRow::from(&token));
    draft.note("token_created", describe(&token), grants(&token));
    Ok(token)
}

fn describe(token: &Token) -> String {
    format!("{} ({}, {})", token.id, token.principal, token.role)
}

fn grants(token: &Token) -> Option<String> {
    let lists = [("groups", &token.groups), ("may set", &token.may_set)].into_iter();
    let lists = lists
        .filter(|(_, all)| !all.is_empty())
        .map(|(what, all)| format!("{what}: {}", all.join(", ")));
    Some(
        Vec::from_iter(lists.chain(token.expires_at.map(|end| format!("expires at {end}"))))
            .join("; "),
    )
}
