//! Calls a provider over HTTP, with no registry between.

use toolwright::{
    BoxFuture, CallError, Context, Executor, Json, Output, Service, ToolSpec, ToolsetSpec,
    call::Probe,
};
use toolwright_http::{Http, Target, client};

use crate::Error;

/// A provider's base URL for one toolset, as an executor for its generated client.
#[derive(Clone, Debug)]
pub struct Endpoint(Service);

impl Endpoint {
    /// An endpoint that serves `contract`, with the key that its provider takes, if it needs one.
    pub fn new(url: &str, contract: &ToolsetSpec, key: Option<&str>) -> Result<Self, Error> {
        Ok(Self(Service::new(contract.clone(), http(url, contract, key, None)?)))
    }

    /// The same, trusting only the authorities in this PEM text.
    pub fn with_ca(
        url: &str,
        contract: &ToolsetSpec,
        key: Option<&str>,
        ca_pem: &[u8],
    ) -> Result<Self, Error> {
        Ok(Self(Service::new(contract.clone(), http(url, contract, key, Some(ca_pem))?)))
    }
}

pub(crate) fn http(
    url: &str,
    contract: &ToolsetSpec,
    key: Option<&str>,
    ca_pem: Option<&[u8]>,
) -> Result<Http, Error> {
    let url = client::base_url(url)?;
    let client = client::builder_for(&url, ca_pem)?.connect_timeout(crate::client::CONNECT_TIMEOUT);
    Ok(Http(Target {
        client: client.build().map_err(Error::of_transport)?,
        url,
        headers: key.map(client::bearer).transpose()?.unwrap_or_default(),
        version: contract.version().map(Into::into),
        fingerprint: contract.fingerprints().tools.clone(),
    }))
}

impl Executor for Endpoint {
    fn execute<'a>(
        &'a self,
        tool: &'a ToolSpec,
        arguments: Json,
        cx: &'a Context,
    ) -> BoxFuture<'a, Result<Output, CallError>> {
        self.0.execute(tool, arguments, cx)
    }

    fn probe(&self) -> BoxFuture<'_, Probe> {
        self.0.probe()
    }

    fn has_own_path(&self) -> bool {
        true
    }
}
