use std::io::Write;

use rustix::process::Signal;
use serde_json::Value;

use crate::container::{Container, REUSE_PID};
use crate::sandbox::{Process, Sandbox, eventually};

const FILES: &str = "find $SIDEWIRE_TMP ~/.interband -name '*.json'";

#[test]
fn bytes_pass_at_once_and_both_files_follow_the_events() {
    let sandbox = Sandbox::new();
    // `read -n` shows that what has no newline yet is not held back.
    let track = r#"sidewire dispatch track --name 'say "hi"' --workdir /p"#;
    let mut running = sandbox.spawn(&format!("{track} | {{ read -rn 4 a; echo $a; cat; }}"));
    let mut events = running.stdin();
    events.write_all(b"half").unwrap();
    assert_eq!(running.line(), "half");
    events.write_all(b"\n{\"type\":\"turn.started\"}\n").unwrap();

    let read =
        |file: &str| serde_json::from_str::<Value>(&sandbox.ok(&format!("cat {file}"))).unwrap();
    let payload = || read("~/.interband/clavain/dispatch/*.json")["payload"].take();
    eventually("the turn is counted", || payload()["turns"] == 1);
    assert_eq!(read("$SIDEWIRE_TMP/clavain-dispatch-*.json"), payload());
    assert_eq!([&payload()["name"], &payload()["workdir"]], ["say \"hi\"", "/p"]);

    drop(events);
    assert_eq!(running.finish().to_string(), "\n{\"type\":\"turn.started\"}\n");
    assert_eq!(sandbox.ok(FILES), "");
}

#[test]
fn long_lines_and_lines_that_are_no_events_pass_unchanged() {
    let sandbox = Sandbox::new();
    let text = "x".repeat(3 << 20);
    let long =
        format!(r#"{{"item":{{"text":"{text}","type":"agent_message"}},"type":"item.completed"}}"#);
    let last = r#"{ "usage" : {"input_tokens":100,"output_tokens":7}, "type" : "turn.completed" }"#;
    sandbox.write(
        "in",
        [b"\xff\0 warning\r\n[]\n\n", long.as_bytes(), b"\n", last.as_bytes()].concat(),
    );
    let summary = sandbox.ok(
        "events() { head -c 67200000 /dev/zero; echo; cat in; }
         events | sidewire dispatch track --name vet --summary s | cmp - <(events); grep -v ^Dur s",
    );
    let expected = "Dispatch: vet\nTurns: 0 | Commands: 0 | Messages: 1\nTokens: 100 in / 7 out\n";
    assert_eq!(summary, expected);
}

#[test]
fn a_signal_leaves_no_file_whether_it_waits_to_read_or_to_write() {
    for (input, signal, code) in [("", Signal::INT, 130), ("</dev/zero", Signal::TERM, 143)] {
        let sandbox = Sandbox::new();
        let script = format!("exec sidewire dispatch track --name vet --summary s {input}");
        let mut running = sandbox.spawn(&script);
        let _events = running.stdin();
        eventually("both files are there", || sandbox.sh(FILES).stdout.lines().count() == 2);
        running.signal(signal);
        eventually("it has ended", || !running.is_running());
        assert_eq!(running.finish().code, code);
        assert_eq!(sandbox.ok(FILES), "");
        assert!(sandbox.read("s").starts_with("Dispatch: vet\nDuration: "));
    }
}

#[test]
fn a_reader_that_leaves_ends_it_quietly() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .sh("yes 2>&- | sidewire dispatch track --name vet | head -1; echo ${PIPESTATUS[1]}");
    assert_eq!(ran.to_string(), "y\n0\n");
    assert_eq!(sandbox.ok(FILES), "");
}

const TRACK: &str = "sidewire dispatch track --name vet";

/// Returns once the tracker has written its files, which it does before it reads its input.
fn started(mut tracker: Process) -> (Process, std::process::ChildStdin) {
    let mut events = tracker.stdin();
    events.write_all(b"hello\n").unwrap();
    assert_eq!(tracker.line(), "hello");
    (tracker, events)
}

/// Whether each dispatch is alive, by the output of `status --json`.
fn alive(status: &str) -> Vec<bool> {
    let status: Value = serde_json::from_str(status).unwrap();
    let dispatches = status["dispatches"].as_array().into_iter().flatten();
    dispatches.map(|dispatch| dispatch["alive"].as_bool().unwrap()).collect()
}

#[test]
fn a_tracker_in_another_pid_namespace_is_alive_until_it_is_killed() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    let look = "sidewire doctor --fix >&2; sidewire status --json";

    let outside = started(sandbox.spawn(&format!("exec {TRACK}")));
    assert_eq!(alive(&container.sh(look).stdout), [true]);
    assert_eq!(alive(&container.private_tmp().sh(look).stdout), [true]);

    // These two have the same pid.
    let inside = [(); 2].map(|()| started(container.spawn(TRACK)));
    assert_eq!(alive(&sandbox.sh(look).stdout), [true; 3]);

    let (trackers, _inputs): (Vec<_>, Vec<_>) = inside.into_iter().chain([outside]).unzip();
    drop(trackers);
    eventually("all are dead", || {
        alive(&sandbox.sh("sidewire status --json").stdout) == [false; 3]
    });
    assert_eq!(alive(&container.sh(look).stdout), [false; 0]);
    assert_eq!(sandbox.ok("find $SIDEWIRE_TMP ~/.interband -name '*[0-9].*'"), "");
}

#[test]
fn a_reused_pid_does_not_keep_a_dispatch_alive() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    let status = container.sh(&format!(
        r#"{REUSE_PID} mkfifo in out
        {TRACK} <>in >out & pid=$!
        exec 3<out; echo hello >in; read -r <&3; kill -9 $pid; wait $pid; reuse_pid $pid

        # A shell hook records only a pid. This one is younger than the file.
        sleep 600 & file=$SIDEWIRE_TMP/clavain-dispatch-$!.json
        echo '{{"name":"shell"}}' >$file; touch -t 202001010000 $file
        sidewire status --json"#
    ));
    assert_eq!(alive(&status.stdout), [false, false], "{status}");
}
