//! Running a job's command that is no agent.

use std::ops::ControlFlow;

use agent_formats::headless::Failure;

use crate::Setback;
use crate::attempt::{Attempt, piped};
use crate::judge::Ran;
use crate::streams::{Streams, open_stdin};
use crate::workplace::Workplace;

pub(crate) fn run(
    attempt: &mut Attempt<'_>,
    place: &Workplace<'_>,
    streams: &mut Streams,
) -> Result<Ran, Setback> {
    let words = place.command_of(attempt)?;
    let stdin = open_stdin(attempt, place)?;
    let stdout_file = attempt.invocation.stdout.take();
    let process = piped(attempt.command(&words, place.worktree()));
    let process = streams.connect(process, stdin, stdout_file.is_some());

    let title = format!("attempt {}", attempt.record.number);
    let run = attempt.run;
    let ignore = |_: child_run::Event<'_>, _: &mut Attempt<'_>| ControlFlow::Continue(());
    let output = match attempt.follow(&title, process, run.cancel, stdout_file.as_ref(), ignore) {
        // Where each job names its own program, one that cannot be run is that job's fault.
        Err(Setback::Halted(reason)) if words.first() != run.runner.command.words().first() => {
            return Err(Setback::GaveUp(reason));
        }
        output => output?,
    };
    let failure = Failure::of_command(&output.stdout, &output.stderr, output.exit());
    Ok(Ran { output, failure, agent: None })
}
