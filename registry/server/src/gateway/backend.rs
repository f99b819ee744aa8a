//! The registry that a gateway stands for: this replica, or one across the network.

use async_trait::async_trait;
use futures_util::{
    StreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use toolwright::{ToolId, ToolSpec, ToolsetSpec};
use toolwright_client::{
    Client, Error,
    api::{Answer, ApiError, Call, Change, Code, Discover, Found, Health, Role, Status},
};

use crate::{Session, error::Result, session::read::shown};

const RECONNECT_PAUSE: std::time::Duration = std::time::Duration::from_secs(1);

pub type Wanted<'a> = &'a (dyn Fn(&ToolId) -> bool + Sync);

/// A tool of a toolset's latest version.
pub struct Latest {
    pub tool: ToolSpec,
    pub token: String,
    /// Neither down nor offline, and one that the registry can call.
    pub is_offered: bool,
}

#[async_trait]
pub trait Backend: Send + Sync + 'static {
    async fn latest(&self, toolset: &str, wanted: Wanted<'_>) -> Result<Vec<Latest>>;

    async fn discover(&self, query: Discover) -> Result<Vec<Found>>;

    async fn call(&self, call: Call) -> Result<Answer>;

    /// A change that names no toolset may have touched any.
    async fn changes(&self) -> Result<BoxStream<'static, Change>>;
}

#[async_trait]
impl Backend for Session {
    async fn latest(&self, toolset: &str, wanted: Wanted<'_>) -> Result<Vec<Latest>> {
        let catalog = self.catalog(Role::Agent).await?;
        let entry = shown(&catalog, toolset, None)?;
        let whole = |outline: &ToolSpec| {
            let is_down = entry.probed_standing(Some(outline.id().name())).is_down();
            Ok(Latest {
                tool: self.core.compiled.tool(entry, outline.id())?,
                token: entry.record.token.clone(),
                is_offered: !is_down
                    && !entry.is_offline()
                    && !entry.record.runner.kind.runs_in_consumer(),
            })
        };
        entry.contract.tools().iter().filter(|tool| wanted(tool.id())).map(whole).collect()
    }

    async fn discover(&self, query: Discover) -> Result<Vec<Found>> {
        Ok(Session::discover(self, query).await?.items)
    }

    async fn call(&self, call: Call) -> Result<Answer> {
        Session::call(self, call).await
    }

    /// A subscription's first notice names no toolset, which covers what came just before it.
    async fn changes(&self) -> Result<BoxStream<'static, Change>> {
        Ok(self.subscribe().await?.boxed())
    }
}

#[async_trait]
impl Backend for Client {
    async fn latest(&self, toolset: &str, wanted: Wanted<'_>) -> Result<Vec<Latest>> {
        let shown = self.show(toolset, None).await.map_err(remote)?;
        let (summary, mut contract) = (shown.summary, shown.contract);
        contract.tools.retain(|tool| wanted(&ToolId::new(toolset, &tool.name)));
        let is_up = summary.status != Status::Offline && summary.health != Health::Down;
        let latest = |tool: &ToolSpec| Latest {
            tool: tool.clone(),
            token: summary.token.clone(),
            is_offered: is_up
                && !summary.kind.runs_in_consumer()
                && !summary.down_tools.iter().any(|name| name == tool.id().name()),
        };
        // The registry checked it when it was published.
        Ok(ToolsetSpec::generated(contract, Vec::new()).tools().iter().map(latest).collect())
    }

    async fn discover(&self, query: Discover) -> Result<Vec<Found>> {
        Ok(Client::discover(self, &query).await.map_err(remote)?.items)
    }

    async fn call(&self, call: Call) -> Result<Answer> {
        let answer = match Client::call(self, &call).await {
            // The same id runs nothing twice, and gives the outcome.
            Err(first @ Error::Interrupted(_)) => match Client::call(self, &call).await {
                Err(again) if again.ran() == toolwright::Ran::No => Err(first),
                again => again,
            },
            answer => answer,
        };
        answer.map_err(remote)
    }

    /// It subscribes again whenever the connection ends.
    async fn changes(&self) -> Result<BoxStream<'static, Change>> {
        let subscriptions =
            stream::unfold((self.clone(), false), |(client, is_again)| async move {
                if is_again {
                    tokio::time::sleep(RECONNECT_PAUSE).await;
                }
                let changes = stream::iter(client.subscribe().await.ok()).flatten();
                Some((changes.scan((), |(), change| ready(change.ok())), (client, true)))
            });
        Ok(subscriptions.flatten().boxed())
    }
}

fn remote(error: Error) -> ApiError {
    match error {
        Error::Api(error) => error,
        other => ApiError::new(Code::Unavailable, &other).with_ran(other.ran()),
    }
}
