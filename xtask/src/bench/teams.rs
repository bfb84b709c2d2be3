use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use team_mail::{Error, Filter, Inbox};
use team_store::Store;
use until::{Cancel, Until};

use super::Bench;
use super::measure::time;
use crate::lab::{Lab, Started};

const DEPENDENTS: usize = 10;

/// The one task of high priority.
const NEXT: usize = 500;

pub(super) fn run(bench: &mut Bench, lab: &Lab) -> Result<()> {
    for (tasks, name) in [(1_000, "1,000"), (10_000, "10,000")] {
        let board = Board::new(lab, tasks)?;
        let work = format!("`task complete`, 10 dependents among {name}");
        bench.against_true(&work, lab, || board.complete(), 15.0)?;
        if tasks == 1_000 {
            let grep = ("`grep -rc`", lab.command(&format!("grep -rc status {}", board.dir())));
            bench.ratio(
                "`task claim --next` among 1,000",
                || board.claim_next(),
                grep,
                Some(2.0),
            )?;
        }
    }

    let list = |tasks| lab.command(&format!("sidewire task list --ready --team {tasks}"));
    bench.growth("`task list` of 10,000", list(10_000), list(1_000))?;

    lab.sh("sidewire team create mail --as ann")?;
    let wait = || {
        let mut wait = lab.command("sidewire inbox wait --timeout 1m --team mail --as ann");
        wait.stdout(Stdio::null()).spawn().map(Started)
    };
    let send_to_exit = || {
        let mut waiting = wait()?;
        std::thread::sleep(Duration::from_millis(100));
        ensure!(waiting.0.try_wait()?.is_none(), "the wait ended too soon");
        let started = Instant::now();
        time(&mut lab.command("sidewire inbox send ann hi --team mail --as bob"))?;
        ensure!(waiting.0.wait()?.success(), "the wait got no message");
        Ok(started.elapsed())
    };
    bench.latency("`inbox send` started to `inbox wait` exited", send_to_exit, 20.0)?;
    bench.idle("`inbox wait`, idle", wait()?.0.id())?;
    bench.latency("a wait cancelled by another thread, to its return", || cancel(lab), 50.0)?;
    bench.latency("`task work` killed, to its task begun by another", || take_over(lab), 1000.0)
}

fn cancel(lab: &Lab) -> Result<Duration> {
    let team = Store::at(lab.path(".opencode/opencode-teams")).team(&"mail".parse()?)?;
    let (inbox, cancel) = (Inbox::of(&team, &"ann".parse()?), Cancel::new());
    let until = Until::forever().or_cancelled(&cancel);
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| inbox.wait(Filter::unread(), &until).map(drop));
        std::thread::sleep(Duration::from_millis(100));
        let started = Instant::now();
        cancel.cancel();
        let ended = waiter.join();
        ensure!(
            matches!(ended, Ok(Err(Error::Store(team_store::Error::Cancelled)))),
            "the wait ended with {ended:?}"
        );
        Ok(started.elapsed())
    })
}

/// The killed supervisor's command lives on, so the other worker has to end it first.
fn take_over(lab: &Lab) -> Result<Duration> {
    let work = |script: &str| {
        let mut work = lab.command("sidewire task work --team mail -- sh -c");
        work.arg(script).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(Started)
    };
    let await_file = |name: &str| lab.sh(&format!("until [ -e {name} ]; do sleep 0.002; done"));
    lab.sh("rm -f first second; sidewire task add Job --team mail")?;
    let _killed = work("echo $PPID > pid; mv pid first; exec sleep 60")?;
    await_file("first")?;
    let mut next = work("touch second")?;
    // The kill should fall at any point between two of its looks.
    std::thread::sleep(Duration::from_millis(fastrand::u64(100..400)));
    let started = Instant::now();
    lab.sh("kill -9 $(cat first)")?;
    await_file("second")?;
    let took = started.elapsed();
    ensure!(next.0.wait()?.success(), "the next worker failed");
    Ok(took)
}

/// A team named after its number of tasks. Task 0 is in progress, and the next few wait for it.
struct Board<'a> {
    lab: &'a Lab,
    tasks: usize,
}

impl<'a> Board<'a> {
    fn new(lab: &'a Lab, tasks: usize) -> Result<Self> {
        lab.sh(&format!("sidewire team create {tasks} --as ann"))?;
        let board = Self { lab, tasks };
        (0..tasks).try_for_each(|n| board.write(n).map(drop))?;
        lab.sh("sync").map(|_| board)
    }

    fn complete(&self) -> Result<Duration> {
        (0..=DEPENDENTS).try_for_each(|n| anyhow::Ok(self.write(n)?.sync_all()?))?;
        self.time("complete t0", DEPENDENTS, "\"dependencies\": []")
    }

    fn claim_next(&self) -> Result<Duration> {
        self.write(NEXT)?.sync_all()?;
        self.time("claim --next", NEXT, "in_progress")
    }

    /// Times a command, which must leave `mark` in task `n`.
    fn time(&self, command: &str, n: usize, mark: &str) -> Result<Duration> {
        let line = format!("sidewire task {command} --team {} --as ann", self.tasks);
        let took = time(&mut self.lab.command(&line))?;
        ensure!(fs::read_to_string(self.file(n))?.contains(mark), "{line} did not do its work");
        Ok(took)
    }

    fn write(&self, n: usize) -> Result<File> {
        let dependents: Vec<_> = (1..=DEPENDENTS).map(|n| format!("t{n}")).collect();
        let state = match n {
            0 => format!(r#""status": "in_progress", "owner": "ann", "blocks": {dependents:?}"#),
            1..=DEPENDENTS => r#""status": "pending", "dependencies": ["t0"]"#.to_owned(),
            NEXT => r#""status": "pending", "priority": "high""#.to_owned(),
            _ => r#""status": "pending", "priority": "normal", "dependencies": []"#.to_owned(),
        };
        let created = r#""createdAt": "2026-12-25T05:37:54.351Z""#;
        let mut file = File::create(self.file(n))?;
        file.write_all(
            format!(r#"{{"id": "t{n}", "title": "Task", {created}, {state}}}"#).as_bytes(),
        )?;
        Ok(file)
    }

    fn dir(&self) -> String {
        format!(".opencode/opencode-teams/tasks/{}", self.tasks)
    }

    fn file(&self, n: usize) -> PathBuf {
        self.lab.path(format!("{}/t{n}.json", self.dir()))
    }
}
