//! Finding the tasks that an author's words name.

use std::collections::{HashMap, HashSet};

use crate::task::abridge;
use crate::words::{is_among, key, series};
use crate::{Error, Place, Rule, Task};

const MAX_DEPENDENCIES: usize = 200_000;

/// A task's words on what it waits for, or on what waits for it.
pub(crate) struct Statement {
    pub(crate) task: usize,
    pub(crate) relation: Relation,
    /// One or more names, such as `T1-T3 and "Build it"`.
    pub(crate) names: String,
    pub(crate) certainty: Certainty,
    pub(crate) place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    After,
    Blocks,
}

/// How sure it is that words are meant as a dependency. This decides what happens if they name no
/// task of the plan. An id like the plan's own, such as `T9`, is always meant as one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Certainty {
    /// As in `(after: x)`. It is a task outside the plan.
    Certain,
    /// As in a line `Dependencies: x`. It is that too, unless the task has a place in the written
    /// order, which then keeps it safe.
    Likely,
    /// As in `(needs a test)`. It is only text.
    Possible,
}

/// Gives each task the dependencies that it states and the ids that it mentions, and returns the
/// rule of the plan's order.
pub(crate) fn link(
    tasks: &mut [Task],
    names: &Names,
    statements: Vec<Statement>,
    rule: Option<Rule>,
) -> Result<Rule, Error> {
    let mut unknown = Vec::new();
    let mut count = 0;
    for statement in &statements {
        let task = statement.task;
        let found = names.find_all(statement, tasks[task].layout.section)?;
        count += found.tasks.len() + found.unknown.len();
        limit_dependencies(count, &statement.place)?;
        let is_certain = statement.certainty == Certainty::Certain;
        let says_none = found.unknown.is_empty() && statement.certainty != Certainty::Possible;
        tasks[task].layout.states_dependencies |=
            is_certain || says_none || !found.tasks.is_empty();
        for other in found.tasks.into_iter().filter(|other| is_certain || *other != task) {
            match statement.relation {
                Relation::After => tasks[task].after.push(other),
                Relation::Blocks => tasks[other].after.push(task),
            }
        }
        unknown.extend(found.unknown.into_iter().map(|name| (statement, name)));
    }

    let has_graph = tasks.iter().any(|task| task.layout.states_dependencies);
    let is_in_phases = rule == Some(Rule::Written);
    let rule = rule.unwrap_or(if has_graph { Rule::Stated } else { Rule::Written });
    for (statement, name) in unknown {
        let task = &mut tasks[statement.task];
        let is_ordered = is_in_phases || (rule != Rule::Stated && task.layout.is_sequential);
        let is_meant = match statement.certainty {
            Certainty::Certain => true,
            Certainty::Likely if !is_ordered => true,
            _ => names.is_like_an_id(name),
        };
        // A tracker goes on saying that a task blocks one that has been deleted.
        let is_stale = statement.relation == Relation::Blocks && rule == Rule::Graph;
        if !is_meant || is_stale || !task.is_open() {
            continue;
        }
        let name = abridge(name).to_owned();
        if statement.relation == Relation::Blocks {
            let problem = format!("what a task blocks must be in the plan, and \"{name}\" is not");
            return Err(statement.place.unsound(problem));
        }
        task.after_outside.push((name, statement.place.clone()));
    }
    let mut previous_final = 0;
    for (position, task) in tasks.iter_mut().enumerate() {
        task.layout.mentions = names.mentioned_by(task, position);
        // Without the written order, nothing else would keep a final task from starting first.
        if task.layout.is_final && rule == Rule::Stated {
            task.layout.mentions.extend(previous_final..position);
            previous_final = position;
        }
    }
    Ok(rule)
}

/// Whether a list of names is `none`, or only a dash.
pub(crate) fn says_none(names: &str) -> bool {
    let first_word = key(bare(names).split([' ', ',']).next().unwrap_or_default());
    is_among(&first_word, "none nothing na") || key(names).is_empty()
}

/// What a name stands for.
#[derive(Clone, Copy)]
enum Named {
    One(usize),
    Several,
}

/// The ids, numbers and titles of a plan's tasks.
#[derive(Default)]
pub(crate) struct Names {
    ids: HashMap<String, usize>,
    /// Every name in small letters: once with its section, and once without.
    all: HashMap<(String, Option<usize>), Named>,
    series: HashSet<String>,
    /// Whether the phases are tasks, so that "phase 2" names one.
    has_phases: bool,
    /// For each task, its series or that it has a number. A range holds tasks of one kind.
    kinds: Vec<Option<String>>,
}

#[derive(Default)]
struct Found<'a> {
    tasks: Vec<usize>,
    unknown: Vec<&'a str>,
}

impl Names {
    pub(crate) fn of(tasks: &[Task]) -> Self {
        let mut names = Self::default();
        names.series.insert("T".to_owned());
        for (position, task) in tasks.iter().enumerate() {
            names.ids.extend(task.id.clone().map(|id| (id, position)));
            names.has_phases |=
                task.layout.number.is_some() && key(&task.title).starts_with("phase");
            let series = task.id.as_deref().and_then(series);
            names.series.extend(series.filter(|it| !it.is_empty()).map(str::to_uppercase));
            names.kinds.push(series.or(task.layout.number.as_ref().map(|_| "")).map(str::to_owned));
            let own = [task.id.as_deref(), task.layout.number.as_deref(), Some(&task.title)];
            for name in HashSet::<String>::from_iter(own.into_iter().flatten().map(folded)) {
                for section in [Some(task.layout.section), None] {
                    let entry = names.all.entry((name.clone(), section));
                    entry.and_modify(|it| *it = Named::Several).or_insert(Named::One(position));
                }
            }
        }
        names
    }

    pub(crate) fn by_id(&self, id: &str) -> Option<usize> {
        match self.find(id, None)? {
            Named::One(position) => Some(position),
            Named::Several => None,
        }
    }

    /// An id comes first, then a name in the same section, then one anywhere.
    fn find(&self, name: &str, section: Option<usize>) -> Option<Named> {
        if let Some(&position) = self.ids.get(name) {
            return Some(Named::One(position));
        }
        let name = folded(name);
        let near = self.all.get(&(name.clone(), section));
        near.or_else(|| self.all.get(&(name, None))).copied()
    }

    fn find_all<'a>(&self, statement: &'a Statement, section: usize) -> Result<Found<'a>, Error> {
        let mut found = Found::default();
        let find = |name: &str| match self.find(name, Some(section)) {
            Some(Named::Several) if statement.certainty != Certainty::Possible => {
                let problem =
                    format!("several tasks are called \"{}\": give them ids", abridge(name));
                Err(statement.place.unsound(problem))
            }
            Some(Named::One(position)) => Ok(Some(position)),
            _ => Ok(None),
        };
        let whole = bare(&statement.names);
        if let Some(position) = find(&statement.names)?.or(find(whole)?) {
            found.tasks.push(position);
            return Ok(found);
        }
        if says_none(whole) {
            return Ok(found);
        }
        for name in list_items(&statement.names) {
            match find(name)? {
                Some(position) => found.tasks.push(position),
                None => self.find_ids(name, &find, &mut found)?,
            }
            limit_dependencies(found.tasks.len() + found.unknown.len(), &statement.place)?;
        }
        Ok(found)
    }

    /// Reads the ids and ranges with which `name` begins, as in `tasks 1-3` or `T1 T2 are merged`.
    fn find_ids<'a>(
        &self,
        name: &'a str,
        find: &impl Fn(&str) -> Result<Option<usize>, Error>,
        found: &mut Found<'a>,
    ) -> Result<(), Error> {
        let before = (found.tasks.len(), found.unknown.len());
        let mut is_range = false;
        let mut may_be_a_quantity = true;
        for word in name.split_whitespace() {
            if is_among(&word.to_lowercase(), "task tasks step steps")
                || (word.eq_ignore_ascii_case("phase") && self.has_phases)
            {
                may_be_a_quantity = false;
                continue;
            }
            if is_among(word, "- – — to through thru ..") {
                is_range = found.tasks.len() > before.0;
                continue;
            }
            let word = bare(word);
            let mut ends = None;
            if let Some(last) = find(word)? {
                let first = found.tasks.last().filter(|_| is_range);
                ends = Some((first.copied().unwrap_or(last), last));
            }
            for (first, last) in range_ends(word) {
                ends = ends.or(find(first)?.zip(find(last)?));
            }
            match ends {
                Some((first, last)) if first <= last => {
                    let is_of_its_kind = |at: &usize| self.kinds[*at] == self.kinds[last];
                    found.tasks.extend((first..=last).filter(is_of_its_kind));
                }
                _ if self.is_like_an_id(word) => found.unknown.push(word),
                _ => {
                    // "2 days" does not name task 2, nor "build server" the task `build`.
                    if may_be_a_quantity {
                        found.tasks.truncate(before.0);
                    }
                    break;
                }
            }
            may_be_a_quantity &= series(word).is_none_or(str::is_empty);
            is_range = false;
            if found.tasks.len() > MAX_DEPENDENCIES {
                break;
            }
        }
        if before == (found.tasks.len(), found.unknown.len()) {
            found.unknown.push(name);
        }
        Ok(())
    }

    fn is_like_an_id(&self, word: &str) -> bool {
        series(word).is_some_and(|series| self.series.contains(&series.to_uppercase()))
    }

    /// The earlier tasks that `task` names by id, or as in "task 2". A bare number may be anything,
    /// and so may a word as short as "a".
    fn mentioned_by(&self, task: &Task, position: usize) -> Vec<usize> {
        let is_in_word = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        let words = [&task.title, &task.text].map(|text| text.split(|c| !is_in_word(c)));
        let mut mentioned = Vec::new();
        let mut previous = "";
        for word in words.into_iter().flatten().map(|word| word.trim_matches(['-', '_', '.'])) {
            let other = match series(word) {
                Some("") if previous.eq_ignore_ascii_case("task") => self.by_id(word),
                Some("") => None,
                None if word.len() < 3 => None,
                _ => self.ids.get(word).copied(),
            };
            mentioned.extend(other.filter(|other| *other < position));
            previous = word;
        }
        mentioned.sort_unstable();
        mentioned.dedup();
        mentioned
    }
}

/// The ways to split `T1-T4` or `US-1..US-4` into its two ends.
fn range_ends(word: &str) -> impl Iterator<Item = (&str, &str)> {
    let splits =
        ["..", "–", "—", "-"].into_iter().flat_map(|dash| word.match_indices(dash).take(3));
    splits.map(|(at, dash)| (&word[..at], &word[at + dash.len()..]))
}

/// Splits a list at its commas and "and"s, and leaves out the remarks in round brackets.
fn list_items(list: &str) -> impl Iterator<Item = &str> {
    let outside_brackets = list.split('(').enumerate().map(|(index, part)| match index {
        0 => part,
        _ => part.split_once(')').map_or("", |(_, after)| after),
    });
    let items = outside_brackets.flat_map(|part| part.split([',', ';', '&', '+']));
    let items = items.flat_map(|item| item.split(" and "));
    items.map(bare).filter(|item| !item.is_empty())
}

fn bare(name: &str) -> &str {
    name.trim_matches(|c: char| c.is_whitespace() || "*_`#[]\"'“”‘’.:".contains(c))
}

fn folded(name: &str) -> String {
    bare(name).to_lowercase()
}

/// Fails if `count` dependencies are too many for one plan.
pub(crate) fn limit_dependencies(count: usize, place: &Place) -> Result<(), Error> {
    if count > MAX_DEPENDENCIES {
        let problem = format!("a plan may have at most {MAX_DEPENDENCIES} dependencies");
        return Err(place.unreadable(problem));
    }
    Ok(())
}
