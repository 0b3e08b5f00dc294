//! A file's bytes, as numbered parts that are each sealed and stored alone. So memory is constant, and a crash leaves
//! no half-finished multipart upload that only the bucket knows of.

use std::{str::FromStr, sync::Arc, time::Duration};

use futures::{StreamExt, TryStreamExt};
use leasehold_base::id::FileId;
use object_store::{ObjectStore, ObjectStoreExt, local::LocalFileSystem, path::Path};

use crate::{
    db::error::{Error, Result},
    store::Store,
};

/// A multiple of three, so that parts can be put into base64 one by one. Stored files depend on it.
pub const PART_BYTES: usize = 3 << 18;
const DEADLINE: Duration = Duration::from_secs(20);

/// Where `--files-url` points.
#[derive(Clone)]
pub struct Bucket {
    store: Arc<dyn ObjectStore>,
    prefix: Path,
}

impl FromStr for Bucket {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        let url = url::Url::parse(url).ok().filter(|url| ["s3", "file"].contains(&url.scheme()));
        let url = url.ok_or_else(|| unavailable("--files-url looks like s3://bucket/prefix or file:///folder"))?;
        if url.scheme() == "file" {
            let folder = url.to_file_path().map_err(|()| unavailable("a folder's URL begins with file:///"))?;
            std::fs::create_dir_all(&folder).map_err(unavailable)?;
            let local = LocalFileSystem::new_with_prefix(folder).map_err(unavailable)?;
            return Ok(Self {
                store: Arc::new(local.with_fsync(true).with_automatic_cleanup(true)),
                prefix: Path::default(),
            });
        }
        // An endpoint that starts with http:// has been asked for in so many words.
        let settings = std::env::vars().filter(|(name, _)| name.starts_with("AWS_"));
        let settings = [("allow_http".to_owned(), "true".to_owned())].into_iter().chain(settings);
        let (store, prefix) = object_store::parse_url_opts(&url, settings).map_err(unavailable)?;
        Ok(Self { store: store.into(), prefix })
    }
}

fn unavailable(cause: impl ToString) -> Error {
    Error::ObjectStore(cause.to_string())
}

async fn in_time<T>(request: impl Future<Output = object_store::Result<T>>) -> Result<T> {
    match tokio::time::timeout(DEADLINE, request).await {
        Ok(Err(error @ object_store::Error::NotFound { .. })) => Err(Error::corrupt(error)),
        Ok(answer) => answer.map_err(unavailable),
        Err(_) => Err(unavailable("it did not answer in time")),
    }
}

impl Bucket {
    fn folder(&self, id: FileId) -> Path {
        self.prefix.clone().join(id.to_string())
    }

    async fn remove(&self, id: FileId) -> Result<()> {
        let parts = self.store.list(Some(&self.folder(id))).map_ok(|part| part.location).boxed();
        let removed = self.store.delete_stream(parts).map(|removed| match removed {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            other => other.map(drop),
        });
        in_time(removed.try_collect()).await
    }

    /// Writes, reads and removes an object.
    pub async fn probe(&self) -> Result<()> {
        let id = FileId(uuid::Uuid::now_v7());
        let path = self.folder(id).join("0");
        in_time(self.store.put(&path, "probe".into())).await?;
        in_time(self.store.get(&path)).await?;
        self.remove(id).await
    }
}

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
            let path = bucket.folder(self.id).join(number.to_string());
            return in_time(bucket.store.put(&path, stored.into())).await.map(drop);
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
            let path = bucket.folder(self.id).join(number.to_string());
            in_time(async { bucket.store.get(&path).await?.bytes().await }).await?.into()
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
