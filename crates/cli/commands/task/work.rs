use std::collections::HashSet;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, value_parser};
use serde_json::json;
use task_board::{Board, State, TaskId};
use task_work::{News, Progress, Runner};
use team_store::{Error, ErrorKind, Scope, Team, Until};

use super::report::report_on;
use crate::commands::jobs::{
    Bar, JobArgs, Product, StopSignals, SupervisorArgs, make_room_for, print_closing_report,
    rate_limit_note, real_command, require_landed,
};
use crate::commands::team::scope::team;
use crate::frame::{Context, Exit, Failure, Outcome, duration, roughly};

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "sidewire task add 'Test it' --id test --after build",
    "sidewire task work -j 4 -- sh -c 'echo \"did $SIDEWIRE_TASK\"'",
    "sidewire task show test --inputs",
))]
pub(super) struct Work {
    /// Import this plan first, and make the team if there is none
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// How many tasks to work on at once
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u16).range(1..=1024))]
    jobs: u16,
    /// A task has failed after this many failed attempts
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..))]
    attempts: u32,
    /// The delay after a task's first failed attempt, which then doubles
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "1s")]
    backoff: Duration,
    /// End an attempt that takes longer than this [default: 2h for an agent, else no limit]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    timeout: Option<Duration>,
    /// A shell line that must exit 0 too, before a task is completed
    #[arg(long, value_name = "CMD")]
    check: Option<OsString>,
    #[command(flatten)]
    job: JobArgs,
    /// Accept a job that is to land and changes nothing
    #[arg(long)]
    allow_unchanged: bool,
    /// Print the command that would be run for each task, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    supervisor: SupervisorArgs,
    /// The command. {id} and $SIDEWIRE_TASK are the task's id, stdin is what `show --inputs` prints,
    /// and the end of stdout becomes the task's result. It gets $SIDEWIRE_ATTEMPT, $SIDEWIRE_SLOT (1 to
    /// -j), and $SIDEWIRE_FEEDBACK, a file that says why the last attempt failed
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
    ended_tasks: usize,
    all_tasks: usize,
    next_count: Instant,
}

impl Work {
    pub(super) fn run(self, scope: &Scope, cx: &mut Context) -> Outcome {
        if self.dry_run {
            let runner = self.runner(cx)?;
            let command = real_command(&runner, &self.command)?;
            let place =
                if runner.land.is_some() { "in a worktree, and land it" } else { "in place" };
            let json = json!({ "command": command, "lands": runner.land.is_some() });
            cx.show(&json, format_args!("would run each task {place}: {command}"));
            return Ok(Exit::Yes);
        }
        self.supervisor.run(|launcher| {
            let mut runner = Runner { launcher: Some(launcher), ..self.runner(cx)? };
            runner.reserves_as = scope.caller().ok().map(|me| me.to_string());
            self.work(&runner, &self.team_with_plan(scope, cx)?, scope, cx)
        })
    }

    fn runner(&self, cx: &Context) -> Result<Runner, Failure> {
        let jobs = NonZero::new(usize::from(self.jobs)).unwrap_or(NonZero::<usize>::MIN);
        let runner = Runner {
            slots: make_room_for(jobs, cx),
            attempts: self.attempts,
            backoff: self.backoff,
            timeout: self.timeout,
            check: self.check.clone(),
            allow_unchanged: self.allow_unchanged,
            ..Runner::new(&self.command)
        };
        self.job.apply(runner, Product::Changes, cx)
    }

    fn team_with_plan(&self, scope: &Scope, cx: &mut Context) -> Result<Team, Failure> {
        let Some(path) = &self.plan else { return team(scope) };
        let plan = super::import::read_plan(path, cx)?;
        scope.create_team_if_absent()?;
        let team = team(scope)?;
        let imported = Board::of(&team).import(plan)?;
        if !cx.json {
            cx.out.line(format_args!("imported {imported}"));
            cx.out.flush()?;
        }
        Ok(team)
    }

    fn work(&self, runner: &Runner, team: &Team, scope: &Scope, cx: &mut Context) -> Outcome {
        let me = match scope.caller() {
            Err(Error::NoCaller) => None,
            found => Some(found?),
        };
        let signals = StopSignals::install()?;
        let mut screen = Screen {
            team,
            scope,
            bar: Bar::on_a_terminal(cx),
            cx,
            warned: HashSet::new(),
            ended_tasks: 0,
            all_tasks: 0,
            next_count: Instant::now(),
        };
        let worked = task_work::work(team, me, runner, &signals.cancel, |news| {
            self.supervisor.close_streams_if_orphaned();
            screen.show(news);
        });
        drop(screen);
        let report = print_closing_report(runner, cx, |cx| report_on(team, cx));

        let worked = match (worked, signals.exit()) {
            (Err(error), Some(exit)) if error.kind() == ErrorKind::Cancelled => {
                return Err(Failure::with(exit, "stopped; the tasks in hand are pending again"));
            }
            (worked, _) => worked?,
        };
        if cx.json {
            cx.out.json(&worked);
        }
        cx.out.flush()?;
        match worked.stuck {
            Some(stuck) => Err(Failure::with(Exit::No, stuck)),
            None => require_landed(runner, report, "sidewire task retry ID --force"),
        }
    }
}

impl Screen<'_> {
    fn show(&mut self, news: News) {
        self.show_warnings(self.scope.take_warnings());
        let line = match news {
            News::Running { tasks, progress } => {
                self.show_bar(&tasks, &progress);
                for notice in &progress.notices {
                    self.bar.iter().for_each(Bar::clear);
                    self.cx.tell(notice);
                }
                return self.show_warnings(progress.warnings);
            }
            News::Completed(done) => done.to_string(),
            News::Retrying { task, failed_attempts, reason, delay } => {
                let (delay, reason) = (roughly(delay), reason.replace('\n', "\n  "));
                format!("{task}: attempt {failed_attempts} failed, next in {delay}: {reason}")
            }
            News::Failed(card) => {
                let reason = card.reason.unwrap_or_default().replace('\n', "\n  ");
                format!("failed {}: {reason}", card.task.id)
            }
            News::Reclaimed(task) => {
                let outcome = if task.has_failed() { "has failed" } else { "is free again" };
                format!("the holder of {} has gone, so it {outcome}", task.id)
            }
            News::Lost(id) => format!("{id} is no longer ours, so its command was stopped"),
        };
        if !self.cx.json {
            self.bar.iter().for_each(Bar::clear);
            self.cx.out.text(&line);
            // The work goes on even if nobody reads of it.
            let _ = self.cx.out.flush();
        }
    }

    fn show_warnings(&mut self, warnings: Vec<String>) {
        for warning in warnings {
            if self.warned.insert(warning.clone()) {
                self.bar.iter().for_each(Bar::clear);
                self.cx.warn(warning);
            }
        }
    }

    /// The bar counts the whole board, which others work on too. Reading that takes a twentieth of
    /// the time at most.
    fn show_bar(&mut self, running: &[TaskId], progress: &Progress) {
        let Some(bar) = &self.bar else { return };
        let started = Instant::now();
        if self.next_count <= started {
            if let Ok(listing) = Board::of(&self.team.until(&Until::after(Duration::ZERO))).list() {
                let states = listing.cards.iter().map(|card| card.state());
                let ended =
                    states.filter(|state| matches!(state, State::Completed | State::Failed));
                self.ended_tasks = ended.count();
                self.all_tasks = listing.cards.len();
            }
            self.next_count = started + started.elapsed() * 20;
        }
        bar.show(self.ended_tasks, self.all_tasks, running.join(" ") + &rate_limit_note(progress));
    }
}
