//! Migrations, the check that they have been run, and the end of an upgrade.

use sqlx::{
    Connection, Executor, PgConnection,
    migrate::{MigrateError, Migrator},
};

use super::{
    address::{Address, DEADLINE, FORMAT},
    error::{Error, Result},
};

fn migrator() -> Migrator {
    let mut migrator = sqlx::migrate!();
    // Another sqlx application in the same database keeps its record under the usual name.
    migrator.dangerous_set_table_name("leasehold_migrations");
    // During a rolling upgrade, the version before runs on a schema that is newer than it knows.
    migrator.set_ignore_missing(true).set_locking(false);
    migrator
}

fn has_code(error: &sqlx::Error, codes: &[&str]) -> bool {
    error.as_database_error().and_then(|error| error.code()).is_some_and(|code| codes.contains(&&*code))
}

/// Brings the schema up to date, all or nothing, and says whether the database is finalized. A new one always is.
/// Safe to start twice at once: the second waits for the first.
pub async fn migrate(address: &Address, finalize: bool) -> Result<bool> {
    let mut db = address.wait().await?;
    // One transaction holds the lock and the settings, so that a pooler's connection keeps neither.
    let migrated = async {
        let mut tx = db.begin().await?;
        let migrated = migrate_on(&mut tx, finalize).await?;
        Ok::<_, MigrateError>(tx.commit().await.map(|()| migrated)?)
    };
    migrated.await.map_err(|error| Error::Migration(error.into()))?
}

async fn migrate_on(db: &mut PgConnection, finalize: bool) -> Result<Result<bool>, MigrateError> {
    /// A table or a function of that name exists; no schema is on the search path.
    const NO_ROOM: [&str; 3] = ["42P07", "42723", "3F000"];
    db.execute(
        "SET LOCAL statement_timeout = 0; SET LOCAL enable_seqscan = on; SET LOCAL client_min_messages = warning",
    )
    .await?;
    db.execute("SELECT pg_advisory_xact_lock(hashtextextended('leasehold migrate', 0))").await?;
    let look = "SELECT to_regclass('briefs') IS NULL OR to_regclass('business_keys') IS NULL, current_setting('server_encoding')";
    let (is_new, encoding): (bool, String) = sqlx::query_as(look).fetch_one(&mut *db).await?;
    if is_new && !["UTF8", "SQL_ASCII"].contains(&encoding.as_str()) {
        return Ok(Err(Error::Encoding(encoding)));
    }
    match run(db, is_new || finalize).await {
        Err(MigrateError::Execute(error) | MigrateError::ExecuteMigration(error, _))
            if is_new && has_code(&error, &NO_ROOM) =>
        {
            db.execute("CREATE SCHEMA IF NOT EXISTS leasehold; SET LOCAL search_path = leasehold").await?;
            run(db, true).await.map(Ok)
        }
        ran => ran.map(Ok),
    }
}

async fn run(db: &mut PgConnection, finalize: bool) -> Result<bool, MigrateError> {
    let (mut tx, migrator) = (db.begin().await?, migrator());
    // Format 1 kept its record under sqlx's usual name. It stays there for as long as that release may run.
    let first = migrator.iter().next().map(|first| first.checksum.to_vec());
    let look = "SELECT coalesce(has_table_privilege(to_regclass('_sqlx_migrations'), 'DELETE'), false)";
    let has_old_record: bool = sqlx::query_scalar(look).fetch_one(&mut *tx).await?;
    if has_old_record {
        tx.execute("CREATE TABLE IF NOT EXISTS leasehold_migrations (LIKE _sqlx_migrations INCLUDING ALL)").await?;
        let copy = "INSERT INTO leasehold_migrations SELECT * FROM _sqlx_migrations WHERE checksum = $1 ON CONFLICT DO NOTHING";
        sqlx::query(copy).bind(&first).execute(&mut *tx).await?;
    }
    migrator.run_direct(None, &mut *tx, false).await?;
    if finalize {
        // The catalog's generation is how running processes learn of it.
        let raise = "WITH raised AS (UPDATE compatibility SET oldest_format = $1 WHERE oldest_format < $1 RETURNING 1)
                     UPDATE catalog SET generation = generation + 1 WHERE EXISTS (TABLE raised)";
        sqlx::query(raise).bind(FORMAT).execute(&mut *tx).await?;
        if has_old_record {
            sqlx::query("DELETE FROM _sqlx_migrations WHERE checksum = $1").bind(&first).execute(&mut *tx).await?;
        }
    }
    let oldest: i32 = sqlx::query_scalar("SELECT oldest_format FROM compatibility").fetch_one(&mut *tx).await?;
    tx.commit().await?;
    Ok(oldest >= FORMAT)
}

pub(crate) async fn check(connection: &mut PgConnection) -> Result<()> {
    const UNDEFINED_TABLE: &str = "42P01";
    let look = "SELECT (SELECT coalesce(max(version), 0) FROM leasehold_migrations WHERE success), oldest_format FROM compatibility";
    let operation = "reading the schema's version";
    let found = tokio::time::timeout(DEADLINE, sqlx::query_as::<_, (i64, i32)>(look).fetch_one(connection)).await;
    match found.map_err(|_| Error::Timeout { operation })? {
        Ok((_, oldest_format)) if oldest_format > FORMAT => Err(Error::SchemaTooNew),
        Ok((applied, _)) if migrator().iter().all(|migration| migration.version <= applied) => Ok(()),
        Err(cause) if !has_code(&cause, &[UNDEFINED_TABLE]) => Err(Error::Failed { operation, cause: cause.into() }),
        _ => Err(Error::SchemaTooOld),
    }
}
