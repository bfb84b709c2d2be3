//! What one line of a Markdown plan says of its task: `api: Design it (after: a, b; priority: high)`.

use super::{Item, limit_dependencies, priority};
use crate::Error;

/// Words that introduce dependencies even without a colon, as in `(depends on a)`.
const AFTER_PHRASES: [&str; 7] =
    ["depends on", "dependent on", "blocked by", "blocked on", "waits for", "waits on", "after"];

/// Words that do so only with a colon, because `(needs a test)` is prose.
const AFTER_KEYS: [&str; 12] = [
    "dependencies",
    "dependency",
    "depends_on",
    "depends-on",
    "depends",
    "deps",
    "blocked_by",
    "blocked-by",
    "prerequisites",
    "prerequisite",
    "requires",
    "needs",
];

/// What people write where there are no dependencies.
const NOTHING: [&str; 7] = ["", "none", "nothing", "n/a", "-", "–", "—"];

/// What may stand between a title and its settings.
const SEPARATORS: [char; 9] = [' ', ',', ';', '.', '-', '–', '—', '|', '·'];

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Id,
    After,
    Priority,
}

/// Reads the text of a task's own line, less its bullet and its checkbox.
pub(super) fn item(text: &str, place: &str) -> Result<Item, Error> {
    if text.len() > state_file::MAX_RECORD_BYTES {
        return Err(Error::TooLarge { what: "task", limit: state_file::MAX_RECORD_BYTES });
    }
    let mut item = Item { place: place.to_owned(), ..Item::default() };
    let title = without_bracketed_settings(&mut item, &without_bold(text), place)?;
    let title = without_trailing_settings(&mut item, &title, place)?;
    item.title = without_leading_id(&mut item, title)?.to_owned();
    if item.title.is_empty() {
        item.title = item.id.as_ref().map(ToString::to_string).unwrap_or_default();
    }
    if item.title.is_empty() {
        return Err(Error::invalid("title", "", "a few words"));
    }
    Ok(item)
}

/// Applies text such as `after: a, b; priority: high`. Returns `false`, and changes nothing, unless
/// it starts with a setting.
pub(super) fn apply_settings(item: &mut Item, text: &str, place: &str) -> Result<bool, Error> {
    let text = without_bold(text);
    let text = text.trim().trim_matches(['_', '*']);
    let text = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(text);
    // On a line of its own, "After the build, tag it" is a sentence.
    let is_prose =
        strip_word(text, "after").is_some_and(|rest| !rest.trim_start().starts_with(':'));
    if is_prose { Ok(false) } else { apply(item, text, place) }
}

/// Whether `text` is a number such as `3` or `2.1`.
pub(super) fn is_number(text: &str) -> bool {
    text.split('.').all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()))
}

fn apply(item: &mut Item, text: &str, place: &str) -> Result<bool, Error> {
    let mut key = None;
    for part in text.split([',', ';', '|']) {
        limit_dependencies(item.after.len(), place)?;
        let value = match setting(part.trim()) {
            Some((new_key, value)) => {
                key = Some(new_key);
                value
            }
            // A list of dependencies goes on past a comma.
            None if key.is_some() => part,
            None => return Ok(false),
        };
        let value = value.trim().trim_end_matches('.').trim_matches(['[', ']', '`', '"', '\'']);
        match key {
            Some(Key::Id) => item.id = Some(value.parse()?),
            Some(Key::Priority) => item.priority = priority(value)?,
            _ if NOTHING.contains(&value.to_lowercase().as_str()) => {}
            _ => item.after.push((value.to_owned(), place.to_owned())),
        }
    }
    Ok(true)
}

/// The key that `text` starts with, and what follows it.
fn setting(text: &str) -> Option<(Key, &str)> {
    let with_colon = |key: &str| strip_word(text, key)?.trim_start().strip_prefix([':', '=']);
    let phrase = |phrase: &str| with_colon(phrase).or(strip_word(text, phrase)?.strip_prefix(' '));
    let is_one_word = |value: &&str| !value.trim().contains(' ');
    let after = AFTER_PHRASES.into_iter().find_map(phrase);
    if let Some(value) = after.or_else(|| AFTER_KEYS.into_iter().find_map(with_colon)) {
        return Some((Key::After, value));
    }
    if let Some(value) = with_colon("id").or(text.strip_prefix("id ")).filter(is_one_word) {
        return Some((Key::Id, value));
    }
    let before_word =
        text.split_once(' ').filter(|(_, last)| last.eq_ignore_ascii_case("priority"));
    let before_word = before_word.map(|(word, _)| word).filter(|word| priority(word).is_ok());
    with_colon("priority").or(before_word).map(|value| (Key::Priority, value))
}

/// What follows `word` at the start of `text`, in any letter case.
fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(word.len())?;
    (start.eq_ignore_ascii_case(word) && !rest.starts_with(char::is_alphanumeric)).then_some(rest)
}

/// `**` goes, unless it is in a code span or a path, as in `src/**`.
fn without_bold(text: &str) -> String {
    let is_bold = text.matches("**").count().is_multiple_of(2) && !text.contains("/**");
    if is_bold { text.replace("**", "") } else { text.to_owned() }
}

/// Applies and removes each `(…)`, `[…]` and `{…}` that holds settings.
fn without_bracketed_settings(item: &mut Item, text: &str, place: &str) -> Result<String, Error> {
    let mut kept = String::new();
    let mut rest = text;
    while let Some(close) = rest.find([')', ']', '}']) {
        let opener = match rest.as_bytes()[close] {
            b')' => '(',
            b']' => '[',
            _ => '{',
        };
        kept.push_str(&rest[..close]);
        let closer = &rest[close..=close];
        rest = &rest[close + 1..];
        // Settings are short, and this bound keeps a line full of brackets from taking for ever.
        let nearby = kept.floor_char_boundary(kept.len().saturating_sub(4096));
        let open = kept[nearby..].rfind(opener).map(|at| nearby + at);
        let in_code = rest.starts_with('`');
        match open {
            Some(open) if !in_code && apply(item, kept[open + 1..].trim(), place)? => {
                // The brackets may be in italics.
                let start = kept[..open].trim_end_matches(['_', '*']).trim_end().len();
                kept.truncate(start);
                rest = rest.trim_start_matches(['_', '*']);
            }
            _ => kept.push_str(closer),
        }
    }
    Ok(kept + rest)
}

/// Applies and removes settings that end the line without brackets: `Test it — depends on: build`.
/// They need a colon, or a dash in front, so that `Clean up after the build` stays a title.
fn without_trailing_settings<'a>(
    item: &mut Item,
    text: &'a str,
    place: &str,
) -> Result<&'a str, Error> {
    for (space, _) in text.match_indices(' ') {
        let (title, rest) = (&text[..space], &text[space + 1..]);
        let start = &rest[..rest.floor_char_boundary(200)];
        let Some((_, value)) = setting(start) else { continue };
        let key = start.strip_suffix(value).unwrap_or_default();
        let is_set_off = title.ends_with(['-', '–', '—', '|', '·']);
        let is_phrase = strip_word(rest, "after").is_none() && title.ends_with([',', ';', '.']);
        if (key.trim_end().ends_with(':') || is_set_off || is_phrase) && apply(item, rest, place)? {
            return Ok(title.trim_end_matches(SEPARATORS));
        }
    }
    Ok(text.trim())
}

/// Takes an id from the front: `T1: …`, `T001 …`, `[T1] …`, `` `build`: … ``, `2.1 …`, `Task 3: …`.
/// Any other word before a colon is a label, and stays in the title for now.
fn without_leading_id<'a>(item: &mut Item, text: &'a str) -> Result<&'a str, Error> {
    let after_noun = ["task", "step"].into_iter().find_map(|noun| strip_word(text, noun));
    let numbered =
        after_noun.map(str::trim_start).filter(|it| it.starts_with(|c: char| c.is_ascii_digit()));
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

    let has_digit = bare.contains(|c: char| c.is_ascii_digit());
    let is_punctuated = is_set_off || word != first;
    if is_number(bare) {
        // `3 tests fail` is a title, and `1.2 Build it` and `Task 3: Build it` are numbered.
        if !(is_punctuated || numbered.is_some() || bare.contains('.')) {
            return Ok(text);
        }
        item.number = Some(bare.to_owned());
        return Ok(title);
    }
    let is_task_number =
        bare.strip_prefix(['T', 't']).is_some_and(|it| is_number(it.trim_start_matches('-')));
    let is_id = is_task_number
        || (has_digit && (is_punctuated || word.starts_with(['[', '#'])))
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
