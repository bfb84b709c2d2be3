use std::os::fd::AsFd;
use std::os::unix::process::parent_id;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::json;
use tmp_state::{Holder, Release, Until};

use super::{NameArgs, Named, answer, run_holding, tmp_for};
use crate::frame::{
    Context, Exit, Failure, ListArgs, Outcome, Run, SessionArgs, Wrapped, duration, hide_json,
    roughly,
};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire mutex run sprint-lock-7 -- sidewire mutex list"))]
pub(crate) struct Mutex {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Run CMD while holding the mutex, and exit as it does
    Run(Hold),
    /// Take the mutex for the calling shell, until it releases it or ends
    Acquire(Acquire),
    /// Give the mutex up; exit 1 if it is not the caller's
    Release(ReleaseArgs),
    /// Print the mutexes that are held, abandoned ones first
    List(List),
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire mutex run sprint-lock-7 -- echo 'one at a time'"))]
#[command(mut_args(hide_json))]
struct Hold {
    #[command(flatten)]
    name: NameArgs,
    #[command(flatten)]
    wait: WaitArgs,
    #[command(flatten)]
    wrapped: Wrapped,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire mutex acquire sprint-lock-7 --pid $$"))]
struct Acquire {
    #[command(flatten)]
    owner: OwnerArgs,
    #[command(flatten)]
    wait: WaitArgs,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire mutex acquire sprint-lock-7 --pid $$",
    "sidewire mutex release sprint-lock-7 --pid $$",
))]
struct ReleaseArgs {
    #[command(flatten)]
    owner: OwnerArgs,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire mutex list 'sprint-lock-*'"))]
struct List {
    /// Names, which may hold wildcards [default: all that can be told from other directories]
    #[arg(value_name = "GLOB")]
    globs: Vec<String>,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    session: SessionArgs,
}

#[derive(Args, Debug)]
struct OwnerArgs {
    #[command(flatten)]
    name: NameArgs,
    /// The owner [default: the calling process]
    #[arg(long)]
    pid: Option<u32>,
}

#[derive(Args, Debug)]
struct WaitArgs {
    /// Exit 124 after this long; 0 tries once
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "10s")]
    timeout: Duration,
    /// Take over a lock this old, if there is no telling whether its owner lives [default: 5s
    /// if it names no owner, else never]
    #[arg(long, value_name = "DUR", value_parser = duration)]
    stale: Option<Duration>,
}

impl Run for Mutex {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Run(command) => command.run(cx),
            Command::Acquire(command) => command.run(cx),
            Command::Release(command) => command.run(cx),
            Command::List(command) => command.run(cx),
        }
    }
}

impl Run for Hold {
    fn run(self, cx: &mut Context) -> Outcome {
        let Named { tmp, name, hook_input } = self.name.resolve(cx)?;
        let mutex = tmp.mutex(&name)?.stale_after(self.wait.stale);
        let guard = mutex.lock(&Until::after(self.wait.timeout))?;
        let exit = run_holding(
            guard.as_fd(),
            || guard.is_still_held(),
            mutex.path(),
            &self.wrapped,
            hook_input,
            cx,
        )?;
        match guard.release() {
            Ok(Release::Released) => {}
            Ok(Release::NotOwner) => {
                let path = mutex.path().display();
                let lost =
                    format!("{path} was taken from us, so the command may not have run alone");
                return Err(Failure::new(lost));
            }
            Err(error) => cx.warn(error),
        }
        Ok(exit)
    }
}

impl Run for Acquire {
    fn run(self, cx: &mut Context) -> Outcome {
        let pid = self.owner.pid();
        let Named { tmp, name, .. } = self.owner.name.resolve(cx)?;
        let mutex = tmp.mutex(&name)?.stale_after(self.wait.stale);
        mutex.lock_for(pid, &Until::after(self.wait.timeout))?;
        Ok(answer("acquired", true, cx))
    }
}

impl Run for ReleaseArgs {
    fn run(self, cx: &mut Context) -> Outcome {
        let pid = self.owner.pid();
        let Named { tmp, name, .. } = self.owner.name.resolve(cx)?;
        Ok(answer("released", tmp.mutex(&name)?.release_for(pid)? == Release::Released, cx))
    }
}

impl Run for List {
    fn run(self, cx: &mut Context) -> Outcome {
        let tmp = tmp_for(&self.globs, &self.session.resolve(cx)?, cx)?;
        let mut held = Vec::new();
        let mut problems = Vec::new();
        let mutexes =
            if self.globs.is_empty() { tmp.all_mutexes() } else { tmp.mutexes(&self.globs) };
        for mutex in mutexes? {
            match mutex.holder() {
                Ok(holder) => held.extend(holder.map(|h| (mutex.path().display().to_string(), h))),
                Err(problem) => problems.push(problem),
            }
        }
        held.sort_by_key(|(_, holder)| !holder.verdict.is_abandoned());
        cx.warn_each(problems);
        if cx.json {
            cx.out.json(&held.iter().map(to_json).collect::<Vec<_>>());
        } else {
            cx.out.list(held.iter().map(describe), self.list.all);
        }
        Ok(Exit::Yes)
    }
}

impl OwnerArgs {
    fn pid(&self) -> u32 {
        self.pid.unwrap_or_else(parent_id)
    }
}

fn describe((path, holder): &(String, Holder)) -> String {
    format!("{path}: {}, {holder}, {} old", holder.verdict, roughly(holder.age))
}

fn to_json((path, holder): &(String, Holder)) -> serde_json::Value {
    let (pid, host) = holder.owner.as_ref().map(|owner| (owner.pid, &owner.host)).unzip();
    let age = holder.age.as_secs();
    json!({"path": path, "verdict": holder.verdict, "pid": pid, "host": host, "age_secs": age})
}
