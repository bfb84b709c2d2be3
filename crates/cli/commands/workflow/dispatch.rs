use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::SystemTime;

use child_run::Interrupts;
use clap::{Args, Subcommand};
use workflow_state::{Error, Summary, Tracker};

use super::open_with_input;
use crate::frame::{Context, Exit, Failure, Outcome, Run, SessionArgs, hide_json};

#[derive(Args, Debug)]
#[command(after_help = example!(
    r#"echo '{"type":"turn.started"}' | sidewire dispatch track --name vet"#,
))]
pub(crate) struct Dispatch {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Pass the events of `codex exec --json` through, and keep a count for the status line
    Track(Track),
}

#[derive(Args, Debug)]
#[command(after_help = example!(
    r#"echo '{"type":"turn.started"}' | sidewire dispatch track --name vet --summary vet.txt"#,
))]
#[command(mut_arg("hook", super::hidden))]
#[command(mut_args(hide_json))]
struct Track {
    /// What the status line calls it
    #[arg(long)]
    name: String,
    /// Where the agent works [default: the working directory]
    #[arg(long, value_name = "DIR")]
    workdir: Option<PathBuf>,
    /// Write the totals to this file at the end
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    #[command(flatten)]
    session: SessionArgs,
}

impl Run for Dispatch {
    fn run(self, cx: &mut Context) -> Outcome {
        let Command::Track(track) = self.command;
        let workflow = open_with_input("the events", &track.session, cx)?;
        track.summary.as_deref().map(Summary::check_replaceable).transpose()?;
        // Before the files exist, so that no SIGINT or SIGTERM can leave them behind.
        let interrupts = Interrupts::catch()?;
        let tracker = workflow.track(&track.name, track.workdir.as_deref(), SystemTime::now)?;
        let tracker = Arc::new(tracker);

        let outcome = relay_until_stopped(Arc::clone(&tracker), interrupts);
        let (summary, problem) = tracker.finish();
        cx.warn_each(problem);
        if let Some(path) = track.summary {
            summary.save(&path)?;
        }
        outcome
    }
}

/// SIGINT or SIGTERM must end this even while a read or a write blocks, so each has a thread.
fn relay_until_stopped(tracker: Arc<Tracker>, mut interrupts: Interrupts) -> Outcome {
    // Not `Stdout`, whose lock a blocked write would keep from the rest of the program.
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned().map_err(Error::Relay)?);
    let (relayed, ended) = mpsc::channel();
    let interrupted = relayed.clone();
    thread::spawn(move || relayed.send(tracker.relay(io::stdin(), stdout).map(|()| Exit::Yes)));
    thread::spawn(move || {
        // It goes on catching, so that a second one does not cut the tidying short.
        loop {
            let _ = interrupted.send(Ok(Exit::Status(interrupts.wait().exit_code())));
        }
    });
    match ended.recv().map_err(Failure::new)? {
        Err(Error::Relay(cause)) if cause.kind() == ErrorKind::BrokenPipe => Ok(Exit::Yes),
        ending => Ok(ending?),
    }
}
