//! Why a command failed, from the end of what it printed.
//!
//! Most programs say so on stderr. Claude Code always prints an API error on stdout, and Codex does
//! under `--json`, while their stderr holds at most unrelated warnings.

use serde_json::Value;

use crate::output::end_of;

/// The most of a command's own words that a cause holds.
const MAX_BYTES: usize = 2048;

/// How Claude Code's plain error messages start.
const PLAIN_ERRORS: [&str; 8] = [
    "API Error",
    "Credit balance is too low",
    "Error: Reached max turns",
    "Execution error",
    "Failed to authenticate",
    "Invalid API key",
    "Not logged in",
    "Prompt is too long",
];

const RATE_LIMIT_PHRASES: [&str; 9] = [
    "rate limit",
    "ratelimit",
    "too many requests",
    "usage limit",
    "hit your limit",
    "overloaded",
    "resource exhausted",
    "current quota",
    "insufficient quota",
];

/// `trust_last_line` allows the last line of stdout as the cause where nothing better is found.
pub(crate) fn find(stdout: &str, stderr: &str, trust_last_line: bool) -> Option<String> {
    let mut lines = stdout.lines().rev().map(str::trim).filter(|line| !line.is_empty()).peekable();
    let last_line = lines.peek().copied().filter(|_| trust_last_line);
    let from_agent = match lines.find_map(agent_report) {
        Some(Report::Failed(error)) => Some(error),
        Some(Report::Succeeded) | None => None,
    };
    let is_plain_error = |line: &&str| !line.starts_with(['{', '[']) && is_rate_limit(line);
    let words = from_agent
        .or_else(|| last_line.filter(is_plain_error).map(|line| both(stderr, line)))
        .or_else(|| Some(end_of(stderr.trim(), MAX_BYTES).trim().to_owned()))
        .filter(|words| !words.is_empty())
        .or_else(|| last_line.map(str::to_owned))?;
    Some(state_file::shorten(&words, 2 * MAX_BYTES).into_owned())
}

pub(crate) fn is_rate_limit(text: &str) -> bool {
    let text = text.to_lowercase();
    let words: Vec<_> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    let is_status = |word: &str| matches!(word, "429" | "529");
    // A number alone may be a line of a traceback or a count of tests.
    let names_status = |pair: &[&str]| {
        matches!(pair[0], "error" | "status" | "code" | "http") && is_status(pair[1])
    };
    let spaced = words.join(" ");
    RATE_LIMIT_PHRASES.iter().any(|phrase| spaced.contains(phrase))
        || words.windows(2).any(names_status)
        || words.windows(4).any(|four| matches!(four, ["hit", "your", _, "limit"]))
        || matches!(words[..], [only] if is_status(only))
}

/// A last line of stdout that mentions a rate limit may be the error, or may be prose about one.
fn both(stderr: &str, line: &str) -> String {
    format!("{}\n{line}", end_of(stderr.trim(), MAX_BYTES)).trim().to_owned()
}

/// What an agent said of how its turn ended.
enum Report {
    Succeeded,
    Failed(String),
}

fn agent_report(line: &str) -> Option<Report> {
    // Where the sentence goes on, as in "API Error handling is fine", it is prose.
    let mut rests = PLAIN_ERRORS.iter().filter_map(|start| line.strip_prefix(start));
    let is_limit = line.starts_with("You've hit your") && is_rate_limit(line);
    if is_limit || rests.any(|rest| !rest.trim_start().starts_with(char::is_alphabetic)) {
        return Some(Report::Failed(line.to_owned()));
    }
    if !line.starts_with(['{', '[']) {
        return None;
    }
    match state_file::parse_json(line).ok()? {
        // `claude -p --output-format json --verbose` prints all its records as one list.
        Value::Array(records) => records.iter().rev().find_map(report_in),
        record => report_in(&record),
    }
}

fn report_in(record: &Value) -> Option<Report> {
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let error = match record["type"].as_str()? {
        "result" if record["is_error"] == true => {
            let error = [&record["result"], &record["errors"][0], &record["subtype"]];
            let error = error.into_iter().find_map(text)?;
            match record["api_error_status"].as_u64().map(|status| status.to_string()) {
                Some(status) if !error.contains(&status) => format!("{error} (status {status})"),
                _ => error,
            }
        }
        "result" | "turn.completed" => return Some(Report::Succeeded),
        "turn.failed" | "error" => {
            text(&record["error"]["message"]).or(text(&record["message"]))?
        }
        _ => return None,
    };
    Some(Report::Failed(error))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn an_agent_s_error_on_stdout_beats_the_noise_on_stderr() {
        let cases = [
            ("thinking\nAPI Error: 400 bad model\n", "API Error: 400 bad model"),
            (
                r#"{"is_error":true,"subtype":"success","api_error_status":429,"result":"Slow down","type":"result"}"#,
                "Slow down (status 429)",
            ),
            (
                r#"[{"type":"system"},{"type":"result","is_error":true,"subtype":"error_max_turns"}]"#,
                "error_max_turns",
            ),
            (
                "{\"type\":\"error\",\"message\":\"retrying\"}\n\
                 {\"type\":\"turn.failed\",\"error\":{\"message\":\"no credit\"}}\n",
                "no credit",
            ),
            (
                "{\"type\":\"error\",\"message\":\"retrying\"}\n{\"type\":\"turn.completed\"}",
                "noise",
            ),
            ("Too many requests", "noise\nToo many requests"),
            ("You've hit your session limit\n/login to switch", "You've hit your session limit"),
            ("half a report", "noise"),
            (
                "Failed to authenticate. API Error: 401 no",
                "Failed to authenticate. API Error: 401 no",
            ),
            ("API Error handling is reviewed\n", "noise"),
            ("API Error: 500\nExecution errors are logged\n", "API Error: 500"),
        ];
        for (stdout, cause) in cases {
            assert_eq!(find(stdout, "noise\n", true).unwrap(), cause);
        }
    }

    #[test]
    fn the_last_line_of_stdout_is_a_cause_only_if_the_command_chose_to_exit() {
        assert_eq!(find("one\ntwo\n\n", "", true).unwrap(), "two");
        assert_eq!(find("one\ntwo\n\n", "", false), None);
    }

    #[test]
    fn stderr_is_cut_between_characters() {
        assert_eq!(find("", &"€".repeat(1000), true).unwrap(), "€".repeat(682));
    }

    #[test]
    fn a_rate_limit_is_told_from_other_failures() {
        let limits = ["HTTP 429", "rate_limit_error", "Rate-limited", "API Error: 529", "429"];
        assert_eq!(limits.map(is_rate_limit), [true; 5]);
        let others = ["a.py, line 429", "429 tests failed", "Disk quota exceeded", "error 4290"];
        assert_eq!(others.map(is_rate_limit), [false; 4]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_output_gives_a_short_cause_that_is_not_blank(
            stdout in r#"(?s)(\{"type":"(result|error)",|"is_error":true,|"(result|message)":"x"\}|\[|\n|.){0,12}"#,
            stderr in "(?s).{0,3000}",
        ) {
            let cause = find(&stdout, &stderr, true);
            prop_assert_eq!(cause.is_none(), stdout.trim().is_empty() && stderr.trim().is_empty());
            prop_assert!(cause.is_none_or(|cause| cause.chars().count() <= 2 * MAX_BYTES));
        }
    }
}
