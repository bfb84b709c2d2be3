use std::time::Duration;

use reservations::{Error, ErrorKind, Request, Until};
use until::Cancel;

use crate::Project;

#[test]
fn shared_reservations_coexist_and_an_exclusive_one_excludes_both_kinds() {
    for (first, second) in [(true, true), (true, false), (false, true), (false, false)] {
        let project = Project::new();
        assert!(project.is_granted(&Request::new("ann", ["src/**"]).shared(first)));
        let granted = project.is_granted(&Request::new("bob", ["src/a/b.go"]).shared(second));
        assert_eq!(granted, first && second);
        assert_eq!(project.store.check(Some("cy"), &["src/c"]).unwrap().allowed, first);
    }
}

#[test]
fn a_request_is_granted_whole_or_not_at_all() {
    let project = Project::new();
    assert!(project.reserve("ann", &["b"]));
    assert!(!project.reserve("bob", &["a", "b", "c"]));
    assert!(project.store.try_reserve(&Request::new("bob", ["a", "../outside"])).is_err());
    assert_eq!(project.held(), ["ann b"]);
    assert_eq!(project.events("bob"), [""; 0]);
}

#[test]
fn reserving_again_renews_keeps_the_reason_and_never_stacks() {
    let project = Project::new();
    assert!(project.is_granted(&Request::new("ann", ["a", "./a"]).reason("one\ttwo\n")));
    project.pass_minutes(10);
    assert!(project.reserve("ann", &["a"]));
    project.pass_minutes(10);
    let [held] = &project.store.list().unwrap().reservations[..] else { panic!() };
    assert_eq!(held.reason.as_deref(), Some("one two"));
    project.store.release("ann", &["a"]).unwrap();
    assert!(project.reserve("bob", &["a"]));
}

#[test]
fn a_shared_reservation_becomes_exclusive_only_if_nobody_shares_it() {
    let project = Project::new();
    for agent in ["ann", "bob"] {
        assert!(project.is_granted(&Request::new(agent, ["a"]).shared(true)));
    }
    assert!(!project.reserve("ann", &["a"]));
    project.store.release("bob", &[""; 0]).unwrap();
    assert!(project.reserve("ann", &["a"]));
    assert!(!project.is_granted(&Request::new("bob", ["a"]).shared(true)));
}

#[test]
fn what_is_on_disk_decides_what_a_pattern_means() {
    let project = Project::new();
    project.create(&["src/a.rs", "docs/a.md", "app/[id]/page.tsx", "{{x}}/a"]);
    let cases: [(&str, &[&str], &str, &str); 10] = [
        ("src", &["src/**"], "src/new/b.rs", "srcs"),
        ("new/", &["new/**"], "new/a", "newer"),
        (".", &["**"], "any/thing", ""),
        ("app/[id]/page.tsx", &["app/[id]/page.tsx"], "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/[id]/*.css", &[r"app/\[id\]/*.css"], "app/[id]/a.css", "app/i/a.css"),
        ("app/[ab]/page.tsx", &["app/[ab]/page.tsx"], "app/a/page.tsx", "app/c/page.tsx"),
        ("{{x}}", &["{{x}}/**"], "{{x}}/b", "x/b"),
        ("src//./*.{rs,md}", &["src/*.{rs,md}"], "src/b.md", "src/b.go"),
        ("{src,docs/a.md}", &["docs/a.md", "src/**"], "src/x/y", "docs/b.md"),
        ("src/{a.rs,../b}", &["b", "src/a.rs"], "b", "src/b"),
    ];
    for (typed, stored, held, free) in cases {
        let answer = project.store.try_reserve(&Request::new("ann", [typed])).unwrap();
        let patterns: Vec<_> = answer.granted.iter().map(|it| it.pattern.as_str()).collect();
        assert_eq!(patterns, stored);
        let is_allowed = |path| project.store.check(Some("bob"), &[path]).unwrap().allowed;
        assert!(!is_allowed(held) && (free.is_empty() || is_allowed(free)), "{typed}");
        assert_eq!(project.store.release("ann", &[typed]).unwrap().released.len(), stored.len());
    }
}

#[test]
fn a_path_gets_the_same_answer_before_and_after_it_is_made() {
    let cases = [
        ("new", "new/a"),
        ("v1.2", "v1.2/deep/a.rs"),
        ("{new,other}", "new/a"),
        ("app/[slug]", "app/[slug]/page.tsx"),
        ("app/[slug]/edit", "app/[slug]/edit/page.tsx"),
        ("app/[slug]/page.tsx", "app/[slug]/page.tsx"),
        ("app/[slug]/*.[ch]", "app/[slug]/a.c"),
        ("app/[user-id]/p.tsx", "app/[user-id]/p.tsx"),
        ("app/[[...all]]/[user-id].tsx", "app/[[...all]]/[user-id].tsx"),
    ];
    for (typed, file) in cases {
        let project = Project::new();
        assert!(project.reserve("ann", &[typed]));
        for _ in ["before", "after"] {
            assert!(
                !project.reserve("bob", &[typed]) && !project.reserve("bob", &[file]),
                "{typed}"
            );
            assert!(project.store.refuse_edit(Some("bob"), &[file]).unwrap().is_some(), "{typed}");
            project.create(&[file]);
        }
        assert_eq!(project.held().len(), 1, "{typed}");
        project.store.release("ann", &[typed]).unwrap();
        assert_eq!(project.held(), [""; 0]);
    }
}

#[test]
fn a_plain_path_conflicts_with_what_is_named_below_it_and_with_no_other_wildcard() {
    let project = Project::new();
    assert!(project.reserve("ann", &["new/*.md", "src/new.rs"]));
    assert!(!project.reserve("bob", &["new"]));
    assert!(project.reserve("bob", &["**/*.go", "*/*/a", "ne", "src/new.rs.bak"]));
}

#[test]
fn a_release_finds_what_has_been_deleted_and_what_is_inside_a_directory() {
    let project = Project::new();
    project.create(&["old/a", "[id].ts", "src/a"]);
    assert!(project.reserve("ann", &["old", "[id].ts", "src/a", "src/*.rs", "wide/**"]));
    std::fs::remove_dir_all(project.path("old")).unwrap();
    std::fs::remove_file(project.path("[id].ts")).unwrap();

    let done = project.store.release("ann", &["old", "[id].ts", "src", "wide/a"]).unwrap();
    assert_eq!(project.held(), ["ann wide/**"]);
    let [not_held] = &done.not_held[..] else { panic!("{done:?}") };
    assert_eq!(not_held.overlaps.as_ref().unwrap().pattern, "wide/**");
}

#[test]
fn a_wait_that_is_cancelled_reserves_nothing_and_one_that_runs_out_says_who_is_in_the_way() {
    let project = Project::new();
    assert!(project.reserve("ann", &["a"]));
    let (request, cancel) = (Request::new("bob", ["a", "b"]), Cancel::new());
    let answer = project.store.reserve(&request, &Until::after(Duration::ZERO)).unwrap();
    assert_eq!(answer.conflicts[0].held.agent, "ann");

    let until = Until::forever().or_cancelled(&cancel);
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| project.store.reserve(&request, &until));
        cancel.cancel();
        project.store.release("ann", &[""; 0]).unwrap();
        assert_eq!(waiter.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    });
    assert_eq!(project.held(), [""; 0]);
}

#[test]
fn a_waiter_takes_no_lock_while_the_conflict_stands() {
    let project = Project::new();
    assert!(project.reserve("ann", &["a"]));
    let lock = locks::Lock::flock(project.path(".git/sidewire/reservations/lock"));
    let _held = lock.try_acquire().unwrap().unwrap();
    let (request, until) = (Request::new("bob", ["a"]), Until::after(Duration::ZERO));
    assert!(!project.store.reserve(&request, &until).unwrap().is_granted());
}

#[test]
fn a_withdrawn_grant_leaves_what_was_held_before() {
    let project = Project::new();
    assert!(project.reserve("ann", &["a", "src/b"]));
    let answer = project.store.try_reserve(&Request::new("ann", ["a", "src/**"])).unwrap();
    project.store.withdraw(&answer).unwrap();
    assert_eq!(project.held(), ["ann a", "ann src/b"]);
}

#[test]
fn a_request_past_a_limit_is_an_error_and_makes_no_store() {
    let project = Project::new();
    let valid = || Request::new("ann", ["a"]);
    let requests = [
        valid().ttl(Duration::ZERO),
        valid().ttl(Duration::from_mins(24 * 60 + 1)),
        Request::new("ann", [""; 0]),
        Request::new("ann", [""]),
        Request::new("ann", ["{/etc,a}"]),
        Request::new("../ann", ["a"]),
        Request::new("a\tb", ["a"]),
    ];
    for request in requests {
        let error: Error = project.store.try_reserve(&request).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Failure, "{request:?}");
    }
    project.store.release("ann", &[""; 0]).unwrap();
    project.store.renew("ann").unwrap();
    assert!(project.held().is_empty() && !project.path(".git/sidewire").exists());
    assert!(project.is_granted(&valid().ttl(Duration::from_hours(24))));
}

#[test]
fn an_edit_is_refused_only_for_what_another_holds_exclusively() {
    let project = Project::new();
    assert!(project.is_granted(&Request::new("ann's", ["src/**"]).reason("renaming")));
    assert!(project.is_granted(&Request::new("ann's", ["docs/**"]).shared(true)));
    let refusal = |agent, files: &[&str]| project.store.refuse_edit(Some(agent), files).unwrap();
    assert_eq!(refusal("ann's", &["src/a"]), None);
    assert_eq!(refusal("bob", &["docs/a", "/elsewhere/src/a"]), None);
    let text = refusal("bob", &["/elsewhere", "free", "src/line\nbreak"]).unwrap();
    for part in ["src/line break", "as src/** by ann's", "renaming", r#"inbox send "ann's""#] {
        assert!(text.contains(part), "{text}");
    }
}
