//! Spans by OpenTelemetry's GenAI conventions, and the way of a trace from one process to the next.

use std::{fmt::Debug, sync::LazyLock};

use tracing::{Span, field::Empty, info_span};

use toolwright_contract::{Json, ToolSpec};

/// The W3C header that carries a trace.
pub const TRACEPARENT: &str = "traceparent";

/// OpenTelemetry's own switch for recording what models and tools say.
static RECORDS_CONTENT: LazyLock<bool> = LazyLock::new(|| {
    std::env::var("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT").is_ok_and(|value| {
        ["true", "span_only", "span_and_event"].contains(&&*value.to_lowercase())
    })
});

pub(crate) fn agent(name: &str, run_id: &str) -> Span {
    info_span!(
        "invoke_agent",
        otel.name = %format_args!("invoke_agent {name}"),
        gen_ai.operation.name = "invoke_agent",
        gen_ai.agent.name = name,
        toolwright.run.id = run_id,
        error.type = Empty,
        otel.status_code = Empty,
    )
}

/// The span of one call, inside the trace that `traceparent` names or else the current one.
pub(crate) fn tool<'a>(
    tool: &ToolSpec,
    call_id: impl FnOnce() -> &'a str,
    arguments: &Json,
    traceparent: Option<&str>,
) -> Span {
    let id = tool.id();
    let span = info_span!(
        "execute_tool",
        otel.name = %format_args!("execute_tool {id}"),
        gen_ai.operation.name = "execute_tool",
        gen_ai.tool.name = %id,
        gen_ai.tool.type = "function",
        gen_ai.tool.call.id = call_id(),
        gen_ai.tool.call.arguments = RECORDS_CONTENT.then(|| arguments.masked(&tool.contract().secrets).to_string()),
        gen_ai.tool.call.result = Empty,
        error.type = Empty,
        otel.status_code = Empty,
    );
    traceparent.into_iter().for_each(|header| propagation::adopt(&span, header));
    span
}

/// Takes a call's result, or its error's code.
pub(crate) fn tool_ended(span: &Span, outcome: Result<impl FnOnce() -> Json, &impl Debug>) {
    match outcome {
        Ok(result) => {
            span.record("gen_ai.tool.call.result", RECORDS_CONTENT.then(|| result().to_string()));
        }
        Err(code) => failed(span, code),
    }
}

/// Records the name of an enum's variant, and nothing that it holds.
pub fn failed(span: &Span, kind: &impl Debug) {
    span.record("error.type", variant(kind));
    span.record("otel.status_code", "error");
}

pub(crate) fn variant(kind: &impl Debug) -> String {
    format!("{kind:?}").chars().take_while(|letter| letter.is_alphanumeric()).collect()
}

pub use propagation::traceparent;

#[cfg(feature = "tracing-opentelemetry-0-34")]
mod propagation {
    use std::collections::HashMap;

    use opentelemetry::propagation::TextMapPropagator;
    use opentelemetry_sdk::propagation::TraceContextPropagator;
    use tracing::Span;
    use tracing_opentelemetry::OpenTelemetrySpanExt;

    /// The header for a request that is made inside the current span.
    pub fn traceparent() -> Option<String> {
        let mut headers = HashMap::new();
        TraceContextPropagator::new().inject_context(&Span::current().context(), &mut headers);
        headers.remove(super::TRACEPARENT)
    }

    pub fn adopt(span: &Span, header: &str) {
        let headers = HashMap::from([(super::TRACEPARENT.to_owned(), header.to_owned())]);
        // It fails where no subscriber exports spans, and then there is nothing to join.
        drop(span.set_parent(TraceContextPropagator::new().extract(&headers)));
    }
}

#[cfg(not(feature = "tracing-opentelemetry-0-34"))]
mod propagation {
    /// Without the feature there is no trace to carry.
    pub fn traceparent() -> Option<String> {
        None
    }

    pub fn adopt(_: &tracing::Span, _: &str) {}
}
