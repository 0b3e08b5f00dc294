//! The forms that decide a review, and reading them back.

use leasehold_base::{json, refusal::Refusal, text::spelled_out};
use leasehold_definitions::budget::Budget;
use leasehold_engine::model::{
    reason::ReasonCode,
    review::{DecisionKind, Review, ReviewDecision, ReviewKind},
};
use maud::{Markup, html};
use serde_json::Value;

use super::{extract::Form, parts, visitor::Visitor};

/// The form that holds the edited arguments. Approve submits it too, so that an edit which was not saved is noticed.
const EDIT_FORM: &str = "edit-arguments";

fn label(review: &Review, decision_kind: DecisionKind) -> &'static str {
    match (decision_kind, review.kind) {
        (DecisionKind::Approve, _) => "Approve",
        (DecisionKind::Reject, _) => "Reject",
        (DecisionKind::RequestChanges, _) => "Ask the agent for changes",
        (DecisionKind::Revise, _) => "Change the arguments",
        (DecisionKind::Answer, _) => "Send the answer",
        (DecisionKind::ConfirmSucceeded, _) => "It happened",
        (DecisionKind::ConfirmFailed, _) => "It did not happen",
        (DecisionKind::Retry, ReviewKind::UnknownOutcome) => "Send it again",
        (DecisionKind::Retry, _) => "Retry",
        (DecisionKind::Resume, _) => "Go on",
        (DecisionKind::Fail, _) if review.subject.delivery.is_some() => "Drop the event",
        (DecisionKind::Fail, _) => "Give the task up",
        (DecisionKind::Resolve, _) => "Mark as done by hand",
    }
}

pub(super) fn confirmation(decision_kind: DecisionKind) -> &'static str {
    match decision_kind {
        DecisionKind::Approve => "Approved. The task goes on.",
        DecisionKind::Reject => "Rejected. The agent will be told.",
        DecisionKind::Revise => "Your change is saved. It is a new review, which needs approval.",
        _ => "Your decision is recorded.",
    }
}

/// One form for each decision that the visitor may take. The usual one is open, and the others are a click away.
/// `typed` is what they sent last time, if it was not valid.
pub(super) fn forms(visitor: &Visitor, review: &Review, typed: Option<&Form>) -> Markup {
    let tool = review.call.as_ref().and_then(|call| visitor.by.catalog.tool(&call.tool));
    let right = |decision_kind| review.right_to(&visitor.by.principal, decision_kind, tool.map(|(_, tool)| tool));
    let has_voted = review.has_vote_of(&visitor.by.principal.user);
    let is_offered = |decision_kind| right(decision_kind).is_ok() && !(has_voted && review.lets_through(decision_kind));
    let lack = review.decisions.first().and_then(|usual| right(*usual).err());
    html! {
        section.card.decide.while-open {
            h2 { "Your decision" }
            @if let Some(lack) = lack { p.notice { "This is for someone else to decide. " (parts::sentence(&lack.message)) "." } }
            @if has_voted { p.notice role="status" { "Your vote is recorded. Nothing is sent until enough others have voted." } }
            @for (index, decision_kind) in review.decisions.iter().copied().enumerate().filter(|(_, decision_kind)| is_offered(*decision_kind)) {
                @let was_sent = |form: &&Form| form.get("decision") == Some(decision_kind.as_str());
                @let has_edit = |form: &&Form| decision_kind == DecisionKind::Revise && is_edited(review, form);
                @let typed = typed.filter(|form| was_sent(form) || has_edit(form));
                // Whether a write happened has no usual answer, so none is offered as one.
                @if index == 0 && review.kind != ReviewKind::UnknownOutcome {
                    (form(visitor, review, decision_kind, typed, true))
                } @else {
                    details open[typed.is_some()] { summary { (label(review, decision_kind)) "…" } (form(visitor, review, decision_kind, typed, false)) }
                }
            }
        }
    }
}

fn form(
    visitor: &Visitor,
    review: &Review,
    decision_kind: DecisionKind,
    typed: Option<&Form>,
    is_usual: bool,
) -> Markup {
    let joins = (decision_kind == DecisionKind::Approve && review.kind == ReviewKind::Approval).then_some(EDIT_FORM);
    let area = |label: Markup, name: &str, initial: &str| {
        let text = typed.and_then(|form| form.raw(name)).unwrap_or(initial);
        // A browser drops one newline at the start of a text area.
        html! { label { (label) textarea name=(name) form=[joins] rows=(text.lines().count().clamp(1, 10)) { "\n" (text) } } }
    };
    let is_grave = matches!(
        (decision_kind, review.kind),
        (DecisionKind::Reject | DecisionKind::Fail, _) | (DecisionKind::Retry, ReviewKind::UnknownOutcome)
    );
    html! {
        form.stack id=[(decision_kind == DecisionKind::Revise).then_some(EDIT_FORM)] method="post" action={ "/console/reviews/" (review.id) } {
            (parts::csrf(visitor))
            input type="hidden" name="expected_version" value=(review.version);
            input type="hidden" name="plan_hash" value=[review.call.as_ref().and_then(|call| call.plan_hash.as_ref())];
            @match (decision_kind, review.kind) {
                (DecisionKind::Revise, _) => {
                    @for (index, (name, stated)) in arguments(review).enumerate() { (area(parts::text(&name), &format!("argument.{index}"), &editable(&stated))) }
                    (area(html! { "More arguments, as JSON (optional)" }, "more", ""))
                }
                (DecisionKind::Answer, _) => @match choices(review) {
                    Some(choices) => label { "Answer" select name="choice" required {
                        option value="" { "Choose…" }
                        @for (index, choice) in choices.iter().enumerate() { option value=(index) { (choice_label(choice)) } }
                    } },
                    None => (area(html! { "Answer" @if !review.takes_text() { " (a number, or JSON)" } }, "answer", "")),
                },
                (DecisionKind::ConfirmSucceeded, _) | (DecisionKind::Resolve, ReviewKind::Handoff) => (area(html! { "Result, as text or JSON" }, "result", "")),
                (DecisionKind::Retry, ReviewKind::UnknownOutcome) => p.notice.warn { "If the first request took effect, this may do it twice." },
                (DecisionKind::Retry, ReviewKind::DeadLetter) if review.subject.delivery.is_none() => label.check { input type="checkbox" name="upgrade" value="true"; "Use the agent’s current version" },
                (DecisionKind::Resume, _) => @if let Some(total) = current_total(review) {
                    label { "New total (now " (json::text(&total)) ")" input name="total" required value=[typed.and_then(|form| form.raw("total"))]; }
                },
                _ => {}
            }
            (area(html! { "Note (optional)" }, &format!("note.{decision_kind}"), ""))
            button.wide.primary[is_usual].danger[is_grave] form=[joins] name="decision" value=(decision_kind) { (if decision_kind == DecisionKind::Revise { "Save the change" } else { label(review, decision_kind) }) }
        }
    }
}

fn arguments(review: &Review) -> impl Iterator<Item = (String, Value)> {
    review.call.iter().filter_map(|call| call.arguments.read::<serde_json::Map<_, _>>()).flatten()
}

fn editable(stated: &Value) -> String {
    stated.as_str().map_or_else(|| format!("{stated:#}"), str::to_owned)
}

fn choices(review: &Review) -> Option<Vec<Value>> {
    let schema = review.subject.schema.as_ref()?;
    schema["enum"]
        .as_array()
        .cloned()
        .or_else(|| (schema["type"] == "boolean").then(|| vec![true.into(), false.into()]))
}

/// An option cannot hold markup, so its hidden characters are spelled out as in a terminal.
fn choice_label(choice: &Value) -> String {
    match choice {
        Value::Bool(true) => "Yes".into(),
        Value::Bool(false) => "No".into(),
        other => spelled_out(&json::text(other)),
    }
}

/// The budget's figure for the limit that was reached, if raising it is what lets the task go on.
fn current_total(review: &Review) -> Option<Value> {
    // A resume starts the count of errors afresh, so that limit need not be raised.
    let code = Some(&review.reason.code).filter(|code| **code != ReasonCode::MaxSameError)?.as_ref();
    json::to_value(&review.subject.budget).get(code).cloned()
}

/// As a browser sends it, whatever line ends it had.
fn plain_lines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}")
}

fn parse(what: &str, text: &str) -> Result<Value, Refusal> {
    json::parse(text.as_bytes())
        .map_err(|error| Refusal::invalid("invalid_body", format!("`{what}` is not a number or valid JSON: {error}")))
}

pub(super) fn read(review: &Review, form: &Form) -> Result<ReviewDecision, Refusal> {
    let kind: DecisionKind = form.required("decision")?;
    if kind == DecisionKind::Approve && is_edited(review, form) {
        let message =
            "you changed the arguments without saving them. Save the change, or undo it to approve what is shown";
        return Err(Refusal::invalid("unsaved_edit", message));
    }
    let mut decision = ReviewDecision {
        expected_version: form.required("expected_version")?,
        plan_hash: form.get("plan_hash").map(Into::into),
        note: form.get(&format!("note.{kind}")).map(plain_lines),
        upgrade: form.get("upgrade").is_some(),
        ..ReviewDecision::on(review, kind)
    };
    if let Some(result) = form.get("result") {
        decision.result =
            if result.starts_with(['{', '[']) { parse("result", result)? } else { plain_lines(result).into() };
    }
    decision.answer = match (form.parsed::<usize>("choice")?, form.get("answer")) {
        (Some(index), _) => choices(review).and_then(|choices| choices.get(index).cloned()),
        (None, Some(answer)) if review.takes_text() => Some(plain_lines(answer).into()),
        (None, answer) => answer.map(|answer| parse("answer", answer).unwrap_or_else(|_| answer.into())),
    };
    if let Some(total) = form.get("total") {
        let totals = serde_json::json!({review.reason.code.to_string(): total.parse::<u64>().map_or(Value::from(total), Value::from)});
        decision.budget = Some(
            serde_json::from_value::<Budget>(totals)
                .map_err(|error| Refusal::invalid("invalid_body", error.to_string()))?,
        );
    }
    if decision.decision == DecisionKind::Revise {
        decision.arguments = Some(revised(review, form)?);
    }
    Ok(decision)
}

fn is_edited(review: &Review, form: &Form) -> bool {
    review.call.as_ref().is_some_and(|call| revised(review, form).ok() != Some(call.arguments.parse()))
}

/// An argument that was not touched stays exactly as it was, and one that was emptied is left out.
fn revised(review: &Review, form: &Form) -> Result<Value, Refusal> {
    let mut revised = serde_json::Map::new();
    for (index, (name, stated)) in arguments(review).enumerate() {
        let value = match form.raw(&format!("argument.{index}")).map(plain_lines) {
            Some(typed) if typed == plain_lines(&editable(&stated)) => stated,
            None => stated,
            Some(typed) if typed.trim().is_empty() => continue,
            Some(typed) if stated.is_string() => typed.into(),
            Some(typed) => parse(&name, &typed)?,
        };
        revised.insert(name, value);
    }
    match form.get("more").map(|more| parse("more arguments", more)).transpose()? {
        Some(Value::Object(more)) => revised.extend(more),
        Some(_) => {
            return Err(Refusal::invalid("invalid_body", "more arguments are written like {\"name\": \"value\"}"));
        }
        None => {}
    }
    Ok(revised.into())
}
