//! One toolset in this process, behind a server.

use toolwright::{CallError, Context, Executor, Json, Service, ToolSpec, async_trait};
use toolwright_http::time_for;

use super::tools::{Answer, Offer, Resolved, Target, Tools};

#[derive(Clone, Debug)]
pub(super) struct Local {
    pub service: Service,
    pub cx: Context,
}

#[async_trait]
impl Tools for Local {
    async fn list(&self) -> Result<Vec<Offer>, CallError> {
        let offer = |tool: &ToolSpec| Offer { name: tool.id().name().into(), tool: tool.clone() };
        Ok(self.service.spec().tools().iter().map(offer).collect())
    }

    async fn listed(&self, name: &str) -> Option<ToolSpec> {
        self.service.spec().tool(name).cloned()
    }

    async fn resolve(&self, name: &str, arguments: Json) -> Result<Option<Resolved>, CallError> {
        let tool = self.listed(name).await;
        Ok(tool.map(|tool| {
            Resolved::Call(Target { tool, route: String::new(), arguments, repeats: false })
        }))
    }

    fn context(&self) -> Context {
        self.cx.clone()
    }

    async fn run(
        &self,
        target: &Target,
        arguments: Json,
        cx: Context,
    ) -> Result<Answer, CallError> {
        let within = time_for(&target.tool, &cx);
        let output =
            self.service.execute(&target.tool, arguments, &cx.with_timeout(within)).await?;
        Ok(output.into())
    }

    fn name_beside(&self, _: &Target, name: &str) -> String {
        name.into()
    }
}
