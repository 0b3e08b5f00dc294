//! Submitting a task.

use axum::{extract::State, response::Response};
use leasehold_base::{id::Name, json::empty_object, refusal::Refusal};
use leasehold_definitions::{agent::Agent, definition::Kind};
use leasehold_engine::{access::Role, commands::Submission};
use maud::html;
use serde::Deserialize;

use super::{
    error_page::{Shown, redirect_or},
    extract::{Posted, Query},
    form::Errors,
    frame::{self, Section},
    parts,
    schema_form::SchemaForm,
    visitor::Visitor,
};
use crate::{routes::submit, state::Shared};

#[derive(Deserialize)]
pub(super) struct Choice {
    agent: Option<Name>,
}

fn fields(agent: &Agent) -> SchemaForm<'_> {
    SchemaForm::new(("input", "Input"), agent.input_schema.as_ref(), None)
}

pub(super) async fn page(visitor: Visitor, Query(choice): Query<Choice>) -> Shown {
    render(&visitor, choice.agent.as_deref(), &Errors::new())
}

fn render(visitor: &Visitor, chosen: Option<&str>, errors: &Errors) -> Shown {
    let (catalog, by) = (&visitor.by.catalog, &visitor.by.principal);
    by.require(Role::Member)?;
    let agents = catalog.names(Kind::Agent).filter_map(|name| Some((name, catalog.agent(name)?.1)));
    let agents: Vec<_> = agents.filter(|(_, agent)| by.grants.permit(agent.permission.as_ref())).collect();
    let chosen = agents.iter().find(|(name, _)| chosen == Some(name)).or(agents.first());
    let content = html! {
        p.crumbs { a href="/console/tasks" data-back { "Tasks" } " / New" }
        header.title { h1 { "New task" } }
        @if let Some((chosen, agent)) = chosen {
            form.filters action="/console/submit" {
                label { "Agent" select name="agent" data-submits { @for (name, _) in &agents { option value=(name) selected[name == chosen] { (name) } } } }
                button.without-script { "Choose" }
            }
            form.card.stack.narrow method="post" action={ "/console/submit?agent=" (chosen) } {
                (parts::csrf(visitor))
                // A double click or a reload then gives the same task.
                input type="hidden" name="key" value=(uuid::Uuid::now_v7());
                input type="hidden" name="agent" value=(chosen);
                @if !agent.description.is_empty() { p { (parts::text(&agent.description)) } }
                (fields(agent).render(&visitor.typed, errors))
                div.buttons { button.primary { "Submit" } }
            }
        } @else {
            (parts::empty("There is no agent that you may run", html! { "An operator adds agents with " code { "leasehold apply" } "." }))
        }
    };
    Ok(frame::page(visitor, Section::Tasks, "New task", content))
}

pub(super) async fn submit(State(api): State<Shared>, Posted(visitor): Posted) -> Shown<Response> {
    let (form, mut errors) = (&visitor.typed, Errors::new());
    let submitted = async {
        let name: String = form.required("agent")?;
        let input = match visitor.by.catalog.agent(&name).map(|(_, agent)| (agent, fields(agent))) {
            Some((agent, fields)) if agent.input_schema.is_some() => fields.require(form).map(Some),
            Some((_, fields)) => fields.read(form),
            None => Ok(None),
        };
        let input = input.map_err(|found| {
            errors = found;
            Refusal::invalid("invalid_input", "something below needs to be put right")
        })?;
        let task = Submission { agent: name, input: input.unwrap_or_else(empty_object), ..Submission::default() };
        Ok(format!(
            "/console/tasks/{}",
            submit::submit(&api, &visitor.by, form.parsed("key")?, None, vec![task]).await?[0].id
        ))
    };
    let submitted = submitted.await;
    redirect_or(submitted, visitor, async |visitor| render(&visitor, visitor.typed.get("agent"), &errors)).await
}
