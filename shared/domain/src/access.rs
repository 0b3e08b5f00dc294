//! Who may do what.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    definition::tool::Risk,
    id::{Tag, Tenant, UserName},
    refusal::Refusal,
    review::ReviewKind,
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
}

/// Who did something, for the record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Actor {
    pub user: UserName,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<String>,
}

/// The tasks and reviews that a query may return. No query can be written without one.
#[derive(Clone, Debug)]
pub struct Visibility {
    pub tenant: Tenant,
    /// Only this user's, when set.
    pub owner: Option<UserName>,
}

impl Visibility {
    pub fn covers(&self, tenant: &Tenant, owner: &UserName) -> bool {
        self.tenant == *tenant && self.owner.as_ref().is_none_or(|only| only == owner)
    }
}

/// What it takes to approve one call.
pub struct ApprovalRule<'a> {
    pub risk: Risk,
    pub permission: Option<&'a Tag>,
    pub owner: &'a UserName,
    /// Who wrote the revision in question, if a person did.
    pub author: Option<&'a UserName>,
}

impl ApprovalRule<'_> {
    /// The right by which this user may approve: a permission, `owner` or `reviewer`.
    pub fn right_of(&self, user: &UserName, grants: &Grants) -> Result<String, Refusal> {
        let is_owner = user == self.owner;
        let needs_second_person = self.risk >= Risk::R3;
        if needs_second_person && is_owner {
            return Err(Refusal::forbidden("an R3 call needs a reviewer other than the task's owner"));
        }
        if needs_second_person && self.author == Some(user) {
            return Err(Refusal::forbidden("an R3 call needs a reviewer other than the author of its revision"));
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
    pub fn actor(&self) -> Actor {
        Actor { user: self.user.clone(), via: self.via.clone() }
    }

    pub fn require(&self, role: Role) -> Result<(), Refusal> {
        if self.grants.has_role(role) { Ok(()) } else { Err(lacks(role)) }
    }

    pub fn visibility(&self) -> Result<Visibility, Refusal> {
        let sees_all = self.grants.has_role(Role::Reviewer) || self.grants.has_role(Role::Auditor);
        if !sees_all {
            self.require(Role::Member)?;
        }
        Ok(Visibility { tenant: self.tenant.clone(), owner: (!sees_all).then(|| self.user.clone()) })
    }

    /// Something of another tenant does not exist, as far as this user can tell. Nor does a colleague's task for a
    /// member, who could not list it either.
    pub fn may_see(&self, what: &str, tenant: &Tenant, owner: &UserName) -> Result<(), Refusal> {
        if *tenant == self.tenant && self.visibility()?.covers(tenant, owner) {
            return Ok(());
        }
        Err(Refusal::not_found(what))
    }

    pub fn may_steer(&self, tenant: &Tenant, owner: &UserName) -> Result<(), Refusal> {
        self.may_see("task", tenant, owner)?;
        self.require(if *owner == self.user { Role::Member } else { Role::Admin })
    }

    /// For the reviews that are not about approving a call; those follow an [`ApprovalRule`].
    pub fn may_decide(&self, kind: ReviewKind, owner: &UserName) -> Result<(), Refusal> {
        let is_own = *owner == self.user && matches!(kind, ReviewKind::Question | ReviewKind::Plan);
        if is_own && self.grants.has_role(Role::Member) { Ok(()) } else { self.require(Role::Reviewer) }
    }

    pub fn may_manage_users(&self, tenant: &Tenant) -> Result<(), Refusal> {
        match () {
            () if self.grants.has_role(Role::Service) => Ok(()),
            () if *tenant != self.tenant => Err(Refusal::not_found("tenant")),
            () => self.require(Role::Admin),
        }
    }
}
