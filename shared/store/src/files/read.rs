//! Finds the files that someone may see, and reads their bytes.

use aws_lc_rs::digest::{Context, SHA256};
use bytes::Bytes;
use futures::{Stream, stream};
use leasehold_base::{
    file::FileInfo,
    id::{FileId, TaskId},
};
use leasehold_engine::{access::Principal, model::task::Task};
use uuid::Uuid;

use super::parts::{PART_BYTES, Parts};
use crate::{
    db::{
        column::FILE_INFO,
        error::{Error, Result},
        paging::Paging,
        pool::Session,
    },
    store::Store,
    tasks::queries::{TaskHead, VisibleTask},
};

/// Who asks for a file.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// Their own, and those of the tasks that they may see.
    User(&'a Principal),
    /// Their own, and those of their own tasks, whatever their roles. A gateway's key, which a model holds, gets this.
    Own(&'a Principal),
    /// The holder of this thread's token: what its tokens have uploaded, and what its messages hold.
    Token(Uuid),
    /// Its own, and those of its thread's turns.
    Task(&'a Task),
    /// Those that one of these tasks has.
    Tasks(&'a [TaskId]),
}

/// Only a search under some [`Reach`] makes one.
#[derive(Clone, Debug)]
pub struct VisibleFile {
    pub info: FileInfo,
    parts: Parts,
}

/// Those of `ids` that are within reach, in order of id.
pub(crate) async fn find(db: &mut Session<'_>, reach: Reach<'_>, ids: &[FileId]) -> Result<Vec<VisibleFile>> {
    let (user, tasks, thread) = match reach {
        _ if ids.is_empty() => return Ok(Vec::new()),
        Reach::User(by) => (by.own_listing().ok().map(|view| (by, view.owner.is_none())), Vec::new(), None),
        Reach::Own(by) => (Some((by, false)), Vec::new(), None),
        Reach::Token(thread) => (None, Vec::new(), Some(thread)),
        Reach::Task(task) => (None, vec![task.id.0], task.spec.thread.as_ref().map(|thread| thread.id)),
        Reach::Tasks(ids) => (None, ids.iter().map(|id| id.0).collect(), None),
    };
    let ids: Vec<_> = ids.iter().map(|id| id.0).collect();
    let find = sqlx::query_file!(
        "src/files/find.sql",
        &ids,
        user.map(|(by, _)| &*by.tenant),
        user.map(|(by, _)| &*by.user),
        user.is_some_and(|(_, sees_all)| sees_all),
        &tasks,
        thread,
        matches!(reach, Reach::Token(_))
    );
    let rows = db.run(|c| find.fetch_all(c)).await?;
    let read = |(id, info, in_object_store): (Uuid, String, bool)| {
        Ok(VisibleFile {
            info: db.codec().open(FILE_INFO, id, &info)?,
            parts: Parts { id: id.into(), in_object_store },
        })
    };
    rows.into_iter().map(|row| read((row.id, row.info, row.in_object_store))).collect()
}

impl Store {
    pub async fn files(&self, reach: Reach<'_>, ids: &[FileId]) -> Result<Vec<VisibleFile>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        find(&mut self.core.pool.session("looking for files").await?, reach, ids).await
    }

    /// The newest thousand of those that the task's planner can have been shown.
    pub async fn files_within_reach(&self, task: &VisibleTask) -> Result<Vec<FileInfo>> {
        let list = sqlx::query_scalar!(
            "SELECT DISTINCT file_id FROM task_files
             WHERE task_id = ANY ($1::uuid || ARRAY(SELECT task_id FROM thread_turns WHERE thread_id = $2))
             ORDER BY file_id DESC LIMIT 1000",
            task.id.0,
            task.spec.thread.as_ref().map(|thread| thread.id)
        );
        let mut db = self.core.pool.session("listing files").await?;
        let ids: Vec<_> = db.run(|c| list.fetch_all(c)).await?.into_iter().map(FileId).collect();
        Ok(find(&mut db, Reach::Task(task), &ids).await?.into_iter().map(|file| file.info).collect())
    }

    /// Oldest first.
    pub async fn files_of(&self, task: &TaskHead, paging: Paging<FileId>) -> Result<Vec<FileInfo>> {
        let list = sqlx::query!(
            r#"SELECT id, info AS "info!" FROM task_files, LATERAL (SELECT * FROM files WHERE id = file_id LIMIT 1) f
               WHERE task_id = $1 AND file_id > $2 AND expires_at IS NULL ORDER BY file_id LIMIT $3"#,
            task.id.0,
            paging.after.map_or(Uuid::nil(), |id| id.0),
            paging.limit as i64
        );
        let rows = self.core.pool.session("listing files").await?.run(|c| list.fetch_all(c)).await?;
        rows.iter().map(|row| self.core.codec().open(FILE_INFO, row.id, &row.info)).collect()
    }

    /// A part at a time. Reading from the start checks the digest, and withholds the last part if that is wrong.
    pub fn read_file(&self, file: &VisibleFile, from: u64) -> impl Stream<Item = Result<Bytes>> + Send + use<> {
        let state = (self.clone(), file.clone(), from, (from == 0).then(|| Context::new(&SHA256)));
        stream::try_unfold(state, |(store, file, at, mut digest)| async move {
            if at >= file.info.size {
                return Ok(None);
            }
            let (number, skipped) = (at / PART_BYTES as u64, at % PART_BYTES as u64);
            let part = Bytes::from(file.parts.get(&store, number as i32).await?);
            let end = file.info.size.min((number + 1) * PART_BYTES as u64);
            digest.iter_mut().for_each(|digest| digest.update(&part));
            let whole = digest.take_if(|_| end == file.info.size).map(|digest| hex::encode(digest.finish()));
            if part.len() as u64 != end - (at - skipped) || whole.is_some_and(|whole| whole != file.info.sha256) {
                return Err(Error::corrupt(format_args!("the bytes of the file {} have been changed", file.info.id)));
            }
            Ok(Some((part.slice(skipped as usize..), (store, file, end, digest))))
        })
    }
}
