use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::IsTerminal;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use state_file::Reader;
use swarm_verify::{Plan, Progress, Step};

use super::launch::AttemptArgs;
use super::{SessionDir, supervisor, verdict};
use crate::commands::jobs::{Bar, StopSignals, make_room_for};
use crate::frame::{Context, Exit, Failure, ListArgs, Outcome, Run, Wrapped, duration, roughly};

#[derive(Args, Debug)]
#[command(after_help = concat!(
    "In CMD and in the templates, {} is the input and {name} is its worker. No shell is involved.\n\
     CMD gets $SIDEWIRE_WORKER, $SIDEWIRE_ATTEMPT and $SIDEWIRE_OUTPUT.\n\
     To resume, run the same command again.\n\n",
    example!(
        "swarm-verify map tmp/swarm/s1 api auth db -j 2 --stdout 'out/{name}.md' --retries 2 -- echo reviewed {}",
    ),
))]
pub(super) struct Map {
    #[command(flatten)]
    session: SessionDir,
    /// A file, or any other text; each gets a worker named after it
    #[arg(value_name = "INPUT", required_unless_present = "inputs")]
    given: Vec<OsString>,
    /// A list of more inputs, one a line or separated by NUL; - is stdin
    #[arg(long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// How many workers run at a time
    #[arg(short, long, value_name = "N", default_value = "4")]
    jobs: NonZero<usize>,
    /// The file or directory that each command is to write
    #[arg(long, value_name = "TEMPLATE", conflicts_with = "stdout")]
    path: Option<PathBuf>,
    /// Save the stdout of the attempt that succeeds as this file
    #[arg(long, value_name = "TEMPLATE")]
    stdout: Option<PathBuf>,
    /// Give each command its input file on stdin
    #[arg(long)]
    stdin: bool,
    #[command(flatten)]
    attempts: AttemptArgs,
    /// The pause before the first retry, which doubles; after a rate limit nothing starts for as long
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "1s")]
    backoff: Duration,
    /// Cancel the rest when one worker has used up its attempts
    #[arg(long)]
    fail_fast: bool,
    /// Print what would be run, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    list: ListArgs,
    #[arg(long, value_name = "PID", hide = true)]
    supervise_for: Option<u32>,
    #[command(flatten)]
    wrapped: Wrapped,
}

impl Run for Map {
    fn run(self, cx: &mut Context) -> Outcome {
        if self.dry_run {
            let map = self.describe(cx)?;
            print_plan(&self.session.open().plan(&map)?, &map, cx);
            return Ok(Exit::Yes);
        }
        let Some(pid) = self.supervise_for else { return supervisor::start_and_wait() };
        supervisor::allow_writing_to_the_terminal();
        let launcher = supervisor::Launcher::find(pid)?;
        let map = self.describe(cx)?.on_behalf_of(launcher.process.clone());
        let (signals, bar) = (StopSignals::install()?, Bar::on_a_terminal(cx));
        let status = self.session.open().map(&map, &signals.cancel, |progress| {
            launcher.close_streams_if_gone();
            show(progress, bar.as_ref(), cx);
        })?;
        drop(bar);
        verdict::print(&status, self.list.all, cx);
        Ok(signals.exit().unwrap_or(Exit::yes_if(status.complete)))
    }
}

impl Map {
    fn describe(&self, cx: &Context) -> Result<swarm_verify::Map, Failure> {
        let list = match &self.inputs {
            None => Vec::new(),
            Some(path) if path.as_os_str() == "-" => cx.stdin(Reader::bulk(), "the inputs")?,
            Some(path) => {
                let file = File::open(path).map_err(|e| state_file::Error::io("read", path, e))?;
                // The supervisor is in the background, where reading a terminal would stop it.
                if file.is_terminal() {
                    let path = path.display();
                    return Err(Failure::new(format!(
                        "expected the inputs in {path}, which is a terminal"
                    )));
                }
                Reader::bulk().stream(file, path)?
            }
        };
        let inputs = self.given.iter().cloned().chain(swarm_verify::parse_inputs(&list)?);
        let command = self.wrapped.command();
        let words = [command.get_program()].into_iter().chain(command.get_args());
        let map = swarm_verify::Map::new(words, inputs)
            .at_once(make_room_for(self.jobs, cx))
            .feed_stdin(self.stdin)
            .fail_fast(self.fail_fast)
            .policy(self.attempts.policy(self.backoff));
        Ok(match (&self.path, &self.stdout) {
            (Some(template), _) => map.path(template),
            (_, Some(template)) => map.stdout(template),
            (None, None) => map,
        })
    }
}

fn show(progress: &Progress, bar: Option<&Bar>, cx: &Context) {
    let Progress { counts, held_for, warnings, .. } = progress;
    if !warnings.is_empty() {
        bar.inspect(|bar| bar.clear());
        cx.warn_each(warnings);
    }
    let Some(bar) = bar else { return };
    let mut started = *counts;
    started.missing = 0;
    let held = match *held_for {
        Duration::ZERO => String::new(),
        left => format!("; rate limited for {}", roughly(left + Duration::from_secs(1))),
    };
    bar.show(counts.done + counts.bad(), counts.total(), format_args!("{started}{held}"));
}

fn print_plan(plan: &Plan, map: &swarm_verify::Map, cx: &mut Context) {
    cx.warn_each(&plan.warnings);
    if cx.json {
        return cx.out.json(plan);
    }
    for worker in &plan.workers {
        let what = match worker.step {
            Step::Skip => "it is done".to_owned(),
            Step::Await => "it is running".to_owned(),
            _ => worker.command(map).iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" "),
        };
        let output = worker.output.as_ref().map(|path| format!(" (output {})", path.display()));
        cx.out.line(format_args!(
            "{} {}: {what}{}",
            worker.step,
            worker.name,
            output.unwrap_or_default()
        ));
    }
}

/// A word as one would type it in a shell, so that it shows where each argument ends.
fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    let is_plain = |c: char| c.is_alphanumeric() || "_-./=:,@%+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}
