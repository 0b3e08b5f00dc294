//! Which part of a list is asked for, and what was read of it.

use std::time::Duration;

use leasehold_base::time::Time;
use uuid::Uuid;

use crate::db::error::Result;

/// A page ends with the item that takes it past this.
const MAX_PAGE_BYTES: i64 = 4 << 20;

/// Up to `limit` items that come after the one with the key `after`.
#[derive(Clone, Copy, Debug)]
pub struct Paging<Key> {
    pub limit: usize,
    pub after: Option<Key>,
}

impl<Key> Paging<Key> {
    /// With no bound in bytes either, so not for a request.
    pub const ALL: Self = Self { limit: i32::MAX as usize, after: None };

    pub(crate) fn max_bytes(&self) -> i64 {
        if self.limit == Self::ALL.limit { i64::MAX } else { MAX_PAGE_BYTES }
    }
}

#[derive(Clone, Debug)]
pub struct Listed<T> {
    pub items: Vec<T>,
    /// More were asked for and are there, but did not fit in the page's bytes.
    pub is_cut: bool,
}

impl<T> Listed<T> {
    /// For a statement that gives null for each item that does not fit.
    pub(crate) fn read<Row>(rows: Vec<Row>, read: impl Fn(Row) -> Option<Result<T>>) -> Result<Self> {
        let count = rows.len();
        let items: Vec<_> = rows.into_iter().map_while(read).collect::<Result<_>>()?;
        Ok(Self { is_cut: items.len() < count, items })
    }

    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Listed<U> {
        Listed { items: self.items.into_iter().map(convert).collect(), is_cut: self.is_cut }
    }

    pub fn try_map<U, E>(self, convert: impl FnMut(T) -> Result<U, E>) -> Result<Listed<U>, E> {
        Ok(Listed { items: self.items.into_iter().map(convert).collect::<Result<_, _>>()?, is_cut: self.is_cut })
    }
}

/// Ids carry the clock of the process that made them, which is taken to be within this of the database's.
const CLOCK_SLACK: Duration = Duration::from_secs(3600);

/// The ids between which all rows of a stretch of time lie, so that a scan in order of id can start and stop.
pub(crate) fn ids_between(since: Option<Time>, before: Option<Time>) -> (Option<Uuid>, Option<Uuid>) {
    let id = |at: Time| uuid::Builder::from_unix_timestamp_millis(at.timestamp_millis().max(0) as u64, &[0; 10]);
    (since.map(|at| id(at - CLOCK_SLACK).into_uuid()), before.map(|at| id(at + CLOCK_SLACK).into_uuid()))
}
