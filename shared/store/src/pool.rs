//! Connections, each statement under a deadline. One that was interrupted is closed, never reused.
//!
//! sqlx's own pool pings a connection on its way back, with no deadline: that doubles the round trips, and a socket
//! that has gone silent would keep its place for good.

use std::{
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use sqlx::{AssertSqlSafe, ConnectOptions, Executor, PgConnection, Row, postgres::PgConnectOptions};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};

use crate::{Error, Result, reconnect::Pauses};

/// A third of the default lease, so that a heartbeat which meets a dead socket has time for another try.
pub(crate) const DEADLINE: Duration = Duration::from_secs(5);

const SESSION_SETTINGS: [(&str, &str); 5] = [
    // A process that freezes inside a transaction must not keep its tasks locked.
    ("idle_in_transaction_session_timeout", "5s"),
    ("statement_timeout", "30s"),
    // Hot statements are planned once per connection, often while the tables are still empty. Without
    // `enable_seqscan = off`, that plan would go on scanning them as they grow.
    ("plan_cache_mode", "force_generic_plan"),
    ("enable_seqscan", "off"),
    ("jit", "off"),
];

/// Where the database is. It displays without the password.
#[derive(Clone)]
pub struct Address(PgConnectOptions);

impl std::str::FromStr for Address {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        if !["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme)) {
            return Err(Error::BadUrl("it starts with postgres://".into()));
        }
        let options: PgConnectOptions = url.parse().map_err(|error: sqlx::Error| Error::BadUrl(error.to_string()))?;
        Ok(Self(options.application_name("leasehold").disable_statement_logging()))
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}/{}", self.0.get_host(), self.0.get_port(), self.0.get_database().unwrap_or_default())
    }
}

impl Address {
    async fn connect(&self, deadline: Duration) -> Result<PgConnection> {
        let address = self.to_string();
        let connect = async {
            let mut connection = self.0.clone().options(SESSION_SETTINGS).connect().await?;
            let (name, value) = SESSION_SETTINGS[2];
            let shown = sqlx::raw_sql(AssertSqlSafe(format!("SHOW {name}"))).fetch_one(&mut connection).await?;
            Ok::<_, sqlx::Error>((shown.try_get::<&str, _>(0)? == value).then_some(connection))
        };
        let pooler = |address, cause| {
            let why = "Leasehold needs session settings and prepared statements, so connect it to Postgres itself";
            Error::Refused { address, cause: format!("this looks like PgBouncer. {why} ({cause})") }
        };
        let error = match timeout(deadline, connect).await {
            Ok(Ok(connection)) => return connection.ok_or_else(|| pooler(address, "the settings were ignored".into())),
            Ok(Err(error)) => error,
            Err(_) => return Err(Error::Unreachable { address, cause: "no answer".into() }),
        };
        let cause = error.to_string();
        Err(match error.as_database_error().and_then(|error| error.code()).as_deref() {
            _ if cause.contains("unsupported startup parameter") => pooler(address, cause),
            // A wrong user, password or database does not mend itself.
            Some("28000" | "28P01" | "3D000") => Error::Refused { address, cause },
            _ => Error::Unreachable { address, cause },
        })
    }

    /// One try.
    pub async fn probe(&self) -> Result<()> {
        self.connect(DEADLINE).await.map(drop)
    }

    pub async fn wait_until_up(&self) -> Result<()> {
        self.wait().await.map(drop)
    }

    /// Connects, however long the database takes to come up.
    pub(crate) async fn wait(&self) -> Result<PgConnection> {
        let mut pauses = Pauses::default();
        let mut last_said = String::new();
        loop {
            match self.connect(DEADLINE).await {
                Err(error @ Error::Unreachable { .. }) if error.to_string() != last_said => {
                    tracing::warn!("{error}; waiting for it");
                    last_said = error.to_string();
                }
                Err(Error::Unreachable { .. }) => {}
                other => return other,
            }
            pauses.wait().await;
        }
    }
}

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
