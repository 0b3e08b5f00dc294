//! The worker's connections to MCP servers: one for each server and tenant, started when first needed.

use std::{
    collections::HashMap,
    process::Stdio,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use leasehold_base::{fault::Fault, id::Tenant, json};
use leasehold_definitions::mcp::McpServer;
use leasehold_outbound::{
    http::{self, Client},
    secrets::Secrets,
};
use rmcp::{
    ClientLifecycleMode, ClientServiceExt, Peer, RoleClient,
    model::{InitializeRequestParams, ProtocolVersion},
    service::{ClientInitializeError, RunningService},
    transport::{
        StreamableHttpClientTransport, TokioChildProcess, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use serde_json::Value;
use tokio::{sync::OnceCell, time::Instant};

use super::{
    http::{MAX_MESSAGE_BYTES, McpClient, Unanswered},
    stderr::Stderr,
};

/// How long a server that is being replaced has to hear that its call was cancelled, and to clean up.
const FAREWELL: Duration = Duration::from_secs(2);
/// Long enough for a launcher such as `npx` to fetch its server first.
const START_TIMEOUT: Duration = Duration::from_secs(60);
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// All that a server inherits. The worker's own environment holds the database's address and every secret.
const INHERITED: &[&str] = &["PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"];

/// Dropping the last handle stops the server and whatever it started.
pub(crate) type Server = Arc<Connection>;

pub(crate) struct Connection {
    /// First, so that it is dropped before the server is stopped, which then does not count as a failure.
    stderr: Option<Arc<Stderr>>,
    service: RunningService<RoleClient, InitializeRequestParams>,
}

impl Connection {
    pub fn peer(&self) -> &Peer<RoleClient> {
        self.service.peer()
    }

    async fn close(self) {
        drop(self.stderr);
        let _ = self.service.cancel().await;
    }
}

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
        let settings = secrets.fill(settings, &[("tenant", (&Value::from(&**tenant)).into())]).await?;
        let cell = {
            let mut entries = self.entries();
            entries.retain(|_, entry| entry.server.get().is_none_or(|server| !server.peer().is_transport_closed()));
            let key = json::digest(&(tenant, &definition.command, &definition.url, &settings));
            let entry =
                entries.entry(key).or_insert_with(|| Entry { server: Arc::default(), last_used: Instant::now() });
            entry.last_used = Instant::now();
            entry.server.clone()
        };
        cell.get_or_try_init(|| Box::pin(self.connect(definition, tenant, &settings, secrets))).await.cloned()
    }

    /// Starts with `initialize`, because older servers meet a first request that they do not know in every possible
    /// way: some hang, and some crash. A server that speaks only the newest revision has to answer it with an error.
    async fn connect(
        &self,
        definition: &McpServer,
        tenant: &Tenant,
        settings: &[(String, String)],
        secrets: &Secrets,
    ) -> Result<Server, Fault> {
        let (mut stderr, mut first_error) = (None, None);
        let start = async {
            let newest = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
            for mode in [ClientLifecycleMode::Initialize, newest] {
                let client = InitializeRequestParams::default().with_protocol_version(ProtocolVersion::V_2025_11_25);
                let started = match &definition.url {
                    Some(url) => client.serve_with_lifecycle(self.over_http(url.0.as_str(), settings)?, mode).await,
                    None => {
                        let child;
                        (child, stderr) = spawn(definition, tenant, settings, secrets)?;
                        client.serve_with_lifecycle(child, mode).await
                    }
                };
                match started {
                    Ok(service) if definition.url.is_none() => return Ok(service),
                    // The transport learns from the list which arguments it must copy into headers.
                    Ok(service) => return service.list_all_tools().await.map(|_| service).map_err(failed),
                    Err(error) => {
                        let has_answered =
                            definition.url.is_some() || matches!(error, ClientInitializeError::JsonRpcError(_));
                        first_error.get_or_insert_with(|| explain(&error));
                        if !has_answered {
                            break;
                        }
                    }
                }
            }
            Err(first_error.unwrap_or_else(|| failed("it speaks no known revision")))
        };
        let started =
            tokio::time::timeout(START_TIMEOUT, start).await.unwrap_or_else(|_| Err(failed("it took too long")));
        if let Some(stderr) = stderr.as_ref().filter(|_| started.is_err()) {
            stderr.report_failure().await;
        }
        Ok(Connection { stderr, service: started? }.into())
    }

    fn over_http(
        &self,
        url: &str,
        settings: &[(String, String)],
    ) -> Result<StreamableHttpClientTransport<McpClient>, Fault> {
        let headers = http::header_map(settings.into())?;
        // A lost session is ours to mend, since only we know whether the request may be sent again.
        let config = StreamableHttpClientTransportConfig::with_uri(url)
            .custom_headers(headers.iter().map(|(name, value)| (name.clone(), value.clone())).collect())
            .max_concurrent_requests(1024)
            .reinit_on_expired_session(false);
        Ok(StreamableHttpClientTransport::with_client(McpClient(self.http.clone()), config))
    }

    /// Later calls get a new connection. Calls under way keep this one until they end.
    pub fn replace(&self, server: Server) {
        self.entries().retain(|_, entry| entry.server.get().is_none_or(|held| !Arc::ptr_eq(held, &server)));
        tokio::spawn(async move {
            if let Some(stderr) = &server.stderr {
                stderr.report_failure().await;
            }
            tokio::time::sleep(FAREWELL).await;
        });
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
        futures::future::join_all(servers.map(Connection::close)).await;
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<String, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn spawn(
    definition: &McpServer,
    tenant: &Tenant,
    env: &[(String, String)],
    secrets: &Secrets,
) -> Result<(TokioChildProcess, Option<Arc<Stderr>>), Fault> {
    let mut words = definition.command.iter().map(|word| word.replace("{tenant}", tenant));
    let program = words.next().unwrap_or_default();
    let mut command = tokio::process::Command::new(&program);
    let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
    command.args(words).env_clear().envs(inherited).envs(env.iter().cloned());
    let child = TokioChildProcess::builder(command).stderr(Stdio::piped()).max_line_length(MAX_MESSAGE_BYTES).spawn();
    let (child, pipe) =
        child.map_err(|error| Fault::permanent("mcp_command", format!("cannot run `{program}`: {error}")))?;
    Ok((child, pipe.map(|pipe| Stderr::watch(program, pipe, secrets.clone()))))
}

/// The library's own message names its transport by its Rust type.
fn explain(error: &ClientInitializeError) -> Fault {
    match error {
        ClientInitializeError::TransportError { error, .. } => match Unanswered::inside(&*error.error) {
            Some(why @ Unanswered::Unauthorized { status }) => failed(why).with_status(status),
            Some(why) => failed(why),
            None => failed(&error.error),
        },
        other => failed(other),
    }
}

fn failed(error: impl std::fmt::Display) -> Fault {
    Fault::not_sent("unreachable", format!("the MCP server did not start: {error}"))
}
