//! A report as one page, which has no script and loads nothing.

use std::fmt::{self, Display, Write};
use std::path::Path;

use chrono::{DateTime, Local};
use job_history::Phase;
use state_file::printable;

use crate::text::{duration, outcome_in_words};
use crate::timeline::{self, Bar, Run};
use crate::{Job, Report, diff};

const OPENING: &str = "<!doctype html>\n<html lang=\"en\" class=\"sidewire-report\">\n";

const HEAD: &str = concat!(
    "<meta charset=\"utf-8\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<style>\n",
    include_str!("page.css"),
    "</style>\n",
);

impl Report {
    /// Whether a file that begins so is such a page, and so may be replaced by a newer one.
    pub fn is_html(start: &[u8]) -> bool {
        start.starts_with(OPENING.as_bytes())
    }

    /// The page, with each job's diff from the repository at `dir`.
    pub fn html(&self, dir: &Path) -> String {
        Page { report: self, dir }.to_string()
    }
}

struct Page<'a> {
    report: &'a Report,
    dir: &'a Path,
}

/// Text that stays text, in an element or in a quoted attribute.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for piece in self.0.split_inclusive(['\n', '\t']) {
            let text = piece.trim_end_matches(['\n', '\t']);
            for c in printable(text.trim_end_matches('\r')).chars() {
                match c {
                    '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(c))?,
                    _ => f.write_char(c)?,
                }
            }
            f.write_str(&piece[text.len()..])?;
        }
        Ok(())
    }
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = Text(&self.report.name);
        writeln!(f, "{OPENING}{HEAD}<title>Report on {name}</title>\n<h1>Report on {name}</h1>")?;
        writeln!(f, "<p class=\"totals\">{}</p>", Text(&self.report.totals()))?;
        self.jobs(f, "Needs you", |job| job.needs_person)?;
        let runs = timeline::runs(self.report);
        if !runs.is_empty() {
            let key =
                ["running", "checking", "waiting"].map(|it| format!("<i class=\"{it}\"></i>{it}"));
            writeln!(f, "<h2>Timeline</h2>\n<p class=\"key\">{}</p>", key.concat())?;
        }
        runs.iter().try_for_each(|run| self.run(f, run))?;
        self.jobs(f, "Unfinished", |job| !job.needs_person && !job.is_done())?;
        self.jobs(f, "Done", Job::is_done)
    }
}

impl Page<'_> {
    fn jobs(
        &self,
        f: &mut fmt::Formatter<'_>,
        heading: &str,
        is_wanted: fn(&Job) -> bool,
    ) -> fmt::Result {
        let mut jobs =
            self.report.jobs.iter().enumerate().filter(|(_, job)| is_wanted(job)).peekable();
        if jobs.peek().is_some() {
            writeln!(f, "<h2>{heading}</h2>")?;
        }
        jobs.try_for_each(|(position, job)| self.job(f, position, job))
    }

    fn job(&self, f: &mut fmt::Formatter<'_>, position: usize, job: &Job) -> fmt::Result {
        let class = if job.needs_person {
            "needy"
        } else if job.is_done() {
            "done"
        } else {
            "open"
        };
        let title = Text(job.title.as_deref().unwrap_or_default());
        let (id, state) = (Text(&job.id), Text(job.state_in_words()));
        writeln!(f, "<article id=\"job-{position}\" class=\"{class}\">")?;
        writeln!(f, "<h3><code>{id}</code> {title} <span class=\"state\">{state}</span></h3>")?;
        if let Some(reason) = &job.reason {
            writeln!(f, "<pre class=\"reason\">{}</pre>", Text(reason))?;
        }
        for fact in [job.work(), job.effort()].iter().flatten() {
            writeln!(f, "<p>{}</p>", Text(fact))?;
        }
        for (label, line) in [("to go on", &job.remedy), ("its session", &job.resume)] {
            if let Some(line) = line {
                writeln!(f, "<p>{label}: <kbd>{}</kbd></p>", Text(line))?;
            }
        }
        for attempt in &job.records {
            let Some(check) = attempt.check.as_ref().filter(|it| !it.output.is_empty()) else {
                continue;
            };
            let verdict = if check.passed { "passed" } else { "failed" };
            writeln!(
                f,
                "<details><summary>The check of attempt {} {verdict}</summary><pre>{}</pre></details>",
                attempt.number,
                Text(&check.output)
            )?;
        }
        if let Some(diff) = diff::of(job, self.dir) {
            f.write_str("<details><summary>The diff</summary><pre>")?;
            diff.lines().try_for_each(|line| diff_line(f, line))?;
            f.write_str("</pre></details>\n")?;
        }
        f.write_str("</article>\n")
    }

    fn run(&self, f: &mut fmt::Formatter<'_>, run: &Run<'_>) -> fmt::Result {
        let start = DateTime::from_timestamp_millis(run.start_ms as i64).unwrap_or_default();
        let start = start.with_timezone(&Local).format("%a %-d %b, %H:%M:%S");
        let length = duration(run.length_ms() as f64 / 1000.0);
        writeln!(
            f,
            "<figure><figcaption><span>{start}</span><span>{length} later</span></figcaption>"
        )?;
        for (slot, bars) in &run.slots {
            write!(f, "<div class=\"slot\"><span>slot {slot}</span><div>")?;
            for Bar { job, attempt, span } in bars {
                let phase = match span.phase {
                    Phase::Running => "running",
                    Phase::Checking => "checking",
                    Phase::Waiting => "waiting",
                };
                let left = run.percent(span.start_ms);
                let width = run.percent(span.end_ms) - left;
                let id = Text(&self.report.jobs[*job].id);
                let length = duration(span.end_ms.saturating_sub(span.start_ms) as f64 / 1000.0);
                let outcome = outcome_in_words(attempt.outcome);
                writeln!(
                    f,
                    "<a href=\"#job-{job}\" class=\"{phase}\" style=\"left:{left:.3}%;width:{width:.3}%\" \
                     title=\"{id}: {phase} for {length}; {outcome}\">{id}</a>"
                )?;
            }
            f.write_str("</div></div>\n")?;
        }
        f.write_str("</figure>\n")
    }
}

fn diff_line(f: &mut fmt::Formatter<'_>, line: &str) -> fmt::Result {
    let element = match line.as_bytes().first() {
        Some(b'+') if !line.starts_with("+++ ") => "ins",
        Some(b'-') if !line.starts_with("--- ") => "del",
        Some(b' ') => return writeln!(f, "{}", Text(line)),
        _ => "b",
    };
    writeln!(f, "<{element}>{}</{element}>", Text(line))
}
