//! Child tasks: spawning them within the parent's budget, and the messages that pass between the two.

use super::{Transition, intake::Birth};
use crate::{
    change::{Message, Outgoing},
    event::Happening,
    fault::Failure,
    id::TaskId,
    json,
    protocol::{ChildOutcome, ChildRequest, MAX_CHILDREN_PER_STEP, MAX_LOG_BYTES, Observation},
    task::{Brief, Origin, Reason, Status, Wait},
    time::Span,
};

const MAX_DEPTH: u32 = 5;

impl Transition<'_> {
    /// Spawns all of them or none.
    pub(super) fn spawn(&mut self, requests: &[ChildRequest], max_parallel: Option<usize>) -> Result<(), Failure> {
        let (task, count) = (&*self.task, requests.len());
        if !(1..=MAX_CHILDREN_PER_STEP).contains(&count) || max_parallel == Some(0) {
            let message =
                format!("a step spawns 1 to {MAX_CHILDREN_PER_STEP} children, with `max_parallel` of at least 1");
            return Err(Failure::new("invalid_action", message));
        }
        if task.brief.depth >= MAX_DEPTH {
            return Err(Failure::new("too_deep", format!("children may be nested {MAX_DEPTH} deep")));
        }
        let left = task.progress.budget.remaining(&task.progress.usage);
        let share = left.share(count as u64, Span::between(self.cx.now, task.deadline()));
        if share.max_steps == Some(0) {
            let message =
                format!("{count} children need a step each, and the task has {} of `max_steps` left", left.steps);
            return Err(Failure::new("budget_exhausted", message));
        }

        let is_fork = matches!(task.brief.origin, Some(Origin::Fork { .. }));
        let inherits_from = task.brief.inherits_from.or(is_fork.then_some(task.id));
        let mut children = Vec::new();
        for (index, request) in requests.iter().enumerate() {
            if !self.agent.may_spawn(&request.agent) {
                return Err(Failure::new(
                    "unknown_agent",
                    format!("`{}` is not among the agent's `spawns`", request.agent),
                ));
            }
            let brief = Brief {
                input: request.input.clone(),
                labels: task.brief.labels.clone(),
                depth: task.brief.depth + 1,
                traceparent: task.brief.traceparent.clone(),
                inherits_from,
                ..Brief::default()
            };
            let child = Birth::checked(&request.agent, &task.tenant, &task.owner, brief, self.cx);
            let mut child = child.map_err(|refusal| Failure::new(refusal.code, refusal.message))?;
            let progress = &mut child.task.progress;
            progress.budget = progress.budget.lowered_to(share);
            progress.accepts_unknown_cost = task.progress.accepts_unknown_cost;
            progress.paused_above = task.progress.is_paused() && !self.cx.catalog.keeps_format_1;
            if inherits_from.is_some() {
                progress.unconfirmed.clone_from(&task.progress.unconfirmed);
            }
            progress.wait = max_parallel.filter(|max| index >= *max).map(|_| Wait::Turn { until: task.deadline() });
            (child.task.parent, child.task.priority) = (Some(task.id), task.priority);
            children.push(child.complete(None));
        }

        let ids: Vec<_> = children.iter().map(|child| child.task.id).collect();
        let unstarted = ids[max_parallel.unwrap_or(count).min(count)..].to_vec();
        self.record(Happening::Spawned { task_ids: ids.clone() });
        self.task.progress.wait = Some(Wait::Children { ids, unstarted, ended: 0 });
        self.change.new_tasks.extend(children);
        Ok(())
    }

    pub(super) fn cancel_children(&mut self) {
        self.tell_children(Message::Cancel { reason: Reason::new("parent_ended", "its parent task ended") });
    }

    /// The release before cannot read this message. Without it, only the children's writes are held back, at dispatch.
    pub(super) fn pass_on_pause(&mut self) {
        if !self.cx.catalog.keeps_format_1 {
            self.tell_children(Message::Pause { paused: self.task.progress.is_paused(), version: self.task.version() });
        }
    }

    fn tell_children(&mut self, message: Message) {
        if let Some(Wait::Children { ids, .. }) = &self.task.progress.wait {
            self.change.outbox.extend(ids.iter().map(|&to| Outgoing::Message { to, message: message.clone() }));
        }
    }

    /// Each message must be delivered once.
    pub fn receive(&mut self, message: &Message) {
        if let Message::ChildEnded { usage, .. } | Message::SpentLate { usage } = *message {
            self.task.progress.usage.add(&usage);
            // Or cancelling a child would wipe out what its own children had spent.
            let late = self.task.parent.filter(|_| self.task.status.is_final());
            self.change.outbox.extend(late.map(|to| Outgoing::Message { to, message: Message::SpentLate { usage } }));
        }
        if self.task.status.is_final() {
            return;
        }
        let (deadline, progress) = (self.task.deadline(), &mut self.task.progress);
        match (message, &mut progress.wait) {
            (Message::Cancel { reason }, _) => self.cancel_for(reason.clone(), None),
            (&Message::Pause { paused, version }, _) if version >= progress.parent_version => {
                (progress.paused_above, progress.parent_version) = (paused && progress.ending.is_none(), version);
                self.clear_delays(|delay| delay.reason.code == "parent_paused");
                self.pass_on_pause();
            }
            (Message::Start { until }, Some(Wait::Turn { .. })) => {
                let allowed = progress.budget.wall_time().min(Span::between(self.cx.now, *until));
                (progress.wait, progress.starts_at, progress.budget.deadline) =
                    (None, Some(self.cx.now), Some(allowed));
            }
            (Message::ChildEnded { child, .. }, Some(Wait::Children { unstarted, ended, .. })) => {
                *ended += 1;
                // A child that was cancelled before its turn frees no place.
                if let Some(position) = unstarted.iter().position(|id| id == child) {
                    unstarted.remove(position);
                } else if !unstarted.is_empty() {
                    self.change.outbox.push(Outgoing::Message {
                        to: unstarted.remove(0),
                        message: Message::Start { until: deadline },
                    });
                }
            }
            _ => {}
        }
    }

    /// The children to pass to [`Self::children_ended`], once the last has ended.
    pub fn ended_children(&self) -> Option<&[TaskId]> {
        match &self.task.progress.wait {
            Some(Wait::Children { ids, ended, .. }) if *ended >= ids.len() => Some(ids),
            _ => None,
        }
    }

    /// The outcomes are in the order of spawning.
    pub fn children_ended(&mut self, outcomes: Vec<ChildOutcome>) {
        let succeeded = outcomes.iter().filter(|child| child.status == Status::Succeeded).count();
        self.record(Happening::ChildrenEnded { succeeded, other: outcomes.len() - succeeded });
        let max_bytes = MAX_LOG_BYTES / outcomes.len().max(1);
        let bounded = |child: ChildOutcome| ChildOutcome { output: json::cut_value(child.output, max_bytes), ..child };
        self.task.progress.notices.extend(outcomes.into_iter().map(bounded).map(Observation::Child));
        self.task.progress.wait = None;
    }
}
