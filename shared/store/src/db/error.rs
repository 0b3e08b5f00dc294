//! What can go wrong between Leasehold and its database.

use std::sync::Arc;

use leasehold_base::refusal::Refusal;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The outer error is the database's. The inner one is a "no" to whoever asked.
pub type Refusable<T> = Result<Result<T, Refusal>>;

/// Gives the value, or returns the refusal from the calling function.
macro_rules! or_refuse {
    ($answer:expr) => {
        match $answer {
            Ok(value) => value,
            Err(refusal) => return Ok(Err(refusal)),
        }
    };
}

pub(crate) use or_refuse;

/// Cloneable, since everyone in a batch is told. Each message includes its cause.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the database URL is not valid: {0}")]
    BadUrl(String),
    #[error("cannot reach Postgres at {address}: {cause}")]
    Unreachable { address: String, cause: String },
    #[error("Postgres at {address} refused the connection: {cause}")]
    Refused { address: String, cause: String },
    #[error("{operation}: Postgres did not answer in time")]
    Timeout { operation: &'static str },
    #[error("{operation}: {cause}")]
    Failed { operation: &'static str, cause: Arc<sqlx::Error> },
    #[error("the database's schema is missing, or older than this version of Leasehold: run `leasehold migrate`")]
    SchemaTooOld,
    #[error("the database has been finalized for a newer version of Leasehold: run that version")]
    SchemaTooNew,
    #[error("the database's encoding is {0}, which cannot hold all text: create one with ENCODING 'UTF8'")]
    Encoding(String),
    #[error("migrating the schema: {0}")]
    Migration(Arc<sqlx::migrate::MigrateError>),
    #[error("this database is encrypted, and no key is given: set LEASEHOLD_ENCRYPTION_KEY, or pass --encryption-key")]
    MissingKey,
    #[error(
        "this database is encrypted with another key than the encryption key that is given. To change keys, give the \
         new one first and the one in use after it"
    )]
    WrongKey,
    #[error("encryption needs the upgrade to be finalized: run `leasehold migrate --finalize` first")]
    EncryptionNotFinalized,
    #[error("a row is sealed with data key {0}, which this process has yet to read")]
    UnknownDataKey(i32),
    #[error("the object store for files: {0}")]
    ObjectStore(String),
    #[error("stored data cannot be read: {0}")]
    Corrupt(String),
}

impl Error {
    /// Whether the database, or the way to it, is at fault rather than what was asked.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Unreachable { .. } | Self::Refused { .. } | Self::Timeout { .. } => true,
            // No task is to blame for these either.
            Self::MissingKey | Self::WrongKey | Self::UnknownDataKey(_) | Self::ObjectStore(_) => true,
            Self::Failed { .. } => self.code().is_none_or(|code| {
                // Connection, transaction state (a read-only standby), resources, operator intervention, system.
                ["08", "25", "53", "57", "58"].iter().any(|class| code.starts_with(class))
            }),
            _ => false,
        }
    }

    /// Whether it is an outage that may end with no change to the set-up.
    pub fn is_transient(&self) -> bool {
        let is_of_postgres = matches!(self, Self::Unreachable { .. } | Self::Timeout { .. } | Self::Failed { .. });
        is_of_postgres && self.is_outage() && !self.is_read_only()
    }

    pub fn is_read_only(&self) -> bool {
        self.code().is_some_and(|code| code == "25006")
    }

    pub(crate) fn is_lock_timeout(&self) -> bool {
        self.code().is_some_and(|code| code == "55P03")
    }

    /// Whether the connection is of no more use. A statement that ran out of time leaves it sound.
    pub(crate) fn breaks_connection(&self) -> bool {
        self.is_outage() && self.code().is_none_or(|code| code != "57014")
    }

    fn code(&self) -> Option<std::borrow::Cow<'_, str>> {
        let Self::Failed { cause, .. } = self else { return None };
        cause.as_database_error()?.code()
    }

    pub(crate) fn corrupt(cause: impl std::fmt::Display) -> Self {
        Self::Corrupt(cause.to_string())
    }
}
