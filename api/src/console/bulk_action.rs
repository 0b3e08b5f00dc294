//! Cancelling, pausing or resuming the tasks of a search. The count comes first, and only what was counted is changed.

use axum::extract::State;
use leasehold_base::text::counted;
use leasehold_wire::{
    bulk_action::{BulkAction, TaskAction},
    task_filter::TaskFilter,
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    error_page::Shown,
    extract::{Filtered, Posted, Query},
    frame::{self, Section},
    parts,
    visitor::Visitor,
};
use crate::state::Shared;

#[derive(Deserialize)]
pub(super) struct Choice {
    action: TaskAction,
}

/// The parts of the filter that are set, as a query names them.
pub(super) fn stated(filter: &TaskFilter) -> Vec<(&'static str, String)> {
    let single = [
        ("status", filter.status.map(|it| it.to_string())),
        ("agent", filter.agent.as_ref().map(ToString::to_string)),
        ("tenant", filter.tenant.as_ref().map(ToString::to_string)),
        ("parent_id", filter.parent_id.map(|it| it.to_string())),
        ("since", filter.since.map(|it| it.to_rfc3339())),
        ("before", filter.before.map(|it| it.to_rfc3339())),
    ];
    let labels = filter.label.iter().map(|label| ("label", label.clone()));
    labels.chain(single.into_iter().filter_map(|(name, value)| Some((name, value?)))).collect()
}

fn link(path: &str, filter: &TaskFilter, action: Option<TaskAction>) -> String {
    let stated = stated(filter);
    let pairs = stated.iter().map(|(name, value)| (*name, Some(&**value)));
    parts::link(path, &pairs.chain([("action", action.map(TaskAction::as_str))]).collect::<Vec<_>>())
}

fn bulk(filter: &TaskFilter, action: TaskAction, dry_run: bool) -> BulkAction {
    BulkAction { filter: filter.clone(), action, dry_run, limit: None, cursor: None }
}

/// Those of the actions that this visitor may take on such tasks.
pub(super) fn offers(visitor: &Visitor, filter: &TaskFilter) -> Markup {
    let may_take = |action: &&TaskAction| bulk(filter, **action, true).scope(&visitor.by.principal).is_ok();
    html! {
        div.buttons {
            @for action in TaskAction::ALL.iter().filter(may_take) {
                a.button href=(link("/console/actions", filter, Some(*action))) { (parts::capitalized(action.as_str())) " all…" }
            }
        }
    }
}

pub(super) async fn count(
    State(api): State<Shared>,
    visitor: Visitor,
    Filtered(filter): Filtered,
    Query(Choice { action }): Query<Choice>,
) -> Shown {
    let outcome = api.store.act_on_many(&visitor.by.principal, &bulk(&filter, action, true), visitor.by.now).await??;
    let order = format!("{} {}", parts::capitalized(action.as_str()), counted(outcome.matched, "task"));
    let back = link("/console/tasks", &filter, None);
    let content = html! {
        header.title { h1 { (order) "?" } }
        @if outcome.matched == 0 {
            (parts::empty(&format!("There is no such task that you can {action}"), html! { a href=(back) { "Back to the tasks" } }))
        } @else {
            // Without an action, it is posted to this same address, filter included.
            form.card.stack.narrow method="post" {
                (parts::csrf(&visitor))
                input type="hidden" name="before" value=(outcome.before.to_rfc3339());
                dl.facts { @for (name, value) in stated(&filter) { dt { (parts::capitalized(&name.replace('_', " "))) } dd { (parts::text(&value)) } } }
                p {
                    "This also applies to their children."
                    @if action == TaskAction::Cancel { " A cancelled task cannot go on, and its writes are not undone." }
                }
                div.buttons { button.primary[action != TaskAction::Cancel].danger[action == TaskAction::Cancel] { (order) } a.button href=(back) { "Back" } }
            }
        }
    };
    Ok(frame::page(&visitor, Section::Tasks, &order, content))
}

pub(super) async fn act(
    State(api): State<Shared>,
    Filtered(filter): Filtered,
    Query(Choice { action }): Query<Choice>,
    Posted(visitor): Posted,
) -> Shown {
    let counted_ones = TaskFilter { before: Some(visitor.typed.required("before")?), ..filter.clone() };
    let outcome =
        api.store.act_on_many(&visitor.by.principal, &bulk(&counted_ones, action, false), visitor.by.now).await??;
    let done = match action {
        TaskAction::Cancel => "Cancelled",
        TaskAction::Pause => "Paused",
        TaskAction::Resume => "Resumed",
    };
    let title = format!("{done} {}", counted(outcome.changed, "task"));
    let content = html! {
        header.title { h1 { (title) } }
        @if outcome.skipped > 0 { p.notice { (counted(outcome.skipped, "other task")) " needed no change, had ended, or could not be changed." } }
        @if let Some(why) = &outcome.first_refusal { p.notice.warn { (parts::sentence(why)) } }
        p { a.button href=(link("/console/tasks", &filter, None)) { "Back to the tasks" } }
    };
    Ok(frame::page(&visitor, Section::Tasks, &title, content))
}
