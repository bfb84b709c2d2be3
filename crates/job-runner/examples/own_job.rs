//! Runs a command for each word of a list, two at a time, with three attempts and a check.
//!
//!     cargo run -p job-runner --example own_job
#![expect(clippy::print_stdout)]

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use job_runner::{
    Cancel, CommitFacts, Halt, History, Hold, Invocation, Job, JobEnd, JobFacts, Log, Name, Runner,
    Setback, Slot, Source, Take, Until,
};

struct Words {
    dir: PathBuf,
    taken: AtomicUsize,
}

struct Word(JobFacts);

impl Source for Words {
    fn next(&self, _: &Until) -> Result<Option<(impl Job, Hold)>, Halt> {
        let at = self.taken.fetch_add(1, Ordering::Relaxed);
        let Some(&word) = ["api", "auth", "db"].get(at) else { return Ok(None) };
        let Take::Taken(hold) = Slot::new(&self.dir, &Name::parse(word)?).try_take()? else {
            return Err(Halt(format!("{word} is running already")));
        };
        let facts = JobFacts {
            name: word.to_owned(),
            placeholders: vec![("{}", word.into())],
            failed_attempts: 0,
            history: History::at(self.dir.join(word)),
            log: Log::at(self.dir.join(format!("{word}.log"))),
            commit: CommitFacts::default(),
        };
        Ok(Some((Word(facts), *hold)))
    }
}

impl Job for Word {
    fn facts(&self) -> JobFacts {
        self.0.clone()
    }

    fn prepare(&mut self, _: &mut Hold) -> Result<Invocation, Setback> {
        Ok(Invocation::default())
    }

    fn finish(self, hold: Hold, end: JobEnd) -> Result<(), Halt> {
        println!("{}: {end:?}", self.0.name);
        Ok(hold.release()?)
    }
}

fn main() -> Result<(), Halt> {
    let dir = tempfile::tempdir()?;
    let runner = Runner {
        slots: NonZero::try_from(2)?,
        attempts: 3,
        check: Some("[ $SIDEWIRE_ATTEMPT = 2 ]".into()),
        ..Runner::new(["sh", "-c", "echo reviewed {} at attempt $SIDEWIRE_ATTEMPT"])
    };
    let words = Words { dir: dir.path().to_owned(), taken: AtomicUsize::new(0) };
    runner.run(&words, &Cancel::new(), |_| {})
}
