//! Brings every row under the current data key while the fleet runs. It keeps no record of its own: what is still to
//! do shows in the rows, so a run that is stopped goes on where it was.

use sqlx::{AssertSqlSafe, Executor, PgConnection};

use crate::{
    db::{
        codec::{Codec, KEYED},
        column::{self, Column},
        error::{Error, Result},
    },
    store::Store,
};

/// Rows are rewritten a few pages at a time, up to the one that takes a statement past these bytes.
const PAGES_AT_ONCE: i64 = 32;
const BYTES_AT_ONCE: i64 = 8 << 20;

/// One column's rows, or the files.
#[derive(Clone, Debug)]
pub struct Resealed {
    pub what: String,
    pub done: u64,
    pub of: u64,
}

/// A column to rewrite, and which of its rows.
struct Job {
    table: &'static str,
    name: &'static str,
    owner: &'static str,
    is_stale: String,
    rewrite: Rewrite,
}

enum Rewrite {
    Seal(&'static Column),
    /// The digest that follows this text.
    Key(&'static str),
}

fn jobs(data_key: i32) -> impl Iterator<Item = Job> {
    let key = |table, name, before, is_stale| Job { table, name, owner: "''", is_stale, rewrite: Rewrite::Key(before) };
    let digests = [
        key("business_keys", "digest", "", format!("NOT digest ^@ '{KEYED}'")),
        // Before `request_digest` is sealed, which tells a gateway's key from one that a user picked.
        key("briefs", "idempotency_key", "write ", "idempotency_key = 'write ' || request_digest".into()),
    ];
    let seal = move |column: &&'static Column| {
        let Column { table, name, owner, filter, .. } = **column;
        let is_stale = format!("{filter} AND {name} <> '{{}}' AND {name} NOT LIKE '%~{data_key}~'");
        Job { table, name, owner, is_stale, rewrite: Rewrite::Seal(column) }
    };
    digests.into_iter().chain(column::ALL.iter().map(seal))
}

fn failed(cause: sqlx::Error) -> Error {
    Error::Failed { operation: "encrypting rows", cause: cause.into() }
}

impl Store {
    /// With `is_dry_run` it only counts. `report` is told of each column that has rows to do, before and as they are.
    pub async fn reseal(&self, is_dry_run: bool, mut report: impl FnMut(&Resealed)) -> Result<()> {
        let data_key = self.data_key().ok_or(Error::MissingKey)?;
        // A count reads a whole table, which no other statement may take the time for.
        let mut db = self.core.pool.address.wait().await?;
        for job in jobs(data_key) {
            let mut progress = Resealed { what: format!("{}.{}", job.table, job.name), done: 0, of: 0 };
            // A row that was locked, or has moved to a page that was done, is found by the next count.
            while let (left @ 1.., pages) = job.count(&mut db).await.map_err(failed)? {
                progress.of = progress.done + left as u64;
                report(&progress);
                if is_dry_run {
                    break;
                }
                for first in (0..=pages).step_by(PAGES_AT_ONCE as usize) {
                    while let done @ 1.. = job.rewrite(&mut db, self.core.codec(), first).await? {
                        progress.done += done;
                        progress.of = progress.of.max(progress.done);
                        report(&progress);
                    }
                }
            }
        }
        self.reseal_files(data_key, is_dry_run, report).await
    }
}

impl Job {
    /// The rows to do, and the table's pages.
    async fn count(&self, db: &mut PgConnection) -> sqlx::Result<(i64, i64)> {
        let Self { table, is_stale, .. } = self;
        db.execute("BEGIN; SET LOCAL statement_timeout = 0; SET LOCAL enable_seqscan = on").await?;
        let count = format!(
            "SELECT count(*), pg_relation_size('{table}') / current_setting('block_size')::bigint FROM {table} WHERE {is_stale}"
        );
        let counted = sqlx::query_as(AssertSqlSafe(count)).fetch_one(&mut *db).await?;
        db.execute("COMMIT").await.map(|_| counted)
    }

    /// It waits for no lock, and changes a row only if that is still as it was read.
    async fn rewrite(&self, db: &mut PgConnection, codec: &Codec, first_page: i64) -> Result<u64> {
        let Self { table, name, owner, is_stale, .. } = self;
        let read = format!(
            "SELECT place::text, xmin::text, owner, stored FROM (
                SELECT ctid AS place, xmin, {owner} AS owner, {name} AS stored,
                    sum(octet_length({name})) OVER (ROWS UNBOUNDED PRECEDING) - octet_length({name}) AS before
                FROM {table} WHERE ctid >= $1::text::tid AND ctid < $2::text::tid AND {is_stale}
            ) sized WHERE before < {BYTES_AT_ONCE}"
        );
        let [from, to] = [first_page, first_page + PAGES_AT_ONCE].map(|page| format!("({page},0)"));
        let read = sqlx::query_as::<_, (String, String, String, String)>(AssertSqlSafe(read)).bind(from).bind(to);
        let (mut places, mut versions, mut texts) = (Vec::new(), Vec::new(), Vec::new());
        for (place, version, owner, stored) in read.fetch_all(&mut *db).await.map_err(failed)? {
            texts.push(match self.rewrite {
                Rewrite::Seal(column) => codec.reseal(column, (&owner, &owner), &stored)?,
                Rewrite::Key(before) => format!("{before}{}", codec.keyed(&stored[before.len()..])),
            });
            places.push(place);
            versions.push(version);
        }
        let write = format!(
            "UPDATE {table} t SET {name} = $3[n] FROM generate_subscripts($1::text[], 1) n, LATERAL (
                SELECT ctid FROM {table} WHERE ctid = $1[n]::tid AND xmin::text = ($2::text[])[n] FOR UPDATE SKIP LOCKED
            ) locked WHERE t.ctid = locked.ctid"
        );
        let write = sqlx::query(AssertSqlSafe(write)).bind(places).bind(versions).bind(texts);
        Ok(write.execute(db).await.map_err(failed)?.rows_affected())
    }
}
