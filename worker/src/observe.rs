//! The spans, metrics and log lines of a task's work. None of them holds a payload.
//!
//! Every span hangs directly under the request that submitted the task. A lease's own span is lost if its worker is
//! killed, and the trace must stay whole without it.

use std::time::Instant;

use leasehold_domain::{
    attempt::Attempt,
    definition::agent::PlannerKind,
    engine::Work,
    fault::{Fault, FaultKind},
    task::Task,
};
use leasehold_telemetry::{TRACE_ONLY, metrics};
use tracing::{Instrument, Span, field::Empty, info_span};

use crate::errand::{Errand, Report};

fn in_trace(span: Span, task: &Task) -> Span {
    leasehold_telemetry::join(&span, task.brief.traceparent.as_deref());
    span
}

/// The span of a lease. A second one ends at once, so that the trace names even a worker that is killed.
pub(crate) fn lease(task: &Task, worker: &str) -> Span {
    drop(in_trace(info_span!(target: TRACE_ONLY, "claim", otel.kind = "consumer", task = %task.id, worker), task));
    let span = info_span!(
        "invoke_agent",
        task = %task.id,
        tenant = %task.tenant,
        worker,
        trace_id = task.brief.traceparent.as_deref().map(leasehold_telemetry::trace_id),
        gen_ai.operation.name = "invoke_agent",
        gen_ai.agent.name = %task.agent
    );
    in_trace(span, task)
}

pub(crate) async fn request(errand: &Errand, work: Work, request: impl Future<Output = Report>) -> Report {
    let (span, started) = (in_trace(span(errand, work), &errand.snapshot.task), Instant::now());
    let report = request.instrument(span.clone()).await;
    let (seconds, step, call) = (started.elapsed().as_secs_f64(), step(errand, work), work.call());
    let failed = |fault: &Fault| {
        let code = &*fault.failure.code;
        span.record("error.type", code).record("otel.status_code", "error");
        tracing::warn!(step, call = call.map(tracing::field::display), code, "a request failed");
    };
    match &report {
        Report::Decided(decision) => {
            if let Some(usage) = decision.usage {
                span.record("gen_ai.usage.input_tokens", usage.input_tokens as i64);
                span.record("gen_ai.usage.output_tokens", usage.output_tokens as i64);
            }
        }
        Report::PlannerFailed(fault) | Report::Attempted(_, Attempt::Faulted(fault)) => failed(fault),
        _ => {}
    }
    match (work, &report) {
        (Work::Plan(_), _) => {
            metrics::PLANNER_DURATION.with_label_values(&[&*errand.snapshot.task.agent]).observe(seconds)
        }
        (_, Report::Attempted(id, attempt)) => {
            metrics::CALL_DURATION.with_label_values(&[&errand.call(*id).0.tool, outcome(attempt)]).observe(seconds);
        }
        _ => {}
    }
    report
}

fn step(errand: &Errand, work: Work) -> u32 {
    if let Work::Plan(step) = work { step } else { errand.snapshot.task.step }
}

fn span(errand: &Errand, work: Work) -> Span {
    let step = i64::from(step(errand, work));
    let model = match errand.agent().planner.kind() {
        PlannerKind::Model(name) => errand.snapshot.catalog.model(name),
        _ => None,
    };
    match (work, model) {
        (Work::Plan(_), Some((_, model))) => info_span!(
            target: TRACE_ONLY,
            "chat",
            step,
            otel.name = format!("chat {}", model.name),
            otel.kind = "client",
            gen_ai.operation.name = "chat",
            gen_ai.provider.name = model.api.provider(),
            gen_ai.request.model = model.name,
            gen_ai.usage.input_tokens = Empty,
            gen_ai.usage.output_tokens = Empty,
            "error.type" = Empty,
            otel.status_code = Empty
        ),
        (Work::Plan(_), None) => {
            info_span!(target: TRACE_ONLY, "plan", step, "error.type" = Empty, otel.status_code = Empty)
        }
        (Work::Read(id) | Work::Send(id), _) => info_span!(
            target: TRACE_ONLY,
            "execute_tool",
            step,
            otel.name = format!("execute_tool {}", errand.call(id).0.tool),
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.name = errand.call(id).0.tool,
            gen_ai.tool.call.id = %id,
            "error.type" = Empty,
            otel.status_code = Empty
        ),
        (Work::Lookup(id), _) => info_span!(target: TRACE_ONLY, "look_up", step, gen_ai.tool.call.id = %id),
        (Work::Dispatch(_), _) => Span::none(),
    }
}

fn outcome(attempt: &Attempt) -> &'static str {
    match attempt {
        Attempt::Answered(outcome) if outcome.status.happened() => "succeeded",
        Attempt::Answered(outcome) if outcome.unconfirmed => "uncertain",
        Attempt::Answered(_) | Attempt::Unauthorized(_) => "failed",
        Attempt::Faulted(fault) if fault.kind == FaultKind::Uncertain => "uncertain",
        Attempt::Faulted(_) => "not_sent",
    }
}
