//! One claimed task, from its first attempt until it is completed, failed or given back.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::Sender;

use job_runner::{Attempt, Hold, Log, Outcome, becomes_shell_code, fill};
use state_file::ErrorKind;
use task_board::worker::{self as board, CLAIM_VARIABLE, Folder, TASK_VARIABLE};
use task_board::{Authority, Board, Completion, Error, Task};
use team_store::{TEAM_VARIABLE, Team, modes};
use until::{Cancel, Until};

use super::crew::Crew;
use super::{Progress, Worker};

/// How much of the end of a command's stdout is its result. Results go into prompts, several at once.
const RESULT_BYTES: usize = 16 << 10;

pub(super) struct Job<'a> {
    pub(super) crew: &'a Crew<'a>,
    /// The task as it was claimed.
    pub(super) task: Task,
    pub(super) slot: Hold,
    /// Stops this task's command.
    pub(super) stop: Cancel,
    pub(super) news: &'a Sender<Progress>,
}

impl Job<'_> {
    pub(super) fn see_through(mut self) -> Result<(), Error> {
        let stop = self.stop.clone();
        let _subscription = self.crew.cancel.on_cancel(move || stop.cancel());
        let outcome = match self.make_attempts() {
            Ok(Some(progress)) => Ok(Some(progress)),
            Ok(None) => self.give_back(),
            Err(error) if error.kind() == ErrorKind::Refusal => Ok(Some(self.fate())),
            Err(error) => self.give_back().and(Err(error)),
        };
        self.crew.forget(&self.task.id);
        // If this fails the slot is left abandoned or is another's, and either is dealt with.
        let _ = self.slot.release();
        if let Some(progress) = outcome? {
            let _ = self.news.send(progress);
        }
        Ok(())
    }

    /// Returns how the task ended, or `None` if the job was stopped first.
    fn make_attempts(&mut self) -> Result<Option<Progress>, Error> {
        let (id, by) = (&self.task.id.clone(), &Authority::Claim(self.token()));
        let Worker { program, args, .. } = self.crew.worker;
        let words: Vec<_> = std::iter::once(program).chain(args).collect();
        if becomes_shell_code(&words, "{id}", id.as_str().as_ref()) {
            return self
                .fail("the shell would run its id as code: use \"$SIDEWIRE_TASK\" for {id}");
        }
        loop {
            // It is read for each attempt, as someone may have improved the task after a failure.
            let briefing = match self.patiently(|team| Board::of(team).briefing(id)) {
                Err(Error::Damaged(damage)) if damage.is_outage => return Err(damage.into()),
                Err(error @ (Error::Damaged(_) | Error::TooLarge { .. })) => {
                    return self.fail(&format!("its inputs cannot be had: {error}"));
                }
                briefing => briefing?,
            };
            let attempts = briefing.card.attempts.saturating_add(1);
            let outcome = self.run(&format!("{briefing}\n"), attempts)?;
            if outcome.is_cancelled() {
                return Ok(None);
            }
            self.slot.confirm()?;
            if outcome.is_success() {
                let result = end_of(&outcome.stdout_tail);
                let done = self.patiently(|team| complete(team, &self.task, by, &result))?;
                return Ok(Some(Progress::Completed(Box::new(done))));
            }

            let cause = outcome.cause();
            let delay = self.crew.pace.after_failure(attempts, outcome.is_rate_limited());
            if attempts >= self.crew.worker.attempts {
                return self.fail(&cause);
            }
            self.patiently(|team| board::count_attempt(team, id, by, &cause))?;
            let _ = self.news.send(Progress::Retrying { task: id.clone(), attempts, cause, delay });
            let until = Until::forever().or_cancelled(&self.stop);
            if self
                .slot
                .pause(delay, &self.stop)
                .and_then(|()| self.crew.pace.wait(&until))
                .is_err()
            {
                return Ok(None);
            }
            if let Some(group) = self.slot.daemon(&self.stop) {
                let why =
                    format!("its last attempt left process group {group} running as a daemon");
                return self.fail(&why);
            }
        }
    }

    fn run(&mut self, input: &str, number: u32) -> Result<Outcome, Error> {
        let Crew { worker, team, .. } = self.crew;
        let id = &self.task.id;
        let values = [("{id}", OsStr::new(id.as_str()))];
        let mut command = Command::new(fill(&worker.program, &values));
        command.args(worker.args.iter().map(|arg| fill(arg, &values)));
        command.env(TASK_VARIABLE, id.as_str()).env(CLAIM_VARIABLE, self.token());
        command.env(TEAM_VARIABLE, team.name().as_str());
        if let Some(dir) = &worker.working_dir {
            command.current_dir(dir);
        }
        let log = Log::at(Board::of(team).log_path(id));
        let input = nameless_file(&Folder::of(team).ours(""), input)?;
        let attempt = Attempt::new(command).with(|run| run.stdin(input));
        let attempt = attempt.timeout(worker.timeout).log(&log, format!("attempt {number}"));
        let outcome = modes::inherit([log.path()], || self.slot.run(attempt, &self.stop))?;
        team.store().warn_each(&outcome.log_problem);
        Ok(outcome)
    }

    fn fail(&self, reason: &str) -> Result<Option<Progress>, Error> {
        let by = Authority::Claim(self.token());
        let card = self.patiently(|team| Board::of(team).fail(&self.task.id, &by, reason))?;
        Ok(Some(Progress::Failed(Box::new(card))))
    }

    /// Releases the task if it is still ours. If it is not, says what has become of it.
    fn give_back(&self) -> Result<Option<Progress>, Error> {
        let was_ours = self.patiently(|team| board::release_claim(team, &self.task))?;
        Ok((!was_ours).then(|| self.fate()))
    }

    /// What became of a task that is no longer ours to finish. Its own command may have finished it.
    fn fate(&self) -> Progress {
        let (id, board) = (&self.task.id, Board::of(self.crew.team));
        let lost = || Progress::Lost(id.clone());
        match board.get(id) {
            Ok(card) if card.task.claim_token() != self.task.claim_token() => lost(),
            Ok(card) if card.task.has_failed() => Progress::Failed(Box::new(card)),
            Ok(card) if card.task.is_completed() => board
                .complete(id, &Authority::Claim(self.token()), None)
                .map_or_else(|_| lost(), |done| Progress::Completed(Box::new(done))),
            _ => lost(),
        }
    }

    /// Waits for the board's lock for as long as it takes, since giving up would waste finished work.
    /// Once the worker is told to stop, it waits only as long as any other caller.
    fn patiently<T>(&self, call: impl Fn(&Team) -> Result<T, Error>) -> Result<T, Error> {
        let Crew { team, cancel, .. } = self.crew;
        match call(&team.until(&Until::forever().or_cancelled(cancel))) {
            Err(error) if error.kind() == ErrorKind::Cancelled => call(team),
            outcome => outcome,
        }
    }

    fn token(&self) -> String {
        self.task.claim_token().unwrap_or_default()
    }
}

/// A file in `dir` that holds `text`, ready to be read. A pipe would not do for a command's input:
/// if the worker were killed while filling it, the command would go to work on half a task.
fn nameless_file(dir: &Path, text: &str) -> Result<File, Error> {
    let file = tempfile::tempfile_in(dir).and_then(|file| {
        file.write_all_at(text.as_bytes(), 0)?;
        Ok(file)
    });
    Ok(file.map_err(|cause| state_file::Error::io("write a task's input in", dir, cause))?)
}

/// Completes the task, with `result` unless its command has completed it with one of its own.
fn complete(team: &Team, task: &Task, by: &Authority, result: &str) -> Result<Completion, Error> {
    let has_own_result = matches!(Folder::of(team).read(&task.id), Ok(Some(it)) if it.is_completed())
        && Board::of(team).get(&task.id)?.result.is_some();
    Board::of(team).complete(&task.id, by, Some(result).filter(|_| !has_own_result))
}

/// At most [`RESULT_BYTES`] from the end of `stdout`, from the start of a line if one starts there.
fn end_of(stdout: &str) -> String {
    const CUT: &str = "[the start is left out]\n";
    let stdout = stdout.trim_end();
    if stdout.len() <= RESULT_BYTES {
        return stdout.to_owned();
    }
    let end = &stdout[stdout.ceil_char_boundary(stdout.len() + CUT.len() - RESULT_BYTES)..];
    match end.split_once('\n') {
        Some((cut_line, rest)) if cut_line.len() < RESULT_BYTES / 4 => [CUT, rest].concat(),
        _ => [CUT, end].concat(),
    }
}
