//! Where each schedule stands. An occurrence's task and the step to the next occurrence commit together, under the
//! schedule's row lock, so there is one task for each however many reapers run.

use leasehold_domain::{
    access::{Actor, Grants, Principal},
    audit::Deed,
    catalog::Catalog,
    change::{About, Message, NewTask, Outgoing},
    definition::{
        Definition,
        plan::Difference,
        schedule::{Overlap, Schedule},
    },
    engine::Context,
    id::{Name, TaskId},
    json,
    refusal::Refusal,
    task::{Reason, Task},
    time::Time,
};
use uuid::Uuid;

use crate::{
    Filing, Result, Store, audit,
    error::{decode, parse},
    identity,
    transaction::Transaction,
};

#[derive(Clone, Debug)]
pub struct ScheduleState {
    pub name: Name,
    pub next_at: Option<Time>,
    pub paused: bool,
    pub last_task: Option<TaskId>,
    /// Why the last occurrence started no task.
    pub last_problem: Option<Reason>,
}

/// Brings a schedule's row in line with its new definition.
pub(crate) async fn follow(tx: &mut Transaction<'_>, change: &Difference, now: Time) -> Result<()> {
    let name = &*change.name;
    let keeps_timing = !change.changed.iter().any(|key| ["cron", "timezone", "until"].contains(&key.as_str()));
    let statement = match &change.definition {
        Some(Definition::Schedule(schedule)) => sqlx::query!(
            "INSERT INTO schedules (name, next_at) VALUES ($1, $2)
             ON CONFLICT (name) DO UPDATE SET next_at = CASE WHEN $3 THEN schedules.next_at ELSE $2 END",
            name,
            schedule.after(now).next(),
            keeps_timing
        ),
        _ => sqlx::query!("DELETE FROM schedules WHERE name = $1", name),
    };
    tx.db.run(|c| statement.execute(c)).await.map(drop)
}

impl Store {
    /// Deals with one schedule whose time has come. Says whether there was one.
    pub async fn fire_schedule(&self) -> Result<bool> {
        let mut tx = self.core.begin("running a schedule").await?;
        let due = sqlx::query!(
            r#"SELECT name, next_at AS "next_at!", last_task, clock_timestamp() AS "now!" FROM schedules
               WHERE NOT paused AND next_at <= statement_timestamp() ORDER BY next_at LIMIT 1 FOR UPDATE SKIP LOCKED"#
        );
        let Some(row) = tx.db.run(|c| due.fetch_optional(c)).await? else { return tx.rollback().await.map(|()| false) };
        let facts = sqlx::query!(
            r#"SELECT generation, EXISTS (SELECT FROM tasks WHERE id = $1 AND finished_at IS NULL) AS "overlaps!" FROM catalog"#,
            row.last_task
        );
        let facts = tx.db.run(|c| facts.fetch_one(c)).await?;
        let (name, catalog) = (parse::<Name>(&row.name)?, self.core.catalog(&mut tx.db, facts.generation).await?);
        let Some((_, schedule)) = catalog.schedule(&name) else { return tx.rollback().await.map(|()| false) };
        let still_running = row.last_task.map(TaskId).filter(|_| facts.overlaps);

        let started = match (schedule.due(row.next_at, row.now), still_running.map(|id| (id, schedule.overlap))) {
            (None, _) => Err(Reason::new("missed", "no reaper ran at the time")),
            (_, Some((id, Overlap::Skip))) => Err(Reason::new("overlap", format!("the task {id} had not ended"))),
            (Some(occurrence), overlap) => {
                match new_task(&mut tx, &catalog, (&name, schedule), occurrence, row.now, None).await? {
                    Ok(new) => {
                        if let Some((to, Overlap::Replace)) = overlap {
                            let reason = Reason::new("replaced", "the schedule's next occurrence replaced it");
                            tx.send(&Outgoing::Message { to, message: Message::Cancel { reason } }).await?;
                        }
                        tx.create(std::slice::from_ref(&new)).await?;
                        Ok(new.task.id.0)
                    }
                    Err(refusal) => {
                        tracing::error!(schedule = %name, "an occurrence could not start: {refusal}");
                        let reason = Reason::new(refusal.code, refusal.message);
                        let data = serde_json::json!({"schedule": name, "occurrence": occurrence, "reason": reason});
                        let about = About::Schedule(&name);
                        tx.send(&Outgoing::event(
                            Uuid::now_v7(),
                            row.now,
                            "schedule.failed",
                            &schedule.tenant,
                            about,
                            data,
                        ))
                        .await?;
                        Err(reason)
                    }
                }
            }
        };
        let advance = sqlx::query!(
            "UPDATE schedules SET next_at = $2, last_task = coalesce($3, last_task), last_problem = $4 WHERE name = $1",
            &*name,
            schedule.after(row.now).next(),
            started.as_ref().ok(),
            started.as_ref().err().map(json::encode)
        );
        tx.db.run(|c| advance.execute(c)).await?;
        tx.commit().await.map(|()| true)
    }

    /// Starts a task now, whatever the overlap policy and even if the schedule is paused.
    pub async fn run_schedule(
        &self,
        by: &Principal,
        catalog: &Catalog,
        schedule: (&Name, &Schedule),
        now: Time,
    ) -> Result<Result<Task, Refusal>> {
        let mut tx = self.core.begin("running a schedule").await?;
        let new = match new_task(&mut tx, catalog, schedule, now, now, Some(by.actor_in(&schedule.1.tenant))).await? {
            Ok(new) => new,
            Err(refusal) => return tx.rollback().await.map(|()| Err(refusal)),
        };
        let note = sqlx::query!(
            "UPDATE schedules SET last_task = $2, last_problem = NULL WHERE name = $1",
            &**schedule.0,
            new.task.id.0
        );
        tx.db.run(|c| note.execute(c)).await?;
        tx.create(std::slice::from_ref(&new)).await?;
        tx.commit().await.map(|()| Ok(new.task))
    }

    /// What a schedule missed while it was paused is not made up for.
    pub async fn set_schedule_paused(
        &self,
        by: &Principal,
        (name, schedule): (&Name, &Schedule),
        paused: bool,
        now: Time,
    ) -> Result<()> {
        let statement = sqlx::query!(
            "UPDATE schedules SET paused = $2, next_at = $3 WHERE name = $1 AND paused <> $2",
            &**name,
            paused,
            schedule.after(now).next()
        );
        let mut tx = self.core.begin("pausing a schedule").await?;
        tx.db.run(|c| statement.execute(c)).await?;
        let action = if paused { "schedule.paused" } else { "schedule.resumed" };
        let deed = Deed::done(action, Some(by.actor_in(&schedule.tenant)), serde_json::json!({"name": name}));
        audit::record(&mut tx.db, Filing::about(&schedule.tenant, &schedule.user), deed).await?;
        tx.commit().await
    }

    pub async fn schedules(&self) -> Result<Vec<ScheduleState>> {
        let statement =
            sqlx::query!("SELECT name, next_at, paused, last_task, last_problem FROM schedules ORDER BY name");
        let rows = self.core.pool.session("listing schedules").await?.run(|c| statement.fetch_all(c)).await?;
        let states = rows.into_iter().map(|row| {
            let (last_task, last_problem) =
                (row.last_task.map(TaskId), row.last_problem.as_deref().map(decode).transpose()?);
            Ok(ScheduleState {
                name: parse(&row.name)?,
                next_at: row.next_at,
                paused: row.paused,
                last_task,
                last_problem,
            })
        });
        states.collect()
    }
}

async fn new_task(
    tx: &mut Transaction<'_>,
    catalog: &Catalog,
    (name, schedule): (&Name, &Schedule),
    occurrence: Time,
    now: Time,
    by: Option<Actor>,
) -> Result<Result<NewTask, Refusal>> {
    let owner =
        identity::grants_of(&mut tx.db, &schedule.tenant, &schedule.user).await?.unwrap_or_else(Grants::default);
    Ok(schedule.task(name, occurrence, by, Context { now, catalog, owner: &owner, new_id: Uuid::now_v7 }))
}
