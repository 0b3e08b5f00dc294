//! The lines in which parked tasks wait for a throttle or a destination. Tenants take turns in each.

use leasehold_engine::commands::{Command, LeaseAction};
use uuid::Uuid;

use crate::{
    db::{error::Result, sweeper::Pick},
    store::Store,
    tasks::transaction::Transaction,
};

impl Store {
    /// The name of each line that a task stands in.
    pub(super) async fn lines(&self) -> Result<Vec<String>> {
        let statement = sqlx::query_scalar!(
            r#"WITH RECURSIVE lines (name) AS (
                SELECT min(waits_for) FROM tasks WHERE waits_for IS NOT NULL
                UNION ALL
                SELECT (SELECT min(waits_for) FROM tasks WHERE waits_for > name) FROM lines WHERE name IS NOT NULL
            )
            SELECT name AS "name!" FROM lines WHERE name IS NOT NULL"#
        );
        self.core.pool.session("looking for lines").await?.run(|c| statement.fetch_all(c)).await
    }
}

pub(super) struct Waking<'a> {
    pub line: &'a str,
    pub at_most: i64,
    /// Whose turn came last. It is moved on.
    pub last_tenant: &'a mut String,
    /// Of so many at the front of a tenant's line, the one that has been woken least goes first.
    pub among: i64,
}

/// Gives the tasks that it has woken.
pub(super) async fn wake(tx: &mut Transaction<'_>, pick: &Pick<Uuid>, waking: Waking<'_>) -> Result<Vec<Uuid>> {
    let (Waking { line, at_most, last_tenant, among }, mut passed) = (waking, pick.except.clone());
    while ((passed.len() - pick.except.len()) as i64) < at_most.min(pick.limit) {
        let next = sqlx::query_file!("src/limits/next_in_line.sql", line, &**last_tenant, &passed, among);
        let Some(next) = tx.db.run(|c| next.fetch_optional(c)).await?.filter(|next| !next.would_overtake) else {
            break;
        };
        *last_tenant = next.tenant;
        passed.push(next.id);
    }
    let ids = &passed[pick.except.len()..];
    pick.took(ids);
    Ok(tx.change_some(ids, LeaseAction::Outside, Command::SlotFreed).await?.into())
}
