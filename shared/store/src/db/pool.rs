//! Connections, each statement under a deadline. One that was left in a transaction is closed, never reused.
//!
//! sqlx's own pool pings a connection on its way back, with no deadline: that doubles the round trips, and a socket
//! that has gone silent would keep its place for good.

use std::{
    pin::Pin,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use sqlx::{Connection, Executor, PgConnection};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use super::{
    address::{Address, DEADLINE},
    backlog::Waiting,
    codec::Codec,
    error::{Error, Result},
};

pub(crate) struct Pool {
    pub address: Address,
    pub deadline: Duration,
    pub codec: Arc<Codec>,
    idle: Arc<Mutex<Vec<PgConnection>>>,
    places: Arc<Semaphore>,
    breaks: AtomicU64,
}

impl Pool {
    pub fn new(address: Address, size: usize) -> Self {
        Self {
            address,
            deadline: DEADLINE,
            codec: Arc::default(),
            idle: Arc::default(),
            places: Semaphore::new(size).into(),
            breaks: 0.into(),
        }
    }

    /// A pool of one connection, which counts toward this one's size unless that would leave it none.
    pub fn split_off_one(&self, deadline: Duration) -> Self {
        self.places.forget_permits(usize::from(self.places.available_permits() > 1));
        self.idle().truncate(self.places.available_permits());
        Self { deadline, codec: self.codec.clone(), ..Self::new(self.address.clone(), 1) }
    }

    /// Rises whenever a connection breaks. The database may have been restored or replaced since.
    pub fn breaks(&self) -> u64 {
        self.breaks.load(Ordering::Relaxed)
    }

    /// `operation` names the work in errors.
    pub async fn session(&self, operation: &'static str) -> Result<Session<'_>> {
        let _waiting = Waiting::begin();
        // Long enough for every place to come free after its holder has met a dead socket.
        let place = timeout(2 * self.deadline, self.places.clone().acquire_owned()).await;
        let place = place.ok().and_then(Result::ok).ok_or(Error::Timeout { operation })?;
        let idle = self.idle().pop();
        let connection = match idle {
            Some(connection) => connection,
            None => self.address.connect(self.deadline).await.inspect_err(|_| self.note_break())?,
        };
        Ok(Session {
            pool: self,
            operation,
            connection: Some(connection),
            is_busy: false,
            in_transaction: false,
            is_broken: false,
            place: Some(place),
        })
    }

    /// Runs a query whose best plan depends on its arguments.
    pub async fn search<T, Q>(&self, operation: &'static str, query: Q) -> Result<T>
    where
        Q: for<'c> FnOnce(&'c mut PgConnection) -> Pin<Box<dyn Future<Output = sqlx::Result<T>> + Send + 'c>>,
    {
        let mut session = self.session(operation).await?;
        session
            .begin_with("BEGIN READ ONLY; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan = on")
            .await?;
        let found = session.run(query).await?;
        session.end_with("COMMIT").await.map(|()| found)
    }

    /// What broke one connection has most likely broken the idle ones too.
    fn note_break(&self) {
        self.idle().clear();
        self.breaks.fetch_add(1, Ordering::Relaxed);
    }

    fn idle(&self) -> MutexGuard<'_, Vec<PgConnection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct Session<'a> {
    pool: &'a Pool,
    pub operation: &'static str,
    connection: Option<PgConnection>,
    is_busy: bool,
    in_transaction: bool,
    is_broken: bool,
    place: Option<OwnedSemaphorePermit>,
}

impl<'a> Session<'a> {
    pub fn codec(&self) -> &'a Codec {
        &self.pool.codec
    }

    pub async fn run<'c, T, F>(&'c mut self, statement: impl FnOnce(&'c mut PgConnection) -> F) -> Result<T>
    where
        F: Future<Output = sqlx::Result<T>>,
    {
        let operation = self.operation;
        let connection = self.connection.as_mut().expect("present until dropped");
        self.is_busy = true;
        let error = match timeout(self.pool.deadline, statement(connection)).await {
            Ok(Ok(value)) => {
                self.is_busy = false;
                return Ok(value);
            }
            Ok(Err(cause)) => Error::Failed { operation, cause: Arc::new(cause) },
            Err(_) => Error::Timeout { operation },
        };
        (self.is_busy, self.is_broken) = (false, error.breaks_connection());
        if self.is_broken {
            self.pool.note_break();
        }
        Err(error)
    }

    pub async fn begin_with(&mut self, statement: &'static str) -> Result<()> {
        self.in_transaction = true;
        self.run(|connection| connection.execute(statement)).await.map(drop)
    }

    /// `statement` is COMMIT or ROLLBACK.
    pub async fn end_with(mut self, statement: &'static str) -> Result<()> {
        self.run(|connection| connection.execute(statement)).await?;
        self.in_transaction = false;
        Ok(())
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take().filter(|_| !self.is_broken) else { return };
        if !self.is_busy && !self.in_transaction {
            return self.pool.idle().push(connection);
        }
        // Postgres goes on with a statement whose client has left, so its place stays taken until that has ended.
        let (place, deadline) = (self.place.take(), self.pool.deadline);
        let idle = (!self.in_transaction).then(|| self.pool.idle.clone());
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(timeout(deadline, async move {
                let _place = place;
                match (connection.ping().await, idle) {
                    (Ok(()), Some(idle)) => idle.lock().unwrap_or_else(PoisonError::into_inner).push(connection),
                    _ => drop(connection.close().await),
                }
            }));
        }
    }
}
