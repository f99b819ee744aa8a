//! A session as the registry behind a `toolwright_client::Connection`, with no HTTP between.

use async_trait::async_trait;
use futures_util::{StreamExt, stream::BoxStream};
use toolwright_client::{Backend, Error, api::*};

use super::Session;

#[async_trait]
impl Backend for Session {
    async fn list(
        &self,
        query: &ListQuery,
        revision: &str,
    ) -> Result<Option<Paged<Summary>>, Error> {
        Ok(self.list_if_changed(query.clone(), revision).await?)
    }

    async fn show(&self, name: &str, version: &str) -> Result<Registration, Error> {
        Ok(self.show(name, Some(version)).await?)
    }

    async fn changes(&self) -> Result<BoxStream<'static, ()>, Error> {
        Ok(self.subscribe().await?.map(drop).boxed())
    }

    async fn call(&self, call: &Call) -> Result<Answer, Error> {
        Ok(self.call(call.clone()).await?)
    }

    async fn validate(&self, request: &Validate) -> Result<Validation, Error> {
        Ok(self.validate(request.clone()).await?)
    }

    async fn publish(&self, request: &Publish) -> Result<Published, Error> {
        Ok(self.publish(request.clone()).await?)
    }

    async fn lease(&self, name: &str, version: &str, lease: &Lease) -> Result<Leased, Error> {
        Ok(self.lease(name, version, lease.clone()).await?)
    }
}
