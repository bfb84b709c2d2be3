//! The kinds of row in the table. Each is printed as soon as it is measured.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::measure::{Expected, median, peak_mib, percent_of_core, time, time_to_status};
use crate::build::Build;
use crate::lab::Lab;

/// A comparison is repeated for this long, within the bounds below.
const BUDGET: Duration = Duration::from_secs(3);
const ROUNDS: std::ops::RangeInclusive<usize> = 9..=1000;

/// Work that takes many seconds varies little, so past this time three rounds will do.
const LONG_BUDGET: Duration = Duration::from_secs(30);

/// Ten times the work may cost this many times as much: caches hold less of it, and sorts grow.
const TENFOLD: f64 = 12.0;

pub(crate) struct Bench {
    build: Build,
    missed: usize,
}

/// Something to time. A closure is for work that needs setting up, or is more than one process.
pub(crate) trait Timed {
    fn once(&mut self) -> Result<Duration>;
}

impl Timed for Command {
    fn once(&mut self) -> Result<Duration> {
        time(self)
    }
}

impl Timed for Expected {
    fn once(&mut self) -> Result<Duration> {
        time_to_status(&mut self.command, self.status)
    }
}

impl<F: FnMut() -> Result<Duration>> Timed for F {
    fn once(&mut self) -> Result<Duration> {
        self()
    }
}

impl Bench {
    pub(crate) fn new(build: Build) -> Self {
        println!("| Work | Measured | Baseline | Ratio | Target |\n|---|---|---|---|---|");
        Self { build, missed: 0 }
    }

    pub(crate) fn missed(&self) -> usize {
        self.missed
    }

    /// A call that hooks make all the time, and that should cost little more than any process.
    pub(super) fn hook_call(&mut self, work: &str, lab: &Lab, ours: impl Timed) -> Result<()> {
        let target = if self.build == Build::Dist { 1.2 } else { 1.5 };
        self.against_true(work, lab, ours, target)
    }

    /// The same for one that touches several files.
    pub(super) fn short_call(&mut self, work: &str, lab: &Lab, ours: impl Timed) -> Result<()> {
        let target = if self.build == Build::Dist { 1.3 } else { 1.9 };
        self.against_true(work, lab, ours, target)
    }

    pub(super) fn against_true(
        &mut self,
        work: &str,
        lab: &Lab,
        ours: impl Timed,
        target: f64,
    ) -> Result<()> {
        self.ratio(work, ours, ("`true`", lab.command("true")), Some(target))
    }

    /// Runs the two in turns, so that both meet the same load, and compares their medians.
    pub(super) fn ratio(
        &mut self,
        work: &str,
        mut ours: impl Timed,
        (name, mut baseline): (&str, impl Timed),
        target: Option<f64>,
    ) -> Result<()> {
        let _warm_up = (ours.once()?, baseline.once()?);
        let (started, mut a, mut b) = (Instant::now(), Vec::new(), Vec::new());
        while a.len() < *ROUNDS.start() || a.len() < *ROUNDS.end() && started.elapsed() < BUDGET {
            a.push(ours.once()?);
            b.push(baseline.once()?);
            if a.len() >= 3 && started.elapsed() > LONG_BUDGET {
                break;
            }
        }
        self.compare(work, median(a), (name, median(b)), target);
        Ok(())
    }

    /// Compares two times that are already measured.
    pub(crate) fn compare(
        &mut self,
        work: &str,
        ours: Duration,
        (name, baseline): (&str, Duration),
        target: Option<f64>,
    ) {
        let ratio = ours.div_duration_f64(baseline);
        let target = target.map(|target| self.judge(ratio, target, "×")).unwrap_or_default();
        let (ours, baseline) = (millis(ours), millis(baseline));
        println!("| {work} | {ours} | {name} {baseline} | {ratio:.2}× | {target} |");
    }

    /// The time and the memory of ten times the work, against those of the work.
    pub(super) fn growth(
        &mut self,
        work: &str,
        tenfold: impl Into<Expected>,
        usual: impl Into<Expected>,
    ) -> Result<()> {
        let (tenfold, usual) = (tenfold.into(), usual.into());
        let a = peak_mib(&tenfold.command, tenfold.status)?;
        let b = peak_mib(&usual.command, usual.status)?;
        self.ratio(work, tenfold, ("a tenth of it", usual), Some(TENFOLD))?;
        let target = self.judge(a / b, TENFOLD, "×");
        println!("| its memory | {a:.1} MiB | {b:.1} MiB | {:.2}× | {target} |", a / b);
        Ok(())
    }

    pub(super) fn memory(&mut self, work: &str, command: &Command, mib: f64) -> Result<()> {
        self.figure(work, peak_mib(command, 0)?, mib, " MiB");
        Ok(())
    }

    /// The median of a delay that `trial` measures.
    pub(crate) fn latency(&mut self, work: &str, mut trial: impl Timed, millis: f64) -> Result<()> {
        let samples = (0..21).map(|_| trial.once()).collect::<Result<_>>()?;
        self.figure(work, median(samples).as_secs_f64() * 1e3, millis, " ms");
        Ok(())
    }

    /// A process that is waiting should use under 1% of a core.
    pub(crate) fn idle(&mut self, work: &str, pid: u32) -> Result<()> {
        if cfg!(target_os = "linux") {
            self.figure(work, percent_of_core(pid)?, 1.0, "% of a core");
        }
        Ok(())
    }

    pub(super) fn figure(&mut self, work: &str, measured: f64, target: f64, unit: &str) {
        let digits = if measured < 10.0 { 2 } else { 1 };
        let target = self.judge(measured, target, unit);
        println!("| {work} | {measured:.digits$}{unit} | | | {target} |");
    }

    fn judge(&mut self, measured: f64, target: f64, unit: &str) -> String {
        self.missed += usize::from(measured > target);
        format!("≤ {target}{unit}{}", if measured > target { " **missed**" } else { "" })
    }
}

fn millis(time: Duration) -> String {
    let millis = time.as_secs_f64() * 1e3;
    format!("{millis:.*} ms", if millis < 10.0 { 2 } else { 0 })
}
