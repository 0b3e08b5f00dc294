//! Keeps the end of what a server writes to stderr, for the log if that server fails.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use leasehold_outbound::secrets::Secrets;
use tokio::{io::AsyncReadExt, process::ChildStderr};
use tokio_util::sync::CancellationToken;

const LOGGED_BYTES: usize = 4 << 10;
/// More is kept than is logged, so that a secret which straddles the cut is still recognised.
const KEPT_BYTES: usize = 4 * LOGGED_BYTES;
/// How long the last words of a dying server may take to arrive.
const FLUSH_TIMEOUT: Duration = Duration::from_millis(300);

pub(crate) struct Stderr {
    program: String,
    secrets: Secrets,
    tail: Mutex<Vec<u8>>,
    closed: CancellationToken,
}

impl Stderr {
    /// If the server ends while the handle is still held, that is a failure too.
    pub fn watch(program: String, mut pipe: ChildStderr, secrets: Secrets) -> Arc<Self> {
        let stderr = Arc::new(Self { program, secrets, tail: Mutex::default(), closed: CancellationToken::new() });
        let watched = Arc::downgrade(&stderr);
        tokio::spawn(async move {
            let mut chunk = vec![0; LOGGED_BYTES];
            while let Ok(count @ 1..) = pipe.read(&mut chunk).await {
                watched.upgrade().inspect(|stderr| stderr.keep(&chunk[..count]));
            }
            if let Some(stderr) = watched.upgrade() {
                stderr.log();
                stderr.closed.cancel();
            }
        });
        stderr
    }

    pub async fn report_failure(&self) {
        let _ = tokio::time::timeout(FLUSH_TIMEOUT, self.closed.cancelled()).await;
        self.log();
    }

    fn keep(&self, more: &[u8]) {
        let mut tail = self.tail.lock().unwrap_or_else(PoisonError::into_inner);
        tail.extend_from_slice(more);
        let excess = tail.len().saturating_sub(KEPT_BYTES);
        tail.drain(..excess);
    }

    fn log(&self) {
        let tail = std::mem::take(&mut *self.tail.lock().unwrap_or_else(PoisonError::into_inner));
        let mut text = String::from_utf8_lossy(&tail).into_owned();
        self.secrets.redact(&mut text);
        let said = text[text.ceil_char_boundary(text.len().saturating_sub(LOGGED_BYTES))..].trim();
        if !said.is_empty() {
            tracing::warn!(program = self.program, stderr = said, "an MCP server failed");
        }
    }
}
