//! Reads a task's history.

use leasehold_base::{id::TaskId, payload::Payload};
use leasehold_engine::model::{
    history::{Detail, History},
    task::Task,
};

use crate::db::{
    column::{CALL, STATE, STEP},
    error::Result,
    pool::Session,
};

/// One statement reads up to the row that takes it past this, of steps and of calls.
const BYTES_AT_ONCE: i64 = 8 << 20;

pub(crate) async fn whole(db: &mut Session<'_>, task: &Task) -> Result<History> {
    let mut history = History::default();
    catch_up(db, task, &mut history).await.map(|()| history)
}

/// Adds the steps after the last one that it has, and the calls from that step on.
pub(crate) async fn catch_up(db: &mut Session<'_>, task: &Task, history: &mut History) -> Result<()> {
    let (mut last_call, codec) = ((history.last_step() as i32, -1), db.codec());
    loop {
        let statement = sqlx::query_file!(
            "src/tasks/history.sql",
            task.id.0,
            history.last_step() as i32,
            last_call.0,
            last_call.1,
            history.detail() == Detail::Everything,
            BYTES_AT_ONCE
        );
        let row = db.run(|c| statement.fetch_one(c)).await?;
        let is_full = |bodies: &[String]| bodies.iter().map(String::len).sum::<usize>() as i64 >= BYTES_AT_ONCE;
        let has_more = is_full(&row.steps) || is_full(&row.calls);
        if let Some(state) = &row.state {
            history.state = codec.open(STATE, task.id, state)?;
        }
        codec.open_all(STEP, task.id, row.steps)?.into_iter().for_each(|step| history.add_step(step));
        let calls = codec.open_all(CALL, task.id, row.calls)?;
        history.add_calls(&calls);
        last_call = calls.last().map_or(last_call, |call| (call.step as i32, call.position as i32));
        if !has_more {
            return Ok(());
        }
    }
}

/// The planner's state alone.
pub(crate) async fn state(db: &mut Session<'_>, task: TaskId) -> Result<Payload> {
    let latest = sqlx::query_scalar!(
        r#"SELECT state AS "state!" FROM steps WHERE task_id = $1 AND state IS NOT NULL ORDER BY step DESC LIMIT 1"#,
        task.0
    );
    db.codec().open(STATE, task, db.run(|c| latest.fetch_optional(c)).await?.as_deref().unwrap_or("null"))
}

/// Gives a fork its original's steps, up to its own last one.
pub(crate) async fn copy_steps(db: &mut Session<'_>, original: TaskId, fork: &Task) -> Result<()> {
    const STEPS_AT_ONCE: usize = 32;
    let (codec, owners) = (db.codec(), (original, fork.id));
    for first in (1..=fork.step as i32).step_by(STEPS_AT_ONCE) {
        let read = sqlx::query!(
            "SELECT step, state, body FROM steps WHERE task_id = $1 AND step BETWEEN $2 AND $3",
            original.0,
            first,
            (first + STEPS_AT_ONCE as i32 - 1).min(fork.step as i32)
        );
        let (mut steps, mut states, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
        for row in db.run(|c| read.fetch_all(c)).await? {
            steps.push(row.step);
            states.push(row.state.map(|state| codec.reseal(STATE, owners, &state)).transpose()?);
            bodies.push(codec.reseal(STEP, owners, &row.body)?);
        }
        let copy = sqlx::query!(
            "INSERT INTO steps (task_id, tenant, step, state, body) SELECT $1, $2, * FROM unnest($3::integer[], $4::text[], $5::text[])",
            fork.id.0,
            &*fork.tenant,
            &steps,
            &states as &[Option<String>],
            &bodies
        );
        db.run(|c| copy.execute(c)).await?;
    }
    Ok(())
}
