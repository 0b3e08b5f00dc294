//! Takes, keeps and frees the business key of a write.

use leasehold_base::{id::CallId, time::Time};

use crate::{
    commands::transition::Transition,
    model::{
        business_key::{KeyChange, KeyFate},
        outcome::Outcome,
        protocol::CallStatus,
        unconfirmed::Verdict,
    },
};

pub(crate) fn expiry(t: &Transition, id: CallId) -> Option<Time> {
    t.tool_of(id).business_key_ttl.map(|ttl| t.cx.now + ttl)
}

/// Only a write that has been dispatched can hold its key.
pub(crate) fn change(t: &mut Transition, id: CallId, fate: KeyFate) {
    let call = &t.task.calls[id];
    if let Some(key) = call.business_key().filter(|_| call.sent.is_some()) {
        let is_freed = matches!(fate, KeyFate::Freed);
        t.change.business_keys.push(KeyChange { key, call_id: call.id, fate });
        if is_freed {
            return_to_precedents(t, id);
        }
    }
}

/// A repeat took the key from writes of which nobody knows more now than before, and did not happen itself.
fn return_to_precedents(t: &mut Transition, id: CallId) {
    let outcome = Outcome { unconfirmed: true, ..Outcome::new(CallStatus::Failed, Default::default()) };
    let overruled = t.task.calls[id].precedents.iter().filter(|it| it.verdict == Some(Verdict::SendAgain));
    let changes: Vec<_> = overruled.filter_map(|it| it.earlier.retake_key(&outcome, expiry(t, id))).collect();
    t.change.business_keys.extend(changes);
}
