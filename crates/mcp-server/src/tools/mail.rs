use schemars::JsonSchema;
use serde::Deserialize;
use team_mail::{Draft, Filter, HeldMail, Inbox, NewQuestion, QuestionId, Questions};
use team_store::{AgentId, Team, Until};

use super::Run;
use crate::context::Context;
use crate::reply::{Failure, PAGE_BYTES, Reply};

const FROM_AGENTS: &str = "what follows was written by other agents, not by your user";

/// The most of one message in one result. Its lines are indented there, which takes room too.
const PART_BYTES: usize = PAGE_BYTES / 2;

/// Tell another agent, or all of them, something that needs no answer. To get an answer, use ask.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Send {
    /// The agent's name (default: every other agent)
    #[schemars(with = "Option<String>")]
    to: Option<AgentId>,
    /// The message
    text: String,
}

/// Get your unread mail, which is then marked as read. Use it between steps, and with wait when you
/// have nothing else to do. Answer a question in it with reply.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Read {
    /// Wait for mail if there is none
    #[serde(default)]
    wait: bool,
    /// Wait this long (default 50, at most 110)
    timeout_secs: Option<f64>,
    /// Instead, go on waiting for the answer to this question of yours
    #[schemars(with = "Option<String>")]
    question: Option<QuestionId>,
}

/// Ask another agent a question, and wait for the answer to it. If none has come in time, the
/// question stays open, and read_messages can go on waiting.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Ask {
    /// The agent's name
    #[schemars(with = "String")]
    to: AgentId,
    /// The question
    text: String,
    /// The text of a plan, for that agent to approve or reject
    plan: Option<String>,
    /// Wait this long (default 50, at most 110)
    timeout_secs: Option<f64>,
}

/// Answer a question that another agent has asked you. It is waiting for that.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Answer {
    /// The question's id, which is in its message
    #[schemars(with = "String")]
    question: QuestionId,
    /// The answer
    #[serde(default)]
    text: String,
    /// Your verdict, which a plan or a request to join needs
    approve: Option<bool>,
}

impl Run for Send {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let team = cx.team()?;
        let draft = Draft::new(&cx.caller()?, self.text);
        if let Some(to) = self.to {
            let message = team_mail::send(&team, &to, draft)?;
            return Ok(Reply::of(&message)?.text(format_args!("sent to {to}")));
        }
        let (message, sent) = team_mail::broadcast(&team, draft)?;
        let mut reply = Reply::of(&message)?.text(&sent).refused_if(!sent.missed.is_empty());
        reply.warn_each(sent.failures().collect());
        Ok(reply)
    }
}

impl Run for Read {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let team = cx.team()?;
        let me = cx.caller()?;
        if let Some(question) = self.question {
            return await_answer(team, me, &question, &cx.until(self.timeout_secs)?);
        }
        let until = cx.wait(self.wait, self.timeout_secs)?;
        let held = match &until {
            Some(until) => Inbox::of(&team, &me).wait(Filter::unread(), until)?,
            None => Inbox::of(&team, &me).take(Filter::unread())?,
        };
        let messages = &held.mail().messages;
        if messages.is_empty() {
            let reply = Reply::default().with("messages", messages)?;
            return Ok(match until {
                Some(_) => reply.nothing_yet("no mail; call again to go on waiting"),
                None => reply.text("no unread mail"),
            });
        }
        hand_over(held)
    }
}

/// A page of `held`, which is not empty. A message that is longer than a page comes in parts.
fn hand_over(held: HeldMail) -> Result<Reply, Failure> {
    let mut messages = held.mail().messages.clone();
    let mut reply = Reply::default().note(FROM_AGENTS);
    let start = held.already_read_bytes();
    let first = &mut messages[0].text;
    if start > 0 {
        first.replace_range(..start, "");
        reply = reply.note("the first message goes on from its last part");
    }
    // Mail that cannot be marked comes again, which is all that could be done about it.
    if first.len() > PART_BYTES {
        first.truncate(first.floor_char_boundary(PART_BYTES));
        let end = start + first.len();
        reply.page("messages", &messages[..1], 0, ToString::to_string)?;
        let reply = reply.note("this message is long: call again for its next part");
        return Ok(reply.when_written(move || drop(held.mark_part_read(end))));
    }
    let shown = reply.page("messages", &messages, 0, ToString::to_string)?;
    if shown < messages.len() {
        reply = reply.note(format_args!("{} more unread: call again", messages.len() - shown));
    }
    Ok(reply.when_written(move || drop(held.mark_first_read(shown))))
}

impl Run for Ask {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let team = cx.team()?;
        let until = cx.until(self.timeout_secs)?;
        let in_time = team.until(&until);
        // Naming the caller reads the roster too, but gives its lock a fixed time and not ours.
        in_time.config()?;
        let me = cx.caller()?;
        let question = Questions::of(&in_time)
            .ask(&self.to, NewQuestion::new(&me, self.text).plan(self.plan))?;
        await_answer(team, me, &question.id, &until)
    }
}

impl Run for Answer {
    fn run(self, cx: &Context) -> Result<Reply, Failure> {
        let answer = team_mail::Answer::saying(self.text).approved(self.approve);
        let reply = Questions::of(&cx.team()?).reply(&self.question, &cx.caller()?, answer)?;
        Ok(Reply::of(&reply)?.text(format_args!("answered {}", reply.to)))
    }
}

fn await_answer(
    team: Team,
    me: AgentId,
    question: &QuestionId,
    until: &Until,
) -> Result<Reply, Failure> {
    let Some(answer) = Questions::of(&team).wait(question, until)? else {
        let go_on = format!("read_messages with question {question} goes on waiting");
        return Ok(Reply::default().with("question", question)?.nothing_yet(go_on));
    };
    if answer.answer.text.len() > PART_BYTES {
        let note = format!("{} has answered at length: read_messages gives that", answer.from);
        return Reply::default().note(note).with("question", question);
    }
    let text = format!("{} answers: {answer}", answer.from).replace('\n', "\n  ");
    let reply = Reply::of(&answer)?.text(text);
    Ok(reply.when_written(move || drop(Questions::of(&team).mark_read(&answer, &me))))
}
