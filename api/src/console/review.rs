//! One review: all that a decision on it rests on.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use leasehold_base::{id::ReviewId, time::Time};
use leasehold_definitions::tool::Risk;
use leasehold_engine::{
    commands::offers::ReviewOffers,
    model::{
        review::{Review, ReviewKind, ReviewStatus, ReviewedCall},
        unconfirmed::UnconfirmedWrite,
    },
};
use leasehold_store::Paging;
use leasehold_wire::bulk::{ReviewFilter, WaitsFor};
use maud::{Markup, html};
use serde_json::Value;

use super::{
    calls,
    decision::{DecisionForm, Refused},
    error_page::{ErrorPage, Shown},
    evidence,
    extract::{Path, Posted, Query},
    files,
    frame::{self, Section},
    history, outcome,
    parts::{self, sentence, text, value},
    policy, review_rows, timeline,
    visitor::Visitor,
};
use crate::{
    paging::PageQuery,
    routes::reviews,
    state::{Api, Shared},
};

/// The query is the filter of the inbox that the visitor came from.
pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Path(id): Path<ReviewId>,
    Query(queue): Query<ReviewFilter>,
) -> Shown {
    render(&api, &visitor, (id, &queue), Refused::default()).await
}

/// The form names the version and the request that were shown, so a stale page cannot decide on anything else.
pub(super) async fn decide(
    State(api): State<Shared>,
    Path(id): Path<ReviewId>,
    Query(queue): Query<ReviewFilter>,
    Posted(visitor): Posted,
) -> Shown<Response> {
    let (by, form) = (&visitor.by.principal, &visitor.typed);
    let back = Redirect::to(&format!("/console/reviews/{id}{}", review_rows::query(&queue))).into_response();
    let review = api.store.review(by, id).await??;
    let (refusal, errors) = match decision_form(&api, &visitor, &review).await?.read(form) {
        Ok(decision) => match api.store.decide(by, id, &decision).await? {
            Ok(_) => return Ok(back),
            Err(refusal) => (refusal, Default::default()),
        },
        Err(refused) => refused,
    };
    // A reload after a lost reply sends again a decision that was taken.
    let (now, sent) = (api.store.review(by, id).await??, form.parsed("decision").ok().flatten());
    let has_decided = now.decided_by.as_ref() == Some(&by.user) && now.decision == sent;
    if has_decided || (now.has_vote_of(&by.user) && sent.is_some_and(|sent| now.lets_through(sent))) {
        return Ok(back);
    }
    let why = match refusal.code {
        "stale_version" | "stale_plan" | "review_closed" => {
            "this review changed while you had it open. What you see here is current."
        }
        _ => &refusal.message,
    };
    let page = render(&api, &visitor, (id, &queue), Refused { why: Some(why.into()), errors }).await?;
    Ok(ErrorPage::from(refusal).showing(page))
}

/// Goes to the next review of the queue that waits for the visitor, and round to its start.
pub(super) async fn next(
    State(api): State<Shared>,
    visitor: Visitor,
    Path(id): Path<ReviewId>,
    Query(queue): Query<ReviewFilter>,
) -> Shown<Redirect> {
    let (mine, query) = (ReviewFilter { waits_for: Some(WaitsFor::Me), ..queue.clone() }, review_rows::query(&queue));
    for after in [Some(id.to_string()), None] {
        let found = reviews::page(&api, &visitor.by, &mine, &PageQuery::new(1, after)).await?.items;
        if let Some(next) = found.first().filter(|next| next.id != id) {
            return Ok(Redirect::to(&format!("/console/reviews/{}{query}", next.id)));
        }
    }
    Ok(Redirect::to(&format!("/console{query}")))
}

async fn decision_form<'a>(api: &Api, visitor: &Visitor, review: &'a Review) -> Shown<DecisionForm<'a>> {
    let version = match review.task_id.filter(|_| review.kind == ReviewKind::Handoff) {
        Some(id) => api.store.task_view(&visitor.by.principal, id).await?.ok().map(|task| task.agent_version),
        None => None,
    };
    Ok(DecisionForm::new(review, &visitor.by.catalog, version))
}

async fn offers(api: &Api, visitor: &Visitor, review: &Review) -> Shown<ReviewOffers> {
    let by = &visitor.by.principal;
    let of_task = match review.held_task() {
        Some(id) => api.store.offers(by, id).await??.reviews.into_iter().find(|it| it.id == review.id),
        None => None,
    };
    Ok(of_task.unwrap_or_else(|| ReviewOffers::of(review, |decision| review.right_to(by, decision, None).map(drop))))
}

async fn render(api: &Api, visitor: &Visitor, (id, queue): (ReviewId, &ReviewFilter), refused: Refused) -> Shown {
    let (by, now, query) = (&visitor.by.principal, visitor.by.now, review_rows::query(queue));
    let review = api.store.review(by, id).await??;
    let is_open = review.status == ReviewStatus::Open;
    let (standing, form) = match is_open {
        true => (
            html! {},
            decision_form(api, visitor, &review).await?.render(
                visitor,
                &offers(api, visitor, &review).await?,
                &refused,
            ),
        ),
        false => (standing(api, visitor, &review, &query).await?, html! {}),
    };
    // An operator is not shown the task's payloads.
    let evidence = match review.held_task() {
        Some(id) => match api.store.task(by, id).await? {
            Ok(task) => {
                html! { (evidence::revisions(api, visitor, &review).await?) (evidence::card(api, &task, &review).await?) }
            }
            Err(_) => html! { p.notice { "As an operator you see that this waits, but not what it is about." } },
        },
        None => html! {},
    };
    let (title, explanation) = wording(&review);
    let sent = files::named_in(api, visitor, review.call.as_ref().map_or("", |call| call.arguments.text())).await?;
    let is_done = review.deciders().any(|user| *user == by.user);
    let content = html! {
        p.crumbs { a href={ "/console" (query) } { "Inbox" } " / " (parts::kind(review.kind)) }
        header.title {
            h1 { (title) }
            a #next .button.primary[is_done] href={ "/console/reviews/" (id) "/next" (query) } autofocus[is_done && refused.why.is_none()] { @if is_open && !is_done { "Skip to the next" } @else { "Next review" } }
        }
        @if let Some(why) = refused.why.as_ref().filter(|_| !is_open) {
            (frame::refusal(why))
            @if let Some(note) = visitor.typed.get("note") { p.notice { "Your note was not kept with it: " (text(note)) } }
        }
        div #standing data-live="1" { (standing) }
        div.columns.review {
            div.subject { (subject(&review, explanation)) (files::card("The files in it", &sent)) }
            aside { (form) (policy::votes(&review, now)) section #facts .card data-live { (facts(&review, now)) } @if is_open { (history::latest(api, visitor).await?) } }
            div.evidence { (evidence) }
        }
    };
    Ok(frame::page(visitor, Section::Inbox, &parts::capitalized(&review.kind.as_str().replace('_', " ")), content))
}

/// Of a review that has closed.
async fn standing(api: &Api, visitor: &Visitor, review: &Review, query: &str) -> Shown {
    let open = ReviewFilter { task_id: review.task_id, status: Some(ReviewStatus::Open), ..ReviewFilter::default() };
    let successors = match review.task_id {
        Some(_) => api.store.reviews(&visitor.by.principal, &open, Paging { limit: 20, after: None }).await??.items,
        None => Vec::new(),
    };
    let outcome = outcome::of(api, visitor, review).await?;
    Ok(html! {
        p.notice role="status" { (outcome::closing(review, visitor.by.now)) }
        @if let Some((outcome, task)) = outcome.zip(review.task_id) {
            section.card aria-label="What came of it" {
                h2 { "What came of it" }
                p.notice.(outcome.tone) role="status" { (outcome.words) }
                @if let Some(call) = outcome.call.filter(|call| call.outcome.is_some()) { (calls::call(task, &call, "outcome", true)) }
                p.hint { a href={ "/console/tasks/" (task) } { "Open the task" } }
            }
        }
        @if !successors.is_empty() {
            section.card { h2 { "What this task waits for now" } ul.rows { @for next in &successors { li { (review_rows::row(visitor, next, query)) } } } }
        }
    })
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

fn subject(review: &Review, explanation: &str) -> Markup {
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

fn facts(review: &Review, now: Time) -> Markup {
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
