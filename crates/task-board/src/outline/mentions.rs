//! Finding dependencies that a plan states in a form that is not read, so as to warn of them.

use super::words::{Key, has_digit, is_number};

/// Besides the keys, these words may be followed by a task that has to come first, or later.
const ORDER_WORDS: [&str; 16] = [
    "before",
    "blocked",
    "blocker",
    "blockers",
    "edges",
    "follows",
    "following",
    "need",
    "once",
    "require",
    "until",
    "wait",
    "waits",
    "waiting",
    "←",
    "⛔",
];

/// Words that may stand between one of those and the task.
const LINKS: [&str; 9] = ["on", "upon", "by", "for", "the", "of", "and", "or", "both"];

/// Some text of a plan that speaks of order.
#[derive(Clone, Debug)]
pub(crate) struct Passage {
    pub(crate) place: String,
    /// The position of the item that it is part of.
    pub(crate) owner: Option<usize>,
    pub(crate) text: String,
}

impl Passage {
    /// A task that is named after a word such as "needs", and that is linked neither to `owner` nor
    /// to one of the last few tasks named before it. `find` gives the task that an id or a title names.
    pub(crate) fn unlinked<T: Copy + PartialEq>(
        &self,
        owner: Option<T>,
        find: impl Fn(&str) -> Option<T>,
        are_linked: impl Fn(T, T) -> bool,
    ) -> Option<T> {
        const FEW: usize = 20;
        const TITLE_WORDS: usize = 6;
        for sentence in self.text.split(". ") {
            let words: Vec<_> = words(sentence).collect();
            let mut named = Vec::new();
            let (mut is_after_order_word, mut is_next_to_it) = (false, false);
            for (at, &word) in words.iter().enumerate() {
                if is_order_word(word) {
                    // An arrow is about order only if it comes from a task.
                    is_next_to_it = !is_arrow(word) || !named.is_empty();
                    is_after_order_word |= is_next_to_it;
                    continue;
                }
                // A plain word or number may be an id by chance, as in "needs 2 more tests".
                let is_counted = at > 0 && is_noun(words[at - 1]);
                let is_amount = is_number(word)
                    && words.get(at + 1).is_some_and(|it| !has_digit(it) && !is_link(it));
                let is_name = is_counted
                    || has_digit(word) && !is_number(word)
                    || (is_next_to_it && !is_amount || !is_after_order_word);
                let title = || {
                    let ends = at + 2..=words.len().min(at + TITLE_WORDS);
                    ends.rev().find_map(|end| find(&words[at..end].join(" ")))
                };
                let task = is_next_to_it.then(title).flatten();
                let Some(task) = task.or_else(|| is_name.then(|| find(word)).flatten()) else {
                    is_next_to_it &= is_link(word) || is_noun(word);
                    continue;
                };
                let mut others = named.iter().rev().take(FEW).chain(&owner);
                if is_after_order_word && !others.any(|&it| it == task || are_linked(it, task)) {
                    return Some(task);
                }
                if !is_after_order_word || owner.is_none() {
                    named.push(task);
                }
            }
        }
        None
    }
}

pub(super) fn speaks_of_order(text: &str) -> bool {
    words(text).any(is_order_word)
}

/// The words of `text`, and its arrows.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let is_in_word =
        |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.' | '>' | '→' | '←' | '⛔');
    let words = text.split(move |c| !is_in_word(c));
    let words =
        words.map(|it| if is_arrow(it) { it } else { it.trim_matches(['-', '_', '.', '>']) });
    words.filter(|word| !word.is_empty())
}

fn is_order_word(word: &str) -> bool {
    let small = word.to_lowercase();
    is_arrow(word)
        || ORDER_WORDS.contains(&small.as_str())
        || ["depend", "prereq", "predecessor"].iter().any(|stem| small.starts_with(stem))
        || Key::of(word).is_some_and(Key::is_dependency)
}

fn is_arrow(word: &str) -> bool {
    matches!(word, "->" | "-->" | "→")
}

fn is_link(word: &str) -> bool {
    LINKS.iter().any(|link| word.eq_ignore_ascii_case(link))
}

fn is_noun(word: &str) -> bool {
    ["task", "tasks", "step", "steps"].iter().any(|noun| word.eq_ignore_ascii_case(noun))
}
