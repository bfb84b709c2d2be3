//! A plan as a Markdown list: which lines are tasks, and which belong to a task.

use super::{Item, limit_dependencies, line, push, unreadable};
use crate::{Error, TaskId};

/// A line that starts with a bullet, a number or a checkbox.
struct ListLine<'a> {
    number: Option<&'a str>,
    /// Whether its box is ticked, if it has one.
    is_ticked: Option<bool>,
    text: &'a str,
}

/// A line outside comments, with whether it is part of a code block.
struct Line<'a> {
    number: usize,
    indent: usize,
    text: &'a str,
    is_code: bool,
}

/// The tasks are the lines with a checkbox. Where no line has one, they are the outermost items of
/// the lists.
pub(super) fn parse(text: &str, name: &str, first_line: usize) -> Result<Vec<Item>, Error> {
    let list_line =
        |line: &Line<'_>| ListLine::of(line.text).filter(|_| !line.is_code).map(|it| it.is_ticked);
    let has_boxes = lines(text, first_line).any(|line| matches!(list_line(&line), Some(Some(_))));

    let mut items = Vec::<Item>::new();
    let mut dependencies = 0;
    // The items that a line may be inside, outermost first: each one's indent and position.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for line in lines(text, first_line) {
        let place = || format!("{name}:{}", line.number);
        let at_place = |error| match error {
            Error::UnreadablePlan { .. } => error,
            cause => unreadable(&place(), cause),
        };
        if !line.text.is_empty() {
            open.retain(|&(indent, _)| indent < line.indent);
        }
        let inside = open.last().copied();
        let listed = ListLine::of(line.text).filter(|_| !line.is_code);
        let is_task =
            |it: &&ListLine<'_>| if has_boxes { it.is_ticked.is_some() } else { inside.is_none() };

        if let Some(listed) = listed.as_ref().filter(is_task) {
            let mut item = line::item(listed.text, &place()).map_err(at_place)?;
            item.number = item.number.or(listed.number.map(str::to_owned));
            item.is_done = listed.is_ticked == Some(true);
            item.parent = inside.map(|(_, at)| at);
            dependencies += item.after.len();
            open.push((line.indent, items.len()));
            push(&mut items, item)?;
        } else if let Some((indent, at)) = inside {
            let listed_before = items[at].after.len();
            let words = listed.map_or(line.text, |it| it.text);
            let is_setting = !line.is_code
                && line::apply_settings(&mut items[at], words, &place()).map_err(at_place)?;
            dependencies += items[at].after.len() - listed_before;
            if !is_setting {
                let description = items[at].description.get_or_insert_default();
                let deeper = " ".repeat(line.indent.saturating_sub(indent + 2));
                description.extend([&deeper, line.text, "\n"]);
            }
        }
        limit_dependencies(dependencies, name)?;
    }
    for item in &mut items {
        let description = item.description.take().map(|text| text.trim().to_owned());
        item.description = description.filter(|text| !text.is_empty());
    }
    promote_labels(&mut items);
    Ok(items)
}

/// The content of the code block in `text`, if there is exactly one, and how many lines precede it.
pub(super) fn only_code_block(text: &str) -> Option<(&str, usize)> {
    let mut fences = Vec::new();
    let mut offset = 0;
    for (index, line) in text.split_inclusive('\n').enumerate() {
        if line.starts_with("```") {
            fences.push((index, offset, offset + line.len()));
        }
        offset += line.len();
    }
    let [(index, _, start), (_, end, _)] = fences[..] else { return None };
    Some((&text[start..end], index + 1))
}

impl<'a> ListLine<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let (marker, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let number = marker.strip_suffix(['.', ')']).filter(|it| line::is_number(it));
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
    if let Some(rest) = text.strip_prefix(['☐', '⬜']) {
        return Some((false, rest.trim()));
    }
    if let Some(rest) = text.strip_prefix(['☑', '☒', '✅']) {
        return Some((true, rest.trim_start_matches('\u{fe0f}').trim()));
    }
    let (mark, rest) = text.strip_prefix('[')?.split_once(']')?;
    match mark.trim() {
        _ if rest.starts_with('(') => None,
        // The last three are written for work that has begun.
        "" | "-" | "~" | "/" => Some((false, rest.trim())),
        "x" | "X" | "✓" | "✔" => Some((true, rest.trim())),
        _ => None,
    }
}

fn lines(text: &str, first_line: usize) -> impl Iterator<Item = Line<'_>> {
    // What ends the code block, the comment or the front matter that the last line was in.
    let mut fence: Option<&str> = None;
    let mut hidden_until: Option<&str> = None;
    let has_front_matter =
        text.starts_with("---\n") && text.lines().nth(1).is_some_and(is_yaml_key);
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
        if fence.is_none() && text.starts_with("<!--") {
            hidden_until = Some("-->").filter(|end| !text.contains(end));
            return None;
        }
        let mark = ["```", "~~~"].into_iter().find(|mark| {
            text.starts_with(mark) && !text.trim_start_matches(['`', '~']).contains(mark)
        });
        let is_code = fence.is_some() || mark.is_some();
        fence = if fence == mark { None } else { fence.or(mark) };
        let blanks = line.chars().take_while(|c| c.is_whitespace());
        let indent = blanks.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        Some(Line { number, indent, text, is_code })
    })
}

fn is_yaml_key(line: &str) -> bool {
    line.split_once(':')
        .is_some_and(|(key, _)| key.chars().all(|c| c.is_alphanumeric() || c == '_'))
}

/// Makes a label in small letters, as in `build: Build it`, the id of its item. One that several
/// items have, as `fix:` may, is only the start of their titles.
fn promote_labels(items: &mut [Item]) {
    let mut uses = std::collections::HashMap::<String, usize>::new();
    for label in items.iter().filter_map(|item| item.label.clone()) {
        *uses.entry(label).or_default() += 1;
    }
    for item in items.iter_mut().filter(|item| item.id.is_none()) {
        let Some(label) = item.label.as_ref().filter(|label| uses[*label] == 1) else { continue };
        if let Ok(id) = label.parse::<TaskId>()
            && !label.contains(char::is_uppercase)
            && let Some((_, title)) = item.title.split_once(':')
        {
            item.title = title.trim().to_owned();
            item.id = Some(id);
        }
    }
}
