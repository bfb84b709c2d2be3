//! What all commands share, seen through a few of them.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

#[test]
fn the_session_is_the_flag_then_the_hook_then_the_environment() {
    let paths = Sandbox::new().ok(r#"
        export CLAUDE_SESSION_ID=env INTERBAND_ROOT=/r
        path() { sidewire interband path n c 'k-{session}' "$@"; }
        echo '{"session_id":"hook"}' | path --hook --session flag
        echo '{"session_id":"../hook"}' | path --hook
        printf '\xef\xbb\xbf{"session_id":"bom"}\r\n' | path --hook --session ''
        echo '{}' | path --hook
        path --hook </dev/null
    "#);
    assert_snapshot!(paths, @r"
    /r/n/c/k-flag.json
    /r/n/c/k-.._hook.json
    /r/n/c/k-bom.json
    /r/n/c/k-env.json
    /r/n/c/k-env.json
    ");
}

#[test]
fn the_session_is_known_from_what_either_client_sets() {
    let paths = Sandbox::new().ok("
        export INTERBAND_ROOT=/r
        CLAUDE_CODE_SESSION_ID=claude sidewire interband path n c '{session}'
        CODEX_THREAD_ID=codex sidewire interband path n c '{session}'
    ");
    assert_eq!(paths, "/r/n/c/claude.json\n/r/n/c/codex.json\n");
}

#[test]
fn a_session_that_cannot_be_had_is_an_error() {
    let ran = Sandbox::new().sh(r#"
        CLAUDE_SESSION_ID= interband-write n c '{session}' a=1; echo $?
        echo '{"session_id":' | interband-write n c k a=1 --hook; echo $?
        echo '{"session_id":"s"}' | interband-write n c k --hook; echo $?
        head -c 67108865 /dev/zero | interband-write n c k a=1 --hook; echo $?
    "#);
    assert_snapshot!(ran, @"
    3
    3
    3
    3
    [stderr] interband-write: no session id: give --session or --hook, or set CLAUDE_SESSION_ID
    [stderr] interband-write: cannot read the hook's JSON on stdin: invalid JSON: EOF while parsing a value at line 2 column 0
    [stderr] interband-write: --hook takes stdin: give the payload as fields or --payload
    [stderr] interband-write: cannot read stdin: it is over the limit of 67108864 bytes
    ");
}

#[test]
fn fail_open_turns_an_error_into_a_warning_where_status_is_recorded() {
    let ran = Sandbox::new().sh("
        interband-write .. c k a=1 --fail-open; echo $?
        export SIDEWIRE_FAIL_OPEN=1
        sidewire --json interband write .. c k a=1; echo $?
        sidewire signal emit shout hello 2>/dev/null; echo $?
        sidewire interband show .. c k; echo $?
    ");
    assert_snapshot!(ran, @r#"
    0
    0
    0
    3
    [stderr] interband-write: warning: ".." is not a usable name: it would leave its directory
    [stderr] sidewire: warning: ".." is not a usable name: it would leave its directory
    [stderr] sidewire: ".." is not a usable name: it would leave its directory
    "#);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = Sandbox::new();
    sandbox.ok("interband-write n c k a=1; sidewire signal emit message hi --as a");
    for command in ["--help", "interband watch n c --current", "signal tail --follow"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut sidewire = sandbox.command("sidewire");
        let ran = sidewire.args(command.split(' ')).stdout(writer).output().unwrap();
        assert_eq!((ran.status.code(), ran.stderr), (Some(0), Vec::new()), "{command}");
    }
    // With nothing more to print, it still notices that its reader has gone.
    sandbox.ok("sidewire signal tail --follow | head -1");
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_an_error() {
    assert_snapshot!(Sandbox::new().sh("sidewire interband path >/dev/full"), @"
    [stderr] sidewire: cannot write to stdout: No space left on device (os error 28)
    [exit 3]
    ");
}

#[test]
fn no_file_takes_the_place_of_a_closed_stream() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire lock run held -- sh -c 'echo out; echo err >&2' <&- >&- 2>&-");
    assert_eq!(sandbox.read("held"), "");
}

#[test]
fn a_long_list_is_cut_unless_all_of_it_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.ok("for k in {10..34}; do interband-write n c $k a=1; done");
    assert!(sandbox.ok("sidewire interband list").ends_with("… and 5 more (--all shows them)\n"));
    assert_eq!(sandbox.ok("sidewire interband list --all").lines().count(), 25);
    let json: Vec<serde_json::Value> =
        serde_json::from_str(&sandbox.ok("sidewire interband list --json")).unwrap();
    assert_eq!(json.len(), 25);
}
