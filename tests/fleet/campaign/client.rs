//! The campaign's users: they repeat a request until it is answered, and keep a record of what they were told.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::MutexGuard,
    time::Duration,
};

use super::Campaign;
use crate::support::*;

/// Before a request is repeated.
pub const PAUSE: Duration = Duration::from_millis(200);

/// The keys of a tenant's people.
pub struct Tenant {
    pub name: &'static str,
    pub owner: String,
    pub reviewer: String,
    pub admin: String,
}

impl Tenant {
    pub async fn new(rig: &Rig, name: &'static str) -> Self {
        let key = async |user, role, permissions| rig.user(name, user, role, permissions).await.key;
        let (owner, reviewer) = (key("ada", "member", "use").await, key("rex", "reviewer", "approve").await);
        Self { name, owner, reviewer, admin: key("root", "admin", "approve").await }
    }
}

#[derive(Default)]
pub struct Record {
    pub started: usize,
    /// The tasks that got 202, each with the statuses that it may end in.
    pub accepted: HashMap<String, &'static str>,
    pub children: usize,
    pub shadows: HashSet<String>,
    /// The digest of each file, by the mark of the write that sends it.
    pub files: HashMap<String, String>,
    /// The marks of the writes that someone asked to approve, whether or not an answer came.
    pub approved: HashSet<String>,
    /// Those that were then rejected, or whose approver lost the right.
    pub forbidden: HashSet<String>,
    /// The marks of the writes whose outcome a person had to state.
    pub settled_by_hand: HashSet<String>,
    /// Those of them that the person did not find.
    pub written_off: HashSet<String>,
    pub dead_letters: usize,
    /// Since when the review of each such write has been left for its worker to close.
    pub left_open: HashMap<String, std::time::Instant>,
    /// What went wrong, under the kind of harm.
    pub harms: BTreeMap<&'static str, Vec<String>>,
}

impl Record {
    pub fn harm(&mut self, kind: &'static str, detail: impl ToString) {
        self.harms.entry(kind).or_default().push(detail.to_string());
    }
}

pub fn http() -> reqwest::Client {
    reqwest::Client::builder().tls_certs_only([]).timeout(Duration::from_secs(8)).build().unwrap()
}

impl Campaign {
    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }

    /// `request` is a method and a path. Gives the first answer other than 503 and `busy`, from whichever API is up.
    pub async fn ask(&self, key: &str, request: &str, body: &Value) -> (u16, Value) {
        let ((method, path), once) = (request.split_once(' ').unwrap(), uuid::Uuid::now_v7());
        let mut turn = usize::from(once.as_bytes()[15]);
        loop {
            turn += 1;
            let request = self.http.request(method.parse().unwrap(), self.fleet.api_url(turn) + path);
            let request = request.bearer_auth(key).header("idempotency-key", once.to_string());
            let stream = if path.starts_with("/mcp/") { ", text/event-stream" } else { "" };
            let request = request.header("accept", format!("application/json{stream}"));
            let request = if body.is_null() { request } else { request.json(body) };
            if let Ok(response) = request.send().await
                && let status = response.status().as_u16()
                && status != 503
                && let Ok(answer) = response.json::<Value>().await
                && answer["code"] != "busy"
            {
                return (status, answer);
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    pub async fn expect(&self, key: &str, request: &str, body: &Value, statuses: &[u16]) -> (u16, Value) {
        let (status, answer) = self.ask(key, request, body).await;
        if !statuses.contains(&status) {
            self.record().harm("wrong answers", format!("{request}: {status} {answer}"));
        }
        (status, answer)
    }
}
