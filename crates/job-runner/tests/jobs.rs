//! The loop, with real commands and a source of its own. Kills are tested through the programs.
#![cfg(test)]

use std::fs;
use std::num::NonZero;
use std::sync::Mutex;

use job_history::AttemptOutcome;
use job_runner::{
    Cancel, CommitFacts, Halt, History, Hold, Invocation, Job, JobEnd, JobFacts, Log, Name, Runner,
    Setback, Slot, Source, Take, Until,
};
use tempfile::TempDir;

/// Jobs that are named by the numbers from 1, and how each has ended.
struct Numbers {
    dir: TempDir,
    left: Mutex<std::ops::RangeInclusive<u32>>,
    ends: Mutex<Vec<JobEnd>>,
}

struct Number<'a>(&'a Numbers, String);

impl Source for Numbers {
    fn next(&self, _: &Until) -> Result<Option<(impl Job, Hold)>, Halt> {
        let Some(name) = self.left.lock().unwrap().next() else { return Ok(None) };
        let slot = Slot::new(self.dir.path(), &Name::parse(name.to_string())?);
        let Take::Taken(hold) = slot.try_take()? else { panic!() };
        Ok(Some((Number(self, name.to_string()), *hold)))
    }
}

impl Job for Number<'_> {
    fn facts(&self) -> JobFacts {
        JobFacts {
            name: self.1.clone(),
            placeholders: vec![("{}", self.1.clone().into())],
            failed_attempts: 0,
            history: self.0.history(&self.1),
            log: Log::at(self.0.dir.path().join(format!("{}.log", self.1))),
            commit: CommitFacts::default(),
        }
    }

    fn prepare(&mut self, _: &mut Hold) -> Result<Invocation, Setback> {
        Ok(Invocation::default())
    }

    fn finish(self, hold: Hold, end: JobEnd) -> Result<(), Halt> {
        self.0.ends.lock().unwrap().push(end);
        Ok(hold.release()?)
    }
}

impl Numbers {
    fn up_to(last: u32) -> Self {
        Self { dir: tempfile::tempdir().unwrap(), left: (1..=last).into(), ends: Mutex::default() }
    }

    fn history(&self, name: &str) -> History {
        History::at(self.dir.path().join(name))
    }

    fn run(&self, runner: Runner) -> (Result<(), Halt>, Vec<JobEnd>) {
        let runner = Runner { dir: self.dir.path().to_owned(), ..runner };
        (runner.run(self, &Cancel::new(), |_| {}), self.ends.lock().unwrap().clone())
    }
}

fn sh(script: &str) -> Runner {
    Runner::new(["sh", "-c", script])
}

#[test]
fn a_retry_is_told_once_of_a_failure_that_a_long_check_printed_early() {
    let check = "[ $SIDEWIRE_ATTEMPT = 2 ] && exit; pass() { seq -f 'ok %g - no error' $1; }
        pass 900; echo 'not ok - total'; echo '  expected: 3'; pass 900; echo '# fail 1'; exit 1";
    let runner =
        Runner { attempts: 2, check: Some(check.into()), ..sh(r#"cat "$SIDEWIRE_FEEDBACK""#) };
    let (_, ends) = Numbers::up_to(1).run(runner);
    let [JobEnd::Done { result: told }] = &ends[..] else { panic!("{ends:?}") };
    assert!(told.contains("> …\n> not ok - total\n>   expected: 3\n"), "{told}");
    assert!(told.contains("no error\n> …\n> ok ") && told.ends_with("> # fail 1"), "{told}");
    assert_eq!((told.matches("not ok").count(), told.matches("# fail").count()), (1, 1));
}

#[test]
fn a_retry_is_told_the_end_of_both_streams_and_each_attempt_leaves_a_record() {
    let jobs = Numbers::up_to(1);
    let check = "[ $SIDEWIRE_ATTEMPT = 2 ] || { echo expected 3; echo noise >&2; exit 1; }";
    let runner =
        Runner { attempts: 3, check: Some(check.into()), ..sh(r#"cat "$SIDEWIRE_FEEDBACK""#) };
    let result =
        "The last attempt failed:\n\n> its check failed: exit status 1:\n> expected 3\n> noise";
    assert_eq!(jobs.run(runner), (Ok(()), vec![JobEnd::Done { result: result.into() }]));

    let attempts = jobs.history("1").read().unwrap().attempts;
    let told = attempts.iter().map(|it| (it.number, it.outcome, it.check.as_ref().unwrap().passed));
    assert!(told.eq([(1, AttemptOutcome::Failed, false), (2, AttemptOutcome::Done, true)]));
}

#[test]
fn jobs_that_run_together_have_different_slots() {
    let jobs = Numbers::up_to(3);
    let script = "mkdir slot$SIDEWIRE_SLOT && until [ -d slot1 -a -d slot2 -a -d slot3 ]; do sleep .01; done";
    let (_, ends) = jobs.run(Runner { slots: NonZero::new(3).unwrap(), ..sh(script) });
    assert_eq!(ends, vec![JobEnd::Done { result: String::new() }; 3]);
}

#[test]
fn a_missing_program_halts_the_run_unless_each_job_names_its_own() {
    let (halt, ends) = Numbers::up_to(2).run(Runner::new(["/absent"]));
    assert_eq!(ends, [JobEnd::Halted(halt.unwrap_err().0)]);
    let (halt, ends) = Numbers::up_to(2).run(Runner::new(["/absent/{}"]));
    assert!(halt.is_ok() && matches!(ends[..], [JobEnd::Failed(_), JobEnd::Failed(_)]));
}

#[test]
fn only_the_command_s_own_rate_limit_holds_back_other_starts() {
    let backoff = std::time::Duration::from_hours(1);
    let fails = "echo 'call of overloaded f(int): too many requests' >&2; exit 1";
    let (_, ends) = Numbers::up_to(2).run(Runner { backoff, check: Some(fails.into()), ..sh(":") });
    assert_eq!(ends.len(), 2);

    let (jobs, cancel) = (Numbers::up_to(2), Cancel::new());
    let stop_once_held = |progress: job_runner::Progress| {
        if progress.held_for > backoff / 2 {
            cancel.cancel();
        }
    };
    Runner { backoff, ..sh(fails) }.run(&jobs, &cancel, stop_once_held).unwrap();
    assert_eq!(jobs.ends.lock().unwrap().len(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn all_that_a_failed_or_rejected_attempt_left_in_the_background_is_ended() {
    for background in ["sleep 600 & echo $! >pid", "(sleep 600 & echo $! >pid)"] {
        for (groups, status) in [("+m", 0), ("+m", 1), ("-m", 0), ("-m", 1)] {
            let jobs = Numbers::up_to(1);
            let script = format!("exec >&- 2>&-; set {groups}; {background}; exit {status}");
            let runner = Runner::new(["bash", "-c", &script]);
            jobs.run(Runner { check: Some("false".into()), ..runner }).0.unwrap();
            let pid = fs::read_to_string(jobs.dir.path().join("pid")).unwrap();
            assert!(liveness::Process::find(pid.trim().parse().unwrap()).is_none(), "{script}");
        }
    }
}

#[test]
fn a_failure_ends_no_job_that_another_slot_is_starting() {
    let jobs = Numbers::up_to(300);
    let (_, ends) = jobs.run(Runner { slots: NonZero::new(2).unwrap(), ..sh("exit $(({} % 2))") });
    assert_eq!(ends.iter().filter(|end| matches!(end, JobEnd::Done { .. })).count(), 150);
}
