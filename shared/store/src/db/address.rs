//! Where the database is, and how a connection to it is made and set up.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use sqlx::{AssertSqlSafe, ConnectOptions, FromRow, PgConnection, postgres::PgConnectOptions};
use tokio::time::timeout;

use super::{
    error::{Error, Result},
    reconnect::Backoff,
    url::{self, Servers},
};

/// A third of the default lease, so that a heartbeat which meets a dead socket has time for another try.
pub(crate) const DEADLINE: Duration = Duration::from_secs(5);

/// Sent on connecting, so that they win over the defaults of the server, the database and the role.
const SESSION_SETTINGS: [(&str, &str); 10] = [
    // A process that freezes inside a transaction must not keep its tasks locked.
    ("idle_in_transaction_session_timeout", "5s"),
    ("lock_timeout", "0"),
    // Hot statements are planned once per connection, often while the tables are still empty. Without
    // `enable_seqscan = off`, that plan would go on scanning them as they grow.
    ("plan_cache_mode", "force_generic_plan"),
    ("enable_seqscan", "off"),
    ("jit", "off"),
    // A statement that follows a lock must see what was committed while it waited.
    ("default_transaction_isolation", "read committed"),
    ("gin_fuzzy_search_limit", "0"),
    ("standard_conforming_strings", "on"),
    ("array_nulls", "on"),
    ("transform_null_equals", "off"),
];

/// What `session.sql` says of a new connection.
#[derive(FromRow)]
struct ServerState {
    has_settings: bool,
    is_writable: bool,
    is_standby: bool,
}

/// Displays without the password.
#[derive(Clone)]
pub struct Address {
    servers: Arc<Servers>,
    /// The server that last took a connection, which is tried first.
    current: Arc<AtomicUsize>,
}

impl std::str::FromStr for Address {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        let servers = url::parse(url, |name| std::env::var(name).ok()).map_err(Error::BadUrl)?;
        Ok(Self { servers: servers.into(), current: Arc::default() })
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.servers.options.iter().map(describe).collect::<Vec<_>>().join(", "))
    }
}

fn describe(server: &PgConnectOptions) -> String {
    format!("{}:{}/{}", server.get_host(), server.get_port(), server.get_database().unwrap_or_default())
}

impl Address {
    /// Gives each server one try, of up to `deadline`.
    pub(crate) async fn connect(&self, deadline: Duration) -> Result<PgConnection> {
        let (first, servers) = (self.current.load(Ordering::Relaxed), &self.servers.options);
        let mut causes = Vec::new();
        for index in (first..servers.len()).chain(0..first) {
            match self.connect_to(&servers[index], deadline).await {
                Ok(connection) => {
                    self.current.store(index, Ordering::Relaxed);
                    return Ok(connection);
                }
                Err(Error::Unreachable { cause, .. }) => causes.push(cause),
                Err(refused) => return Err(refused),
            }
        }
        Err(Error::Unreachable { address: self.to_string(), cause: causes.join("; ") })
    }

    async fn connect_to(&self, server: &PgConnectOptions, deadline: Duration) -> Result<PgConnection> {
        let connect = async {
            let options = server.clone().application_name("leasehold").disable_statement_logging();
            // Postgres must give up first. A statement that only we gave up on would keep its connection there.
            let own = [("statement_timeout", deadline.as_millis() as i32 * 9 / 10), ("leasehold.format", FORMAT)];
            let mut connection = options.options(SESSION_SETTINGS).options(own).connect().await?;
            let wanted = SESSION_SETTINGS.map(|(name, value)| format!("('{name}', '{value}')")).join(", ");
            let row = sqlx::raw_sql(AssertSqlSafe(include_str!("session.sql").replace("$settings", &wanted)))
                .fetch_one(&mut connection)
                .await?;
            Ok::<_, sqlx::Error>((ServerState::from_row(&row)?, connection))
        };
        let address = describe(server);
        let pooler = |address, cause| {
            let why = "Leasehold needs session settings, so connect it to Postgres itself, or set the pooler up as deploy/pgbouncer/pgbouncer.ini does";
            Error::Refused { address, cause: format!("this looks like PgBouncer. {why} ({cause})") }
        };
        let error = match timeout(deadline, connect).await {
            Ok(Ok((ServerState { has_settings: false, .. }, _))) => {
                return Err(pooler(address, "the settings were ignored".into()));
            }
            // Even to read from: it may lack a task that was just accepted, and the API would say that there is none.
            Ok(Ok((ServerState { is_standby: true, .. }, _))) => {
                return Err(Error::Unreachable { address, cause: "the server is a read-only standby".into() });
            }
            Ok(Ok((ServerState { is_writable: false, .. }, _))) if self.servers.needs_primary => {
                return Err(Error::Unreachable { address, cause: "the server is read-only".into() });
            }
            Ok(Ok((_, connection))) => return Ok(connection),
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
        let mut backoff = Backoff::default();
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
            backoff.wait().await;
        }
    }
}

/// The format of what this version stores. Each connection states it, and Postgres refuses one that is too old.
pub(crate) const FORMAT: i32 = 2;
