//! Stores that lie in the worktree, because an earlier release or another program made them.

use crate::release::sandbox_with_stores_of;
use crate::sandbox::Sandbox;

const TEAMS: &str = ".opencode/opencode-teams";

fn is_in_worktree(sandbox: &Sandbox, store: &str) -> bool {
    sandbox.path(store).symlink_metadata().unwrap().is_dir()
}

#[track_caller]
fn assert_doctor_says(sandbox: &Sandbox, words: &[&str]) {
    let said = sandbox.sh("sidewire doctor").stdout;
    assert!(said.lines().any(|line| words.iter().all(|word| line.contains(word))), "{said}");
}

#[test]
fn the_stores_of_both_releases_move_whole_on_first_use() {
    for (release, stores) in [
        ("c8d1cba", &[TEAMS, ".booth/sidewire"][..]),
        ("c850d28", &[TEAMS, ".booth/sidewire", ".sidewire"]),
    ] {
        let sandbox = sandbox_with_stores_of(release);
        let checksums = |dirs: &str| {
            sandbox.ok(&format!("find {dirs} -type f -exec cksum {{}} + | cut -d' ' -f1"))
        };
        let before = checksums(&stores.join(" "));

        sandbox.ok("sidewire team show; sidewire deck list");
        assert!(!stores.iter().any(|store| is_in_worktree(&sandbox, store)), "{release}");
        assert!(!sandbox.ok("git status --short -uall").contains("sidewire"));
        sandbox.ok("git clean -ffdxq");
        let after = checksums(".git/sidewire");
        assert!(before.lines().all(|sum| after.lines().any(|it| it == sum)), "{release}");
    }
}

#[test]
fn processes_that_all_find_the_old_stores_lose_nothing() {
    let sandbox = sandbox_with_stores_of("c850d28");
    let script = "sidewire task add New --id new$N --as lead & sidewire files reserve f$N --as lead
        wait $!";
    for ran in sandbox.race(6, &format!("set -e; {script}")) {
        assert_eq!((ran.code, &*ran.stderr), (0, ""));
    }
    let seen = sandbox.ok("git clean -ffdxq; sidewire task list --all --json; sidewire files list");
    for fact in (1..=6).flat_map(|n| [format!("new{n}"), format!("f{n} ")]) {
        assert!(seen.contains(&fact), "{fact}: {seen}");
    }
    assert!(seen.contains("Design the API") && seen.contains("renaming the parser"));
}

#[test]
fn a_store_that_is_in_use_stays_until_its_user_has_ended() {
    let running_task = format!("{TEAMS}/tasks/project/.extra/running/.killed.lock");
    for (store, lock) in [(TEAMS, &*running_task), (".sidewire", ".sidewire/names/ann.waiter")] {
        let sandbox = sandbox_with_stores_of("c850d28");
        let held = locks::Lock::fcntl(sandbox.path(lock)).try_acquire().unwrap().unwrap();
        sandbox.ok("sidewire task add New --id new --as lead; sidewire files reserve f --as lead");
        assert!(is_in_worktree(&sandbox, store));
        assert_doctor_says(&sandbox, &[store, "a running process holds", "let that process end"]);

        drop(held);
        sandbox.ok("sidewire task list; git clean -ffdxq; sidewire task show new");
        assert_eq!(sandbox.sh("sidewire files reserve f --as cat").code, 1);
    }
}

#[test]
fn a_store_that_git_tracks_stays_until_it_is_untracked() {
    let sandbox = sandbox_with_stores_of("c8d1cba");
    sandbox.ok("git add .opencode; sidewire task show design");
    assert!(is_in_worktree(&sandbox, TEAMS));
    assert_eq!(sandbox.ok("git diff --name-only"), "");
    assert_doctor_says(&sandbox, &[TEAMS, "git tracks it", "git rm -r --cached"]);

    sandbox.ok(&format!("git rm -rq --cached {TEAMS}; sidewire task show design"));
    assert!(!is_in_worktree(&sandbox, TEAMS));
}

#[test]
fn a_store_that_opencode_teams_made_stays_until_init() {
    let sandbox = Sandbox::new();
    let time = "2026-01-01T00:00:00.000Z";
    let lead =
        format!(r#"{{"agentId":"a","agentName":"a","agentType":"leader","joinedAt":"{time}"}}"#);
    let config = format!(r#"{{"name":"t","created":"{time}","leader":"a","members":[{lead}]}}"#);
    sandbox.write(&format!("{TEAMS}/teams/t/config.json"), config);

    sandbox.ok("sidewire team join t --as b; sidewire task add A --id a --as b
        sidewire task work --as b -- echo SECRET; sidewire init --claude --dry-run");
    assert!(is_in_worktree(&sandbox, TEAMS));
    assert_eq!(sandbox.sh("git grep --untracked -l SECRET").stdout, "");
    assert_doctor_says(&sandbox, &[TEAMS, "another program made it", "sidewire init"]);

    sandbox.ok("sidewire init --claude; git clean -ffdxq; sidewire task show a");
}

#[test]
fn a_second_store_that_appears_in_place_of_the_link_is_reported_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!(
        "sidewire team create ours --as a; git clean -ffdxq; mkdir -p {TEAMS}/teams/theirs
        sidewire team show --team ours; test -d {TEAMS}/teams/theirs"
    ));
    assert_doctor_says(&sandbox, &[TEAMS, "is not used"]);
}

#[test]
fn a_project_that_becomes_a_repository_keeps_its_state() {
    let sandbox = Sandbox::new();
    let left = sandbox.ok("mkdir ~/plain; cd ~/plain
        { sidewire team create t --as a; sidewire task add A --id a; } >/dev/null
        test -f .sidewire/opencode-teams/tasks/t/a.json
        git init -q; sidewire task show a >/dev/null; git status --short
        git clean -ffdxq; sidewire task show a >/dev/null");
    assert_eq!(left, "");
}
