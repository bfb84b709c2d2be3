use std::os::fd::AsFd;

use clap::{Args, Subcommand, ValueEnum};

use super::{run_holding, tmp_for};
use crate::frame::{Context, Outcome, Run, SessionArgs, TimeoutArgs, Wrapped, hide_json};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire lock run build.lock -- echo 'one at a time'"))]
pub(crate) struct Lock {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Run CMD while holding a kernel lock on FILE, and exit as it does
    Run(Hold),
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire lock run build.lock --timeout 30s -- echo 'one at a time'"))]
#[command(mut_args(hide_json))]
struct Hold {
    /// The file to lock, which is made if need be ({session}, {project} and {repo} are replaced)
    file: String,
    /// Admit other holders that give --shared
    #[arg(long)]
    shared: bool,
    /// The family of lock. On Linux the two do not exclude each other
    #[arg(long, default_value = "flock")]
    kind: Kind,
    #[command(flatten)]
    timeout: TimeoutArgs,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    wrapped: Wrapped,
}

#[derive(ValueEnum, Clone, Copy, Debug)]
enum Kind {
    Flock,
    Fcntl,
}

impl Run for Lock {
    fn run(self, cx: &mut Context) -> Outcome {
        let Command::Run(hold) = self.command;
        let session = hold.session.resolve(cx)?;
        let tmp = tmp_for(std::slice::from_ref(&hold.file), &session, cx)?;
        let file = tmp.fill(&hold.file)?;
        let is_exposed = tmp.is_exposed(file.as_ref());
        let lock = match hold.kind {
            Kind::Flock => locks::Lock::flock(&file),
            Kind::Fcntl => locks::Lock::fcntl(&file),
        };
        let lock = if hold.shared { lock.shared() } else { lock };
        let lock = if is_exposed { lock.in_shared_dir() } else { lock };
        let guard = lock.acquire(&hold.timeout.until())?;
        run_holding(
            guard.as_fd(),
            || guard.is_still_held(),
            file.as_ref(),
            &hold.wrapped,
            session.hook_input,
            cx,
        )
    }
}
