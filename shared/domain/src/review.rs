//! One thing that waits for a person, and what a person may answer.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    budget::Budget,
    call::Sent,
    definition::tool::Risk,
    id::{CallId, Name, ReviewId, TaskId, Tenant, UserName},
    json,
    task::Reason,
    time::Time,
    view::UsageView,
    word_enum,
};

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
    pub enum Verdict {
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
    pub fn verdicts(self) -> &'static [Verdict] {
        use Verdict::*;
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
    pub task_id: TaskId,
    pub tenant: Tenant,
    pub owner: UserName,
    pub agent: Name,
    pub reason: Reason,
    /// What may be decided. Empty once the review is closed.
    pub decisions: Vec<Verdict>,
    #[schema(value_type = String, format = DateTime)]
    pub opened_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Time>,
    pub call: Option<ReviewedCall>,
    #[serde(flatten)]
    pub subject: Subject,
    pub decision: Option<Verdict>,
    pub decided_by: Option<UserName>,
    /// The service that acted for `decided_by`.
    pub decided_via: Option<String>,
    pub note: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub closed_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ReviewedCall {
    pub id: CallId,
    pub tool: String,
    pub arguments: Value,
    pub risk: Risk,
    pub impact: Option<String>,
    pub revision: u32,
    pub plan_hash: Option<String>,
    pub target: Option<String>,
    pub revised_by: Option<UserName>,
}

/// What a person needs to see besides the call. Each field belongs to one kind of review.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Subject {
    /// `approval`: the arguments of the revision before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_arguments: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// `question`: what the answer must fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<Vec<Value>>,
    /// `unknown_outcome`: when the write was sent, under which key, and what was heard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<Sent>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<UsageView>,
}

impl Review {
    pub(crate) fn without_payloads(self) -> Self {
        let call = self.call.map(|call| ReviewedCall {
            arguments: Value::Null,
            impact: None,
            target: None,
            plan_hash: None,
            ..call
        });
        let subject = Subject { budget: self.subject.budget, usage: self.subject.usage, ..Subject::default() };
        Self { reason: self.reason.without_payload(), call, subject, note: None, ..self }
    }

    pub fn call_id(&self) -> Option<CallId> {
        self.call.as_ref().map(|call| call.id)
    }
}

/// A person's decision on a review.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    pub decision: Verdict,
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
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub upgrade: bool,
}

impl Ruling {
    /// A decision on the review exactly as it was shown.
    pub fn on(review: &Review, decision: Verdict) -> Self {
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
