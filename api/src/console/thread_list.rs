//! A user's threads, and a form with which to start one.

use axum::extract::State;
use leasehold_base::{id::Name, json, text::counted};
use leasehold_definitions::definition::Kind;
use leasehold_engine::access::Role;
use leasehold_store::VisibleThread;
use maud::{Markup, html};
use uuid::Uuid;

use super::{
    error_page::{Shown, redirect_or},
    extract::{Posted, Query},
    frame::{self, Section},
    memories, parts,
    thread::{link, message_fields},
    visitor::Visitor,
};
use crate::{paging::PageQuery, routes::threads::Whose, state::Shared};

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Query(whose): Query<Whose>,
    Query(page): Query<PageQuery>,
) -> Shown {
    let (by, now) = (&visitor.by.principal, visitor.by.now);
    let other = whose.owner.as_ref().filter(|owner| **owner != by.user);
    let found = api.store.threads(by, other, page.paging(|id| id.parse().ok())?).await??;
    let page = page.page(found, |thread| thread.id.to_string());
    let remembered = api.store.memories((&by.tenant, &by.user)).await?;
    let content = html! {
        header.title { h1 { "Threads" @if let Some(owner) = other { " of " (owner) } } @if visitor.refusal.is_some() { a hidden data-address href="/console/threads" {} } }
        @if by.own_listing().is_ok_and(|view| view.owner.is_none()) {
            form.filters { label { "Owner" input name="owner" value=[whose.owner.as_deref()] placeholder=(by.user); } button { "Show" } }
        }
        div.columns {
            div {
                @if page.items.is_empty() {
                    (parts::empty("No threads yet", html! { @if other.is_none() { "Start one here, or with " code { "leasehold chat" } "." } }))
                } @else {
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
            @if other.is_none() { aside { (new_thread(&visitor)) (memories::card(&visitor, &remembered)) } }
        }
    };
    Ok(frame::page(&visitor, Section::Threads, "Threads", content))
}

pub(super) async fn change_memory(
    State(api): State<Shared>,
    Posted(visitor): Posted,
) -> Shown<axum::response::Response> {
    let done = memories::change(&api, &visitor).await;
    redirect_or(done, visitor, |visitor| {
        page(State(api), visitor, Query(Whose { owner: None }), Query(PageQuery::default()))
    })
    .await
}

fn new_thread(visitor: &Visitor) -> Markup {
    let (by, catalog) = (&visitor.by.principal, &visitor.by.catalog);
    let can_talk_to = |name: &&Name| {
        catalog.agent(name).is_some_and(|(_, agent)| {
            by.grants.permit(agent.permission.as_ref()) && json::to_value(&agent.input_schema)["type"] != "object"
        })
    };
    let agents: Vec<_> = catalog.names(Kind::Agent).filter(can_talk_to).collect();
    let key = format!("{}-{}", visitor.by.now.date_naive(), &Uuid::now_v7().simple().to_string()[24..]);
    html! {
        @if by.grants.has_role(Role::Member) && !agents.is_empty() {
            form.card.stack method="post" action=(link(&key, &by.user)) {
                h2 { "New thread" }
                label { "Agent" select name="agent" { @for agent in &agents { option { (agent) } } } }
                (message_fields(visitor, false))
                div.buttons { button.primary { "Send" } }
            }
        }
    }
}
