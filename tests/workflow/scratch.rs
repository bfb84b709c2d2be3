use std::collections::BTreeSet;

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

#[test]
fn racing_handoffs_overwrite_none_and_leave_ten_and_a_sound_link() {
    let sandbox = Sandbox::new();
    let writers = sandbox.race(16, "echo $N | sidewire handoff write --session s1 --json");
    assert_eq!(writers.iter().map(|writer| &writer.stdout).collect::<BTreeSet<_>>().len(), 16);
    assert_eq!(sandbox.ok("cat .clavain/scratch/handoff-2*").lines().count(), 10);
    let latest = sandbox.read(".clavain/scratch/handoff-latest.md");
    assert_eq!(sandbox.ok("sidewire handoff latest"), latest);
}

#[test]
fn a_handoff_is_named_after_the_local_time() {
    let seen = Sandbox::new().ok("
        export TZ=XXX-13:30
        date +handoff-%Y-%m-%dT%H%M-01234567.md
        echo notes | sidewire handoff write --session 0123456789
        date +handoff-%Y-%m-%dT%H%M-01234567.md
        readlink .clavain/scratch/handoff-latest.md
    ");
    let names: Vec<_> = seen.lines().collect();
    assert!(names[..2].contains(&names[2]), "{seen}");
}

#[test]
fn notes_that_are_empty_or_a_hooks_json_are_refused() {
    let ran = Sandbox::new().sh("
        echo | sidewire handoff write; echo '{}' | sidewire handoff write --hook
        sidewire handoff latest
    ");
    assert_snapshot!(ran, @"
    [stderr] sidewire: cannot write a handoff: the notes are empty
    [stderr] sidewire: --hook takes stdin, which has the notes: give --session
    [exit 1]
    ");
}

#[test]
fn one_of_sixteen_callers_takes_the_agents_in_flight() {
    let sandbox = Sandbox::new();
    // Long tasks keep each caller reading for long enough that they overlap.
    let write = r#"sidewire inflight write --hook 'a1=x="y"' a{2..9}=$(printf %0100000d 0)"#;
    for _ in 0..5 {
        sandbox.ok(&format!(r#"echo '{{"session_id":"s1"}}' | {write}"#));
        let mut takers = sandbox.race(16, "sidewire inflight take | cut -c-60; exit $PIPESTATUS");
        takers.retain(|taker| taker.to_string() != "[exit 1]\n");
        let record = r#"{"session_id":"s1","agents":[{"id":"a1","task":"x=\"y\""},"#;
        assert!(takers.len() == 1 && takers[0].stdout.starts_with(record), "{takers:?}");
    }
}
