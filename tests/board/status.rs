use insta::assert_snapshot;
use serde_json::Value;

use super::{EVENT, busy, inventory, steady};
use crate::sandbox::Sandbox;

#[test]
fn with_nothing_in_use_it_says_how_to_start_and_that_works() {
    let sandbox = Sandbox::new();
    let before = inventory(&sandbox);
    let advice = sandbox.ok("sidewire status");
    assert_eq!(inventory(&sandbox), before);
    sandbox.ok(advice.split_once('\n').unwrap().1);
    assert_snapshot!(steady(&sandbox, &sandbox.ok("sidewire status")), @"
    swarm tmp/swarm/s1: 1 done (Ns ago)
    tasks project: 0 completed
    signal a1: hello (Ns ago)
    ");
}

#[test]
fn every_part_is_shown_with_problems_first_and_nothing_is_changed() {
    let (sandbox, _live) = busy();
    let before = inventory(&sandbox);
    let text = sandbox.ok("sidewire status");
    let json: Value = serde_json::from_str(&sandbox.ok("sidewire status --json")).unwrap();
    sandbox.sh("sidewire doctor");
    assert_eq!(inventory(&sandbox), before);

    assert_snapshot!(steady(&sandbox, &text), @"
    problem: deck billing: needs-attention (question)
    problem: swarm tmp/swarm/audit: auth failed; docs invalid
      auth: exit status 1: 429 rate limit
      docs: names docs.md, which does not exist
    swarm tmp/swarm/audit: 5 done, 1 failed, 1 invalid, 1 running (Ns ago)
    dj lead: idle (Ns ago)
    deck checkout: working (Ns ago)
    deck billing: needs-attention (Ns ago)
    tasks shop: 1 completed, 1 claimed, 1 ready, 1 blocked
    dispatch review: thinking, for Ns
    signal builder: reserved db/migrations/* (Ns ago)
    mail shop/builder: 1 unread
    mutex sprint-lock-iv-7: held by pid N
    phase iv-7: executing (Ns ago)
    checkpoint iv-7: executing, after plan
    ");
    assert_eq!(json["swarms"][0]["workers"][0]["reason"], "exit status 1: 429 rate limit");
    assert_eq!(json["teams"][0]["in_progress"][0]["owner"], "builder");
}

#[test]
fn swarms_are_found_from_a_subdirectory_and_each_counts_once() {
    let sandbox = Sandbox::new();
    let text = sandbox.ok("
        for session in tmp/mux/a elsewhere; do swarm-verify expect $session w; done
        mkdir tmp/mux/not-a-session src; cd src
        sidewire status --swarm ../elsewhere --swarm ../tmp/mux/a/.signals --swarm typo
    ");
    assert_snapshot!(text, @"
    problem: cannot read typo: No such file or directory (os error 2)
      correct the file, or move it away
    swarm ../elsewhere: 0 done, 1 missing
    swarm ../tmp/mux/a: 0 done, 1 missing
    ");
}

#[test]
fn a_damaged_file_hides_only_itself_and_no_escape_gets_out() {
    let sandbox = Sandbox::new();
    sandbox.write(".clavain/checkpoint.json", "{");
    sandbox.write(".booth/sidewire/decks.json", "[");
    let text = sandbox.ok(r"sidewire signal emit message $'\e[2Jhi' --as a; sidewire status");
    assert_snapshot!(steady(&sandbox, &text), @"
    problem: cannot read /home/me/project/.git/sidewire/decks/decks.json: invalid JSON: EOF while parsing a list at line 1 column 1
      correct the file, or move it away
    problem: cannot read /home/me/project/.clavain/checkpoint.json: invalid JSON: EOF while parsing an object at line 1 column 1
      correct the file, or move it away
    signal a: �[2Jhi (Ns ago)
    ");
}

#[test]
fn problems_are_listed_most_urgent_first_and_alone_they_decide_the_exit_status() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire team create shop --as lead; sidewire task add Ship --id ship");
    assert_eq!(sandbox.sh("sidewire status --problems").to_string(), "");

    sandbox.ok(&format!(
        "{EVENT}
        swarm-signal tmp/swarm/s1/.signals/api --status fail --error 'no key'
        sidewire task claim ship --as lead; sidewire task fail ship --reason 'tests red' --as lead
        for agent in a{{1..9}}; do event $agent UserPromptSubmit; done
        TMUX=/s,1,0 TMUX_PANE=%7 event web PermissionRequest \"$asks\""
    ));
    assert_snapshot!(sandbox.sh("sidewire status --problems"), @"
    problem: agent web: needs-attention (permission) in pane %7: Bash: npm publish
    problem: team shop: task ship has failed: tests red
      sidewire task retry ship --team shop
    problem: swarm tmp/swarm/s1: api failed
      api: no key
    [exit 1]
    ");
    let json: Value = serde_json::from_str(&sandbox.ok("sidewire status --json")).unwrap();
    let kinds = json["problems"].as_array().unwrap().iter().map(|problem| &problem["kind"]);
    assert_eq!(Vec::from_iter(kinds), ["agent-waiting", "failed-task", "bad-workers"]);
    assert_eq!(json["problems"][2]["text"], "swarm tmp/swarm/s1: api failed");
}

#[test]
fn a_working_agent_is_not_cut_for_idle_ones() {
    let said = Sandbox::new().ok(&format!(
        "{EVENT} for agent in a{{1..9}}; do event $agent Stop; done
        event z UserPromptSubmit; sidewire status"
    ));
    assert!(said.starts_with("agent z: working"), "{said}");
}

#[test]
fn a_deck_that_reports_a_failure_is_a_problem() {
    let ran = Sandbox::new().sh("
        sidewire deck add w --session q >/dev/null; mkdir -p .booth/reports
        printf -- '---\\nstatus: FAIL\\n---\\n' >.booth/reports/w.md; sidewire status --problems");
    assert!(ran.stdout.starts_with("problem: deck w reports FAIL\n") && ran.code == 1, "{ran}");
}
