use std::time::{Duration, Instant};

use clap::{Args, Subcommand};
use serde_json::json;
use state_file::{Reader, decode, printable};
use team_store::{AgentId, Delivery, Draft, Filter, Mail, Message, MessageType};

use super::team::scope::{Scope, require_delivery};
use crate::frame::{Context, Exit, Failure, Outcome, Run, duration};

macro_rules! inbox_example {
    ($($line:literal),+) => {
        example!("sidewire team create demo --as lead", $($line),+)
    };
}

#[derive(Args, Debug)]
#[command(after_help = inbox_example!(
    "sidewire inbox send lead 'tests pass' --as ci",
    "sidewire inbox read --as lead"
))]
pub(crate) struct Inboxes {
    #[command(flatten)]
    scope: Scope,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Send a message to a member
    #[command(after_help = inbox_example!("sidewire inbox send lead 'no work' --type idle --as ann"))]
    Send {
        /// The member
        to: AgentId,
        #[command(flatten)]
        content: Content,
    },
    /// Send a message to every other member
    #[command(after_help = inbox_example!("sidewire inbox broadcast 'main is frozen' --as ci"))]
    Broadcast(Content),
    /// Print your unread messages, then mark them as read
    #[command(after_help = inbox_example!("sidewire inbox read --as lead"))]
    Read(Read),
    /// Wait for a message, then read as `read` does; exit 124 if none comes
    #[command(after_help = inbox_example!(
        "sidewire inbox send lead 'tests pass' --as ci &",
        "sidewire inbox wait --timeout 1m --as lead"
    ))]
    Wait(Wait),
    /// Move your read messages to an archive
    #[command(after_help = inbox_example!("sidewire inbox compact --as lead"))]
    Compact,
}

#[derive(Args, Debug)]
struct Content {
    /// The message, or - to take it from stdin
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// plain, idle, task_assignment, shutdown_request or shutdown_approved
    #[arg(long = "type", value_name = "TYPE", default_value_t)]
    kind: MessageType,
}

#[derive(Args, Debug)]
struct Read {
    /// Only messages of this type
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<MessageType>,
    /// Print those already read as well
    #[arg(long)]
    include_read: bool,
    /// Mark nothing as read
    #[arg(long)]
    peek: bool,
}

#[derive(Args, Debug)]
struct Wait {
    /// Only messages of this type
    #[arg(long = "type", value_name = "TYPE")]
    kind: Option<MessageType>,
    /// Exit 124 after this long; 0 tries once
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "30s")]
    timeout: Duration,
}

impl Run for Inboxes {
    fn run(self, cx: &mut Context) -> Outcome {
        let (team, me) = (self.scope.team(cx)?, self.scope.caller(cx)?);
        let inbox = team.inbox(&me);
        match self.command {
            Command::Send { to, content } => {
                let message = team.send(&to, content.draft(&me, cx)?)?;
                if cx.json {
                    cx.out.json(&message);
                }
            }
            Command::Broadcast(content) => {
                let (message, sent) = team.broadcast(content.draft(&me, cx)?)?;
                let who = if sent.reached.is_empty() { "nobody" } else { &sent.reached.join(", ") };
                cx.show(&message, format_args!("sent to {who}"));
                return require_delivery(&sent, cx);
            }
            Command::Read(Read { kind, include_read, peek }) => {
                let filter = if include_read { Filter::all() } else { Filter::unread() }.kind(kind);
                if peek {
                    print(&inbox.peek(filter)?, cx);
                } else {
                    hand_over(inbox.read(filter)?, cx)?;
                }
            }
            Command::Wait(Wait { kind, timeout }) => {
                let deadline = Some(Instant::now() + timeout);
                let delivery = inbox.read_until(Filter::unread().kind(kind), deadline)?;
                if delivery.mail().messages.is_empty() {
                    print(delivery.mail(), cx);
                    return Err(Failure::timed_out(timeout, "a message"));
                }
                hand_over(delivery, cx)?;
            }
            Command::Compact => {
                let done = inbox.compact()?;
                cx.warn_each(&done.damaged);
                let (archived, archive) = (done.archived, done.archive.to_string_lossy());
                let line = format_args!("moved {archived} to {archive}");
                cx.show(&json!({ "archived": archived, "archive": archive }), line);
            }
        }
        Ok(Exit::Yes)
    }
}

impl Content {
    fn draft(self, from: &AgentId, cx: &Context) -> Result<Draft, Failure> {
        let text = match self.text.as_str() {
            "-" => decode(&cx.stdin(Reader::record(), "the message")?).trim_end().to_owned(),
            _ => self.text,
        };
        Ok(Draft::new(from, text).kind(self.kind))
    }
}

/// Marks the messages only once they have left this process.
fn hand_over(delivery: Delivery<'_>, cx: &mut Context) -> Result<(), Failure> {
    print(delivery.mail(), cx);
    cx.out.flush()?;
    Ok(delivery.mark_read()?)
}

fn print(mail: &Mail, cx: &mut Context) {
    cx.warn_each(&mail.damaged);
    if cx.json {
        cx.out.json(&mail.messages);
    } else {
        mail.messages.iter().for_each(|message| cx.out.text(&describe(message)));
    }
}

/// Further lines are indented, so that none can pass for a message from someone else.
fn describe(message: &Message) -> String {
    let audience = if message.recipients.is_some() { " to all" } else { "" };
    let kind = match message.kind {
        MessageType::Plain => String::new(),
        kind => format!(" [{kind}]"),
    };
    format!("{}{audience}{kind}: {}", printable(&message.from), message.text.replace('\n', "\n  "))
}
