//! Running one case: once whole, and then once for each fault at each system call.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Output;

use anyhow::{Result, ensure};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::cases::Case;
use super::syncs::{self, Promise};
use super::trace::{self, Call, Effect};
use crate::lab::Lab;

/// A killed caller can leave a mutex that others must wait out. This makes it old enough.
const AGE_MUTEXES: &str =
    r#"find "$SIDEWIRE_TMP" -mindepth 1 -type d -exec touch -d '-1 min' {} +"#;

/// The links to a store, and the rules that hide our files from git. They hold no data, and are
/// not synced.
const NO_DATA: [&str; 8] = [
    ".gitignore",
    ".git/info",
    ".git/info/exclude",
    ".sidewire",
    ".opencode",
    ".opencode/opencode-teams",
    ".booth",
    ".booth/sidewire",
];

pub(super) struct Trial<'a> {
    case: &'a Case,
    lab: Lab,
    /// Holds the trace, and in `saved` the lab's files as the set-up left them.
    scratch: TempDir,
}

/// What came of a case.
#[derive(Default)]
pub(super) struct Report {
    pub(super) kills: usize,
    pub(super) errors: usize,
    pub(super) failures: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    /// SIGKILL, as the call begins.
    Kill,
    /// The call does nothing, and fails with EIO.
    Error,
}

impl<'a> Trial<'a> {
    pub(super) fn set_up(case: &'a Case, programs: &Path) -> Result<Self> {
        let trial = Self { case, lab: Lab::new(programs)?, scratch: tempfile::tempdir()? };
        let set_up = trial.bash(&format!("{}\ncp -a .. \"$0/saved\"", case.setup))?;
        ensure!(set_up.status.success(), "its set-up {}", describe(&set_up));
        Ok(trial)
    }

    /// With `only_changes`, faults strike only the calls that change or sync a file.
    pub(super) fn run(&self, promise: Promise, only_changes: bool) -> Result<Report> {
        let before = self.look()?;
        ensure!(before == self.case.states[0], "before the command the state is {before:?}");
        let old_files = self.files();
        let whole = self.run_traced("")?;
        ensure!(self.is_done(&whole), "with no fault it {}", describe(&whole));
        let (calls, new_files) = (self.traced_calls()?, self.files());
        let after = self.look()?;
        ensure!(self.is_last(&after), "after the command the state is {after:?}");

        let mut report = Report::default();
        let is_promised = |path: &Path| self.is_promised(path, &old_files, &new_files);
        let effects = calls.iter().filter(|call| call.succeeded).filter_map(Call::effect);
        let mut effects = effects
            .filter(|it| !matches!(it, Effect::Create(path) if old_files.contains_key(*path)));
        match promise {
            Promise::OnDisk => {
                let order = syncs::check_order(effects, is_promised);
                report.failures.extend(order.err().map(|broken| broken.to_string()));
            }
            Promise::NotSynced => {
                let sync = effects.find(|effect| matches!(effect, Effect::Sync(_)));
                report
                    .failures
                    .extend(sync.map(|sync| format!("it is said not to sync: {sync:?}")));
            }
        }

        let mut tried = BTreeSet::new();
        // The first call is the `execve` that starts the program.
        for call in calls.iter().skip(1).filter(|call| !only_changes || call.effect().is_some()) {
            for fault in [Fault::Kill, Fault::Error] {
                let is_new =
                    self.can_strike(fault, call) && tried.insert((fault, &call.name, call.number));
                if !is_new || self.is_by_a_job(call, &calls) {
                    continue;
                }
                match (self.strike(fault, call, promise), fault) {
                    (Ok(struck), Fault::Kill) => report.kills += usize::from(struck),
                    (Ok(struck), Fault::Error) => report.errors += usize::from(struck),
                    (Err(broken), _) => {
                        report.failures.push(format!("{}: {broken:#}", fault.at(call)))
                    }
                }
            }
        }
        ensure!(report.kills > 0 || !report.failures.is_empty(), "no kill struck it");
        Ok(report)
    }

    fn can_strike(&self, fault: Fault, call: &Call) -> bool {
        // Linux closes a descriptor even when `close` fails, which strace cannot imitate. The
        // others name a file, and do not ask its file system.
        let never_fail = ["close", "getcwd", "execve", "fcntl"].contains(&call.name.as_str());
        fault == Fault::Kill || self.is_on_our_files(call) && (!never_fail || call.is_lock)
    }

    fn is_on_our_files(&self, call: &Call) -> bool {
        call.paths.iter().any(|path| path.starts_with(self.root()))
    }

    /// Whether the call is by a child on its way to become the user's command. A fault there would
    /// strike every attempt, and the job is then right to fail.
    fn is_by_a_job(&self, call: &Call, calls: &[Call]) -> bool {
        let starts_a_program = |it: &Call| it.thread == call.thread && it.name == "execve";
        !self.case.restarts_itself
            && call.thread != calls[0].thread
            && calls.iter().any(starts_a_program)
    }

    /// Returns whether the fault struck: a run may make fewer calls than the first did.
    fn strike(&self, fault: Fault, call: &Call, promise: Promise) -> Result<bool> {
        let ran = self.run_traced(&fault.injection(call))?;
        let was_killed =
            ran.status.signal() == Some(libc::SIGKILL) || ran.status.code() == Some(137);
        let trace = fs::read_to_string(self.scratch.path().join("trace"))?;
        let state = self.look()?;
        ensure!(self.case.states.contains(&state.as_str()), "it left the state {state:?}");

        let has_warned = self.case.may_only_warn && !ran.stderr.is_empty();
        if self.is_done(&ran) && !self.case.never_fails && !has_warned {
            ensure!(self.is_last(&state), "it reported success, but left the state {state:?}");
            let failed_to_sync =
                fault == Fault::Error && matches!(call.effect(), Some(Effect::Sync(_)));
            let names_the_error = String::from_utf8_lossy(&ran.stdout).contains("(os error 5)");
            let is_excused =
                promise == Promise::NotSynced || names_the_error || !ran.stderr.is_empty();
            ensure!(
                !failed_to_sync || is_excused,
                "it reported success, without a word of the failed sync"
            );
        } else if !self.is_done(&ran) && !was_killed {
            // strace counts each thread's calls apart, so a fault can strike the loader too.
            let is_stray = |call: &Call| call.injected && !self.is_on_our_files(call);
            let is_expected = ran.status.code() == Some(3)
                || self.case.fails_with_any_status
                || self.traced_calls()?.iter().any(is_stray);
            // And it can strike the message.
            let is_silenced =
                |line: &str| line.contains("write(2<") && !line.ends_with(char::is_numeric);
            let gave_verdict = self.case.fails_with_any_status && !ran.stdout.is_empty();
            let has_said_why =
                gave_verdict || !ran.stderr.is_empty() || trace.lines().any(is_silenced);
            ensure!(is_expected && has_said_why, "it {}", describe(&ran));
        }
        if !self.is_last(&state) {
            let next = self.bash(&format!("{AGE_MUTEXES}; {}", self.case.command))?;
            ensure!(self.is_done(&next), "the next call {}", describe(&next));
            let state = self.look()?;
            ensure!(self.is_last(&state), "the next call left the state {state:?}");
        }
        Ok(trace.contains("killed by SIGKILL") || trace.contains("(INJECTED)"))
    }

    /// Puts the files back as the set-up left them, and runs the command under strace.
    fn run_traced(&self, injection: &str) -> Result<Output> {
        let (options, Case { before, command, .. }) = (trace::OPTIONS, self.case);
        let reach = if self.case.restarts_itself { "" } else { "--detach-on=execve" };
        // The supervisor must be told its parent, which is strace, in the place of this shell.
        let options_end =
            if self.case.is_supervisor_alone { " --supervise-for=$$ -- " } else { " -- " };
        let command = command.replacen(" -- ", options_end, 1);
        let traced =
            format!(r#"exec strace {options} {reach} {injection} -o "$0/trace" {command}"#);
        self.bash(&format!(
            r#"cd ..; rm -rf ./*; cp -a "$0/saved/." .; cd project
            {before}
            exec timeout 1m bash -o pipefail -c {} "$0""#,
            shlex::try_quote(&traced)?
        ))
    }

    fn traced_calls(&self) -> Result<Vec<Call>> {
        let trace = fs::read_to_string(self.scratch.path().join("trace"))?;
        Ok(trace::parse(&trace, &self.lab.path("")))
    }

    /// The state of the store, in the case's words. Looking must not bring up a warning.
    fn look(&self) -> Result<String> {
        let looked = self.bash(&format!("set +e; {}", self.case.look))?;
        let complaints = String::from_utf8_lossy(&looked.stderr);
        ensure!(!complaints.contains("warning:"), "a look at the store warned: {complaints}");
        let words: Vec<_> = str::from_utf8(&looked.stdout)?.split_whitespace().collect();
        Ok(words.join(" "))
    }

    fn is_done(&self, ran: &Output) -> bool {
        ran.status.code() == Some(self.case.status)
    }

    fn is_last(&self, state: &str) -> bool {
        self.case.states.last() == Some(&state)
    }

    /// Each file and directory of the project, and whether it holds any bytes.
    fn files(&self) -> BTreeMap<PathBuf, bool> {
        let mut files = BTreeMap::new();
        for entry in WalkDir::new(self.lab.path("")).into_iter().flatten() {
            files.insert(entry.path().to_owned(), false);
            if entry.metadata().is_ok_and(|found| !found.is_dir() && found.len() > 0) {
                for holder in entry.path().ancestors() {
                    files.entry(holder.to_owned()).and_modify(|has_bytes| *has_bytes = true);
                }
            }
        }
        files
    }

    /// A lock file or a temporary one has no bytes before the command, and none after it.
    fn is_promised(
        &self,
        path: &Path,
        old: &BTreeMap<PathBuf, bool>,
        new: &BTreeMap<PathBuf, bool>,
    ) -> bool {
        let has_bytes = old.get(path) == Some(&true) || new.get(path) == Some(&true);
        // Should a removed directory come back, it is the files in it that matter.
        let is_removed_dir =
            !new.contains_key(path) && old.keys().any(|file| file.parent() == Some(path));
        let is_exempt = self.case.unsynced.iter().any(|part| path.to_string_lossy().contains(part))
            || NO_DATA.iter().chain(self.case.moved).any(|name| path.ends_with(name));
        has_bytes && !is_removed_dir && !is_exempt
    }

    fn root(&self) -> PathBuf {
        let project = self.lab.path("");
        project.parent().unwrap_or(&project).to_owned()
    }

    /// In the script, `$0` is the scratch directory.
    fn bash(&self, script: &str) -> Result<Output> {
        let env = [("SIDEWIRE_AGENT", "ann")].into_iter().chain(self.case.variable);
        Ok(self.lab.bash(script).arg(self.scratch.path()).envs(env).output()?)
    }
}

impl Fault {
    fn injection(self, call: &Call) -> String {
        let fault = if self == Self::Kill { "signal=KILL" } else { "error=EIO" };
        format!("--inject={}:{fault}:when={}", call.name, call.number)
    }

    fn at(self, call: &Call) -> String {
        let fault = if self == Self::Kill { "a kill" } else { "EIO" };
        format!("{fault} at {} number {} {:?}", call.name, call.number, call.paths)
    }
}

fn describe(ran: &Output) -> String {
    format!("ended with {}: {}", ran.status, String::from_utf8_lossy(&ran.stderr).trim_end())
}
