//! The real `bd` needs a database server, so a stand-in records its calls.

use insta::assert_snapshot;

use super::telemetry;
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
         phase set iv-1 done; echo $?; phase get iv-1 --json; cat calls"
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
fn the_artifact_alone_will_do_when_bd_is_absent_fails_or_hangs() {
    for (bd, limit, warning) in [
        (None, "1m", None),
        (Some("echo no database >&2; exit 4"), "1m", Some("failed: no database (exit status 4)")),
        (Some("sleep 600"), "100ms", Some("bd state gave no answer within 100ms")),
    ] {
        let (sandbox, prelude) = project(bd);
        let limit = format!("--bd-timeout {limit}");
        let ran = sandbox.sh(&format!(
            "{prelude} phase set iv-1 planned {limit} && phase get iv-1 {limit}
             sidewire phase set iv-1 planned {limit} 2>/dev/null"
        ));
        assert_eq!((&*ran.stdout, ran.code), ("planned\n", 3), "{ran}");
        assert!(warning.map_or(ran.stderr.is_empty(), |text| ran.stderr.contains(text)), "{ran}");
    }
}

#[test]
fn a_desync_is_reported_and_beads_counts() {
    let (sandbox, prelude) = project(Some(RECORDING_BD));
    sandbox.write("state", "executing\n");
    sandbox.write(PLAN, "**Phase:** planned (as of 2026-02-17T12:00:00Z)\n");
    assert_snapshot!(sandbox.sh(&format!("{prelude} phase get iv-1")), @"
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
        assert_eq!(made, sandbox.ok(&format!("{prelude} phase get b")).repeat(8));
    }
}

#[test]
fn check_answers_by_the_table() {
    let table = Sandbox::new().ok("
        phases='brainstorm brainstorm-reviewed strategized planned plan-reviewed executing shipping done'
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
    shipping: brainstorm planned shipping done
    done: brainstorm planned done
    ");
}
