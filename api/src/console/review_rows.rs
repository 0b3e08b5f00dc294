//! Reviews as rows of lists, and the filter that a reviewer carries from page to page.

use leasehold_base::{json, time::Span};
use leasehold_engine::model::review::{Review, ReviewKind, ReviewStatus};
use leasehold_wire::bulk::ReviewFilter;
use maud::{Markup, html};

use super::{outcome, parts, visitor::Visitor};

/// The parts of the filter that are set, as a query with its `?`, or else nothing.
pub(super) fn query(filter: &ReviewFilter) -> String {
    let fields = json::to_value(&ReviewFilter { status: None, ..filter.clone() });
    parts::link("", &parts::parameters(&fields))
}

pub(super) fn with_cursor(path: &str, filter: &ReviewFilter, cursor: &str) -> String {
    let (query, cursor) = (query(filter), parts::link("", &[("cursor", Some(cursor))]));
    if query.is_empty() { format!("{path}{cursor}") } else { format!("{path}{query}&{}", &cursor[1..]) }
}

/// What a review is about. An impact holds arguments and a question is the agent's, so neither is restyled.
pub(super) fn gist(review: &Review, max_bytes: usize) -> Markup {
    let is_about_call = matches!(review.kind, ReviewKind::Approval | ReviewKind::UnknownOutcome | ReviewKind::Handoff);
    let impact = review.call.as_ref().and_then(|call| call.impact.as_ref()).filter(|_| is_about_call);
    match review.subject.question.as_ref().or(impact) {
        Some(quoted) => parts::text(&json::cut(quoted, max_bytes)),
        None => parts::sentence(&json::cut(&review.reason.message, max_bytes)),
    }
}

pub(super) fn row(visitor: &Visitor, review: &Review, query: &str) -> Markup {
    let (by, now) = (&visitor.by.principal, visitor.by.now);
    html! {
        a.row href={ "/console/reviews/" (review.id) (query) } {
            span.lead { (parts::kind(review.kind)) }
            span.main {
                strong { (gist(review, 200)) }
                span.meta {
                    (review.agent) " · for " (review.owner)
                    @if by.is_operator() { " of " (review.tenant) }
                    @if let Some(call) = &review.call { " · " (parts::text(&call.tool)) " (" (call.risk) ")" }
                    @if let Some(votes) = review.votes_in_words() { " · " (votes) }
                }
                @if let Some((decision, by)) = review.decision.zip(review.decided_by.as_ref()) {
                    span.meta {
                        (by) " " (outcome::verb(decision))
                        @if let Some(answer) = &review.subject.answer { ": " (parts::text(&json::cut(&json::text(answer), 200))) }
                        @if let Some(note) = &review.note { ". Note: " (parts::text(&json::cut(note, 200))) }
                    }
                }
            }
            span.side {
                (parts::ago(review.closed_at.unwrap_or(review.opened_at), now))
                @match review.status {
                    ReviewStatus::Open => {
                        @if review.is_for(by, &visitor.by.catalog) { span.yours { "you can decide" } } @else { span.meta { "for someone else" } }
                        @if let Some(at) = review.expires_at { span.meta.urgent[at < now + Span::secs(3600)] { "expires " (parts::from_now(at, now)) } }
                    }
                    ReviewStatus::Decided => {}
                    ReviewStatus::Expired => span.meta { "expired" },
                    ReviewStatus::Cancelled => span.meta { "withdrawn" },
                }
            }
        }
    }
}
