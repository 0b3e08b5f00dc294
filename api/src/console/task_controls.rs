//! What can be done to a task. The engine says what that is.

use leasehold_base::{id::TaskId, refusal::Refusal};
use leasehold_engine::{
    commands::{
        ForkRequest,
        offers::{Control, Offers},
    },
    model::undoing::{UndoStatus, Undoing},
};
use leasehold_wire::{feedback::NewFeedback, task::TaskView, thread::Content};
use maud::{Markup, html};

use super::{calls, error_page::Shown, form::plain_lines, parts, visitor::Visitor};
use crate::state::Api;

pub(super) fn buttons(visitor: &Visitor, task: &TaskView, offers: &Offers) -> Markup {
    let asking =
        |control: Control, label: &str, fields: Markup| parts::asking(visitor, control.as_str(), label, fields);
    let typed = |name, initial: u32| parts::typed(visitor, "fork", name).map_or(initial.to_string(), String::from);
    let undo = |writes: Vec<_>| {
        html! {
            p { "A new task undoes these writes, last first, each with its own approval. This task can then no longer be forked." }
            (write_list(task.id, &writes, true))
            button.danger { "Undo its writes" }
        }
    };
    html! {
        div.buttons {
            @for control in offers.actions.iter().copied() {
                @match control {
                    Control::Pause => (parts::action(visitor, "pause", html! { button { "Pause" } })),
                    Control::Resume => (parts::action(visitor, "resume", html! { button.primary { "Resume" } })),
                    Control::Cancel => (asking(control, "Cancel", html! { p { "It stops, with its children. What it has written stays." } button.danger { "Cancel the task" } })),
                    Control::Steer => (asking(control, "Steer", html! {
                        p { "Its unsent writes are withdrawn, and its planner hears this at its next step." }
                        label { "Message" textarea name="content" required { (parts::typed(visitor, "steer", "content").unwrap_or_default()) } }
                        button.primary { "Send" }
                    })),
                    Control::Fork => (asking(control, "Fork", html! {
                        p { "A new task decides again from a step. Writes that were made are not repeated." }
                        label { "From step" input type="number" name="step" min="1" max=(task.step + 1) value=(typed("step", offers.fork_step)); }
                        label { "Version" input type="number" name="version" min="1" value=(typed("version", task.agent_version)); }
                        label.check { input type="checkbox" name="shadow" value="true" checked[task.shadow]; " As a shadow, which sends no write" }
                        button.primary { "Fork the task" }
                    })),
                    Control::Compensate => (asking(control, "Compensate", undo(offers.writes.clone()))),
                    Control::CompensateAgain => (asking(control, "Try undoing again", undo(offers.writes.iter().filter(|it| it.status.is_left()).cloned().collect()))),
                    Control::Erase => (asking(control, "Erase", html! { p { "Its input, output, calls and files are gone for good. Its audit trail stays." } button.danger { "Erase its payloads" } })),
                }
            }
        }
    }
}

/// `is_plan` shows how each would be undone, rather than how it stands.
pub(super) fn write_list(task: TaskId, writes: &[Undoing], is_plan: bool) -> Markup {
    let standing = |status| match status {
        UndoStatus::Undone => ("good", "undone"),
        UndoStatus::Resolved => ("good", "seen to"),
        UndoStatus::Stands => ("warn", "not undone yet"),
        UndoStatus::Unconfirmed => ("warn", "may or may not be undone"),
        UndoStatus::NotUndoable => ("bad", "not undone: its tool has no way to"),
        UndoStatus::Failed => ("bad", "not undone: that failed"),
    };
    html! {
        ul.writes {
            @for write in writes {
                li {
                    a href=(calls::whole_path(task, Some(write.call_id))) { code { (parts::text(&write.tool)) } } " "
                    @match (is_plan, &write.by_tool) {
                        (true, Some(tool)) => span.meta { "is undone with " code { (tool) } },
                        (true, None) if write.status == UndoStatus::NotUndoable => (parts::badge("bad", "cannot be undone")),
                        (true, None) => span.meta { "is left to a person" },
                        (false, _) => (parts::badge(standing(write.status).0, standing(write.status).1)),
                    }
                }
            }
        }
    }
}

/// Gives the page to go to.
pub(super) async fn act(api: &Api, visitor: &Visitor, id: TaskId) -> Shown<String> {
    let (store, by, form) = (&api.store, &visitor.by.principal, &visitor.typed);
    let shown = if form.get("action") == Some("feedback") {
        let (score, note) = (form.parsed("score")?.unwrap_or(f64::NAN), form.get("note").map(plain_lines));
        store.give_feedback(by, id, NewFeedback { score, note }).await?.map(|_| id)?
    } else {
        match form.required("action").map_err(|_| Refusal::invalid("invalid_body", "there is no such action"))? {
            control @ (Control::Pause | Control::Resume) => {
                store.set_paused(by, id, control == Control::Pause).await??.id
            }
            Control::Cancel => store.cancel(by, id).await??.id,
            Control::Steer => store.steer_task(by, id, Content::Text(form.lines("content")), None).await??.task_id,
            Control::Fork => {
                let request = ForkRequest {
                    step: form.count("step")?,
                    version: form.count("version")?,
                    shadow: form.get("shadow").is_some(),
                };
                store.fork(&visitor.by, id, request).await??.id
            }
            control @ (Control::Compensate | Control::CompensateAgain) => {
                store.compensate(by, id, control == Control::CompensateAgain).await?.map(|_| id)?
            }
            Control::Erase => store.erase(by, id).await?.map(|()| id)?,
        }
    };
    Ok(format!("/console/tasks/{shown}"))
}
