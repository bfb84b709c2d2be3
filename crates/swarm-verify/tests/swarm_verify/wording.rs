//! Which words make a signal a success, a failure or neither.

use swarm_verify::{Criteria, State, Worker};

use crate::Scratch;

fn worker(signal: &str) -> Worker {
    let scratch = Scratch::with(&[("o", "1"), ("p (draft)", "1"), (".signals/w.done", signal)]);
    scratch.session.status(&Criteria::default()).unwrap().workers.remove(0)
}

/// Each of `endings`, which a bar separates, follows a true path and size.
#[track_caller]
fn assert_endings_are(state: State, endings: &str) {
    for ending in endings.split('|') {
        assert_eq!(worker(&format!("path: o\nsize: 1\n{ending}\n")).state, state, "{ending}");
    }
}

#[test]
fn a_plain_success_is_done_however_it_is_dressed() {
    let endings = "|status: success|Status: **Completed**|status: ✅ done.|- **status**: OK|\
        success: true|status: ok\nstatus: done|status: success\nerror: none|\
        status: success\nexit_code: 0|status: success\nfailed: 2|status: success\nerror:|\
        status: success\nresult: 3 errors found|status: success\nAll reviewed.|---|\
        status: success\nnote: the API said {\"status\":\"fail\"}";
    assert_endings_are(State::Done, endings);
}

#[test]
fn what_is_no_plain_success_is_invalid() {
    let endings = "status: in_progress|status: partial|status: skipped|status: timeout|status:|\
        status: could not complete|status: not done|status: done?|status: ❌ done|\
        status: done (FAILED)|status: complete failure|status: success\nexit_code: 1|\
        status: success\nerror: tests did not compile|status: success\nresult: failure|\
        status: success\nstatus: failed|status: success\nerror: none\nsuccess: false|\
        status: completed\nconclusion: failure|status: done\nis_error: true|status: done\nok: false|\
        success: no|I was unable to complete the task.|status=failed|<status>failed</status>|\
        TIMEOUT: after 10m|Task status: FAILED|Tests failed: 3|échec|errors: [1]";
    assert_endings_are(State::Invalid, endings);
    let reason = worker("path: o\nstatus: in_progress\n").reason.unwrap();
    assert_eq!(reason, "its signal file is no plain success: it says \"status: in_progress\"");
}

#[test]
fn a_plain_failure_is_failed_and_keeps_its_reason() {
    let failures = [
        ("path: o\nstatus: Failed (rate limit)\n", "Failed (rate limit)"),
        ("- path: o\n- **status**: failed.\n", "unknown"),
        ("```json\n{\"status\": \" fail \"}\n```\n", "unknown"),
        (r#"{"path":"o","success":false,"error":"tests red"}"#, "tests red"),
        (r#"{"path":"o","status":"completed","success":false}"#, "unknown"),
        (r#"{"path":"o","error":"tests red"}"#, "tests red"),
        ("FAILED: rate limit\n", "rate limit"),
        ("failed\n", "unknown"),
        ("path: o\nFAILED\n", "unknown"),
        ("Here is my signal:\n{\n  \"status\": \"fail\",\n  \"error\": \"no\"\n}\nSorry!", "no"),
    ];
    for (signal, reason) in failures {
        let worker = worker(signal);
        assert_eq!(
            (worker.state, worker.reason.as_deref()),
            (State::Failed, Some(reason)),
            "{signal}"
        );
    }
}

#[test]
fn a_path_may_be_dressed_too() {
    let signals = [
        "path: `o`\n",
        "path: `o` - my report\n",
        "path: o  # the report\n",
        "**path:** o (1 byte)\n",
        "path: p (draft)\n",
        "Done!\n```json\n{\"path\": \"o\", \"success\": true}\n```\n",
    ];
    for signal in signals {
        let worker = worker(signal);
        assert_eq!((worker.state, worker.size), (State::Done, Some(1)), "{signal}");
    }
}

#[test]
fn a_success_without_a_path_must_be_bare() {
    for bare in ["", "\n", "done\n", "status: success\n", r#"{"success":true}"#] {
        assert_eq!(worker(bare).state, State::Done, "{bare}");
    }
    for more in [
        "output: absent.md\nstatus: success\n",
        "status: done\nSee absent.md",
        "path:\nstatus: ok",
        "wip\n",
    ] {
        assert_eq!(worker(more).state, State::Invalid, "{more}");
    }
}
