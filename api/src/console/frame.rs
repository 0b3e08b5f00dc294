//! What every page has around its content.

use leasehold_engine::access::Role;
use maud::{DOCTYPE, Markup, html};

use super::{parts, visitor::Visitor};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Section {
    Inbox,
    Tasks,
    Threads,
    Overview,
    Definitions,
    Audit,
    Users,
    /// For a page that is in none.
    Other,
}

fn document(title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Leasehold" }
                link rel="icon" href="/console/icon.svg";
                link rel="stylesheet" href="/console/console.css";
                script type="module" src="/console/console.js" {}
            }
            body { (body) }
        }
    }
}

fn brand() -> Markup {
    html! { a.brand href="/console" { img src="/console/icon.svg" alt="" width="24" height="24"; "Leasehold" } }
}

/// For someone who may not be signed in.
pub(super) fn bare(title: &str, content: Markup) -> Markup {
    document(title, html! { main.alone { (brand()) div.card { (content) } } })
}

/// The focus goes to it, so that it is seen however far down the page it is.
pub(super) fn refusal(why: &str) -> Markup {
    html! { p #refusal .notice.bad role="alert" tabindex="-1" { strong { "That was not done. " } (parts::sentence(why)) } }
}

pub(super) fn page(visitor: &Visitor, section: Section, title: &str, content: Markup) -> Markup {
    let who = &visitor.by.principal;
    let links = [
        (Section::Inbox, "/console", "Inbox"),
        (Section::Tasks, "/console/tasks", "Tasks"),
        (Section::Threads, "/console/threads", "Threads"),
        (Section::Overview, "/console/overview", "Overview"),
        (Section::Definitions, "/console/definitions", "Agents"),
        (Section::Audit, "/console/audit", "Audit"),
        (Section::Users, "/console/users", "Users"),
    ];
    let is_open = |section| match section {
        Section::Audit | Section::Users => who.grants.has_role(Role::Auditor),
        Section::Threads => who.own_listing().is_ok(),
        _ => who.listing(None).is_ok(),
    };
    let body = html! {
        a.skip href="#content" { "Skip to the content" }
        header.top {
            (brand())
            nav aria-label="Sections" {
                @for (to, href, label) in links {
                    @if is_open(to) {
                        a href=(href) aria-current=[(to == section).then_some("page")] { (label) }
                    }
                }
            }
            @if is_open(Section::Other) {
                form.search role="search" action="/console/search" {
                    input type="search" name="q" aria-label="Search by id, label or thread" placeholder="Id, label or thread" required;
                }
            }
            form.who method="post" action="/console/sign-out" {
                (parts::csrf(visitor))
                span { strong { (who.user) } " · " (who.tenant) }
                button.quiet { "Sign out" }
            }
        }
        main #content {
            p #offline .notice.warn.floating role="status" hidden { "This page cannot be refreshed just now, so it may be out of date." }
            p #held .notice.floating role="status" hidden { "There is news. It is held back while you select text or point at the list." }
            @if let Some(why) = &visitor.refusal { (refusal(why)) }
            (content)
        }
    };
    document(title, body)
}
