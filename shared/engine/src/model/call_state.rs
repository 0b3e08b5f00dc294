//! The life of a write, as a table. A read walks the short way through it: draft, ready, running, and an end.

use leasehold_base::word_enum;

word_enum! {
    pub enum CallState {
        Draft,
        AwaitingReview,
        NeedsChanges,
        Ready,
        Running,
        Reconciling,
        Succeeded,
        Failed,
        Rejected,
        Cancelled,
    }
}

word_enum! {
    pub enum CallEvent {
        Submit,
        Approve,
        RequestChanges,
        Reject,
        Revise,
        Cancel,
        Expire,
        Deny,
        ToolChanged,
        Dispatch,
        Succeed,
        KnownFailure,
        UncertainResult,
        NotSent,
        ConfirmedSuccess,
        ConfirmedFailure,
        /// The reply came after the lease had ended, and is now judged like any other.
        LateReply,
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Illegal {
    #[error("a call that is {0} cannot take {1}")]
    Event(CallState, CallEvent),
    #[error("the call is at version {actual}, not {expected}")]
    Version { expected: u32, actual: u32 },
}

/// Where a call stands. The version rises with every event, the revision with every change of request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct CallLifecycle {
    pub state: CallState,
    pub version: u32,
    pub revision: u32,
}

impl CallLifecycle {
    pub const DRAFT: Self = Self { state: CallState::Draft, version: 1, revision: 1 };

    pub fn on(self, event: CallEvent, expected_version: u32) -> Result<Self, Illegal> {
        use {CallEvent::*, CallState::*};
        if expected_version != self.version {
            return Err(Illegal::Version { expected: expected_version, actual: self.version });
        }
        let state = match (self.state, event) {
            (Draft, Submit) => AwaitingReview,
            (AwaitingReview, Approve) | (Running, NotSent) => Ready,
            (AwaitingReview, RequestChanges) | (Ready, ToolChanged) => NeedsChanges,
            (AwaitingReview, Reject) => Rejected,
            (NeedsChanges | Failed, Revise) => Draft,
            (Draft | AwaitingReview | NeedsChanges | Ready, Cancel) => Cancelled,
            (AwaitingReview | Ready, Expire) | (Ready, Deny) => Cancelled,
            (Ready, Dispatch) | (Reconciling, LateReply) => Running,
            (Running, Succeed) | (Reconciling, ConfirmedSuccess) => Succeeded,
            (Running, KnownFailure) | (Reconciling, ConfirmedFailure) => Failed,
            (Running, UncertainResult) => Reconciling,
            (state, event) => return Err(Illegal::Event(state, event)),
        };
        Ok(Self { state, version: self.version + 1, revision: self.revision + u32::from(event == Revise) })
    }

    /// Ends a call that is never sent because its result comes from elsewhere: from an earlier write that it
    /// repeats, or from the person who took over an R4 call.
    pub fn taken_over(self) -> Result<Self, Illegal> {
        match self.state {
            state if state.is_unsent() => Ok(Self { state: CallState::Succeeded, version: self.version + 1, ..self }),
            state => Err(Illegal::Event(state, CallEvent::Succeed)),
        }
    }
}

impl CallState {
    pub fn is_settled(self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Rejected | Self::Cancelled)
    }

    pub fn is_unsent(self) -> bool {
        matches!(self, Self::Draft | Self::AwaitingReview | Self::NeedsChanges | Self::Ready)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALLOWED: &str = "
        draft submit awaiting_review; draft cancel cancelled;
        awaiting_review approve ready; awaiting_review request_changes needs_changes; awaiting_review reject rejected;
        awaiting_review cancel cancelled; awaiting_review expire cancelled;
        needs_changes revise draft; needs_changes cancel cancelled;
        ready dispatch running; ready cancel cancelled; ready expire cancelled; ready deny cancelled;
        ready tool_changed needs_changes;
        running succeed succeeded; running known_failure failed; running uncertain_result reconciling;
        running not_sent ready;
        reconciling confirmed_success succeeded; reconciling confirmed_failure failed;
        reconciling late_reply running; failed revise draft;";

    #[test]
    fn every_pair_of_state_and_event_follows_the_table() {
        let mut allowed = 0;
        for &state in CallState::ALL {
            for &event in CallEvent::ALL {
                let row = ALLOWED.split(';').find_map(|row| row.trim().strip_prefix(&format!("{state} {event} ")));
                let expected = row.ok_or(Illegal::Event(state, event)).map(|to| CallLifecycle {
                    state: to.parse().unwrap(),
                    version: 8,
                    revision: if event == CallEvent::Revise { 4 } else { 3 },
                });
                let lifecycle = CallLifecycle { state, version: 7, revision: 3 };
                allowed += usize::from(expected.is_ok());
                assert_eq!(lifecycle.on(event, 7), expected);
                assert_eq!(lifecycle.on(event, 6), Err(Illegal::Version { expected: 6, actual: 7 }));
            }
        }
        assert_eq!(allowed, ALLOWED.matches(';').count());
    }

    #[test]
    fn a_call_that_was_sent_cannot_be_taken_over() {
        for state in [CallState::Running, CallState::Reconciling, CallState::Failed] {
            assert!(CallLifecycle { state, ..CallLifecycle::DRAFT }.taken_over().is_err());
        }
    }
}
