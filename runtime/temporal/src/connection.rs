//! A connection to Temporal, and handles on its executions.

use temporalio_client::{Client, NamespacedClient, WorkflowExecutionInfo, WorkflowHandle};

use crate::{Error, Settings, workflow::Run};

pub(crate) type Execution = WorkflowHandle<Client, Run>;

/// A connection to Temporal. Give it to `RuntimeBuilder::engine`. A clone is cheap.
#[derive(Clone)]
pub struct Temporal {
    pub(crate) client: Client,
    pub(crate) settings: Settings,
}

impl Settings {
    /// Connects.
    pub async fn connect(self) -> Result<Temporal, Error> {
        Ok(Temporal { client: self.client().await?, settings: self })
    }
}

impl Temporal {
    /// The execution of this id, or else the run's latest.
    pub(crate) fn execution(&self, run_id: &str, id: Option<String>) -> Execution {
        let info =
            WorkflowExecutionInfo::builder().namespace(self.client.namespace()).workflow_id(run_id);
        Execution::new(self.client.clone(), info.maybe_run_id(id).build())
    }
}
