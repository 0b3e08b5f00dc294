//! What led to a review: the request, the earlier revisions of its call, and what the agent did before.

use leasehold_base::text::counted;
use leasehold_engine::model::{
    call::Call,
    review::{Review, ReviewKind},
};
use leasehold_store::{Calls, Paging, VisibleTask};
use leasehold_wire::bulk::ReviewFilter;
use maud::html;

use super::{
    calls,
    error_page::Shown,
    outcome,
    parts::{self, text},
    visitor::Visitor,
};
use crate::state::Api;

/// Of the calls that came before. Writes are counted apart, so that reads cannot push one out of sight.
const CALLS: usize = 8;
const WRITES: usize = 30;

pub(super) async fn revisions(api: &Api, visitor: &Visitor, review: &Review) -> Shown {
    let Some((task, call)) = review.task_id.zip(review.call.as_ref().filter(|call| call.revision > 1)) else {
        return Ok(html! {});
    };
    let filter = ReviewFilter { task_id: Some(task), kind: Some(ReviewKind::Approval), ..ReviewFilter::default() };
    // A call's reviews are all made after it, and ids follow the clock.
    let mut earlier = api
        .store
        .reviews(&visitor.by.principal, &filter, Paging { limit: 200, after: Some(call.id.0.into()) })
        .await??
        .items;
    earlier.retain(|it| it.id < review.id && it.call_id() == Some(call.id));
    Ok(html! {
        @if !earlier.is_empty() {
            section.card {
                h2 { "Earlier revisions" }
                @for (it, call) in earlier.iter().rev().filter_map(|it| Some((it, it.call.as_ref()?))) {
                    @let href = format!("/console/reviews/{}", it.id);
                    h3 { a href=(href) { "Revision " (call.revision) } }
                    (parts::excerpt(&call.arguments.parse(), &href))
                    p { (outcome::closing(it, visitor.by.now)) }
                }
            }
        }
    })
}

pub(super) async fn card(api: &Api, task: &VisibleTask, review: &Review) -> Shown {
    let is_before = |call: &Call| call.settled_at.is_some_and(|at| at <= review.opened_at);
    let (mut writes, write_count) = api.store.latest_calls(&task.head(), Calls::Writes, WRITES).await?;
    let (mut others, count) = api.store.latest_calls(&task.head(), Calls::All, 200).await?;
    let later = others.iter().filter(|call| !is_before(call)).count() as i64;
    let are_writes_cut = write_count > writes.len() as i64;
    writes.retain(is_before);
    others.retain(|call| is_before(call) && call.sent.is_none());
    others.drain(..others.len().saturating_sub(CALLS));
    let left_out = count - later - (writes.len() + others.len()) as i64;
    let events = api.store.events(&task.head(), Paging { limit: 200, after: Some(task.last_event - 200) }).await?.items;
    // An event is stamped when it is committed, which is after the review that it opens, so the order is what counts.
    let opening = events.iter().position(|event| event.data["review_id"] == review.id.to_string()).unwrap_or(0);
    let decided = events[..opening].iter().rfind(|event| event.kind == "step.decided");
    let said = decided.and_then(|event| event.data["summary"].as_str());
    Ok(html! {
        section.card {
            h2 { "What led to it" }
            h3 { "The request" }
            (parts::excerpt(&task.spec.shown_input().parse(), &calls::whole_path(task.id, None)))
            @if !writes.is_empty() {
                h3 { @if are_writes_cut { "The latest writes" } @else { "Every write" } " that it sent before" }
                @for call in &writes { (calls::call(task.id, call, "call", true)) }
            }
            @if !others.is_empty() { h3 { "What the agent did before" } @for call in &others { (calls::call(task.id, call, "call", true)) } }
            @if left_out > 0 { p.hint { "This leaves out " (counted(left_out, "earlier call")) ". " a href={ "/console/tasks/" (task.id) "/calls" } { "All calls" } } }
            @if let Some(said) = said { h3 { "In the agent’s own words" } blockquote { (text(said)) } }
        }
    })
}
