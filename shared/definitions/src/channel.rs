//! A place where people are told that something waits for them: a Slack channel, or mailboxes.

use leasehold_base::{id::Tenant, time::Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{secret::Secret, web_url::WebUrl};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Channel {
    /// It hears only of this tenant's work.
    pub tenant: Option<Tenant>,
    pub slack: Option<Slack>,
    pub mail: Option<Mail>,
    /// Kinds of review, or `schedule.failed`, that it is told of whichever tool or agent they are about.
    #[serde(default)]
    pub events: Vec<String>,
}

pub const SCHEDULE_FAILED: &str = "schedule.failed";

/// What `events` may hold.
pub const ALERTS: [&str; 9] = [
    "approval",
    "plan",
    "question",
    "unknown_outcome",
    "limit",
    "dead_letter",
    "handoff",
    "compensation",
    SCHEDULE_FAILED,
];

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Slack {
    /// A bot token with the scope `chat:write`.
    pub token: Secret,
    /// Without it, messages have no buttons.
    pub signing_secret: Option<Secret>,
    /// The channel's id.
    pub channel: String,
    /// `https://slack.com/api`, unless stated.
    pub base_url: Option<WebUrl>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mail {
    /// It holds a URL such as `smtps://user:password@host`.
    pub url: Secret,
    pub from: String,
    pub to: Vec<String>,
}

impl Channel {
    pub const TIMEOUT: Span = Span::secs(30);

    pub fn serves(&self, tenant: &Tenant) -> bool {
        self.tenant.as_ref().is_none_or(|only| only == tenant)
    }

    pub fn is_alerted_to(&self, alert: &str) -> bool {
        self.events.iter().any(|wanted| wanted == alert)
    }

    pub(crate) fn secrets(&self) -> Vec<&Secret> {
        let of_slack = self.slack.iter().flat_map(|slack| slack.signing_secret.iter().chain([&slack.token]));
        of_slack.chain(self.mail.iter().map(|mail| &mail.url)).collect()
    }
}
