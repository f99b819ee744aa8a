//! What a handler knows about its call besides the arguments.

use std::{
    any::Any,
    collections::BTreeMap,
    fmt,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use tokio_util::sync::CancellationToken;
use toolwright_contract::{Json, ToolId};

/// Facts about a run that the application sets and no model can, such as the tenant.
pub type Labels = BTreeMap<String, String>;

/// A UUIDv7, which tells a registry when the call was made.
pub(crate) fn new_id() -> String {
    uuid::Uuid::now_v7().to_string()
}

/// The milliseconds since 1970 in a UUIDv7.
pub fn created_at(id: &uuid::Uuid) -> u64 {
    (id.as_u128() >> 80) as u64
}

/// Who makes a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Caller {
    /// A registry's principal, the name that goes with a key or a token, or in a run its agent.
    pub name: String,
}

/// Takes what a handler reports: a message, and how much is done.
struct Reporter(Box<Report>);
type Report = dyn Fn(&str, Option<f64>) + Send + Sync;

/// A person's yes.
#[derive(Clone)]
pub(crate) struct Approved {
    /// So that a handler that passes its context on does not pass on an approval.
    pub tool: ToolId,
    /// What the person saw, unless that is the arguments as the caller gives them.
    pub arguments: Option<Json>,
}

/// Stops a run or a call. Clones share one signal.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<CancellationToken>);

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
        Self(self.0.child_token().into())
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

/// A call's id, caller, labels, deadline and cancellation, and the application's own values.
#[derive(Clone, Default)]
pub struct Context {
    pub(crate) call_id: OnceLock<String>,
    /// The id is meant for the next call, and is not that of a call in hand.
    pub(crate) is_id_chosen: bool,
    pub(crate) run_id: Option<String>,
    pub(crate) labels: Arc<Labels>,
    pub(crate) cancellation: Cancellation,
    pub(crate) deadline: Option<Instant>,
    pub(crate) approved: Option<Box<Approved>>,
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

    /// Sets the call's id. Use the context for that one call, or to send it again.
    #[must_use]
    pub fn with_call_id(self, id: impl Into<String>) -> Self {
        Self { call_id: id.into().into(), is_id_chosen: true, ..self }
    }

    /// Says who makes the call.
    #[must_use]
    pub fn with_caller(self, name: impl Into<String>) -> Self {
        self.with_value(Caller { name: name.into() })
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

    /// Has `listener` hear what the handler gives to [`progress`](Self::progress).
    #[must_use]
    pub fn with_progress(
        self,
        listener: impl Fn(&str, Option<f64>) + Send + Sync + 'static,
    ) -> Self {
        self.with_value(Reporter(Box::new(listener)))
    }

    /// Tells whoever waits how the call is going, in words that a user may see. `fraction` is how
    /// much is done, from 0 to 1.
    pub fn progress(&self, message: &str, fraction: impl Into<Option<f64>>) {
        if let Some(Reporter(listener)) = self.value() {
            listener(message, fraction.into().filter(|it| it.is_finite()));
        }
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

    /// Adds labels.
    #[must_use]
    pub fn with_labels(mut self, labels: Labels) -> Self {
        Arc::make_mut(&mut self.labels).extend(labels);
        self
    }

    /// States that a person has approved this call to `tool`, with its arguments as they are given.
    #[must_use]
    pub fn with_approval(self, tool: impl Into<ToolId>) -> Self {
        Self { approved: Some(Approved { tool: tool.into(), arguments: None }.into()), ..self }
    }

    /// States that a person has approved a call to `tool` that runs with these arguments: those of
    /// its [`Question`](crate::call::Question), which a layer may have changed.
    #[must_use]
    pub fn with_approval_of(self, tool: impl Into<ToolId>, arguments: Json) -> Self {
        let approved = Approved { tool: tool.into(), arguments: Some(arguments) };
        Self { approved: Some(approved.into()), ..self }
    }

    /// The context of a call of its own. A handler that passes its context on keeps its id to itself.
    pub(crate) fn for_new_call(&self) -> Self {
        let call_id = if self.is_id_chosen { self.call_id.clone() } else { OnceLock::new() };
        Self { call_id, ..self.clone() }
    }

    /// The context of one of several calls. From a chosen id, each later one gets an id that is the
    /// same every time.
    pub(crate) fn for_step(&self, later: usize) -> Self {
        let cx = self.for_new_call();
        let Some(first) = cx.call_id.get().filter(|_| later > 0) else { return cx };
        let id = match uuid::Uuid::try_parse(first) {
            Ok(id) => uuid::Uuid::from_u128(id.as_u128() ^ (later as u128) << 40).to_string(),
            Err(_) => format!("{first}-{}", later + 1),
        };
        cx.with_call_id(id)
    }

    /// The call's id. It stays the same when a call is run again, so it is an idempotency key. In
    /// a provider, each caller chooses its own ids: key by the caller too.
    pub fn call_id(&self) -> &str {
        self.call_id.get_or_init(new_id)
    }

    /// Who makes the call, if its entrance knows.
    pub fn caller(&self) -> Option<&Caller> {
        self.value()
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
        self.approved.as_ref().is_some_and(|approved| approved.tool == *tool)
    }

    /// The arguments that were approved, if a layer further on is to change the call's into them.
    #[doc(hidden)]
    pub fn approved_arguments(&self) -> Option<&Json> {
        self.approved.as_ref()?.arguments.as_ref()
    }

    /// The time until the deadline, if there is one.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|at| at.saturating_duration_since(Instant::now()))
    }

    /// Brings the deadline forward to `within` from now, unless it is sooner.
    #[must_use]
    pub fn with_timeout(self, within: Duration) -> Self {
        let deadline = self.deadline.into_iter().chain(Instant::now().checked_add(within)).min();
        Self { deadline, ..self }
    }

    /// The value of this type that the application gave the run or the runtime.
    pub fn value<T: Any>(&self) -> Option<&T> {
        self.values.0.iter().rev().find_map(|value| value.downcast_ref())
    }
}
