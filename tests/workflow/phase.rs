//! The real `bd` needs a database server, so a stand-in records its calls.

use insta::assert_snapshot;

use super::telemetry;
use crate::container::Container;
use crate::sandbox::Sandbox;

const PLAN: &str = "docs/plans/p.md";

const RECORDING_BD: &str = r#"
    printf '[%s]' "$@" >>calls; echo >>calls
    case $1 in
        set-state) echo "${3#phase=}" >state ;;
        state) cat state 2>/dev/null || echo '(no phase state set)' ;;
    esac
"#;

/// A project with a plan, and a script's first lines, which define `phase` on that plan.
fn project(bd: Option<&str>) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write(PLAN, "# P\n");
    // A real bd on this machine stays off the PATH.
    sandbox.ok("mkdir bin; ln -s $(command -v sidewire cat sleep) bin");
    if let Some(script) = bd {
        sandbox.write("bin/bd", format!("#!/bin/sh\n{script}"));
        sandbox.ok("chmod +x bin/bd");
    }
    let phase = format!(r#"PATH=$PWD/bin; phase() {{ sidewire phase "$@" --artifact {PLAN}; }};"#);
    (sandbox, phase)
}

#[test]
fn a_phase_goes_to_beads_and_to_the_artifact() {
    let (sandbox, prelude) = project(Some(RECORDING_BD));
    let ran = sandbox.sh(&format!(
        "{prelude} phase set iv-1 planned --reason '$(a) \"b\"' --json
         phase set iv-1 done; echo $?; phase show iv-1 --json; cat calls"
    ));
    assert_snapshot!(ran, @r#"
    {"from":null,"stored":["beads","artifact"],"to":"planned"}
    1
    {"phase":"planned","source":"beads"}
    [state][iv-1][phase]
    [set-state][iv-1][phase=planned][--reason][$(a) "b"]
    [state][iv-1][phase]
    [state][iv-1][phase]
    [stderr] sidewire: cannot move from planned to done, only to plan-reviewed, executing; --force overrides
    "#);
    assert_eq!(telemetry(&sandbox).last().unwrap()["result"], "blocked");
}

#[test]
fn the_artifact_alone_will_do_without_bd_or_without_a_database() {
    let no_database = "echo 'Error: no beads database found' >&2
        for hint in 1 2 3 4 5 6; do echo 'Hint: this is one of several long lines of advice' >&2; done
        exit 1";
    for bd in [None, Some(no_database)] {
        let (sandbox, prelude) = project(bd);
        let ran = sandbox.sh(&format!(
            "{prelude} phase set iv-1 planned && phase show iv-1
             sidewire phase set iv-1 planned 2>/dev/null"
        ));
        assert_eq!(ran.to_string(), "planned\n[exit 3]\n");
    }
}

#[test]
fn a_bd_that_fails_or_hangs_is_not_taken_for_no_phase() {
    for (fault, limit, cause) in [
        ("echo database is locked >&2; exit 4", "1m", "database is locked (exit status 4)"),
        ("sleep 600", "100ms", "bd state gave no answer within 100ms"),
    ] {
        let bd = format!("if [ $1 = state ]; then {fault}; fi\n{RECORDING_BD}");
        let (sandbox, prelude) = project(Some(&bd));
        sandbox.write("state", "done\n");
        let run = |command| sandbox.sh(&format!("{prelude} phase {command} --timeout {limit}"));
        for command in ["set iv-1 executing --session s1", "show iv-1"] {
            let ran = run(command);
            assert!(ran.code == 3 && ran.stderr.contains(cause), "{ran}");
        }
        assert_eq!(sandbox.read(PLAN), "# P\n");

        // An artifact that has a phase can answer, but a move would leave the old one in beads.
        sandbox.write(PLAN, "**Phase:** planned\n");
        assert_eq!(run("set iv-1 executing").code, 3);
        let ran = run("set iv-1 executing --force");
        assert!(ran.code == 0 && ran.stderr.contains(cause), "{ran}");
        assert_eq!(run("show iv-1").stdout, "executing\n");
        assert_eq!(sandbox.read("state"), "done\n");
    }
}

#[test]
fn a_phase_that_a_lasting_copy_did_not_take_is_an_error() {
    let (sandbox, prelude) = project(Some("[ $1 = state ] && echo planned"));
    let ran = sandbox.sh(&format!("{prelude} phase set iv-1 executing --session s1"));
    assert!(ran.code == 3 && ran.stderr.contains("bd set-state failed"), "{ran}");

    let (sandbox, prelude) = project(None);
    sandbox.write(PLAN, "a long plan\n".repeat(1000));
    let full_disk = "trap '' XFSZ; ulimit -f 4";
    let ran = sandbox.sh(&format!("{prelude} {full_disk}; phase set iv-1 planned --session s1"));
    assert!(ran.code == 3 && ran.stderr.contains("p.md"), "{ran}");
}

#[test]
fn a_bd_that_answers_in_json_is_understood() {
    for (answer, expected) in [
        (r#"{"dimension": "phase", "issue_id": "iv-1", "value": "done"}"#, "done\n"),
        (r#"{"schema_version": 1, "data": {"value": "done"}}"#, "done\n"),
        (r#"{"dimension": "phase", "issue_id": "iv-1", "value": null}"#, "[exit 1]\n"),
    ] {
        let (sandbox, prelude) = project(Some(&format!("echo '{answer}'")));
        assert_eq!(sandbox.sh(&format!("{prelude} phase show iv-1")).to_string(), expected);
    }
}

#[test]
fn a_phase_of_a_later_clavain_is_shown() {
    let (sandbox, prelude) = project(None);
    let ran = sandbox.sh(&format!(
        r#"{prelude} export CLAUDE_SESSION_ID=s1
         sidewire phase set iv-1 reflect --force; sidewire phase show iv-1
         message=$(cat ~/.interband/interphase/bead/s1.json)
         echo "${{message/reflect/polish}}" >~/.interband/interphase/bead/s1.json
         sidewire phase show iv-1; sidewire interband show interphase bead s1 --field phase"#
    ));
    assert_eq!(ran.to_string(), "reflect\npolish\npolish\n");
}

#[test]
fn a_typed_phase_line_holds_the_gate_and_keeps_its_note() {
    let (sandbox, prelude) = project(None);
    sandbox.write(PLAN, "# P\n- **Bead:** iv-2\n- **Phase:** done — ask Ann first\n");
    let ran = sandbox.sh(&format!(
        "{prelude} phase set iv-2 executing; phase set iv-1 planned; phase set iv-2 planned"
    ));
    assert_snapshot!(ran, @"
    [stderr] sidewire: cannot move from done to executing, only to brainstorm, planned; --force overrides
    [stderr] sidewire: docs/plans/p.md is about bead iv-2, not iv-1: correct that, or leave out --artifact
    ");
    let now = telemetry(&sandbox).pop().unwrap()["timestamp"].take();
    let line = format!("- **Phase:** planned (as of {}) — ask Ann first", now.as_str().unwrap());
    assert_eq!(sandbox.read(PLAN), format!("# P\n- **Bead:** iv-2\n{line}\n"));
}

#[test]
fn racers_that_each_have_their_own_tmp_make_only_one_of_two_moves() {
    let (sandbox, prelude) = project(None);
    let Some(container) = Container::new(&sandbox) else { return };
    let choose = "if ((N % 2)); then to=brainstorm; else to=executing; fi";
    let script = format!("{prelude} {choose}; phase set b $to && echo $to");
    for _ in 0..4 {
        sandbox.write(PLAN, "# P\n");
        let racers = sandbox.race(8, &container.private_tmp().command(&script));
        let made: String = racers.iter().map(|racer| racer.stdout.as_str()).collect();
        assert_eq!(made, sandbox.ok(&format!("{prelude} phase show b")).repeat(4));
    }
}

#[test]
fn a_desync_is_reported_and_beads_counts() {
    let (sandbox, prelude) = project(Some(RECORDING_BD));
    sandbox.write("state", "executing\n");
    sandbox.write(PLAN, "**Phase:** planned (as of 2026-02-17T12:00:00Z)\n");
    assert_snapshot!(sandbox.sh(&format!("{prelude} phase show iv-1")), @"
    executing
    [stderr] WARNING: phase desync for iv-1 — beads=executing, artifact=planned
    ");
    let logged = sandbox.read("/home/me/.clavain/telemetry.jsonl");
    let fields =
        r#""bead_phase":"executing","artifact_phase":"planned","artifact":"docs/plans/p.md""#;
    assert!(logged.starts_with(&format!(r#"{{"event":"phase_desync","bead":"iv-1",{fields}"#)));
}

#[test]
fn one_line_of_the_artifact_changes_and_no_other_byte() {
    let (sandbox, prelude) = project(None);
    // `@` stands for the new line.
    for (before, after) in [
        ("\u{feff}# T\r\n\r\nbody\r\n", "\u{feff}# T\r\n@\r\n\r\nbody\r\n"),
        ("\u{feff}no heading", "\u{feff}@\nno heading"),
        ("---\n# not a heading\n---\nbody", "---\n# not a heading\n---\n@\nbody"),
        (
            "```\n**Phase:** done\n```\n**Bead:** iv-1",
            "```\n**Phase:** done\n```\n**Bead:** iv-1\n@",
        ),
        ("é\n**Phase:** strategized (as of then)\r\né", "é\n@\r\né"),
    ] {
        sandbox.write(PLAN, before);
        sandbox.ok(&format!("{prelude} phase set iv-1 planned"));
        let now = telemetry(&sandbox).pop().unwrap()["timestamp"].take();
        let line = format!("**Phase:** planned (as of {})", now.as_str().unwrap());
        assert_eq!(sandbox.read(PLAN), after.replace('@', &line));
    }
}

#[test]
fn of_two_moves_that_exclude_each_other_racers_make_only_one() {
    let (sandbox, prelude) = project(None);
    for _ in 0..4 {
        // From no phase either is allowed, and neither may follow the other.
        sandbox.write(PLAN, "# P\n");
        let choose = "if ((N % 2)); then to=brainstorm; else to=executing; fi";
        let racers = sandbox.race(16, &format!("{prelude} {choose}; phase set b $to && echo $to"));
        let made: String = racers.iter().map(|racer| racer.stdout.as_str()).collect();
        assert_eq!(made, sandbox.ok(&format!("{prelude} phase show b")).repeat(8));
    }
}

#[test]
fn under_json_an_answer_by_exit_status_is_printed_too() {
    let ran = Sandbox::new().sh("
        for command in 'phase check done executing' 'phase set b done --session s' \
            'checkpoint clear' 'inflight write a=1' 'telemetry e' 'sentinel claim s' \
            'sentinel check s' 'throttle s --every 1h' 'mutex release m' 'signal emit message hi'
        do sidewire $command --json 2>/dev/null; done
    ");
    assert_snapshot!(ran, @r#"
    {"allowed":false}
    {"from":null,"stored":[],"to":"done"}
    {"removed":false}
    {"recorded":1}
    {"logged":true}
    {"won":true}
    {"claimed":true}
    {"due":false}
    {"released":false}
    null
    "#);
}

#[test]
fn check_answers_by_the_table() {
    let table = Sandbox::new().ok("
        phases='brainstorm brainstorm-reviewed strategized planned plan-reviewed executing shipping reflect done'
        for from in none $phases; do
            echo $from: $(for to in $phases; do ! sidewire phase check $from $to 2>&- || echo $to; done)
        done
    ");
    assert_snapshot!(table, @"
    none: brainstorm brainstorm-reviewed strategized planned plan-reviewed executing
    brainstorm: brainstorm brainstorm-reviewed strategized
    brainstorm-reviewed: brainstorm-reviewed strategized planned
    strategized: strategized planned plan-reviewed
    planned: planned plan-reviewed executing
    plan-reviewed: plan-reviewed executing shipping
    executing: executing shipping done
    shipping: brainstorm planned shipping reflect done
    reflect: reflect done
    done: brainstorm planned done
    ");
}
