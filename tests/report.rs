//! `task report` and `swarm-verify report`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

/// A board on which `good` has landed, `bad` has failed its check, and `late` waits for that.
fn after_a_run() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.ok("git config --global user.name Ann; git config --global user.email a@example.org
        git commit -q --allow-empty -m Start; sidewire team create t --as lead
        printf '1. good: <i>Good</i>\n2. bad: Bad\n3. late: Late\n' | sidewire task import -");
    let run = sandbox.sh(r#"sidewire task work --land --attempts 1 \
        --check 'echo "<b>checking"; [ ! -e bad ]' -- sh -c 'echo "<script>$SIDEWIRE_TASK" > $SIDEWIRE_TASK'"#);
    (sandbox, run.stdout)
}

#[test]
fn a_run_that_lands_ends_with_what_needs_a_person() {
    let (sandbox, printed) = after_a_run();
    let end =
        "  to go on: sidewire task retry bad\n3 jobs: 1 failed, 1 blocked, 1 completed; 1 landed\n";
    assert!(printed.ends_with(end), "{printed}");

    let report: Value = serde_json::from_str(&sandbox.ok("sidewire task report --json")).unwrap();
    let facts = |job: &Value| {
        json!(["id", "state", "attempts", "checked", "files", "cost_usd"].map(|key| &job[key]))
    };
    assert_eq!(
        json!(Vec::from_iter(report["jobs"].as_array().unwrap().iter().map(facts))),
        json!([
            ["bad", "failed", 1, false, ["bad"], null],
            ["late", "blocked", 0, false, [], null],
            ["good", "completed", 1, true, ["good"], null],
        ])
    );
    assert_eq!(report["jobs"][2]["commit"], sandbox.ok("git rev-parse HEAD").trim());
}

#[test]
fn the_page_has_each_diff_and_check_as_text_and_replaces_only_a_page() {
    let (sandbox, _) = after_a_run();
    let page = sandbox
        .ok("for _ in 1 2; do sidewire task report --html r.html > /dev/null; done; cat r.html");
    for text in [
        "+&#60;script&#62;good",
        "+&#60;script&#62;bad",
        "&#60;b&#62;checking",
        "&#60;i&#62;Good",
        "slot 1",
    ] {
        assert!(page.contains(text), "{text} is not in {page}");
    }
    assert!(sandbox.sh("sidewire task report --html good").stderr.contains("good is not a report"));
    assert_eq!(sandbox.read("good"), "<script>good\n");
}

#[test]
fn an_agent_s_log_is_in_words_unless_it_is_wanted_raw() {
    let sandbox = Sandbox::new();
    let event = r#"{"type":"item.completed","item":{"type":"agent_message","text":"All done."}}"#;
    sandbox.write("events", format!("{{\"type\":\"turn.started\"}}\n{event}\n"));
    sandbox.ok("swarm-verify map s a -- cat events");
    assert_eq!(sandbox.ok("swarm-verify logs s a | grep -v ^---"), "All done.\n");
    assert!(sandbox.ok("swarm-verify logs s a --raw").contains(event));
    assert_eq!(sandbox.ok("swarm-verify report s --short"), "1 job: 1 done\n");
}
