//! Ends an agent's trial.

use leasehold_base::{id::Name, refusal::Refusal};
use leasehold_definitions::rollout::Rollout;
use leasehold_engine::{access::Operator, model::audit::AuditRecord};

use crate::{
    audit::{self, AuditScope},
    db::{
        error::{Refusable, Result},
        pool::Session,
    },
    store::Store,
};

/// The catalog must be locked, and its generation raised.
pub(super) async fn set(db: &mut Session<'_>, agent: &Name, rollout: Option<Rollout>) -> Result<()> {
    let statement = match rollout {
        None => sqlx::query!("DELETE FROM rollouts WHERE agent = $1", &**agent),
        Some(Rollout { live, candidate, percent }) => sqlx::query!(
            "INSERT INTO rollouts VALUES ($1, $2, $3, $4) ON CONFLICT (agent) DO UPDATE SET live = $2, candidate = $3, percent = $4",
            &**agent,
            live as i32,
            candidate.map(|version| version as i32),
            percent
        ),
    };
    db.run(|c| statement.execute(c)).await.map(drop)
}

impl Store {
    /// Tasks under way keep their versions.
    pub async fn end_trial(&self, operator: Operator<'_>, agent: &Name, promotes: bool) -> Refusable<Rollout> {
        let (by, mut tx) = (operator.principal(), self.core.begin("ending a trial").await?);
        let lock = sqlx::query_scalar!("SELECT generation FROM catalog FOR NO KEY UPDATE");
        let generation = tx.db.run(|c| lock.fetch_one(c)).await?;
        let (live, candidate) = match self.core.catalog(&mut tx.db, generation).await?.rollout(agent) {
            Some(Rollout { live, candidate: Some(candidate), .. }) => (live, candidate),
            other => {
                let none = Refusal::conflict(
                    "no_candidate",
                    format!("`{agent}` has no candidate; `apply --canary` makes one"),
                );
                return tx.rollback().await.map(|()| Err(other.map_or(Refusal::not_found("agent"), |_| none)));
            }
        };
        let after = Rollout::only(if promotes { candidate } else { live });
        set(&mut tx.db, agent, Some(after)).await?;
        super::catalog::raise_generation(&mut tx.db).await?;
        let (action, detail) = (
            if promotes { "agent.promoted" } else { "agent.rolled_back" },
            serde_json::json!({"name": agent, "was_live": live, "candidate": candidate}),
        );
        let record = AuditRecord::done(action, Some(by.actor_in(&by.tenant)), detail);
        audit::record(&mut tx.db, AuditScope::under(&by.tenant), record).await?;
        tx.commit().await.map(|()| Ok(after))
    }
}
