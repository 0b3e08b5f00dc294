//! Reserves, holds and frees business keys, and finds their holders.

use leasehold_engine::model::{
    business_key::{BusinessKey, KeyChange, KeyFate, KeyHolder},
    call::Call,
    outcome::{Outcome, Sent},
    task::Task,
};
use uuid::Uuid;

use crate::db::{
    column::{ARGUMENTS_DIGEST, CALL, RECEIPT},
    error::Result,
    pool::Session,
};

pub(super) async fn save(
    db: &mut Session<'_>,
    task: &Task,
    KeyChange { key, call_id, fate }: &KeyChange,
) -> Result<()> {
    let (tenant, tool, codec) = (&*task.tenant, &key.tool, db.codec());
    let digest = stored_digest(db, tenant, std::slice::from_ref(tool), &key.digest).await?;
    let statement = match fate {
        // The primary key is a second guard: were the key held after all, this would fail the dispatch.
        KeyFate::Reserved { arguments_digest } => sqlx::query!(
            "INSERT INTO business_keys (tenant, tool, digest, call_id, task_id, arguments_digest)
             VALUES ($1, $2, $3, $4, $5, $6)",
            tenant,
            tool,
            digest,
            call_id.0,
            task.id.0,
            codec.seal_text(ARGUMENTS_DIGEST, task.id, arguments_digest.clone())
        ),
        KeyFate::Held { outcome, expires_at } => sqlx::query!(
            "UPDATE business_keys SET outcome = $5, expires_at = $6
             WHERE tenant = $1 AND tool = $2 AND digest = $3 AND call_id = $4",
            tenant,
            tool,
            digest,
            call_id.0,
            codec.seal(RECEIPT, task.id, outcome),
            *expires_at
        ),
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
        "SELECT pg_advisory_xact_lock(hashtextextended($1 || ' ' || tool || ' ' || $3, 0)) FROM unnest($2::text[]) tool",
        tenant,
        tools,
        db.codec().keyed(digest)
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
