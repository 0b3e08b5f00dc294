//! Reviews as the terminal shows them.

use leasehold_base::json;
use leasehold_engine::model::review::Review;
use leasehold_wire::page::Page;

use super::note_more;
use crate::output::{self, excerpt, or_blank};

pub fn show_list(page: &Page<Review>) {
    let row = |review: &Review| {
        let about = review.call.as_ref().and_then(|call| call.impact.as_deref()).unwrap_or(&review.reason.message);
        [
            review.id.to_string(),
            review.kind.to_string(),
            review.agent.to_string(),
            review.owner.to_string(),
            output::age(review.opened_at),
            excerpt(&about.into(), 80),
        ]
    };
    output::table(["ID", "KIND", "AGENT", "OWNER", "AGE", "ABOUT"], page.items.iter().map(row), "No review matches.");
    note_more(page);
}

/// Nothing that a decision rests on is cut short.
pub fn show(review: &Review) {
    let (call, subject) = (review.call.as_ref(), &review.subject);
    let sent = subject.sent.as_ref();
    let unconfirmed =
        subject.unconfirmed.iter().map(|it| format!("{} {} in the task {}", it.tool, it.arguments, it.task_id));
    let decisions: Vec<_> = review.decisions.iter().map(|decision_kind| decision_kind.as_str()).collect();
    output::fields([
        ("id", review.id.to_string()),
        ("kind", format!("{} ({})", review.kind, review.status)),
        (
            "task",
            format!(
                "{} of the agent {}, for {}",
                review.task_id.map_or("none".into(), |id| id.to_string()),
                review.agent,
                review.owner
            ),
        ),
        ("reason", format!("{} ({})", subject.question.as_ref().unwrap_or(&review.reason.message), review.reason.code)),
        ("destination", or_blank(subject.destination.as_ref())),
        ("call", or_blank(call.map(|call| format!("{} {}, revision {}", call.tool, call.risk, call.revision)))),
        ("target", or_blank(call.and_then(|call| call.target.as_ref()))),
        ("arguments", or_blank(call.map(|call| &call.arguments))),
        ("before", or_blank(subject.previous_arguments.as_ref())),
        ("revised by", or_blank(call.and_then(|call| call.revised_by.as_ref()))),
        ("impact", or_blank(call.and_then(|call| call.impact.as_ref()))),
        ("caution", or_blank(review.untrusted_in_words())),
        ("allowances", subject.allowances.iter().map(|draw| draw.in_words()).collect::<Vec<_>>().join("; ")),
        ("votes", or_blank(review.votes_in_words())),
        ("may have happened", unconfirmed.collect::<Vec<_>>().join("; ")),
        ("plan hash", or_blank(call.and_then(|call| call.plan_hash.as_ref()))),
        ("plan", or_blank(subject.plan.as_ref().map(json::encode))),
        ("schema", or_blank(subject.schema.as_ref())),
        (
            "sent",
            or_blank(
                sent.map(|sent| format!("{} under the key {}", output::time(sent.first_at), sent.idempotency_key)),
            ),
        ),
        ("then", or_blank(sent.and_then(|sent| Some(&sent.last_error.as_ref()?.message)))),
        ("lookup", or_blank(sent.and_then(|sent| sent.lookup.as_ref()))),
        ("budget", or_blank(subject.budget.as_ref().map(json::encode))),
        ("used", or_blank(subject.usage.as_ref().map(json::encode))),
        ("opened", output::time(review.opened_at)),
        ("expires", or_blank(review.expires_at.map(output::time))),
        ("decisions", decisions.join(", ")),
        (
            "decided",
            or_blank(
                review.decision.zip(review.decided_by.as_ref()).map(|(decision, by)| format!("{decision}, by {by}")),
            ),
        ),
        ("note", or_blank(review.note.as_ref())),
        ("url", or_blank(review.url.as_ref())),
    ]);
}
