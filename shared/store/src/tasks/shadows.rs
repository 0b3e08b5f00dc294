//! Starts shadows of recent tasks, and sets each beside its task.

use leasehold_base::{
    effort,
    id::{Name, TaskId},
};
use leasehold_definitions::{catalog::Catalog, definition::Kind};
use leasehold_engine::{
    access::{Role, Visibility},
    commands::{Context, shadow_of},
    model::call::Call,
};
use leasehold_wire::comparison::{ShadowReport, Skipped, TaskSummary, Trial};
use uuid::Uuid;

use super::load::Depth;
use crate::{
    db::{
        column::CALL,
        core::Core,
        error::{Refusable, Result, or_refuse},
        pool::Session,
    },
    identity::authenticated::Authenticated,
    limits::quotas::over_quota,
    store::Store,
};

/// Of a task and its descendants together.
const MAX_WRITES_COMPARED: i64 = 100;

impl Store {
    /// Of the tenant's `last` ended tasks of other versions. One that this version has shadowed already is left alone.
    pub async fn start_shadows(
        &self,
        by: &Authenticated,
        (agent, version): (&Name, u32),
        last: u32,
    ) -> Refusable<Trial> {
        or_refuse!(by.principal.require(Role::Admin));
        let recent = sqlx::query!(
            r#"SELECT id, EXISTS (
                 SELECT FROM derived JOIN tasks s ON s.id = task_id WHERE original = t.id AND kind = 'shadow' AND s.agent_version = $3
               ) AS "is_shadowed!"
               FROM tasks t WHERE tenant = $1 AND agent = $2 AND agent_version <> $3 AND finished_at IS NOT NULL AND NOT is_shadow
                 AND NOT EXISTS (SELECT FROM derived WHERE task_id = t.id) AND EXISTS (SELECT FROM steps WHERE task_id = t.id)
               ORDER BY id DESC LIMIT $4"#,
            &*by.principal.tenant,
            &**agent,
            version as i32,
            i64::from(last)
        );
        let recent = self.core.pool.search("finding tasks to shadow", |c| Box::pin(recent.fetch_all(c))).await?;
        let ids: Vec<_> = recent.iter().filter(|row| !row.is_shadowed).map(|row| row.id).collect();
        let (tasks, skipped) = Default::default();
        let (mut trial, mut unread) =
            (Trial { version, already_shadowed: recent.len() - ids.len(), tasks, skipped }, &ids[..]);
        while !unread.is_empty() {
            let (mut tx, mut shadows) = (self.core.begin("starting shadows").await?, Vec::new());
            for live in self.core.load_readable(&mut tx.db, &mut unread, Depth::Row).await? {
                let cx = Context { owner: &live.owner, ..by.context() };
                match effort::as_one_step(|| shadow_of(&live.task, version, &by.principal, cx)) {
                    Ok(shadow) => shadows.push(shadow),
                    Err(refusal) if ["shadow_not_allowed", "not_finalized"].contains(&refusal.code) => {
                        return tx.conclude(Err(refusal)).await;
                    }
                    Err(refusal) => trial.skipped.push(Skipped { task_id: live.task.id, reason: refusal.message }),
                }
            }
            tx.create(&shadows).await?;
            if let Some(refusal) = over_quota(&mut tx, by).await? {
                return tx.conclude(Err(refusal)).await;
            }
            tx.commit().await?;
            trial.tasks.extend(shadows.iter().map(|shadow| shadow.task.id));
        }
        Ok(Ok(trial))
    }

    /// Over the latest shadows of this version.
    pub async fn compare_shadows(
        &self,
        view: &Visibility,
        (agent, version): (&Name, u32),
        limit: u32,
    ) -> Result<ShadowReport> {
        let (catalog, mut db) = (self.catalog().await?, self.core.pool.session("comparing shadows").await?);
        let pairs = sqlx::query!(
            r#"SELECT id, original, finished_at IS NULL AS "is_running!" FROM tasks JOIN derived ON task_id = id
               WHERE is_shadow AND agent = $1 AND agent_version = $2 AND tenant = $3 AND ($4::text IS NULL OR owner = $4)
               ORDER BY id DESC LIMIT $5"#,
            &**agent,
            version as i32,
            view.tenant.as_deref(),
            view.owner.as_deref(),
            i64::from(limit)
        );
        let mut report = ShadowReport::default();
        for pair in db.run(|c| pairs.fetch_all(c)).await? {
            if pair.is_running {
                report.running += 1;
            } else if let Some(live) = self.core.course(&mut db, &catalog, pair.original).await?
                && let Some(shadow) = self.core.course(&mut db, &catalog, pair.id).await?
            {
                report.add(live, shadow);
            }
        }
        Ok(report)
    }
}

impl Core {
    /// Nothing once the task has been erased or removed.
    async fn course(&self, db: &mut Session<'_>, catalog: &Catalog, id: Uuid) -> Result<Option<TaskSummary>> {
        let task = self.load_each(db, &[id], Depth::Row, |task| task).await?.pop();
        let Some(task) = task.filter(|task| !task.progress.outcome.erased) else { return Ok(None) };
        let tools =
            catalog.all_names(Kind::Tool).map(|name| &**name).chain([leasehold_definitions::built_in::REMEMBER]);
        let writes = tools.filter(|name| catalog.tool(name).is_none_or(|(_, tool)| tool.risk.is_write()));
        let writes: Vec<_> = writes.map(str::to_owned).collect();
        let read = sqlx::query!(
            "WITH RECURSIVE tree (id) AS (SELECT $1::uuid UNION ALL SELECT task_id FROM tree JOIN briefs ON parent = tree.id)
             SELECT task_id, body FROM calls WHERE task_id = ANY (ARRAY(TABLE tree)) AND step > 0 AND tool = ANY ($2)
             ORDER BY task_id, step, position LIMIT $3",
            id,
            &writes,
            MAX_WRITES_COMPARED
        );
        let rows = db.run(|c| read.fetch_all(c)).await?;
        let calls =
            rows.iter().map(|row| self.codec().open(CALL, row.task_id, &row.body)).collect::<Result<Vec<Call>>>()?;
        Ok(Some(TaskSummary::new(TaskId(id), &task, &calls)))
    }
}
