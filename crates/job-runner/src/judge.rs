//! Deciding whether a command has done its job. Its exit status is only one of the signs.

use agent_formats::headless::{Answer, Failure, FailureKind, StatedStatus};
use child_run::Ending;
use landing::{Flaw, Work};

use crate::attempt::Attempt;
use crate::excerpt::end_of;
use crate::output::{REASON_BYTES, RECORD_BYTES, result_of};
use crate::{Output, Setback};

/// A command that has run.
pub(crate) struct Ran {
    /// For an agent, the stdout is what the user's own command line would have printed.
    pub(crate) output: Output,
    /// What its exit status or its last words show to have gone wrong.
    pub(crate) failure: Option<Failure>,
    pub(crate) agent: Option<AgentAnswer>,
}

/// What an agent has said of its work, and what its client has.
pub(crate) struct AgentAnswer {
    pub(crate) answer: Answer,
    pub(crate) denied_edits: Vec<String>,
    /// The option without which it may edit nothing, if its command line lacks that.
    pub(crate) missing_permission: Option<&'static str>,
}

impl Ran {
    pub(crate) fn result(&self) -> String {
        result_of(&self.output.stdout)
    }
}

/// `work` is there if the job is to land.
pub(crate) fn judge(
    attempt: &mut Attempt<'_>,
    ran: &Ran,
    work: Option<&Work>,
) -> Result<(), Setback> {
    let Ran { output, failure, agent } = ran;
    if output.ending == Ending::Cancelled {
        let words = failure.as_ref().map_or("", |failure| &failure.message);
        return Err(Setback::Stopped(output.explained_by(words)));
    }
    attempt.run.require_dir()?;
    attempt.job.own_failure(output)?;
    if let Some(failure) = failure {
        attempt.record.output = agent.is_none().then(|| output.excerpt_of_both(RECORD_BYTES));
        return Err(setback_for(attempt, output, failure));
    }

    let may_be_unchanged = match agent {
        Some(agent) => judge_agent(agent, work.map(|work| !work.files.is_empty()))?,
        None => false,
    };
    let verified = match work.and_then(|work| work.flaw.as_ref()) {
        Some(Flaw::Unchanged) if may_be_unchanged || attempt.run.runner.allow_unchanged => Ok(()),
        Some(flaw) => Err(Setback::Failed(format!("it {flaw}"))),
        None => Ok(()),
    };
    verified.and_then(|()| attempt.job.verify()).inspect_err(|rejection| {
        let note = format!("attempt {} is rejected: {}", attempt.record.number, rejection.reason());
        attempt.facts.log.note(&note).unwrap_or_else(|problem| attempt.run.warn(problem));
    })
}

fn setback_for(attempt: &Attempt<'_>, output: &Output, failure: &Failure) -> Setback {
    let run = attempt.run;
    let message = &failure.message;
    let reason = match output.ending {
        Ending::Exited(0) => message.clone(),
        _ => output.explained_by(message),
    };
    match failure.kind {
        // An attached command passes its failure on to whoever called us.
        FailureKind::Limit { resets_at } if !run.runner.is_attached => {
            Setback::Limited { reason: message.clone(), resets_at }
        }
        FailureKind::Limit { .. } | FailureKind::Busy => {
            run.pace.hold_back(run.pace.delay_after(attempt.record.number));
            Setback::Failed(reason)
        }
        FailureKind::LoggedOut => Setback::Halted(match run.runner.client {
            Some(client) => {
                format!(
                    "{} cannot log in: {message}; run `{}`",
                    client.program(),
                    client.login_command()
                )
            }
            None => format!("the agent cannot log in: {message}; log in, then start again"),
        }),
        FailureKind::DeniedEdit => Setback::Halted(format!("{message}; give it that permission")),
        FailureKind::UnknownSession | FailureKind::Other => Setback::Failed(reason),
    }
}

/// Returns whether the agent says that no file needed to change. `has_changed_files` is `None` if
/// that is not known, as for a job that does not land.
fn judge_agent(agent: &AgentAnswer, has_changed_files: Option<bool>) -> Result<bool, Setback> {
    if let Some(file) = agent.denied_edits.first() {
        let denial = format!("the agent was not allowed to edit {file}");
        match (agent.missing_permission, has_changed_files) {
            (Some(option), None | Some(false)) => {
                return Err(Setback::Halted(format!("{denial}; add `{option}` to its command")));
            }
            (None, Some(false)) if agent.answer.status != Some(StatedStatus::Blocked) => {
                return Err(Setback::Failed(format!("{denial}, and changed nothing")));
            }
            _ => {}
        }
    }
    let last_words = end_of(agent.answer.text.trim(), 2 * REASON_BYTES);
    match agent.answer.status {
        Some(StatedStatus::Done) => Ok(false),
        Some(StatedStatus::Unchanged) => Ok(true),
        Some(StatedStatus::Blocked) if last_words.is_empty() => {
            Err(Setback::Blocked("it is blocked, and did not say why".to_owned()))
        }
        Some(StatedStatus::Blocked) => Err(Setback::Blocked(last_words.to_owned())),
        None => {
            let last_words = end_of(last_words, REASON_BYTES);
            let reason = format!("it did not end with a STATUS line:\n{last_words}");
            Err(Setback::Failed(reason.trim_end_matches([':', '\n']).to_owned()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn denied(message: &str, missing_permission: Option<&'static str>) -> AgentAnswer {
        let denied_edits = vec!["a.txt".to_owned()];
        AgentAnswer { answer: Answer::parse(message), denied_edits, missing_permission }
    }

    #[test]
    fn a_denied_edit_halts_the_run_only_if_a_flag_would_help_and_nothing_has_changed() {
        let without_flag = denied("STATUS: done", Some("--flag"));
        assert!(matches!(judge_agent(&without_flag, Some(false)), Err(Setback::Halted(_))));
        assert!(matches!(judge_agent(&without_flag, None), Err(Setback::Halted(_))));
        assert_eq!(judge_agent(&without_flag, Some(true)), Ok(false));

        let by_a_hook = denied("STATUS: unchanged", None);
        assert!(matches!(judge_agent(&by_a_hook, Some(false)), Err(Setback::Failed(_))));
        let asks = denied("May I?\nSTATUS: blocked", None);
        assert_eq!(judge_agent(&asks, Some(false)), Err(Setback::Blocked("May I?".into())));
    }
}
