use std::collections::HashSet;
use std::ffi::OsString;
use std::num::NonZero;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use task_board::{Board, Error, State, TaskId};
use task_work::{Progress, Worker};
use team_store::{Scope, Team, Until};

use crate::commands::jobs::{Bar, StopSignals, make_room_for};
use crate::frame::{Context, Exit, Failure, Outcome, duration, roughly};

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "sidewire task add 'Test it' --id test --after build",
    "sidewire task work -j 4 -- sh -c 'echo \"did $SIDEWIRE_TASK\"'",
    "sidewire task show test --inputs",
))]
pub(super) struct Work {
    /// How many tasks to work on at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024))]
    jobs: u16,
    /// A task has failed after this many failed attempts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    attempts: u32,
    /// The delay after a task's first failed attempt, which then doubles
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "1s")]
    backoff: Duration,
    /// End an attempt that takes longer than this [default: no limit]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    timeout: Option<Duration>,
    /// The command. {id} and $SIDEWIRE_TASK are the task's id, stdin is what `show --inputs` prints,
    /// and the end of stdout becomes the task's result
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

/// What is shown while the worker runs.
struct Screen<'a> {
    team: &'a Team,
    scope: &'a Scope,
    cx: &'a mut Context,
    /// A worker meets the same damaged file at every claim.
    warned: HashSet<String>,
    bar: Option<Bar>,
    /// How many of the board's tasks have ended, and how many there are.
    counts: (usize, usize),
    next_count: Instant,
}

impl Work {
    pub(super) fn run(self, team: &Team, scope: &Scope, cx: &mut Context) -> Outcome {
        let me = match scope.caller() {
            Err(team_store::Error::NoCaller) => None,
            found => Some(found?),
        };
        let mut words = self.command.into_iter();
        let worker = Worker::new(words.next().unwrap_or_default(), words).named(me);
        let jobs = NonZero::new(usize::from(self.jobs));
        let jobs = jobs.map_or(1, |jobs| make_room_for(jobs, cx).get());
        let worker = worker.jobs(jobs).attempts(self.attempts);
        let worker = worker.backoff(self.backoff).timeout(self.timeout);

        let signals = StopSignals::install()?;
        let bar = Bar::on_a_terminal(cx);
        let (warned, next_count) = (HashSet::new(), Instant::now());
        let mut screen = Screen { team, scope, cx, warned, bar, counts: (0, 0), next_count };
        let worked = worker.run(team, &signals.cancel, |progress| screen.show(progress));
        screen.show_warnings();
        drop(screen);

        let worked = match (worked, signals.exit()) {
            (Err(Error::Cancelled), Some(exit)) => {
                return Err(Failure::with(exit, "stopped; the tasks in hand are pending again"));
            }
            (worked, _) => worked?,
        };
        if cx.json {
            cx.out.json(&worked);
        }
        cx.out.flush()?;
        worked.stuck.map_or(Ok(Exit::Yes), |stuck| Err(Failure::with(Exit::No, stuck)))
    }
}

impl Screen<'_> {
    fn show(&mut self, progress: Progress) {
        self.show_warnings();
        let line = match progress {
            Progress::Running(ids) => return self.show_bar(&ids),
            Progress::Completed(done) => done.to_string(),
            Progress::Retrying { task, attempts, cause, delay, .. } => {
                let (delay, cause) = (roughly(delay), cause.replace('\n', "\n  "));
                format!("{task}: attempt {attempts} failed, next in {delay}: {cause}")
            }
            Progress::Failed(card) => {
                format!(
                    "failed {}: {}",
                    card.task.id,
                    card.reason.unwrap_or_default().replace('\n', "\n  ")
                )
            }
            Progress::Reclaimed(task) => {
                let outcome = if task.has_failed() { "has failed" } else { "is free again" };
                format!("the holder of {} has gone, so it {outcome}", task.id)
            }
            Progress::Lost(id) => format!("{id} is no longer ours, so its command was stopped"),
            _ => return,
        };
        if !self.cx.json {
            self.bar.iter().for_each(Bar::clear);
            self.cx.out.text(&line);
            // The work goes on even if nobody reads of it.
            let _ = self.cx.out.flush();
        }
    }

    fn show_warnings(&mut self) {
        for warning in self.scope.take_warnings() {
            if self.warned.insert(warning.clone()) {
                self.bar.iter().for_each(Bar::clear);
                self.cx.warn(warning);
            }
        }
    }

    /// The bar counts the whole board, which others work on too. Reading that takes a twentieth of
    /// the time at most.
    fn show_bar(&mut self, running: &[TaskId]) {
        let Some(bar) = &self.bar else { return };
        let started = Instant::now();
        if self.next_count <= started {
            if let Ok(listing) = Board::of(&self.team.until(&Until::after(Duration::ZERO))).list() {
                let states = listing.cards.iter().map(|card| card.state());
                let ended =
                    states.filter(|state| matches!(state, State::Completed | State::Failed));
                self.counts = (ended.count(), listing.cards.len());
            }
            self.next_count = started + started.elapsed() * 20;
        }
        bar.show(self.counts.0, self.counts.1, running.join(" "));
    }
}
