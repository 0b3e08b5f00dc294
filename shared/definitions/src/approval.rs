//! A tool's `approval`: who must approve its calls, and who is told that one waits.

use leasehold_base::{
    id::{Name, Tag},
    json,
    time::Span,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{rule::Rule, template::Template};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalPolicy {
    pub permission: Option<Tag>,
    pub expires: Span,
    pub impact: Option<Template>,
    /// A standing approval, for R2 only.
    pub auto: Option<Rule>,
    /// The owner may decide from a chat page, with a thread's token.
    #[serde(skip_serializing_if = "json::is_default")]
    pub in_chat: bool,
    /// The first that matches a call says how many people must approve it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tiers: Vec<Tier>,
    /// Untrusted tools whose results leave standing approval in force.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore_untrusted: Vec<Name>,
    /// The channels that are told when a call waits for a person.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notify: Vec<Name>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub escalate: Vec<Escalation>,
}

impl Default for ApprovalPolicy {
    fn default() -> Self {
        let (permission, impact, auto, in_chat, tiers, ignore_untrusted, notify, escalate) = Default::default();
        Self { permission, expires: Span::days(1), impact, auto, in_chat, tiers, ignore_untrusted, notify, escalate }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tier {
    /// Every call matches, unless stated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<Rule>,
    /// How many different people. 0 is a standing approval.
    pub approvers: u8,
    /// In place of `approval.permission`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub permission: Option<Tag>,
}

impl Tier {
    pub const MAX_APPROVERS: u8 = 10;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Escalation {
    /// From when the review opened.
    pub after: Span,
    pub notify: Vec<Name>,
}

impl ApprovalPolicy {
    pub fn channels(&self) -> impl Iterator<Item = &Name> {
        self.notify.iter().chain(self.escalate.iter().flat_map(|step| &step.notify))
    }

    pub fn permissions(&self) -> impl Iterator<Item = &Tag> {
        self.permission.iter().chain(self.tiers.iter().flat_map(|tier| &tier.permission))
    }

    /// Whether some call may go out with no person's approval.
    pub fn has_standing(&self) -> bool {
        self.auto.is_some() || self.tiers.iter().any(|tier| tier.approvers == 0)
    }

    pub(crate) fn key_after_format_1(&self) -> Option<&'static str> {
        let keys = [
            ("approval.in_chat", self.in_chat),
            ("approval.tiers", !self.tiers.is_empty()),
            ("approval.ignore_untrusted", !self.ignore_untrusted.is_empty()),
            ("approval.notify", !self.notify.is_empty()),
            ("approval.escalate", !self.escalate.is_empty()),
        ];
        keys.into_iter().find_map(|(key, is_set)| is_set.then_some(key))
    }
}
