//! Numbers as people type them: with separators, a decimal comma, or in full-width digits.

use serde_json::Number;

/// `is_whole` says that a whole number is expected, so that `2,250` can only be one thing.
pub(super) fn read(typed: &str, is_whole: bool) -> Result<Number, String> {
    let plain = |c: char| match c {
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0),
        '−' | '–' => Some('-'),
        '\'' | '’' | '_' => Some(' '),
        c if c.is_whitespace() => Some(' '),
        c => Some(c),
    };
    let text: String = typed.trim().chars().filter_map(plain).collect();
    let (sign, text) = text.strip_prefix('-').map_or(("", text.trim_start_matches('+')), |rest| ("-", rest));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let ungrouped = |text: &str| {
        let mut groups = text.split([',', '.', ' ']);
        let first = groups.next().filter(|first| is_digits(first))?;
        let is_grouped = first.len() < text.len();
        let is_sound = !is_grouped || ((1..=3).contains(&first.len()) && !first.starts_with('0'));
        (is_sound && groups.all(|group| group.len() == 3 && is_digits(group)))
            .then(|| text.replace([',', '.', ' '], ""))
    };
    // The last mark is the decimal one, unless it is also used before.
    let last = text.rfind([',', '.']).filter(|at| !text[..*at].contains(&text[*at..=*at]));
    let (whole, fraction) = match last.map(|at| (&text[..at], &text[at..=at], &text[at + 1..])) {
        Some((whole, mark, rest)) if is_digits(whole) && ungrouped(text).is_some() && (mark == "," || is_whole) => {
            if !is_whole || mark == "." {
                return Err(format!("That could be {whole}{rest} or {whole}.{rest}0. Type the one that you mean."));
            }
            (ungrouped(text), "")
        }
        Some((whole, _, rest)) => (ungrouped(whole), rest),
        None => (ungrouped(text), ""),
    };
    let whole = whole.filter(|whole| is_digits(fraction) && whole.len() + fraction.len() > 0 && text.len() < 100);
    let number = whole.and_then(|whole| {
        let point = if fraction.is_empty() { "" } else { "." };
        format!("{sign}{:0>1}{point}{fraction}", whole.trim_start_matches('0')).parse().ok()
    });
    number.ok_or_else(|| format!("It must be a number, such as {}.", if is_whole { "1250" } else { "1250.50" }))
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn what_has_one_meaning_is_taken_and_what_has_two_is_asked_about() {
        let taken = [
            ("2,250", true, "2250"),
            (" 1 234 567 ", true, "1234567"),
            ("１２", true, "12"),
            ("+007", true, "7"),
            ("1,234.50", false, "1234.50"),
            ("1.234,5", false, "1234.5"),
            ("−2,5", false, "-2.5"),
            (".5", false, "0.5"),
            ("2.250", false, "2.250"),
            ("0,250", false, "0.250"),
            ("1.234.567", true, "1234567"),
            ("1'000", false, "1000"),
            ("9007199254740993", true, "9007199254740993"),
        ];
        for (typed, is_whole, number) in taken {
            assert_eq!(read(typed, is_whole).map(|it| it.to_string()), Ok(number.into()), "{typed}");
        }
        assert!(
            read("2,250", false).unwrap_err().contains("2250 or 2.2500")
                && read("2.000", true).unwrap_err().contains("2000")
        );
        for typed in ["", "-", ".", "1,23,4", "12 34", "$5", "1e", "1.2.3"] {
            assert!(read(typed, false).unwrap_err().contains("must be a number"), "{typed}");
        }
    }
}
