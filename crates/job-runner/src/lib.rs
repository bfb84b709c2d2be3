//! The one pool and the one loop that run jobs.
//!
//! A [`Source`] hands out jobs, and a [`Runner`] sees each [`Job`] to its end on one of its slots.
//! Every attempt goes the same way, which `job_loop.rs` has on one screen:
//!
//! ```text
//! prepare -> run -> judge -> check -> land -> record
//! ```
//!
//! `sidewire task work` and `swarm-verify map` are two such sources. `examples/own_job.rs` is a
//! third.
//!
//! | An attempt ends as | Counts | Then |
//! |---|---|---|
//! | done | | the job is completed |
//! | [failed](Setback::Failed) | yes | the next attempt is told why |
//! | [in conflict](Setback::Conflict) with work that landed meanwhile | no | again, on the new tip |
//! | [blocked](Setback::Blocked): the agent needs a person | | the job fails at once |
//! | [limited](Setback::Limited) | no | every slot waits for the reset |
//! | [halted](Setback::Halted): not the job's fault | no | the run ends, and leaves the job pending |
//! | [stopped](Setback::Stopped) | no | the job is given back |
//!
//! Every command gets these variables, as does the check:
//!
//! | Variable | Is |
//! |---|---|
//! | `$SIDEWIRE_ATTEMPT` | one more than the attempts that have failed |
//! | `$SIDEWIRE_SLOT` | from 1 to [`Runner::slots`], and no other running job's of this run |
//! | `$SIDEWIRE_FEEDBACK` | a file that says why the last attempt failed, and is empty if none has |
//!
//! # Guarantees
//!
//! - **Race.** A job is run under its [`Hold`], so two attempts at it never overlap, on any host.
//! - **Kill.** A killed runner abandons its slots, and their next holders first end what is left of
//!   its commands. If only its [launcher](Runner::launcher) is killed, no attempt is lost. Work
//!   that was finished in a worktree is landed by the next runner, and is never done twice.
//! - **Power loss.** Nothing is synced here. What a finished job stores is up to its source.

mod agent;
mod allowance;
mod attempt;
mod command;
mod excerpt;
mod feedback;
mod job;
mod job_loop;
mod judge;
mod output;
mod pace;
mod pool;
mod prompt;
mod run_state;
mod runner;
mod setback;
mod streams;
mod submit;
mod template;
mod watchdog;
mod workplace;

pub use agent_formats::Client;
pub use child_run::Ending;
pub use job::{CommitFacts, Invocation, Job, JobEnd, JobFacts, Retry, Source, Stdin, StdoutFile};
pub use job_history::{History, Log, Usage};
pub use job_slot::{Hold, Name, Slot, Take};
pub use landing::Options as Land;
pub use output::Output;
pub use run_state::Progress;
pub use runner::Runner;
pub use setback::{Halt, Setback};
pub use template::{CommandTemplate, Placeholder, fill};
pub use until::{Cancel, Until};
pub use watchdog::finish_under_lock;
