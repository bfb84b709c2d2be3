use insta::assert_snapshot;

use super::{ROOT, demo, session};
use crate::sandbox::{Ran, Sandbox};

/// Defines `asked`, which waits for mail to `lead`, prints it, and sets `$id` to its question.
fn with_questions(sandbox: &Sandbox, script: &str) -> Ran {
    let asked = r#"asked() {
        sidewire inbox wait --timeout 100s | tee mail; id=$(grep -o 'q-[0-9a-f]*' mail | head -1)
    }"#;
    session(sandbox, &format!("{asked}\n{{ {script}\n}} 2>&1 | sed -E 's/q-[0-9a-f]{{6}}/ID/g'"))
}

#[test]
fn a_question_is_answered_only_by_its_own_reply() {
    assert_snapshot!(with_questions(&demo(), "
        try inbox ask lead 'Which port?' --as ann > answer &
        asked
        try inbox broadcast 'main is green'
        try inbox send ann 9090
        try inbox reply $id 7070 --as bob
        try inbox reply $id
        try inbox reply $id 8080
        wait; cat answer
        try inbox reply $id 8080
        try inbox reply $id 6060
        try inbox reply q-0 1
        try inbox read --as ann
    "), @r#"
    ann [question ID]: Which port?
      To answer: sidewire inbox reply ID --team demo 'TEXT'
    sent to ann, bob
    sidewire: question ID is for lead to answer
    [1]
    sidewire: "" is not a reply: use a few words, --approve or --reject
    [3]
    answered ann
    8080
    answered ann
    sidewire: question ID has been answered already
    [1]
    sidewire: there is no question q-0
    [1]
    lead to all: main is green
    lead: 9090
    "#);
}

#[test]
fn a_plan_needs_a_verdict_and_a_rejection_is_a_no() {
    assert_snapshot!(with_questions(&demo(), r"
        printf '1. Drop the table\n' > plan.md
        try inbox ask lead 'May I?' --plan plan.md --as ann > answer &
        asked
        try inbox reply $id fine
        try inbox reply $id 'keep it' --reject
        wait; cat answer
    "), @r#"
    ann [question ID]: May I?
      
      1. Drop the table
      
      To answer: sidewire inbox reply ID --team demo --approve (or 'WHY' --reject)
    sidewire: "fine" is not a verdict: use --approve or --reject
    [3]
    answered ann
    rejected: keep it
    [1]
    "#);
}

#[test]
fn a_question_outlasts_its_wait_and_is_not_asked_twice() {
    assert_snapshot!(with_questions(&demo(), "
        try inbox ask lead 'Go?' --timeout 0 --as stranger
        try inbox ask lead 'Go?' --timeout 0 --as stranger
        asked
        try inbox compact > /dev/null
        try inbox reply $id --approve
        try inbox read --peek --as stranger
        try inbox wait --reply $id --as stranger
        try inbox read --as stranger
    "), @"
    sidewire: timed out after 0s, waiting for the reply to ID; `sidewire inbox wait --reply ID` waits again
    [124]
    sidewire: timed out after 0s, waiting for the reply to ID; `sidewire inbox wait --reply ID` waits again
    [124]
    stranger [question ID]: Go?
      To answer: sidewire inbox reply ID --team demo 'TEXT'
    answered stranger
    lead [reply to ID]: approved
    approved
    ");
}

#[test]
fn the_leader_admits_or_refuses_those_who_ask_to_join() {
    assert_snapshot!(with_questions(&demo(), "
        try team admit eve
        try team join demo --request --as eve > answer &
        asked
        try team admit eve --as ann
        try team refuse eve --reason full
        wait; cat answer
        try team join demo --request --as zoe > answer &
        asked > /dev/null
        try team admit zoe
        wait; cat answer
        try team join demo --request --as zoe
        try team show
    "), @"
    sidewire: eve has not asked to join
    [1]
    eve [question ID]: May I join team demo as a worker?
      To answer: sidewire inbox reply ID --team demo --approve (or 'WHY' --reject)
    sidewire: question ID is for lead to answer
    [1]
    refused eve
    rejected: full
    [1]
    admitted zoe
    approved
    demo (flat, led by lead)
      lead (leader)
      ann (worker)
      bob (worker)
      zoe (worker)
    ");
}

#[test]
fn asking_keeps_to_its_own_deadline_behind_a_lock() {
    let sandbox = demo();
    let lock = locks::Lock::fcntl(sandbox.path(&format!("{ROOT}/teams/demo/.lock")));
    let _held = lock.try_acquire().unwrap().unwrap();
    for command in ["inbox ask lead Go?", "team join demo --request"] {
        // A command that waited for as long as the lock allows would outlast the test.
        let ran = sandbox.sh(&format!("sidewire {command} --as eve --timeout 0 --lock-timeout 1h"));
        assert!(ran.code == 124 && ran.stderr.contains(".lock"), "{ran}");
    }
}

#[test]
fn nobody_waits_for_the_answer_of_one_who_has_left() {
    let ran = demo().sh("
        sidewire inbox ask bob 'Which port?' --as ann & asker=$!
        sidewire inbox wait --as bob --timeout 100s >/dev/null; sidewire team leave --as bob >/dev/null
        sidewire status --problems || exit 9
        wait $asker");
    assert!(ran.code == 1 && ran.stderr.contains("bob is not a member"), "{ran}");
}
