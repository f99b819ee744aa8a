//! One agent of a runtime, and its sessions.

use std::fmt;

use serde::de::DeserializeOwned;

use super::{
    shared::Runtime,
    start::{Begin, Read, Run, as_json, as_text},
};
use crate::{
    Approval, Decision, Message, RunErrorKind,
    checkpoint::{CheckpointError, lease::Lease},
    run::state::{RunState, SESSION},
    saving,
};

/// Starts runs and sessions of one agent, whose answers are of the type `T`. A clone is cheap.
pub struct AgentClient<T = String> {
    runtime: Runtime,
    agent: String,
    read: Read<T>,
}

impl AgentClient {
    /// A client for the agent of this name.
    pub fn new(runtime: &Runtime, agent: impl Into<String>) -> Self {
        Self { runtime: runtime.clone(), agent: agent.into(), read: as_text }
    }
}

impl<T> AgentClient<T> {
    /// A client that reads each answer as JSON.
    pub fn typed<U: DeserializeOwned>(self) -> AgentClient<U> {
        AgentClient { runtime: self.runtime, agent: self.agent, read: as_json }
    }

    /// A run on a user's message. Await it to run it.
    pub fn run(&self, message: impl Into<String>) -> Run<T> {
        self.begin(Begin::New {
            agent: self.agent.clone(),
            message: Message::user(message),
            answers: None,
        })
    }

    /// As [`Runtime::decide`].
    pub fn decide(&self, decision: Decision) -> Run<T> {
        let run_id = decision.approval.run_id.clone();
        self.begin(Begin::Saved(Some(decision.into()))).id(run_id)
    }

    /// As [`Runtime::resume`].
    pub fn resume(&self, run_id: &str) -> Run<T> {
        self.begin(Begin::Saved(None)).id(run_id)
    }

    /// The conversation of this id. Its first message begins it.
    pub fn session(&self, id: impl AsRef<str>) -> Session<T> {
        Session { client: self.clone(), run_id: format!("{SESSION}{}/{}", self.agent, id.as_ref()) }
    }

    /// The ids of the agent's sessions.
    pub async fn sessions(&self) -> Result<Vec<String>, RunErrorKind> {
        let prefix = self.session("").run_id;
        let ids =
            self.runtime.session_store()?.ids(&prefix).await.map_err(CheckpointError::from)?;
        Ok(ids.iter().filter_map(|id| id.strip_prefix(&prefix)).map(Into::into).collect())
    }

    /// The runtime, for saved runs.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    fn begin(&self, begin: Begin) -> Run<T> {
        Run::new(&self.runtime, begin, self.read)
    }
}

impl<T> Clone for AgentClient<T> {
    fn clone(&self) -> Self {
        Self { runtime: self.runtime.clone(), agent: self.agent.clone(), read: self.read }
    }
}

impl<T> fmt::Debug for AgentClient<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AgentClient").field(&self.agent).finish()
    }
}

/// A conversation that is kept in the checkpoint store, as one run that goes on with each message.
#[derive(Clone, Debug)]
pub struct Session<T = String> {
    client: AgentClient<T>,
    run_id: String,
}

impl<T> Session<T> {
    /// The next turn. It waits for one that is under way, and declines the calls that wait for a person.
    pub fn send(&self, message: impl Into<String>) -> Run<T> {
        let (agent, message) = (self.client.agent.clone(), Message::user(message));
        self.client.begin(Begin::Send { agent, message }).id(&self.run_id)
    }

    /// The id that its events and approvals have.
    pub fn run_id(&self) -> &str {
        &self.run_id
    }

    /// The whole history.
    pub async fn messages(&self) -> Result<Vec<Message>, RunErrorKind> {
        Ok(self.saved().await?.messages)
    }

    /// The calls that it waits on.
    pub async fn approvals(&self) -> Result<Vec<Approval>, RunErrorKind> {
        Ok(self.saved().await?.approvals())
    }

    /// Deletes it with its child runs, once the turn that is under way has ended.
    pub async fn delete(&self) -> Result<(), RunErrorKind> {
        let runtime = &self.client.runtime;
        let lease = Lease::take(runtime.session_store()?, &self.run_id).await?;
        runtime.forget(&self.run_id).await?;
        lease.end(true).await;
        Ok(())
    }

    async fn saved(&self) -> Result<RunState, RunErrorKind> {
        let store = self.client.runtime.session_store()?;
        Ok(saving::load(&*store, &self.run_id).await?.unwrap_or_default())
    }
}
