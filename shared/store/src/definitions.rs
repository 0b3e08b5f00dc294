//! Stores definitions as immutable versions, and keeps this process's copy of them current.

use std::sync::{Arc, PoisonError};

use leasehold_domain::{
    access::Principal,
    audit::Deed,
    catalog::Catalog,
    definition::{
        Definition, Kind,
        file::FileProblem,
        pacing::Throttle,
        plan::{Difference, Draft, Effect, Listings},
    },
    refusal::Refusal,
};

use crate::{
    Core, Filing, Result, Store, audit, error::parse, pool::Session, schedules, throttle, transaction::Transaction,
};

impl Core {
    /// A catalog that is at least as new as `generation`. Only what is newer than the copy in memory is read.
    pub(crate) async fn catalog(&self, db: &mut Session<'_>, generation: i64) -> Result<Arc<Catalog>> {
        let known = self.catalog.read().unwrap_or_else(PoisonError::into_inner).clone();
        if let Some(known) = known.as_ref().filter(|known| known.generation >= generation) {
            return Ok(known.clone());
        }
        let mut catalog = known.as_deref().cloned().unwrap_or_default();
        let newer = sqlx::query!(
            r#"SELECT c.generation, oldest_format, d.kind AS "kind?", d.name AS "name?", d.body
               FROM compatibility, catalog c LEFT JOIN definitions d ON d.generation > $1 ORDER BY d.generation"#,
            catalog.generation
        );
        for row in db.run(|c| newer.fetch_all(c)).await? {
            (catalog.generation, catalog.keeps_format_1) = (row.generation, row.oldest_format == 1);
            // A kind that a later version has added means nothing to this one.
            let Some((kind, name)) = row.kind.and_then(|kind| kind.parse().ok()).zip(row.name) else { continue };
            if let Some(unreadable) = catalog.push_stored(kind, parse(&name)?, row.body.as_deref()) {
                tracing::warn!("{unreadable}");
            }
        }
        let mut shared = self.catalog.write().unwrap_or_else(PoisonError::into_inner);
        shared.take_if(|shared| shared.generation < catalog.generation);
        Ok(shared.get_or_insert_with(|| catalog.into()).clone())
    }
}

impl Store {
    /// As of now.
    pub async fn catalog(&self) -> Result<Arc<Catalog>> {
        let mut db = self.core.pool.session("reading the definitions").await?;
        let generation = db.run(|c| sqlx::query_scalar!("SELECT generation FROM catalog").fetch_one(c)).await?;
        self.core.catalog(&mut db, generation).await
    }

    /// Atomic, and one at a time. The caller has checked that `by` is an operator.
    pub async fn apply(
        &self,
        by: &Principal,
        draft: Draft<'_>,
        listings: &Listings,
        prune: bool,
        dry_run: bool,
    ) -> Result<Result<Result<Vec<Difference>, Vec<FileProblem>>, Refusal>> {
        let mut tx = self.core.begin("applying definitions").await?;
        let lock = sqlx::query_scalar!("SELECT generation FROM catalog FOR NO KEY UPDATE");
        let current = tx.db.run(|c| lock.fetch_one(c)).await?;
        let catalog = self.core.catalog(&mut tx.db, current).await?;
        let planned = draft.plan(&catalog, listings, prune);
        let changes: Vec<_> = planned.iter().flatten().filter(|found| found.effect != Effect::Unchanged).collect();
        let storable = changes.iter().try_for_each(|change| change.check_storable(&catalog));
        if dry_run || changes.is_empty() || storable.is_err() {
            return tx.rollback().await.map(|()| storable.map(|()| planned));
        }
        let generation = current + 1;
        tx.db.run(|c| sqlx::query!("UPDATE catalog SET generation = $1", generation).execute(c)).await?;
        for change in &changes {
            let insert = sqlx::query!(
                "INSERT INTO definitions (kind, name, version, generation, body, applied_by) VALUES ($1, $2, $3, $4, $5, $6)",
                change.kind.as_str(),
                &*change.name,
                change.version as i32,
                generation,
                change.definition.as_ref().map(Definition::encode),
                format!("{}/{}", by.tenant, by.user)
            );
            tx.db.run(|c| insert.execute(c)).await?;
            let detail = serde_json::json!({"kind": change.kind, "name": change.name, "version": change.version});
            let deed = Deed::done(&format!("definition.{}", change.effect), Some(by.actor_in(&by.tenant)), detail);
            audit::record(&mut tx.db, Filing::under(&by.tenant), deed).await?;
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
        tx.commit().await.map(|()| Ok(planned))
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
    throttle::forget_limits(tx, &throttles).await
}
