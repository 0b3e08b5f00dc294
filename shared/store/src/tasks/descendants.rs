//! The writes that a fork inherits from the whole tree of its original, and passes on to its own.

use leasehold_base::id::TaskId;
use leasehold_engine::{
    commands::Descendants,
    model::{call::Call, task::Task},
};

use super::{load::Depth, transaction::Transaction};
use crate::db::{codec::decode_all, error::Result, pool::Session};

pub(crate) async fn of(tx: &mut Transaction<'_>, original: &Task) -> Result<Descendants> {
    let tree = sqlx::query!(
        r#"WITH RECURSIVE tree (id) AS (
            SELECT $1::uuid UNION ALL SELECT task_id FROM briefs JOIN tree ON parent = tree.id
        )
        SELECT ARRAY(SELECT id FROM tree WHERE id <> $1) AS "ids!",
            (SELECT coalesce(sum(json_array_length(data::json -> 'task_ids')), 0) FROM events
             WHERE task_id = ANY (ARRAY(TABLE tree)) AND type = 'children.spawned') AS "spawned!",
            EXISTS (SELECT FROM tasks WHERE id = $2) AS "has_fork!""#,
        original.id.0,
        original.spec.inherits_from.map(|fork| fork.0)
    );
    let tree = tx.db.run(|c| tree.fetch_one(c)).await?;
    // Only a call that needed an approval has the key `plan`, which spares reading the results of most reads.
    let writes = sqlx::query_scalar!(
        r#"SELECT body FROM calls
           WHERE (task_id = ANY ($1) AND state = 'succeeded' AND strpos(body, '"plan":{"hash":') > 0)
              OR (task_id = $2 AND step = 0)"#,
        &tree.ids,
        original.spec.inherits_from.map(|fork| fork.0)
    );
    let mut writes: Vec<Call> = decode_all(tx.db.run(|c| writes.fetch_all(c)).await?)?;
    writes.retain(|call| call.is_write() && call.happened());
    let tasks = tx.core.load_each(&mut tx.db, &tree.ids, Depth::Outline, std::convert::identity).await?;
    let lacks_fork = original.spec.inherits_from.is_some() && !tree.has_fork;
    Ok(Descendants { tasks, has_gaps: lacks_fork || tree.spawned > tree.ids.len() as i64, writes })
}

/// The writes with these tools that a fork has inherited.
pub(crate) async fn inherited_writes(db: &mut Session<'_>, fork: TaskId, tools: &[String]) -> Result<Vec<Call>> {
    let bodies = sqlx::query_scalar!(
        "SELECT body FROM calls WHERE task_id = $1 AND step = 0 AND tool = ANY ($2)",
        fork.0,
        tools
    );
    decode_all(db.run(|c| bodies.fetch_all(c)).await?)
}
