//! Sentinels, throttles, caches and locks. They are silent, and answer by exit status.

mod cache;
mod lock;
mod markers;
mod mutex;

use std::os::fd::BorrowedFd;

use child_run::{Finished, Interrupts};
use clap::Args;
use state_file::git_root;
use tmp_state::{Swept, Tmp};

pub(super) use self::cache::Cache;
pub(super) use self::lock::Lock;
pub(super) use self::markers::{Sentinel, Sweep, Throttle};
pub(super) use self::mutex::Mutex;
use crate::frame::{Context, Exit, Failure, Outcome, SessionArgs, Wrapped};

#[derive(Args, Debug)]
struct NameArgs {
    /// A name under /tmp, or a path that starts with / or ./ ({session} and {project} are replaced)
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
    fn resolve(&self, cx: &Context) -> Result<Named, Failure> {
        let session = self.session.resolve(cx)?;
        let name = session.expand(&self.name)?;
        Ok(Named { tmp: tmp_for(&[&name], cx)?, name, hook_input: session.hook_input })
    }
}

/// Looks for the project only if one of `names` needs it.
fn tmp_for(names: &[impl AsRef<str>], cx: &Context) -> Result<Tmp, Failure> {
    let tmp = Tmp::from_env(&cx.env);
    if !names.iter().any(|name| name.as_ref().contains("{project}")) {
        return Ok(tmp);
    }
    let dir = cx.working_dir()?;
    Ok(tmp.with_project(git_root(&dir).unwrap_or(&dir)))
}

/// The shared directory, and `globs` with the session filled in.
fn resolve_globs(
    globs: &[String],
    session: &SessionArgs,
    cx: &Context,
) -> Result<(Tmp, Vec<String>), Failure> {
    let session = session.resolve(cx)?;
    let globs: Vec<_> = globs.iter().map(|glob| session.expand(glob)).collect::<Result<_, _>>()?;
    Ok((tmp_for(&globs, cx)?, globs))
}

/// Runs `command`, which inherits `lock` and so keeps it if we are killed.
fn run_holding(lock: BorrowedFd<'_>, command: &Wrapped, input: Option<Vec<u8>>) -> Outcome {
    let finished = finish(child_run::Run::new(command.command()).inherit(lock), input)?;
    Ok(Exit::Status(finished.ending.exit_code()))
}

/// Hands on the signals that we get, and what `--hook` took from stdin.
fn finish(run: child_run::Run<'_>, hook_input: Option<Vec<u8>>) -> Result<Finished, Failure> {
    let mut interrupts = Interrupts::catch()?;
    let run = match hook_input {
        Some(input) => run.input(input),
        None => run,
    };
    Ok(run.forward(&mut interrupts).finish()?)
}

fn report_removal(swept: &Swept, cx: &mut Context) -> Exit {
    if cx.json {
        let paths: Vec<_> = swept.removed.iter().map(|path| path.to_string_lossy()).collect();
        cx.out.json(&paths);
    }
    swept.problems.iter().for_each(|problem| cx.tell(problem));
    if swept.problems.is_empty() { Exit::Yes } else { Exit::Failed }
}
