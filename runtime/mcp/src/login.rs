//! Signing in to hosted servers, as MCP's authorization spec says, and keeping the tokens.

use std::{fs, io::Write, path::PathBuf, sync::Arc, time::Duration};

use axum::{Router, http::Uri, routing::get};
use reqwest::header::{ACCEPT, CONTENT_TYPE, WWW_AUTHENTICATE};
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationRequest, AuthorizationSession,
    ClientCredentialsConfig, CredentialRefreshGuard, CredentialStore, OAuthClientConfig,
    StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::{
    net::TcpListener,
    sync::{Mutex, mpsc},
};
use toolwright::async_trait;
use toolwright_contract::fingerprint;
use toolwright_http::client;

use crate::{Endpoint, Error};

/// How long a person has to sign in.
const PATIENCE: Duration = Duration::from_secs(5 * 60);

/// How to sign in. By default a person does it in a browser, and the client registers itself.
#[derive(Clone, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SignIn {
    /// A client that is registered already.
    pub client_id: Option<String>,
    /// Its secret.
    pub client_secret: Option<String>,
    /// The client signs in as itself, with no person.
    pub as_client: bool,
    /// The scopes to ask for, in place of those that the server names.
    pub scopes: Vec<String>,
    /// The port on this machine that the browser is sent back to; any free one if zero.
    pub port: u16,
}

impl std::fmt::Debug for SignIn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SignIn").field("client_id", &self.client_id).finish_non_exhaustive()
    }
}

/// A folder with a file of tokens for each server, which only their owner can read.
#[derive(Clone, Debug)]
pub struct Logins(PathBuf);

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    how: SignIn,
    credentials: Option<StoredCredentials>,
}

/// One server's file. While signing in, `how` is that of the new sign-in.
#[derive(Clone)]
struct Login {
    path: PathBuf,
    url: String,
    how: SignIn,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::SignIn(cause.to_string())
}

impl Logins {
    /// The folder is made at the first sign-in.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    fn of(&self, url: &str) -> Login {
        let name = fingerprint::of_json(&json!(url.trim_end_matches('/')));
        let mut login = Login {
            path: self.0.join(format!("{name:.32}.json")),
            url: url.into(),
            how: SignIn::default(),
        };
        login.how = login.read().how;
        login
    }

    /// Signs in to the server at `url`. `open` is given the page that a person must visit.
    pub async fn sign_in(
        &self,
        url: &str,
        how: SignIn,
        open: impl FnOnce(&str),
    ) -> Result<(), Error> {
        let login = Login { how, ..self.of(url) };
        let mut manager = login.manager().await?;
        if login.how.as_client {
            return login.as_client(&mut manager).await;
        }
        let listener = TcpListener::bind(("127.0.0.1", login.how.port)).await.map_err(failed)?;
        let back = format!("http://{}", listener.local_addr().map_err(failed)?);
        let request =
            AuthorizationRequest::new(format!("{back}/callback")).with_client_name("Toolwright");
        let mut request =
            request.with_scopes(login.how.scopes.clone()).with_initial_scope_selection();
        request =
            login.how.client_id.iter().fold(request, |it, id| it.with_preregistered_client(id));
        request = login
            .how
            .client_secret
            .iter()
            .fold(request, |it, secret| it.with_client_secret(secret));
        let session = AuthorizationSession::new(manager, request)
            .await
            .map_err(|(_, cause)| failed(cause))?;
        let (sender, mut visits) = mpsc::unbounded_channel();
        let visit = async move |uri: Uri| {
            drop(sender.send(uri));
            "Toolwright has your answer. You can close this page."
        };
        open(session.get_authorization_url());
        let serving = axum::serve(listener, Router::new().route("/callback", get(visit)));
        let uri = tokio::select! {
            Ok(Some(uri)) = tokio::time::timeout(PATIENCE, visits.recv()) => uri,
            () = tokio::time::sleep(PATIENCE) => return Err(failed("nobody signed in within five minutes")),
            ended = serving => return ended.map_err(failed),
        };
        session.handle_callback_url(&format!("{back}{uri}")).await.map(drop).map_err(failed)
    }

    /// Forgets a server's tokens. Gives whether there were any.
    pub fn sign_out(&self, url: &str) -> bool {
        fs::remove_file(self.of(url).path).is_ok()
    }

    /// The server at `url`, with its own tokens if someone has signed in to it.
    pub fn endpoint(&self, url: &str) -> Endpoint {
        let (login, last) = (self.of(url), Arc::new(Mutex::new(String::new())));
        if !login.path.exists() {
            return Endpoint::url(url);
        }
        Endpoint::url(url).refreshed_headers(move || {
            let (login, last) = (login.clone(), last.clone());
            async move {
                let mut last = last.lock().await;
                *last = login.token(&last).await?;
                Ok(vec![("Authorization".into(), format!("Bearer {last}"))])
            }
        })
    }
}

/// What the server answers a request with no token.
async fn challenge(url: &str) -> Result<Option<String>, Error> {
    let url = url.parse().map_err(failed)?;
    let http = client::builder_for(&url, None)
        .map_err(failed)?
        .timeout(Duration::from_secs(30))
        .build()
        .map_err(failed)?;
    let request = http
        .post(url)
        .header(ACCEPT, "application/json, text/event-stream")
        .header(CONTENT_TYPE, "application/json");
    let response = request
        .body(json!({"jsonrpc": "2.0", "id": 0, "method": "tools/list"}).to_string())
        .send()
        .await;
    let response = response.map_err(|cause| Error::Unreachable(cause.without_url().into()))?;
    Ok(response.headers().get(WWW_AUTHENTICATE).and_then(|it| it.to_str().ok()).map(String::from))
}

impl Login {
    fn read(&self) -> Saved {
        fs::read(&self.path)
            .ok()
            .and_then(|text| serde_json::from_slice(&text).ok())
            .unwrap_or_default()
    }

    fn write(&self, credentials: Option<StoredCredentials>) -> std::io::Result<()> {
        let folder = self.path.parent().unwrap_or(&self.path);
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        // Only its owner can read a temporary file.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec(&Saved { how: self.how.clone(), credentials })?)?;
        file.as_file().sync_all()?;
        Ok(file.persist(&self.path).map(drop)?)
    }

    async fn manager(&self) -> Result<AuthorizationManager, Error> {
        let url: reqwest::Url = self.url.parse().map_err(failed)?;
        if url.scheme() != "https" && !client::is_loopback(url.host_str().unwrap_or_default()) {
            return Err(Error::Invalid(
                "its tokens would cross the network in the clear; give an https URL".into(),
            ));
        }
        let mut manager =
            AuthorizationManager::new_allowing_private_addresses(url).await.map_err(failed)?;
        manager.set_credential_store(self.clone());
        // Only the challenge may say where the metadata is. Without it, rmcp could settle on
        // another issuer and discard the tokens.
        let challenge = challenge(&self.url).await?;
        let found = manager.resolve_metadata_from_challenge(challenge.as_deref()).await;
        manager.set_metadata(found.map_err(failed)?.metadata);
        Ok(manager)
    }

    async fn as_client(&self, manager: &mut AuthorizationManager) -> Result<(), Error> {
        let SignIn {
            client_id: Some(client_id), client_secret: Some(client_secret), scopes, ..
        } = self.how.clone()
        else {
            return Err(Error::Invalid(
                "a client that signs in as itself needs its id and its secret".into(),
            ));
        };
        let config = ClientCredentialsConfig::ClientSecret {
            client_id,
            client_secret,
            scopes,
            resource: Some(self.url.clone()),
        };
        manager.configure_client_credentials(&config).map_err(failed)?;
        manager.exchange_client_credentials(&config).await.map(drop).map_err(failed)
    }

    /// An access token other than the one that was `refused`.
    async fn token(&self, refused: &str) -> Result<String, Error> {
        let mut manager = self.manager().await?;
        if !manager.initialize_from_store().await.map_err(failed)? {
            return Err(failed("its tokens are gone"));
        }
        if let (Some(id), Some(secret), false) =
            (&self.how.client_id, &self.how.client_secret, self.how.as_client)
        {
            manager
                .configure_client(OAuthClientConfig::new(id, &self.url).with_client_secret(secret))
                .map_err(failed)?;
        }
        match manager.get_access_token().await {
            Ok(token) if token != refused => return Ok(token),
            _ if self.how.as_client => self.as_client(&mut manager).await?,
            _ => drop(manager.refresh_token().await.map_err(failed)?),
        }
        manager.get_access_token().await.map_err(failed)
    }
}

fn unstored(cause: impl std::fmt::Display) -> AuthError {
    AuthError::InternalError(format!("its tokens cannot be stored: {cause}"))
}

#[async_trait]
impl CredentialStore for Login {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.read().credentials)
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        self.write(Some(credentials)).map_err(unstored)
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.write(None).map_err(unstored)
    }

    /// A refresh token often works only once, and several gateways may share this file.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let file = fs::File::create(self.path.with_extension("lock")).map_err(unstored)?;
        let locked = tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await;
        Ok(Some(CredentialRefreshGuard::new(locked.map_err(unstored)?.map_err(unstored)?)))
    }
}
