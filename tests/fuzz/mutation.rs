//! Damages JSON and text in the ways that break parsers.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::support::*;

const FRAGMENTS: &str = "\" ' \\ { } [ ] ( ) , : . / # ~ % ? & = $ ${{ }} <think> </think> <tool_call> ``` \\u0000 \\ud800 \0 \n \r \t \
    é 哪 🙂 \u{feff} \u{2028} - 0 1e999 18446744073709551616 null {id} $ref *a &a !! |";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(format!("LEASEHOLD_TEST_{name}")).map_or(default, |value| value.parse().unwrap())
}

/// One case. If the test fails while it lives, it says how to run that case first.
pub struct Case {
    seed: u64,
    pub rng: StdRng,
}

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("LEASEHOLD_TEST_SEED={} starts with this case", self.seed);
        }
    }
}

/// `count` of them, times `LEASEHOLD_TEST_SCALE`.
pub fn cases(count: u64) -> impl Iterator<Item = Case> {
    let seeds = (setting("SEED", 1)..).take((count * setting("SCALE", 1)) as usize);
    seeds.map(|seed| Case { seed, rng: StdRng::seed_from_u64(seed) })
}

fn pointers(value: &Value, own: String, all: &mut Vec<String>) {
    let escaped = |key: &str| key.replace('~', "~0").replace('/', "~1");
    match value {
        Value::Array(items) => (0..).zip(items).for_each(|(n, item)| pointers(item, format!("{own}/{n}"), all)),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| pointers(it, format!("{own}/{}", escaped(key)), all))
        }
        _ => {}
    }
    all.push(own);
}

impl Case {
    pub fn pick<T: Clone>(&mut self, among: &[T]) -> T {
        among.choose(&mut self.rng).unwrap().clone()
    }

    pub fn text(&mut self, sound: &str) -> String {
        let mut text = sound.to_owned();
        for _ in 0..self.rng.random_range(1..4) {
            let start = text.floor_char_boundary(self.rng.random_range(..=text.len()));
            let end = text.floor_char_boundary(start + self.rng.random_range(..8usize));
            let fragment = self.pick(&FRAGMENTS.split(' ').collect::<Vec<_>>());
            match self.rng.random_range(0..8) {
                0 => text.truncate(start),
                1 => text.replace_range(start..end, ""),
                2 => text.insert_str(start, &text[start..end].repeat(self.pick(&[1, 3, 300]))),
                3 => text.insert_str(start, &fragment.repeat(self.pick(&[2, 300]))),
                4 => text.replace_range(start..end, fragment),
                _ => text.insert_str(start, fragment),
            }
        }
        text
    }

    pub fn json(&mut self, sound: &Value) -> Value {
        let mut value = sound.clone();
        for _ in 0..self.rng.random_range(1..5) {
            let mut all = Vec::new();
            pointers(&value, String::new(), &mut all);
            let (place, other) = (self.pick(&all), self.pick(&all));
            let copy = value.pointer(&other).unwrap().clone();
            let odd = r#"[null, true, "", [], {}, [null], [[]], 0, -1, 0.5, 1e400, 4294967296, 18446744073709551615]"#;
            let odd = self.pick(&serde_json::from_str::<Vec<Value>>(odd).unwrap());
            match (self.rng.random_range(0..8), value.pointer_mut(&place).unwrap()) {
                (0..4, Value::String(text)) => *text = self.text(text),
                (0..2, Value::Array(items)) if !items.is_empty() => {
                    let item = items.remove(self.rng.random_range(..items.len()));
                    (0..self.rng.random_range(0..3))
                        .for_each(|_| items.insert(self.rng.random_range(..=items.len()), item.clone()));
                }
                (0..3, Value::Object(fields)) if !fields.is_empty() => {
                    let key = self.pick(&fields.keys().cloned().collect::<Vec<_>>());
                    let field = fields.shift_remove(&key).unwrap();
                    fields.extend(self.rng.random_bool(0.6).then(|| (self.text(&key), field)));
                }
                (4, target) => *target = json!({"$ref": format!("#{other}")}),
                (5, target) => *target = copy,
                (_, target) => *target = odd,
            }
        }
        value
    }
}
