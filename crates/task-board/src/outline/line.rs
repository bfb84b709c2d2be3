//! What one line of a Markdown plan says of its task: `api: Design it (after: a, b; priority: high)`.

use super::Item;
use super::references::References;
use super::settings::{List, Settings};
use super::words::{has_digit, is_number, is_task_number};
use crate::Error;

/// What a line leaves to be dealt with, besides what it has set in its item.
pub(super) struct Remainder {
    pub(super) open_list: Option<List>,
    pub(super) is_in_doubt: bool,
}

/// Reads the text of a task's own line, less its bullet and its checkbox.
pub(super) fn item(
    text: &str,
    place: &str,
    known: &References,
) -> Result<(Item, Remainder), Error> {
    if text.len() > state_file::MAX_RECORD_BYTES {
        return Err(Error::TooLarge { what: "task", limit: state_file::MAX_RECORD_BYTES });
    }
    let mut item = Item { place: place.to_owned(), ..Item::default() };
    let mut settings = Settings::new(&mut item, place, known);
    let title = settings.take_bracketed(&without_bold(&with_bold_id_bracketed(text)))?;
    let is_in_doubt = settings.is_in_doubt;
    let title = without_leading_id(&mut item, title.trim())?;

    let mut settings = Settings::new(&mut item, place, known);
    let title = settings.take_trailing(title)?;
    let is_in_doubt = is_in_doubt || settings.is_in_doubt;
    let open_list = settings.open_list(text);
    item.title = title.trim().to_owned();
    if item.title.is_empty() {
        item.title = item.id.as_ref().map(ToString::to_string).unwrap_or_default();
    }
    if item.title.is_empty() {
        return Err(Error::invalid("title", "", "a few words"));
    }
    Ok((item, Remainder { open_list, is_in_doubt }))
}

/// The rest of `text` from the number on, if it starts as `Task 3` or `Step 3` does.
pub(super) fn from_number(text: &str) -> Option<&str> {
    let (noun, rest) = text.split_at_checked("task".len())?;
    let is_noun = noun.eq_ignore_ascii_case("task") || noun.eq_ignore_ascii_case("step");
    let number = rest.strip_prefix(' ')?.trim_start();
    (is_noun && number.starts_with(|c: char| c.is_ascii_digit())).then_some(number)
}

/// `**BE-1** Title` has an id, which would look like any word once the bold is gone.
fn with_bold_id_bracketed(text: &str) -> String {
    let is_id = |word: &str| word.contains('-') && has_digit(word) && !word.contains([' ', ':']);
    match text.strip_prefix("**").and_then(|it| it.split_once("** ")) {
        Some((word, title)) if is_id(word) => format!("[{word}] {title}"),
        _ => text.to_owned(),
    }
}

/// `**` goes, unless it is in a code span or a path, as in `src/**`.
fn without_bold(text: &str) -> String {
    let is_bold = text.matches("**").count().is_multiple_of(2) && !text.contains("/**");
    if is_bold { text.replace("**", "") } else { text.to_owned() }
}

/// Takes an id from the front: `T1: …`, `T001 …`, `[T1] …`, `` `build`: … ``, `2.1 …`, `Task 3: …`.
/// Any other word before a colon is a label, and stays in the title for now.
fn without_leading_id<'a>(item: &mut Item, text: &'a str) -> Result<&'a str, Error> {
    let numbered = from_number(text);
    let start = numbered.unwrap_or(text);
    let (first, rest) = start.split_once(char::is_whitespace).unwrap_or((start, ""));
    let title = rest.trim_start_matches([' ', '-', '–', '—', ':']);
    let has_colon = first.ends_with(':');
    let is_set_off = has_colon || rest.starts_with(['–', '—', ':']) || rest.starts_with("- ");
    let word = first.trim_end_matches([':', '.', ')']);
    let bare = word.trim_matches(['`', '[', ']', '#']);
    let is_word = bare.starts_with(char::is_alphanumeric)
        && bare.chars().all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'));
    if !is_word || title.is_empty() {
        return Ok(text);
    }

    let is_punctuated = is_set_off || word != first;
    if is_number(bare) {
        // `3 tests fail` is a title, and `1.2 Build it` and `Task 3: Build it` are numbered.
        if !(is_punctuated || numbered.is_some() || bare.contains('.')) {
            return Ok(text);
        }
        item.number = Some(bare.to_owned());
        return Ok(title);
    }
    let is_id = is_task_number(bare)
        || (has_digit(bare) && (is_punctuated || word.starts_with(['[', '#'])))
        || (word.starts_with('`') && is_set_off);
    if is_id && item.id.is_none() {
        item.id = Some(bare.parse()?);
        return Ok(title);
    }
    if has_colon {
        item.label = Some(bare.to_owned());
    }
    Ok(text)
}
