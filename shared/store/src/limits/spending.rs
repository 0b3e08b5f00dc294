//! A tenant's cap on what its tasks spend: holding work back at it, letting it go again, and telling of both.

use leasehold_base::id::Tenant;
use leasehold_engine::model::reason::{Delay, Reason, ReasonCode};
use leasehold_wire::{
    cloud_event::{EventPublisher, EventSubject},
    spending::SpendingView,
};
use uuid::Uuid;

use super::lines::{self, Waking};
use crate::{
    db::{codec::parse, error::Result, pool::Session, sweeper::SWEEP_SIZE},
    store::Store,
};

/// Goes before a tenant's name, in that of the line in which its tasks wait.
pub(super) const LINE: &str = "spend cap: ";

async fn read(db: &mut Session<'_>, tenant: &Tenant) -> Result<Option<SpendingView>> {
    let statement = sqlx::query!(
        r#"SELECT max_cost::text AS "max_cost!", cost_window_seconds AS "seconds!", (
               SELECT trim_scale(round(least(1e15, coalesce(sum(cost), 0)), 12))::text FROM spending
               WHERE tenant = $1 AND at > statement_timestamp() - make_interval(secs => cost_window_seconds)
           ) AS "spent!"
           FROM tenants WHERE name = $1 AND max_cost IS NOT NULL"#,
        &**tenant
    );
    let Some(row) = db.run(|c| statement.fetch_optional(c)).await? else { return Ok(None) };
    let (tenant, window) = (tenant.clone(), std::time::Duration::from_secs_f64(row.seconds).into());
    Ok(Some(SpendingView { tenant, max_cost: parse(&row.max_cost)?, window, spent: parse(&row.spent)? }))
}

impl Store {
    /// Nothing if the tenant has no cap.
    pub async fn spending(&self, tenant: &Tenant) -> Result<Option<SpendingView>> {
        read(&mut self.core.pool.session("reading what a tenant has spent").await?, tenant).await
    }

    /// What a task must park for, if its tenant is at its cap.
    pub async fn delay_at_spend_cap(&self, tenant: &Tenant) -> Result<Option<Delay>> {
        Ok(self.spending(tenant).await?.filter(SpendingView::is_at_cap).map(|it| {
            let message = format!("the tenant has reached its spend cap of {} in {}", it.max_cost, it.window);
            Delay { reason: Reason::new(ReasonCode::SpendCap, message), slot: Some(format!("{LINE}{tenant}")) }
        }))
    }

    /// Wakes some of the tasks whose tenants are below their caps again.
    pub async fn wake_below_spend_caps(&self) -> Result<()> {
        for line in &self.lines().await? {
            let Some(tenant) = line.strip_prefix(LINE) else { continue };
            if self.delay_at_spend_cap(&parse(tenant)?).await?.is_some() {
                continue;
            }
            let sweep = self.core.task_sweeper.sweep(SWEEP_SIZE, |pick| async move {
                let mut tx = self.core.begin("waking tasks below a spend cap").await?;
                let waking = Waking { line, at_most: SWEEP_SIZE, last_tenant: &mut String::new(), among: 1 };
                lines::wake(&mut tx, &pick, waking).await?;
                tx.commit_changes().await
            });
            sweep.await?;
        }
        Ok(())
    }

    /// Publishes an event for each mark that a tenant's spending has passed.
    pub async fn announce_spending(&self) -> Result<()> {
        let capped = sqlx::query!("SELECT name, announced_percent FROM tenants WHERE max_cost IS NOT NULL");
        let capped = self.core.pool.session("listing spend caps").await?.run(|c| capped.fetch_all(c)).await?;
        for row in capped {
            let (tenant, announced) = (parse(&row.name)?, row.announced_percent as u32);
            let Some(spending) = self.spending(&tenant).await? else { continue };
            let (mark, events) = spending.passed_since(announced);
            if mark == announced {
                continue;
            }
            let (catalog, mut tx) =
                (self.catalog().await?, self.core.begin("announcing what a tenant has spent").await?);
            let note = sqlx::query_scalar!(
                r#"UPDATE tenants SET announced_percent = $3 WHERE name = $1 AND announced_percent = $2
                   RETURNING clock_timestamp() AS "now!""#,
                row.name,
                row.announced_percent,
                mark as i32
            );
            // Nothing if another reaper has been quicker.
            if let Some(now) = tx.db.run(|c| note.fetch_optional(c)).await? {
                let publisher = EventPublisher { now, catalog: &catalog, new_id: Uuid::now_v7 };
                for kind in events {
                    tx.send(&publisher.publish_one(kind, &EventSubject::tenant(&tenant), &spending)).await?;
                }
            }
            tx.commit().await?;
        }
        Ok(())
    }

    /// Keeps the rows few enough to add up before every step, and drops those that no window reaches.
    pub async fn fold_spending(&self) -> Result<()> {
        let longest = SpendingView::MAX_WINDOW.get().as_secs_f64();
        let fold = sqlx::query_file!("src/limits/fold_spending.sql", longest);
        self.core.pool.session("folding what was spent").await?.run(|c| fold.execute(c)).await.map(drop)
    }
}
