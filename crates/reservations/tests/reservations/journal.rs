use std::fs;

use reservations::{Error, Request};

use crate::Project;

fn append(project: &Project, bytes: &[u8]) {
    let journal = [&fs::read(project.journal()).unwrap(), bytes].concat();
    fs::write(project.journal(), journal).unwrap();
}

#[test]
fn a_journal_of_version_1_is_read() {
    let project = Project::new();
    fs::create_dir_all(project.journal().parent().unwrap()).unwrap();
    let journal = "sidewire-reservations 1\n\n\
        +\t3\tann\t\texclusive\t99999999999999\t900000\twhy\ta\tb/**\t/\n\
        +\t4\tbob\t\tshared\t99999999999999\t900000\t\tc\t/\n\
        -\t5\tann\ta\t/\n";
    fs::write(project.journal(), journal).unwrap();
    assert_eq!(project.held(), ["ann b/**", "bob c"]);
}

#[test]
fn a_torn_grant_counts_for_nothing_and_hides_no_later_one() {
    let project = Project::new();
    assert!(project.reserve("ann", &["a"]));
    append(&project, b"+\t4\tbob\t\texclusive\t99999999999999\t900000\t\tb\tcaf\xc3");
    assert!(project.reserve("cy", &["b"]));
    assert_eq!(project.held(), ["ann a", "cy b"]);
    assert_eq!(project.store.list().unwrap().warnings, [""; 0]);
}

#[test]
fn the_journal_stays_small_and_keeps_what_stands() {
    let project = Project::new();
    assert!(project.is_granted(&Request::new("ann", ["kept"]).reason("why").shared(true)));
    let patterns: Vec<_> = (0..100).map(|n| format!("file-{n}")).collect();
    for _ in 0..20 {
        assert!(project.is_granted(&Request::new("bob", &patterns)));
    }
    assert!(fs::metadata(project.journal()).unwrap().len() < 5000);
    let held = project.store.list().unwrap().reservations;
    assert_eq!((held.len(), held[0].shared, held[0].reason.as_deref()), (101, true, Some("why")));
}

#[test]
fn a_damaged_line_costs_that_line_and_is_fixed_on_request() {
    let project = Project::new();
    assert!(project.reserve("ann", &["a"]));
    append(&project, b"noise\n");
    let answer = project.store.try_reserve(&Request::new("bob", ["a"])).unwrap();
    assert!(!answer.is_granted() && answer.warnings[0].contains("line 4 of"));

    project.store.fix().unwrap();
    assert_eq!(
        (project.store.list().unwrap().warnings, project.held()),
        (vec![], vec!["ann a".to_owned()])
    );
    let copy = fs::read_to_string(project.journal().with_extension("damaged")).unwrap();
    assert!(copy.ends_with("noise\n"));
}

#[test]
fn what_is_not_a_journal_is_moved_aside_only_on_request_and_a_newer_one_never() {
    for (text, is_fixable) in [("noise\n", true), ("sidewire-reservations 2\n", false)] {
        let project = Project::new();
        assert!(project.reserve("ann", &["a"]));
        fs::write(project.journal(), text).unwrap();
        let error = project.store.try_reserve(&Request::new("bob", ["b"])).unwrap_err();
        assert_eq!(matches!(error, Error::NewerVersion { .. }), !is_fixable);
        assert!(project.store.refuse_edit(Some("bob"), &["a"]).is_err());

        assert_eq!(project.store.fix().is_ok(), is_fixable);
        let kept = project.journal().with_extension(if is_fixable { "damaged" } else { "" });
        assert_eq!(fs::read_to_string(kept).unwrap(), text);
        assert_eq!(project.store.list().is_ok(), is_fixable);
    }
}
