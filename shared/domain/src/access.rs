//! Who may do what.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    bulk::BulkDecision,
    definition::tool::Risk,
    id::{KeyId, Tag, Tenant, UserName},
    refusal::Refusal,
    review::{DecisionKind, Review, ReviewKind},
    task::Task,
    time::Time,
    view::TaskView,
    word_enum,
};

word_enum! {
    pub enum Role {
        Member,
        Reviewer,
        Auditor,
        Admin,
        Operator,
        Service,
    }
}

impl Role {
    /// Such a role reaches beyond one tenant, so only someone with the database's address may grant it.
    pub fn is_installation_wide(self) -> bool {
        matches!(self, Self::Operator | Self::Service)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    pub roles: Vec<Role>,
    pub permissions: Vec<Tag>,
    pub active: bool,
}

impl Default for Grants {
    fn default() -> Self {
        Self { roles: Vec::new(), permissions: Vec::new(), active: true }
    }
}

impl Grants {
    pub fn has_role(&self, role: Role) -> bool {
        let implied =
            matches!(role, Role::Member | Role::Reviewer | Role::Auditor) && self.roles.contains(&Role::Admin);
        self.active && (implied || self.roles.contains(&role))
    }

    /// Whether the user is active and holds the permission, if one is asked for. No role implies a permission.
    pub fn permit(&self, permission: Option<&Tag>) -> bool {
        self.active && permission.is_none_or(|permission| self.permissions.contains(permission))
    }

    pub fn is_installation_wide(&self) -> bool {
        self.roles.iter().any(|role| role.is_installation_wide())
    }
}

/// A user, with the grants that the database held a moment ago.
#[derive(Clone, Debug)]
pub struct Principal {
    pub tenant: Tenant,
    pub user: UserName,
    pub grants: Grants,
    /// The service that acts for this user, as `tenant/user`.
    pub via: Option<String>,
    /// None if an identity provider vouched for the user.
    pub key: Option<KeyUsed>,
}

/// The API key that a request came through, or that its console session was started with.
#[derive(Clone, Debug, PartialEq)]
pub struct KeyUsed {
    pub id: KeyId,
    /// `tenant/user`, or `database` for a command that had the database's address.
    pub made_by: String,
}

/// Who did something, for the record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Actor {
    pub user: UserName,
    /// Who really asked, as `tenant/user`: a service that acted for this user, or this user from another tenant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
    /// For the audit trail alone.
    #[serde(skip)]
    pub key: Option<KeyUsed>,
}

/// The tasks and reviews that a query may return. No query can be written without one.
#[derive(Clone, Debug)]
pub struct Visibility {
    /// All of them, for an operator.
    pub tenant: Option<Tenant>,
    /// Only this user's, when set.
    pub owner: Option<UserName>,
}

/// An API key, without its secret.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Key)]
pub struct KeyView {
    pub id: KeyId,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Time,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Time>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub revoked_at: Option<Time>,
    /// To the minute.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_used_at: Option<Time>,
}

/// What it takes to approve one call.
pub struct ApprovalRule<'a> {
    pub risk: Risk,
    pub permission: Option<&'a Tag>,
    pub owner: &'a UserName,
    /// Everyone who has changed the call. A later revision may leave an earlier one's change standing.
    pub revisers: Vec<UserName>,
}

impl ApprovalRule<'_> {
    /// The right by which this user may approve: a permission, `owner` or `reviewer`.
    pub fn right_of(&self, user: &UserName, grants: &Grants) -> Result<String, Refusal> {
        let is_owner = user == self.owner;
        let needs_second_person = self.risk >= Risk::R3;
        if needs_second_person && is_owner {
            return Err(Refusal::forbidden("an R3 call needs a reviewer other than the task's owner"));
        }
        if needs_second_person && self.revisers.contains(user) {
            return Err(Refusal::forbidden(
                "an R3 call needs a reviewer other than the author of any of its revisions",
            ));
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

fn lacks(role: Role) -> Refusal {
    Refusal::forbidden(format!("this needs the role `{role}`"))
}

impl Principal {
    /// How the record of that tenant names this user.
    pub fn actor_in(&self, tenant: &Tenant) -> Actor {
        let from_elsewhere = (*tenant != self.tenant).then(|| format!("{}/{}", self.tenant, self.user));
        Actor { user: self.user.clone(), via: self.via.clone().or(from_elsewhere), key: self.key.clone() }
    }

    pub fn is_operator(&self) -> bool {
        self.grants.has_role(Role::Operator)
    }

    pub fn require(&self, role: Role) -> Result<(), Refusal> {
        if self.grants.has_role(role) { Ok(()) } else { Err(lacks(role)) }
    }

    /// What this user's lists hold, narrowed to one tenant if they ask.
    pub fn listing(&self, tenant: Option<&Tenant>) -> Result<Visibility, Refusal> {
        if self.is_operator() {
            return Ok(Visibility { tenant: tenant.cloned(), owner: None });
        }
        if tenant.is_some_and(|tenant| *tenant != self.tenant) {
            return Err(Refusal::not_found("tenant"));
        }
        self.own_listing()
    }

    /// What they see with its payloads.
    pub fn own_listing(&self) -> Result<Visibility, Refusal> {
        let sees_all = self.grants.has_role(Role::Reviewer) || self.grants.has_role(Role::Auditor);
        if !sees_all {
            self.require(Role::Member)?;
        }
        Ok(Visibility { tenant: Some(self.tenant.clone()), owner: (!sees_all).then(|| self.user.clone()) })
    }

    /// Whether this user may see something with its payloads. Something of another tenant does not exist, as far as
    /// they can tell. Nor does a colleague's task for a member, who could not list it either.
    pub fn may_see(&self, what: &str, tenant: &Tenant, owner: &UserName) -> Result<(), Refusal> {
        let own = Some(self.own_listing()).filter(|_| *tenant == self.tenant);
        match own {
            Some(Ok(view)) if view.owner.as_ref().is_none_or(|only| only == owner) => Ok(()),
            _ if self.is_operator() => Err(Refusal::forbidden(format!("an operator sees only how this {what} stands"))),
            Some(Err(refusal)) => Err(refusal),
            _ => Err(Refusal::not_found(what)),
        }
    }

    /// Whether this user may know of it at all.
    pub fn may_know(&self, what: &str, tenant: &Tenant, owner: &UserName) -> Result<(), Refusal> {
        if self.is_operator() { Ok(()) } else { self.may_see(what, tenant, owner) }
    }

    /// The task, without its payloads if this user knows of it only as an operator.
    pub fn show_task(&self, task: &Task) -> Result<TaskView, Refusal> {
        self.may_know("task", &task.tenant, &task.owner)?;
        let view = TaskView::from(task);
        Ok(if self.may_see("task", &task.tenant, &task.owner).is_ok() { view } else { view.without_payloads() })
    }

    pub fn show_review(&self, review: Review) -> Result<Review, Refusal> {
        self.may_know("review", &review.tenant, &review.owner)?;
        Ok(if self.may_see("review", &review.tenant, &review.owner).is_ok() {
            review
        } else {
            review.without_payloads()
        })
    }

    pub fn may_pause(&self, tenant: &Tenant, owner: &UserName) -> Result<(), Refusal> {
        if self.is_operator() { Ok(()) } else { self.may_steer(tenant, owner) }
    }

    /// The reviews that a bulk decision reaches: an operator redrives in any tenant, a reviewer decides in their own.
    pub fn bulk_scope(
        &self,
        bulk: &BulkDecision,
        kinds: Vec<ReviewKind>,
    ) -> Result<(Visibility, Vec<ReviewKind>), Refusal> {
        let (listing, is_redrive) = (self.listing(bulk.filter.tenant.as_ref())?, bulk.decision == DecisionKind::Retry);
        if self.is_operator() && is_redrive && kinds.contains(&ReviewKind::DeadLetter) {
            return Ok((listing, vec![ReviewKind::DeadLetter]));
        }
        if listing.tenant.is_some_and(|tenant| tenant != self.tenant) {
            return Err(Refusal::forbidden("in another tenant, an operator can only retry dead letters"));
        }
        self.require(Role::Reviewer)?;
        Ok((self.own_listing()?, kinds))
    }

    pub fn may_steer(&self, tenant: &Tenant, owner: &UserName) -> Result<(), Refusal> {
        self.may_see("task", tenant, owner)?;
        self.require(if *owner == self.user { Role::Member } else { Role::Admin })
    }

    pub fn may_read_users(&self, tenant: &Tenant) -> Result<(), Refusal> {
        if *tenant == self.tenant && self.grants.has_role(Role::Auditor) {
            Ok(())
        } else {
            self.may_manage_users(tenant)
        }
    }

    pub fn may_manage_users(&self, tenant: &Tenant) -> Result<(), Refusal> {
        match () {
            () if self.grants.has_role(Role::Service) => Ok(()),
            () if *tenant != self.tenant => Err(Refusal::not_found("tenant")),
            () => self.require(Role::Admin),
        }
    }
}

impl Review {
    /// The right by which a user may take this decision. `permission` is the tool's `approval.permission`.
    pub fn right_to(
        &self,
        by: &Principal,
        decision_kind: DecisionKind,
        permission: Option<&Tag>,
    ) -> Result<String, Refusal> {
        if (self.kind, decision_kind) == (ReviewKind::DeadLetter, DecisionKind::Retry) && by.is_operator() {
            return Ok("operator".into());
        }
        by.may_see("review", &self.tenant, &self.owner)?;
        match (self.kind, &self.call) {
            (ReviewKind::Approval | ReviewKind::UnknownOutcome, Some(call)) => {
                // The author of a revision may withdraw or mend it, but not be the one who lets it through.
                let lets_through = self.kind == ReviewKind::UnknownOutcome || decision_kind == DecisionKind::Approve;
                let revisers = call.revisers.iter().chain(&call.revised_by).filter(|_| lets_through).cloned().collect();
                ApprovalRule { risk: call.risk, permission, owner: &self.owner, revisers }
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
