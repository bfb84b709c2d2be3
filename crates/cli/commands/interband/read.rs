use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use clap::Args;
use interband::{Error, Message, Store};

use super::ChannelArgs;
use crate::frame::{Context, Exit, Outcome, Run, SessionArgs, duration};

#[derive(Args, Debug)]
#[command(after_help = example!(
    "interband-write interphase bead s1 id=iv-1 phase=executing",
    "sidewire interband show interphase bead s1 --field phase --max-age 5m",
))]
pub(super) struct Read {
    /// The tool that the channel belongs to
    #[arg(required_unless_present = "file")]
    namespace: Option<String>,
    /// The channel
    #[arg(required_unless_present = "file")]
    channel: Option<String>,
    /// What the message is about; {session} is the session id
    #[arg(required_unless_present = "file")]
    key: Option<String>,
    /// Read this file, in place of NAMESPACE CHANNEL KEY
    #[arg(long, value_name = "PATH", conflicts_with = "namespace")]
    file: Option<PathBuf>,
    /// Print the whole envelope
    #[arg(long, conflicts_with = "field")]
    envelope: bool,
    /// Print one field of the payload, a string without its quotes; exit 1 if it is absent
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// Take an older message as absent
    #[arg(long, value_name = "DUR", value_parser = duration)]
    max_age: Option<Duration>,
    #[command(flatten)]
    session: SessionArgs,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire interband watch interphase bead --current"))]
pub(super) struct Watch {
    #[command(flatten)]
    channel: ChannelArgs,
    /// Only this message; {session} is the session id
    key: Option<String>,
    /// Start with the messages that are there already
    #[arg(long)]
    current: bool,
    #[command(flatten)]
    session: SessionArgs,
}

impl Run for Read {
    fn run(self, cx: &mut Context) -> Outcome {
        let session = self.session.resolve(cx)?;
        let path = match (self.namespace, self.channel, self.key) {
            (Some(namespace), Some(channel), Some(key)) => {
                let channel = Store::from_env(&cx.env)?.channel(&namespace, &channel)?;
                channel.path(&super::key(&key, &session, cx)?)
            }
            _ => self.file.unwrap_or_default(),
        };
        let is_fresh = |m: &Message| self.max_age.is_none_or(|max| m.age(SystemTime::now()) <= max);
        let Some(Message { envelope, .. }) = Message::load(&path)?.filter(is_fresh) else {
            return Ok(Exit::No);
        };
        let payload = envelope.payload();
        let text = match &self.field {
            Some(name) => {
                let unquoted = payload.text(name).filter(|_| !cx.json);
                unquoted.or_else(|| payload.json(name).map(str::to_owned))
            }
            None if self.envelope => Some(envelope.to_string()),
            None => Some(payload.to_string()),
        };
        let Some(text) = text else { return Ok(Exit::No) };
        cx.out.text(&text);
        Ok(Exit::Yes)
    }
}

impl Run for Watch {
    fn run(self, cx: &mut Context) -> Outcome {
        let session = self.session.resolve(cx)?;
        let only = self.key.map(|key| super::key(&key, &session, cx)).transpose()?;
        let mut watch = self.channel.open(cx)?.watch(only);
        let current = watch.changed()?;
        if self.current {
            print(current, cx);
        }
        loop {
            print(watch.wait(&until::Until::at(cx.out.keep_following()?))?, cx);
        }
    }
}

fn print(messages: Vec<Result<Message, Error>>, cx: &mut Context) {
    for read in messages {
        match read {
            Ok(message) => cx.out.text(&message.envelope.to_string()),
            Err(invalid) => cx.warn(invalid),
        }
    }
}
