use std::collections::BTreeSet;

use insta::assert_snapshot;

use crate::container::Container;
use crate::sandbox::Sandbox;

#[test]
fn racing_handoffs_overwrite_none_and_leave_ten_and_a_sound_link() {
    let sandbox = Sandbox::new();
    let writers = sandbox.race(16, "echo $N | sidewire handoff write --session s1 --json");
    assert_eq!(writers.iter().map(|writer| &writer.stdout).collect::<BTreeSet<_>>().len(), 16);
    assert_eq!(sandbox.ok("cat .clavain/scratch/handoff-2*").lines().count(), 10);
    let latest = sandbox.read(".clavain/scratch/handoff-latest.md");
    assert_eq!(sandbox.ok("sidewire handoff show"), latest);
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
        sidewire handoff show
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

#[test]
fn handoffs_from_containers_that_each_have_their_own_tmp_overwrite_none() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    let script = "for i in {1..10}; do echo $N | sidewire handoff write --session s1 --json; done";
    let writers = sandbox.race(6, &container.private_tmp().command(script));
    let paths: BTreeSet<_> = writers.iter().flat_map(|writer| writer.stdout.lines()).collect();
    assert_eq!(paths.len(), 60, "{writers:?}");
}

#[test]
fn handoffs_that_are_dated_ahead_do_not_push_out_new_ones() {
    let kept = Sandbox::new().ok("
        mkdir -p .clavain/scratch
        touch -t 209901010000 .clavain/scratch/handoff-2099-01-01T0000-s{0..9}.md
        for notes in one two; do echo $notes | sidewire handoff write; done
        cat .clavain/scratch/handoff-2* | sort; ls .clavain/scratch | grep -c handoff-2
    ");
    assert_eq!(kept, "one\ntwo\n10\n");
}

#[test]
fn agents_in_flight_stay_on_record_until_they_have_been_printed() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire inflight write a1=review");
    let full_disk = "trap '' XFSZ; ulimit -f 0; sidewire inflight take >out";
    assert_eq!(sandbox.sh(full_disk).code, 3);
    assert_eq!(sandbox.sh("sidewire inflight take >&-").code, 3);
    assert!(sandbox.ok("sidewire inflight take").contains("review"));
    assert_eq!(sandbox.sh("sidewire inflight take").code, 1);
}

#[test]
fn commands_whose_stdin_is_taken_do_not_offer_hook() {
    let help = Sandbox::new().ok("sidewire handoff write --help; sidewire dispatch track --help");
    assert!(help.contains("--session") && !help.contains("--hook"), "{help}");
}
