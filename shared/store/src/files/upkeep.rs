//! Removes the files that have expired, and brings the others under the current data key.

use uuid::Uuid;

use super::parts::{PART_BYTES, Parts};
use crate::{db::error::Result, encryption::reseal::Resealed, store::Store};

const FILES_AT_ONCE: i64 = 100;

impl Store {
    /// Removes some, and says how many. One that cannot be removed holds up no other.
    pub async fn remove_expired_files(&self) -> Result<usize> {
        self.remove_expired_among(None).await
    }

    pub(crate) async fn remove_expired_among(&self, ids: Option<&[Uuid]>) -> Result<usize> {
        // The update waits out whoever is just giving the file to a task, and sends one that fails to the back.
        let pick = sqlx::query!(
            "UPDATE files SET expires_at = clock_timestamp() WHERE id = ANY (ARRAY(
                SELECT id FROM files WHERE expires_at <= statement_timestamp() AND ($1::uuid[] IS NULL OR id = ANY ($1))
                ORDER BY expires_at LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED
             )) RETURNING id, in_object_store",
            ids,
            ids.map_or(FILES_AT_ONCE, |ids| ids.len() as i64)
        );
        let mut files = self.core.pool.session("finding expired files").await?.run(|c| pick.fetch_all(c)).await?;
        files.sort_by_key(|file| file.in_object_store);
        for file in &files {
            Parts { id: file.id.into(), in_object_store: file.in_object_store }.remove(self).await?;
        }
        Ok(files.len())
    }

    /// Whether any file needs `--files-url`.
    pub async fn uses_object_store(&self) -> Result<bool> {
        let look = sqlx::query_scalar!(
            r#"SELECT coalesce(bool_or(in_object_store), false) AS "uses!" FROM (SELECT in_object_store FROM files ORDER BY id DESC LIMIT 1000) latest"#
        );
        self.core.pool.session("looking for files").await?.run(|c| look.fetch_one(c)).await
    }

    pub(crate) async fn reseal_files(
        &self,
        data_key: i32,
        is_dry_run: bool,
        mut report: impl FnMut(&Resealed),
    ) -> Result<()> {
        let list = sqlx::query!(
            "SELECT id, size, in_object_store FROM files
             WHERE data_key IS DISTINCT FROM $1 AND info IS NOT NULL AND coalesce(expires_at > now(), true)",
            data_key
        );
        let files = self.core.pool.search("listing files", |c| Box::pin(list.fetch_all(c))).await?;
        let mut progress = Resealed { what: "files".into(), done: 0, of: files.len() as u64 };
        if !files.is_empty() {
            report(&progress);
        }
        for file in files.iter().filter(|_| !is_dry_run) {
            let parts = Parts { id: file.id.into(), in_object_store: file.in_object_store };
            let rewritten = async {
                for number in 0..(file.size as usize).div_ceil(PART_BYTES) as i32 {
                    parts.put(self, number, &parts.get(self, number).await?).await?;
                }
                Ok(())
            };
            let rewritten: Result<()> = rewritten.await;
            let note = sqlx::query!(
                "UPDATE files SET data_key = CASE WHEN $3 THEN $2 ELSE data_key END
                 WHERE id = $1 AND coalesce(expires_at > clock_timestamp(), true)",
                file.id,
                data_key,
                rewritten.is_ok()
            );
            let noted = self.core.pool.session("encrypting a file").await?.run(|c| note.execute(c)).await?;
            // It has expired meanwhile, and a part may have been put back behind whoever removed it.
            if noted.rows_affected() == 0 {
                parts.remove(self).await?
            } else {
                rewritten?
            }
            progress.done += 1;
            report(&progress);
        }
        Ok(())
    }
}
