//! What `serve` tells its operator: log lines, and spans if OpenTelemetry's variables ask for them.

use std::io::{self, IsTerminal};

use opentelemetry::trace::TracerProvider;
use opentelemetry_otlp::SpanExporter;
use opentelemetry_sdk::{Resource, trace::SdkTracerProvider};
use tracing::Level;
use tracing_subscriber::{
    filter::{FilterExt, Targets, filter_fn},
    prelude::*,
};

use crate::error::Error;

/// Sends the last spans when it is dropped.
pub struct Export(Option<SdkTracerProvider>);

impl Drop for Export {
    fn drop(&mut self) {
        if let Some(Err(error)) = self.0.as_ref().map(SdkTracerProvider::shutdown) {
            tracing::warn!(%error, "the last spans were not exported");
        }
    }
}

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

/// Lines are for a person at a terminal, and JSON otherwise.
pub fn start(level: Level) -> Result<Export, Error> {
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
    let provider = is_asked.then(exporter).transpose()?;
    let spans = provider.as_ref().map(|provider| {
        tracing_opentelemetry::layer()
            .with_tracer(provider.tracer("toolwright"))
            .with_filter(ours(Level::INFO))
    });
    tracing_subscriber::registry().with(lines.with_filter(events)).with(spans).init();
    Ok(Export(provider))
}

fn exporter() -> Result<SdkTracerProvider, Error> {
    let exporter = SpanExporter::builder().with_http().build().map_err(|cause| {
        Error::Misuse(format!(
            "cannot export spans: {cause}; check the OTEL_EXPORTER_OTLP variables"
        ))
    })?;
    let name = std::env::var("OTEL_SERVICE_NAME").unwrap_or("toolwright-registry".into());
    let service = Resource::builder().with_service_name(name).build();
    Ok(SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(service).build())
}
