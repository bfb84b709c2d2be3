//! The user's checkout, while jobs land on its branch.

use std::sync::Once;
use std::sync::mpsc::channel;
use std::thread;

use landing::*;

use crate::project::{Caller, PATIENCE, Project, landed, paths};

/// Lands a job after `hinder` has run, and runs `give_way` once the job waits. Returns the reason.
fn reason_to_wait(project: &Project, script: &str, hinder: &str, give_way: &str) -> Waiting {
    let landing = &project.open();
    let job = project.job(landing, "job", script);
    project.sh(hinder);
    let (waits, told) = channel();
    let caller = Caller { waits: Some(waits), ..Caller::default() };
    thread::scope(|scope| {
        scope.spawn(move || landed(caller.land(landing, job)));
        let reason = told.recv_timeout(PATIENCE).unwrap();
        assert!(!project.subjects().contains("job"));
        project.sh(give_way);
        reason
    })
}

#[test]
fn whatever_of_the_user_s_would_be_overwritten_makes_the_job_wait() {
    let cases = [
        ("a.txt", "echo job > a.txt", "echo mine > a.txt", "git checkout -q a.txt"),
        ("a.txt", "rm a.txt", "echo mine > a.txt; git add a.txt", "git reset -q --hard"),
        ("new", "touch new", "echo mine > new", "rm new"),
        ("x.local", "touch x.local; git add -f x.local", "echo mine > x.local", "rm x.local"),
        (
            "x.local",
            "mkdir x.local; touch x.local/y; git add -f .",
            "echo mine > x.local",
            "rm x.local",
        ),
        ("sub/x.local", "rm -r sub; touch sub", "echo mine > sub/x.local", "rm sub/x.local"),
    ];
    for (file, job, hinder, give_way) in cases {
        let project = Project::new();
        project.sh("git config merge.autoStash true");
        let give_way = format!("grep -q mine {file}; {give_way}");
        assert_eq!(reason_to_wait(&project, job, hinder, &give_way), Waiting::Edits(paths([file])));
        assert_eq!(project.sh("git status -s; git stash list"), "");
    }
}

#[test]
fn an_edit_that_git_was_told_to_overlook_makes_the_job_wait() {
    for flag in ["assume-unchanged", "skip-worktree"] {
        // An emptied file is also what a fast-forward leaves if it is killed.
        for edit in ["echo mine >", "true >"] {
            let project = Project::new();
            let hinder = format!("git update-index --{flag} a.txt; {edit} a.txt; cp a.txt ../mine");
            let give_way =
                format!("cmp a.txt ../mine; git update-index --no-{flag} a.txt; git checkout -q .");
            let reason = reason_to_wait(&project, "echo job > a.txt", &hinder, &give_way);
            assert_eq!(reason, Waiting::Edits(paths(["a.txt"])));
            assert_eq!(project.sh("git status -s; cat a.txt"), "job");
        }
    }
}

#[test]
fn a_lock_or_an_unfinished_operation_of_the_user_s_makes_the_job_wait() {
    let rebase =
        "git commit -qm User --allow-empty; ! git rebase -q --exec false HEAD~ 2> /dev/null";
    let cases = [
        ("index.lock", "touch .git/index.lock", "rm .git/index.lock"),
        ("refs/heads/main.lock", "touch .git/refs/heads/main.lock", "rm .git/refs/heads/main.lock"),
        ("rebase-merge", rebase, "git rebase --abort"),
    ];
    for (file, hinder, give_way) in cases {
        let project = Project::new();
        let reason = reason_to_wait(&project, "touch new", hinder, give_way);
        assert_eq!(reason, Waiting::Git(project.dir.join(".git").join(file)));
        assert_eq!(project.sh("git status -s; ls new"), "new");
    }
}

#[test]
fn unrelated_edits_stay_and_a_commit_made_meanwhile_is_built_upon() {
    let project = Project::new();
    let landing = project.open();
    let once = Once::new();
    let caller = Caller::checking(|_| {
        once.call_once(|| {
            project.sh("git commit -qm User --allow-empty; touch a.txt staged; git add staged
                echo edit >> sub/b.txt");
        });
        true
    });
    landed(caller.land(&landing, project.job(&landing, "job", "echo job > a.txt")));
    assert_eq!(project.subjects(), "Start User job");
    assert_eq!(project.sh("cat a.txt; git status -s"), "job\nA  staged\n M sub/b.txt");
}

#[test]
fn a_named_branch_is_made_and_followed_to_wherever_it_is_checked_out() {
    let project = Project::new();
    let options = Options { branch: Some("night".into()), ..Options::default() };
    let landing = project.open_with(options).unwrap();
    landed(Caller::default().land(&landing, project.job(&landing, "one", "touch 1")));
    project.sh("git worktree add -q ../night night");
    landed(Caller::default().land(&landing, project.job(&landing, "two", "touch 2")));

    assert_eq!(project.sh("git status -s; echo *"), "a.txt sub");
    assert_eq!(project.sh("cd ../night; git status -s; echo *"), "1 2 a.txt sub");
}
