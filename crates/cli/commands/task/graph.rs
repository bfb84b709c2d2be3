use std::collections::{HashMap, HashSet};

use clap::Args;
use task_board::{Board, Task, TaskId};

use crate::frame::{Context, Exit, ListArgs, Outcome};

/// A branch deeper than this goes on as a tree of its own, so that long chains fit a terminal.
const MAX_DEPTH: usize = 10;

#[derive(Args, Debug)]
#[command(after_help = task_example!(
    "sidewire task add 'Test it' --id test --after build",
    "sidewire task graph",
))]
pub(super) struct Graph {
    /// Print a Mermaid flowchart
    #[arg(long)]
    mermaid: bool,
    #[command(flatten)]
    list: ListArgs,
}

/// Every task, then every dependency that is missing or unreadable, by position.
pub(super) struct Nodes {
    ids: Vec<TaskId>,
    labels: Vec<String>,
    dependents: Vec<Vec<usize>>,
}

impl Graph {
    pub(super) fn run(self, board: Board<'_>, cx: &mut Context) -> Outcome {
        let listing = board.list()?;
        let labelled = || listing.cards.iter().map(|card| (&card.task, card.summary()));
        let nodes = || Nodes::of(labelled(), |id| format!("{id} [missing or unreadable]"));
        if cx.json {
            cx.out.json(&listing);
        } else if self.mermaid {
            cx.out.list(nodes().mermaid(), true);
        } else {
            cx.out.list(nodes().trees(), self.list.all);
        }
        Ok(Exit::Yes)
    }
}

impl Nodes {
    /// `label_absent` labels a dependency that is not among the tasks.
    pub(super) fn of<'a>(
        labelled: impl Iterator<Item = (&'a Task, String)>,
        label_absent: impl Fn(&TaskId) -> String,
    ) -> Self {
        let (tasks, labels): (Vec<_>, _) = labelled.unzip();
        let ids = tasks.iter().map(|task| task.id.clone()).collect();
        let mut nodes = Self { ids, labels, dependents: vec![Vec::new(); tasks.len()] };
        let mut places: HashMap<_, _> = tasks.iter().map(|task| &task.id).zip(0..).collect();
        for (dependent, task) in tasks.iter().enumerate() {
            for id in &task.dependencies {
                let place = *places.entry(id).or_insert_with(|| nodes.add(id, label_absent(id)));
                nodes.dependents[place].push(dependent);
            }
        }
        nodes
    }

    fn add(&mut self, id: &TaskId, label: String) -> usize {
        self.ids.push(id.clone());
        self.labels.push(label);
        self.dependents.push(Vec::new());
        self.ids.len() - 1
    }

    /// Each task above those that wait for it.
    pub(super) fn trees(&self) -> Vec<String> {
        let waiting: HashSet<_> = self.dependents.iter().flatten().collect();
        // Those that wait come last, for what is too deep or hangs on a cycle.
        let mut roots: Vec<_> = (0..self.ids.len()).collect();
        roots.sort_by_key(|node| waiting.contains(node));
        let mut lines = Vec::new();
        let mut drawn = HashSet::new();
        for root in roots {
            if drawn.insert(root) {
                lines.push(self.labels[root].clone());
                self.draw_below(root, "", &mut drawn, &mut lines);
            }
        }
        lines
    }

    fn draw_below(
        &self,
        parent: usize,
        indent: &str,
        drawn: &mut HashSet<usize>,
        lines: &mut Vec<String>,
    ) {
        let is_deep = indent.chars().count() / 3 + 1 == MAX_DEPTH;
        let mut below = self.dependents[parent].iter().copied().peekable();
        while let Some(node) = below.next() {
            let (branch, trunk) =
                if below.peek().is_some() { ("├─", "│ ") } else { ("└─", "  ") };
            if drawn.contains(&node) {
                lines.push(format!("{indent}{branch} {} (see above)", self.ids[node]));
            } else if is_deep {
                lines.push(format!("{indent}{branch} {} (see below)", self.ids[node]));
            } else {
                drawn.insert(node);
                lines.push(format!("{indent}{branch} {}", self.labels[node]));
                self.draw_below(node, &format!("{indent}{trunk} "), drawn, lines);
            }
        }
    }

    fn mermaid(&self) -> impl Iterator<Item = String> {
        let boxes = self.labels.iter().enumerate();
        let boxes = boxes.map(|(node, label)| format!("  t{node}[\"{}\"]", escape(label)));
        let arrows = (self.dependents.iter().enumerate())
            .flat_map(|(from, all)| all.iter().map(move |to| format!("  t{from} --> t{to}")));
        ["flowchart TD".to_owned()].into_iter().chain(boxes).chain(arrows)
    }
}

/// Turns what Mermaid would take for markup into its entity codes.
fn escape(label: &str) -> String {
    let mut escaped = String::new();
    for c in label.chars() {
        match c {
            '"' | '#' | '%' | '&' | '<' | '>' | '`' => escaped += &format!("#{};", u32::from(c)),
            _ => escaped.push(c),
        }
    }
    escaped
}
