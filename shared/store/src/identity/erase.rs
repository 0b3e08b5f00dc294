//! Erases all that a user owns. Each part commits by itself, so a run that stops short can simply be repeated.

use std::time::Duration;

use leasehold_base::{
    id::{TaskId, Tenant, UserName},
    refusal::Refusal,
};
use leasehold_engine::{
    access::{Grants, Principal, Role},
    model::audit::AuditRecord,
};
use leasehold_wire::erasure::{Erasure, Kept, KeptKind};
use tokio::time::Instant;
use uuid::Uuid;

use super::grants;
use crate::{
    audit::AuditScope,
    db::{
        codec::parse,
        error::{Refusable, Result},
    },
    store::Store,
};

/// After this it starts on no further task, and says that there are more.
const PATIENCE: Duration = Duration::from_secs(15);

type Owner<'a> = (&'a Tenant, &'a UserName);

impl Store {
    /// Children, forks, compensations, shadows and turns all have their original's owner, so none is missed. Without
    /// `by`, it is for a command that has the database's address. `cancels` also ends the tasks that have not ended.
    pub async fn erase_user(&self, by: Option<&Principal>, owner: Owner<'_>, cancels: bool) -> Refusable<Erasure> {
        let (tenant, user) = owner;
        if let Some(Err(refusal)) = by.map(|by| by.may_manage_users(tenant)) {
            return Ok(Err(refusal));
        }
        if grants::grants_of(&mut self.core.pool.session("reading a user").await?, tenant, user).await?.is_none() {
            return Ok(Err(Refusal::not_found("user")));
        }
        // Whoever may manage a tenant's users may do to this user's tasks what its admin may.
        let actor = by.map(|by| by.actor_in(tenant));
        let eraser = Principal {
            tenant: tenant.clone(),
            user: actor.as_ref().map_or_else(|| parse("database"), |actor| Ok(actor.user.clone()))?,
            grants: Grants { roles: vec![Role::Admin], ..Grants::default() },
            via: actor.as_ref().and_then(|actor| actor.via.clone()),
            key: None,
        };
        let mut report = Erasure::default();
        self.erase_tasks(&eraser, owner, cancels, &mut report).await?;
        self.erase_the_rest(owner, &mut report).await?;
        self.erase_files(owner, &mut report).await?;
        report.complete = report.remaining.is_empty() && !report.has_more;
        let Erasure { tasks, threads, memories, complete, .. } = report;
        let detail =
            serde_json::json!({"tasks": tasks, "threads": threads, "memories": memories, "complete": complete});
        self.record(AuditScope::about(tenant, user), AuditRecord::done("user.erased", actor, detail)).await?;
        Ok(Ok(report))
    }

    /// Oldest first, so that a parent is cancelled before its children are looked at.
    async fn erase_tasks(
        &self,
        by: &Principal,
        (tenant, user): Owner<'_>,
        cancels: bool,
        report: &mut Erasure,
    ) -> Result<()> {
        let (mut after, deadline) = (Uuid::nil(), Instant::now() + PATIENCE);
        loop {
            let list = sqlx::query!(
                r#"SELECT task_id, (SELECT finished_at IS NULL FROM tasks WHERE id = task_id) AS "is_open!" FROM briefs
                   WHERE tenant = $1 AND owner = $2 AND task_id > $3 AND NOT is_erased ORDER BY task_id LIMIT 500"#,
                &**tenant,
                &**user,
                after
            );
            let tasks = self.core.pool.session("listing a user's tasks").await?.run(|c| list.fetch_all(c)).await?;
            let Some(last) = tasks.last() else { return Ok(()) };
            after = last.task_id;
            for (id, is_open) in tasks.iter().map(|row| (TaskId(row.task_id), row.is_open)) {
                if Instant::now() > deadline {
                    report.has_more = true;
                    return Ok(());
                }
                if is_open && !cancels {
                    report.keep(Kept { kind: KeptKind::Task, id: id.to_string(), reason: "it has not ended".into() });
                    continue;
                }
                if is_open {
                    // It may have just ended by itself.
                    drop(self.cancel(by, id).await?);
                }
                match self.erase_one(by, id).await? {
                    Ok(()) => report.tasks += 1,
                    Err(refusal) if refusal.code == "not_found" => {}
                    Err(refusal) => {
                        report.keep(Kept { kind: KeptKind::Task, id: id.to_string(), reason: refusal.message })
                    }
                }
            }
        }
    }

    async fn erase_the_rest(&self, (tenant, user): Owner<'_>, report: &mut Erasure) -> Result<()> {
        let mut tx = self.core.begin("erasing a user").await?;
        // First, so that no turn begins between the look at a thread and its removal.
        let lock = sqlx::query!(
            "SELECT id, key FROM threads WHERE tenant = $1 AND owner = $2 ORDER BY id FOR UPDATE",
            &**tenant,
            &**user
        );
        let threads = tx.db.run(|c| lock.fetch_all(c)).await?;
        let erase = sqlx::query_file!("src/identity/erase.sql", &**tenant, &**user);
        let erased = tx.db.run(|c| erase.fetch_one(c)).await?;
        (report.threads, report.memories) = (erased.threads.len(), erased.memories as usize);
        for thread in threads.into_iter().filter(|thread| !erased.threads.contains(&thread.id)) {
            report.keep(Kept {
                kind: KeptKind::Thread,
                id: thread.key,
                reason: "one of its turns has not been erased".into(),
            });
        }
        tx.commit().await
    }

    async fn erase_files(&self, (tenant, user): Owner<'_>, report: &mut Erasure) -> Result<()> {
        let mut tx = self.core.begin("erasing a user's files").await?;
        let lock = sqlx::query_scalar!(
            "SELECT id FROM files WHERE tenant = $1 AND owner = $2 ORDER BY id FOR NO KEY UPDATE",
            &**tenant,
            &**user
        );
        let ids = tx.db.run(|c| lock.fetch_all(c)).await?;
        // Erasing a task has unlinked its files, so one of the user's that still has a file is one that was kept.
        let expire = sqlx::query_scalar!(
            "UPDATE files f SET expires_at = 'epoch' WHERE id = ANY ($1) AND NOT EXISTS (
                SELECT FROM task_files l WHERE file_id = f.id
                AND (SELECT finished_at IS NULL OR owner = f.owner FROM tasks WHERE id = l.task_id)
             ) RETURNING id",
            &ids
        );
        let expired = tx.db.run(|c| expire.fetch_all(c)).await?;
        tx.commit().await?;
        let failure = self.remove_expired_among(Some(&expired)).await.err();
        let left = sqlx::query_scalar!("SELECT id FROM files WHERE id = ANY ($1)", &ids);
        for id in self.core.pool.session("listing files").await?.run(|c| left.fetch_all(c)).await? {
            let reason = match (expired.contains(&id), &failure) {
                (false, _) => "a task that has not ended, or has not been erased, has it".into(),
                (true, Some(error)) => format!("nobody can read it, but its bytes are still there: {error}"),
                (true, None) => "a reaper is removing it".into(),
            };
            report.keep(Kept { kind: KeptKind::File, id: id.to_string(), reason });
        }
        Ok(())
    }
}
