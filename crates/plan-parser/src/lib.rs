//! Turns the text of a plan into a list of tasks. It does no I/O.
//!
//! A plan is Markdown or JSON, as written by a person, by an agent's plan mode, or by spec-kit, Kiro,
//! OpenSpec, task-master, beads, Backlog.md or a ralph loop. [`Plan::parse`] finds the tasks and the
//! dependencies that they state. [`Plan::into_graph`] adds the order that the layout implies.
//!
//! ```
//! use plan_parser::{Order, Plan};
//!
//! let text = "Do not touch production.\n\n1. Write the test\n2. Make it pass";
//! let graph = Plan::parse("plan.md", text)?.into_graph(Order::Auto)?;
//! let second = &graph.tasks[1];
//! assert_eq!((second.title.as_str(), &second.after[..]), ("Make it pass", &[0][..]));
//! assert_eq!(graph.passages[second.context[0]], "Do not touch production.");
//! # Ok::<(), plan_parser::Error>(())
//! ```
//!
//! - **Nothing is half read.** What is unclear is an [`Error`] that names its line.
//! - **No text is lost.** What is not a task is a passage, which the tasks below it share.
//! - **Size is linear.** So is the number of dependencies, however large the phases are.

mod backlog;
mod error;
mod graph;
mod json;
mod markdown;
mod parse;
mod plan;
mod reading;
mod references;
mod source;
mod stages;
mod task;
mod words;

pub use error::{Error, Place};
pub use graph::{Graph, Order};
pub use parse::MAX_BYTES;
pub use plan::{Plan, Rule};
pub use task::{Priority, State, Task};
