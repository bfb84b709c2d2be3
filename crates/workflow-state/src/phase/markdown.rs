//! Where the phase line is, or belongs, in a Markdown text.

use std::ops::Range;

const PHASE: &str = "**Phase:**";
const BEAD: &str = "**Bead:**";
const TITLE: &str = "# ";

#[derive(Clone, Copy)]
struct Line<'a> {
    start: usize,
    text: &'a str,
    /// Empty on a last line that has none.
    ending: &'a str,
}

/// The first word of the phase line.
pub(super) fn phase(text: &str) -> Option<&str> {
    let (_, prose) = split(text);
    let value = prose.iter().find_map(|line| line.after(PHASE))?;
    value.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').find(|word| !word.is_empty())
}

/// The edit that makes the phase line say `value`: a range of `text`, and what to put there.
pub(super) fn set_phase(text: &str, value: &str) -> (Range<usize>, String) {
    let (front_matter, prose) = split(text);
    let starting = |label| prose.iter().find(|line| line.after(label).is_some());
    let new = format!("{PHASE} {value}");
    if let Some(old) = starting(PHASE) {
        // Spaces around it stay: two at the end are a line break.
        return (old.start + old.indent()..old.start + old.text.trim_end().len(), new);
    }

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

/// The last line of any front matter, and the lines below it that are not in a code fence.
fn split(text: &str) -> (Option<Line<'_>>, Vec<Line<'_>>) {
    let mut all: Vec<_> = lines(text).collect();
    let closers: &[&str] = match all.first().map(|line| line.text.trim_end()) {
        Some("---") => &["---", "..."],
        Some("+++") => &["+++"],
        _ => &[],
    };
    let last = all.iter().skip(1).position(|line| closers.contains(&line.text.trim_end()));
    let front_matter = last.and_then(|last| all.drain(..last + 2).next_back());

    let mut open = None;
    all.retain(|line| {
        match (open, line.fence()) {
            (None, None) => return true,
            (None, Some((fence, _))) => open = Some(fence),
            (Some(opener), Some((fence, ""))) if fence.starts_with(opener) => open = None,
            (Some(_), _) => {}
        }
        false
    });
    (front_matter, all)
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
    /// Four spaces before it would make it code.
    fn after(&self, label: &str) -> Option<&'a str> {
        let (start, rest) = self.text[self.indent().min(3)..].split_at_checked(label.len())?;
        let start = start.strip_suffix("**:").map_or(start.into(), |word| format!("{word}:**"));
        start.eq_ignore_ascii_case(label).then_some(rest)
    }

    /// The run of backticks or tildes of a fence, at any depth of a list, and the text after it.
    fn fence(&self) -> Option<(&'a str, &'a str)> {
        let text = self.text.trim();
        let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let (fence, info) = text.split_at(text.len() - text.trim_start_matches(mark).len());
        let is_inline_code = mark == '`' && info.contains('`');
        (fence.len() >= 3 && !is_inline_code).then_some((fence, info))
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
            ("# T\n **phase:** old  \r\n**Phase:** b", "# T\n @  \r\n**Phase:** b"),
            ("# T\n**Phase**: old\n", "# T\n@\n"),
            ("---\n# note\n---\nb\n", "---\n# note\n---\n@\nb\n"),
            ("+++\na = 1\n+++", "+++\na = 1\n+++\n@"),
            ("---\nrule\n", "@\n---\nrule\n"),
            ("```sh\n# c\n**Phase:** x\n```\n# T\n", "```sh\n# c\n**Phase:** x\n```\n# T\n@\n"),
            ("````\n```\n# c\n~~~~\n# c\n", "@\n````\n```\n# c\n~~~~\n# c\n"),
            ("```a``` b\n# T\n", "```a``` b\n# T\n@\n"),
            ("# T\n\n    **Phase:** code\n", "# T\n@\n\n    **Phase:** code\n"),
        ];
        for (before, after) in cases {
            let (mut text, (range, new)) = (before.to_owned(), super::set_phase(before, "done"));
            text.replace_range(range, &new);
            assert_eq!(text, after.replace('@', "**Phase:** done"));
            assert_eq!(super::phase(&text), Some("done"));
        }
    }
}
