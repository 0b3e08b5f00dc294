//! Where each key of a file stands, so that a problem can name its line.

use std::{collections::BTreeMap, fmt, ops::Range};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, SeqAccess, Visitor},
};
use serde_saphyr::{Location, Spanned};

/// The keys of a mapping, or the positions of a list.
#[derive(Default)]
pub(super) struct Outline(pub BTreeMap<String, Entry>);

pub(super) struct Entry {
    /// The key's line and column.
    pub at: (u64, u64),
    /// The bytes of the file that spell a plain value.
    pub spelling: Option<Range<usize>>,
    pub below: Outline,
}

pub(super) fn position(location: Location) -> (u64, u64) {
    (location.line(), location.column())
}

impl Entry {
    fn new(key: Location, value: Spanned<Outline>) -> Self {
        let span = value.defined.span();
        let spelling =
            span.byte_offset().zip(span.byte_len()).map(|(start, len)| start as usize..(start + len) as usize);
        Self { at: position(key), spelling, below: value.value }
    }
}

impl Outline {
    /// The entries along as much of the path as the file spells out.
    pub fn along<'a>(&'a self, path: impl IntoIterator<Item = &'a str>) -> impl Iterator<Item = &'a Entry> {
        path.into_iter().scan(self, |node, key| node.0.get(key).inspect(|entry| *node = &entry.below))
    }

    /// The keys that lead to this place.
    pub fn path_to(&self, place: (u64, u64)) -> Vec<&str> {
        let last_before = self.0.iter().filter(|(_, entry)| entry.at <= place).max_by_key(|(_, entry)| entry.at);
        last_before.map_or(Vec::new(), |(key, entry)| [vec![key.as_str()], entry.below.path_to(place)].concat())
    }
}

impl<'de> Deserialize<'de> for Outline {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

macro_rules! leaves {
    ($($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $value)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Outline {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry::<Spanned<String>, _>()? {
            self.0.insert(key.value, Entry::new(key.referenced, value));
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(item) = items.next_element::<Spanned<Self>>()? {
            self.0.insert(self.0.len().to_string(), Entry::new(item.referenced, item));
        }
        Ok(self)
    }

    leaves!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_i128(i128),
        visit_u128(u128),
        visit_f64(f64),
        visit_str(&str)
    );
}
