//! Text for people, the same in the console and the terminal: hidden characters spelled out, and counts.

use std::fmt::Display;

/// What a person cannot be trusted to notice: controls, direction overrides, zero-width and unassigned characters,
/// unusual spaces, fillers and selectors.
pub fn is_hidden(c: char) -> bool {
    match c {
        ' '..='~' | '\u{3000}' => false,
        '\u{34f}'
        | '\u{115f}'
        | '\u{1160}'
        | '\u{17b4}'
        | '\u{17b5}'
        | '\u{180b}'..='\u{180f}'
        | '\u{2800}'
        | '\u{3164}' => true,
        '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{e0100}'..='\u{e01ef}' => true,
        // After a letter, so that the accents and vowel signs which combine with it count as visible.
        _ => format!("a{c}").escape_debug().count() > 2,
    }
}

/// Each character, with whether it is hidden. The selector and the joiner that make up an emoji are not, as they show.
pub fn with_hidden(text: &str) -> impl Iterator<Item = (char, bool)> {
    let is_emoji = |c: char| matches!(c, '©' | '®' | '‼' | '⁉' | '™' | 'ℹ' | '\u{2194}'..='\u{27bf}' | '\u{2934}'..='\u{2b55}' | '\u{1f000}'..='\u{1faff}');
    let around = [' '].into_iter().chain(text.chars()).zip(text.chars()).zip(text.chars().skip(1).chain([' ']));
    around.map(move |((before, c), after)| {
        let is_part = match c {
            '\u{fe0f}' => is_emoji(before) || after == '\u{20e3}',
            '\u{200d}' => (is_emoji(before) || before == '\u{fe0f}') && is_emoji(after),
            _ => false,
        };
        (c, is_hidden(c) && !is_part)
    })
}

/// The text with each such character written like `\u{202e}`.
pub fn spelled_out(text: &str) -> String {
    with_hidden(text).map(|(c, is_hidden)| if is_hidden { c.escape_default().to_string() } else { c.into() }).collect()
}

/// With commas between the thousands.
pub fn number(count: impl Display) -> String {
    let text = count.to_string();
    let (digits, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    digits
        .char_indices()
        .flat_map(|(at, digit)| {
            (at > 0 && (digits.len() - at).is_multiple_of(3)).then_some(',').into_iter().chain([digit])
        })
        .chain(fraction.chars())
        .collect()
}

pub fn counted(count: impl Display, noun: &str) -> String {
    let count = number(count);
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_parts_of_an_emoji_are_not_hidden_but_the_same_characters_elsewhere_are() {
        assert_eq!(super::spelled_out("❤️ 1️⃣ 👩‍💻"), "❤️ 1️⃣ 👩‍💻");
        assert_eq!(super::spelled_out("a\u{200d}b\u{fe0f}"), r"a\u{200d}b\u{fe0f}");
    }

    #[test]
    fn scripts_are_visible_and_tricks_are_not() {
        assert!(!"订单　é e\u{301} नमस्ते مرحبا 😀 \"\\".contains(super::is_hidden));
        assert!(
            "\0\t\u{1b}\u{9b}\u{a0}\u{ad}\u{200b}\u{202e}\u{2066}\u{3164}\u{fe0f}\u{feff}\u{e0041}"
                .chars()
                .all(super::is_hidden)
        );
    }
}
