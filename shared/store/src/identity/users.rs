//! Tenants, users and their grants.

use leasehold_base::{
    id::{Tenant, UserName},
    refusal::Refusal,
};
use leasehold_engine::{
    access::{Grants, Principal, Role, UserReader},
    model::audit::AuditRecord,
};

use super::{
    authenticated::Authenticated,
    grants::{self, check_manager, grants_of},
};
use crate::{
    audit::{self, AuditScope},
    db::{
        codec::parse,
        error::{Refusable, Result},
        paging::Paging,
    },
    store::Store,
};

impl Store {
    /// An active user whom someone else vouches for: an identity provider, or a service. A service has only keys.
    pub async fn vouched_for(&self, tenant: Tenant, user: UserName) -> Result<Option<Authenticated>> {
        let statement = sqlx::query!(
            r#"SELECT roles, permissions, (SELECT max_queued FROM tenants WHERE name = $1),
                (SELECT generation FROM catalog) AS "generation!", clock_timestamp() AS "now!"
            FROM users WHERE tenant = $1 AND name = $2 AND active"#,
            &*tenant,
            &*user
        );
        let mut db = self.core.pool.session("reading a user").await?;
        let Some(row) = db.run(|c| statement.fetch_optional(c)).await? else { return Ok(None) };
        let (catalog, grants) = (
            self.core.catalog(&mut db, row.generation).await?,
            grants::from_columns(&row.roles, &row.permissions, true),
        );
        let (principal, max_queued) =
            (Principal { tenant, user, grants, via: None, key: None }, row.max_queued.map(|max| max as u32));
        let is_service = principal.grants.has_role(Role::Service);
        Ok((!is_service).then_some(Authenticated { principal, catalog, now: row.now, max_queued, gateway: None }))
    }

    /// Up to two users whose names differ from this only in case.
    pub async fn users_ignoring_case(&self, tenant: &Tenant, user: &UserName) -> Result<Vec<UserName>> {
        let statement = sqlx::query_scalar!(
            "SELECT name FROM users WHERE tenant = $1 AND lower(name) = $2 LIMIT 2",
            &**tenant,
            user.to_ascii_lowercase()
        );
        let names = self.core.pool.session("looking for a user").await?.run(|c| statement.fetch_all(c)).await?;
        names.iter().map(|name| parse(name)).collect()
    }

    /// The same request as one of this user's, made through `service`.
    pub async fn act_as(&self, service: &Principal, tenant: Tenant, user: UserName) -> Result<Option<Authenticated>> {
        Ok(self.vouched_for(tenant, user).await?.map(|mut acting| {
            // Acting for someone must not be a way to the roles that only the database's address can grant.
            acting.principal.grants.roles.retain(|role| !role.is_installation_wide());
            acting.principal.via = Some(service.qualified_name());
            acting.principal.key.clone_from(&service.key);
            acting
        }))
    }

    /// Makes a service's customer a member with no permission, if the tenant exists and has no user of that name.
    pub async fn add_customer(&self, service: &Principal, tenant: &Tenant, user: &UserName) -> Result<()> {
        if self.catalog().await?.keeps_format_1 {
            return Ok(());
        }
        let mut tx = self.core.begin("adding a customer").await?;
        let add = sqlx::query!(
            "INSERT INTO users (tenant, name, roles, permissions, active)
             SELECT name, $2, '{member}', '{}', true FROM tenants WHERE name = $1 ON CONFLICT DO NOTHING",
            &**tenant,
            &**user
        );
        if tx.db.run(|c| add.execute(c)).await?.rows_affected() > 0 {
            let detail = serde_json::json!({"before": null, "after": Grants { roles: vec![Role::Member], permissions: Vec::new(), active: true }});
            let record = AuditRecord::done("user.set", Some(service.actor_in(tenant)), detail);
            audit::record(&mut tx.db, AuditScope::about(tenant, user), record).await?;
        }
        tx.commit().await
    }

    /// Creates the tenant and the user, or replaces the user's grants.
    pub async fn set_user(
        &self,
        by: Option<&Principal>,
        tenant: &Tenant,
        user: &UserName,
        grants: &Grants,
    ) -> Refusable<()> {
        let is_storable = user.fits_format_1() || !self.catalog().await?.keeps_format_1;
        let mut tx = self.core.begin("setting a user").await?;
        let create = sqlx::query!("INSERT INTO tenants (name) VALUES ($1) ON CONFLICT DO NOTHING", &**tenant);
        tx.db.run(|c| create.execute(c)).await?;
        // Under this lock, the grants that are checked are the ones that are replaced.
        tx.db
            .run(|c| sqlx::query!("SELECT name FROM tenants WHERE name = $1 FOR NO KEY UPDATE", &**tenant).fetch_one(c))
            .await?;
        let before = grants_of(&mut tx.db, tenant, user).await?;
        let allowed = check_manager(by, tenant, &[before.as_ref(), Some(grants)]).and_then(|()| {
            is_storable.then_some(()).ok_or_else(|| Refusal::not_finalized(format_args!("the name `{user}`")))
        });
        if allowed.is_err() || before.as_ref() == Some(grants) {
            return tx.rollback().await.map(|()| allowed);
        }
        let roles: Vec<_> = grants.roles.iter().map(ToString::to_string).collect();
        let permissions: Vec<_> = grants.permissions.iter().map(ToString::to_string).collect();
        let set = sqlx::query!(
            "INSERT INTO users (tenant, name, roles, permissions, active) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (tenant, name) DO UPDATE SET roles = $3, permissions = $4, active = $5, version = users.version + 1",
            &**tenant, &**user, &roles, &permissions, grants.active
        );
        tx.db.run(|c| set.execute(c)).await?;
        if !grants.active {
            let end = sqlx::query!(
                "DELETE FROM keys WHERE tenant = $1 AND user_name = $2 AND kind IN ('session', 'link')",
                &**tenant,
                &**user
            );
            tx.db.run(|c| end.execute(c)).await?;
        }
        if grants.is_installation_wide() {
            let revoke = sqlx::query!(
                "UPDATE keys SET revoked_at = now() WHERE tenant = $1 AND user_name = $2 AND made_by_api AND revoked_at IS NULL",
                &**tenant,
                &**user
            );
            tx.db.run(|c| revoke.execute(c)).await?;
        }
        let record = AuditRecord::done(
            "user.set",
            by.map(|by| by.actor_in(tenant)),
            serde_json::json!({"before": before, "after": grants}),
        );
        audit::record(&mut tx.db, AuditScope::about(tenant, user), record).await?;
        tx.commit().await.map(Ok)
    }

    /// By name, those whose names have this start.
    pub async fn users(
        &self,
        reader: UserReader<'_>,
        start: Option<&UserName>,
        paging: Paging<UserName>,
    ) -> Result<Vec<(UserName, Grants)>> {
        let statement = sqlx::query!(
            "SELECT name, roles, permissions, active FROM users WHERE tenant = $1 AND name > $2 AND name >= $4 AND name < $4 || '~~'
             ORDER BY name LIMIT $3",
            &**reader.tenant(),
            paging.after.as_deref().unwrap_or_default(),
            paging.limit as i64,
            start.map_or("", |start| &**start)
        );
        let rows = self.core.pool.session("listing users").await?.run(|c| statement.fetch_all(c)).await?;
        rows.iter()
            .map(|row| Ok((parse(&row.name)?, grants::from_columns(&row.roles, &row.permissions, row.active))))
            .collect()
    }
}
