use std::fs;

use deck_monitor::HookSettings;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{append, project, seeded};

/// The file after an installation, and the error if there was one.
fn install(before: impl AsRef<[u8]>) -> (Vec<u8>, Option<String>) {
    let (dir, project) = project();
    let path = dir.path().join(".claude/settings.json");
    append(&path, before);
    let outcome = HookSettings::read(&project).and_then(|settings| settings.install());
    (fs::read(path).unwrap(), outcome.err().map(|error| error.to_string()))
}

#[test]
fn every_setting_keeps_its_place_and_its_spelling() {
    let before =
        r#"{"z": 1e400, "hooks": {"Stop": [{"hooks": [{"command": "caf\u00e9"}]}]}, "a": []}"#;
    let after = String::from_utf8(install(before).0).unwrap();
    let parts =
        ["1e400", r"caf\u00e9", "sidewire hook stop", "sidewire hook session-start", "\"a\""];
    assert!(parts.map(|part| after.find(part).unwrap()).is_sorted(), "{after}");
    assert_eq!(install(&after), (after.into_bytes(), None));
}

#[test]
fn a_hook_under_another_path_counts_as_installed() {
    let (dir, project) = project();
    let stop = json!([{"hooks": [{"command": "~/bin/sidewire hook stop"}]}]);
    append(&dir.path().join(".claude/settings.json"), json!({"hooks": {"Stop": stop}}).to_string());
    assert_eq!(HookSettings::read(&project).unwrap().missing(), ["SessionStart"]);
}

#[test]
fn a_file_with_no_place_for_a_hook_is_refused_and_left_alone() {
    for before in ["{,}", "[]", r#"{"hooks": []}"#, r#"{"hooks": {"Stop": {}}}"#] {
        let (after, error) = install(before);
        assert_eq!(after, before.as_bytes());
        assert!(error.unwrap().contains("settings.json"));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..seeded() })]

    #[test]
    fn other_settings_come_back_equal(others in prop::collection::btree_map(".{0,4}", ".*", 0..5)) {
        let (after, _) = install(format!("\u{feff}{:#}", json!(others)).replace('\n', "\r\n"));
        let mut after: Value = serde_json::from_slice(&after).unwrap();
        prop_assert!(after.as_object_mut().unwrap().remove("hooks").is_some());
        prop_assert_eq!(after, json!(others));
    }

    #[test]
    fn noise_is_refused_untouched_or_becomes_json(noise: Vec<u8>) {
        match install(&noise) {
            (after, Some(_)) => prop_assert_eq!(after, noise),
            (after, None) => prop_assert!(serde_json::from_slice::<Value>(&after).is_ok()),
        }
    }
}
