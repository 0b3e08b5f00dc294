//! Lists come a page at a time, each page starting after the last item of the one before.

use leasehold_store::{Listed, Paging};
use leasehold_wire::page::Page;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::problem::{Answer, Problem};

const DEFAULT_LIMIT: usize = 100;
pub(crate) const MAX_LIMIT: usize = 1000;

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(crate) struct PageQuery {
    /// 100 unless stated.
    #[param(minimum = 1, maximum = 1000)]
    limit: Option<usize>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
}

impl PageQuery {
    pub fn new(limit: usize, cursor: Option<String>) -> Self {
        Self { limit: Some(limit), cursor }
    }

    pub fn is_first(&self) -> bool {
        self.cursor.is_none()
    }

    /// Asks for one item more than the page holds, which shows whether another page follows.
    pub fn paging<Key>(&self, read_cursor: impl FnOnce(&str) -> Option<Key>) -> Answer<Paging<Key>> {
        let invalid = |detail| Problem::bad_request("invalid_query", detail);
        if !(1..=MAX_LIMIT).contains(&self.limit()) {
            return Err(invalid(format!("`limit` is from 1 to {MAX_LIMIT}")));
        }
        let after = self
            .cursor
            .as_deref()
            .map(|cursor| read_cursor(cursor).ok_or_else(|| invalid("`cursor` is not from this list".into())));
        Ok(Paging { limit: self.limit() + 1, after: after.transpose()? })
    }

    pub fn page<T>(&self, items: impl IntoIterator<Item = T>, cursor_of: impl FnOnce(&T) -> String) -> Page<T> {
        let mut items = items.into_iter();
        let page: Vec<_> = items.by_ref().take(self.limit()).collect();
        Page { next_cursor: items.next().and(page.last()).map(cursor_of), items: page }
    }

    /// For a list that may have been cut short by its bytes.
    pub fn page_of<T>(&self, listed: Listed<T>, cursor_of: impl Fn(&T) -> String) -> Page<T> {
        let page = self.page(listed.items, &cursor_of);
        let cut_at = page.items.last().filter(|_| listed.is_cut).map(cursor_of);
        Page { next_cursor: page.next_cursor.or(cut_at), ..page }
    }

    fn limit(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT)
    }
}
