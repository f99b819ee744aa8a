//! A runtime's requests, as requests to Temporal.

use std::{collections::BTreeSet, fmt, sync::Arc};

use temporalio_client::{
    NamespacedClient, WorkflowExecutionStatus,
    errors::{WorkflowInteractionError, WorkflowUpdateError},
    grpc::WorkflowService,
    tonic::{self, Code},
};
use temporalio_common::protos::temporal::api::{
    common::v1::{Payloads, WorkflowType},
    enums::v1::WorkflowIdReusePolicy,
    taskqueue::v1::TaskQueue,
    workflowservice::v1::StartWorkflowExecutionRequest,
};
use toolwright::{
    Approval, BoxError, Cancellation, RunErrorKind, async_trait,
    checkpoint::Store,
    engine::{Claim, Driven, Host, Listener, Request},
};

use crate::{
    Error,
    connection::{Execution, Temporal},
    forget::quoted,
    leg::Leg,
    payload::Packed,
    workflow::Run,
};

/// Where a run is.
enum Found {
    Open(Execution),
    /// It waits or has ended, and stays so.
    Still(Box<Leg>),
}

impl Temporal {
    /// Starts a run, or goes on after its closed execution `last`. All who go on after the same
    /// one send the same request id, and so get the same new execution.
    async fn start(&self, leg: &Leg, last: Option<&str>) -> Result<Execution, RunErrorKind> {
        let reuse = last.map_or(WorkflowIdReusePolicy::RejectDuplicate, |_| {
            WorkflowIdReusePolicy::AllowDuplicate
        });
        let input = self
            .settings
            .large
            .put(Packed::new(leg, leg.owner())?.0)
            .await
            .map_err(|why| RunErrorKind::Engine(why.into()))?;
        // A session's message must never be taken for another's.
        let last = last.filter(|_| !leg.run.is_session());
        let request = StartWorkflowExecutionRequest {
            namespace: self.client.namespace(),
            workflow_id: leg.run.id.clone(),
            workflow_type: Some(WorkflowType { name: "toolwright.run".into() }),
            task_queue: Some(TaskQueue {
                name: self.settings.task_queue.clone(),
                ..TaskQueue::default()
            }),
            input: Some(Payloads { payloads: vec![input] }),
            workflow_task_timeout: self.settings.lost_after.try_into().ok(),
            request_id: last.map_or_else(|| uuid::Uuid::now_v7().to_string(), Into::into),
            workflow_id_reuse_policy: reuse.into(),
            ..Default::default()
        };
        let mut service = self.client.connection().clone();
        match service.start_workflow_execution(tonic::Request::new(request)).await {
            Ok(started) => Ok(self.execution(&leg.run.id, Some(started.into_inner().run_id))),
            Err(status) if status.code() == Code::AlreadyExists => Err(RunErrorKind::RunExists),
            Err(status) => Err(Error::request(status).into()),
        }
    }

    /// The run's latest execution, and whether it is open.
    async fn latest(&self, run_id: &str) -> Result<(Execution, bool), RunErrorKind> {
        match self.execution(run_id, None).describe(Default::default()).await {
            Ok(found) => {
                let is_open = found.status() == WorkflowExecutionStatus::Running;
                Ok((self.execution(run_id, Some(found.run_id().into())), is_open))
            }
            Err(WorkflowInteractionError::NotFound(_)) => Err(RunErrorKind::UnknownRun),
            Err(error) => Err(Error::request(error).into()),
        }
    }

    /// Looks again whenever an execution closes between the finding and the asking.
    async fn claim(&self, run_id: &str, claim: &Claim) -> Result<Found, RunErrorKind> {
        loop {
            let (execution, is_open) = self.latest(run_id).await?;
            if !is_open {
                let (mut leg, None) = self.end_of(&execution).await? else { continue };
                if !claim.apply(&mut leg.run)? {
                    return Ok(Found::Still(leg.into()));
                }
                (leg.is_cancelled, leg.error) = (claim.cancels, None);
                leg.lacks_limits |= claim.lacks_limits();
                match self.start(&leg, execution.run_id()).await {
                    Err(RunErrorKind::RunExists) => continue,
                    started => return started.map(Found::Open),
                }
            }
            if claim.cancels && !claim.sends() {
                return Ok(Found::Open(execution));
            }
            if !claim.decides() && !claim.sends() {
                let leg = state(&execution).await?;
                return Ok(if leg.run.is_waiting() {
                    Found::Still(leg.into())
                } else {
                    Found::Open(execution)
                });
            }
            match execution
                .execute_update(
                    Run::claim,
                    Packed::new(claim, self.settings.owner(run_id))?,
                    Default::default(),
                )
                .await
            {
                Ok(Err(RunErrorKind::Busy)) if claim.sends() => {
                    drop(self.end_of(&execution).await?)
                }
                Ok(verdict) => return verdict.map(|_| Found::Open(execution)),
                Err(WorkflowUpdateError::NotFound(_)) => {}
                Err(error) => return Err(Error::request(error).into()),
            }
        }
    }
}

async fn state(execution: &Execution) -> Result<Leg, Error> {
    execution.query(Run::state, (), Default::default()).await.map_err(Error::request)?.open()
}

#[async_trait]
impl Host for Temporal {
    async fn run(
        &self,
        request: Request,
        cancellation: Cancellation,
        listener: Option<Listener>,
    ) -> Result<Driven, RunErrorKind> {
        let (run_id, found) = match request {
            Request::New { run, lacks_limits, within } => {
                let (id, is_cancelled) = (run.id.clone(), cancellation.is_cancelled());
                let lost_after = self.settings.lost_after;
                let leg = Leg {
                    run: *run,
                    lacks_limits,
                    within,
                    is_cancelled,
                    lost_after,
                    has_store: self.settings.large.0.is_some(),
                    ..Leg::default()
                };
                match self.start(&leg, None).await {
                    Ok(execution) => (id, Found::Open(execution)),
                    Err(refusal) => return Ok((leg.run, Err(refusal))),
                }
            }
            Request::Saved { id, claim } => (id.clone(), self.claim(&id, &claim).await?),
        };
        let mut leg = match found {
            Found::Still(leg) => *leg,
            Found::Open(execution) => {
                let cancel = async {
                    cancellation.cancelled().await;
                    match self.execution(&run_id, None).cancel(Default::default()).await {
                        Ok(()) | Err(WorkflowInteractionError::NotFound(_)) => {
                            std::future::pending().await
                        }
                        Err(error) => Err(Error::request(error)),
                    }
                };
                tokio::select! { ended = self.follow(execution, listener.clone()) => ended, failed = cancel => failed }?
            }
        };
        // The run began to wait before the request to cancel it had left.
        if leg.run.is_waiting() && cancellation.is_cancelled() {
            let (execution, _) = self.latest(&run_id).await?;
            match execution.cancel(Default::default()).await {
                Ok(()) | Err(WorkflowInteractionError::NotFound(_)) => {}
                Err(error) => return Err(Error::request(error).into()),
            }
            leg = self.follow(execution, listener).await?;
        }
        let result = leg.error.take().map_or(Ok(()), Err);
        Ok((leg.run, result))
    }

    async fn approvals(&self, run_id: &str) -> Result<Vec<Approval>, RunErrorKind> {
        match self.latest(run_id).await? {
            (execution, true) => Ok(state(&execution).await?.run.approvals()),
            (_, false) => Ok(Vec::new()),
        }
    }

    async fn forget(&self, run_id: &str) -> Result<(), BoxError> {
        self.delete_all(run_id).await
    }

    async fn waiting(&self) -> Result<Vec<String>, RunErrorKind> {
        let query = format!(
            "WorkflowType = 'toolwright.run' AND ExecutionStatus = 'Running' AND TaskQueue = {}",
            quoted(&self.settings.task_queue)
        );
        let mut found = BTreeSet::new();
        for (id, _) in self.listed(query).await? {
            match self.approvals(&id).await {
                Err(RunErrorKind::UnknownRun) => {}
                approvals => found.extend(approvals?.pop().map(|it| it.run_id)),
            }
        }
        Ok(found.into_iter().collect())
    }

    fn store(&self) -> Option<Arc<dyn Store>> {
        self.settings.large.0.clone()
    }
}

impl fmt::Debug for Temporal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Temporal").field(&self.settings).finish()
    }
}
