//! Listing and removing sessions.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

#[test]
fn every_worktree_and_folder_lists_the_sessions_of_all_worktrees_and_cleans_only_its_own() {
    let sandbox = Sandbox::new();
    sandbox.ok("
        git init -q; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m first
        for tree in ../sibling nested ../own; do git worktree add -q $tree; mkdir $tree/sub; done
        swarm-verify expect tmp/swarm/one a; swarm-verify expect ../own/tmp/swarm/two a
        echo mine >notes.md; echo 'path: notes.md' >../own/tmp/swarm/two/.signals/a.done
        find tmp ../own/tmp -exec touch -t 202001010000 {} +
    ");
    for dir in [".", "../sibling", "../sibling/sub", "nested/sub", "../own/sub"] {
        let listed = sandbox.ok(&format!("cd {dir}; swarm-verify list | sed 's,.*/,,; s/ (.*//'"));
        let both = "one  incomplete: 0 done, 1 missing\ntwo  incomplete: 0 done, 1 invalid\n";
        assert_eq!(listed, both, "{dir}");
    }
    let clean = "swarm-verify clean --older-than 1d --dry-run";
    assert_eq!(
        sandbox.ok(&format!("{clean}; cd ../own; {clean}")),
        "would remove tmp/swarm/one\nwould remove tmp/swarm/two\n"
    );
}

#[test]
fn clean_removes_only_old_idle_sessions_and_nothing_outside_them() {
    let sandbox = Sandbox::new();
    let mut live =
        sandbox.spawn("exec swarm-verify run tmp/swarm/live w --path o -- sh -c 'echo up; cat'");
    assert_eq!(live.line(), "up");
    let ran = sandbox.sh("
        swarm-verify map tmp/swarm/old a --stdout out/a.md -- echo findings >/dev/null
        for s in tmp/mux/older tmp/swarm/recent tmp/swarm/checkout elsewhere; do swarm-verify expect $s a; done
        mkdir -p tmp/swarm/plain tmp/swarm/checkout/tree/.git tmp/swarm/.sidewire-removing.1/.signals
        ln -s ../../../out tmp/swarm/old/out; ln -s ../../elsewhere tmp/swarm/link
        find tmp elsewhere -exec touch -h -t 202001010000 {} +; touch tmp/swarm/recent/.signals/.roster
        swarm-verify clean --older-than 1d --dry-run 2>/dev/null
        swarm-verify clean --older-than 1d
        ls -A tmp/mux tmp/swarm out elsewhere | xargs
    ");
    assert_snapshot!(ran, @"
    would remove tmp/mux/older
    would remove tmp/swarm/old
    removed tmp/mux/older
    removed tmp/swarm/old
    elsewhere: .signals out: a.md tmp/mux: tmp/swarm: checkout link live plain recent
    [stderr] swarm-verify: warning: tmp/swarm/link is kept: it is a symbolic link
    [stderr] swarm-verify: warning: tmp/swarm/checkout is kept: it holds a git checkout
    [stderr] swarm-verify: warning: tmp/swarm/live is kept: something in it is running
    ");
    live.finish();
}

#[test]
fn every_command_that_takes_json_prints_it() {
    let sandbox = Sandbox::new();
    for command in [
        "expect tmp/swarm/s w",
        "run tmp/swarm/s w --stdout o -- echo findings",
        "map tmp/swarm/s a --dry-run -- true",
        "map tmp/swarm/s a -- true",
        "logs tmp/swarm/s w",
        "cancel tmp/swarm/s",
        "list",
        "clean --older-than 1d",
    ] {
        let printed = sandbox.ok(&format!("swarm-verify --json {command}"));
        let is_object =
            |line| serde_json::from_str::<serde_json::Value>(line).is_ok_and(|it| it.is_object());
        assert!(!printed.is_empty() && printed.lines().all(is_object), "{command}: {printed}");
    }
}

#[test]
fn an_output_that_is_found_only_from_another_worktree_is_doubted() {
    let ran = Sandbox::new().sh(r"
        git init -q; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m first
        git worktree add -q ../tree; mkdir -p s/.signals; echo x | tee ours.md >../tree/notes.md
        for name in ours notes; do printf 'path: %s.md\nsize: 2\n' $name >s/.signals/$name.done; done
        cd ../tree; swarm-verify status ../project/s
    ");
    assert_snapshot!(ran, @"
    complete: 2 done
    [stderr] swarm-verify: warning: notes.md: it was found in this worktree and not the swarm's, where the verdict may differ
    ");
}
