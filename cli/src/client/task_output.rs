//! Tasks and their calls, as a person reads them.

use leasehold_base::{
    json::{self},
    text::counted,
};
use leasehold_engine::model::{call::Approval, spec::Origin};
use leasehold_wire::{
    page::Page,
    task::{CallView, TaskView},
};

use super::note_more;
use crate::output::{self, excerpt, or_blank};

pub fn show(task: &TaskView) {
    let usage = &task.usage;
    let cost = usage.cost.map_or("no known cost".into(), |cost| format!("cost {cost}"));
    let labels: Vec<_> = task.labels.iter().map(|(name, value)| format!("{name}={value}")).collect();
    output::fields([
        ("id", task.id.to_string()),
        ("agent", format!("{} (version {})", task.agent, task.agent_version)),
        ("owner", format!("{}/{}", task.tenant, task.owner)),
        ("status", task.status.to_string()),
        ("reason", or_blank(task.reason.as_ref().map(|reason| format!("{} ({})", reason.message, reason.code)))),
        ("until", or_blank(task.reason.as_ref().and_then(|reason| reason.until).map(output::time))),
        (
            "used",
            format!(
                "{}, {}, {} + {} tokens, {cost}",
                counted(usage.steps, "step"),
                counted(usage.tool_calls, "call"),
                usage.input_tokens,
                usage.output_tokens
            ),
        ),
        ("labels", labels.join(" ")),
        ("parent", or_blank(task.parent_id)),
        ("origin", or_blank(task.origin.as_ref().map(origin))),
        ("gateway", or_blank(task.gateway.as_ref())),
        ("shadow", or_blank(task.shadow.then(|| task.shadow_of.map_or("yes".into(), |live| format!("of {live}"))))),
        ("undone by", or_blank(task.compensation_id)),
        (
            "not taken",
            or_blank(task.pending_signals.first().map(|_| format!("the signals {}", task.signals_in_words()))),
        ),
        (
            "unconfirmed",
            or_blank(
                (task.unconfirmed_writes > 0)
                    .then(|| counted(task.unconfirmed_writes, "failed write") + " may have happened"),
            ),
        ),
        ("payloads", if task.erased { "erased" } else { "" }.into()),
        ("created", output::time(task.created_at)),
        ("finished", or_blank(task.finished_at.map(output::time))),
        ("input", excerpt(&task.input.parse(), 2000)),
        ("output", excerpt(&task.output.parse(), usize::MAX)),
    ]);
}

fn origin(origin: &Origin) -> String {
    match origin {
        Origin::Fork { task_id, step } => format!("a fork of {task_id} at step {step}"),
        Origin::Compensation { task_id } => format!("the compensation of {task_id}"),
        Origin::Schedule { name, .. } => format!("the schedule {name}"),
    }
}

pub fn show_list(page: &Page<TaskView>) {
    let row = |task: &TaskView| {
        let reason = task.reason.as_ref().map(|reason| excerpt(&reason.message.as_str().into(), 60));
        [
            task.id.to_string(),
            task.agent.to_string(),
            task.status.to_string(),
            task.step.to_string(),
            output::age(task.created_at),
            or_blank(reason),
        ]
    };
    output::table(["ID", "AGENT", "STATUS", "STEP", "AGE", "REASON"], page.items.iter().map(row), "No task matches.");
    note_more(page);
}

pub fn show_calls(page: &Page<CallView>) {
    let mut last_step = None;
    for call in &page.items {
        if last_step.replace(call.step) != Some(call.step) {
            output::line(if call.step == 0 { "inherited".into() } else { format!("step {}", call.step) });
        }
        let state = call.status.map_or(call.state.as_str(), |status| status.as_str());
        let reused = if call.deduplicated { ", from an earlier write" } else { "" };
        let doubt = if call.unconfirmed { ", but may have happened" } else { "" };
        output::line(format_args!("  {} {}  {state}{doubt}{reused}", output::safe(&call.tool), or_blank(call.risk)));
        let approver = |approval: &Approval| match &approval.by {
            Some(by) => format!("by {} as {}, revision {}", by.user, approval.right, approval.revision),
            None => "by the tool's standing rule".into(),
        };
        output::fields([
            ("    call", call.id.to_string()),
            ("    with", excerpt(&call.arguments.parse(), 300)),
            ("    allowed", or_blank(call.approval.as_ref().map(approver))),
            ("    key", or_blank(call.idempotency_key.as_ref())),
            (if call.receipt.is_null() { "    result" } else { "    receipt" }, excerpt(&call.result.parse(), 300)),
            ("    text", or_blank(call.text.as_deref().map(|text| excerpt(&text.into(), 300)))),
            ("    headers", or_blank((!call.headers.is_empty()).then(|| json::encode(&call.headers)))),
            ("    error", or_blank(call.error.as_ref().map(|error| &error.message))),
        ]);
    }
    if page.items.is_empty() {
        eprintln!("The task has made no call.");
    }
}
