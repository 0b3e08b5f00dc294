//! What was decided on a review, and what has come of that. All of it is read from what is stored.

use leasehold_base::time::Time;
use leasehold_engine::model::{
    call::Call,
    call_state::CallState,
    review::{DecisionKind, Review, ReviewKind, ReviewStatus},
    status::Status,
};
use leasehold_store::Calls;
use leasehold_wire::task::TaskView;
use maud::{Markup, html};

use super::{
    calls,
    error_page::Shown,
    parts::{self, sentence, text},
    visitor::Visitor,
};
use crate::state::Api;

pub(super) fn verb(decision: DecisionKind) -> &'static str {
    match decision {
        DecisionKind::Approve => "approved it",
        DecisionKind::Reject => "rejected it",
        DecisionKind::RequestChanges => "asked for changes",
        DecisionKind::Revise => "changed the arguments",
        DecisionKind::Answer => "answered it",
        DecisionKind::ConfirmSucceeded => "said that it happened",
        DecisionKind::ConfirmFailed => "said that it did not happen",
        DecisionKind::Retry => "had it tried again",
        DecisionKind::Resume => "let the task go on",
        DecisionKind::Fail => "gave it up",
        DecisionKind::Resolve => "marked it as done by hand",
    }
}

pub(super) fn closing(review: &Review, now: Time) -> Markup {
    html! {
        @match (review.decision, &review.decided_by, review.status) {
            (Some(decision), Some(by), _) => { strong { (by) } " " (verb(decision)) }
            (.., ReviewStatus::Expired) => "This review expired",
            _ => "This review was withdrawn, because its task ended, was steered or had its tool changed,",
        }
        " " (parts::ago(review.closed_at.unwrap_or(now), now)) "."
        @if let Some(note) = &review.note { " Note: " (text(note)) }
    }
}

pub(super) struct Outcome {
    pub tone: &'static str,
    pub words: Markup,
    pub call: Option<Call>,
}

/// Nothing for a review that holds no task.
pub(super) async fn of(api: &Api, visitor: &Visitor, review: &Review) -> Shown<Option<Outcome>> {
    let (by, Some(id)) = (&visitor.by.principal, review.held_task()) else {
        return Ok(None);
    };
    let task = api.store.task_view(by, id).await??;
    let call = match (review.call_id(), api.store.task_head(by, id).await?) {
        (Some(call), Ok(head)) => api.store.latest_calls(&head, Calls::One(call), 1).await?.0.pop(),
        _ => None,
    };
    let (tone, words) = match &call {
        Some(call) => of_call(call, &task, review, visitor.by.now),
        None => of_task(&task),
    };
    Ok(Some(Outcome { tone, words, call }))
}

fn of_task(task: &TaskView) -> (&'static str, Markup) {
    let tone = match task.status {
        Status::Succeeded => "good",
        Status::Failed | Status::Refused | Status::Cancelled => "bad",
        Status::Running | Status::Queued => "busy",
        Status::InReview | Status::Waiting | Status::Paused => "warn",
    };
    let words = html! {
        "The task " (parts::task_link(task.id)) @if task.status.is_final() { " has ended as " } @else { " is " } (task.status.as_str().replace('_', " "))
        @if let Some(reason) = &task.reason { ": " (parts::phrase(&reason.message)) } "."
    };
    (tone, words)
}

fn of_call(call: &Call, task: &TaskView, review: &Review, now: Time) -> (&'static str, Markup) {
    let tool = html! { code { (text(&call.tool)) } };
    let Some(outcome) = &call.outcome else {
        let why = call.waits_for().or(task.reason.clone()).map(|reason| {
            let lead = if task.status == Status::InReview { "A person must first decide on this: " } else { "" };
            html! { " " (lead) (sentence(&reason.message)) @if let Some(until) = reason.until.filter(|_| call.delay.is_some()) { " (next try " (parts::from_now(until, now)) ")" } "." }
        });
        return match call.state() {
            CallState::Running => ("busy", html! { (tool) " has been sent, and its answer is awaited." }),
            CallState::Reconciling => (
                "warn",
                html! { (tool) " was sent, and it is not known yet whether it took effect." (why.unwrap_or_default()) },
            ),
            CallState::AwaitingReview if review.kind == ReviewKind::Approval => {
                ("warn", html! { (tool) " has not been sent. It needs a new approval." })
            }
            _ => (
                "warn",
                html! { (tool) " has not been sent yet." (why.unwrap_or(html! { " It waits for its turn." })) },
            ),
        };
    };
    let why = html! { @if let Some(error) = &outcome.error { ": " (text(&error.message)) } };
    let words = match (outcome.status.happened(), call.sent.is_some()) {
        (true, _) if outcome.deduplicated => html! { (tool) " was not sent, as the same write had been made before." },
        (true, true) => html! { (tool) " was sent, and ended as " (outcome.status) "." },
        (true, false) => html! { (tool) " ended as " (outcome.status) "." },
        (false, _) if outcome.unconfirmed => {
            html! { (tool) " was sent and failed, but may have happened all the same" (why) }
        }
        (false, true) => {
            html! { (tool) " did not take effect. It ended as " (outcome.status.as_str().replace('_', " ")) (why) }
        }
        (false, false) => {
            html! { (tool) " was not sent. It ended as " (outcome.status.as_str().replace('_', " ")) (why) }
        }
    };
    (calls::standing(call).0, words)
}
