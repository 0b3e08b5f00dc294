//! What a channel is told, before it is put into Slack's blocks or a mail.

use leasehold_base::{json, payload::Payload, text::spelled_out};
use leasehold_engine::model::review::{Review, ReviewKind, ReviewStatus};
use serde_json::Value;

pub struct Notice {
    /// Only our own words and the names of definitions, so it is safe in a header and a notification.
    pub title: String,
    /// Each on one line. They may quote a model, a tool or a user.
    pub facts: Vec<String>,
    /// As JSON that shows every character.
    pub arguments: Option<String>,
    pub url: Option<String>,
    /// How the review stands.
    pub standing: Option<String>,
}

impl Notice {
    pub fn of_review(review: &Review, is_reminder: bool) -> Self {
        let (call, agent) = (review.call.as_ref(), &review.agent);
        let about = call.map_or_else(|| format!("a task of {agent}"), |call| format!("{} by {agent}", call.tool));
        let title = match review.kind {
            ReviewKind::Approval => format!("Approval needed: {about}"),
            ReviewKind::UnknownOutcome => format!("Unknown outcome: {about}"),
            ReviewKind::DeadLetter if review.subject.delivery.is_some() => "Dead letter: an undelivered event".into(),
            ReviewKind::DeadLetter => format!("Dead letter: {about}"),
            kind => format!("A {kind} review waits: {about}"),
        };
        let facts = (call.and_then(|call| call.impact.as_ref()).map(|impact| format!("Impact: {impact}")).into_iter())
            .chain([format!("Why: {}", review.reason.message)])
            .chain([format!("For: {} of {}", review.owner, review.tenant)])
            .chain(call.and_then(|call| call.target.as_ref()).map(|target| format!("Target: {target}")))
            .chain(call.and_then(|call| call.revised_by.as_ref()).map(|by| format!("Revised by: {by}")))
            .chain(review.untrusted_in_words().map(|words| format!("Caution: {words}")))
            .chain(review.subject.unconfirmed.first().map(|_| "Caution: earlier writes may have happened".into()))
            .chain(review.subject.allowances.iter().map(|draw| format!("Allowance {}", draw.in_words())));
        Self {
            title: if is_reminder { format!("Still open. {title}") } else { title },
            facts: facts.map(|fact| quoted(&fact)).collect(),
            arguments: call.map(|call| exact(&call.arguments)),
            url: review.url.clone(),
            standing: standing(review),
        }
    }

    pub fn of_failed_schedule(event: &Value, public_url: Option<&str>) -> Self {
        let name = event["subject"].as_str().and_then(|subject| subject.strip_prefix("schedules/")).unwrap_or_default();
        let why = format!("Why: {}", json::text(&event["data"]["reason"]["message"]));
        let page = event["data"]["id"].as_str().map_or("definitions".into(), |task| format!("tasks/{task}"));
        Self {
            title: format!("The schedule {name} failed"),
            facts: vec![quoted(&why), format!("For: {}", json::text(&event["tenant"]))],
            arguments: None,
            url: public_url.map(|base| format!("{}/console/{page}", base.trim_end_matches('/'))),
            standing: None,
        }
    }

    pub fn as_mail(&self) -> String {
        const MAX_ARGUMENT_BYTES: usize = 64 << 10;
        let arguments = self.arguments.iter().map(|arguments| match arguments.len() {
            ..=MAX_ARGUMENT_BYTES => format!("Arguments:\n{arguments}"),
            _ => TOO_LONG.into(),
        });
        let quoted = [self.facts.join("\n")].into_iter().chain(arguments);
        let link = self.url.iter().map(|url| format!("Open it in Leasehold:\n{url}"));
        self.standing.iter().cloned().chain(quoted).chain(link).collect::<Vec<_>>().join("\n\n") + "\n"
    }
}

pub(crate) const TOO_LONG: &str = "The arguments are too long to show here. Open the review to see them and decide.";

fn standing(review: &Review) -> Option<String> {
    let voters: Vec<_> = review.votes.iter().map(|vote| &*vote.user).collect();
    Some(match (review.status, review.decision.zip(review.decided_by.as_ref())) {
        (ReviewStatus::Open, _) => format!("It has {}.", review.votes_in_words()?),
        (_, Some((decision, _))) if review.lets_through(decision) => format!("Approved by {}.", voters.join(" and ")),
        (_, Some((decision, by))) => format!("Closed: {by} decided \"{}\".", decision.as_str().replace('_', " ")),
        (ReviewStatus::Expired, None) => "Closed: it expired before anyone decided.".into(),
        (_, None) => "Closed: it was withdrawn.".into(),
    })
}

fn exact(arguments: &Payload) -> String {
    format!("{:#}", arguments.parse()).lines().map(quoted).collect::<Vec<_>>().join("\n")
}

/// Slack and mail programs turn whatever looks like a URL into a link, so that is escaped as JSON allows.
fn quoted(line: &str) -> String {
    spelled_out(line).replace("://", r":\/\/").replace("www.", r"www\u002e")
}
