//! The names of the provider protocol, which `docs/registry-providers.md` defines.

/// The call's id, which is unique for its caller.
pub const CALL_ID: &str = "toolwright-call-id";
/// The principal that made the call.
pub const CALLER: &str = "toolwright-caller";
/// `<caller>:<call id>`, which is unique among all callers.
pub const IDEMPOTENCY_KEY: &str = "idempotency-key";
/// The version of the toolset that the call was admitted under.
pub const VERSION: &str = "toolwright-version";
/// The fingerprint of that version's tools.
pub const FINGERPRINT: &str = "toolwright-fingerprint";
/// The call's labels, encoded as a form.
pub const LABELS: &str = "toolwright-labels";
/// When the registry stops waiting, as in RFC 3339.
pub const DEADLINE: &str = "toolwright-deadline";
/// `true` if a person has approved the call.
pub const APPROVED: &str = "toolwright-approved";
/// The content type of a reply that has a page or server-only data beside its result.
pub const ANSWER_TYPE: &str = "application/vnd.toolwright.answer+json";
/// The definition of the gRPC service.
pub const PROTO: &str = include_str!("../proto/provider.proto");

/// In the context of a call that a registry sends on for its caller.
#[doc(hidden)]
#[derive(Debug)]
pub struct Relayed {
    /// The caller's trace, for a registry that exports no spans of its own.
    pub traceparent: Option<String>,
}
