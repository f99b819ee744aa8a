//! Deletes every execution of a run and of its child runs.

use std::collections::HashSet;

use futures::StreamExt;
use temporalio_client::{
    NamespacedClient,
    errors::WorkflowInteractionError,
    grpc::WorkflowService,
    tonic::{self, Code},
};
use temporalio_common::protos::temporal::api::{
    common::v1::WorkflowExecution,
    history::v1::history_event::Attributes,
    workflowservice::v1::{DeleteWorkflowExecutionRequest, ListWorkflowExecutionsRequest},
};

use toolwright::BoxError;

use crate::{Error, Temporal};

/// A workflow's id, and one of its executions.
type Key = (String, String);

/// Text in a query of the visibility store.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}

impl Temporal {
    /// Children go first and the latest execution last, so that an interruption leaves nothing out
    /// of reach.
    pub(crate) async fn delete_all(&self, run_id: &str) -> Result<(), BoxError> {
        let latest = match self.execution(run_id, None).describe(Default::default()).await {
            Ok(found) => Some((run_id.to_owned(), found.run_id().to_owned())),
            Err(WorkflowInteractionError::NotFound(_)) => None,
            Err(error) => return Err(Error::request(error).into()),
        };
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        // A run that is resumed after an error starts an execution that names none before it.
        let listed = self.listed(format!("WorkflowId = {}", quoted(run_id))).await?;
        let mut found =
            Vec::from_iter(latest.into_iter().chain(listed).filter(|it| it.0 == run_id));
        for next in 0.. {
            all.extend(found.into_iter().filter(|key| seen.insert(key.clone())));
            let Some(key) = all.get(next) else { break };
            found = self.linked(key).await?;
        }
        for owner in all.iter().map(|it| &*it.0).chain([run_id]).collect::<HashSet<_>>() {
            self.settings.large.forget(owner).await?;
        }
        for (workflow_id, run_id) in all.into_iter().rev() {
            let request = DeleteWorkflowExecutionRequest {
                namespace: self.client.namespace(),
                workflow_execution: Some(WorkflowExecution { workflow_id, run_id }),
            };
            let mut service = self.client.connection().clone();
            match service.delete_workflow_execution(tonic::Request::new(request)).await {
                Err(status) if status.code() != Code::NotFound => {
                    return Err(Error::request(status).into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) async fn listed(&self, query: String) -> Result<Vec<Key>, Error> {
        let mut request = ListWorkflowExecutionsRequest {
            namespace: self.client.namespace(),
            query,
            ..Default::default()
        };
        let (mut service, mut found) = (self.client.connection().clone(), Vec::new());
        loop {
            let page = service.list_workflow_executions(tonic::Request::new(request.clone())).await;
            let page = page.map_err(Error::request)?.into_inner();
            let executions = page.executions.into_iter().filter_map(|it| it.execution);
            found.extend(executions.map(|it| (it.workflow_id, it.run_id)));
            if page.next_page_token.is_empty() {
                return Ok(found);
            }
            request.next_page_token = page.next_page_token;
        }
    }

    /// The executions before and after this one, and those of its child runs.
    async fn linked(&self, (run_id, execution): &Key) -> Result<Vec<Key>, Error> {
        let mut history =
            self.execution(run_id, Some(execution.clone())).fetch_history(Default::default());
        let mut found = Vec::new();
        while let Some(event) = history.next().await {
            let event = match event {
                Err(WorkflowInteractionError::NotFound(_)) => break,
                event => event.map_err(Error::request)?,
            };
            found.extend(match event.attributes {
                Some(Attributes::WorkflowExecutionStartedEventAttributes(it)) => {
                    Some((run_id.clone(), it.continued_execution_run_id))
                }
                Some(Attributes::WorkflowExecutionContinuedAsNewEventAttributes(it)) => {
                    Some((run_id.clone(), it.new_execution_run_id))
                }
                Some(Attributes::ChildWorkflowExecutionStartedEventAttributes(it)) => {
                    it.workflow_execution.map(|child| (child.workflow_id, child.run_id))
                }
                _ => None,
            });
        }
        found.retain(|(_, execution)| !execution.is_empty());
        Ok(found)
    }
}
