//! What has become of each write that a compensation set out to undo.

use leasehold_base::{id::CallId, word_enum};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    history::History,
    spec::{Undo, UndoBy},
    task::Task,
};

word_enum! {
    pub enum UndoStatus {
        /// No compensation has got to it.
        Stands,
        /// Its tool has no `compensate`.
        NotUndoable,
        /// The call that undoes it did not go through.
        Failed,
        /// That call may have taken effect, in whole or in part.
        Unconfirmed,
        Undone,
        /// A person has said that they saw to it.
        Resolved,
    }
}

impl UndoStatus {
    /// Whether it is known that nothing has undone it.
    pub fn is_left(self) -> bool {
        matches!(self, Self::Stands | Self::NotUndoable | Self::Failed)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Undoing {
    pub call_id: CallId,
    pub tool: String,
    /// The tool that undoes it. Null if that is left to a person, or to nobody.
    pub by_tool: Option<String>,
    pub status: UndoStatus,
}

impl From<&Undo> for Undoing {
    fn from(undo: &Undo) -> Self {
        let by_tool = if let UndoBy::Call(call) = &undo.by { Some(call.tool.clone()) } else { None };
        let status = if undo.by == UndoBy::Nobody { UndoStatus::NotUndoable } else { UndoStatus::Stands };
        Self { call_id: undo.call_id, tool: undo.tool.clone(), by_tool, status }
    }
}

/// `history` is the compensation's, and whole. Its log has one entry for each write that it has dealt with.
pub fn of(compensation: &Task, history: &History) -> Vec<Undoing> {
    let mut log = history.log();
    let fate = |undo: &Undo| {
        let (planned, logged) =
            (Undoing::from(undo), log.next().and_then(|entry| entry.parse()["status"].as_str()?.parse().ok()));
        let tries = history.calls.iter().filter(|call| call.reference.read() == Some(undo.call_id));
        let of_tries = tries.filter_map(|call| call.outcome.as_ref()).map(|outcome| match outcome.status {
            super::protocol::CallStatus::Succeeded if !outcome.deduplicated => UndoStatus::Undone,
            status if status.happened() || outcome.unconfirmed => UndoStatus::Unconfirmed,
            _ => UndoStatus::Failed,
        });
        Undoing { status: logged.or(of_tries.max()).unwrap_or(planned.status), ..planned }
    };
    compensation.spec.undo.iter().flatten().map(fate).collect()
}
