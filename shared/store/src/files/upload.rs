//! Stores a file as its bytes arrive. Nobody learns its id before the last of them is safe.

use std::pin::pin;

use aws_lc_rs::digest::{Context, SHA256};
use bytes::Bytes;
use futures::{Stream, TryStreamExt};
use leasehold_base::{
    file::{self, FileInfo, MAX_FILE_BYTES},
    id::{FileId, TaskId, Tenant, UserName},
    refusal::Refusal,
};
use uuid::Uuid;

use super::parts::{PART_BYTES, Parts};
use crate::{
    db::{column::FILE_INFO, error::Error},
    store::Store,
};

/// Of one user's files that no task has yet.
const MAX_UNUSED_BYTES: i64 = 2 << 30;
const MAX_UNUSED_FILES: i64 = 10_000;

pub struct NewFile<'a> {
    pub name: &'a str,
    /// In lower case, up to any parameters.
    pub media_type: &'a str,
    pub tenant: &'a Tenant,
    pub owner: &'a UserName,
    /// The task that has it from the start, which must not have ended.
    pub task: Option<TaskId>,
    /// The thread whose token brings it.
    pub thread: Option<Uuid>,
}

impl NewFile<'_> {
    pub fn check_size(bytes: u64) -> Result<(), Refusal> {
        match bytes {
            ..=MAX_FILE_BYTES => Ok(()),
            _ => Err(Refusal::too_large("file_too_large", format!("a file may have {MAX_FILE_BYTES} bytes"))),
        }
    }
}

impl Store {
    pub async fn save_file<E: From<Error> + From<Refusal>>(
        &self,
        new: NewFile<'_>,
        body: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<FileInfo, E> {
        // The release before would not erase it with its task.
        if self.catalog().await?.keeps_format_1 {
            return Err(Refusal::not_finalized("a file").into());
        }
        let parts = Parts { id: FileId(Uuid::now_v7()), in_object_store: self.bucket.is_some() };
        let begin = sqlx::query!(
            "INSERT INTO files (id, tenant, owner, thread_id, in_object_store, data_key, expires_at)
             SELECT $1, $2::text, $3::text, $4, $5, $6, now() + interval '10 minutes' FROM files
             WHERE tenant = $2 AND owner = $3 AND expires_at > now() AND NOT $7
             HAVING coalesce(sum(size), 0) < $8::bigint AND count(*) < $9",
            parts.id.0,
            &**new.tenant,
            &**new.owner,
            new.thread,
            parts.in_object_store,
            self.data_key(),
            new.task.is_some(),
            MAX_UNUSED_BYTES,
            MAX_UNUSED_FILES
        );
        if self.core.pool.session("storing a file").await?.run(|c| begin.execute(c)).await?.rows_affected() == 0 {
            let most = format!("{MAX_UNUSED_FILES} files, or {MAX_UNUSED_BYTES} bytes,");
            return Err(Refusal::over_quota(format!("a user may have {most} that no task has used yet")).into());
        }
        let saved = self.fill(parts, &new, body).await;
        // If this fails too, a reaper does it once the row has expired.
        if saved.is_err()
            && let Err(error) = parts.remove(self).await
        {
            tracing::debug!("{error}");
        }
        saved
    }

    async fn fill<E: From<Error> + From<Refusal>>(
        &self,
        parts: Parts,
        new: &NewFile<'_>,
        body: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<FileInfo, E> {
        let (mut body, mut part) = (pin!(body), Vec::new());
        let (mut digest, mut size, mut number) = (Context::new(&SHA256), 0, 0);
        while let Some(mut chunk) = body.try_next().await? {
            size += chunk.len() as u64;
            NewFile::check_size(size)?;
            digest.update(&chunk);
            while !chunk.is_empty() {
                part.extend_from_slice(&chunk.split_to(chunk.len().min(PART_BYTES - part.len())));
                if part.len() == PART_BYTES {
                    self.note_progress::<E>(parts.id, size, None, None).await?;
                    parts.put(self, number, &part).await?;
                    part.clear();
                    number += 1;
                }
            }
        }
        if !part.is_empty() {
            parts.put(self, number, &part).await?;
        }
        let (name, media_type, sha256) =
            (file::plain_name(new.name), new.media_type.into(), hex::encode(digest.finish()));
        let info = FileInfo { id: parts.id, name, media_type, size, sha256 };
        let sealed = self.core.codec().seal(FILE_INFO, parts.id, &info);
        self.note_progress::<E>(parts.id, size, Some(sealed), new.task).await.map(|()| info)
    }

    /// With `info` the file is whole, and then has a day to be used.
    async fn note_progress<E: From<Error> + From<Refusal>>(
        &self,
        id: FileId,
        size: u64,
        info: Option<String>,
        task: Option<TaskId>,
    ) -> Result<(), E> {
        let note = sqlx::query_scalar!(
            "WITH noted AS (
                UPDATE files SET size = $2, info = $3, expires_at = CASE
                    WHEN $3::text IS NULL THEN now() + interval '10 minutes' WHEN $4::uuid IS NULL THEN now() + interval '1 day'
                END
                WHERE id = $1 AND expires_at > clock_timestamp()
                    AND ($4::uuid IS NULL OR EXISTS (SELECT FROM tasks WHERE id = $4 AND finished_at IS NULL))
                RETURNING id
             ), linked AS (INSERT INTO task_files SELECT $4, id, false FROM noted WHERE $4 IS NOT NULL)
             SELECT id FROM noted",
            id.0,
            size as i64,
            info,
            task.map(|id| id.0)
        );
        let noted = self.core.pool.session("storing a file").await?.run(|c| note.fetch_optional(c)).await?;
        let why = "the upload stood still for too long, its task has ended, or its user was erased";
        noted.map(drop).ok_or_else(|| Refusal::conflict("upload_ended", why).into())
    }
}
