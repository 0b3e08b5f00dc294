//! A limit across the fleet holds work back.

use leasehold_base::id::CallId;

use super::transition::Transition;
use crate::{
    model::{
        call_state::{CallEvent, CallState},
        reason::Delay,
    },
    policy::work::Work,
};

/// A throttle said "not now". That costs no attempt. Without a call, the whole task waits.
pub(super) fn handle(t: &mut Transition, call: Option<CallId>, delay: &Delay) {
    let Some(id) = call else {
        t.task.progress.waiting.delay = Some(delay.clone()).filter(|_| t.task.progress.outcome.ending.is_none());
        return;
    };
    if ![Work::Read(id), Work::Dispatch(id), Work::Lookup(id)].into_iter().any(|work| t.wants(work)) {
        return;
    }
    let call = t.call_mut(id);
    if call.state() == CallState::Running {
        call.on(CallEvent::NotSent);
    }
    call.delay = Some(delay.clone());
}

#[cfg(test)]
mod tests {
    use crate::{
        commands::testing::*,
        model::reason::{Delay, ReasonCode},
    };

    #[test]
    fn a_throttled_call_waits_and_uses_no_attempt() {
        let mut h = Harness::new();
        let call = h.propose("read", json!({}));
        let delay = &Delay::until(h.now + Span::secs(9), ReasonCode::RateLimit, "");
        h.work(Command::Throttled { call: Some(call), delay });
        assert_eq!(
            (h.standing(), h.task.wake_at, h.task.calls[call].attempts),
            ("waiting: rate_limit".into(), delay.reason.until, 0)
        );
        h.wait(Span::secs(9));
        assert_eq!(h.work_list(), [Work::Read(call)]);
    }
}
