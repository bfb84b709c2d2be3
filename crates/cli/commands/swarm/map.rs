use std::ffi::OsString;
use std::fs::File;
use std::io::IsTerminal;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use state_file::Reader;
use swarm_map::{DoubtfulWork, ExpectedOutput, Plan, Progress, Runner, Step};
use swarm_verify::Counts;

use super::launch::AttemptArgs;
use super::report::report_on;
use super::{SessionDir, verdict};
use crate::commands::jobs::{
    Bar, JobArgs, Product, StopSignals, SupervisorArgs, make_room_for, print_closing_report,
    rate_limit_note, real_command, require_landed,
};
use crate::frame::{Context, Exit, Failure, ListArgs, Outcome, Run, Wrapped, duration};

#[derive(Args, Debug)]
#[command(after_help = concat!(
    "In CMD and in the templates, {} is the input and {name} is its worker. No shell is involved.\n\
     CMD and the check get $SIDEWIRE_INPUT, $SIDEWIRE_WORKER, $SIDEWIRE_OUTPUT, $SIDEWIRE_ATTEMPT,\n\
     $SIDEWIRE_SLOT (1 to -j), and $SIDEWIRE_FEEDBACK, a file that says why the last attempt failed.\n\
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
    #[arg(long, value_name = "TEMPLATE", conflicts_with_all = ["stdout", "land"])]
    path: Option<PathBuf>,
    /// Save the stdout of the attempt that succeeds as this file
    #[arg(long, value_name = "TEMPLATE", conflicts_with = "land")]
    stdout: Option<PathBuf>,
    /// Give each command its input file on stdin
    #[arg(long)]
    stdin: bool,
    #[command(flatten)]
    attempts: AttemptArgs,
    #[command(flatten)]
    job: JobArgs,
    /// The pause before the first retry, which doubles; after a rate limit nothing starts for as long
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "1s")]
    backoff: Duration,
    /// Cancel the rest when one worker has used up its attempts
    #[arg(long)]
    fail_fast: bool,
    /// Run again the workers that another command finished, or whose input changed as they ran
    #[arg(long, conflicts_with = "keep")]
    redo: bool,
    /// Keep the work of those
    #[arg(long)]
    keep: bool,
    /// Print what would be run, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    supervisor: SupervisorArgs,
    #[command(flatten)]
    wrapped: Wrapped,
}

impl Run for Map {
    fn run(self, cx: &mut Context) -> Outcome {
        let session = self.session.clone().open();
        if self.dry_run {
            let map = self.to_map(cx)?;
            return print_plan(&map.plan(&session)?, &map.runner, cx);
        }
        self.supervisor.run(|launcher| {
            let mut map = self.to_map(cx)?;
            map.runner.launcher = Some(launcher);
            let signals = StopSignals::install()?;
            let bar = Bar::on_a_terminal(cx);
            let status = map.run(&session, &signals.cancel, |counts, progress| {
                self.supervisor.close_streams_if_orphaned();
                show(counts, &progress, bar.as_ref(), cx);
            })?;
            drop(bar);
            verdict::print(&status, self.list.all, cx);
            let report =
                print_closing_report(&map.runner, cx, |cx| Ok(report_on(&session, &status, cx)));
            match signals.exit() {
                Some(exit) => Ok(exit),
                None if !status.complete => Ok(Exit::No),
                None => {
                    require_landed(&map.runner, report, "swarm-verify expect SESSION NAME --fresh")
                }
            }
        })
    }
}

impl Map {
    fn to_map(&self, cx: &Context) -> Result<swarm_map::Map, Failure> {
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
        let source = self.inputs.as_deref().filter(|path| *path != "-").unwrap_or("stdin".as_ref());
        let inputs = self.given.iter().cloned().chain(swarm_map::parse_inputs(&list, source)?);
        let slots = make_room_for(self.jobs, cx);
        let output = self.stdout.clone().or(self.path.clone());
        let runner = Runner { slots, ..self.attempts.runner(&self.wrapped, self.backoff) };
        let product = if output.is_some() { Product::Output } else { Product::Changes };
        Ok(swarm_map::Map {
            runner: self.job.apply(runner, product, cx)?,
            inputs: inputs.collect(),
            output: output.map(|path| ExpectedOutput { path, is_stdout: self.stdout.is_some() }),
            allow_empty: self.attempts.allow_empty,
            doubtful_work: match (self.redo, self.keep) {
                (true, _) => DoubtfulWork::Redo,
                (_, true) => DoubtfulWork::Keep,
                _ => DoubtfulWork::Refuse,
            },
            feeds_stdin: self.stdin,
            fail_fast: self.fail_fast,
        })
    }
}

fn show(counts: Counts, progress: &Progress, bar: Option<&Bar>, cx: &Context) {
    if !progress.warnings.is_empty() || !progress.notices.is_empty() {
        bar.inspect(|bar| bar.clear());
        progress.notices.iter().for_each(|notice| cx.tell(notice));
        cx.warn_each(&progress.warnings);
    }
    let started = Counts { missing: 0, ..counts };
    let detail = format!("{started}{}", rate_limit_note(progress));
    bar.inspect(|bar| bar.show(counts.ended(), counts.total(), detail));
}

fn print_plan(plan: &Plan, runner: &Runner, cx: &mut Context) -> Outcome {
    cx.warn_each(&plan.warnings);
    if cx.json {
        cx.out.json(plan);
        return Ok(Exit::Yes);
    }
    for worker in &plan.workers {
        let what = match worker.step {
            Step::Skip => "it is done".to_owned(),
            Step::Await => "it is running".to_owned(),
            Step::Run | Step::Redo => real_command(runner, &worker.command)?,
        };
        let output = worker.output.as_ref().map(|path| format!(" (output {})", path.display()));
        let output = output.unwrap_or_default();
        cx.out.line(format_args!("{} {}: {what}{output}", worker.step, worker.name));
    }
    Ok(Exit::Yes)
}
