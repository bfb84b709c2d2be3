//! A git that is killed, and work that a later process takes up.

use landing::*;

use crate::project::{Caller, Project, landed, paths, patiently};

/// Shell code that kills the git that runs it, the first time that it is reached.
const KILL_ONCE: &str = r#"if mkdir "$HOME/killed" 2> /dev/null; then kill -9 $PPID; fi"#;

/// The filter runs when `z` is written to the user's checkout, which is after the other files.
fn kill_while_moving_files(project: &Project, then: &str) {
    let filter =
        format!(r#"if [ -d .git ] && [ ! -e "$HOME/killed" ]; then {then}; {KILL_ONCE}; fi; cat"#);
    project.sh(&format!(
        "git config filter.kill.smudge '{filter}'; echo 'z filter=kill' > .git/info/attributes"
    ));
}

#[test]
fn a_git_killed_with_the_branch_locked_does_not_wedge_the_landing() {
    let project = Project::new();
    project.hook("reference-transaction", &format!("if grep -q heads/main; then {KILL_ONCE}; fi"));
    let landing = project.open();
    landed(Caller::default().land(&landing, project.job(&landing, "job", "echo job > a.txt")));
    assert_eq!(project.sh("ls -d ~/killed > /dev/null; git status -s; find .git -name '*.lock' ! -path '*/state/*'"), "");
    assert_eq!(project.subjects(), "Start job");
}

#[test]
fn a_git_killed_among_the_user_s_files_does_not_wedge_the_landing() {
    let project = Project::new();
    kill_while_moving_files(&project, ": > new");
    let landing = project.open();
    let job = project.job(&landing, "job", "echo job | tee a.txt new z; rm -r sub; touch sub");
    landed(Caller::default().land(&landing, job));
    assert_eq!(
        project.sh("ls -d ~/killed > /dev/null; git status -s; cat a.txt new z"),
        "job\njob\njob"
    );
}

#[test]
fn a_half_done_move_is_taken_back_but_for_what_the_user_has_edited_since() {
    let project = Project::new();
    kill_while_moving_files(&project, "echo mine > a.txt");
    let landing = project.open();
    let job = project.job(&landing, "job", "echo job | tee a.txt new z; rm sub/b.txt");
    let caller = Caller {
        has_claim: Some(Box::new(|| !project.dir.with_file_name("killed").exists())),
        ..Caller::default()
    };
    assert_eq!(caller.land(&landing, job), Outcome::ClaimLost);
    assert_eq!(project.sh("cat a.txt; git status -s"), "mine\n M a.txt");
}

#[test]
fn finished_work_goes_on_from_the_commit_and_is_then_known_to_have_landed() {
    let project = Project::new();
    let landing = project.open();
    let recover = |job| project.open().recover(job, &patiently()).unwrap();
    let job = project.job(&landing, "job-1", "touch x");
    assert_eq!(recover("job-1"), None);

    let stop = Cancel::new();
    let mut caller = Caller::checking(|check| {
        stop.cancel();
        !check.cancel.is_cancelled()
    });
    caller.stop = stop.clone();
    assert_eq!(caller.land(&landing, job), Outcome::Stopped);
    landed(Caller::default().land(&landing, project.job(&landing, "job-10", "touch y")));

    let Some(Recovered::Finished(work)) = recover("job-1") else { panic!("it is not finished") };
    let commit = landed(Caller::default().land(&landing, (landing.worktree().unwrap(), work)));
    assert_eq!(commit.files, paths(["x"]));
    assert_eq!(recover("job-1"), Some(Recovered::Landed(commit)));
    landing.forget("job-1").unwrap();
    assert_eq!(recover("job-1"), None);
}

#[test]
fn work_that_was_turned_down_is_not_taken_up_again() {
    let project = Project::new();
    let landing = project.open();
    Caller::checking(|_| false).land(&landing, project.job(&landing, "job", "touch x"));
    assert_eq!(landing.recover("job", &patiently()).unwrap(), None);
}

#[test]
fn a_killed_run_s_worktree_is_saved_and_removed_and_a_live_one_is_not() {
    let project = Project::new();
    let landing = project.open();
    let [live, killed] = ["live", "killed"].map(|job| {
        let mut worktree = landing.worktree().unwrap();
        landing.start(&mut worktree, job, StartFrom::Tip, &[]).unwrap();
        project.sh_in(&worktree, "echo half > work");
        worktree
    });
    // A kill leaves the files, and a lock that nobody holds.
    let path = killed.top().to_owned();
    let lock = format!(".git/state/landing/worktrees/{}.lock", path.file_name().unwrap().display());
    std::mem::forget(killed);
    project.sh(&format!("rm {lock}; touch {lock}"));

    let leftovers =
        Leftovers::of(&project.env, &project.dir, &project.state_dir()).unwrap().unwrap();
    let found = leftovers.list().unwrap();
    assert_eq!(found.iter().map(|leftover| &leftover.path).collect::<Vec<_>>(), [&path]);
    let commit = leftovers.remove(&found[0]).unwrap().unwrap();
    assert_eq!(project.sh(&format!("git show {commit}:work")), "half");
    assert!(!path.exists() && live.top().exists());
    assert_eq!(leftovers.list().unwrap(), []);
}
