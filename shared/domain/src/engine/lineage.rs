//! New tasks that are linked to an ended one: a fork of it, or the compensation that undoes its writes.

use super::{Transition, intake::Birth};
use crate::{
    access::{Actor, Principal},
    budget::Budget,
    call::{Call, Outcome},
    change::NewTask,
    event::Happening,
    gate::CallScope,
    history::History,
    id::TaskId,
    protocol::{Proposal, no_arguments},
    refusal::Refusal,
    task::{Brief, Origin, Undo, UndoBy},
};

impl<'a> Transition<'a> {
    /// Decides again from `step` on (the last step, unless stated). Every write already made stays made: proposing
    /// it again returns its result.
    pub fn fork(&mut self, by: &Principal, step: Option<u32>, history: &History) -> Result<TaskId, Refusal> {
        self.check_final(by)?;
        if self.task.progress.compensation.is_some() {
            let message = "the task's writes have been undone, and a fork would take them for made; submit a new task";
            return Err(Refusal::conflict("task_compensated", message));
        }
        let (task, last) = (&*self.task, self.task.step + 1);
        let step = step.unwrap_or(task.step.max(1));
        if !(1..=last).contains(&step) {
            return Err(Refusal::invalid(
                "invalid_step",
                format!("this task can be forked at a step from 1 to {last}"),
            ));
        }
        let mut fork =
            self.relative(Brief { origin: Some(Origin::Fork { task_id: task.id, step }), ..(*task.brief).clone() })?;
        let redone = history.steps.iter().find(|record| record.step == step);
        fork.task.progress.notices = redone.map_or(&task.progress.notices, |record| &record.heard).clone();
        fork.task.progress.budget = task.progress.budget;
        fork.task.step = step - 1;
        let mut fork = fork.complete(Some(by.actor_in(&self.task.tenant)));

        let copy = |call: &Call| {
            let outcome = if call.is_write() && call.happened() {
                call.outcome.as_ref().map(Outcome::reused)
            } else {
                call.outcome.clone()
            };
            Call { id: self.new_id(), sent: None, approval: None, twin: None, outcome, ..call.clone() }
        };
        let (shared, other): (Vec<_>, Vec<_>) = history.calls.iter().partition(|call| (1..step).contains(&call.step));
        let writes = other.into_iter().filter(|call| call.is_write() && call.happened());
        let inherited = writes.zip(0..).map(|(call, position)| Call { step: 0, position, ..copy(call) });
        fork.change.calls = inherited.chain(shared.into_iter().map(copy)).collect();
        fork.steps_from = Some(task.id);
        Ok(self.adopt(fork))
    }

    /// A task is compensated once: asking again gives the same task.
    pub fn compensate(&mut self, by: &Principal, history: &History) -> Result<TaskId, Refusal> {
        self.check_final(by)?;
        match self.task.progress.compensation {
            Some(existing) => Ok(existing),
            None => self.start_compensation(self.undo_list(history), Some(by.actor_in(&self.task.tenant))),
        }
    }

    pub(super) fn compensate_own_failure(&mut self, history: &History) {
        let undo = self.undo_list(history);
        if undo.is_empty() {
            return;
        }
        match self.start_compensation(undo, None) {
            Ok(task_id) => self.record(Happening::CompensationStarted { task_id }),
            Err(refusal) => {
                self.record(Happening::Feedback { error: crate::fault::Failure::new(refusal.code, refusal.message) })
            }
        }
    }

    fn start_compensation(&mut self, undo: Vec<Undo>, by: Option<Actor>) -> Result<TaskId, Refusal> {
        // Room for each write's call, and for a person to retry it a few times.
        let room = Some(100 + 10 * undo.len() as u64);
        let origin = Some(Origin::Compensation { task_id: self.task.id });
        let mut birth = self.relative(Brief { origin, undo: Some(undo), ..(*self.task.brief).clone() })?;
        birth.task.progress.budget = Budget { max_steps: room, max_tool_calls: room, ..Budget::default() };
        let id = self.adopt(birth.complete(by));
        self.task.progress.compensation = Some(id);
        Ok(id)
    }

    /// The writes that this task itself sent, last first.
    fn undo_list(&self, history: &History) -> Vec<Undo> {
        let own = history.calls.iter().rev().filter(|call| call.sent.is_some() && call.happened());
        let own = own.filter_map(|call| Some((call, call.outcome.as_ref().filter(|outcome| !outcome.deduplicated)?)));
        let undo = |(call, outcome): (&Call, &Outcome)| {
            let catalog = self.cx.catalog;
            let tool = catalog.tool(&call.tool).map(|(_, tool)| tool).or(call.admitted_tool(catalog));
            let by = tool.and_then(|tool| tool.compensate.as_ref()).map_or(UndoBy::Nobody, |compensate| {
                let scope = CallScope::new(self.task, call);
                let scope = [scope.variables(), vec![("result", &outcome.result)]].concat();
                let arguments = compensate.with.as_ref().map_or(Ok(no_arguments()), |with| with.render(&scope));
                arguments
                    .map_or_else(UndoBy::Person, |arguments| UndoBy::Call(Proposal::new(&compensate.tool, arguments)))
            });
            Undo { call_id: call.id, tool: call.tool.clone(), by }
        };
        own.map(undo).collect()
    }

    pub(super) fn check_final(&self, by: &Principal) -> Result<(), Refusal> {
        by.may_steer(&self.task.tenant, &self.task.owner)?;
        match self.task.status {
            status if status.is_final() => Ok(()),
            status => Err(Refusal::conflict("task_not_final", format!("the task is still {status}"))),
        }
    }

    /// A task of the same owner and agent version.
    fn relative(&self, brief: Brief) -> Result<Birth<'a>, Refusal> {
        let task = &*self.task;
        if task.progress.erased {
            return Err(Refusal::conflict("task_erased", "the task's payloads have been erased"));
        }
        let mut birth = Birth::new(
            (task.agent.clone(), task.agent_version, self.agent),
            &task.tenant,
            &task.owner,
            brief,
            self.cx,
        )?;
        birth.task.priority = task.priority;
        Ok(birth)
    }

    fn adopt(&mut self, new: NewTask) -> TaskId {
        let id = new.task.id;
        self.change.new_tasks.push(new);
        id
    }
}
