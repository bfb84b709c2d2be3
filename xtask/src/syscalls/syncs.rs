//! Whether a command's syncs are those that the power-loss table of the guarantees promises.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::trace::Effect;

/// What the table says of one kind of data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Promise {
    OnDisk,
    NotSynced,
}

/// Looks `data` up in the first column of the table.
pub(super) fn promise(guarantees: &str, data: &str) -> Result<Promise> {
    let (_, section) = guarantees.split_once("## Power loss").context("there is no such table")?;
    let section = section.split("\n## ").next().unwrap_or(section);
    for row in section.lines().filter_map(|line| line.strip_prefix("| ")) {
        match row.split_once(" | ") {
            Some((kinds, said)) if kinds.contains(data) && said.contains("not synced") => {
                return Ok(Promise::NotSynced);
            }
            Some((kinds, _)) if kinds.contains(data) => return Ok(Promise::OnDisk),
            _ => {}
        }
    }
    bail!("the power-loss table says nothing of {data}")
}

/// Follows a command's effects, and fails if a power loss could undo or tear a change to a path
/// for which `is_promised` holds. That takes three rules:
///
/// 1. A file's bytes are synced before it gets its name, or the name could come back empty.
/// 2. A directory is synced before a name changes in another, or the later change could be the
///    only one to last.
/// 3. Nothing is left unsynced at the end.
pub(super) fn check_order<'a>(
    effects: impl IntoIterator<Item = Effect<'a>>,
    is_promised: impl Fn(&Path) -> bool,
) -> Result<()> {
    // Files whose bytes, and whose entries in their directories, are only in memory.
    let (mut bytes, mut names) = (BTreeSet::new(), BTreeSet::new());
    let mut removed: BTreeSet<&Path> = BTreeSet::new();
    let mut last_renamed: Option<&Path> = None;
    let mut changes = 0;
    for effect in effects {
        match effect {
            Effect::Create(path) => {
                changes += usize::from(is_promised(path));
                names.insert(path);
            }
            Effect::Remove(path) => {
                changes += usize::from(is_promised(path));
                bytes.remove(path);
                names.insert(path);
                removed.insert(path);
            }
            Effect::Write(path) => {
                changes += usize::from(is_promised(path));
                bytes.insert(path);
            }
            Effect::Rename { from, to } | Effect::Link { from, to } => {
                if is_promised(to) {
                    ensure!(
                        !bytes.contains(from),
                        "{to:?} got its name before its bytes were synced"
                    );
                    if let Some(earlier) = last_renamed.filter(|earlier| names.contains(earlier)) {
                        let is_beside = earlier.parent() == to.parent();
                        ensure!(
                            is_beside,
                            "{to:?} got its name before that of {earlier:?} was synced"
                        );
                    }
                    last_renamed = Some(to);
                }
                if matches!(effect, Effect::Rename { .. }) {
                    names.insert(from);
                }
                changes += usize::from(is_promised(from) || is_promised(to));
                names.insert(to);
            }
            Effect::Sync(path) => {
                bytes.remove(path);
                names.retain(|name| name.parent() != Some(path));
                // With a directory that is gone for good, so is all that was in it.
                for gone in removed.iter().filter(|gone| gone.parent() == Some(path)) {
                    names.retain(|name| !name.starts_with(gone));
                }
            }
        }
    }
    if let Some(path) = bytes.iter().find(|path| is_promised(path)) {
        bail!("the bytes of {path:?} were never synced");
    }
    if let Some(path) = names.iter().find(|path| is_promised(path)) {
        bail!("the directory of {path:?} was not synced after it changed");
    }
    ensure!(changes > 0, "it changed nothing that is promised, so this check saw nothing");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step is an effect and its paths. A file named `t` is temporary.
    fn check(steps: &str) -> String {
        let effect = |step| match str::split(step, ' ').map(Path::new).collect::<Vec<_>>()[..] {
            [_, from, to] => Effect::Rename { from, to },
            [verb, path] if verb == "write" => Effect::Write(path),
            [verb, path] if verb == "remove" => Effect::Remove(path),
            [_, path] => Effect::Sync(path),
            _ => unreachable!("{step}"),
        };
        let checked = check_order(steps.split(", ").map(effect), |path| !path.ends_with("t"));
        checked.map_or_else(|error| error.to_string(), |()| "right".into())
    }

    #[test]
    fn each_missing_or_late_sync_is_seen() {
        assert_eq!(check("write d/t, sync d/t, rename d/t d/f, sync d"), "right");
        assert!(check("write d/t, rename d/t d/f, sync d/f, sync d").contains("before its bytes"));
        assert!(check("write d/t, sync d/t, sync d, rename d/t d/f").contains("the directory of"));
        assert!(check("rename d/t d/f, rename e/t e/f, sync d, sync e").contains("before that of"));
        assert!(check("write d/log, sync d").contains("never synced"));
        assert_eq!(check("remove d/e/f, remove d/e, sync d"), "right");
        assert!(check("remove d/f").contains("the directory of"));
        assert!(check("write d/t").contains("saw nothing"));
    }

    #[test]
    fn the_promise_is_read_from_the_table() {
        let page = "| caches | x |\n## Power loss\n| tasks | on disk |\n| caches | not synced |\n";
        assert_eq!(promise(page, "tasks").unwrap(), Promise::OnDisk);
        assert_eq!(promise(page, "caches").unwrap(), Promise::NotSynced);
        assert!(promise(page, "decks").is_err());
    }
}
