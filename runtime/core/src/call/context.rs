//! What a handler knows about its call besides the arguments.

use std::{
    any::Any,
    collections::BTreeMap,
    fmt,
    sync::{Arc, OnceLock},
    time::Instant,
};

use tokio_util::sync::CancellationToken;

use crate::ToolId;

/// Facts about a run that the application sets and no model can, such as the tenant.
pub type Labels = BTreeMap<String, String>;

/// A UUIDv7, which tells a registry when the call was made.
pub(crate) fn new_id() -> String {
    uuid::Uuid::now_v7().to_string()
}

/// Stops a run or a call. Clones share one signal.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(CancellationToken);

impl Cancellation {
    /// A signal that has not been given.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the signal.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether the signal has been given.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Waits for the signal.
    pub async fn cancelled(&self) {
        self.0.cancelled().await;
    }

    /// A signal that follows this one, and can also be given alone.
    pub(crate) fn child(&self) -> Self {
        Self(self.0.child_token())
    }
}

/// The application's own values. Of two of one type, the later counts.
#[derive(Clone, Default)]
pub(crate) struct Values(Vec<Arc<dyn Any + Send + Sync>>);

impl Values {
    pub(crate) fn add(&mut self, value: impl Any + Send + Sync) {
        self.0.push(Arc::new(value));
    }

    pub(crate) fn extend(&mut self, more: &Self) {
        self.0.extend_from_slice(&more.0);
    }
}

/// A call's id, labels, deadline and cancellation, and the application's own values.
#[derive(Clone, Default)]
pub struct Context {
    pub(crate) call_id: OnceLock<String>,
    pub(crate) run_id: Option<String>,
    pub(crate) labels: Arc<Labels>,
    pub(crate) cancellation: Cancellation,
    pub(crate) deadline: Option<Instant>,
    /// Names a tool, so that a handler that passes its context on does not pass on an approval.
    pub(crate) approved: Option<ToolId>,
    pub(crate) values: Values,
}

/// Leaves out the labels' values and the application's own, which may be secrets.
impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("call_id", &self.call_id.get())
            .field("run_id", &self.run_id)
            .field("labels", &self.labels.keys())
            .field("deadline", &self.deadline)
            .finish_non_exhaustive()
    }
}

impl Context {
    /// A context for calls outside a run.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the call's id.
    #[must_use]
    pub fn with_call_id(self, id: impl Into<String>) -> Self {
        Self { call_id: id.into().into(), ..self }
    }

    /// Adds a label.
    #[must_use]
    pub fn with_label(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.labels).insert(name.into(), value.into());
        self
    }

    /// Adds a value for [`value`](Self::value) to find by its type.
    #[must_use]
    pub fn with_value(mut self, value: impl Any + Send + Sync) -> Self {
        self.values.add(value);
        self
    }

    /// Sets the signal that stops the call.
    #[must_use]
    pub fn with_cancellation(self, cancellation: Cancellation) -> Self {
        Self { cancellation, ..self }
    }

    /// Sets when the caller stops waiting.
    #[must_use]
    pub fn with_deadline(self, deadline: Instant) -> Self {
        Self { deadline: Some(deadline), ..self }
    }

    /// States that a person has approved this call to `tool`.
    #[must_use]
    pub fn with_approval(self, tool: impl Into<ToolId>) -> Self {
        Self { approved: Some(tool.into()), ..self }
    }

    /// The call's id. It stays the same when a call is run again, so it is an idempotency key. In
    /// a provider, each caller chooses its own ids: key by the caller too.
    pub fn call_id(&self) -> &str {
        self.call_id.get_or_init(new_id)
    }

    /// The run that made the call, if one did.
    pub fn run_id(&self) -> Option<&str> {
        self.run_id.as_deref()
    }

    /// All labels.
    pub fn labels(&self) -> &Labels {
        &self.labels
    }

    /// One label.
    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.get(name).map(String::as_str)
    }

    /// Signals when the run is cancelled or the call's time is up.
    pub fn cancellation(&self) -> &Cancellation {
        &self.cancellation
    }

    /// When the caller stops waiting.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// Whether a person has approved this call to `tool`.
    pub fn is_approved(&self, tool: &ToolId) -> bool {
        self.approved.as_ref() == Some(tool)
    }

    /// The value of this type that the application gave the run or the runtime.
    pub fn value<T: Any>(&self) -> Option<&T> {
        self.values.0.iter().rev().find_map(|value| value.downcast_ref())
    }
}
