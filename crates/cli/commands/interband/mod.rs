mod browse;
mod prune;
mod read;
mod shell;
mod write;

use clap::{Args, Subcommand};
use interband::{Channel, Key, Store};
use serde_json::value::RawValue;

use crate::frame::{Context, Failure, Outcome, Run, Session};
pub(crate) use write::Write;

#[derive(Args, Debug)]
#[command(after_help = example!(
    "sidewire interband write build progress job-7 step=link percent:=90",
    "sidewire interband show build progress job-7 --field step",
))]
pub(crate) struct Interband {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    #[command(about = Write::ABOUT)]
    Write(Write),
    /// Print a message's payload; exit 1 if it is absent or too old
    Show(read::Read),
    /// Print each message of a channel as it changes
    Watch(read::Watch),
    /// Print where the store, a channel or a message is
    Path(browse::Path),
    /// List the stored messages
    List(browse::List),
    /// Remove expired messages
    Prune(prune::Prune),
    /// Print how long, and how many, of a channel's messages are kept
    Retention(prune::Retention),
    /// Print a bash library that moves existing hooks to sidewire
    Shell(shell::Shell),
}

impl Run for Interband {
    fn run(self, cx: &mut Context) -> Outcome {
        match self.command {
            Command::Write(command) => command.run(cx),
            Command::Show(command) => command.run(cx),
            Command::Watch(command) => command.run(cx),
            Command::Path(command) => command.run(cx),
            Command::List(command) => command.run(cx),
            Command::Prune(command) => command.run(cx),
            Command::Retention(command) => command.run(cx),
            Command::Shell(command) => command.run(cx),
        }
    }
}

#[derive(Args, Debug)]
struct ChannelArgs {
    /// The tool that the channel belongs to
    namespace: String,
    /// The channel
    channel: String,
}

impl ChannelArgs {
    fn open(&self, cx: &Context) -> Result<Channel, Failure> {
        Ok(Store::from_env(&cx.env)?.channel(&self.namespace, &self.channel)?)
    }
}

// Some of the store's channels.
#[derive(Args, Debug)]
struct Scope {
    /// Only this tool's channels
    namespace: Option<String>,
    /// Only this channel
    channel: Option<String>,
}

impl Scope {
    fn channels(&self, cx: &Context) -> Result<Vec<Channel>, Failure> {
        let store = Store::from_env(&cx.env)?;
        let Some(namespace) = &self.namespace else {
            return Ok(store.channels()?);
        };
        if let Some(channel) = &self.channel {
            return Ok(vec![store.channel(namespace, channel)?]);
        }
        state_file::Name::parse(namespace)?;
        Ok(store.channels()?.into_iter().filter(|found| found.namespace() == namespace).collect())
    }
}

/// The key with its placeholders replaced, as they are in the name of a guard.
fn key(raw: &str, session: &Session, cx: &Context) -> Result<Key, Failure> {
    let tmp = super::guards::tmp_for(&[raw.to_owned()], session, cx)?;
    Ok(Key::parse(&tmp.fill(raw)?)?)
}

/// JSON text as a value that is printed digit for digit.
fn verbatim(json: impl ToString) -> Box<RawValue> {
    RawValue::from_string(json.to_string()).unwrap_or_default()
}
