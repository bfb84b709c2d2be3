use insta::assert_snapshot;

use crate::sandbox::{Sandbox, eventually};

const BEAD: &str = "/home/me/.interband/interphase/bead/s1.json";
const WRITE_BEAD: &str = "interband-write interphase bead s1 id=iv-1 phase=executing --session s1";

#[test]
fn a_write_is_silent_and_leaves_the_documented_envelope() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.sh(WRITE_BEAD).to_string(), "");
    let stored = sandbox.read(BEAD).replace(|c: char| c.is_ascii_digit(), "0");
    assert_eq!(
        stored,
        r#"{"version":"0.0.0","namespace":"interphase","type":"bead_phase","session_id":"s0","#
            .to_owned()
            + r#""timestamp":"0000-00-00T00:00:00Z","#
            + r#""payload":{"id":"iv-0","phase":"executing","ts":0000000000}}"#
            + "\n"
    );
    assert!(sandbox.ok("ls -l ~/.interband/interphase/bead/s1.json").starts_with("-rw-------"));
}

#[test]
fn bad_input_is_explained_and_leaves_the_old_message() {
    let sandbox = Sandbox::new();
    sandbox.ok(WRITE_BEAD);
    let before = sandbox.read(BEAD);
    let ran = sandbox.sh(r#"
        exec 2>&1
        try() { interband-write "$@"; echo "[$?]"; }
        try interphase bead s1 id=iv-1 phase=nope
        try interphase bead s1 --payload '{"id":'
        try interphase bead s1 --payload '[]'
        try interphase bead s1 id
        try interphase bead s1 </dev/null
        try interphase bead '' id=iv-1 phase=done
        try interphase ../bead s1 a=1
        try interphase bead
        head -c 1048577 /dev/zero | try interphase bead s1
        (trap '' XFSZ; ulimit -f 0; try interphase bead s1 id=iv-1 phase=done)
        ls -A ~/.interband/interphase/bead
    "#);
    assert_snapshot!(ran, @r#"
    interband-write: field "phase" is "nope", but must be one of brainstorm, brainstorm-reviewed, strategized, planned, plan-reviewed, executing, shipping, reflect, done
    [3]
    interband-write: cannot read --payload: invalid JSON: EOF while parsing a value at line 1 column 6
    [3]
    interband-write: cannot read --payload: invalid type: sequence, expected a map at line 1 column 0
    [3]
    interband-write: "id" is neither FIELD=TEXT nor FIELD:=JSON
    [3]
    interband-write: cannot read stdin: invalid JSON: it is empty
    [3]
    interband-write: "" is not a usable name: it is empty (is a variable unset?)
    [3]
    interband-write: "../bead" is not a usable name: it contains "/"
    [3]
    interband-write: expected NAMESPACE CHANNEL KEY; see --help
    [3]
    interband-write: cannot read stdin: it is over the limit of 1048576 bytes
    [3]
    interband-write: cannot write /home/me/.interband/interphase/bead/s1.json: File too large (os error 27)
    [3]
    s1.json
    "#);
    assert_eq!(sandbox.read(BEAD), before);
}

#[test]
fn something_else_in_place_of_a_message_is_named_and_left() {
    let ran = Sandbox::new().sh("
        exec 2>&1
        mkdir -p ~/.interband/n/c/dir.json; cd ~/.interband/n/c
        mkfifo fifo.json; echo '{\"version\":\"2.0\"}' >new.json; touch ../file
        for key in dir fifo; do interband-write n c $key a=1; echo $?; done
        for key in fifo new absent; do sidewire interband show n c $key; echo $?; done
        interband-write n file k a=1; echo $?
        ls
    ");
    assert_snapshot!(ran, @r#"
    interband-write: cannot use /home/me/.interband/n/c/dir.json: it is a directory, not a regular file
    3
    interband-write: cannot use /home/me/.interband/n/c/fifo.json: it is a FIFO, not a regular file
    3
    sidewire: cannot use /home/me/.interband/n/c/fifo.json: it is a FIFO, not a regular file
    3
    sidewire: cannot read /home/me/.interband/n/c/new.json: field "version" is "2.0", but must be a string that starts with "1."
    3
    1
    interband-write: cannot write /home/me/.interband/n/file/k.json: Not a directory (os error 20)
    3
    dir.json
    fifo.json
    new.json
    "#);
}

#[test]
fn a_reader_never_sees_a_partial_envelope_while_eight_writers_replace_it() {
    let sandbox = Sandbox::new();
    sandbox.write("payload.json", format!(r#"{{"pad":"{}"}}"#, "x".repeat(100_000)));
    let write = "interband-write n c k <payload.json";
    sandbox.ok(write);
    let whole = sandbox.read("/home/me/.interband/n/c/k.json").len();
    std::thread::scope(|scope| {
        let script = format!("for i in {{1..25}}; do {write} || exit; done");
        let sandbox = &sandbox;
        let writers = scope.spawn(move || sandbox.race(8, &script));
        while !writers.is_finished() {
            assert_eq!(sandbox.read("/home/me/.interband/n/c/k.json").len(), whole);
        }
        assert!(writers.join().unwrap().iter().all(|writer| writer.code == 0));
    });
}

#[test]
fn watch_prints_each_change_and_may_start_before_the_channel_exists() {
    let sandbox = Sandbox::new();
    let mut watch = sandbox.spawn("exec sidewire interband watch n c k --current");
    for step in ["first", "second"] {
        sandbox.ok(&format!("interband-write n c other a=1; interband-write n c k step={step}"));
        assert!(watch.line().ends_with(&format!(r#""payload":{{"step":"{step}"}}}}"#)));
    }
}

#[test]
fn watch_leaves_out_what_was_there_before_it() {
    let sandbox = Sandbox::new();
    sandbox.ok("interband-write n c old a=1");
    let _watch = sandbox.spawn("exec sidewire interband watch n c >seen");
    eventually("a change is seen", || {
        !sandbox.ok("interband-write n c new b=2; cat seen || true").is_empty()
    });
    assert!(!sandbox.read("seen").contains(r#""a""#));
}

#[test]
fn pruning_runs_when_due_or_forced() {
    let ran = Sandbox::new().sh("
        age() { touch -t 202001010000 ~/.interband/n/c/$1.json; }
        for key in a b c; do interband-write n c $key x=1; done
        age a; sidewire interband show n c a --max-age 1h; echo $?
        interband-write n c d x=1 --prune; ls ~/.interband/n/c | xargs
        age b; sidewire interband prune
        sidewire interband prune n c --force --dry-run
        sidewire interband prune --force; ls ~/.interband/n/c | xargs
    ");
    assert_snapshot!(ran, @"
    1
    b.json c.json d.json
    removed 0
    /home/me/.interband/n/c/b.json
    removed 1
    c.json d.json
    ");
}

#[test]
fn a_script_of_library_calls_runs_with_nothing_on_its_path() {
    let sandbox = Sandbox::new();
    let ran = sandbox.sh(r#"
        sidewire interband shell >lib.bash
        set -euo pipefail; PATH=/nowhere; export SIDEWIRE_FAIL_OPEN=1
        source ./lib.bash; source ./lib.bash
        status() { "$@" && echo 0 || echo $?; }

        interband_root; interband_protocol_version
        interband_safe_key 'a/b c?{session}'; interband_safe_key ''
        interband_channel_dir interphase bead
        file=$(interband_path interphase bead 's/1'); echo "$file"
        interband_write "$file" interphase bead_phase s1 '{"id":"a", "phase":"done", "ts":1.50}'
        interband_read_payload "$file"
        envelope=$(interband_read_envelope "$file"); echo "${envelope%%,\"timestamp*}"
        status interband_validate_envelope_file "$file"
        status interband_validate_envelope_file lib.bash
        status interband_validate_payload any thing '{}'
        status interband_validate_payload interphase bead_phase '{}'
        status interband_write "$file" interphase bead_phase s1 '{}'
        status interband_read_payload absent.json
        status interband_path interphase '' k
        interband_retention_secs clavain dispatch
        INTERBAND_MAX_FILES=7; interband_max_files clavain dispatch
        INTERBAND_RETENTION_SECS=5; interband_default_retention_secs clavain dispatch
        interband_default_max_files clavain dispatch; interband_max_files clavain dispatch
        status interband_prune_channel .. ..
    "#);
    assert_snapshot!(ran, @r#"
    /home/me/.interband
    1.0.0
    a_b_c__session_
    default
    /home/me/.interband/interphase/bead
    /home/me/.interband/interphase/bead/s_1.json
    {"id":"a","phase":"done","ts":1.50}
    {"version":"1.0.0","namespace":"interphase","type":"bead_phase","session_id":"s1"
    0
    1
    0
    1
    1
    1
    1
    21600
    7
    21600
    128
    7
    0
    [stderr] sidewire: field "id" is missing, but must be a non-empty string
    "#);
}

#[test]
fn messages_that_are_dated_ahead_do_not_push_out_the_one_just_written() {
    let kept = Sandbox::new().ok("
        for key in a b; do interband-write n c $key x=1; done
        touch -t 209901010000 ~/.interband/n/c/a.json; touch -t 209901020000 ~/.interband/n/c/b.json
        INTERBAND_MAX_FILES=2 interband-write n c new x=1 --prune; ls ~/.interband/n/c
    ");
    assert_eq!(kept, "b.json\nnew.json\n");
}
