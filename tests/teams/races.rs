use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs::File;

use rustix::fs::{FlockOperation, fcntl_lock};

use super::{ROOT, demo};

#[test]
fn eight_workers_do_each_of_200_tasks_once_and_in_order() {
    let after =
        |n: usize| [n / 2, n * 7 / 10, n.saturating_sub(13)].into_iter().filter(move |&it| it < n);
    let sandbox = demo();
    let mut plan = String::new();
    for n in 0..200 {
        let flags: String = after(n).map(|other| format!(" --after t{other}")).collect();
        writeln!(plan, "sidewire task add work --id t{n}{flags}").unwrap();
    }
    sandbox.ok(&plan);

    let worker = r#"export OPENCODE_AGENT_ID=w$N
        while id=$(sidewire task claim --next --wait 100s --lock-timeout 100s); do
            echo "$id" >> log
            sidewire task complete "$id" --lock-timeout 100s || exit
        done"#;
    for ran in sandbox.race(8, worker) {
        assert_eq!((ran.code, ran.stderr.as_str()), (0, "sidewire: no task is left to do\n"));
    }

    let log = sandbox.read("log");
    let turns: BTreeMap<usize, _> =
        log.lines().map(|id| id[1..].parse().unwrap()).zip(0..).collect();
    assert_eq!((log.lines().count(), turns.len()), (200, 200));
    for n in 0..200 {
        assert!(after(n).all(|other| turns[&other] < turns[&n]), "t{n} was done too early");
    }
    assert_eq!(sandbox.ok("sidewire task repair --dry-run"), "nothing to repair\n");
}

#[test]
fn a_claim_has_one_winner_whom_the_losers_are_told() {
    let sandbox = demo();
    for id in ["a", "b", "c"] {
        sandbox.ok(&format!("sidewire task add work --id {id}"));
        let claims = sandbox.race(8, &format!("sidewire task claim {id} --as w$N"));
        let winner = claims.iter().position(|ran| ran.code == 0).unwrap() + 1;
        let told = format!("[stderr] sidewire: task {id} is claimed by w{winner}\n[exit 1]\n");
        assert_eq!(claims.iter().filter(|ran| ran.to_string() == told).count(), 7, "{claims:?}");
    }
}

#[test]
fn a_reader_beside_eight_senders_gets_200_messages_once_and_in_order() {
    let sandbox = demo();
    let reader = sandbox.spawn(
        "until [[ $got == *'lead: end' ]]; do
            got=$(sidewire inbox wait --timeout 100s --lock-timeout 100s --as ann) || exit
            echo \"$got\"
        done",
    );
    let sender = "for n in {1..25}; do sidewire inbox send ann $n --as s$N --lock-timeout 100s || exit; done";
    assert!(sandbox.race(8, sender).iter().all(|ran| ran.code == 0));
    sandbox.ok("sidewire inbox send ann end --as lead");

    let read = reader.finish();
    assert_eq!(read.stdout.lines().count(), 201, "{read}");
    for sender in 1..=8 {
        let prefix = format!("s{sender}: ");
        let numbers = read.stdout.lines().filter_map(|line| line.strip_prefix(&prefix));
        assert!(numbers.map(|n| n.parse::<u32>().unwrap()).eq(1..=25), "{read}");
    }
}

#[test]
fn racing_readers_get_a_message_once_between_them() {
    let sandbox = demo();
    for _ in 0..3 {
        sandbox.ok("sidewire inbox send ann hi --as lead");
        let reads = sandbox.race(8, "sidewire inbox read --as ann");
        assert_eq!(String::from_iter(reads.iter().map(ToString::to_string)), "lead: hi\n");
    }
}

#[test]
fn racing_joiners_all_become_members() {
    let sandbox = demo();
    assert!(sandbox.race(8, "sidewire team join demo --as w$N").iter().all(|ran| ran.code == 0));
    assert_eq!(sandbox.ok("sidewire team show").matches("(worker)").count(), 10);
}

#[test]
fn a_classic_fcntl_lock_makes_us_wait_and_then_exit_124() {
    let sandbox = demo();
    for (folder, commands) in [
        ("tasks", ["task add work", "task list", "task claim --next"]),
        ("teams", ["inbox send ann hi", "inbox read", "team show"]),
    ] {
        let lock_file = format!("{folder}/demo/.lock");
        let path = format!("{ROOT}/{lock_file}");
        let lock = File::options().write(true).open(sandbox.path(&path)).unwrap();
        fcntl_lock(&lock, FlockOperation::LockExclusive).unwrap();

        let mut patient =
            sandbox.spawn(&format!("sidewire {} --as ann --lock-timeout 100s", commands[0]));
        for command in commands {
            let ran = sandbox.sh(&format!("sidewire {command} --as ann --lock-timeout 50ms"));
            assert!(
                ran.code == 124 && ran.stdout.is_empty() && ran.stderr.contains(&lock_file),
                "{ran}"
            );
        }
        assert!(patient.is_running());
        drop(lock);
        assert_eq!(patient.finish().code, 0);
    }
}
