//! A task's steps on a time axis, which shows where its time went.

use std::collections::BTreeMap;

use leasehold_base::{
    id::TaskId,
    time::{Span, Time},
};
use leasehold_engine::model::call::Call;
use leasehold_wire::timeline::Event;
use maud::{Markup, html};

use super::{calls, parts};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Activity {
    Planner,
    Tools,
    Waiting,
    People,
    Queue,
}

impl Activity {
    /// Its class, and its name.
    fn look(self) -> (&'static str, &'static str) {
        match self {
            Self::Planner => ("busy", "Model or planner"),
            Self::Tools => ("calm", "Tools"),
            Self::Waiting => ("plain", "Waiting"),
            Self::People => ("warn", "People"),
            Self::Queue => ("faint", "In the queue"),
        }
    }
}

#[derive(Debug, PartialEq)]
struct Stretch {
    step: u64,
    on: Activity,
    from: Time,
    to: Time,
}

/// What ends a stretch says what it was spent on, unless the task was parked. `now` is given if the last one goes on.
fn stretches(events: &[Event], now: Option<Time>) -> Vec<Stretch> {
    let first = events.iter().find(|event| event.kind == "step.decided").and_then(|event| event.data["step"].as_u64());
    let (mut step, mut parked, mut all) = (first.unwrap_or(1) - 1, None, Vec::new());
    for (index, event) in events.iter().enumerate() {
        parked = match event.kind.as_str() {
            "task.parked" if event.data["status"] == "in_review" => Some(Activity::People),
            "task.parked" => Some(Activity::Waiting),
            "task.claimed" | "review.closed" | "task.resumed" | "children.ended" => None,
            _ => parked,
        };
        step = event.data["step"].as_u64().filter(|_| event.kind == "step.decided").unwrap_or(step);
        let next = events.get(index + 1);
        let on = parked.or(match next.map_or("", |next| &next.kind) {
            "task.claimed" => Some(Activity::Queue),
            "step.decided" | "step.dropped" | "planner.failed" | "context.shortened" | "task.build_changed" => {
                Some(Activity::Planner)
            }
            kind => kind.starts_with("call.").then_some(Activity::Tools),
        });
        if let Some((on, to)) = on.zip(next.map(|next| next.at).or(now)) {
            all.push(Stretch { step: (step + u64::from(on == Activity::Planner)).max(1), on, from: event.at, to });
        }
    }
    all
}

pub(super) fn card(task: TaskId, events: &[Event], calls: &[Call], now: Option<Time>) -> Markup {
    let stretches = stretches(events, now);
    let Some((start, end)) = stretches.first().zip(stretches.last()).map(|(first, last)| (first.from, last.to)) else {
        return html! { @if !calls.is_empty() { section.card { h2 { "Calls" } @for call in calls { (calls::call(task, call, "call", false)) } } } };
    };
    let share = |from, to| {
        100.0 * Span::between(from, to).get().as_secs_f64() / Span::between(start, end).get().as_secs_f64().max(1e-6)
    };
    let mut totals = BTreeMap::<_, std::time::Duration>::new();
    stretches.iter().for_each(|it| *totals.entry(it.on).or_default() += Span::between(it.from, it.to).get());
    let mut steps = BTreeMap::<_, Vec<_>>::new();
    stretches.iter().for_each(|it| steps.entry(it.step).or_default().push(it));
    html! {
        section.card aria-label="Steps" {
            h2 { "Steps" }
            ul.legend { @for (on, total) in totals { li.(on.look().0) { (on.look().1) " " strong { (Span::from(total).rough()) } } } }
            div.axis.meta { (parts::clock(start)) span { "+" (Span::between(start, end).rough()) } }
            ol.steps {
                @for (step, stretches) in steps {
                    @let decided = events.iter().find(|event| event.kind == "step.decided" && event.data["step"] == step);
                    li {
                        p {
                            strong { "Step " (step) } " "
                            @if let Some(decided) = decided {
                                span.meta { (decided.data["action"].as_str().unwrap_or_default().replace('_', " ")) }
                                @if let Some(model) = decided.data["model"].as_str() { " " a href={ "/console/tasks/" (task) "/transcript?step=" (step) } { "What " (model) " saw" } }
                            }
                        }
                        svg role="img" aria-label=(stretches.iter().map(|it| caption(it)).collect::<Vec<_>>().join(", ")) {
                            @for it in stretches {
                                rect.(it.on.look().0) x=(format!("{:.2}%", share(start, it.from).min(99.6))) width=(format!("{:.2}%", share(it.from, it.to).max(0.4))) height="100%" { title { (caption(it)) } }
                            }
                        }
                        @if let Some(said) = decided.and_then(|event| event.data["summary"].as_str()) { p.meta { (parts::text(said)) } }
                        @for call in calls.iter().filter(|call| u64::from(call.step) == step) { (calls::call(task, call, "call", false)) }
                    }
                }
            }
        }
    }
}

fn caption(stretch: &Stretch) -> String {
    format!("{}: {}", stretch.on.look().1, Span::between(stretch.from, stretch.to).rough())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_stretch_goes_to_what_the_task_was_waiting_on() {
        let kinds = "task.submitted task.claimed step.decided task.parked review.voted review.closed task.claimed call.settled step.decided";
        let event = |(seq, kind): (i64, &str)| Event {
            seq,
            kind: kind.into(),
            at: Time::from_timestamp(seq, 0).unwrap(),
            data: json!({"status": "in_review", "step": 1 + seq / 8}),
        };
        let events: Vec<_> = (0..).zip(kinds.split(' ')).map(event).collect();
        let found: Vec<_> = stretches(&events, None).iter().map(|it| (it.step, it.on, it.from.timestamp())).collect();
        use Activity::*;
        assert_eq!(
            found,
            [
                (1, Queue, 0),
                (1, Planner, 1),
                (1, People, 3),
                (1, People, 4),
                (1, Queue, 5),
                (1, Tools, 6),
                (2, Planner, 7)
            ]
        );
    }
}
