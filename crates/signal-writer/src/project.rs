use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use state_file::{Env, Name, git_root, list_dir};

use crate::{Error, Log, Tail};

const SYSTEM_DIR: &str = "/var/run/intermute/signals";

/// The logs of one project's agents.
#[derive(Clone, Debug)]
pub struct Project {
    dir: PathBuf,
    slug: Name,
    #[cfg_attr(not(feature = "mirror"), expect(dead_code))]
    pub(crate) env: Env,
}

impl Project {
    /// The project called `slug`, with its logs in `dir`. `env` says where the mirror is.
    pub fn new(env: &Env, dir: impl Into<PathBuf>, slug: &str) -> Result<Self, Error> {
        Ok(Self { dir: dir.into(), slug: Name::parse(slug)?, env: env.clone() })
    }

    /// The project of [`project_slug`], in [`signal_dir`].
    pub fn from_env(env: &Env, working_dir: &Path) -> Result<Self, Error> {
        Self::new(env, signal_dir(env)?, &project_slug(env, working_dir))
    }

    /// The directory of the logs, which may not exist yet.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// The log of one agent, which need not exist yet.
    pub fn log(&self, agent: &str) -> Result<Log, Error> {
        let name = Name::parse(format!("{}-{}", self.slug, Name::parse(agent)?))?;
        Ok(Log::new(self.clone(), name))
    }

    /// The agents that have a log, sorted.
    ///
    /// File names cannot tell agent `web-1` of `shop` from agent `1` of `shop-web`.
    pub fn agents(&self) -> Result<Vec<String>, Error> {
        let agent_of = |file: &str| {
            let stem = file.strip_suffix(".jsonl").or_else(|| file.strip_suffix(".jsonl.1"))?;
            let agent = stem.strip_prefix(self.slug.as_str())?.strip_prefix('-')?;
            self.log(agent).is_ok().then(|| agent.to_owned())
        };
        let files = list_dir(&self.dir)?;
        let agents = files.iter().filter_map(|file| agent_of(file.file_name().to_str()?));
        Ok(agents.collect::<BTreeSet<_>>().into_iter().collect())
    }

    /// A reader of all agents' signals, from the oldest that is kept.
    pub fn tail(&self) -> Tail {
        Tail::new(self.clone())
    }
}

/// `$INTERLOCK_SIGNAL_DIR`, else `/var/run/intermute/signals` if this user can write to it, else
/// `intermute/signals` under `$XDG_RUNTIME_DIR` or `~/.local/state`. Creates nothing.
pub fn signal_dir(env: &Env) -> Result<PathBuf, Error> {
    choose_dir(env, Path::new(SYSTEM_DIR)).ok_or(Error::NoDir)
}

/// `$INTERLOCK_PROJECT_SLUG`, else the name of the git top level, else `unknown`.
pub fn project_slug(env: &Env, working_dir: &Path) -> String {
    let top_level = || Some(git_root(working_dir)?.file_name()?.to_string_lossy().into_owned());
    env.text("INTERLOCK_PROJECT_SLUG").or_else(top_level).unwrap_or_else(|| "unknown".to_owned())
}

/// `$INTERMUTE_AGENT_ID`. An agent without one has not joined, and sends no signals.
pub fn agent_id(env: &Env) -> Option<String> {
    env.text("INTERMUTE_AGENT_ID")
}

fn choose_dir(env: &Env, system: &Path) -> Option<PathBuf> {
    let can_write = |dir: &Path| {
        let nearest = dir.ancestors().find(|dir| dir.exists());
        nearest.is_some_and(|at| at.is_dir() && rustix::fs::access(at, Access::WRITE_OK).is_ok())
    };
    let own = || {
        let runtime = env.path("XDG_RUNTIME_DIR");
        runtime.or_else(|| Some(env.path("HOME")?.join(".local/state")))
    };
    (env.path("INTERLOCK_SIGNAL_DIR"))
        .or_else(|| can_write(system).then(|| system.to_owned()))
        .or_else(|| Some(own()?.join("intermute/signals")))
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
