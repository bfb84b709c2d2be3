//! Fitting stored text, and bars, into a terminal's columns. A wide character takes two.

use ratatui::style::{Color, Style};
use ratatui::text::Span;
use state_file::printable;

const BAR_WIDTH: usize = 16;

/// Text cut or padded to `width` columns, and a space.
pub(super) fn cell(stored: &str, width: usize) -> String {
    let text = cut(&printable(stored), width);
    let padding = " ".repeat(1 + width.saturating_sub(columns(&text)));
    text + &padding
}

/// Text in at most `max_lines` lines of `width` columns, broken at spaces where there are any.
pub(super) fn wrap(stored: &str, width: usize, max_lines: usize) -> Vec<String> {
    let text = printable(stored);
    let mut lines = Vec::from_iter(textwrap::wrap(&text, width).into_iter().map(String::from));
    if lines.len() > max_lines {
        let rest = lines.split_off(max_lines.saturating_sub(1));
        lines.push(format!("{}…", start_that_fits(&rest.join(" "), width.saturating_sub(1))));
    }
    lines
}

/// `parts` are how many went well, went badly, are under way and are yet to start.
pub(super) fn bar(parts: [usize; 4]) -> Vec<Span<'static>> {
    let looks = [("█", Color::Green), ("▚", Color::Red), ("▒", Color::Yellow), ("·", Color::Reset)];
    let total = parts.iter().sum::<usize>();
    if total == 0 {
        return vec!["·".repeat(BAR_WIDTH).into()];
    }
    // Each part that exists gets a column, so that one failure in a thousand shows.
    let spare = BAR_WIDTH - parts.iter().filter(|part| **part > 0).count();
    let mut counted = 0;
    let mut drawn = 0;
    let mut spans = Vec::new();
    for (part, (symbol, colour)) in parts.into_iter().zip(looks).filter(|(part, _)| *part > 0) {
        counted += part;
        let share = counted * spare / total - drawn;
        drawn += share;
        spans.push(Span::styled(symbol.repeat(1 + share), Style::new().fg(colour)));
    }
    spans
}

fn cut(text: &str, width: usize) -> String {
    if start_that_fits(text, width).len() == text.len() {
        return text.to_owned();
    }
    format!("{}…", start_that_fits(text, width.saturating_sub(1)))
}

fn start_that_fits(text: &str, width: usize) -> &str {
    let mut used = 0;
    for (at, character) in text.char_indices() {
        used += columns(&text[at..at + character.len_utf8()]);
        if used > width {
            return &text[..at];
        }
    }
    text
}

fn columns(text: &str) -> usize {
    Span::raw(text).width()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_do_not_shift_the_next_column() {
        assert_eq!(
            ["ab", "日本", "日本語です"].map(|text| cell(text, 6)),
            ["ab     ", "日本   ", "日本…  "]
        );
    }

    #[test]
    fn a_long_text_is_broken_at_spaces_and_then_cut() {
        assert_eq!(wrap("one two three", 9, 3), ["one two", "three"]);
        assert_eq!(wrap("abcdefghij k", 4, 2), ["abcd", "efg…"]);
        assert_eq!(wrap("日本語です", 4, 3), ["日本", "語で", "す"]);
    }
}
