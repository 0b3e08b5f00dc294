//! One review: all that a decision on it rests on.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use leasehold_base::id::ReviewId;
use leasehold_engine::{
    commands::offers::ReviewOffers,
    model::review::{Review, ReviewKind, ReviewStatus},
};
use leasehold_store::Paging;
use leasehold_wire::bulk::{ReviewFilter, WaitsFor};
use maud::html;

use super::{
    calls,
    decision::{DecisionForm, Refused},
    error_page::{ErrorPage, Shown},
    evidence,
    extract::{Path, Posted, Query},
    files,
    frame::{self, Section},
    history, outcome,
    parts::{self, text},
    policy, review_rows, review_subject,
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
    let (title, explanation) = review_subject::wording(&review);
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
            div.subject { (review_subject::subject(&review, explanation)) (files::card("The files in it", &sent)) }
            aside { (form) (policy::votes(&review, now)) section #facts .card data-live { (review_subject::facts(&review, now)) } @if is_open { (history::latest(api, visitor).await?) } }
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
