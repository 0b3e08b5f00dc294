//! Who may approve a call, or decide a review.

use leasehold_base::{
    id::{Tag, UserName},
    refusal::Refusal,
};
use leasehold_definitions::tool::{Risk, Tool};

use crate::{
    access::{Grants, Principal, Role, lacks},
    model::review::{DecisionKind, Review, ReviewKind},
};

/// What it takes to approve one call.
pub struct ApprovalRule<'a> {
    pub risk: Risk,
    /// A tier or an excess asks for people other than the owner, whatever the risk.
    pub is_tiered: bool,
    pub permission: Option<&'a Tag>,
    pub owner: &'a UserName,
    /// Everyone who has changed the call. A later revision may leave an earlier one's change standing.
    pub revisers: Vec<UserName>,
}

impl ApprovalRule<'_> {
    /// The right by which this user may approve: a permission, `owner` or `reviewer`.
    pub fn right_of(&self, user: &UserName, grants: &Grants) -> Result<String, Refusal> {
        let is_owner = user == self.owner;
        let needs_second_person = self.risk >= Risk::R3 || self.is_tiered;
        let call = if self.risk >= Risk::R3 { "an R3 call" } else { "this call" };
        if needs_second_person && is_owner {
            return Err(Refusal::forbidden(format!("{call} needs a reviewer other than the task's owner")));
        }
        if needs_second_person && self.revisers.contains(user) {
            return Err(Refusal::forbidden(format!(
                "{call} needs a reviewer other than the author of any of its revisions"
            )));
        }
        let role = match () {
            () if is_owner && grants.has_role(Role::Member) => "owner",
            () if grants.has_role(Role::Reviewer) => "reviewer",
            () => return Err(lacks(Role::Reviewer)),
        };
        match self.permission {
            Some(permission) if !grants.permit(self.permission) => {
                Err(Refusal::forbidden(format!("deciding on this call needs the permission `{permission}`")))
            }
            Some(permission) => Ok(permission.to_string()),
            None => Ok(role.into()),
        }
    }
}

impl Review {
    /// Whether it waits for this user: they may take its first decision, and have not voted yet.
    pub fn is_for(&self, by: &Principal, catalog: &leasehold_definitions::catalog::Catalog) -> bool {
        let tool = self.call.as_ref().and_then(|call| Some(catalog.tool(&call.tool)?.1));
        !self.has_vote_of(&by.user)
            && self.decisions.first().is_some_and(|first| self.right_to(by, *first, tool).is_ok())
    }

    /// The right by which a user may take this decision. `tool` is that of the review's call.
    pub fn right_to(
        &self,
        by: &Principal,
        decision_kind: DecisionKind,
        tool: Option<&Tool>,
    ) -> Result<String, Refusal> {
        if (self.kind, decision_kind) == (ReviewKind::DeadLetter, DecisionKind::Retry) && by.is_operator() {
            return Ok("operator".into());
        }
        by.may_see("review", &self.tenant, &self.owner)?;
        let permission = self.subject.permission.as_ref().or(tool.and_then(|tool| tool.approval.permission.as_ref()));
        match (self.kind, &self.call) {
            (ReviewKind::Approval, _) if tool.is_some_and(|tool| tool.is_memory()) && by.user != self.owner => {
                Err(Refusal::forbidden("only the task's owner decides what is remembered about them"))
            }
            (ReviewKind::Approval | ReviewKind::UnknownOutcome, Some(call)) => {
                // The author of a revision may withdraw or mend it, but not be the one who lets it through.
                let lets_through = self.kind == ReviewKind::UnknownOutcome || decision_kind == DecisionKind::Approve;
                let revisers = call.revisers.iter().chain(&call.revised_by).filter(|_| lets_through).cloned().collect();
                let is_tiered = self.subject.approvers.is_some();
                ApprovalRule { risk: call.risk, is_tiered, permission, owner: &self.owner, revisers }
                    .right_of(&by.user, &by.grants)
            }
            (ReviewKind::Question | ReviewKind::Plan, _)
                if self.owner == by.user && by.grants.has_role(Role::Member) =>
            {
                Ok("owner".into())
            }
            _ => by.require(Role::Reviewer).map(|()| "reviewer".into()),
        }
    }
}
