//! Who may do what.

use leasehold_base::{
    id::{KeyId, Tag, Tenant, UserName},
    refusal::Refusal,
    word_enum,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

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

pub(crate) fn lacks(role: Role) -> Refusal {
    Refusal::forbidden(format!("this needs the role `{role}`"))
}

impl Principal {
    /// As it is stored wherever the user may be of another tenant.
    pub fn qualified_name(&self) -> String {
        format!("{}/{}", self.tenant, self.user)
    }

    /// How the record of that tenant names this user.
    pub fn actor_in(&self, tenant: &Tenant) -> Actor {
        let from_elsewhere = (*tenant != self.tenant).then(|| self.qualified_name());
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

    pub fn may_give_feedback(&self, tenant: &Tenant, owner: &UserName) -> Result<(), Refusal> {
        self.may_see("task", tenant, owner)?;
        self.require(if *owner == self.user { Role::Member } else { Role::Reviewer })
    }

    pub fn may_upload(&self) -> Result<(), Refusal> {
        self.require(Role::Member).or_else(|lack| self.require(Role::Reviewer).or(Err(lack)))
    }

    pub fn may_pause(&self, tenant: &Tenant, owner: &UserName) -> Result<(), Refusal> {
        if self.is_operator() { Ok(()) } else { self.may_control(tenant, owner) }
    }

    pub fn may_control(&self, tenant: &Tenant, owner: &UserName) -> Result<(), Refusal> {
        self.may_see("task", tenant, owner)?;
        self.require(if *owner == self.user { Role::Member } else { Role::Admin })
    }

    pub fn as_operator(&self) -> Result<Operator<'_>, Refusal> {
        self.require(Role::Operator).map(|()| Operator(self))
    }

    pub fn as_auditor(&self) -> Result<Auditor<'_>, Refusal> {
        self.require(Role::Auditor).map(|()| Auditor(&self.tenant))
    }

    /// Sums and explanations are about everyone's writes, so they are for those who see everyone's tasks.
    pub fn as_policy_reader(&self) -> Result<PolicyReader<'_>, Refusal> {
        self.require(Role::Reviewer).or_else(|lack| self.require(Role::Auditor).or(Err(lack)))?;
        Ok(PolicyReader(&self.tenant))
    }

    pub fn as_user_reader<'a>(&self, tenant: &'a Tenant) -> Result<UserReader<'a>, Refusal> {
        if *tenant != self.tenant || !self.grants.has_role(Role::Auditor) {
            self.may_manage_users(tenant)?;
        }
        Ok(UserReader(tenant))
    }

    pub fn may_manage_users(&self, tenant: &Tenant) -> Result<(), Refusal> {
        match () {
            () if self.grants.has_role(Role::Service) => Ok(()),
            () if *tenant != self.tenant => Err(Refusal::not_found("tenant")),
            () => self.require(Role::Admin),
        }
    }
}

/// Proof that a user is an operator. Only [`Principal::as_operator`] makes one.
#[derive(Clone, Copy)]
pub struct Operator<'a>(&'a Principal);

impl<'a> Operator<'a> {
    pub fn principal(self) -> &'a Principal {
        self.0
    }
}

/// Proof that a user may read a tenant's audit trail. Only [`Principal::as_auditor`] makes one.
#[derive(Clone, Copy)]
pub struct Auditor<'a>(&'a Tenant);

impl<'a> Auditor<'a> {
    pub fn tenant(self) -> &'a Tenant {
        self.0
    }
}

/// Proof that a user may read what a tenant has used. Only [`Principal::as_policy_reader`] makes one.
#[derive(Clone, Copy)]
pub struct PolicyReader<'a>(&'a Tenant);

impl<'a> PolicyReader<'a> {
    pub fn tenant(self) -> &'a Tenant {
        self.0
    }
}

/// Proof that a user may read a tenant's users and keys. A request gets one from [`Principal::as_user_reader`].
#[derive(Clone, Copy)]
pub struct UserReader<'a>(&'a Tenant);

impl<'a> UserReader<'a> {
    /// A command that has the database's address needs no right.
    pub fn with_database_address(tenant: &'a Tenant) -> Self {
        Self(tenant)
    }

    pub fn tenant(self) -> &'a Tenant {
        self.0
    }
}
