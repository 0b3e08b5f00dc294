//! A task's events and budget.

use leasehold_base::{text::number, time::Span};
use leasehold_definitions::budget::Budget;
use leasehold_engine::model::usage::UsageView;
use leasehold_wire::timeline::Event;
use maud::{Markup, html};

use super::parts;

fn title(event: &Event) -> (&'static str, String) {
    let step = event.data["action"].as_str().map(|action| format!("Step {}: {action}", event.data["step"]));
    let (tone, title) = match event.kind.as_str() {
        "task.claimed" => ("plain", "Picked up"),
        "task.released" => ("plain", "Handed back to the queue"),
        "task.parked" => ("warn", "Set aside"),
        "task.succeeded" => ("good", "Succeeded"),
        "task.failed" => ("bad", "Failed"),
        "step.decided" => ("busy", step.as_deref().unwrap_or("Decided")),
        "task.build_changed" => ("plain", "On the build"),
        "step.dropped" => ("warn", "Decision dropped, since a message came"),
        "step.feedback" => ("warn", "Sent back to the planner"),
        "planner.failed" => ("bad", "The planner failed"),
        "lease.lost" => ("bad", "Its worker stopped"),
        "call.approved" => ("good", "Approved"),
        "call.dispatched" => ("busy", "Write sent"),
        "call.attempt_failed" => ("bad", "Attempt failed"),
        "call.uncertain" => ("bad", "Outcome unknown"),
        "call.settled" if event.data["error"].is_null() => ("good", "Call ended"),
        "call.settled" if event.data["unconfirmed"] == true => ("warn", "Call ended"),
        "call.settled" => ("bad", "Call ended"),
        "review.opened" => ("warn", "Asked a person"),
        "review.voted" => ("plain", "A person voted"),
        other => ("plain", other.trim_start_matches("task.")),
    };
    (tone, title.replace(['.', '_'], " "))
}

fn detail(event: &Event) -> Markup {
    match event.kind.as_str() {
        "step.decided" => html! {},
        _ => parts::phrase(&event.facts()),
    }
}

/// Each event with the time that passed since the one before.
pub(super) fn events(events: &[Event]) -> Markup {
    // That a task waits for a person is already said by the review that it opened.
    let events = events.iter().filter(|event| event.kind != "task.parked" || event.data["status"] != "in_review");
    let earlier = [None].into_iter().chain(events.clone().map(Some));
    html! {
        ol.timeline {
            @for (event, earlier) in events.zip(earlier) {
                @let (tone, title) = title(event);
                li.(tone) {
                    span.main {
                        strong { (parts::sentence(&title)) } " "
                        span.meta { (detail(event)) }
                        @if let Some(review) = event.data["review_id"].as_str() { " " a href={ "/console/reviews/" (review) } { "Open the review" } }
                    }
                    span.side {
                        (parts::clock(event.at))
                        @if let Some(earlier) = earlier { span.meta { "+" (Span::between(earlier.at, event.at).rough()) } }
                    }
                }
            }
        }
    }
}

pub(super) fn budget(usage: &UsageView, budget: &Budget) -> Markup {
    let count = |used: u64, max: Option<u64>| (Some(used.to_string()), max.map(|max| max.to_string()));
    let rows = [
        ("Steps", count(usage.steps, budget.max_steps)),
        ("Tool calls", count(usage.tool_calls, budget.max_tool_calls)),
        ("Input tokens", count(usage.input_tokens, budget.max_input_tokens)),
        ("Output tokens", count(usage.output_tokens, budget.max_output_tokens)),
        ("Cost", (usage.cost.map(|cost| cost.to_string()), budget.max_cost.map(|max| max.to_string()))),
    ];
    html! {
        dl.facts {
            @for (name, (used, max)) in &rows {
                dt { (name) }
                dd {
                    (used.as_ref().map_or("not known".into(), number))
                    @if let Some(max) = max { span.meta { " of " (number(max)) } @if let Some(used) = used { meter value=(used) max=(max) aria-label=(name) {} } }
                }
            }
        }
    }
}
