use std::time::{Duration, SystemTime};

use agent_formats::Classifier;
use deck_monitor::{Action, DeckEvent, Reactor, Report, Timings};
use proptest::prelude::*;

use crate::records::*;
use crate::seeded;

const NOTHING: [Action; 0] = [];
const REPORTED: [Action; 1] = [Action::Alert(DeckEvent::Reported)];

/// A classifier and a reactor under a clock that only the test moves. Every check gets through.
struct Rig {
    classifier: Classifier,
    reactor: Reactor,
    report: Report,
    now: SystemTime,
}

impl Rig {
    fn new() -> Self {
        let now = SystemTime::UNIX_EPOCH;
        Self {
            classifier: Classifier::new(),
            reactor: Reactor::new(),
            report: Report::Missing,
            now,
        }
    }

    fn read(&mut self, records: &[&str]) -> Vec<Action> {
        let statuses =
            records.iter().filter_map(|r| self.classifier.feed(0, r.as_bytes()).unwrap());
        let events = statuses.filter_map(|status| self.reactor.observe(status, self.now));
        [events.map(Action::Alert).collect(), self.after(0)].concat()
    }

    fn after(&mut self, seconds: u64) -> Vec<Action> {
        self.now += Duration::from_secs(seconds);
        let action = self.reactor.decide(&self.report, self.now, &Timings::default());
        self.reactor.check_sent(self.now);
        action.into_iter().collect()
    }
}

#[test]
fn a_turn_gets_one_check_and_its_report_one_alert() {
    let mut rig = Rig::new();
    assert_eq!(rig.read(&[PROMPT, END]), [Action::Check]);
    assert_eq!(rig.after(300), NOTHING);
    rig.report = Report::Terminal { written: rig.now };
    assert_eq!(rig.read(&[PROMPT, ANSWER]), NOTHING);
    assert_eq!(rig.after(5), REPORTED);
    assert_eq!([rig.read(&[END]), rig.after(9000)], [NOTHING; 2]);
}

#[test]
fn a_provisional_idle_needs_five_quiet_seconds() {
    let mut rig = Rig::new();
    assert_eq!(
        [rig.read(&[PROMPT, ANSWER]), rig.after(4), rig.read(&[SUMMARY]), rig.after(4)],
        [NOTHING; 4]
    );
    assert_eq!(rig.after(1), [Action::Check]);
}

#[test]
fn no_check_follows_an_interrupt_or_goes_to_a_deck_never_seen_working() {
    let mut rig = Rig::new();
    assert_eq!([rig.read(&[END]), rig.read(&[PROMPT, INTERRUPT]), rig.read(&[END])], [NOTHING; 3]);
}

#[test]
fn three_checks_in_vain_end_in_one_alert_that_names_the_status() {
    let mut rig = Rig::new();
    rig.report = Report::Other("WIP".into());
    let actions: Vec<_> = (0..6).flat_map(|_| rig.read(&[PROMPT, END])).collect();
    let alert = Action::Alert(DeckEvent::NoReport { checks: 3, status: Some("WIP".into()) });
    assert_eq!(actions, [Action::Check, Action::Check, Action::Check, alert]);
}

#[test]
fn a_check_that_is_never_answered_is_not_repeated_but_reported() {
    let mut rig = Rig::new();
    rig.read(&[PROMPT, END]);
    assert!(matches!(rig.after(600)[..], [Action::Alert(DeckEvent::Unreachable(_))]));
    assert_eq!(rig.after(600), NOTHING);
}

#[test]
fn a_report_that_comes_after_the_turn_is_announced_once() {
    let mut rig = Rig::new();
    rig.read(&[PROMPT, END]);
    rig.report = Report::Terminal { written: rig.now };
    assert_eq!(rig.after(5), REPORTED);
    assert_eq!(rig.after(5), NOTHING);
}

#[test]
fn a_retry_alerts_only_if_it_lasts_or_runs_out_and_then_once() {
    let mut rig = Rig::new();
    assert_eq!(
        [rig.read(&[PROMPT, RETRY]), rig.after(29), rig.read(&[TOOL]), rig.after(60)],
        [NOTHING; 4]
    );

    assert_eq!([rig.read(&[RETRY]), rig.after(29), rig.read(&[RETRY])], [NOTHING; 3]);
    assert_eq!(rig.after(1), [Action::Alert(DeckEvent::StillRetrying)]);
    assert_eq!(rig.read(&[LAST_RETRY, FAILURE, END]), NOTHING);

    assert_eq!(rig.read(&[PROMPT, LAST_RETRY, FAILURE]), [Action::Alert(DeckEvent::OutOfRetries)]);
}

#[test]
fn each_failure_marker_and_question_alerts_even_if_the_deck_has_moved_on() {
    let records = [FAILURE, END, PROMPT, FAILURE, PROMPT, MARKER, MARKER, PROMPT, QUESTION, RESULT];
    let events = [DeckEvent::Failed, DeckEvent::Failed, DeckEvent::Marker, DeckEvent::Question];
    assert_eq!(Rig::new().read(&records), events.map(Action::Alert));
}

#[test]
fn a_report_is_judged_by_the_status_in_its_front_matter() {
    let written = SystemTime::UNIX_EPOCH;
    let parse = |text: &str| Report::parse(text, written);
    for status in
        ["SUCCESS", "fail", "\"Failed\"", "'ERROR' # no network", "  exit  ", "**SUCCESS**"]
    {
        let text = format!("\r\n---\r\nsteps:\r\n  status: WIP\r\nstatus:{status}\r\n---\r\n");
        assert_eq!(parse(&text), Report::Terminal { written }, "{status}");
    }
    assert_eq!(parse("---\nstatus: in progress\n---"), Report::Other("in progress".into()));
    for text in
        ["", "status: SUCCESS", "---\n# status: SUCCESS\n---", "---\na: b\n---\nstatus: EXIT"]
    {
        assert_eq!(parse(text), Report::Missing, "{text}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_body_changes_a_report(noise: Vec<u8>) {
        let (noise, written) = (state_file::decode(&noise), SystemTime::UNIX_EPOCH);
        Report::parse(&format!("---\n{noise}"), written);
        let report = Report::parse(&format!("---\nstatus: EXIT\n---\n{noise}"), written);
        prop_assert_eq!(report, Report::Terminal { written });
    }
}
