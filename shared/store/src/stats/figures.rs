//! Reads recent tasks and their events, a few at a time, for figures by version, model, user or tool.

use std::collections::HashMap;

use leasehold_base::{id::Name, time::Time};
use leasehold_definitions::budget::Usage;
use leasehold_engine::access::Visibility;
use leasehold_wire::{
    figures::{EVENTS_READ, Figures, Grouping, Run, Tallies},
    timeline::Event,
};

use crate::{
    db::{codec::parse, column::EVENT, error::Result, paging::ids_between},
    store::Store,
};

/// Beyond these the figures are of a sample, and say so.
const MAX_TASKS: i64 = 5000;
const MAX_EVENTS_EACH: usize = 400;
const TASKS_AT_ONCE: usize = 100;

impl Store {
    pub async fn figures(
        &self,
        view: &Visibility,
        by: Grouping,
        agent: Option<&Name>,
        since: Time,
    ) -> Result<Vec<Figures>> {
        let (tenant, owner, (first_id, _)) =
            (view.tenant.as_deref(), view.owner.as_deref(), ids_between(Some(since), None));
        let (agent, is_by_version) = (agent.map(|name| &**name), by == Grouping::Version);
        let read =
            sqlx::query_file!("src/stats/runs.sql", tenant, owner, since, first_id, agent, is_by_version, MAX_TASKS);
        let rows = self.core.pool.search("finding recent tasks", |c| Box::pin(read.fetch_all(c))).await?;
        let (catalog, mut tallies) = (self.catalog().await?, Tallies::new(by));
        let (kinds, mut is_sample) = (EVENTS_READ.map(str::to_owned), rows.first().is_some_and(|row| row.is_sample));
        for rows in rows.chunks(TASKS_AT_ONCE) {
            let ids: Vec<_> = rows.iter().map(|row| row.id).collect();
            let read = sqlx::query!(
                r#"SELECT id AS "id!", seq, type AS kind, at, data FROM unnest($1::uuid[]) id, LATERAL (
                     SELECT * FROM events WHERE task_id = id AND type = ANY ($2) ORDER BY seq LIMIT $3
                   ) e"#,
                &ids,
                &kinds[..],
                MAX_EVENTS_EACH as i64
            );
            let mut events: HashMap<_, Vec<_>> = HashMap::new();
            for it in self.core.pool.session("reading events").await?.run(|c| read.fetch_all(c)).await? {
                events.entry(it.id).or_default().push(Event {
                    seq: it.seq,
                    kind: it.kind,
                    at: it.at,
                    data: self.core.codec().open(EVENT, it.id, &it.data)?,
                });
            }
            for row in rows {
                let known_cost = row.known_cost.as_deref().map(parse).transpose()?;
                let run = Run {
                    agent: row.agent.clone(),
                    version: row.version as u32,
                    owner: (row.tenant.clone(), row.owner.clone()),
                    shadow: row.is_shadow,
                    status: parse(&row.status)?,
                    created_at: row.created_at,
                    finished_at: row.finished_at,
                    steps: row.step as u32,
                    usage: Usage { known_cost, unpriced: row.unpriced, ..Usage::default() },
                    score: row.score,
                    forked: row.rework.iter().any(|kind| kind == "fork"),
                    compensated: row.rework.iter().any(|kind| kind == "compensation"),
                    events: events.remove(&row.id).unwrap_or_default(),
                };
                is_sample |= run.events.len() == MAX_EVENTS_EACH;
                tallies.add(&run, &catalog);
            }
        }
        Ok(tallies.figures(is_sample))
    }
}
