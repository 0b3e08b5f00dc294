//! Asks for the approval of a call, and records it.

use leasehold_base::{
    id::{CallId, UserName},
    refusal::Refusal,
    time::Time,
};
use leasehold_definitions::tool::{Risk, Tool};
use serde_json::Value;

use super::{
    precedents,
    reviews::{self, Topic},
};
use crate::{
    access::{Actor, Grants},
    commands::transition::Transition,
    model::{
        call::Approval,
        call_state::CallEvent,
        event::TaskEvent,
        reason::{Reason, ReasonCode},
    },
    policy::{approval::ApprovalRule, gate::CallScope},
};

pub(crate) fn seek(t: &mut Transition, id: CallId, tool: &Tool, previous_arguments: Option<Value>) {
    if tool.risk < Risk::R4 && precedents::asks_about(t, id, &[]) {
        return;
    }
    let unconfirmed = precedents::latest_unconfirmed(t);
    let call = &t.task.calls[id];
    let expires_at = t.cx.now + tool.approval.expires;
    let standing = tool.approval.auto.as_ref().filter(|_| !call.require_approval);
    if tool.risk == Risk::R4 {
        let reason = Reason::new(ReasonCode::Handoff, format!("`{}` is only ever done by a person", call.tool));
        reviews::open(t, Topic::ManualCall { call: id, previous_arguments, unconfirmed }, reason);
    } else if standing.is_some_and(|rule| rule.holds(&CallScope::new(t.task, call).variables()) == Ok(true)) {
        approve(t, id, None, "auto".into(), expires_at, None);
    } else {
        let reason = Reason::new(ReasonCode::Approval, format!("`{}` needs approval", call.tool)).until(expires_at);
        reviews::open(t, Topic::Approval { call: id, previous_arguments, unconfirmed }, reason);
    }
}

pub(crate) fn approve(
    t: &mut Transition,
    id: CallId,
    by: Option<Actor>,
    right: String,
    expires_at: Time,
    note: Option<String>,
) {
    t.call_mut(id).on(CallEvent::Approve);
    record(t, id, by, right, expires_at, note);
}

pub(crate) fn record(
    t: &mut Transition,
    id: CallId,
    by: Option<Actor>,
    right: String,
    expires_at: Time,
    note: Option<String>,
) {
    let at = t.cx.now;
    let call = t.call_mut(id);
    let plan_hash = call.request.as_ref().map(|request| request.hash.clone()).unwrap_or_default();
    let approved =
        TaskEvent::CallApproved { call_id: call.id, tool: call.tool.clone(), by: by.clone(), right: right.clone() };
    call.approval = Some(Approval { by, right, revision: call.lifecycle.revision, plan_hash, at, expires_at, note });
    t.record(approved);
}

pub(crate) fn rule<'s>(t: &'s Transition, id: CallId, tool: &'s Tool) -> ApprovalRule<'s> {
    let revisers = t.task.calls[id].revisers();
    ApprovalRule { risk: tool.risk, permission: tool.approval.permission.as_ref(), owner: &t.task.owner, revisers }
}

/// Sending again is a new write, so it takes the right that the tool asks for now, which may be more than before.
pub(crate) fn may_resend(t: &Transition, id: CallId, user: &UserName, grants: &Grants) -> Result<(), Refusal> {
    match t.cx.catalog.tool(&t.task.calls[id].tool) {
        Some((_, tool)) if tool.risk < Risk::R4 => rule(t, id, tool).right_of(user, grants).map(drop),
        _ => Err(Refusal::conflict("tool_changed", "the tool has been retired, or is now only ever done by a person")),
    }
}
