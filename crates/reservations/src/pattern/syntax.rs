//! Parsing a pattern that has no braces.
//!
//! A pattern has the same shape on two levels. A path is a sequence of names, in which `**` stands
//! for any number of them, and a name is a sequence of characters, in which `*` does. So matching
//! and overlap are each written once, over [`Step`], and used on both levels.

use std::ops::RangeInclusive;

/// No file system has longer names, and the limit bounds the memory of a comparison.
const MAX_NAME_STEPS: usize = 255;

/// Matches a path.
pub(super) type Glob = Vec<Step<Readings>>;

/// Matches a name that any of these matches. `[id]` has two: those four characters, and a class.
pub(super) type Readings = Vec<NameGlob>;

/// Matches one name in a path.
pub(super) type NameGlob = Vec<Step<CharSet>>;

#[derive(Clone, Debug)]
pub(super) enum Step<T> {
    /// One item that fits.
    One(T),
    /// Any number of any items.
    Any,
}

#[derive(Clone, Debug)]
pub(super) enum CharSet {
    Only(char),
    Class { negated: bool, ranges: Vec<RangeInclusive<char>> },
}

impl CharSet {
    pub(super) const ALL: Self = Self::Class { negated: true, ranges: Vec::new() };

    pub(super) fn contains(&self, c: char) -> bool {
        match self {
            Self::Only(only) => c == *only,
            Self::Class { negated, ranges } => {
                ranges.iter().any(|range| range.contains(&c)) != *negated
            }
        }
    }
}

/// The pattern that matches `path` and nothing else.
pub(crate) fn escape(path: &str) -> String {
    let mut pattern = String::with_capacity(path.len());
    for c in path.chars() {
        if is_special(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}

/// The path that `pattern` spells out, or `None` if it has wildcards, classes or braces.
pub(crate) fn unescape(pattern: &str) -> Option<String> {
    let mut path = String::new();
    let mut chars = pattern.chars();
    while let Some(c) = chars.next() {
        path.push(match c {
            '\\' => chars.next()?,
            '*' | '?' | '[' | '{' => return None,
            c => c,
        });
    }
    Some(path)
}

pub(super) fn is_special(c: char) -> bool {
    matches!(c, '*' | '?' | '[' | ']' | '{' | '}' | '\\')
}

pub(super) fn parse(pattern: &str) -> Result<Glob, &'static str> {
    if pattern.contains(char::is_control) {
        return Err("it contains a control character (write ? in its place)");
    }
    let mut names: Vec<&str> = pattern.split('/').collect();
    if let [_, .., last @ ""] = &mut names[..] {
        *last = "**";
    }
    let mut glob = Glob::new();
    for name in names {
        glob.push(match name {
            "**" => Step::Any,
            _ => Step::One(readings(name)?),
        });
    }
    // `src/**` is what is below `src`, and not `src` itself.
    if matches!(glob.last(), Some(Step::Any)) {
        glob.push(Step::One(any_name()));
    }
    Ok(glob)
}

pub(super) fn any_name() -> Readings {
    vec![vec![Step::Any]]
}

pub(super) fn literal(name: &str) -> NameGlob {
    name.chars().map(|c| Step::One(CharSet::Only(c))).collect()
}

/// Whether `name` has brackets and no other syntax, as the files of many web frameworks do.
pub(crate) fn has_only_brackets(name: &str) -> bool {
    name.contains('[') && !name.contains(['*', '?', '{', '}', '\\']) && !name.contains("[:")
}

/// The length in bytes of the `[…]` that `text` starts with.
pub(super) fn class_length(text: &str) -> Result<usize, &'static str> {
    let (_, rest) = parse_class(&text[1..])?;
    Ok(text.len() - rest.len())
}

fn readings(name: &str) -> Result<Readings, &'static str> {
    let glob = parse_name(name)?;
    let is_also_literal = has_only_brackets(name) && name.chars().count() <= MAX_NAME_STEPS;
    Ok(if is_also_literal { vec![literal(name), glob] } else { vec![glob] })
}

fn parse_name(name: &str) -> Result<NameGlob, &'static str> {
    if matches!(name, "" | "." | "..") {
        return Err("a name in it is empty, . or ..");
    }
    let mut steps = NameGlob::new();
    let mut chars = name.chars();
    while let Some(c) = chars.next() {
        steps.push(match c {
            '*' => Step::Any,
            '?' => Step::One(CharSet::ALL),
            '\\' => Step::One(CharSet::Only(chars.next().ok_or("a \\ has nothing to escape")?)),
            '[' => {
                let (class, rest) = parse_class(chars.as_str())?;
                chars = rest.chars();
                Step::One(class)
            }
            c => Step::One(CharSet::Only(c)),
        });
    }
    if steps.len() > MAX_NAME_STEPS {
        return Err("a name in it is over the limit of 255 characters");
    }
    Ok(steps)
}

/// Parses what follows a `[`, and returns the text after the `]`.
fn parse_class(text: &str) -> Result<(CharSet, &str), &'static str> {
    let negated = text.starts_with(['!', '^']);
    let mut rest = &text[usize::from(negated)..];
    let mut ranges = Vec::new();
    loop {
        // A `]` that comes first is a member, as in the shell.
        if let Some(after) = rest.strip_prefix(']')
            && !ranges.is_empty()
        {
            return Ok((CharSet::Class { negated, ranges }, after));
        }
        if rest.starts_with("[:") {
            return Err("classes such as [:alpha:] are not supported (write a range)");
        }
        let (first, after) = class_member(rest)?;
        let (last, after) = match after.strip_prefix('-') {
            Some(upper) if !upper.starts_with(']') => class_member(upper)?,
            _ => (first, after),
        };
        if last < first {
            return Err("a range in [ ] runs backwards (write \\[ for the character)");
        }
        ranges.push(first..=last);
        rest = after;
    }
}

fn class_member(text: &str) -> Result<(char, &str), &'static str> {
    let mut chars = text.strip_prefix('\\').unwrap_or(text).chars();
    match chars.next() {
        None | Some('/') => Err("a [ is not closed (write \\[ for the character)"),
        Some(c) => Ok((c, chars.as_str())),
    }
}
