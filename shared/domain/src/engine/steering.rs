//! What reaches a task from outside its steps: cancel, pause, resume, signals, a lost lease, a freed slot.

use serde_json::Value;

use super::Transition;
use crate::{
    access::{Actor, Principal},
    definition::pacing::Retry,
    event::Happening,
    id::{Name, Tag},
    json,
    refusal::Refusal,
    task::{Delay, Reason, Signal, Status},
};

/// Signals that no step has taken are loaded with the task, so they are bounded.
const MAX_PENDING_SIGNALS: usize = 1000;
const MAX_PENDING_SIGNAL_BYTES: usize = 4 << 20;

impl Transition<'_> {
    fn check_not_ended(&self) -> Result<(), Refusal> {
        match self.task.progress.ending.as_ref().map_or(self.task.status, |ending| ending.status) {
            status if status.is_final() => {
                Err(Refusal::conflict("task_ended", format!("the task has ended as {status}")))
            }
            _ => Ok(()),
        }
    }

    /// Cancelling twice is no error.
    pub fn cancel(&mut self, by: &Principal) -> Result<(), Refusal> {
        by.may_steer(&self.task.tenant, &self.task.owner)?;
        if self.task.status != Status::Cancelled && self.task.progress.ending.is_none() {
            self.check_not_ended()?;
            self.cancel_for(
                Reason::new("cancelled", format!("cancelled by {}", by.user)),
                Some(by.actor_in(&self.task.tenant)),
            );
        }
        Ok(())
    }

    pub(super) fn cancel_for(&mut self, reason: Reason, by: Option<Actor>) {
        if self.task.progress.ending.is_none() {
            self.record(Happening::CancelRequested { by });
            self.end(Status::Cancelled, Some(reason));
        }
    }

    /// Calls under way finish; nothing new starts, here or in any descendant. The deadline and approvals' expiry run on.
    pub fn set_paused(&mut self, by: &Principal, paused: bool) -> Result<(), Refusal> {
        by.may_pause(&self.task.tenant, &self.task.owner)?;
        self.check_not_ended()?;
        if std::mem::replace(&mut self.task.progress.paused, paused) != paused {
            let by = by.actor_in(&self.task.tenant);
            self.record(if paused { Happening::PauseRequested { by } } else { Happening::Resumed { by } });
            self.pass_on_pause();
        }
        Ok(())
    }

    /// The caller has made sure that no earlier signal of this task had the same `key`.
    pub fn signal(&mut self, by: &Principal, name: &Name, payload: &Value, key: Option<&Tag>) -> Result<(), Refusal> {
        by.may_steer(&self.task.tenant, &self.task.owner)?;
        self.check_not_ended()?;
        json::admit(payload).map_err(|message| Refusal::invalid("invalid_body", message))?;
        let pending = self.task.signals.iter().map(|signal| &signal.payload).chain([payload]);
        if self.task.signals.len() >= MAX_PENDING_SIGNALS
            || pending.map(json::size).sum::<usize>() > MAX_PENDING_SIGNAL_BYTES
        {
            let message = format!(
                "a task keeps {MAX_PENDING_SIGNALS} signals, or {MAX_PENDING_SIGNAL_BYTES} bytes, that it has not taken"
            );
            return Err(Refusal::over_quota(message));
        }
        self.record(Happening::SignalReceived { name: name.clone(), by: by.actor_in(&self.task.tenant) });
        let signal = Signal { seq: self.task.last_event, name: name.clone(), payload: payload.clone() };
        self.task.signals.push(signal.clone());
        self.change.signal_received = Some((signal, key.cloned()));
        Ok(())
    }

    /// To be settled with `Hold::Evict`.
    pub fn lease_lost(&mut self) {
        self.task.progress.lost_leases += 1;
        let lost_leases = self.task.progress.lost_leases;
        self.record(Happening::LeaseLost { lost_leases });
        if lost_leases >= self.agent.max_lost_leases.get() {
            let message = format!("its worker stopped {lost_leases} times in a row while running it");
            self.dead_letter(Reason::new("lost_leases", message), None);
        } else if lost_leases > 1 {
            // One loss is most likely the worker's fault, so the task goes on at once. More may be its own.
            let until = self.cx.now + Retry::default().delay(lost_leases - 1, None, self.entropy());
            self.task.progress.delay = Some(Delay::until(until, "lease_lost", "its worker stopped again"));
        }
    }

    pub fn slot_freed(&mut self) {
        self.clear_delays(|delay| delay.slot.is_some());
    }
}
