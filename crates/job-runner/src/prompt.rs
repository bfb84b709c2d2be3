//! What we tell an agent, beside its job.

use agent_formats::escape_tags;
use agent_formats::headless::STATUS_REQUEST;
use job_history::Past;
use landing::Started;

use crate::attempt::Attempt;
use crate::workplace::Workplace;

/// Where the agent works, what its work must pass, and how it is to end.
pub(crate) fn rules(
    attempt: &Attempt<'_>,
    place: &Workplace<'_>,
    started: Option<&Started>,
    wants_status: bool,
) -> String {
    let runner = &attempt.run.runner;
    let mut rules = vec!["Nobody is watching, so do not wait for an answer.".to_owned()];
    if let Workplace::Landing { landing, worktree } = place {
        rules.push(format!(
            "You work in {}, a git worktree of your own that is on the tip of the branch {}. \
             Edit files only there. You need not commit: what you leave is merged for you. \
             Do not push, stash or switch branches.",
            worktree.working_dir().display(),
            landing.branch(),
        ));
    }
    rules.extend(started.and_then(|started| earlier_work(started, attempt.past)));
    if let Some(land) = runner.land.as_ref().filter(|land| !land.protected.is_empty()) {
        rules.push(format!("You may not change:\n\n{}", indented(land.protected.iter().cloned())));
    }
    if let Some(check) = &runner.check {
        let lines = indented(check.to_string_lossy().lines().map(str::to_owned));
        rules.push(format!(
            "Your work counts only if it passes this check, which is run for you:\n\n{lines}"
        ));
    }
    if wants_status {
        rules.push(STATUS_REQUEST.to_owned());
    }
    format!("## How to work\n\n{}\n", rules.join("\n\n"))
}

/// What has become of the edits of the job's earlier attempts.
fn earlier_work(started: &Started, past: &Past) -> Option<String> {
    let Some(saved) = &started.restored else {
        let has_run = past.since_done().any(|attempt| attempt.agent.is_some());
        return has_run.then(|| "It has no edits of earlier attempts.".to_owned());
    };
    let there = "The work of the last attempt is there, as uncommitted edits.";
    if started.conflicts.is_empty() {
        return Some(there.to_owned());
    }
    let files = indented(started.conflicts.iter().map(|file| file.display().to_string()));
    Some(format!(
        "{there} It conflicts with what others have merged since. Keep what both sides meant, and \
         leave no conflict markers in:\n\n{files}\n\n\
         A file that is binary, or that one side has deleted, has no markers and holds only one side. \
         `git show {saved}:PATH` prints your version, and `git show HEAD:PATH` theirs."
    ))
}

/// What follows the job's own text in a new session.
pub(crate) fn after_job(feedback: Option<&str>, rules: &str) -> String {
    let feedback = feedback.map(|text| format!("## Feedback\n\n{text}\n")).unwrap_or_default();
    escape_tags(&format!("\n{feedback}{rules}")).to_string()
}

/// The whole prompt for a session that is resumed.
pub(crate) fn for_resumed_session(past: &Past, rules: &str) -> String {
    let opening = "Go on with the same job. Your last message is its result, so give that in full.";
    format!("{opening}\n{}", after_job(past.feedback().as_deref(), rules))
}

pub(crate) fn ask_for_status() -> String {
    format!("Your last message had no status line. Do no more work now.\n\n{STATUS_REQUEST}\n")
}

fn indented(lines: impl Iterator<Item = String>) -> String {
    Vec::from_iter(lines.map(|line| format!("    {line}"))).join("\n")
}
