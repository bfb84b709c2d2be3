use insta::assert_snapshot;
use serde_json::Value;

use crate::sandbox::Sandbox;

const LOG: &str = "/var/run/intermute/signals/project-a1.jsonl";

#[test]
fn a_signal_reaches_the_log_and_the_mirror() {
    let sandbox = Sandbox::new();
    let emit = "INTERMUTE_AGENT_ID=a1 sidewire signal emit reserve 'src/*.go' --session s1";
    assert_eq!(sandbox.sh(emit).to_string(), "");
    let start = r#""layer":"coordination","icon":"lock","text":"src/*.go","priority":3,"ts":"2"#;
    assert!(sandbox.read(LOG).starts_with(&format!(r#"{{"version":1,{start}"#)));
    assert_eq!(sandbox.ok("sidewire signal show --as a1 --json"), sandbox.read(LOG));
    let mirror = sandbox.ok("sidewire interband show interlock coordination project-a1 --envelope");
    assert!(mirror.contains(start) && mirror.contains(r#""session_id":"s1""#), "{mirror}");
}

#[test]
fn an_agent_that_has_not_joined_emits_nothing() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.sh("sidewire signal emit message hello").to_string(), "");
    assert!(!sandbox.path("/var").exists());
}

#[test]
fn bad_input_is_explained_and_a_failed_mirror_is_a_warning() {
    let ran = Sandbox::new().sh(r#"
        exec 2>&1
        try() { sidewire signal "$@"; echo "[$?]"; }
        try emit message '' --as a1
        try emit message hi --as ../a1
        mkfifo project-a1.jsonl
        try emit message hi --as a1 --dir .
        try tail --dir .
        (trap '' XFSZ; ulimit -f 0; try emit message hi --as a1)
        try show --as a1
        INTERBAND_ROOT=/dev/null try emit message hi --as a1
    "#);
    assert_snapshot!(ran, @r#"
    sidewire: the text of a signal cannot be empty
    [3]
    sidewire: "../a1" is not a usable name: it contains "/"
    [3]
    sidewire: cannot lock ./project-a1.jsonl: it is not a regular file
    [3]
    sidewire: warning: cannot use ./project-a1.jsonl: it is a FIFO, not a regular file
    [0]
    sidewire: cannot append to /var/run/intermute/signals/project-a1.jsonl: File too large (os error 27)
    [3]
    [1]
    sidewire: warning: the signal is logged but not mirrored: cannot write /dev/null/interlock/coordination/project-a1.json: Not a directory (os error 20)
    [0]
    "#);
}

#[test]
fn sixteen_racing_writers_leave_whole_lines_in_their_own_order() {
    let sandbox = Sandbox::new();
    let script = "for i in {1..20}; do sidewire signal emit message $N:$i --as a1; done";
    assert!(sandbox.race(16, script).iter().all(|writer| writer.to_string().is_empty()));
    let text = |line| serde_json::from_str::<Value>(line).unwrap()["text"].take();
    let log = sandbox.read(LOG);
    let texts: Vec<_> = log.lines().map(text).collect();
    assert_eq!(texts.len(), 320);
    for writer in 1..=16 {
        let place = |i| texts.iter().position(|text| *text == format!("{writer}:{i}")).unwrap();
        assert!((1..=20).map(place).is_sorted());
    }
}

#[test]
fn follow_goes_on_across_a_rotation_and_neutralises_escapes() {
    let sandbox = Sandbox::new();
    let mut tail = sandbox.spawn("exec sidewire signal tail --follow");
    sandbox.ok("sidewire signal emit reserve one --as a1");
    assert!(tail.line().ends_with("Z a1 lock: one"));
    sandbox.ok(r"
        head -c 1048576 /dev/zero | tr '\0' '\n' >>$INTERLOCK_SIGNAL_DIR/project-a1.jsonl
        sidewire signal emit release $'two\e[2J' --as a1
    ");
    assert!(tail.line().ends_with("Z a1 unlock: two\u{fffd}[2J"));
    assert_eq!(sandbox.read(LOG).lines().count(), 1);
}

/// A repository with a sibling worktree and a nested one, and `texts DIR`, which prints the
/// signals that are seen from there.
const WORKTREES: &str = r#"
    git init -q; git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m m
    git worktree add -q ../project-b; git worktree add -q nested; mkdir nested/src
    emit() { (cd $1; sidewire signal emit message $2 --as $3); }
    texts() { (cd $1; sidewire signal tail | cut -d' ' -f2,4 | sort | xargs); }
"#;

#[test]
fn every_worktree_sees_the_signals_of_the_main_one() {
    let seen = Sandbox::new().ok(&format!(
        "{WORKTREES} emit . one a1; emit ../project-b two a2; emit nested/src three a3
         for dir in . ../project-b nested/src; do texts $dir; done"
    ));
    assert_eq!(seen, "a1 one a2 two a3 three\n".repeat(3));
}

#[test]
fn a_worktree_that_has_its_own_signals_keeps_them() {
    let seen = Sandbox::new().ok(&format!(
        "{WORKTREES} sidewire signal emit message one --as a1 --project nested
         emit . two a2; emit nested/src three a3
         texts .; texts nested; ls $INTERLOCK_SIGNAL_DIR"
    ));
    assert_snapshot!(seen, @"
    a2 two
    a1 one a3 three
    nested-a1.jsonl
    nested-a3.jsonl
    project-a2.jsonl
    ");
}

#[test]
fn two_repositories_of_one_name_do_not_share_signals() {
    let seen = Sandbox::new().ok(&format!(
        "{WORKTREES} git init -q ~/other/project
         emit . one a1; emit ~/other/project two a2; emit ~/other/project three a1
         texts .; texts ~/other/project
         sidewire signal show --as a1 | cut -d' ' -f4
         sidewire signal show --as a2 || sidewire status --json | grep -c -e two -e three || true"
    ));
    assert_eq!(seen, "a1 one\na1 three a2 two\none\n0\n");
}

#[test]
fn an_agent_signals_under_its_one_name() {
    let seen = Sandbox::new().ok("
        export SIDEWIRE_AGENT=ann; sidewire signal emit message one
        INTERMUTE_AGENT_ID=a1 sidewire signal emit message two
        sidewire signal emit message three --as bob
        sidewire signal tail | cut -d' ' -f2,4 | sort; sidewire signal show | cut -d' ' -f4
    ");
    assert_eq!(seen, "a1 two\nann one\nbob three\none\n");
}

#[test]
fn tail_shows_more_agents_than_it_may_open_files() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire signal emit message hi --as a1");
    let line = sandbox.read(LOG);
    (2..=300).for_each(|n| sandbox.write(&LOG.replace("a1", &format!("a{n}")), &line));
    let ran = sandbox.sh("ulimit -n 64; sidewire signal tail");
    assert_eq!((ran.stdout.lines().count(), &*ran.stderr), (300, ""));
}
