/// Why agents and their tools do not make a runtime.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum RegisterError {
    /// A design that no generator has checked has these mistakes, each with its file and line.
    #[error("{}", .problems.join("\n"))]
    #[non_exhaustive]
    Design { problems: Vec<String> },
    /// A type has changed since the code was generated, and no longer passes its checks.
    #[error(
        "the types of toolset `{toolset}` no longer pass the checks that its code was generated under; run `cargo xtask gen`, with the same Cargo features, to see why"
    )]
    #[non_exhaustive]
    Stale { toolset: String },
    /// A service was given for a toolset whose contract it does not have.
    #[error(
        "the service given for `{toolset}` has another contract; build it from that toolset's `spec()`"
    )]
    #[non_exhaustive]
    WrongService { toolset: String },
    /// Two agents share a name.
    #[error("an agent `{agent}` is already registered; register each once")]
    #[non_exhaustive]
    DuplicateAgent { agent: String },
    /// Two agents export one toolset.
    #[error("two agents export toolset `{toolset}`; keep one")]
    #[non_exhaustive]
    DuplicateExport { toolset: String },
    /// Nothing runs a toolset that an agent uses.
    #[error(
        "agent `{agent}` uses toolset `{toolset}`, which nothing serves; give it a service, or register the agent that exports it"
    )]
    #[non_exhaustive]
    Unserved { agent: String, toolset: String },
    /// A registry that an agent uses was not given to the builder.
    #[error(
        "agent `{agent}` uses registry `{registry}`, which is not connected; pass it to `RuntimeBuilder::registry`"
    )]
    #[non_exhaustive]
    RegistryNotConnected { agent: String, registry: String },
    /// A definition breaks a rule that `agent!` would have enforced.
    #[error("agent `{agent}`: {problem}")]
    #[non_exhaustive]
    InvalidAgent { agent: String, problem: String },
}
