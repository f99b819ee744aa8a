//! What every adapter does around its protocol.

use serde_json::Value;
use toolwright::{Turn, telemetry};
use tracing::{Instrument, field::Empty, info_span};

use crate::{ModelError, Request, ToolChoice, answer::Answer, media};

pub(crate) trait Adapter: Sync {
    /// The provider and the model, as a span names them.
    fn names(&self) -> [&str; 2];

    /// The field of the body that holds an answer to this strict schema. None if the server would
    /// refuse it, or would then call no tool.
    fn format(&self, schema: &Value, has_tools: bool) -> Option<(&'static str, Value)>;

    fn converse(
        &self,
        request: Request<'_>,
    ) -> impl Future<Output = Result<Turn, ModelError>> + Send;
}

pub(crate) async fn respond(
    adapter: &impl Adapter,
    request: Request<'_>,
) -> Result<Turn, ModelError> {
    let [provider, model] = adapter.names();
    traced(provider, model, typed(adapter, request)).await
}

/// Gets a typed answer by structured output where that works, and otherwise by a final tool.
async fn typed(adapter: &impl Adapter, request: Request<'_>) -> Result<Turn, ModelError> {
    let Some(answer) = request.answer_schema.map(Answer::new) else {
        return with_fewer_files(adapter, request).await;
    };
    let may_call = request.tool_choice != ToolChoice::None;
    let has_tools =
        may_call && (request.has_deferred() || request.catalog.eager().next().is_some());
    if let Some(format) =
        answer.strict_schema().and_then(|schema| adapter.format(schema, has_tools))
    {
        let instructions = &answer.as_text(request.instructions);
        match with_fewer_files(
            adapter,
            Request { instructions, format: Some(format), ..request.clone() },
        )
        .await
        {
            Err(ModelError::Provider(error)) if error.may_be_about_form() => {
                request.progress.notice("structured_output_refused", error)
            }
            turn => return turn.map(|turn| answer.read_from_text(turn)),
        }
    }
    let catalog = &request.catalog.clone().with(answer.tool.clone());
    let instructions = &if may_call {
        answer.as_call(request.instructions)
    } else {
        answer.as_text(request.instructions)
    };
    let turn = with_fewer_files(adapter, Request { instructions, catalog, ..request }).await?;
    Ok(answer.read_from_call(turn))
}

/// No API says beforehand which files a model takes, and one that it refuses would spoil every later turn.
async fn with_fewer_files(
    adapter: &impl Adapter,
    mut request: Request<'_>,
) -> Result<Turn, ModelError> {
    loop {
        let outcome = adapter.converse(request.clone()).await;
        let refusal = match &outcome {
            Err(ModelError::Provider(error)) if error.may_be_about_form() => error,
            _ => return outcome,
        };
        let Some(fewer) = media::fewer(&request) else { return outcome };
        let message = format_args!("files are left out of the request, since {refusal}");
        request.progress.notice("media_left_out", message);
        request.takes = fewer;
    }
}

/// The span follows OpenTelemetry's GenAI conventions.
async fn traced(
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
