//! Figures for `stats`, the console and metrics.

mod counts;
mod figures;

use leasehold_base::id::Tenant;
use leasehold_wire::stats::{Health, QueueLoad};

use crate::{
    db::{codec::parse, error::Result},
    store::Store,
};

impl Store {
    /// Each queue that an agent, a task or a worker names.
    pub async fn queues(&self) -> Result<Vec<QueueLoad>> {
        let defined: Vec<_> = self.catalog().await?.queues().iter().map(ToString::to_string).collect();
        let statement = sqlx::query_file_as!(QueueLoad, "src/stats/queues.sql", &defined);
        self.core.pool.session("measuring the queues").await?.run(|c| statement.fetch_all(c)).await
    }

    pub async fn health(&self) -> Result<Health> {
        let statement = sqlx::query_file_as!(Health, "src/stats/health.sql");
        self.core.pool.session("measuring the installation").await?.run(|c| statement.fetch_one(c)).await
    }

    pub async fn tenants(&self) -> Result<Vec<Tenant>> {
        let statement = sqlx::query_scalar!("SELECT name FROM tenants ORDER BY name");
        let names = self.core.pool.session("listing tenants").await?.run(|c| statement.fetch_all(c)).await?;
        names.iter().map(|name| parse(name)).collect()
    }
}
