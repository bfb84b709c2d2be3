//! The line with which an agent says how its work ended.

/// What to tell an agent, so that it ends with a line that [`Answer::parse`] reads.
pub const STATUS_REQUEST: &str = "\
End your last message with one of these lines:

- `STATUS: done` if the work is finished.
- `STATUS: unchanged` if it is finished and no file needed to change. Say why above that line.
- `STATUS: blocked` if you cannot finish it. Give your reason or your question above that line.";

/// An agent's last message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// The message without its status line. If it is blocked, this is its reason or its question.
    pub text: String,
    /// What that line said, if there is one and it is clear.
    pub status: Option<StatedStatus>,
}

/// What an agent says of its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatedStatus {
    /// It is finished.
    Done,
    /// It is finished, and no file needed to change.
    Unchanged,
    /// It needs a person.
    Blocked,
}

/// A line that has a status, with the words before and after that.
struct StatusLine<'a> {
    status: StatedStatus,
    before: &'a str,
    after: &'a str,
    is_in_capitals: bool,
}

impl Answer {
    /// Takes the status line out of a message. It may be decorated, and may end a paragraph. If more
    /// text follows, it must be in capitals, outside code, and not at odds with another such line.
    pub fn parse(message: &str) -> Self {
        let mut lines: Vec<_> = message.lines().collect();
        let is_fence = |line: &str| line.trim_start().starts_with("```");
        let last = lines.iter().rposition(|line| line.contains(char::is_alphanumeric));
        let mut is_code = false;
        let mut found = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            is_code ^= is_fence(line);
            let is_quoted = is_code || line.starts_with('>');
            let counts =
                |it: &StatusLine<'_>| Some(index) == last || (it.is_in_capitals && !is_quoted);
            found.extend(StatusLine::parse(line).filter(counts).map(|it| (index, it)));
        }
        let is_clear = |(index, line): &(usize, StatusLine<'_>)| {
            Some(*index) == last || found.iter().all(|(_, other)| other.status == line.status)
        };
        let Some((index, line)) = found.last().filter(|it| is_clear(it)) else {
            return Self { text: message.trim_end().to_owned(), status: None };
        };

        let rest = [line.before, line.after].join(" ");
        let is_fenced = *index > 0
            && is_fence(lines[index - 1])
            && lines.get(index + 1).is_some_and(|it| it.trim() == "```");
        let removed = if is_fenced { index - 1..index + 2 } else { *index..index + 1 };
        lines.splice(removed, Some(rest.trim()).filter(|rest| !rest.is_empty()));
        let text = lines.join("\n");
        let text = text.trim_end();
        let text = text.strip_suffix("\n\n---").unwrap_or(text);
        Self { text: text.trim_matches('\n').to_owned(), status: Some(line.status) }
    }
}

impl<'a> StatusLine<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let is_decoration = |c: char| !c.is_alphanumeric();
        let lower = line.to_ascii_lowercase();
        let (start, value) = lower.rmatch_indices("status").find_map(|(start, word)| {
            let rest = line[start + word.len()..].trim_start_matches(['*', '_', '`', ' ']);
            Some((start, rest.strip_prefix([':', '：'])?.trim_start_matches(is_decoration)))
        })?;
        let (word, after) = value.split_at(value.find(is_decoration).unwrap_or(value.len()));
        let status = match word.to_lowercase().as_str() {
            "done" | "complete" | "completed" => StatedStatus::Done,
            "unchanged" => StatedStatus::Unchanged,
            "blocked" => StatedStatus::Blocked,
            _ => return None,
        };
        let is_in_capitals = line[start..].starts_with("STATUS");
        let before = line[..start].trim_end_matches(['*', '_', '`', ' ']);
        let before = if before.contains(char::is_alphanumeric) { before } else { "" };
        let after = after.trim_start_matches(['*', '_', '`', ' ']);
        let is_last = !after.contains(char::is_alphanumeric) && !after.contains('?');

        // A sentence about the line, as in "I cannot say STATUS: done yet", is not the line.
        let begins_well =
            before.is_empty() || (is_in_capitals && is_last && before.ends_with(['.', '!', '?']));
        let has_remark = after.starts_with(['-', '–', '—', '(', ':', '.', ',']) && is_in_capitals;
        let ends_well = is_last
            || has_remark
            || (status == StatedStatus::Blocked && !after.starts_with(['|', '/']));
        let after = if is_last {
            ""
        } else {
            after.trim_start_matches(['-', '–', '—', ':', '.', ',', ' '])
        };
        (begins_well && ends_well).then_some(Self { status, before, after, is_in_capitals })
    }
}
