//! Looking after sessions: reading logs, cancelling, listing and removing.

use std::time::{Duration, SystemTime};

use clap::Args;
use serde_json::json;
use swarm_verify::{Listed, Name, Sessions, Until};

use super::SessionDir;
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
    /// Keep printing until the worker has ended
    #[arg(short, long)]
    follow: bool,
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    "swarm-verify expect tmp/swarm/s1 api db",
    "swarm-verify cancel tmp/swarm/s1 db",
))]
pub(super) struct Cancel {
    #[command(flatten)]
    session: SessionDir,
    /// The workers [default: all, and every `map` on the session]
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
    /// How long nothing in a session must have changed
    #[arg(long, value_name = "DUR", value_parser = duration)]
    older_than: Duration,
    /// Print what would be removed, and remove nothing
    #[arg(long)]
    dry_run: bool,
}

impl Run for Logs {
    fn run(self, cx: &mut Context) -> Outcome {
        let mut log = self.session.open().read_log(&self.worker)?;
        let mut is_empty = true;
        let mut unprinted = Vec::new();
        loop {
            let until = if self.follow {
                Until::at(cx.out.keep_following()?)
            } else {
                Until::after(Duration::ZERO)
            };
            let bytes = log.read(&until)?;
            if bytes.is_empty() && (!self.follow || log.has_ended()) {
                break;
            }
            is_empty &= bytes.is_empty();
            unprinted.extend(bytes);
            // As JSON, a log that is not followed is one object.
            if !unprinted.is_empty() && (self.follow || !cx.json) {
                print_log(&self.worker, &std::mem::take(&mut unprinted), cx);
            }
        }
        if cx.json && (is_empty || !self.follow) {
            print_log(&self.worker, &unprinted, cx);
        } else if is_empty {
            cx.tell(format_args!("worker {} has printed nothing", self.worker));
        }
        Ok(Exit::Yes)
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
            cx.tell("there is no session in tmp/swarm or tmp/mux");
        } else {
            cx.out.list(list.sessions.iter().map(line), self.list.all);
        }
        Ok(Exit::Yes)
    }
}

impl Run for Clean {
    fn run(self, cx: &mut Context) -> Outcome {
        let (sessions, now) = (Sessions::of(&cx.env, &cx.repo()?), SystemTime::now());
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

fn print_log(worker: &Name, bytes: &[u8], cx: &mut Context) {
    let text = String::from_utf8_lossy(bytes);
    if cx.json {
        cx.out.json(&json!({ "worker": worker, "text": text }));
    } else if cx.out.is_terminal() {
        text.lines().for_each(|line| cx.out.line(line));
    } else {
        cx.out.raw(bytes);
    }
}
