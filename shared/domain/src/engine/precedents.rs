//! A call that would repeat an unconfirmed write waits until a person has said what became of that write.

use super::Transition;
use crate::{
    access::{Actor, Principal},
    call::Outcome,
    change::{KeyChange, KeyFate, KeyHolder},
    protocol::CallStatus,
    refusal::Refusal,
    review::{DecisionKind, ReviewDecision, ReviewKind, Subject},
    task::Reason,
    time::Time,
    unconfirmed::{Precedent, Unconfirmed, UnconfirmedWrite, Verdict},
    write_state::CallState,
};

/// How many of a task's unconfirmed writes an approver is shown.
const MAX_SHOWN: usize = 20;

impl Transition<'_> {
    pub(super) fn latest_unconfirmed(&self) -> Vec<UnconfirmedWrite> {
        let all = &self.task.progress.unconfirmed;
        all[all.len().saturating_sub(MAX_SHOWN)..].iter().map(|it| it.write.clone()).collect()
    }

    /// Opens a review if the call would repeat an unconfirmed write that nobody has been asked about, and says whether
    /// it did. `holders` are the unconfirmed writes that hold the call's business key.
    pub(super) fn asks_about_precedents(&mut self, index: usize, holders: &[&KeyHolder]) -> bool {
        let (call, known) = (&self.task.calls[index], &self.task.progress.unconfirmed);
        if known.is_empty() && holders.is_empty() {
            return false;
        }
        let digest = call.arguments_digest();
        let is_repeated = |it: &&Unconfirmed| {
            (it.write.tool == call.tool && it.arguments_digest == digest && !self.undoes_another(call, &it.undoes))
                || holders.iter().any(|holder| holder.call_id == it.write.call_id)
        };
        let strangers = holders.iter().filter(|holder| known.iter().all(|it| it.write.call_id != holder.call_id));
        let repeated = known.iter().filter(is_repeated).cloned().chain(strangers.map(|holder| holder.unconfirmed()));
        let is_new = |it: &Unconfirmed| call.precedents.iter().all(|old| old.earlier.write.call_id != it.write.call_id);
        let new: Vec<_> = repeated.filter(is_new).collect();
        let Some(latest) = new.last().map(|it| &it.write) else { return false };

        let message =
            format!("an earlier `{}` failed but may have happened, and this call would repeat it", latest.tool);
        let unconfirmed = new.iter().map(|it| it.write.clone()).collect();
        let subject = Subject { sent: latest.sent.clone(), unconfirmed, ..Subject::default() };
        self.call_mut(index).precedents.extend(new.into_iter().map(|earlier| Precedent { earlier, verdict: None }));
        self.open_review(ReviewKind::UnknownOutcome, Reason::new("unknown_outcome", message), Some(index), subject);
        true
    }

    /// Tools of one scope may ask for different rights, and a verdict on a write takes those of its own tool.
    pub(super) fn may_judge_precedents(&self, index: usize, by: &Principal) -> Result<(), Refusal> {
        let open = self.task.calls[index].precedents.iter().filter(|it| it.verdict.is_none());
        open.filter_map(|it| self.cx.catalog.tool(&it.earlier.write.tool))
            .try_for_each(|(_, tool)| self.approval_rule(index, tool).right_of(&by.user, &by.grants).map(drop))
    }

    /// A repeat took the key from writes of which nobody knows more now than before, and did not happen itself.
    pub(super) fn return_keys_to_precedents(&mut self, index: usize) {
        let outcome = Outcome { unconfirmed: true, ..Outcome::new(CallStatus::Failed, Default::default()) };
        let overruled = self.task.calls[index].precedents.iter().filter(|it| it.verdict == Some(Verdict::SendAgain));
        let changes: Vec<_> =
            overruled.filter_map(|it| it.earlier.retake_key(&outcome, self.key_expiry(index))).collect();
        self.change.business_keys.extend(changes);
    }

    pub(super) fn decide_on_precedents(
        &mut self,
        index: usize,
        decision: &ReviewDecision,
        (by, right): (Actor, String),
        note: Option<String>,
    ) {
        let (tool, vouched) = (self.tool_of(index), self.vouched_for(index, decision, note.clone()));
        let verdict = match decision.decision {
            DecisionKind::ConfirmSucceeded => Verdict::Happened(vouched.result.clone()),
            DecisionKind::ConfirmFailed => Verdict::DidNotHappen,
            _ => Verdict::SendAgain,
        };
        let mut asked_about = Vec::new();
        for precedent in self.call_mut(index).precedents.iter_mut().filter(|it| it.verdict.is_none()) {
            precedent.verdict = Some(verdict.clone());
            asked_about.push(precedent.earlier.clone());
        }
        for earlier in asked_about.iter().filter(|_| verdict != Verdict::SendAgain) {
            let call_id = earlier.write.call_id;
            self.task.progress.unconfirmed.retain(|it| it.write.call_id != call_id);
            self.change.business_keys.extend(match verdict {
                Verdict::Happened(_) => earlier.retake_key(&vouched, self.key_expiry(index)),
                _ => earlier.business_key.clone().map(|key| KeyChange { key, call_id, fate: KeyFate::Freed }),
            });
        }

        let call = &self.task.calls[index];
        let (is_approved, digest) = (call.state() == CallState::Ready, call.arguments_digest());
        let expires_at = self.cx.now + tool.approval.expires;
        match (verdict, asked_about.iter().rfind(|earlier| earlier.arguments_digest == digest)) {
            (Verdict::Happened(_), Some(same)) => {
                // The task's own first try was reported as failed, so for its planner this is the one success.
                let deduplicated = same.write.task_id != self.task.id || self.undoes_another(call, &same.undoes);
                self.settle_call(index, None, Outcome { deduplicated, ..vouched });
            }
            (Verdict::Happened(_), None) => self.end_in_conflict(index),
            (Verdict::DidNotHappen, _) if call.approval_ends().is_some_and(|at| at <= self.cx.now) => {
                self.reopen(index)
            }
            (Verdict::DidNotHappen, _) if is_approved => {}
            (Verdict::DidNotHappen, _) => self.seek_approval(index, tool, Subject::default()),
            (Verdict::SendAgain, _) if is_approved => self.note_approval(index, Some(by), right, expires_at, note),
            (Verdict::SendAgain, _) => self.approve(index, Some(by), right, expires_at, note),
        }
    }
}

impl Unconfirmed {
    fn retake_key(&self, outcome: &Outcome, expires_at: Option<Time>) -> Option<KeyChange> {
        let (task_id, arguments_digest) = (self.write.task_id, self.arguments_digest.clone());
        let fate = KeyFate::Retaken { task_id, arguments_digest, outcome: outcome.clone().into(), expires_at };
        Some(KeyChange { key: self.business_key.clone()?, call_id: self.write.call_id, fate })
    }
}

impl KeyHolder {
    /// Its arguments are left out, since its task may be another user's.
    fn unconfirmed(&self) -> Unconfirmed {
        let Self { key, task_id, call_id, arguments_digest, sent, .. } = self.clone();
        let write = UnconfirmedWrite { task_id, call_id, tool: key.tool.clone(), arguments: Default::default(), sent };
        Unconfirmed { write, arguments_digest, business_key: Some(key), undoes: Default::default() }
    }
}
