use std::{fmt, sync::Arc, time::Duration};

use temporalio_client::{
    Client, ClientOptions, ClientTlsOptions, ConnectionOptions, TlsOptions, Url,
};

use temporalio_common::data_converters::{
    DataConverter, DefaultFailureConverter, PayloadConverter,
};
use toolwright::checkpoint::Store;

use crate::{Error, error::causes, large::Large};

/// Where Temporal is, and how to use it.
#[derive(Clone)]
#[must_use]
pub struct Settings {
    url: String,
    pub(crate) task_queue: String,
    namespace: String,
    api_key: Option<String>,
    tls: Option<TlsOptions>,
    pub(crate) lost_after: Duration,
    pub(crate) concurrency: usize,
    pub(crate) large: Large,
}

impl Settings {
    /// An `https` URL turns TLS on. Every worker of a task queue must have the same agents.
    pub fn new(url: impl Into<String>, task_queue: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            task_queue: task_queue.into(),
            namespace: "default".into(),
            api_key: None,
            tls: None,
            lost_after: Duration::from_secs(10),
            concurrency: 1000,
            large: Large::default(),
        }
    }

    /// In place of `default`.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), ..self }
    }

    /// Sends this key with every request. It needs TLS.
    pub fn api_key(self, key: impl Into<String>) -> Self {
        Self { api_key: Some(key.into()), ..self }
    }

    /// Trusts this authority, in PEM, in place of the system's.
    pub fn ca_certificate(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.tls.get_or_insert_default().server_root_ca_cert = Some(pem.into());
        self
    }

    /// Identifies this client with a certificate and its key, both in PEM.
    pub fn client_certificate(mut self, pem: impl Into<Vec<u8>>, key: impl Into<Vec<u8>>) -> Self {
        let identity =
            ClientTlsOptions::builder().client_cert(pem.into()).client_private_key(key.into());
        self.tls.get_or_insert_default().client_tls_options = Some(identity.build());
        self
    }

    /// How long a worker may be silent before its work goes to another: 10 s by default, and at
    /// least 1 s. Give clients and workers the same.
    pub fn worker_lost_after(self, silence: Duration) -> Self {
        Self { lost_after: silence.max(Duration::from_secs(1)), ..self }
    }

    /// How many planning steps and calls a worker takes at once, 1,000 by default.
    pub fn concurrency(self, most: usize) -> Self {
        Self { concurrency: most.max(1), ..self }
    }

    /// Keeps sessions and large values here. Every worker and client needs the same one, and it must
    /// implement [`Store::ids`].
    pub fn store(self, store: impl Store) -> Self {
        Self { large: Large(Some(Arc::new(store))), ..self }
    }

    /// The id of a workflow, if there is a store for its values.
    pub(crate) fn owner<'a>(&self, id: &'a str) -> Option<&'a str> {
        self.large.0.as_ref().map(|_| id)
    }

    pub(crate) async fn client(&self) -> Result<Client, Error> {
        let failed = |cause| Error::Connect { url: self.url.clone(), cause };
        let url = Url::parse(&self.url).map_err(|error| failed(error.to_string()))?;
        let tls = match url.scheme() {
            "https" => Some(self.tls.clone().unwrap_or_default()),
            "http" if self.tls.is_none() && self.api_key.is_none() => None,
            "http" => return Err(failed("certificates and API keys need an `https` URL".into())),
            _ => return Err(failed("the URL must start with `http://` or `https://`".into())),
        };
        let connection = ConnectionOptions::new(url)
            .identity(format!("toolwright-{}", std::process::id()))
            .maybe_tls_options(tls)
            .maybe_api_key(self.api_key.clone());
        let converter = DataConverter::new(
            PayloadConverter::default(),
            DefaultFailureConverter::default(),
            self.large.clone(),
        );
        let client = Client::connect(
            connection.build(),
            ClientOptions::new(&self.namespace).data_converter(converter).build(),
        );
        client.await.map_err(|error| failed(causes(&error)))
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut settings = f.debug_struct("Settings");
        settings
            .field("url", &self.url)
            .field("task_queue", &self.task_queue)
            .finish_non_exhaustive()
    }
}
