//! The span of one logical call to a model, by OpenTelemetry's GenAI conventions.

use toolwright::{Turn, telemetry};
use tracing::{Instrument, field::Empty, info_span};

use crate::ModelError;

pub(crate) async fn traced(
    provider: &str,
    model: &str,
    responding: impl Future<Output = Result<Turn, ModelError>>,
) -> Result<Turn, ModelError> {
    let span = info_span!(
        "chat",
        otel.name = %format_args!("chat {model}"),
        otel.kind = "client",
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = provider,
        gen_ai.request.model = model,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        error.type = Empty,
        otel.status_code = Empty,
    );
    let turn = responding.instrument(span.clone()).await;
    match &turn {
        Ok(Turn { usage, .. }) => {
            span.record("gen_ai.usage.input_tokens", usage.input_tokens.cast_signed());
            span.record("gen_ai.usage.output_tokens", usage.output_tokens.cast_signed());
        }
        Err(error) => telemetry::failed(&span, error),
    }
    turn
}
