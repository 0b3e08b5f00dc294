//! One use of a tool, from the planner's proposal to its outcome.

use std::collections::BTreeMap;

use leasehold_base::{
    id::{CallId, Name, TaskId, UserName},
    json::{self, is_default},
    money::Money,
    payload::Payload,
    time::Time,
};
use leasehold_definitions::{mask::Mask, tool::Risk};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    business_key::BusinessKey,
    call_state::{CallEvent, CallLifecycle, CallState},
    outcome::{Outcome, Sent},
    protocol::{CallObservation, Proposal},
    reason::{Delay, Reason, ReasonCode},
    unconfirmed::{MAX_ARGUMENT_BYTES, Precedent, Unconfirmed, UnconfirmedWrite, Verdict},
};
use crate::access::Actor;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub id: CallId,
    /// Zero for a write that a fork inherited from a step that it does not share.
    pub step: u32,
    pub position: u32,
    /// As proposed, so not always the name of a tool.
    pub tool: String,
    pub arguments: Payload,
    /// Its tool's, when it was proposed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mask: Mask,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reference: Payload,
    #[serde(rename = "life")]
    pub lifecycle: CallLifecycle,
    /// Set once the gate has let the call in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub admitted: Option<Admitted>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub require_approval: bool,
    /// An acceptance check made it, so the planner never hears of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_check: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub revised_by: Option<UserName>,
    /// Who wrote the revisions before the one by `revised_by`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier_revisers: Vec<UserName>,
    /// What a person approves. Set for every call that needs an approval.
    #[serde(default, rename = "plan", skip_serializing_if = "is_default")]
    pub request: Option<ApprovedRequest>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub approval: Option<Approval>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sent: Option<Sent>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub recovery: Option<Recovery>,
    /// Requests made since the call began, or since a person last said to retry.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempts: u32,
    /// When the first of them failed, or its destination was first found unavailable.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failing_since: Option<Time>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub delay: Option<Delay>,
    /// The earlier call of the same step that this one repeats, and whose outcome it waits for.
    #[serde(default, rename = "twin", skip_serializing_if = "is_default")]
    pub duplicate_of: Option<CallId>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub outcome: Option<Outcome>,
    /// The tool's own error, which becomes the outcome if no lookup finds the write.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pending_outcome: Option<Box<Outcome>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub precedents: Vec<Precedent>,
    pub proposed_at: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    pub settled_at: Option<Time>,
    #[serde(flatten)]
    pub unknown: json::UnknownFields,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Admitted {
    pub tool_version: u32,
    pub risk: Risk,
}

/// What an approver is shown and an approval is of. It exists from admission on; `approval` says if there is one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApprovedRequest {
    pub hash: String,
    /// Where the request goes, for people to read.
    pub target: String,
    pub impact: Option<String>,
    pub business_key: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Approval {
    /// Null under a standing approval. Of several voters, the last.
    pub by: Option<Actor>,
    /// Those who voted for it before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub also_by: Vec<UserName>,
    /// How far they agreed that it may go beyond each allowance.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schema(value_type = BTreeMap<String, Money>)]
    pub excess: BTreeMap<Name, Money>,
    /// `auto`, `owner`, `reviewer`, or the permission that was used.
    pub right: String,
    pub revision: u32,
    pub plan_hash: String,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Time,
    pub note: Option<String>,
}

impl Approval {
    pub fn voters(&self) -> impl Iterator<Item = &UserName> {
        self.also_by.iter().chain(self.by.as_ref().map(|by| &by.user))
    }
}

/// How the outcome of a call that has been sent is to be found out. Only `Callback` is also for one that is `running`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    Lookup {
        done: u32,
    },
    /// A person said to send it again. It may have landed while the review waited, so it is looked up once more.
    LastLookup,
    /// To be sent again under its key: because the tool is idempotent, or because a person said so.
    Resend {
        by_person: bool,
    },
    /// The resend is committed, so its bytes may be on their way.
    Resending,
    AskPerson,
    /// The tool has answered 202. No request is open, so the call needs no worker.
    Callback {
        until: Time,
    },
}

impl Call {
    pub(crate) fn draft(id: CallId, step: u32, position: u32, proposal: &Proposal, now: Time) -> Self {
        Self {
            id,
            step,
            position,
            tool: json::cut(&proposal.tool, 128).into_owned(),
            arguments: Payload::of(&proposal.arguments),
            mask: Mask::default(),
            reference: Payload::of(&proposal.reference),
            lifecycle: CallLifecycle::DRAFT,
            admitted: None,
            require_approval: proposal.require_approval,
            is_check: false,
            revised_by: None,
            earlier_revisers: Vec::new(),
            request: None,
            approval: None,
            sent: None,
            recovery: None,
            attempts: 0,
            failing_since: None,
            delay: None,
            duplicate_of: None,
            outcome: None,
            pending_outcome: None,
            precedents: Vec::new(),
            proposed_at: now,
            settled_at: None,
            unknown: json::UnknownFields::new(),
        }
    }

    /// As people and events are shown them.
    pub fn shown_arguments(&self) -> Payload {
        self.mask.apply(&self.arguments)
    }

    pub fn state(&self) -> CallState {
        self.lifecycle.state
    }

    pub fn is_write(&self) -> bool {
        self.admitted.is_some_and(|admitted| admitted.risk.is_write())
    }

    /// Whether this is a write whose effect is not known yet.
    pub fn has_unknown_outcome(&self) -> bool {
        self.is_write() && matches!(self.state(), CallState::Running | CallState::Reconciling)
    }

    pub fn awaits_callback_until(&self) -> Option<Time> {
        if let Some(Recovery::Callback { until }) = self.recovery { Some(until) } else { None }
    }

    /// What it waits for, besides a person.
    pub fn waits_for(&self) -> Option<Reason> {
        let message = || format!("waiting for `{}` to call back", self.tool);
        let callback = self.awaits_callback_until().map(|at| Reason::new(ReasonCode::Callback, message()).until(at));
        callback.or_else(|| Some(self.delay.as_ref()?.reason.clone()))
    }

    pub fn happened(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| outcome.status.happened())
    }

    /// However the arguments are spelled.
    pub fn asks_for(&self, tool: &str, arguments: &Payload) -> bool {
        self.tool == tool && self.arguments.means_same_as(arguments)
    }

    /// About what it takes in memory.
    pub fn bytes(&self) -> usize {
        let said = |outcome: &Outcome| outcome.result.text().len() + outcome.text.as_ref().map_or(0, String::len);
        size_of::<Self>() + self.arguments.text().len() + self.outcome.as_ref().map_or(0, said)
    }

    /// Everyone who has changed its arguments.
    pub fn revisers(&self) -> Vec<UserName> {
        self.earlier_revisers.iter().chain(&self.revised_by).cloned().collect()
    }

    /// Whether it waits for a person to say what became of an earlier write that it would repeat.
    pub(crate) fn awaits_verdict(&self) -> bool {
        self.precedents.iter().any(|precedent| precedent.verdict.is_none())
    }

    pub(crate) fn business_key(&self) -> Option<BusinessKey> {
        Some(BusinessKey { tool: self.tool.clone(), digest: self.request.as_ref()?.business_key.clone()? })
    }

    pub(crate) fn arguments_digest(&self) -> String {
        json::digest(&json::canonical(&self.arguments.parse()))
    }

    pub fn idempotency_key(&self) -> Option<&str> {
        self.sent.as_ref().map(|sent| sent.idempotency_key.as_str())
    }

    /// # Panics
    /// If the table forbids the event. Callers look at the state first, so that is a bug, and nothing is committed.
    pub(crate) fn on(&mut self, event: CallEvent) {
        self.lifecycle = self.lifecycle.on(event, self.lifecycle.version).expect("the engine follows the table");
        if event == CallEvent::Revise {
            (self.request, self.approval, self.sent, self.delay, self.attempts) = (None, None, None, None, 0);
            self.failing_since = None;
            // What a person found out stays true. Leave to send again was given for the old request alone.
            self.precedents.retain(|it| matches!(it.verdict, Some(Verdict::Happened(_) | Verdict::DidNotHappen)));
        }
    }

    pub fn observation(&self) -> Option<CallObservation> {
        let outcome = self.outcome.clone().filter(|_| !self.is_check)?;
        Some(CallObservation {
            call_id: self.id,
            reference: self.reference.clone(),
            tool: self.tool.clone(),
            arguments: self.arguments.clone(),
            status: outcome.status,
            result: outcome.result,
            error: outcome.error,
            note: outcome.note,
            revised: self.revised_by.is_some(),
            deduplicated: outcome.deduplicated,
            unconfirmed: outcome.unconfirmed,
            headers: outcome.headers,
            text: outcome.text,
        })
    }
}

impl Call {
    pub(crate) fn as_unconfirmed(&self, task_id: TaskId, is_undo: bool) -> Unconfirmed {
        let arguments = self.shown_arguments().cut(MAX_ARGUMENT_BYTES).parse();
        Unconfirmed {
            write: UnconfirmedWrite {
                task_id,
                call_id: self.id,
                tool: self.tool.clone(),
                arguments,
                sent: self.sent.clone(),
            },
            arguments_digest: self.arguments_digest(),
            business_key: self.business_key(),
            undoes: if is_undo { self.reference.clone() } else { Payload::NULL },
        }
    }
}
