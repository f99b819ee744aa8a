//! Why a model gave no turn.

use std::{fmt, time::Duration};

use toolwright::{BoxError, ToolId, Usage};

/// Why a model gave no turn. No variant holds a key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ModelError {
    /// A setting or a request is unusable. Nothing was sent.
    #[error("{0}")]
    Invalid(String),
    /// The catalog has deferred tools, and the model cannot search. Nothing was sent.
    #[error(
        "this model cannot search deferred tools; use one that can, opt in with `ChatCompletions::portable_search`, or remove `Deferred`"
    )]
    ToolSearchUnsupported,
    /// The history has a call to a loaded tool without its namespace. Nothing was sent.
    #[error(
        "the history has a call to {tool} without the namespace that it was loaded in, which the provider would refuse; start a new conversation, or compact that turn away with `keep_recent_turns`"
    )]
    #[non_exhaustive]
    MissingNamespace { tool: ToolId },
    /// The catalog changed in a way that the model cannot be told. Nothing was sent.
    #[error(
        "{tool} {change} during this conversation, and this model cannot be told so; start a new conversation, compact the old turns away with `keep_recent_turns`, or set `Anthropic::tool_changes` if the model takes them"
    )]
    #[non_exhaustive]
    CatalogChanged { tool: ToolId, change: &'static str },
    /// An adapter's record in the history cannot be read. Nothing was sent.
    #[error(
        "the metadata of message {index} is damaged: {cause}; restore the history as it was saved, or start a new conversation"
    )]
    #[non_exhaustive]
    DamagedHistory { index: usize, cause: String },
    /// The provider answered with an error.
    #[error("{0}")]
    Provider(Box<ProviderError>),
    /// The provider could not be reached.
    #[error(
        "the provider could not be reached: {0}; check that its server is running, its URL and the network"
    )]
    Unreachable(String),
    /// The provider took too long.
    #[error("the provider did not answer in time; try again, or raise the endpoint's time-outs")]
    TimedOut,
    /// The reply ended early. None of its calls is returned.
    #[error("the provider's reply was cut short; try again")]
    CutShort,
    /// The reply is not in the protocol's form.
    #[error(
        "the provider's reply is unusable: {0}; check that the endpoint speaks this adapter's protocol"
    )]
    Malformed(String),
    /// The output budget ran out, in whichever round.
    #[error("the output budget ran out after {} tokens; raise `max_output_tokens`", .usage.output_tokens)]
    #[non_exhaustive]
    BudgetSpent { usage: Usage },
    /// The model went on searching or pausing.
    #[error(
        "the model searched or paused {rounds} times without a call or an answer; use a model that is better with tools, defer fewer of them, or raise `max_rounds`"
    )]
    #[non_exhaustive]
    TooManyRounds { rounds: u32, usage: Usage },
    /// The model refused, was filtered or ran out of context.
    #[error(
        "the model stopped without an answer ({reason}); reword the request, or shorten the history"
    )]
    #[non_exhaustive]
    Stopped { reason: String, usage: Usage },
    /// A recording could not be read or written, or has no reply to this request.
    #[error("{}: {problem}", .path.display())]
    #[non_exhaustive]
    Recording { path: std::path::PathBuf, problem: String },
    /// The application's ranker failed.
    #[error("tool search failed: {0}")]
    Ranker(#[source] BoxError),
}

impl ModelError {
    /// Makes [`Self::BudgetSpent`].
    pub fn budget_spent(usage: Usage) -> Self {
        Self::BudgetSpent { usage }
    }

    /// Makes [`Self::TooManyRounds`].
    pub fn too_many_rounds(rounds: u32, usage: Usage) -> Self {
        Self::TooManyRounds { rounds, usage }
    }

    /// Makes [`Self::Stopped`].
    pub fn stopped(reason: impl Into<String>, usage: Usage) -> Self {
        Self::Stopped { reason: reason.into(), usage }
    }

    /// What the turn had cost when it failed, as far as the provider said.
    pub fn usage(&self) -> Usage {
        match self {
            Self::BudgetSpent { usage }
            | Self::TooManyRounds { usage, .. }
            | Self::Stopped { usage, .. } => *usage,
            _ => Usage::default(),
        }
    }

    /// Whether the same request may succeed later. The endpoint's own retries are already spent.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Provider(error) => error.is_transient,
            other => matches!(other, Self::Unreachable(_) | Self::TimedOut | Self::CutShort),
        }
    }

    /// Whether the provider said that the request is past the model's context.
    pub fn is_too_long(&self) -> bool {
        match self {
            Self::Provider(error) => error.is_too_long(),
            Self::Stopped { reason, .. } => reason == "model_context_window_exceeded",
            _ => false,
        }
    }

    pub(crate) fn malformed(cause: impl fmt::Display) -> Self {
        Self::Malformed(cause.to_string())
    }
}

/// An error in the provider's own words.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ProviderError {
    /// The HTTP status, or the one that an error inside a successful reply names.
    pub status: Option<u16>,
    /// The provider's code, such as `rate_limit_error`; empty if it gave none.
    pub code: String,
    /// The provider's message.
    pub message: String,
    /// What the provider's support will ask for.
    pub request_id: Option<String>,
    /// How long the provider asked to be left alone.
    pub retry_after: Option<Duration>,
    pub(crate) is_transient: bool,
}

impl ProviderError {
    /// Most providers have no code for this.
    fn is_too_long(&self) -> bool {
        const WORDS: [&str; 7] = [
            "context length",
            "context window",
            "context size",
            "context limit",
            "prompt is too long",
            "input is too long",
            "maximum number of tokens",
        ];
        let said = format!("{} {}", self.code, self.message).to_lowercase().replace('_', " ");
        self.status != Some(429) && WORDS.iter().any(|words| said.contains(words))
    }

    pub(crate) fn may_be_about_form(&self) -> bool {
        !self.is_transient
            && !self.is_too_long()
            && matches!(self.status, Some(400 | 404 | 413 | 415 | 422 | 500 | 501))
    }
}

impl std::error::Error for ProviderError {}

impl From<ProviderError> for ModelError {
    fn from(error: ProviderError) -> Self {
        Self::Provider(error.into())
    }
}

impl fmt::Display for ProviderError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the provider answered")?;
        self.status.iter().try_for_each(|status| write!(f, " {status}"))?;
        if !self.code.is_empty() {
            write!(f, " {}", self.code)?;
        }
        let remedy = match self.status {
            _ if self.is_transient => "try again later",
            Some(300..=399) => "redirects are not followed, so give the final URL",
            Some(401 | 403) => "check the key and what it may use",
            Some(402 | 429) => "check the account's quota",
            Some(404) => "check the model's id and the endpoint's URL",
            _ => "change what it names",
        };
        write!(f, ": {}; {remedy}", self.message.trim_end_matches('.'))
    }
}
