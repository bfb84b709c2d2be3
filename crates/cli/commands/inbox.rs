//! `sidewire inbox`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use state_file::Reader;
use team_mail::{
    Answer, Draft, Filter, HeldMail, Inbox, Mail, MessageType, NewQuestion, QuestionId, Questions,
};
use team_store::{AgentId, Scope, Team, Until};

use super::team::scope::{ScopeArgs, await_reply, require_delivery, team, text_or_stdin};
use crate::frame::{Context, Exit, Failure, Outcome, Run, TimeoutArgs, duration};

macro_rules! inbox_example {
    ($($line:literal),+ $(,)?) => {
        example!("sidewire team create demo --as lead", $($line),+)
    };
}

macro_rules! question_example {
    () => {
        inbox_example!(
            "sidewire inbox ask lead 'Which port?' --as ann --timeout 1m &",
            "id=$(sidewire inbox wait --as lead | grep -om1 'q-[0-9a-f]*' | head -1)",
            "sidewire inbox reply \"$id\" 8080 --as lead; wait",
        )
    };
}

#[derive(Args, Debug)]
#[command(after_help = inbox_example!(
    "sidewire inbox send lead 'tests pass' --as ci",
    "sidewire inbox read --as lead"
))]
pub(crate) struct Inboxes {
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
#[command(defer = true)]
enum Command {
    /// Send a message to a member, or to someone who has written to the team
    #[command(after_help = inbox_example!("sidewire inbox send lead 'no work' --type idle --as ann"))]
    Send {
        /// Who gets it
        to: AgentId,
        #[command(flatten)]
        content: Content,
    },
    /// Send a message to every other member, but for ended agents and jobs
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
    /// Ask a member, wait for the reply and print it; exit 1 if it is a rejection
    #[command(after_help = question_example!())]
    Ask(Ask),
    /// Answer a question that you were asked
    #[command(after_help = question_example!())]
    Reply(Reply),
    /// Move your read messages to an archive, which `read --include-read` does not list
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
    /// Only the reply to this question, as `ask` prints it
    #[arg(long, value_name = "ID", conflicts_with = "kind")]
    reply: Option<QuestionId>,
    /// Exit 124 after this long; 0 tries once
    #[arg(long, value_name = "DUR", value_parser = duration, default_value = "30s")]
    timeout: Duration,
}

#[derive(Args, Debug)]
struct Ask {
    /// The member
    to: AgentId,
    /// The question, or - to take it from stdin
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Send this plan with it, to be approved or rejected; - is stdin
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    #[command(flatten)]
    timeout: TimeoutArgs,
}

#[derive(Args, Debug)]
struct Reply {
    /// The question's id, which came with it
    id: QuestionId,
    /// The answer, or - to take it from stdin
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    /// Say yes; a plan or a request to join needs this or --reject
    #[arg(long, conflicts_with = "reject")]
    approve: bool,
    /// Say no, which makes the asker exit 1
    #[arg(long)]
    reject: bool,
}

impl Run for Inboxes {
    fn run(self, cx: &mut Context) -> Outcome {
        self.scope.run(cx, |scope, cx| self.command.run(scope, cx))
    }
}

impl Command {
    fn run(self, scope: &Scope, cx: &mut Context) -> Outcome {
        let team = team(scope)?;
        let me = scope.caller()?;
        match self {
            Self::Send { to, content } => {
                let message = team_mail::send(&team, &to, content.draft(&me, cx)?)?;
                if cx.json {
                    cx.out.json(&message);
                }
                Ok(Exit::Yes)
            }
            Self::Broadcast(content) => {
                let (message, sent) = team_mail::broadcast(&team, content.draft(&me, cx)?)?;
                cx.show(&message, &sent);
                require_delivery(&sent, cx)
            }
            Self::Read(Read { kind, include_read, peek }) => {
                let filter = if include_read { Filter::all() } else { Filter::unread() }.kind(kind);
                if peek {
                    print(&Inbox::of(&team, &me).peek(filter)?, cx);
                    return Ok(Exit::Yes);
                }
                hand_over(Inbox::of(&team, &me).take(filter)?, scope, cx)
            }
            Self::Wait(Wait { reply: Some(id), timeout, .. }) => {
                await_reply(&team, &id, &me, &Until::after(timeout), timeout, cx)
            }
            Self::Wait(Wait { kind, timeout, .. }) => {
                let held = Inbox::of(&team, &me)
                    .wait(Filter::unread().kind(kind), &Until::after(timeout))?;
                if held.mail().messages.is_empty() {
                    print(held.mail(), cx);
                    return Err(Failure::timed_out(timeout, "a message"));
                }
                hand_over(held, scope, cx)
            }
            Self::Ask(command) => command.run(&team, &me, cx),
            Self::Reply(command) => command.run(&team, &me, cx),
            Self::Compact => {
                let done = Inbox::of(&team, &me).compact()?;
                cx.show(
                    &done,
                    format_args!("moved {} to {}", done.archived, done.archive.display()),
                );
                Ok(Exit::Yes)
            }
        }
    }
}

impl Content {
    fn draft(self, from: &AgentId, cx: &Context) -> Result<Draft, Failure> {
        Ok(Draft::new(from, text_or_stdin(self.text, "the message", cx)?).kind(self.kind))
    }
}

impl Ask {
    fn run(self, team: &Team, me: &AgentId, cx: &mut Context) -> Outcome {
        let text = text_or_stdin(self.text, "the question", cx)?;
        let plan = match self.plan {
            None => None,
            Some(path) if path.as_os_str() == "-" => {
                Some(cx.stdin_text(Reader::record(), "the plan")?)
            }
            Some(path) => {
                let missing = || Failure::new(format!("there is no file {}", path.display()));
                Some(Reader::record().text(&path)?.ok_or_else(missing)?)
            }
        };
        let new = NewQuestion::new(me, text).plan(plan);
        let limit = self.timeout.limit();
        let until = Until::after(limit);
        let question = Questions::of(&team.until(&until)).ask(&self.to, new)?;
        await_reply(team, &question.id, me, &until, limit, cx)
    }
}

impl Reply {
    fn run(self, team: &Team, me: &AgentId, cx: &mut Context) -> Outcome {
        let text = text_or_stdin(self.text.unwrap_or_default(), "the answer", cx)?;
        let verdict = (self.approve || self.reject).then_some(self.approve);
        let reply =
            Questions::of(team).reply(&self.id, me, Answer::saying(text).approved(verdict))?;
        cx.show(&reply, format_args!("answered {}", reply.to));
        Ok(Exit::Yes)
    }
}

/// Marks the messages only once they have left this process.
fn hand_over(held: HeldMail, scope: &Scope, cx: &mut Context) -> Outcome {
    cx.warn_each(scope.take_warnings());
    print(held.mail(), cx);
    if !held.mail().messages.is_empty() {
        cx.out.deliver()?;
        held.mark_read()?;
    }
    Ok(Exit::Yes)
}

fn print(mail: &Mail, cx: &mut Context) {
    if cx.json {
        cx.out.json(&mail.messages);
    } else {
        mail.messages.iter().for_each(|message| cx.out.text(&message.to_string()));
    }
}
