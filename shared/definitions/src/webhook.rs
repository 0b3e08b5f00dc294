//! A receiver of lifecycle events.

use std::num::NonZeroU32;

use leasehold_base::{id::Tenant, time::Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wildmatch::WildMatch;

use crate::{
    pacing::Retry,
    secret::{Secret, Settings},
    template::Template,
    web_url::WebUrl,
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: WebhookUrl,
    /// JSON to send in place of the CloudEvent, which its rules read as `event`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Template>,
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

/// Many chat services put the credential into the URL, which is then a secret.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, try_from = "Value")]
#[schemars(!try_from, inline)]
pub enum WebhookUrl {
    Plain(WebUrl),
    Secret(Secret),
}

impl TryFrom<Value> for WebhookUrl {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::String(text) => text.try_into().map(Self::Plain),
            Value::Null => Err(leasehold_base::json::IS_EMPTY.into()),
            other => other.try_into().map(Self::Secret),
        }
    }
}

fn everything() -> Vec<String> {
    vec!["*".into()]
}

fn default_timeout() -> Span {
    Span::secs(15)
}

/// About two hours in all, so that a receiver's deployment or short outage needs no person.
pub(crate) fn default_retry() -> Retry {
    Retry { max_attempts: NonZeroU32::new(12), max_elapsed: None, initial: Span::secs(5), max: Span::secs(3600) }
}

impl Webhook {
    pub(crate) fn secret_url(&self) -> Option<&Secret> {
        if let WebhookUrl::Secret(secret) = &self.url { Some(secret) } else { None }
    }

    pub(crate) fn key_after_format_1(&self) -> Option<&'static str> {
        let key = self.body.as_ref().map(|_| "body").or(self.secret_url().map(|_| "url"));
        key.or(self.retry.key_after_format_1())
    }

    pub fn wants(&self, kind: &str, tenant: &Tenant) -> bool {
        self.tenant.as_ref().is_none_or(|only| only == tenant)
            && self.events.iter().any(|pattern| matches(pattern, kind))
    }
}

pub(super) fn matches(pattern: &str, kind: &str) -> bool {
    WildMatch::new(pattern).matches(kind)
}

/// The types of the events that leave the installation.
pub const EVENT_TYPES: [&str; 9] = [
    "task.succeeded",
    "task.failed",
    "task.refused",
    "task.cancelled",
    "review.opened",
    "review.closed",
    "schedule.failed",
    "spend_cap.approaching",
    "spend_cap.reached",
];
