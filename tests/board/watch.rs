use rustix::process::Signal;

use crate::sandbox::{Sandbox, eventually};

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("sidewire team create demo --as lead; sidewire task add Build --id 'a b'");
    sandbox
}

#[test]
fn a_problem_is_told_once_as_it_appears_and_once_as_it_clears() {
    let sandbox = project();
    sandbox.ok(r"sidewire task fail 'a b' --force --reason $'$(touch pwned)\nis red'");
    let mut watch = sandbox.spawn("exec sidewire watch --notify 'cat >> told'");
    let failure = "team demo: task a b has failed: $(touch pwned) is red";
    let remedy = "  sidewire task retry 'a b' --team demo";
    assert_eq!([watch.line(), watch.line()], [&format!("problem: {failure}"), remedy]);

    sandbox.ok("sidewire task add Test --after 'a b'; sidewire task retry 'a b'");
    assert!(watch.line().starts_with("cleared: team demo: task a b has failed"));
    watch.signal(Signal::TERM);
    assert_eq!(watch.finish().stdout, "");
    assert_eq!(sandbox.read("told"), format!("{failure}\n{remedy}\n"));
    assert!(!sandbox.path("pwned").exists());
}

#[test]
fn a_permission_prompt_needs_no_registration() {
    let sandbox = project();
    let event = |name: &str| {
        let json =
            format!(r#"{{"session_id":"s1","hook_event_name":"{name}","tool_name":"Bash"}}"#);
        sandbox.ok(&format!("echo '{json}' | SIDEWIRE_AGENT=api sidewire hook event"));
    };
    sandbox.ok("git init -q; sidewire init --claude");
    event("SessionStart");
    let mut watch = sandbox.spawn("exec sidewire watch --json");
    for (name, told) in [("PermissionRequest", "appeared"), ("PostToolUse", "cleared")] {
        event(name);
        let change: serde_json::Value = serde_json::from_str(&watch.line()).unwrap();
        assert_eq!([&change["event"], &change["kind"]], [told, "agent-waiting"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_desktop_is_told_unless_a_command_is_given() {
    let sandbox = project();
    sandbox.write("bin/notify-send", "#!/bin/sh\nprintf '%s\\n' \"$@\" > new; mv new shown");
    sandbox.ok("chmod +x bin/*; sidewire task fail 'a b' --force --reason '<b>red'");
    let _watch = sandbox.spawn("DISPLAY=:0 PATH=$PWD/bin:$PATH exec sidewire watch");
    eventually("the desktop is told", || sandbox.path("shown").exists());
    assert!(
        sandbox.read("shown").starts_with("--\nsidewire\nteam demo: task a b has failed: &lt;b>")
    );
}

#[test]
fn a_notifier_that_fails_does_not_end_the_watch() {
    let sandbox = project();
    sandbox.ok("sidewire task fail 'a b' --force --reason red");
    let mut watch = sandbox.spawn("exec sidewire watch --json --notify 'exit 7' 2>&1");
    watch.line();
    assert_eq!(watch.line(), "sidewire: warning: the notifier failed: exit status 7");
    sandbox.ok("sidewire task retry 'a b'");
    assert!(watch.line().contains("cleared"));
}
