//! Votes, allowances and the spend cap, as parts of pages.

use leasehold_base::{money::Money, text::number, time::Time};
use leasehold_definitions::allowance::Over;
use leasehold_engine::model::{allowance::Draw, review::Review};
use leasehold_wire::{allowance::AllowanceView, spending::SpendingView};
use maud::{Markup, html};

use super::parts::{self, text};

pub(super) fn votes(review: &Review, now: Time) -> Markup {
    html! {
        @if review.votes_needed() > 1 {
            section #votes .card data-live {
                h2 { (review.votes.len()) " of " (review.votes_needed()) " votes" }
                @for vote in &review.votes {
                    p { strong { (vote.user) } " agreed " (parts::ago(vote.at, now)) "." @if let Some(note) = &vote.note { " Note: " (text(note)) } }
                }
                p.hint {
                    "Votes must come from different people, and not from the task's owner or anyone who changed the call."
                    @if let Some(permission) = &review.subject.permission { " Each needs the permission " code { (text(permission)) } "." }
                }
            }
        }
    }
}

fn gauge(label: &str, used: Money, max: Money) -> Markup {
    html! { meter aria-label=(label) value=(used) max=(max) {} }
}

pub(super) fn draws(draws: &[Draw]) -> Markup {
    html! {
        section.card aria-label="Allowances" {
            h2 { "Allowances" }
            @for draw in draws {
                h3 { (draw.allowance) @if let Some(key) = &draw.key { " for " (text(key)) } }
                p { (number(draw.used)) " of " (number(draw.max)) " used in the last " (draw.window) ". This call takes " strong { (number(draw.amount)) } "." (gauge("Used", draw.used, draw.max)) }
                @if draw.asks_for_excess() {
                    p.notice.warn { "If you approve, it may go " strong { (number(draw.excess)) } " beyond this allowance." }
                } @else if draw.used + draw.amount > draw.max {
                    p.notice.warn {
                        "That does not fit just now. Unless there is room when it is sent, "
                        @if draw.over == Over::Deny { "the call is denied." } @else { "the excess needs an approval of its own." }
                    }
                }
            }
        }
    }
}

pub(super) fn usage(sums: &[AllowanceView], is_cut: bool, spending: Option<&SpendingView>) -> Markup {
    html! {
        @if let Some(it) = spending {
            section.card aria-label="Spend cap" {
                h2 { "Spend cap" }
                p { (number(it.spent)) " of " (number(it.max_cost)) " spent in the last " (it.window) "." (gauge("Spent", it.spent, it.max_cost)) }
                @if it.is_at_cap() { p.notice.warn { "Work that costs something waits until older spending leaves the window, or the cap is raised." } }
            }
        }
        @if !sums.is_empty() {
            section.card.scroll tabindex="0" aria-label="Allowances" {
                h2 { "Allowances" }
                table.stacks {
                    thead { tr { @for name in ["Allowance", "Key", "Used", "Window", "Beyond it"] { th { (name) } } } }
                    tbody {
                        @for sum in sums {
                            tr {
                                th scope="row" { (sum.name) }
                                td data-label="Key" { (text(sum.key.as_deref().unwrap_or("–"))) }
                                td data-label="Used" { (number(sum.used)) " of " (number(sum.max)) (gauge("Used", sum.used, sum.max)) }
                                td data-label="Window" { (sum.window) }
                                td data-label="Beyond it" { @if sum.over == Over::Deny { "denied" } @else { "reviewed" } }
                            }
                        }
                    }
                }
                @if is_cut { p.hint { "There are more. " code { "leasehold allowances" } " lists them all, or finds one key." } }
            }
        }
    }
}
