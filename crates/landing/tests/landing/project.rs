//! A scratch repository, and a submitter that runs shell lines.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::mpsc::Sender;
use std::time::Duration;

use landing::*;
use tempfile::TempDir;
use until::Until;

pub(crate) struct Project {
    scratch: TempDir,
    pub(crate) dir: PathBuf,
    pub(crate) env: Env,
}

impl Project {
    /// One commit on `main`, with `a.txt`, `sub/b.txt` and a `.gitignore` for `*.local`.
    pub(crate) fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path().canonicalize().unwrap().join("project");
        std::fs::create_dir(&dir).unwrap();
        let home = scratch.path().as_os_str();
        let env = Env::from_iter([("HOME", home), ("GIT_CONFIG_NOSYSTEM", "1".as_ref())]);
        let project = Self { scratch, dir, env };
        project.sh(
            "git config --global user.name Ann; git config --global user.email a@example.com
            git init -qb main; mkdir sub; echo a > a.txt; echo b > sub/b.txt
            echo '*.local' > .gitignore; git add .; git commit -qm Start",
        );
        project
    }

    pub(crate) fn state_dir(&self) -> PathBuf {
        self.dir.join(".git/state")
    }

    pub(crate) fn open(&self) -> Landing {
        self.open_with(Options::default()).unwrap()
    }

    pub(crate) fn open_with(&self, options: Options) -> Result<Landing, Error> {
        Landing::open(&self.env, &self.dir, &self.state_dir(), options)
    }

    /// Runs a script in the user's checkout, and returns what it printed.
    pub(crate) fn sh(&self, script: &str) -> String {
        stdout_of(self.shell(script).current_dir(&self.dir).output().unwrap())
    }

    pub(crate) fn sh_in(&self, worktree: &Worktree, script: &str) -> String {
        stdout_of(worktree.enter(&mut self.shell(script)).output().unwrap())
    }

    /// Runs a script as a job, and saves its work.
    pub(crate) fn job(&self, landing: &Landing, name: &str, script: &str) -> (Worktree, Work) {
        let mut worktree = landing.worktree().unwrap();
        landing.start(&mut worktree, name, StartFrom::Tip, &[]).unwrap();
        self.sh_in(&worktree, script);
        let work = landing.save(&mut worktree).unwrap();
        (worktree, work)
    }

    pub(crate) fn hook(&self, name: &str, script: &str) {
        std::fs::write(self.dir.join(".git/hooks").join(name), format!("#!/bin/sh\n{script}\n"))
            .unwrap();
        self.sh(&format!("chmod +x .git/hooks/{name}"));
    }

    pub(crate) fn subjects(&self) -> String {
        self.sh("git log --reverse --format=%s main").replace('\n', " ")
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-ec", script]).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        shell.env("HOME", self.scratch.path()).env("GIT_CONFIG_NOSYSTEM", "1");
        shell
    }
}

fn stdout_of(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

type Passes<'a> = Box<dyn Fn(&Check<'_>) -> bool + Send + 'a>;
type Answer<'a, T> = Option<Box<dyn Fn() -> T + Send + 'a>>;

/// Does what it is given, and by default has no check and no reason to wait.
#[derive(Default)]
pub(crate) struct Caller<'a> {
    pub(crate) check: Option<Passes<'a>>,
    pub(crate) has_claim: Answer<'a, bool>,
    pub(crate) reserved: Answer<'a, Vec<PathBuf>>,
    pub(crate) waits: Option<Sender<Waiting>>,
    pub(crate) stop: Cancel,
}

impl<'a> Caller<'a> {
    pub(crate) fn checking(check: impl Fn(&Check<'_>) -> bool + Send + 'a) -> Self {
        Self { check: Some(Box::new(check)), ..Self::default() }
    }

    /// The subject is the job's name.
    pub(crate) fn land(&self, landing: &Landing, job: (Worktree, Work)) -> Outcome {
        let (mut worktree, work) = job;
        landing.land(&mut worktree, &work, &work.job, &mut &*self, &self.stop).unwrap()
    }
}

impl Submitter for &Caller<'_> {
    type Error = Error;

    fn commit(&mut self, mut git: Command, _: &Cancel) -> Result<Verdict, Error> {
        let output = git.output().unwrap();
        Ok(match output.status.code() {
            Some(0) => Verdict::Passed,
            Some(_) => Verdict::Failed(String::from_utf8(output.stderr).unwrap()),
            None => Verdict::Interrupted,
        })
    }

    fn has_check(&self) -> bool {
        self.check.is_some()
    }

    fn check(&mut self, check: &Check<'_>) -> Result<Verdict, Error> {
        let passes = self.check.as_ref().unwrap()(check);
        Ok(if passes { Verdict::Passed } else { Verdict::Failed("red".into()) })
    }

    fn has_claim(&mut self) -> Result<bool, Error> {
        Ok(self.has_claim.as_ref().is_none_or(|answer| answer()))
    }

    fn reserved(&mut self, _: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        Ok(self.reserved.as_ref().map(|answer| answer()).unwrap_or_default())
    }

    fn waiting(&mut self, reason: Option<&Waiting>) {
        if let Some((waits, reason)) = self.waits.as_ref().zip(reason) {
            let _ = waits.send(reason.clone());
        }
    }
}

#[track_caller]
pub(crate) fn landed(outcome: Outcome) -> Landed {
    match outcome {
        Outcome::Landed(landed) => landed,
        other => panic!("it did not land: {other:?}"),
    }
}

pub(crate) fn paths<const N: usize>(names: [&str; N]) -> Vec<PathBuf> {
    names.map(PathBuf::from).into()
}

pub(crate) fn has(check: &Check<'_>, file: impl AsRef<Path>) -> bool {
    check.worktree.top().join(file).exists()
}

/// Only a test that is failing waits this long.
pub(crate) const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) fn patiently() -> Until {
    Until::after(PATIENCE)
}
