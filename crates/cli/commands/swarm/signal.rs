use std::path::PathBuf;
use std::time::SystemTime;

use clap::{Args, ValueEnum};
use serde_json::{Map, Value, json};

use crate::frame::{Context, Exit, Failure, Outcome, Run};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "echo findings > w1.md",
    "swarm-signal tmp/swarm/s1/.signals/w1.done --path w1.md --status success",
))]
pub(crate) struct Signal {
    /// SESSION/.signals/NAME.done; the ending follows the status
    signal_path: PathBuf,
    /// What the worker made; a failure needs none
    #[arg(long, value_name = "OUTPUT")]
    path: Option<String>,
    /// How it went
    #[arg(long, ignore_case = true)]
    status: Status,
    /// The size of the output [default: measured]
    #[arg(long, value_name = "BYTES")]
    size: Option<u64>,
    /// What went wrong
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    error: Option<String>,
    /// The trace that this is part of [default: the content of SESSION/.trace]
    #[arg(long, value_name = "ID")]
    trace_id: Option<String>,
    /// The version of the output
    #[arg(long = "version", value_name = "N")]
    output_version: Option<String>,
    /// The version before
    #[arg(long, value_name = "PATH")]
    previous: Option<String>,
    /// An extra field; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    meta: Vec<String>,
    /// Extra fields, as a JSON object
    #[arg(long, value_name = "JSON", value_parser = object)]
    metadata: Option<Map<String, Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Status {
    Success,
    #[value(aliases = ["error", "failed", "failure"])]
    Fail,
}

impl Signal {
    pub(crate) const ABOUT: &str = "Say that a worker has succeeded or failed";
}

impl Run for Signal {
    fn run(self, cx: &mut Context) -> Outcome {
        let given = |value: Option<String>| value.filter(|value| !value.is_empty());
        let mut signal = swarm_verify::Signal::default();
        signal.failed = self.status == Status::Fail;
        signal.output = given(self.path);
        signal.size = self.size;
        signal.error = given(self.error);
        signal.trace_id = given(self.trace_id);
        signal.version = given(self.output_version);
        signal.previous = given(self.previous);
        if !signal.failed && signal.output.is_none() {
            return Err(Failure::new("a success needs --path OUTPUT"));
        }
        for (key, value) in self.metadata.unwrap_or_default() {
            signal.set_extra(&key, value.as_str().map_or_else(|| value.to_string(), Into::into))?;
        }
        for pair in &self.meta {
            let malformed = || Failure::new(format!("--meta \"{pair}\" is not KEY=VALUE"));
            let (key, value) = pair.split_once('=').ok_or_else(malformed)?;
            signal.set_extra(key, value)?;
        }

        let written = signal.write(&self.signal_path, SystemTime::now())?;
        cx.warn_each(&written.warnings);
        let path = written.path.to_string_lossy();
        cx.show(&json!({"path": path}), format_args!("Signal created: {path}"));
        Ok(Exit::Yes)
    }
}

fn object(json: &str) -> Result<Map<String, Value>, state_file::JsonError> {
    state_file::parse_json(json)
}
