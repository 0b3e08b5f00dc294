//! Decisions on the approval of a call, or on its unknown outcome.

use leasehold_base::id::CallId;

use super::content;
use crate::{
    commands::{
        lifecycle::{
            admission,
            approvals::{self, Consent},
            calls,
        },
        transition::Transition,
    },
    model::{
        call::Recovery,
        call_state::CallEvent,
        outcome::Outcome,
        protocol::CallStatus,
        review::{DecisionKind, ReviewDecision},
    },
};

pub(super) fn decide(t: &mut Transition, id: CallId, decision: &ReviewDecision, consent: Consent) {
    let (by, note) = (consent.by.clone(), consent.note.clone());
    let told = |status, code, message: &str| {
        Outcome::error(status, code, note.as_deref().unwrap_or(message)).noted(note.clone())
    };
    match decision.decision {
        DecisionKind::Approve => approvals::approve(t, id, Some(consent)),
        DecisionKind::Reject => {
            calls::settle(t, id, Some(CallEvent::Reject), told(CallStatus::Rejected, "rejected", "a reviewer said no"));
        }
        DecisionKind::RequestChanges => {
            t.call_mut(id).on(CallEvent::RequestChanges);
            let outcome = told(CallStatus::ChangesRequested, "changes_requested", "a reviewer asked for changes");
            calls::settle(t, id, Some(CallEvent::Cancel), outcome);
        }
        DecisionKind::Revise => {
            let call = t.call_mut(id);
            call.on(CallEvent::RequestChanges);
            call.on(CallEvent::Revise);
            let previous = call.shown_arguments();
            call.arguments = content::revised(call, decision).expect("it has been checked");
            call.earlier_revisers = call.revisers();
            call.earlier_revisers.retain(|earlier| *earlier != by.user);
            (call.revised_by, call.require_approval) = (Some(by.user.clone()), true);
            // A duplicate takes this call's outcome, so its record must show what was really asked for.
            let arguments = call.arguments.clone();
            for duplicate in t.call_ids(|call| call.duplicate_of == Some(id)) {
                let duplicate = t.call_mut(duplicate);
                (duplicate.arguments, duplicate.revised_by) = (arguments.clone(), Some(by.user.clone()));
            }
            admission::admit(t, id, Some(previous.parse()));
        }
        DecisionKind::ConfirmSucceeded => {
            let outcome = calls::vouched_for(t, id, decision, note);
            calls::settle(t, id, Some(CallEvent::ConfirmedSuccess), outcome);
        }
        DecisionKind::ConfirmFailed => {
            let outcome = told(CallStatus::Failed, "confirmed_failed", "a person confirmed that it did not happen");
            calls::settle(t, id, Some(CallEvent::ConfirmedFailure), outcome);
        }
        // Asking for the same request to be sent again is a fresh approval of it.
        _ => {
            approvals::record(t, id, Some(consent));
            let has_lookup = t.tool_of(id).lookup.is_some();
            t.call_mut(id).recovery =
                Some(if has_lookup { Recovery::LastLookup } else { Recovery::Resend { by_person: true } });
        }
    }
}
