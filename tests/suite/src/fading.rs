use std::sync::Arc;

use toolwright::{
    CallError, Context, ErrorCode, Executor, Json, Output, Progress, Ran, Service, ToolSpec,
    async_trait,
    registry::{Registration, Registry, ResolveError, Wanted},
};

/// A registry of one service that runs each call id once, and is out of reach when `F` says so.
pub struct Fading<F>(pub Service, pub F);

#[async_trait]
impl<F: Fn() -> bool + Send + Sync + 'static> Registry for Fading<F> {
    async fn resolve(
        &self,
        _: &[Wanted],
        _: &Progress,
    ) -> Result<Vec<Arc<[Registration]>>, ResolveError> {
        let mut registration = Registration::new(self.0.spec().clone(), "token");
        registration.runs_once = true;
        Ok(vec![[registration].into()])
    }

    async fn call(
        &self,
        _: &str,
        tool: &ToolSpec,
        arguments: Json,
        cx: &Context,
    ) -> Result<Output, CallError> {
        if self.1() {
            return Err(CallError::new(ErrorCode::Internal, Ran::No, "no connection"));
        }
        self.0.execute(tool, arguments, cx).await
    }
}
