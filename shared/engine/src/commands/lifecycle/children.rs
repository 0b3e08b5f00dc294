//! Spawns child tasks within their parent's budget, and sends them its messages.

use leasehold_base::{fault::Failure, time::Span};

use super::builder::TaskBuilder;
use crate::{
    commands::transition::Transition,
    model::{
        event::TaskEvent,
        outbox::{Message, Outgoing},
        progress::Wait,
        protocol::{ChildRequest, MAX_CHILDREN_PER_STEP},
        reason::{Reason, ReasonCode},
        spec::{Origin, TaskSpec},
    },
};

const MAX_DEPTH: u32 = 5;

/// Spawns all of them or none.
pub(crate) fn spawn(t: &mut Transition, requests: &[ChildRequest], max_parallel: Option<usize>) -> Result<(), Failure> {
    let (task, count) = (&*t.task, requests.len());
    if !(1..=MAX_CHILDREN_PER_STEP).contains(&count) || max_parallel == Some(0) {
        let message = format!("a step spawns 1 to {MAX_CHILDREN_PER_STEP} children, with `max_parallel` of at least 1");
        return Err(Failure::new("invalid_action", message));
    }
    if task.spec.depth >= MAX_DEPTH {
        return Err(Failure::new("too_deep", format!("children may be nested {MAX_DEPTH} deep")));
    }
    let left = task.progress.spending.budget.remaining(&task.progress.spending.usage);
    let share = left.share(count as u64, Span::between(t.cx.now, task.deadline()));
    if share.max_steps == Some(0) {
        let message = format!("{count} children need a step each, and the task has {} of `max_steps` left", left.steps);
        return Err(Failure::new("budget_exhausted", message));
    }

    let is_fork = matches!(task.spec.origin, Some(Origin::Fork { .. }));
    let inherits_from = task.spec.inherits_from.or(is_fork.then_some(task.id));
    let mut children = Vec::new();
    for (position, request) in requests.iter().enumerate() {
        if !t.agent.may_spawn(&request.agent) {
            return Err(Failure::new(
                "unknown_agent",
                format!("`{}` is not among the agent's `spawns`", request.agent),
            ));
        }
        let spec = TaskSpec {
            labels: task.spec.labels.clone(),
            depth: task.spec.depth + 1,
            traceparent: task.spec.traceparent.clone(),
            inherits_from,
            shadow: task.spec.shadow,
            ..TaskSpec::default()
        };
        // A task's children of its own agent stay on its side of a trial, and a shadow's are never drawn into one.
        let rollout = t.cx.catalog.rollouts.get(&*request.agent);
        let own = Some(task.agent_version)
            .filter(|it| request.agent == *task.agent && rollout.is_some_and(|of| of.runs(*it)));
        let version = own.or(rollout.filter(|_| task.spec.shadow).map(|it| it.live));
        let child =
            TaskBuilder::checked((&request.agent, version), &request.input, &task.tenant, &task.owner, spec, t.cx);
        let mut child = child.map_err(|refusal| Failure::new(refusal.code, refusal.message))?;
        let progress = &mut child.task.progress;
        progress.spending.budget = progress.spending.budget.lowered_to(share);
        progress.spending.accepts_unknown_cost = task.progress.spending.accepts_unknown_cost;
        progress.waiting.paused_above = task.progress.waiting.is_paused() && !t.cx.catalog.keeps_format_1;
        progress.untrusted.clone_from(&task.progress.untrusted);
        if inherits_from.is_some() {
            progress.unconfirmed.clone_from(&task.progress.unconfirmed);
        }
        progress.waiting.wait =
            max_parallel.filter(|max| position >= *max).map(|_| Wait::Turn { until: task.deadline() });
        (child.task.parent, child.task.priority) = (Some(task.id), task.priority);
        children.push(child.complete(None));
    }

    let ids: Vec<_> = children.iter().map(|child| child.task.id).collect();
    let unstarted = ids[max_parallel.unwrap_or(count).min(count)..].to_vec();
    t.record(TaskEvent::Spawned { task_ids: ids.clone() });
    t.task.progress.waiting.wait = Some(Wait::Children { ids, unstarted, ended: 0 });
    t.change.new_tasks.extend(children);
    Ok(())
}

pub(crate) fn cancel(t: &mut Transition) {
    tell(t, Message::Cancel { reason: Reason::new(ReasonCode::ParentEnded, "its parent task ended") });
}

/// The release before cannot read this message. Without it, only the children's writes are held back, at dispatch.
pub(crate) fn pass_on_pause(t: &mut Transition) {
    if !t.cx.catalog.keeps_format_1 {
        tell(t, Message::Pause { paused: t.task.progress.waiting.is_paused(), version: t.task.version() });
    }
}

fn tell(t: &mut Transition, message: Message) {
    if let Some(Wait::Children { ids, .. }) = &t.task.progress.waiting.wait {
        t.change.outbox.extend(ids.iter().map(|&to| Outgoing::Message { to, message: message.clone() }));
    }
}
