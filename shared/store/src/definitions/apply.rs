//! Stores definitions as immutable versions.

use leasehold_base::refusal::Refusal;
use leasehold_definitions::{
    definition::{Definition, Kind},
    files::{
        draft::{Difference, Draft, Effect, Listings},
        source::FileProblem,
    },
    pacing::Throttle,
};
use leasehold_engine::{access::Operator, model::audit::AuditRecord};

use super::{rollouts, schedules};
use crate::{
    apps::builds::Build,
    audit::{self, AuditScope},
    db::error::Result,
    limits::throttles,
    store::Store,
    tasks::transaction::Transaction,
};

#[derive(Debug)]
pub enum NotApplied {
    Problems(Vec<FileProblem>),
    Refused(Refusal),
}

#[derive(Clone, Copy, Default)]
pub struct ApplyOptions<'a> {
    pub prune: bool,
    pub dry_run: bool,
    /// The percent of new tasks that a changed agent runs, as a candidate.
    pub canary: Option<f64>,
    /// They are this build's own, and must not replace a newer one's.
    pub of_build: Option<Build<'a>>,
}

impl ApplyOptions<'_> {
    pub const OLDER_BUILD: &'static str = "older_build";
}

impl Store {
    /// Atomic, and one at a time.
    pub async fn apply(
        &self,
        operator: Operator<'_>,
        draft: Draft<'_>,
        listings: &Listings,
        ApplyOptions { prune, dry_run, canary, of_build }: ApplyOptions<'_>,
    ) -> Result<Result<Vec<Difference>, NotApplied>> {
        let by = operator.principal();
        let mut tx = self.core.begin("applying definitions").await?;
        let lock = sqlx::query_scalar!("SELECT generation FROM catalog FOR NO KEY UPDATE");
        let current = tx.db.run(|c| lock.fetch_one(c)).await?;
        if let Some(build) = of_build
            && !build.begin_apply(&mut tx.db).await?
        {
            let refusal = Refusal::conflict(ApplyOptions::OLDER_BUILD, "a newer build has applied its own");
            return tx.rollback().await.map(|()| Err(NotApplied::Refused(refusal)));
        }
        let catalog = self.core.catalog(&mut tx.db, current).await?;
        let mut planned = draft.plan(&catalog, listings, prune).map_err(NotApplied::Problems);
        for found in planned.iter_mut().flatten() {
            if of_build.is_some() {
                found.ignore_if_restated(&catalog);
            }
            found.roll_out(&catalog, canary);
        }
        let changes: Vec<_> = planned.iter().flatten().filter(|found| found.effect != Effect::Unchanged).collect();
        let storable = changes.iter().try_for_each(|change| change.check_storable(&catalog));
        if of_build.is_some() && planned.is_ok() && changes.is_empty() {
            return tx.commit().await.map(|()| planned);
        }
        if dry_run || changes.is_empty() || storable.is_err() {
            return tx.rollback().await.map(|()| storable.map_err(NotApplied::Refused).and(planned));
        }
        let generation = current + 1;
        tx.db.run(|c| sqlx::query!("UPDATE catalog SET generation = $1", generation).execute(c)).await?;
        for change in &changes {
            let insert = sqlx::query!(
                // A candidate that is applied again is already there.
                "INSERT INTO definitions (kind, name, version, generation, body, applied_by) VALUES ($1, $2, $3, $4, $5, $6)
                 ON CONFLICT DO NOTHING",
                change.kind.as_str(),
                &*change.name,
                change.version as i32,
                generation,
                change.definition.as_ref().map(Definition::encode),
                by.qualified_name()
            );
            tx.db.run(|c| insert.execute(c)).await?;
            if change.kind == Kind::Agent {
                rollouts::set(&mut tx.db, &change.name, change.rollout).await?;
            }
            let mut detail = serde_json::json!({"kind": change.kind, "name": change.name, "version": change.version});
            change.rollout.iter().for_each(|rollout| detail["canary"] = rollout.percent.into());
            let record =
                AuditRecord::done(&format!("definition.{}", change.effect), Some(by.actor_in(&by.tenant)), detail);
            audit::record(&mut tx.db, AuditScope::under(&by.tenant), record).await?;
            if change.kind == Kind::Schedule {
                schedules::follow(&mut tx, change).await?;
            }
        }
        wake_affected(&mut tx, &changes).await?;
        if changes.iter().any(|change| catalog.unreadable(change.kind, &change.name, None).is_some()) {
            let wake = sqlx::query!(
                r#"UPDATE tasks SET wake_at = now() WHERE id = ANY (ARRAY(
                    SELECT id FROM tasks WHERE status = 'waiting' AND strpos(progress, '"definition_unreadable"') > 0
                    FOR NO KEY UPDATE SKIP LOCKED
                ))"#
            );
            tx.db.run(|c| wake.execute(c)).await?;
        }
        tx.commit().await.map(|()| planned)
    }
}

/// Has the reaper look at the parked tasks that a changed tool or limit may concern.
async fn wake_affected(tx: &mut Transaction<'_>, changes: &[&Difference]) -> Result<()> {
    let tools: Vec<_> =
        changes.iter().filter(|change| change.kind == Kind::Tool).map(|change| change.name.to_string()).collect();
    let wake = sqlx::query!(
        "UPDATE tasks SET wake_at = now() WHERE id = ANY (ARRAY(
            SELECT id FROM tasks
            WHERE status IN ('waiting', 'in_review', 'paused') AND id = ANY (ARRAY(
                SELECT task_id FROM calls WHERE tool = ANY ($1) AND state IN ('awaiting_review', 'ready', 'reconciling')
            ))
            FOR NO KEY UPDATE SKIP LOCKED
        ))",
        &tools
    );
    tx.db.run(|c| wake.execute(c)).await?;
    let throttles: Vec<_> = changes.iter().map(|change| Throttle::name(change.kind.as_str(), &change.name)).collect();
    throttles::forget_limits(tx, &throttles).await
}
