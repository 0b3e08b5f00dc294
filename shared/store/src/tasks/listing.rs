//! Finds tasks by a filter.

use leasehold_base::id::TaskId;
use leasehold_engine::{
    access::{Principal, Visibility},
    model::status::Status,
};
use leasehold_wire::{task::TaskView, task_filter::TaskFilter};
use uuid::Uuid;

use super::load::Depth;
use crate::{
    db::{
        error::{Refusable, Result, or_refuse},
        paging::{Listed, Paging, ids_between},
    },
    store::Store,
};

/// Whether a list will show inputs and outputs.
#[derive(Clone, Copy, PartialEq)]
pub enum Payloads {
    Shown,
    /// Large ones are null.
    NotNeeded,
}

impl Store {
    /// Newest first, and each as this user may see it.
    pub async fn tasks(
        &self,
        by: &Principal,
        filter: &TaskFilter,
        paging: Paging<TaskId>,
        payloads: Payloads,
    ) -> Refusable<Listed<TaskView>> {
        let view = or_refuse!(filter.view_of(by));
        let found = self.find_tasks(&view, filter, filter.status.as_slice(), false, paging).await?;
        let sees_none = by.own_listing().is_err() || view.tenant.is_some_and(|tenant| tenant != by.tenant);
        let depth = if payloads == Payloads::NotNeeded || sees_none { Depth::Outline } else { Depth::Row };
        let (mut db, mut unread, mut items) = (self.core.pool.session("listing tasks").await?, &found[..], Vec::new());
        while !unread.is_empty() && (items.is_empty() || paging.max_bytes() == i64::MAX) {
            items.extend(self.core.load_readable(&mut db, &mut unread, depth).await?);
        }
        Ok(Listed { items, is_cut: !unread.is_empty() }.try_map(|snapshot| TaskView::shown_to(&snapshot.task, by)))
    }

    /// Newest first. `statuses` takes the place of the filter's own, and none means any.
    pub(super) async fn find_tasks(
        &self,
        view: &Visibility,
        filter: &TaskFilter,
        statuses: &[Status],
        only_paused: bool,
        paging: Paging<TaskId>,
    ) -> Result<Vec<Uuid>> {
        let (lowest, highest) = ids_between(filter.since, filter.before);
        let below = paging.after.map(|id| id.0).into_iter().chain(highest).min();
        // One status at a time, since only `=` lets an index give the order too.
        let statuses = statuses.iter().copied().map(Some).chain(statuses.is_empty().then_some(None));
        let (label, mut found) = (self.rarest_label(view, &filter.label).await?, Vec::new());
        for status in statuses.collect::<Vec<_>>() {
            // The tenant and the ids are stated for each table, so that the planner may start from any.
            let statement = sqlx::query_scalar!(
                "SELECT t.id FROM briefs b JOIN tasks t ON t.id = b.task_id
                 LEFT JOIN labels l ON l.tenant = b.tenant AND l.label = $12 AND l.task_id = t.id
                    AND ($3::uuid IS NULL OR l.task_id < $3) AND ($4::uuid IS NULL OR l.task_id >= $4)
                 WHERE ($12::text IS NULL OR l.task_id IS NOT NULL) AND ($1::text IS NULL OR (b.tenant = $1 AND t.tenant = $1)) AND ($2::text IS NULL OR b.owner = $2)
                    AND ($3::uuid IS NULL OR (b.task_id < $3 AND t.id < $3))
                    AND ($4::uuid IS NULL OR (b.task_id >= $4 AND t.id >= $4))
                    AND ($5::text IS NULL OR t.status = $5) AND ($6::text IS NULL OR t.agent = $6)
                    AND (cardinality($7::text[]) < 2 OR b.labels @> $7) AND ($8::uuid IS NULL OR b.parent = $8)
                    AND ($9::timestamptz IS NULL OR t.created_at >= $9) AND ($10::timestamptz IS NULL OR t.created_at < $10)
                    AND (NOT $13 OR strpos(t.progress, '\"paused\":true') > 0)
                 ORDER BY t.id DESC LIMIT $11",
                view.tenant.as_deref(),
                view.owner.as_deref(),
                below,
                lowest,
                status.map(Status::as_str),
                filter.agent.as_deref(),
                &filter.label,
                filter.parent_id.map(|id| id.0),
                filter.since,
                filter.before,
                paging.limit as i64,
                label,
                only_paused
            );
            found.extend(self.core.pool.search("listing tasks", |c| Box::pin(statement.fetch_all(c))).await?);
        }
        found.sort_unstable_by_key(|id| std::cmp::Reverse(*id));
        found.dedup();
        found.truncate(paging.limit);
        Ok(found)
    }

    /// The one whose newest thousand tasks reach back furthest.
    async fn rarest_label(&self, view: &Visibility, labels: &[String]) -> Result<Option<String>> {
        if labels.len() < 2 {
            return Ok(labels.first().cloned());
        }
        let statement = sqlx::query_scalar!(
            "SELECT wanted FROM unnest($2::text[]) wanted
             ORDER BY (SELECT task_id FROM labels WHERE tenant = $1 AND label = wanted ORDER BY task_id DESC OFFSET 999 LIMIT 1) NULLS FIRST
             LIMIT 1",
            view.tenant.as_deref(),
            labels
        );
        self.core.pool.session("weighing labels").await?.run(|c| statement.fetch_one(c)).await
    }
}
