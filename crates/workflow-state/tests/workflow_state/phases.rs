use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use workflow_state::{Gate, Outcome, Payload, Phase, Source};

use crate::{Site, noon};

const PLAN: &str = "project/docs/plans/p.md";

#[test]
fn a_move_reaches_the_artifact_the_sideband_and_the_log() {
    let site = Site::new();
    site.write(PLAN, "# P\n**Phase:** `Planned`\n");
    let brief = site.write("tmp/clavain-discovery-brief-x.cache", "old");
    let workflow = site.session("s1");
    let bead = workflow.bead("iv-1").unwrap().artifact("docs/plans/p.md");

    let moved = bead.set_phase(Phase::Executing, "go", Gate::Enforce, noon()).unwrap();
    assert_eq!(moved.outcome, Outcome::Stored(vec![Source::Artifact, Source::Sideband]));
    assert!(moved.warnings.is_empty() && !brief.exists());
    assert_eq!(site.read(PLAN), "# P\n**Phase:** executing (as of 2026-02-17T12:00:00Z)\n");

    let payload = r#"{"id":"iv-1","phase":"executing","reason":"go","ts":1771329600}"#;
    assert_eq!(site.read("tmp/clavain-bead-s1.json").trim_end(), payload);
    assert!(site.read(".interband/interphase/bead/s1.json").contains(payload));
    let log = site.read(".clavain/telemetry.jsonl");
    let expected = r#"{"event":"gate_check","bead":"iv-1","from":"planned","to":"executing","result":"pass"}
{"event":"phase_transition","bead":"iv-1","phase":"executing","reason":"go"}
{"event":"phase_advance","bead":"iv-1","phase":"executing","reason":"go","artifact":"docs/plans/p.md"}
"#;
    assert_eq!(log.replace(r#","timestamp":"2026-02-17T12:00:00Z"}"#, "}"), expected);
}

#[test]
fn a_move_outside_the_table_changes_nothing_unless_it_is_forced() {
    let site = Site::new();
    site.write(PLAN, "**Phase:** planned");
    let workflow = site.workflow();
    let bead = workflow.bead("iv-1").unwrap().artifact(site.path(PLAN));
    let set = |gate| bead.set_phase(Phase::Done, "", gate, noon()).unwrap();

    assert_eq!(set(Gate::Enforce).outcome, Outcome::Blocked);
    assert_eq!(site.read(PLAN), "**Phase:** planned");
    assert_eq!(set(Gate::Force).from, Some(Phase::Planned));
    assert_eq!(set(Gate::Enforce).outcome, Outcome::Stored(vec![Source::Artifact]));
}

#[test]
fn an_artifact_keeps_its_link_its_mode_and_its_stray_bytes() {
    let site = Site::new();
    let real = site.write("elsewhere.txt", b"# Caf\xc3\xa9\r\nend");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir_all(site.path("project/docs/plans")).unwrap();
    symlink(&real, site.path(PLAN)).unwrap();

    let workflow = site.workflow();
    let bead = workflow.bead("iv-1").unwrap().artifact(site.path(PLAN));
    assert!(bead.set_phase(Phase::Planned, "", Gate::Enforce, noon()).is_ok());
    let expected = b"# Caf\xc3\xa9\r\n**Phase:** planned (as of 2026-02-17T12:00:00Z)\r\nend";
    assert_eq!(fs::read(&real).unwrap(), expected);
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(site.path(PLAN).is_symlink());
}

#[test]
fn a_phase_that_nothing_stored_is_an_error_that_says_why() {
    let site = Site::new();
    site.write("project/README.md", "# R\n");
    site.write("project/docs/plans/run.sh", "# R\n");
    let workflow = site.workflow();
    let bead = workflow.bead("iv-1").unwrap();
    for (bead, cause) in [
        (bead.clone(), "no bd on PATH, no artifact and no session id"),
        (bead.clone().artifact("docs/plans/../../README.md"), "not a Markdown file under"),
        (bead.clone().artifact("docs/plans/run.sh"), "not a Markdown file under"),
        (bead.artifact("docs/plans/typo.md"), "typo.md: there is no such file"),
    ] {
        let refusal = bead.set_phase(Phase::Planned, "", Gate::Enforce, noon()).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
    assert_eq!(site.read("project/README.md"), "# R\n");
    assert!(!site.read(".clavain/telemetry.jsonl").contains("phase_transition"));
}

#[test]
fn an_unknown_phase_is_a_warning_and_the_next_source_answers() {
    let site = Site::new();
    site.write(PLAN, "**Phase:** pondering\n");
    site.write("tmp/clavain-bead-s1.json", r#"{"id":"iv-1","phase":"done"}"#);
    let workflow = site.session("s1");
    let read =
        |id| workflow.bead(id).unwrap().artifact(site.path(PLAN)).phase(SystemTime::now()).unwrap();

    assert_eq!(read("iv-1").found, Some((Phase::Done, Source::Sideband)));
    assert_eq!(read("iv-2").found, None);
    assert!(read("iv-1").warnings[0].to_string().contains(r#""pondering" in "#));
}

#[test]
fn a_persons_text_on_the_phase_line_refuses_the_move_and_outlasts_a_forced_one() {
    let site = Site::new();
    site.write(PLAN, "**Phase:** 2 of 3\n");
    let workflow = site.session("s1");
    let bead = workflow.bead("iv-1").unwrap().artifact(site.path(PLAN));
    let refusal = bead.set_phase(Phase::Planned, "", Gate::Enforce, noon()).unwrap_err();
    assert!(refusal.to_string().contains("\"2 of 3\""), "{refusal}");
    assert!(bead.set_phase(Phase::Planned, "", Gate::Force, noon()).is_ok());
    assert_eq!(site.read(PLAN), "**Phase:** planned (as of 2026-02-17T12:00:00Z) — 2 of 3\n");
}

#[test]
fn a_sideband_lasts_a_day_and_outlives_one_damaged_copy() {
    let (site, now) = (Site::new(), SystemTime::now());
    for (session, id, age) in [("a", "iv-old", 60), ("b", "iv-new", 0)] {
        let (workflow, then) = (site.session(session), now - Duration::from_secs(age));
        let bead = workflow.bead(id).unwrap();
        assert!(bead.set_phase(Phase::Planned, "", Gate::Enforce, then).is_ok());
    }
    let ids = |now| site.workflow().session_beads(now).into_iter().map(|bead| bead.id);
    assert!(ids(now).eq(["iv-new", "iv-old"]));
    assert_eq!(ids(now + Duration::from_hours(25)).count(), 0);

    site.write(".interband/interphase/bead/b.json", "{");
    assert_eq!(site.session("b").session_bead(now).unwrap().unwrap().id, "iv-new");
    fs::remove_file(site.path("tmp/clavain-bead-b.json")).unwrap();
    assert!(site.session("b").session_bead(now).unwrap_err().to_string().contains("b.json"));
}

#[test]
fn fields_cannot_displace_the_event_or_the_timestamp() {
    let site = Site::new();
    let fields = Payload::parse(r#"{"timestamp":1,"z":[1, 2],"event":"x","a":"b"}"#).unwrap();
    site.workflow().log("seen", fields, noon()).unwrap();
    let expected = r#"{"event":"seen","z":[1,2],"a":"b","timestamp":"2026-02-17T12:00:00Z"}"#;
    assert_eq!(site.read(".clavain/telemetry.jsonl").trim_end(), expected);
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn any_word_is_refused_or_is_the_phase_that_it_spells(word in "(?s).*| ?[dD]one.?|plan.reviewed") {
        if let Ok(phase) = word.parse::<Phase>() {
            prop_assert_eq!(phase.to_string(), word.trim().to_lowercase());
        }
    }
}
