//! Opening, starting a job, and saving what it left.

use std::path::Path;

use landing::*;

use crate::project::{Caller, Project, landed, paths};

#[test]
fn a_repository_that_nothing_could_land_in_is_refused() {
    let refusal = |script: &str, branch: Option<&str>| {
        let project = Project::new();
        project.sh(script);
        let options = Options { branch: branch.map(str::to_owned), ..Options::default() };
        project.open_with(options).unwrap_err()
    };
    assert!(matches!(refusal("git checkout -q --detach", None), Error::DetachedHead));
    assert!(matches!(refusal("git checkout -q --orphan new", None), Error::Unborn));
    assert!(matches!(refusal("git config --global --unset user.email", None), Error::NoIdentity));
    assert!(matches!(refusal("true", Some("a..b")), Error::BadBranchName(_)));
}

#[test]
fn work_is_one_commit_however_the_job_left_it() {
    let project = Project::new();
    let landing = project.open();
    let jobs = [
        ("loose", ""),
        ("twice", "git add .; git commit -qm 1; git commit -qm 2 --allow-empty"),
        ("branched", "git checkout -qb other; git add .; git commit -qm 1"),
        ("unlinked", "rm .git; ! git rev-parse --git-dir 2> /dev/null"),
        ("unregistered", r#"rm -r "$(git rev-parse --git-dir)""#),
        ("reinitialised", "rm .git; git init -q"),
        ("locked", r#"touch "$(git rev-parse --git-dir)/index.lock""#),
    ];
    for (name, ending) in jobs {
        let job = project.job(&landing, name, &format!("echo 1 > {name}; {ending}"));
        assert_eq!(job.1.flaw, None, "{name}");
        assert_eq!(landed(Caller::default().land(&landing, job)).files, paths([name]));
        landing.forget(name).unwrap();
    }
    assert_eq!(project.subjects(), format!("Start {}", jobs.map(|job| job.0).join(" ")));
    assert_eq!(project.sh("git log -1 --format='%an %b'"), "Ann Sidewire-Job: locked");
    assert_eq!(
        project.sh("git status -s; git for-each-ref refs/sidewire; git fsck --no-dangling"),
        ""
    );
    assert_eq!(
        project.sh("git worktree list | wc -l; ls ~/.local/state/sidewire/worktrees").trim(),
        "1"
    );
}

#[test]
fn flawed_work_is_named_and_still_saved() {
    let project = Project::new();
    project.sh("printf '<<<<<<< a\n' > fixture; git add .; git commit -qm Fixture");
    let protected = vec!["**/a.txt".into(), "*.sh".into()];
    let landing = project.open_with(Options { protected, ..Options::default() }).unwrap();
    let merge =
        "git checkout -qb side; git commit -qm x --allow-empty; git checkout -q --detach main
        git merge -q --no-commit --no-ff side 2> /dev/null";
    let cases = [
        ("echo more >> fixture", None),
        ("echo '>>>>>>> theirs' >> sub/b.txt", Some(Flaw::ConflictMarkers(paths(["sub/b.txt"])))),
        ("rm a.txt; touch sub/x.sh", Some(Flaw::Protected(paths(["a.txt", "sub/x.sh"])))),
        (merge, Some(Flaw::UnfinishedMerge)),
        ("git checkout -q HEAD~", Some(Flaw::Rewound)),
        ("git init -q new; touch new/x", Some(Flaw::InnerRepository(paths(["new"])))),
    ];
    for (script, flaw) in cases {
        let (_, work) = project.job(&landing, "job", &format!("{script}; echo kept > work"));
        assert_eq!(work.flaw, flaw, "{script}");
        let kept = format!("git gc -q --prune=now; git show {}:work", work.commit);
        assert_eq!(project.sh(&kept), "kept");
    }
    for script in ["true", "touch only.local", r#"rm -rf "$PWD""#] {
        assert_eq!(project.job(&landing, "job", script).1.flaw, Some(Flaw::Unchanged), "{script}");
    }
    landing.forget("job").unwrap();
    assert_eq!(project.sh("git for-each-ref refs/sidewire"), "");
}

#[test]
fn what_a_job_merged_from_the_branch_is_not_its_work() {
    let project = Project::new();
    let landing = project.open();
    let script = format!(
        "(cd '{}'; echo new > a.txt; git commit -qam User); git merge -q main; touch mine",
        project.dir.display()
    );
    assert_eq!(project.job(&landing, "job", &script).1.files, paths(["mine"]));
}

#[test]
fn the_next_job_finds_only_ignored_files_and_fresh_included_ones() {
    let project = Project::new();
    project.sh("echo secret > env.local; touch other.local untracked
        printf 'env.local\nuntracked\n' > .worktreeinclude");
    let landing = project.open();
    assert_eq!(landing.uncommitted_files().unwrap(), paths([".worktreeinclude", "untracked"]));

    let script =
        "echo spoilt > env.local; git add -f env.local; touch cache.local litter; mkdir empty";
    let (mut worktree, work) = project.job(&landing, "first", script);
    assert_eq!(work.files, paths(["litter"]));
    assert!(!worktree.top().starts_with(&project.dir));

    landing.start(&mut worktree, "second", StartFrom::Tip, &[]).unwrap();
    assert_eq!(
        project.sh_in(&worktree, "echo *; cat env.local"),
        "a.txt cache.local env.local sub\nsecret"
    );
}

#[test]
fn what_the_setup_wrote_is_not_work_unless_the_job_changes_it() {
    let project = Project::new();
    let landing = project.open();
    let mut worktree = landing.worktree().unwrap();
    landing.start(&mut worktree, "job", StartFrom::Tip, &[]).unwrap();
    project.sh_in(&worktree, "touch setup.log lockfile; echo setup >> a.txt");
    worktree.note_setup().unwrap();
    project.sh_in(&worktree, "echo job >> lockfile");
    assert_eq!(landing.save(&mut worktree).unwrap().files, paths(["lockfile"]));
}

#[test]
fn saved_work_is_carried_onto_the_new_tip() {
    let project = Project::new();
    let landing = project.open();
    let job = project.job(&landing, "job", "echo mine > a.txt; touch new");
    project.sh("echo theirs > a.txt; git commit -qam User");
    assert_eq!(Caller::default().land(&landing, job), Outcome::Conflict(paths(["a.txt"])));

    let mut worktree = landing.worktree().unwrap();
    let started = landing.start(&mut worktree, "job", StartFrom::SavedWork, &[]).unwrap();
    assert_eq!(started.conflicts, paths(["a.txt"]));
    project.sh_in(&worktree, "grep -q mine a.txt; grep -q theirs a.txt; echo both > a.txt");
    let work = landing.save(&mut worktree).unwrap();
    assert_eq!(work.flaw, None);
    assert_eq!(
        landed(Caller::default().land(&landing, (worktree, work))).files,
        paths(["a.txt", "new"])
    );
}

#[test]
fn a_job_starts_only_on_a_tip_that_has_what_it_needs() {
    let project = Project::new();
    let landing = project.open();
    let first = landed(Caller::default().land(&landing, project.job(&landing, "first", "touch 1")));
    let mut worktree = landing.worktree().unwrap();
    let needs = [first.commit];
    let mut start = || landing.start(&mut worktree, "second", StartFrom::Tip, &needs);

    project.sh("git commit -q --amend --no-edit --date=2001-01-01T00:00:00");
    start().unwrap();
    project.sh("git reset -q --hard HEAD~");
    assert!(matches!(start(), Err(Error::MissingCommit { .. })));
}

#[test]
fn paths_of_the_run_mean_the_worktree_s_copies() {
    let project = Project::new();
    project.sh("mkdir untracked");
    let dir = project.dir.join("untracked");
    let landing =
        Landing::open(&project.env, &dir, &project.state_dir(), Options::default()).unwrap();
    let (worktree, work) = project.job(&landing, "job", "touch here");
    assert_eq!(work.files, paths(["untracked/here"]));

    let copy = Some(worktree.top().join("sub/b.txt"));
    assert_eq!(worktree.copy_of(Path::new("../sub/b.txt")), copy);
    assert_eq!(worktree.copy_of(&project.dir.join("sub/b.txt")), copy);
    assert_eq!(worktree.copy_of(Path::new("../../elsewhere")), None);
    assert_eq!(worktree.copy_of(&project.state_dir()), None);
}

#[test]
fn submodules_come_from_the_user_s_copy_and_work_inside_one_is_a_flaw() {
    let project = Project::new();
    project.sh("git init -q ../lib; echo lib > ../lib/file; git -C ../lib add .; git -C ../lib commit -qm Lib
        git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm Add; rm -rf ../lib");
    let landing = project.open();
    landed(
        Caller::checking(|_| true)
            .land(&landing, project.job(&landing, "copy", "cp lib/file copy")),
    );

    let (mut worktree, work) = project.job(&landing, "edit", "echo edited > lib/file");
    assert_eq!(work.flaw, Some(Flaw::InnerRepository(paths(["lib"]))));
    assert_eq!(project.sh(&format!("git show {}:lib/file", work.commit)), "edited");
    landing.start(&mut worktree, "next", StartFrom::Tip, &[]).unwrap();
    assert_eq!(project.sh_in(&worktree, "git status -s; cat lib/file"), "lib");
}
