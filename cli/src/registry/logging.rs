//! What `serve` tells its operator: log lines, and spans if OpenTelemetry's variables ask for them.

use std::io::{self, IsTerminal};

use tracing::Level;
use tracing_subscriber::{
    Registry,
    filter::{FilterExt, Targets, filter_fn},
    prelude::*,
};

use crate::error::Error;

type Spans = Box<dyn tracing_subscriber::Layer<Registry> + Send + Sync>;

/// For a command whose output is not its log: warnings alone, on standard error.
pub fn plain() {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_target(false)
        .without_time()
        .with_ansi(io::stderr().is_terminal());
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("toolwright", Level::WARN))
        .init();
}

/// Lines are for a person at a terminal, and JSON otherwise. Dropping what it gives sends the last spans.
pub fn start(level: Level) -> Result<impl Sized, Error> {
    let ours = |level| Targets::new().with_target("toolwright", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr);
    let lines = match io::stderr().is_terminal() {
        true => lines.with_target(false).boxed(),
        false => lines.json().flatten_event(true).boxed(),
    };
    // Its errors about a server that is down only repeat what the probe says.
    let rmcp = Some(Level::WARN).filter(|_| level >= Level::DEBUG);
    let events = ours(level)
        .with_default(level.min(Level::WARN))
        .with_target("rmcp", rmcp)
        .and(filter_fn(|it| it.is_event()));
    let endpoints = ["OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"];
    let is_asked =
        endpoints.iter().any(|name| std::env::var_os(name).is_some_and(|url| !url.is_empty()));
    let (spans, export) = is_asked.then(exporter).transpose()?.unzip();
    let spans = spans.map(|it| it.with_filter(ours(Level::INFO)));
    tracing_subscriber::registry().with(spans).with(lines.with_filter(events)).init();
    Ok(export)
}

#[cfg(not(feature = "otlp"))]
fn exporter() -> Result<(Spans, ()), Error> {
    let remedy = "build it with the feature `otlp`, or unset the OTEL_EXPORTER_OTLP variables";
    Err(Error::Misuse(format!("this build exports no spans; {remedy}")))
}

#[cfg(feature = "otlp")]
fn exporter() -> Result<(Spans, impl Sized), Error> {
    use opentelemetry::trace::TracerProvider;
    use opentelemetry_sdk::{Resource, trace::SdkTracerProvider};

    struct Export(SdkTracerProvider);

    impl Drop for Export {
        fn drop(&mut self) {
            if let Err(error) = self.0.shutdown() {
                tracing::warn!(%error, "the last spans were not exported");
            }
        }
    }

    let exporter =
        opentelemetry_otlp::SpanExporter::builder().with_http().build().map_err(|cause| {
            Error::Misuse(format!(
                "cannot export spans: {cause}; check the OTEL_EXPORTER_OTLP variables"
            ))
        })?;
    let name = std::env::var("OTEL_SERVICE_NAME").unwrap_or("toolwright-registry".into());
    let service = Resource::builder().with_service_name(name).build();
    let provider =
        SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(service).build();
    Ok((
        tracing_opentelemetry::layer().with_tracer(provider.tracer("toolwright")).boxed(),
        Export(provider),
    ))
}
