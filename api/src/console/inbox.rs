//! What needs a person now.

use axum::extract::State;
use leasehold_base::{
    json,
    text::{counted, number},
    time::{Span, Time},
};
use leasehold_definitions::definition::Kind;
use leasehold_engine::model::review::{DecisionKind, Review, ReviewKind, ReviewStatus};
use leasehold_wire::{
    bulk::{BulkDecision, ReviewFilter},
    stats::ReviewGroup,
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    decision,
    error_page::Shown,
    extract::Query,
    frame::{self, Section},
    parts::{self, link},
    visitor::Visitor,
};
use crate::{paging::PageQuery, routes::reviews, state::Shared};

/// What the visitor has just done.
#[derive(Deserialize)]
pub(super) struct Done {
    decided: Option<DecisionKind>,
    retried: Option<u64>,
}

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Query(filter): Query<ReviewFilter>,
    Query(paging): Query<PageQuery>,
    Query(done): Query<Done>,
) -> Shown {
    let (by, filter) = (&visitor.by, ReviewFilter { status: Some(ReviewStatus::Open), ..filter });
    let page = reviews::page(&api, by, &filter, &paging).await?;
    let groups = api.store.review_groups(&by.principal.listing(filter.tenant.as_ref())?, &filter).await?;
    let count = |kind: Option<ReviewKind>| {
        groups.iter().filter(|group| kind.is_none_or(|kind| kind == group.kind)).map(|group| group.count).sum::<i64>()
    };
    let narrowed = [
        ("agent", filter.agent.as_deref()),
        ("reason", filter.reason.as_deref()),
        ("tenant", filter.tenant.as_deref()),
    ];
    let with_kind = |kind: Option<ReviewKind>| [&narrowed[..], &[("kind", kind.map(ReviewKind::as_str))]].concat();
    let is_filtered = with_kind(filter.kind).iter().any(|(_, value)| value.is_some());
    let causes: Vec<_> = groups
        .iter()
        .filter(|group| group.kind == ReviewKind::DeadLetter && filter.kind.is_none_or(|kind| kind == group.kind))
        .collect();
    let mut reasons: Vec<_> =
        groups.iter().map(|group| group.reason.as_str()).chain(filter.reason.as_deref()).collect();
    reasons.sort_unstable();
    reasons.dedup();

    let content = html! {
        header.title {
            h1 { "What needs a person now" }
            p.hint.keys { kbd { "j" } kbd { "k" } " move " kbd { "Enter" } " open " kbd { "/" } " filter" }
        }
        @if let Some(decision_kind) = done.decided { p.notice.good role="status" { (decision::confirmation(decision_kind)) } }
        @if let Some(count) = done.retried { p.notice.good role="status" { (counted(count, "dead letter")) " will be tried again." } }
        nav #kinds .tabs data-live aria-label="Kinds of review" {
            @for kind in [None].into_iter().chain(ReviewKind::ALL.iter().copied().map(Some)) {
                a.zero[count(kind) == 0] href=(link("/console", &with_kind(kind))) aria-current=[(kind == filter.kind).then_some("page")] {
                    (kind.map_or("All", plural)) " " span.count { (number(count(kind))) }
                }
            }
        }
        form.filters {
            @if let Some(kind) = filter.kind { input type="hidden" name="kind" value=(kind); }
            (parts::select("Agent", "agent", by.catalog.names(Kind::Agent).map(|name| &**name), filter.agent.as_deref()))
            (parts::select("Cause", "reason", reasons, filter.reason.as_deref()))
            @if by.principal.is_operator() { label { "Tenant" input name="tenant" value=[filter.tenant.as_deref()] placeholder="All"; } }
            button { "Filter" }
        }
        div #queue data-live {
            @if !causes.is_empty() { (dead_letters(&visitor, &causes, &filter)) }
            @if page.items.is_empty() && is_filtered {
                (parts::empty("Nothing matches", html! { a href="/console" { "Show everything that is open" } }))
            } @else if page.items.is_empty() {
                (parts::empty("Nothing needs you right now", html! { "Approvals, questions and stuck tasks appear here as they come up." }))
            } @else {
                ul.rows.card aria-label="Open reviews, oldest first" { @for review in &page.items { li { (row(review, by.now, by.principal.is_operator())) } } }
                (parts::next_page("/console", &with_kind(filter.kind), page.next_cursor.as_deref()))
            }
        }
    };
    Ok(frame::page(&visitor, Section::Inbox, "Inbox", content))
}

fn plural(kind: ReviewKind) -> &'static str {
    match kind {
        ReviewKind::Approval => "Approvals",
        ReviewKind::Plan => "Plans",
        ReviewKind::Question => "Questions",
        ReviewKind::UnknownOutcome => "Unknown outcomes",
        ReviewKind::Limit => "Limits",
        ReviewKind::DeadLetter => "Dead letters",
        ReviewKind::Handoff => "Handoffs",
        ReviewKind::Compensation => "Compensations",
    }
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

pub(super) fn row(review: &Review, now: Time, shows_tenant: bool) -> Markup {
    html! {
        a.row href={ "/console/reviews/" (review.id) } {
            span.lead { (parts::kind(review.kind)) }
            span.main {
                strong { (gist(review, 200)) }
                span.meta {
                    (review.agent) " · for " (review.owner)
                    @if shows_tenant { " of " (review.tenant) }
                    @if let Some(call) = &review.call { " · " (parts::text(&call.tool)) " (" (call.risk) ")" }
                }
            }
            span.side {
                (parts::ago(review.opened_at, now))
                @if let Some(at) = review.expires_at { span.meta.urgent[at < now + Span::secs(3600)] { "expires " (parts::from_now(at, now)) } }
            }
        }
    }
}

fn dead_letters(visitor: &Visitor, causes: &[&ReviewGroup], filter: &ReviewFilter) -> Markup {
    const MAX_CAUSES: usize = 10;
    let may_retry = BulkDecision::new(
        ReviewFilter { kind: Some(ReviewKind::DeadLetter), tenant: filter.tenant.clone(), ..ReviewFilter::default() },
        DecisionKind::Retry,
    )
    .scope(&visitor.by.principal)
    .is_ok();
    html! {
        section.card {
            h2 { "Dead letters, by cause" }
            table.stacks {
                thead { tr { th { "Cause" } th { "Agent" } th { "Count" } th { "Oldest" } th { span.unseen-label { "Action" } } } }
                tbody {
                    @for group in causes.iter().take(MAX_CAUSES) {
                        @let which = [("kind", Some("dead_letter")), ("reason", Some(&*group.reason)), ("agent", Some(&*group.agent)), ("tenant", filter.tenant.as_deref())];
                        tr {
                            th scope="row" { a href=(link("/console", &which)) { (parts::capitalized(&group.reason.replace('_', " "))) } }
                            td data-label="Agent" { (group.agent) }
                            td data-label="Count" { (number(group.count)) }
                            td data-label="Oldest" { (parts::ago(group.oldest, visitor.by.now)) }
                            td.action { @if may_retry { a.button href=(link("/console/retry", &which)) { "Retry all…" } } }
                        }
                    }
                }
            }
            @if causes.len() > MAX_CAUSES { p.hint { "And " (counted(causes.len() - MAX_CAUSES, "smaller group")) "." } }
        }
    }
}
