//! A question and its answer, as stored and as worded in mail.

use std::fmt;

use serde::{Deserialize, Serialize};
use team_store::{AgentId, Member, TeamName, Timestamp};

use crate::{Draft, Error, QuestionId};

/// Something that one agent waits to hear from another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Question {
    /// What a reply names.
    pub id: QuestionId,
    /// Who asks.
    pub from: AgentId,
    /// Who may answer.
    pub to: AgentId,
    /// What is asked.
    pub text: String,
    /// The plan that is to be approved or rejected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    /// For a request to join: the member that an approval adds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub joining: Option<Member>,
    /// When it was first asked.
    pub asked_at: Timestamp,
}

/// What [`Questions::ask`](crate::Questions::ask) needs to know.
#[derive(Clone, Debug)]
#[must_use]
pub struct NewQuestion {
    pub(crate) from: AgentId,
    pub(crate) text: String,
    pub(crate) plan: Option<String>,
    pub(crate) joining: Option<Member>,
}

/// What an agent answers. It displays as `approved: TEXT`, or as whichever half it has.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Answer {
    /// Its words, which may be empty if there is a verdict.
    pub text: String,
    /// Its verdict. A plan and a request to join need one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved: Option<bool>,
}

/// An answer that has been given. It displays as the answer does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Reply {
    /// The question that it answers.
    pub question: QuestionId,
    /// Who answered.
    pub from: AgentId,
    /// Who had asked.
    pub to: AgentId,
    /// What was answered.
    #[serde(flatten)]
    pub answer: Answer,
    /// When.
    pub answered_at: Timestamp,
}

impl NewQuestion {
    /// A question that any words will answer.
    pub fn new(from: &AgentId, text: impl Into<String>) -> Self {
        Self { from: from.clone(), text: text.into(), plan: None, joining: None }
    }

    /// Makes it a request to approve or reject this plan.
    pub fn plan(self, plan: impl Into<Option<String>>) -> Self {
        Self { plan: plan.into(), ..self }
    }
}

impl Question {
    /// The command that answers it, with `flags` among its arguments.
    pub fn how_to_answer(&self, flags: &str) -> String {
        let answer = if self.needs_verdict() { "--approve (or 'WHY' --reject)" } else { "'TEXT'" };
        format!("sidewire inbox reply {} {flags} {answer}", self.id)
    }

    pub(crate) fn needs_verdict(&self) -> bool {
        self.plan.is_some() || self.joining.is_some()
    }

    pub(crate) fn is_same_as(&self, new: &NewQuestion) -> bool {
        let is_same_kind = self.joining.is_some() == new.joining.is_some();
        self.from == new.from && self.text == new.text && self.plan == new.plan && is_same_kind
    }

    /// The mail says how to answer in its own text, so that every program that shows mail says so.
    pub(crate) fn mail(&self, team: &TeamName) -> Draft {
        let plan = self.plan.as_ref().map(|plan| format!("\n\n{}\n", plan.trim_end()));
        let plan = plan.unwrap_or_default();
        let how = self.how_to_answer(&format!("--team {team}"));
        Draft::new(&self.from, format!("{}{plan}\nTo answer: {how}", self.text)).asking(&self.id)
    }
}

impl Answer {
    /// An answer in words.
    pub fn saying(text: impl Into<String>) -> Self {
        Self { text: text.into(), approved: None }
    }

    /// Adds a verdict: `true` approves, and `false` rejects.
    #[must_use]
    pub fn approved(self, verdict: impl Into<Option<bool>>) -> Self {
        Self { approved: verdict.into(), ..self }
    }

    /// Whether the verdict is no.
    pub fn is_rejection(&self) -> bool {
        self.approved == Some(false)
    }

    pub(crate) fn require_fit_for(&self, question: &Question) -> Result<(), Error> {
        match self.approved {
            None if question.needs_verdict() => {
                Err(Error::invalid("verdict", &self.text, "--approve or --reject"))
            }
            None if self.text.trim().is_empty() => {
                Err(Error::invalid("reply", &self.text, "a few words, --approve or --reject"))
            }
            _ => Ok(()),
        }
    }
}

impl Reply {
    pub(crate) fn mail(&self) -> Draft {
        Draft::new(&self.from, self.answer.to_string()).answering(&self.question)
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(approved) = self.approved else { return f.write_str(&self.text) };
        f.write_str(if approved { "approved" } else { "rejected" })?;
        if self.text.is_empty() { Ok(()) } else { write!(f, ": {}", self.text) }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.answer.fmt(f)
    }
}
