//! One trace, from an agent through a registry in another process to a provider.

use std::sync::{Arc, Mutex};

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::{
    error::OTelSdkResult,
    trace::{SdkTracerProvider, SpanData, SpanExporter},
};
use registry_testkit::{eventually, orders};
use serde_json::json;
use toolwright::{
    Agent, Output, Runtime, ScriptedPlanner, Service, ToolId, ToolsetSpec, Use,
    registry::{Settings, Wanted},
};
use toolwright_client::{Connect, Provider};
use tracing_subscriber::prelude::*;

use crate::server::Server;

#[derive(Clone, Debug, Default)]
struct Kept(Arc<Mutex<Vec<SpanData>>>);

impl SpanExporter for Kept {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        self.0.lock().unwrap().extend(batch);
        Ok(())
    }
}

/// The spans of the agent's call and of the provider's, which are both in this process.
async fn call_through(registry: &Server) -> [SpanData; 2] {
    let kept = Kept::default();
    let tracer =
        SdkTracerProvider::builder().with_simple_exporter(kept.clone()).build().tracer("test");
    let _guard = tracing_subscriber::registry()
        .with(tracing_opentelemetry::layer().with_tracer(tracer))
        .set_default();
    // With one subscriber alone, tracing lets another test's thread switch a span off for all.
    let _second = tracing::Dispatch::new(tracing::subscriber::NoSubscriber::new());

    let company = Connect::new(Settings::new("company", None, None)).urls([&registry.url]);
    let company = company.remote(registry.token.trim()).unwrap();
    let spec = ToolsetSpec::from_json("orders", &orders("1.0.0").to_string()).unwrap();
    let service = Service::from_fn(spec, async |_, _, _| {
        Ok(Output::new(json!({"state": "confidential"}).into()))
    });
    let (provider, listener) = (
        Provider::new("key").service(service),
        tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap(),
    );
    let planner =
        ScriptedPlanner::new().call(ToolId::new("orders", "status"), json!({"id": "confidential"}));
    let mut builder = Runtime::builder().registry("company", company.clone());
    builder
        .register(
            Agent::new("clerk").uses(Use::registry("company", Wanted::All)),
            planner.answer("Done."),
            [],
        )
        .unwrap();
    let (url, run) = (
        format!("http://{}", listener.local_addr().unwrap()),
        builder.build().unwrap().run("clerk", "Go."),
    );
    provider.serve(listener, &url, &company, async { run.await.unwrap() }).await.unwrap();

    let spans = kept.0.lock().unwrap().clone();
    assert!(!format!("{spans:?}").contains("confidential"));
    let run =
        spans.iter().find(|span| span.name == "invoke_agent clerk").unwrap().span_context.clone();
    let mut calls: Vec<_> =
        spans.into_iter().filter(|span| span.name == "execute_tool orders.status").collect();
    calls.sort_by_key(|span| span.start_time);
    assert_eq!(calls[0].parent_span_id, run.span_id());
    assert!(calls.iter().all(|span| span.span_context.trace_id() == run.trace_id()));
    calls.try_into().unwrap()
}

#[tokio::test]
async fn a_registry_that_exports_nothing_hands_the_trace_on() {
    let folder = tempfile::tempdir().unwrap();
    let [agent, provider] = call_through(&Server::start(folder.path(), &[])).await;
    assert_eq!(provider.parent_span_id, agent.span_context.span_id());
}

#[tokio::test]
async fn a_registry_that_exports_joins_the_trace_and_records_content_only_when_asked() {
    for records_content in [false, true] {
        let (folder, collector) =
            (tempfile::tempdir().unwrap(), registry_testkit::Provider::start().await);
        let variables = [
            ("OTEL_EXPORTER_OTLP_ENDPOINT", &*collector.url),
            ("OTEL_BSP_SCHEDULE_DELAY", "20"),
            ("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", &records_content.to_string()),
            ("NO_PROXY", "127.0.0.1"),
        ];
        let registry = Server::start_with(folder.path(), &[], &variables);
        let [agent, provider] = call_through(&registry).await;
        eventually("the registry exports", async || !collector.calls().is_empty()).await;
        let exported = collector.calls().remove(0).body;
        let holds = |bytes: &[u8]| exported.windows(bytes.len()).any(|window| window == bytes);
        assert_ne!(provider.parent_span_id, agent.span_context.span_id());
        assert!(
            holds(&agent.span_context.span_id().to_bytes())
                && holds(&provider.parent_span_id.to_bytes())
        );
        assert_eq!(holds(b"confidential"), records_content);
    }
}
