//! Replays `answers.txt`: calls on the release's stores, and what the release answered.
//!
//! `$ ` starts a call. The lines after it are its stdout, and then `[exit N]` if that is not 0.
//! A line of JSON may gain keys, and `"<number>"` or `"<string>"` in it stands for any such value.
//! A call with `--json` that printed nothing may now print JSON.
//! Of a call that ends in `# keys`, only the keys and the types of their values must stay.

use std::fs;

use serde_json::{Value, json};

use super::{data, sandbox_with_stores};
use crate::sandbox::Sandbox;

pub(super) struct Call {
    pub(super) script: String,
    answer: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Compare {
    Values,
    Keys,
}

#[test]
fn the_stores_of_the_release_give_the_answers_of_the_release() {
    let (sandbox, calls) = (sandbox_with_stores(), calls());
    assert!(calls.len() > 100, "found only {} calls", calls.len());
    let mut broken = Vec::new();
    for call in calls {
        let answer = answer(&sandbox, &call.script);
        if let Err(difference) = call.check(&answer) {
            broken.push(format!("$ {}\n{}\n=> {difference}\n", call.script, answer.join("\n")));
        }
    }
    assert!(broken.is_empty(), "\n{}", broken.join("\n"));
}

#[test]
fn an_answer_may_gain_keys_and_nothing_else() {
    let released = json!({"id": "a", "at": "<number>", "tags": [{"n": 1}]});
    let check = |now: Value, compare| keeps(&released, &now, compare).err();
    let grown = json!({"id": "a", "at": 7, "tags": [{"n": 1, "new": 2}], "new": 3});
    assert_eq!(check(grown, Compare::Values), None);

    let changed = json!({"id": "b", "at": 7, "tags": [{"other": 0}, {"n": 2}]});
    assert_eq!(check(changed.clone(), Compare::Keys), None);
    assert!(check(changed, Compare::Values).is_some());

    let renamed = json!({"id": "a", "at": 7, "tags": [{"m": 1}]});
    assert_eq!(check(renamed, Compare::Keys).unwrap(), "tags: n is gone");
    let retyped = json!({"id": "a", "at": "7", "tags": [{"n": 1}]});
    assert_eq!(check(retyped, Compare::Keys).unwrap(), r#"at: "<number>" has become "7""#);
}

pub(super) fn calls() -> Vec<Call> {
    let mut calls: Vec<Call> = Vec::new();
    for line in fs::read_to_string(data("answers.txt")).unwrap().lines() {
        match line.strip_prefix("$ ") {
            Some(script) => calls.push(Call { script: script.to_owned(), answer: Vec::new() }),
            None => calls.last_mut().unwrap().answer.push(line.to_owned()),
        }
    }
    calls
}

/// The lines that a script prints, with a whole document of JSON as one line, and its status.
pub(super) fn answer(sandbox: &Sandbox, script: &str) -> Vec<String> {
    let ran = sandbox.sh(&format!("export TZ=UTC; {script}"));
    let mut lines = match serde_json::from_str::<Value>(&ran.stdout) {
        Ok(document) => vec![document.to_string()],
        Err(_) => ran.stdout.lines().map(str::to_owned).collect(),
    };
    if ran.code != 0 {
        lines.push(format!("[exit {}]", ran.code));
    }
    lines
}

/// What stands for any value of the same type.
pub(super) fn wildcard(value: &Value) -> Value {
    match value {
        Value::Number(_) => "<number>".into(),
        Value::String(text) if text != "<number>" => "<string>".into(),
        _ => value.clone(),
    }
}

impl Call {
    fn check(&self, answer: &[String]) -> Result<(), String> {
        let mut answer = answer.to_vec();
        let was_silent = self.answer.iter().all(|line| line.starts_with("[exit "));
        if was_silent && self.script.contains("--json") {
            answer.retain(|line| serde_json::from_str::<Value>(line).is_err());
        }
        if answer.len() != self.answer.len() {
            return Err(format!("the release answered\n{}", self.answer.join("\n")));
        }
        let compare = if self.script.ends_with("# keys") { Compare::Keys } else { Compare::Values };
        for (released, now) in self.answer.iter().zip(&answer) {
            match (serde_json::from_str(released), serde_json::from_str(now)) {
                (Ok(released), Ok(now)) => keeps(&released, &now, compare)?,
                _ if released == now => {}
                _ => return Err(format!("the release printed {released}")),
            }
        }
        Ok(())
    }
}

/// Whether `now` still says all that `released` said. The error is the first difference.
fn keeps(released: &Value, now: &Value, compare: Compare) -> Result<(), String> {
    match (released, now) {
        (Value::Object(released), Value::Object(now)) => {
            for (key, released) in released {
                let now = now.get(key).ok_or_else(|| format!("{key} is gone"))?;
                keeps(released, now, compare)
                    .map_err(|difference| format!("{key}: {difference}"))?;
            }
            Ok(())
        }
        (Value::Array(released), Value::Array(now)) if compare == Compare::Keys => {
            released.iter().try_for_each(|item| is_among(item, now))
        }
        (Value::Array(released), Value::Array(now)) if released.len() == now.len() => {
            released.iter().zip(now).try_for_each(|(released, now)| keeps(released, now, compare))
        }
        _ if released == now || *released == wildcard(now) => Ok(()),
        (Value::Bool(_), Value::Bool(_)) | (Value::Null, _) if compare == Compare::Keys => Ok(()),
        _ if compare == Compare::Keys && wildcard(released) == wildcard(now) => Ok(()),
        _ => Err(format!("{released} has become {now}")),
    }
}

/// Whether one of `items` has the keys of `released`.
fn is_among(released: &Value, items: &[Value]) -> Result<(), String> {
    let mut last_difference = format!("nothing is like {released}");
    for item in items {
        match keeps(released, item, Compare::Keys) {
            Ok(()) => return Ok(()),
            Err(difference) => last_difference = difference,
        }
    }
    Err(last_difference)
}
