//! Which part of a list is asked for.

/// Up to `limit` items that come after the one with the key `after`.
#[derive(Clone, Copy, Debug)]
pub struct Paging<Key> {
    pub limit: usize,
    pub after: Option<Key>,
}

impl<Key> Paging<Key> {
    pub const ALL: Self = Self { limit: i32::MAX as usize, after: None };
}
