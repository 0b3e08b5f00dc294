//! Reads, in the dispatching transaction, what a write's last checks rest on.

use leasehold_domain::{
    call::{Call, Outcome, Sent},
    change::{BusinessKey, KeyHolder},
    engine::{DispatchFacts, DispatchNeeds},
    id::{TaskId, Tenant},
};
use uuid::Uuid;

use crate::{Result, error::decode, identity, pool::Session};

pub(crate) async fn read(db: &mut Session<'_>, tenant: &Tenant, needs: &DispatchNeeds) -> Result<DispatchFacts> {
    let mut facts = DispatchFacts::default();
    if let Some(approver) = &needs.approver {
        facts.approver = identity::grants_of(db, tenant, approver).await?;
    }
    if let Some((tools, digest)) = &needs.business_key {
        facts.key_holders = lock_business_key(db, tenant, tools, digest).await?;
    }
    if let Some(parent) = needs.parent {
        facts.is_stopped_above = is_stopped_from(db, parent).await?;
    }
    Ok(facts)
}

/// Whether this task or one above it is paused or has ended.
async fn is_stopped_from(db: &mut Session<'_>, task: TaskId) -> Result<bool> {
    let statement = sqlx::query_scalar!(
        r#"WITH RECURSIVE above (next, is_stopped) AS (
            SELECT $1::uuid, false
            UNION ALL
            SELECT t.parent, t.status = 'paused' OR t.finished_at IS NOT NULL
            FROM above, LATERAL (SELECT parent, status, finished_at FROM tasks WHERE id = above.next LIMIT 1) t
        )
        SELECT bool_or(is_stopped) AS "is_stopped!" FROM above"#,
        task.0
    );
    db.run(|c| statement.fetch_one(c)).await
}

/// Gives the key's holders. No other task can reserve the key under any of these tools until this transaction ends.
async fn lock_business_key(
    db: &mut Session<'_>,
    tenant: &str,
    tools: &[String],
    digest: &str,
) -> Result<Vec<KeyHolder>> {
    let lock = sqlx::query!(
        "SELECT pg_advisory_xact_lock(hashtextextended($1 || ' ' || tool || ' ' || $3, 0)) FROM unnest($2::text[]) tool",
        tenant,
        tools,
        digest
    );
    db.run(|c| lock.execute(c)).await?;
    let rows = sqlx::query!(
        "WITH expired AS (
            DELETE FROM business_keys WHERE tenant = $1 AND tool = ANY ($2) AND digest = $3 AND expires_at <= now()
        )
        SELECT tool, task_id, call_id, arguments_digest, outcome FROM business_keys
        WHERE tenant = $1 AND tool = ANY ($2) AND digest = $3 AND (expires_at IS NULL OR expires_at > now())",
        tenant,
        tools,
        digest
    );
    let mut holders = Vec::new();
    for row in db.run(|c| rows.fetch_all(c)).await? {
        let outcome: Option<Outcome> = row.outcome.as_deref().map(decode).transpose()?;
        let is_unconfirmed = outcome.as_ref().is_some_and(|outcome| !outcome.status.happened());
        holders.push(KeyHolder {
            key: BusinessKey { tool: row.tool, digest: digest.into() },
            task_id: row.task_id.into(),
            call_id: row.call_id.into(),
            arguments_digest: row.arguments_digest,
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
    Ok(body.as_deref().map(decode::<Call>).transpose()?.and_then(|call| call.sent))
}
