//! What every model is asked, whoever provides it.

use std::{fmt, sync::Arc};

use toolwright::{Catalog, Message, Progress, Step, ToolId, ToolSpec, Turn, async_trait};

use crate::{ModelError, http::Body};

/// A language model that can call tools.
#[async_trait]
pub trait Model: Send + Sync + 'static {
    /// One turn, however many searches it takes. Text goes to [`Request::progress`] as it comes.
    async fn respond(&self, request: Request<'_>) -> Result<Turn, ModelError>;

    /// Whether the model can find deferred tools. [`Models`] gives none to one that cannot.
    fn can_search(&self) -> bool {
        false
    }
}

#[async_trait]
impl<M: Model + ?Sized> Model for Arc<M> {
    async fn respond(&self, request: Request<'_>) -> Result<Turn, ModelError> {
        (**self).respond(request).await
    }

    fn can_search(&self) -> bool {
        (**self).can_search()
    }
}

/// One logical call to a model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The system prompt.
    pub instructions: &'a str,
    /// The history, with each turn's metadata as it was returned.
    pub messages: &'a [Message],
    /// The tools on offer.
    pub catalog: &'a Catalog,
    /// Output tokens, reasoning included, for all rounds together.
    pub max_output_tokens: u32,
    /// The most requests, of which all but the last end in a search or a pause. 8 by default.
    pub max_rounds: u32,
    /// The most tools that one search by our ranking loads. 5 by default.
    pub max_hits: usize,
    /// Whether the model must call a tool.
    pub tool_choice: ToolChoice,
    /// Set if tools that the catalog lacks are hidden for this one turn, and not withdrawn.
    pub calls_are_spent: bool,
    /// Which files the model is sent. It gets a note in place of any other.
    pub takes: Takes,
    /// If the answer must be JSON: its schema.
    pub answer_schema: Option<&'a serde_json::Value>,
    /// Where text, searches and notices go.
    pub progress: Progress,
    /// The field of the body that asks for structured output.
    pub(crate) format: Option<(&'static str, serde_json::Value)>,
}

impl<'a> Request<'a> {
    /// A request with no instructions, that reports to nobody.
    pub fn new(messages: &'a [Message], catalog: &'a Catalog, max_output_tokens: u32) -> Self {
        Self {
            instructions: "",
            messages,
            catalog,
            max_output_tokens,
            max_rounds: 8,
            max_hits: 5,
            tool_choice: ToolChoice::Auto,
            calls_are_spent: false,
            takes: Takes::default(),
            answer_schema: None,
            format: None,
            progress: Progress::default(),
        }
    }

    /// The request that decides a planning step.
    pub fn for_step(step: &'a Step<'_>, max_output_tokens: u32) -> Self {
        let mut request = Self::new(step.messages, &step.catalog, max_output_tokens);
        request.instructions = step.instructions;
        request.answer_schema = step.answer_schema;
        request.progress = step.progress.clone();
        if step.answer_only {
            request.tool_choice = ToolChoice::None;
        }
        // A run whose calls are spent may still offer its control tools, and nothing else.
        let mut offered = step.catalog.eager().chain(step.catalog.deferred()).peekable();
        request.calls_are_spent = step.answer_only
            || (offered.peek().is_some() && offered.all(|tool| tool.contract().control.is_some()));
        request
    }

    /// The application's parameters, and the request's own format.
    pub(crate) fn body(&self, parameters: &Body) -> Body {
        let mut body = parameters.clone();
        self.format.iter().for_each(|(key, fields)| body.merge(key, fields));
        body
    }

    pub(crate) fn has_deferred(&self) -> bool {
        self.catalog.deferred().next().is_some()
    }

    pub(crate) fn forced(&self) -> Result<Option<&'a ToolSpec>, ModelError> {
        let ToolChoice::Tool(id) = &self.tool_choice else { return Ok(None) };
        let absent = || ModelError::Invalid(format!("{id} is not on offer; force a tool that is"));
        self.catalog.get(id).map(Some).ok_or_else(absent)
    }
}

/// Which files a model takes. Each takes those before it too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Takes {
    /// Only files that are text.
    Text,
    /// PNG, JPEG, GIF and WebP.
    Images,
    /// PDF.
    #[default]
    Documents,
}

/// Whether a model must call a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice {
    /// It decides.
    #[default]
    Auto,
    /// It must not.
    None,
    /// It must call some tool.
    Required,
    /// It must call this one, which is sent at once even if it is deferred.
    Tool(ToolId),
}

/// A kind of model, so that a planner need not name one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModelClass {
    /// For most work.
    #[default]
    Default,
    /// Quick and cheap.
    Small,
    /// For hard work.
    Strong,
}

/// A model for each class. A class without its own has the default one. A clone is cheap.
#[derive(Clone)]
pub struct Models {
    default: Arc<dyn Model>,
    small: Arc<dyn Model>,
    strong: Arc<dyn Model>,
}

impl Models {
    /// One model for every class.
    pub fn new(default: impl Model) -> Self {
        let default = Arc::new(default);
        Self { small: default.clone(), strong: default.clone(), default }
    }

    /// Sets the model of [`ModelClass::Small`].
    #[must_use]
    pub fn small(self, model: impl Model) -> Self {
        Self { small: Arc::new(model), ..self }
    }

    /// Sets the model of [`ModelClass::Strong`].
    #[must_use]
    pub fn strong(self, model: impl Model) -> Self {
        Self { strong: Arc::new(model), ..self }
    }

    /// Asks the model of `class`.
    pub async fn respond(
        &self,
        class: ModelClass,
        request: Request<'_>,
    ) -> Result<Turn, ModelError> {
        let model = match class {
            ModelClass::Default => &self.default,
            ModelClass::Small => &self.small,
            ModelClass::Strong => &self.strong,
        };
        if !model.can_search() && request.has_deferred() {
            return Err(ModelError::ToolSearchUnsupported);
        }
        model.respond(request).await
    }
}

impl<M: Model> From<M> for Models {
    fn from(model: M) -> Self {
        Self::new(model)
    }
}

impl fmt::Debug for Models {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Models").finish_non_exhaustive()
    }
}
