//! Reads a user's roles and permissions.

use leasehold_base::{
    id::{Tenant, UserName},
    refusal::Refusal,
};
use leasehold_engine::access::{Grants, Principal};

use crate::db::{error::Result, pool::Session};

/// A role that this version does not know grants nothing here.
pub(crate) fn from_columns(roles: &[String], permissions: &[String], active: bool) -> Grants {
    let roles = roles.iter().filter_map(|role| role.parse().ok()).collect();
    Grants { roles, permissions: permissions.iter().filter_map(|permission| permission.parse().ok()).collect(), active }
}

pub(crate) async fn grants_of(db: &mut Session<'_>, tenant: &Tenant, user: &UserName) -> Result<Option<Grants>> {
    let statement = sqlx::query!(
        "SELECT roles, permissions, active FROM users WHERE tenant = $1 AND name = $2",
        &**tenant,
        &**user
    );
    Ok(db.run(|c| statement.fetch_optional(c)).await?.map(|row| from_columns(&row.roles, &row.permissions, row.active)))
}

/// `by` is who asks through the API. A command that has the database's address needs no right.
pub(crate) fn check_manager(
    by: Option<&Principal>,
    tenant: &Tenant,
    touched: &[Option<&Grants>],
) -> Result<(), Refusal> {
    let Some(by) = by else { return Ok(()) };
    by.may_manage_users(tenant)?;
    match touched.iter().flatten().any(|grants| grants.is_installation_wide()) {
        true => Err(Refusal::forbidden("operators and services are managed only by commands that use the database")),
        false => Ok(()),
    }
}
