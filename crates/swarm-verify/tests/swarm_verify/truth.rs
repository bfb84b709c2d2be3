use swarm_verify::Criteria;

use crate::{Scratch, criteria, name};

#[test]
fn a_claim_is_checked_against_the_disk() {
    let scratch = Scratch::with(&[
        ("../above.md", "12345"),
        ("out/empty.md", ""),
        (".signals/a.done", "path: above.md\nsize: 5\n"),
        (".signals/b.done", "path: above.md\nsize: 6\n"),
        (".signals/c.done", "path: absent.md\nsize: 5\n"),
        (".signals/d.done", "path: out/empty.md\nsize: 0\n"),
        (".signals/e.done", "path: out\nsize: 1\n"),
        (".signals/f.done", "path: above.md\nsize: 1KB\n"),
        (".signals/g.done", ""),
    ]);
    let usual = scratch.states(&Criteria::default());
    assert_eq!(usual, "a=done b=invalid c=invalid d=invalid e=done f=done g=done");
    let other = scratch.states(&criteria(|c| (c.strict, c.allow_empty) = (true, true)));
    assert_eq!(other, "a=done b=invalid c=invalid d=done e=done f=invalid g=invalid");
    let warnings = scratch.session.status(&Criteria::default()).unwrap().warnings;
    assert!(warnings.iter().any(|w| w.to_string() == "above.md: both a and b claim it"));
}

#[test]
fn an_earlier_wave_cannot_stand_in_for_an_absent_worker() {
    let scratch = Scratch::with(&[(".signals/plan.done", ""), (".signals/w1.done", "")]);
    let two = criteria(|c| c.expected = Some(2));
    assert!(scratch.session.status(&two).unwrap().complete);

    scratch.session.expect(&[name("w1"), name("w2"), name("w1")]).unwrap();
    scratch.session.expect(&[name("w2")]).unwrap();
    assert_eq!(scratch.states(&two), "w1=done w2=missing");
    assert_eq!(scratch.states(&criteria(|c| c.names = vec![name("plan")])), "plan=done");
    let roster = std::fs::read_to_string(scratch.session.signals_dir().join(".roster"));
    assert_eq!(roster.unwrap(), "w1\nw2\n");
}

#[test]
fn nobody_is_not_complete() {
    assert!(!Scratch::with(&[]).session.status(&Criteria::default()).unwrap().complete);
}

#[test]
fn a_fresh_expectation_forgets_signals_in_every_place_and_deaths() {
    let files = [".signals/a.done", ".signals/a.fail", "x/.signals/a.done", ".signals/b.done"];
    let scratch = Scratch::with(&files.map(|path| (path, "")));
    scratch.write(".signals/.c.run", r#"{"pid":1,"group":2}"#);
    scratch.session.expect(&["a", "b", "c"].map(name)).unwrap();
    assert_eq!(scratch.states(&Criteria::default()), "a=failed b=done c=dead");
    scratch.session.expect_fresh(&["a", "c"].map(name)).unwrap();
    assert_eq!(scratch.states(&Criteria::default()), "a=missing b=done c=missing");
}

#[test]
fn a_run_killed_before_it_set_the_last_signal_aside_is_dead() {
    let starting = (".signals/.w.run", r#"{"pid":1,"group":null}"#);
    let signal = (".signals/w.done", "");
    assert_eq!(Scratch::with(&[signal, starting]).states(&Criteria::default()), "w=dead");
    assert_eq!(Scratch::with(&[starting, signal]).states(&Criteria::default()), "w=done");
}

#[test]
fn a_status_is_understood_however_it_is_dressed() {
    let scratch = Scratch::with(&[
        ("o", "1"),
        (".signals/a.done", "path: o\nsize: 1\nstatus: Failed (rate limit)\n"),
        (".signals/b.done", "```json\n{\"status\": \" fail \"}\n```\n"),
        (".signals/c.done", "- path: o\n- **status**: failed.\n"),
        (".signals/d.done", "* **Path**: o\n* **Size**: 1\n* **Status**: Completed\n"),
        (".signals/e.done", "path: o\nsize: 1\nstatus: in_progress\n"),
    ]);
    assert_eq!(scratch.states(&Criteria::default()), "a=failed b=failed c=failed d=done e=done");
    assert!(scratch.states(&criteria(|c| c.strict = true)).ends_with("d=done e=invalid"));
}

#[test]
fn a_failure_is_one_however_it_was_typed() {
    let failures = [
        (r#"{"path":"o","success":false,"error":"tests red"}"#, "tests red"),
        (r#"{"path":"o","status":"completed","ok":false}"#, "ok: false"),
        (r#"{"path":"o","error":"tests red"}"#, "tests red"),
        ("FAILED: rate limit\n", "rate limit"),
        ("path: o\nFAILED - ran out of time\n", "FAILED - ran out of time"),
        ("Here is my signal:\n{\n  \"status\": \"fail\",\n  \"error\": \"no\"\n}\nSorry!", "no"),
        ("// my signal\n{\"status\":\"fail\"}", "unknown"),
        ("Result follows {\"status\":\"fail\"}", "unknown"),
        ("Signal:\n{\n  \"status\": \"fail\", // sadly\n}", "\"fail\", // sadly"),
        ("path: o\nstatus: timeout\n", "status: timeout"),
        ("path: o\n**Status:** Blocked on review\n", "status: Blocked on review"),
        ("path: o\nstatus: not done\n", "status: not done"),
        ("path: o\nerror: none\nsuccess: false\n", "none success: false"),
        ("path: o\nresult: failure\n", "failure"),
        (r#"{"path":"o","errors":["tests red"]}"#, r#"["tests red"]"#),
        (r#"{"path":"o","exit_code":1}"#, "exit_code: 1"),
        (r#"{"w":{"status":"failed"}}"#, r#"{"status":"failed"}"#),
    ];
    for (text, reason) in failures {
        let scratch = Scratch::with(&[("o", "1"), (".signals/w.done", text)]);
        let worker = scratch.session.status(&Criteria::default()).unwrap().workers.remove(0);
        assert_eq!(
            format!("{} {}", worker.state, worker.reason.unwrap_or_default()),
            format!("failed {reason}"),
            "{text}"
        );
    }
}

#[test]
fn a_last_line_is_a_failure_only_if_it_says_so() {
    let state = |line: &str| {
        let text = format!("path: o\nsize: 1\n{line}\n");
        Scratch::with(&[("o", "1"), (".signals/w.done", &text)]).states(&Criteria::default())
    };
    let failures = "success: false # tests red|success: false (tests red)|success: **false**|\
        **Success:** No, tests are red|\"success\":0|{\"success\":0}|success: 0|\
        FAILED (attempt 2): rate limit|FAILED at 12:30|Failed to finish: rate limit|\
        TIMEOUT: after 10m|CANCELED: by user|FAILED:|1. status: failed|> status: failed|\
        error: none\nFAILED: x|error: none\nresult: failure|error: none\n**Success:** no|\
        failed: 0\nFAILED: x|status=failed|status = \"failed\"|Task failed: rate limit|Task failed.|\
        status: tests failed|status: 9 passed, 1 failed|status: incomplete|status: rate_limited|\
        FAILED: 0 of 12 files converted|error: 0 bytes written|path=o status=failed|\
        Task status: FAILED|exit_status: failed|verdict: FAIL|API Error: 429 rate limit|\
        <status>failed</status>|{'status': 'failed'}|status: done (FAILED)|status: complete failure";
    for line in failures.split('|') {
        assert_eq!(state(line), "w=failed", "{line}");
    }
    let others = "failed: 0|failed: 0 of 12|failed:|timeout: 30|TIMEOUT: 30s|ERROR:|ERROR: none|\
        Tests failed: 0|Failed attempts: 1|failed_tests: []|0 failed: all good|ok: 0|success: 0.9|\
        done: no changes needed|done: no-op|ok: false positives removed|success: true # no errors|\
        status: no tests failed|status: 9 passed, 0 failed|status: fixed failing tests|\
        status=success|note: it had status=failed|Fixed the test that failed|error: none\nresult: ok|\
        Tests failed: 0/12|Tests failed: 0, passed: 12|Tests failed: none (all 12 pass)|\
        What failed: nothing|## What failed|FALSE POSITIVES: 3|ERROR HANDLING: looks fine|\
        BLOCKED BY: nothing|The API now returns status=error for bad input|ok: false alarm|\
        status: done, 0 failed|status: done (failed tests fixed)|Previous status: failed|errors: 3|\
        exit_code: 0|<status>ok</status>";
    for line in others.split('|') {
        assert_eq!(state(line), "w=done", "{line}");
    }
}

#[test]
fn a_success_that_its_own_conclusion_denies_is_unclear() {
    let signal = r#"{"path":"o","size":1,"status":"completed","conclusion":"failure"}"#;
    let scratch = Scratch::with(&[("o", "1"), (".signals/w.done", signal)]);
    assert_eq!(scratch.session.status(&Criteria::default()).unwrap().warnings.len(), 1);
    assert_eq!(scratch.states(&Criteria::default().strict(true)), "w=invalid");
}

#[test]
fn a_success_may_mention_failures_and_dress_its_path() {
    let successes = [
        "path: o\nstatus: success\nfailed: 2\nerror: one retry\n",
        "path: o\nerror: none\nfailed: 0\ntimeout: 30\n",
        "Error handling is reviewed.\npath: o\nnote: the API said {\"status\":\"fail\"}\n",
        "path: `o`\n",
        "path: `o` - my report\n",
        "path: o  # the report\n",
        "**path:** o (1 byte)\n",
        "path: p (draft)\n",
        "Done!\n```json\n{\"path\": \"o\", \"success\": true}\n```\n",
    ];
    for text in successes {
        let scratch = Scratch::with(&[("o", "1"), ("p (draft)", "1"), (".signals/w.done", text)]);
        let status = scratch.session.status(&Criteria::default()).unwrap();
        assert!(status.complete && status.workers[0].size == Some(1), "{text}: {status}");
    }
}

#[test]
fn a_signal_of_another_trace_that_came_after_ours_began_is_doubted() {
    let signal = |trace| format!("path: o\nsize: 1\nstatus: success\ntrace_id: {trace}\n");
    let scratch = Scratch::with(&[
        ("o", "1"),
        (".signals/before.done", &signal("run1")),
        (".trace", "run2\n"),
        (".signals/late.done", &signal("run1")),
        (".signals/ours.done", &signal("run2")),
    ]);
    let strict = Criteria::default().strict(true);
    assert_eq!(scratch.states(&strict), "before=done late=missing ours=done");
    let status = scratch.session.status(&Criteria::default()).unwrap();
    let doubts: Vec<_> =
        status.warnings.iter().map(ToString::to_string).filter(|w| w.contains("trace")).collect();
    assert!(status.complete && doubts.len() == 1 && doubts[0].contains("late.done"), "{doubts:?}");
}
