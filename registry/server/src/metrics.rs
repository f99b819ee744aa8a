//! One replica's Prometheus metrics.

use std::time::Duration;

use prometheus::{
    HistogramOpts, HistogramVec, IntCounterVec, IntGaugeVec, Opts, Registry, TextEncoder,
    core::Collector,
};
use toolwright::call::Probe;

use crate::{
    catalog::Catalog,
    error::{Result, internal},
};

pub struct Metrics {
    all: Registry,
    requests: HistogramVec,
    calls: IntCounterVec,
    durations: HistogramVec,
    probes: IntCounterVec,
}

/// Making a metric fails only on a bad name, and these are constants.
fn add<M: Collector + Clone + 'static>(all: &Registry, metric: prometheus::Result<M>) -> M {
    let metric = metric.expect("the metric's names are valid");
    all.register(Box::new(metric.clone())).expect("the metric's name is unique");
    metric
}

impl Metrics {
    pub fn new() -> Self {
        let all = Registry::new();
        let counter =
            |name, help, labels| add(&all, IntCounterVec::new(Opts::new(name, help), labels));
        let help = "Calls sent to providers.";
        let calls = counter("toolwright_calls_total", help, &["toolset", "outcome"][..]);
        let probes = counter("toolwright_probes_total", "Probes made.", &["finding"]);
        let options = HistogramOpts::new("toolwright_request_seconds", "Time to answer a request.")
            .buckets(vec![0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0]);
        let requests = add(&all, HistogramVec::new(options, &["operation", "status"]));
        let options = HistogramOpts::new("toolwright_call_seconds", "Time that a provider took.")
            .buckets(vec![0.005, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0, 120.0]);
        let durations = add(&all, HistogramVec::new(options, &["toolset"]));
        Self { all, requests, calls, durations, probes }
    }

    pub fn answered(&self, operation: &str, status: &str, took: Duration) {
        self.requests.with_label_values(&[operation, status]).observe(took.as_secs_f64());
    }

    pub fn called(&self, toolset: &str, outcome: &str, took: Duration) {
        self.durations.with_label_values(&[toolset]).observe(took.as_secs_f64());
        self.calls.with_label_values(&[toolset, outcome]).inc();
    }

    pub fn probed(&self, finding: &Probe) {
        let finding = match finding {
            Probe::Pass => "pass",
            Probe::Fail(_) => "fail",
            _ => "inconclusive",
        };
        self.probes.with_label_values(&[finding]).inc();
    }

    /// Of toolsets, only those that `catalog` has.
    pub fn render(&self, catalog: &Catalog, calls_in_flight: usize) -> Result<String> {
        let now = Registry::new();
        let gauge = |name, help, labels| add(&now, IntGaugeVec::new(Opts::new(name, help), labels));
        let help = "Registrations that are not offline.";
        let registrations = gauge("toolwright_registrations", help, &["status", "health"][..]);
        for summary in catalog.live().map(|entry| catalog.summary(entry)) {
            let labels = [summary.status.to_string(), summary.health.to_string()];
            registrations.with_label_values(&labels).inc();
        }
        let help = "Findings of drift.";
        let drift = gauge("toolwright_drift", help, &["toolset", "tool", "kind"][..]);
        for found in catalog.live().flat_map(|entry| entry.findings()) {
            let kind = serde_json::json!(found.kind);
            drift
                .with_label_values(&[
                    &found.toolset,
                    &found.tool,
                    kind.as_str().unwrap_or_default(),
                ])
                .inc();
        }
        let tools = catalog.live().map(|entry| entry.contract.tools().len()).sum();
        let totals = [
            ("toolwright_tools", "Versions of tools that are not offline.", tools),
            ("toolwright_calls_in_flight", "Calls being worked on.", calls_in_flight),
        ];
        for (name, help, value) in totals {
            gauge(name, help, &[]).with_label_values::<&str>(&[]).set(value as i64);
        }
        let mut families = [self.all.gather(), now.gather()].concat();
        for family in &mut families {
            family.mut_metric().retain(|metric| {
                let mut toolsets =
                    metric.get_label().iter().filter(|label| label.name() == "toolset");
                toolsets.all(|label| !catalog.versions(label.value()).is_empty())
            });
        }
        families.retain(|family| !family.get_metric().is_empty());
        TextEncoder.encode_to_string(&families).map_err(internal)
    }
}
