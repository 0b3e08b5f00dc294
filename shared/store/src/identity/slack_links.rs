//! Which user a Slack user is.

use leasehold_base::{
    id::{Name, Tenant, UserName},
    refusal::Refusal,
};
use leasehold_engine::{access::Principal, model::audit::AuditRecord};

use super::grants::{check_manager, grants_of};
use crate::{
    audit::{self, AuditScope},
    db::{
        codec::parse,
        error::{Refusable, Result},
    },
    store::Store,
};

impl Store {
    /// Without `slack_user`, it removes the link. A link lets someone decide as that user, so it takes the same right
    /// as making them a key.
    pub async fn link_slack_user(
        &self,
        by: Option<&Principal>,
        (tenant, user): (&Tenant, &UserName),
        slack_user: Option<&Name>,
    ) -> Refusable<()> {
        let mut tx = self.core.begin("linking a Slack user").await?;
        let lock = sqlx::query!("SELECT name FROM tenants WHERE name = $1 FOR NO KEY UPDATE", &**tenant);
        tx.db.run(|c| lock.fetch_optional(c)).await?;
        let grants = grants_of(&mut tx.db, tenant, user).await?;
        let slack_user = slack_user.map(|id| &**id);
        let other = sqlx::query_scalar!(
            "SELECT name FROM users WHERE tenant = $1 AND name <> $2 AND slack_user = $3",
            &**tenant,
            &**user,
            slack_user
        );
        let other = tx.db.run(|c| other.fetch_optional(c)).await?;
        let allowed = check_manager(by, tenant, &[grants.as_ref()]).and_then(|()| match (&grants, other) {
            (None, _) => Err(Refusal::not_found("user")),
            (_, Some(other)) => {
                Err(Refusal::conflict("already_linked", format!("that Slack user is linked to {other}")))
            }
            (_, None) => Ok(()),
        });
        if allowed.is_err() {
            return tx.rollback().await.map(|()| allowed);
        }
        let link = sqlx::query!(
            "UPDATE users SET slack_user = $3 WHERE tenant = $1 AND name = $2",
            &**tenant,
            &**user,
            slack_user
        );
        tx.db.run(|c| link.execute(c)).await?;
        let detail = serde_json::json!({"slack_user": slack_user});
        let record = AuditRecord::done("user.linked", by.map(|by| by.actor_in(tenant)), detail);
        audit::record(&mut tx.db, AuditScope::about(tenant, user), record).await?;
        tx.commit().await.map(Ok)
    }

    /// The active user whom a verified request from Slack stands for.
    pub async fn linked_to_slack(&self, tenant: &Tenant, slack_user: &Name) -> Result<Option<Principal>> {
        let find = sqlx::query_scalar!(
            "SELECT name FROM users WHERE tenant = $1 AND slack_user = $2",
            &**tenant,
            &**slack_user
        );
        let found = self.core.pool.session("finding a Slack user").await?.run(|c| find.fetch_optional(c)).await?;
        let Some(user) = found else { return Ok(None) };
        Ok(self.vouched_for(tenant.clone(), parse(&user)?).await?.map(|mut linked| {
            linked.principal.grants.roles.retain(|role| !role.is_installation_wide());
            Principal { via: Some(format!("slack:{slack_user}")), ..linked.principal }
        }))
    }
}
