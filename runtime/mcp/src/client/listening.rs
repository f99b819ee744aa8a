//! Hands a server's progress and questions to the calls that they belong to.

use std::sync::{Arc, Mutex, MutexGuard, Weak};

use rmcp::{
    RoleClient,
    model::{
        ClientJsonRpcMessage, GetExtensions, GetMeta, ProgressToken, ServerJsonRpcMessage,
        ServerNotification,
    },
    transport::Transport,
};
use serde_json::json;
use toolwright::__private::lock;

use crate::relay::Relay;

type Entry = (ProgressToken, Weak<Listener>);

/// A call in flight, with who made it. Its request carries a weak handle to it.
pub(super) struct Listener(pub Relay, pub Option<String>);

#[derive(Clone, Default)]
pub(super) struct Listeners(Arc<Mutex<Vec<Entry>>>);

impl Listeners {
    fn all(&self) -> MutexGuard<'_, Vec<Entry>> {
        lock(&self.0)
    }

    /// A question does not say which call it belongs to. It goes to the newest, unless that could
    /// be the wrong person's.
    pub fn asked(&self) -> Option<Relay> {
        let open: Vec<_> = self.all().iter().filter_map(|(_, it)| it.upgrade()).collect();
        let newest = open.last()?;
        open.iter().all(|it| it.1 == newest.1).then(|| newest.0.clone())
    }
}

/// Sees messages in their order, where `rmcp`'s handlers could hear of progress after the result.
pub(super) struct Tapped<T>(pub T, pub Listeners);

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tapped<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        if let ClientJsonRpcMessage::Request(sent) = &message
            && let Some(listener) = sent.request.extensions().get::<Weak<Listener>>()
            && let Some(token) = sent.request.get_meta().get_progress_token()
        {
            let mut all = self.1.all();
            if all.len() == all.capacity() {
                all.retain(|(_, it)| it.strong_count() > 0);
            }
            all.push((token, listener.clone()));
        }
        self.0.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        let message = self.0.receive().await?;
        if let ServerJsonRpcMessage::Notification(told) = &message
            && let ServerNotification::ProgressNotification(report) = &told.notification
        {
            let listener = self
                .1
                .all()
                .iter()
                .rfind(|(it, _)| *it == report.params.progress_token)
                .and_then(|(_, it)| it.upgrade());
            listener.into_iter().for_each(|it| it.0.progress(json!(report.params)));
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.0.close()
    }
}
