//! One thing that waits for a person, and what a person may answer.

use leasehold_base::{
    id::{CallId, Name, ReviewId, Tag, TaskId, Tenant, UserName},
    json::{self, is_default},
    payload::Payload,
    refusal::Refusal,
    time::Time,
    word_enum,
};
use leasehold_definitions::{approval::ApprovalPolicy, budget::Budget, catalog::Catalog, tool::Risk};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{allowance::Draw, outcome::Sent, reason::Reason, unconfirmed::UnconfirmedWrite, usage::UsageView};
use crate::access::{Actor, Principal};

word_enum! {
    pub enum ReviewKind {
        Approval,
        Plan,
        Question,
        UnknownOutcome,
        Limit,
        DeadLetter,
        Handoff,
        Compensation,
    }
}

word_enum! {
    pub enum ReviewStatus {
        Open,
        Decided,
        Expired,
        /// Its task ended, or the plan that it showed no longer stands.
        Cancelled,
    }
}

word_enum! {
    pub enum DecisionKind {
        Approve,
        Reject,
        RequestChanges,
        Revise,
        Answer,
        ConfirmSucceeded,
        ConfirmFailed,
        Retry,
        Resume,
        Fail,
        Resolve,
    }
}

impl ReviewKind {
    pub fn decisions(self) -> &'static [DecisionKind] {
        use DecisionKind::*;
        match self {
            Self::Approval => &[Approve, Reject, RequestChanges, Revise],
            Self::Plan => &[Approve, Reject, RequestChanges],
            Self::Question => &[Answer],
            Self::UnknownOutcome => &[ConfirmSucceeded, ConfirmFailed, Retry],
            Self::Limit => &[Resume, Fail],
            Self::DeadLetter => &[Retry, Fail],
            Self::Handoff => &[Resolve, Fail],
            Self::Compensation => &[Retry, Resolve],
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Review {
    pub id: ReviewId,
    pub kind: ReviewKind,
    pub status: ReviewStatus,
    pub version: u32,
    /// Null only for an undelivered event that is about no task.
    pub task_id: Option<TaskId>,
    pub tenant: Tenant,
    pub owner: UserName,
    pub agent: Name,
    pub reason: Reason,
    /// What may be decided. Empty once the review is closed.
    pub decisions: Vec<DecisionKind>,
    #[schema(value_type = String, format = DateTime)]
    pub opened_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Time>,
    pub call: Option<ReviewedCall>,
    #[serde(flatten)]
    pub subject: Subject,
    /// Who has agreed so far to send the call.
    #[serde(default)]
    pub votes: Vec<Vote>,
    /// The channels that are told of it, now or when it escalates.
    #[serde(default, skip_serializing_if = "is_default")]
    pub channels: Vec<Name>,
    /// Its page in the console.
    #[serde(default, skip_serializing_if = "is_default")]
    pub url: Option<String>,
    pub decision: Option<DecisionKind>,
    pub decided_by: Option<UserName>,
    /// The service that acted for `decided_by`.
    pub decided_via: Option<String>,
    pub note: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub closed_at: Option<Time>,
    #[serde(flatten)]
    #[schema(ignore)]
    pub unknown: json::UnknownFields,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Vote {
    pub user: UserName,
    /// The service that acted for `user`.
    pub via: Option<String>,
    pub plan_hash: Option<String>,
    pub note: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReviewedCall {
    pub id: CallId,
    pub tool: String,
    #[schema(value_type = Value)]
    pub arguments: Payload,
    pub risk: Risk,
    pub impact: Option<String>,
    pub revision: u32,
    pub plan_hash: Option<String>,
    pub target: Option<String>,
    pub revised_by: Option<UserName>,
    /// Everyone who has revised the call, the last of whom is `revised_by`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revisers: Vec<UserName>,
}

/// What a person needs to see besides the call. Each field belongs to one kind of review.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Subject {
    /// `approval`: the arguments of the revision before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_arguments: Option<Value>,
    /// How many different people, other than its owner and revisers, must agree to send the call. Set when a tier or an
    /// excess asks for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approvers: Option<u8>,
    /// What the call's tier asks of them, in place of the tool's `approval.permission`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission: Option<Tag>,
    /// The untrusted tools whose results the task has read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub untrusted: Vec<Name>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowances: Vec<Draw>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// `question`: what was answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Value>,
    /// `question`: what the answer must fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Vec<Value>>,
    /// `unknown_outcome`: when the write was sent, under which key, and what was heard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<Sent>,
    /// Earlier writes that failed but may have happened. `approval`: the task's latest. `unknown_outcome`: those that
    /// the call would repeat, which are then what the review asks about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unconfirmed: Vec<UnconfirmedWrite>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<UsageView>,
    /// `dead_letter`: the event that a webhook did not take. Such a review holds up no task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery: Option<Undelivered>,
    /// `dead_letter`: what could not be reached, such as `origin https://shop.example`, `model fast` or `webhook crm`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<String>,
}

/// How a review came to be closed.
pub enum Closing {
    Decided { decision_kind: DecisionKind, by: Actor, note: Option<String> },
    Expired,
    Cancelled,
}

impl Review {
    pub fn open(id: ReviewId, kind: ReviewKind, requester: Requester, reason: Reason, now: Time) -> Self {
        Self {
            id,
            kind,
            status: ReviewStatus::Open,
            version: 1,
            task_id: requester.task_id,
            tenant: requester.tenant,
            owner: requester.owner,
            agent: requester.agent,
            decisions: kind.decisions().into(),
            opened_at: now,
            expires_at: reason.until,
            reason,
            call: None,
            subject: Subject::default(),
            votes: Vec::new(),
            channels: Vec::new(),
            url: None,
            decision: None,
            decided_by: None,
            decided_via: None,
            note: None,
            closed_at: None,
            unknown: json::UnknownFields::new(),
        }
    }

    /// Picks the channels to tell: those that the tool of a waiting call names, and those that want this kind.
    pub fn choose_channels(&mut self, catalog: &Catalog) {
        let of_tool: Vec<_> = self.policy(catalog).into_iter().flat_map(ApprovalPolicy::channels).collect();
        let told = catalog.channels().filter(|(name, channel)| {
            channel.serves(&self.tenant) && (of_tool.contains(name) || channel.is_alerted_to(self.kind.as_str()))
        });
        self.channels = told.map(|(name, _)| name.clone()).collect();
    }

    /// That of the call which waits for a person's approval, or to be made by hand.
    pub fn policy<'a>(&self, catalog: &'a Catalog) -> Option<&'a ApprovalPolicy> {
        let call = self.call.as_ref().filter(|_| matches!(self.kind, ReviewKind::Approval | ReviewKind::Handoff))?;
        Some(&catalog.tool(&call.tool)?.1.approval)
    }

    /// Whether this decision has a call sent, and so counts as one vote.
    pub fn lets_through(&self, decision: DecisionKind) -> bool {
        matches!(
            (self.kind, decision),
            (ReviewKind::Approval, DecisionKind::Approve) | (ReviewKind::UnknownOutcome, DecisionKind::Retry)
        )
    }

    pub fn votes_needed(&self) -> usize {
        self.subject.approvers.map_or(1, usize::from)
    }

    /// Whoever has voted on it or decided it.
    pub fn deciders(&self) -> impl Iterator<Item = &UserName> {
        self.votes.iter().map(|vote| &vote.user).chain(self.decided_by.iter().filter(|user| !self.has_vote_of(user)))
    }

    pub fn has_vote_of(&self, user: &UserName) -> bool {
        self.votes.iter().any(|vote| vote.user == *user)
    }

    /// Such as `1 of 2 votes (rex)`, if it needs several.
    pub fn votes_in_words(&self) -> Option<String> {
        let voters: Vec<_> = self.votes.iter().map(|vote| &*vote.user).collect();
        let named = if voters.is_empty() { String::new() } else { format!(" ({})", voters.join(", ")) };
        (self.votes_needed() > 1).then(|| format!("{} of {} votes{named}", voters.len(), self.votes_needed()))
    }

    /// Why an approver should look twice, if the task has read untrusted content.
    pub fn untrusted_in_words(&self) -> Option<String> {
        let tools: Vec<_> = self.subject.untrusted.iter().map(|tool| format!("`{tool}`")).collect();
        (!tools.is_empty()).then(|| {
            format!("the task has read untrusted content from {}, which may have prompted this call", tools.join(", "))
        })
    }

    /// No owner approves their own excess.
    pub(super) fn show_draw(&mut self, draw: &Draw) {
        let subject = &mut self.subject;
        subject.allowances.iter_mut().filter(|it| it.allowance == draw.allowance).for_each(|it| it.clone_from(draw));
        subject.approvers = subject.approvers.or(draw.asks_for_excess().then_some(1));
    }

    pub fn linked(self, public_url: Option<&str>) -> Self {
        let url = public_url.map(|base| format!("{}/console/reviews/{}", base.trim_end_matches('/'), self.id));
        Self { url, ..self }
    }

    /// Gives whoever decided it.
    pub fn close(&mut self, closing: Closing, now: Time) -> Option<Actor> {
        let (status, decision, by, note) = match closing {
            Closing::Decided { decision_kind, by, note } => {
                (ReviewStatus::Decided, Some(decision_kind), Some(by), note)
            }
            Closing::Expired => (ReviewStatus::Expired, None, None, None),
            Closing::Cancelled => (ReviewStatus::Cancelled, None, None, None),
        };
        (self.status, self.decision, self.note, self.closed_at) = (status, decision, note, Some(now));
        (self.decided_by, self.decided_via) = by.clone().map_or((None, None), |by| (Some(by.user), by.via));
        self.version += 1;
        self.decisions.clear();
        by
    }

    /// The answer to a decision that comes too late.
    pub fn closed() -> Refusal {
        Refusal::conflict("review_closed", "the review is no longer open")
    }

    /// The decision must be one that the review offers, made on the review as it is now.
    pub fn check_form(&self, decision: &ReviewDecision) -> Result<(), Refusal> {
        let decision_kind = decision.decision;
        if !self.kind.decisions().contains(&decision_kind) {
            let offered: Vec<_> = self.decisions.iter().map(|decision_kind| decision_kind.as_str()).collect();
            return Err(Refusal::invalid("invalid_decision", format!("this review takes {}", offered.join(", "))));
        }
        if decision.expected_version != self.version {
            return Err(Refusal::conflict("stale_version", format!("the review is at version {}", self.version)));
        }
        if decision.plan_hash.is_some() && self.call.as_ref().is_some_and(|call| call.plan_hash != decision.plan_hash) {
            return Err(Refusal::conflict("stale_plan", "`plan_hash` is not that of the plan under review"));
        }
        if !self.decisions.contains(&decision_kind) {
            return Err(Refusal::conflict("task_ended", "the task is ending, and sends nothing more"));
        }
        // An approver who sends arguments along may believe that those are what will run.
        if decision.arguments.is_some() && decision_kind != DecisionKind::Revise {
            return Err(Refusal::invalid("invalid_body", "`arguments` goes with `revise`"));
        }
        let mut payloads = decision.arguments.iter().chain(&decision.answer).chain([&decision.result]);
        payloads.try_for_each(json::admit).map_err(|message| Refusal::invalid("invalid_body", message))
    }

    pub(crate) fn without_payloads(self) -> Self {
        let call = self.call.map(|call| ReviewedCall {
            arguments: Payload::NULL,
            impact: None,
            target: None,
            plan_hash: None,
            ..call
        });
        let Subject { budget, usage, delivery, destination, approvers, permission, untrusted, .. } = self.subject;
        let subject =
            Subject { budget, usage, delivery, destination, approvers, permission, untrusted, ..Subject::default() };
        let votes = self.votes.into_iter().map(|vote| Vote { note: None, plan_hash: None, ..vote }).collect();
        let reason = self.reason.without_payload();
        Self { reason, call, subject, votes, note: None, unknown: Default::default(), ..self }
    }

    /// Without its payloads, if this user knows of it only as an operator.
    pub fn shown_to(self, by: &Principal) -> Result<Self, Refusal> {
        by.may_know("review", &self.tenant, &self.owner)?;
        Ok(if by.may_see("review", &self.tenant, &self.owner).is_ok() { self } else { self.without_payloads() })
    }

    /// Whether what a person types is the answer as it stands, rather than JSON.
    pub fn takes_text(&self) -> bool {
        self.subject.schema.as_ref().is_none_or(|schema| schema["type"] == "string")
    }

    /// The task that waits for it. A review of a delivery only names the task that its event was about.
    pub fn held_task(&self) -> Option<TaskId> {
        self.task_id.filter(|_| self.subject.delivery.is_none())
    }

    pub fn call_id(&self) -> Option<CallId> {
        self.call.as_ref().map(|call| call.id)
    }
}

/// Room for 4,000 characters of any script. A longer note is cut.
pub const MAX_NOTE_BYTES: usize = 16_000;

/// A person's decision on a review.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewDecision {
    pub decision: DecisionKind,
    pub expected_version: u32,
    /// Needed to `approve` a call: the hash of the plan that was shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// For `revise`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Value>,
    /// For `answer`.
    #[serde(default, deserialize_with = "json::present", skip_serializing_if = "Option::is_none")]
    pub answer: Option<Value>,
    /// For `confirm_succeeded` and `resolve`.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub result: Value,
    /// For `resume`: the new totals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// For `retry` of a dead letter: go on with the agent's current version.
    #[serde(default, skip_serializing_if = "is_default")]
    pub upgrade: bool,
}

impl ReviewDecision {
    /// A decision on the review exactly as it was shown.
    pub fn on(review: &Review, decision: DecisionKind) -> Self {
        Self {
            decision,
            expected_version: review.version,
            plan_hash: review.call.as_ref().and_then(|call| call.plan_hash.clone()),
            note: None,
            arguments: None,
            answer: None,
            result: Value::Null,
            budget: None,
            upgrade: false,
        }
    }
}

/// What a review shows of a delivery.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Undelivered {
    pub id: Uuid,
    /// Or the channel.
    pub webhook: Name,
    pub event_id: Uuid,
    #[serde(rename = "type")]
    pub kind: String,
}

/// Whose task, or whose event, a review is about.
pub struct Requester {
    pub task_id: Option<TaskId>,
    pub tenant: Tenant,
    pub owner: UserName,
    pub agent: Name,
}
