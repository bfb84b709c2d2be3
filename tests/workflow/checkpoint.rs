use insta::assert_snapshot;
use serde_json::Value;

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
