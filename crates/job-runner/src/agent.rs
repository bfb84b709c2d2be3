//! Running a job's command that is an agent. Its client is made to print events, since its exit
//! status does not show whether the job was done.

use std::ffi::OsString;
use std::io::Read;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use agent_formats::Client;
use agent_formats::headless::{self, Failure, FailureKind, StatedStatus, Turn};
use child_run::{Ending, Event};
use job_history::{AgentRun, AttemptOutcome, Past, Usage};
use job_slot::Concern;
use landing::Started;

use crate::attempt::{Attempt, piped, write_stdout};
use crate::judge::{AgentAnswer, Ran};
use crate::streams::{nameless_file, open_stdin};
use crate::workplace::Workplace;
use crate::{Output, Setback, Stdin, prompt};

/// After this long without a word, an agent is a problem in `status`.
const SILENCE: Duration = Duration::from_mins(10);

/// A client that is silent for this long after its result has hung. It is ended, and its result taken.
const TIME_TO_EXIT: Duration = Duration::from_secs(10);

/// `started` says what is in its worktree, if it has one.
pub(crate) fn run(
    attempt: &mut Attempt<'_>,
    place: &Workplace<'_>,
    client: Client,
    started: Option<&Started>,
) -> Result<Ran, Setback> {
    let command = headless::Invocation::parse(client, &place.command_of(attempt)?)?;
    let wants_status = !command.has_answer_schema();
    let rules = prompt::rules(attempt, place, started, wants_status);
    let mut call = Call { attempt, place, command: &command };

    let (mut output, mut turn) = match call.resume(&rules)? {
        Some(resumed) => resumed,
        None => call.start(&rules)?,
    };
    if !wants_status {
        turn.answer.status = Some(StatedStatus::Done);
    }
    if turn.failure.is_none()
        && turn.answer.status.is_none()
        && let Some(words) = turn.session.as_deref().and_then(|session| command.resume(session))
    {
        let (second_output, second) = call.turn(&words, prompt::ask_for_status().into_bytes())?;
        output.ending = second_output.ending;
        turn.failure = second.failure.filter(|it| it.kind != FailureKind::UnknownSession);
        turn.answer.status = second.answer.status;
        if second.answer.status == Some(StatedStatus::Blocked) {
            turn.answer.text = format!("{}\n{}", turn.answer.text, second.answer.text);
        }
    }

    if let Some(stdout) = &attempt.invocation.stdout {
        write_stdout(stdout, turn.printed.as_bytes())?;
    }
    if let Some(file) = command.answer_file().filter(|_| turn.failure.is_none()) {
        let dir = place.working_dir(attempt);
        state_file::Writer::unsynced().edit(&dir.join(file), turn.answer.text.as_bytes())?;
    }
    let Turn { answer, denied_edits, failure, printed, .. } = turn;
    let agent =
        AgentAnswer { answer, denied_edits, missing_permission: command.missing_permission() };
    Ok(Ran { output: Output { stdout: printed, ..output }, failure, agent: Some(agent) })
}

/// The calls of the client in one attempt.
struct Call<'c, 'a, 'w> {
    attempt: &'c mut Attempt<'a>,
    place: &'c Workplace<'w>,
    command: &'c headless::Invocation,
}

impl Call<'_, '_, '_> {
    /// Resumes the session of the last attempt. `None` if there is none that can be.
    fn resume(&mut self, rules: &str) -> Result<Option<(Output, Turn)>, Setback> {
        let past = self.attempt.past;
        let Some(last) = resumable(past, self.command.client()) else { return Ok(None) };
        if !self.command.client().resumes_in_any_directory() && last.dir != self.dir() {
            return Ok(None);
        }
        let words = last.session.as_deref().and_then(|session| self.command.resume(session));
        let Some(words) = words else { return Ok(None) };
        self.attempt.record.agent = Some(AgentRun { spent: Usage::default(), ..last.clone() });
        let (output, turn) =
            self.turn(&words, prompt::for_resumed_session(past, rules).into_bytes())?;
        let is_unknown =
            turn.failure.as_ref().is_some_and(|it| it.kind == FailureKind::UnknownSession);
        Ok((!is_unknown).then_some((output, turn)))
    }

    /// Starts a session, which is given the job, the feedback and the rules.
    fn start(&mut self, rules: &str) -> Result<(Output, Turn), Setback> {
        let client = self.command.client().program().to_owned();
        self.attempt.record.agent =
            Some(AgentRun { client, dir: self.dir(), ..AgentRun::default() });
        let mut text = Vec::new();
        if let Some(mut input) = open_stdin(self.attempt, self.place)? {
            input.read_to_end(&mut text)?;
        }
        let has_feedback = matches!(self.attempt.invocation.stdin, Stdin::Prompt(_));
        let feedback = self.attempt.past.feedback().filter(|_| !has_feedback);
        text.extend(prompt::after_job(feedback.as_deref(), rules).into_bytes());
        self.turn(&self.command.start(), text)
    }

    fn dir(&self) -> Option<String> {
        self.place.working_dir(self.attempt).to_str().map(str::to_owned)
    }

    /// Runs the client once, and adds what it used to the attempt's record and to the run's budget.
    fn turn(&mut self, words: &[OsString], prompt: Vec<u8>) -> Result<(Output, Turn), Setback> {
        let attempt = &mut *self.attempt;
        let run = attempt.run;
        let stdin = nameless_file(attempt, &prompt)?;
        let process = piped(attempt.command(words, self.place.worktree())).stdin(stdin);
        let mut reader = self.command.reader();
        let mut last_heard = Instant::now();
        let mut has_hung = false;
        let title = format!("attempt {}", attempt.record.number);
        let mut output = attempt.follow(&title, process, run.cancel, None, |event, attempt| {
            match event {
                Event::Stdout(bytes) => reader.read_stdout(bytes),
                Event::Stderr(bytes) => reader.read_stderr(bytes),
                Event::Stopping => return ControlFlow::Continue(()),
                Event::Tick => {
                    let _ = attempt.hold.set_concern(concern_after(last_heard.elapsed()));
                    has_hung |= reader.has_result() && last_heard.elapsed() > TIME_TO_EXIT;
                    return if has_hung {
                        ControlFlow::Break(())
                    } else {
                        ControlFlow::Continue(())
                    };
                }
            }
            last_heard = Instant::now();
            record_session(attempt, reader.session());
            ControlFlow::Continue(())
        })?;
        if has_hung || output.ending == Ending::TimedOut && reader.has_result() {
            output.ending = Ending::Exited(0);
        }

        let mut turn = reader.finish(&run.runner.env);
        if turn.failure.is_none() && !output.ending.is_success() {
            turn.failure = Failure::of_command("", &output.stderr, output.exit());
        }
        if let Some(agent) = &mut attempt.record.agent {
            let Usage { tokens, cost_usd } = agent.session_total;
            let before = headless::Usage { tokens, cost_usd };
            let spent = stored(turn.spent(before));
            run.allowance.spend(spent);
            agent.spent = agent.spent + spent;
            agent.session_total = stored(turn.total(before));
            let is_clients_error =
                turn.failure.as_ref().is_some_and(|it| it.kind == FailureKind::Other);
            agent.is_broken = is_clients_error && matches!(output.ending, Ending::Exited(_));
        }
        Ok((output, turn))
    }
}

/// The latest session of `client` since the job was last done, unless nothing is to be had from it.
fn resumable(past: &Past, client: Client) -> Option<&AgentRun> {
    let (outcome, last) =
        past.since_done().find_map(|it| Some((it.outcome, it.agent.as_ref()?)))?;
    // A session that never reached the model may not even have kept its prompt.
    let never_began = outcome != AttemptOutcome::Unfinished && last.session_total.tokens == Some(0);
    (last.client == client.program() && !last.is_broken && !never_began).then_some(last)
}

/// The session goes on record as soon as it is known, so that it can be resumed after a kill.
fn record_session(attempt: &mut Attempt<'_>, session: Option<&str>) {
    if let Some((agent, session)) = attempt.record.agent.as_mut().zip(session)
        && agent.session.as_deref() != Some(session)
    {
        agent.session = Some(session.to_owned());
        attempt.store_record();
    }
}

fn concern_after(silence: Duration) -> Option<Concern> {
    let minutes = SILENCE.as_secs() / 60;
    let sentence = || format!("its agent has printed nothing for over {minutes} minutes");
    (silence >= SILENCE).then(|| Concern::Silent(sentence()))
}

fn stored(usage: headless::Usage) -> Usage {
    Usage { tokens: usage.tokens, cost_usd: usage.cost_usd }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_silent_minutes_are_a_concern_and_less_is_not() {
        assert_eq!(concern_after(Duration::from_secs(599)), None);
        let said = "its agent has printed nothing for over 10 minutes".to_owned();
        assert_eq!(concern_after(Duration::from_secs(600)), Some(Concern::Silent(said)));
    }
}
