//! The worker's connections to MCP servers: one for each server and tenant, started when first needed.

use std::{
    collections::HashMap,
    process::Stdio,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use leasehold_domain::{
    definition::{mcp::McpServer, shaping::Shaping},
    fault::Fault,
    id::Tenant,
    json,
};
use leasehold_outbound::{
    http::{self, Client},
    secrets::Secrets,
};
use rmcp::{
    ClientLifecycleMode, ClientServiceExt, RoleClient,
    model::{ErrorCode, ProtocolVersion},
    service::{ClientInitializeError, RunningService},
    transport::{
        StreamableHttpClientTransport, TokioChildProcess, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::{sync::OnceCell, time::Instant};

/// A message is parsed whole, and carries its result twice: as text and as structure.
const MAX_MESSAGE_BYTES: usize = 2 * Shaping::MAX_BYTES + (1 << 20);
/// Long enough for a launcher such as `npx` to fetch its server first.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// All that a server inherits. The worker's own environment holds the database's address and every secret.
const INHERITED: &[&str] = &["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"];

/// Dropping the last handle stops the server and whatever it started.
pub(crate) type Server = Arc<RunningService<RoleClient, ()>>;

struct Entry {
    server: Arc<OnceCell<Server>>,
    last_used: Instant,
}

pub(crate) struct Servers {
    http: Client,
    /// By a digest of the tenant and of all that a connection is made from, so a rotated secret starts a new one.
    entries: Mutex<HashMap<String, Entry>>,
}

impl Servers {
    pub fn new(http: Client) -> Self {
        Self { http, entries: Mutex::default() }
    }

    /// Nothing of a call has been sent if this fails.
    pub async fn get(&self, definition: &McpServer, tenant: &Tenant, secrets: &mut Secrets) -> Result<Server, Fault> {
        let settings = if definition.url.is_some() { &definition.headers } else { &definition.env };
        let settings = secrets.fill(settings, &[("tenant", &(**tenant).into())]).await?;
        let cell = {
            let mut entries = self.entries();
            entries.retain(|_, entry| entry.server.get().is_none_or(|server| !server.is_transport_closed()));
            let key = json::digest(&(tenant, &definition.command, &definition.url, &settings));
            let entry =
                entries.entry(key).or_insert_with(|| Entry { server: Arc::default(), last_used: Instant::now() });
            entry.last_used = Instant::now();
            entry.server.clone()
        };
        let connect = cell.get_or_try_init(|| Box::pin(self.connect(definition, tenant, settings)));
        let timed_out = |_| Fault::not_sent("unreachable", "the MCP server did not start in time");
        tokio::time::timeout(START_TIMEOUT, connect).await.map_err(timed_out)?.cloned()
    }

    async fn connect(
        &self,
        definition: &McpServer,
        tenant: &Tenant,
        settings: Vec<(String, String)>,
    ) -> Result<Server, Fault> {
        let newest = || vec![ProtocolVersion::V_2026_07_28];
        let either_revision = ClientLifecycleMode::Auto {
            preferred_versions: newest(),
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        let Some(url) = &definition.url else {
            let start = |mode| spawn(definition, tenant, &settings).map(|child| ().serve_with_lifecycle(child, mode));
            let started = match start(either_revision)?.await {
                // A server that needs over 10 s to start is taken for an older one, and says that it is not.
                Err(ClientInitializeError::JsonRpcError(error))
                    if error.code == ErrorCode::UNSUPPORTED_PROTOCOL_VERSION =>
                {
                    start(ClientLifecycleMode::Discover { preferred_versions: newest() })?.await
                }
                started => started,
            };
            return Ok(started.map_err(failed)?.into());
        };
        let headers = http::header_map(settings)?.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
        let config = StreamableHttpClientTransportConfig::with_uri(url.0.as_str())
            .custom_headers(headers)
            .max_concurrent_requests(1024)
            .max_sse_event_size(MAX_MESSAGE_BYTES)
            .max_json_response_size(MAX_MESSAGE_BYTES);
        let transport = StreamableHttpClientTransport::with_client(self.http.0.clone(), config);
        let server = ().serve_with_lifecycle(transport, either_revision).await.map_err(failed)?;
        // The transport learns from the list which arguments it must copy into headers.
        server.list_all_tools().await.map_err(failed)?;
        Ok(server.into())
    }

    pub fn discard(&self, server: &Server) {
        self.entries().retain(|_, entry| entry.server.get().is_none_or(|held| !Arc::ptr_eq(held, server)));
    }

    /// Runs until dropped.
    pub async fn close_idle(&self) {
        loop {
            tokio::time::sleep(IDLE_TIMEOUT / 10).await;
            self.entries().retain(|_, entry| entry.last_used.elapsed() < IDLE_TIMEOUT);
        }
    }

    pub async fn close_all(&self) {
        let entries = std::mem::take(&mut *self.entries());
        let servers =
            entries.into_values().filter_map(|entry| Arc::into_inner(Arc::into_inner(entry.server)?.into_inner()?));
        futures::future::join_all(servers.map(RunningService::cancel)).await;
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<String, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn spawn(definition: &McpServer, tenant: &Tenant, env: &[(String, String)]) -> Result<TokioChildProcess, Fault> {
    let mut words = definition.command.iter().map(|word| word.replace("{tenant}", tenant));
    let program = words.next().unwrap_or_default();
    let mut command = tokio::process::Command::new(&program);
    let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.args(words).env_clear().envs(inherited).envs(env.iter().cloned());
    // Its stderr may echo the secrets that it was given, so it stays out of the worker's log.
    let child = TokioChildProcess::builder(command).stderr(Stdio::null()).max_line_length(MAX_MESSAGE_BYTES).spawn();
    Ok(child.map_err(|error| Fault::permanent("mcp_command", format!("cannot run `{program}`: {error}")))?.0)
}

fn failed(error: impl std::fmt::Display) -> Fault {
    Fault::not_sent("unreachable", format!("the MCP server did not start: {error}"))
}
