//! A user's threads, and a page on which to read one and talk to its agent.

use axum::{
    extract::State,
    response::{IntoResponse, Redirect, Response},
};
use leasehold_base::{
    id::{Name, Tag, UserName},
    text::counted,
};
use leasehold_definitions::definition::Kind;
use leasehold_engine::{
    access::Role,
    model::thread::{Memory, Speaker},
};
use leasehold_store::{Paging, VisibleThread};
use leasehold_wire::thread::{Content, IfBusy, NewMessage, ThreadView, TurnView};
use maud::{Markup, html};
use serde::Deserialize;
use uuid::Uuid;

use super::{
    error_page::Shown,
    extract::{Posted, Query},
    frame::{self, Section},
    parts,
    visitor::Visitor,
};
use crate::{
    drafts,
    paging::PageQuery,
    participant::Participant,
    routes::threads::{self, Whose},
    state::{Api, Shared},
};

const MESSAGES: usize = 100;

pub(super) fn link(key: &Tag, owner: &UserName) -> String {
    parts::link("/console/thread", &[("key", Some(key)), ("owner", Some(owner))])
}

pub(super) async fn list(
    State(api): State<Shared>,
    visitor: Visitor,
    Query(whose): Query<Whose>,
    Query(page): Query<PageQuery>,
) -> Shown {
    let (by, now, catalog) = (&visitor.by.principal, visitor.by.now, &visitor.by.catalog);
    let found = api.store.threads(by, whose.owner.as_ref(), page.paging(|id| id.parse().ok())?).await??;
    let page = page.page(found, |thread| thread.id.to_string());
    let may_use = |name: &&Name| catalog.agent(name).is_some_and(|(_, it)| by.grants.permit(it.permission.as_ref()));
    let agents: Vec<_> =
        catalog.names(Kind::Agent).filter(may_use).filter(|_| by.grants.has_role(Role::Member)).collect();
    let memories = api.store.memories((&by.tenant, &by.user)).await?;
    let content = html! {
        header.title { h1 { "Threads" } }
        @if by.own_listing().is_ok_and(|view| view.owner.is_none()) {
            form.filters { label { "Of the user" input name="owner" value=[whose.owner.as_deref()] placeholder=(by.user); } button { "Show" } }
        }
        div.columns {
            div {
                @if page.items.is_empty() { (parts::empty("No threads yet", html! { "Start one here, or with " code { "leasehold chat" } "." })) } @else {
                    ul.rows.card aria-label="Threads, newest first" {
                        @for VisibleThread { outline, .. } in &page.items {
                            li { a.row href=(link(&outline.key, &outline.owner)) {
                                span.main { strong { (parts::text(&outline.key)) } span.meta { "with " (outline.agent) " · " (counted(outline.turns, "turn")) } }
                                span.side { (parts::ago(outline.updated_at, now)) }
                            } }
                        }
                    }
                    (parts::next_page("/console/threads", &[("owner", whose.owner.as_deref())], page.next_cursor.as_deref()))
                }
            }
            aside {
                @if !agents.is_empty() {
                    form.card.stack method="post" action=(link(&Uuid::now_v7().to_string().parse().expect("a valid key"), &by.user)) {
                        h2 { "New thread" }
                        label { "Agent" select name="agent" { @for agent in &agents { option { (agent) } } } }
                        (message_fields(&visitor))
                        div.buttons { button.primary { "Send" } }
                    }
                }
                @if !memories.is_empty() { (remembered(&visitor, &memories)) }
            }
        }
    };
    Ok(frame::page(&visitor, Section::Threads, "Threads", content))
}

fn remembered(visitor: &Visitor, memories: &[Memory]) -> Markup {
    html! {
        form.card.stack method="post" action="/console/memories" {
            h2 { "Remembered about you" } (parts::csrf(visitor))
            dl.facts { @for Memory { name, content, .. } in memories {
                dt { (name) } dd { (parts::text(content)) " " button name="forget" value=(name) aria-label={ "Forget " (name) } { "Forget" } }
            } }
        }
    }
}

fn message_fields(visitor: &Visitor) -> Markup {
    html! {
        (parts::csrf(visitor))
        // A double click or a reload then sends it once.
        input type="hidden" name="once" value=(Uuid::now_v7());
        label { "Message" textarea name="content" rows="3" required {} }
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
    let draft = match &turn {
        Some(turn) if place.before.is_none() => draft_of(&api, turn).await?,
        _ => String::new(),
    };
    let content = html! {
        p.crumbs { a href="/console/threads" { "Threads" } " / " (parts::text(&outline.key)) }
        header.title { h1 { (outline.owner) " with " (outline.agent) } }
        div #talk.talk data-live="0.7" {
            @if let Some(position) = oldest { p.more { a href={ (link(&outline.key, &outline.owner)) "&before=" (position) } { "Earlier messages" } } }
            ol.messages aria-label="Messages, oldest first" {
                @for (_, message) in messages.items.iter().rev() {
                    li.(message.role) {
                        p { (parts::text(&message.content)) }
                        a.meta href={ "/console/tasks/" (message.task_id) } {
                            @if message.role == Speaker::User { (outline.owner) } @else { "The agent" } ", " (parts::ago(message.at, now))
                        }
                    }
                }
                @if !draft.is_empty() { li.assistant { p { (parts::text(&draft)) } span.meta { "Writing…" } } }
            }
            @if let Some(turn) = &turn { (standing(turn, queued_turns)) }
        }
        @if outline.owner == by.user {
            form #reply.card.stack.talk method="post" {
                (message_fields(&visitor))
                div.buttons {
                    button.primary { "Send" }
                    button name="if_busy" value="steer" title="A running turn hears it, and its unsent writes are withdrawn" { "Steer" }
                    button name="if_busy" value="interrupt" title="A running turn is cancelled" { "Interrupt" }
                }
            }
        }
        @if by.may_steer(&by.tenant, &outline.owner).is_ok() {
            details.talk { summary { "Erase this thread" }
                form.stack method="post" { (parts::csrf(&visitor))
                    p { "Its messages and the payloads of its turns are gone for good." }
                    div.buttons { button.danger name="erase" value="true" { "Erase" } }
                }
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
            @if let Some(code) = &turn.waiting_for { " (" (code.replace('_', " ")) ")" }
            @if queued > 0 { ", with " (counted(queued, "turn")) " behind it" } "."
            @for approval in &turn.approvals {
                " " a href={ "/console/reviews/" (approval.review_id) } { @if approval.can_decide { "Decide on " } @else { "See " } (approval.tool.as_deref().unwrap_or_default()) }
            }
        }
    }
}

pub(super) async fn post(
    State(api): State<Shared>,
    Query(place): Query<Place>,
    Posted(visitor, form): Posted,
) -> Shown<Response> {
    let by = &visitor.by.principal;
    if form.get("erase").is_some() {
        threads::erase(&api, by, place.owner.as_ref(), &place.key).await?;
        return Ok(Redirect::to("/console/threads").into_response());
    }
    let content = Content::Text(form.raw("content").unwrap_or_default().replace("\r\n", "\n"));
    let message =
        NewMessage { agent: form.get("agent").map(Into::into), content, if_busy: form.parsed::<IfBusy>("if_busy")? };
    Participant { by: visitor.by.clone(), token: None }
        .post(&api, &place.key, message, form.parsed("once")?, None)
        .await?;
    Ok(Redirect::to(&format!("{}#reply", link(&place.key, &by.user))).into_response())
}

pub(super) async fn forget(State(api): State<Shared>, Posted(visitor, form): Posted) -> Shown<Redirect> {
    let by = &visitor.by.principal;
    // A second click finds it gone, which is what was wanted.
    drop(api.store.forget((&by.tenant, &by.user), &form.required("forget")?).await?);
    Ok(Redirect::to("/console/threads"))
}
