//! Sentinels, throttles, caches and locks.

mod caches;
mod foreign_files;
mod holders;
mod markers;
mod mutexes;

use std::fs::{self, File};

use insta::assert_snapshot;

use crate::sandbox::{Process, Ran, Sandbox, eventually};

/// Sets a file's time to long ago.
const MAKE_OLD: &str = "touch -t 200001010000";

/// Starts `sidewire GUARD -- …`, which holds on until its stdin ends.
fn hold(sandbox: &Sandbox, guard: &str) -> Process {
    let mut holder = sandbox.spawn(&format!("exec sidewire {guard} -- sh -c 'echo in; exec cat'"));
    assert_eq!(holder.line(), "in");
    holder
}

/// Runs `prelude` and then `sidewire ARGS` in 16 processes, which must all come to wait for
/// `obstacle`, and then closes that. Without start-up to spread them out, they truly collide.
fn stampede(sandbox: &Sandbox, prelude: &str, args: &str, obstacle: File) -> Vec<Ran> {
    let start = |n| sandbox.spawn(&format!("N={n}; {prelude}\necho $$; exec sidewire {args}"));
    let mut racers: Vec<_> = (1..=16).map(start).collect();
    for racer in &mut racers {
        // Where there is no /proc, the line alone has to do.
        let stat = format!("/proc/{}/stat", racer.line());
        let is_asleep = || fs::read_to_string(&stat).map_or(true, |s| s.contains("(sidewire) S"));
        eventually("it waits or ends", || !racer.is_running() || is_asleep());
        assert!(racer.is_running(), "a racer did not wait");
    }
    drop(obstacle);
    racers.into_iter().map(Process::finish).collect()
}

/// Takes the lock that a rival would hold between its last look at `path` and its change to it.
fn stall_at(sandbox: &Sandbox, path: &str) -> File {
    let file = File::open(sandbox.path(path)).unwrap();
    file.lock().unwrap();
    file
}

/// A function `count` that adds one to a counter, and fails if anyone else is doing so.
const COUNT: &str = r#"
    count() { set -C; : >inside || exit 9; set +C; echo $(($(cat counter) + 1)) >counter; rm inside; }
    export -f count
"#;

#[test]
fn what_is_planted_at_a_guards_path_is_refused_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("outside/file", "precious");
    sandbox.write("/tmp/full/thesis", "precious");
    sandbox.ok(&format!(
        "cd $SIDEWIRE_TMP; {MAKE_OLD} full ~/project/outside/file; mkfifo fifo
         ln -s ~/project/outside/file to-file; ln -s ~/project/outside to-dir
         ln -s ~/project/outside/new dangling"
    ));
    let mut names = vec!["to-file", "to-dir", "to-dir/new", "dangling", "fifo", "full", "../new"];
    sandbox.write("/tmp/theirs", "precious");
    // Only root can give a file away.
    if std::os::unix::fs::chown(sandbox.path("/tmp/theirs"), Some(54321), None).is_ok() {
        names.push("theirs");
    }

    let survey = "find ~ $SIDEWIRE_TMP | sort | xargs ls -ld; cat outside/file";
    let before = sandbox.ok(survey);
    for name in names {
        for guard in [
            "sentinel claim @",
            "sentinel check @",
            "sentinel clear @",
            "throttle @ --every 1",
            "cache get @ --ttl 1 -- echo ran",
            "mutex run @ -- echo ran",
            "mutex acquire @",
        ] {
            let ran = sandbox.sh(&format!("sidewire {}", guard.replace('@', name)));
            assert_eq!((ran.code, &*ran.stdout), (3, ""), "{guard} on {name}: {ran}");
        }
    }
    sandbox.ok("sidewire sweep '[dft][aiou-]*' --older-than 0; sidewire cache clear 'to-*/*'");
    assert_eq!(sandbox.ok(survey), before);
}

#[test]
fn a_name_is_a_path_or_lies_under_tmp_with_its_placeholders_filled_in() {
    let ran = Sandbox::new().sh(r#"
        mkdir deep; cd deep
        echo '{"session_id":"../s"}' | sidewire sentinel claim 'a/{session}' --hook
        sidewire sentinel claim ./here; sidewire sentinel claim ~/there; ls here ~/there
        sidewire sentinel claim 'p/{project}'; (cd ..; sidewire sentinel check 'p/{project}'); echo $?
        git init -q; sidewire sentinel check 'p/{project}'; echo $?
        ls -A $SIDEWIRE_TMP/a
        sidewire sentinel claim 'x-{session}'; echo $?
        sidewire throttle 'x-{session}' --every 1 --fail-open; echo $?
        SIDEWIRE_FAIL_OPEN=1 sidewire mutex run .. -- echo ran
    "#);
    assert_snapshot!(ran, @r#"
    /home/me/there
    here
    0
    1
    .._s
    3
    0
    [stderr] sidewire: no session id: give --session or --hook, or set CLAUDE_SESSION_ID
    [stderr] sidewire: warning: no session id: give --session or --hook, or set CLAUDE_SESSION_ID
    [stderr] sidewire: ".." is not a usable name: it would leave its directory
    [exit 3]
    "#);
}

#[test]
fn repo_is_one_name_in_every_worktree_and_project_is_not() {
    let seen = Sandbox::new().ok("
        git init -q; git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m m
        git worktree add -q ../sibling; git worktree add -q nested; mkdir nested/src
        git init -q ../other
        for dir in . ../sibling nested nested/src ../other; do
            for name in 'r-{repo}' 'p-{project}'; do
                (cd $dir; sidewire sentinel claim $name) && echo -n 'won ' || echo -n 'lost '
            done
            echo $dir
        done
    ");
    assert_snapshot!(seen, @"
    won won .
    lost won ../sibling
    lost won nested
    lost lost nested/src
    won won ../other
    ");
}

#[test]
fn an_unknown_placeholder_is_refused_and_a_wildcard_is_not() {
    let ran = Sandbox::new().sh("
        sidewire throttle 'r-{sesion}' --every 5m; sidewire lock run '{Repo}.lock' -- true
        interband-write n c '{session_id}' a=1; sidewire sweep '{a,b}-*'
    ");
    assert_snapshot!(ran, @r#"
    [stderr] sidewire: "r-{sesion}" is not a usable name: {sesion} is none of {session}, {project} and {repo}
    [stderr] sidewire: "{Repo}.lock" is not a usable name: {Repo} is none of {session}, {project} and {repo}
    [stderr] interband-write: "{session_id}" is not a usable name: {session_id} is none of {session}, {project} and {repo}
    "#);
}
