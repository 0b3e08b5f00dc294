//! One review: all that a decision on it rests on.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use leasehold_base::{id::ReviewId, refusal::Class, time::Time};
use leasehold_definitions::tool::Risk;
use leasehold_engine::model::{
    review::{Review, ReviewKind, ReviewStatus, ReviewedCall},
    unconfirmed::UnconfirmedWrite,
};
use leasehold_store::{Listed, Paging, VisibleTask};
use leasehold_wire::bulk::ReviewFilter;
use maud::{Markup, html};
use serde_json::Value;

use super::{
    decision,
    error_page::{ErrorPage, Shown},
    extract::{Form, Path, Posted},
    files,
    frame::{self, Section},
    inbox,
    parts::{self, sentence, text, value},
    policy, timeline,
    visitor::Visitor,
};
use crate::state::{Api, Shared};

/// How many of the calls that came before are shown as evidence.
const EVIDENCE: usize = 8;

pub(super) async fn page(State(api): State<Shared>, visitor: Visitor, Path(id): Path<ReviewId>) -> Shown {
    render(&api, &visitor, id, html! {}, None).await
}

/// The form names the version and the request that were shown, so a stale page cannot decide on anything else.
pub(super) async fn decide(
    State(api): State<Shared>,
    Path(id): Path<ReviewId>,
    Posted(visitor, form): Posted,
) -> Shown<Response> {
    let by = &visitor.by.principal;
    let review = api.store.review(by, id).await??;
    let refusal = match decision::read(&review, &form) {
        Ok(decision) => match api.store.decide(by, id, &decision).await? {
            Ok(review) if review.status == ReviewStatus::Open => {
                return Ok(Redirect::to(&format!("/console/reviews/{id}")).into_response());
            }
            Ok(_) => return Ok(Redirect::to(&format!("/console?decided={}", decision.decision)).into_response()),
            Err(refusal) => refusal,
        },
        Err(refusal) => refusal,
    };
    let notice = html! {
        p.notice.bad role="alert" {
            strong { "Your decision was not taken. " }
            @if refusal.class == Class::Conflict && refusal.code != "already_voted" { "This review changed while you had it open. What you see below is current." } @else { (sentence(&refusal.message)) }
        }
    };
    let page = render(&api, &visitor, id, notice, Some(&form).filter(|_| refusal.class == Class::Invalid)).await?;
    Ok(ErrorPage::from(refusal).showing(page))
}

async fn render(api: &Api, visitor: &Visitor, id: ReviewId, notice: Markup, typed: Option<&Form>) -> Shown {
    let (by, now) = (&visitor.by.principal, visitor.by.now);
    let review = api.store.review(by, id).await??;
    let is_open = review.status == ReviewStatus::Open;
    let open_ones =
        ReviewFilter { task_id: review.task_id, status: Some(ReviewStatus::Open), ..ReviewFilter::default() };
    let successors = if is_open || review.task_id.is_none() {
        Vec::new()
    } else {
        api.store.reviews(by, &open_ones, Paging { limit: 20, after: None }).await??.items
    };
    // An operator is not shown the task's payloads.
    let evidence = match review.task_id.filter(|_| review.subject.delivery.is_none()) {
        Some(id) => match api.store.task(by, id).await? {
            Ok(task) => evidence(api, &task, &review).await?,
            Err(_) => html! { p.notice { "As an operator you see that this waits, but not what it is about." } },
        },
        None => html! {},
    };
    let (title, explanation) = wording(&review);
    let sent = files::named_in(api, visitor, review.call.as_ref().map_or("", |call| call.arguments.text())).await?;
    let content = html! {
        p.crumbs { a href="/console" { "Inbox" } " / " (parts::kind(review.kind)) }
        header.title { h1 { (title) } }
        (notice)
        div #standing data-live {
            @if !is_open {
                p.notice.warn role="status" { (closing(&review, now)) }
                @if !successors.is_empty() {
                    section.card { h2 { "What this task waits for now" } ul.rows { @for next in &successors { li { (inbox::row(next, now, false)) } } } }
                }
            }
        }
        div.columns {
            div { (subject(&review, explanation)) (files::card("The files in it", &sent)) (evidence) }
            aside {
                @if is_open { (decision::forms(visitor, &review, typed)) }
                (policy::votes(&review, now))
                section.card { (facts(&review, now)) }
            }
        }
    };
    Ok(frame::page(visitor, Section::Inbox, &parts::capitalized(&review.kind.as_str().replace('_', " ")), content))
}

/// A heading, and what the situation means for the reader.
fn wording(review: &Review) -> (Markup, &'static str) {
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

fn closing(review: &Review, now: Time) -> Markup {
    html! {
        @match (review.decision, &review.decided_by, review.status) {
            (Some(decision), Some(by), _) => { strong { (by) } " decided “" (decision.as_str().replace('_', " ")) "”" }
            (.., ReviewStatus::Expired) => "This review expired",
            _ => "This review was withdrawn, because its task ended or its tool changed,",
        }
        " " (parts::ago(review.closed_at.unwrap_or(now), now)) "."
        @if let Some(note) = &review.note { " Note: " (text(note)) }
    }
}

fn subject(review: &Review, explanation: &str) -> Markup {
    let about = &review.subject;
    html! {
        section.card {
            p.lede { (inbox::gist(review, usize::MAX)) }
            @if review.status == ReviewStatus::Open { p.hint.while-open { (explanation) } }
            @if let Some(words) = review.untrusted_in_words() { p.notice.warn { (sentence(&words)) "." } }
            @if let Some(schema) = &about.schema { (parts::schema("What the answer must fit", schema, false)) }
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
                    dt { "Sent" } dd { (parts::moment(sent.first_at, &sent.first_at.format("%Y-%m-%d %H:%M:%S UTC").to_string())) }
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
                    @if !write.arguments.is_null() { dt { "Arguments" } dd { (parts::excerpt(&write.arguments)) } }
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

fn facts(review: &Review, now: Time) -> Markup {
    html! {
        dl.facts {
            dt { "Requested by" } dd { (review.owner) " of " (review.tenant) }
            dt { "Agent" } dd { (review.agent) }
            @if let Some(id) = review.task_id { dt { "Task" } dd { a href={ "/console/tasks/" (id) } { code { (parts::short(id)) } } } }
            dt { "Opened" } dd { (parts::ago(review.opened_at, now)) }
            @if review.status == ReviewStatus::Open {
                dt { "Expires" } dd { (review.expires_at.map_or(html! { "never" }, |at| parts::from_now(at, now))) }
            }
        }
    }
}

/// What the agent was asked, what it found, and what it said, up to the moment of this review.
async fn evidence(api: &Api, task: &VisibleTask, review: &Review) -> Shown {
    let first_step = task.step.saturating_sub(EVIDENCE as u32) as i32;
    let Listed { items: mut calls, is_cut } =
        api.store.calls(&task.head(), Paging { limit: 1000, after: Some((first_step, -1)) }).await?;
    calls.retain(|call| call.settled_at.is_some_and(|at| at <= review.opened_at));
    let events = api.store.events(&task.head(), Paging { limit: 200, after: Some(task.last_event - 200) }).await?.items;
    // An event is stamped when it is committed, which is after the review that it opens, so the order is what counts.
    let opening = events.iter().position(|event| event.data["review_id"] == review.id.to_string()).unwrap_or(0);
    let decided = events[..opening].iter().rfind(|event| event.kind == "step.decided");
    let said = decided.and_then(|event| event.data["summary"].as_str());
    Ok(html! {
        section.card {
            h2 { "What led to it" }
            h3 { "The request" }
            (parts::excerpt(&task.spec.shown_input().parse()))
            @if !calls.is_empty() {
                h3 { "What the agent did before" }
                @if is_cut { p.notice.warn { "Its calls are too large for one page, so the latest are left out. The API has them all." } }
                @for call in &calls[calls.len().saturating_sub(EVIDENCE)..] { (timeline::call(call, true)) }
            }
            @if let Some(said) = said { h3 { "In the agent’s own words" } blockquote { (text(said)) } }
        }
    })
}
