//! What needs a person now.

use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use leasehold_base::text::{counted, number};
use leasehold_engine::model::review::{DecisionKind, ReviewKind, ReviewStatus};
use leasehold_wire::{
    bulk::{BulkDecision, ReviewFilter},
    stats::ReviewGroup,
};
use maud::{Markup, html};

use super::{
    error_page::{ErrorPage, Shown},
    extract::Query,
    frame::{self, Section},
    history, parts,
    review_rows::{self, query},
    visitor::Visitor,
};
use crate::{paging::PageQuery, routes::reviews, state::Shared};

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Query(filter): Query<ReviewFilter>,
    Query(paging): Query<PageQuery>,
) -> Shown<Response> {
    let (by, filter) = (&visitor.by, ReviewFilter { status: Some(ReviewStatus::Open), ..filter });
    if let Err(refusal) = by.principal.listing(None) {
        let advice = html! { "The console is for members, reviewers, auditors, admins and operators. Ask an admin for a role, or sign out and use another key." };
        let page = frame::page(
            &visitor,
            Section::Other,
            "No role",
            html! { h1.unseen-label data-locked-out { "No role" } (parts::empty("This user has no role that the console serves", advice)) },
        );
        return Ok(ErrorPage::from(refusal).showing(page));
    }
    let mut page = reviews::page(&api, by, &filter, &paging).await?;
    // Everything from this page on has been decided meanwhile.
    if page.items.is_empty() && page.next_cursor.is_none() && !paging.is_first() {
        page = reviews::page(&api, by, &filter, &PageQuery::default()).await?;
    }
    let groups = api.store.review_groups(&by.principal.listing(filter.tenant.as_ref())?, &filter).await?;
    let count = |kind: Option<ReviewKind>| {
        groups.iter().filter(|group| kind.is_none_or(|kind| kind == group.kind)).map(|group| group.count).sum::<i64>()
    };
    let mut reasons: Vec<_> =
        groups.iter().map(|group| group.reason.as_str()).chain(filter.reason.as_deref()).collect();
    reasons.sort_unstable();
    reasons.dedup();
    let (narrowed, latest) = (query(&filter), history::latest(&api, &visitor).await?);
    let kept = [
        ("kind", filter.kind.map(|it| it.to_string())),
        ("destination", filter.destination.clone()),
        ("task_id", filter.task_id.map(|it| it.to_string())),
    ];
    let content = html! {
        header.title {
            h1 { "What needs a person now" }
            p.hint.keys { kbd { "j" } kbd { "k" } " move " kbd { "Enter" } " open " kbd { "/" } " search" }
            a.button href="/console/history" { "History" }
        }
        nav #kinds .tabs data-live aria-label="Kinds of review" {
            @for kind in [None].into_iter().chain(ReviewKind::ALL.iter().copied().map(Some)) {
                a.zero[count(kind) == 0] href={ "/console" (query(&ReviewFilter { kind, destination: None, ..filter.clone() })) } aria-current=[(kind == filter.kind).then_some("page")] {
                    (kind.map_or("All", plural)) @if filter.waits_for.is_none() { " " span.count { (number(count(kind))) } }
                }
            }
        }
        form.filters {
            @for (name, value) in kept { @if let Some(value) = value { input type="hidden" name=(name) value=(value); } }
            (parts::agents(&visitor, filter.agent.as_deref()))
            (parts::select("Cause", "reason", reasons, filter.reason.as_deref()))
            @if by.principal.is_operator() { label { "Tenant" input name="tenant" value=[filter.tenant.as_deref()] placeholder="All"; } }
            label.check { input type="checkbox" name="for" value="me" checked[filter.waits_for.is_some()]; "For me" }
            button { "Filter" }
        }
        div #queue data-live {
            div { @if filter.kind.is_none_or(|kind| kind == ReviewKind::DeadLetter) { (dead_letters(&visitor, &groups, &filter)) } }
            @if !page.items.is_empty() {
                ul.rows.card aria-label="Open reviews, oldest first" { @for review in &page.items { li { (review_rows::row(&visitor, review, &narrowed)) } } }
            } @else if page.next_cursor.is_some() {
                (parts::empty("None of these is for you", html! { "There are thousands more to look through." }))
            } @else if narrowed.is_empty() {
                (parts::empty("Nothing needs you right now", html! { "Approvals, questions and stuck tasks appear here as they come up." }))
            } @else {
                (parts::empty("Nothing matches", html! { a href="/console" { "Show everything that is open" } }))
            }
            @if let Some(cursor) = &page.next_cursor { p.more { a.button href=(review_rows::with_cursor("/console", &filter, cursor)) { "Next page" } } }
        }
        (latest)
    };
    Ok(frame::page(&visitor, Section::Inbox, "Inbox", content).into_response())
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

/// By destination and error, whatever the agent. Those that name no destination go by their agent.
fn causes(groups: &[ReviewGroup]) -> Vec<(ReviewGroup, Vec<&str>)> {
    let mut causes: Vec<(ReviewGroup, Vec<&str>)> = Vec::new();
    for group in groups.iter().filter(|group| group.kind == ReviewKind::DeadLetter) {
        let is_same = |known: &ReviewGroup| {
            group.destination.is_some() && (&known.destination, &known.reason) == (&group.destination, &group.reason)
        };
        match causes.iter_mut().find(|(known, _)| is_same(known)) {
            Some((known, agents)) => {
                (known.count, known.oldest) = (known.count + group.count, known.oldest.min(group.oldest));
                agents.push(&group.agent);
            }
            None => causes.push((group.clone(), vec![&group.agent])),
        }
    }
    causes.sort_by_key(|(group, _)| std::cmp::Reverse(group.count));
    causes
}

fn dead_letters(visitor: &Visitor, groups: &[ReviewGroup], filter: &ReviewFilter) -> Markup {
    const AT_FIRST: usize = 5;
    let (causes, kind) = (causes(groups), Some(ReviewKind::DeadLetter));
    let all = ReviewFilter { kind, waits_for: None, unknown: Default::default(), ..filter.clone() };
    let may_retry = BulkDecision::new(all.clone(), DecisionKind::Retry).scope(&visitor.by.principal).is_ok();
    let shown = if filter.kind == kind { causes.len() } else { AT_FIRST };
    html! {
        @if !causes.is_empty() {
            section.card {
                h2 { "Dead letters, by cause" }
                table.stacks {
                    thead { tr { @for name in ["Error", "Destination", "Agents", "Count", "Oldest"] { th { (name) } } th { span.unseen-label { "Action" } } } }
                    tbody {
                        @for (group, agents) in causes.iter().take(shown) {
                            @let agent = if group.destination.is_some() { all.agent.clone() } else { group.agent.parse().ok() };
                            @let which = query(&ReviewFilter { reason: group.reason.parse().ok(), destination: group.destination.clone(), agent, ..all.clone() });
                            tr {
                                th scope="row" { a href={ "/console" (which) } { (parts::capitalized(&group.reason.replace('_', " "))) } }
                                td data-label="Destination" { (parts::text(group.destination.as_deref().map_or("–", |it| it.trim_start_matches("origin ")))) }
                                td data-label="Agents" { (agents.join(", ")) }
                                td data-label="Count" { (number(group.count)) }
                                td data-label="Oldest" { (parts::ago(group.oldest, visitor.by.now)) }
                                td.action { @if may_retry { a.button href={ "/console/retry" (which) } { "Retry all…" } } }
                            }
                        }
                    }
                }
                @if causes.len() > shown { p.hint { a href={ "/console" (query(&all)) } { "And " (counted(causes.len() - shown, "smaller group")) } } }
            }
        }
    }
}
