use insta::assert_snapshot;

use super::repository_with_worktrees;
use crate::container::{Container, User};
use crate::sandbox::{Sandbox, eventually};

/// Starts an agent's process, as `$agent`, and reserves `a` in its session.
const AGENT_RESERVES: &str = "read -r agent < <(
    export CLAUDE_CODE_SESSION_ID=s1 CLAUDE_PID=$BASHPID
    sidewire files reserve a >/dev/null; echo $CLAUDE_PID; exec sleep 600)";

#[test]
fn a_refusal_gives_a_common_path_the_holder_and_the_time_left() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire files reserve 'src/**' --reason renaming --ttl 24h --as ann");
    assert_snapshot!(sandbox.sh("sidewire files reserve free '**/main.go' --as bob"), @r#"
    [stderr] sidewire: src/main.go is reserved as src/** by ann (exclusive, not known to be alive, 24h left): "renaming"
    [exit 1]
    "#);
    let json = sandbox.sh("sidewire files reserve src/a --as bob --json").stdout;
    let mut json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(json["conflicts"][0]["expires_in_secs"].take().as_u64().unwrap() > 86_000);
    let conflict = serde_json::json!({
        "path": "src/a", "pattern": "src/**", "agent": "ann", "shared": false, "reason": "renaming",
        "life": "unknown", "host": null, "expires_in_secs": null,
    });
    assert_eq!(json, serde_json::json!({ "granted": [], "conflicts": [conflict], "warnings": [] }));
}

#[test]
fn a_path_gets_the_same_answer_however_it_is_spelled() {
    let sandbox = repository_with_worktrees();
    sandbox.ok("ln -s src link; ln -s src/new.rs dangling; ln -s project ../alias
        cd ../linked/src; sidewire files reserve a.rs new.rs --as ann");
    let spellings = [
        (".", "src/a.rs"),
        (".", "$PWD/src/a.rs"),
        (".", "docs/../src/./a.rs"),
        (".", "missing/../src/a.rs"),
        (".", "link/a.rs"),
        (".", "link/../src/a.rs"),
        (".", "../alias/src/a.rs"),
        (".", "src/new.rs"),
        (".", "dangling"),
        (".", "src"),
        (".", "../linked/src/a.rs"),
        (".", ".trees/in/src/a.rs"),
        ("docs", "../src/a.rs"),
        ("../alias/link", "a.rs"),
        ("../linked", "src/a.rs"),
        ("../linked/docs", "$HOME/project/link/new.rs"),
        (".trees/in/src", "a.rs"),
        (".trees/in", "../../src/a.rs"),
    ];
    for (dir, path) in spellings {
        for command in ["check", "reserve"] {
            let ran = sandbox.sh(&format!("cd {dir}; sidewire files {command} {path} --as bob"));
            assert_eq!(ran.code, 1, "{command} {path} from {dir}\n{ran}");
        }
    }
    sandbox.ok("cd .trees/in; sidewire files reserve src/b.rs --as bob");
}

#[test]
fn a_symbolic_link_is_its_own_path_as_well_as_its_target() {
    let sandbox = repository_with_worktrees();
    sandbox.ok("touch AGENTS.md; ln -s AGENTS.md CLAUDE.md; git add .; git commit -qm link
        sidewire files reserve 'C*.md' --as ann");
    let code = |command| sandbox.sh(&format!("sidewire files {command} --as bob")).code;
    assert_eq!(["check CLAUDE.md", "reserve CLAUDE.md"].map(code), [1, 1]);
    let edit = serde_json::json!({
        "hook_event_name": "PreToolUse", "session_id": "s1", "tool_name": "Edit",
        "tool_input": { "file_path": sandbox.path("CLAUDE.md") },
    });
    assert!(sandbox.ok(&format!("sidewire hook event <<<'{edit}'")).contains("refused"));

    sandbox.ok("export SIDEWIRE_AGENT=ann; sidewire files release
        sidewire files reserve AGENTS.md; sidewire files release CLAUDE.md
        sidewire files reserve CLAUDE.md; git rm -q CLAUDE.md");
    assert_eq!(["check --staged", "check AGENTS.md"].map(code), [1, 1]);
}

#[test]
fn a_link_to_a_directory_is_released_with_or_without_a_slash() {
    repository_with_worktrees().ok("set -e; mkdir -p pkg/lib; ln -s pkg/lib lib
        sidewire files reserve lib --as ann; sidewire files release lib/ --as ann
        sidewire files reserve lib --as bob");
}

#[test]
fn a_directory_that_only_another_worktree_has_means_all_below_it() {
    let sandbox = repository_with_worktrees();
    let out = sandbox.ok("mkdir ../linked/new; sidewire files reserve new --as ann");
    assert!(out.starts_with("new/** is reserved"), "{out}");
}

#[test]
fn a_path_outside_the_repository_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok("ln -s .. up; ln -s loop loop");
    for path in ["..", "../x", "/etc/passwd", "up/x", "'../*'", "'/*'"] {
        let ran = sandbox.sh(&format!("sidewire files reserve {path} --as ann"));
        assert!(ran.code == 3 && ran.stderr.contains("outside the repository"), "{path}\n{ran}");
    }
    assert_eq!(sandbox.sh("sidewire files reserve loop --as ann").code, 3);
}

#[test]
fn of_16_racers_for_overlapping_patterns_one_wins() {
    let patterns = "('src/**' '**/a.rs' src/a.rs 's?c/*.{rs,go}')";
    let script = format!("p={patterns}; sidewire files reserve own-$N \"${{p[N % 4]}}\" --as r$N");
    let sandbox = Sandbox::new();
    let mut codes: Vec<_> = sandbox.race(16, &script).iter().map(|ran| ran.code).collect();
    codes.sort_unstable();
    assert_eq!(codes, [&[0][..], &[1; 15]].concat());
    assert_eq!(sandbox.ok("sidewire files list").lines().count(), 2);
}

#[test]
fn a_waiter_wakes_on_a_release_an_expiry_and_a_death() {
    let holders = [
        "sidewire files reserve a --as ann >/dev/null; echo held; read -r _
            sidewire files release --as ann",
        "sidewire files reserve a --as ann >/dev/null; echo held; read -r _
            sidewire files reserve a --ttl 300ms --as ann",
        &format!("{AGENT_RESERVES}; echo held; read -r _; kill -9 $agent"),
    ];
    for holder in holders {
        let sandbox = Sandbox::new();
        let mut holder = sandbox.spawn(holder);
        assert_eq!(holder.line(), "held");
        assert_eq!(sandbox.sh("sidewire files reserve a --wait 10ms --as bob").code, 124);

        // Each look at a conflict reads the store's clock, which makes this file again.
        let clock = sandbox.path(".git/sidewire/reservations/renewed/.clock");
        std::fs::remove_file(&clock).unwrap();
        let waiter = sandbox.spawn("sidewire files reserve a --wait 100s --as bob");
        eventually("the waiter has been refused", || clock.exists());
        holder.finish();
        assert_eq!(waiter.finish().code, 0);
    }
}

#[test]
fn force_takes_anothers_reservation_and_tells_the_holder() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire team create t --as ann
        sidewire files reserve 'src/**' docs/a --ttl 24h --as ann; sidewire files reserve b --as cy");
    let script = "exec 2>&1; sidewire files release src/a.rs --as bob; echo $?
        sidewire files release src/a.rs b --force --as bob; echo $?
        sidewire files list
        sidewire inbox read --as ann | grep -o 'I have.*force'
        sidewire signal tail | cut -d' ' -f2- | sort";
    assert_snapshot!(sandbox.sh(script), @r"
    sidewire: you have no reservation of src/a.rs; src/** is reserved by ann (exclusive, not known to be alive, 24h left)
    1
    sidewire: warning: cy was not told by mail: it is in no team of this project
    released src/**, which ann held
    released b, which cy held
    0
    docs/a is reserved by ann (exclusive, not known to be alive, 24h left)
    I have released your reservation of src/** by force
    ann lock: reserved docs/a, src/**
    ann unlock: lost src/** to bob
    bob alert: force-released b from cy
    bob alert: force-released src/** from ann
    cy lock: reserved b
    cy unlock: lost b to bob
    ");
}

#[test]
fn an_agent_that_has_joined_interlock_signals_under_that_id() {
    let latest = Sandbox::new().ok("export INTERMUTE_AGENT_ID=id-7 SIDEWIRE_AGENT=ann
        sidewire files reserve a; sidewire files release; sidewire signal show");
    assert!(latest.ends_with("id-7 unlock: released a\n"), "{latest}");
}

#[test]
fn a_live_holder_is_not_taken_for_dead_from_another_pid_namespace() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    let mut holder = container.spawn(&format!("{AGENT_RESERVES}; echo held; read -r _"));
    assert_eq!(holder.line(), "held");
    let rival = "sidewire files reserve a --as bob";
    for ran in [sandbox.sh(rival), container.sh(rival)] {
        assert!(ran.code == 1 && ran.stderr.contains("not known to be alive"), "{ran}");
    }
}

#[test]
fn a_reused_pid_keeps_no_reservation() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    container.ok(&format!(
        "{}\n{AGENT_RESERVES}; kill -9 $agent; wait $agent || true; reuse_pid $agent
        sidewire files reserve a --as bob",
        crate::container::REUSE_PID
    ));
}

#[test]
fn a_sandbox_with_a_read_only_home_reserves_and_is_warned_of_its_signal() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    let ran = container.read_only_tmp_and_home().sh("sidewire files reserve a --as ann");
    assert!(ran.code == 0 && ran.stderr.contains("status line"), "{ran}");
    assert_eq!(sandbox.sh("sidewire files check a --as bob").code, 1);
}

#[test]
fn two_users_share_the_store() {
    let sandbox = Sandbox::new();
    let Some([ann, bob]) = User::two(&sandbox) else { return };
    ann.ok("sidewire files reserve a --as ann");
    assert_eq!(bob.sh("sidewire files reserve a --as bob").code, 1);
    bob.ok("sidewire files release a --force --as bob; sidewire files reserve a --as bob");
    assert_eq!(ann.sh("sidewire files check a --as ann").code, 1);
}

#[cfg(target_os = "linux")]
#[test]
fn input_at_and_past_the_limits_is_handled_in_256_mib() {
    let sandbox = Sandbox::new();
    let capped = |script: &str| sandbox.sh(&format!("ulimit -v 262144; {script}"));
    let stars = format!("{0}/{0}/{0}/{0}", "*a".repeat(126));
    assert_eq!(capped(&format!("sidewire files reserve '{stars}b' --as ann")).code, 0);
    assert_eq!(capped(&format!("sidewire files reserve '{stars}c' --as bob")).code, 0);
    for huge in ["{a,b}".repeat(200), "a/".repeat(50_000)] {
        let ran = capped(&format!("sidewire files reserve '{huge}' --as ann"));
        assert!(ran.code == 3 && ran.stderr.contains("over the limit"), "{ran}");
    }

    let journal = ".git/sidewire/reservations/journal";
    let line = |n| {
        format!("+\t{n:06}\ta\t\texclusive\t99999999999999\t9\t\tsome/long/directory/{n:09}\t/\n")
    };
    let lines: String = (2..(8 << 20) / line(0).len() - 10).map(line).collect();
    sandbox.write(journal, format!("sidewire-reservations 1\n{lines}"));
    assert_eq!(capped("sidewire files reserve b --as bob").code, 0);
    sandbox.write(journal, format!("sidewire-reservations 1\n{lines}{lines}"));
    let ran = capped("sidewire files check b --as ann");
    assert!(ran.code == 3 && ran.stderr.contains("over the limit"), "{ran}");
}

#[test]
fn a_template_s_braces_are_part_of_a_name_that_does_not_exist_yet() {
    let sandbox = crate::sandbox::Sandbox::new();
    sandbox.ok("sidewire files reserve '{{name}}/x.py' --as ann");
    assert_eq!(sandbox.sh("sidewire files check '{{name}}/x.py' --as bob").code, 1);
}
