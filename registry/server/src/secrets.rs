//! Random names and secrets, and what is stored of a secret.

use sha2::{Digest, Sha256};
use toolwright_client::api::Secret;
use toolwright_contract::fingerprint::hex;

/// A random secret for an access token.
pub fn new_secret() -> Secret {
    format!("tw_{}", random_hex::<24>()).into()
}

/// Secrets are random and long, so a slow hash would add nothing.
pub fn hash_secret(secret: &str) -> String {
    sha256(&sha256(secret))
}

pub fn sha256(text: &str) -> String {
    hex(&Sha256::digest(text))
}

pub fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    hex(&bytes)
}
