//! Sentinels, throttles, caches and locks. They answer by exit status, and print only under
//! `--json`.

mod cache;
mod lock;
mod markers;
mod mutex;

use std::os::fd::BorrowedFd;
use std::path::Path;

use child_run::{Interrupts, Run, Running};
use clap::Args;
use state_file::file_safe;
use tmp_state::{Swept, Tmp};

pub(super) use self::cache::Cache;
pub(super) use self::lock::Lock;
pub(super) use self::markers::{Sentinel, Sweep, Throttle};
pub(super) use self::mutex::Mutex;
use crate::frame::{Context, Exit, Failure, Outcome, Session, SessionArgs, Wrapped};

#[derive(Args, Debug)]
struct NameArgs {
    /// A name under /tmp, or a path that starts with / or ./ ({session}, {project} and {repo} are
    /// replaced)
    name: String,
    #[command(flatten)]
    session: SessionArgs,
}

/// A guard's name, with all that is needed to find it.
struct Named {
    tmp: Tmp,
    name: String,
    hook_input: Option<Vec<u8>>,
}

impl NameArgs {
    fn resolve(self, cx: &Context) -> Result<Named, Failure> {
        let session = self.session.resolve(cx)?;
        let tmp = tmp_for(std::slice::from_ref(&self.name), &session, cx)?;
        Ok(Named { tmp, name: self.name, hook_input: session.hook_input })
    }
}

/// The shared directory, with a value for each placeholder in `names`.
pub(super) fn tmp_for(names: &[String], session: &Session, cx: &Context) -> Result<Tmp, Failure> {
    let needs = |placeholder| names.iter().any(|name| name.contains(placeholder));
    let mut tmp = Tmp::from_env(&cx.env);
    if needs("{session}") {
        tmp = tmp.with_session(file_safe(session.required()?).parse()?);
    }
    if needs("{project}") || needs("{repo}") {
        let repo = cx.repo()?;
        tmp = tmp.with_project(repo.worktree()).with_repo(repo.root());
    }
    Ok(tmp)
}

/// The exit status for `yes`. Under `--json` it is printed too, as the value of `key`.
pub(super) fn answer(key: &str, yes: bool, cx: &mut Context) -> Exit {
    if cx.json {
        cx.out.json(&serde_json::json!({key: yes}));
    }
    Exit::yes_if(yes)
}

/// Runs `command`, which inherits `lock` and so keeps it if we are killed. The lock is on `path`.
fn run_holding(
    lock: BorrowedFd<'_>,
    is_still_held: impl Fn() -> bool,
    path: &Path,
    command: &Wrapped,
    input: Option<Vec<u8>>,
    cx: &mut Context,
) -> Outcome {
    let mut interrupts = Interrupts::catch()?;
    let running = start(Run::new(command.command()).inherit(lock), input, &mut interrupts)?;
    let (finished, was_cut_off) = job_runner::finish_under_lock(running, path, is_still_held)?;
    if was_cut_off {
        cx.tell(format_args!("the lock on {} was lost, so the command was killed", path.display()));
    }
    Ok(Exit::Status(finished.ending.exit_code()))
}

/// Starts `run`, and hands it our SIGINT and SIGTERM, and what `--hook` took from stdin.
fn start<'a>(
    run: Run<'a>,
    hook_input: Option<Vec<u8>>,
    interrupts: &'a mut Interrupts,
) -> Result<Running<'a>, Failure> {
    let run = match hook_input {
        Some(input) => run.input(input),
        None => run,
    };
    Ok(run.forward(interrupts).start()?)
}

fn report_removal(swept: &Swept, cx: &mut Context) -> Exit {
    if cx.json {
        let paths: Vec<_> = swept.removed.iter().map(|path| path.to_string_lossy()).collect();
        cx.out.json(&paths);
    }
    swept.problems.iter().for_each(|problem| cx.tell(problem));
    if swept.problems.is_empty() { Exit::Yes } else { Exit::Failed }
}
