//! Every change of a task, as a pure function. The API, the worker and the reaper all come through here.
//!
//! A caller makes a [`Transition`], applies [`Command`]s to it, and ends with [`Transition::finish`], which works out
//! everything that follows and returns what to commit. Each command has a file here, with its handler and its tests.

mod app_away;
mod attempt_ended;
mod call_gateway;
mod called_back;
mod cancel;
mod children_ended;
mod compensate;
mod decide_review;
mod decided;
mod dispatch;
mod erase;
mod explain;
mod fork;
mod late_reply;
mod lease_lost;
mod lifecycle;
mod looked_up;
mod message;
pub mod offers;
mod planner_failed;
mod postpone;
mod receive;
mod set_paused;
mod signal;
mod slot_freed;
mod submit;
#[cfg(test)]
mod testing;
mod throttled;
mod transition;
mod unavailable;

use leasehold_base::{
    effort,
    fault::Fault,
    id::{CallId, Name, ReviewId, Tag, TaskId},
    payload::Payload,
    refusal::Refusal,
    time::Span,
};
use leasehold_definitions::destination::Line;
use serde_json::Value;

use crate::{
    access::Principal,
    model::{
        attempt::{Attempt, CallbackTicket, Finding, LateReply},
        change::Change,
        history::History,
        outbox::Message,
        outcome::Outcome,
        progress::Wait,
        protocol::{ChildOutcome, Decision, Spent},
        reason::Delay,
        review::{Review, ReviewDecision},
        thread::Said,
    },
};

pub use self::{
    call_gateway::{GatewayCall, OpenGateway, wraps_input},
    compensate::EarlierCompensation,
    dispatch::{DispatchFacts, DispatchNeeds},
    explain::{Explanation, TrialCall, Verdict},
    fork::{Descendants, ForkRequest},
    message::NewTurn,
    submit::{MAX_LABELS, Submission, scheduled_task, shadow_of},
    transition::{Context, LeaseAction, Transition},
};

/// Something that has happened to a task, or that someone asks of it, with the stored facts that its handler needs.
#[derive(Clone, Copy)]
pub enum Command<'a> {
    /// Nothing but time has passed.
    Tick,

    // From the worker that holds the lease.
    Decided {
        step: u32,
        decision: &'a Decision,
        history: &'a History,
    },
    PlannerFailed {
        step: u32,
        fault: &'a Fault,
        usage: Option<Spent>,
    },
    /// Follows [`Transition::prepare_dispatch`].
    Dispatch {
        call: CallId,
        facts: &'a DispatchFacts,
        history: &'a History,
    },
    AttemptEnded {
        call: CallId,
        attempt: &'a Attempt,
    },
    LookedUp {
        call: CallId,
        finding: &'a Finding,
    },
    Throttled {
        call: Option<CallId>,
        delay: &'a Delay,
    },

    Unavailable {
        call: Option<CallId>,
        line: &'a Line,
    },

    // From a worker that has lost the lease.
    LateReply {
        reply: &'a LateReply,
    },

    // From a tool.
    CalledBack {
        ticket: &'a CallbackTicket,
        outcome: &'a Outcome,
    },

    // From a person.
    DecideReview {
        by: &'a Principal,
        review: ReviewId,
        decision: &'a ReviewDecision,
        state: &'a Payload,
    },
    Postpone {
        within: Span,
    },
    Cancel {
        by: &'a Principal,
    },
    SetPaused {
        by: &'a Principal,
        paused: bool,
    },
    /// `is_repeat` says that an earlier signal of this task had the same key.
    Signal {
        by: &'a Principal,
        name: &'a Name,
        payload: &'a Value,
        key: Option<&'a Tag>,
        is_repeat: bool,
    },
    Message {
        by: &'a Principal,
        said: &'a Said,
    },
    MakeWay {
        by: &'a Principal,
        next: Option<TaskId>,
        interrupts: bool,
    },
    Fork {
        by: &'a Principal,
        request: ForkRequest,
        history: &'a History,
        below: &'a Descendants,
    },
    Compensate {
        by: &'a Principal,
        again: Option<&'a EarlierCompensation>,
        history: &'a History,
    },
    Erase {
        by: &'a Principal,
        has_live_parent: bool,
        history: &'a History,
        reviews: &'a [Review],
    },

    // From the reaper, or from another task.
    LeaseLost,
    SlotFreed,
    AppAway {
        app: &'a Name,
    },
    Receive {
        message: &'a Message,
    },
    /// Follows [`Transition::ended_children`].
    ChildrenEnded {
        outcomes: &'a [ChildOutcome],
    },
}

impl Transition<'_> {
    /// Gives the task that a fork or a compensation is. Only a person's command can be refused.
    pub fn apply(&mut self, command: Command) -> Result<Option<TaskId>, Refusal> {
        effort::as_one_step(|| self.handle(command))
    }

    fn handle(&mut self, command: Command) -> Result<Option<TaskId>, Refusal> {
        match command {
            Command::Tick => {}
            Command::Decided { step, decision, history } => decided::handle(self, step, decision, history),
            Command::PlannerFailed { step, fault, usage } => planner_failed::handle(self, step, fault, usage),
            Command::Dispatch { call, facts, history } => dispatch::handle(self, call, facts, history),
            Command::AttemptEnded { call, attempt } => attempt_ended::handle(self, call, attempt),
            Command::LookedUp { call, finding } => looked_up::handle(self, call, finding),
            Command::Throttled { call, delay } => throttled::handle(self, call, delay),
            Command::Unavailable { call, line } => unavailable::handle(self, call, line),
            Command::LateReply { reply } => late_reply::handle(self, reply),
            Command::CalledBack { ticket, outcome } => called_back::handle(self, ticket, outcome),
            Command::DecideReview { by, review, decision, state } => {
                decide_review::handle(self, by, review, decision, state)?
            }
            Command::Postpone { within } => postpone::handle(self, within),
            Command::Cancel { by } => cancel::handle(self, by)?,
            Command::SetPaused { by, paused } => set_paused::handle(self, by, paused)?,
            Command::Signal { by, name, payload, key, is_repeat } => {
                signal::handle(self, by, name, payload, key, is_repeat)?
            }
            Command::Message { by, said } => message::handle(self, by, said)?,
            Command::MakeWay { by, next, interrupts } => message::make_way(self, by, next, interrupts),
            Command::Fork { by, request, history, below } => {
                return fork::handle(self, by, request, history, below).map(Some);
            }
            Command::Compensate { by, history, again } => {
                return compensate::handle(self, by, history, again).map(Some);
            }
            Command::Erase { by, has_live_parent, history, reviews } => {
                erase::handle(self, by, has_live_parent, history, reviews)?
            }
            Command::LeaseLost => lease_lost::handle(self),
            Command::AppAway { app } => app_away::handle(self, app),
            Command::SlotFreed => slot_freed::handle(self),
            Command::Receive { message } => receive::handle(self, message),
            Command::ChildrenEnded { outcomes } => children_ended::handle(self, outcomes),
        }
        Ok(None)
    }

    /// What to read for [`Command::Dispatch`], if the write is still to be sent.
    pub fn prepare_dispatch(&mut self, call: CallId) -> Option<DispatchNeeds> {
        dispatch::prepare(self, call)
    }

    /// The tasks to read for [`Command::ChildrenEnded`], once the last has ended.
    pub fn ended_children(&self) -> Option<&[TaskId]> {
        match &self.task.progress.waiting.wait {
            Some(Wait::Children { ids, ended, .. }) if *ended >= ids.len() => Some(ids),
            _ => None,
        }
    }

    /// Gives what to commit, or nothing if the task is as it was.
    pub fn finish(mut self, lease_action: LeaseAction) -> Option<Change> {
        effort::as_one_step(|| lifecycle::finish::finish(&mut self, lease_action))
    }
}
