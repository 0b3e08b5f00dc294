//! A tenant's limits on running and queued tasks, and on what they spend.

use std::num::NonZeroU32;

use leasehold_base::{id::Tenant, json, refusal::Refusal};
use leasehold_definitions::pacing::Throttle;
use leasehold_engine::model::audit::AuditRecord;
use leasehold_wire::spending::SpendCap;

use super::throttles;
use crate::{
    audit::{self, AuditScope},
    db::{
        codec::parse,
        error::{Refusable, Result},
    },
    definitions::catalog,
    identity::authenticated::Authenticated,
    store::Store,
    tasks::transaction::Transaction,
};

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Quota {
    pub max_running: Option<u32>,
    pub max_queued: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_cost: Option<SpendCap>,
}

/// `None` leaves a limit as it is, and `Some(None)` lifts it.
#[derive(Clone, Copy, Debug)]
pub struct QuotaChange {
    pub max_running: Option<Option<NonZeroU32>>,
    pub max_queued: Option<Option<u32>>,
    pub max_cost: Option<Option<SpendCap>>,
}

impl Store {
    pub async fn set_quota(&self, tenant: &Tenant, change: QuotaChange) -> Refusable<Quota> {
        let cap = change.max_cost.flatten();
        if cap.is_some() && self.catalog().await?.keeps_format_1 {
            return Ok(Err(Refusal::not_finalized("a spend cap")));
        }
        let mut tx = self.core.begin("setting a tenant's quota").await?;
        // A worker remembers whether a task's tenant has a cap, for as long as the catalog stays the same.
        if cap.is_some() {
            catalog::raise_generation(&mut tx.db).await?;
        }
        let column = |max: u32| max.min(i32::MAX as u32) as i32;
        let set = sqlx::query!(
            "INSERT INTO tenants (name, max_running, max_queued, max_cost, cost_window_seconds) VALUES ($1, $2, $3, $7::text::numeric, $8)
             ON CONFLICT (name) DO UPDATE SET
                max_running = CASE WHEN $4 THEN $2 ELSE tenants.max_running END,
                max_queued = CASE WHEN $5 THEN $3 ELSE tenants.max_queued END,
                 max_cost = CASE WHEN $6 THEN excluded.max_cost ELSE tenants.max_cost END,
                 cost_window_seconds = CASE WHEN $6 THEN $8 ELSE tenants.cost_window_seconds END,
                 announced_percent = CASE WHEN $6 AND excluded.max_cost IS NULL THEN 0 ELSE tenants.announced_percent END
             RETURNING max_running, max_queued, max_cost || '/' || (1000 * cost_window_seconds)::bigint || 'ms' AS max_cost",
            &**tenant,
            change.max_running.flatten().map(|max| column(max.get())),
            change.max_queued.flatten().map(column),
            change.max_running.is_some(),
            change.max_queued.is_some(),
            change.max_cost.is_some(),
            cap.map(|cap| cap.max.to_string()),
            cap.map(|cap| cap.window.get().as_secs_f64())
        );
        let row = tx.db.run(|c| set.fetch_one(c)).await?;
        let [max_running, max_queued] = [row.max_running, row.max_queued].map(|max| max.map(|max| max as u32));
        let quota = Quota { max_running, max_queued, max_cost: row.max_cost.as_deref().map(parse).transpose()? };
        throttles::forget_limits(&mut tx, &[Throttle::name("tenant", tenant)]).await?;
        audit::record(
            &mut tx.db,
            AuditScope::under(tenant),
            AuditRecord::done("quota.set", None, json::to_value(&quota)),
        )
        .await?;
        tx.commit().await.map(|()| Ok(quota))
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
