//! The first line of a task or a heading: `[ ] **T3** [P] Title`.

use std::collections::HashMap;

use crate::words::{self, is_among, series};
use crate::{State, Task};

/// A line, taken apart.
#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    /// The sign in its checkbox, if it has one.
    pub(super) sign: Option<char>,
    /// Whether it may be skipped: a star follows the box, as in Kiro, or it says `(optional)`.
    pub(super) is_optional: bool,
    /// What a tick, a cross or a stroke through it says.
    pub(super) mark: Option<State>,
    /// The word before its number.
    pub(super) word: Option<Word>,
    pub(super) number: Option<String>,
    pub(super) id: Option<String>,
    /// Whether no other line's id is of its series, so that the `3` of `s3` counts nothing.
    pub(super) has_lone_id: bool,
    /// If the id may be only a tag, as in `fix: a typo`, the title with that tag.
    pub(super) title_with_tag: Option<String>,
    pub(super) is_parallel: bool,
    /// Whether it has `Final` in the place of a number.
    pub(super) is_final: bool,
    pub(super) title: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Word {
    Task,
    Step,
    Phase,
}

/// Kiro marks a task that has been begun with `[-]`, which for others may mean that it is cancelled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Kiro,
    Other,
}

pub(super) fn mark_lone_ids(lines: &mut [Line]) {
    let mut counts = HashMap::<String, usize>::new();
    for series in lines.iter().filter_map(Line::series) {
        *counts.entry(series.to_owned()).or_default() += 1;
    }
    for line in lines {
        line.has_lone_id = line.series().is_some_and(|series| counts[series] == 1);
    }
}

impl Line {
    pub(super) fn parse(text: &str) -> Self {
        let mut line = Self::default();
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let text = match split_box(&text) {
            Some((sign, rest)) => {
                line.sign = Some(sign);
                let after_star = rest.strip_prefix("* ").or(rest.strip_prefix("\\* "));
                line.is_optional = after_star.is_some();
                after_star.unwrap_or(rest)
            }
            None => &text,
        };
        line.is_parallel = text.contains("[P]");
        let text = text.replacen("[P] ", "", 1);
        let text = text.trim_end_matches(" [P]");
        if text.trim_end_matches(['*', ' ', '\u{fe0f}']).ends_with(is_tick) && line.sign.is_none() {
            line.mark = Some(State::Done);
        }
        let is_set_off = text
            .split(' ')
            .find(|word| !word.is_empty())
            .is_some_and(|word| word.len() > 4 && word.trim_end_matches(':').ends_with("**"));
        let text = line.take_marks(text);
        let rest = line.take_name(&text, is_set_off).trim_start_matches([' ', ':']);
        let rest =
            ["- ", "– ", "— "].iter().find_map(|dash| rest.strip_prefix(dash)).unwrap_or(rest);
        let title = line.take_marks(rest);
        line.title = if title.is_empty() { text } else { title };
        let title = line.title.to_lowercase();
        let title = title.trim_matches(['*', '_', '.']);
        line.is_optional |= title.starts_with("(optional)") || title.ends_with("(optional)");
        line
    }

    pub(super) fn is_numbered(&self) -> bool {
        self.number.is_some() || self.series().is_some_and(|it| it == "T" || !self.has_lone_id)
    }

    pub(super) fn series(&self) -> Option<&str> {
        self.id.as_deref().and_then(series)
    }

    /// Whether its number is like `2.1`.
    pub(super) fn is_numbered_part(&self) -> bool {
        self.number.as_ref().is_some_and(|number| number.contains('.'))
    }

    /// Whether its number is to that of `outer` as `2.1` is to `2`.
    pub(super) fn is_numbered_within(&self, outer: &Self) -> bool {
        let whole = self.number.as_ref().and_then(|number| number.rsplit_once('.'));
        whole.is_some_and(|(whole, _)| Some(whole) == outer.number.as_deref())
    }

    /// Whether it is named as `Task 2` or `T2` are.
    pub(super) fn is_named_as_task(&self) -> bool {
        self.word == Some(Word::Task) || self.series() == Some("T")
    }

    /// If it is like `Final Task: Ship it`, the title without those first words.
    pub(super) fn title_after_final(&self) -> Option<&str> {
        let (name, rest) = self.title.split_once([':', '-', '–', '—']).unwrap_or((&self.title, ""));
        let is_final = self.word.is_none()
            && self.number.is_none()
            && is_among(&words::key(name), "finaltask lasttask finalstep laststep");
        is_final.then(|| if rest.trim().is_empty() { &self.title } else { rest.trim() })
    }

    /// Takes the symbols, the bold type and the stroke off the front of a text. Emphasis further on
    /// stays, since `2**8 and 2**16` only looks like it.
    fn take_marks(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..3 {
            let rest = text.trim_start_matches(|c| c == ' ' || is_symbol(c));
            let symbols = &text[..text.len() - rest.len()];
            if symbols.contains(is_cross) {
                self.mark = Some(State::Cancelled);
            } else if symbols.contains(is_tick) && self.sign.is_none() {
                self.mark = Some(State::Done);
            }
            let unwrap = |mark| rest.strip_prefix(mark)?.split_once(mark);
            if unwrap("~~").is_some() {
                self.mark = self.mark.or(Some(State::Cancelled));
            }
            text = unwrap("~~")
                .or(unwrap("**"))
                .map_or(rest.to_owned(), |(inner, after)| [inner, after].concat());
        }
        text
    }

    /// Takes a number or an id off the front of a text, and returns the rest.
    fn take_name<'t>(&mut self, text: &'t str, is_bold: bool) -> &'t str {
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        let name = bare(first);
        let word = match first.to_lowercase().as_str() {
            "task" => Some(Word::Task),
            "step" => Some(Word::Step),
            word => is_among(
                word,
                "phase stage wave milestone sprint week day part chunk batch iteration",
            )
            .then_some(Word::Phase),
        };
        if word.is_some() {
            let (second, rest) = rest.split_once(' ').unwrap_or((rest, ""));
            let number = bare(second);
            let is_letter = number.len() <= 3
                && number.bytes().all(|it| it.is_ascii_uppercase())
                && (number.len() == 1 || number.bytes().all(|it| b"IVX".contains(&it)));
            let has_digit = number.contains(|c: char| c.is_ascii_digit()) && is_usable_id(number);
            if !(has_digit || is_letter) || number.is_empty() {
                return text;
            }
            self.word = word;
            self.number = Some(number.to_owned());
            self.id = series(number)
                .filter(|it| !it.is_empty() && word == Some(Word::Task))
                .map(|_| number.to_owned());
            return if word == Some(Word::Phase) { text } else { rest };
        }
        if rest.is_empty() || !is_usable_id(name) {
            return text;
        }
        let has_colon = first.ends_with(':');
        let is_set_off = is_bold || first != name || rest.starts_with(['-', '–', '—', ':']);
        let (is_id, is_certain) = match series(name) {
            Some("") => {
                self.number = (first != name || name.contains('.')).then(|| name.to_owned());
                return if self.number.is_some() { rest } else { text };
            }
            Some("T") => (true, true),
            // `P1` is a priority as often as an id.
            Some(prefix) => {
                (is_set_off || name[prefix.len()..].starts_with('0'), has_colon && prefix != "P")
            }
            None => {
                let is_certain =
                    first.starts_with('`') || name.contains(|c: char| c.is_ascii_digit());
                (has_colon && (is_certain || !name.contains(char::is_uppercase)), is_certain)
            }
        };
        if !is_id {
            return text;
        }
        self.id = Some(name.to_owned());
        self.title_with_tag = (!is_certain).then(|| text.to_owned());
        rest
    }

    /// What its box and its marks say, if they plainly say that it is no longer open.
    pub(super) fn settled_state(&self) -> Option<State> {
        self.state(Dialect::Kiro).ok().filter(|state| *state != State::Open)
    }

    pub(super) fn is_done(&self) -> bool {
        self.settled_state() == Some(State::Done)
    }

    /// Whether the task is to be done, by its box and its marks.
    pub(super) fn state(&self, dialect: Dialect) -> Result<State, String> {
        let by_box = match self.sign {
            None | Some(' ' | '/' | '!' | '⏳' | '🚧' | '🔄') => State::Open,
            Some('-' | '~') if dialect == Dialect::Kiro => State::Open,
            Some(sign) if sign == 'x' || sign == 'X' || is_tick(sign) => return Ok(State::Done),
            Some(sign) if is_cross(sign) => State::Cancelled,
            Some(_) if self.mark.is_some() => State::Open,
            Some(sign) => {
                return Err(format!(
                    "[{sign}] may mean begun, put off or cancelled: write [ ] or [x], or ~~strike out~~ the task"
                ));
            }
        };
        Ok(self.mark.unwrap_or(by_box))
    }
}

/// Makes ids that several tasks have, and that may be only tags, a part of their titles again.
pub(super) fn demote_repeated_tags(tasks: &mut [Task], titles_with_tags: Vec<(usize, String)>) {
    let mut counts = HashMap::<String, usize>::new();
    for id in tasks.iter().filter_map(|task| task.id.clone()) {
        *counts.entry(id).or_default() += 1;
    }
    for (position, title) in titles_with_tags {
        let task = &mut tasks[position];
        if task.id.take_if(|id| counts[id.as_str()] > 1).is_some() {
            task.title = title;
        }
    }
}

/// Splits `- text` or `2. text` into its bullet, which may be empty, and its text.
pub(super) fn split_bullet(line: &str) -> (&str, &str) {
    let (bullet, text) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    let is_ordinal = bullet.strip_suffix(['.', ')']).is_some_and(|it| it.parse::<u32>().is_ok());
    if is_ordinal || is_among(bullet, "- * +") { (bullet, text.trim_start()) } else { ("", line) }
}

/// Splits `[x] text` into the sign and the text. `[P]`, `[1]` and `[a](link)` are no boxes.
pub(super) fn split_box(text: &str) -> Option<(char, &str)> {
    if let Some(rest) = text.strip_prefix(['☐', '⬜']) {
        return Some((' ', rest));
    }
    let (inside, rest) = text.strip_prefix('[')?.split_once(']')?;
    let mut signs = inside.trim().trim_end_matches('\u{fe0f}').chars();
    let sign = signs.next().unwrap_or(' ');
    let is_link = rest.starts_with(['(', '[', ':']) && sign != ' ';
    (signs.next().is_none() && !is_link && sign != 'P' && !sign.is_ascii_digit())
        .then_some((sign, rest))
}

/// Whether it is an emoji or another pictograph.
pub(super) fn is_symbol(c: char) -> bool {
    matches!(c, '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}' | '\u{fe0f}' | '\u{200d}')
}

fn is_tick(c: char) -> bool {
    "✅✓✔☑☒".contains(c)
}

fn is_cross(c: char) -> bool {
    "❌✗✘🚫".contains(c)
}

fn bare(word: &str) -> &str {
    word.trim_start_matches(['[', '`', '#']).trim_end_matches([']', '`', ':', '.', ')'])
}

fn is_usable_id(name: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    name.starts_with(char::is_alphanumeric)
        && name.len() <= 64
        && name.chars().all(is_allowed)
        && !words::is_dependency_key(name)
}
