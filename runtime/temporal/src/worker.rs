//! Takes work from the task queue.

use std::time::Duration;

use futures::future::BoxFuture;
use temporalio_client::WorkflowHistory;
use temporalio_sdk::{
    Worker, WorkerOptions,
    activities::ActivityContext,
    runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder},
    workflow_replayer::{WorkflowReplayer, WorkflowReplayerOptions},
};
use toolwright::{BoxError, Cancellation, Event, Runtime};

use crate::{
    Error, Temporal,
    activities::Steps,
    error::causes,
    payload::Packed,
    workflow::{LISTENER, Run},
};

impl Temporal {
    /// Works for the task queue with this runtime's agents until `stop` is signalled, and then
    /// finishes the steps in hand. The future is not `Send`: await it in `main`, or on a thread of
    /// its own.
    pub async fn work(&self, runtime: &Runtime, stop: Cancellation) -> Result<(), Error> {
        self.serve(runtime, stop).await.map_err(|error| Error::Worker(causes(&*error)))
    }

    /// One execution's history, for [`replay`].
    #[doc(hidden)]
    pub async fn record(&self, run_id: &str, execution: &str) -> Result<Vec<u8>, Error> {
        let history =
            self.execution(run_id, Some(execution.into())).fetch_history(Default::default());
        history.to_json().await.map_err(Error::request)
    }

    async fn serve(&self, runtime: &Runtime, stop: Cancellation) -> Result<(), BoxError> {
        let settings = &self.settings;
        // A cancellation arrives with a heartbeat's answer, so they are frequent.
        let heartbeat = (settings.lost_after / 5).min(Duration::from_secs(1));
        let slots = |most| FixedSizeSlotSupplier::new(most);
        let tuner = TunerHolder::builder()
            .activity_task_slot_supplier(slots(settings.concurrency))
            .workflow_task_slot_supplier(slots(100))
            .local_activity_task_slot_supplier(slots(100))
            .nexus_task_slot_supplier(slots(1));
        let options = WorkerOptions::new(&settings.task_queue)
            .tuner(tuner.build())
            .max_heartbeat_throttle_interval(heartbeat)
            .sticky_queue_schedule_to_start_timeout(settings.lost_after / 2)
            .register_activities(Steps {
                runtime: runtime.clone(),
                heartbeat,
                settings: settings.clone(),
                tell,
            })
            .register_workflow::<Run>()?;
        let sdk = temporalio_sdk::Runtime::from_current_tokio(Default::default())?;
        let mut worker = Worker::new(&sdk, self.client.clone(), options.build())?;
        let shut_down = worker.shutdown_handle();
        let stopping = async {
            stop.cancelled().await;
            shut_down();
            std::future::pending().await
        };
        Ok(
            tokio::select! { ended = LISTENER.scope(toolwright::engine::listener(runtime), worker.run()) => ended, never = stopping => never }?,
        )
    }
}

/// Checks that this build would carry on a run from its recorded history. No planner or tool runs.
#[doc(hidden)]
pub async fn replay(history: &[u8]) -> Result<(), Error> {
    let replaying = async {
        let options = WorkflowReplayerOptions::new().register_workflow::<Run>()?.build();
        let history = WorkflowHistory::from_json(history)?;
        Ok::<_, BoxError>(WorkflowReplayer::new(options)?.replay_workflow(history).await?)
    };
    replaying.await.map_err(|error| Error::Replay(causes(&*error)))
}

fn tell(cx: &ActivityContext, event: Packed<Event>) -> BoxFuture<'_, ()> {
    Box::pin(async move {
        if let Some(workflow) = cx.workflow_handle::<Run>() {
            drop(workflow.signal(Run::progress, event, Default::default()).await);
        }
    })
}
