//! The handle through which every operation is reached. Each folder adds its own operations to it.

use std::sync::{Arc, RwLock};

use leasehold_base::id::TaskId;
use leasehold_engine::model::status::Status;
use tokio::sync::{OnceCell, Semaphore, broadcast, mpsc};

use crate::{
    db::{
        address::Address, batch::Batcher, cipher::EncryptionKeys, core::Core, error::Result, keyring::Keyring,
        pool::Pool, schema,
    },
    files::bucket::Bucket,
    identity::logins::Logins,
    outbox::{deletions::Deletions, row::OutboxRow},
    tasks::{insert::Submissions, load::Reads, reservations::Reservations, save::Checkpoints},
};

/// Rows beyond this many unpublished ones are left to the reaper.
const OUTBOX_BACKLOG: usize = 16_384;
const OUTBOX_BACKLOG_BYTES: usize = 16 << 20;

/// A cheap handle that every part of a process shares.
#[derive(Clone)]
pub struct Store {
    pub(crate) core: Arc<Core>,
    pub(crate) checkpoints: Batcher<Checkpoints>,
    pub(crate) reservations: Batcher<Reservations>,
    pub(crate) submissions: Batcher<Submissions>,
    pub(crate) logins: Batcher<Logins>,
    pub(crate) reads: Batcher<Reads>,
    pub(crate) deletions: Batcher<Deletions>,
    pub(crate) callback_key: Arc<OnceCell<Vec<u8>>>,
    pub(crate) bucket: Option<Bucket>,
}

/// What it takes to read and write payloads.
#[derive(Clone, Default)]
pub struct Storage {
    pub keys: EncryptionKeys,
    /// Where new files go, if not to Postgres.
    pub bucket: Option<Bucket>,
}

pub struct StatusChanges(broadcast::Receiver<(TaskId, Status)>);

impl StatusChanges {
    /// The next with such a status. Some may be missed, so this only saves the wait for a poll.
    pub async fn next(&mut self, is_wanted: impl Fn(Status) -> bool) -> TaskId {
        loop {
            match self.0.recv().await {
                Ok((id, status)) if is_wanted(status) => return id,
                Err(broadcast::error::RecvError::Closed) => std::future::pending().await,
                _ => {}
            }
        }
    }
}

impl Store {
    /// Waits for the database for as long as it takes. The receiver gets each outbox row that this process commits.
    /// Without `storage` it is only for what holds no payload, such as users and keys.
    pub async fn open(
        address: Address,
        connections: usize,
        has_broker: bool,
        storage: Option<Storage>,
    ) -> Result<(Self, mpsc::Receiver<OutboxRow>)> {
        schema::check(&mut address.wait().await?).await?;
        let (committed, outbox) = mpsc::channel(OUTBOX_BACKLOG);
        let (given, bucket) = storage.map_or((None, None), |Storage { keys, bucket }| (Some(keys), bucket));
        let core = Arc::new(Core {
            keyring: Keyring { given, locked_out: Default::default() },
            pool: Pool::new(address, connections),
            catalog: RwLock::default(),
            has_broker,
            committed,
            moved: broadcast::Sender::new(1024),
            outbox_room: Semaphore::new(OUTBOX_BACKLOG_BYTES).into(),
            histories: Default::default(),
            task_sweeper: Default::default(),
            schedule_sweeper: Default::default(),
        });
        let store = Self {
            checkpoints: Batcher::start(&core),
            reservations: Batcher::start(&core),
            submissions: Batcher::start(&core),
            logins: Batcher::start(&core),
            reads: Batcher::start(&core),
            deletions: Batcher::start(&core),
            callback_key: Arc::default(),
            bucket,
            core,
        };
        store.unlock().await?;
        Ok((store, outbox))
    }

    /// The tasks that this process queues, parks or ends from now on, if it has no broker to tell.
    pub fn status_changes(&self) -> StatusChanges {
        StatusChanges(self.core.moved.subscribe())
    }

    /// Fails unless the database would take a write.
    pub async fn check_writable(&self) -> Result<()> {
        let nothing = sqlx::query!("DELETE FROM reapers WHERE false");
        self.core.pool.session("checking the database").await?.run(|c| nothing.execute(c)).await.map(drop)
    }
}
