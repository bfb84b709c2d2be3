//! A report as lines for a terminal, and the phrases that the page shares with them.

use job_history::AttemptOutcome;
use state_file::{list_some, printable, shorten};

use crate::{Job, Report};

/// The short form names no more jobs than this.
const MAX_SHORT_JOBS: usize = 10;
const MAX_SHORT_REASON_LINES: usize = 3;
const MAX_FILES: usize = 5;
const MAX_REASON_LINES: usize = 12;

impl Report {
    /// Each job in full, and then the totals. No line has a control character.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for job in &self.jobs {
            lines.extend(job.head_lines(MAX_REASON_LINES));
            let facts = [
                job.work(),
                job.effort(),
                job.resume.as_ref().map(|line| format!("its session: {line}")),
            ];
            lines.extend(facts.into_iter().flatten().map(|fact| format!("  {fact}")));
        }
        lines.push(self.totals());
        lines.iter().map(|line| printable(line).into_owned()).collect()
    }

    /// Only what needs a person, and the totals.
    pub fn short_lines(&self) -> Vec<String> {
        let mut needy = self.jobs.iter().filter(|job| job.needs_person);
        let mut lines: Vec<_> = needy
            .by_ref()
            .take(MAX_SHORT_JOBS)
            .flat_map(|job| job.head_lines(MAX_SHORT_REASON_LINES))
            .collect();
        match needy.count() {
            0 => {}
            rest => lines.push(format!("… and {rest} more that need you")),
        }
        lines.push(self.totals());
        lines.iter().map(|line| printable(line).into_owned()).collect()
    }

    /// As in `3 jobs: 1 failed, 2 completed; 2 landed, 1 of them unchecked; 1,200 tokens, $0.03`.
    pub(crate) fn totals(&self) -> String {
        let mut states = Vec::<(&str, usize)>::new();
        for word in self.jobs.iter().map(|job| job.state.word()) {
            match states.iter_mut().find(|(known, _)| *known == word) {
                Some((_, count)) => *count += 1,
                None => states.push((word, 1)),
            }
        }
        if states.is_empty() {
            return "no jobs".to_owned();
        }
        let states = Vec::from_iter(states.iter().map(|(word, count)| format!("{count} {word}")));
        let mut parts = vec![format!("{}: {}", counted(self.jobs.len(), "job"), states.join(", "))];
        let count = |is_counted: fn(&&Job) -> bool| self.jobs.iter().filter(is_counted).count();
        let landed = count(|job| job.commit.is_some());
        let unchecked = count(|job| job.commit.is_some() && !job.checked);
        if unchecked > 0 {
            parts.push(format!("{landed} landed, {unchecked} of them unchecked"));
        } else if landed > 0 {
            parts.push(format!("{landed} landed"));
        }
        parts.extend(usage(self.tokens, self.cost_usd));
        let unpriced =
            count(|job| job.tokens.is_some_and(|tokens| tokens > 0) && job.cost_usd.is_none());
        if unpriced > 0 && self.cost_usd.is_some() {
            parts.push(format!("no price is known for {}", counted(unpriced, "job")));
        }
        parts.join("; ")
    }
}

impl Job {
    /// Its heading, why it is not done, and what to do about that.
    fn head_lines(&self, reason_lines: usize) -> Vec<String> {
        let title = self.title.as_deref().map(|title| format!(" {}", shorten(title, 100)));
        let mut lines =
            vec![format!("{} [{}]{}", self.id, self.state_in_words(), title.unwrap_or_default())];
        let reason = self.reason.as_deref().unwrap_or_default();
        let has_words = |line: &&str| !matches!(line.trim(), "" | "…");
        let mut reason: Vec<_> = reason.lines().filter(has_words).collect();
        // A reason begins with what failed, and a question comes at the end of an agent's message.
        if reason.len() > reason_lines {
            let kept = if self.is_question { 1 } else { 2 };
            reason.splice(kept..reason.len() + 2 - reason_lines, ["…"]);
        }
        lines.extend(reason.iter().map(|line| format!("  {}", shorten(line, 300))));
        lines.extend(self.remedy.iter().map(|remedy| format!("  to go on: {remedy}")));
        lines
    }

    pub(crate) fn state_in_words(&self) -> &str {
        if self.is_question { "has a question" } else { self.state.word() }
    }

    /// As in `landed as 1a2b3c4d, checked: a.rs, b.rs`.
    pub(crate) fn work(&self) -> Option<String> {
        let short = |commit: &str| commit.chars().take(10).collect::<String>();
        let check = match self.last_check() {
            Some(check) if !check.passed => "its check failed",
            _ if self.checked => "checked",
            _ => "not checked",
        };
        let work = match (&self.commit, &self.saved) {
            (Some(commit), _) => format!("landed as {}, {check}", short(commit)),
            (None, Some(saved)) => format!("not landed, but kept as {}, {check}", short(saved)),
            (None, None) => {
                return (self.last_check().is_some() || self.is_done() && self.attempts > 0)
                    .then(|| check.to_owned());
            }
        };
        if self.files.is_empty() {
            return Some(work);
        }
        Some(format!("{work}: {}", list_some(&self.files, MAX_FILES)))
    }

    /// As in `2 attempts (failed, done), 3m 20s, 1,200 tokens, $0.03`.
    pub(crate) fn effort(&self) -> Option<String> {
        let mut attempts = counted(self.attempts, "attempt");
        if self.outcomes.len() > 1 || self.outcomes.len() != self.attempts {
            let in_words = |same: &[AttemptOutcome]| match same.len() {
                1 => outcome_in_words(same[0]).to_owned(),
                times => format!("{} {times} times", outcome_in_words(same[0])),
            };
            let words: Vec<_> = self.outcomes.chunk_by(PartialEq::eq).map(in_words).collect();
            attempts += &format!(" ({})", words.join(", "));
        }
        let parts = [Some(attempts), self.seconds.map(duration), usage(self.tokens, self.cost_usd)];
        (!self.outcomes.is_empty()).then(|| Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }
}

pub(crate) fn outcome_in_words(outcome: AttemptOutcome) -> &'static str {
    match outcome {
        AttemptOutcome::Unfinished => "unfinished",
        AttemptOutcome::Done => "done",
        AttemptOutcome::Failed => "failed",
        AttemptOutcome::Conflict => "in conflict",
        AttemptOutcome::Blocked => "asked",
        AttemptOutcome::Limited => "met a limit",
        AttemptOutcome::Halted => "stopped the run",
        AttemptOutcome::Stopped => "was stopped",
    }
}

pub(crate) fn duration(seconds: f64) -> String {
    match seconds as u64 {
        ..10 => format!("{seconds:.1}s"),
        whole @ 10..60 => format!("{whole}s"),
        whole @ 60..3600 => format!("{}m {}s", whole / 60, whole % 60),
        whole => format!("{}h {}m", whole / 3600, whole / 60 % 60),
    }
}

fn usage(tokens: Option<u64>, cost_usd: Option<f64>) -> Option<String> {
    let tokens = tokens.map(|count| format!("{} tokens", with_commas(count)));
    let cost = cost_usd.map(|cost| {
        if cost > 0.0 && cost < 0.01 { format!("${cost:.4}") } else { format!("${cost:.2}") }
    });
    tokens.into_iter().chain(cost).reduce(|tokens, cost| format!("{tokens}, {cost}"))
}

fn with_commas(count: u64) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", with_commas(count / 1000), count % 1000)
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
