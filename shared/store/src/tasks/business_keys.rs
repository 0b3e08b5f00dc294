//! Reserves, holds and frees business keys, and finds their holders.

use std::collections::HashSet;

use leasehold_base::{
    id::{CallId, TaskId},
    time::Time,
};
use leasehold_engine::model::{
    business_key::{BusinessKey, KeyChange, KeyFate, KeyHolder},
    call::Call,
    outcome::{Outcome, Sent},
    task::Task,
};
use uuid::Uuid;

use crate::db::{
    codec::Codec,
    column::{ARGUMENTS_DIGEST, CALL, RECEIPT},
    error::Result,
    named::each,
    pool::Session,
};

/// A key under one tool.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    tenant: String,
    tool: String,
    digest: String,
    /// As it was stored before encryption was turned on.
    clear_digest: String,
}

impl Key {
    pub fn new(codec: &Codec, tenant: &str, tool: &str, digest: &str) -> Self {
        Self { tenant: tenant.into(), tool: tool.into(), digest: codec.keyed(digest), clear_digest: digest.into() }
    }

    /// What its advisory lock is called.
    fn name(&self) -> String {
        format!("{} {} {}", self.tenant, self.tool, self.digest)
    }
}

/// A write takes its key as it is dispatched.
pub(super) struct Taking {
    key: Key,
    task: Uuid,
    call: Uuid,
    arguments_digest: String,
}

impl Taking {
    pub fn new(codec: &Codec, key: Key, (task, call): (TaskId, CallId), arguments_digest: &str) -> Self {
        Self {
            key,
            task: task.0,
            call: call.0,
            arguments_digest: codec.seal_text(ARGUMENTS_DIGEST, task, arguments_digest.into()),
        }
    }
}

/// A write that has ended keeps its key, with its receipt.
pub(super) struct Holding {
    key: Key,
    call: Uuid,
    receipt: String,
    expires_at: Option<Time>,
}

impl Holding {
    pub fn new(
        codec: &Codec,
        key: Key,
        (task, call): (TaskId, CallId),
        outcome: &Outcome,
        expires_at: Option<Time>,
    ) -> Self {
        Self { key, call: call.0, receipt: codec.seal(RECEIPT, task, outcome), expires_at }
    }

    pub fn bytes(&self) -> usize {
        self.receipt.len()
    }
}

/// The primary key is a second guard: were a key held after all, this would fail the dispatch.
pub(super) async fn take(db: &mut Session<'_>, all: &[&Taking]) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    let statement = sqlx::query!(
        "INSERT INTO business_keys (tenant, tool, digest, call_id, task_id, arguments_digest)
         SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::uuid[], $5::uuid[], $6::text[])",
        each(all, |it| &it.key.tenant) as _,
        each(all, |it| &it.key.tool) as _,
        each(all, |it| &it.key.digest) as _,
        each(all, |it| it.call) as _,
        each(all, |it| it.task) as _,
        each(all, |it| &it.arguments_digest) as _
    );
    db.run(|c| statement.execute(c)).await.map(drop)
}

/// A call holds one key at most, so it is the call that says which row gets which receipt.
pub(super) async fn hold(db: &mut Session<'_>, all: &[&Holding]) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    let statement = sqlx::query!(
        "UPDATE business_keys SET outcome = ($6::text[])[array_position($5, call_id)],
            expires_at = ($7::timestamptz[])[array_position($5, call_id)]
         WHERE tenant = ANY ($1) AND tool = ANY ($2) AND digest = ANY ($3::text[] || $4::text[]) AND call_id = ANY ($5::uuid[])",
        each(all, |it| &it.key.tenant) as _,
        each(all, |it| &it.key.tool) as _,
        each(all, |it| &it.key.digest) as _,
        each(all, |it| &it.key.clear_digest) as _,
        each(all, |it| it.call) as _,
        each(all, |it| &it.receipt) as _,
        each(all, |it| it.expires_at) as _
    );
    db.run(|c| statement.execute(c)).await.map(drop)
}

/// Locks those of the keys that it need not wait for, and gives the ones of them that have no row at all. It also gives
/// the catalog's generation.
pub(super) async fn lock_free<'a>(db: &mut Session<'_>, keys: &[&'a Key]) -> Result<(i64, HashSet<&'a Key>)> {
    let lock = sqlx::query!(
        r#"SELECT generation, ARRAY(
            SELECT pg_try_advisory_xact_lock(hashtextextended(name, 0)) FROM unnest($1::text[]) name
        ) AS "is_locked!" FROM catalog"#,
        &each(keys, |key| key.name())
    );
    let found = db.run(|c| lock.fetch_one(c)).await?;
    let locked: Vec<_> =
        keys.iter().zip(found.is_locked).filter(|(_, is_locked)| *is_locked).map(|(key, _)| *key).collect();
    if locked.is_empty() {
        return Ok((found.generation, HashSet::new()));
    }
    // A statement of its own, so that it sees what was committed until the locks were taken.
    let look = sqlx::query_scalar!(
        r#"SELECT n AS "n!" FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) WITH ORDINALITY _ (a, b, keyed, clear, n),
            LATERAL (SELECT FROM business_keys WHERE tenant = a AND tool = b AND digest IN (keyed, clear) LIMIT 1) held"#,
        each(&locked, |key| &key.tenant) as _,
        each(&locked, |key| &key.tool) as _,
        each(&locked, |key| &key.digest) as _,
        each(&locked, |key| &key.clear_digest) as _
    );
    let held = db.run(|c| look.fetch_all(c)).await?;
    Ok((found.generation, locked.iter().zip(1..).filter(|(_, n)| !held.contains(n)).map(|(key, _)| *key).collect()))
}

pub(super) async fn save(
    db: &mut Session<'_>,
    task: &Task,
    KeyChange { key, call_id, fate }: &KeyChange,
) -> Result<()> {
    let (tenant, tool, codec) = (&*task.tenant, &key.tool, db.codec());
    let digest = stored_digest(db, tenant, std::slice::from_ref(tool), &key.digest).await?;
    let (row, call) = (Key::new(codec, tenant, tool, &key.digest), (task.id, *call_id));
    let statement = match fate {
        KeyFate::Reserved { arguments_digest } => {
            return take(db, &[&Taking::new(codec, row, call, arguments_digest)]).await;
        }
        KeyFate::Held { outcome, expires_at } => {
            return hold(db, &[&Holding::new(codec, row, call, outcome, *expires_at)]).await;
        }
        KeyFate::Retaken { task_id, arguments_digest, outcome, expires_at } => sqlx::query!(
            r#"INSERT INTO business_keys AS old (tenant, tool, digest, call_id, task_id, arguments_digest, outcome, expires_at)
               VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
               ON CONFLICT (tenant, tool, digest) DO UPDATE
               SET call_id = $4, task_id = $5, arguments_digest = $6, outcome = $7, expires_at = $8, owner = NULL
               WHERE $9 AND (old.outcome IS NULL OR old.outcome ^@ '{"status":"failed"')"#,
            tenant,
            tool,
            digest,
            call_id.0,
            task_id.0,
            codec.seal_text(ARGUMENTS_DIGEST, task_id, arguments_digest.clone()),
            codec.seal(RECEIPT, task_id, outcome),
            *expires_at,
            outcome.status.happened()
        ),
        // Two people may be asked about one unconfirmed write. Whoever says that it happened prevails.
        KeyFate::Freed => sqlx::query!(
            r#"DELETE FROM business_keys WHERE tenant = $1 AND tool = $2 AND digest = $3 AND call_id = $4
               AND (outcome IS NULL OR outcome ^@ '{"status":"failed"')"#,
            tenant,
            tool,
            digest,
            call_id.0
        ),
    };
    db.run(|c| statement.execute(c)).await.map(drop)
}

/// A key that was taken before encryption was turned on is first brought to its keyed form, or it would be missed.
async fn stored_digest(db: &mut Session<'_>, tenant: &str, tools: &[String], digest: &str) -> Result<String> {
    let keyed = db.codec().keyed(digest);
    if keyed != digest {
        let rekey = sqlx::query!(
            "UPDATE business_keys SET digest = $4 WHERE tenant = $1 AND tool = ANY ($2) AND digest = $3",
            tenant,
            tools,
            digest,
            keyed
        );
        db.run(|c| rekey.execute(c)).await?;
    }
    Ok(keyed)
}

/// Gives the key's holders. No other task can reserve the key under any of these tools until this transaction ends.
pub(super) async fn lock(db: &mut Session<'_>, tenant: &str, tools: &[String], digest: &str) -> Result<Vec<KeyHolder>> {
    let lock = sqlx::query!(
        "SELECT pg_advisory_xact_lock(hashtextextended(name, 0)) FROM unnest($1::text[]) name",
        &each(tools, |tool| Key::new(db.codec(), tenant, tool, digest).name())
    );
    db.run(|c| lock.execute(c)).await?;
    let (stored, codec) = (stored_digest(db, tenant, tools, digest).await?, db.codec());
    let rows = sqlx::query!(
        "WITH expired AS (
            DELETE FROM business_keys WHERE tenant = $1 AND tool = ANY ($2) AND digest = $3 AND expires_at <= now()
        )
        SELECT tool, task_id, call_id, arguments_digest, outcome FROM business_keys
        WHERE tenant = $1 AND tool = ANY ($2) AND digest = $3 AND (expires_at IS NULL OR expires_at > now())",
        tenant,
        tools,
        stored
    );
    let mut holders = Vec::new();
    for row in db.run(|c| rows.fetch_all(c)).await? {
        let outcome: Option<Outcome> =
            row.outcome.as_deref().map(|it| codec.open(RECEIPT, row.task_id, it)).transpose()?;
        let is_unconfirmed = outcome.as_ref().is_some_and(|outcome| !outcome.status.happened());
        holders.push(KeyHolder {
            key: BusinessKey { tool: row.tool, digest: digest.into() },
            task_id: row.task_id.into(),
            call_id: row.call_id.into(),
            arguments_digest: codec.open_text(ARGUMENTS_DIGEST, row.task_id, &row.arguments_digest)?.into(),
            outcome,
            sent: if is_unconfirmed { sent(db, row.task_id, row.call_id).await? } else { None },
        });
    }
    Ok(holders)
}

async fn sent(db: &mut Session<'_>, task: Uuid, call: Uuid) -> Result<Option<Sent>> {
    let statement = sqlx::query_scalar!(
        r#"SELECT body FROM calls WHERE task_id = $1 AND body ^@ ('{"id":"' || $2::uuid)"#,
        task,
        call
    );
    let body = db.run(|c| statement.fetch_optional(c)).await?;
    Ok(body.as_deref().map(|body| db.codec().open::<Call>(CALL, task, body)).transpose()?.and_then(|call| call.sent))
}
