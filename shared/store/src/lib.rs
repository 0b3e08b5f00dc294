//! All of Leasehold's SQL. It offers whole operations, never a transaction, and takes its rules from the domain.

mod address;
mod audit;
mod batch;
mod claim;
mod database_url;
mod definitions;
mod deliveries;
mod descendants;
mod dispatch_facts;
mod error;
mod identity;
mod keys;
mod lease;
mod load;
mod outbox;
mod pool;
mod queries;
pub mod reconnect;
mod retention;
mod reviews;
mod rows;
mod schedules;
mod schema;
mod stats;
mod steer;
mod submit;
mod sweep;
mod tally;
mod throttle;
mod transaction;

use std::sync::{Arc, RwLock};

pub use address::Address;
pub use audit::{AuditFilter, Filing};
pub use claim::{Claim, Heartbeats, Renewal};
pub use deliveries::Try;
pub use error::{Error, Result};
pub use identity::{Authenticated, Quota, QuotaChange};
pub use keys::{KeyKind, NewKey};
pub use lease::{Checkpointed, Lease};
use leasehold_domain::catalog::Catalog;
pub use load::Snapshot;
pub use outbox::OutboxRow;
pub use queries::{Paging, Pulse, TaskFilter};
pub use schedules::ScheduleState;
pub use schema::migrate;
pub use submit::Idempotency;
pub use throttle::Admission;
use tokio::sync::mpsc;

use crate::{batch::Batcher, pool::Pool, sweep::Pace};

/// Rows beyond this many unpublished ones are left to the reaper.
const OUTBOX_BACKLOG: usize = 16_384;

/// A cheap handle that every part of a process shares.
#[derive(Clone)]
pub struct Store {
    core: Arc<Core>,
    checkpoints: Batcher<rows::Checkpoints>,
    submissions: Batcher<submit::Submissions>,
    logins: Batcher<keys::Logins>,
    reads: Batcher<load::Reads>,
    deletions: Batcher<outbox::Deletions>,
}

struct Core {
    pool: Pool,
    /// None until it has first been read.
    catalog: RwLock<Option<Arc<Catalog>>>,
    /// Without a broker, no outbox rows are written for one.
    has_broker: bool,
    committed: mpsc::Sender<OutboxRow>,
    lease_pace: Pace,
    timer_pace: Pace,
}

impl Store {
    /// Waits for the database for as long as it takes. The receiver gets each outbox row that this process commits.
    pub async fn open(
        address: Address,
        connections: usize,
        has_broker: bool,
    ) -> Result<(Self, mpsc::Receiver<OutboxRow>)> {
        schema::check(&mut address.wait().await?).await?;
        let (committed, outbox) = mpsc::channel(OUTBOX_BACKLOG);
        let core = Arc::new(Core {
            pool: Pool::new(address, connections),
            catalog: RwLock::default(),
            has_broker,
            committed,
            lease_pace: Pace::default(),
            timer_pace: Pace::default(),
        });
        let store = Self {
            checkpoints: Batcher::start(&core),
            submissions: Batcher::start(&core),
            logins: Batcher::start(&core),
            reads: Batcher::start(&core),
            deletions: Batcher::start(&core),
            core,
        };
        Ok((store, outbox))
    }

    pub async fn ping(&self) -> Result<()> {
        let mut db = self.core.pool.session("checking the database").await?;
        db.run(sqlx::Connection::ping).await
    }
}
