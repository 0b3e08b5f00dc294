//! Reads what it takes to say what a person can do to a task.

use leasehold_base::id::TaskId;
use leasehold_engine::{
    access::Principal,
    commands::{
        EarlierCompensation,
        offers::{OfferFacts, Offers},
    },
    model::{task::Task, undoing},
};

use super::{descendants, history, load::Depth};
use crate::{
    db::{
        core::Core,
        error::{Refusable, Result, or_refuse},
        pool::Session,
    },
    store::Store,
};

impl Store {
    pub async fn offers(&self, by: &Principal, id: TaskId) -> Refusable<Offers> {
        let (mut db, mut facts) = (self.core.pool.session("reading a task").await?, OfferFacts::default());
        let snapshot = self.core.load_some(&mut db, &mut &[id.0][..], Depth::Whole).await?.pop();
        let mut snapshot = or_refuse!(super::snapshot::visible(snapshot.map(|(_, it)| it).transpose()?, by));
        let task = &snapshot.task;
        if task.status.is_final() {
            facts = OfferFacts {
                history: history::whole(&mut db, task).await?,
                below: descendants::of(&self.core, &mut db, task).await?,
                compensation: compensation_of(&self.core, &mut db, task).await?,
                has_live_parent: has_live_parent(&mut db, task).await?,
            };
        } else if !task.reviews.is_empty() {
            facts.history.state = history::state(&mut db, id).await?;
        }
        Ok(Ok(snapshot.transition()?.offers(by, &facts)))
    }
}

pub(super) async fn has_live_parent(db: &mut Session<'_>, task: &Task) -> Result<bool> {
    let parent =
        sqlx::query_scalar!("SELECT id FROM tasks WHERE id = $1 AND finished_at IS NULL", task.parent.map(|id| id.0));
    Ok(db.run(|c| parent.fetch_optional(c)).await?.is_some())
}

pub(super) async fn compensation_of(
    core: &Core,
    db: &mut Session<'_>,
    task: &Task,
) -> Result<Option<EarlierCompensation>> {
    let Some(id) = task.progress.outcome.compensation else { return Ok(None) };
    let Some(compensation) = core.load_each(db, &[id.0], Depth::Row, |task| task).await?.pop() else {
        return Ok(Some(EarlierCompensation { writes: Vec::new(), is_settled: false }));
    };
    let fork = sqlx::query_scalar!("SELECT task_id FROM derived WHERE original = $1 AND kind = 'fork' LIMIT 1", id.0);
    let is_forked = db.run(|c| fork.fetch_optional(c)).await?.is_some();
    Ok(Some(EarlierCompensation {
        writes: undoing::of(&compensation, &history::whole(db, &compensation).await?),
        is_settled: compensation.status.is_final() && !compensation.progress.outcome.erased && !is_forked,
    }))
}
