//! What holds for every plan.

use plan_parser::{Graph, State};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::{graph, read, shape};

/// Whether the task at `later` waits for the one at `earlier`, directly or through others.
fn waits(graph: &Graph, later: usize, earlier: usize) -> bool {
    let mut open =
        graph.tasks[later].after.iter().filter(|at| graph.tasks[**at].state == State::Open);
    open.any(|&at| at == earlier || waits(graph, at, earlier))
}

const ANY_TEXT: &str = r#"([ \t]{0,4}(- \[[ x]\] |-\[ \]|1\. |## Task [12]|## Phase 1|\*\*|```|<!--|> |---|\[\{"title":"|\{)?(T[12]:? |1\.1 |é: |\(|\)|after:? ?|needs |blocks: |id: |[12]|, |:|\*\*|~~|`|— |✅|"\}\]|\PC){0,7}\n){1,7}"#;

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 512,
        rng_seed: RngSeed::Fixed(27),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_a_plan_without_a_cycle_or_is_refused_by_name(text in ANY_TEXT) {
        match read(&text) {
            Ok(graph) => for (at, task) in graph.tasks.iter().enumerate() {
                prop_assert!(!task.title.trim().is_empty() && !waits(&graph, at, at));
            },
            Err(error) => prop_assert!(error.to_string().starts_with("plan")),
        }
    }

    /// Each task is (begins a phase, has `[P]`, is done).
    #[test]
    fn only_a_run_of_parallel_tasks_in_one_phase_is_unordered(
        tasks in prop::collection::vec(any::<(bool, bool, bool)>(), 1..10),
    ) {
        let mut text = String::new();
        for (n, &(begins_phase, is_parallel, is_done)) in tasks.iter().enumerate() {
            text += if begins_phase { "## Phase 1\n" } else { "" };
            text += &format!("- [{}] T{n} {}Do\n", if is_done { 'x' } else { ' ' }, if is_parallel { "[P] " } else { "" });
        }
        let graph = graph(&text);
        let open = || (0..tasks.len()).filter(|&n| !tasks[n].2);
        for (a, b) in open().flat_map(|b| open().filter(move |&a| a < b).map(move |a| (a, b))) {
            let is_one_run = tasks[a].1 && tasks[a + 1..=b].iter().all(|task| !task.0 && task.1);
            prop_assert_eq!(waits(&graph, b, a), !is_one_run, "{}", text);
        }
    }

    #[test]
    fn a_graph_is_the_same_in_markdown_and_in_json(
        edges in prop::collection::vec(prop::collection::btree_set(0..8_usize, 0..3), 8),
    ) {
        let after = |n: usize| Vec::from_iter(edges[n].range(n + 1..).map(|it| format!("t{it}")));
        let markdown = (0..8).map(|n| format!("- [ ] t{n}: Do (after: {})\n", after(n).join(", ")));
        let json = (0..8).map(|n| json!({"id": format!("t{n}"), "title": "Do", "after": after(n)}));
        let lines = (0..8).map(|n| format!("t{n} < {}", after(n).join(" ")).trim_end_matches(" < ").to_owned());
        let expected = Vec::from_iter(lines).join("; ");
        prop_assert_eq!(&shape(&String::from_iter(markdown)), &expected);
        prop_assert_eq!(&shape(&json!(Vec::from_iter(json)).to_string()), &expected);
    }
}
