//! Finding a path that two patterns both match.
//!
//! Both patterns are walked at once. A position is how far each has got, and a move takes one item
//! that both accept there, or leaves a wildcard behind. The patterns overlap exactly when the end
//! of both can be reached, and the items taken on the way are the example.

use std::collections::VecDeque;

use super::syntax::{CharSet, Glob, NameGlob, Readings, Step, any_name};

/// `.` and `..` are not names, so a name made of dots alone needs this many.
const SHORTEST_NAME_OF_DOTS: usize = 3;

pub(super) fn common_path(a: &Glob, b: &Glob) -> Option<String> {
    let take = |a: &Readings, b: &Readings| {
        Some((a.iter().find_map(|a| b.iter().find_map(|b| common_name(a, b)))?, 1))
    };
    Some(common_sequence([a, b], &any_name(), 1, take)?.join("/"))
}

/// A path of `inner` that is below `dir`, if `dir` has no wildcard and `inner` spells it out.
///
/// A wildcard does not count: it would take every file for a directory, and `**/*.md` would reach
/// below `src/main.rs`.
pub(super) fn path_below(dir: &Glob, inner: &Glob) -> Option<String> {
    let is_literal =
        |name: &NameGlob| name.iter().all(|it| matches!(it, Step::One(CharSet::Only(_))));
    let is_spelled_out = |step: &Step<Readings>| matches!(step, Step::One(readings) if readings.iter().any(is_literal));
    if inner.len() <= dir.len() || !dir.iter().chain(&inner[..dir.len()]).all(is_spelled_out) {
        return None;
    }
    common_path(&[&dir[..], &[Step::Any, Step::One(any_name())]].concat(), inner)
}

fn common_name(a: &NameGlob, b: &NameGlob) -> Option<String> {
    let take = |a: &CharSet, b: &CharSet| {
        let c = common_char(a, b)?;
        Some((c, if c == '.' { 1 } else { SHORTEST_NAME_OF_DOTS }))
    };
    Some(common_sequence([a, b], &CharSet::ALL, SHORTEST_NAME_OF_DOTS, take)?.into_iter().collect())
}

/// A character of both sets that a name can have. It is a dot only if no other will do.
fn common_char(a: &CharSet, b: &CharSet) -> Option<char> {
    let (ours, theirs) = match (a, b) {
        (CharSet::Only(c), other) | (other, CharSet::Only(c)) => {
            return other.contains(*c).then_some(*c);
        }
        (CharSet::Class { ranges: ours, .. }, CharSet::Class { ranges: theirs, .. }) => {
            (ours, theirs)
        }
    };
    // The least common character is the start of a range, or follows the end of one, or follows
    // a character that is avoided: NUL, or the neighbours `.` and `/`.
    let ranges = ours.iter().chain(theirs);
    let edges = ranges.flat_map(|range| [Some(*range.start()), (*range.end()..=char::MAX).nth(1)]);
    let candidates = ['x', '0'].into_iter().chain(edges.flatten()).chain(['\u{1}']);
    let preferred = candidates.filter(|c| !matches!(c, '.' | '/'));
    preferred.chain(['.']).find(|c| a.contains(*c) && b.contains(*c))
}

#[derive(Clone, Copy)]
struct Position {
    steps: [usize; 2],
    /// The weight of the items taken so far, up to what is needed.
    weight: usize,
}

/// A position that was reached, with the move that led there.
struct Visit<I> {
    position: Position,
    /// An index into the list of visits.
    previous: usize,
    taken: Option<I>,
}

/// Items that both patterns match, and that weigh at least `needed` together.
///
/// `take` gives an item that fits two steps, with its weight. `anything` is what a wildcard takes.
fn common_sequence<T, I>(
    patterns: [&[Step<T>]; 2],
    anything: &T,
    needed: usize,
    take: impl Fn(&T, &T) -> Option<(I, usize)>,
) -> Option<Vec<I>> {
    let ends = patterns.map(<[_]>::len);
    let slot =
        |at: Position| (at.steps[0] * (ends[1] + 1) + at.steps[1]) * (needed + 1) + at.weight;
    let goal = slot(Position { steps: ends, weight: needed });
    let mut seen = vec![false; goal + 1];
    let mut visits = Vec::new();

    let start = Position { steps: [0, 0], weight: 0 };
    let mut queue = VecDeque::from([Visit { position: start, previous: 0, taken: None }]);
    while let Some(visit) = queue.pop_front() {
        let here = visit.position;
        let previous = visits.len();
        if std::mem::replace(&mut seen[slot(here)], true) {
            continue;
        }
        visits.push(visit);
        if slot(here) == goal {
            return Some(items_taken(visits));
        }

        // Leaving a wildcard goes to the front of the queue, so the example is a shortest one.
        for side in [0, 1] {
            if let Some(Step::Any) = patterns[side].get(here.steps[side]) {
                let mut position = here;
                position.steps[side] += 1;
                queue.push_front(Visit { position, previous, taken: None });
            }
        }
        // What a side accepts here, and the step that it is at afterwards.
        let offer = |side: usize| match patterns[side].get(here.steps[side])? {
            Step::One(wanted) => Some((wanted, here.steps[side] + 1)),
            Step::Any => Some((anything, here.steps[side])),
        };
        if let (Some((a, after_a)), Some((b, after_b))) = (offer(0), offer(1))
            && let Some((item, weight)) = take(a, b)
        {
            let weight = needed.min(here.weight + weight);
            let position = Position { steps: [after_a, after_b], weight };
            queue.push_back(Visit { position, previous, taken: Some(item) });
        }
    }
    None
}

/// The items on the way from the first visit to the last.
fn items_taken<I>(mut visits: Vec<Visit<I>>) -> Vec<I> {
    let mut items = Vec::new();
    let mut at = visits.len() - 1;
    while at > 0 {
        items.extend(visits[at].taken.take());
        at = visits[at].previous;
    }
    items.reverse();
    items
}
