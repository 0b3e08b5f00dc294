//! The audit trail: who did or was refused what, when, and for whom. It holds no payloads, so it outlives erasure.

use leasehold_base::word_enum;
use leasehold_definitions::tool::Risk;
use serde_json::{Value, json};

use super::{event::TaskEvent, protocol::CallStatus};
use crate::access::Actor;

word_enum! {
    pub enum AuditOutcome {
        Done,
        Refused,
    }
}

/// Something worth recording, apart from when and where it happened.
#[derive(Clone, Debug)]
pub struct AuditRecord {
    pub action: String,
    pub outcome: AuditOutcome,
    pub by: Option<Actor>,
    pub detail: Value,
}

impl AuditRecord {
    pub fn done(action: &str, by: Option<Actor>, detail: Value) -> Self {
        Self { action: action.into(), outcome: AuditOutcome::Done, by, detail }
    }
}

/// An admin can make a key for anyone, so the name on a decision does not show by itself who took it.
fn with_key(by: Option<&Actor>, mut detail: Value) -> Value {
    if let Some(key) = by.and_then(|by| by.key.as_ref()) {
        detail["key_id"] = json!(key.id);
        detail["key_made_by"] = json!(key.made_by);
    }
    detail
}

impl TaskEvent {
    /// The part of a task's timeline that belongs in the audit trail too.
    pub fn audit_record(&self) -> Option<AuditRecord> {
        let (by, detail) = match self {
            Self::Submitted { by } | Self::CancelRequested { by } => (by.as_ref(), json!({})),
            Self::PauseRequested { by } | Self::Resumed { by } => (Some(by), json!({})),
            Self::MessageCreated { id, step: 1.., by: Some(by), .. } => (Some(by), json!({"message_id": id})),
            Self::SignalReceived { name, by } => (Some(by), json!({"name": name})),
            Self::ReviewClosed { review_id, kind, decision, by: Some(by), .. } => {
                (Some(by), with_key(Some(by), json!({"review_id": review_id, "kind": kind, "decision": decision})))
            }
            Self::ReviewVoted { review_id, by, votes, approvers } => {
                (Some(by), with_key(Some(by), json!({"review_id": review_id, "votes": votes, "approvers": approvers})))
            }
            Self::CallApproved { call_id, tool, by, right } => {
                (by.as_ref(), with_key(by.as_ref(), json!({"call_id": call_id, "tool": tool, "right": right})))
            }
            Self::CallDispatched { call_id, tool, idempotency_key, .. } => {
                (None, json!({"call_id": call_id, "tool": tool, "idempotency_key": idempotency_key}))
            }
            // A public read that went well is on the task's own record, and would double the size of this one.
            Self::CallSettled { risk: Some(Risk::R0), status: CallStatus::Succeeded, .. } => return None,
            Self::CallSettled { call_id, tool, status, unconfirmed: true, .. } => {
                (None, json!({"call_id": call_id, "tool": tool, "status": status, "unconfirmed": true}))
            }
            Self::CallSettled {
                call_id, tool, is_known: true, status: CallStatus::Denied, error: Some(error), ..
            } => (None, json!({"call_id": call_id, "tool": tool, "status": CallStatus::Denied, "code": error.code})),
            Self::CallSettled { call_id, tool, is_known, status, .. } => {
                (None, json!({"call_id": call_id, "tool": is_known.then_some(tool), "status": status}))
            }
            _ => return None,
        };
        let is_refusal = matches!(self, Self::CallSettled { status: CallStatus::Denied | CallStatus::Invalid, .. });
        let outcome = if is_refusal { AuditOutcome::Refused } else { AuditOutcome::Done };
        Some(AuditRecord { outcome, ..AuditRecord::done(self.kind(), by.cloned(), detail) })
    }
}
