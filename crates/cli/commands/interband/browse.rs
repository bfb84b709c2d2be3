use std::time::SystemTime;

use clap::Args;
use interband::Store;
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::{Scope, verbatim};
use crate::frame::{Context, Exit, ListArgs, Outcome, Run, SessionArgs, roughly};

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire interband path interphase bead s1"))]
pub(super) struct Path {
    /// The tool that the channel belongs to
    #[arg(requires = "channel")]
    namespace: Option<String>,
    /// The channel
    channel: Option<String>,
    /// What the message is about; {session} is the session id
    key: Option<String>,
    #[command(flatten)]
    session: SessionArgs,
}

#[derive(Args, Debug)]
#[command(after_help = example!("sidewire interband list interphase"))]
pub(super) struct List {
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    list: ListArgs,
}

#[derive(Serialize)]
struct Listed<'a> {
    namespace: &'a str,
    channel: &'a str,
    key: String,
    age_secs: u64,
    envelope: Box<RawValue>,
    #[serde(skip)]
    line: String,
}

impl Run for Path {
    fn run(self, cx: &mut Context) -> Outcome {
        let store = Store::from_env(&cx.env)?;
        let channel = self.namespace.zip(self.channel).map(|(ns, name)| store.channel(&ns, &name));
        let path = match (channel.transpose()?, self.key) {
            (Some(channel), Some(key)) => {
                channel.path(&super::key(&key, &self.session.resolve(cx)?, cx)?)
            }
            (Some(channel), None) => channel.dir().to_owned(),
            (None, _) => store.root().to_owned(),
        };
        cx.show(&json!({"path": path.to_string_lossy()}), path.display());
        Ok(Exit::Yes)
    }
}

impl Run for List {
    fn run(self, cx: &mut Context) -> Outcome {
        let now = SystemTime::now();
        let channels = self.scope.channels(cx)?;
        let mut listed = Vec::new();
        let mut invalid = Vec::new();
        for found in &channels {
            let namespace = found.namespace();
            let channel = found.name();
            for key in found.keys()? {
                let message = match found.read(&key) {
                    Ok(Some(message)) => message,
                    Ok(None) => continue,
                    Err(error) => {
                        invalid.push(error);
                        continue;
                    }
                };
                let age = message.age(now);
                let kind = message.envelope.kind();
                listed.push(Listed {
                    line: format!("{namespace} {channel} {key}  {kind}, {} old", roughly(age)),
                    namespace,
                    channel,
                    key: key.to_string(),
                    age_secs: age.as_secs(),
                    envelope: verbatim(&message.envelope),
                });
            }
        }
        cx.warn_each(invalid);
        if cx.json {
            cx.out.json(&listed);
        } else {
            cx.out.list(listed.iter().map(|message| &message.line), self.list.all);
        }
        Ok(Exit::Yes)
    }
}
