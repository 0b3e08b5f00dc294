//! Seeded random histories of one task, played on the real store and on the pure rules alone. The two must agree after
//! every move, whichever way the store commits it, and every history must be able to end.

use std::collections::BTreeSet;

use leasehold_base::{
    fault::{Failure, Fault},
    id::CallId,
    payload::Payload,
};
use leasehold_engine::{
    access::Principal,
    commands::{Command, Context, DispatchFacts, LeaseAction, Submission, Transition},
    model::{
        attempt::{Attempt, Finding},
        history::{Detail, History},
        outcome::Outcome,
        protocol::{CallStatus, Decision},
        review::{DecisionKind, Review, ReviewDecision, ReviewKind},
        status::Status,
        task::Task,
    },
    policy::work::Work,
};
use leasehold_store::{Authenticated, Checkpointed, Lease};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use sqlx::PgConnection;

use crate::support::*;

/// Nothing here sets a short timer, so that neither side depends on when it is asked.
const DEFINITIONS: &str = "
tools:
  read: {risk: R0, http: {url: WORLD/read}, retry: &once {max_attempts: 1}}
  auto: {risk: R2, http: {url: WORLD/auto}, approval: {auto: true}, retry: *once}
  findable: {risk: R2, http: {url: WORLD/it}, retry: *once, lookup: {url: WORLD/find, found: 'true'}}
  pay: {risk: R3, http: {url: WORLD/pay}, approval: {permission: approve}, retry: *once}
  wipe: {risk: R4}
agents:
  random:
    {planner: {http: {url: WORLD/script}}, tools: [read, auto, findable, pay, wipe], retry: *once, max_lost_leases: 2,
     budget: {max_steps: 6}}
";
const HISTORIES: u64 = 60;
const MOVES: usize = 60;

/// The task as the rules alone have it.
struct Model {
    task: Task,
    history: History,
    events: Vec<&'static str>,
}

impl Model {
    fn apply<T>(
        &mut self,
        cx: Context,
        lease_action: LeaseAction,
        input: impl FnOnce(&mut Transition, &History) -> T,
    ) -> T {
        self.history.add_calls(&self.task.calls);
        let mut transition = Transition::new(&mut self.task, cx).unwrap();
        let answer = input(&mut transition, &self.history);
        if let Some(change) = transition.finish(lease_action) {
            self.events.extend(change.events.iter().map(|event| event.kind()));
            change.step.into_iter().for_each(|step| self.history.add_step(step));
        }
        answer
    }

    fn state(&self) -> String {
        let Task { status, step, epoch, last_try, calls, reviews, signals, .. } = &self.task;
        let calls: Vec<_> = calls.iter().map(|call| call.state().as_str()).collect();
        let reviews: Vec<_> = reviews.iter().map(|review| review.kind.as_str()).collect();
        let (calls, reviews, events) = (calls.join(","), reviews.join(","), self.events.join(","));
        format!("{status} {step} {epoch} {last_try} [{calls}] [{reviews}] {} [{events}]", signals.len())
    }
}

const STORED_STATE: &str = "SELECT format('%s %s %s %s [%s] [%s] %s [%s]', status, step, epoch, last_try::text,
    (SELECT string_agg(state, ',' ORDER BY position) FROM calls WHERE task_id = t.id AND step = t.step),
    (SELECT string_agg(kind, ',' ORDER BY id) FROM reviews WHERE task_id = t.id AND status = 'open'),
    (SELECT count(body) FROM signals WHERE task_id = t.id),
    (SELECT string_agg(type, ',' ORDER BY seq) FROM events WHERE task_id = t.id)) FROM tasks t WHERE id = $1";

struct Game<'a> {
    rig: &'a Rig,
    db: &'a mut PgConnection,
    owner: &'a Authenticated,
    reviewer: &'a Principal,
    rng: StdRng,
    model: Model,
    lease: Option<Lease>,
    evicted: Vec<Lease>,
}

/// What a worker has to report. The two sides have their own ids, so a call is named apart.
enum Report {
    Decided(u32, Box<Decision>),
    PlannerFailed(u32, Fault),
    Attempted(Attempt),
    LookedUp(Finding),
    Nothing,
}

impl Report {
    fn command<'a>(&'a self, call: Option<CallId>, history: &'a History) -> Command<'a> {
        match self {
            Self::Decided(step, decision) => Command::Decided { step: *step, decision, history },
            Self::PlannerFailed(step, fault) => Command::PlannerFailed { step: *step, fault, usage: None },
            Self::Attempted(attempt) => Command::AttemptEnded { call: call.unwrap(), attempt },
            Self::LookedUp(finding) => Command::LookedUp { call: call.unwrap(), finding },
            Self::Nothing => Command::Tick,
        }
    }
}

impl Game<'_> {
    fn decision(&mut self) -> Decision {
        let mut proposal = || {
            let tool = ["read", "auto", "auto", "findable", "pay", "wipe", "unknown"].choose(&mut self.rng).unwrap();
            (*tool, json!({"n": self.rng.random_range(0..3)}))
        };
        let [first, second, third] = [proposal(), proposal(), proposal()];
        let actions = [
            calls([first.clone()]),
            calls([first.clone(), second.clone()]),
            calls([first, second, third]),
            json!({"type": "continue"}),
            json!({"type": "wait_signal", "name": "go"}),
            json!({"type": "ask_user", "question": "Which?"}),
        ];
        let action = actions.choose(&mut self.rng).unwrap();
        Decision::parse(json!({"action": action}).to_string().as_bytes()).unwrap()
    }

    fn attempt(&mut self) -> Attempt {
        let no = Outcome::failed(Failure::new("no", ""), Payload::of(&"no"));
        match self.rng.random_range(0..8) {
            6 => Outcome { unconfirmed: true, ..no }.into(),
            7 => Attempt::Unauthorized(no.into()),
            0 => no.into(),
            1 => Attempt::Faulted(Fault::not_sent("unreachable", "")),
            2 | 3 => Attempt::Faulted(Fault::uncertain("timeout", "")),
            _ => Outcome::new(CallStatus::Succeeded, Payload::of(&1)).into(),
        }
    }

    /// The worker acts on what it last read, which a change from outside may have overtaken.
    async fn work(&mut self) {
        let mut lease = match self.lease.take() {
            Some(lease) => lease,
            None => return self.claim().await,
        };
        let (seen, cx) = (lease.snapshot().clone(), self.owner.context());
        let work = seen.task.work(&seen.catalog).choose(&mut self.rng).copied().filter(|_| self.rng.random_bool(0.85));
        let call = work.and_then(Work::call);
        let modelled_call =
            seen.task.calls.iter().position(|it| Some(it.id) == call).map(|at| self.model.task.calls.0[at].id);
        let lease_action =
            *[LeaseAction::Keep, LeaseAction::Keep, LeaseAction::Keep, LeaseAction::Keep, LeaseAction::UntilNextStep]
                .choose(&mut self.rng)
                .unwrap();
        let history = lease.history(Detail::Writes).await.unwrap();
        let outcome = if let Some(Work::Dispatch(call)) = work {
            let facts = DispatchFacts {
                voters: vec![(self.reviewer.user.clone(), self.reviewer.grants.clone())],
                ..Default::default()
            };
            self.model.apply(cx, LeaseAction::Keep, |task, history| {
                let call = modelled_call.unwrap();
                task.prepare_dispatch(call)
                    .map(|_| task.apply(Command::Dispatch { call, facts: &facts, history }).unwrap())
            });
            lease.dispatch(LeaseAction::Keep, call, &history).await
        } else {
            let (report, lease_action) = match work {
                Some(Work::AskPlanner(step)) if self.rng.random_bool(0.1) => {
                    (Report::PlannerFailed(step, Fault::uncertain("timeout", "")), lease_action)
                }
                Some(Work::AskPlanner(step)) => (Report::Decided(step, self.decision().into()), lease_action),
                Some(Work::Lookup(_)) => (Report::LookedUp(Finding::Found(json!(1))), lease_action),
                Some(_) => (Report::Attempted(self.attempt()), lease_action),
                None => {
                    lease.mark_stale();
                    (Report::Nothing, if self.rng.random_bool(0.3) { LeaseAction::Release } else { lease_action })
                }
            };
            self.model
                .apply(cx, lease_action, |task, history| task.apply(report.command(modelled_call, history)).unwrap());
            lease.checkpoint(lease_action, report.command(call, &history)).await
        };
        assert_eq!(outcome.unwrap(), Checkpointed::Saved);
        self.lease = Some(lease).filter(Lease::is_held);
    }

    /// The claim's statement repeats these rules.
    async fn claim(&mut self) {
        self.lease = self.rig.claim(1).await.pop();
        let task = &mut self.model.task;
        assert_eq!(self.lease.is_some(), task.status == Status::Queued);
        let Some(lease) = &mut self.lease else { return };
        (task.status, task.epoch, task.last_event) = (Status::Running, task.epoch + 1, task.last_event + 1);
        self.model.events.push("task.claimed");
        self.model.apply(self.owner.context(), LeaseAction::Keep, |_, _| {});
        assert_eq!(lease.checkpoint(LeaseAction::Keep, Command::Tick).await.unwrap(), Checkpointed::Saved);
        self.lease.take_if(|lease| !lease.is_held());
    }

    async fn evict(&mut self) {
        let Some(lease) = self.lease.take() else { return };
        sqlx::raw_sql("UPDATE tasks SET lease_expires_at = now() WHERE status = 'running'")
            .execute(&mut *self.db)
            .await
            .unwrap();
        assert_eq!(self.rig.store.reap_leases().await.unwrap(), 1);
        self.model.apply(self.owner.context(), LeaseAction::Evict, |task, _| task.apply(Command::LeaseLost).unwrap());
        self.evicted.push(lease);
    }

    /// The model is told nothing, since nothing may change.
    async fn haunt(&mut self) {
        let Some(mut lease) = self.evicted.pop() else { return };
        let outcome = lease.checkpoint(LeaseAction::Release, Command::Tick).await.unwrap();
        assert_eq!(outcome, Checkpointed::LeaseLost);
    }

    async fn decide(&mut self, is_winding_up: bool) {
        let open = "SELECT body FROM reviews WHERE task_id = $1 AND status = 'open' ORDER BY id";
        let stored: Vec<String> =
            sqlx::query_scalar(open).bind(self.model.task.id.0).fetch_all(&mut *self.db).await.unwrap();
        let pairs: Vec<_> = stored.iter().zip(self.model.task.reviews.clone()).collect();
        let Some((stored, modelled)) = pairs.choose(&mut self.rng) else { return };
        let stored: Review = serde_json::from_str(stored).unwrap();
        let decision_kind = match stored.kind {
            ReviewKind::UnknownOutcome if is_winding_up => DecisionKind::ConfirmFailed,
            ReviewKind::Approval if self.rng.random_bool(0.6) => DecisionKind::Approve,
            ReviewKind::DeadLetter if self.rng.random_bool(0.8) => DecisionKind::Retry,
            _ => *stored.decisions.choose(&mut self.rng).unwrap(),
        };
        let decision_on = |review| ReviewDecision {
            answer: Some(json!(1)),
            arguments: (decision_kind == DecisionKind::Revise).then(|| json!({"n": 7})),
            ..ReviewDecision::on(review, decision_kind)
        };
        let by = self.reviewer;
        let expected = self.model.apply(self.owner.context(), LeaseAction::Outside, |task, _| {
            task.apply(Command::DecideReview {
                by,
                review: modelled.id,
                decision: &decision_on(modelled),
                state: &Payload::NULL,
            })
        });
        let decided = self.rig.store.decide(by, stored.id, &decision_on(&stored)).await.unwrap();
        assert_eq!(decided.err().map(|refusal| refusal.code), expected.err().map(|refusal| refusal.code));
    }

    async fn steer(&mut self, action: &str) {
        let (store, by, id, go) = (&self.rig.store, &self.owner.principal, self.model.task.id, &"go".parse().unwrap());
        let expected = self.model.apply(self.owner.context(), LeaseAction::Outside, |task, _| match action {
            "cancel" => task.apply(Command::Cancel { by }),
            "signal" => {
                task.apply(Command::Signal { by, name: go, payload: &Value::Null, key: None, is_repeat: false })
            }
            _ => task.apply(Command::SetPaused { by, paused: action == "pause" }),
        });
        let steered = match action {
            "cancel" => store.cancel(by, id).await,
            "signal" => store.signal(by, id, go, &Value::Null, None).await,
            _ => store.set_paused(by, id, action == "pause").await,
        };
        assert_eq!(steered.unwrap().err().map(|refusal| refusal.code), expected.err().map(|refusal| refusal.code));
    }

    async fn compare(&mut self, seed: u64) {
        let stored: String =
            sqlx::query_scalar(STORED_STATE).bind(self.model.task.id.0).fetch_one(&mut *self.db).await.unwrap();
        assert_eq!(stored, self.model.state(), "seed {seed}");
    }

    async fn play(&mut self, seed: u64) {
        for _ in 0..MOVES {
            match self.rng.random_range(0..100) {
                0 => self.steer("cancel").await,
                1..3 => self.steer("pause").await,
                3..9 => self.steer("resume").await,
                9..15 => self.steer("signal").await,
                15..22 => self.evict().await,
                22..26 => self.haunt().await,
                26..46 => self.decide(false).await,
                _ => self.work().await,
            }
            self.compare(seed).await;
        }
        self.steer("cancel").await;
        for _ in 0..MOVES {
            if self.model.task.status.is_final() {
                return self.compare(seed).await;
            }
            self.decide(true).await;
            self.work().await;
            self.compare(seed).await;
        }
        panic!("seed {seed} never ends: {}", self.model.state());
    }
}

#[tokio::test]
async fn the_store_and_the_rules_agree_on_random_histories() {
    let rig = Rig::new(DEFINITIONS).await;
    let sign_in = async |user: &User| rig.store.authenticate(&user.key).await.unwrap().unwrap();
    let (owner, reviewer, mut db) = (&sign_in(&rig.ada).await, &sign_in(&rig.rex).await.principal, rig.connect().await);
    let mut seen = BTreeSet::new();
    for seed in 0..HISTORIES {
        let submission: Submission = serde_json::from_value(json!({"agent": "random", "input": {}})).unwrap();
        let new = submission.admit(&owner.principal, None, owner.context()).unwrap();
        let events = new.change.events.iter().map(|event| event.kind()).collect();
        let model = Model { task: new.task.clone(), history: History::default(), events };
        rig.store.submit(owner, vec![new], None).await.unwrap().unwrap();
        let rng = StdRng::seed_from_u64(seed);
        let mut game = Game { rig: &rig, db: &mut db, owner, reviewer, rng, model, lease: None, evicted: Vec::new() };
        game.play(seed).await;
        seen.extend(game.model.events);
    }
    let hard_cases = [
        "call.dispatched",
        "call.uncertain",
        "call.looked_up",
        "lease.lost",
        "task.released",
        "task.failed",
        "call.attempt_failed",
    ];
    assert!(hard_cases.iter().all(|kind| seen.contains(kind)), "the histories are too tame: {seen:?}");
    rig.check().await;
}
