//! The last checks before a write. Nothing is sent until the change that they allow has committed.

use super::{Transition, Work};
use crate::{
    access::{ApprovalRule, Grants},
    call::{Call, Outcome, Recovery, Sent},
    change::{KeyChange, KeyFate, KeyHolder},
    definition::{
        pacing::Retry,
        tool::{Risk, Tool},
    },
    event::Happening,
    gate,
    history::History,
    id::{CallId, TaskId, UserName},
    protocol::CallStatus,
    refusal::Refusal,
    task::Delay,
    time::Span,
    write_state::{CallEvent, CallState},
};

/// What must be read, in the dispatching transaction, before [`Transition::dispatch`].
pub struct DispatchNeeds {
    pub approver: Option<UserName>,
    /// The tools that share the write's business key, in order of name, and the key's digest.
    pub business_key: Option<(Vec<String>, String)>,
    pub parent: Option<TaskId>,
}

#[derive(Default)]
pub struct DispatchFacts {
    pub approver: Option<Grants>,
    /// More than one, if tools that each held the key have since been given one scope.
    pub key_holders: Vec<KeyHolder>,
    /// An ancestor is paused or has ended, though the message that says so may still be on its way.
    pub is_stopped_above: bool,
}

impl Transition<'_> {
    /// Gives nothing if it is no longer this write's turn: a cancel, a pause, the deadline, an expiry, a disabled or
    /// changed tool.
    pub fn prepare_dispatch(&mut self, id: CallId) -> Option<DispatchNeeds> {
        self.catch_up();
        let index = self.index_of(id).filter(|_| self.task.work(self.cx.catalog).contains(&Work::Dispatch(id)))?;
        if let Err(message) = self.follow_business_key(index) {
            let outcome = Outcome::error(CallStatus::Invalid, "invalid_arguments", message);
            self.settle_call(index, Some(CallEvent::Deny), outcome);
            return None;
        }
        let call = &self.task.calls[index];
        let approver = call.approval.as_ref().and_then(|approval| Some(approval.by.as_ref()?.user.clone()));
        let business_key = call.business_key().map(|key| (self.cx.catalog.tools_sharing_keys(&key.tool), key.digest));
        Some(DispatchNeeds { approver, business_key, parent: self.task.parent })
    }

    /// A business key that the tool was given after the approval counts too, for a write that has not happened.
    fn follow_business_key(&mut self, index: usize) -> Result<(), String> {
        let call = &self.task.calls[index];
        let Some((_, tool)) = self.cx.catalog.tool(&call.tool).filter(|_| call.state() == CallState::Ready) else {
            return Ok(());
        };
        let key = gate::plan(self.task, call, tool)?.business_key;
        if call.plan.as_ref().is_some_and(|plan| plan.business_key != key) {
            self.change_business_key(index, KeyFate::Freed);
            self.call_mut(index).plan.iter_mut().for_each(|plan| plan.business_key.clone_from(&key));
        }
        Ok(())
    }

    pub fn dispatch(&mut self, id: CallId, facts: &DispatchFacts, history: &History) {
        let Some(index) = self.index_of(id) else { return };
        if facts.is_stopped_above {
            return self.look_again_later(index, "parent_paused", "a task above this one is paused, or has just ended");
        }
        if self.task.calls[index].state() == CallState::Reconciling {
            return self.dispatch_again(index, facts);
        }
        if !self.recheck(index) {
            return;
        }
        if let Err(message) = self.check_approval(index, facts) {
            let outcome = Outcome::error(CallStatus::Denied, "approval_revoked", message);
            return self.settle_call(index, Some(CallEvent::Deny), outcome);
        }
        let (own, others): (Vec<_>, Vec<_>) = facts.key_holders.iter().partition(|holder| holder.call_id == id);
        // Two writes that each hold the key under their own tool must not wait for each other.
        let others: Vec<_> =
            others.into_iter().filter(|it| own.is_empty() || it.outcome.is_some() || it.call_id < id).collect();
        if self.is_repeat(index, history)
            || self.yields_to_key_holder(index, &others)
            || self.asks_about_precedents(index, &others)
        {
            return;
        }
        // Whatever still holds the key is unconfirmed, and a person has said to go on.
        let released =
            others.iter().map(|it| KeyChange { key: it.key.clone(), call_id: it.call_id, fate: KeyFate::Freed });
        self.change.business_keys.extend(released);
        self.call_mut(index).on(CallEvent::Dispatch);
        self.mark_sent(index);
        if own.is_empty() {
            let arguments_digest = self.task.calls[index].arguments_digest();
            self.change_business_key(index, KeyFate::Reserved { arguments_digest });
        }
    }

    /// The approval must be of exactly this plan, unexpired, and by someone who could still give it.
    fn check_approval(&self, index: usize, facts: &DispatchFacts) -> Result<(), String> {
        let (call, tool) = (&self.task.calls[index], self.tool_of(index));
        let approval = call.approval.as_ref().ok_or("the call has no approval")?;
        if approval.revision != call.life.revision || approval.plan_hash != gate::plan_hash(self.task, call, tool) {
            return Err("the approval is of another plan".into());
        }
        if approval.expires_at <= self.cx.now {
            return Err("the approval has expired".into());
        }
        let Some(by) = &approval.by else { return Ok(()) };
        let right =
            facts.approver.as_ref().and_then(|grants| self.approval_rule(index, tool).right_of(&by.user, grants).ok());
        right.map(drop).ok_or_else(|| format!("{} no longer has the right to approve this call", by.user))
    }

    pub(super) fn approval_rule<'s>(&'s self, index: usize, tool: &'s Tool) -> ApprovalRule<'s> {
        let revisers = self.task.calls[index].revisers();
        ApprovalRule {
            risk: tool.risk,
            permission: tool.approval.permission.as_ref(),
            owner: &self.task.owner,
            revisers,
        }
    }

    /// A reviewer's revision can turn a call into a repeat of one that was already made.
    fn is_repeat(&mut self, index: usize, history: &History) -> bool {
        let call = &self.task.calls[index];
        let is_same = |other: &&Call| other.happened() && self.is_repeat_of(call, other);
        let earlier = self.task.calls.iter().chain(history.writes()).find(is_same);
        let outcome = earlier.filter(|_| !self.tool_of(index).repeatable).and_then(|earlier| earlier.outcome.as_ref());
        outcome.map(Outcome::reused).map(|outcome| self.settle_call(index, None, outcome)).is_some()
    }

    /// To a write that has happened, or that has not ended yet.
    fn yields_to_key_holder(&mut self, index: usize, holders: &[&KeyHolder]) -> bool {
        let made = holders.iter().filter_map(|it| Some((it, it.outcome.as_ref().filter(|it| it.status.happened())?)));
        let digest = self.task.calls[index].arguments_digest();
        match made.max_by_key(|(holder, _)| holder.arguments_digest == digest) {
            Some((holder, outcome)) if holder.arguments_digest == digest => {
                let (mut outcome, shaping) = (outcome.reused(), &self.tool_of(index).result);
                // Another tool of the scope stored it, by its own idea of what to hide.
                if holder.key.tool != self.task.calls[index].tool && shaping.hides_fields() {
                    (outcome.result, outcome.text) = Default::default();
                }
                outcome.headers.retain(|name, _| shaping.headers.iter().any(|kept| kept.eq_ignore_ascii_case(name)));
                self.settle_call(index, None, outcome)
            }
            Some(_) => self.end_in_conflict(index),
            None if holders.iter().any(|holder| holder.outcome.is_none()) => {
                let message = "another task's write holds the same business key, and has not settled";
                self.look_again_later(index, "business_key", message);
            }
            None => return false,
        }
        true
    }

    pub(super) fn end_in_conflict(&mut self, index: usize) {
        let message = "a write with the same business key was already made with other arguments";
        let outcome = Outcome::error(CallStatus::Failed, "idempotency_conflict", message);
        self.settle_call(index, Some(CallEvent::Deny), outcome);
    }

    /// What stands in the way may do so for days, so the pause grows with the time waited.
    fn look_again_later(&mut self, index: usize, code: &str, message: &str) {
        let call = &self.task.calls[index];
        let approved_at = call.approval.as_ref().map_or(call.proposed_at, |approval| approval.at);
        let pause = Span::from(Span::between(approved_at, self.cx.now).get() / 4);
        let pause = Retry { initial: pause.clamp(Span::millis(250), Span::secs(30)), ..Retry::default() };
        let until = self.cx.now + pause.delay(1, None, self.entropy());
        self.call_mut(index).delay = Some(Delay::until(until, code, message));
    }

    /// A resend goes out under the version that sent the write, and only while every check still holds.
    fn dispatch_again(&mut self, index: usize, facts: &DispatchFacts) {
        let call = &self.task.calls[index];
        let by_person = call.recovery == Some(Recovery::Resend { by_person: true });
        let is_safe = |(_, current): (_, &_)| match call
            .approval
            .as_ref()
            .and_then(|approval| approval.by.as_ref())
            .filter(|_| by_person)
        {
            Some(by) => facts.approver.as_ref().is_some_and(|grants| self.may_resend(index, &by.user, grants).is_ok()),
            None => self.is_resend_safe(index) && self.tool_of(index).has_same_terms(current),
        };
        if self.gate().check(self.task, call).is_ok_and(is_safe) && self.check_approval(index, facts).is_ok() {
            self.call_mut(index).recovery = Some(Recovery::Resending);
            self.mark_sent(index);
        } else {
            self.ask_person(index);
        }
    }

    /// Sending again is a new write, so it takes the right that the tool asks for now, which may be more than before.
    pub(super) fn may_resend(&self, index: usize, user: &UserName, grants: &Grants) -> Result<(), Refusal> {
        match self.cx.catalog.tool(&self.task.calls[index].tool) {
            Some((_, tool)) if tool.risk < Risk::R4 => self.approval_rule(index, tool).right_of(user, grants).map(drop),
            _ => Err(Refusal::conflict(
                "tool_changed",
                "the tool has been retired, or is now only ever done by a person",
            )),
        }
    }

    /// Whether the receiver will still know the key when a request that is sent now has run its course.
    pub(super) fn is_resend_safe(&self, index: usize) -> bool {
        let (call, tool) = (&self.task.calls[index], self.tool_of(index));
        let is_remembered = |sent: &Sent| {
            self.cx.now + tool.timeout.min(Span::from(tool.key_lifetime.get() / 2)) < sent.first_at + tool.key_lifetime
        };
        let still_claims_it = self.cx.catalog.tool(&call.tool).is_some_and(|(_, current)| current.idempotent);
        tool.idempotent
            && still_claims_it
            && tool.retry.allows_another(call.attempts)
            && call.sent.as_ref().is_some_and(is_remembered)
    }

    fn mark_sent(&mut self, index: usize) {
        let (now, key) = (self.cx.now, gate::idempotency_key(self.task, &self.task.calls[index]));
        let call = self.call_mut(index);
        call.attempts += 1;
        let first = Sent { idempotency_key: key, first_at: now, last_at: now, last_error: None, lookup: None };
        let sent = call.sent.get_or_insert(first);
        sent.last_at = now;
        let idempotency_key = sent.idempotency_key.clone();
        let dispatched = Happening::CallDispatched {
            call_id: call.id,
            tool: call.tool.clone(),
            idempotency_key,
            attempt: call.attempts,
        };
        self.record(dispatched);
    }
}
