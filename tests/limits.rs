//! Input just inside each limit works, and input past it is refused, in 256 MiB of address space.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::sandbox::Sandbox;

const RECORD: usize = 1 << 20;
const BULK: usize = 64 << 20;

const TEAM: &str = "sidewire team create t --as a";
const INBOX: &str = ".opencode/opencode-teams/teams/t/inboxes/a.json";
const TASK: &str = ".opencode/opencode-teams/tasks/t/x.json";
const ENVELOPE: &str = "/home/me/.interband/n/c/k.json";
const TIME: &str = "2026-01-01T00:00:00.000Z";

/// A command, its exit status, and some of what it prints.
type Case<'a> = (&'a str, i32, &'a str);

/// Each takes `$NAME` as a name or key.
const NAME_TAKERS: &[&str] = &[
    "interband-write $NAME c k a=1",
    "interband-write n $NAME k a=1",
    "interband-write n c $NAME a=1",
    "sidewire interband show n c $NAME",
    "swarm-signal s/.signals/$NAME --status fail",
    "swarm-verify expect s $NAME",
    "swarm-verify run s $NAME --stdout out.md -- echo findings",
    "sidewire signal emit message hi --project p --as ${NAME#xx}",
    "sidewire sentinel claim $NAME",
    "sidewire throttle $NAME --every 0",
    "sidewire cache get c/$NAME --ttl 1m -- echo",
    "sidewire mutex run m/$NAME -- true",
    "sidewire phase set $NAME planned --session $NAME",
    "sidewire inflight write a=b --session $NAME",
    "sidewire team create $NAME --as $NAME",
    "sidewire task add title --id $NAME",
    "sidewire inbox send $NAME hi --as $NAME",
    "sidewire inbox read --as $NAME",
    "sidewire inbox compact --as $NAME",
    "sidewire deck add $NAME --session $NAME",
];

/// Each takes a hook's JSON on stdin, and answers yes when they are run in this order.
const HOOK_TAKERS: &[&str] = &[
    "interband-write n c {session} a=1 --hook",
    "sidewire interband show n c {session} --hook",
    "sidewire interband path n c {session} --hook",
    "sidewire signal emit message hi --as a --hook",
    "sidewire sentinel claim s-{session} --hook",
    "sidewire sentinel check s-{session} --hook",
    "sidewire sentinel clear s-{session} --hook",
    "sidewire throttle t-{session} --every 1m --hook",
    "sidewire sweep t-{session} --hook",
    "sidewire cache get c-{session} --ttl 1m --hook -- cat",
    "sidewire cache clear c-{session} --hook",
    "sidewire mutex run m-{session} --hook -- cmp - input",
    "sidewire mutex acquire m-{session} --pid 1 --hook",
    "sidewire mutex list m-{session} --hook",
    "sidewire mutex release m-{session} --pid 1 --hook",
    "sidewire lock run l-{session} --hook -- cmp - input",
    "sidewire phase set b planned --hook",
    "sidewire phase show b --hook",
    "sidewire inflight write a=b --hook",
];

#[test]
fn a_name_has_at_most_200_bytes() {
    let sandbox = Sandbox::new();
    for command in NAME_TAKERS {
        let named = |length| format!("NAME={}; {command}", "x".repeat(length));
        check(&sandbox, &[(&named(200), 0, ""), (&named(201), 3, "200 bytes")]);
    }
}

#[test]
fn endless_stdin_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok(TEAM);
    let others = [
        "interband-write n c k",
        "sidewire interband watch n c {session} --hook",
        "sidewire handoff write",
        "sidewire inbox send a - --as a",
        "sidewire inbox broadcast - --as b",
        "sidewire inbox ask a - --as a",
        "sidewire inbox ask a go --plan - --as a",
        "sidewire inbox reply q - --as a",
        "sidewire task import -",
        "sidewire task complete x --force --result -",
        "sidewire task fail x --force --reason -",
    ];
    for command in HOOK_TAKERS.iter().chain(&others) {
        check(&sandbox, &[(&format!("{command} </dev/zero"), 3, "limit")]);
    }
    let cases = [
        ("sidewire hook event </dev/zero", 0, "limit"),
        ("sidewire statusline </dev/zero", 0, "project"),
        ("sidewire cache get endless --ttl 1m -- cat /dev/zero", 3, "over"),
        ("head -c 300M /dev/zero | sidewire dispatch track --name d | wc -c", 0, "314572800"),
    ];
    check(&sandbox, &cases);
}

#[test]
fn a_huge_file_is_named_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.ok(TEAM);
    let huge = [
        (ENVELOPE, "sidewire interband show n c k", 3),
        (ENVELOPE, "sidewire interband list", 0),
        ("s/.signals/w.done", "swarm-verify status s", 1),
        ("s/.signals/w.done", "swarm-verify summary s", 0),
        ("s/.signals/w.done", "swarm-verify wait s --expected 1", 1),
        ("r/.signals/.roster", "swarm-verify status r", 3),
        ("/tmp/c", "sidewire cache get c --ttl 1h -- true", 3),
        ("/tmp/m/owner.json", "sidewire mutex run m -- true", 3),
        (".clavain/checkpoint.json", "sidewire checkpoint show", 3),
        (".clavain/checkpoint.json", "sidewire checkpoint write --bead b --phase p --step s", 3),
        (".clavain/scratch/handoff.md", "sidewire handoff show", 3),
        (".clavain/scratch/inflight-agents.json", "sidewire inflight take", 3),
        ("docs/plans/p.md", "sidewire phase set b planned --artifact docs/plans/p.md", 3),
        (TASK, "sidewire task list", 0),
        (TASK, "sidewire task claim x --as a", 3),
        (TASK, "sidewire task repair", 1),
        (INBOX, "sidewire inbox read --as a", 3),
        (INBOX, "sidewire inbox wait --as a", 3),
        (INBOX, "sidewire inbox send a hi --as a", 3),
        (INBOX, "sidewire inbox compact --as a", 3),
        (".opencode/opencode-teams/teams/t/config.json", "sidewire team show", 3),
        (".booth/sidewire/decks.json", "sidewire deck list", 3),
        (".claude/settings.local.json", "sidewire init --claude", 3),
    ];
    for (path, command, code) in huge {
        sandbox.write(path, "");
        let file = std::fs::File::create(sandbox.path(path)).unwrap();
        file.set_len(100 << 30).unwrap();
        let name = path.rsplit('/').next().unwrap();
        check(&sandbox, &[(command, code, &format!("{name}: it is over the limit"))]);
        assert_eq!(sandbox.path(path).metadata().unwrap().len(), 100 << 30, "{command}");
    }
    check(&sandbox, &[("sidewire status --all", 0, "limit"), ("sidewire doctor", 1, "limit")]);
}

#[test]
fn a_record_has_at_most_1_mib() {
    let sandbox = Sandbox::new();
    sandbox.ok(TEAM);
    let task = json!({"id": "x", "status": "pending", "createdAt": TIME, "title": "@"}).to_string();
    let records = [
        (
            "input",
            r#"{"a":"@"}"#,
            "interband-write n c k <input && sidewire interband show n c k",
            3,
        ),
        ("input", "@", "sidewire handoff write <input && sidewire handoff show", 3),
        (
            "s/.signals/w.done",
            "path: .git\nsize: 1\nstatus: ok\nnote: @\n",
            "swarm-verify status s",
            1,
        ),
        (".clavain/checkpoint.json", r#"{"bead":"@"}"#, "sidewire checkpoint show", 3),
        (TASK, &task, "sidewire task show x", 3),
    ];
    for (path, template, command, refusal) in records {
        sandbox.write(path, padded(template, "x", RECORD));
        check(&sandbox, &[(command, 0, "")]);
        sandbox.write(path, padded(template, "x", RECORD + 1));
        check(&sandbox, &[(command, refusal, "limit")]);
    }
    // The limit is on the whole message, of which the text is the most.
    let send = "sidewire inbox send a - --as a <input && sidewire inbox read --as a";
    sandbox.write("input", "x".repeat(RECORD - 200));
    check(&sandbox, &[(send, 0, "a: xxx")]);
    sandbox.write("input", "x".repeat(RECORD));
    check(&sandbox, &[(send, 3, "limit")]);
}

#[test]
fn a_plan_has_at_most_8_mib_and_so_many_tasks_and_dependencies() {
    let sandbox = Sandbox::new();
    sandbox.ok(TEAM);
    let tasks = |count: usize| String::from_iter((1..=count).map(|n| format!("- [ ] T{n}: w\n")));
    let many = format!("- [ ] w\n{}", format!("  after: {}\n", "a,".repeat(100_000)).repeat(20));
    let plans = [
        (tasks(20_000), 0, "20000 new"),
        (tasks(20_001), 3, "at most 20000 tasks"),
        (many, 3, "at most 200000 dependencies"),
        (
            tasks(1000) + &"- [ ] w (after: T1-T1000)\n".repeat(201),
            3,
            "at most 200000 dependencies",
        ),
        ("x".repeat((8 << 20) + 1), 3, "over the limit"),
        (format!("- [ ] w\n{}", "x\n".repeat(4_000_000)), 3, "over the limit"),
        (format!("- [ ] w\n\n{}", "*x".repeat(590_000)), 0, "1 new"),
    ];
    for (plan, code, words) in plans {
        sandbox.write("plan", plan);
        check(&sandbox, &[("sidewire task import plan --dry-run", code, words)]);
    }
}

#[test]
fn results_and_old_mail_are_read_up_to_64_mib() {
    let sandbox = Sandbox::new();
    sandbox.ok(TEAM);
    sandbox.write("result", "x".repeat(RECORD));
    sandbox.ok(r#"{ for n in {1..65}; do echo "- [ ] T$n: w"; done; echo '- [ ] all: w (after: T1-T65)'; } |
            sidewire task import -
        for n in {1..65}; do sidewire task complete T$n --force --result - < result; done > /dev/null"#);
    check(&sandbox, &[("sidewire task show all --inputs", 3, "over the limit")]);

    let text = "x".repeat(RECORD - 200);
    let line = |n| json!({"from": n, "to": "a", "message": text, "timestamp": TIME, "read": true});
    let history = String::from_iter((0..70).map(|n| format!("{}\n", line(n.to_string()))));
    sandbox.write(&INBOX.replace("a.json", ".a.history-v1.jsonl"), history);
    check(&sandbox, &[("sidewire inbox read --include-read --as a | wc -l", 0, "64")]);
    check(&sandbox, &[("sidewire inbox compact --as a", 0, "moved 70")]);
}

#[test]
fn json_may_nest_127_deep_and_no_depth_is_a_crash() {
    let sandbox = Sandbox::new();
    sandbox.ok(TEAM);
    let task = format!(r#"{{"id":"x","status":"pending","createdAt":"{TIME}","a":@}}"#);
    let inbox = format!(r#"[{{"from":"a","to":"a","message":"hi","timestamp":"{TIME}","a":@}}]"#);
    let step = "sidewire checkpoint write --bead b --phase p --step s && sidewire checkpoint show";
    // The levels that the value at `@` has around it, once it is stored.
    let records = [
        (
            "input",
            r#"{"a":@}"#,
            2,
            "interband-write n c k <input && sidewire interband show n c k",
            3,
        ),
        ("input", r#"{"a":@}"#, 1, "sidewire throttle t --every 0 --hook <input", 3),
        ("input", r#"{"a":@}"#, 1, "sidewire hook event <input", 0),
        (
            "s/.signals/w.done",
            r#"{"path":".git","size":1,"status":"ok","a":@}"#,
            1,
            "swarm-verify status s",
            1,
        ),
        (".clavain/checkpoint.json", r#"{"a":@}"#, 1, step, 3),
        (
            ".clavain/scratch/inflight-agents.json",
            r#"{"agents":[],"a":@}"#,
            1,
            "sidewire inflight take",
            3,
        ),
        (TASK, &task, 1, "sidewire task claim x --as a && sidewire task show x", 3),
        (INBOX, &inbox, 1, "sidewire inbox read --as a", 0),
        (".claude/settings.local.json", r#"{"a":@}"#, 1, "sidewire init --claude", 3),
    ];
    for (path, template, around, command, refusal) in records {
        let nest = |depth: usize| {
            let value = "[".repeat(depth - around) + &"]".repeat(depth - around);
            sandbox.write(path, template.replace('@', &value));
        };
        nest(127);
        check(&sandbox, &[(command, 0, "")]);
        nest(400_000);
        let ran = sandbox.sh(command);
        assert!([0, refusal].contains(&ran.code), "{command}: {:.500}", ran.stderr);
    }
}

#[test]
fn hook_json_has_at_most_64_mib() {
    let sandbox = Sandbox::new();
    let hooks = ["sidewire hook event"];
    let template = r#"{"session_id":"s1","model":{"display_name":"Opus"},"tool_response":"@"}"#;
    sandbox.write("input", padded(template, "x", BULK));
    for command in HOOK_TAKERS.iter().chain(&hooks) {
        check(&sandbox, &[(&format!("<input {command}"), 0, "")]);
    }

    // Neither many values nor a byte that is not UTF-8 may multiply the memory.
    let mut costly =
        padded(&template.replace(r#""@""#, r#"[@"?"]"#), "0,      ", BULK).into_bytes();
    costly[BULK - 4] = 0xE9;
    sandbox.write("input", costly);
    let (path, statusline) =
        ("sidewire interband path n c {session} --hook <input", "sidewire statusline <input");
    check(&sandbox, &[(path, 0, "s1.json"), (statusline, 0, "[Opus]")]);

    sandbox.write("input", padded(template, "x", BULK + 1));
    check(&sandbox, &[(path, 3, "limit")]);
}

#[test]
fn a_transcript_line_has_at_most_64_mib() {
    let sandbox = Sandbox::new();
    let failure = r#"{"type":"assistant","isApiErrorMessage":true,"message":{"content":"\n@"}}"#;
    let transcript =
        |length| format!("{{\"type\":\"turn.completed\"}}\n{}\n", padded(failure, "x", length));
    // The cap counts the 64 MiB that glibc reserves, and never touches, for each further thread.
    let daemon = "grep -m1 -E 'idle|error' <(MALLOC_ARENA_MAX=1 sidewire deck daemon)";
    let readers = |state, wait| {
        let cases = [
            ("sidewire deck state t.jsonl", 0, state),
            ("sidewire deck state t.jsonl --trace", 0, state),
            ("sidewire deck wait t.jsonl", wait, state),
            ("sidewire deck list", 0, state),
            ("sidewire status --json", 0, state),
            (daemon, 0, state),
        ];
        check(&sandbox, &cases);
    };
    sandbox.ok("sidewire deck add d --transcript t.jsonl");
    sandbox.write("t.jsonl", transcript(BULK));
    readers("error", 1);
    sandbox.write("t.jsonl", transcript(BULK + 1));
    sandbox.ok("truncate -s +300M t.jsonl && echo >>t.jsonl");
    readers("idle", 0);
}

#[test]
fn an_inbox_has_at_most_64_mib() {
    let sandbox = Sandbox::new();
    sandbox.ok(TEAM);
    let text = "x".repeat(RECORD / 64 - 200);
    let message = json!({"from": "b", "to": "a", "message": text, "timestamp": TIME});
    let inbox = format!("[{}@]", vec![message.to_string(); 64 * 64].join(","));
    sandbox.write(INBOX, padded(&inbox, " ", BULK + 1));
    check(&sandbox, &[("sidewire inbox read --as a", 3, "limit")]);

    sandbox.write(INBOX, padded(&inbox, " ", BULK));
    sandbox.write("input", "x".repeat(RECORD - 200));
    let cases = [
        ("sidewire inbox send a - --as b <input", 3, "limit"),
        ("sidewire inbox send a last --as b", 0, ""),
        ("sidewire status", 0, "4097"),
        ("sidewire inbox read --as a --json | tail -c 200", 0, "last"),
        ("sidewire inbox compact --as a", 0, "moved 4097"),
    ];
    check(&sandbox, &cases);
}

/// `template`, with as much `filler` at its `@` as makes it `length` bytes long.
fn padded(template: &str, filler: &str, length: usize) -> String {
    let room = length + 1 - template.len();
    let padding = filler.repeat(room / filler.len()) + &" ".repeat(room % filler.len());
    template.replacen('@', &padding, 1)
}

/// Runs each case under the cap. One that expects no particular words must not warn.
#[track_caller]
fn check(sandbox: &Sandbox, cases: &[Case]) {
    for &(command, code, words) in cases {
        let ran = sandbox.sh(&format!("set -o pipefail; ulimit -v {}; {command}", 256 << 10));
        let is_said = match words {
            "" => !ran.stderr.contains("warning"),
            _ => ran.stdout.contains(words) || ran.stderr.contains(words),
        };
        let (status, stdout, stderr) = (ran.code, &ran.stdout, &ran.stderr);
        assert!(status == code && is_said, "{command}\n{stdout:.500}{stderr:.500}[exit {status}]");
    }
}
