use std::path::PathBuf;
use std::time::SystemTime;

use clap::Args;
use interband::{Channel, Payload, Store};
use state_file::Reader;

use crate::frame::{Context, Exit, FailOpen, Failure, Outcome, Run, SessionArgs};

#[derive(Args, Debug)]
#[command(
    override_usage = "interband-write [OPTIONS] <NAMESPACE> <CHANNEL> <KEY> [FIELD]...\n       \
        interband-write [OPTIONS] --file <PATH> --namespace <NAMESPACE> --type <TYPE> [FIELD]...",
    after_help = example!("interband-write interphase bead s1 id=iv-1 phase=executing"),
)]
pub(crate) struct Write {
    /// NAMESPACE CHANNEL KEY, then the payload's fields as NAME=TEXT or NAME:=JSON. {session} in
    /// KEY is the session id. With no fields and no --payload, stdin has the payload
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    /// The payload, as a JSON object
    #[arg(long, value_name = "JSON")]
    payload: Option<String>,
    /// The message's type [default: the channel's]
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<String>,
    /// Prune the channel afterwards, if that is due
    #[arg(long, conflicts_with = "file")]
    prune: bool,
    /// Check the message, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Write this file, in place of NAMESPACE CHANNEL KEY
    #[arg(long, value_name = "PATH", requires_all = ["namespace", "kind"])]
    file: Option<PathBuf>,
    /// The namespace of the message in --file
    #[arg(long, requires = "file")]
    namespace: Option<String>,
    #[command(flatten)]
    session: SessionArgs,
    #[command(flatten)]
    fail_open: FailOpen,
}

/// Where a message goes, and the words that are left for its payload.
struct Target<'a> {
    path: PathBuf,
    namespace: &'a str,
    kind: String,
    channel: Option<Channel>,
    fields: &'a [String],
}

impl Run for Write {
    fn run(self, cx: &mut Context) -> Outcome {
        let now = SystemTime::now();
        let store = Store::from_env(&cx.env)?;
        let session = self.session.resolve(cx)?;
        let target = match (&self.file, &self.namespace, self.words.as_slice()) {
            (Some(path), Some(namespace), fields) => {
                store.check_replaceable(path)?;
                let kind = self.kind.clone().unwrap_or_default();
                Target { path: path.clone(), namespace, kind, channel: None, fields }
            }
            (_, _, [namespace, channel, key, fields @ ..]) => {
                let channel = store.channel(namespace, channel)?;
                let path = channel.path(&super::key(key, &session, cx)?);
                let kind = self.kind.as_deref().unwrap_or(channel.kind()).to_owned();
                Target { path, namespace, kind, channel: Some(channel), fields }
            }
            _ => return Err(Failure::new("expected NAMESPACE CHANNEL KEY; see --help")),
        };
        let payload = self.payload(&target, now, cx)?;
        let session_id = session.id.unwrap_or_default();
        let envelope = store.envelope(target.namespace, &target.kind, &session_id, payload, now)?;
        if !self.dry_run {
            envelope.save(&target.path)?;
            let to_prune = target.channel.filter(|_| self.prune);
            cx.warn_each(to_prune.and_then(|channel| channel.prune_if_due(now).err()));
        }
        if cx.json {
            cx.out.text(&envelope.to_string());
        }
        Ok(Exit::Yes)
    }
}

impl Write {
    pub(crate) const ABOUT: &str = "Store a message under a key, in place of the last one";

    fn payload(&self, target: &Target, now: SystemTime, cx: &Context) -> Result<Payload, Failure> {
        let parse = |json: &str, source| {
            Payload::parse(json).map_err(|e| Failure::new(format!("cannot read {source}: {e}")))
        };
        match (&self.payload, target.fields) {
            (Some(json), []) => parse(json, "--payload"),
            (Some(_), _) => Err(Failure::new("give the payload as fields or --payload, not both")),
            (None, []) if self.session.hook => {
                Err(Failure::new("--hook takes stdin: give the payload as fields or --payload"))
            }
            (None, []) => parse(&cx.stdin_text(Reader::record(), "the payload")?, "stdin"),
            (None, fields) => {
                let fields: Result<Vec<_>, _> = fields.iter().map(|field| field.parse()).collect();
                Ok(Payload::for_type(target.namespace, &target.kind, fields?, now))
            }
        }
    }
}
