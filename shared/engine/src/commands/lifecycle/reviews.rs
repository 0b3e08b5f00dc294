//! Opens and closes a task's reviews.

use leasehold_base::id::CallId;
use leasehold_definitions::{
    budget::Budget,
    destination::{Destination, DestinationKind},
};
use serde_json::Value;

use crate::{
    commands::transition::Transition,
    model::{
        call::Call,
        change::Announcement,
        event::TaskEvent,
        outcome::Sent,
        reason::{Reason, ReasonCode},
        review::{Closing, DecisionKind, Requester, Review, ReviewKind, ReviewedCall, Subject},
        unconfirmed::UnconfirmedWrite,
        usage::UsageView,
    },
    policy::{draws, tiers},
};

/// What a review is about, with what a person needs to see for that.
pub(crate) enum Topic {
    Approval {
        call: CallId,
        previous_arguments: Option<Value>,
        unconfirmed: Vec<UnconfirmedWrite>,
    },
    /// An R4 call, which a person makes by hand.
    ManualCall {
        call: CallId,
        previous_arguments: Option<Value>,
        unconfirmed: Vec<UnconfirmedWrite>,
    },
    Plan {
        steps: Vec<Value>,
    },
    Question {
        question: String,
        schema: Option<Value>,
    },
    /// It is about the `unconfirmed` writes that the call would repeat or, if there are none, about the call itself.
    UnknownOutcome {
        call: CallId,
        sent: Option<Sent>,
        unconfirmed: Vec<UnconfirmedWrite>,
    },
    Limit {
        budget: Budget,
        usage: UsageView,
    },
    DeadLetter {
        call: Option<CallId>,
    },
    Handoff,
    Compensation,
}

impl Topic {
    /// In the flat form in which reviews are stored and shown.
    fn into_parts(self) -> (ReviewKind, Option<CallId>, Subject) {
        let none = Subject::default();
        match self {
            Self::Approval { call, previous_arguments, unconfirmed } => {
                (ReviewKind::Approval, Some(call), Subject { previous_arguments, unconfirmed, ..none })
            }
            Self::ManualCall { call, previous_arguments, unconfirmed } => {
                (ReviewKind::Handoff, Some(call), Subject { previous_arguments, unconfirmed, ..none })
            }
            Self::Plan { steps } => (ReviewKind::Plan, None, Subject { plan: Some(steps), ..none }),
            Self::Question { question, schema } => {
                (ReviewKind::Question, None, Subject { question: Some(question), schema, ..none })
            }
            Self::UnknownOutcome { call, sent, unconfirmed } => {
                (ReviewKind::UnknownOutcome, Some(call), Subject { sent, unconfirmed, ..none })
            }
            Self::Limit { budget, usage } => {
                (ReviewKind::Limit, None, Subject { budget: Some(budget), usage: Some(usage), ..none })
            }
            Self::DeadLetter { call } => (ReviewKind::DeadLetter, call, none),
            Self::Handoff => (ReviewKind::Handoff, None, none),
            Self::Compensation => (ReviewKind::Compensation, None, none),
        }
    }
}

pub(crate) fn open(t: &mut Transition, topic: Topic, reason: Reason) {
    let (kind, call, mut subject) = topic.into_parts();
    if t.task.spec.shadow {
        t.would_ask.get_or_insert((kind, reason));
        return;
    }
    if let (ReviewKind::Approval | ReviewKind::UnknownOutcome, Some(id)) = (kind, call) {
        add_policy(t, &t.task.calls[id], &mut subject);
    }
    if kind == ReviewKind::DeadLetter && reason.code != ReasonCode::LostLeases {
        subject.destination = destination(t, call).map(|it| it.to_string());
    }
    let call = call.and_then(|id| shown(&t.task.calls[id]));
    let (tenant, owner, agent) = (t.task.tenant.clone(), t.task.owner.clone(), t.task.agent.clone());
    let requester = Requester { task_id: Some(t.task.id), tenant, owner, agent };
    let opened = Review::open(t.new_id(), kind, requester, reason, t.cx.now);
    let mut review = Review { decisions: decisions(t, kind), call, subject, ..opened };
    review.choose_channels(t.cx.catalog);
    t.record(TaskEvent::ReviewOpened { review_id: review.id, kind, reason: review.reason.clone() });
    t.change.announcements.push(Announcement::ReviewOpened(review.clone()));
    save(t, review.clone());
    t.task.reviews.push(review);
}

/// An agent stands for its own planner, whose address is not for everyone to see.
fn destination(t: &Transition, call: Option<CallId>) -> Option<Destination> {
    match (call.map(|id| &t.task.calls[id]), &t.agent.planner.model) {
        (Some(call), _) => Destination::of_tool(&call.tool, call.admitted_tool(t.cx.catalog)?),
        (None, Some(model)) => Some(Destination::new(DestinationKind::Model, model)),
        (None, None) => Some(Destination::new(DestinationKind::Agent, &t.task.agent)),
    }
}

/// What it takes to send the call, by the tool's current version.
fn add_policy(t: &Transition, call: &Call, subject: &mut Subject) {
    let Some((_, tool)) = t.cx.catalog.tool(&call.tool) else { return };
    if let Ok(Some(tier)) = tiers::for_people(t.task, call, tool) {
        (subject.approvers, subject.permission) = (Some(tier.approvers), tier.permission.clone());
    }
    subject.untrusted = tiers::untrusted(t.task, tool);
    // Sending it again under a key that the receiver still knows takes nothing more.
    if call.sent.is_none() || !t.is_key_remembered(call.id) {
        subject.allowances = draws::of(t.task, call, tool, t.cx.catalog).unwrap_or_default();
    }
}

fn shown(call: &Call) -> Option<ReviewedCall> {
    let request = call.request.as_ref();
    Some(ReviewedCall {
        id: call.id,
        tool: call.tool.clone(),
        arguments: call.shown_arguments(),
        risk: call.admitted?.risk,
        impact: request.and_then(|request| request.impact.clone()),
        revision: call.lifecycle.revision,
        plan_hash: request.map(|request| request.hash.clone()),
        target: request.map(|request| request.target.clone()),
        revised_by: call.revised_by.clone(),
        revisers: call.revisers(),
    })
}

/// A task that is ending sends nothing more, even if a person asks.
pub(crate) fn decisions(t: &Transition, kind: ReviewKind) -> Vec<DecisionKind> {
    let may_not_resend = kind == ReviewKind::UnknownOutcome && t.task.progress.outcome.ending.is_some();
    kind.decisions()
        .iter()
        .copied()
        .filter(|decision_kind| !(may_not_resend && *decision_kind == DecisionKind::Retry))
        .collect()
}

pub(crate) fn save(t: &mut Transition, review: Review) {
    t.change.reviews.retain(|saved| saved.id != review.id);
    t.change.reviews.push(review);
}

pub(crate) fn close(t: &mut Transition, position: usize, closing: Closing) {
    let mut review = t.task.reviews.remove(position);
    let by = review.close(closing, t.cx.now);
    t.record(TaskEvent::review_closed(&review, by));
    t.change.announcements.push(Announcement::ReviewClosed(review.clone()));
    save(t, review);
}

pub(crate) fn cancel(t: &mut Transition, unwanted: impl Fn(&Review) -> bool) {
    while let Some(position) = t.task.reviews.iter().position(&unwanted) {
        close(t, position, Closing::Cancelled);
    }
}

/// One dead letter stands for the task, however many things went wrong.
pub(crate) fn dead_letter(t: &mut Transition, reason: Reason, call: Option<CallId>) {
    if !t.task.has_review(ReviewKind::DeadLetter) {
        open(t, Topic::DeadLetter { call }, reason);
    }
}
