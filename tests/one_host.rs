//! Every store that lives in the project, shared by containers, by sandboxes and by two users.

use crate::container::{Container, User};
use crate::sandbox::Sandbox;

const RACERS: usize = 4;

struct Store {
    name: &'static str,
    /// Runs once, before the race.
    prepare: &'static str,
    /// Runs in each racer. `$N` tells them apart.
    race: &'static str,
    /// Runs afterwards, and prints a line for each racer whose work is there.
    check: &'static str,
}

const STORES: &[Store] = &[
    Store {
        name: "tasks",
        prepare: "sidewire team create shop --as lead",
        race: "sidewire task add work; id=$(sidewire task claim --next --as w$N)
               sidewire task complete $id --as w$N",
        check: r#"sidewire task list --json | grep -o '"status":"completed"'"#,
    },
    Store {
        name: "a task work that every racer starts",
        prepare: "for id in a b c d; do sidewire task add $id --id $id; done",
        race: "sidewire task work --as w$N -- sh -c 'echo ran >>worked'",
        check: "cat worked",
    },
    Store {
        name: "inboxes",
        prepare: "true",
        race: "sidewire team join shop --as m$N; sidewire inbox send lead hello --as m$N",
        check: "sidewire inbox read --as lead | grep -o hello",
    },
    Store {
        name: "reservations",
        prepare: "sidewire files reserve first --as lead 2>&1",
        race: "sidewire files reserve own$N --as w$N 2>&1
               sidewire files reserve first --as w$N 2>&1 && exit 9 || [[ $? == 1 ]]",
        check: "sidewire files list | grep -o 'own[0-9]'",
    },
    Store {
        name: "swarms",
        prepare: "sidewire swarm expect s w1 w2 w3 w4",
        race: "sidewire swarm run s w$N --path out$N -- sh -c \"echo findings >out$N\"",
        check: "sidewire swarm status s >/dev/null; sidewire swarm paths s",
    },
    Store {
        name: "a swarm map that every racer starts",
        prepare: "true",
        race: "sidewire swarm map jobs a b c d --stdout 'out/{name}' -- sh -c 'echo ran >>runs; echo findings' {}",
        check: "cat runs",
    },
    Store {
        name: "agents",
        prepare: "true",
        race: r#"printf '{"session_id":"s%s","hook_event_name":"UserPromptSubmit"}' $N |
                 SIDEWIRE_AGENT=agent$N sidewire hook event 2>&1"#,
        check: "sidewire agents | grep -o 'agent[0-9]' | sort -u",
    },
    Store {
        name: "decks",
        prepare: "touch t.jsonl; sidewire deck add first --transcript t.jsonl",
        race: "touch t$N.jsonl; sidewire deck add deck$N --transcript t$N.jsonl",
        check: "sidewire deck list | grep -o '^deck[0-9]'",
    },
    Store {
        name: "checkpoints",
        prepare: "true",
        race: "sidewire checkpoint write --bead b --phase p --step step$N",
        check: "sidewire checkpoint show | grep 'step[0-9]'",
    },
    Store {
        name: "handoffs",
        prepare: "true",
        race: "echo notes | sidewire handoff write --session s",
        check: "sidewire handoff show >/dev/null; cat .clavain/scratch/handoff-2*",
    },
    Store {
        name: "agents in flight",
        prepare: "true",
        race: "sidewire inflight write a=1 b=2 c=3 d=4",
        check: "sidewire inflight take | grep -o task",
    },
    Store {
        name: "phases",
        prepare: "mkdir -p docs/plans; touch docs/plans/{1..4}.md",
        race: "sidewire phase set b$N planned --artifact docs/plans/$N.md 2>&1",
        check: "grep -h planned docs/plans/*",
    },
    Store {
        name: "kernel locks",
        prepare: "touch turns",
        race: "sidewire lock run turns.lock -- sh -c 'echo turn | cat turns - >new; mv new turns'",
        check: "cat turns",
    },
    Store {
        name: "signals",
        prepare: "mkdir signals",
        race: "sidewire signal emit message hello --as w$N --dir signals 2>&1",
        check: "sidewire signal tail --dir signals",
    },
];

/// These belong to the user who made them.
const STORES_OF_ONE_USER: &[Store] = &[
    Store {
        name: "mutexes",
        prepare: "touch held",
        race: "sidewire mutex run ./m --timeout 1m -- sh -c 'echo turn | cat held - >next; mv next held'",
        check: "cat held",
    },
    Store {
        name: "sentinels, throttles and caches",
        prepare: "true",
        race: "sidewire sentinel claim ./once && echo >>won
               sidewire throttle ./seldom --every 1h && echo >>won
               sidewire cache get ./kept --ttl 1h -- sh -c 'echo >>won; echo answer'",
        check: "cat won kept",
    },
    Store {
        name: "interband",
        prepare: "true",
        race: "INTERBAND_ROOT=messages interband-write n c k$N a=1 --prune",
        check: "INTERBAND_ROOT=messages sidewire interband list",
    },
];

/// `command` makes the line that runs a script as the first caller or the second. Every step must
/// succeed without a warning. A script that also writes outside the project, for a status line or a
/// log, joins stderr to stdout, as that write may fail with a warning.
fn share(sandbox: &Sandbox, stores: &[Store], command: impl Fn(usize, &str) -> String) {
    let strictly = |caller, script| command(caller, &format!("set -eo pipefail; {script}"));
    let mut failures = Vec::new();
    for store in stores {
        let mut runs = vec![sandbox.sh(&strictly(0, store.prepare))];
        let [first, second] = [0, 1].map(|caller| strictly(caller, store.race));
        runs.extend(
            sandbox.race(RACERS, &format!("if ((N % 2)); then {first}; else {second}; fi")),
        );
        let checked = sandbox.sh(&strictly(1, store.check));
        if checked.stdout.lines().count() != RACERS {
            failures.push(format!("{}: expected {RACERS} lines, and got\n{checked}", store.name));
        }
        runs.push(checked);
        let failed = runs.iter().filter(|ran| ran.code != 0 || ran.stderr.contains("warning"));
        failures.extend(failed.map(|ran| format!("{}: {ran}", store.name)));
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn containers_that_each_have_their_own_pids_and_tmp_share_every_store() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    for stores in [STORES, STORES_OF_ONE_USER] {
        share(&sandbox, stores, |_, script| container.private_tmp().command(script));
    }
}

#[test]
fn sandboxes_with_a_read_only_tmp_and_home_share_every_store() {
    let sandbox = Sandbox::new();
    let Some(container) = Container::new(&sandbox) else { return };
    for stores in [STORES, STORES_OF_ONE_USER] {
        share(&sandbox, stores, |_, script| container.read_only_tmp_and_home().command(script));
    }
}

#[test]
fn two_users_share_every_store_that_is_not_one_users_own() {
    let sandbox = Sandbox::new();
    let Some(users) = User::two(&sandbox) else { return };
    share(&sandbox, STORES, |caller, script| users[caller].command(script));
}

#[test]
fn one_users_set_up_does_not_keep_another_from_undoing_theirs() {
    let sandbox = Sandbox::new();
    let Some([first, second]) = User::two(&sandbox) else { return };
    sandbox.ok(&first.command("sidewire init --claude"));
    sandbox.ok(&second.command("sidewire init --claude; chmod 700 ~"));
    assert!(sandbox.ok(&first.command("sidewire init --undo")).contains("Have the owner of"));
    assert!(!sandbox.path(".claude").exists());
}
