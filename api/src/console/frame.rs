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

pub(super) fn page(visitor: &Visitor, section: Section, title: &str, content: Markup) -> Markup {
    let who = &visitor.by.principal;
    let links = [
        (Section::Inbox, "/console", "Inbox"),
        (Section::Tasks, "/console/tasks", "Tasks"),
        (Section::Threads, "/console/threads", "Threads"),
        (Section::Overview, "/console/overview", "Overview"),
        (Section::Definitions, "/console/definitions", "Agents"),
        (Section::Audit, "/console/audit", "Audit"),
    ];
    let body = html! {
        a.skip href="#content" { "Skip to the content" }
        header.top {
            (brand())
            nav aria-label="Sections" {
                @for (to, href, label) in links {
                    @if to != Section::Audit || who.grants.has_role(Role::Auditor) {
                        a href=(href) aria-current=[(to == section).then_some("page")] { (label) }
                    }
                }
            }
            form.who method="post" action="/console/sign-out" {
                (parts::csrf(visitor))
                span { strong { (who.user) } " · " (who.tenant) }
                button.quiet { "Sign out" }
            }
        }
        main #content { p #offline .notice.warn role="status" hidden { "This page cannot be refreshed just now, so it may be out of date." } (content) }
    };
    document(title, body)
}
