use swarm_verify::{Criteria, Error, Session, Worker};

use crate::Scratch;

const DONE: &str = "path: .\nsize: 1\nstatus: success\n";

/// The completed and the failed, and the number of warnings.
fn claims(files: &[(&str, &str)]) -> (String, String, usize) {
    let criteria = Criteria { trust: true, ..Criteria::default() };
    let summary = Scratch::with(files).session.summary(&criteria).unwrap();
    let completed: Vec<_> = summary.completed().map(|worker| worker.name.as_str()).collect();
    let failed: Vec<_> = summary.failures().map(|worker| worker.name.as_str()).collect();
    (completed.join(" "), failed.join(" "), summary.warnings().len())
}

fn is(completed: &str, failed: &str, warnings: usize) -> (String, String, usize) {
    (completed.into(), failed.into(), warnings)
}

#[test]
fn the_ending_or_the_status_makes_a_failure() {
    let files = [
        (".signals/a.fail", DONE),
        (".signals/b.done", "Status: FAILED"),
        (".signals/c.done", r#"{"status": "error"}"#),
        (".signals/d.done", ""),
    ];
    assert_eq!(claims(&files), is("d", "a b c", 1));
}

#[test]
fn a_retried_worker_counts_once_by_its_newer_signal() {
    let (done, fail) = (".signals/w.done", ".signals/w.fail");
    // The files' own times are the first and the second second of 1970.
    let at = |tenth| format!("{DONE}created_at: 1970-01-01T00:00:00.{tenth}+00:00\n");
    assert_eq!(claims(&[(done, &at(2)), (fail, &at(1))]), is("w", "", 0));
    assert_eq!(claims(&[(fail, &at(1)), (done, &at(1))]), is("", "w", 0));
    assert_eq!(claims(&[(fail, &at(2)), (done, DONE)]), is("w", "", 0));
    assert_eq!(claims(&[(done, DONE), (fail, DONE)]), is("", "w", 0));
    let made_up = format!("{DONE}created_at: 2999-01-01T00:00:00Z\n");
    assert_eq!(claims(&[(done, &made_up), (fail, &at(1))]), is("w", "", 0));
    assert_eq!(claims(&[(done, &made_up), (fail, DONE)]), is("", "w", 0));
}

#[test]
fn a_signal_counts_wherever_a_worker_may_have_put_it() {
    assert_eq!(
        claims(&[("a/.signals/w.done", DONE), (".signals/b/x.done", DONE)]),
        is("w x", "", 0)
    );
    assert_eq!(claims(&[("w.done", DONE), ("build/stamp.done", "")]), is("w", "", 1));
    assert_eq!(claims(&[(".signals/.roster", "w\n"), ("w.fail", "")]), is("", "w", 1));
    let three = [("w.done", DONE), ("a/.signals/w.done", DONE), (".signals/w.fail", "")];
    assert_eq!(claims(&three), is("", "w", 2));
    let failed_later = [(".signals/w.done", DONE), ("a/.signals/w.fail", "status: fail\n")];
    assert_eq!(claims(&failed_later), is("", "w", 1));
    let skipped = [".signals/._w.done", "target/.signals/w.done", "a/node_modules/w.done"];
    assert_eq!(claims(&skipped.map(|path| (path, DONE))), is("", "", 0));
}

#[test]
fn an_unreadable_signal_costs_only_itself() {
    let huge = "x".repeat((1 << 20) + 1);
    let files = [
        (".signals/a.done/report.md", ""),
        (".signals/b.fail", &huge),
        (".signals/c.done", r#"{"status": "err"#),
        (".signals/d.done", DONE),
    ];
    assert_eq!(claims(&files), is("d", "", 0));
    let summary = Scratch::with(&files).session.summary(&Criteria::default()).unwrap();
    let invalid: Vec<_> = summary.invalid().map(|worker| worker.file).collect();
    assert_eq!(invalid, ["a.done", "b.fail", "c.done"]);
}

#[test]
fn claims_are_in_the_order_of_their_file_names_however_many() {
    let mut names: Vec<_> = (0..1000).map(|n| format!(".signals/w{n}.done")).collect();
    names.extend([".signals/w1-b.done".into(), ".signals/Z.done".into()]);
    let files: Vec<_> = names.iter().map(|path| (path.as_str(), DONE)).collect();
    let summary = Scratch::with(&files).session.summary(&Criteria::default()).unwrap();
    let got: Vec<_> = summary.completed().map(|c| format!(".signals/{}.done", c.name)).collect();
    names.sort();
    assert_eq!(got, names);
}

#[test]
fn an_error_is_one_short_line() {
    let line = |error: &str| {
        let scratch = Scratch::with(&[(".signals/w.fail", &format!("size: 0\nerror: {error}\n"))]);
        scratch
            .session
            .summary(&Criteria::default())
            .unwrap()
            .failures()
            .next()
            .unwrap()
            .to_string()
            .replace("w.fail: ", "")
    };
    let traceback = "Traceback (most recent call last):\n  File \"a.py\"\nKeyError: 'k'";
    assert_eq!(line(""), "unknown");
    assert_eq!(line("\nbuild  failed\n  twice"), "build  failed twice");
    assert_eq!(line(traceback), "KeyError: 'k'");
    assert_eq!(line(&format!("exit status 1:\n{traceback}")), "exit status 1: … KeyError: 'k'");
    assert_eq!(line(&"é".repeat(301)), "é".repeat(299) + "…");
}

#[test]
fn a_session_may_be_given_by_its_signals_or_confined_to_a_directory() {
    let scratch = Scratch::with(&[(".signals/a.done", DONE), ("other/b.done", "")]);
    let first = |session: Session| {
        session
            .summary(&Criteria::default())
            .unwrap()
            .completed()
            .map(|worker: &Worker| worker.name.to_string())
            .collect::<String>()
    };
    assert_eq!(first(Session::new(scratch.session.signals_dir())), "a");
    assert_eq!(first(scratch.session.clone().only_in(scratch.session.dir().join("other"))), "b");
    assert!(matches!(
        Scratch::with(&[]).session.summary(&Criteria::default()),
        Err(Error::NoSignals(_))
    ));
}
