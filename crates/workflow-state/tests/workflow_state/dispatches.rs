use std::io::{self, Read};

use proptest::prelude::*;

use crate::{Site, noon, seeded};

/// No process has this id.
const NOBODY: i32 = i32::MAX;

#[test]
fn each_event_moves_the_progress_in_the_files() {
    let site = Site::new();
    let workflow = site.workflow();
    let tracker = workflow.track("a \"b\"", None, noon).unwrap();
    let usage = r#"{"usage":{"output_tokens":7,"input_tokens":50},"type":"turn.completed"}"#;
    let steps = [
        ("not JSON: \"type\":\"turn.started\"", "starting", [0, 0, 0]),
        ("\u{feff}{ \"type\" : \"turn.started\" }\r", "thinking", [1, 0, 0]),
        (
            r#"{"item":{"type":"command_execution"},"type":"item.started"}"#,
            "running command",
            [1, 0, 0],
        ),
        (
            r#"{"type":"item.completed","item":{"type":"command_execution"}}"#,
            "running command",
            [1, 1, 0],
        ),
        (
            r#"{"type":"item.completed","item":{"a":{"type":"agent_message"}}}"#,
            "running command",
            [1, 1, 0],
        ),
        (r#"{"type":"item.completed","item":{"type":"agent_message"}}"#, "writing", [1, 1, 1]),
        (usage, "thinking", [1, 1, 1]),
    ];
    for (line, activity, counts) in steps {
        tracker.relay(line.as_bytes().chain(&b"\n"[..]), io::sink()).unwrap();
        let seen = workflow.running_dispatch().unwrap().progress;
        assert_eq!(
            (&*seen.activity, [seen.turns, seen.commands, seen.messages]),
            (activity, counts)
        );
    }
    tracker.relay(usage.as_bytes(), io::sink()).unwrap();

    let (mut summary, problem) = tracker.finish();
    summary.seconds = 125;
    let expected = "Dispatch: a \"b\"\nDuration: 2m 5s\n\
                    Turns: 1 | Commands: 1 | Messages: 1\nTokens: 100 in / 14 out\n";
    assert_eq!(summary.to_string(), expected);
    assert!(problem.is_none());

    tracker.relay(&b"{\"type\":\"turn.started\"}\n"[..], io::sink()).unwrap();
    assert!(workflow.dispatches().is_empty());
}

#[test]
fn one_file_that_cannot_be_written_stops_nothing_else() {
    let site = Site::new();
    site.write("tmp", "a file in place of the directory");
    let tracker = site.workflow().track("vet", None, noon).unwrap();
    assert_eq!(site.workflow().running_dispatch().unwrap().progress.name, "vet");
    assert!(tracker.finish().1.unwrap().to_string().contains("clavain-dispatch-"));
}

#[test]
fn only_the_files_of_dead_dispatches_are_removed() {
    let site = Site::new();
    let workflow = site.workflow();
    let dead = site.write(&format!("tmp/clavain-dispatch-{NOBODY}.json"), r#"{"name":"gone"}"#);
    let damaged = site.write(&format!(".interband/clavain/dispatch/{}.json", NOBODY - 1), "{");
    let _tracker = workflow.track("here", None, noon).unwrap();

    let listed = || workflow.dispatches().into_iter().map(|d| d.ok().map(|d| d.alive));
    assert!(listed().eq([Some(true), None, Some(false)]));
    assert!(workflow.remove_dead_dispatches().into_iter().flatten().eq([damaged, dead]));
    assert!(listed().eq([Some(true)]));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_bytes_pass_through_and_count_for_nothing(bytes: Vec<u8>) {
        let (site, mut passed) = (Site::new(), Vec::new());
        let tracker = site.workflow().track("vet", None, noon).unwrap();
        tracker.relay(&bytes[..], &mut passed).unwrap();
        prop_assert_eq!(tracker.finish().0.progress.activity, "starting");
        prop_assert_eq!(passed, bytes);
    }
}
