use super::repository_with_worktrees;
use crate::sandbox::Sandbox;

const INIT: &str = "sidewire init --claude";

/// Everything about git's hooks and settings, and the state of the tracked files.
const SNAPSHOT: &str =
    "cat .git/config; ls -A .git | grep -v -e ^sidewire$ -e index -e _HEAD -e COMMIT_EDITMSG
    find .git/hooks/ -type f -exec cksum {} + | sort; git status --short --untracked-files=no";

fn guarded() -> Sandbox {
    let sandbox = repository_with_worktrees();
    sandbox.ok(&format!("{INIT}; sidewire files reserve src/a.rs --as ann"));
    sandbox
}

fn is_refused(sandbox: &Sandbox, change: &str) -> bool {
    let ran = sandbox.sh(&format!("{change} && SIDEWIRE_AGENT=bob git commit -qam change"));
    assert_eq!(ran.code != 0, ran.stderr.contains("src/a.rs is reserved by ann"), "{ran}");
    ran.code != 0
}

#[test]
fn an_agent_cannot_commit_a_change_a_rename_or_a_deletion_of_anothers_file() {
    let sandbox = guarded();
    let changes =
        ["echo x >src/a.rs", "git mv src/a.rs b", "rm src/a.rs", "git mv -f src/{b,a}.rs"];
    for change in changes {
        assert!(is_refused(&sandbox, &format!("git reset -q --hard; {change}")), "{change}");
    }
    assert!(is_refused(&sandbox, "cd ../linked/src; echo x >a.rs"));
    assert!(!is_refused(&sandbox, "git reset -q --hard; echo x >src/b.rs"));
}

#[test]
fn the_holder_commits_and_a_person_is_only_warned() {
    let sandbox = guarded();
    let holder = sandbox.sh("echo 1 >src/a.rs; SIDEWIRE_AGENT=ann git commit -qam mine");
    assert_eq!((holder.code, holder.stderr.as_str()), (0, ""));
    let person = sandbox.sh("echo 2 >src/a.rs; git commit -qam anyway");
    assert!(person.code == 0 && person.stderr.contains("reserved by ann"), "{person}");
    let unnamed = sandbox.sh("echo 3 >src/a.rs; CODEX_THREAD_ID=t1 git commit -qam agent");
    assert_eq!(unnamed.code, 1, "{unnamed}");
}

#[test]
fn a_merge_may_bring_in_the_holders_own_work() {
    let sandbox = guarded();
    sandbox.ok("echo 1 >src/a.rs; SIDEWIRE_AGENT=ann git commit -qam mine
        cd ../linked; git merge -q --no-ff --no-commit main");
    assert!(is_refused(&sandbox, "cd ../linked; echo edited >src/a.rs"));
    assert!(!is_refused(&sandbox, "cd ../linked; git checkout -q main src/a.rs"));
}

#[test]
fn a_store_that_cannot_be_read_stops_no_commit() {
    let sandbox = guarded();
    sandbox.write(".git/sidewire/reservations/journal", "noise");
    assert!(!is_refused(&sandbox, "echo x >src/a.rs"));
}

#[test]
fn existing_hooks_run_as_before_and_undo_leaves_no_trace() {
    let setups = [
        (".git/hooks", "true"),
        (".githooks", "git config core.hooksPath .githooks"),
        ("../global hooks", "git config --global core.hooksPath '~/global hooks'"),
        ("tracked", "rm -r .git/hooks; ln -s ../tracked .git/hooks"),
    ];
    for (dir, setup) in setups {
        let sandbox = repository_with_worktrees();
        // These hooks depend on their own names and on a neighbour, as husky's do.
        sandbox.ok(&format!(
            r#"mkdir -p '{dir}'; pushd '{dir}'
            echo 'echo "${{0##*/}} $#" >>~/ran; test ! -e ~/veto' >shared.sh
            printf '#!/bin/sh\n. "$(dirname "$0")/shared.sh"\n' | tee pre-commit >commit-msg
            chmod +x pre-commit commit-msg; popd; git add .; git commit -qnm hooks --allow-empty
            {setup}; rm -f ~/ran"#
        ));
        let before = sandbox.ok(SNAPSHOT);
        sandbox.ok(&format!("{INIT}; sidewire files reserve src/a.rs --as ann"));
        let once = sandbox.ok(SNAPSHOT);
        sandbox.ok(INIT);
        assert_eq!(sandbox.ok(SNAPSHOT), once, "{dir}");
        assert_eq!(sandbox.ok("git status --short --untracked-files=no"), "", "{dir}");

        assert!(!is_refused(&sandbox, "echo x >src/b.rs"), "{dir}");
        assert_eq!(sandbox.read("/home/me/ran"), "pre-commit 0\ncommit-msg 1\n", "{dir}");
        assert_eq!(sandbox.sh("touch ~/veto; git commit -qm no --allow-empty").code, 1, "{dir}");
        assert!(is_refused(&sandbox, "rm ~/veto; cd ../linked; echo x >src/a.rs"), "{dir}");

        sandbox.ok("sidewire init --undo");
        assert_eq!(sandbox.ok(SNAPSHOT), before, "{dir}");
        assert!(!is_refused(&sandbox, "echo x >src/a.rs"), "{dir}");
    }
}

#[test]
fn without_other_hooks_the_guard_is_one_file() {
    let sandbox = repository_with_worktrees();
    let (before, config) = (sandbox.ok(SNAPSHOT), sandbox.read(".git/config"));
    sandbox.ok(&format!("{INIT}; test -x .git/hooks/pre-commit"));
    assert_eq!(sandbox.read(".git/config"), config);
    sandbox.ok("sidewire init --undo");
    assert_eq!(sandbox.ok(SNAPSHOT), before);
}

#[test]
fn doctor_says_when_git_no_longer_runs_the_guard() {
    let cases = [
        ("sidewire init", "git config core.hooksPath .husky"),
        (INIT, "echo '#!/bin/sh' >.git/hooks/pre-commit"),
    ];
    for (init, change) in cases {
        let sandbox = repository_with_worktrees();
        sandbox.ok(&format!("{init}; sidewire doctor; {change}"));
        let ran = sandbox.sh("sidewire doctor");
        assert!(ran.code == 1 && ran.stdout.contains("committed (sidewire init)"), "{ran}");
        sandbox.ok(&format!("{init}; sidewire doctor; sidewire init --undo; sidewire doctor"));
    }
}

#[test]
fn what_is_added_to_the_hooks_later_survives_init_and_undo_and_leaves_the_guard_on() {
    let lint = "echo 'echo lint >>~/ran' >>$(git rev-parse --git-path hooks)";
    let existing = "printf '#!/bin/sh\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit";
    let replace =
        "f=$(git rev-parse --git-path hooks)/commit-msg; echo '#!/bin/sh' >$f; chmod +x $f";
    for (before, later) in [
        ("true", format!("{lint}/pre-commit")),
        (existing, format!("{lint}/commit-msg")),
        (existing, format!("{replace}; {lint}/commit-msg")),
    ] {
        let sandbox = repository_with_worktrees();
        sandbox.ok(&format!("{before}; {INIT}; sidewire files reserve src/a.rs --as ann; {later}"));
        assert!(is_refused(&sandbox, "echo x >src/a.rs"), "{later}");
        let commit = "git commit -qm x --allow-empty";
        sandbox.ok(&format!("{INIT}; {commit}; sidewire init --undo; {commit}"));
        assert_eq!(sandbox.read("/home/me/ran"), "lint\nlint\n", "{later}");
    }
}

#[test]
fn a_hook_that_asks_git_for_its_directory_gets_its_own() {
    let sandbox = repository_with_worktrees();
    sandbox.write(
        ".git/hooks/pre-commit",
        "#!/bin/sh\ntest ! -e $(git rev-parse --git-path hooks)/veto",
    );
    sandbox.ok(&format!("chmod +x .git/hooks/pre-commit; {INIT}; git commit -qm x --allow-empty"));
    assert_eq!(sandbox.sh("touch .git/hooks/veto; git commit -qm x --allow-empty").code, 1);
}

#[test]
fn a_job_without_a_name_is_not_taken_for_a_person() {
    let sandbox = crate::sandbox::Sandbox::new();
    sandbox.ok("git init -q; touch a; git add a; sidewire files reserve a --as ann
        sidewire team create demo --as lead; sidewire task add Commit
        sidewire files check --staged");
    let ran = sandbox.sh("sidewire task work --attempts 1 -- sidewire files check --staged");
    assert!(ran.code == 1 && ran.stdout.contains("leave those files out"), "{ran}");
}
