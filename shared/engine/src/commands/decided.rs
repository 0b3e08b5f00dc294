//! The planner has decided a step.

use leasehold_base::{
    fault::{self, Failure},
    payload::Payload,
    schema::Schema,
    time::{self, Time},
};
use leasehold_definitions::definition::Kind;
use serde_json::Value;

use super::{
    lifecycle::{
        acceptance, admission, children, compensation, ending,
        reviews::{self, Topic},
        talk,
    },
    transition::Transition,
};
use crate::{
    model::{
        event::TaskEvent,
        history::{History, StepRecord},
        progress::{Retries, Wait},
        protocol::{Action, Decision, MAX_CALLS_PER_STEP, Observation, PlanStatus, Proposal},
        reason::{Reason, ReasonCode},
        stall::Stall,
        status::Status,
    },
    policy::work::Work,
};

/// `history` must be up to date, and have the detail that `policy::detail::to_take` asks for.
pub(super) fn handle(t: &mut Transition, step: u32, decision: &Decision, history: &History) {
    if step != t.task.step + 1 {
        return;
    }
    decision.usage.into_iter().for_each(|spent| t.spend(spent.into()));
    if t.task.progress.outcome.ending.is_some() {
        return;
    }
    if decision.steers_heard != t.task.progress.talk.steers {
        return t.record(TaskEvent::StepDropped { step });
    }
    // A fixed flow cannot go in circles, nor do better at a second try.
    let is_fixed = t.task.spec.undo.is_some() || t.agent.planner.is_fixed();
    let too_large = decision.check_size(history.log_bytes()).err().map(|reason| match is_fixed {
        true => Decision::new(Action::Fail { reason, compensate: false }),
        false => Decision::new(Action::invalid("too_large", reason)),
    });
    let Decision { action, state, log_append, log_from, summary, shortened, .. } =
        too_large.as_ref().unwrap_or(decision);

    let progress = &mut t.task.progress;
    progress.retries = Retries::default();
    progress.spending.usage.steps += 1;
    let (log, observations) =
        (log_append.iter().flatten().map(Payload::of).collect(), std::mem::take(&mut progress.notices));
    let (state, log_from) = (state.as_ref().map(Payload::of), log_from.unwrap_or(0));
    // Nor can it hear a message, so its writes stay withdrawn to its end.
    let messages = if is_fixed { Vec::new() } else { std::mem::take(&mut progress.talk.unheard) };
    t.change.step =
        Some(StepRecord { step, state, log, log_from, observations, messages, prompt: decision.prompt.clone() });
    t.task.step = step;
    t.task.calls.0.clear();
    shortened.iter().for_each(|&results| t.record(TaskEvent::ContextShortened { results }));
    if t.task.progress.build != decision.build {
        t.task.progress.build.clone_from(&decision.build);
        t.record(TaskEvent::BuildChanged { build: decision.build.clone() });
    }
    t.task.queue = t.task.queue_for(Work::AskPlanner(step), t.agent, t.cx.catalog);
    let summary = summary.as_deref().map(fault::bounded);
    t.record(TaskEvent::Decided {
        step,
        action: action.into(),
        summary,
        usage: decision.usage,
        first_token: decision.first_token,
        model: decision.model.clone(),
    });

    if let Some((through_turn, summary)) = decision.thread_summary.clone() {
        t.record(TaskEvent::ThreadSummarized { through_turn, summary });
    }
    talk::say(t, &decision.said.clone().filter(|_| too_large.is_none()).into());
    let taken = take(t, action, history);
    admission::refuse_foreign_files(t, &decision.foreign_files);
    if let Err(error) = taken.clone() {
        t.record(TaskEvent::Feedback { error: error.clone() });
        t.task.progress.notices.push(Observation::Feedback { error });
    }
    let progress = &mut t.task.progress;
    progress.spending.unassessed = !is_fixed && (taken.is_err() || matches!(action, Action::CallTools { .. }));
    // A planner that waits between its tries is polling, not going in circles.
    if progress.waiting.wait.is_some() || matches!((action, taken), (Action::AskUser { .. }, Ok(()))) {
        progress.spending.stall = Stall::default();
    }
}

fn take(t: &mut Transition, action: &Action, history: &History) -> Result<(), Failure> {
    let invalid = |message: &str| Failure::new("invalid_action", message);
    let now = t.cx.now;
    check_planned(t, action, history)?;
    match action {
        Action::Continue => {}
        Action::CallTools { calls } if (1..=MAX_CALLS_PER_STEP).contains(&calls.len()) => {
            admission::propose(t, calls, history)
        }
        Action::CallTools { .. } => return Err(invalid(&format!("a step makes 1 to {MAX_CALLS_PER_STEP} calls"))),
        Action::AskUser { question, schema } => {
            schema.clone().map(Schema::try_from).transpose().map_err(|message| invalid(&message))?;
            if t.task.spec.turn().is_some() {
                talk::ask(t, question, schema.clone());
                return Ok(());
            }
            let topic = Topic::Question { question: question.clone(), schema: schema.clone() };
            reviews::open(t, topic, Reason::new(ReasonCode::Question, question));
        }
        Action::Plan { steps } => take_plan(t, steps),
        Action::Sleep { duration, until } => {
            let until: Time = match (duration, until) {
                (Some(duration), None) => now + *duration,
                (None, Some(until)) if time::is_plausible(*until) => *until,
                _ => {
                    return Err(invalid(&format!(
                        "`sleep` takes either `duration`, or `until` with {}",
                        time::PLAUSIBLE
                    )));
                }
            };
            t.task.progress.waiting.wait = Some(Wait::Sleep { until });
        }
        Action::WaitSignal { name, timeout } => {
            t.task.progress.waiting.wait =
                Some(Wait::Signal { name: name.clone(), until: timeout.map(|timeout| now + timeout) });
        }
        Action::Spawn { .. } if !t.task.progress.talk.unheard.is_empty() => return Err(talk::withdrawn()),
        Action::Spawn { children, max_parallel } => children::spawn(t, children, *max_parallel)?,
        Action::Finish { output } => acceptance::finish(t, output, history)?,
        Action::Handoff { reason } => {
            reviews::open(t, Topic::Handoff, Reason::new(ReasonCode::Handoff, reason));
        }
        Action::Refuse { reason } => {
            talk::say(t, &reason.as_str().into());
            ending::end(t, Status::Refused, Some(Reason::new(ReasonCode::Refused, reason)));
        }
        Action::Fail { reason, compensate } => {
            if *compensate {
                compensation::after_own_failure(t, history);
            }
            ending::end(t, Status::Failed, Some(Reason::new(ReasonCode::Failed, reason)));
        }
        Action::Escalate { reason } => {
            let reason = Reason::new(ReasonCode::CompensationFailed, reason);
            reviews::open(t, Topic::Compensation, reason);
        }
        Action::Invalid { error } => return Err(error.clone()),
    }
    Ok(())
}

/// Under `review_plans` a planner may look around, but changes nothing unless its latest plan was approved.
fn check_planned(t: &Transition, action: &Action, history: &History) -> Result<(), Failure> {
    let is_write = |call: &Proposal| match t.cx.catalog.tool(&call.tool) {
        Some((_, tool)) => tool.risk.is_write(),
        None => t.cx.catalog.unreadable(Kind::Tool, &call.tool, None).is_some(),
    };
    let acts = || match action {
        Action::CallTools { calls } => calls.iter().any(is_write),
        other => matches!(other, Action::Spawn { .. }),
    };
    let observations = history.steps.iter().chain(&t.change.step).flat_map(|step| &step.observations);
    let mut statuses =
        observations.filter_map(|it| if let Observation::Plan { status, .. } = it { Some(*status) } else { None });
    if !t.agent.review_plans
        || t.task.spec.undo.is_some()
        || !acts()
        || statuses.next_back() == Some(PlanStatus::Approved)
    {
        return Ok(());
    }
    Err(Failure::new("plan_not_approved", "a write or a child task needs an approved `plan` first"))
}

fn take_plan(t: &mut Transition, steps: &[Value]) {
    t.task.progress.spending.plans += 1;
    t.record(TaskEvent::PlanProposed { steps: steps.into() });
    if t.agent.review_plans {
        reviews::open(t, Topic::Plan { steps: steps.into() }, Reason::new(ReasonCode::Plan, "the plan needs approval"));
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        commands::testing::*,
        model::{
            history::History,
            protocol::{Action, Decision},
        },
    };

    #[test]
    fn a_read_starts_at_once_and_a_payment_waits_for_a_person() {
        let mut h = Harness::new();
        let read = h.propose("read", json!({}));
        assert_eq!(h.work_list(), [Work::Read(read)]);
        h.answer(read, succeeded(json!(1)));
        h.propose("pay", json!({"cents": 5}));
        assert_eq!((h.standing(), h.work_list()), ("in_review: approval".into(), Vec::new()));
    }

    #[test]
    fn what_the_gate_refuses_is_told_to_the_planner() {
        let mut h = Harness::new();
        for (tool, arguments, code) in
            [("pay", json!({"cents": 501}), "not_allowed"), ("wipe", json!({}), "unknown_tool")]
        {
            h.propose(tool, arguments);
            assert_eq!(h.observed()[0]["error"]["code"], code);
        }
        h.decide(json!({"type": "dance"}));
        assert_eq!(
            (&h.observed()[0]["error"]["code"], h.work_list()),
            (&json!("invalid_action"), vec![Work::AskPlanner(4)])
        );
    }

    #[test]
    fn a_write_that_is_proposed_again_gets_its_first_result_however_it_is_spelled() {
        let mut h = Harness::new();
        let first = h.send("auto", json!({"a": 7, "b": 1}));
        h.answer(first, succeeded(json!("receipt")));
        h.propose("auto", json!({"b": 1, "a": 7.0}));
        assert_eq!(json!([h.observed()[0]["result"], h.observed()[0]["deduplicated"]]), json!(["receipt", true]));
        assert_eq!(h.work_list(), [Work::AskPlanner(3)]);
    }

    #[test]
    fn a_finish_is_judged_by_the_record_and_no_step_starts_past_the_budget() {
        let mut h = Harness::submit(json!({"agent": "strict", "input": {"order": 7}})).unwrap();
        h.decide(json!({"type": "finish"}));
        assert_eq!(h.observed()[0]["error"]["code"], "not_accepted");
        let read = h.propose("read", json!({}));
        h.answer(read, succeeded(json!(1)));
        assert_eq!(h.standing(), "in_review: max_steps");
        assert_eq!(h.decide_review("rex", json!({"decision": "resume"})), Err("limit_not_raised"));
        h.decide_review("rex", json!({"decision": "resume", "budget": {"max_steps": 3}})).unwrap();
        h.decide(json!({"type": "finish", "output": 42}));
        assert_eq!((h.standing(), h.task.progress.output.text()), ("succeeded".into(), "42"));
    }

    #[test]
    fn a_decision_for_another_step_changes_nothing() {
        let mut h = Harness::new();
        let decision = &Decision::new(Action::Finish { output: Value::Null });
        h.work(Command::Decided { step: 2, decision, history: &History::default() });
        assert_eq!((h.task.step, h.work_list()), (0, vec![Work::AskPlanner(1)]));
    }
}
