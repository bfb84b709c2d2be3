//! `task retry`: what the next attempt is told, and what is reopened.

use insta::assert_snapshot;

use super::{demo, session};

#[test]
fn a_retry_is_told_why_the_check_failed_and_what_a_person_noted() {
    assert_snapshot!(session(&demo(), r#"
        sidewire task add A --id a; sidewire task add B --id b
        check='echo "expected 3 in attempt $SIDEWIRE_ATTEMPT"; echo noise >&2; false'
        sidewire task work --attempts 1 --check "$check" -- true >/dev/null 2>&1
        try task retry --failed --note 'Round down.'
        try task work -- sh -c 'cat > {id}.in; cat "$SIDEWIRE_FEEDBACK" > {id}.feedback; echo slot $SIDEWIRE_SLOT'
        cat a.in; grep -c '^> ' b.feedback
        sidewire task logs a --follow | cut -d, -f1
    "#), @"
    a
    b
    a is pending again
    b is pending again
    completed a
    completed b
    # Task a: A

    ## Feedback

    The last attempt failed:

    > its check failed: exit status 1:
    > expected 3 in attempt 1
    > noise

    A person added this note:

    > Round down.
    4
    --- check of attempt 1
    expected 3 in attempt 1
    noise
    --- exit status 1
    --- attempt 1
    slot 1
    --- exit status 0
    ");
}

#[test]
fn reopening_a_part_reopens_what_it_is_a_part_of() {
    assert_snapshot!(session(&demo(), r"
        printf -- '- [ ] a: A\n  - [ ] part: Part\n- [ ] b: B (after: a)\n' | sidewire task import - >/dev/null
        sidewire task complete part --force >/dev/null
        try task retry part --force
        try task claim b
    "), @"
    a is pending again
    part is pending again
    sidewire: task b is blocked: it waits for a
    [1]
    ");
}

#[test]
fn a_completed_task_is_reopened_by_force_and_its_dependents_wait_for_it_again() {
    assert_snapshot!(session(&demo(), "
        sidewire task add A --id a; sidewire task add B --id b --after a
        try task complete a --force --result wrong
        try task retry a
        try task retry a --force
        try task list
        try task work -- echo right
        sidewire task show b --inputs | tail -1
    "), @"
    a
    b
    completed a; now ready: b
    sidewire: task a is completed; --force reopens it
    [1]
    a is pending again
    a [ready] A
    b [blocked] B (waits for a)
    completed a; now ready: b
    completed b
    > right
    ");
}
