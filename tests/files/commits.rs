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

/// Whether this git runs hooks that are named in its settings, as 2.54 and later do.
fn git_is_new(sandbox: &Sandbox) -> bool {
    let probe = "git -c hook.a.event=pre-commit -c hook.a.command=true hook list pre-commit";
    sandbox.sh(probe).code == 0
}

#[test]
fn the_user_s_hooks_stay_as_they_are_and_undo_leaves_no_trace() {
    let setups = [
        (".git/hooks", "true"),
        (".githooks", "git config core.hooksPath .githooks"),
        ("../global hooks", "git config --global core.hooksPath '~/global hooks'"),
        ("tracked", "rm -r .git/hooks; ln -s ../tracked .git/hooks"),
    ];
    for (dir, setup) in setups {
        let sandbox = repository_with_worktrees();
        let hook = format!("'{dir}/pre-commit'");
        sandbox
            .ok(&format!("mkdir -p '{dir}'; echo '#!/bin/sh' >{hook}; chmod +x {hook}; {setup}"));
        let hooks =
            "git config --get-all core.hooksPath; cksum \"$(git rev-parse --git-path hooks)\"/*";
        let (before, hooks_before) = (sandbox.ok(SNAPSHOT), sandbox.sh(hooks).stdout);

        let said = sandbox.ok(&format!("{INIT}; sidewire files reserve src/a.rs --as ann"));
        assert_eq!(sandbox.sh(hooks).stdout, hooks_before, "{dir}");
        sandbox.ok("sidewire doctor");
        if !git_is_new(&sandbox) {
            let (_, line) = said.split_once("pre-commit hook: ").unwrap();
            sandbox.write("/tmp/line", line.lines().next().unwrap());
            sandbox.ok(&format!("cat $SIDEWIRE_TMP/line >>{hook}"));
        }
        assert_eq!(sandbox.ok(INIT), "already set up\n", "{dir}");
        assert!(is_refused(&sandbox, "echo x >src/a.rs"), "{dir}");

        sandbox.ok(&format!("git checkout -q src; echo '#!/bin/sh' >{hook}; sidewire init --undo"));
        assert_eq!(sandbox.ok(SNAPSHOT), before, "{dir}");
    }
}

#[test]
fn the_place_of_a_hook_manager_that_is_not_installed_yet_stays_free() {
    for settings in [".pre-commit-config.yaml", "lefthook.yml", ".husky"] {
        let script = format!("touch {settings}; {INIT}; test ! -e .git/hooks/pre-commit");
        repository_with_worktrees().ok(&script);
    }
}

#[test]
fn doctor_says_when_the_guard_has_gone_and_init_puts_it_back() {
    let sandbox = repository_with_worktrees();
    let before = sandbox.ok(SNAPSHOT);
    sandbox.ok(&format!("{INIT}; sidewire doctor"));
    sandbox.ok("rm .git/hooks/pre-commit || git config --remove-section hook.sidewire");
    let ran = sandbox.sh("sidewire doctor");
    assert!(ran.code == 1 && ran.stdout.contains("committed (sidewire init)"), "{ran}");
    sandbox.ok(&format!("{INIT}; sidewire doctor; sidewire init --undo; sidewire doctor"));
    assert_eq!(sandbox.ok(SNAPSHOT), before);
}

#[test]
fn lines_that_are_added_to_the_hook_later_survive_init_and_undo() {
    let sandbox = guarded();
    sandbox.ok("echo 'echo lint >>~/ran' >>.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
    assert!(is_refused(&sandbox, "echo x >src/a.rs"));
    let commit = "git commit -qm x --allow-empty";
    sandbox.ok(&format!("rm -f ~/ran; {INIT}; {commit}; sidewire init --undo; {commit}"));
    assert_eq!(sandbox.read("/home/me/ran"), "lint\nlint\n");
}

#[test]
fn the_forwarders_of_an_earlier_release_are_a_problem_until_init_takes_them_out() {
    let sandbox = repository_with_worktrees();
    let forwarder = "#!/bin/sh\n# Written by sidewire init.\nforward\n# End of sidewire's part.\n";
    sandbox.write(".git/sidewire-hooks/pre-push", forwarder);
    sandbox.write(".git/sidewire-hooks/commit-msg", format!("{forwarder}lint\n"));
    sandbox.ok(r#"dir=$PWD/.git/sidewire-hooks
        git config --file "$dir/config" core.hooksPath "$dir"; git config include.path "$dir/config""#);
    for view in ["sidewire status --problems", "sidewire doctor"] {
        assert!(sandbox.sh(view).stdout.contains("taken over git's hooks"), "{view}");
    }
    sandbox.ok(&format!(
        "{INIT}; sidewire doctor; test ! -e .git/sidewire-hooks -a ! -e .git/hooks/pre-push"
    ));
    assert_eq!(sandbox.sh("git config --get-regexp 'hookspath|include'").stdout, "");
    assert_eq!(sandbox.read(".git/hooks/commit-msg"), "#!/bin/sh\nlint\n");
}
