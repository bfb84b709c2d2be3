//! Makes `stores/` and the answers in `answers.txt` with the programs of a release.

use std::fmt::Write;
use std::fs;
use std::time::Duration;

use serde_json::Value;

use super::answers::{answer, calls, wildcard};
use super::{ROOT, copy_replacing, data, root_of, sandbox_with_stores};
use crate::sandbox::Sandbox;

#[test]
#[ignore = "run once for each release, with RELEASE set to the directory of its programs"]
fn record() {
    let with_release = format!("PATH='{}':$PATH", std::env::var("RELEASE").unwrap());
    write_stores(&with_release);

    // What differs between two replays, such as a time or a process id, is not part of the answer.
    let calls = calls();
    let replay = || -> Vec<_> {
        let sandbox = sandbox_with_stores();
        let run = |script| answer(&sandbox, &format!("{with_release}; {script}"));
        calls.iter().map(|call| run(&call.script)).collect()
    };
    let first = replay();
    std::thread::sleep(Duration::from_secs(2));
    let second = replay();

    let mut text = String::new();
    for ((call, first), second) in calls.iter().zip(first).zip(second) {
        assert_eq!(first.len(), second.len(), "{}", call.script);
        writeln!(text, "$ {}", call.script).unwrap();
        for (first, second) in first.iter().zip(&second) {
            writeln!(text, "{}", stable_line(first, second)).unwrap();
        }
    }
    fs::write(data("answers.txt"), text).unwrap();
}

/// The clock is set back with faketime, so that the answers do not change as the stores age.
fn write_stores(with_release: &str) {
    let sandbox = Sandbox::new();
    let script = data("write-stores.sh");
    sandbox.ok(&format!("{with_release}; faketime -f -400d bash '{}'", script.display()));
    let _ = fs::remove_dir_all(data("stores"));
    copy_replacing(&sandbox.path("/"), &data("stores"), &root_of(&sandbox), ROOT);
}

fn stable_line(first: &str, second: &str) -> String {
    match (serde_json::from_str(first), serde_json::from_str(second)) {
        (Ok(mut first), Ok(second)) => {
            blank_what_varies(&mut first, &second);
            first.to_string()
        }
        _ => {
            assert_eq!(first, second, "only JSON may vary");
            first.to_owned()
        }
    }
}

fn blank_what_varies(value: &mut Value, other: &Value) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                if may_change(key, field) {
                    *field = wildcard(field);
                } else {
                    blank_what_varies(field, &other[key]);
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                blank_what_varies(item, &other[index]);
            }
        }
        _ if value != other => *value = wildcard(value),
        _ => {}
    }
}

/// An age can be the same twice by chance, and a sentence for people may be reworded.
fn may_change(key: &str, value: &Value) -> bool {
    let is_sentence = value.as_str().is_some_and(|text| text.contains(' '));
    key == "age_secs" || (is_sentence && ["reason", "remedy"].contains(&key))
}
