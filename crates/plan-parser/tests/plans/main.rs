//! Plans as people, models and tools write them.

#![allow(clippy::unwrap_used, reason = "tests")]

mod families;
mod lost_work;
mod order;
mod properties;
mod states;
mod syntax;

use plan_parser::{Error, Graph, Order, Plan, State, Task};

fn read(text: &str) -> Result<Graph, Error> {
    Plan::parse("plan", text)?.into_graph(Order::Auto)
}

fn graph(text: &str) -> Graph {
    read(text).unwrap_or_else(|error| panic!("{text}\n{error}"))
}

/// The tasks that are not left out, as in `a ✓; b; c < a b`. A group is in brackets.
fn shape(text: &str) -> String {
    shape_of(&graph(text))
}

fn shape_of(graph: &Graph) -> String {
    let name = |task: &Task| task.id.clone().unwrap_or(task.title.clone());
    let line = |task: &Task| {
        let mut after = Vec::from_iter(task.after.iter().map(|&at| name(&graph.tasks[at])));
        after.extend(task.after_outside.iter().map(|(name, _)| format!("?{name}")));
        let name = if task.is_group { format!("[{}]", name(task)) } else { name(task) };
        match task.state {
            State::Done => format!("{name} ✓"),
            _ if after.is_empty() => name,
            _ => format!("{name} < {}", after.join(" ")),
        }
    };
    Vec::from_iter(graph.tasks.iter().filter(|task| !task.is_left_out()).map(line)).join("; ")
}

/// All that the worker of the task with this title is told.
fn told(text: &str, title: &str) -> String {
    let graph = graph(text);
    let task = graph.tasks.iter().find(|task| task.title.contains(title)).unwrap();
    let passages = task.context.iter().map(|&at| graph.passages[at].as_str());
    Vec::from_iter(passages.chain(task.section.as_deref()).chain([task.text.as_str()])).join("\n")
}

fn refusal(text: &str) -> String {
    match read(text) {
        Ok(graph) => panic!("{text}\nwas read as {}", shape_of(&graph)),
        Err(error) => error.to_string(),
    }
}

fn warnings(text: &str) -> Vec<String> {
    let plan = Plan::parse("plan", text).unwrap_or_else(|error| panic!("{text}\n{error}"));
    Vec::from_iter(plan.warnings.iter().map(|(place, warning)| format!("{place}: {warning}")))
}
