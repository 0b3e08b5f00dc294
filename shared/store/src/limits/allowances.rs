//! The sums of allowances: reserving, settling and releasing draws, and reading what is used.

use std::collections::BTreeMap;

use leasehold_base::{id::CallId, money::Money, time::Span};
use leasehold_engine::model::{
    allowance::{Draw, DrawChange},
    change::Change,
    task::Task,
};
use uuid::Uuid;

use crate::db::{
    codec::{Codec, parse},
    column::DRAW_KEY,
    error::Result,
    named::each,
    pool::Session,
};

pub(super) fn seconds(span: Span) -> f64 {
    span.get().as_secs_f64()
}

/// What the draw's sum is stored under.
pub(super) fn digest_of(codec: &Codec, draw: &Draw) -> String {
    codec.keyed(&draw.key_digest())
}

/// A row of `allowance_sums`. Everyone locks them in this order.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sum {
    pub(super) tenant: String,
    pub(super) name: String,
    pub(super) digest: String,
}

impl Sum {
    pub fn of(codec: &Codec, tenant: &str, draw: &Draw) -> Self {
        Self { tenant: tenant.into(), name: draw.allowance.to_string(), digest: digest_of(codec, draw) }
    }
}

/// A draw that a write makes as it is dispatched.
pub(crate) struct Drawing {
    pub sum: Sum,
    pub draw: Draw,
    task: Uuid,
    call: Uuid,
    key: Option<String>,
}

impl Drawing {
    pub fn new(codec: &Codec, task: &Task, call: CallId, draw: &Draw) -> Self {
        let key = draw.key.as_ref().map(|key| codec.seal(DRAW_KEY, &task.tenant, key));
        Self { sum: Sum::of(codec, &task.tenant, draw), draw: draw.clone(), task: task.id.0, call: call.0, key }
    }
}

/// Gives what is used of each within its window. Nobody else can add to them until this transaction ends.
pub(crate) async fn lock(db: &mut Session<'_>, sums: &BTreeMap<Sum, Span>) -> Result<BTreeMap<Sum, Money>> {
    if sums.is_empty() {
        return Ok(BTreeMap::new());
    }
    let sums: Vec<_> = sums.iter().collect();
    let [tenants, names, digests] = [
        each(&sums, |(sum, _)| sum.tenant.clone()),
        each(&sums, |(sum, _)| sum.name.clone()),
        each(&sums, |(sum, _)| sum.digest.clone()),
    ];
    let lock = sqlx::query!(
        "INSERT INTO allowance_sums AS old SELECT * FROM unnest($1::text[], $2::text[], $3::text[])
         ON CONFLICT (tenant, allowance, key_digest) DO UPDATE SET used = old.used WHERE false",
        &tenants,
        &names,
        &digests
    );
    db.run(|c| lock.execute(c)).await?;
    let windows = each(&sums, |(_, window)| seconds(**window));
    let age = sqlx::query_file_scalar!("src/limits/remove_aged_draws.sql", &tenants, &names, &digests, &windows);
    let used = db.run(|c| age.fetch_all(c)).await?;
    sums.into_iter().zip(used).map(|((sum, _), used)| Ok((sum.clone(), parse(&used)?))).collect()
}

/// Their sums must be locked, and have been checked.
pub(crate) async fn draw(db: &mut Session<'_>, all: &[&Drawing]) -> Result<()> {
    if all.is_empty() {
        return Ok(());
    }
    let statement = sqlx::query!(
        "WITH drawn AS (
            INSERT INTO draws (call_id, task_id, amount, tenant, allowance, key_digest, key)
            SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::text[]::numeric[], $4::text[], $5::text[], $6::text[], $7::text[])
            RETURNING tenant, allowance, key_digest, amount
         )
         INSERT INTO allowance_sums AS old SELECT tenant, allowance, key_digest, sum(amount) FROM drawn GROUP BY 1, 2, 3
         ON CONFLICT (tenant, allowance, key_digest) DO UPDATE SET used = old.used + excluded.used",
        each(all, |it| it.call) as _,
        each(all, |it| it.task) as _,
        each(all, |it| it.draw.amount.to_string()) as _,
        each(all, |it| &it.sum.tenant) as _,
        each(all, |it| &it.sum.name) as _,
        each(all, |it| &it.sum.digest) as _,
        each(all, |it| &it.key) as _
    );
    db.run(|c| statement.execute(c)).await.map(drop)
}

/// The draws of these calls start to age.
pub(crate) async fn settle(db: &mut Session<'_>, calls: &[Uuid]) -> Result<()> {
    if calls.is_empty() {
        return Ok(());
    }
    // Through an expression, or the planner may look for `infinity` in the index of all draws by age.
    let statement = sqlx::query!(
        "UPDATE draws SET ages_from = clock_timestamp() WHERE call_id = ANY ($1) AND greatest(ages_from) = 'infinity'",
        calls
    );
    db.run(|c| statement.execute(c)).await.map(drop)
}

/// Removes the sum, which must be locked, if nothing is drawn on it.
pub(crate) async fn remove_if_empty(db: &mut Session<'_>, Sum { tenant, name, digest }: &Sum) -> Result<()> {
    let remove = sqlx::query!(
        "DELETE FROM allowance_sums WHERE (tenant, allowance, key_digest) = ($1, $2, $3)
         AND NOT EXISTS (SELECT FROM draws WHERE (tenant, allowance, key_digest) = ($1, $2, $3))",
        tenant,
        name,
        digest
    );
    db.run(|c| remove.execute(c)).await.map(drop)
}

/// What others have used of the draw's sum. It takes no lock.
pub(crate) async fn used(db: &mut Session<'_>, tenant: &str, draw: &Draw) -> Result<Money> {
    let read = sqlx::query_scalar!(
        r#"SELECT trim_scale(least(1e19, used - coalesce((
               SELECT sum(amount) FROM draws WHERE (tenant, allowance, key_digest) = ($1, $2, $3)
               AND ages_from <= statement_timestamp() - make_interval(secs => $4)
           ), 0)))::text AS "used!"
           FROM allowance_sums WHERE (tenant, allowance, key_digest) = ($1, $2, $3)"#,
        tenant,
        &*draw.allowance,
        digest_of(db.codec(), draw),
        seconds(draw.window)
    );
    db.run(|c| read.fetch_optional(c)).await?.map_or(Ok(Money::default()), |used| parse(&used))
}

/// Also tells the reviews that the change opens what is used.
pub(crate) async fn save(db: &mut Session<'_>, task: &mut Task, change: &mut Change) -> Result<()> {
    for change in &change.draws {
        match change {
            DrawChange::Reserved(call, it) => draw(db, &[&Drawing::new(db.codec(), task, *call, it)]).await?,
            DrawChange::Settled(call) => settle(db, &[call.0]).await?,
            DrawChange::Released(call) => {
                let release = sqlx::query!("UPDATE draws SET ages_from = '-infinity' WHERE call_id = $1", call.0);
                db.run(|c| release.execute(c)).await?;
            }
        }
    }
    for (review, draw) in change.draws_to_show().map(|(review, draw)| (review.id, draw.clone())).collect::<Vec<_>>() {
        let used = used(db, &task.tenant, &draw).await?;
        change.show_draw(task, review, &draw.after(used));
    }
    Ok(())
}
