//! Writes to the terminal. Text from users, models and tools is shown, never obeyed.

use std::{fmt::Display, io::Write, str::FromStr};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use comfy_table::{ContentArrangement, Table, presets};
use leasehold_base::{
    json,
    time::{Span, Time},
};
use serde::Serialize;
use serde_json::Value;

pub use leasehold_base::text::spelled_out as safe;

/// A reader that has had enough, such as `head`, ends the process quietly.
pub fn line(text: impl Display) {
    if writeln!(std::io::stdout(), "{text}").is_err() {
        std::process::exit(141);
    }
}

pub fn json(value: &impl Serialize) {
    line(format_args!("{:#}", json::to_value(value)));
}

pub fn safe_lines(text: &str) -> String {
    text.lines().map(safe).collect::<Vec<_>>().join("\n")
}

/// For a table's cell: one line of about `max_bytes`.
pub fn excerpt(value: &Value, max_bytes: usize) -> String {
    if value.is_null() { String::new() } else { json::cut(&json::text(value), max_bytes).into() }
}

pub fn or_blank(value: Option<impl Display>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn time(time: Time) -> String {
    time.format("%Y-%m-%d %H:%M:%S UTC").to_string()
}

pub fn age(since: Time) -> String {
    Span::between(since, std::time::SystemTime::now().into()).rough()
}

/// `when_empty` goes to stderr, so that a script reads nothing.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>, when_empty: &str) {
    let mut rows = rows.into_iter().map(Vec::from).peekable();
    match rows.peek() {
        Some(_) => grid([header.map(str::to_owned).into()].into_iter().chain(rows)),
        None => eprintln!("{when_empty}"),
    }
}

pub fn grid(rows: impl Iterator<Item = Vec<String>>) {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_content_arrangement(ContentArrangement::Disabled);
    table.add_rows(rows.map(|row| row.into_iter().map(|cell| safe(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    line(table.trim_fmt())
}

/// Names and values, one under the other. A blank value is left out.
pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) {
    for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
        line(format_args!("{name:<12}{}", safe(&value)));
    }
}

/// Parses one of an enum's words, and lists them in the help.
pub fn one_of<T>(all: &[T]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Copy + Into<&'static str> + FromStr<Err: std::error::Error + Send + Sync> + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().map(|word| (*word).into()).collect::<Vec<&str>>())
        .try_map(|word| word.parse::<T>())
}

/// Nothing at the end of standard input.
pub async fn read_line() -> anyhow::Result<Option<String>> {
    Ok(tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await?.transpose()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_and_invisible_characters_are_spelled_out_and_chinese_is_not() {
        assert_eq!(super::safe("订单 \"7\"\u{1b}[2J\u{202e}\u{200b}\n"), r#"订单 "7"\u{1b}[2J\u{202e}\u{200b}\n"#);
    }
}
