//! Secrets, which leave this module only as headers.

use std::fmt;

use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};

use crate::ModelError;

/// What proves who is asking. `Debug` shows none of it.
#[derive(Clone, Default)]
pub struct Credentials(pub(super) Kind);

#[derive(Clone, Default)]
pub(super) enum Kind {
    #[default]
    None,
    Key(String),
    #[cfg(feature = "bedrock")]
    Signed(std::sync::Arc<Sign>),
}

/// Signs a request for a region, and gives the secrets that it used.
#[cfg(feature = "bedrock")]
type Sign =
    dyn Fn(&mut reqwest::Request, Option<&str>) -> Result<Vec<String>, ModelError> + Send + Sync;

impl Credentials {
    /// For a server that asks for none.
    pub fn none() -> Self {
        Self::default()
    }

    /// An API key, sent as a bearer token.
    pub fn key(key: impl Into<String>) -> Self {
        Self(Kind::Key(key.into().trim().into()))
    }

    /// Adds the credentials to `request`, and gives the secrets that an error must not repeat.
    pub(super) fn authorize(
        &self,
        request: &mut reqwest::Request,
        #[cfg_attr(not(feature = "bedrock"), expect(unused_variables))] region: Option<&str>,
    ) -> Result<Vec<String>, ModelError> {
        match &self.0 {
            Kind::None => Ok(Vec::new()),
            Kind::Key(key) => {
                add_secret(request, AUTHORIZATION, &format!("Bearer {key}"))?;
                Ok(vec![key.clone()])
            }
            #[cfg(feature = "bedrock")]
            Kind::Signed(sign) => sign(request, region),
        }
    }
}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Credentials").finish_non_exhaustive()
    }
}

pub(super) fn add_secret(
    request: &mut reqwest::Request,
    name: HeaderName,
    value: &str,
) -> Result<(), ModelError> {
    let illegal =
        |_| ModelError::Invalid("the key has a character that no key has; copy it again".into());
    let mut value = HeaderValue::from_str(value).map_err(illegal)?;
    value.set_sensitive(true);
    request.headers_mut().insert(name, value);
    Ok(())
}
