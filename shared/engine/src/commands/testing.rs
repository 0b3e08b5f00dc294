//! Runs one task in memory, as the store would, so that a command's tests need no database.

use std::cell::Cell;

use leasehold_base::{refusal::Refusal, time::Time};
use leasehold_definitions::{
    catalog::Catalog,
    files::{draft::Draft, source::SourceFile},
};
use uuid::Uuid;

use super::{
    submit::Submission,
    transition::{Context, LeaseAction, Transition},
};
use crate::{
    access::Principal,
    model::{
        change::Change,
        history::History,
        outbox::Outgoing,
        protocol::Decision,
        review::{Review, ReviewDecision},
        task::Task,
    },
};

pub(crate) use leasehold_base::{
    fault::{Failure, Fault},
    id::{CallId, TaskId},
    payload::Payload,
    time::Span,
};
pub(crate) use serde_json::{Value, json};

pub(crate) use super::{Command, DispatchFacts};
pub(crate) use crate::{
    model::{
        attempt::Attempt, call_state::CallState, outbox::Message, outcome::Outcome, protocol::CallStatus,
        review::ReviewKind, status::Status,
    },
    policy::work::Work,
};

const DEFINITIONS: &str = "
x-http: &http {url: 'http://shop.test/'}
x-auto: &auto {risk: R2, http: *http, approval: {auto: true}, retry: {max_attempts: 2}}
tools:
  read: {risk: R0, http: *http, retry: {max_attempts: 2}}
  auto: *auto
  idempotent: {<<: *auto, idempotent: true}
  findable: {<<: *auto, lookup: {url: 'http://shop.test/find', found: response.status == 200}}
  patient: {<<: *auto, retry: {}, lookup: {url: 'http://shop.test/find', found: response.status == 200}}
  keyed: {<<: *auto, business_key: args.order}
  undoable: {<<: *auto, compensate: {tool: auto, with: {id: '${{ result.id }}'}}}
  pay: {risk: R3, http: *http, allow: args.cents <= 500, approval: {permission: approve, expires: 1h}}
  mail: {risk: R0, http: *http, result: {untrusted: true}}
  trusting: {<<: *auto, approval: {auto: true, ignore_untrusted: [mail]}}
  tiered:
    risk: R3
    http: *http
    draws: {hard: {amount: args.cents}, soft: {amount: args.cents, key: args.to}}
    approval: {permission: approve, tiers: [{when: args.cents <= 20, approvers: 0}, {when: args.cents > 500, approvers: 2}]}
allowances: {hard: {max: 5000, window: 1d}, soft: {max: 1000, window: 1d, over: review}}
x-bot: &bot
  planner: {http: {url: 'http://bot.test/'}}
  tools: [read, auto, idempotent, findable, keyed, undoable, pay, mail, trusting, tiered]
  spawns: [bot]
  retry: {max_attempts: 2}
  max_lost_leases: 3
agents:
  bot: *bot
  patient: {<<: *bot, tools: [patient], retry: {}}
  strict: {<<: *bot, input_schema: {required: [order]}, budget: {max_steps: 2}, accept: ['size(calls) > 0']}
";

/// In order and with no randomness, so that every run is the same.
fn new_id() -> Uuid {
    thread_local!(static LAST: Cell<u128> = const { Cell::new(0) });
    LAST.set(LAST.get() + 1);
    Uuid::from_u128(LAST.get() << 16 | 1)
}

/// `ada` owns the task. Everyone else is a reviewer who may approve payments.
pub(crate) fn user(name: &str) -> Principal {
    let grants = match name {
        "ada" => json!({"roles": ["member"]}),
        _ => json!({"roles": ["member", "reviewer"], "permissions": ["approve"]}),
    };
    let (tenant, user) = ("acme".parse().unwrap(), name.parse().unwrap());
    Principal { tenant, user, grants: serde_json::from_value(grants).unwrap(), via: None, key: None }
}

pub(crate) fn voted_by(voters: &[&str]) -> DispatchFacts {
    let voters = voters.iter().map(|name| (user(name).user, user(name).grants)).collect();
    DispatchFacts { voters, ..Default::default() }
}

pub(crate) fn succeeded(result: Value) -> Attempt {
    Outcome::new(CallStatus::Succeeded, result.into()).into()
}

pub(crate) fn timed_out() -> Attempt {
    Attempt::Faulted(Fault::uncertain("timeout", "no reply"))
}

pub(crate) struct Harness {
    pub task: Task,
    pub history: History,
    /// What the last command gave to commit.
    pub change: Change,
    pub now: Time,
    catalog: Catalog,
}

impl Harness {
    pub fn new() -> Self {
        Self::submit(json!({"agent": "bot"})).unwrap()
    }

    pub fn submit(submission: Value) -> Result<Self, Refusal> {
        let (files, mut catalog) =
            ([SourceFile { name: "a.yaml".into(), text: DEFINITIONS.into() }], Catalog::default());
        for found in Draft::read(&files).and_then(Draft::check_offline).unwrap() {
            assert!(catalog.push_stored(found.kind, found.name, Some(&found.definition.unwrap().encode())).is_none());
        }
        let (ada, now) = (user("ada"), "2030-01-01T00:00:00Z".parse().unwrap());
        let cx = Context { now, catalog: &catalog, owner: &ada.grants, new_id };
        let new = serde_json::from_value::<Submission>(submission).unwrap().admit(&ada, None, cx)?;
        Ok(Self { task: new.task, history: History::default(), change: new.change, now, catalog })
    }

    /// One of the tasks that the last command started.
    pub fn started(&self, position: usize) -> Self {
        let new = self.change.new_tasks[position].clone();
        let mut history = History::default();
        history.add_calls(&new.change.calls);
        Self { task: new.task, history, change: new.change, now: self.now, catalog: self.catalog.clone() }
    }

    fn transition<R>(&mut self, lease_action: LeaseAction, apply: impl FnOnce(&mut Transition, &History) -> R) -> R {
        if lease_action != LeaseAction::Outside && self.task.status == Status::Queued {
            (self.task.status, self.task.epoch) = (Status::Running, self.task.epoch + 1);
        }
        let cx = Context { now: self.now, catalog: &self.catalog, owner: &user("ada").grants, new_id };
        let mut transition = Transition::new(&mut self.task, cx).unwrap();
        let answer = apply(&mut transition, &self.history);
        self.change = transition.finish(lease_action).unwrap_or_default();
        self.change.step.clone().into_iter().for_each(|step| self.history.add_step(step));
        self.history.add_calls(&self.task.calls);
        answer
    }

    /// As the worker, which claims the task first if it is queued.
    pub fn work(&mut self, command: Command) {
        self.transition(LeaseAction::Keep, |transition, _| transition.apply(command)).unwrap();
    }

    /// As anyone else. The error is a refusal's code. A worker that holds the task then takes note.
    pub fn ask(&mut self, command: Command) -> Result<Option<TaskId>, &'static str> {
        let answer = self.transition(LeaseAction::Outside, |transition, _| transition.apply(command));
        if self.task.status == Status::Running {
            let change = self.change.clone();
            self.work(Command::Tick);
            self.change = change;
        }
        answer.map_err(|refusal| refusal.code)
    }

    pub fn lose_lease(&mut self) {
        self.transition(LeaseAction::Evict, |transition, _| transition.apply(Command::LeaseLost)).unwrap();
    }

    pub fn wait(&mut self, span: Span) {
        self.now = self.now + span;
        self.ask(Command::Tick).unwrap();
    }

    pub fn decide(&mut self, action: Value) {
        let (step, history) = (self.task.step + 1, &self.history.clone());
        let decision = &Decision::parse(json!({"action": action}).to_string().as_bytes()).unwrap();
        self.work(Command::Decided { step, decision, history });
    }

    pub fn propose(&mut self, tool: &str, arguments: Value) -> CallId {
        self.decide(json!({"type": "call_tools", "calls": [{"tool": tool, "arguments": arguments}]}));
        self.task.calls.0[0].id
    }

    pub fn dispatch(&mut self, call: CallId, facts: &DispatchFacts) {
        self.transition(LeaseAction::Keep, |transition, history| {
            transition
                .prepare_dispatch(call)
                .map(|_| transition.apply(Command::Dispatch { call, facts, history }).unwrap())
        });
    }

    /// With the voters' rights as they were, and so much of each of its allowances used.
    pub fn dispatch_after(&mut self, call: CallId, used: [&str; 2]) {
        self.transition(LeaseAction::Keep, |transition, history| {
            let needs = transition.prepare_dispatch(call).unwrap();
            let draws = needs.draws.into_iter().zip(used).map(|(draw, used)| draw.after(used.parse().unwrap()));
            let voters: Vec<_> = needs.voters.iter().map(|voter| &**voter).collect();
            let facts = &DispatchFacts { draws: draws.collect(), ..voted_by(&voters) };
            transition.apply(Command::Dispatch { call, facts, history }).unwrap();
        });
        let shown = self.change.draws_to_show().zip(used);
        let shown: Vec<_> =
            shown.map(|((it, draw), used)| (it.id, draw.clone().after(used.parse().unwrap()))).collect();
        shown.iter().for_each(|(id, draw)| self.change.show_draw(&mut self.task, *id, draw));
    }

    /// Takes a write that needs nobody's approval to the point where its request is on its way.
    pub fn send(&mut self, tool: &str, arguments: Value) -> CallId {
        let call = self.propose(tool, arguments);
        self.dispatch(call, &DispatchFacts::default());
        assert_eq!(self.work_list(), [Work::Send(call)]);
        call
    }

    pub fn answer(&mut self, call: CallId, attempt: Attempt) {
        self.work(Command::AttemptEnded { call, attempt: &attempt });
    }

    /// The one open review, which must be of this kind.
    pub fn review(&self, kind: ReviewKind) -> &Review {
        assert_eq!(self.task.reviews.iter().map(|review| review.kind).collect::<Vec<_>>(), [kind]);
        &self.task.reviews[0]
    }

    /// Decides the one open review as it is shown. `fields` are those of the decision.
    pub fn decide_review(&mut self, by: &str, fields: Value) -> Result<(), &'static str> {
        let review = &self.task.reviews[0];
        let mut decision = json!(ReviewDecision::on(review, review.decisions[0]));
        fields.as_object().unwrap().iter().for_each(|(name, value)| decision[name] = value.clone());
        let (review, decision) = (review.id, &serde_json::from_value(decision).unwrap());
        self.ask(Command::DecideReview { by: &user(by), review, decision, state: &Payload::NULL }).map(drop)
    }

    pub fn work_list(&self) -> Vec<Work> {
        self.task.work(&self.catalog)
    }

    /// The status and the reason's code, such as `waiting: retry`.
    pub fn standing(&self) -> String {
        let reason = self.task.progress.outcome.reason.as_ref().filter(|_| self.task.status != Status::Running);
        reason.map_or(self.task.status.to_string(), |reason| format!("{}: {}", self.task.status, reason.code))
    }

    /// What the planner would be told now.
    pub fn observed(&self) -> Value {
        json!(self.task.observations())
    }

    /// Those that the last command sent to other tasks.
    pub fn messages(&self) -> Vec<(TaskId, Message)> {
        let message = |outgoing: &Outgoing| match outgoing.clone() {
            Outgoing::Message { to, message } => Some((to, message)),
            _ => None,
        };
        self.change.outbox.iter().filter_map(message).collect()
    }
}
