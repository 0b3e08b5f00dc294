//! Which tasks have which files. A file lasts for as long as any task has it. Both linking and unlinking lock the
//! file's row, so a task never gets one that is on its way out.

use leasehold_base::{
    id::{FileId, TaskId},
    refusal::Refusal,
};
use leasehold_engine::model::task::Task;
use uuid::Uuid;

use super::read::{self, Reach};
use crate::{
    db::{
        error::{Refusable, Result},
        pool::Session,
    },
    store::Store,
};

/// Whether a file stands in a message, where a thread's token may see it.
#[derive(Clone, Copy, PartialEq)]
pub enum Said {
    Yes,
    No,
}

/// Gives the task those of the files that are within reach, and returns the others.
pub(crate) async fn link(
    db: &mut Session<'_>,
    (task, said): (TaskId, Said),
    reach: Reach<'_>,
    ids: &[FileId],
) -> Result<Vec<FileId>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let found: Vec<_> = read::find(db, reach, ids).await?.iter().map(|file| file.info.id.0).collect();
    let link = sqlx::query_scalar!(
        "WITH kept AS (
            UPDATE files SET expires_at = NULL WHERE id = ANY (ARRAY(
                SELECT id FROM files WHERE id = ANY ($2) AND coalesce(expires_at > clock_timestamp(), true)
                ORDER BY id FOR NO KEY UPDATE
            )) RETURNING id
         )
         INSERT INTO task_files AS old SELECT $1, id, $3 FROM kept
         ON CONFLICT (task_id, file_id) DO UPDATE SET is_said = old.is_said OR $3 RETURNING file_id",
        task.0,
        &found,
        said == Said::Yes
    );
    let linked: std::collections::HashSet<_> = db.run(|c| link.fetch_all(c)).await?.into_iter().collect();
    Ok(ids.iter().copied().filter(|id| !linked.contains(&id.0)).collect())
}

/// For what a person sends. After a refusal the transaction must not be committed.
pub(crate) async fn attach(
    db: &mut Session<'_>,
    to: (TaskId, Said),
    reach: Reach<'_>,
    ids: &[FileId],
) -> Refusable<()> {
    let unknown =
        |id: &FileId| Err(Refusal::invalid("unknown_file", format!("there is no file {id} that you may use")));
    Ok(link(db, to, reach, ids).await?.first().map_or(Ok(()), unknown))
}

/// For a fork, a shadow or a compensation, which may repeat anything that its original named.
pub(crate) async fn inherit(db: &mut Session<'_>, task: TaskId, original: TaskId) -> Result<()> {
    let list = sqlx::query_scalar!("SELECT file_id FROM task_files WHERE task_id = $1", original.0);
    let ids: Vec<_> = db.run(|c| list.fetch_all(c)).await?.into_iter().map(FileId).collect();
    link(db, (task, Said::No), Reach::Tasks(&[original]), &ids).await.map(drop)
}

/// Within a transaction. Gives the files that have now expired, since no other task has them.
pub(crate) async fn unlink(db: &mut Session<'_>, tasks: &[Uuid]) -> Result<Vec<Uuid>> {
    let lock = sqlx::query_scalar!(
        "WITH gone AS (DELETE FROM task_files WHERE task_id = ANY ($1) RETURNING file_id)
         SELECT id FROM files WHERE id = ANY (ARRAY(TABLE gone)) ORDER BY id FOR NO KEY UPDATE",
        tasks
    );
    let ids = db.run(|c| lock.fetch_all(c)).await?;
    if ids.is_empty() {
        return Ok(ids);
    }
    let expire = sqlx::query_scalar!(
        "UPDATE files f SET expires_at = 'epoch'
         WHERE id = ANY ($1) AND NOT EXISTS (SELECT FROM task_files WHERE file_id = f.id) RETURNING id",
        &ids
    );
    db.run(|c| expire.fetch_all(c)).await
}

impl Store {
    /// For the files that a planner names. Returns those that are neither its task's nor its thread's.
    pub async fn claim_files(&self, task: &Task, ids: &[FileId], said: Said) -> Result<Vec<FileId>> {
        link(&mut self.core.pool.session("looking for files").await?, (task.id, said), Reach::Task(task), ids).await
    }
}
