//! The parts of a large task that matter most: its writes, its failures, and its children with those in trouble first.

use leasehold_base::id::{CallId, TaskId};
use leasehold_engine::{
    access::Principal,
    model::{call::Call, status::Status},
};

use super::queries::TaskHead;
use crate::{
    db::{codec::parse, column::CALL, error::Result},
    store::Store,
};

#[derive(Clone, Copy)]
pub enum Calls {
    One(CallId),
    /// Those that were sent.
    Writes,
    /// Those that did not succeed.
    Failures,
    All,
}

pub struct Child {
    pub id: TaskId,
    pub parent: TaskId,
    pub agent: String,
    pub status: Status,
    /// How many children its parent has, and how many of those did not end well.
    pub of: i64,
    pub failed_siblings: i64,
}

impl Store {
    /// The latest `limit` of them, oldest first, and how many there are in all.
    pub async fn latest_calls(&self, task: &TaskHead, which: Calls, limit: usize) -> Result<(Vec<Call>, i64)> {
        let read = sqlx::query!(
            r#"SELECT CASE WHEN sum(octet_length(body)) OVER latest - octet_length(body) < 4 << 20 THEN body END AS body,
                count(*) OVER () AS "count!"
            FROM calls WHERE task_id = $1 AND ($2::uuid IS NULL OR body ^@ ('{"id":"' || $2))
                AND (NOT $3 OR idempotency_key IS NOT NULL) AND (NOT $4 OR state IN ('failed', 'rejected', 'cancelled', 'expired'))
            WINDOW latest AS (ORDER BY step DESC, position DESC) ORDER BY step DESC, position DESC LIMIT $5"#,
            task.id.0,
            if let Calls::One(id) = which { Some(id.0) } else { None },
            matches!(which, Calls::Writes),
            matches!(which, Calls::Failures),
            limit as i64
        );
        let rows = self.core.pool.session("reading calls").await?.run(|c| read.fetch_all(c)).await?;
        let count = rows.first().map_or(0, |row| row.count);
        Ok((self.core.codec().open_all(CALL, task.id, rows.into_iter().rev().filter_map(|row| row.body))?, count))
    }

    /// Three generations, with up to 20, 5 and 5 children of each task. It holds no payload.
    pub async fn children(&self, by: &Principal, task: TaskId) -> Result<Vec<Child>> {
        let Ok(view) = by.listing(None) else { return Ok(Vec::new()) };
        let read = sqlx::query_file!("src/tasks/children.sql", task.0, view.tenant.as_deref(), view.owner.as_deref());
        let rows = self.core.pool.session("reading a task's children").await?.run(|c| read.fetch_all(c)).await?;
        let children = rows.into_iter().map(|row| {
            let (id, parent, status) = (row.id.into(), row.parent.into(), parse(&row.status)?);
            Ok(Child { id, parent, agent: row.agent, status, of: row.of, failed_siblings: row.unwell })
        });
        children.collect()
    }
}
