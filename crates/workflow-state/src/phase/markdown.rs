//! Where the phase line is, or belongs, in a Markdown text.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::Phase;

const PHASE: &str = "**Phase:**";
const BEAD: &str = "**Bead:**";
const TITLE: &str = "# ";

const EMPHASIS: [char; 3] = ['*', '_', '`'];

/// What a typed label may follow on its line. A check box is not among them, since a list of those is
/// a plan of phases, and does not say which is the present one.
const FIELD_MARKS: [&str; 2] = ["|", " · "];

/// What people write on a bead line before there is a bead. `N/A` starts with the second.
const NO_BEAD: [&str; 3] = ["none", "n", "tbd"];

#[derive(Clone, Copy)]
struct Line<'a> {
    start: usize,
    text: &'a str,
    /// Empty on a last line that has none.
    ending: &'a str,
}

/// The known phase on the phase line, or else all that the line says.
pub(super) fn phase(text: &str) -> Option<&str> {
    let (_, prose) = split(text);
    let exact = prose.iter().find_map(|line| line.after(PHASE));
    let value = exact.or_else(|| prose.iter().find_map(Line::typed_phase))?;
    let said = known_phase(value).map_or(value.trim(), |word| &value[word]);
    Some(said).filter(|said| !said.is_empty())
}

/// The first bead on the bead line, unless `bead` is on it too.
pub(super) fn other_bead<'a>(text: &'a str, bead: &str) -> Option<&'a str> {
    let (_, prose) = split(text);
    let value = prose.iter().find_map(|line| line.after_typed("bead"))?;
    let words = value.split(|c: char| !c.is_alphanumeric() && !"-._".contains(c));
    let ids: Vec<_> =
        words.map(|word| word.trim_matches(['-', '.', '_'])).filter(|id| !id.is_empty()).collect();
    let first = *ids.first()?;
    let is_placeholder = NO_BEAD.iter().any(|word| word.eq_ignore_ascii_case(first));
    if is_placeholder || ids.contains(&bead) { None } else { Some(first) }
}

/// The edit that makes the phase line say `value`: a range of `text`, and what to put there. Whatever
/// else is on the line stays, as a note.
pub(super) fn set_phase(text: &str, value: &str) -> (Range<usize>, String) {
    let (front_matter, prose) = split(text);
    let new = format!("{PHASE} {value}");
    if let Some((line, old)) = prose.iter().find_map(|line| Some((line, line.after(PHASE)?))) {
        let is_foreign = known_phase(old).is_none() && !old.trim().is_empty();
        let new = if is_foreign { new + " —" } else { new };
        return (line.start + line.indent()..line.offset_of(old) + value_length(old), new);
    }
    if let Some((line, old)) = prose.iter().find_map(|line| Some((line, line.typed_phase()?))) {
        let start = line.offset_of(old);
        return (start..start + value_length(old), format!(" {value}"));
    }

    let starting = |label| prose.iter().find(|line| line.after(label).is_some());
    let usual = lines(text).map(|line| line.ending).find(|ending| !ending.is_empty());
    let usual = usual.unwrap_or("\n");
    match starting(BEAD).or_else(|| starting(TITLE)).or(front_matter.as_ref()) {
        Some(above) => {
            let end = above.start + above.text.len();
            let ending = if above.ending.is_empty() { usual } else { above.ending };
            (end..end, format!("{ending}{new}"))
        }
        None => (0..0, new + usual),
    }
}

fn first_word(text: &str) -> Option<Range<usize>> {
    let start = text.find(|c: char| c.is_ascii_alphanumeric())?;
    let length = text[start..].find(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    Some(start..length.map_or(text.len(), |length| start + length))
}

/// Where the first word is, if it is a known phase.
fn known_phase(text: &str) -> Option<Range<usize>> {
    first_word(text).filter(|word| text[word.clone()].parse::<Phase>().is_ok())
}

/// How much of what follows the label is the phase, with any emphasis and any `(as of …)`. The rest
/// is a note, or the two spaces of a line break.
fn value_length(value: &str) -> usize {
    let Some(word) = known_phase(value) else { return 0 };
    let before = &value[..word.start];
    let opening = &before[before.trim_end_matches(EMPHASIS).len()..];
    let closing: String = opening.chars().rev().collect();
    let rest = skip_timestamp(&value[word.end..]);
    let rest = rest.strip_prefix(&closing).unwrap_or(rest);
    value.len() - skip_timestamp(rest).len()
}

fn skip_timestamp(text: &str) -> &str {
    let timestamp = text.trim_start().strip_prefix("(as of ").and_then(|it| it.split_once(')'));
    timestamp.map_or(text, |(_, rest)| rest)
}

/// The last line of any front matter, and the lines below it that are neither code nor comment.
fn split(text: &str) -> (Option<Line<'_>>, Vec<Line<'_>>) {
    // The parser does not end every block at a lone CR. This spelling has the same offsets.
    let with_newlines = text.replace("\r\n", " \n").replace('\r', "\n");
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
    let mut front_matter_end = 0;
    let mut hidden = Vec::new();
    for (event, range) in Parser::new_ext(&with_newlines, options).into_offset_iter() {
        match event {
            Event::Start(Tag::MetadataBlock(_)) if range.start == 0 => front_matter_end = range.end,
            Event::Start(Tag::CodeBlock(_)) => hidden.push(range),
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_)
                if text[range.clone()].trim_start().starts_with("<!--") =>
            {
                hidden.push(range);
            }
            _ => {}
        }
    }

    let (front_matter, mut prose): (Vec<_>, Vec<_>) =
        lines(text).partition(|line| line.start < front_matter_end);
    prose.retain(|line| {
        let first_letter = line.start + line.text.find(char::is_alphabetic).unwrap_or(0);
        let next_hidden = hidden.get(hidden.partition_point(|range| range.end <= first_letter));
        next_hidden.is_none_or(|range| first_letter < range.start)
    });
    (front_matter.last().copied(), prose)
}

fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = Some(&text[start..]).filter(|rest| !rest.is_empty())?;
        let (text, rest) = rest.split_at(rest.find(['\r', '\n']).unwrap_or(rest.len()));
        let ending = if rest.starts_with("\r\n") { "\r\n" } else { &rest[..rest.len().min(1)] };
        let line = Line { start, text, ending };
        start += text.len() + ending.len();
        Some(line)
    })
}

impl<'a> Line<'a> {
    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start_matches(' ').len()
    }

    /// What follows `label`, in any letter case and with the colon on either side of the `**`.
    fn after(&self, label: &str) -> Option<&'a str> {
        let (start, rest) = self.text[self.indent()..].split_at_checked(label.len())?;
        let start = start.strip_suffix("**:").map_or(start.into(), |word| format!("{word}:**"));
        start.eq_ignore_ascii_case(label).then_some(rest)
    }

    /// What follows `name` and a colon, however a person may have typed them: with any emphasis or
    /// none, perhaps in a list or a quotation, and perhaps after another field.
    fn after_typed(&self, name: &str) -> Option<&'a str> {
        let is_markup = |c: char| c.is_ascii_digit() || c.is_whitespace() || ">-+*_.)".contains(c);
        let value_in = |field: &'a str| {
            let (word, rest) = field.trim_start_matches(is_markup).split_at_checked(name.len())?;
            let value = rest.trim_start_matches(['*', '_', ' ', '\u{a0}']).strip_prefix(':')?;
            word.eq_ignore_ascii_case(name).then(|| value.trim_start_matches(['*', '_']))
        };
        let after_each = |mark| self.text.match_indices(mark).map(|(at, it)| at + it.len());
        let mut field_starts = [0].into_iter().chain(FIELD_MARKS.into_iter().flat_map(after_each));
        field_starts.find_map(|start| value_in(&self.text[start..]))
    }

    /// The value of a phase line that is not in the exact form. Plans also have lines such as
    /// `- Phase: 2 of 3`, so it counts only if it names a known phase.
    fn typed_phase(&self) -> Option<&'a str> {
        self.after_typed("phase").filter(|value| known_phase(value).is_some())
    }

    /// Where `rest`, with which this line ends, starts in the whole text.
    fn offset_of(&self, rest: &str) -> usize {
        self.start + self.text.len() - rest.len()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_line_goes_to_its_place_and_nothing_else_changes() {
        // `@` stands for the new line.
        let cases = [
            ("", "@\n"),
            ("text", "@\ntext"),
            ("# T", "# T\n@"),
            ("a\r\n# T", "a\r\n# T\r\n@"),
            ("# T\r\rb\r", "# T\r@\r\rb\r"),
            ("## S\r\n#tag\r\n", "@\r\n## S\r\n#tag\r\n"),
            ("# T\n\n**Bead:** iv-1\nb\n", "# T\n\n**Bead:** iv-1\n@\nb\n"),
            ("# T\n **phase:** Planned  \r\n**Phase:** b", "# T\n @  \r\n**Phase:** b"),
            ("# T\n**Phase**:\n", "# T\n@\n"),
            ("---\n# note\n---\nb\n", "---\n# note\n---\n@\nb\n"),
            ("+++\na = 1\n+++", "+++\na = 1\n+++\n@"),
            ("---\nrule\n", "@\n---\nrule\n"),
            ("```sh\n# c\n**Phase:** x\n```\n# T\n", "```sh\n# c\n**Phase:** x\n```\n# T\n@\n"),
            ("````\n```\n# c\n~~~~\n# c\n", "@\n````\n```\n# c\n~~~~\n# c\n"),
            ("<!--\n**Phase:** planned\n-->\n# T\n", "<!--\n**Phase:** planned\n-->\n# T\n@\n"),
            ("a <!--\n**Phase:** x -->\n**Phase:** planned", "a <!--\n**Phase:** x -->\n@"),
            ("a\n\n---\n**Phase:** planned\n---\n", "a\n\n---\n@\n---\n"),
            ("```a``` b\n# T\n", "```a``` b\n# T\n@\n"),
            ("# T\n\n    **Phase:** code\n", "# T\n@\n\n    **Phase:** code\n"),
            ("**Phase:** `planned` (as of x) — ask Zoë", "@ — ask Zoë"),
            ("**Phase:** *planned (as of x)* since May", "@ since May"),
            ("**Phase:** not started, ask Ann", "@ — not started, ask Ann"),
            ("# T\n- **Phase:** planned (a note)\n", "# T\n- @ (a note)\n"),
            ("> 1. **Phase:** Planned\n", "> 1. @\n"),
            ("- **Phase:** planned\n**Phase:** shipping", "- **Phase:** planned\n@"),
            ("- [x] Phase: planned", "@\n- [x] Phase: planned"),
            ("- **Phase:** 2 of 3\n## Phase: planned", "@\n- **Phase:** 2 of 3\n## Phase: planned"),
        ];
        for (before, after) in cases {
            let (mut text, (range, new)) = (before.to_owned(), super::set_phase(before, "done"));
            text.replace_range(range, &new);
            assert_eq!(text, after.replace('@', "**Phase:** done"));
            assert_eq!(super::phase(&text), Some("done"));
        }
    }

    #[test]
    fn a_typed_label_stays_as_it_was_typed() {
        for line in [
            "**Phase: @**",
            "* __phase__: @",
            "Phase: @.",
            "  - *Phase:* @",
            "-\u{a0}Phase: @",
            "**Bead:** i | **Phase:** @ | v2",
        ] {
            let mut text = line.replace('@', "planned");
            assert_eq!(super::phase(&text), Some("planned"));
            let (range, new) = super::set_phase(&text, "done");
            text.replace_range(range, &new);
            assert_eq!(text, line.replace('@', "done"));
        }
    }

    #[test]
    fn an_artifact_is_another_beads_only_if_it_names_one_and_not_ours() {
        let other =
            |value| super::other_bead(&format!("**Bead:** {value}"), "iv-1").map(String::from);
        assert_eq!(
            ["`iv-1`.", "iv-7 (epic), iv-1", "N/A", ""].map(other),
            [None, None, None, None]
        );
        assert_eq!(other("iv-1.2 (child)").as_deref(), Some("iv-1.2"));
    }
}
