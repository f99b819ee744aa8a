//! Encrypts what the store must not hold in clear, with AES-256-GCM.

use std::{fmt, io::Write, path::Path, sync::Arc};

use aws_lc_rs::aead::{AES_256_GCM, Aad, NONCE_LEN, Nonce, RandomizedNonceKey};
use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};

use crate::{
    error::StartError,
    secrets::{random_hex, sha256},
};

const FILE: &str = "registry.key";
const SHORTEST: usize = 32;

/// Encryption keys. The first encrypts, and the others only open what they encrypted earlier.
#[derive(Clone, Default)]
pub struct Keys(Arc<[(String, RandomizedNonceKey)]>);

impl Keys {
    /// From secrets of 32 or more random characters, with commas or line breaks between them.
    pub fn parse(text: &str) -> Result<Self, StartError> {
        let secrets = text.split(|it: char| it.is_whitespace() || matches!(it, ',' | '\u{feff}'));
        let key = |secret: &str| {
            let key = RandomizedNonceKey::new(&AES_256_GCM, &Sha256::digest(secret)).ok()?;
            let id = sha256(&format!("id of {secret}"))[..8].into();
            (secret.len() >= SHORTEST).then_some((id, key))
        };
        let keys: Option<Arc<[_]>> = secrets.filter(|it| !it.is_empty()).map(key).collect();
        keys.filter(|keys| !keys.is_empty()).map(Self).ok_or_else(|| {
            let remedy = "make one with `openssl rand -hex 32`";
            StartError::Key(format!("a key has {SHORTEST} or more random characters; {remedy}"))
        })
    }

    pub(crate) fn random() -> Result<Self, StartError> {
        Self::parse(&random_hex::<32>())
    }

    /// The folder's keys, and whether they were made just now.
    pub(crate) fn of_folder(folder: &Path) -> Result<(Self, bool), StartError> {
        let path = folder.join(FILE);
        let make = || {
            // Only its owner can read a temporary file.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(file, "{}", random_hex::<32>())?;
            file.as_file().sync_all()?;
            file.persist_noclobber(&path).map_err(std::io::Error::from)
        };
        let is_new = !path.exists() && make().is_ok();
        let text = std::fs::read_to_string(&path).map_err(|cause| {
            StartError::Key(format!("cannot read {}: {cause}; check the folder", path.display()))
        })?;
        Ok((Self::parse(&text)?, is_new))
    }

    /// Names the key that encrypts.
    pub(crate) fn id(&self) -> &str {
        self.0.first().map_or("", |(id, _)| id)
    }

    pub(crate) fn has(&self, id: &str) -> bool {
        self.0.iter().any(|(known, _)| known == id)
    }

    /// `KEY_ID:BASE64`, which opens only as the same `subject`.
    pub(crate) fn seal(&self, subject: &str, text: String) -> String {
        let mut bytes = text.into_bytes();
        let seal = |(_, key): &(_, RandomizedNonceKey)| {
            key.seal_in_place_append_tag(Aad::from(subject), &mut bytes).ok()
        };
        let nonce = self.0.first().and_then(seal).expect("there is a key, and randomness");
        bytes.extend(nonce.as_ref());
        let mut sealed = format!("{}:", self.id());
        BASE64_STANDARD.encode_string(bytes, &mut sealed);
        sealed
    }

    /// None if its key is gone.
    pub(crate) fn open(&self, subject: &str, sealed: &str) -> Option<String> {
        let (id, encoded) = sealed.split_once(':')?;
        let (_, key) = self.0.iter().find(|(known, _)| known == id)?;
        let mut bytes = BASE64_STANDARD.decode(encoded).ok()?;
        let nonce = bytes.split_off(bytes.len().checked_sub(NONCE_LEN)?);
        let nonce = Nonce::try_assume_unique_for_key(&nonce).ok()?;
        let text = key.open_in_place(nonce, Aad::from(subject), &mut bytes).ok()?;
        String::from_utf8(text.to_vec()).ok()
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Keys").field(&self.id()).finish()
    }
}
