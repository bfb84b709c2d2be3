//! `sidewire files`, and the commit guard.

mod commands;
mod commits;

use crate::sandbox::Sandbox;

/// A real repository with one commit, a sibling worktree `../linked` and a nested one `.trees/in`.
pub(crate) fn repository_with_worktrees() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("git config --global user.name me; git config --global user.email me@example.org
        git init -q -b main; mkdir src docs; echo a >src/a.rs; echo b >src/b.rs; echo c >docs/c.md
        echo .trees >.gitignore; git add .; git commit -qm first
        git worktree add -q ../linked; git worktree add -q .trees/in");
    sandbox
}
