//! New tasks that are linked to an ended one: a fork of it, or the compensation that undoes its writes.

use serde_json::Value;

use super::{Transition, intake::Birth};
use crate::{
    access::{Actor, Principal},
    budget::Budget,
    call::{Call, Outcome},
    change::NewTask,
    definition::Kind,
    event::Happening,
    gate::CallScope,
    history::History,
    id::TaskId,
    protocol::{Proposal, no_arguments},
    refusal::Refusal,
    task::{Brief, Origin, Task, Undo, UndoBy},
    unconfirmed::Verdict,
};

/// What a fork must know of the tasks below its original.
#[derive(Default)]
pub struct Descendants {
    pub tasks: Vec<Task>,
    /// Some have been removed, so nobody knows any more what they wrote.
    pub has_gaps: bool,
    /// Their writes that happened, and those that the original inherits from a fork above it.
    pub writes: Vec<Call>,
}

impl<'a> Transition<'a> {
    /// Decides again from `step` on (the last step, unless stated). Every write already made, by the task or by a
    /// descendant, stays made: the fork and its own descendants get its result if they propose it again.
    pub fn fork(
        &mut self,
        by: &Principal,
        step: Option<u32>,
        history: &History,
        below: &Descendants,
    ) -> Result<TaskId, Refusal> {
        self.check_final(by)?;
        self.check_inheritable(below)?;
        let (task, last) = (&*self.task, self.task.step + 1);
        let step = step.unwrap_or(task.step.max(1));
        if !(1..=last).contains(&step) {
            return Err(Refusal::invalid(
                "invalid_step",
                format!("this task can be forked at a step from 1 to {last}"),
            ));
        }
        let mut fork = self.relative(Origin::Fork { task_id: task.id, step }, task.brief.undo.clone())?;
        for unconfirmed in below.tasks.iter().chain([task]).flat_map(|task| &task.progress.unconfirmed) {
            let inherited = &mut fork.task.progress.unconfirmed;
            inherited.extend((!inherited.contains(unconfirmed)).then(|| unconfirmed.clone()));
        }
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
        let writes = writes.chain(&below.writes);
        let inherited = writes.zip(0..).map(|(call, position)| Call { step: 0, position, ..copy(call) });
        fork.change.calls = inherited.chain(shared.into_iter().map(copy)).collect();
        fork.steps_from = Some(task.id);
        Ok(self.adopt(fork))
    }

    /// A fork must be able to tell, of each write in the tree, that it was made and still stands.
    fn check_inheritable(&self, below: &Descendants) -> Result<(), Refusal> {
        let is_erased = |write: &Call| write.arguments.is_null();
        if below.tasks.iter().chain([&*self.task]).any(|task| task.progress.compensation.is_some()) {
            let message = "the task's writes have been undone, and a fork would take them for made; submit a new task";
            Err(Refusal::conflict("task_compensated", message))
        } else if let Some(live) = below.tasks.iter().find(|task| !task.status.is_final()) {
            Err(Refusal::conflict("task_not_final", format!("its descendant {} is still {}", live.id, live.status)))
        } else if below.has_gaps || below.writes.iter().any(is_erased) {
            let message = "a related task has been erased or removed, so a fork could repeat its writes";
            Err(Refusal::conflict("task_erased", message))
        } else if self.cx.catalog.keeps_format_1 && !below.writes.is_empty() {
            Err(Refusal::not_finalized("a fork of a task whose children made writes"))
        } else {
            Ok(())
        }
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
        let mut birth = self.relative(Origin::Compensation { task_id: self.task.id }, Some(undo))?;
        birth.task.progress.budget = Budget { max_steps: room, max_tool_calls: room, ..Budget::default() };
        let id = self.adopt(birth.complete(by));
        self.task.progress.compensation = Some(id);
        Ok(id)
    }

    /// The writes that this task itself sent and that happened, or may have, last first.
    fn undo_list(&self, history: &History) -> Vec<Undo> {
        let undo = |call: &Call| {
            let outcome = call.outcome.as_ref().filter(|outcome| call.sent.is_some() && !outcome.deduplicated)?;
            let result = match outcome.unconfirmed.then(|| verdict_on(call, history)) {
                None => Some(outcome.status.happened().then_some(&outcome.result)?),
                Some(Some(Verdict::Happened(result))) => Some(result),
                Some(Some(Verdict::DidNotHappen)) => return None,
                Some(Some(Verdict::SendAgain) | None) => None,
            };
            let (by, unconfirmed) = (self.undo_by(call, result), result.is_none());
            Some(Undo { call_id: call.id, tool: call.tool.clone(), by, unconfirmed })
        };
        history.calls.iter().rev().filter_map(undo).collect()
    }

    /// There is no result if nobody knows whether the write happened.
    fn undo_by(&self, call: &Call, result: Option<&Value>) -> UndoBy {
        let catalog = self.cx.catalog;
        if let Some(unreadable) = catalog.unreadable(Kind::Tool, &call.tool, None) {
            return UndoBy::Person(unreadable.to_string());
        }
        let tool = catalog.tool(&call.tool).map(|(_, tool)| tool).or(call.admitted_tool(catalog));
        let Some(compensate) = tool.and_then(|tool| tool.compensate.as_ref()) else { return UndoBy::Nobody };
        let Some(result) = result else {
            return UndoBy::Person("it is unconfirmed: it failed, but may have happened all the same".into());
        };
        let scope = CallScope::new(self.task, call);
        let scope = [scope.variables(), vec![("result", result)]].concat();
        let arguments = compensate.with.as_ref().map_or(Ok(no_arguments()), |with| with.render(&scope));
        arguments.map_or_else(UndoBy::Person, |arguments| UndoBy::Call(Proposal::new(&compensate.tool, arguments)))
    }

    pub(super) fn check_final(&self, by: &Principal) -> Result<(), Refusal> {
        by.may_steer(&self.task.tenant, &self.task.owner)?;
        match self.task.status {
            status if status.is_final() => Ok(()),
            status => Err(Refusal::conflict("task_not_final", format!("the task is still {status}"))),
        }
    }

    /// A task of the same owner and agent version.
    fn relative(&self, origin: Origin, undo: Option<Vec<Undo>>) -> Result<Birth<'a>, Refusal> {
        let task = &*self.task;
        if let Some(unreadable) = task.unreadable(self.cx.catalog) {
            return Err(Refusal::conflict("definition_unreadable", unreadable.to_string()));
        }
        let brief = Brief { origin: Some(origin), undo, inherits_from: None, ..(*task.brief).clone() };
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

/// What a person last said of an unconfirmed write. "It happened", said of several tries at once, is said of the last.
fn verdict_on<'a>(call: &Call, history: &'a History) -> Option<&'a Verdict> {
    history.calls.iter().rev().find_map(|later| {
        let position = later.precedents.iter().position(|it| it.earlier.write.call_id == call.id)?;
        let verdict = later.precedents[position].verdict.as_ref()?;
        (*verdict == Verdict::DidNotHappen || position + 1 == later.precedents.len()).then_some(verdict)
    })
}
