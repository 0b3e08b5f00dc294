//! Asks for the approval of a call, and records it.

use leasehold_base::{
    id::{CallId, UserName},
    refusal::Refusal,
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
        review::Review,
    },
    policy::{
        approval::ApprovalRule,
        tiers::{self, Standing},
    },
};

/// A review that has all its votes, and whoever gave the last.
pub(crate) struct Consent<'a> {
    pub review: &'a Review,
    pub by: Actor,
    pub right: String,
    pub note: Option<String>,
}

pub(crate) fn seek(t: &mut Transition, id: CallId, tool: &Tool, previous_arguments: Option<Value>) {
    if tool.risk < Risk::R4 && precedents::asks_about(t, id, &[]) {
        return;
    }
    let (unconfirmed, call) = (precedents::latest_unconfirmed(t), &t.task.calls[id]);
    if tool.risk == Risk::R4 {
        let reason = Reason::new(ReasonCode::Handoff, format!("`{}` is only ever done by a person", call.tool));
        return reviews::open(t, Topic::ManualCall { call: id, previous_arguments, unconfirmed }, reason);
    }
    let why = match tiers::standing(t.task, call, tool) {
        Ok(Standing::Applies) => return approve(t, id, None),
        Ok(Standing::Withheld) => ", since the task has read untrusted content",
        Ok(Standing::Lacking) | Err(_) => "",
    };
    let reason = Reason::new(ReasonCode::Approval, format!("`{}` needs approval{why}", call.tool));
    let topic = Topic::Approval { call: id, previous_arguments, unconfirmed };
    reviews::open(t, topic, reason.until(t.cx.now + tool.approval.expires));
}

/// Without anyone's consent, it is a standing approval.
pub(crate) fn approve(t: &mut Transition, id: CallId, consent: Option<Consent>) {
    t.call_mut(id).on(CallEvent::Approve);
    record(t, id, consent);
}

pub(crate) fn record(t: &mut Transition, id: CallId, consent: Option<Consent>) {
    let (at, expires_at, call) = (t.cx.now, t.cx.now + t.tool_of(id).approval.expires, t.call_mut(id));
    let (revision, plan_hash) =
        (call.lifecycle.revision, call.request.as_ref().map(|request| request.hash.clone()).unwrap_or_default());
    let (by, also_by, excess, note) = Default::default();
    let mut approval =
        Approval { by, also_by, excess, right: "auto".into(), revision, plan_hash, at, expires_at, note };
    if let Some(Consent { review, by, right, note }) = consent {
        let shown = review.subject.allowances.iter().filter(|draw| draw.asks_for_excess());
        approval.excess = shown.map(|draw| (draw.allowance.clone(), draw.excess)).collect();
        approval.also_by = review.votes.iter().map(|vote| vote.user.clone()).filter(|user| *user != by.user).collect();
        (approval.by, approval.right, approval.note) = (Some(by), right, note);
        approval.expires_at = review.expires_at.unwrap_or(expires_at);
    }
    let Approval { by, right, .. } = call.approval.insert(approval).clone();
    let approved = TaskEvent::CallApproved { call_id: call.id, tool: call.tool.clone(), by, right };
    t.record(approved);
}

/// A tier that cannot be read counts as none here. Dispatch refuses such a call.
pub(crate) fn rule<'s>(t: &'s Transition, id: CallId, tool: &'s Tool) -> ApprovalRule<'s> {
    let call = &t.task.calls[id];
    let tier = tiers::for_people(t.task, call, tool).unwrap_or_default();
    let permission = tier.and_then(|tier| tier.permission.as_ref()).or(tool.approval.permission.as_ref());
    let (risk, is_tiered) = (tool.risk, tier.is_some());
    ApprovalRule { risk, is_tiered, permission, owner: &t.task.owner, revisers: call.revisers() }
}

/// Sending again is a new write, so it takes the right that the tool asks for now, which may be more than before.
pub(crate) fn may_resend(t: &Transition, id: CallId, user: &UserName, grants: &Grants) -> Result<(), Refusal> {
    match t.cx.catalog.tool(&t.task.calls[id].tool) {
        Some((_, tool)) if tool.risk < Risk::R4 => rule(t, id, tool).right_of(user, grants).map(drop),
        _ => Err(Refusal::conflict("tool_changed", "the tool has been retired, or is now only ever done by a person")),
    }
}
