//! Questions that wait for their own reply.
//!
//! A question and its reply each travel as ordinary mail. What is open and what was answered is
//! also kept in files of our own, which outlast any rewrite or compaction of the inboxes.

use std::path::PathBuf;

use team_store::files::FolderLock;
use team_store::record;
use team_store::{AgentId, Member, Team};

use crate::guests;
use crate::{Answer, Error, Filter, Message, NewQuestion, Question, QuestionId, Refusal, Reply};
use crate::{Inbox, file, post};

/// The subfolders of `.questions`: a [`Question`] for each open one, and a [`Reply`] for each other.
const OPEN: &str = "open";
const ANSWERED: &str = "answered";

/// A team's questions, plans to approve and requests to join.
#[derive(Clone, Copy, Debug)]
pub struct Questions<'a> {
    team: &'a Team,
}

impl<'a> Questions<'a> {
    /// Those of `team`.
    pub fn of(team: &'a Team) -> Self {
        Self { team }
    }

    /// Mails a question to a member. Asking the same again while it is open keeps its id.
    ///
    /// # Errors
    /// Refuses a recipient who is not a member. Fails if the question is empty or too large.
    pub fn ask(&self, to: &AgentId, new: NewQuestion) -> Result<Question, Error> {
        if new.text.trim().is_empty() {
            return Err(Error::invalid("question", &new.text, "a few words"));
        }
        if new.plan.as_ref().is_some_and(|plan| plan.trim().is_empty()) {
            return Err(Error::invalid("plan", "", "a file that is not empty"));
        }
        let lock = &self.team.lock_to_write(self.team.dir())?;
        let config = self.team.read_config()?;
        config.require_member(to)?;
        guests::admit(self.team, lock, &config, &new.from)?;
        self.put(lock, to, new)
    }

    /// Asks the leader to admit `member`. Returns `None` if it is a member already.
    ///
    /// # Errors
    /// If the roster cannot be read, or the leader's inbox cannot be written.
    pub fn ask_to_join(&self, member: Member) -> Result<Option<Question>, Error> {
        let lock = &self.team.lock_to_write(self.team.dir())?;
        let config = self.team.read_config()?;
        if config.has_member(&member.agent_id) {
            return Ok(None);
        }
        let text = format!("May I join team {} as a {}?", self.team.name(), member.agent_type);
        let new = NewQuestion::new(&member.agent_id.parse()?, text);
        self.put(lock, &config.leader.parse()?, NewQuestion { joining: Some(member), ..new })
            .map(Some)
    }

    /// Answers a question that was put to `by`. Approving a request to join adds the member.
    ///
    /// # Errors
    /// Refuses an unknown question, another's, and one that has a different answer already.
    pub fn reply(&self, id: &QuestionId, by: &AgentId, answer: Answer) -> Result<Reply, Error> {
        let lock = &self.team.lock_to_write(self.team.dir())?;
        self.answer(lock, id, by, answer)
    }

    /// Answers the open request of `agent` to join.
    ///
    /// # Errors
    /// Refuses if it has made none, or if `by` is not the leader whom it asked.
    pub fn reply_to_join(
        &self,
        agent: &AgentId,
        by: &AgentId,
        answer: Answer,
    ) -> Result<Reply, Error> {
        let lock = &self.team.lock_to_write(self.team.dir())?;
        let is_request = |it: &Question| it.joining.is_some() && it.from == *agent;
        let request = self.in_open_folder()?.into_iter().find(is_request);
        let request = request.ok_or_else(|| Refusal::NoJoinRequest(agent.clone()))?;
        self.answer(lock, &request.id, by, answer)
    }

    /// The questions that have no answer yet and were put to a present member, oldest first.
    ///
    /// # Errors
    /// If their folder cannot be listed. A file that cannot be read is only a warning.
    pub fn open(&self) -> Result<Vec<Question>, Error> {
        let _lock = self.team.lock_to_read(self.team.dir())?;
        let mut questions = self.unanswered()?;
        if !questions.is_empty() {
            let config = self.team.read_config()?;
            questions.retain(|question| config.has_member(question.to.as_str()));
        }
        Ok(questions)
    }

    /// The folder of the open questions, for a caller that watches it along with others.
    pub fn open_dir(&self) -> PathBuf {
        self.dir(OPEN)
    }

    /// The reply to a question, or `None` while it is open.
    ///
    /// # Errors
    /// Refuses an unknown question.
    pub fn reply_to(&self, id: &QuestionId) -> Result<Option<Reply>, Error> {
        let _lock = self.team.lock_to_read(self.team.dir())?;
        let reply = record::read_versioned(&self.path(ANSWERED, id))?;
        if reply.is_none() && !self.has(OPEN, id)? {
            return Err(Refusal::NoSuchQuestion(id.clone()).into());
        }
        Ok(reply)
    }

    /// As [`reply_to`](Self::reply_to), but waits for the reply. `None` means that the deadline
    /// passed. The question then stays open, and may be waited for again.
    ///
    /// # Errors
    /// As for [`reply_to`](Self::reply_to), or if the wait is cancelled. Refuses to wait for an agent
    /// that has left the team.
    #[cfg(feature = "watch")]
    pub fn wait(&self, id: &QuestionId, until: &until::Until) -> Result<Option<Reply>, Error> {
        // A reply removes this file last, and so does the deletion of the team.
        let open = self.path(OPEN, id);
        let matters = |path: &std::path::Path| path == open;
        let look = |team: &Team, _| {
            // The roster is read first, so that an answer given just before leaving is not missed.
            let config = team.config()?;
            let question = record::read_versioned::<Question>(&open)?;
            let reply = Questions::of(team).reply_to(id)?;
            if let (None, Some(question)) = (&reply, question) {
                config.require_member(&question.to)?;
            }
            Ok(reply)
        };
        team_store::files::look_until(self.team, &self.dir(OPEN), matters, until, Error::kind, look)
    }

    /// Marks the mail that carries `reply` to `reader` as read. Call this once it has been handed on.
    ///
    /// # Errors
    /// If that inbox cannot be read or rewritten.
    pub fn mark_read(&self, reply: &Reply, reader: &AgentId) -> Result<(), Error> {
        let carriers = {
            let _lock = self.team.lock_to_read(self.team.dir())?;
            self.unread_mail(reader, |it| it.reply_to().as_ref() == Some(&reply.question))?
        };
        crate::delivery::mark_read(&Inbox::of(self.team, reader), carriers)
    }

    /// The question is stored before it is mailed, so that whoever reads the mail can answer it.
    fn put(&self, lock: &FolderLock, to: &AgentId, new: NewQuestion) -> Result<Question, Error> {
        let earlier = self.unanswered()?.into_iter().find(|it| it.to == *to && it.is_same_as(&new));
        let question = match earlier {
            Some(earlier) => earlier,
            None => {
                let NewQuestion { from, text, plan, joining } = new;
                let id = self.unused_id()?;
                let asked_at = self.team.store().now();
                Question { id, from, to: to.clone(), text, plan, joining, asked_at }
            }
        };
        let mail = question.mail(self.team.name());
        file::check_size(&mail.clone().into_message(to.as_str(), question.asked_at))?;
        let copies = self.unread_mail(to, |it| it.question().as_ref() == Some(&question.id))?;
        record::write_versioned(lock, "question", &self.path(OPEN, &question.id), &question)?;
        if copies.is_empty() {
            post::deliver(self.team, lock, to, mail)?;
        }
        Ok(question)
    }

    /// The reply is stored first and the open question is removed last. If both files exist, an
    /// earlier call was killed in between, and this one finishes its work.
    fn answer(
        &self,
        lock: &FolderLock,
        id: &QuestionId,
        by: &AgentId,
        answer: Answer,
    ) -> Result<Reply, Error> {
        let open: Option<Question> = record::read_versioned(&self.path(OPEN, id))?;
        let reply = match (record::read_versioned::<Reply>(&self.path(ANSWERED, id))?, &open) {
            (Some(reply), _) if reply.from == *by && reply.answer == answer => reply,
            (Some(_), _) => return Err(Refusal::AlreadyAnswered(id.clone()).into()),
            (None, None) => return Err(Refusal::NoSuchQuestion(id.clone()).into()),
            (None, Some(Question { to, .. })) if to != by => {
                return Err(Refusal::NotAsked { question: id.clone(), to: to.clone() }.into());
            }
            (None, Some(question)) => {
                answer.require_fit_for(question)?;
                let to = question.from.clone();
                let answered_at = self.team.store().now();
                Reply { question: id.clone(), from: by.clone(), to, answer, answered_at }
            }
        };
        let Some(question) = open else { return Ok(reply) };

        file::check_size(&reply.mail().into_message(reply.to.as_str(), reply.answered_at))?;
        // Before the reply is stored, so that nobody is ever told of an admission that has not
        // happened.
        if let Some(member) = question.joining.filter(|_| !reply.answer.is_rejection()) {
            self.team.join_locked(lock, member)?;
        }
        record::write_versioned(lock, "reply", &self.path(ANSWERED, id), &reply)?;
        if self.unread_mail(&reply.to, |it| it.reply_to().as_ref() == Some(id))?.is_empty() {
            post::deliver(self.team, lock, &reply.to, reply.mail())?;
        }
        lock.writer().remove(&self.path(OPEN, id))?;
        Ok(reply)
    }

    fn unanswered(&self) -> Result<Vec<Question>, Error> {
        let mut questions = Vec::new();
        for question in self.in_open_folder()? {
            if !self.has(ANSWERED, &question.id)? {
                questions.push(question);
            }
        }
        Ok(questions)
    }

    fn in_open_folder(&self) -> Result<Vec<Question>, Error> {
        let mut questions = Vec::<Question>::new();
        for entry in state_file::list_dir(&self.dir(OPEN))? {
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            match record::read_versioned(&entry.path()) {
                Ok(question) => questions.extend(question),
                Err(damage) if damage.is_outage => return Err(damage.into()),
                Err(damage) => self.team.store().warn(damage),
            }
        }
        questions.sort_by_key(|question| question.asked_at);
        Ok(questions)
    }

    fn unread_mail(
        &self,
        agent: &AgentId,
        is_wanted: impl Fn(&Message) -> bool,
    ) -> Result<Vec<Message>, Error> {
        let mut messages = Inbox::of(self.team, agent).select(Filter::unread())?.messages;
        messages.retain(is_wanted);
        Ok(messages)
    }

    fn unused_id(&self) -> Result<QuestionId, Error> {
        loop {
            let id = QuestionId::generate();
            if !self.has(OPEN, &id)? && !self.has(ANSWERED, &id)? {
                return Ok(id);
            }
        }
    }

    fn has(&self, subfolder: &str, id: &QuestionId) -> Result<bool, Error> {
        Ok(state_file::probe(&self.path(subfolder, id))?.is_some())
    }

    fn dir(&self, subfolder: &str) -> PathBuf {
        self.team.dir().join(".questions").join(subfolder)
    }

    fn path(&self, subfolder: &str, id: &QuestionId) -> PathBuf {
        self.dir(subfolder).join(id.as_str())
    }
}
