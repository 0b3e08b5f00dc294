//! Spreads requests over as many pools of connections as it takes for none to wait for an HTTP/2 stream.
//!
//! A pool keeps one HTTP/2 connection to a server, however many requests there are. Those beyond the connection's
//! streams would wait for others to end, and if the server closed it meanwhile, nothing would say whether they had left.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use rustls_platform_verifier::ConfigVerifierExt;

/// RFC 9113 recommends that a server allow at least 100 streams. The rest is room for those that are being closed.
const REQUESTS_PER_POOL: usize = 80;
/// Shorter than any common server keeps an idle connection. One that the server closes just as a write is sent on it
/// would leave that write's outcome unknown.
const IDLE_CONNECTION: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// A request counts against its pool for as long as this is kept.
pub(crate) type Permit = Arc<reqwest::Client>;

pub(crate) struct Pools {
    /// Shared, since reading the system's certificates is slow.
    tls: rustls::ClientConfig,
    all: Mutex<Vec<Permit>>,
}

impl Pools {
    pub fn new() -> Result<Self, rustls::Error> {
        let mut tls = rustls::ClientConfig::with_platform_verifier()?;
        tls.alpn_protocols = vec!["h2".into(), "http/1.1".into()];
        Ok(Self { tls, all: Mutex::default() })
    }

    pub fn build(&self) -> reqwest::Result<reqwest::Client> {
        reqwest::Client::builder()
            .tls_backend_preconfigured(self.tls.clone())
            .user_agent(concat!("leasehold/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            // The client's own retries are only of requests that HTTP/2 guarantees were not processed.
            .pool_idle_timeout(IDLE_CONNECTION)
            .connect_timeout(CONNECT_TIMEOUT)
            .build()
    }

    /// The first pool that has room.
    pub fn acquire(&self) -> reqwest::Result<Permit> {
        let mut all = self.all.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pool) = all.iter().find(|pool| Arc::strong_count(pool) <= REQUESTS_PER_POOL) {
            return Ok(pool.clone());
        }
        let pool = Arc::new(self.build()?);
        all.push(pool.clone());
        Ok(pool)
    }
}
