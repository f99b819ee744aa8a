//! A registry as a source: across the network here, and in its own process by the same parts.

use std::{sync::OnceLock, time::Duration};

use futures_util::{
    StreamExt,
    future::{pending, ready},
    stream::{self, BoxStream, FuturesUnordered},
};
use serde_json::Value;
use toolwright::{CallError, Context, Json, Ran, ToolId, ToolSpec, ToolsetSpec, async_trait};
use toolwright_client::{
    Client, Error,
    api::{self, Call, CallEvent, CallReply, Discover, Found, Health, Paged, Status},
};
use toolwright_mcp::{front::Answer, relay::Relay};

use crate::source::{Hits, Latest, Source, Wanted};

const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// The request for a search.
pub fn discover(text: &str, limit: usize) -> Discover {
    let mut query = Discover::default();
    // Some may turn out to run in their consumers, and not to be callable here.
    (query.text, query.limit, query.latest) = (Some(text.into()), Some(4 * limit), true);
    query
}

/// The tools that it found.
pub fn hits(found: Paged<Found>) -> Hits {
    let tools = found.items.iter().map(|it| ToolId::new(&it.toolset, &it.tool.name)).collect();
    Hits { tools, notices: found.warnings }
}

/// A registry's answer as a source gives it.
pub fn answer(mut answer: api::Answer, is_relayed: bool) -> Answer {
    Answer { warnings: std::mem::take(&mut answer.warnings), is_relayed, output: answer.into() }
}

/// One call to a registry, with the client that waits for it.
struct Attending<'a> {
    registry: &'a Client,
    tool: &'a ToolSpec,
    call: Call,
    relay: Relay,
    /// Why a user's answer did not arrive.
    lost: OnceLock<Error>,
}

impl Attending<'_> {
    async fn outcome(&self) -> Result<Answer, Error> {
        let mut answer = match self.send().await {
            // The same id runs nothing twice, and gives the outcome.
            Err(first @ Error::Interrupted(_)) => match self.send().await {
                Err(again) if again.ran() == Ran::No => Err(first),
                again => again,
            },
            answered => answered,
        }?;
        let lost = |cause| format!("the user's answer did not reach the tool: {cause}");
        answer.warnings.extend(self.lost.get().map(lost));
        Ok(answer)
    }

    /// Sends the call once, and passes its progress and questions on.
    async fn send(&self) -> Result<Answer, Error> {
        let (mut events, mut asking) =
            (self.registry.stream(&self.call).await?, FuturesUnordered::new());
        loop {
            let event = tokio::select! {
                event = events.next() => event,
                Some(replied) = asking.next() => match replied {
                    Ok(()) => continue,
                    // Closing the stream cancels the question, so the tool waits no longer.
                    Err(error) => return Err(Error::Interrupted(self.lost.get_or_init(|| error).to_string())),
                },
            };
            match event.ok_or_else(|| Error::Interrupted("the stream ended early".into()))?? {
                CallEvent::Progress(report) if report.is_object() => self.relay.progress(report),
                CallEvent::Question { number, params } => asking.push(self.ask(number, params)),
                CallEvent::Overdue if self.tool.timeout().is_none() => self.relay.give_up(),
                CallEvent::Answer(it) => return Ok(answer(it, false)),
                CallEvent::McpAnswer(it) => return Ok(answer(it, true)),
                CallEvent::Error(error) => return Err(error.into()),
                _ => {}
            }
        }
    }

    async fn ask(&self, number: u64, question: Value) -> Result<(), Error> {
        let result = self.relay.ask(question).await;
        self.registry.reply(&self.call.id, &CallReply::Answer { number, result }).await
    }

    async fn cancel(&self) {
        // The call may not have reached its replica yet.
        while self.registry.reply(&self.call.id, &CallReply::Cancel {}).await.is_err() {
            tokio::time::sleep(RETRY_PAUSE).await;
        }
    }
}

#[async_trait]
impl Source for Client {
    async fn latest(&self, toolset: &str, wanted: Wanted<'_>) -> Result<Vec<Latest>, CallError> {
        let shown = self.show(toolset, None).await.map_err(unsent)?;
        let (summary, mut contract) = (shown.summary, shown.contract);
        contract.tools.retain(|tool| wanted(&ToolId::new(toolset, &tool.name)));
        let is_up = summary.status != Status::Offline
            && summary.health != Health::Down
            && !summary.kind.runs_in_consumer();
        let instructions: std::sync::Arc<str> = contract.instructions.as_str().into();
        let latest = |tool: &ToolSpec| {
            let is_down = summary.down_tools.iter().any(|name| name == tool.id().name());
            let latest = Latest::new(tool.clone(), &summary.token, is_up && !is_down);
            Latest {
                version: Some(summary.version.clone()),
                instructions: instructions.clone(),
                ..latest
            }
        };
        Ok(ToolsetSpec::accepted(contract).tools().iter().map(latest).collect())
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Hits, CallError> {
        self.discover(&discover(query, limit)).await.map(hits).map_err(unsent)
    }

    async fn call(
        &self,
        tool: &ToolSpec,
        route: &str,
        arguments: Json,
        cx: &Context,
    ) -> Result<Answer, CallError> {
        let (call, relay) = (Call::in_context(tool, route, arguments, cx), Relay::of(cx));
        let attending = Attending { registry: self, tool, call, relay, lost: OnceLock::new() };
        let cancelling = async {
            cx.cancellation().cancelled().await;
            attending.cancel().await;
            pending().await
        };
        Ok(
            tokio::select! { outcome = attending.outcome() => outcome, never = cancelling => never }?,
        )
    }

    /// It subscribes again whenever the connection ends.
    async fn changes(&self) -> Result<BoxStream<'static, Vec<String>>, CallError> {
        let subscriptions =
            stream::unfold((self.clone(), false), |(client, is_again)| async move {
                if is_again {
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
                let changes = stream::iter(client.subscribe().await.ok()).flatten();
                Some((changes.scan((), |(), change| ready(change.ok())), (client, true)))
            });
        Ok(subscriptions.flatten().map(|change| change.toolsets).boxed())
    }

    async fn missed(&self, tool: &ToolId) {
        Client::missed(self, tool).await;
    }

    async fn servers(&self) -> Result<Vec<String>, CallError> {
        let mut query = api::ListQuery::default();
        (query.latest, query.limit) = (true, Some(1000));
        let all = self.list(&query).await.map_err(unsent)?.items.into_iter();
        Ok(all.filter(|it| it.kind == api::Kind::Mcp).map(|it| it.name).collect())
    }

    async fn relay(
        &self,
        server: &str,
        method: &str,
        params: Value,
        cx: &Context,
    ) -> Result<Value, CallError> {
        let request = api::Relayed { method: method.into(), params, labels: cx.labels().clone() };
        Client::relay(self, server, &request).await.map_err(unsent)
    }
}

/// A failure to read the catalog, after which no tool has run.
fn unsent(error: Error) -> CallError {
    match error {
        Error::Api(error) => error.into(),
        other => CallError::refused(toolwright::ErrorCode::Unavailable, other.to_string()),
    }
}
