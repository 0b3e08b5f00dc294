//! A call that would repeat an unconfirmed write waits until a person has said what became of that write. Such a
//! write is the call's precedent.

use leasehold_base::id::CallId;

use super::{
    repeats,
    reviews::{self, Topic},
};
use crate::{
    commands::transition::Transition,
    model::{
        business_key::KeyHolder,
        reason::{Reason, ReasonCode},
        unconfirmed::{Precedent, Unconfirmed, UnconfirmedWrite},
    },
};

/// How many of a task's unconfirmed writes an approver is shown.
const MAX_SHOWN: usize = 20;

pub(crate) fn latest_unconfirmed(t: &Transition) -> Vec<UnconfirmedWrite> {
    let all = &t.task.progress.unconfirmed;
    all[all.len().saturating_sub(MAX_SHOWN)..].iter().map(|it| it.write.clone()).collect()
}

/// Opens a review if the call would repeat an unconfirmed write that nobody has been asked about, and says whether
/// it did. `holders` are the unconfirmed writes that hold the call's business key.
pub(crate) fn asks_about(t: &mut Transition, id: CallId, holders: &[&KeyHolder]) -> bool {
    let (call, known) = (&t.task.calls[id], &t.task.progress.unconfirmed);
    if known.is_empty() && holders.is_empty() {
        return false;
    }
    let digest = call.arguments_digest();
    let is_repeated = |it: &&Unconfirmed| {
        (it.write.tool == call.tool && it.arguments_digest == digest && !repeats::undoes_another(t, call, &it.undoes))
            || holders.iter().any(|holder| holder.call_id == it.write.call_id)
    };
    let strangers = holders.iter().filter(|holder| known.iter().all(|it| it.write.call_id != holder.call_id));
    let repeated = known.iter().filter(is_repeated).cloned().chain(strangers.map(|holder| holder.unconfirmed()));
    let is_new = |it: &Unconfirmed| call.precedents.iter().all(|old| old.earlier.write.call_id != it.write.call_id);
    let new: Vec<_> = repeated.filter(is_new).collect();
    let Some(latest) = new.last().map(|it| &it.write) else { return false };

    let message = format!("an earlier `{}` failed but may have happened, and this call would repeat it", latest.tool);
    let unconfirmed = new.iter().map(|it| it.write.clone()).collect();
    let topic = Topic::UnknownOutcome { call: id, sent: latest.sent.clone(), unconfirmed };
    t.call_mut(id).precedents.extend(new.into_iter().map(|earlier| Precedent { earlier, verdict: None }));
    reviews::open(t, topic, Reason::new(ReasonCode::UnknownOutcome, message));
    true
}
