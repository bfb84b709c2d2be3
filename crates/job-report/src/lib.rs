//! What a run of jobs did and cost, with what needs a person first.
//!
//! A [`Report`] is made from where each job stands, which its store knows, and from the records of
//! its attempts. It serialises as JSON, and gives [lines](Report::lines) or [a page](Report::html).
//!
//! ```
//! use job_report::{Job, Past, Report, Standing};
//!
//! let standing = Standing::NeedsPerson("failed".to_owned());
//! let job = Job::new("build", standing, Some("no compiler".to_owned()), Past::default());
//! let report = Report::new("nightly", vec![job]);
//! assert_eq!(report.short_lines(), ["build [failed]", "  no compiler", "1 job: 1 failed"]);
//! ```
//!
//! What is unknown is left out, or is `null`: it is never 0. Users' text stays text, in a terminal
//! and on the page. Nothing here writes a file.

mod diff;
mod html;
mod report;
mod text;
mod timeline;

pub use job_history::Past;
pub use report::{Job, Report, Standing};
