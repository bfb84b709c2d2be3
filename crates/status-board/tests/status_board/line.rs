use std::fs;
use std::path::Path;
use std::time::SystemTime;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use status_board::{Env, Session, StatusLine};

use crate::write;

const STDIN: &str =
    r#"{"session_id":"s1","transcript_path":"t.jsonl","workspace":{"current_dir":"shop"}}"#;

fn line(home: &Path, stdin: impl AsRef<[u8]>) -> String {
    let dirs = ["HOME", "SIDEWIRE_TMP", "INTERLOCK_SIGNAL_DIR"].map(|name| (name, home));
    let agent =
        [("INTERMUTE_AGENT_ID", "a1".as_ref()), ("INTERLOCK_PROJECT_SLUG", "shop".as_ref())];
    let env = Env::from_iter(dirs.into_iter().chain(agent));
    StatusLine::gather(&env, &Session::parse(stdin.as_ref(), home), SystemTime::now()).to_string()
}

fn skill_call(skill: &str) -> String {
    let call = json!({"type": "tool_use", "name": "Skill", "input": {"skill": skill}});
    format!("{}\n", json!({"message": {"content": [call]}}))
}

/// The files of the shell hooks, most pressing first, each with `text` in it.
fn legacy_files(text: &str) -> [(String, String); 4] {
    let signal =
        json!({"version": 1, "layer": "l", "icon": "i", "text": text, "priority": 3, "ts": "t"});
    let dispatch = format!("clavain-dispatch-{}.json", std::process::id());
    [
        (dispatch, json!({"name": text, "activity": "thinking"}).to_string()),
        ("shop-a1.jsonl".into(), signal.to_string()),
        ("clavain-bead-s1.json".into(), json!({"id": text, "phase": "done"}).to_string()),
        ("t.jsonl".into(), skill_call(&format!("a:b:{text}"))),
    ]
}

#[test]
fn each_layer_gives_way_to_the_next_when_its_file_is_damaged() {
    let home = tempfile::tempdir().unwrap();
    let files = legacy_files("\x1b[2J\n01234567890123456789012345");
    files.iter().for_each(|(name, text)| write(&home.path().join(name), text));
    write(&home.path().join("shop-a2.jsonl"), "");
    write(&home.path().join("shop/.claude/clodex-toggle.flag"), "");
    write(&home.path().join(format!("clavain-dispatch-{}.json", i32::MAX)), r#"{"name":"dead"}"#);

    let layers = ["Clodex: @ (thinking)", "2 agents | @", "@ (done)", "@"];
    for ((name, text), layer) in files.iter().zip(layers) {
        let layer = layer.replace('@', "\u{fffd}[2J 012345678901234567890123…");
        assert_eq!(line(home.path(), STDIN), format!("[Claude] shop | {layer}"));
        write(&home.path().join(name), &text[..text.len() / 2]);
    }
    assert_eq!(line(home.path(), STDIN), "[Claude] shop | Clodex");
}

#[test]
fn the_skill_is_the_last_one_called_near_the_end() {
    let home = tempfile::tempdir().unwrap();
    let talk =
        format!("{}\n", json!({"message": {"content": [{"type": "text", "text": "Skill"}]}}));
    let calls = skill_call("first") + &skill_call("second");
    for (filler, expected) in [(4_000, "[Claude] shop | second"), (5_000, "[Claude] shop")] {
        write(&home.path().join("t.jsonl"), calls.clone() + &talk.repeat(filler));
        assert_eq!(line(home.path(), STDIN), expected);
    }
}

#[test]
fn the_branch_comes_from_head_in_a_worktree_too() {
    let home = tempfile::tempdir().unwrap();
    write(&home.path().join("shop/.git"), "gitdir: ../main/.git/worktrees/shop\n");
    for (head, expected) in [
        ("ref: refs/heads/fix/login\r\n", "[Claude] shop:fix/login"),
        ("0123456789abcdef0123456789abcdef01234567\n", "[Claude] shop:0123456"),
        ("ref: refs/heads/.invalid\n", "[Claude] shop"),
        ("nonsense here", "[Claude] shop"),
    ] {
        write(&home.path().join("main/.git/worktrees/shop/HEAD"), head);
        assert_eq!(line(home.path(), STDIN), expected);
    }
}

#[test]
fn the_branch_is_that_of_the_worktree_that_the_agent_is_in() {
    let home = tempfile::tempdir().unwrap();
    write(&home.path().join("shop/.git/HEAD"), "ref: refs/heads/main");
    write(&home.path().join("shop/.git/worktrees/side/HEAD"), "ref: refs/heads/side");
    write(&home.path().join("side/.git"), "gitdir: ../shop/.git/worktrees/side");
    let stdin = json!({"workspace": {"project_dir": "shop", "current_dir": "side/src"}});
    assert_eq!(line(home.path(), stdin.to_string()), "[Claude] shop:side");
}

#[test]
fn a_field_of_the_wrong_type_costs_only_itself() {
    let home = tempfile::tempdir().unwrap();
    let stdin = json!({
        "session_id": "../x", "model": "opus", "transcript_path": ".",
        "workspace": {"project_dir": "outer/", "current_dir": "outer/inner"},
    });
    assert_eq!(line(home.path(), stdin.to_string()), "[Claude] outer");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_bytes_anywhere_give_one_plain_line(bytes: Vec<u8>) {
        let home = tempfile::tempdir().unwrap();
        write(&home.path().join("shop/.git/HEAD"), [b"ref: ", &bytes[..]].concat());
        for (name, _) in legacy_files("") {
            fs::write(home.path().join(name), &bytes).unwrap();
        }
        for shown in [line(home.path(), &bytes), line(home.path(), STDIN)] {
            prop_assert!(shown.starts_with("[Claude] ") && !shown.contains(char::is_control));
        }
    }
}
