//! The little of Markdown that a plan needs: list items, boxes, headings and code blocks.

use super::line::from_number;
use super::words::{is_number, is_task_number};

/// A line outside comments and front matter.
pub(super) struct Line<'a> {
    pub(super) number: usize,
    pub(super) indent: usize,
    pub(super) text: &'a str,
    /// The number of the line that opens the code block which this one is part of.
    pub(super) code_block: Option<usize>,
}

/// A line that starts with a bullet, a number or a checkbox.
#[derive(Clone, Copy)]
pub(super) struct ListLine<'a> {
    pub(super) number: Option<&'a str>,
    /// Whether its box is ticked, if it has one.
    pub(super) is_ticked: Option<bool>,
    pub(super) text: &'a str,
}

#[derive(Clone, Copy)]
pub(super) struct Heading<'a> {
    pub(super) level: usize,
    /// Whether it starts with a box in brackets. A sign such as ✅ may be only an ornament.
    has_box: bool,
    pub(super) is_ticked: bool,
    pub(super) text: &'a str,
}

impl<'a> Line<'a> {
    pub(super) fn listed(&self) -> Option<ListLine<'a>> {
        ListLine::of(self.text).filter(|_| self.code_block.is_none())
    }

    fn is_marked_as_task(&self) -> bool {
        self.listed().is_some_and(|it| it.is_ticked.is_some())
            || self.heading().is_some_and(|it| it.level > 1 && it.is_of_task())
    }

    /// A line such as `**Task 1: Build it**` counts as a heading of the lowest level.
    pub(super) fn heading(&self) -> Option<Heading<'a>> {
        if self.code_block.is_some() || self.indent > 0 {
            return None;
        }
        let text = self.text.trim_start_matches('#');
        let level = self.text.len() - text.len();
        if level == 0 && text.starts_with("**") && text.contains(':') {
            return Some(Heading { level: 7, has_box: false, is_ticked: false, text })
                .filter(Heading::is_of_task);
        }
        let text = text.strip_prefix(' ').filter(|_| (1..=6).contains(&level))?.trim();
        let boxed = checkbox(text);
        let has_box = boxed.is_some() && text.starts_with('[');
        let (is_ticked, text) = boxed.unwrap_or((false, text));
        let text = text.trim_start_matches(|c: char| !c.is_ascii() && !c.is_alphanumeric()).trim();
        Some(Heading { level, has_box, is_ticked, text })
    }
}

impl Heading<'_> {
    /// Whether it has a box, or starts as `Task 2`, `Step 2` or `T2` does.
    pub(super) fn is_of_task(&self) -> bool {
        self.has_box
            || from_number(self.text.trim_start_matches('*')).is_some()
            || self.words().next().is_some_and(is_task_number)
    }

    /// Its start in small letters, if that is a number or a word and a number: `phase 2`.
    pub(super) fn numbering(&self) -> Option<String> {
        let words: Vec<_> = self.words().take(2).collect();
        let last = words.iter().position(|word| is_number(word))?;
        Some(words[..=last].join(" ").to_lowercase())
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
    }
}

impl<'a> ListLine<'a> {
    pub(super) fn of(line: &'a str) -> Option<Self> {
        let (marker, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let number = marker.strip_suffix(['.', ')']).filter(|it| is_number(it));
        let is_marked = number.is_some() || matches!(marker, "-" | "*" | "+" | "•" | "–");
        let rest =
            if is_marked { rest.trim_start() } else { line.strip_prefix('-').unwrap_or(line) };
        match checkbox(rest) {
            Some((is_ticked, text)) => Some(Self { number, is_ticked: Some(is_ticked), text }),
            // A rule such as `* * *` is not an item.
            None if is_marked && rest.contains(char::is_alphanumeric) => {
                Some(Self { number, is_ticked: None, text: rest })
            }
            None => None,
        }
    }
}

/// Whether the box that `text` starts with is ticked, and what follows it.
fn checkbox(text: &str) -> Option<(bool, &str)> {
    if let Some(rest) = text.strip_prefix(['☐', '⬜', '🔲', '□']) {
        return Some((false, rest.trim()));
    }
    if let Some(rest) = text.strip_prefix(['☑', '☒', '✅']) {
        return Some((true, rest.trim_start_matches('\u{fe0f}').trim()));
    }
    let (mark, rest) = text.strip_prefix('[')?.split_once(']')?;
    let text = rest.strip_prefix("* ").unwrap_or(rest).trim();
    match mark.trim().trim_end_matches('\u{fe0f}') {
        _ if rest.starts_with('(') => None,
        "x" | "X" | "✓" | "✔" | "✅" | "☑" => Some((true, text)),
        // Other signs are written for work that has begun, is urgent or is put off.
        mark if mark == "o" || !mark.contains(char::is_alphanumeric) => Some((false, text)),
        _ => None,
    }
}

/// The line that opened a code block.
#[derive(Clone, Copy)]
struct Fence<'a> {
    marks: &'a str,
    indent: usize,
    number: usize,
    /// In a block of Markdown, how many blocks inside it are open. Models nest them with like marks.
    inner: Option<usize>,
}

impl<'a> Fence<'a> {
    /// The block that is open after `line`, given the one that was open before it.
    fn after(open: Option<Self>, line: &Line<'a>) -> Option<Self> {
        let language = line.text.trim_start_matches(['`', '~']);
        let marks = &line.text[..line.text.len() - language.len()];
        let Some(open) = open else {
            let inner = matches!(language.trim(), "md" | "markdown").then_some(0);
            let fence = Self { marks, indent: line.indent, number: line.number, inner };
            return (marks.len() >= 3 && !language.contains(marks)).then_some(fence);
        };
        if !marks.starts_with(open.marks) || line.indent >= open.indent + 2 {
            return Some(open);
        }
        match (language, open.inner) {
            ("", None | Some(0)) => None,
            ("", Some(inner)) => Some(Self { inner: Some(inner - 1), ..open }),
            (_, inner) => Some(Self { inner: inner.map(|inner| inner + 1), ..open }),
        }
    }
}

pub(super) fn lines(text: &str, first_line: usize) -> impl Iterator<Item = Line<'_>> {
    let mut fence: Option<Fence<'_>> = None;
    // What ends the comment or the front matter that the last line was in.
    let mut hidden_until: Option<&str> = None;
    let has_front_matter = has_front_matter(text);
    let last_comment_end =
        text.rfind("-->").map(|at| first_line + text[..at].matches('\n').count());
    text.lines().zip(first_line..).filter_map(move |(line, number)| {
        let text = line.trim();
        if let Some(end) = hidden_until {
            hidden_until.take_if(|_| text.contains(end));
            return None;
        }
        if number == first_line && has_front_matter {
            hidden_until = Some("---");
            return None;
        }
        let is_closed_later = last_comment_end.is_some_and(|end| end >= number);
        if fence.is_none() && text.starts_with("<!--") && is_closed_later {
            hidden_until = Some("-->").filter(|end| !text.contains(end));
            return None;
        }
        let blanks = line.chars().take_while(|c| c.is_whitespace());
        let indent = blanks.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        let line = Line { number, indent, text, code_block: None };
        // A block in a list item ends with that item, even if nobody closed it.
        let was_in = fence.filter(|open| indent >= open.indent || !line.is_marked_as_task());
        fence = Fence::after(was_in, &line);
        Some(Line { code_block: was_in.or(fence).map(|open| open.number), ..line })
    })
}

/// The line that opens a code block which is never closed, and which holds what may be tasks.
pub(super) fn unclosed_block(text: &str) -> Option<usize> {
    let text = [text, "\n\nend"].concat();
    let start = lines(&text, 1).last()?.code_block?;
    let mut inside = lines(&text, 1).filter(|line| line.code_block == Some(start));
    inside.any(|line| Line { code_block: None, ..line }.is_marked_as_task()).then_some(start)
}

/// Rules may also be lines of dashes, and then there may be tasks between them.
fn has_front_matter(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("---\n") else { return false };
    let mut inside = rest.lines().take_while(|line| !line.contains("---"));
    let is_task = |text| Line { number: 0, indent: 0, text, code_block: None }.is_marked_as_task();
    inside.next().is_some_and(is_yaml_key) && !inside.any(is_task)
}

fn is_yaml_key(line: &str) -> bool {
    line.split_once(':')
        .is_some_and(|(key, _)| key.chars().all(|c| c.is_alphanumeric() || c == '_'))
}
