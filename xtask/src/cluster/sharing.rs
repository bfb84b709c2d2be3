//! What a person on one host can do with the work of another.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::project::{Project, eventually, finish};
use crate::host::Host;

type Check = fn(&Project) -> Result<()>;

const CHECKS: [(&str, Check); 8] = [
    ("`swarm map` shares its inputs", map_is_shared),
    ("`task work` shares the tasks", tasks_are_shared),
    ("the hosts land on one branch", work_lands_from_every_host),
    ("a worker is seen, read and cancelled from other hosts", worker_is_seen_elsewhere),
    ("a task's worker is seen from other hosts", task_is_seen_elsewhere),
    ("an agent is seen from other hosts", agent_is_seen_elsewhere),
    ("a guard named by a path holds on every host", guards_hold_everywhere),
    ("no time limit ends early by another host's clock", clocks_may_differ),
];

/// Notes its host and its argument, and ends once each of the three hosts has run a job.
const MEET: &str = r#"bash -c 'echo $HOST $0 >>$NOTES/ran
    for _ in {1..600}; do
        [[ $(cut -d" " -f1 $NOTES/ran | sort -u | wc -l) == 3 ]] && exit; sleep 0.1
    done; false'"#;

const JOBS: usize = 12;

pub(super) fn run(hosts: &[Arc<Host>]) -> Result<()> {
    let mut failed = 0;
    for (name, check) in CHECKS {
        match check(&Project::new(hosts)?).context(name) {
            Ok(()) => println!("held: {name}"),
            Err(broken) => {
                println!("FAILED: {broken:#}");
                failed += 1;
            }
        }
    }
    ensure!(failed == 0, "{failed} of the checks across hosts failed");
    Ok(())
}

fn map_is_shared(project: &Project) -> Result<()> {
    project.on_every_host(&format!("swarm-verify map s $(seq {JOBS}) -j 2 -- {MEET} {{}}"))?;
    each_job_ran_once(project)
}

fn tasks_are_shared(project: &Project) -> Result<()> {
    let add = format!("for n in $(seq {JOBS}); do sidewire task add Job --id j$n; done");
    project.sh(0, &format!("sidewire team create t; {add}"))?;
    project.on_every_host(&format!("sidewire task work -j 2 -- {MEET} {{id}}"))?;
    each_job_ran_once(project)
}

/// Each job lasts until every host has one, so every host lands a commit.
fn work_lands_from_every_host(project: &Project) -> Result<()> {
    let set_up = "git init -q; git config user.name a; git config user.email a@example.org
        seq -f '- [ ] Job %g' 6 > plan.md; git add -A; git commit -qm Plan";
    project.sh(0, set_up)?;
    let job = format!(r#"bash -c 'echo $HOST > $SIDEWIRE_TASK.txt; exec "$@"' bash {MEET} {{id}}"#);
    let flags = "--plan plan.md --land --check 'test -s $SIDEWIRE_TASK.txt'";
    project.on_every_host(&format!("sidewire task work {flags} -- {job}"))?;

    let found = project.sh(
        1,
        "git rev-list --count HEAD; git worktree list | wc -l; git status --short; sort -u *.txt",
    )?;
    ensure!(found == "7\n1\nhost1\nhost2\nhost3\n", "the repository is left with:\n{found}");
    Ok(())
}

fn each_job_ran_once(project: &Project) -> Result<()> {
    let ran = project.note("ran");
    let jobs: BTreeSet<_> = ran.lines().filter_map(|line| line.split(' ').nth(1)).collect();
    ensure!(jobs.len() == JOBS && ran.lines().count() == JOBS, "these jobs ran:\n{ran}");
    Ok(())
}

fn worker_is_seen_elsewhere(project: &Project) -> Result<()> {
    let job = "sh -c 'echo thinking; echo $$ >$NOTES/pid; exec sleep 600'";
    let map = project.start_until(0, &format!("swarm-verify map tmp/swarm/s w -- {job}"), "pid")?;

    // The supervisor is still adding the job to its record, which reaches other hosts a moment later.
    let status = || project.sh(1, "swarm-verify status tmp/swarm/s || true");
    eventually("`status` names the worker's host", || Ok(status()?.contains("host1")))?;
    project.expect(1, "sidewire status", "host1")?;
    let logs = || project.sh(2, "swarm-verify logs tmp/swarm/s w");
    eventually("the log has the worker's output", || Ok(logs()?.contains("thinking")))?;

    project.sh(1, "swarm-verify cancel tmp/swarm/s w")?;
    ensure!(!finish(map)?.success(), "a cancelled `map` exited 0");
    project.sh(0, r#"! kill -0 "$(cat $NOTES/pid)" 2>/dev/null"#).context("the job lives on")?;
    project.expect(2, "swarm-verify status tmp/swarm/s || true", "cancelled")
}

fn task_is_seen_elsewhere(project: &Project) -> Result<()> {
    project.sh(0, "sidewire team create t; sidewire task add Job --id job")?;
    let job = "sh -c 'echo >$NOTES/started; exec sleep 60'";
    let _work =
        project.start_until(0, &format!("sidewire task work --as ann -- {job}"), "started")?;

    project.sh(1, "sidewire doctor --fix || true")?;
    project.expect(1, "sidewire task show job", "host1")?;
    project.expect(2, "sidewire status", "host1")?;
    project.expect(2, "sidewire task claim --next || echo refused", "refused")
}

fn agent_is_seen_elsewhere(project: &Project) -> Result<()> {
    let event = r#"{"hook_event_name":"SessionStart","session_id":"s1","source":"startup"}"#;
    project.write_note("event", event)?;
    project.sh(0, "git init --quiet; sidewire init --claude")?;
    let session =
        "CLAUDE_PID=$$ sidewire hook event <$NOTES/event; echo >$NOTES/started; sleep 60; true";
    let _agent = project.start_until(
        0,
        &format!("env SIDEWIRE_AGENT=ann bash -c '{session}'"),
        "started",
    )?;

    project.expect(1, "sidewire agents", "host1")?;
    project.expect(
        1,
        r#"sidewire agents --json | jq '.. | .state? // empty | . != "gone"'"#,
        "true",
    )
}

fn guards_hold_everywhere(project: &Project) -> Result<()> {
    let holding = "sh -c 'echo >$NOTES/held; exec sleep 60'";
    let _holder = project.start_until(
        0,
        &format!("sidewire mutex run ./m -- sidewire lock run ./l -- {holding}"),
        "held",
    )?;
    project.sh(0, "sidewire sentinel claim ./s; sidewire cache get ./c --ttl 1h -- echo first")?;

    project.expect(
        1,
        "sidewire mutex run ./m --stale 0 --timeout 1s -- true 2>&1 || true",
        "host1",
    )?;
    project.expect(1, "sidewire lock run ./l --timeout 0 -- true 2>&- || echo $?", "124")?;
    project.expect(1, "sidewire sentinel claim ./s || echo $?", "1")?;
    project.expect(1, "sidewire cache get ./c --ttl 1h -- echo second", "first")
}

/// Each limit is set by a clock that is ten minutes slow, and judged by one ten minutes fast.
fn clocks_may_differ(project: &Project) -> Result<()> {
    let at = |offset: &str, command: &str| {
        format!("NO_FAKE_STAT=1 faketime --exclude-monotonic -f {offset} {command}")
    };
    let stamp = at("'2001-01-01 00:00:00'", "interband-write n c k v=1 --json");
    project.expect(0, &stamp, "2001-").context("faketime cannot set a static program's clock")?;

    let set_and_judged = [
        ("sidewire files reserve src --ttl 5m", "sidewire files reserve src"),
        ("sidewire throttle ./t --every 5m", "sidewire throttle ./t --every 5m"),
        (
            "sidewire mutex acquire ./m --pid 1",
            "sidewire mutex acquire ./m --stale 5m --timeout 1s",
        ),
        (
            "sidewire cache get ./c --ttl 5m -- echo first",
            "sidewire cache get ./c --ttl 5m -- echo second | grep second",
        ),
    ];
    let mut ended_early = Vec::new();
    for (set, judged) in set_and_judged {
        project.sh(0, &at("-10m", set))?;
        let status =
            project.sh(1, &format!("{{ {}; }} &>/dev/null || echo $?", at("+10m", judged)))?;
        if !["1\n", "124\n"].contains(&status.as_str()) {
            ended_early.push(set);
        }
    }
    ensure!(ended_early.is_empty(), "these ended early: {ended_early:?}");
    Ok(())
}
