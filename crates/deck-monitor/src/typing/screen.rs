//! What a pane shows, as far as it bears on whether typing is safe.
//!
//! A screen never gives an agent's state. It can only forbid typing, and any screen that is not
//! recognised does.

use std::iter::Peekable;
use std::str::Chars;

/// The signs with which Claude Code and Codex begin their input box. In their shell modes, where
/// the text would be run as a command, both show `!` instead.
const CLIENT_SIGNS: [char; 2] = ['❯', '›'];

/// What a line-by-line program may print before its input.
const PLAIN_PROMPTS: [&str; 5] = ["", ">", ">>>", "❯", "›"];

/// The text on a pane, and its cursor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Screen {
    rows: Vec<Vec<Cell>>,
    cursor: Cursor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cursor {
    pub(super) column: usize,
    pub(super) row: usize,
    pub(super) is_visible: bool,
    /// Whether the program has taken over the whole screen, as editors and pagers do.
    pub(super) is_full_screen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cell {
    character: char,
    is_dim: bool,
}

/// The kinds of place where text can be typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Prompt {
    /// The input box of Claude Code or Codex.
    Client,
    /// The last line of a program that reads line by line.
    Plain,
}

impl Screen {
    /// Reads the output of `capture-pane -e`.
    pub(super) fn parse(capture: &str, cursor: Cursor) -> Self {
        let mut rows = Vec::new();
        let mut row = Vec::new();
        let mut is_dim = false;
        let mut characters = capture.chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                '\n' => rows.push(std::mem::take(&mut row)),
                '\x1b' => is_dim = read_escape(&mut characters, is_dim),
                _ if character.is_control() => {}
                _ => row.push(Cell { character, is_dim }),
            }
        }
        rows.push(row);
        Self { rows, cursor }
    }

    /// The prompt that the cursor is in, if nothing has been typed there.
    pub(super) fn empty_prompt(&self) -> Option<Prompt> {
        let row = self.rows.get(self.cursor.row)?;
        if self.is_plain() && PLAIN_PROMPTS.contains(&text(row).trim()) {
            // In the middle of the line, the sign is itself something that was typed.
            return (self.cursor.column >= text(row).trim_end().chars().count())
                .then_some(Prompt::Plain);
        }
        let [first] = self.input_box()? else {
            return None;
        };
        // An empty box shows a dim hint. Claude Code draws its cursor over the hint's first letter,
        // which is then not dim.
        let mut content = first.iter().skip(2).filter(|cell| !cell.character.is_whitespace());
        let is_empty = match content.next() {
            None => true,
            Some(cell) => {
                let mut rest = content.peekable();
                (cell.is_dim || rest.peek().is_some()) && rest.all(|cell| cell.is_dim)
            }
        };
        (is_empty && self.cursor.column == 2).then_some(Prompt::Client)
    }

    /// Whether the input box holds `pasted`, spelled out, and nothing else.
    pub(super) fn spells_out(&self, pasted: &str) -> bool {
        self.box_text().is_some_and(|shown| shown == squeezed(pasted))
    }

    /// Whether this prompt, which was empty on the screen `before`, now holds `pasted` alone.
    pub(super) fn shows_only(&self, pasted: &str, prompt: Prompt, before: &Self) -> bool {
        let pasted = squeezed(pasted);
        match prompt {
            // A box that is too small shows only the end of its text.
            Prompt::Client => self.box_text().is_some_and(|shown| {
                is_paste_label(&shown) || (!shown.is_empty() && pasted.ends_with(&shown))
            }),
            // Such a program need not echo what it reads.
            Prompt::Plain if self == before => true,
            Prompt::Plain => {
                let shown = squeezed(&self.rows.iter().map(|row| text(row)).collect::<String>());
                self.is_plain() && (shown.ends_with(&pasted) || pasted.ends_with(&shown))
            }
        }
    }

    fn is_plain(&self) -> bool {
        let mut below = self.rows.iter().skip(self.cursor.row + 1);
        self.cursor.is_visible && !self.cursor.is_full_screen && below.all(|row| is_blank(row))
    }

    /// The rows of the input box that the cursor is in. The first starts with the sign, and the
    /// others are indented.
    fn input_box(&self) -> Option<&[Vec<Cell>]> {
        let is_indented = |row: &Vec<Cell>| row.first().is_none_or(|cell| cell.character == ' ');
        let (above, below) = self.rows.split_at_checked(self.cursor.row + 1)?;
        let first = above.iter().rposition(|row| !is_indented(row))?;
        if !CLIENT_SIGNS.contains(&self.rows[first].first()?.character) {
            return None;
        }
        // The box ends at a rule. In versions that draw none, it ends at a blank row.
        let rule = below.iter().position(|row| row.first().is_some_and(|it| it.character == '─'));
        let rest = rule.or_else(|| below.iter().position(|row| is_blank(row)))?;
        Some(&self.rows[first..above.len() + rest])
    }

    /// What the input box holds, without white space, which depends on how it is wrapped.
    fn box_text(&self) -> Option<String> {
        let cells = self.input_box()?.iter().flatten().skip(1).filter(|cell| !cell.is_dim);
        Some(squeezed(&cells.map(|cell| cell.character).collect::<String>()))
    }
}

/// Both clients show a long paste as a label such as `[Pasted text #1 +3 lines]`.
fn is_paste_label(squeezed: &str) -> bool {
    let inside = squeezed.strip_prefix("[Pasted").and_then(|rest| rest.strip_suffix(']'));
    inside.is_some_and(|inside| !inside.contains(['[', ']']))
}

/// Reads the rest of an escape sequence, and returns whether the text after it is dim.
fn read_escape(characters: &mut Peekable<Chars<'_>>, mut is_dim: bool) -> bool {
    match characters.next() {
        Some('[') => {}
        // A hyperlink, which runs up to the next escape.
        Some(']') => {
            while characters.next_if(|&next| next != '\x1b' && next != '\n').is_some() {}
            return is_dim;
        }
        _ => return is_dim,
    }
    let parameters: String =
        characters.by_ref().take_while(|it| !it.is_ascii_alphabetic()).collect();
    let mut codes = parameters.split(';');
    while let Some(code) = codes.next() {
        match code {
            "2" => is_dim = true,
            "" | "0" | "22" => is_dim = false,
            // A colour, followed by `5;INDEX` or by `2;RED;GREEN;BLUE`.
            "38" | "48" | "58" => {
                let numbers = if codes.next() == Some("2") { 3 } else { 1 };
                codes.nth(numbers - 1);
            }
            _ => {}
        }
    }
    is_dim
}

fn text(row: &[Cell]) -> String {
    row.iter().map(|cell| cell.character).collect()
}

fn is_blank(row: &[Cell]) -> bool {
    row.iter().all(|cell| cell.character.is_whitespace())
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TEXT: &str = "[booth-alert]\n  one\n[/booth-alert]";

    /// A client's screen with these rows in its box. The cursor is in the box's row `row`.
    fn client(rows: &str, column: usize, row: usize) -> Screen {
        let capture = format!("❯ earlier\n\x1b[38;5;244m────\n{rows}\n\x1b[0m────\n  footer\n");
        let cursor = Cursor { column, row: row + 2, is_visible: false, is_full_screen: true };
        Screen::parse(&capture, cursor)
    }

    fn plain(capture: &str, column: usize, row: usize) -> Screen {
        Screen::parse(capture, Cursor { column, row, is_visible: true, is_full_screen: false })
    }

    #[test]
    fn an_empty_box_is_known_with_or_without_its_hint() {
        for rows in [
            "❯\u{a0}\x1b[7m \x1b[0m",
            "❯ \x1b[7mT\x1b[0;2mry \"fix the tests\"",
            "\x1b[1m›\x1b[0m \x1b[2mAsk Codex to do anything",
        ] {
            assert_eq!(client(rows, 2, 0).empty_prompt(), Some(Prompt::Client), "{rows}");
        }
    }

    #[test]
    fn a_draft_a_shell_mode_and_a_dialog_are_no_empty_prompt() {
        for (rows, column, row) in [
            ("❯ a draft", 9, 0),
            ("❯ \x1b[7ma\x1b[0m draft", 2, 0),
            ("❯ \x1b[7ma\x1b[0m", 2, 0),
            ("❯ \x1b[38;2;2;2;2mcoloured\x1b[38;5;2m draft", 2, 0),
            ("❯   ", 4, 0),
            ("❯ x\n  ", 2, 1),
            ("›\n\n  on the third line", 2, 0),
            ("! \x1b[7m ", 2, 0),
            ("  \x1b[38;5;153m❯ 1. Default", 2, 0),
            ("\x1b[1;7m› 1. Yes, implement this plan\n  2. No", 100, 3),
        ] {
            assert_eq!(client(rows, column, row).empty_prompt(), None, "{rows}");
        }
    }

    #[test]
    fn a_plain_program_needs_its_cursor_on_an_empty_last_line() {
        assert_eq!(plain("ready\n\n\n", 0, 1).empty_prompt(), Some(Prompt::Plain));
        assert_eq!(plain("ready\n>\n\n", 2, 1).empty_prompt(), Some(Prompt::Plain));
        assert_eq!(plain("delete the\n\n", 10, 0).empty_prompt(), None);
        assert_eq!(plain("\n~\n~\n", 0, 0).empty_prompt(), None);
        let editor = Cursor { column: 0, row: 0, is_visible: true, is_full_screen: true };
        assert_eq!(Screen::parse("\n\n", editor).empty_prompt(), None);
    }

    #[test]
    fn after_a_paste_the_box_must_hold_that_text_alone() {
        let before = client("❯ ", 2, 0);
        let shows = |rows, row| client(rows, 9, row).shows_only(TEXT, Prompt::Client, &before);
        assert!(shows("❯ [booth-alert]\n    one\n  [/booth-alert]", 2));
        assert!(shows("❯ [Pasted text #1 +3 lines]", 0));
        assert!(!shows("❯ ", 0));
        assert!(!shows("❯ rm[booth-alert]\n    one\n  [/booth-alert]", 2));
        assert!(!shows("❯ [Pasted text #1 +3 lines] and", 0));
        assert!(!shows("❯ [Pasted text #1][Pasted text #2]", 0));
        assert!(!shows("! [Pasted text #1 +3 lines]", 0));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_screen_causes_a_panic_and_no_draft_passes(
            noise in r"(?s)([\x1b\[\];0-9m❯─ \n]|.){0,60}", draft in "[!-~]{1,20}", column in 0..9_usize, row in 0..9_usize,
        ) {
            let screen = plain(&noise, column, row);
            screen.empty_prompt().map(|prompt| screen.shows_only(TEXT, prompt, &screen));
            screen.spells_out(TEXT);
            prop_assert_eq!(client(&format!("❯ {draft}"), column, 0).empty_prompt(), None);
        }
    }
}
