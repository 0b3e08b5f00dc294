//! A page on which to read a thread and talk to its agent.

use axum::{extract::State, response::Response};
use leasehold_base::{
    file::FileRef,
    id::{Tag, UserName},
    text::counted,
};
use leasehold_engine::model::{status::Status, thread::Speaker};
use leasehold_store::Paging;
use leasehold_wire::thread::{Content, IfBusy, NewMessage, Part, ThreadView, TurnView, TypedPart};
use maud::{Markup, html};
use serde::Deserialize;
use uuid::Uuid;

use super::{
    error_page::{Shown, redirect_or},
    extract::{Posted, Query},
    files,
    frame::{self, Section},
    parts,
    visitor::Visitor,
};
use crate::{
    drafts,
    participant::Participant,
    routes::threads,
    state::{Api, Shared},
};

const MESSAGES: usize = 100;

pub(super) fn link(key: &str, owner: &UserName) -> String {
    parts::link("/console/thread", &[("key", Some(key)), ("owner", Some(owner))])
}

pub(super) fn message_fields(visitor: &Visitor, has_focus: bool) -> Markup {
    html! {
        (parts::csrf(visitor))
        // A double click or a reload then sends it once.
        input type="hidden" name="once" value=(Uuid::now_v7());
        label { "Message" textarea name="content" required autofocus[has_focus] { (visitor.typed.raw("once").and(visitor.typed.raw("content")).unwrap_or_default()) } }
        details open[visitor.typed.get("file").is_some()] { summary { "Attach a file" } label { "File" (parts::file_picker("file", visitor.typed.raw("file").unwrap_or_default())) } }
    }
}

#[derive(Deserialize)]
pub(super) struct Place {
    key: Tag,
    owner: Option<UserName>,
    before: Option<i64>,
}

pub(super) async fn page(State(api): State<Shared>, visitor: Visitor, Query(place): Query<Place>) -> Shown {
    let (by, now) = (&visitor.by.principal, visitor.by.now);
    let thread = api.store.thread(by, place.owner.as_ref(), &place.key).await??;
    let ThreadView { outline, turn, queued_turns, .. } = api.store.thread_view(&visitor.by, &thread, false).await??;
    let messages = api.store.messages(&thread, Paging { limit: MESSAGES, after: place.before }, true).await?;
    let oldest = messages
        .items
        .last()
        .filter(|_| messages.is_cut || messages.items.len() == MESSAGES)
        .map(|(position, _)| position);
    let named: Vec<_> = messages.items.iter().flat_map(|(_, message)| &message.files).collect();
    let attached = files::named_in(&api, &visitor, &leasehold_base::json::encode(&named)).await?;
    let draft = match &turn {
        Some(turn) if place.before.is_none() => draft_of(&api, turn).await?,
        _ => String::new(),
    };
    let last = match api.store.turn_from(&thread, outline.turns).await?.filter(|_| turn.is_none()) {
        Some((_, task)) => Some((task, api.store.task_head(by, task).await??.pulse.status)),
        None => None,
    };
    let content = html! {
        p.crumbs { a href="/console/threads" { "Threads" } " / " (parts::text(&outline.key)) }
        header.title {
            h1 { (outline.owner) " with " (outline.agent) }
            @if by.may_control(&by.tenant, &outline.owner).is_ok() {
                (parts::asking(&visitor, "erase", "Erase", html! {
                    p { "Its messages and the payloads of its turns are gone for good." }
                    button.danger { "Erase this thread" }
                }))
            }
        }
        div #talk.talk data-live="0.7" {
            @if let Some(position) = oldest { p.more { a href={ (link(&outline.key, &outline.owner)) "&before=" (position) } { "Earlier messages" } } }
            ol.messages aria-label="Messages, oldest first" {
                @for (_, message) in messages.items.iter().rev() {
                    li.(message.role) {
                        p { (parts::text(&message.content)) }
                        @if !message.files.is_empty() { (files::list(&attached.iter().filter(|it| message.files.iter().any(|file| file.id == it.id)).cloned().collect::<Vec<_>>())) }
                        a.meta href={ "/console/tasks/" (message.task_id) } {
                            @if message.role == Speaker::User { (outline.owner) } @else { "The agent" } ", " (parts::ago(message.at, now))
                        }
                    }
                }
                @if !draft.is_empty() { li.assistant { p { (parts::text(&draft)) } span.meta { "Writing…" } } }
            }
            @if let Some(turn) = &turn { (standing(turn, queued_turns)) }
            @if let Some((task, status @ (Status::Failed | Status::Cancelled))) = last {
                p.notice role="status" { a href={ "/console/tasks/" (task) } { "The last turn" } " ended without an answer: " (parts::status(status)) }
            }
        }
        @if outline.owner == by.user {
            form #reply.card.stack.talk method="post" {
                (message_fields(&visitor, place.before.is_none()))
                div.buttons {
                    button.primary { "Send" }
                    button name="if_busy" value="steer" { "Steer" }
                    button name="if_busy" value="interrupt" { "Interrupt" }
                }
                p.meta { "While a turn runs, Send waits behind it, Steer withdraws its unsent writes, and Interrupt cancels it." }
            }
        }
    };
    Ok(frame::page(&visitor, Section::Threads, &outline.key, content))
}

async fn draft_of(api: &Api, turn: &TurnView) -> Shown<String> {
    let (_, said) = api.store.last_message(turn.task_id, Speaker::Assistant, i64::MAX).await?;
    Ok(drafts::text_after(&api.watchers.drafts.watch(turn.task_id).borrow(), said))
}

fn standing(turn: &TurnView, queued: usize) -> Markup {
    html! {
        p.notice role="status" {
            a href={ "/console/tasks/" (turn.task_id) } { "This turn" } " is " (parts::status(turn.status))
            @match turn.waiting_for.as_deref() {
                Some("question") => " for an answer",
                Some("approval") | None => {}
                Some(code) => { " (" (code.replace('_', " ")) ")" }
            }
            @if queued > 0 { ", with " (counted(queued, "turn")) " behind it" } "."
            @for approval in &turn.approvals {
                " " a href={ "/console/reviews/" (approval.review_id) } { @if approval.can_decide { "Decide on " } @else { "See " } (approval.tool.as_deref().unwrap_or_default()) }
                @if let Some(impact) = &approval.impact { ": " (parts::text(impact)) }
            }
        }
    }
}

pub(super) async fn post(
    State(api): State<Shared>,
    Query(place): Query<Place>,
    Posted(visitor): Posted,
) -> Shown<Response> {
    let done = act(&api, &visitor, &place).await;
    redirect_or(done, visitor, |visitor| page(State(api), visitor, Query(place))).await
}

/// Gives the page to go to.
async fn act(api: &Api, visitor: &Visitor, place: &Place) -> Shown<String> {
    let (by, form) = (&visitor.by.principal, &visitor.typed);
    if form.get("action") == Some("erase") {
        threads::erase(api, by, place.owner.as_ref(), &place.key).await?;
        return Ok("/console/threads".into());
    }
    let file = form.parsed("file")?.map(|id| Part::File(FileRef { id }));
    let content = Content::Parts(
        [Part::Typed(TypedPart::Text { text: form.lines("content") })].into_iter().chain(file).collect(),
    );
    let message =
        NewMessage { agent: form.get("agent").map(Into::into), content, if_busy: form.parsed::<IfBusy>("if_busy")? };
    Participant { by: visitor.by.clone(), token: None }
        .post(api, &place.key, message, form.parsed("once")?, None)
        .await?;
    Ok(format!("{}#reply", link(&place.key, &by.user)))
}
