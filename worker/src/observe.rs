//! The spans, metrics and log lines of a task's work. None of them holds a payload.
//!
//! Every span hangs directly under the request that submitted the task. A lease's own span is lost if its worker is
//! killed, and the trace must stay whole without it.

use std::time::Instant;

use leasehold_base::{
    fault::{Fault, FaultKind},
    id::Name,
};
use leasehold_engine::{
    model::{attempt::Attempt, task::Task},
    policy::work::Work,
};
use leasehold_telemetry::{TRACE_ONLY, metrics};
use tracing::{Instrument, Span, field::Empty, info_span};

use crate::work_item::{WorkItem, WorkResult};

fn in_trace(span: Span, task: &Task) -> Span {
    leasehold_telemetry::join(&span, task.spec.traceparent.as_deref());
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
        trace_id = task.spec.traceparent.as_deref().map(leasehold_telemetry::trace_id),
        gen_ai.operation.name = "invoke_agent",
        gen_ai.agent.name = %task.agent
    );
    in_trace(span, task)
}

pub(crate) async fn request(
    item: &WorkItem,
    work: Work,
    model: Option<&Name>,
    request: impl Future<Output = WorkResult>,
) -> WorkResult {
    let (span, started) = (in_trace(span(item, work, model), &item.snapshot.task), Instant::now());
    let result = request.instrument(span.clone()).await;
    let (seconds, step, call) = (started.elapsed().as_secs_f64(), step(item, work), work.call());
    let failed = |fault: &Fault| {
        let code = &*fault.failure.code;
        span.record("error.type", code).record("otel.status_code", "error");
        tracing::warn!(step, call = call.map(tracing::field::display), code, "a request failed");
    };
    match &result {
        WorkResult::Decided(decision) => {
            if let Some(usage) = decision.usage {
                span.record("gen_ai.usage.input_tokens", usage.input_tokens as i64);
                span.record("gen_ai.usage.output_tokens", usage.output_tokens as i64);
            }
        }
        WorkResult::PlannerFailed(fault, _) | WorkResult::Attempted(_, Attempt::Faulted(fault)) => failed(fault),
        _ => {}
    }
    match (work, &result) {
        (Work::AskPlanner(_), _) => {
            metrics::PLANNER_DURATION.with_label_values(&[&*item.snapshot.task.agent]).observe(seconds)
        }
        (_, WorkResult::Attempted(id, attempt)) => {
            metrics::CALL_DURATION.with_label_values(&[&item.call(*id).0.tool, outcome(attempt)]).observe(seconds);
        }
        _ => {}
    }
    result
}

fn step(item: &WorkItem, work: Work) -> u32 {
    if let Work::AskPlanner(step) = work { step } else { item.snapshot.task.step }
}

fn span(item: &WorkItem, work: Work, model: Option<&Name>) -> Span {
    let step = i64::from(step(item, work));
    match (work, model.and_then(|name| item.snapshot.catalog.model(name))) {
        (Work::AskPlanner(_), Some((_, model))) => info_span!(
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
        (Work::AskPlanner(_), None) => {
            info_span!(target: TRACE_ONLY, "plan", step, "error.type" = Empty, otel.status_code = Empty)
        }
        (Work::Read(id) | Work::Send(id), _) => info_span!(
            target: TRACE_ONLY,
            "execute_tool",
            step,
            otel.name = format!("execute_tool {}", item.call(id).0.tool),
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.name = item.call(id).0.tool,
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
        Attempt::Accepted => "accepted",
        Attempt::Faulted(fault) if fault.kind == FaultKind::Uncertain => "uncertain",
        Attempt::Faulted(_) => "not_sent",
    }
}
