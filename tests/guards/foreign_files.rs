//! A command that takes a path leaves alone a file that is not of its kind.

use crate::sandbox::Sandbox;

#[test]
fn a_file_of_the_users_is_refused_and_stays_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.ok("echo precious >a.md; touch -t 202001010000 a.md; touch -t 202101010000 later");
    for command in [
        "sidewire cache clear './*.md'",
        "sidewire cache get ./a.md --ttl 1s -- echo x",
        "sidewire sentinel clear ./a.md",
        "sidewire throttle ./a.md --every 1s",
        "sidewire dispatch track --name n --summary a.md",
        "interband-write --file a.md --namespace n --type t a=1",
    ] {
        let ran = sandbox.sh(command);
        assert!(ran.code == 3 && ran.stderr.contains(".md"), "{command}: {ran}");
        assert_eq!(sandbox.ok("[ a.md -ot later ] && cat a.md"), "precious\n", "{command}");
    }
}

#[test]
fn a_pattern_that_starts_with_a_wildcard_takes_only_markers_and_caches() {
    let files =
        "cd $SIDEWIRE_TMP; echo mine | tee notes.md >.notes; echo kept >a.cache; touch mark";
    for command in ["cache clear", "sweep --older-than 0"] {
        for pattern in ["*", "?*", "[a-z]*", "{*.md,*.cache,mark}", "{,x}*"] {
            let clear = format!("sidewire {command} '{pattern}'; sidewire {command} '.*'");
            let left = Sandbox::new().ok(&format!("{files}; {clear}; ls -A"));
            assert_eq!(left, ".notes\nnotes.md\n", "{clear}");
        }
    }
}
