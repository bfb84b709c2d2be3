//! The part of a long output that is worth a reader's time.

/// The line that stands for what was left out.
const GAP: &str = "…\n";

/// How test runners and compilers begin a line that tells of a failure, in lower case.
const FAILURE_STARTS: [&str; 4] = ["not ok", "fail", "--- fail", "error"];

/// About `bytes` of `text`. That is its end, where most programs sum up. But some, such as those that
/// print TAP, tell of a failure only as it happens. So if the end lacks the first failure, that gets
/// half of the room.
pub(crate) fn excerpt(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let end = last_lines(text, bytes);
    let Some(failure) = from_first_failure(text).filter(|rest| rest.len() > end.len()) else {
        return [GAP, end].concat();
    };
    let gap_before = if failure.len() < text.len() { GAP } else { "" };
    [gap_before, first_lines(failure, bytes / 2), "\n", GAP, last_lines(text, bytes / 2)].concat()
}

/// At most `bytes` from the end of `text`, from the start of a line if one starts early in that.
pub(crate) fn last_lines(text: &str, bytes: usize) -> &str {
    let end = end_of(text, bytes);
    match end.split_once('\n') {
        Some((cut_line, rest)) if cut_line.len() < bytes / 4 => rest,
        _ => end,
    }
}

/// At most the last `bytes` of `text`, from the start of a character.
pub(crate) fn end_of(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

fn first_lines(text: &str, bytes: usize) -> &str {
    let start = &text[..text.floor_char_boundary(bytes)];
    start.rsplit_once('\n').map_or(start, |(whole_lines, _)| whole_lines)
}

fn from_first_failure(text: &str) -> Option<&str> {
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        let words = line.trim_start().to_ascii_lowercase();
        if FAILURE_STARTS.iter().any(|start| words.starts_with(start)) {
            return Some(&text[at..]);
        }
        at += line.len();
    }
    None
}
