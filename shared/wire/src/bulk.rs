//! One decision for many reviews. It is never for an approval or an unknown outcome: each of those needs a look.

use leasehold_base::{
    id::{Name, ReviewId, Tag, TaskId, Tenant},
    refusal::Refusal,
    time::{self, Span, Time},
};
use leasehold_definitions::budget::Budget;
use leasehold_engine::{
    access::{Principal, Role, Visibility},
    model::review::{DecisionKind, Review, ReviewDecision, ReviewKind, ReviewStatus},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

leasehold_base::word_enum! {
    pub enum WaitsFor {
        Me,
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReviewFilter {
    pub status: Option<ReviewStatus>,
    pub kind: Option<ReviewKind>,
    pub task_id: Option<TaskId>,
    pub agent: Option<Name>,
    /// A reason's `code`.
    pub reason: Option<Tag>,
    /// A dead letter's `destination`.
    pub destination: Option<String>,
    /// Those that this user decided, or voted on.
    pub decided_by: Option<leasehold_base::id::UserName>,
    /// Those that wait for the caller.
    #[serde(rename = "for")]
    #[param(inline)]
    pub waits_for: Option<WaitsFor>,
    /// Opened at or after.
    #[schema(value_type = Option<String>, format = DateTime)]
    #[param(value_type = Option<String>, format = DateTime)]
    pub since: Option<Time>,
    /// Opened before.
    #[schema(value_type = Option<String>, format = DateTime)]
    #[param(value_type = Option<String>, format = DateTime)]
    pub before: Option<Time>,
    /// For an operator, who otherwise sees all tenants.
    pub tenant: Option<Tenant>,
    /// In a bulk decision a misspelt filter must not match everything, so unknown keys are kept to be refused.
    #[serde(flatten, skip_serializing)]
    #[schema(ignore)]
    #[param(ignore)]
    pub unknown: std::collections::BTreeMap<String, serde_json::Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkDecision {
    pub filter: ReviewFilter,
    pub decision: DecisionKind,
    /// Each task goes on at a random moment within this time, so that they do not all hit a service at once.
    pub spread: Option<Span>,
    /// Count, and decide nothing.
    #[serde(default)]
    pub dry_run: bool,
    pub note: Option<String>,
    /// For `resume`.
    pub budget: Option<Budget>,
    /// For `retry` of dead letters.
    #[serde(default)]
    pub upgrade: bool,
    /// Stop after about this many, and give a cursor. All of them, unless stated.
    pub limit: Option<usize>,
    pub cursor: Option<ReviewId>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BulkOutcome {
    pub matched: u64,
    pub decided: u64,
    /// Matched, but refused: decided by someone else meanwhile, or with a limit that `budget` does not lift.
    pub skipped: u64,
    pub first_refusal: Option<String>,
    /// Send it as `filter.before` to decide only what was counted, and not what has opened since.
    #[schema(value_type = String, format = DateTime)]
    pub before: Time,
    pub next_cursor: Option<ReviewId>,
}

impl BulkOutcome {
    pub fn note(&mut self, answer: Result<(), Refusal>) {
        match answer {
            Ok(()) => self.decided += 1,
            Err(refusal) => drop(self.first_refusal.get_or_insert(refusal.message)),
        }
    }
}

impl BulkDecision {
    /// The reviews that a bulk decision reaches: an operator redrives in any tenant, a reviewer decides in their own.
    pub fn scope(&self, by: &Principal) -> Result<(Visibility, Vec<ReviewKind>), Refusal> {
        let kinds = self.kinds()?;
        let (listing, is_redrive) = (by.listing(self.filter.tenant.as_ref())?, self.decision == DecisionKind::Retry);
        if by.is_operator() && is_redrive && kinds.contains(&ReviewKind::DeadLetter) {
            return Ok((listing, vec![ReviewKind::DeadLetter]));
        }
        if listing.tenant.is_some_and(|tenant| tenant != by.tenant) {
            return Err(Refusal::forbidden("in another tenant, an operator can only retry dead letters"));
        }
        by.require(Role::Reviewer)?;
        Ok((by.own_listing()?, kinds))
    }

    pub fn new(filter: ReviewFilter, decision: DecisionKind) -> Self {
        Self {
            filter,
            decision,
            spread: None,
            dry_run: false,
            note: None,
            budget: None,
            upgrade: false,
            limit: None,
            cursor: None,
        }
    }

    /// The kinds of review that it applies to.
    pub fn kinds(&self) -> Result<Vec<ReviewKind>, Refusal> {
        let (filter, invalid) = (&self.filter, |message: String| Err(Refusal::invalid("invalid_decision", message)));
        if let Some(key) = filter.unknown.keys().next() {
            return Err(Refusal::invalid("invalid_body", format!("unknown filter `{key}`")));
        }
        if filter.waits_for.is_some() || filter.decided_by.is_some() {
            return Err(Refusal::invalid("invalid_body", "`for` and `decided_by` are only for lists"));
        }
        if filter.status.is_some_and(|status| status != ReviewStatus::Open)
            || !filter.since.iter().chain(&filter.before).copied().all(time::is_plausible)
        {
            return Err(Refusal::invalid("invalid_body", "the filter can match no open review"));
        }
        if matches!(filter.kind, Some(ReviewKind::Approval | ReviewKind::UnknownOutcome)) {
            return invalid("approvals and unknown outcomes are decided one at a time".into());
        }
        // Without a kind, only the decisions that need no input and settle no call are taken.
        let unstated = [ReviewKind::DeadLetter, ReviewKind::Limit, ReviewKind::Compensation];
        let kinds = filter.kind.map_or(unstated.to_vec(), |kind| vec![kind]);
        let kinds: Vec<_> = kinds
            .into_iter()
            .filter(|kind| kind.decisions().contains(&self.decision) && self.decision != DecisionKind::Answer)
            .collect();
        if kinds.is_empty() {
            invalid(format!("`{}` cannot be decided in bulk for these reviews", self.decision))
        } else {
            Ok(kinds)
        }
    }

    pub fn for_one(&self, review: &Review) -> ReviewDecision {
        ReviewDecision {
            note: self.note.clone(),
            budget: self.budget,
            upgrade: self.upgrade,
            ..ReviewDecision::on(review, self.decision)
        }
    }
}
