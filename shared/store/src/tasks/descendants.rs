//! The writes that a fork inherits from the whole tree of its original, and passes on to its own.

use leasehold_base::id::TaskId;
use leasehold_engine::{
    commands::Descendants,
    model::{call::Call, task::Task},
};

use super::load::Depth;
use crate::db::{
    column::{CALL, EVENT},
    core::Core,
    error::Result,
    pool::Session,
};

/// The data of `children.spawned`, which are empty once erased.
#[derive(serde::Deserialize)]
struct Spawned {
    #[serde(default)]
    task_ids: Vec<TaskId>,
}

pub(crate) async fn of(core: &Core, db: &mut Session<'_>, original: &Task) -> Result<Descendants> {
    let tree = sqlx::query!(
        r#"WITH RECURSIVE tree (id) AS (
            SELECT $1::uuid UNION ALL SELECT task_id FROM briefs JOIN tree ON parent = tree.id
        )
        SELECT ARRAY(SELECT id FROM tree WHERE id <> $1) AS "ids!",
            
            EXISTS (SELECT FROM tasks WHERE id = $2) AS "has_fork!""#,
        original.id.0,
        original.spec.inherits_from.map(|fork| fork.0)
    );
    let tree = db.run(|c| tree.fetch_one(c)).await?;
    let spawns = sqlx::query!(
        "SELECT task_id, data FROM events WHERE task_id = ANY ($1::uuid[] || $2::uuid) AND type = 'children.spawned'",
        &tree.ids,
        original.id.0
    );
    let (codec, mut spawned) = (core.codec(), 0);
    for row in db.run(|c| spawns.fetch_all(c)).await? {
        spawned += codec.open::<Spawned>(EVENT, row.task_id, &row.data)?.task_ids.len();
    }
    // Only a call that needed an approval has the key `plan`, which spares reading the results of most reads.
    let writes = sqlx::query!(
        r#"SELECT task_id, body FROM calls
           WHERE (task_id = ANY ($1) AND state = 'succeeded' AND strpos(body, '"plan":{"hash":') > 0)
              OR (task_id = $2 AND step = 0)"#,
        &tree.ids,
        original.spec.inherits_from.map(|fork| fork.0)
    );
    let writes = db.run(|c| writes.fetch_all(c)).await?;
    let mut writes =
        writes.iter().map(|row| codec.open(CALL, row.task_id, &row.body)).collect::<Result<Vec<Call>>>()?;
    writes.retain(|call| call.is_write() && call.happened());
    let tasks = core.load_each(db, &tree.ids, Depth::Outline, std::convert::identity).await?;
    let lacks_fork = original.spec.inherits_from.is_some() && !tree.has_fork;
    Ok(Descendants { tasks, has_gaps: lacks_fork || spawned > tree.ids.len(), writes })
}

/// The writes with these tools that a fork has inherited.
pub(crate) async fn inherited_writes(db: &mut Session<'_>, fork: TaskId, tools: &[String]) -> Result<Vec<Call>> {
    let bodies = sqlx::query_scalar!(
        "SELECT body FROM calls WHERE task_id = $1 AND step = 0 AND tool = ANY ($2)",
        fork.0,
        tools
    );
    db.codec().open_all(CALL, fork, db.run(|c| bodies.fetch_all(c)).await?)
}
