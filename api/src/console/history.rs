//! What has been decided, by the visitor or by anyone.

use axum::extract::State;
use leasehold_base::time::Span;
use leasehold_engine::model::review::ReviewKind;
use leasehold_store::Paging;
use leasehold_wire::bulk::ReviewFilter;
use maud::html;

use super::{
    error_page::Shown,
    extract::Query,
    frame::{self, Section},
    outcome, parts, review_rows,
    visitor::Visitor,
};
use crate::{
    paging::PageQuery,
    state::{Api, Shared},
};

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Query(filter): Query<ReviewFilter>,
    Query(page): Query<PageQuery>,
) -> Shown {
    let by = &visitor.by.principal;
    let paging =
        page.paging(|cursor| cursor.split_once(' ').and_then(|(at, id)| at.parse().ok().zip(id.parse().ok())))?;
    let page = page.page_of(api.store.closed_reviews(by, &filter, paging).await??, |(at, it)| {
        format!("{} {}", at.to_rfc3339(), it.id)
    });
    let is_own = filter.decided_by.as_ref() == Some(&by.user);
    let by_whom = |user| review_rows::query(&ReviewFilter { decided_by: user, ..filter.clone() });
    let content = html! {
        p.crumbs { a href="/console" { "Inbox" } " / History" }
        header.title { h1 { "What was decided" } }
        nav.tabs aria-label="By whom" {
            a href={ "/console/history" (by_whom(None)) } aria-current=[filter.decided_by.is_none().then_some("page")] { "By anyone" }
            a href={ "/console/history" (by_whom(Some(by.user.clone()))) } aria-current=[is_own.then_some("page")] { "By me" }
        }
        form.filters {
            (parts::select("Kind", "kind", ReviewKind::ALL.iter().map(|kind| kind.as_str()), filter.kind.map(ReviewKind::as_str)))
            (parts::agents(&visitor, filter.agent.as_deref()))
            label { "Decided by" input name="decided_by" value=[filter.decided_by.as_deref()]; }
            @if by.is_operator() { label { "Tenant" input name="tenant" value=[filter.tenant.as_deref()] placeholder=(by.tenant); } }
            button { "Filter" }
        }
        @if page.items.is_empty() { (parts::empty("Nothing here has been decided", html! { "Reviews appear here once they have closed." })) }
        @else { ul.rows.card aria-label="Closed reviews, the latest first" { @for (_, review) in &page.items { li { (review_rows::row(&visitor, review, "")) } } } }
        @if let Some(cursor) = &page.next_cursor { p.more { a.button href=(review_rows::with_cursor("/console/history", &filter, cursor)) { "Next page" } } }
    };
    Ok(frame::page(&visitor, Section::Inbox, "History", content))
}

/// What has come of the visitor's last few decisions, so that they can go on to the next without waiting to see.
pub(super) async fn latest(api: &Api, visitor: &Visitor) -> Shown {
    const LOOKED_AT: usize = 50;
    let (by, now, mut rows) = (&visitor.by.principal, visitor.by.now, Vec::new());
    // A search for their own would read the whole history of someone who has decided nothing.
    let closed =
        api.store.closed_reviews(by, &ReviewFilter::default(), Paging { limit: LOOKED_AT, after: None }).await??;
    let own = closed
        .items
        .iter()
        .filter(|(at, it)| now < *at + Span::secs(900) && it.deciders().any(|user| *user == by.user));
    for (_, review) in own.take(3).collect::<Vec<_>>() {
        rows.extend(outcome::of(api, visitor, review).await?.map(|outcome| (review, outcome)));
    }
    Ok(html! {
        div #latest data-live {
            @if !rows.is_empty() {
                section.card aria-label="Your latest decisions" {
                    h2 { "Your latest decisions" }
                    @for (review, outcome) in rows {
                        p.notice.(outcome.tone) { a href={ "/console/reviews/" (review.id) } { (review_rows::gist(review, 100)) } br; (outcome.words) }
                    }
                }
            }
        }
    })
}
