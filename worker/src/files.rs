//! A task's files, as the worker reads and makes them. It reaches none that is not the task's.

use std::io;

use bytes::Bytes;
use futures::{Stream, TryStreamExt, stream};
use leasehold_base::{
    fault::Fault,
    file::{self, FileRef},
    id::FileId,
    json,
    refusal::Refusal,
};
use leasehold_engine::model::protocol::Action;
use leasehold_store::{NewFile, Reach, Said, VisibleFile};

use crate::{retry::retry, work_item::WorkItem};

/// Why something that arrived did not become a file.
pub(crate) enum NotKept {
    BrokeOff(Fault),
    Refused(Refusal),
    Unavailable(leasehold_store::Error),
}

impl From<Refusal> for NotKept {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<leasehold_store::Error> for NotKept {
    fn from(error: leasehold_store::Error) -> Self {
        Self::Unavailable(error)
    }
}

impl NotKept {
    /// What a result says in place of the file. A read is rather tried again, if that may help. A write has happened
    /// all the same, and must be reported so.
    pub fn excuse(self, is_write: bool) -> Result<String, Fault> {
        match self {
            Self::BrokeOff(fault) if !is_write => Err(fault),
            Self::BrokeOff(fault) => Ok(fault.failure.message),
            Self::Unavailable(error) if !is_write => Err(unavailable(error)),
            Self::Unavailable(error) => Ok(unavailable(error).failure.message),
            Self::Refused(refusal) => Ok(refusal.message),
        }
    }
}

/// Its code is one that counts against no destination. Where files are kept is for operators to know, not planners.
pub(crate) fn unavailable(error: leasehold_store::Error) -> Fault {
    tracing::warn!("{error}");
    match error.is_outage() {
        true => Fault::not_sent("files_unavailable", "the store of files cannot be reached"),
        false => Fault::permanent("file_unreadable", error.to_string()),
    }
}

impl WorkItem {
    /// Those of them that are the task's, or its thread's.
    pub async fn files(&self, ids: &[FileId]) -> Result<Vec<VisibleFile>, Fault> {
        let reach = Reach::Task(&self.snapshot.task);
        retry!(self.worker.settings.lease, Box::pin(self.worker.store.files(reach, ids))).map_err(unavailable)
    }

    pub async fn file(&self, id: FileId) -> Result<VisibleFile, Fault> {
        self.files(&[id])
            .await?
            .pop()
            .ok_or_else(|| Fault::permanent("unknown_file", format!("this task has no file {id}")))
    }

    /// For the body of a request. A part is read at once, so that a store that is away stops the request
    /// before it leaves, and leaves no write uncertain.
    pub async fn bytes_of(
        &self,
        file: &VisibleFile,
    ) -> Result<impl Stream<Item = io::Result<Bytes>> + Send + use<>, Fault> {
        Box::pin(self.worker.store.read_file(file, 0)).try_next().await.map_err(unavailable)?;
        Ok(self.worker.store.read_file(file, 0).map_err(io::Error::other))
    }

    /// Keeps the files that an action names for as long as the task, and gives those that it may not name.
    pub async fn claim_files(&self, action: &Action) -> Result<Vec<FileId>, Fault> {
        let (named, task) = (file::named_in(&json::encode(action)), &self.snapshot.task);
        if named.is_empty() {
            return Ok(named);
        }
        let said = if matches!(action, Action::Finish { .. }) { Said::Yes } else { Said::No };
        retry!(self.worker.settings.lease, Box::pin(self.worker.store.claim_files(task, &named, said)))
            .map_err(unavailable)
    }

    pub async fn keep_file(
        &self,
        (name, media_type): (&str, &str),
        bytes: impl Stream<Item = Result<Bytes, Fault>>,
    ) -> Result<FileRef, NotKept> {
        let task = &self.snapshot.task;
        let new =
            NewFile { name, media_type, tenant: &task.tenant, owner: &task.owner, task: Some(task.id), thread: None };
        Box::pin(self.worker.store.save_file(new, bytes.map_err(NotKept::BrokeOff)))
            .await
            .map(|file| FileRef { id: file.id })
    }

    pub async fn keep_bytes(&self, name_and_type: (&str, &str), bytes: Vec<u8>) -> Result<FileRef, NotKept> {
        self.keep_file(name_and_type, stream::iter([Ok(bytes.into())])).await
    }
}
