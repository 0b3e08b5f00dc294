//! Why a task stands where it does. It comes first on the task's page.

use leasehold_base::{id::TaskId, text::counted, time::Time};
use leasehold_engine::{
    commands::offers::{Control, Offers},
    model::{
        reason::ReasonCode,
        review::{Review, ReviewStatus},
        spec::Origin,
        status::Status,
        undoing::UndoStatus,
    },
};
use leasehold_store::{Calls, Child, Paging, VisibleTask};
use leasehold_wire::{bulk::ReviewFilter, task::TaskView};
use maud::{Markup, html};

use super::{calls, error_page::Shown, parts, review_rows, task_controls, visitor::Visitor};
use crate::state::Api;

const REVIEWS: usize = 50;
const FAILED_CALLS: usize = 3;

pub(super) async fn cause(
    api: &Api,
    visitor: &Visitor,
    task: &TaskView,
    whole: Option<&VisibleTask>,
    children: &[Child],
) -> Shown {
    let (by, now) = (&visitor.by.principal, visitor.by.now);
    let open = ReviewFilter { task_id: Some(task.id), status: Some(ReviewStatus::Open), ..ReviewFilter::default() };
    let reviews = api.store.reviews(by, &open, Paging { limit: REVIEWS + 1, after: None }).await??.items;
    let (undelivered, holding): (Vec<_>, Vec<_>) =
        reviews.iter().take(REVIEWS).partition(|it| it.subject.delivery.is_some());
    let shows_failures = matches!(task.status, Status::Failed | Status::Refused | Status::InReview);
    let (failures, failure_count) = match whole.filter(|_| shows_failures) {
        Some(whole) => api.store.latest_calls(&whole.head(), Calls::Failures, FAILED_CALLS).await?,
        None => Default::default(),
    };
    let is_stuck = |child: &&Child| {
        child.parent == task.id && matches!(child.status, Status::Failed | Status::Refused | Status::InReview)
    };
    let stuck: Vec<_> = children.iter().filter(is_stuck).take(3).collect();
    let rows = |heading: &str, reviews: &[&Review]| {
        html! {
            @if !reviews.is_empty() { section.card { h2 { (heading) } ul.rows { @for review in reviews { li { (review_rows::row(visitor, review, "")) } } } } }
        }
    };
    Ok(html! {
        @if holding.is_empty() || task.status != Status::InReview { (reason(task, now)) }
        @if let Some(words) = whole.and_then(under_way) { p.notice.warn role="status" { (words.1) } }
        (rows("Waiting for a person", &holding))
        @if reviews.len() > REVIEWS { p.more { a href={ "/console?task_id=" (task.id) } { "All its open reviews" } } }
        @if task.unconfirmed_writes > 0 { p.notice.warn { (counted(task.unconfirmed_writes, "write")) " failed, but may have happened all the same." } }
        @if !failures.is_empty() || !stuck.is_empty() {
            section.card {
                h2 { "What went wrong" }
                @for child in stuck { p { "The child " (child.agent) " " (parts::task_link(child.id)) " " (parts::status(child.status)) } }
                @for (index, call) in failures.iter().rev().enumerate() { (calls::call(task.id, call, "failure", index == 0 && task.status.is_final())) }
                @if failure_count > failures.len() as i64 {
                    p.hint { "These are the latest of " (counted(failure_count, "call")) " that did not succeed. " a href={ "/console/tasks/" (task.id) "/calls" } { "All calls" } }
                }
            }
        }
        (rows("Events that were not delivered", &undelivered))
    })
}

fn reason(task: &TaskView, now: Time) -> Markup {
    html! {
        @if let Some(reason) = &task.reason {
            p.notice.bad[task.status == Status::Failed] {
                (parts::sentence(&reason.message))
                @if let Some(until) = reason.until {
                    @if reason.code == ReasonCode::Unavailable { " (a person is asked " (parts::from_now(until, now)) " if it is still away)" }
                    @else { " (ends " (parts::from_now(until, now)) " at the latest)" }
                }
                @if let Some(parent) = task.parent_id.filter(|_| matches!(reason.code, ReasonCode::ParentEnded | ReasonCode::ParentPaused)) { " " (parts::task_link(parent)) }
            }
        }
    }
}

/// What has been asked of it and has yet to take hold: a word for its badge, and a sentence.
pub(super) fn under_way(task: &VisibleTask) -> Option<(&'static str, &'static str)> {
    match task.progress.outcome.ending.as_ref().map(|ending| ending.status) {
        Some(Status::Cancelled) => {
            Some(("cancelling", "It has been cancelled, and ends once it is known what became of what it has sent."))
        }
        Some(_) => Some(("ending", "It ends once it is known what became of what it has sent.")),
        None if task.progress.waiting.paused && task.status != Status::Paused => {
            Some(("pausing", "It pauses once the calls under way have ended."))
        }
        None => None,
    }
}

/// On a task that has been compensated, and on the compensation: which writes are undone, and which are not.
pub(super) async fn undoing(api: &Api, visitor: &Visitor, task: &TaskView, offers: &Offers) -> Shown<(bool, Markup)> {
    let card = |original: TaskId, offers: &Offers, other: Markup| {
        let left =
            offers.writes.iter().filter(|it| !matches!(it.status, UndoStatus::Undone | UndoStatus::Resolved)).count();
        let card = html! {
            section.card aria-label="Compensation" {
                h2 { @if left == 0 { "Its writes are undone" } @else { (left) " of " (counted(offers.writes.len(), "write")) " not undone" } }
                (task_controls::write_list(original, &offers.writes, false))
                p.hint { (other) @if let Some(why) = offers.refused.get(&Control::CompensateAgain) { " It cannot be tried again just now: " (parts::phrase(why)) "." } }
            }
        };
        (
            left > 0,
            if offers.writes.is_empty() {
                html! {}
            } else {
                card
            },
        )
    };
    if let Some(Origin::Compensation { task_id }) = task.origin {
        let original = api.store.offers(&visitor.by.principal, task_id).await?.unwrap_or_default();
        return Ok(card(task_id, &original, html! { "They are the writes of " (parts::task_link(task_id)) "." }));
    }
    let of_own = |id| {
        (false, card(task.id, offers, html! { "The task " (parts::task_link(id)) " was started to undo them." }).1)
    };
    Ok(task.compensation_id.map(of_own).unwrap_or_default())
}
