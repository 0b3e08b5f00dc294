//! Figures about tasks. For more than a few tasks they come from the tables of counts, which triggers keep.

use std::{collections::BTreeMap, time::Duration};

use chrono::{DurationRound, TimeDelta};
use leasehold_base::{
    money::Money,
    time::{Span, Time},
};
use leasehold_engine::access::Visibility;
use leasehold_wire::stats::{AgentStats, Period};

use crate::{
    db::{codec::parse, error::Result, paging::ids_between},
    store::Store,
};

/// Up to so many tasks are added up one by one.
const MAX_EXACT: i64 = 1000;
/// Counts by the minute are kept this long, and those by the hour as long as the tasks.
const MINUTES_KEPT: Span = Span::days(2);
const FOLDED_AT_ONCE: i64 = 2000;

fn floor(time: Time, unit: TimeDelta) -> Time {
    time.duration_trunc(unit).unwrap_or(time)
}

fn money(text: Option<&str>) -> Result<Option<Money>> {
    text.map(parse).transpose()
}

fn add(a: Option<Money>, b: Option<Money>) -> Option<Money> {
    a.into_iter().chain(b).reduce(|a, b| a + b)
}

/// `counts` are how many tasks took each latency, in rising order. A latency is within 6% of the real time.
fn percentile(counts: impl Iterator<Item = (i16, i64)> + Clone, share: f64) -> Option<f64> {
    let mut rank = (counts.clone().map(|(_, count)| count).sum::<i64>() as f64 * share).ceil() as i64;
    let (latency, _) = counts.filter(|(_, count)| *count > 0).find(|(_, count)| {
        rank -= count;
        rank <= 0
    })?;
    Some(10_f64.powf(f64::from(latency) / 20.0) / 1000.0)
}

impl Store {
    pub async fn agent_stats(&self, view: &Visibility, since: Time, now: Time) -> Result<Vec<AgentStats>> {
        let counted = self.counted_agent_stats(view, since, now).await?;
        let is_few = counted.iter().map(|stats| stats.tasks).sum::<i64>() <= MAX_EXACT;
        if is_few { self.exact_agent_stats(view, since).await } else { Ok(counted) }
    }

    async fn counted_agent_stats(&self, view: &Visibility, since: Time, now: Time) -> Result<Vec<AgentStats>> {
        let (tenant, owner, hour) = (view.tenant.as_deref(), view.owner.as_deref(), floor(since, TimeDelta::hours(1)));
        let (first, first_hour) = match since + MINUTES_KEPT > now {
            true => (floor(since, TimeDelta::minutes(1)), hour + Span::secs(3600)),
            false => (hour, hour),
        };
        let statement = sqlx::query_file!("src/stats/counted_agents.sql", tenant, owner, first, first_hour);
        let rows = self.core.pool.search("adding up counts", |c| Box::pin(statement.fetch_all(c))).await?;
        let unsettled = sqlx::query_file!("src/stats/unsettled.sql", tenant, owner, first);
        let unsettled = self.core.pool.session("counting writes").await?.run(|c| unsettled.fetch_all(c)).await?;
        let of_agents = rows.chunk_by(|a, b| a.agent == b.agent).map(|rows| {
            let sum = |of: fn(_) -> i64| rows.iter().map(of).sum::<i64>();
            let (agent, ended, succeeded) = (&rows[0].agent, sum(|row| row.ended), sum(|row| row.succeeded));
            let latencies = rows.iter().map(|row| (row.latency, row.ended));
            let cost = rows.iter().try_fold(None, |total, row| money(row.cost.as_deref()).map(|it| add(total, it)))?;
            Ok(AgentStats {
                agent: agent.clone(),
                tasks: sum(|row| row.tasks),
                ended,
                succeeded,
                completion_rate: (ended > 0).then(|| succeeded as f64 / ended as f64),
                calls: sum(|row| row.calls),
                failed_calls: sum(|row| row.failed_calls),
                interventions: sum(|row| row.interventions),
                unsettled_writes: unsettled.iter().find(|row| row.agent == *agent).map_or(0, |row| row.count),
                p50_seconds: percentile(latencies.clone(), 0.5),
                p95_seconds: percentile(latencies, 0.95),
                cost: cost.filter(|_| sum(|row| row.unpriced) == 0),
                root_cost: rows
                    .iter()
                    .try_fold(None, |total, row| money(row.root_cost.as_deref()).map(|it| add(total, it)))?,
                approximate: true,
            })
        });
        of_agents.collect()
    }

    async fn exact_agent_stats(&self, view: &Visibility, since: Time) -> Result<Vec<AgentStats>> {
        let (tenant, owner, (first_id, _)) =
            (view.tenant.as_deref(), view.owner.as_deref(), ids_between(Some(since), None));
        let statement = sqlx::query_file!("src/stats/agents.sql", tenant, owner, since, first_id);
        let rows = self.core.pool.search("adding up tasks", |c| Box::pin(statement.fetch_all(c))).await?;
        let stats = rows.into_iter().map(|row| {
            Ok(AgentStats {
                agent: row.agent,
                tasks: row.tasks,
                ended: row.ended,
                succeeded: row.succeeded,
                completion_rate: (row.ended > 0).then(|| row.succeeded as f64 / row.ended as f64),
                calls: row.calls,
                failed_calls: row.failed_calls,
                interventions: row.interventions,
                unsettled_writes: row.unsettled_writes,
                p50_seconds: row.p50_seconds,
                p95_seconds: row.p95_seconds,
                cost: money(row.cost.as_deref())?,
                root_cost: money(row.root_cost.as_deref())?,
                approximate: false,
            })
        });
        stats.collect()
    }

    /// The last `count` hours, oldest first. The newest is still running.
    pub async fn hours(&self, view: &Visibility, count: u32, now: Time) -> Result<Vec<Period>> {
        let starts = (0..count).map(|back| floor(now, TimeDelta::hours(1)) - Duration::from_secs(3600) * back);
        let (tenant, owner) = (view.tenant.as_deref(), view.owner.as_deref());
        let statement = sqlx::query_file!("src/stats/hours.sql", tenant, owner, starts.clone().min());
        let rows = self.core.pool.search("adding up hours", |c| Box::pin(statement.fetch_all(c))).await?;
        let by_start: BTreeMap<_, _> =
            rows.chunk_by(|a, b| a.start == b.start).map(|rows| (rows[0].start, rows)).collect();
        let rows_of = |start| by_start.get(&start).copied().unwrap_or_default().iter();
        let growth = |start| rows_of(start).map(|row| row.tasks - row.ended).sum::<i64>();
        let (mut backlog, mut periods) = (growth(None), Vec::new());
        for start in starts {
            let rows = rows_of(Some(start));
            let succeeded = rows.clone().map(|row| row.succeeded).sum();
            periods.push(Period {
                start,
                backlog,
                succeeded,
                ended_otherwise: rows.clone().map(|row| row.ended).sum::<i64>() - succeeded,
                p95_seconds: percentile(rows.clone().map(|row| (row.latency, row.ended)), 0.95),
                known_cost: rows
                    .clone()
                    .try_fold(None, |total, row| money(row.cost.as_deref()).map(|it| add(total, it)))?,
                has_unknown_cost: rows.clone().any(|row| row.unpriced > 0),
            });
            backlog -= growth(Some(start));
        }
        periods.reverse();
        Ok(periods)
    }

    /// Moves some new counts into the totals, and says whether there may be more.
    pub async fn fold_counts(&self) -> Result<bool> {
        let statement = sqlx::query_file_scalar!("src/stats/fold.sql", FOLDED_AT_ONCE);
        let folded = self.core.pool.session("folding counts").await?.run(|c| statement.fetch_one(c)).await?;
        Ok(folded == FOLDED_AT_ONCE)
    }

    /// The totals over all time stay, since they say how many tasks have not ended.
    pub(crate) async fn remove_old_counts(&self, agent: &str, retention: Option<Span>) -> Result<u64> {
        let statement = sqlx::query!(
            "DELETE FROM counts WHERE ctid = ANY (ARRAY(
                SELECT old.ctid FROM (VALUES ('minute', $2::float8), ('hour', $3::float8), ('ended', $3)) kept (name, seconds),
                    LATERAL (
                        SELECT ctid FROM counts
                        WHERE span = name AND agent = $1 AND start < now() - make_interval(secs => seconds + 3600)
                        LIMIT 2000 FOR UPDATE SKIP LOCKED
                    ) old
            ))",
            agent,
            MINUTES_KEPT.get().as_secs_f64(),
            retention.map(|retention| retention.max(MINUTES_KEPT).get().as_secs_f64())
        );
        let removed = self.core.pool.session("removing old counts").await?.run(|c| statement.execute(c)).await?;
        Ok(removed.rows_affected())
    }
}
