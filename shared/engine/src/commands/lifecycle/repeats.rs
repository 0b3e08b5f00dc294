//! Whether one call asks for the same write as another.

use leasehold_base::payload::Payload;

use crate::{commands::transition::Transition, model::call::Call};

pub(crate) fn is_repeat_of(t: &Transition, call: &Call, earlier: &Call) -> bool {
    !undoes_another(t, call, &earlier.reference) && earlier.asks_for(&call.tool, &call.arguments)
}

/// Two writes may need equal undos, so a compensation tells its calls apart by the write that each undoes.
pub(crate) fn undoes_another(t: &Transition, call: &Call, earlier_reference: &Payload) -> bool {
    t.task.spec.undo.is_some() && !earlier_reference.is_null() && *earlier_reference != call.reference
}
