//! A person pauses or resumes a task.

use leasehold_base::refusal::Refusal;

use super::{
    lifecycle::{children, ending},
    transition::Transition,
};
use crate::{access::Principal, model::event::TaskEvent};

/// Calls under way finish; nothing new starts, here or in any descendant. The deadline and approvals' expiry run on.
pub(super) fn handle(t: &mut Transition, by: &Principal, paused: bool) -> Result<(), Refusal> {
    by.may_pause(&t.task.tenant, &t.task.owner)?;
    ending::check_not_ended(t)?;
    if std::mem::replace(&mut t.task.progress.waiting.paused, paused) != paused {
        let by = by.actor_in(&t.task.tenant);
        t.record(if paused { TaskEvent::PauseRequested { by } } else { TaskEvent::Resumed { by } });
        children::pass_on_pause(t);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::commands::testing::*;

    #[test]
    fn a_write_under_way_finishes_and_nothing_new_starts() {
        let (mut h, by) = (Harness::new(), &user("ada"));
        let call = h.send("auto", json!({}));
        h.ask(Command::SetPaused { by, paused: true }).unwrap();
        assert_eq!(h.work_list(), [Work::Send(call)]);
        h.answer(call, succeeded(json!(1)));
        assert_eq!((h.standing(), h.work_list()), ("paused: paused".into(), Vec::new()));
        h.ask(Command::SetPaused { by, paused: false }).unwrap();
        assert_eq!((h.standing(), h.work_list()), ("queued".into(), vec![Work::AskPlanner(2)]));
    }
}
