//! The git hook that refuses a commit of another agent's files.

use std::fs;
use std::path::{Path, PathBuf};

use repo_context::{Git, Repo};
use state_file::{Reader, Writer, list_dir, probe_link};

use crate::Error;

const SCRIPT: &str = include_str!("git_hook.sh");
const SIGNATURE: &str = "#!/bin/sh\n# Written by sidewire init.";
const LAST_LINE: &str = "# End of sidewire's part.\n";
const EXECUTABLE: Writer = Writer::synced().mode(0o777).create_parents(0o777);

const DEFAULT_DIR: &str = "hooks";
const FORWARDERS_DIR: &str = "sidewire-hooks";

/// Matches the setting that includes [`Places::settings`], wherever the repository was then.
const OUR_INCLUDE: &str = "/sidewire-hooks/config$";

/// The hooks that always get a forwarder, so that they work even if they are added later.
const USUAL_HOOKS: &str = "applypatch-msg commit-msg p4-changelist p4-post-changelist \
    p4-pre-submit p4-prepare-changelist post-applypatch post-checkout post-commit post-merge \
    post-receive post-rewrite post-update pre-applypatch pre-auto-gc pre-commit pre-merge-commit \
    pre-push pre-rebase pre-receive prepare-commit-msg sendemail-validate update";

/// The hooks that get one only if they exist. git runs the first two very often, and behaves
/// differently when one of the others is merely there.
const RARE_HOOKS: &str = "post-index-change reference-transaction proc-receive push-to-checkout";

/// The pre-commit hook of a repository, which runs `sidewire files check --staged`.
///
/// It never edits or moves another hook. Where git has no pre-commit hook and uses its own `hooks`
/// directory, the guard is that one file. Anywhere else, git is pointed at a directory of
/// forwarders. Each runs the hook of its name where it always was, so scripts that look at their
/// own name or at their neighbours keep working. The setting is in an included file, which leaves
/// the user's `core.hooksPath` as it is, and which git ignores if the repository is moved.
#[derive(Clone, Debug)]
pub struct CommitGuard {
    worktree: PathBuf,
    git_dir: Option<PathBuf>,
}

struct Places {
    /// The directory in which git looks for hooks now.
    active: PathBuf,
    /// The one in which it looks by default.
    default: PathBuf,
    forwarders: PathBuf,
}

impl CommitGuard {
    /// The guard of all the worktrees of `repo`.
    pub fn of(repo: &Repo) -> Self {
        let git_dir = repo.common_git_dir().map(Path::to_owned);
        Self { worktree: repo.worktree().to_owned(), git_dir }
    }

    /// Whether git would run it.
    ///
    /// # Errors
    ///
    /// [`Error::NotGit`] outside a git repository, or if git fails.
    pub fn is_installed(&self) -> Result<bool, Error> {
        Ok(is_ours(&self.places()?.active.join("pre-commit")))
    }

    /// Whether its files are there, although git may have been told to look elsewhere since.
    pub fn has_files(&self) -> bool {
        let is_in =
            |dir| self.git_dir.as_ref().is_some_and(|it| is_ours(&it.join(dir).join("pre-commit")));
        is_in(DEFAULT_DIR) || is_in(FORWARDERS_DIR)
    }

    /// Installs it to run `program`, or else the `sidewire` on the committer's `PATH`. Returns
    /// whether that changed anything.
    ///
    /// # Errors
    ///
    /// [`Error::NotGit`] outside a git repository, or if git fails or a file cannot be written.
    pub fn install(&self, program: &Path) -> Result<bool, Error> {
        let places = self.places()?;
        let hook = places.default.join("pre-commit");
        let is_free = is_ours(&hook) || hook.symlink_metadata().is_err();
        // A linked `hooks` directory usually leads into the tracked files.
        if places.active == places.default && !places.default.is_symlink() && is_free {
            return write_if_different(&hook, &script(program, Path::new("")));
        }

        let mut changed = remove_if_ours(&hook)?;
        let script = script(program, &places.forwarders);
        let in_use = RARE_HOOKS.split(' ').filter(|name| places.active.join(name).exists());
        for name in USUAL_HOOKS.split(' ').chain(in_use) {
            changed |= write_if_different(&places.forwarders.join(name), &script)?;
        }
        if !is_ours(&places.forwarders.join("pre-commit")) {
            return Err(Error::StrayHook(places.forwarders.join("pre-commit")));
        }
        if places.active == places.forwarders {
            return Ok(changed);
        }
        self.point_git_at_forwarders(&places).map(|()| true)
    }

    /// Takes out exactly what [`install`](Self::install) put in. Returns whether there was any.
    ///
    /// # Errors
    ///
    /// [`Error::NotGit`] outside a git repository, or if git fails or a file cannot be removed.
    pub fn uninstall(&self) -> Result<bool, Error> {
        let places = self.places()?;
        let mut changed = self.remove_include()?;
        changed |= remove_if_ours(&places.default.join("pre-commit"))?;
        changed |= Writer::synced().remove(&places.settings())?;
        for hook in list_dir(&places.forwarders)? {
            changed |= remove_if_ours(&hook.path())?;
        }
        // What others have put there meanwhile goes to where git looks now, so that it still runs.
        let active = self.places()?.active;
        for hook in list_dir(&places.forwarders)? {
            let new = active.join(hook.file_name());
            if probe_link(&new)?.is_some() {
                return Err(Error::StrayHook(hook.path()));
            }
            EXECUTABLE.rename(&hook.path(), &new)?;
        }
        let _ = fs::remove_dir(&places.forwarders);
        Ok(changed)
    }

    fn point_git_at_forwarders(&self, places: &Places) -> Result<(), Error> {
        let (settings, forwarders) = (places.settings(), places.forwarders.as_os_str());
        let set = ["--file".as_ref(), settings.as_os_str(), "core.hooksPath".as_ref(), forwarders];
        Git::new(&self.worktree, "config").args(set).run()?;
        self.remove_include()?;
        let add = ["--local".as_ref(), "--add".as_ref(), "include.path".as_ref(), set[1]];
        Git::new(&self.worktree, "config").args(add).run()?;
        if self.is_installed()? {
            return Ok(());
        }
        self.uninstall()?;
        Err(Error::Overridden)
    }

    fn remove_include(&self) -> Result<bool, Error> {
        let config = |action| {
            Git::new(&self.worktree, "config")
                .args(["--local", action, "include.path", OUR_INCLUDE])
                .run()
        };
        let is_there = config("--get-all").is_ok();
        if is_there {
            config("--unset-all")?;
        }
        Ok(is_there)
    }

    fn places(&self) -> Result<Places, Error> {
        let git_dir = self.git_dir.as_ref().ok_or_else(|| Error::NotGit(self.worktree.clone()))?;
        Ok(Places {
            active: self
                .worktree
                .join(Git::new(&self.worktree, "rev-parse").args(["--git-path", "hooks"]).text()?),
            default: git_dir.join(DEFAULT_DIR),
            forwarders: git_dir.join(FORWARDERS_DIR),
        })
    }
}

impl Places {
    fn settings(&self) -> PathBuf {
        self.forwarders.join("config")
    }
}

/// The hook's text. With no directory of `forwarders`, it forwards nothing.
fn script(program: &Path, forwarders: &Path) -> String {
    let quoted = |path: &Path| path.to_string_lossy().replace('\'', r"'\''");
    // The later placeholder goes first, so that neither path is searched for the other's.
    let script = SCRIPT.replacen("@FORWARDERS@", &quoted(forwarders), 1);
    script.replacen("@PROGRAM@", &quoted(program), 1)
}

fn text_of(hook: &Path) -> Option<String> {
    Reader::record().refuse_links().text(hook).ok().flatten()
}

fn is_ours(hook: &Path) -> bool {
    added_lines(hook).is_some()
}

/// What someone has added to a hook of ours. `None` if it is not ours.
fn added_lines(hook: &Path) -> Option<String> {
    let text = text_of(hook).filter(|text| text.starts_with(SIGNATURE))?;
    Some(text.split_once(LAST_LINE)?.1.to_owned())
}

/// Keeps the lines that were added to our hook, and leaves another's hook alone.
fn write_if_different(hook: &Path, script: &str) -> Result<bool, Error> {
    let added = match added_lines(hook) {
        Some(added) => added,
        None if probe_link(hook)?.is_some() => return Ok(false),
        None => String::new(),
    };
    let script = [script, &added].concat();
    if text_of(hook).is_some_and(|text| text == script) {
        return Ok(false);
    }
    EXECUTABLE.replace(hook, script.as_bytes())?;
    Ok(true)
}

/// Takes our part out of a hook. Lines that were added to it stay, as a hook of their own.
fn remove_if_ours(hook: &Path) -> Result<bool, Error> {
    match added_lines(hook) {
        None => return Ok(false),
        Some(added) if added.trim().is_empty() => drop(Writer::synced().remove(hook)?),
        Some(added) => EXECUTABLE.replace(hook, format!("#!/bin/sh\n{added}").as_bytes())?,
    }
    Ok(true)
}
