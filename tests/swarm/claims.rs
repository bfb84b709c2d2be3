use insta::assert_snapshot;

use crate::sandbox::Sandbox;

#[test]
fn on_trust_the_six_actions_print_the_bytes_of_the_python_tool() {
    let sandbox = Sandbox::with_fixtures();
    let expected = [
        ("count", "4\n"),
        ("failures", "auth.fail: rate limit\n"),
        ("paths", "out/api.md\nout/cache.md\nout/docs.md\nout/search.md\n"),
        ("sizes", "api: 18\ncache: 20\ndocs: 4523\nsearch: 21\n"),
        ("total-size", "4582\n"),
        (
            "summary",
            "completed: 4\nfailed: 1\ntotal_size: 4582\npaths: 4\n\
             failures:\n  - auth.fail: rate limit\nmissing:\n  - db\n",
        ),
    ];
    for (action, bytes) in expected {
        for form in [
            "swarm-verify ACTION S --trust",
            "swarm-verify S --action ACTION --trust",
            "sidewire swarm ACTION S/.signals --trust",
        ] {
            let line = form.replace("ACTION", action).replace('S', "tests/fixtures/swarm");
            assert_eq!(sandbox.sh(&line).to_string(), bytes, "{line}");
        }
    }
    assert_eq!(sandbox.ok("cd tests/fixtures/swarm; swarm-verify . --trust"), expected[5].1);
}

#[test]
fn every_command_leaves_out_a_success_that_the_disk_denies() {
    let ran = Sandbox::with_fixtures().sh("cd tests/fixtures/swarm
        swarm-verify .
        for action in count paths sizes total-size; do swarm-verify $action . 2>err; done; cat err
        rm .signals/{auth.fail,.roster}
        swarm-verify check . --expected 3 2>err | cut -d, -f1-4");
    assert_snapshot!(ran, @r#"
    completed: 3
    failed: 1
    total_size: 59
    paths: 3
    failures:
      - auth.fail: rate limit
    invalid:
      - docs.done: names out/docs.md, which does not exist
    missing:
      - db
    3
    out/api.md
    out/cache.md
    out/search.md
    api: 18
    cache: 20
    search: 21
    59
    swarm-verify: warning: invalid docs.done: names out/docs.md, which does not exist
    {"complete": 3, "failed": 1, "expected": 3, "status": "partial"
    "#);
}

#[test]
fn an_emptied_signal_of_a_launched_worker_is_invalid() {
    let sandbox = Sandbox::new();
    sandbox.ok("swarm-verify map s w --stdout out.md -- echo hi; : >s/.signals/w.done");
    assert_eq!(super::states_now(&sandbox), "w=invalid");
}

#[test]
fn what_map_was_told_to_accept_stays_done() {
    let script =
        "swarm-verify map s w --stdout out.md --allow-empty -- true {} >log; swarm-verify count s";
    assert_eq!(Sandbox::new().ok(script), "1\n");
}

#[test]
fn however_a_signal_was_typed_or_saved_it_reads_the_same() {
    let ran = Sandbox::with_fixtures().sh("
        cd tests/fixtures
        swarm-verify swarm-typed; swarm-verify failures swarm-typed
        swarm-verify status swarm-typed --strict
    ");
    let summary = "completed: 12\nfailed: 0\ntotal_size: 14400\npaths: 12\n";
    assert_eq!(ran.to_string(), format!("{summary}No failures\ncomplete: 12 done\n"));
}

#[test]
fn json_has_the_whole_error_and_text_has_no_escapes() {
    let ran = Sandbox::new().sh(r"
        swarm-signal s/.signals/w --status error --error $'-x\n\e[2Jstatus: success' --meta a=b
        swarm-verify failures s; swarm-verify --json summary s
    ");
    assert_snapshot!(ran, @r#"
    Signal created: s/.signals/w.fail
    w.fail: -x �[2Jstatus: success
    {"completed":0,"failed":1,"total_size":0,"paths":[],"failures":[{"name":"w","file":"w.fail","error":"-x\n\u001b[2Jstatus: success"}],"invalid":[],"missing":[]}
    "#);
}

#[test]
fn check_is_complete_only_when_all_have_succeeded() {
    let ran = Sandbox::new().sh(r#"
        check() { swarm-verify check s --expected $1 | cut -d, -f1-4; echo "${PIPESTATUS[0]}"; }
        check 1
        mkdir -p s/.signals; echo >a; printf 'path: a\nsize: 1\n' >s/.signals/a.done; check 1
        touch s/.signals/b.fail; check 2; check 3
        swarm-verify check s --expected 1 --signals-dir elsewhere | tr 0-9 0
        swarm-verify summary absent
    "#);
    assert_snapshot!(ran, @r#"
    {"complete": 0, "failed": 0, "expected": 1, "status": "incomplete"
    1
    {"complete": 1, "failed": 0, "expected": 1, "status": "complete"
    0
    {"complete": 1, "failed": 1, "expected": 2, "status": "partial"
    1
    {"complete": 1, "failed": 1, "expected": 3, "status": "incomplete"
    1
    {"complete": 0, "failed": 0, "expected": 0, "status": "incomplete", "checked_at": "0000-00-00T00:00:00.000000+00:00"}
    [stderr] ERROR: Signals directory not found: absent/.signals
    [exit 1]
    "#);
}

#[test]
fn a_worker_is_warned_or_refused_and_its_old_signal_stays_whole() {
    let ran = Sandbox::new().sh(r#"
        exec 2>&1
        try() { swarm-signal "$@"; echo "[$?]"; }
        try s/w.done --path out.md --status success --version 2
        try s/.signals/w --status success
        try s/.signals/w --status fail --meta size=1
        try s/.signals/w --status fail --metadata '{"a":'
        try s/.signals/.w --status fail
        long=$(printf '%0100000d' 0)
        try s/.signals/w --status fail $(for n in {1..11}; do echo --meta k$n=$long; done)
        (trap '' XFSZ; ulimit -f 0; try s/.signals/w --status fail)
        mkfifo s/.signals/w.fail; try s/.signals/w --status fail
        ls -A s/.signals; grep -v created_at s/.signals/w.done
    "#);
    assert_snapshot!(ran, @r#"
    swarm-signal: warning: s/w.done: not in a .signals directory, so it was put in one
    swarm-signal: warning: out.md: the output does not exist; write it, then signal again
    Signal created: s/.signals/w.done
    [0]
    swarm-signal: a success needs --path OUTPUT
    [3]
    swarm-signal: "size" cannot be an extra key: it is a standard key
    [3]
    error: invalid value '{"a":' for '--metadata <JSON>': invalid JSON: EOF while parsing a value at line 1 column 5

    For more information, try '--help'.
    [3]
    swarm-signal: ".w" is not a usable name: it starts with a dot
    [3]
    swarm-signal: cannot write s/.signals/w.fail: it is over the limit of 1048576 bytes
    [3]
    swarm-signal: cannot write s/.signals/w.fail: File too large (os error 27)
    [3]
    swarm-signal: cannot use s/.signals/w.fail: it is a FIFO, not a regular file
    [3]
    .gitignore
    w.done
    w.fail
    path: out.md
    size: 0
    status: success
    version: 2
    "#);
}

#[test]
fn racing_writers_of_opposite_signals_always_leave_one() {
    let sandbox = Sandbox::new();
    let session = swarm_verify::Session::new(sandbox.path("s"));
    let write = "swarm-signal s/.signals/w --path . --status";
    sandbox.ok(&format!("{write} fail"));
    let script =
        format!("s=(success fail); for i in {{1..60}}; do {write} ${{s[N%2]}} || exit; done");
    std::thread::scope(|scope| {
        let writers = scope.spawn(|| sandbox.race(8, &script));
        while !writers.is_finished() {
            let summary = session.summary(&Default::default()).unwrap();
            assert_eq!(summary.counts().done + summary.counts().failed, 1);
        }
        assert!(writers.join().unwrap().iter().all(|writer| writer.code == 0));
    });
}
