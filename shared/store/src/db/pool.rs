//! Connections, each statement under a deadline. One that was interrupted is closed, never reused.
//!
//! sqlx's own pool pings a connection on its way back, with no deadline: that doubles the round trips, and a socket
//! that has gone silent would keep its place for good.

use std::{
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use sqlx::{Executor, PgConnection};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};

use super::{
    address::{Address, DEADLINE},
    error::{Error, Result},
};

pub(crate) struct Pool {
    pub address: Address,
    pub deadline: Duration,
    idle: Mutex<Vec<PgConnection>>,
    places: Semaphore,
}

impl Pool {
    pub fn new(address: Address, size: usize) -> Self {
        Self { address, deadline: DEADLINE, idle: Mutex::default(), places: Semaphore::new(size) }
    }

    /// `operation` names the work in errors.
    pub async fn session(&self, operation: &'static str) -> Result<Session<'_>> {
        // Long enough for every place to come free after its holder has met a dead socket.
        let place = timeout(2 * self.deadline, self.places.acquire()).await;
        let place = place.ok().and_then(Result::ok).ok_or(Error::Timeout { operation })?;
        let idle = self.idle().pop();
        let connection = match idle {
            Some(connection) => connection,
            None => self.address.connect(self.deadline).await?,
        };
        Ok(Session {
            pool: self,
            operation,
            connection: Some(connection),
            is_busy: false,
            in_transaction: false,
            _place: place,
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
    _place: SemaphorePermit<'a>,
}

impl Session<'_> {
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
        if error.is_outage() {
            // What broke this connection has most likely broken the idle ones too.
            self.pool.idle().clear();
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
        if !self.is_busy && !self.in_transaction {
            self.pool.idle().extend(self.connection.take());
        }
    }
}
