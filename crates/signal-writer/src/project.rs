use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use agents::Caller;
use repo_context::Repo;
use rustix::fs::Access;
use state_file::{Env, Name, list_dir};

use crate::origin::{Origin, Owner};
use crate::{Error, Log};

const SYSTEM_DIR: &str = "/var/run/intermute/signals";
const AGENT_VARIABLE: &str = "INTERMUTE_AGENT_ID";
const SLUG_VARIABLE: &str = "INTERLOCK_PROJECT_SLUG";
const NO_SLUG: &str = "unknown";

/// The logs of one project's agents.
#[derive(Clone, Debug)]
pub struct Project {
    dir: PathBuf,
    slug: Name,
    /// `None` if the slug was given outright. Whoever gives the same one then shares the logs.
    origin: Option<Origin>,
    env: Env,
}

impl Project {
    /// The project called `slug`, with its logs in `dir`. `env` says where the mirror is.
    ///
    /// # Errors
    ///
    /// If the slug could not be a file's name.
    pub fn new(env: &Env, dir: impl Into<PathBuf>, slug: &str) -> Result<Self, Error> {
        Ok(Self { dir: dir.into(), slug: Name::parse(slug)?, origin: None, env: env.clone() })
    }

    /// The project of `working_dir`, with its logs in [`signal_dir`].
    ///
    /// # Errors
    ///
    /// Those of [`signal_dir`] and of [`of_repo`](Self::of_repo).
    pub fn from_env(env: &Env, working_dir: &Path) -> Result<Self, Error> {
        Self::of_repo(env, signal_dir(env)?, &Repo::find(env, working_dir)?)
    }

    /// The project called `$INTERLOCK_PROJECT_SLUG`, else the repository's, with its logs in `dir`.
    ///
    /// Every worktree has the main one's logs, unless it already has some under its own name. They
    /// are kept apart from those of another repository of the same name. Outside git the project
    /// is `unknown`, unless it was set up or named outright.
    ///
    /// # Errors
    ///
    /// If the slug could not be a file's name.
    pub fn of_repo(env: &Env, dir: impl Into<PathBuf>, repo: &Repo) -> Result<Self, Error> {
        let dir = dir.into();
        if let Some(slug) = env.text(SLUG_VARIABLE) {
            return Self::new(env, dir, &slug);
        }
        let is_named = env.path("SIDEWIRE_PROJECT").is_some();
        let is_project = repo.git_top().is_some() || is_named || repo.is_initialized();
        let name = repo.name();
        if !is_project || name.is_empty() {
            return Self::new(env, dir, NO_SLUG);
        }
        let with_slug = |slug: &str| -> Result<Self, Error> {
            let project = Self::new(env, &dir, slug)?;
            Ok(Self { origin: Some(Origin::new(&project.slug, repo.root())), ..project })
        };
        if repo.worktree() != repo.root()
            && !is_named
            && let Some(folder) = repo.worktree().file_name()
            && let Ok(own) = with_slug(&folder.to_string_lossy())
            && own.agents().is_ok_and(|agents| !agents.is_empty())
        {
            return Ok(own);
        }
        with_slug(&name)
    }

    /// The directory of the logs, which may not exist yet.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The log of one agent, which need not exist yet. It is `SLUG-AGENT`, or `SLUG@2-AGENT` and so
    /// on if another repository of the same name has an agent of the same name.
    ///
    /// # Errors
    ///
    /// If the agent's name could not be part of a file's.
    pub fn log(&self, agent: &str) -> Result<Log, Error> {
        let agent = Name::parse(agent)?;
        let mut name = format!("{}-{agent}", self.slug);
        let mut serial = 1;
        loop {
            let log = Log::new(&self.env, &self.dir, self.origin.clone(), Name::parse(name)?);
            if log.owner != Owner::Another {
                return Ok(log);
            }
            serial += 1;
            name = format!("{}@{serial}-{agent}", self.slug);
        }
    }

    /// The agents that have a log, sorted.
    ///
    /// The name of a shell hook's log cannot tell agent `web-1` of `shop` from agent `1` of
    /// `shop-web`.
    pub fn agents(&self) -> Result<Vec<String>, Error> {
        let files = list_dir(&self.dir)?;
        let agents = files.iter().filter_map(|file| self.agent_of(file.file_name().to_str()?));
        Ok(agents.collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// The agent whose log has this name, if it is one of this project's.
    fn agent_of(&self, file: &str) -> Option<String> {
        let stem = file.strip_suffix(".jsonl").or_else(|| file.strip_suffix(".jsonl.1"))?;
        let (_serial, agent) = stem.strip_prefix(self.slug.as_str())?.split_once('-')?;
        (self.log(agent).ok()?.name() == stem).then(|| agent.to_owned())
    }
}

/// `$INTERLOCK_SIGNAL_DIR`, else `/var/run/intermute/signals` if this user can write to it, else
/// `intermute/signals` under `$XDG_RUNTIME_DIR` or `~/.local/state`. Creates nothing.
///
/// # Errors
///
/// [`Error::NoDir`], if none of these is there to be had.
pub fn signal_dir(env: &Env) -> Result<PathBuf, Error> {
    choose_dir(env, Path::new(SYSTEM_DIR)).ok_or(Error::NoDir)
}

/// `$INTERMUTE_AGENT_ID`, which is the only name that the shell hooks know. See [`agent_name`].
pub fn agent_id(env: &Env) -> Option<String> {
    env.text(AGENT_VARIABLE)
}

/// The name under which `caller` signals: the one that it gave, else `$INTERMUTE_AGENT_ID`, else
/// the one that it has in every store. A caller without a name sends no signals.
///
/// # Errors
///
/// If the record of its session's name cannot be read.
pub fn agent_name(caller: &Caller) -> Result<Option<String>, Error> {
    Ok(caller.name(Some(AGENT_VARIABLE))?)
}

fn choose_dir(env: &Env, system: &Path) -> Option<PathBuf> {
    if let Some(dir) = env.path("INTERLOCK_SIGNAL_DIR") {
        return Some(dir);
    }
    let nearest = system.ancestors().find(|dir| dir.exists());
    if nearest.is_some_and(|dir| dir.is_dir() && rustix::fs::access(dir, Access::WRITE_OK).is_ok())
    {
        return Some(system.to_owned());
    }
    let own = env.path("XDG_RUNTIME_DIR").or_else(|| Some(env.path("HOME")?.join(".local/state")));
    Some(own?.join("intermute/signals"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_system_directory_that_cannot_be_made_gives_way_to_the_users_own() {
        let scratch = tempfile::tempdir().unwrap();
        let (open, blocked) = (scratch.path().join("a/b"), Path::new("/dev/null/signals"));
        let env = |pairs: &[(&str, &str)]| Env::from_iter(pairs.iter().copied());
        let both = env(&[("HOME", "/h"), ("XDG_RUNTIME_DIR", "/r")]);

        assert_eq!(choose_dir(&both, &open), Some(open));
        assert_eq!(choose_dir(&both, blocked), Some("/r/intermute/signals".into()));
        let in_home = choose_dir(&env(&[("HOME", "/h")]), blocked);
        assert_eq!(in_home, Some("/h/.local/state/intermute/signals".into()));
        assert_eq!(choose_dir(&env(&[]), blocked), None);
    }
}
