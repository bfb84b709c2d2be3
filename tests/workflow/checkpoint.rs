use insta::assert_snapshot;
use serde_json::Value;

use crate::container::{Container, User};
use crate::sandbox::Sandbox;

const WRITE: &str = "sidewire checkpoint write --bead iv-1 --phase executing --step";

fn steps(sandbox: &Sandbox) -> usize {
    let checkpoint: Value = serde_json::from_str(&sandbox.ok("sidewire checkpoint show")).unwrap();
    checkpoint["completed_steps"].as_array().unwrap().len()
}

#[test]
fn sixteen_writers_keep_all_their_steps() {
    let sandbox = Sandbox::new();
    for round in 1..=4 {
        let writers = sandbox.race(16, &format!("{WRITE} {round}-$N"));
        writers.iter().for_each(|writer| assert_eq!(writer.to_string(), ""));
        assert_eq!(steps(&sandbox), 16 * round);
    }
}

#[test]
fn a_writer_takes_the_shells_lock_and_a_killed_one_does_not_block_it() {
    for (file, lock) in [("", ".clavain-checkpoint.json"), ("state/c.json", "state-c.json")] {
        let sandbox = Sandbox::new();
        let hold =
            format!("sidewire mutex run checkpoint-lock-{lock} -- sh -c 'echo in; exec cat'");
        let mut killed = sandbox.spawn(&hold);
        killed.line();
        drop(killed);
        assert_ne!(sandbox.ok("ls $SIDEWIRE_TMP"), "");

        // Only a writer that uses this very lock clears it away.
        let write = format!("CLAVAIN_CHECKPOINT_FILE={file} {WRITE} a; ls $SIDEWIRE_TMP");
        assert_eq!(sandbox.ok(&write), "");
        assert_eq!(sandbox.path("state/c.json").exists(), !file.is_empty());
    }
}

#[test]
fn a_corrupt_checkpoint_is_named_and_kept_until_it_is_cleared() {
    let sandbox = Sandbox::new();
    sandbox.write(".clavain/checkpoint.json", "{\"bead\": oops\n");
    let ran = sandbox.sh(&format!(
        "{WRITE} a; echo $?
         {{ {WRITE} a --fail-open; echo $?; sidewire checkpoint validate; echo $?; }} 2>/dev/null
         cat .clavain/checkpoint.json; sidewire checkpoint clear; sidewire checkpoint show"
    ));
    assert_snapshot!(ran, @r#"
    3
    0
    3
    {"bead": oops
    {}
    [stderr] sidewire: cannot read /home/me/project/.clavain/checkpoint.json: invalid JSON: expected value at line 1 column 10
    "#);
}

#[test]
fn validate_fails_once_head_has_left_a_known_commit() {
    let sandbox = Sandbox::new();
    let commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m m";
    let commit = || sandbox.ok(&format!("{commit}; git rev-parse HEAD"))[..8].to_owned();
    sandbox.ok(&format!("git init -q; sidewire checkpoint validate; {WRITE} a"));
    let was = commit();
    sandbox.ok(&format!("sidewire checkpoint validate; {WRITE} b; sidewire checkpoint validate"));
    let now = commit();
    let expected =
        format!("WARNING: Code changed since checkpoint (was {was}, now {now})\n[exit 1]\n");
    assert_eq!(sandbox.sh("sidewire checkpoint validate").to_string(), expected);
}

#[test]
fn writers_that_each_have_their_own_tmp_keep_all_their_steps() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    let script = format!("for i in {{1..10}}; do {WRITE} $N-$i; done");
    let writers = sandbox.race(6, &container.private_tmp().command(&script));
    writers.iter().for_each(|writer| assert_eq!(writer.to_string(), ""));
    assert_eq!(steps(&sandbox), 60);
}

#[test]
fn writers_that_spell_the_path_differently_keep_all_their_steps() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("{WRITE} first; ln -s .clavain/checkpoint.json link; ln -s .clavain dir"));
    let script = format!(
        "paths=('' link dir/checkpoint.json $PWD/.clavain/checkpoint.json)
         for i in {{1..8}}; do CLAVAIN_CHECKPOINT_FILE=${{paths[N % 4]}} {WRITE} $N-$i; done"
    );
    sandbox.race(8, &script).iter().for_each(|writer| assert_eq!(writer.to_string(), ""));
    assert_eq!(steps(&sandbox), 65);
}

#[test]
fn a_read_only_tmp_and_home_do_not_stop_a_write() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    assert_eq!(container.read_only_tmp_and_home().sh(&format!("{WRITE} a")).to_string(), "");
    assert_eq!(steps(&sandbox), 1);
}

#[test]
fn two_users_neither_fail_each_other_nor_lose_a_step() {
    let sandbox = Sandbox::new();
    let Some([ann, bob]) = User::two(&sandbox) else { return };
    let script = format!("for i in {{1..10}}; do {WRITE} $N-$i; done");
    let either =
        format!("if ((N % 2)); then {}; else {}; fi", ann.command(&script), bob.command(&script));
    sandbox.race(4, &either).iter().for_each(|writer| assert_eq!(writer.to_string(), ""));
    assert_eq!(steps(&sandbox), 40);

    // Only its owner can remove what a killed hook left in /tmp.
    ann.ok("mkdir $SIDEWIRE_TMP/checkpoint-lock-.clavain-checkpoint.json");
    assert_eq!(bob.sh(&format!("{WRITE} last")).to_string(), "");
}

#[test]
fn a_new_bead_starts_empty() {
    let write = "sidewire checkpoint write --bead iv-2 --phase planned --step";
    let script = format!("{WRITE} execute --plan p.md --decision d; {write} plan --json");
    let shown = Sandbox::new().ok(&script);
    assert!(shown.contains(r#""completed_steps":["plan"],"key_decisions":[]"#), "{shown}");
    assert!(!shown.contains("p.md"), "{shown}");
}

#[test]
fn each_worktree_has_its_own_checkpoint_which_its_subfolders_share() {
    let seen = Sandbox::new().ok(&format!(
        r#"git init -q; git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m m
         git worktree add -q ../sibling; git worktree add -q nested; {WRITE} main
         for tree in ../sibling nested; do
             mkdir $tree/src; (cd $tree/src; {WRITE} ${{tree#../}})
             (cd $tree; sidewire checkpoint show --json | grep -o '"completed_steps":[^]]*]')
         done"#
    ));
    assert_eq!(seen, "\"completed_steps\":[\"sibling\"]\n\"completed_steps\":[\"nested\"]\n");
}

#[test]
fn a_commit_that_could_not_be_compared_is_pointed_out() {
    let ran = Sandbox::new().sh(r#"
        mkdir .clavain; echo '{"bead":"b","git_sha":"abc123"}' >.clavain/checkpoint.json
        sidewire checkpoint validate"#);
    assert!(ran.code == 3 && ran.stderr.contains("git"), "{ran}");
}
