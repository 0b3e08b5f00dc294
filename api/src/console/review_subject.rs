//! What a review is about, as its page shows it.

use leasehold_base::time::Time;
use leasehold_definitions::tool::Risk;
use leasehold_engine::model::{
    review::{Review, ReviewKind, ReviewStatus, ReviewedCall},
    unconfirmed::UnconfirmedWrite,
};
use maud::{Markup, html};
use serde_json::Value;

use super::{
    calls,
    parts::{self, sentence, text, value},
    policy, review_rows, timeline,
};

/// A heading, and what the situation means for the reader.
pub(super) fn wording(review: &Review) -> (Markup, &'static str) {
    let tool = html! { @if let Some(call) = &review.call { code { (text(&call.tool)) } } };
    match review.kind {
        ReviewKind::Approval if review.votes_needed() > 1 => (
            html! { "Allow " (tool) "?" },
            "This call has not been sent. Once it has all its votes, exactly what is shown here is sent.",
        ),
        ReviewKind::Approval => (
            html! { "Allow " (tool) "?" },
            "This call has not been sent. If you approve, exactly what is shown here is sent.",
        ),
        ReviewKind::Plan => (
            html! { "Is this plan right?" },
            "Approving the plan approves none of its writes. Each is asked about by itself.",
        ),
        ReviewKind::Question => (html! { "The agent has a question" }, "The task waits for the answer."),
        ReviewKind::UnknownOutcome if !review.subject.unconfirmed.is_empty() => (
            html! { "Did the earlier " (tool) " happen?" },
            "The agent proposes it again, and that has not been sent. Look in the other system before you decide. \
             If it happened, the repeat is dropped. If it did not, the repeat goes on to its usual approval.",
        ),
        ReviewKind::UnknownOutcome => (
            html! { "Did " (tool) " happen?" },
            "It was sent, and no clear answer came back. Look in the other system before you decide.",
        ),
        ReviewKind::Limit => {
            (html! { "The task has reached a limit" }, "Its progress is kept, and it can go on from here.")
        }
        ReviewKind::DeadLetter if review.subject.delivery.is_some() => {
            (html! { "An event was not delivered" }, "No task waits for it. A retry sends the same event again.")
        }
        ReviewKind::DeadLetter => {
            (html! { "The task is stuck" }, "Once the cause is mended, a retry goes on from where it stopped.")
        }
        ReviewKind::Handoff if review.call.is_some() => (
            html! { (tool) " needs to be done by a person" },
            "Leasehold never does this itself. Do it by hand, and say how it went.",
        ),
        ReviewKind::Handoff => {
            (html! { "The agent has handed the task over" }, "Finish it by hand, and record the result.")
        }
        ReviewKind::Compensation => {
            (html! { "A write could not be undone" }, "Try again, or undo it by hand and mark it as resolved.")
        }
    }
}

pub(super) fn subject(review: &Review, explanation: &str) -> Markup {
    let about = &review.subject;
    html! {
        section.card {
            p.lede { (review_rows::gist(review, usize::MAX)) }
            @if review.status == ReviewStatus::Open { p.hint.while-open { (explanation) } }
            @if let Some(words) = review.untrusted_in_words() { p.notice.warn { (sentence(&words)) "." } }
            @if let Some(answer) = &about.answer { h3 { "The answer" } (value(answer)) }
            @if let Some(destination) = about.destination.as_ref().filter(|_| about.delivery.is_none()) { p.meta { "Destination: " (text(destination)) } }
            @if let Some(plan) = &about.plan { (value(&plan.clone().into())) }
            @if let Some(delivery) = &about.delivery {
                dl.facts {
                    dt { "Webhook" } dd { (delivery.webhook) }
                    dt { "Event" } dd { code { (text(&delivery.kind)) } }
                    dt { "Its id" } dd { code { (delivery.event_id) } }
                }
            }
            @if let Some(sent) = &about.sent {
                dl.facts {
                    dt { "Sent" } dd { (parts::clock(sent.first_at)) }
                    dt { "Under the key" } dd { code { (sent.idempotency_key) } }
                    @if let Some(error) = &sent.last_error { dt { "What happened" } dd { (sentence(&error.message)) } }
                    dt { "The lookup said" } dd { (text(sent.lookup.as_deref().unwrap_or("This tool has no lookup."))) }
                }
            }
            @if let Some((usage, budget)) = about.usage.as_ref().zip(about.budget.as_ref()) { (timeline::budget(usage, budget)) }
        }
        @let is_repeat = review.kind == ReviewKind::UnknownOutcome && !about.unconfirmed.is_empty();
        @let heading = if is_repeat { "The repeat, which has not been sent" } else { "The operation" };
        @if let Some(call) = &review.call { (operation(heading, call, about.previous_arguments.as_ref())) }
        @if !about.allowances.is_empty() { (policy::draws(&about.allowances)) }
        @if !about.unconfirmed.is_empty() { (unconfirmed(&about.unconfirmed)) }
    }
}

fn unconfirmed(writes: &[UnconfirmedWrite]) -> Markup {
    html! {
        section.card {
            h2 { "Earlier writes that may have happened" }
            @for write in writes {
                dl.facts {
                    dt { "Tool" } dd { code { (text(&write.tool)) } " in " a href={ "/console/tasks/" (write.task_id) } { "task " (parts::short(write.task_id)) } }
                    @if !write.arguments.is_null() { dt { "Arguments" } dd { (parts::excerpt(&write.arguments, &calls::whole_path(write.task_id, Some(write.call_id)))) } }
                    @if let Some(error) = write.sent.as_ref().and_then(|sent| sent.last_error.as_ref()) { dt { "Error" } dd { (text(&error.message)) } }
                }
            }
        }
    }
}

fn operation(heading: &str, call: &ReviewedCall, previous: Option<&Value>) -> Markup {
    let meaning = match call.risk {
        Risk::R0 => "a public read",
        Risk::R1 => "a sensitive read",
        Risk::R2 => "a write that can be undone",
        Risk::R3 => "money or a message",
        Risk::R4 => "cannot be undone",
    };
    let names = |arguments: Option<&Value>| {
        arguments.and_then(Value::as_object).into_iter().flatten().map(|(name, _)| name.clone()).collect::<Vec<_>>()
    };
    let arguments = call.arguments.parse();
    let removed = names(previous).into_iter().filter(|name| arguments.get(name).is_none());
    let all: Vec<_> = names(Some(&arguments)).into_iter().chain(removed).collect();
    html! {
        section.card {
            h2 { (heading) }
            dl.facts {
                dt { "Tool" } dd { code { (text(&call.tool)) } }
                @if let Some(target) = &call.target { dt { "Target" } dd { code { (text(target)) } } }
                dt { "Risk" } dd { (parts::risk(call.risk)) " " (meaning) }
                @if call.revision > 1 {
                    dt { "Revision" }
                    dd { (call.revision) @match call.revised_by.as_ref().filter(|_| previous.is_some()) { Some(by) => { ", changed by " (by) }, None => ", after a change to the tool, its arguments or what approval it needs" } }
                }
            }
            @if parts::has_hidden(&arguments) {
                p.notice.warn { "The arguments hold characters that are invisible or change the direction of text. Each is shown by its code." }
            }
            @if !all.is_empty() {
                table.arguments {
                    thead { tr { th { "Argument" } th { "Value" } @if previous.is_some() { th { "Before" } } } }
                    tbody {
                        @for name in &all {
                            @let (now, before) = (arguments.get(name), previous.map(|previous| previous.get(name)));
                            @let shown = |stated: Option<&Value>| stated.map_or(html! { em { "not set" } }, value);
                            tr.changed[before.is_some_and(|before| before != now)] {
                                th scope="row" { (text(name)) }
                                td { (shown(now)) }
                                @if let Some(before) = before { td { @if before == now { span.hint { "the same" } } @else { del { (shown(before)) } } } }
                            }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn facts(review: &Review, now: Time) -> Markup {
    html! {
        dl.facts {
            dt { "Requested by" } dd { (review.owner) " of " (review.tenant) }
            dt { "Agent" } dd { (review.agent) }
            @if let Some(id) = review.task_id { dt { "Task" } dd { (parts::task_link(id)) } }
            dt { "Opened" } dd { (parts::ago(review.opened_at, now)) }
            @if review.status == ReviewStatus::Open {
                dt { "Expires" } dd { (review.expires_at.map_or(html! { "never" }, |at| parts::from_now(at, now))) }
            }
        }
    }
}
