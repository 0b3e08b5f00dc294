//! Picks the `keep` paths out of JSON while it is being read, so that what is skipped takes no memory.

use std::{cell::Cell, fmt, io};

use leasehold_base::json;
use leasehold_definitions::shaping::Paths;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

/// Gives nothing if the text is not JSON, or if what is kept of it is more than `max_bytes`.
pub(super) fn pick(reader: impl io::Read, paths: &[String], max_bytes: usize) -> io::Result<Option<Value>> {
    let room = Cell::new(max_bytes);
    let mut parser = serde_json::Deserializer::from_reader(Metered { reader, room: &room });
    let picked = Pick { paths: &Paths::new(paths), room: &room }.deserialize(&mut parser);
    match picked.and_then(|value| parser.end().map(|()| value.unwrap_or_default())) {
        Ok(value) => Ok(json::admit(&value).ok().map(|()| value)),
        Err(error) if error.is_io() && error.io_error_kind() != Some(io::ErrorKind::QuotaExceeded) => Err(error.into()),
        Err(_) => Ok(None),
    }
}

/// Fails once more has been read than there is room for. What is skipped gives its room back.
struct Metered<'a, R> {
    reader: R,
    room: &'a Cell<usize>,
}

impl<R: io::Read> io::Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.room.set(self.room.get().checked_sub(count).ok_or(io::ErrorKind::QuotaExceeded)?);
        Ok(count)
    }
}

#[derive(Clone, Copy)]
struct Pick<'a> {
    paths: &'a Paths<'a>,
    room: &'a Cell<usize>,
}

impl<'de> DeserializeSeed<'de> for Pick<'_> {
    /// None for a plain value where the paths go on into it.
    type Value = Option<Value>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        if self.paths.whole { Value::deserialize(from).map(Some) } else { from.deserialize_any(self) }
    }
}

macro_rules! dropped {
    ($($visit:ident($($value:ty)?)),*) => {$(
        fn $visit<E>(self $(, _: $value)?) -> Result<Self::Value, E> {
            Ok(None)
        }
    )*};
}

impl<'de> Visitor<'de> for Pick<'_> {
    type Value = Option<Value>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        /// The parser also skips in constant memory only up to a point: a byte for each level of nesting.
        const MAX_SKIPPED: usize = 256 << 20;
        let (mut kept, mut is_number) = (Map::new(), false);
        let mut room_before_key = self.room.get();
        while let Some(key) = map.next_key::<String>()? {
            // This is how the parser presents a number that keeps its digits.
            is_number |= key.starts_with("$serde_json::private::");
            if let Some(paths) = self.paths.below(&key) {
                kept.extend(map.next_value_seed(Pick { paths, ..self })?.map(|value| (key, value)));
            } else {
                self.room.set(MAX_SKIPPED);
                map.next_value::<IgnoredAny>()?;
                self.room.set(room_before_key);
            }
            room_before_key = self.room.get();
        }
        Ok((!is_number).then(|| kept.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut kept = Vec::new();
        while let Some(item) = items.next_element_seed(self)? {
            kept.extend(item);
        }
        Ok(Some(kept.into()))
    }

    dropped!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_go_through_lists_and_skipped_text_takes_no_room() {
        let reply =
            json!({"blob": "x".repeat(100_000), "id": 1.5, "lines": [{"sku": "a", "cost": 2}, 7, 0.5], "who": "ada"});
        let paths = ["id", "lines.sku", "who.phone"].map(String::from);
        let picked = pick(reply.to_string().as_bytes(), &paths, 100).unwrap();
        assert_eq!(picked, Some(json!({"id": 1.5, "lines": [{"sku": "a"}]})));
        assert_eq!(pick(reply.to_string().as_bytes(), &["blob".into()], 100).unwrap(), None);
    }
}
