//! A tenant's users, and adding one.

use axum::{extract::State, response::Response};
use leasehold_base::{id::UserName, refusal::Refusal};
use leasehold_engine::access::{Grants, Role};
use maud::html;
use serde::Deserialize;

use super::{
    error_page::{Shown, redirect_or},
    extract::{Posted, Query},
    frame::{self, Section},
    parts, user,
    visitor::Visitor,
};
use crate::{paging::PageQuery, state::Shared};

#[derive(Default, Deserialize)]
pub(super) struct Narrowed {
    name: Option<String>,
}

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Query(narrowed): Query<Narrowed>,
    Query(page): Query<PageQuery>,
) -> Shown {
    let by = &visitor.by.principal;
    by.require(Role::Auditor)?;
    let users = match narrowed.name.as_deref().map(str::parse::<UserName>).transpose() {
        Ok(start) => {
            api.store
                .users(by.as_user_reader(&by.tenant)?, start.as_ref(), page.paging(|name| name.parse().ok())?)
                .await?
        }
        Err(_) => Vec::new(),
    };
    let page = page.page(users, |(name, _)| name.to_string());
    let content = html! {
        header.title { h1 { "Users of " (by.tenant) } }
        form.filters { label.grow { "Name starts with" input name="name" value=[&narrowed.name]; } button { "Filter" } }
        div.columns {
            div {
                @if page.items.is_empty() { (parts::empty("No user matches", html! { a href="/console/users" { "Show all users" } })) } @else {
                    ul.rows.card aria-label="Users, by name" {
                        @for (name, grants) in &page.items {
                            li { a.row href=(user::link(name)) {
                                span.main {
                                    strong { (name) @if !grants.active { " " (parts::badge("bad", "inactive")) } }
                                    span.meta { @if grants.roles.is_empty() { "no role" } (grants.roles.iter().map(|role| role.as_str()).collect::<Vec<_>>().join(", ")) @for it in &grants.permissions { " " code.chip { (parts::text(it)) } } }
                                }
                            } }
                        }
                    }
                }
                (parts::next_page("/console/users", &[("name", narrowed.name.as_deref())], page.next_cursor.as_deref()))
            }
            @if by.may_manage_users(&by.tenant).is_ok() {
                aside { section.card {
                    h2 { "Add a user" }
                    (parts::action(&visitor, "grants", html! {
                        label { "Name" input name="user" required value=[visitor.typed.raw("user")]; }
                        (user::grant_fields(&visitor, &Grants { roles: vec![Role::Member], ..Grants::default() }))
                        button.primary { "Add the user" }
                    }))
                } }
            }
        }
    };
    Ok(frame::page(&visitor, Section::Users, "Users", content))
}

pub(super) async fn add(State(api): State<Shared>, Posted(visitor): Posted) -> Shown<Response> {
    let (by, form) = (&visitor.by.principal, &visitor.typed);
    let added = async {
        by.require(Role::Admin)?;
        let name: UserName = form.required("user")?;
        if user::grants_of(&api, &visitor, &name).await?.is_some() {
            Err(Refusal::conflict("user_exists", format!("there is already a user `{name}`")))?;
        }
        api.store.set_user(Some(by), &by.tenant, &name, &user::read_grants(form)?).await??;
        Ok(user::link(&name))
    };
    let added = added.await;
    redirect_or(added, visitor, |visitor| {
        page(State(api), visitor, Query(Narrowed::default()), Query(PageQuery::default()))
    })
    .await
}
