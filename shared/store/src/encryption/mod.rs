//! Turning encryption on, changing its keys, and sealing what was stored before.

mod keys;
pub(crate) mod reseal;
