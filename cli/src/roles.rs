//! Starts the API, a worker or a reaper, and stops it in good order on SIGTERM or Ctrl-C.

use std::{net::SocketAddr, num::NonZeroU32, time::Duration};

use anyhow::{Context, Result};
use futures::future::OptionFuture;
use leasehold_api::Limits;
use leasehold_base::{id::Name, time::Span};
use leasehold_broker::Relay;
use leasehold_reaper::Reaper;
use leasehold_store::{Store, reconnect::Backoff};
use leasehold_wire::app::{CONNECT_PATH, ConnectResponse};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;

use crate::{
    settings::{self, Services},
    telemetry,
};

#[derive(clap::Args)]
struct Role {
    /// Serve /metrics and /healthz here
    #[arg(long, env = "LEASEHOLD_METRICS_LISTEN", value_name = "ADDRESS")]
    metrics_listen: Option<SocketAddr>,
    #[command(flatten)]
    services: Services,
}

#[derive(clap::Args)]
pub struct Cors {
    /// The origin of a page that may call the API from a browser, such as https://shop.example. Repeat it for several
    #[arg(long, env = "LEASEHOLD_CORS_ORIGIN", value_name = "URL", value_delimiter = ',')]
    pub cors_origin: Vec<reqwest::Url>,
}

#[derive(clap::Args)]
pub struct ApiArgs {
    #[arg(long, env = "LEASEHOLD_LISTEN", default_value = "127.0.0.1:8080")]
    listen: SocketAddr,
    /// Where browsers reach the console. With https, its cookies are marked Secure
    #[arg(long, env = "LEASEHOLD_PUBLIC_URL", value_name = "URL")]
    public_url: Option<reqwest::Url>,
    /// Where apps connect, such as wss://leasehold.example/v1/connect. A live worker's own address, unless stated
    #[arg(long, env = "LEASEHOLD_CONNECT_URL", value_name = "URL", value_parser = websocket_url)]
    connect_url: Option<reqwest::Url>,
    #[command(flatten)]
    cors: Cors,
    /// How many requests a second this process takes from one key
    #[arg(long, env = "LEASEHOLD_RATE_LIMIT", default_value_t = Limits::default().rate)]
    rate_limit: NonZeroU32,
    /// How many connections it keeps. One key's requests and streams may take half of them
    #[arg(long, env = "LEASEHOLD_MAX_CONNECTIONS", default_value_t = Limits::default().connections)]
    max_connections: NonZeroU32,
    /// How long a client may take to send a request's headers, to send its body, or to take any of a reply
    #[arg(long, env = "LEASEHOLD_CLIENT_TIMEOUT", default_value_t = Limits::default().client_timeout.into())]
    client_timeout: Span,
    #[command(flatten)]
    role: Role,
    #[command(flatten)]
    oidc: settings::Oidc,
}

#[derive(clap::Args)]
pub struct WorkerArgs {
    /// The queues to take tasks from
    #[arg(long, env = "LEASEHOLD_QUEUE", default_value = "default", value_delimiter = ',')]
    queue: Vec<Name>,
    /// Where to take apps' connections. Nowhere, unless stated
    #[arg(long, env = "LEASEHOLD_WORKER_LISTEN")]
    listen: Option<SocketAddr>,
    /// How many tasks run at once. A sixteenth more may run for tenants that others' slow tasks would keep out
    #[arg(long, env = "LEASEHOLD_CONCURRENCY", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..))]
    concurrency: u32,
    /// How long after its last heartbeat a task goes to another worker
    #[arg(long, env = "LEASEHOLD_LEASE", default_value = "15s", value_parser = settings::lease)]
    lease: Duration,
    /// How long a task keeps its slot before its next step goes through the queue
    #[arg(long, env = "LEASEHOLD_SLICE", default_value = "10s", value_parser = settings::duration)]
    slice: Duration,
    /// How often an idle worker looks for tasks without being woken
    #[arg(long, env = "LEASEHOLD_POLL", default_value = "1s", value_parser = settings::pause)]
    poll: Duration,
    /// How long requests under way may take to finish after SIGTERM. Unless this is stated, a write gets its tool's timeout
    #[arg(long, env = "LEASEHOLD_DRAIN", default_value = "25s", value_parser = settings::duration)]
    drain: Duration,
    #[arg(skip)]
    pub has_default_drain: bool,
    /// Shown in events. The host's name and the process id, unless stated
    #[arg(long, env = "LEASEHOLD_NAME")]
    name: Option<String>,
    #[command(flatten)]
    role: Role,
}

#[derive(clap::Args)]
pub struct ReaperArgs {
    /// The pause between sweeps
    #[arg(long, env = "LEASEHOLD_INTERVAL", default_value = "1s", value_parser = settings::pause)]
    interval: Duration,
    /// How long tasks are kept after they end, for agents that state no `retention`. For good, unless stated
    #[arg(long, env = "LEASEHOLD_RETENTION")]
    retention: Option<Span>,
    /// How long the audit trail is kept. For good, unless stated
    #[arg(long, env = "LEASEHOLD_AUDIT_RETENTION")]
    audit_retention: Option<Span>,
    #[command(flatten)]
    role: Role,
}

/// Cancelled by the first SIGTERM, SIGINT or SIGHUP. A second Ctrl-C ends the process at once.
pub fn stop_signal() -> Result<CancellationToken> {
    let (mut terminate, mut interrupt, mut hang_up) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?, signal(SignalKind::hangup())?);
    let stop = CancellationToken::new();
    tokio::spawn({
        let stop = stop.clone();
        async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {}, _ = hang_up.recv() => {} }
            stop.cancel();
            interrupt.recv().await;
            std::process::exit(130);
        }
    });
    Ok(stop)
}

pub async fn listen(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address).await.with_context(|| format!("cannot listen on {address}"))
}

/// On a free port of loopback.
pub async fn listen_anywhere() -> Result<TcpListener> {
    listen(([127, 0, 0, 1], 0).into()).await
}

/// For a command that runs all the roles in one process, and whose Ctrl-C should be quick.
pub fn embedded_worker(queues: Vec<Name>, poll: Duration) -> leasehold_worker::Settings {
    let (lease, slice, drain) = (Duration::from_secs(15), Duration::from_secs(10), Duration::from_secs(3));
    leasehold_worker::Settings {
        name: default_worker_name(),
        queues,
        concurrency: 256,
        lease,
        slice,
        poll,
        drain,
        waits_for_writes: false,
    }
}

/// One with no path gets the workers' own.
fn websocket_url(text: &str) -> Result<reqwest::Url, &'static str> {
    let url = reqwest::Url::parse(&text.replacen("http", "ws", usize::from(text.starts_with("http"))));
    let mut url =
        url.ok().filter(|url| ["ws", "wss"].contains(&url.scheme())).ok_or("expected a ws:// or wss:// URL")?;
    if url.path() == "/" {
        url.set_path(CONNECT_PATH);
    }
    Ok(url)
}

fn default_worker_name() -> String {
    format!("{}:{}", rustix::system::uname().nodename().to_string_lossy(), std::process::id())
}

/// Postgres may go away again between the first connection and the last statement of the start.
async fn open_once_up(services: &Services) -> Result<(Store, Relay)> {
    let mut backoff = Backoff::default();
    loop {
        match services.open(services.database.address()?).await {
            Err(error) if error.downcast_ref().is_some_and(leasehold_store::Error::is_transient) => {
                tracing::warn!("{error}; trying again");
            }
            opened => return opened,
        }
        backoff.wait().await;
    }
}

async fn run_role(
    Role { metrics_listen, services }: &Role,
    role: impl AsyncFnOnce(Store, Relay, CancellationToken) -> Result<()>,
) -> Result<()> {
    let stop = stop_signal()?;
    if let Some(address) = metrics_listen {
        telemetry::serve_metrics(listen(*address).await?)?;
    }
    // Each task in flight may hold a socket, and the usual soft limit is only 1,024.
    let files = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    let _ = rustix::process::setrlimit(
        rustix::process::Resource::Nofile,
        rustix::process::Rlimit { current: files.maximum, ..files },
    );
    let Some(opened) = stop.run_until_cancelled(open_once_up(services)).await else {
        return Ok(());
    };
    let (store, relay) = opened?;
    let ended = tokio::select! {
        ended = role(store.clone(), relay.clone(), stop) => ended,
        error = store.locked_out() => return Err(error.into()),
    };
    relay.stop().await;
    ended
}

pub async fn api(args: ApiArgs) -> Result<()> {
    let limits =
        Limits { rate: args.rate_limit, connections: args.max_connections, client_timeout: args.client_timeout.get() };
    let settings = leasehold_api::Settings {
        public_url: args.public_url,
        connect_url: args.connect_url,
        cors_origins: args.cors.cors_origin,
        oidc: args.oidc.settings(),
        limits,
        after_apply: None,
    };
    run_role(&args.role, async |store, relay, stop| {
        let listener = listen(args.listen).await?;
        tracing::info!("the API is listening on http://{}", listener.local_addr()?);
        Ok(leasehold_api::serve(listener, store, relay, settings, stop).await?)
    })
    .await
}

pub async fn worker(args: WorkerArgs) -> Result<()> {
    let WorkerArgs {
        queue: queues,
        listen: address,
        concurrency,
        lease,
        slice,
        poll,
        drain,
        has_default_drain,
        name,
        role,
    } = args;
    let name = name.unwrap_or_else(default_worker_name);
    let settings = leasehold_worker::Settings {
        name,
        queues,
        concurrency: concurrency as usize,
        lease,
        slice,
        poll,
        drain,
        waits_for_writes: has_default_drain,
    };
    run_role(&role, async |store, relay, stop| {
        let listener = OptionFuture::from(address.map(listen)).await.transpose()?;
        if let Some(listener) = &listener {
            tracing::info!("apps can connect at {}", ConnectResponse::url_of(listener.local_addr()?));
        }
        tracing::info!("the worker {} is taking tasks", settings.name);
        Ok(tokio::spawn(leasehold_worker::run(store, relay, settings, listener, stop)).await??)
    })
    .await
}

pub async fn reaper(args: ReaperArgs) -> Result<()> {
    run_role(&args.role, async |store, relay, stop| {
        tracing::info!("the reaper is sweeping");
        let ReaperArgs { interval, retention, audit_retention, .. } = args;
        let is_measured = args.role.metrics_listen.is_some();
        Ok(Reaper { store, relay, interval, retention, audit_retention, is_measured }.run(stop).await?)
    })
    .await
}
