//! Having git run `sidewire files check --staged` before a commit, without getting in anyone's way.
//!
//! git's hooks are the user's, and git-lfs and the hook managers all expect to find them as git left
//! them. So the guard is named in git's settings, where it displaces nothing. A git too old for that
//! gets a `pre-commit` file if nobody else wants the place. Otherwise nothing is installed.

use std::fs;
use std::path::{Path, PathBuf};

use repo_context::{Git, Repo};
use state_file::{Reader, Writer, list_dir, probe_link};

use crate::Error;
use crate::site::shell_word;

const GUARD_ARGUMENTS: &str = "files check --staged";
const SECTION: &str = "hook.sidewire";

const SIGNATURE: &str = "#!/bin/sh\n# Written by sidewire init.";
const LAST_LINE: &str = "# End of sidewire's part.\n";
const EXECUTABLE: Writer = Writer::synced().mode(0o777).create_parents(0o777);

/// Where our file is, and where pre-commit and lefthook move it when they are installed later.
const HOOK_FILES: [&str; 3] = ["pre-commit", "pre-commit.legacy", "pre-commit.old"];

/// How the names of the hook managers' settings start, at the top of a worktree.
const MANAGERS: [&str; 5] =
    [".husky", ".lefthook", ".overcommit", ".pre-commit-config", "lefthook"];

/// The first release pointed `core.hooksPath` at this folder, through an included file.
const FORWARDERS_DIR: &str = "sidewire-hooks";
const FORWARDERS_INCLUDE: &str = "/sidewire-hooks/config$";

/// The guard of all the worktrees of a repository.
#[derive(Clone, Debug)]
pub(crate) struct CommitGuard {
    worktree: PathBuf,
    git_dir: PathBuf,
}

/// Where the guard belongs in one repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Settings,
    HookFile,
    /// In the user's own hook, which is for them to edit.
    TheirHook,
}

impl CommitGuard {
    /// `None` outside git.
    pub(crate) fn of(repo: &Repo) -> Option<Self> {
        Some(Self {
            worktree: repo.worktree().to_owned(),
            git_dir: repo.common_git_dir()?.to_owned(),
        })
    }

    pub(crate) fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The line of shell that is the guard. Only a clear no stops a commit: a program that is
    /// missing, or that fails, does not.
    pub(crate) fn line(program: &Path) -> String {
        format!("{} {GUARD_ARGUMENTS} >&2 || [ $? -ne 1 ] || exit 1", shell_word(program))
    }

    pub(crate) fn place(&self) -> Result<Place, Error> {
        if self.runs_hooks_from_settings() {
            return Ok(Place::Settings);
        }
        let hooks = self.git_dir.join("hooks");
        let file = self.hook_file();
        // A linked `hooks` folder usually leads into the tracked files.
        let is_free = self.active_hooks()? == hooks
            && !hooks.is_symlink()
            && (is_ours(&file) || probe_link(&file)?.is_none() && !self.has_manager());
        Ok(if is_free { Place::HookFile } else { Place::TheirHook })
    }

    /// Whether it is in that place, with whatever program.
    pub(crate) fn is_in(&self, place: Place) -> Result<bool, Error> {
        Ok(match place {
            Place::Settings => self.setting("event")?.is_some(),
            Place::HookFile => is_ours(&self.hook_file()),
            Place::TheirHook => {
                let hooks = self.active_hooks()?;
                let own = [hooks.join("pre-commit"), hooks.join("pre-commit.legacy")];
                let managed = self.manager_files().flat_map(|it| [it.join("pre-commit"), it]);
                let has_line = |file: PathBuf| {
                    Reader::record()
                        .text(&file)
                        .is_ok_and(|it| it.is_some_and(|it| it.contains(GUARD_ARGUMENTS)))
                };
                own.into_iter().chain(managed).any(has_line)
            }
        })
    }

    /// Puts it in its place, to run `program`. Returns whether that changed anything.
    pub(crate) fn install(&self, place: Place, program: &Path) -> Result<bool, Error> {
        let line = Self::line(program);
        match place {
            Place::Settings
                if self.is_in(place)? && self.setting("command")?.as_ref() == Some(&line) =>
            {
                Ok(false)
            }
            Place::Settings => {
                self.remove_hook_files()?;
                // git refuses to commit while a hook has an event and no command.
                self.config(["--replace-all", &format!("{SECTION}.command"), &line]).run()?;
                self.config(["--replace-all", &format!("{SECTION}.event"), "pre-commit"]).run()?;
                Ok(true)
            }
            Place::HookFile => {
                let file = self.hook_file();
                let script = format!(
                    "{SIGNATURE} To take it out, run: sidewire init --undo\n{line}\n{LAST_LINE}{}",
                    added_lines(&file).unwrap_or_default()
                );
                let is_new = text_of(&file).as_ref() != Some(&script);
                if is_new {
                    EXECUTABLE.replace(&file, script.as_bytes())?;
                }
                Ok(is_new)
            }
            Place::TheirHook => Ok(false),
        }
    }

    /// Whether there is anything for [`uninstall`](Self::uninstall) to take out.
    pub(crate) fn is_anywhere(&self) -> Result<bool, Error> {
        Ok(self.setting("command")?.is_some() || self.hook_files().any(|file| is_ours(&file)))
    }

    pub(crate) fn uninstall(&self) -> Result<(), Error> {
        if self.setting("command")?.is_some() {
            self.config(["--remove-section", SECTION]).run()?;
        }
        self.remove_hook_files()
    }

    /// Whether the first release's forwarders are there. This runs no git.
    pub(crate) fn has_forwarders(&self) -> bool {
        self.git_dir.join(FORWARDERS_DIR).exists()
    }

    /// Takes the forwarders out. What others have put among them goes to where git looks now.
    pub(crate) fn remove_forwarders(&self) -> Result<(), Error> {
        // git exits with 5 if there is no such setting.
        self.config(["--unset-all", "include.path", FORWARDERS_INCLUDE]).output_if(&[0, 5])?;
        let forwarders = self.git_dir.join(FORWARDERS_DIR);
        let active = self.active_hooks()?;
        Writer::synced().remove(&forwarders.join("config"))?;
        for entry in list_dir(&forwarders)? {
            remove_our_part(&entry.path())?;
        }
        for entry in list_dir(&forwarders)? {
            let new = active.join(entry.file_name());
            if probe_link(&new)?.is_some() {
                return Err(Error::StrayHook(entry.path()));
            }
            EXECUTABLE.rename(&entry.path(), &new)?;
        }
        Ok(fs::remove_dir(&forwarders)
            .map_err(|cause| state_file::Error::io("remove", forwarders, cause))?)
    }

    /// Asks git itself, with a hook that is set for this one call.
    fn runs_hooks_from_settings(&self) -> bool {
        let list = Git::new(&self.worktree, "hook").args(["list", "pre-commit"]);
        let probe = "'hook.sidewire-probe.event=pre-commit' 'hook.sidewire-probe.command=true'";
        list.env("GIT_CONFIG_PARAMETERS", probe)
            .text()
            .is_ok_and(|it| it.contains("sidewire-probe"))
    }

    fn setting(&self, key: &str) -> Result<Option<String>, Error> {
        Ok(self.config(["--get", &format!("{SECTION}.{key}")]).text_if_found()?)
    }

    fn config<const N: usize>(&self, arguments: [&str; N]) -> Git {
        Git::new(&self.worktree, "config").arg("--local").args(arguments)
    }

    /// The folder in which git looks for hooks.
    fn active_hooks(&self) -> Result<PathBuf, Error> {
        let path = Git::new(&self.worktree, "rev-parse").args(["--git-path", "hooks"]).text()?;
        Ok(self.worktree.join(path))
    }

    fn hook_file(&self) -> PathBuf {
        self.git_dir.join("hooks/pre-commit")
    }

    fn hook_files(&self) -> impl Iterator<Item = PathBuf> {
        HOOK_FILES.into_iter().map(|name| self.git_dir.join("hooks").join(name))
    }

    fn remove_hook_files(&self) -> Result<(), Error> {
        self.hook_files().try_for_each(|file| remove_our_part(&file))
    }

    fn has_manager(&self) -> bool {
        self.manager_files().next().is_some()
    }

    fn manager_files(&self) -> impl Iterator<Item = PathBuf> {
        let entries = list_dir(&self.worktree).unwrap_or_default().into_iter();
        let is_managers = |name: &str| MANAGERS.iter().any(|start| name.starts_with(start));
        entries.filter(move |it| is_managers(&it.file_name().to_string_lossy())).map(|it| it.path())
    }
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

/// Takes our part out of a hook. Lines that were added to it stay, as a hook of their own.
fn remove_our_part(hook: &Path) -> Result<(), Error> {
    match added_lines(hook) {
        None => {}
        Some(added) if added.trim().is_empty() => drop(Writer::synced().remove(hook)?),
        Some(added) => EXECUTABLE.replace(hook, format!("#!/bin/sh\n{added}").as_bytes())?,
    }
    Ok(())
}
