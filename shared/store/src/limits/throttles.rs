//! Limits that hold across the fleet. A task that meets none of them never comes here.

use std::time::Duration;

use leasehold_base::{id::TaskId, time::Span};
use leasehold_definitions::pacing::Throttle;
use leasehold_engine::{
    commands::{Command, LeaseAction},
    model::reason::{Delay, Reason, ReasonCode},
};
use uuid::Uuid;

use crate::{
    db::{error::Result, pace::SWEEP_SIZE},
    store::Store,
    tasks::transaction::Transaction,
};

/// A turn that is nearer than this is waited for on the worker: parking and waking would take longer.
const MAX_WAIT_IN_PLACE: Span = Span::secs(1);

/// Those further back in a line ask again after this, since the ones before them may be cancelled or the rate raised.
const MAX_WAIT_IN_LINE: Span = Span::secs(60);

#[must_use]
#[derive(Debug)]
pub enum Admission {
    /// Go ahead after this pause. A slot, if the throttle has them, is now held.
    After(Duration),
    /// Park.
    Later(Delay),
}

impl Store {
    /// `holder` is the task or call that will use the slot, for as long as the lease at `epoch` lasts at most.
    pub async fn ask_throttle(&self, throttle: &Throttle, holder: Uuid, task: TaskId, epoch: i64) -> Result<Admission> {
        let (name, max_slots) = (&throttle.name, throttle.slots.map(|slots| slots.get().min(i32::MAX as u32) as i32));
        let mut tx = self.core.begin("asking a throttle").await?;
        let lock = sqlx::query!(
            r#"INSERT INTO throttles (name, max_slots) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET max_slots = $2
               RETURNING next_at, line_ends_at, clock_timestamp() AS "now!""#,
            name,
            max_slots
        );
        let row = tx.db.run(|c| lock.fetch_one(c)).await?;

        if let Some(max) = max_slots {
            let taken = sqlx::query_scalar!(
                r#"SELECT count(*) AS "n!" FROM live_slots WHERE throttle = $1 AND holder <> $2"#,
                name,
                holder
            );
            if tx.db.run(|c| taken.fetch_one(c)).await? >= max.into() {
                let reason =
                    Reason::new(ReasonCode::ConcurrencyLimit, format!("waiting for one of the {max} slots of {name}"));
                return tx.commit().await.map(|()| Admission::Later(Delay { reason, slot: Some(name.clone()) }));
            }
        }
        let mut pause = Span::default();
        if let Some(gap) = throttle.rate.map(|rate| rate.gap()) {
            pause = Span::between(row.now, row.next_at);
            let turn = row.now + pause;
            // Those that are turned away line up at the same rate, so that they do not all come back at once.
            let place = turn.max(row.line_ends_at).min(row.now + MAX_WAIT_IN_LINE);
            let is_near = pause <= MAX_WAIT_IN_PLACE;
            let (next_at, line_ends_at) = if is_near { (turn + gap, row.line_ends_at) } else { (turn, place + gap) };
            let update = sqlx::query!(
                "UPDATE throttles SET next_at = $2, line_ends_at = $3 WHERE name = $1",
                name,
                next_at,
                line_ends_at
            );
            tx.db.run(|c| update.execute(c)).await?;
            if !is_near {
                let delay = Delay::until(
                    place,
                    ReasonCode::RateLimit,
                    format!("waiting for its turn under the rate limit of {name}"),
                );
                return tx.commit().await.map(|()| Admission::Later(delay));
            }
        }
        if max_slots.is_some() {
            let take = sqlx::query!(
                "INSERT INTO slots (throttle, holder, task_id, epoch) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
                name,
                holder,
                task.0,
                epoch
            );
            tx.db.run(|c| take.execute(c)).await?;
        }
        tx.commit().await.map(|()| Admission::After(pause.get()))
    }

    /// Gives a slot back, and wakes the next task that waits for one.
    pub async fn free_slot(&self, throttle: &str, holder: Uuid, epoch: i64) -> Result<()> {
        let mut tx = self.core.begin("freeing a slot").await?;
        let free = sqlx::query!(
            "DELETE FROM slots WHERE throttle = $1 AND holder = $2 AND epoch = $3",
            throttle,
            holder,
            epoch
        );
        tx.db.run(|c| free.execute(c)).await?;
        wake_waiters(&mut tx, throttle, 1).await?;
        tx.commit().await
    }

    /// Wakes the tasks whose slot came free unannounced, as when its holder crashed, and says how many.
    pub async fn wake_throttled(&self) -> Result<usize> {
        let with_room = sqlx::query_scalar!(
            r#"WITH RECURSIVE awaited (name) AS (
                SELECT min(waits_for) FROM tasks WHERE waits_for IS NOT NULL
                UNION ALL
                SELECT (SELECT min(waits_for) FROM tasks WHERE waits_for > name) FROM awaited WHERE name IS NOT NULL
            )
            SELECT name AS "name!" FROM awaited
            WHERE name IS NOT NULL AND NOT EXISTS (
                SELECT FROM throttles t
                WHERE t.name = awaited.name AND max_slots <= (SELECT count(*) FROM live_slots WHERE throttle = t.name)
            )"#
        );
        let names = self.core.pool.session("looking for free slots").await?.run(|c| with_room.fetch_all(c)).await?;
        let mut woken = 0;
        for name in names {
            let mut tx = self.core.begin("waking throttled tasks").await?;
            wake_waiters(&mut tx, &name, SWEEP_SIZE).await?;
            woken += tx.commit_changes().await?;
        }
        Ok(woken)
    }

    /// Removes the slots of leases that have ended, and throttles that nobody uses: each concurrency key has one.
    pub async fn tidy_throttles(&self) -> Result<()> {
        let mut tx = self.core.begin("tidying throttles").await?;
        let lock = sqlx::query_scalar!(
            "SELECT name FROM throttles t
             WHERE greatest(next_at, line_ends_at) < now() AND NOT EXISTS (SELECT FROM tasks WHERE waits_for = t.name)
                AND NOT EXISTS (SELECT FROM live_slots WHERE throttle = t.name)
             LIMIT 5000 FOR UPDATE SKIP LOCKED"
        );
        let idle = tx.db.run(|c| lock.fetch_all(c)).await?;
        // Asked again under the lock, which sees a slot that was taken just before it.
        let remove = sqlx::query!(
            "DELETE FROM throttles t WHERE name = ANY ($1) AND NOT EXISTS (SELECT FROM live_slots WHERE throttle = t.name)",
            &idle
        );
        tx.db.run(|c| remove.execute(c)).await?;
        let dead = sqlx::query!(
            "DELETE FROM slots WHERE NOT EXISTS (SELECT FROM tasks WHERE id = task_id AND epoch = slots.epoch)"
        );
        tx.db.run(|c| dead.execute(c)).await?;
        tx.commit().await
    }
}

async fn wake_waiters(tx: &mut Transaction<'_>, throttle: &str, at_most: i64) -> Result<()> {
    let waiters = sqlx::query_scalar!(
        "SELECT id FROM tasks WHERE waits_for = $1 ORDER BY priority DESC, id
         LIMIT greatest(0, least($2::bigint, (
            SELECT max_slots - (SELECT count(*) FROM live_slots WHERE throttle = $1) FROM throttles WHERE name = $1
         )))
         FOR NO KEY UPDATE SKIP LOCKED",
        throttle,
        at_most
    );
    let ids = tx.db.run(|c| waiters.fetch_all(c)).await?;
    tx.change_each(&ids, LeaseAction::Outside, Command::SlotFreed).await
}

/// After a limit may have been raised or lifted: lets the reaper wake those who wait, to ask again.
pub(crate) async fn forget_limits(tx: &mut Transaction<'_>, name_prefixes: &[String]) -> Result<()> {
    let forget = sqlx::query!(
        "UPDATE throttles SET max_slots = NULL, next_at = now(), line_ends_at = now() WHERE name ^@ ANY ($1)",
        name_prefixes
    );
    tx.db.run(|c| forget.execute(c)).await.map(drop)
}
