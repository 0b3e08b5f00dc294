//! Opens the database's data keys with those that this process was given.

use std::collections::BTreeMap;

use tokio::sync::SetOnce;

use super::{
    cipher::{EncryptionKeys, Key},
    codec::DataKeys,
    error::{Error, Result},
    pool::Session,
};

pub(crate) struct Keyring {
    /// None for a command that touches no payload, and so needs no key.
    pub given: Option<EncryptionKeys>,
    /// Why this process can no longer read or write payloads.
    pub locked_out: SetOnce<Error>,
}

pub(crate) struct Stored {
    pub keys: DataKeys,
    /// Whether the newest of the given keys opens them all by itself.
    pub has_newest: bool,
}

impl Keyring {
    pub fn newest(&self) -> Option<&Key> {
        self.given.as_ref()?.0.first()
    }

    /// Fails unless it can open every one.
    pub async fn read(&self, db: &mut Session<'_>) -> Result<Stored> {
        let Some(EncryptionKeys(given)) = &self.given else {
            return Ok(Stored { keys: DataKeys::default(), has_newest: true });
        };
        let read = sqlx::query!("SELECT number, wrapped_by, wrapped, data_key FROM data_keys, catalog");
        let rows = db.run(|c| read.fetch_all(c)).await?;
        let (mut all, mut by_newest) = (BTreeMap::new(), 0);
        for row in &rows {
            let Some(index) = given.iter().position(|key| key.fingerprint() == row.wrapped_by) else { continue };
            all.extend(given[index].unwrap_key(row.number, row.wrapped.clone()).map(|key| (row.number, key)));
            by_newest += usize::from(index == 0);
        }
        if rows.iter().any(|row| !all.contains_key(&row.number)) {
            let error = if given.is_empty() { Error::MissingKey } else { Error::WrongKey };
            let _ = self.locked_out.set(error.clone());
            return Err(error);
        }
        let has_newest = given.is_empty() || (by_newest > 0 && by_newest == all.len());
        Ok(Stored { keys: DataKeys { all, current: rows.first().and_then(|row| row.data_key) }, has_newest })
    }
}
