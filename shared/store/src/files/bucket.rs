//! The object store that files may be kept in.

use std::{io::ErrorKind, path::PathBuf, str::FromStr, sync::Arc, time::Duration};

use futures::{FutureExt, StreamExt, TryStreamExt};
use leasehold_base::id::FileId;
use object_store::{ObjectStore, ObjectStoreExt, local::LocalFileSystem, path::Path};

use crate::db::error::{Error, Result};

const DEADLINE: Duration = Duration::from_secs(20);

/// Where `--files-url` points.
#[derive(Clone)]
pub struct Bucket {
    store: Arc<dyn ObjectStore>,
    prefix: Path,
    /// Of a `file://` URL.
    on_disk: Option<PathBuf>,
}

impl FromStr for Bucket {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        let url = url::Url::parse(url).ok().filter(|url| ["s3", "file"].contains(&url.scheme()));
        let url = url.ok_or_else(|| unavailable("--files-url looks like s3://bucket/prefix or file:///folder"))?;
        if url.scheme() == "file" {
            let folder = url.to_file_path().map_err(|()| unavailable("a folder's URL begins with file:///"))?;
            std::fs::create_dir_all(&folder).map_err(unavailable)?;
            let local = LocalFileSystem::new_with_prefix(&folder).map_err(unavailable)?.with_fsync(true);
            return Ok(Self { store: Arc::new(local), prefix: Path::default(), on_disk: Some(folder) });
        }
        // An endpoint that starts with http:// has been asked for in so many words.
        let settings = std::env::vars().filter(|(name, _)| name.starts_with("AWS_"));
        let settings = [("allow_http".to_owned(), "true".to_owned())].into_iter().chain(settings);
        let (store, prefix) = object_store::parse_url_opts(&url, settings).map_err(unavailable)?;
        Ok(Self { store: store.into(), prefix, on_disk: None })
    }
}

pub(super) fn unavailable(cause: impl ToString) -> Error {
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

    pub(super) async fn put(&self, id: FileId, number: i32, bytes: Vec<u8>) -> Result<()> {
        in_time(self.store.put(&self.folder(id).join(number.to_string()), bytes.into())).await.map(drop)
    }

    pub(super) async fn get(&self, id: FileId, number: i32) -> Result<Vec<u8>> {
        let path = self.folder(id).join(number.to_string());
        Ok(in_time(async { self.store.get(&path).await?.bytes().await }).await?.into())
    }

    pub(super) async fn remove(&self, id: FileId) -> Result<()> {
        // A process that dies as it writes to a folder leaves a temporary file, which `list` does not show.
        if let Some(root) = &self.on_disk {
            return in_time(tokio::fs::remove_dir_all(root.join(id.to_string())).map(|removed| match removed {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
                other => other.map_err(|error| object_store::Error::Generic { store: "folder", source: error.into() }),
            }))
            .await;
        }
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
        self.put(id, 0, "probe".into()).await?;
        self.get(id, 0).await?;
        self.remove(id).await
    }
}
