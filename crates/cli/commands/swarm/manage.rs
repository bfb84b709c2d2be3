//! Looking after swarms: reading logs, cancelling, listing and removing.

use std::time::{Duration, SystemTime};

use clap::Args;
use job_history::Log;
use swarm_verify::{Listed, Name, Sessions, Until};

use super::SessionDir;
use crate::commands::jobs::LogArgs;
use crate::frame::{Context, Exit, Failure, ListArgs, Outcome, Run, duration, roughly};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "swarm-verify map tmp/swarm/s1 api -- echo reviewing {}",
    "swarm-verify logs tmp/swarm/s1 api",
))]
pub(super) struct Logs {
    #[command(flatten)]
    session: SessionDir,
    /// The worker
    #[arg(value_parser = super::worker)]
    worker: Name,
    #[command(flatten)]
    log: LogArgs,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "swarm-verify expect tmp/swarm/s1 api db",
    "swarm-verify cancel tmp/swarm/s1 db",
))]
pub(super) struct Cancel {
    #[command(flatten)]
    session: SessionDir,
    /// The workers [default: all, and every `map` on the swarm]
    #[arg(value_name = "WORKER", value_parser = super::worker)]
    workers: Vec<Name>,
    /// Exit 124 if they have not ended after this long
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "30s")]
    timeout: Duration,
}

#[derive(Args, Debug)]
#[command(after_help = example!("swarm-verify list"))]
pub(super) struct List {
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Args, Debug)]
#[command(after_help = example!("swarm-verify clean --older-than 7d --dry-run"))]
pub(super) struct Clean {
    /// How long nothing in a swarm must have changed
    #[arg(long, value_name = "DUR", value_parser = duration)]
    older_than: Duration,
    /// Print what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

impl Run for Logs {
    fn run(self, cx: &mut Context) -> Outcome {
        let session = self.session.open();
        let log = Log::at(session.log_path(&self.worker));
        if !log.path().exists() {
            session.worker(&self.worker)?;
        }
        let has_ended = || Ok(session.worker(&self.worker)?.state.is_final());
        self.log.print("worker", self.worker.as_str(), log, has_ended, cx)
    }
}

impl Run for Cancel {
    fn run(self, cx: &mut Context) -> Outcome {
        let result = self.session.open().cancel(&self.workers, &Until::after(self.timeout))?;
        cx.warn_each(&result.warnings);
        let names = |names: &std::collections::BTreeSet<Name>| {
            names.iter().map(Name::as_str).collect::<Vec<_>>().join(", ")
        };
        if cx.json {
            cx.out.json(&result);
        } else if !result.cancelled.is_empty() {
            cx.out.line(format_args!("cancelled {}", names(&result.cancelled)));
        } else if result.remaining.is_empty() && !result.timed_out {
            cx.out.line("no worker was running");
        }
        if result.timed_out {
            let awaited = Some(names(&result.remaining)).filter(|names| !names.is_empty());
            return Err(Failure::timed_out(self.timeout, awaited.unwrap_or("a map to end".into())));
        }
        Ok(Exit::yes_if(result.remaining.is_empty()))
    }
}

impl Run for List {
    fn run(self, cx: &mut Context) -> Outcome {
        let list = Sessions::of(&cx.env, &cx.repo()?).list(SystemTime::now());
        cx.warn_each(&list.warnings);
        let line = |Listed { dir, complete, counts, age_secs, .. }: &Listed| {
            let verdict = if *complete { "complete" } else { "incomplete" };
            let age = age_secs.map(|age| format!(" ({} ago)", roughly(Duration::from_secs(age))));
            format!("{dir}  {verdict}: {counts}{}", age.unwrap_or_default())
        };
        if cx.json {
            cx.out.json(&list);
        } else if list.sessions.is_empty() {
            cx.tell("there is no swarm in tmp/swarm or tmp/mux");
        } else {
            cx.out.list(list.sessions.iter().map(line), self.list.all);
        }
        Ok(Exit::Yes)
    }
}

impl Run for Clean {
    fn run(self, cx: &mut Context) -> Outcome {
        let sessions = Sessions::of(&cx.env, &cx.repo()?);
        let now = SystemTime::now();
        let (cleaned, verb) = if self.dry_run {
            (sessions.preview_clean(self.older_than, now), "would remove")
        } else {
            (sessions.clean(self.older_than, now), "removed")
        };
        cx.warn_each(&cleaned.warnings);
        cleaned.errors.iter().for_each(|error| cx.tell(error));
        if cx.json {
            cx.out.json(&cleaned);
        } else {
            cx.out.list(cleaned.removed.iter().map(|dir| format!("{verb} {dir}")), true);
        }
        Ok(if cleaned.errors.is_empty() { Exit::Yes } else { Exit::Failed })
    }
}
