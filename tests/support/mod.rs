//! What the end-to-end tests stand on: a database and a broker namespace of their own, real processes of the
//! binary, a proxy that breaks links, and a mock of the outside world that keeps a ledger.

pub mod app;
mod basics;
mod check;
mod clear;
mod client;
pub mod descendants;
pub mod mcp;
mod process;
pub mod provider;
mod proxy;
mod servers;
mod world;

use std::time::Duration;

use futures::future::OptionFuture;
use leasehold_engine::access::Grants;
use leasehold_store::{Claim, Lease, Storage, Store};
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};
use tokio::sync::{OnceCell, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub use basics::BASICS;
pub use clear::InTheClear;
pub use client::{Answer, User, decision_on};
pub use process::{Launch, Process, binary, send_signal};
pub use proxy::{Proxy, Trap};
pub use serde_json::{Value, json};
pub use servers::{free_port, repository_file, start_server};
pub use world::{Gate, Reply, Seen, World};

/// Far longer than anything should take. It only turns a hang into a failure.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub const ENCRYPTION_KEY: &str = "LEASEHOLD_ENCRYPTION_KEY";

/// A test that keeps both cores busy runs alone, or it would starve the heartbeats of others.
static MACHINE: RwLock<()> = RwLock::const_new(());

pub enum Share {
    Some(#[expect(dead_code)] RwLockReadGuard<'static, ()>),
    All(#[expect(dead_code)] RwLockWriteGuard<'static, ()>),
}

impl Share {
    pub async fn some() -> Self {
        Self::Some(MACHINE.read().await)
    }
}

/// Waits until an expression is true, or gives `Some`. One that hangs fails too.
macro_rules! eventually {
    ($probe:expr) => {{
        let probing = async {
            loop {
                if let Some(found) = $crate::support::Probe::found($probe) {
                    break found;
                }
                tokio::time::sleep(std::time::Duration::from_millis(25)).await;
            }
        };
        let found = tokio::time::timeout($crate::support::PATIENCE, probing).await;
        found.unwrap_or_else(|_| panic!("never came true: {}", stringify!($probe)))
    }};
}
pub(crate) use eventually;

pub trait Probe {
    type Found;
    fn found(self) -> Option<Self::Found>;
}

impl Probe for bool {
    type Found = ();
    fn found(self) -> Option<()> {
        self.then_some(())
    }
}

impl<T> Probe for Option<T> {
    type Found = T;
    fn found(self) -> Self {
        self
    }
}

fn service(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set: run the tests with scripts/test"))
}

pub struct Rig {
    pub database_url: String,
    pub amqp_url: String,
    pub namespace: String,
    pub store: Store,
    pub world: World,
    pub api: Process,
    /// Admin of the tenant `acme`, and an operator.
    pub admin: User,
    /// A member of `acme`, with the permission `use`.
    pub ada: User,
    /// A reviewer in `acme`, with the permission `approve`.
    pub rex: User,
    /// For every process that the rig starts.
    env: Vec<(&'static str, String)>,
    /// Tests poll with `count`, and a new connection costs Postgres far more than the query.
    counter: std::sync::Mutex<Option<PgConnection>>,
    _share: Share,
}

impl Rig {
    /// An API, with these definitions applied. `WORLD` in them stands for the mock's URL.
    pub async fn new(definitions: &str) -> Self {
        Self::start(definitions, Share::some().await).await
    }

    pub async fn alone(definitions: &str) -> Self {
        Self::start(definitions, Share::All(MACHINE.write().await)).await
    }

    async fn start(definitions: &str, share: Share) -> Self {
        let (namespace, database_url) = migrated_database().await;
        // With this the whole suite runs encrypted.
        let key = std::env::var("LEASEHOLD_TEST_ENCRYPTION_KEY").unwrap_or_default();
        let storage = (!key.is_empty()).then(|| Storage { keys: key.parse().unwrap(), bucket: None });
        let (store, _) = Store::open(database_url.parse().unwrap(), 4, true, storage).await.unwrap();
        let amqp_url = service("LEASEHOLD_TEST_AMQP_URL");
        let api = Launch::new("api --listen 127.0.0.1:0").services(&database_url, &amqp_url, &namespace);
        let api = api.env(ENCRYPTION_KEY, &key).start().await;
        let user = async |name, roles, permissions| {
            User::new(api.url(), add_user(&store, "acme", name, roles, permissions).await)
        };
        let (admin, ada, rex) = (
            user("admin", "admin operator", "").await,
            user("ada", "member", "use").await,
            user("rex", "reviewer", "approve").await,
        );
        let rig = Self {
            database_url,
            amqp_url,
            namespace,
            store,
            world: World::start().await,
            api,
            admin,
            ada,
            rex,
            env: vec![(ENCRYPTION_KEY, key)],
            counter: None.into(),
            _share: share,
        };
        rig.apply(definitions).await;
        rig
    }

    /// Replaces the API. It and every later process get this setting.
    pub async fn restart_with(&mut self, name: &'static str, value: &str) {
        self.api.kill().await;
        self.env.push((name, value.into()));
        self.api = self.command("api --listen 127.0.0.1:0").start().await;
        for user in [&mut self.admin, &mut self.ada, &mut self.rex] {
            user.url = self.api.url();
        }
    }

    fn command(&self, command: &str) -> Launch {
        let launch = Launch::new(command).services(&self.database_url, &self.amqp_url, &self.namespace);
        self.env.iter().fold(launch, |launch, (name, value)| launch.env(name, value))
    }

    pub async fn apply(&self, definitions: &str) {
        self.try_apply(definitions).await.expect(200);
    }

    pub async fn try_apply(&self, definitions: &str) -> Answer {
        let files = json!([{"name": "test.yaml", "text": definitions.replace("WORLD", &self.world.url)}]);
        self.admin.send("PUT", "/v1/definitions", &[], json!({"files": files}).to_string()).await
    }

    /// Creates the user or replaces the grants, which are words with spaces between.
    pub async fn user(&self, tenant: &str, name: &str, roles: &str, permissions: &str) -> User {
        User::new(self.api.url(), add_user(&self.store, tenant, name, roles, permissions).await)
    }

    /// A command of the binary, set up to use this rig's services and to act as `admin`.
    pub fn launch(&self, command: &str) -> Launch {
        self.command(command)
            .env("LEASEHOLD_URL", &self.api.url())
            .env("LEASEHOLD_API_KEY", &self.admin.key)
            .env("LEASEHOLD_INTERVAL", "100ms")
    }

    pub async fn worker(&self, flags: &str) -> Process {
        self.launch(&format!("worker {flags}")).start().await
    }

    pub async fn reaper(&self) -> Process {
        self.launch("reaper").start().await
    }

    /// Workers with these flags, and a reaper.
    pub async fn fleet(&self, workers: usize, flags: &str) -> Vec<Process> {
        let workers = futures::future::join_all((0..workers).map(|_| self.worker(flags)));
        let (mut fleet, reaper) = tokio::join!(workers, self.reaper());
        fleet.push(reaper);
        fleet
    }

    /// Claims as a worker would, for tests that play the worker themselves.
    pub async fn claim(&self, max_tasks: usize) -> Vec<Lease> {
        let (id, queue, lease) = (uuid::Uuid::now_v7(), &"default".parse().unwrap(), Duration::from_secs(600));
        self.store
            .claim(&Claim {
                id,
                worker: "test",
                queue,
                after_tenant: "",
                except: &[],
                max_bytes: 1 << 30,
                max_tasks,
                takes_last_try: true,
                lease,
            })
            .await
            .unwrap()
    }

    pub async fn connect(&self) -> PgConnection {
        PgConnection::connect(&self.database_url).await.unwrap()
    }

    /// The first column of each row, as text.
    pub async fn sql(&self, statements: &str) -> Vec<String> {
        first_column(&mut self.connect().await, statements).await
    }

    /// `what` is a table, and perhaps a WHERE clause.
    pub async fn count(&self, what: &str) -> usize {
        let mut kept = self.counter.lock().unwrap().take();
        let is_sound = OptionFuture::from(kept.as_mut().map(Connection::ping)).await.is_some_and(|it| it.is_ok());
        let mut db = if let Some(db) = kept.filter(|_| is_sound) { db } else { self.connect().await };
        let count = first_column(&mut db, &format!("SELECT count(*) FROM {what}")).await[0].parse().unwrap();
        *self.counter.lock().unwrap() = Some(db);
        count
    }

    pub async fn all_ended(&self) {
        eventually!(self.count("tasks WHERE finished_at IS NULL").await == 0);
    }

    /// Every row of every table.
    pub async fn dump(&self) -> String {
        let tables = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").await;
        self.sql(&tables.iter().map(|table| format!("SELECT t::text FROM {table} t;")).collect::<String>())
            .await
            .join("\n")
    }

    pub async fn channel(&self) -> (lapin::Connection, lapin::Channel) {
        let connection = lapin::Connection::connect(&self.amqp_url, Default::default()).await.unwrap();
        let channel = connection.create_channel().await.unwrap();
        (connection, channel)
    }

    /// Messages and consumers of `<namespace>.<name>`, if that queue exists.
    pub async fn queue(&self, name: &str) -> Option<(u32, u32)> {
        let (_connection, channel) = self.channel().await;
        let passive = lapin::options::QueueDeclareOptions { passive: true, ..Default::default() };
        let queue = channel
            .queue_declare(format!("{}.{name}", self.namespace).into(), passive, Default::default())
            .await
            .ok()?;
        Some((queue.message_count(), queue.consumer_count()))
    }

    pub async fn consumers_are(&self, count: u32) {
        eventually!(self.queue("work.default").await.map_or(0, |(_, consumers)| consumers) == count);
    }

    /// The lifecycle events that are published from now on.
    pub async fn published(&self, pattern: &str) -> tokio::sync::watch::Receiver<Vec<Value>> {
        eventually!(self.admin.get("/readyz").await["broker"] == "up");
        let (connection, channel) = self.channel().await;
        let exclusive = lapin::options::QueueDeclareOptions { exclusive: true, ..Default::default() };
        let queue = channel.queue_declare("".into(), exclusive, Default::default()).await.unwrap().name().clone();
        let exchange = format!("{}.events", self.namespace).into();
        channel
            .queue_bind(queue.clone(), exchange, pattern.into(), Default::default(), Default::default())
            .await
            .unwrap();
        let unacknowledged = lapin::options::BasicConsumeOptions { no_ack: true, ..Default::default() };
        let mut deliveries = channel.basic_consume(queue, "".into(), unacknowledged, Default::default()).await.unwrap();
        let (sender, receiver) = tokio::sync::watch::channel(Vec::new());
        tokio::spawn(async move {
            let _open = (connection, channel);
            while let Some(Ok(delivery)) = futures::StreamExt::next(&mut deliveries).await {
                sender.send_modify(|events| events.push(serde_json::from_slice(&delivery.data).unwrap()));
            }
        });
        receiver
    }
}

async fn first_column(db: &mut PgConnection, statements: &str) -> Vec<String> {
    let rows = sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(db).await.unwrap();
    rows.iter().map(|row| row.get_unchecked::<Option<String>, _>(0).unwrap_or_default()).collect()
}

/// Its name and URL.
pub async fn empty_database() -> (String, String) {
    copy_of("template1").await
}

/// A copy takes a third of the time of a migration.
async fn migrated_database() -> (String, String) {
    static TEMPLATE: OnceCell<String> = OnceCell::const_new();
    let migrate = async || {
        let (name, url) = empty_database().await;
        leasehold_store::migrate(&url.parse().unwrap(), false).await.unwrap();
        name
    };
    copy_of(TEMPLATE.get_or_init(migrate).await).await
}

async fn copy_of(template: &str) -> (String, String) {
    let (server, name) = (service("LEASEHOLD_TEST_DATABASE_URL"), format!("test_{}", uuid::Uuid::now_v7().simple()));
    let mut connection = PgConnection::connect(&server).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name} TEMPLATE {template}")))
        .execute(&mut connection)
        .await
        .unwrap();
    let url = format!("{}/{name}", server.rsplit_once('/').unwrap().0);
    (name, url)
}

async fn add_user(store: &Store, tenant: &str, name: &str, roles: &str, permissions: &str) -> String {
    let (tenant, user) = (tenant.parse().unwrap(), name.parse().unwrap());
    let roles = roles.split_whitespace().map(|role| role.parse().unwrap()).collect();
    let permissions = permissions.split_whitespace().map(|permission| permission.parse().unwrap()).collect();
    store.set_user(None, &tenant, &user, &Grants { roles, permissions, active: true }).await.unwrap().unwrap();
    store.create_key(None, &tenant, &user, Default::default()).await.unwrap().unwrap().secret
}

/// A `call_tools` action.
pub fn calls<const N: usize>(calls: [(&str, Value); N]) -> Value {
    json!({"type": "call_tools", "calls": calls.map(|(tool, arguments)| json!({"tool": tool, "arguments": arguments})).to_vec()})
}

pub fn call(tool: &str, arguments: Value) -> Value {
    calls([(tool, arguments)])
}

/// One field of each item of a list.
pub fn pluck(items: &Value, pointer: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else { panic!("not text: {value}") };
    text
}
