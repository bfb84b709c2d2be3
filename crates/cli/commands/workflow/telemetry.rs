use std::time::SystemTime;

use clap::Args;
use workflow_state::{Field, Workflow};

use crate::commands::guards::answer;
use crate::frame::{AlwaysOpen, Context, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire telemetry tests_run suite=unit failed:=0"))]
pub(crate) struct Telemetry {
    /// What happened
    event: String,
    /// NAME=TEXT or NAME:=JSON
    #[arg(value_name = "FIELD")]
    fields: Vec<Field>,
    #[command(flatten)]
    always_open: AlwaysOpen,
}

impl Run for Telemetry {
    fn run(self, cx: &mut Context) -> Outcome {
        // The log is in the home directory, so a working directory that has gone is no obstacle.
        let workflow = Workflow::from_env(&cx.env, cx.working_dir().unwrap_or_default());
        workflow.log(&self.event, self.fields.into_iter().collect(), SystemTime::now())?;
        Ok(answer("logged", true, cx))
    }
}
