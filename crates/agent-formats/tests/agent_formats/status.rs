use std::fs;

use agent_formats::{ClientStatus, Env, StatusFile, StatusLineInput};
use proptest::prelude::*;
use serde_json::json;

use crate::seeded;

#[test]
fn of_a_session_s_status_files_the_newer_counts_and_damaged_ones_are_passed_over() {
    let home = tempfile::tempdir().unwrap();
    let env = Env::from_iter([("HOME", home.path())]);
    let dir = StatusFile::dir(&env).unwrap();
    fs::create_dir_all(&dir).unwrap();
    let stale = json!({"pid": 9, "sessionId": "s", "status": "busy", "statusUpdatedAt": 1});
    let fresh = json!({
        "pid": 10, "sessionId": "s", "status": "waiting", "waitingFor": "input needed",
        "statusUpdatedAt": 2, "tmux": "work:@1.%12", "name": 7,
    });
    fs::write(dir.join("9.json"), stale.to_string()).unwrap();
    fs::write(dir.join("10.json"), fresh.to_string()).unwrap();
    fs::write(dir.join("11.json"), "{").unwrap();

    let file = StatusFile::of_session(&env, "s").unwrap();
    assert_eq!((file.pid, file.status, file.name), (10, ClientStatus::Question, None));
    assert_eq!(file.pane.as_deref(), Some("%12"));
    assert_eq!(StatusFile::of_pid(&env, 9).unwrap().status, ClientStatus::Busy);
    assert_eq!(StatusFile::all(&env).len(), 2);
}

#[test]
fn a_status_line_keeps_the_fields_that_have_the_right_type() {
    let json = json!({"session_id": 7, "model": "opus", "workspace": {"current_dir": "/p"}});
    let input = StatusLineInput::parse(json.to_string().as_bytes());
    assert_eq!((input.session_id, input.model), (None, None));
    assert_eq!((input.project_dir, input.current_dir), (None, Some("/p".into())));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn noise_says_nothing_and_any_time_is_read(noise: Vec<u8>, millis: u64, tmux in ".*") {
        prop_assert_eq!(StatusFile::parse(&noise), None);
        prop_assert_eq!(StatusLineInput::parse(&noise), StatusLineInput::default());
        let json = json!({"pid": 1, "sessionId": "s", "statusUpdatedAt": millis, "tmux": tmux});
        let file = StatusFile::parse(json.to_string().as_bytes()).unwrap();
        prop_assert_eq!(file.status, ClientStatus::Unknown);
    }
}
