use chrono::Local;
use clap::{Args, Subcommand};
use serde_json::json;
use state_file::Reader;

use super::{open, open_with_input};
use crate::frame::{Context, Exit, FailOpen, Outcome, Run, SessionArgs};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "echo 'Next: run the migration.' | sidewire handoff write",
    "sidewire handoff show",
))]
pub(crate) struct Handoff {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Store the notes on stdin as the latest handoff, and keep the newest ten
    Write(Write),
    /// Print the latest handoff; exit 1 if there is none
    #[command(after_help = example!("sidewire handoff show || echo 'a fresh start'"))]
    Show,
}

#[derive(Args, Debug)]
#[command(after_help = example!("echo 'Next: run the migration.' | sidewire handoff write"))]
#[command(mut_arg("hook", super::hidden))]
struct Write {
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    fail_open: FailOpen,
}

impl Run for Handoff {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Write(command) => command.run(cx),
            Command::Show => show(cx),
        }
    }
}

impl Run for Write {
    fn run(self, cx: &mut Context) -> Outcome {
        let workflow = open_with_input("the notes", &self.session, cx)?;
        let notes = cx.stdin(Reader::record(), "the notes")?;
        let path = workflow.write_handoff(&notes, Local::now().naive_local())?;
        if cx.json {
            cx.out.json(&json!({"path": path.to_string_lossy()}));
        }
        Ok(Exit::Yes)
    }
}

fn show(cx: &mut Context) -> Outcome {
    match open(cx)?.latest_handoff()? {
        Some(handoff) if cx.json => cx.out.json(&handoff),
        Some(handoff) => cx.out.file(handoff.text.as_bytes()),
        None => return Ok(Exit::No),
    }
    Ok(Exit::Yes)
}
