//! Reads, in the dispatching transaction, what a write's last checks rest on.

use leasehold_base::id::{TaskId, Tenant};
use leasehold_engine::commands::{DispatchFacts, DispatchNeeds};

use super::business_keys;
use crate::{
    db::{error::Result, pool::Session},
    identity::grants,
    limits::allowances::{self, Sum},
};

pub(crate) async fn read(db: &mut Session<'_>, tenant: &Tenant, needs: &DispatchNeeds) -> Result<DispatchFacts> {
    let mut facts = DispatchFacts::default();
    for voter in &needs.voters {
        facts.voters.extend(grants::grants_of(db, tenant, voter).await?.map(|grants| (voter.clone(), grants)));
    }
    if let Some((tools, digest)) = &needs.business_key {
        facts.key_holders = business_keys::lock(db, tenant, tools, digest).await?;
    }
    if let Some(child) = needs.child {
        facts.is_stopped_above = is_stopped_from(db, child).await?;
    }
    // Last, since other tasks wait for these locks.
    let sums: Vec<_> = needs.draws.iter().map(|draw| (Sum::of(db.codec(), tenant, draw), draw.window)).collect();
    let used = allowances::lock(db, &sums.iter().cloned().collect()).await?;
    facts.draws = needs.draws.iter().zip(&sums).map(|(draw, (sum, _))| draw.clone().after(used[sum])).collect();
    Ok(facts)
}

/// Whether this task or one above it is paused, has ended, or is about to be steered.
async fn is_stopped_from(db: &mut Session<'_>, task: TaskId) -> Result<bool> {
    let statement = sqlx::query_scalar!(
        r#"WITH RECURSIVE above (next, is_stopped) AS (
            SELECT $1::uuid, false
            UNION ALL
            SELECT t.parent, t.status = 'paused' OR t.finished_at IS NOT NULL
                OR EXISTS (SELECT FROM outbox WHERE recipient = above.next AND body LIKE '%{"steer":%')
            FROM above, LATERAL (SELECT parent, status, finished_at FROM tasks WHERE id = above.next LIMIT 1) t
        )
        SELECT bool_or(is_stopped) AS "is_stopped!" FROM above"#,
        task.0
    );
    db.run(|c| statement.fetch_one(c)).await
}
