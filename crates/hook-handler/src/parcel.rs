//! A text between being taken for an agent and being counted as delivered.

use std::time::SystemTime;

use agent_formats::Reply;
use agents::AgentRecord;
use deck_monitor::Handover;
use signal_writer::{Event, Signal};
use team_mail::{Filter, HeldMail, Inbox};
use team_store::Team;

use crate::frame::{self, Framed};
use crate::{Error, Handler};

/// The room for a block from the deck daemon, which leaves some for the line before it.
pub(crate) const DAEMON_ROOM: usize = Reply::MAX_TEXT_BYTES - 200;

/// Mail or alerts for an agent's model. Nobody else gets them until this is dropped.
#[derive(Debug)]
#[must_use = "the text stays undelivered unless this is confirmed"]
pub struct Parcel(Content);

#[derive(Debug)]
enum Content {
    FromDaemon { text: String, handover: Box<Handover> },
    Mail(Box<FramedMail>),
}

#[derive(Debug)]
struct FramedMail {
    handler: Handler,
    agent: AgentRecord,
    held: HeldMail,
    framed: Framed,
}

impl Parcel {
    /// What the model should read.
    pub fn text(&self) -> &str {
        match &self.0 {
            Content::FromDaemon { text, .. } => text,
            Content::Mail(mail) => &mail.framed.text,
        }
    }

    /// Counts the text as delivered. Call it once the text has been written and flushed.
    ///
    /// # Errors
    ///
    /// If that cannot be recorded. The text will then be delivered again.
    pub fn confirm(self) -> Result<(), Error> {
        match self.0 {
            Content::FromDaemon { handover, .. } => Ok(handover.confirm()?),
            Content::Mail(mail) => mail.confirm(),
        }
    }

    pub(crate) fn from_daemon(handover: Handover) -> Self {
        let text = frame::from_daemon(handover.text());
        Self(Content::FromDaemon { text, handover: Box::new(handover) })
    }

    /// The agent's oldest unread mail, if it has any. Finding none takes no lock.
    pub(crate) fn of_mail(
        handler: &Handler,
        team: &Team,
        agent: &AgentRecord,
    ) -> Result<Option<Self>, Error> {
        let inbox = Inbox::of(team, &agent.name.as_str().parse()?);
        if !inbox.may_have_unread() {
            return Ok(None);
        }
        let held = inbox.take(Filter::unread())?;
        let messages = &held.mail().messages;
        if messages.is_empty() {
            return Ok(None);
        }
        let skip = held.already_read_bytes();

        let framed = frame::mail(agent.name.as_str(), messages, skip, Reply::MAX_TEXT_BYTES);
        let mail = FramedMail { handler: handler.clone(), agent: agent.clone(), held, framed };
        Ok(Some(Self(Content::Mail(Box::new(mail)))))
    }
}

impl FramedMail {
    fn confirm(self) -> Result<(), Error> {
        let Self { handler, agent, held, framed } = self;
        if let Some(delivered_bytes) = framed.cut_at {
            return Ok(held.mark_part_read(delivered_bytes)?);
        }
        let news = match &held.mail().messages[..framed.whole] {
            [only] => format!("mail from {}", only.from),
            several => format!("{} messages", several.len()),
        };
        held.mark_first_read(framed.whole)?;
        // The mail has now been delivered, and nothing that follows may say otherwise.
        let _ = signal(&handler, &agent, &news);
        Ok(())
    }
}

/// Shows on status lines that the agent has had mail.
fn signal(handler: &Handler, agent: &AgentRecord, text: &str) -> Option<()> {
    // An agent that has joined interlock has its status line under that id.
    let id = signal_writer::agent_id(&handler.env).unwrap_or_else(|| agent.name.to_string());
    let signal = Signal::new(Event::Message, text, SystemTime::now()).ok()?;
    handler.signal_log(&id).ok()?.with_session(&agent.session_id).emit(&signal).ok().map(drop)
}
