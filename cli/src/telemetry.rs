//! Logs to stderr, traces over OTLP when the standard `OTEL_*` settings name an endpoint, and metrics on request.

use std::{
    io::{IsTerminal, stderr},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use anyhow::Result;
use axum::{Router, routing::get};
use leasehold_telemetry::metrics;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::{
    Resource,
    error::OTelSdkResult,
    trace::{SdkTracerProvider, SpanData, SpanExporter},
};
use tracing::Level;
use tracing_subscriber::{Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

#[derive(clap::Args)]
#[command(next_help_heading = "Logging")]
pub struct Logging {
    /// error, warn, info or debug
    #[arg(long, global = true, env = "LEASEHOLD_LOG_LEVEL", default_value = "info")]
    log_level: Level,
    #[arg(long, global = true, env = "LEASEHOLD_LOG_FORMAT", default_value = "text")]
    log_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

/// Sends the last spans when it is dropped.
pub struct Exporter(Option<SdkTracerProvider>);

impl Drop for Exporter {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(SdkTracerProvider::shutdown);
    }
}

/// Logs when exports begin to fail. The library's own lines are filtered out, like every library's.
#[derive(Debug)]
struct LoggingExporter {
    inner: opentelemetry_otlp::SpanExporter,
    is_failing: AtomicBool,
}

impl SpanExporter for LoggingExporter {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let exported = self.inner.export(batch).await;
        if let (false, Err(error)) = (self.is_failing.swap(exported.is_err(), Ordering::Relaxed), &exported) {
            tracing::warn!("cannot export traces: {error}");
        }
        exported
    }

    fn shutdown_with_timeout(&self, timeout: Duration) -> OTelSdkResult {
        self.inner.shutdown_with_timeout(timeout)
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.inner.set_resource(resource);
    }
}

pub fn start(logging: &Logging, is_quiet: bool) -> Result<Exporter> {
    let logs = match logging.log_format {
        Format::Text => fmt::layer().with_writer(stderr).with_target(false).with_ansi(stderr().is_terminal()).boxed(),
        Format::Json => {
            let logs = json_subscriber::layer().with_writer(stderr).with_target(false).flatten_event(true);
            logs.with_current_span(false).with_span_list(false).flatten_span_list_on_top_level(true).boxed()
        }
    };
    // Only our own crates log. A library's lines may hold payloads or secrets, and its errors are reported by ours.
    let level = if is_quiet { Level::ERROR } else { logging.log_level };
    let logs = logs.with_filter(Targets::new().with_target("leasehold", level));

    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let says = |name, word| std::env::var(name).is_ok_and(|value| value.trim().eq_ignore_ascii_case(word));
    let is_wanted = (is_set("OTEL_EXPORTER_OTLP_ENDPOINT") || is_set("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"))
        && !says("OTEL_SDK_DISABLED", "true")
        && !says("OTEL_TRACES_EXPORTER", "none");
    let exporter = is_wanted.then(|| opentelemetry_otlp::SpanExporter::builder().with_http().build()).transpose()?;
    let provider = exporter.map(|exporter| {
        let name = std::env::var("OTEL_SERVICE_NAME").unwrap_or_else(|_| "leasehold".into());
        SdkTracerProvider::builder()
            .with_resource(Resource::builder().with_service_name(name).build())
            .with_batch_exporter(LoggingExporter { inner: exporter, is_failing: false.into() })
            .build()
    });
    let traces = provider.as_ref().map(|provider| {
        tracing_opentelemetry::layer().with_tracer(provider.tracer("leasehold")).with_filter(
            Targets::new().with_targets([("leasehold", Level::INFO), (leasehold_telemetry::TRACE_ONLY, Level::INFO)]),
        )
    });
    tracing_subscriber::registry().with(logs).with(traces).try_init()?;
    Ok(Exporter(provider))
}

/// Serves `/metrics` and `/healthz` for as long as the process lives.
pub fn serve_metrics(listener: tokio::net::TcpListener) -> Result<()> {
    tracing::info!("metrics are at http://{}/metrics", listener.local_addr()?);
    metrics::BUILD.with_label_values(&[env!("CARGO_PKG_VERSION")]).set(1.0);
    let scrape = async || ([("content-type", "text/plain; version=0.0.4")], metrics::render());
    let router = Router::new().route("/metrics", get(scrape)).route("/healthz", get(async || "ok"));
    tokio::spawn(axum::serve(listener, router).into_future());
    Ok(())
}
