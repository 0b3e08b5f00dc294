//! A file's bytes, as numbered parts that are each sealed and stored alone. So memory is constant, and a crash leaves
//! no half-finished multipart upload that only the bucket knows of.

use leasehold_base::id::FileId;

use super::bucket::{Bucket, unavailable};
use crate::{
    db::error::{Error, Result},
    store::Store,
};

/// A multiple of three, so that parts can be put into base64 one by one. Stored files depend on it.
pub const PART_BYTES: usize = 3 << 18;

/// Where one file's parts are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Parts {
    pub id: FileId,
    pub in_object_store: bool,
}

impl Parts {
    fn bucket(self, store: &Store) -> Result<Option<&Bucket>> {
        let unnamed = || unavailable("a file is kept there, and this process has no --files-url");
        self.in_object_store.then(|| store.bucket.as_ref().ok_or_else(unnamed)).transpose()
    }

    fn place(self, number: i32) -> String {
        format!("part {number} of the file {}", self.id)
    }

    pub async fn put(self, store: &Store, number: i32, plain: &[u8]) -> Result<()> {
        let stored = store.core.codec().seal_part(&self.place(number), plain);
        if let Some(bucket) = self.bucket(store)? {
            return bucket.put(self.id, number, stored).await;
        }
        let put = sqlx::query!(
            "INSERT INTO file_parts SELECT id, $2, $3 FROM files WHERE id = $1 FOR KEY SHARE
             ON CONFLICT (file_id, number) DO UPDATE SET bytes = excluded.bytes",
            self.id.0,
            number,
            stored
        );
        store.core.pool.session("storing a file").await?.run(|c| put.execute(c)).await.map(drop)
    }

    pub async fn get(self, store: &Store, number: i32) -> Result<Vec<u8>> {
        let stored = if let Some(bucket) = self.bucket(store)? {
            bucket.get(self.id, number).await?
        } else {
            let get = sqlx::query_scalar!(
                "SELECT bytes FROM file_parts WHERE file_id = $1 AND number = $2",
                self.id.0,
                number
            );
            let part = store.core.pool.session("reading a file").await?.run(|c| get.fetch_optional(c)).await?;
            part.ok_or_else(|| Error::corrupt(format_args!("{} is gone", self.place(number))))?
        };
        store.core.codec().open_part(&self.place(number), stored)
    }

    /// The bytes first, and then the row that leads to them.
    pub async fn remove(self, store: &Store) -> Result<()> {
        if let Some(bucket) = self.bucket(store)? {
            bucket.remove(self.id).await?;
        }
        let remove = sqlx::query!("DELETE FROM files WHERE id = $1", self.id.0);
        store.core.pool.session("removing a file").await?.run(|c| remove.execute(c)).await.map(drop)
    }
}
