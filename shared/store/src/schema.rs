//! Migrations, and the check that they have been run.

use sqlx::{Executor, PgConnection, migrate::Migrator};

use crate::{Address, Error, Result};

fn migrator() -> Migrator {
    let mut migrator = sqlx::migrate!();
    // During a rolling upgrade, the version before runs on a schema that is newer than it knows.
    migrator.set_ignore_missing(true);
    migrator
}

/// Safe to start twice at once: the second waits for the first.
pub async fn migrate(address: &Address) -> Result<()> {
    let mut connection = address.wait().await?;
    let unhurried =
        connection.execute("SET statement_timeout = 0; SET enable_seqscan = on; SET client_min_messages = warning");
    unhurried.await.map_err(|cause| Error::Failed { operation: "preparing to migrate", cause: cause.into() })?;
    migrator().run_direct(None, &mut connection, false).await.map_err(|error| Error::Migration(error.into()))
}

pub(crate) async fn check(connection: &mut PgConnection) -> Result<()> {
    const UNDEFINED_TABLE: &str = "42P01";
    let applied = sqlx::query_scalar("SELECT coalesce(max(version), 0) FROM _sqlx_migrations WHERE success");
    let applied: i64 = match applied.fetch_one(connection).await {
        Ok(version) => version,
        Err(error)
            if error.as_database_error().is_some_and(|error| error.code().as_deref() == Some(UNDEFINED_TABLE)) =>
        {
            0
        }
        Err(cause) => return Err(Error::Failed { operation: "reading the schema's version", cause: cause.into() }),
    };
    if migrator().iter().all(|migration| migration.version <= applied) { Ok(()) } else { Err(Error::SchemaTooOld) }
}
