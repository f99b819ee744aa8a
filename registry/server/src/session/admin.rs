//! Tokens, the policy and the audit log.

use toolwright_client::api::{AuditEntry, IssuedToken, NewToken, Policy, Role, Secret, Token};
use toolwright_contract::names;

use super::{Session, check_labels, check_principal};
use crate::{
    catalog::{Catalog, Draft, row},
    error::{Result, internal, invalid},
    limits,
    replica::Replica,
    rows::{AuditRow, RulesRow, TokenRow},
    secrets::{hash_secret, new_secret},
};

/// Shorter secrets could be guessed from their hash.
const SHORTEST_SECRET: usize = 24;

impl Replica {
    pub async fn has_admin(&self) -> Result<bool> {
        Ok(admins(&self.current().await?.0).next().is_some())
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
        let plan = move |catalog: &_, draft: &mut _| Ok(issue(catalog, draft, &request, &hash));
        self.change(None, plan).await.map(drop)
    }
}

impl Session {
    /// Makes an access token. Only its hash is stored.
    pub async fn create_token(&self, request: NewToken) -> Result<IssuedToken> {
        let secret = new_secret();
        let hash = hash_secret(secret.expose());
        let made = self.change(Role::Admin, move |_, catalog, draft| {
            check_principal(&request.principal)?;
            check_labels(&request.labels)?;
            if request.role == Role::Other {
                refuse!(InvalidRequest, "there is no such role; give agent, developer or admin")
            }
            Ok(issue(catalog, draft, &request, &hash))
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
        let revoked = self.change(Role::Admin, move |_, catalog, draft| {
            let Some((hash, found)) = catalog.tokens.iter().find(|(_, t)| t.token.id == id) else {
                refuse!(NotFound, "no token has the id {id:?}; list the tokens to see theirs")
            };
            let mut token = found.token.clone();
            if admins(catalog).eq([&token]) {
                refuse!(InvalidRequest, "this is the last admin's token; make another first")
            }
            if token.revoked_at.is_none() {
                token.revoked_at = Some(draft.now);
                draft.put(row::TOKEN, hash, &TokenRow::from(&token));
                draft.note("token_revoked", describe(&token));
            }
            Ok(token)
        });
        Ok(revoked.await?.0)
    }

    /// The rules that the admin has set.
    pub async fn policy(&self) -> Result<Policy> {
        Ok(Policy::clone(&self.catalog(Role::Admin).await?.policy))
    }

    /// Replaces those rules. What is already published stays.
    pub async fn set_policy(&self, policy: Policy) -> Result<Policy> {
        let set = self.change(Role::Admin, move |_, catalog, draft| {
            let policy = checked(policy.clone())?;
            if *catalog.policy != policy {
                draft.put(row::POLICY, "", &RulesRow::from(&policy));
                draft.note("policy_set", "policy".into());
            }
            Ok(policy)
        });
        Ok(set.await?.0)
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

fn admins(catalog: &Catalog) -> impl Iterator<Item = &Token> {
    let tokens = catalog.tokens.values().map(|access| &access.token);
    tokens.filter(|token| token.role == Role::Admin && token.revoked_at.is_none())
}

fn issue(catalog: &Catalog, draft: &mut Draft, request: &NewToken, hash: &str) -> Token {
    if let Some(known) = catalog.tokens.get(hash) {
        return known.token.clone();
    }
    let token = build!(Token {
        id: hash[..16].into(),
        principal: request.principal.clone(),
        role: request.role,
        labels: request.labels.clone(),
        created_at: draft.now,
    });
    draft.put(row::TOKEN, hash, &TokenRow::from(&token));
    draft.note("token_created", describe(&token));
    token
}

fn describe(token: &Token) -> String {
    format!("{} ({}, {})", token.id, token.principal, token.role)
}

fn checked(mut policy: Policy) -> Result<Policy> {
    if let Some(field) = policy.unknown_field() {
        let known = "`optionalCapabilities`, `sharedEndpoints` and `vocabulary`";
        refuse!(InvalidRequest, "a policy has no field `{field:.128}`; it has {known}")
    }
    if policy.vocabulary.len() > limits::VOCABULARY_WORDS {
        refuse!(TooLarge, "the vocabulary is past {} words; shorten it", limits::VOCABULARY_WORDS)
    }
    policy.shared_endpoints.iter().try_for_each(|url| names::check_url(url)).map_err(invalid)?;
    for (word, name) in std::mem::take(&mut policy.vocabulary) {
        let (word, name) = (word.trim().to_lowercase(), name.trim().to_owned());
        if [&word, &name].iter().any(|text| text.is_empty() || text.len() > 128) {
            refuse!(InvalidRequest, "a vocabulary's words and names have 1 to 128 bytes each")
        }
        if policy.vocabulary.insert(word.clone(), name.clone()).is_some_and(|other| other != name) {
            refuse!(InvalidRequest, "the vocabulary gives {word:?} two names; keep one")
        }
    }
    Ok(policy)
}
