//! Takes proposed calls through the gate, to the point where they may start or wait for a person.

use serde_json::Value;

use super::{Transition, Work};
use crate::{
    access::Actor,
    call::{Admitted, Approval, Call, Outcome},
    change::KeyFate,
    definition::tool::{Risk, Tool},
    event::Happening,
    gate::{self, CallScope},
    history::History,
    protocol::{CallStatus, Proposal},
    review::{ReviewKind, Subject},
    task::Reason,
    time::Time,
    write_state::{CallEvent, CallState},
};

impl Transition<'_> {
    /// Records a step's proposals as drafts, and answers at once those that repeat a write already made.
    pub(super) fn propose(&mut self, proposals: &[Proposal], history: &History) {
        for (index, proposal) in proposals.iter().enumerate() {
            let mut call = Call::draft(self.new_id(), self.task.step, index as u32, proposal, self.cx.now);
            let is_unique =
                self.cx.catalog.tool(&call.tool).is_some_and(|(_, tool)| tool.risk.is_write() && !tool.repeatable);
            let is_same = |other: &&Call| self.is_repeat_of(&call, other);
            let earlier = is_unique.then(|| history.writes().find(is_same)).flatten();
            if is_unique && earlier.is_none() {
                call.twin = self.task.calls.iter().find(is_same).map(|twin| twin.id);
            }
            self.task.calls.push(call);
            self.touched.insert(index);
            // A stored result is no way around a permission that has since been taken away.
            if let Some(earlier) = earlier.filter(|_| self.gate().check(self.task, &self.task.calls[index]).is_ok()) {
                self.call_mut(index).admitted = earlier.admitted;
                earlier.outcome.iter().for_each(|outcome| self.settle_call(index, None, outcome.reused()));
            }
        }
    }

    pub(super) fn is_repeat_of(&self, call: &Call, earlier: &Call) -> bool {
        !self.undoes_another(call, &earlier.reference) && earlier.asks_for(&call.tool, &call.arguments)
    }

    /// Two writes may need equal undos, so a compensation tells its calls apart by the write that each undoes.
    pub(super) fn undoes_another(&self, call: &Call, earlier_reference: &Value) -> bool {
        self.task.brief.undo.is_some() && !earlier_reference.is_null() && *earlier_reference != call.reference
    }

    pub(super) fn admit_drafts(&mut self) {
        for index in self.indexes(|call| call.state() == CallState::Draft && call.twin.is_none()) {
            self.admit(index, Subject::default());
        }
    }

    pub(super) fn admit(&mut self, index: usize, subject: Subject) {
        let call = &self.task.calls[index];
        let is_new = call.admitted.is_none();
        if is_new && self.task.has_review(ReviewKind::Limit) {
            return;
        }
        let (tool_version, tool) = match self.gate().check(self.task, call) {
            Ok(checked) => checked,
            Err(outcome) => return self.settle_call(index, Some(CallEvent::Cancel), *outcome),
        };
        let needs_approval = tool.risk.is_write() || call.require_approval;
        let plan = match needs_approval.then(|| gate::plan(self.task, call, tool)).transpose() {
            Ok(plan) => plan,
            Err(message) => {
                let outcome = Outcome::error(CallStatus::Invalid, "invalid_arguments", message);
                return self.settle_call(index, Some(CallEvent::Cancel), outcome);
            }
        };
        if is_new {
            if let Some(limit) = self.call_limit(&self.task.progress.budget, tool) {
                return self.open_limit(limit);
            }
            self.task.progress.usage.tool_calls += 1;
        }
        self.just_checked.insert(index);
        let call = self.call_mut(index);
        (call.admitted, call.plan) = (Some(Admitted { tool_version, risk: tool.risk }), plan);
        call.on(CallEvent::Submit);
        if needs_approval { self.seek_approval(index, tool, subject) } else { call.on(CallEvent::Approve) }
    }

    pub(super) fn seek_approval(&mut self, index: usize, tool: &Tool, subject: Subject) {
        if tool.risk < Risk::R4 && self.asks_about_precedents(index, &[]) {
            return;
        }
        let subject = Subject { unconfirmed: self.latest_unconfirmed(), ..subject };
        let call = &self.task.calls[index];
        let expires_at = self.cx.now + tool.approval.expires;
        let standing = tool.approval.auto.as_ref().filter(|_| !call.require_approval);
        if tool.risk == Risk::R4 {
            let reason = Reason::new("handoff", format!("`{}` is only ever done by a person", call.tool));
            self.open_review(ReviewKind::Handoff, reason, Some(index), subject);
        } else if standing.is_some_and(|rule| rule.holds(&CallScope::new(self.task, call).variables()) == Ok(true)) {
            self.approve(index, None, "auto".into(), expires_at, None);
        } else {
            let reason = Reason::new("approval", format!("`{}` needs approval", call.tool)).until(expires_at);
            self.open_review(ReviewKind::Approval, reason, Some(index), subject);
        }
    }

    pub(super) fn approve(
        &mut self,
        index: usize,
        by: Option<Actor>,
        right: String,
        expires_at: Time,
        note: Option<String>,
    ) {
        self.call_mut(index).on(CallEvent::Approve);
        self.note_approval(index, by, right, expires_at, note);
    }

    pub(super) fn note_approval(
        &mut self,
        index: usize,
        by: Option<Actor>,
        right: String,
        expires_at: Time,
        note: Option<String>,
    ) {
        let at = self.cx.now;
        let call = self.call_mut(index);
        let plan_hash = call.plan.as_ref().map(|plan| plan.hash.clone()).unwrap_or_default();
        let approved =
            Happening::CallApproved { call_id: call.id, tool: call.tool.clone(), by: by.clone(), right: right.clone() };
        call.approval = Some(Approval { by, right, revision: call.life.revision, plan_hash, at, expires_at, note });
        self.record(approved);
    }

    /// An approval, given or asked for, lapses when the tool's transport, risk or approval rule changes.
    pub(super) fn reopen_changed(&mut self) {
        for index in self.indexes(|call| matches!(call.state(), CallState::AwaitingReview | CallState::Ready)) {
            let (call, admitted) = (&self.task.calls[index], self.tool_of(index));
            let current = self.cx.catalog.tool(&call.tool);
            if current.is_some_and(|(_, tool)| std::ptr::eq(tool, admitted) || tool.has_same_terms(admitted)) {
                continue;
            }
            self.reopen(index);
        }
    }

    /// Takes an unsent call back to a draft, as a new revision that needs a new approval.
    pub(super) fn reopen(&mut self, index: usize) {
        let (id, state) = (self.task.calls[index].id, self.task.calls[index].state());
        self.cancel_reviews(|review| review.call_id() == Some(id));
        self.change_business_key(index, KeyFate::Freed);
        let call = self.call_mut(index);
        call.on(if state == CallState::Ready { CallEvent::ToolChanged } else { CallEvent::RequestChanges });
        call.on(CallEvent::Revise);
    }

    /// A read that has waited passes the gate again: its owner may have lost the permission meanwhile.
    pub(super) fn start_reads(&mut self) {
        for work in self.task.work(self.cx.catalog) {
            let Work::Read(id) = work else { continue };
            let Some(index) = self.index_of(id).filter(|index| self.task.calls[*index].state() == CallState::Ready)
            else {
                continue;
            };
            if self.just_checked.contains(&index) || self.recheck(index) {
                self.call_mut(index).on(CallEvent::Dispatch);
            }
        }
    }

    /// Passes a ready call through the gate again, and moves it to the tool's current version or ends it.
    pub(super) fn recheck(&mut self, index: usize) -> bool {
        let checked = self.gate().check(self.task, &self.task.calls[index]);
        match checked.clone() {
            Ok((tool_version, tool)) => {
                self.call_mut(index).admitted = Some(Admitted { tool_version, risk: tool.risk })
            }
            Err(outcome) => self.settle_call(index, Some(CallEvent::Deny), *outcome),
        }
        checked.is_ok()
    }
}
