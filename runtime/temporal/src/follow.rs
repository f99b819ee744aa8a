//! Watches a run from outside, from one execution to the next, until it waits or ends.

use std::{collections::HashMap, time::Duration};

use futures::StreamExt;
use temporalio_client::{HistoryEventFilterType, WorkflowFetchHistoryOptions};
use temporalio_common::protos::temporal::api::{
    common::v1::Payloads, history::v1::history_event::Attributes,
};
use tokio::task::JoinSet;
use toolwright::{BoxFuture, engine::Listener};

use crate::{
    Error, Temporal,
    connection::Execution,
    leg::{Entry, Leg},
    payload::Packed,
    workflow::Run,
};

/// The pause between two reads of a log starts at the first, and grows while nothing happens.
const PAUSES: [Duration; 2] = [Duration::from_millis(25), Duration::from_millis(500)];

impl Temporal {
    pub(crate) fn follow(
        &self,
        mut execution: Execution,
        listener: Option<Listener>,
    ) -> BoxFuture<'static, Result<Leg, Error>> {
        let temporal = self.clone();
        Box::pin(async move {
            loop {
                let (leg, next) = match &listener {
                    Some(listener) => temporal.relay(&execution, listener).await?,
                    None => temporal.end_of(&execution).await?,
                };
                match next.filter(|_| !leg.run.is_waiting()) {
                    Some(next) => execution = temporal.execution(&leg.run.id, Some(next)),
                    None => return Ok(leg),
                }
            }
        })
    }

    /// [`Self::end_of`], with the events until then. A child's come between its call's start and end.
    async fn relay(
        &self,
        execution: &Execution,
        listener: &Listener,
    ) -> Result<(Leg, Option<String>), Error> {
        let (mut ending, mut end) = (std::pin::pin!(self.end_of(execution)), None);
        let (mut children, mut read, mut pause) = (HashMap::new(), 0, PAUSES[0]);
        loop {
            if end.is_none() {
                end = tokio::time::timeout(pause, &mut ending).await.ok().transpose()?;
            }
            let page = execution.query(Run::log, read, Default::default()).await;
            let page = match page.map_err(Error::request).and_then(|page| page.open()) {
                Ok(page) => page,
                // No worker answers just now. That costs events only if the run has ended.
                Err(error) => {
                    if let Some((leg, _)) = &end {
                        let (run, listener) = (leg.run.outline(), listener.clone());
                        toolwright::Progress::new(move |kind| listener(run.event(kind)))
                            .notice("events_lost", error);
                    }
                    Vec::new()
                }
            };
            if page.is_empty()
                && let Some(end) = end
            {
                return Ok(end);
            }
            pause = if page.is_empty() { PAUSES[1].min(pause * 2) } else { PAUSES[0] };
            read += page.len();
            for entry in page {
                match entry {
                    Entry::Event(event) => listener(*event),
                    Entry::ChildStarted { id, execution } => {
                        // In a set, so that it stops when this does.
                        let following = self
                            .follow(self.execution(&id, Some(execution)), Some(listener.clone()));
                        children.insert(id, JoinSet::from_iter([following]));
                    }
                    Entry::ChildEnded { id } => {
                        drop(children.remove(&id).unwrap_or_default().join_next().await)
                    }
                }
            }
        }
    }

    /// Waits for an execution to close. Gives the leg that it left, and the execution after it.
    pub(crate) async fn end_of(
        &self,
        execution: &Execution,
    ) -> Result<(Leg, Option<String>), Error> {
        let last = WorkflowFetchHistoryOptions::builder()
            .wait_new_event(true)
            .event_filter_type(HistoryEventFilterType::CloseEvent);
        let event = execution
            .fetch_history(last.build())
            .next()
            .await
            .transpose()
            .map_err(Error::request)?;
        let leg = async |payloads: Option<Payloads>| {
            let payload =
                payloads.and_then(|all| all.payloads.into_iter().next()).unwrap_or_default();
            let payload = self
                .settings
                .large
                .get(payload)
                .await
                .map_err(|why| Error::Unreadable(why.to_string()))?;
            Packed::<Leg>::try_from(payload)?.open()
        };
        match event.and_then(|event| event.attributes) {
            Some(Attributes::WorkflowExecutionCompletedEventAttributes(end)) => {
                Ok((leg(end.result).await?, None))
            }
            Some(Attributes::WorkflowExecutionContinuedAsNewEventAttributes(end)) => {
                Ok((leg(end.input).await?, Some(end.new_execution_run_id)))
            }
            Some(Attributes::WorkflowExecutionTerminatedEventAttributes(end)) => {
                Err(Error::Ended(format!("terminated: {}", end.reason)))
            }
            Some(Attributes::WorkflowExecutionFailedEventAttributes(end)) => {
                Err(Error::Ended(end.failure.unwrap_or_default().message))
            }
            _ => Err(Error::Ended("it timed out or was cancelled".into())),
        }
    }
}
