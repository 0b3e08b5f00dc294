//! Takes proposed calls through the gate, to the point where they may start or wait for a person.

use leasehold_base::{
    file,
    id::{CallId, FileId},
};
use leasehold_definitions::tool::Tool;
use serde_json::Value;

use super::{approvals, business_keys, calls, limits, repeats, reviews, shadow};
use crate::{
    commands::transition::Transition,
    model::{
        business_key::KeyFate,
        call::{Admitted, Call},
        call_state::{CallEvent, CallState},
        history::History,
        outcome::Outcome,
        protocol::{CallStatus, Proposal},
        review::ReviewKind,
    },
    policy::{
        draws, gate,
        tiers::{self, Standing},
        work::Work,
    },
};

/// Records a step's proposals as drafts, and answers at once those that repeat a write already made.
pub(crate) fn propose(t: &mut Transition, proposals: &[Proposal], history: &History) {
    for (position, proposal) in (0..).zip(proposals) {
        let id = t.new_id();
        let mut call = Call::draft(id, t.task.step, position, proposal, t.cx.now);
        call.mask = t.cx.catalog.tool(&call.tool).map(|(_, tool)| tool.mask.clone()).unwrap_or_default();
        let is_unique = t.cx.catalog.tool(&call.tool).is_some_and(|(_, tool)| tool.risk.is_write() && !tool.repeatable);
        let is_same = |other: &&Call| repeats::is_repeat_of(t, &call, other);
        let earlier = is_unique.then(|| history.writes().find(is_same)).flatten();
        if is_unique && earlier.is_none() {
            call.duplicate_of = t.task.calls.iter().find(is_same).map(|first| first.id);
        }
        t.task.calls.0.push(call);
        t.touched.insert(id);
        // A stored result is no way around a permission that has since been taken away.
        if let Some(earlier) = earlier.filter(|_| t.gate().check(t.task, &t.task.calls[id]).is_ok()) {
            t.call_mut(id).admitted = earlier.admitted;
            earlier.outcome.iter().for_each(|outcome| calls::settle(t, id, None, outcome.reused()));
        }
    }
}

/// Nothing reads a file that is not its task's in any case. This tells the planner, before a person is asked.
pub(crate) fn refuse_foreign_files(t: &mut Transition, foreign: &[FileId]) {
    for id in t.call_ids(|call| !foreign.is_empty() && call.state() == CallState::Draft && call.duplicate_of.is_none())
    {
        if let Some(file) = file::named_in(t.task.calls[id].arguments.text()).iter().find(|it| foreign.contains(it)) {
            let outcome = Outcome::error(CallStatus::Invalid, "unknown_file", format!("this task has no file {file}"));
            calls::settle(t, id, Some(CallEvent::Cancel), outcome);
        }
    }
}

pub(crate) fn admit_drafts(t: &mut Transition) {
    for id in t.call_ids(|call| call.state() == CallState::Draft && call.duplicate_of.is_none()) {
        admit(t, id, None);
    }
}

pub(crate) fn admit(t: &mut Transition, id: CallId, previous_arguments: Option<Value>) {
    let call = &t.task.calls[id];
    let is_new = call.admitted.is_none();
    if is_new && t.task.has_review(ReviewKind::Limit) {
        return;
    }
    let (tool_version, tool) = match t.gate().check(t.task, call) {
        Ok(checked) => checked,
        Err(outcome) => return calls::settle(t, id, Some(CallEvent::Cancel), *outcome),
    };
    let needs_approval = tool.risk.is_write() || call.require_approval;
    let request = match needs_approval.then(|| gate::request_to_approve(t.task, call, tool)).transpose() {
        Ok(request) => request,
        Err(message) => {
            let outcome = Outcome::error(CallStatus::Invalid, "invalid_arguments", message);
            return calls::settle(t, id, Some(CallEvent::Cancel), outcome);
        }
    };
    if let Err(outcome) = needs_approval.then(|| check_policy(t, call, tool)).transpose() {
        return calls::settle(t, id, Some(CallEvent::Cancel), *outcome);
    }
    if is_new {
        if let Some(limit) = limits::call_limit(t, &t.task.progress.spending.budget, tool) {
            return limits::open_review(t, limit);
        }
        t.task.progress.spending.usage.tool_calls += 1;
    }
    t.just_checked.insert(id);
    let call = t.call_mut(id);
    (call.admitted, call.request) = (Some(Admitted { tool_version, risk: tool.risk }), request);
    call.on(CallEvent::Submit);
    match needs_approval {
        true if t.task.spec.shadow => shadow::withhold(t, id),
        true => approvals::seek(t, id, tool, previous_arguments),
        false => t.call_mut(id).on(CallEvent::Approve),
    }
}

/// Every rule of the tool's policy that this call needs must give an answer.
pub(crate) fn check_policy(t: &Transition, call: &Call, tool: &Tool) -> Result<(), Box<Outcome>> {
    if !tool.approval.tiers.is_empty() && tiers::standing(t.task, call, tool)? != Standing::Applies {
        tiers::for_people(t.task, call, tool)?;
    }
    draws::of(t.task, call, tool, t.cx.catalog).map(drop)
}

/// An approval, given or asked for, lapses when the tool's transport, risk or approval rule changes.
pub(crate) fn reopen_changed(t: &mut Transition) {
    for id in t.call_ids(|call| matches!(call.state(), CallState::AwaitingReview | CallState::Ready)) {
        let (call, admitted) = (&t.task.calls[id], t.tool_of(id));
        let current = t.cx.catalog.tool(&call.tool);
        if current.is_some_and(|(_, tool)| std::ptr::eq(tool, admitted) || tool.has_same_terms(admitted)) {
            continue;
        }
        reopen(t, id);
    }
}

/// Takes an unsent call back to a draft, as a new revision that needs a new approval.
pub(crate) fn reopen(t: &mut Transition, id: CallId) {
    let state = t.task.calls[id].state();
    reviews::cancel(t, |review| review.call_id() == Some(id));
    business_keys::change(t, id, KeyFate::Freed);
    calls::end_draws(t, id, false);
    let call = t.call_mut(id);
    call.on(if state == CallState::Ready { CallEvent::ToolChanged } else { CallEvent::RequestChanges });
    call.on(CallEvent::Revise);
}

/// A read that has waited passes the gate again: its owner may have lost the permission meanwhile.
pub(crate) fn start_reads(t: &mut Transition) {
    for work in t.task.work(t.cx.catalog) {
        let Work::Read(id) = work else { continue };
        if t.task.calls[id].state() != CallState::Ready {
            continue;
        }
        if t.just_checked.contains(&id) || recheck(t, id) {
            t.call_mut(id).on(CallEvent::Dispatch);
        }
    }
}

/// Passes a ready call through the gate again, and moves it to the tool's current version or ends it.
pub(crate) fn recheck(t: &mut Transition, id: CallId) -> bool {
    let checked = t.gate().check(t.task, &t.task.calls[id]);
    match checked.clone() {
        Ok((tool_version, tool)) => t.call_mut(id).admitted = Some(Admitted { tool_version, risk: tool.risk }),
        Err(outcome) => calls::settle(t, id, Some(CallEvent::Deny), *outcome),
    }
    checked.is_ok()
}
