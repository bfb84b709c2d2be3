use std::fs;
use std::path::Path;

use agent_formats::{Client, Env, EventKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Hook, Scopes, Settings};

fn stop() -> Hook {
    Hook::new(EventKind::Stop, "hook stop")
}

fn write(path: &Path, text: impl ToString) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text.to_string()).unwrap();
}

fn read(text: impl ToString) -> Result<Settings, crate::Error> {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join("settings.json"), text);
    Settings::read(dir.path().join("settings.json"))
}

fn with_stop(handler: Value) -> Value {
    json!({"hooks": {"Stop": [{"hooks": [handler]}]}})
}

/// Adds two hooks and a value, checks that they are there, and takes them out again.
fn there_and_back(before: &str) -> String {
    let mut settings = read(before).unwrap();
    let hooks =
        [stop(), Hook::new(EventKind::SessionStart, "hook event").program("'/a b/sidewire'")];
    let mut additions = Vec::from(hooks.each_ref().map(|hook| settings.add_hook(hook).unwrap()));
    additions.extend(settings.add_value(&["new", "key"], json!({"a": [1]})).unwrap());

    let mut settings = read(settings.text()).unwrap();
    assert!(hooks.iter().all(|hook| settings.has_hook(hook)));
    assert_eq!(settings.get(&["new", "key", "a"]), Some(json!([1])));
    assert!(additions.iter().rev().all(|addition| settings.undo(addition)));
    settings.text().to_owned()
}

#[test]
fn undoing_gives_back_every_byte() {
    for before in [
        "{}",
        r#"{"z": 1e400, "hooks": {"Stop": [{"hooks": [{"command": "caf\u00e9"}]}]}, "\ud83d": []}"#,
        "{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": []\r\n\t}\r\n}\r\n",
        "\n{\n    \"hooks\": {}\n}",
    ] {
        assert_eq!(there_and_back(before), before);
    }
}

#[test]
fn an_addition_is_laid_out_like_the_rest() {
    let mut settings = read("{\r\n\t\"a\": 1\r\n}").unwrap();
    settings.add_value(&["b", "c"], json!([2])).unwrap();
    let expected = "{\n\t\"a\": 1,\n\t\"b\": {\n\t\t\"c\": [\n\t\t\t2\n\t\t]\n\t}\n}";
    assert_eq!(settings.text(), expected.replace('\n', "\r\n"));

    let mut settings = read("").unwrap();
    settings.add_hook(&stop()).unwrap();
    let handler = json!({"command": "sidewire hook stop", "type": "command"});
    assert_eq!(settings.text(), format!("{:#}\n", with_stop(handler)));
}

#[test]
fn a_value_that_the_user_has_changed_is_not_undone() {
    let addition = read("{}").unwrap().add_value(&["a"], json!(1)).unwrap().unwrap();
    let mut changed = read(r#"{"a": 2}"#).unwrap();
    assert!(!changed.undo(&addition));
    assert_eq!(changed.text(), r#"{"a": 2}"#);
}

#[test]
fn a_hook_is_known_in_every_form_and_removed_only_where_it_stands_alone() {
    for (handler, is_known, is_removed) in [
        (json!({"command": "~/bin/sidewire hook stop"}), true, true),
        (json!({"command": "/opt/sidewire", "args": ["hook", "stop"]}), true, true),
        (json!({"command": "\"$SIDEWIRE\"  hook stop 2>/dev/null"}), true, false),
        (json!({"command": "make lint && sidewire hook stop"}), true, false),
        (json!({"command": "sidewire hook stopwatch"}), false, false),
        (json!({"command": "other hook stop"}), false, false),
    ] {
        let mut settings = read(with_stop(handler.clone())).unwrap();
        assert_eq!(settings.has_hook(&stop()), is_known, "{handler}");
        assert_eq!(settings.remove_hook(&stop()), is_removed, "{handler}");
        assert_eq!(settings.is_empty(), is_removed, "{handler}");
    }
}

#[test]
fn removing_a_hook_keeps_the_others_of_its_group() {
    let group = |handlers| json!({"hooks": {"Stop": [{"hooks": handlers}]}});
    let (ours, theirs) = (json!({"command": "sidewire hook stop"}), json!({"command": "say"}));
    let mut settings = read(group(json!([ours, theirs, ours]))).unwrap();
    assert!(settings.remove_hook(&stop()));
    assert_eq!(settings.text(), group(json!([theirs])).to_string());
}

#[test]
fn a_hook_counts_only_if_its_matchers_cover_every_start() {
    let has_hook = |matchers: &[&str]| {
        let group = |it| json!({"matcher": it, "hooks": [{"command": "sidewire hook event"}]});
        let groups: Vec<Value> = matchers.iter().map(group).collect();
        let settings = read(json!({"hooks": {"SessionStart": groups}})).unwrap();
        settings.has_hook(&Hook::new(EventKind::SessionStart, "hook event"))
    };
    assert!(!has_hook(&["resume"]));
    assert!(has_hook(&["*"]) && has_hook(&["^(startup|resume)$", "clear, compact"]));
}

#[test]
fn a_hook_is_found_in_every_scope() {
    for file in [
        "tree/.claude/settings.json",
        "main/.claude/settings.local.json",
        ".claude/settings.json",
        "plugin/hooks/hooks.json",
    ] {
        let home = tempfile::tempdir().unwrap();
        let at = |path| home.path().join(path);
        let env = Env::from_iter([("HOME", home.path())]);
        let scopes = || Scopes::read(Client::ClaudeCode, &env, &at("main"), &at("tree"));
        let plugins = json!({"plugins": {"p@m": [{"installPath": at("plugin")}]}});
        write(&at(".claude/plugins/installed_plugins.json"), plugins);
        write(&at("tree/.claude/settings.local.json"), json!({"enabledPlugins": {"p@m": true}}));
        assert!(!scopes().has_hook(&stop()));

        write(&at(file), with_stop(json!({"command": "sidewire hook stop"})));
        assert!(scopes().has_hook(&stop()), "{file}");
    }
}

#[test]
fn a_file_with_no_place_for_a_hook_is_refused_by_name() {
    for before in ["{,}", "[]", r#"{"hooks": []}"#, r#"{"hooks": {"Stop": {}}}"#] {
        let error = read(before).and_then(|mut settings| settings.add_hook(&stop())).unwrap_err();
        assert!(error.to_string().contains("settings.json"), "{error}");
    }
}

#[test]
fn a_change_by_another_program_is_not_overwritten() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("settings.json");
    let mut settings = Settings::read(&path).unwrap();
    settings.add_hook(&stop()).unwrap();
    write(&path, r#"{"theirs": 1}"#);
    assert!(settings.save().unwrap_err().to_string().contains("try again"));
    assert_eq!(fs::read_to_string(&path).unwrap(), r#"{"theirs": 1}"#);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_settings_come_back_as_they_were(
        others in prop::collection::btree_map("[^n]{0,4}", prop::collection::vec(".*", 0..3), 0..5),
        is_pretty: bool,
    ) {
        let before = if is_pretty { format!("{:#}\n", json!(others)) } else { json!(others).to_string() };
        prop_assert_eq!(there_and_back(&before), before);
    }
}
