//! A receiver of lifecycle events.

use std::num::NonZeroU32;

use leasehold_base::{id::Tenant, time::Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::{
    http::WebUrl,
    pacing::Retry,
    secret::{Secret, Settings},
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: WebUrl,
    /// Types of event, in which `*` stands for any text. All of them, unless stated.
    #[serde(default = "everything")]
    pub events: Vec<String>,
    /// Only this tenant's events.
    pub tenant: Option<Tenant>,
    #[serde(default)]
    pub headers: Settings,
    pub signing_secret: Option<Secret>,
    #[serde(default = "default_timeout")]
    pub timeout: Span,
    #[serde(default = "default_retry")]
    pub retry: Retry,
}

fn everything() -> Vec<String> {
    vec!["*".into()]
}

fn default_timeout() -> Span {
    Span::secs(15)
}

/// About two hours in all, so that a receiver's deployment or short outage needs no person.
fn default_retry() -> Retry {
    Retry { max_attempts: NonZeroU32::new(12), max_elapsed: None, initial: Span::secs(5), max: Span::secs(3600) }
}

impl Webhook {
    pub fn wants(&self, kind: &str, tenant: &Tenant) -> bool {
        self.tenant.as_ref().is_none_or(|only| only == tenant)
            && self.events.iter().any(|pattern| matches(pattern, kind))
    }
}

pub(super) fn matches(pattern: &str, kind: &str) -> bool {
    WildMatch::new(pattern).matches(kind)
}

/// The types of the events that leave the installation.
pub const EVENT_TYPES: [&str; 7] = [
    "task.succeeded",
    "task.failed",
    "task.refused",
    "task.cancelled",
    "review.opened",
    "review.closed",
    "schedule.failed",
];
