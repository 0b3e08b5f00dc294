//! A tenant's limits on running and queued tasks.

use std::num::NonZeroU32;

use leasehold_base::{id::Tenant, json, refusal::Refusal};
use leasehold_definitions::pacing::Throttle;
use leasehold_engine::model::audit::AuditRecord;

use super::throttles;
use crate::{
    audit::{self, AuditScope},
    db::error::Result,
    identity::authenticated::Authenticated,
    store::Store,
    tasks::transaction::Transaction,
};

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Quota {
    pub max_running: Option<u32>,
    pub max_queued: Option<u32>,
}

/// `None` leaves a limit as it is, and `Some(None)` lifts it.
#[derive(Clone, Copy, Debug)]
pub struct QuotaChange {
    pub max_running: Option<Option<NonZeroU32>>,
    pub max_queued: Option<Option<u32>>,
}

impl Store {
    pub async fn set_quota(&self, tenant: &Tenant, change: QuotaChange) -> Result<Quota> {
        let mut tx = self.core.begin("setting a tenant's quota").await?;
        let column = |max: u32| max.min(i32::MAX as u32) as i32;
        let set = sqlx::query!(
            "INSERT INTO tenants (name, max_running, max_queued) VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET
                max_running = CASE WHEN $4 THEN $2 ELSE tenants.max_running END,
                max_queued = CASE WHEN $5 THEN $3 ELSE tenants.max_queued END
             RETURNING max_running, max_queued",
            &**tenant,
            change.max_running.flatten().map(|max| column(max.get())),
            change.max_queued.flatten().map(column),
            change.max_running.is_some(),
            change.max_queued.is_some()
        );
        let row = tx.db.run(|c| set.fetch_one(c)).await?;
        let [max_running, max_queued] = [row.max_running, row.max_queued].map(|max| max.map(|max| max as u32));
        let quota = Quota { max_running, max_queued };
        throttles::forget_limits(&mut tx, &[Throttle::name("tenant", tenant)]).await?;
        audit::record(
            &mut tx.db,
            AuditScope::under(tenant),
            AuditRecord::done("quota.set", None, json::to_value(&quota)),
        )
        .await?;
        tx.commit().await.map(|()| quota)
    }
}

/// Counts after inserting, under the tenant's lock, so that two submissions cannot both take the last place.
pub(crate) async fn over_quota(tx: &mut Transaction<'_>, by: &Authenticated) -> Result<Option<Refusal>> {
    let Some(max) = by.max_queued else { return Ok(None) };
    let tenant = &*by.principal.tenant;
    tx.db
        .run(|c| sqlx::query!("SELECT name FROM tenants WHERE name = $1 FOR NO KEY UPDATE", tenant).fetch_one(c))
        .await?;
    let is_over = sqlx::query_file_scalar!("src/limits/over_quota.sql", tenant, i64::from(max));
    let is_over = tx.db.run(|c| is_over.fetch_one(c)).await?;
    Ok(is_over.then(|| Refusal::over_quota(format!("the tenant may have {max} tasks queued or waiting to start"))))
}
