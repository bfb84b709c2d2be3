//! Finding the project, in repositories that git itself made.
#![allow(clippy::unwrap_used)]

use std::path::PathBuf;
use std::process::Command;

use repo_context::{Env, Git, Repo};

struct Scratch(PathBuf, #[expect(dead_code, reason = "kept until the end")] tempfile::TempDir);

impl Scratch {
    /// A repository `shop` with one commit, and then whatever `script` adds.
    fn new(script: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let scratch = Self(dir.path().canonicalize().unwrap(), dir);
        scratch.sh("git init -q -b main shop && git -C shop commit -q --allow-empty -m first");
        scratch.sh(script);
        scratch
    }

    fn sh(&self, script: &str) {
        let git = "git() { command git -c user.name=t -c user.email=t@example.com \
                   -c protocol.file.allow=always \"$@\"; }";
        let mut shell = Command::new("sh");
        shell.args(["-ec", &format!("{git}\n{script}")]).current_dir(&self.0).env_clear();
        let ran = shell.env("PATH", std::env::var_os("PATH").unwrap()).output().unwrap();
        assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    }

    fn repo(&self, dir: &str) -> Repo {
        Repo::find(&Env::empty(), self.0.join(dir)).unwrap()
    }

    #[track_caller]
    fn assert_found(&self, from: &str, root: &str, worktree: &str) {
        let repo = self.repo(from);
        assert_eq!((repo.root(), repo.worktree()), (&*self.0.join(root), &*self.0.join(worktree)));
    }
}

#[test]
fn every_worktree_and_subfolder_has_the_same_root() {
    let scratch =
        Scratch::new("cd shop; git worktree add -q ../side; git worktree add -q in/nested");
    scratch.assert_found("shop/src", "shop", "shop");
    scratch.assert_found("side/src/deep", "shop", "side");
    scratch.assert_found("shop/in/nested/src", "shop", "shop/in/nested");
    let side = scratch.repo("side/src");
    assert_eq!((side.name(), side.branch()), ("shop".into(), Some("side".into())));
    assert_eq!(side.worktrees(), ["shop", "shop/in/nested", "side"].map(|it| scratch.0.join(it)));
}

#[test]
fn every_layout_gives_the_repository_that_git_finds() {
    let scratch = Scratch::new(
        "git clone -q --bare shop hub.git; git -C hub.git worktree add -q ../of-bare
         git init -q --separate-git-dir apart.git apart; git -C apart commit -q --allow-empty -m a
         git -C apart worktree add -q ../of-apart
         git clone -q shop lib; git init -q linked; mv linked/.git elsewhere.git
         ln -s ../elsewhere.git linked/.git
         cd shop; mkdir -p src/deep codex/.git; ln -s shop/src ../through-link
         git worktree add -q ../side; git worktree add -q nested; git init -q inner
         git submodule add -q ../lib plain; git submodule add -q ../lib sparse
         git -C sparse sparse-checkout set d; git -C sparse worktree add -q ../../of-sparse",
    );
    let dirs = "shop shop/src/deep shop/codex shop/nested shop/inner shop/plain shop/sparse side \
                through-link of-bare apart of-apart of-sparse linked";
    for dir in dirs.split_whitespace() {
        let git_says = |question| {
            let git = Git::new(scratch.0.join(dir), "rev-parse").arg("--path-format=absolute");
            PathBuf::from(git.arg(question).text().unwrap()).canonicalize().unwrap()
        };
        let repo = scratch.repo(dir);
        assert_eq!(repo.worktree(), git_says("--show-toplevel"), "{dir}");
        let state_dir = repo.create_state_dir().unwrap().canonicalize().unwrap();
        assert_eq!(state_dir, git_says("--git-common-dir").join("sidewire"), "{dir}");
    }
    scratch.assert_found("shop/sparse", "shop/sparse", "shop/sparse");
    scratch.assert_found("of-sparse", "shop/sparse", "of-sparse");
    assert_eq!(scratch.repo("shop/.git/refs").state_dir(), scratch.0.join("shop/.git/sidewire"));
    assert_eq!(scratch.repo("apart").main_worktree(), Some(&*scratch.0.join("apart")));
    assert_eq!(scratch.repo("of-bare").main_worktree(), None);
    assert_eq!(
        scratch.repo("shop/codex").nearest(&[".git"]).unwrap(),
        Some(&*scratch.0.join("shop"))
    );
}

#[test]
fn a_worktree_that_has_lost_its_repository_starts_no_state_of_its_own() {
    let scratch = Scratch::new("git -C shop worktree add -q ../side; mv shop moved");
    let refusal = scratch.repo("side").create_state_dir().unwrap_err().to_string();
    assert!(refusal.contains("git worktree repair"), "{refusal}");
    scratch.sh("test ! -e shop; test ! -e side/.sidewire");
}

#[test]
fn a_bare_repository_is_its_own_root() {
    let scratch = Scratch::new(
        "git clone -q --bare shop hub.git; git -C hub.git worktree add -q ../one
         git clone -q --bare shop app/.bare; echo 'gitdir: ./.bare' >app/.git
         git -C app worktree add -q two",
    );
    scratch.assert_found("one/src", "hub.git", "one");
    scratch.assert_found("hub.git/refs", "hub.git", "hub.git");
    scratch.assert_found("app", "app/.bare", "app");
    scratch.assert_found("app/two", "app/.bare", "app/two");
    assert_eq!([scratch.repo("one").name(), scratch.repo("app/two").name()], ["hub", "app"]);
}

#[test]
fn a_submodule_is_its_own_project_with_its_own_worktrees() {
    let scratch = Scratch::new(
        "git clone -q shop lib; cd shop; git submodule add -q ../lib lib; mkdir .marker
         git -C lib worktree add -q ../../lib-side",
    );
    scratch.assert_found("shop/lib/src", "shop/lib", "shop/lib");
    scratch.assert_found("lib-side", "shop/lib", "lib-side");
    assert_eq!(scratch.repo("shop/lib").nearest(&[".marker"]).unwrap(), None);
}

#[test]
fn a_search_passes_only_the_dot_git_of_its_own_repository() {
    let scratch = Scratch::new("mkdir .above shop/.inside; git -C shop worktree add -q nested");
    let nested = scratch.repo("shop/nested/src");
    assert_eq!(nested.nearest(&[".inside"]).unwrap(), Some(&*scratch.0.join("shop")));
    assert_eq!(nested.nearest(&[".above"]).unwrap(), None);
}

#[test]
fn outside_git_the_state_folder_or_a_variable_names_the_project() {
    let scratch = Scratch::new("mkdir -p plain/.sidewire");
    scratch.assert_found("plain/a/b", "plain", "plain");
    scratch.assert_found("loose/a", "loose/a", "loose/a");

    let in_home = Env::from_iter([("HOME", scratch.0.join("plain"))]);
    let below_home = scratch.0.join("plain/a");
    assert_eq!(Repo::find(&in_home, &below_home).unwrap().root(), below_home);

    let env = Env::from_iter([("SIDEWIRE_PROJECT", "../plain")]);
    let named = Repo::find(&env, scratch.0.join("shop")).unwrap();
    assert_eq!(named.store_base("store", named.worktree()).unwrap(), scratch.0.join("plain"));
}

#[test]
fn a_store_stays_where_it_is_and_otherwise_belongs_to_the_repository() {
    let scratch = Scratch::new(
        "cd shop; git worktree add -q ../side; git worktree add -q ../own
         mkdir -p ../own/store web/store",
    );
    let assert_base = |own: &str, base: &str| {
        assert_eq!(
            scratch.repo(own).store_base("store", &scratch.0.join(own)).unwrap(),
            scratch.0.join(base)
        );
    };
    scratch.repo("side").create_state_dir().unwrap();
    assert_base("side", "shop");
    assert_base("side/web", "shop/web");
    assert_base("side/api", "shop");
    assert_base("own", "own");
    assert_base("shop/api", "shop/api");

    scratch.repo("side").initialize(Some("crew")).unwrap();
    scratch.repo("shop").initialize(None).unwrap();
    assert_base("shop/api", "shop");
    assert_base("own", "own");
    assert_eq!(scratch.repo("own").team().unwrap().as_deref(), Some("crew"));
    scratch.sh("test -z \"$(git -C shop status --porcelain)\"");
}

#[test]
fn settings_of_a_later_release_are_not_overwritten() {
    let scratch = Scratch::new(
        r#"mkdir shop/.sidewire; echo '{"version":2,"team":[]}' >shop/.sidewire/project.json"#,
    );
    let refusal = scratch.repo("shop").initialize(Some("crew")).unwrap_err();
    assert!(refusal.to_string().ends_with("format version 2; upgrade sidewire"), "{refusal}");
}
