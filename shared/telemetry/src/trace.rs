//! Carries a task's trace from the request that submitted it to every worker and tool, as a W3C `traceparent`.

use std::collections::HashMap;

use opentelemetry::{Context, propagation::TextMapPropagator, trace::TraceContextExt};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// The target of spans that add nothing to a log line, so that they cost nothing unless spans are exported.
pub const TRACE_ONLY: &str = "trace_only";

const HEADER: &str = "traceparent";

fn parse(traceparent: &str) -> Option<Context> {
    let context = TraceContextPropagator::new().extract(&HashMap::from([(HEADER.to_owned(), traceparent.to_owned())]));
    context.span().span_context().is_valid().then_some(context)
}

fn format(context: &Context) -> Option<String> {
    let mut headers = HashMap::new();
    TraceContextPropagator::new().inject_context(context, &mut headers);
    headers.remove(HEADER)
}

/// For log lines.
pub fn trace_id(traceparent: &str) -> &str {
    traceparent.split('-').nth(1).unwrap_or_default()
}

/// Makes a span that has not been entered yet part of that trace.
pub fn join(span: &Span, traceparent: Option<&str>) {
    if let Some(parent) = traceparent.filter(|_| !span.is_disabled()).and_then(parse) {
        // Fails only when no spans are exported, and then there is nothing to join.
        let _ = span.set_parent(parent);
    }
}

/// The current span's, if spans are exported.
pub fn current_traceparent() -> Option<String> {
    format(&Span::current().context())
}

/// The current span's. When no spans are exported, the caller's is passed on, or an unsampled one is made up, so
/// that a task's requests still share one trace id.
pub fn traceparent(inherited: Option<&str>) -> String {
    current_traceparent().or_else(|| format(&parse(inherited?)?)).unwrap_or_else(|| {
        let id = uuid::Uuid::now_v7();
        format!("00-{}-{:016x}-00", id.simple(), id.as_u64_pair().1)
    })
}
