use insta::assert_snapshot;

use super::{busy, steady};
use crate::sandbox::Sandbox;

#[test]
fn fix_removes_what_kills_leave_and_keeps_all_data_and_all_that_lives() {
    let (sandbox, _live) = busy();
    sandbox.ok(r#"
        cd $SIDEWIRE_TMP
        gone=$(sh -c 'echo $$')
        mkdir sprint-lock-dead
        echo "{\"pid\":$gone,\"host\":\"$(uname -n)\"}" >sprint-lock-dead/owner.json
        echo '{"name":"vet","workdir":"/","started":1,"activity":"writing"}' >clavain-dispatch-$gone.json
        cd ~/.interband/interphase/bead
        touch .interband-tmp.fresh; touch -t 202001010000 .interband-tmp.old
        echo '{"version":"2.0"}' >newer.json
        cd ~/project; touch -t 202001010000 .clavain/.sidewire-tmp.old .clavain/notes.tmp
        cd .opencode/opencode-teams/tasks/shop
        task() { echo "{\"id\":\"$1\",\"status\":\"pending\",\"createdAt\":\"2026-01-01T00:00:00.000Z\",\"dependencies\":[\"$2\"]}" >$1.json; }
        task seed schema; task orphan nowhere; echo '{' >torn.json
    "#);
    let report =
        |flag| steady(&sandbox, &sandbox.sh(&format!("sidewire doctor {flag}")).to_string());
    assert_snapshot!(report("--fix"), @r#"
    cannot read /home/me/project/.git/sidewire/opencode-teams/tasks/shop/torn.json: invalid JSON: EOF while parsing an object at line 2 column 0 (correct the file, or move it away)
    cannot read /home/me/.interband/interphase/bead/newer.json: field "version" is "2.0", but must be a string that starts with "1." (write it again, or remove it)
    team shop: task orphan waits for nowhere, which does not exist (sidewire task update orphan --team shop --not-after nowhere)
    there are decks, and no client has hooks of ours (sidewire init)
    there are decks, and no daemon to raise their alerts (sidewire deck daemon)
    fixed: /tmp/sprint-lock-dead was abandoned by pid N
    fixed: dispatch vet (pid N) has died
    fixed: team shop: task seed lists a completed dependency
    fixed: /home/me/.interband/interphase/bead/.interband-tmp.old was left by a killed writer
    fixed: .clavain/.sidewire-tmp.old was left by a killed writer
    5 problems
    [exit 1]
    "#);
    assert!(report("").ends_with("\n5 problems\n[exit 1]\n"));
    let kept = "
        cd ~/.interband/interphase/bead; ls .interband-tmp.fresh newer.json
        cd ~/project; ls .clavain/notes.tmp .opencode/opencode-teams/tasks/shop/torn.json
        sidewire status | grep -c -e 'mutex sprint-lock-iv-7: held' -e 'dispatch review'
    ";
    assert!(sandbox.ok(kept).ends_with("\n2\n"));
}

#[test]
fn without_fix_it_says_what_fix_would_do() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.sh("sidewire doctor").to_string(), "no problems\n");
    let ran = sandbox.sh("
        mkdir $SIDEWIRE_TMP/sprint-lock-1; touch -t 202001010000 $SIDEWIRE_TMP/sprint-lock-1
        touch ~/.interband
        sidewire doctor; sidewire doctor --json
    ");
    assert_snapshot!(ran, @r#"
    cannot write to /home/me/.interband: /home/me/.interband is not a directory (allow that, or set INTERBAND_ROOT)
    /tmp/sprint-lock-1 was abandoned by an unnamed owner (remove it, as its next taker would)
    2 problems; --fix can fix 1
    {"findings":[{"detail":null,"fixable":false,"kind":"unwritable-directory","log":null,"pane":null,"remedy":"allow that, or set INTERBAND_ROOT","swarm":null,"text":"cannot write to /home/me/.interband: /home/me/.interband is not a directory"},{"detail":null,"fixable":true,"kind":"dead-lock","log":null,"pane":null,"remedy":"remove it, as its next taker would","swarm":null,"text":"/tmp/sprint-lock-1 was abandoned by an unnamed owner"}],"fixed":[],"warnings":[]}
    [exit 1]
    "#);
}

#[test]
fn an_old_mutex_whose_owner_is_out_of_sight_is_left_alone() {
    let said = Sandbox::new().ok(r#"
        lock=$SIDEWIRE_TMP/sprint-lock-far; mkdir $lock
        echo '{"pid":1,"host":"another-host"}' >$lock/owner.json; touch -t 202001010000 $lock
        sidewire status --problems; sidewire doctor --fix; sidewire status
    "#);
    assert!(said.starts_with("no problems\nmutex sprint-lock-far: held by"), "{said}");
}

#[test]
fn a_held_lock_is_not_damage_and_names_its_holder() {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire team create demo --as lead");
    let lock = locks::Lock::fcntl(sandbox.path(".opencode/opencode-teams/tasks/demo/.lock"));
    let _held = lock.try_acquire().unwrap();
    let found = sandbox.sh("sidewire doctor --json").stdout;
    assert!(found.contains("lock-held") && !found.contains("unreadable"), "{found}");
    let pid = format!("pid {}", std::process::id());
    assert!(found.contains(&pid) || !cfg!(target_os = "linux"), "{found}");
}
