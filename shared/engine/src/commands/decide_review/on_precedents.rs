//! Verdicts on the unconfirmed writes that a call would repeat.

use leasehold_base::{id::CallId, refusal::Refusal};

use crate::{
    access::Principal,
    commands::{
        lifecycle::{
            admission,
            approvals::{self, Consent},
            business_keys, calls, repeats,
        },
        transition::Transition,
    },
    model::{
        allowance::DrawChange,
        business_key::{KeyChange, KeyFate},
        call_state::CallState,
        outcome::Outcome,
        review::{DecisionKind, ReviewDecision},
        unconfirmed::Verdict,
    },
    policy::{approval::ApprovalRule, tiers},
};

/// Tools of one scope may ask for different rights, and a verdict on a write takes those of its own tool.
pub(super) fn check_right(t: &Transition, id: CallId, by: &Principal) -> Result<(), Refusal> {
    let open = t.task.calls[id].precedents.iter().filter(|it| it.verdict.is_none());
    open.filter_map(|it| t.cx.catalog.tool(&it.earlier.write.tool)).try_for_each(|(_, tool)| {
        let has_right = |rule: ApprovalRule| rule.right_of(&by.user, &by.grants).map(drop);
        // Another tool's tiers may not fit this call's arguments. Then any of them could be the one.
        if tiers::for_people(t.task, &t.task.calls[id], tool).is_err() {
            let strictest = |it| ApprovalRule { is_tiered: true, permission: Some(it), ..approvals::rule(t, id, tool) };
            tool.approval.permissions().map(strictest).try_for_each(has_right)?;
        }
        has_right(approvals::rule(t, id, tool))
    })
}

pub(super) fn decide(t: &mut Transition, id: CallId, decision: &ReviewDecision, consent: Consent) {
    let (tool, vouched) = (t.tool_of(id), calls::vouched_for(t, id, decision, consent.note.clone()));
    let verdict = match decision.decision {
        DecisionKind::ConfirmSucceeded => Verdict::Happened(vouched.result.clone()),
        DecisionKind::ConfirmFailed => Verdict::DidNotHappen,
        _ => Verdict::SendAgain,
    };
    let mut asked_about = Vec::new();
    for precedent in t.call_mut(id).precedents.iter_mut().filter(|it| it.verdict.is_none()) {
        precedent.verdict = Some(verdict.clone());
        asked_about.push(precedent.earlier.clone());
    }
    for earlier in asked_about.iter().filter(|_| verdict != Verdict::SendAgain) {
        let call_id = earlier.write.call_id;
        t.task.progress.unconfirmed.retain(|it| it.write.call_id != call_id);
        t.change.draws.extend((verdict == Verdict::DidNotHappen).then_some(DrawChange::Released(call_id)));
        t.change.business_keys.extend(match verdict {
            Verdict::Happened(_) => earlier.retake_key(&vouched, business_keys::expiry(t, id)),
            _ => earlier.business_key.clone().map(|key| KeyChange { key, call_id, fate: KeyFate::Freed }),
        });
    }

    let call = &t.task.calls[id];
    let (is_approved, digest) = (call.state() == CallState::Ready, call.arguments_digest());
    match (verdict, asked_about.iter().rfind(|earlier| earlier.arguments_digest == digest)) {
        (Verdict::Happened(_), Some(same)) => {
            // The task's own first try was reported as failed, so for its planner this is the one success.
            let deduplicated = same.write.task_id != t.task.id || repeats::undoes_another(t, call, &same.undoes);
            calls::settle(t, id, None, Outcome { deduplicated, ..vouched });
        }
        (Verdict::Happened(_), None) => calls::end_in_conflict(t, id),
        (Verdict::DidNotHappen, _) if call.approval_ends().is_some_and(|at| at <= t.cx.now) => admission::reopen(t, id),
        (Verdict::DidNotHappen, _) if is_approved => {}
        (Verdict::DidNotHappen, _) => approvals::seek(t, id, tool, None),
        (Verdict::SendAgain, _) if is_approved => approvals::record(t, id, Some(consent)),
        (Verdict::SendAgain, _) => approvals::approve(t, id, Some(consent)),
    }
}
