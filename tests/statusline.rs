use std::io::Write;

use insta::assert_snapshot;

use crate::sandbox::{Sandbox, eventually};

/// Defines `line`, which prints the status line of session `s1` and agent `a1`.
const LINE: &str = r#"
    export CLAUDE_SESSION_ID=s1 INTERMUTE_AGENT_ID=a1
    echo 'ref: refs/heads/main' >.git/HEAD
    line() {
        printf '{"session_id":"s1","model":{"display_name":"Opus"},"transcript_path":"t.jsonl",
            "workspace":{"project_dir":"%s"}}' "$PWD" | sidewire statusline "$@"
    }
"#;

#[test]
fn each_layer_that_our_commands_write_hides_the_one_below() {
    let sandbox = Sandbox::new();
    let line = |script: &str| sandbox.ok(&format!("{LINE}\n{script}\nline"));
    let lines = [
        "",
        "mkdir .claude; touch .claude/clodex-toggle.flag",
        r#"echo '{"message":{"content":[{"type":"tool_use","name":"Skill","input":{"skill":"clavain:review"}}]}}' >t.jsonl"#,
        "PATH=$(dirname $(command -v sidewire)) sidewire phase set iv-1 planned",
        r"sidewire signal emit reserve $'src/\e[31m' ; sidewire signal emit message hi --as a2",
        "rm -r $INTERLOCK_SIGNAL_DIR",
    ];
    assert_snapshot!(lines.map(line).concat(), @"
    [Opus] project:main
    [Opus] project:main | Clodex
    [Opus] project:main | review
    [Opus] project:main | iv-1 (planned)
    [Opus] project:main | 2 agents | src/�[31m
    [Opus] project:main | 2 agents | src/�[31m
    ");

    let mut dispatch = sandbox.spawn("exec sidewire dispatch track --name vet");
    let mut events = dispatch.stdin();
    eventually("the dispatch shows", || line("").ends_with("| Clodex: vet\n"));
    events.write_all(b"{\"type\":\"turn.started\"}\n").unwrap();
    eventually("its activity shows", || line("").ends_with("| Clodex: vet (thinking)\n"));
    drop(dispatch);
    assert!(line("").contains("2 agents"), "a killed dispatch still shows");
}

#[test]
fn a_release_does_not_read_as_a_reservation() {
    let lines = Sandbox::new().ok(&format!(
        "{LINE}
        sidewire signal emit release scripts/release.sh; line --layer-only
        sidewire signal emit release 'lost a.rs to bob'; line --layer-only
        sidewire signal emit release 'released src/b.rs'; line --layer-only"
    ));
    let texts = ["released scripts/release.sh", "lost a.rs to bob", "released src/b.rs"];
    assert_eq!(lines, texts.map(|text| format!("1 agent | {text}\n")).concat());
}

#[test]
fn the_shells_files_alone_will_do_and_none_is_changed() {
    let ran = Sandbox::new().sh(&format!(
        r#"{LINE}
        line --layer-only
        echo '{{"id":"iv-9","phase":"shipping","reason":"","ts":1}}' >$SIDEWIRE_TMP/clavain-bead-s1.json
        line --layer-only
        touch -t 200001010000 $SIDEWIRE_TMP/clavain-bead-s1.json; line
        mkdir -p $INTERLOCK_SIGNAL_DIR
        echo '{{"version":1,"layer":"coordination","icon":"lock","text":"mine","priority":3,"ts":"t"}}' \
            >$INTERLOCK_SIGNAL_DIR/project-a1.jsonl
        line --layer-only; INTERMUTE_AGENT_ID= line
        interband-write clavain dispatch $$ name=vet workdir=/ activity=starting {{started,turns,commands,messages}}=0
        echo '{{"name":"vet","activity":"writing"}}' | tee $SIDEWIRE_TMP/clavain-dispatch-{{$$,2147483647}}.json >&2
        line --json; ls $SIDEWIRE_TMP | grep -c json
    "#
    ));
    assert_snapshot!(ran.stdout, @r#"

    iv-9 (shipping)
    [Opus] project:main
    1 agent | mine
    [Opus] project:main
    {"model":"Opus","project":"project","branch":"main","layer":{"kind":"dispatch","name":"vet","activity":"writing"}}
    3
    "#);
}

#[test]
fn broken_input_and_damaged_files_still_give_a_line() {
    let ran = Sandbox::new().sh(&format!(
        r#"{LINE} set -e
        mkdir -p ~/.interband/interphase/bead $INTERLOCK_SIGNAL_DIR/project-a1.jsonl
        echo '{{' | tee ~/.interband/interphase/bead/s1.json >$SIDEWIRE_TMP/clavain-dispatch-$$.json
        mkfifo t.jsonl $SIDEWIRE_TMP/clavain-bead-s1.json
        line
        sidewire statusline </dev/null
        echo '{{"model":' | HOME= sidewire statusline
        echo '{{"model":{{"display_name":"\u001b]0;x\u0007"}}}}' | sidewire statusline
    "#
    ));
    assert_snapshot!(ran, @"
    [Opus] project:main
    [Claude] project:main
    [Claude] project:main
    [�]0;x�] project:main
    ");
}

#[test]
fn agents_whose_sessions_have_ended_are_not_counted() {
    let line = Sandbox::new().ok(r#"
        git init -q; sidewire init --claude >/dev/null
        event() { echo "{\"session_id\":\"$1\",\"hook_event_name\":\"$2\"}" | SIDEWIRE_AGENT=$1 sidewire hook event; }
        for name in ann bob cy; do event $name SessionStart; sidewire files reserve $name --as $name; done >/dev/null
        event cy SessionEnd
        echo '{"session_id":"ann"}' | sidewire statusline --layer-only
    "#);
    assert_eq!(line, "2 agents | reserved ann\n");
}
