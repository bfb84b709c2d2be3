use std::time::Duration;

use clap::{Args, Subcommand};
use tmp_state::Lookup;

use super::{NameArgs, Named, report_removal, start};
use crate::frame::{Context, Exit, Outcome, Run, TimeoutArgs, Wrapped, duration, hide_json};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire cache get 'files-{project}.cache' --ttl 60s -- ls"))]
pub(crate) struct Cache {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Print the kept output; if it is old, one caller runs CMD while the others wait
    Get(Get),
    /// Remove your caches that match a name, which may hold wildcards
    #[command(after_help = example!("sidewire cache clear 'files-*.cache'"))]
    Clear(NameArgs),
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire cache get 'files-{project}.cache' --ttl 60s -- ls"))]
#[command(mut_args(hide_json))]
struct Get {
    #[command(flatten)]
    name: NameArgs,
    /// How long the output stays fresh
    #[arg(long, value_name = "DUR", value_parser = duration)]
    ttl: Duration,
    #[command(flatten)]
    timeout: TimeoutArgs,
    #[command(flatten)]
    wrapped: Wrapped,
}

impl Run for Cache {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Get(command) => command.run(cx),
            Command::Clear(glob) => {
                let Named { tmp, name, .. } = glob.resolve(cx)?;
                Ok(report_removal(&tmp.clear_caches(&name)?, cx))
            }
        }
    }
}

impl Run for Get {
    fn run(self, cx: &mut Context) -> Outcome {
        let Named { tmp, name, hook_input } = self.name.resolve(cx)?;

        let (output, exit) = match tmp.cache(&name, self.ttl)?.get(&self.timeout.until())? {
            Lookup::Hit(output) => (output, Exit::Yes),
            Lookup::Miss(vacancy) => {
                let run = child_run::Run::new(self.wrapped.command());
                let run = run.capture_stdout(tmp_state::Cache::MAX_BYTES).wait_for_stdout();
                let ran = start(run, hook_input, &mut child_run::Interrupts::catch()?)?.finish()?;
                // A command that was told to stop may exit 0 with half its output.
                if ran.ending.is_success() && ran.interrupt.is_none() {
                    cx.warn_each(vacancy.fill(&ran.stdout).err());
                }
                (ran.stdout, Exit::Status(ran.ending.exit_code()))
            }
        };
        cx.out.file(&output);
        Ok(exit)
    }
}
