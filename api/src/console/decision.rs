//! The form that decides a review, and reading it back. It is one form, so that a note or an edit goes with whichever
//! button is pressed.

use leasehold_base::{json, refusal::Refusal, schema::Schema, text::number};
use leasehold_definitions::{budget::Budget, catalog::Catalog};
use leasehold_engine::{
    commands::offers::ReviewOffers,
    model::{
        reason::ReasonCode,
        review::{DecisionKind, MAX_NOTE_BYTES, Review, ReviewDecision, ReviewKind},
    },
};
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{
    form::Errors,
    form::{Form, plain_lines},
    frame, parts,
    schema_form::SchemaForm,
    typed_number,
    visitor::Visitor,
};

const MAX_NOTE_CHARS: usize = MAX_NOTE_BYTES / 4;

/// Why a decision was not taken.
#[derive(Default)]
pub(super) struct Refused {
    pub why: Option<String>,
    pub errors: Errors,
}

pub(super) struct DecisionForm<'a> {
    review: &'a Review,
    /// What the arguments, the answer or the result must fit.
    schema: Option<Schema>,
}

fn label(review: &Review, decision: DecisionKind) -> &'static str {
    match (decision, review.kind) {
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

impl<'a> DecisionForm<'a> {
    /// `version` is that of the task's agent.
    pub fn new(review: &'a Review, catalog: &Catalog, version: Option<u32>) -> Self {
        let tool = review.call.as_ref().and_then(|call| Some(catalog.tool(&call.tool)?.1));
        let schema = match (review.kind, &review.call) {
            (ReviewKind::Approval, _) => tool.and_then(|tool| tool.parameters.clone()),
            (ReviewKind::Question, _) => {
                review.subject.schema.clone().unwrap_or(json!({"type": "string"})).try_into().ok()
            }
            (ReviewKind::Handoff, None) => {
                version.and_then(|it| catalog.agent_at(&review.agent, it)?.output_schema.clone())
            }
            _ => None,
        };
        Self { review, schema }
    }

    fn fields(&self, decision: DecisionKind) -> Option<SchemaForm<'_>> {
        let (naming, initial) = match (decision, self.review.kind) {
            (DecisionKind::Revise, _) => {
                (("arguments", "Arguments"), Some(self.review.call.as_ref()?.arguments.parse()))
            }
            (DecisionKind::Answer, _) => (("answer", "Answer"), None),
            (DecisionKind::ConfirmSucceeded, _) | (DecisionKind::Resolve, ReviewKind::Handoff) => {
                (("result", "Result"), None)
            }
            _ => return None,
        };
        Some(SchemaForm::new(naming, self.schema.as_ref(), initial))
    }

    /// The budget's figure for the limit that was reached, if raising it is what lets the task go on.
    fn current_total(&self) -> Option<Value> {
        // A resume starts the count of errors afresh, so that limit need not be raised.
        let code = Some(&self.review.reason.code).filter(|code| **code != ReasonCode::MaxSameError)?.as_ref();
        json::to_value(&self.review.subject.budget).get(code).cloned()
    }

    /// The usual decision and its opposite are at hand, and the others are a click away.
    pub fn render(&self, visitor: &Visitor, offers: &ReviewOffers, refused: &Refused) -> Markup {
        let (review, typed, errors) = (self.review, &visitor.typed, &refused.errors);
        // Whether a write happened has no usual answer, so none is offered as one.
        let usual = review.decisions.first().copied().filter(|_| review.kind != ReviewKind::UnknownOutcome);
        let (at_hand, others): (Vec<_>, Vec<_>) =
            offers.decisions.iter().copied().partition(|it| Some(*it) == usual || *it == DecisionKind::Reject);
        let button = |decision: DecisionKind| {
            let is_grave = matches!(decision, DecisionKind::Reject | DecisionKind::Fail)
                || (decision == DecisionKind::Retry && usual.is_none());
            let label = if decision == DecisionKind::Revise { "Save the change" } else { label(review, decision) };
            html! { button.wide.primary[Some(decision) == usual].danger[is_grave] name="decision" value=(decision) { (label) } }
        };
        let is_in_use = |decision: DecisionKind| {
            typed.get("decision") == Some(decision.as_str())
                || (decision == DecisionKind::Revise && self.is_edited(typed))
        };
        html! {
            section #decision .card.decide.while-open {
                h2 { "Your decision" }
                @if let Some(why) = &refused.why { (frame::refusal(why)) }
                @if review.has_vote_of(&visitor.by.principal.user) {
                    p.notice role="status" { "Your vote is recorded. Nothing is sent until enough others have voted." }
                } @else if let Some(why) = &offers.refused {
                    p.notice { @if usual.is_none_or(|it| !offers.decisions.contains(&it)) { "This is for someone else to decide. " } (parts::sentence(why)) "." }
                }
                @if !offers.decisions.is_empty() {
                    form.stack method="post" {
                        (parts::csrf(visitor))
                        // Enter in a field presses a form's first button, and this one decides nothing.
                        button disabled hidden {}
                        input type="hidden" name="expected_version" value=(review.version);
                        input type="hidden" name="plan_hash" value=[review.call.as_ref().and_then(|call| call.plan_hash.as_ref())];
                        @for decision in &at_hand { (self.inputs(*decision, typed, errors, offers)) }
                        div.field {
                            label { "Note (optional)" textarea name="note" rows="1" aria-invalid=[errors.get("note").map(|_| "true")] aria-describedby=[errors.get("note").map(|_| "error-note")] { "\n" (typed.raw("note").unwrap_or_default()) } }
                            (parts::error("note", errors))
                        }
                        @if !at_hand.is_empty() { div.at-hand { @for decision in &at_hand { (button(*decision)) } } }
                        @for decision in others {
                            details open[is_in_use(decision)] {
                                summary { (label(review, decision)) "…" }
                                div.stack { (self.inputs(decision, typed, errors, offers)) (button(decision)) }
                            }
                        }
                    }
                }
            }
        }
    }

    fn inputs(&self, decision: DecisionKind, typed: &Form, errors: &Errors, offers: &ReviewOffers) -> Markup {
        html! {
            @if let Some(fields) = self.fields(decision) { (fields.render(typed, errors)) }
            @match (decision, self.review.kind, self.current_total()) {
                (DecisionKind::Retry, ReviewKind::UnknownOutcome, _) => p.notice.warn { "If the first request took effect, this may do it twice." },
                (DecisionKind::Retry, ..) if offers.can_upgrade => label.check {
                    input type="checkbox" name="upgrade" value="true" checked[typed.get("upgrade").is_some()]; "Use the agent’s current version"
                },
                (DecisionKind::Resume, _, Some(total)) => div.field {
                    label { "New total (now " (json::text(&total)) ")" input name="total" value=[typed.raw("total")] aria-invalid=[errors.get("total").map(|_| "true")] aria-describedby=[errors.get("total").map(|_| "error-total")]; }
                    (parts::error("total", errors))
                },
                _ => {}
            }
        }
    }

    fn is_edited(&self, form: &Form) -> bool {
        self.fields(DecisionKind::Revise).is_some_and(|fields| fields.is_edited(form))
    }

    pub fn read(&self, form: &Form) -> Result<ReviewDecision, (Refusal, Errors)> {
        let refuse = |code, message: &str| (Refusal::invalid(code, message), Errors::new());
        let at_fields = |errors| (Refusal::invalid("invalid_body", "something below needs to be put right"), errors);
        let at_field = |name: &str, words: String| at_fields(Errors::from([(name.into(), words)]));
        let plain = |refusal| (refusal, Errors::new());
        let kind: DecisionKind = form.required("decision").map_err(plain)?;
        let mut decision = ReviewDecision {
            expected_version: form.required("expected_version").map_err(plain)?,
            plan_hash: form.get("plan_hash").map(Into::into),
            note: form.get("note").map(plain_lines),
            upgrade: kind == DecisionKind::Retry && form.get("upgrade").is_some(),
            ..ReviewDecision::on(self.review, kind)
        };
        if let Some(count) = decision.note.as_ref().map(|note| note.chars().count()).filter(|it| *it > MAX_NOTE_CHARS) {
            return Err(at_field(
                "note",
                format!("A note may have {} characters, and this has {}.", number(MAX_NOTE_CHARS), number(count)),
            ));
        }
        match (kind, self.fields(kind)) {
            (DecisionKind::Approve, _) if self.is_edited(form) => {
                let message = "you changed the arguments without saving them. Save the change, or undo it to approve what is shown";
                return Err(refuse("unsaved_edit", message));
            }
            (DecisionKind::Revise, Some(_)) if !self.is_edited(form) => {
                return Err(refuse("unchanged", "you have not changed any argument"));
            }
            (DecisionKind::Revise, Some(fields)) => decision.arguments = Some(fields.require(form).map_err(at_fields)?),
            (DecisionKind::Answer, Some(fields)) => decision.answer = Some(fields.require(form).map_err(at_fields)?),
            (_, Some(fields)) if self.schema.is_some() => decision.result = fields.require(form).map_err(at_fields)?,
            (_, Some(fields)) => decision.result = fields.read(form).map_err(at_fields)?.unwrap_or_default(),
            (DecisionKind::Resume, _) if self.current_total().is_some() => {
                decision.budget = Some(
                    self.new_total(form.get("total").unwrap_or_default()).map_err(|words| at_field("total", words))?,
                );
            }
            _ => {}
        }
        Ok(decision)
    }

    fn new_total(&self, typed: &str) -> Result<Budget, String> {
        let code = &self.review.reason.code;
        let (total, expected) = match code {
            ReasonCode::Deadline => (typed.into(), "a time, such as 90m or 2h"),
            ReasonCode::MaxCost => (typed_number::read(typed, false)?.to_string().into(), "an amount, such as 2.50"),
            _ => (Value::Number(typed_number::read(typed, true)?), "a whole number, such as 200"),
        };
        serde_json::from_value(json!({code.to_string(): total})).map_err(|_| format!("It must be {expected}."))
    }
}
