//! A notice as a Slack message, and what its buttons carry.

use leasehold_base::{
    id::{Name, ReviewId, Tenant},
    json,
};
use leasehold_engine::model::review::{DecisionKind, Review, ReviewKind, ReviewStatus};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::notice::{Notice, TOO_LONG};

/// Slack takes 3,000 characters in a section, and may count one of ours as two.
const SECTION_CHARS: usize = 1500;
/// For the facts and the arguments together. Slack refuses a message of over about 13,000 characters.
const MAX_SECTIONS: usize = 8;

/// The value of a button. It names the review exactly as the message showed it.
#[derive(Serialize, Deserialize)]
pub struct Button {
    pub channel: Name,
    pub tenant: Tenant,
    pub review: ReviewId,
    pub version: u32,
    pub plan_hash: String,
}

impl Button {
    pub const DECISIONS: [DecisionKind; 2] = [DecisionKind::Approve, DecisionKind::Reject];

    /// Only an open approval has any.
    pub fn of(review: &Review, channel: &Name) -> Option<Self> {
        let is_offered = (review.kind, review.status) == (ReviewKind::Approval, ReviewStatus::Open);
        let plan_hash = review.call.as_ref().filter(|_| is_offered)?.plan_hash.clone()?;
        let (channel, tenant) = (channel.clone(), review.tenant.clone());
        Some(Self { channel, tenant, review: review.id, version: review.version, plan_hash })
    }
}

/// Slack reads no mention or markup in such text.
fn plain(text: &str) -> Value {
    json!({"type": "plain_text", "text": text, "emoji": false})
}

fn sections(text: &str) -> Vec<Value> {
    let characters: Vec<_> = text.chars().collect();
    characters
        .chunks(SECTION_CHARS)
        .map(|part| json!({"type": "section", "text": plain(&String::from_iter(part))}))
        .collect()
}

/// The fields of `chat.postMessage` and `chat.update`, but for the channel. Nobody is offered a button to approve what
/// the message does not show in full.
pub fn message(notice: &Notice, button: Option<&Button>) -> Value {
    let facts = sections(&notice.facts.join("\n"));
    let arguments = notice.arguments.as_deref().map(sections).unwrap_or_default();
    let is_whole = facts.len() + arguments.len() <= MAX_SECTIONS;

    let mut blocks = vec![json!({"type": "header", "text": plain(&json::cut(&notice.title, 120))})];
    blocks.extend(facts.into_iter().take(MAX_SECTIONS - usize::from(!is_whole)));
    blocks.extend(if is_whole { arguments } else { sections(TOO_LONG) });
    blocks.extend(notice.standing.iter().flat_map(|standing| sections(standing)));
    if let Some(button) = button.filter(|_| is_whole) {
        let elements = Button::DECISIONS.into_iter().zip([("Approve", "primary"), ("Reject", "danger")]);
        let elements = elements.map(|(decision, (label, style))| {
            json!({"type": "button", "action_id": decision, "text": plain(label), "style": style, "value": json::encode(button)})
        });
        blocks.push(json!({"type": "actions", "elements": elements.collect::<Value>()}));
    }
    let link = |url| json!({"type": "mrkdwn", "text": format!("<{url}|Open it in Leasehold>"), "verbatim": true});
    blocks.extend(notice.url.iter().map(|url| json!({"type": "context", "elements": [link(url)]})));
    json!({"text": notice.title, "blocks": blocks, "unfurl_links": false, "unfurl_media": false})
}
