use std::fs;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use swarm_verify::{Fields, Signal};

use crate::{Scratch, name};

const NOW: fn() -> SystemTime = || SystemTime::UNIX_EPOCH + Duration::from_micros(1_500_000);

fn text_of(scratch: &Scratch, signal: &Signal) -> String {
    fs::read_to_string(scratch.session.signal(&name("w"), signal, NOW()).unwrap().path).unwrap()
}

#[test]
fn the_fields_are_in_the_documented_order() {
    let scratch = Scratch::with(&[("out.md", "12345"), (".trace", " t-1\r\n")]);
    let mut signal = Signal::success("out.md");
    (signal.version, signal.previous) = (Some("2".into()), Some("old.md".into()));
    signal.error = Some("slow\nstatus: fail".into());
    signal.set_extra("model", "m").unwrap();
    assert_eq!(
        text_of(&scratch, &signal),
        "path: out.md\nsize: 5\nstatus: success\ncreated_at: 1970-01-01T00:00:01.500000+00:00\n\
         error: \"slow\\nstatus: fail\"\ntrace_id: t-1\nversion: 2\nprevious: old.md\nmodel: m\n"
    );
}

#[test]
fn an_extra_key_cannot_pose_as_another() {
    for key in ["path", "STATUS", "a: b", "a\nb", "-error", ""] {
        assert!(Signal::default().set_extra(key, "x").is_err(), "{key}");
    }
}

#[test]
fn the_outcome_decides_the_ending_and_dots_in_a_name_stay() {
    let scratch = Scratch::with(&[]);
    let dir = scratch.session.signals_dir();
    for (given, written) in [
        ("phase-1.1", "phase-1.1.fail"),
        ("phase-1.2.done", "phase-1.2.fail"),
        ("a.signal", "a.fail"),
    ] {
        let got = Signal::failure("no").write(&dir.join(given), NOW()).unwrap();
        assert_eq!((got.path, got.warnings), (dir.join(written), Vec::new()));
    }
    let misplaced = Signal::failure("no").write(&scratch.session.dir().join("b"), NOW()).unwrap();
    assert_eq!((misplaced.path, misplaced.warnings.len()), (dir.join("b.fail"), 1));
}

#[test]
fn a_size_is_exact_or_nothing() {
    let size = |text: &str| Fields::parse(&format!("size: {text}")).unwrap().size();
    for exact in ["4523", "4,523", "4523 out/a.md", "4523 bytes", "4523B"] {
        assert_eq!(size(exact), Some(4523), "{exact}");
    }
    for inexact in ["", "-1", "4.5KB", "4 KB", "4k", "4 MiB", "4,5", "~9", "99999999999999999999"] {
        assert_eq!(size(inexact), None, "{inexact}");
    }
}

#[test]
fn an_error_goes_on_until_a_new_known_key() {
    let text = "status: fail\nerror: no\nstatus: 429\n  at: x\ntrace_id: t\nnote: n\n";
    let fields = Fields::parse(text).unwrap();
    let got = ["status", "error", "trace_id", "note"].map(|key| fields.get(key).unwrap());
    assert_eq!(got, ["fail", "no\nstatus: 429\n  at: x", "t", "n"]);
}

#[test]
fn a_typed_backslash_n_is_a_line_break_in_a_file_of_one_line_only() {
    let path = |text| Fields::parse(text).unwrap().get("path").map(str::to_owned);
    assert_eq!(path("path: a\\nsize: 1\n").unwrap(), "a");
    assert_eq!(path("path: a\\new\nsize: 1\n").unwrap(), "a\\new");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_value_reads_back_whole(
        [output, error, extra] in [r#"(?s)(["'“ \n\\:{]|.){1,12}"#; 3],
    ) {
        let mut signal = Signal::failure(&error);
        signal.output = Some(output.clone());
        signal.set_extra("note", &extra).unwrap();
        let text = text_of(&Scratch::with(&[]), &signal);
        let fields = Fields::parse(&text).unwrap();
        let got = ["path", "error", "note", "status"].map(|key| fields.get(key).unwrap());
        prop_assert_eq!(got, [&output, &error, &extra, "fail"]);
    }

    #[test]
    fn any_bytes_in_a_signal_give_one_worker(
        start in "|\\{|size: |error:|path: \"|path: `a #|a\n\\{|run_dir_hex: ",
        rest in any::<Vec<u8>>(),
    ) {
        let scratch = Scratch::with(&[(".signals/w.done", "")]);
        let bytes = [start.as_bytes(), &rest].concat();
        fs::write(scratch.session.signals_dir().join("w.done"), bytes).unwrap();
        prop_assert_eq!(scratch.session.status(&Default::default()).unwrap().workers.len(), 1);
    }

    #[test]
    fn any_bytes_in_a_roster_lead_nowhere_else(bytes in any::<Vec<u8>>()) {
        let scratch = Scratch::with(&[(".signals/.roster", "")]);
        fs::write(scratch.session.signals_dir().join(".roster"), bytes).unwrap();
        let summary = scratch.session.summary(&Default::default()).unwrap_or_default();
        for name in summary.missing() {
            prop_assert!(!name.as_str().contains('/') && !name.as_str().starts_with('.'));
        }
    }

    #[test]
    fn a_roster_reads_back(text in r"[a-z]{2}[^/\pC]{0,20}[a-z]") {
        let scratch = Scratch::with(&[]);
        scratch.session.expect(&[name(&text)]).unwrap();
        prop_assert_eq!(scratch.states(&Default::default()), format!("{text}=missing"));
    }

    #[test]
    fn any_bytes_in_the_record_of_a_run_are_a_death(bytes: Vec<u8>) {
        let scratch = Scratch::with(&[(".signals/.roster", "w\n")]);
        fs::write(scratch.session.signals_dir().join(".w.run"), bytes).unwrap();
        prop_assert_eq!(scratch.states(&Default::default()), "w=dead");
    }

    #[test]
    fn any_bytes_in_a_trace_file_change_no_other_field(bytes: Vec<u8>) {
        let scratch = Scratch::with(&[(".trace", "")]);
        fs::write(scratch.session.dir().join(".trace"), bytes).unwrap();
        let text = text_of(&scratch, &Signal::failure("no"));
        let fields = Fields::parse(&text).unwrap();
        prop_assert_eq!(["error", "status"].map(|key| fields.get(key)), [Some("no"), Some("fail")]);
    }
}
