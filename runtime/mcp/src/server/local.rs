//! One toolset in this process, behind a server.

use std::{
    panic::AssertUnwindSafe,
    pin::pin,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use tokio::time::{sleep, timeout};
use toolwright::{CallError, Context, Json, Labels, Service, ToolError, ToolSpec, async_trait};

use super::tools::{Answer, Arguments, Fault, Offer, Target, Tools};

const TIMEOUT: Duration = Duration::from_secs(60);
/// How long a handler may go on after its signal, as in a run.
const GRACE: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub(super) struct Local {
    pub service: Service,
    pub labels: Labels,
}

#[async_trait]
impl Tools for Local {
    async fn list(&self) -> Result<Vec<Offer>, Fault> {
        let offer = |tool: &ToolSpec| Offer { name: tool.id().name().into(), tool: tool.clone() };
        Ok(self.service.spec().tools().iter().map(offer).collect())
    }

    async fn resolve(&self, name: &str, arguments: Arguments) -> Result<Option<Target>, Fault> {
        let tool = self.service.spec().tool(name).cloned();
        Ok(tool.map(|tool| Target { tool, token: String::new(), arguments }))
    }

    async fn run(&self, target: &Target, arguments: Json, cx: Context) -> Result<Answer, Fault> {
        let within = target.tool.timeout().unwrap_or(TIMEOUT);
        let cx = self.labels.iter().fold(cx, |cx, (name, value)| cx.with_label(name, value));
        let cx = cx.with_deadline(Instant::now() + within);
        let call = self.service.call(target.tool.id().name(), arguments, &cx);
        let mut call = pin!(AssertUnwindSafe(call).catch_unwind());
        let ended = tokio::select! {
            ended = &mut call => Some(ended),
            () = sleep(within) => None,
            () = cx.cancellation().cancelled() => None,
        };
        let ended = match ended {
            Some(ended) => ended.map_err(|_| "the handler panicked"),
            None => {
                cx.cancellation().cancel();
                let late = timeout(GRACE, call).await.ok().and_then(Result::ok);
                late.ok_or("the handler was cancelled or ran out of time")
            }
        };
        let output =
            ended.map_err(|cause| CallError::from(ToolError::outcome_unknown(cause)))??;
        Ok(Answer { output, warnings: Vec::new() })
    }

    fn name_beside(&self, _: &Target, name: &str) -> String {
        name.into()
    }
}
