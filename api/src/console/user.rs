//! One user: their grants, their keys, and erasing what they own.

use axum::{
    extract::State,
    response::{IntoResponse, Response},
};
use leasehold_base::{
    id::{Tag, UserName},
    refusal::Refusal,
    text::counted,
    time::Span,
};
use leasehold_definitions::definition::Kind;
use leasehold_engine::access::{Grants, Role};
use leasehold_store::{KeyTerms, Paging};
use leasehold_wire::{erasure::Erasure, key::KeyView};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    error_page::{Shown, redirect_or},
    extract::{Posted, Query},
    form::Form,
    frame::{self, Section},
    parts::{self, text},
    visitor::Visitor,
};
use crate::{
    paging::PageQuery,
    state::{Api, Shared},
};

#[derive(Deserialize)]
pub(super) struct Who {
    name: UserName,
}

pub(super) fn link(name: &UserName) -> String {
    parts::link("/console/user", &[("name", Some(name))])
}

pub(super) async fn grants_of(api: &Api, visitor: &Visitor, name: &UserName) -> Shown<Option<Grants>> {
    let reader = visitor.by.principal.as_user_reader(&visitor.by.principal.tenant)?;
    let first = api.store.users(reader, Some(name), Paging { limit: 1, after: None }).await?.pop();
    Ok(first.filter(|(found, _)| found == name).map(|(_, grants)| grants))
}

pub(super) fn grant_fields(visitor: &Visitor, stored: &Grants) -> Markup {
    let typed = parts::typed(visitor, "grants", "others").and_then(|_| read_grants(&visitor.typed).ok());
    let (grants, asked_for) = (typed.as_ref().unwrap_or(stored), visitor.by.catalog.permissions());
    let others: Vec<_> = grants.permissions.iter().filter(|it| !asked_for.contains(it)).map(|it| &**it).collect();
    let check = |name: &str, value: &str, is_on: bool| html! { label.check { input type="checkbox" name=(name) value=(value) checked[is_on]; (text(value)) } };
    html! {
        fieldset { legend { "Roles" } @for role in Role::ALL.iter().filter(|role| !role.is_installation_wide()) { (check("role", role.as_str(), grants.roles.contains(role))) } }
        @if !asked_for.is_empty() { fieldset { legend { "Permissions" } @for it in &asked_for { (check("permission", it, grants.permissions.contains(it))) } } }
        label { "Other permissions, one on each line" textarea name="others" rows="1" { (others.join("\n")) } }
        label.check { input type="checkbox" name="active" value="true" checked[grants.active]; "Active" }
    }
}

pub(super) fn read_grants(form: &Form) -> Result<Grants, Refusal> {
    let invalid = |why: &dyn std::fmt::Display| Refusal::invalid("invalid_body", why.to_string());
    let others = form.raw("others").unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty());
    Ok(Grants {
        roles: form.all("role").map(|role| role.parse().map_err(|why| invalid(&why))).collect::<Result<_, _>>()?,
        permissions: form
            .all("permission")
            .chain(others)
            .map(|it| it.parse::<Tag>().map_err(|why| invalid(&why)))
            .collect::<Result<_, _>>()?,
        active: form.get("active").is_some(),
    })
}

pub(super) async fn page(
    State(api): State<Shared>,
    visitor: Visitor,
    Query(who): Query<Who>,
    Query(page): Query<PageQuery>,
) -> Shown {
    render(&api, &visitor, (&who.name, &page), html! {}).await
}

async fn render(api: &Api, visitor: &Visitor, (name, page): (&UserName, &PageQuery), news: Markup) -> Shown {
    let by = &visitor.by.principal;
    by.require(Role::Auditor)?;
    let grants = grants_of(api, visitor, name).await?.ok_or_else(|| Refusal::not_found("user"))?;
    let keys = api.store.keys(by.as_user_reader(&by.tenant)?, name, page.paging(|id| id.parse().ok())?).await?;
    let keys = page.page(keys, |key| key.id.to_string());
    let is_admin = by.may_manage_users(&by.tenant).is_ok();
    let may_manage = is_admin && !grants.is_installation_wide();
    let content = html! {
        p.crumbs { a href="/console/users" { "Users" } " / " (name) }
        header.title {
            h1 { (name) @if !grants.active { " " (parts::badge("bad", "inactive")) } }
            div.buttons {
                a.button href=(parts::link("/console/threads", &[("owner", Some(name))])) { "Threads" }
                @if is_admin {
                    (parts::asking(visitor, "erase", "Erase their data", html! {
                        p { "The payloads of their tasks, and their threads, memories and files, are gone for good. The user and the audit trail stay." }
                        label.check { input type="checkbox" name="cancel" value="true"; "Cancel their tasks that have not ended" }
                        button.danger { "Erase it all" }
                    }))
                }
            }
        }
        (news)
        @if grants.is_installation_wide() { p.notice { "An operator or a service is managed only with the database’s address, through " code { "leasehold user" } " and " code { "leasehold key" } "." } }
        div.columns {
            div {
                section.card {
                    h2 { "Keys" }
                    @if keys.items.is_empty() { p.hint { "This user has no key." } } @else { (key_table(visitor, &keys.items, may_manage)) }
                    (parts::next_page("/console/user", &[("name", Some(name))], keys.next_cursor.as_deref()))
                }
                @if may_manage { section.card { h2 { "New key" } (parts::action(visitor, "key", key_fields(visitor))) } }
            }
            aside { section.card {
                h2 { "What they may do" }
                @if may_manage { (parts::action(visitor, "grants", html! { (grant_fields(visitor, &grants)) button.primary { "Save" } })) }
                @else { (parts::value(&leasehold_base::json::to_value(&grants))) }
            } }
        }
    };
    Ok(frame::page(visitor, Section::Users, name, content))
}

fn key_fields(visitor: &Visitor) -> Markup {
    let gateways: Vec<_> = visitor.by.catalog.names(Kind::Gateway).collect();
    html! {
        label { "What it is for" input name="purpose" required value=[parts::typed(visitor, "key", "purpose")]; }
        label { "Expires" select name="lasts" { @for (lasts, label) in [("90d", "In 90 days"), ("30d", "In 30 days"), ("365d", "In a year"), ("", "Never")] { option value=(lasts) { (label) } } } }
        @if !gateways.is_empty() {
            label { "It can reach" select name="gateway" { option value="" { "All that its user can" } @for name in gateways { option value=(name) { "Only the gateway " (name) } } } }
        }
        div.buttons { button.primary { "Make the key" } }
    }
}

fn key_table(visitor: &Visitor, keys: &[KeyView], may_revoke: bool) -> Markup {
    let now = visitor.by.now;
    html! {
        table.stacks {
            thead { tr { @for name in ["Key", "Made", "Last used", "Ends"] { th { (name) } } th { span.unseen-label { "Action" } } } }
            tbody {
                @for key in keys {
                    @let name = key.name.clone().unwrap_or_else(|| parts::short(key.id));
                    tr {
                        th scope="row" { (text(&name)) @if let Some(gateway) = &key.gateway { p.meta { "only the gateway " (gateway) } } }
                        td data-label="Made" { (parts::ago(key.created_at, now)) }
                        td data-label="Last used" { (key.last_used_at.map_or(html! { "never" }, |at| parts::ago(at, now))) }
                        td data-label="Ends" { @match key.expires_at {
                            _ if key.revoked_at.is_some() => (parts::badge("bad", "revoked")),
                            Some(at) if at <= now => (parts::badge("bad", "expired")),
                            Some(at) => (parts::from_now(at, now)),
                            None => "never",
                        } }
                        td.action { @if may_revoke && key.revoked_at.is_none() && key.expires_at.is_none_or(|at| at > now) {
                            (parts::action(visitor, "revoke", html! { button.danger name="key" value=(key.id) aria-label={ "Revoke " (name) } { "Revoke" } }))
                        } }
                    }
                }
            }
        }
    }
}

fn erased(report: &Erasure) -> Markup {
    html! {
        div.notice.(if report.complete { "good" } else { "warn" }) role="status" {
            "Erased " (counted(report.tasks, "task")) " and " (counted(report.threads, "thread")) ". "
            @if report.complete { "Nothing of theirs remains." } @else if report.has_more { "There is more, so erase again." } @else { "These remain, so erase again later:" }
            @if !report.remaining.is_empty() { ul { @for kept in &report.remaining { li { "The " (kept.kind) " " code { (text(&kept.id)) } ": " (parts::phrase(&kept.reason)) } } } }
        }
    }
}

/// Gives what must be shown this once, if anything.
async fn act(api: &Api, visitor: &Visitor, name: &UserName) -> Shown<Option<Markup>> {
    let (store, by, form) = (&api.store, &visitor.by.principal, &visitor.typed);
    by.require(Role::Admin)?;
    grants_of(api, visitor, name).await?.ok_or_else(|| Refusal::not_found("user"))?;
    Ok(match form.get("action") {
        Some("grants") => store.set_user(Some(by), &by.tenant, name, &read_grants(form)?).await?.map(|()| None)?,
        Some("revoke") => store.revoke_key(Some(by), form.required("key")?).await?.map(|()| None)?,
        Some("erase") => {
            Some(erased(&store.erase_user(Some(by), (&by.tenant, name), form.get("cancel").is_some()).await??))
        }
        Some("key") => {
            let (purpose, gateway, lasts) =
                (form.parsed("purpose")?, form.parsed("gateway")?, form.parsed::<Span>("lasts")?);
            let terms = KeyTerms {
                expires_at: lasts.map(|lasts| visitor.by.now + lasts),
                gateway: gateway.as_ref(),
                name: purpose.as_ref(),
            };
            let key = store.create_key(Some(by), &by.tenant, name, terms).await??;
            Some(
                html! { p.notice.good role="status" { "Copy the key now. It is shown this once." br; code #new-key .text { (key.secret) } } },
            )
        }
        _ => Err(Refusal::invalid("invalid_body", "there is no such action"))?,
    })
}

pub(super) async fn post(
    State(api): State<Shared>,
    Query(Who { name }): Query<Who>,
    Posted(visitor): Posted,
) -> Shown<Response> {
    let place = (&name, &PageQuery::default());
    match act(&api, &visitor, &name).await {
        Ok(Some(news)) => {
            Ok(render(&api, &Visitor { typed: Form::default(), ..visitor }, place, news).await?.into_response())
        }
        done => {
            redirect_or(done.map(|_| link(&name)), visitor, async |visitor| {
                render(&api, &visitor, place, html! {}).await
            })
            .await
        }
    }
}
