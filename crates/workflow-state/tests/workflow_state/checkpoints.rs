use std::fs;

use proptest::prelude::*;
use workflow_state::Step;

use crate::{Site, noon, seeded};

const FILE: &str = "project/.clavain/checkpoint.json";

fn step(name: &str, plan: Option<&str>, decision: Option<&str>) -> Step {
    let step = Step::new("iv-1", "executing", name);
    Step { plan: plan.map(String::from), decision: decision.map(String::from), ..step }
}

#[test]
fn a_write_merges_into_what_the_shell_left() {
    let site = Site::new();
    let old = r#"{"mine":{"a":18446744073709551617},
        "plan_path":"p.md","completed_steps":["z"],"key_decisions":null}"#;
    site.write(FILE, format!("\u{feff}{old}\r\n"));
    site.workflow().record_step(&step("a", Some(""), Some("go")), noon()).unwrap();
    let expected = r#"{
  "bead": "iv-1",
  "phase": "executing",
  "plan_path": "p.md",
  "git_sha": "unknown",
  "updated_at": "2026-02-17T12:00:00Z",
  "completed_steps": [
    "z",
    "a"
  ],
  "key_decisions": [
    "go"
  ],
  "mine": {
    "a": 18446744073709551617
  }
}
"#;
    assert_eq!(site.read(FILE), expected);
}

#[test]
fn the_newest_five_decisions_are_kept_whatever_their_spelling() {
    let site = Site::new();
    for decision in ["g", "f", "e", "d", "c", "b", "e", "a"] {
        site.workflow().record_step(&step("s", None, Some(decision)), noon()).unwrap();
    }
    let checkpoint = site.workflow().checkpoint().unwrap().unwrap();
    assert_eq!(checkpoint.key_decisions, ["d", "c", "b", "e", "a"]);
    assert_eq!(checkpoint.completed_steps, ["s"]);
}

#[test]
fn a_write_that_could_not_be_read_back_is_refused() {
    let site = Site::new();
    let huge = step("s", None, Some(&"x".repeat(1 << 20)));
    for (step, cause) in [(huge, "over the limit"), (step(" ", None, None), "is not a step")] {
        let refusal = site.workflow().record_step(&step, noon()).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
    assert!(!site.path(FILE).exists());
}

#[test]
fn the_nearest_directory_within_the_repository_is_used() {
    let site = Site::new();
    for dir in [".clavain", "project/app/.clavain"] {
        fs::create_dir_all(site.path(dir)).unwrap();
    }
    for (from, expected) in [
        ("project/app/src", "project/app/.clavain"),
        ("project/docs", "project/.clavain"),
        ("no-repository/below", "no-repository/below/.clavain"),
    ] {
        assert_eq!(site.workflow_in(from).dir().unwrap(), site.path(expected));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_damaged_checkpoint_is_named_and_kept(
        bytes in prop_oneof![any::<Vec<u8>>(), r#"\[\]|null|\{"bead":7\}"#.prop_map(Vec::from)],
    ) {
        let site = Site::new();
        let path = site.write(FILE, &bytes);
        let refusal = site.workflow().record_step(&step("s", None, None), noon()).unwrap_err();
        prop_assert!(refusal.to_string().contains(FILE));
        prop_assert_eq!(fs::read(path).unwrap(), bytes);
    }

    #[test]
    fn what_is_written_is_read_back(name in r"\S.*", plan: String, decision: String) {
        let site = Site::new();
        let step = step(&name, Some(&plan), Some(&decision));
        let written = site.workflow().record_step(&step, noon()).unwrap();
        prop_assert_eq!(site.workflow().checkpoint().unwrap(), Some(written));
    }
}
