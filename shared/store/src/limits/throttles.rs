//! Limits that hold across the fleet. A task that meets none of them never comes here.
//!
//! A task that finds no room parks in the throttle's line. When there is room, the next in line is woken with a turn,
//! which keeps that room for it. So a newcomer cannot pass the line, and a waiter is woken once.

use std::time::Duration;

use leasehold_base::{
    id::TaskId,
    time::{Span, Time},
};
use leasehold_definitions::{destination::Line, pacing::Throttle};
use leasehold_engine::model::reason::{Delay, Reason, ReasonCode};
use uuid::Uuid;

use super::lines::{self, Waking};
use crate::{
    db::{error::Result, sweeper::SWEEP_SIZE},
    store::Store,
    tasks::transaction::Transaction,
};

/// A start that is nearer than this is waited for on the worker. It is longer than a reaper's usual pause, so that a
/// rate is used in full.
const MAX_WAIT_IN_PLACE: Span = Span::secs(2);

/// How long room is kept for a woken task that no worker takes.
const TURN_SECS: f64 = 10.0;

#[must_use]
#[derive(Debug)]
pub enum Admission {
    /// Go ahead after this pause. A slot, if the throttle has them, is now held.
    After(Duration),
    /// Park.
    Later(Delay),
}

/// A throttle's row, and what is in use of it.
struct ThrottleState {
    max_slots: Option<i32>,
    gap_seconds: Option<f64>,
    next_at: Time,
    now: Time,
    last_tenant: String,
    slots: i64,
    turns: i64,
}

impl ThrottleState {
    fn pause(&self) -> Span {
        Span::between(self.now, self.next_at)
    }

    fn free_slots(&self) -> Option<i64> {
        self.max_slots.map(|max| i64::from(max) - self.slots)
    }

    /// How many more could start, beyond those that have a turn. Nothing if the limits are not known.
    fn room(&self) -> Option<i64> {
        let slack = MAX_WAIT_IN_PLACE.get().checked_sub(self.pause().get());
        let starts = |gap| slack.map_or(0, |slack| (slack.as_secs_f64() / gap + 1.0) as i64);
        Some(self.free_slots().into_iter().chain(self.gap_seconds.map(starts)).min()? - self.turns)
    }
}

/// The caller holds the throttle's lock. What `holder` and `task` have themselves is not counted.
async fn standing(tx: &mut Transaction<'_>, name: &str, holder: Uuid, task: Uuid) -> Result<Option<ThrottleState>> {
    let statement = sqlx::query_as!(
        ThrottleState,
        r#"SELECT max_slots, gap_seconds, next_at, last_tenant, clock_timestamp() AS "now!",
            (SELECT count(*) FROM live_slots WHERE throttle = $1 AND holder <> $2) AS "slots!",
            (SELECT count(*) FROM live_turns WHERE throttle = $1 AND task_id <> $3) AS "turns!"
        FROM throttles WHERE name = $1"#,
        name,
        holder,
        task
    );
    tx.db.run(|c| statement.fetch_optional(c)).await
}

impl Store {
    /// `holder` is the task or call that will use the slot, for as long as the lease at `epoch` lasts at most.
    pub async fn ask_throttle(&self, throttle: &Throttle, holder: Uuid, task: TaskId, epoch: i64) -> Result<Admission> {
        let mut yields_to_line = true;
        loop {
            if let Some(admission) = self.try_throttle(throttle, (holder, task, epoch), yields_to_line).await? {
                return Ok(admission);
            }
            self.serve_line(&throttle.name).await?;
            yields_to_line = false;
        }
    }

    /// Gives nothing if there is room, but a line that comes first.
    async fn try_throttle(
        &self,
        Throttle { name, slots, rate }: &Throttle,
        (holder, task, epoch): (Uuid, TaskId, i64),
        yields_to_line: bool,
    ) -> Result<Option<Admission>> {
        let (max_slots, gap) =
            (slots.map(|slots| slots.get().min(i32::MAX as u32) as i32), rate.map(|rate| rate.gap()));
        let mut tx = self.core.begin("asking a throttle").await?;
        let lock = sqlx::query!(
            "INSERT INTO throttles (name, max_slots, gap_seconds) VALUES ($1, $2, $3)
             ON CONFLICT (name) DO UPDATE SET max_slots = $2, gap_seconds = $3",
            name,
            max_slots,
            gap.map(|gap| gap.get().as_secs_f64())
        );
        tx.db.run(|c| lock.execute(c)).await?;
        // A slot of its own means that it has been let in already, and the answer was lost.
        let own = sqlx::query!(
            r#"WITH used AS (DELETE FROM turns WHERE throttle = $1 AND task_id = $3 RETURNING expires_at > now() AS is_live)
            SELECT coalesce((TABLE used), false) OR EXISTS (SELECT FROM live_slots WHERE throttle = $1 AND holder = $2)
                    AS "has_turn!",
                EXISTS (SELECT FROM tasks WHERE waits_for = $1) AS "has_line!", would_overtake($1, $3) AS "would_overtake!""#,
            name,
            holder,
            task.0
        );
        let own = tx.db.run(|c| own.fetch_one(c)).await?;
        let standing = standing(&mut tx, name, holder, task.0).await?.expect("it was made under this lock");

        let kept = if own.has_turn { 0 } else { standing.turns };
        let lacks_slot = max_slots.filter(|_| own.would_overtake || standing.free_slots() <= Some(kept));
        let refusal = match lacks_slot {
            Some(max) => Some((ReasonCode::ConcurrencyLimit, format!("waiting for one of the {max} slots of {name}"))),
            None if own.has_turn || standing.room() > Some(0) => None,
            None => Some((ReasonCode::RateLimit, format!("waiting for its turn under the rate limit of {name}"))),
        };
        if let Some((code, message)) = refusal {
            let delay = Delay { reason: Reason::new(code, message), slot: Some(name.clone()) };
            return tx.commit().await.map(|()| Some(Admission::Later(delay)));
        }
        if yields_to_line && own.has_line && !own.has_turn {
            return tx.commit().await.map(|()| None);
        }
        let pause = gap.map_or_else(Span::default, |_| standing.pause());
        let take = sqlx::query!(
            "WITH paced AS (UPDATE throttles SET next_at = $5 WHERE name = $1 AND gap_seconds IS NOT NULL)
             INSERT INTO slots (throttle, holder, task_id, epoch) SELECT $1, $2, $3, $4 WHERE $6 ON CONFLICT DO NOTHING",
            name,
            holder,
            task.0,
            epoch,
            standing.now + pause + gap.unwrap_or_default(),
            max_slots.is_some()
        );
        tx.db.run(|c| take.execute(c)).await?;
        tx.commit().await.map(|()| Some(Admission::After(pause.get())))
    }

    /// A task under a concurrency key has all its slots, so the one submitted after it may start too.
    pub async fn note_start(&self, task: TaskId) -> Result<()> {
        let statement = sqlx::query_scalar!(
            "WITH started AS (DELETE FROM unstarted WHERE task_id = $1 RETURNING throttle)
             SELECT name FROM started, throttles
             WHERE name = throttle AND max_slots > 1 AND EXISTS (SELECT FROM tasks WHERE waits_for = name)",
            task.0
        );
        match self.core.pool.session("starting under a key").await?.run(|c| statement.fetch_optional(c)).await? {
            Some(line) => self.serve_line(&line).await.map(drop),
            None => Ok(()),
        }
    }

    /// Gives a slot back, if the holder has one, and wakes the next in line if there is room.
    pub async fn free_slot(&self, throttle: &str, holder: Uuid, epoch: i64) -> Result<()> {
        let free = sqlx::query_scalar!(
            r#"WITH freed AS (DELETE FROM slots WHERE throttle = $1 AND holder = $2 AND epoch = $3)
               SELECT EXISTS (SELECT FROM tasks WHERE waits_for = $1) AS "has_line!""#,
            throttle,
            holder,
            epoch
        );
        let has_line = self.core.pool.session("freeing a slot").await?.run(|c| free.fetch_one(c)).await?;
        if has_line { self.serve_line(throttle).await.map(drop) } else { Ok(()) }
    }

    /// Wakes as many as there is room for, and says how many.
    async fn serve_line(&self, name: &str) -> Result<usize> {
        let sweep = self.core.task_sweeper.sweep(SWEEP_SIZE, |pick| async move {
            let mut tx = self.core.begin("waking throttled tasks").await?;
            let lock = sqlx::query!("SELECT name FROM throttles WHERE name = $1 FOR NO KEY UPDATE", name);
            tx.db.run(|c| lock.fetch_optional(c)).await?;
            let standing = standing(&mut tx, name, Uuid::nil(), Uuid::nil()).await?;
            let room = standing.as_ref().and_then(ThrottleState::room);
            let mut last_tenant = standing.map(|standing| standing.last_tenant).unwrap_or_default();
            let waking =
                Waking { line: name, at_most: room.unwrap_or(SWEEP_SIZE), last_tenant: &mut last_tenant, among: 1 };
            let woken = lines::wake(&mut tx, &pick, waking).await?;
            // While the limits are not known, those who are woken ask again like anyone else.
            if room.is_some() && !woken.is_empty() {
                let grant = sqlx::query!(
                    "WITH moved AS (UPDATE throttles SET last_tenant = $3 WHERE name = $1)
                     INSERT INTO turns SELECT $1, unnest($2::uuid[]), clock_timestamp() + make_interval(secs => $4)
                     ON CONFLICT (throttle, task_id) DO UPDATE SET expires_at = excluded.expires_at",
                    name,
                    &woken,
                    last_tenant,
                    TURN_SECS
                );
                tx.db.run(|c| grant.execute(c)).await?;
            }
            tx.commit_changes().await
        });
        sweep.await
    }

    /// Serves the lines for which time or a crash has made room.
    pub async fn wake_throttled(&self) -> Result<()> {
        let mut lines = self.lines().await?;
        lines.retain(|name| Line::parse(name).is_none() && !name.starts_with(super::spending::LINE));
        if lines.is_empty() {
            return Ok(());
        }
        let with_room = sqlx::query_scalar!(
            r#"SELECT line AS "line!" FROM unnest($1::text[]) line WHERE NOT EXISTS (
                SELECT FROM throttles WHERE name = line AND (
                    next_at > now() + make_interval(secs => $2)
                    OR max_slots <= (SELECT count(*) FROM live_slots WHERE throttle = name)
                        + (SELECT count(*) FROM live_turns WHERE throttle = name)
                )
            )"#,
            &lines,
            MAX_WAIT_IN_PLACE.get().as_secs_f64()
        );
        let names = self.core.pool.session("looking for free slots").await?.run(|c| with_room.fetch_all(c)).await?;
        for name in names {
            self.serve_line(&name).await?;
        }
        Ok(())
    }

    /// Removes what ended leases and tasks have left behind, and throttles that nobody uses: each concurrency key has one.
    pub async fn tidy_throttles(&self) -> Result<()> {
        let mut tx = self.core.begin("tidying throttles").await?;
        let lock = sqlx::query_scalar!(
            "SELECT name FROM throttles t
             WHERE next_at < now() AND NOT EXISTS (SELECT FROM tasks WHERE waits_for = t.name)
                AND NOT EXISTS (SELECT FROM live_slots WHERE throttle = t.name)
                AND NOT EXISTS (SELECT FROM live_turns WHERE throttle = t.name)
             LIMIT 5000 FOR UPDATE SKIP LOCKED"
        );
        let idle = tx.db.run(|c| lock.fetch_all(c)).await?;
        // Asked again under the lock, which sees a slot that was taken just before it.
        let remove = sqlx::query!(
            "DELETE FROM throttles t WHERE name = ANY ($1) AND NOT EXISTS (SELECT FROM live_slots WHERE throttle = t.name)",
            &idle
        );
        tx.db.run(|c| remove.execute(c)).await?;
        tx.commit().await?;
        let dead = sqlx::query!(
            "WITH turns AS (DELETE FROM turns WHERE expires_at < now()),
            places AS (
                DELETE FROM unstarted
                WHERE NOT EXISTS (SELECT FROM tasks WHERE id = task_id AND step = 0 AND finished_at IS NULL)
            )
            DELETE FROM slots WHERE NOT EXISTS (SELECT FROM tasks WHERE id = task_id AND epoch = slots.epoch)"
        );
        self.core.pool.session("tidying throttles").await?.run(|c| dead.execute(c)).await.map(drop)
    }
}

/// After a limit may have been raised or lifted: lets the reaper wake those who wait, to ask again.
pub(crate) async fn forget_limits(tx: &mut Transaction<'_>, name_prefixes: &[String]) -> Result<()> {
    let forget = sqlx::query!(
        "UPDATE throttles SET max_slots = NULL, gap_seconds = NULL, next_at = now() WHERE name ^@ ANY ($1)",
        name_prefixes
    );
    tx.db.run(|c| forget.execute(c)).await.map(drop)
}
