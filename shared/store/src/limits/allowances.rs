//! The sums of allowances: reserving, settling and releasing draws, and reading what is used.

use leasehold_base::{id::Name, money::Money, time::Span};
use leasehold_definitions::definition::Kind;
use leasehold_engine::{
    access::PolicyReader,
    model::{
        allowance::{Draw, DrawChange},
        change::Change,
        task::Task,
    },
};
use leasehold_wire::allowance::AllowanceView;

use crate::{
    db::{codec::parse, column::DRAW_KEY, error::Result, paging::Paging, pool::Session},
    store::Store,
};

fn seconds(span: Span) -> f64 {
    span.get().as_secs_f64()
}

/// What the draw's sum is stored under.
pub(crate) fn digest_of(db: &Session<'_>, draw: &Draw) -> String {
    db.codec().keyed(&draw.key_digest())
}

/// Sets the draw against its sum, which nobody else can add to until this transaction ends.
pub(crate) async fn lock(db: &mut Session<'_>, tenant: &str, draw: &Draw) -> Result<Draw> {
    let (name, digest) = (&*draw.allowance, digest_of(db, draw));
    let lock = sqlx::query!(
        "INSERT INTO allowance_sums AS old VALUES ($1, $2, $3)
         ON CONFLICT (tenant, allowance, key_digest) DO UPDATE SET used = old.used WHERE false",
        tenant,
        name,
        digest
    );
    db.run(|c| lock.execute(c)).await?;
    Ok(draw.clone().after(remove_aged(db, (tenant, name, &digest), draw.window).await?))
}

/// Removes the sum, which must be locked, if nothing is drawn on it.
pub(crate) async fn remove_if_empty(db: &mut Session<'_>, (tenant, name, digest): (&str, &str, &str)) -> Result<()> {
    let remove = sqlx::query!(
        "DELETE FROM allowance_sums WHERE (tenant, allowance, key_digest) = ($1, $2, $3)
         AND NOT EXISTS (SELECT FROM draws WHERE (tenant, allowance, key_digest) = ($1, $2, $3))",
        tenant,
        name,
        digest
    );
    db.run(|c| remove.execute(c)).await.map(drop)
}

/// Gives what is left. The sum must be locked.
async fn remove_aged(db: &mut Session<'_>, (tenant, name, digest): (&str, &str, &str), window: Span) -> Result<Money> {
    let age = sqlx::query_file_scalar!("src/limits/remove_aged_draws.sql", tenant, name, digest, seconds(window));
    parse(&db.run(|c| age.fetch_one(c)).await?)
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
        digest_of(db, draw),
        seconds(draw.window)
    );
    db.run(|c| read.fetch_optional(c)).await?.map_or(Ok(Money::default()), |used| parse(&used))
}

/// Also tells the reviews that the change opens what is used.
pub(crate) async fn save(db: &mut Session<'_>, task: &mut Task, change: &mut Change) -> Result<()> {
    for draw in &change.draws {
        let statement = match draw {
            DrawChange::Reserved(call, draw) => sqlx::query!(
                "WITH added AS (
                     UPDATE allowance_sums SET used = used + $3::text::numeric WHERE (tenant, allowance, key_digest) = ($4, $5, $6)
                 )
                 INSERT INTO draws (call_id, task_id, amount, tenant, allowance, key_digest, key)
                 VALUES ($1, $2, $3::text::numeric, $4, $5, $6, $7)",
                call.0,
                task.id.0,
                draw.amount.to_string(),
                &*task.tenant,
                &*draw.allowance,
                digest_of(db, draw),
                draw.key.as_ref().map(|key| db.codec().seal(DRAW_KEY, &task.tenant, key))
            ),
            DrawChange::Settled(call) => sqlx::query!(
                "UPDATE draws SET ages_from = clock_timestamp() WHERE call_id = $1 AND ages_from = 'infinity'",
                call.0
            ),
            DrawChange::Released(call) => {
                sqlx::query!("UPDATE draws SET ages_from = '-infinity' WHERE call_id = $1", call.0)
            }
        };
        db.run(|c| statement.execute(c)).await?;
    }
    for (review, draw) in change.draws_to_show().map(|(review, draw)| (review.id, draw.clone())).collect::<Vec<_>>() {
        let used = used(db, &task.tenant, &draw).await?;
        change.show_draw(task, review, &draw.after(used));
    }
    Ok(())
}

impl Store {
    /// Each set against what is used now.
    pub async fn assess(&self, reader: PolicyReader<'_>, draws: &[Draw]) -> Result<Vec<Draw>> {
        let (mut db, mut assessed) = (self.core.pool.session("reading allowances").await?, Vec::new());
        for draw in draws {
            assessed.push(draw.clone().after(used(&mut db, reader.tenant(), draw).await?));
        }
        Ok(assessed)
    }

    /// The sums that have been drawn on, by allowance. `after` is the `cursor` of one.
    pub async fn allowances(
        &self,
        reader: PolicyReader<'_>,
        (name, key): (Option<&Name>, Option<&String>),
        paging: Paging<String>,
    ) -> Result<Vec<AllowanceView>> {
        let catalog = self.catalog().await?;
        let names = catalog.names(Kind::Allowance).filter(|it| name.is_none_or(|name| name == *it));
        let after = paging.after.as_deref().and_then(|after| after.split_once(':')).unwrap_or_default();
        let (mut db, mut views) = (self.core.pool.session("listing allowances").await?, Vec::new());
        for (name, (_, allowance)) in
            names.filter(|name| ***name >= *after.0).filter_map(|it| Some((it, catalog.allowance(it)?)))
        {
            let unused = Draw::new(name, allowance, key.cloned(), Money::default());
            let list = sqlx::query_file!(
                "src/limits/allowance_sums.sql",
                &**reader.tenant(),
                &**name,
                seconds(allowance.window),
                if **name == *after.0 { after.1 } else { "" },
                key.map(|_| digest_of(&db, &unused)),
                (paging.limit - views.len()) as i64
            );
            let rows = db.run(|c| list.fetch_all(c)).await?;
            if rows.is_empty() && **name != *after.0 && views.len() < paging.limit {
                views.push(AllowanceView::new(unused.clone(), &digest_of(&db, &unused)));
            }
            for row in rows {
                let key = row.key.as_deref().map(|key| db.codec().open(DRAW_KEY, reader.tenant(), key)).transpose()?;
                views
                    .push(AllowanceView::new(Draw { key, used: parse(&row.used)?, ..unused.clone() }, &row.key_digest));
            }
        }
        Ok(views)
    }

    /// Removes some draws that have aged and the sums that are then empty, and says whether there may be more. Those of
    /// a retired allowance age by its last window.
    pub async fn tidy_allowances(&self) -> Result<bool> {
        const SUMS_AT_ONCE: i64 = 100;
        let (catalog, mut has_more) = (self.catalog().await?, false);
        for name in
            catalog.all_names(Kind::Allowance).filter(|it| catalog.unreadable(Kind::Allowance, it, None).is_none())
        {
            let mut versions = (1..=catalog.latest(Kind::Allowance, name).0).rev();
            let Some(allowance) = versions.find_map(|version| catalog.allowance_at(name, version)) else { continue };
            let mut tx = self.core.begin("tidying allowances").await?;
            let lock = sqlx::query!(
                "SELECT tenant, key_digest FROM allowance_sums WHERE allowance = $1 AND (tenant, key_digest) IN (
                     SELECT tenant, key_digest FROM draws
                     WHERE allowance = $1 AND ages_from <= statement_timestamp() - make_interval(secs => $2) LIMIT $3
                 ) FOR UPDATE SKIP LOCKED",
                &**name,
                seconds(allowance.window),
                SUMS_AT_ONCE
            );
            let sums = tx.db.run(|c| lock.fetch_all(c)).await?;
            has_more |= sums.len() as i64 > SUMS_AT_ONCE / 2;
            for sum in sums {
                remove_aged(&mut tx.db, (&sum.tenant, name, &sum.key_digest), allowance.window).await?;
                remove_if_empty(&mut tx.db, (&sum.tenant, name, &sum.key_digest)).await?;
            }
            tx.commit().await?;
        }
        Ok(has_more)
    }
}
