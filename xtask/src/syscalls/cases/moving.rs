//! The first command in a project whose stores an earlier release left in the worktree.

use super::Case;

const OLD_STORES: &str = "sidewire team create t; sidewire task add A --id a
    sidewire inbox send ann unread; sidewire files reserve held.rs
    rm .opencode/opencode-teams; : >.git/info/exclude
    mv .git/sidewire/opencode-teams .opencode/; mv .git/sidewire .sidewire";

/// Looking finishes the move, so the clean shows whether it could be finished.
const LOOK: &str = r#"sidewire team show >/dev/null; git clean -ffdxq
    sidewire task show a --json | jq -r .status
    sidewire inbox read --peek | grep -o unread; sidewire files list | grep -o held.rs
    jq -r .id .opencode/opencode-teams/tasks/t/a.json"#;

pub(super) fn all() -> Vec<Case> {
    let states = &["pending unread held.rs a", "in_progress unread held.rs a"];
    let claim = Case::new("tasks", OLD_STORES, LOOK).of("sidewire task claim a --team t", states);
    vec![Case { moved: &[".git/sidewire", ".git/sidewire/opencode-teams"], ..claim }]
}
