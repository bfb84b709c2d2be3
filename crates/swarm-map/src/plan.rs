//! From a `map`'s inputs to its workers, and to what each of them still needs.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use job_runner::{Placeholder, fill};
use job_slot::SlotState;
use serde::{Serialize, Serializer};
use state_file::{Name, shorten};
use swarm_verify::Session;
use swarm_verify::witness::{ExpectedOutput, LastSignal, SignalTime, Witness};

use crate::{DoubtfulWork, Error, Map, input_file, register};

/// The workers of a [`Map`], in the order of their inputs.
#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    /// One for each distinct input.
    pub workers: Vec<Planned>,
    /// What is odd about the inputs.
    pub warnings: Vec<String>,
}

/// One worker of a [`Plan`]. In JSON, bytes that are not UTF-8 become U+FFFD.
#[derive(Clone, Debug, Serialize)]
pub struct Planned {
    /// Its name.
    pub name: Name,
    /// What is to be done about it.
    pub step: Step,
    /// Its input.
    #[serde(serialize_with = "lossy")]
    pub input: OsString,
    /// What it is to make.
    #[serde(serialize_with = "lossy_path")]
    pub output: Option<PathBuf>,
    /// Its program and arguments.
    #[serde(skip)]
    pub command: Vec<OsString>,
    #[serde(skip)]
    pub(crate) is_file: bool,
    /// When the signal that it had at first was written. Any other is news.
    #[serde(skip)]
    pub(crate) signalled: Option<SignalTime>,
    /// Whether somebody held its slot, or had abandoned it.
    #[serde(skip)]
    pub(crate) was_taken: bool,
    /// Why its work may be out of date, if it is done and only the user can tell.
    #[serde(skip)]
    doubt: Option<&'static str>,
}

/// What a `map` does about a worker. It displays and serialises in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// It is not done.
    Run,
    /// It is done, but for another input, output, check or command than it has now.
    Redo,
    /// It is done.
    Skip,
    /// Another process is running it.
    Await,
}

impl Map {
    /// What [`run`](Self::run) would do now. This writes nothing.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] for an input that cannot be used, or if the swarm cannot be read.
    pub fn plan(&self, session: &Session) -> Result<Plan, Error> {
        Plan::of(&self.witness(session), self)
    }
}

impl Plan {
    /// As [`Map::plan`], and has the swarm remember the names. A refusal writes nothing.
    pub(crate) fn settle(witness: &Witness, map: &Map) -> Result<Self, Error> {
        let plan = Self::of(witness, map)?;
        witness.session().create_with_logs()?;
        let inputs: Vec<_> = plan.workers.iter().map(|it| (&*it.input, it.is_file)).collect();
        let names = register::assign(witness.session(), &inputs)?;
        if plan.workers.iter().map(|worker| &worker.name).eq(&names) {
            return Ok(plan);
        }
        Self::of(witness, map)
    }

    fn of(witness: &Witness, map: &Map) -> Result<Self, Error> {
        if map.inputs.is_empty() {
            return Err(Error::Input("nothing to run: there are no inputs".to_owned()));
        }
        let mut warnings = Vec::new();
        let inputs = distinct_inputs(witness.session(), map, &mut warnings);
        let names = register::preview(witness.session(), &inputs)?;
        let plan_one = |((input, is_file), name)| Planned::new(witness, map, name, input, is_file);
        let workers: Vec<_> =
            inputs.into_iter().zip(names).map(plan_one).collect::<Result<_, _>>()?;
        refuse_shared_outputs(&workers)?;
        refuse_overwritten_inputs(&workers, witness.session(), map)?;
        refuse_doubtful_work(&workers, map)?;
        Ok(Self { workers, warnings })
    }
}

impl Planned {
    fn new(
        witness: &Witness,
        map: &Map,
        name: Name,
        input: &OsStr,
        is_file: bool,
    ) -> Result<Self, Error> {
        let placeholders = placeholders(input, &name);
        // The signal is read before the slot. One that comes later than this look is then news.
        let signal = witness.last_signal(&name);
        let slot = witness.slot(&name).state()?;
        let mut worker = Self {
            name,
            step: Step::Run,
            input: input.to_owned(),
            output: map.output.as_ref().map(|output| fill(&output.path, &placeholders).into()),
            command: map.runner.command.fill(&placeholders).map_err(Error::Input)?,
            is_file,
            signalled: signal.as_ref().map(LastSignal::time),
            was_taken: slot != SlotState::Free,
            doubt: None,
        };
        worker.step = match signal.filter(|signal| signal.is_done(worker.was_taken)) {
            _ if matches!(slot, SlotState::Held(_)) => Step::Await,
            Some(signal) if worker.is_subject_of(&signal, witness.session(), map) => Step::Skip,
            Some(signal) => {
                let is_same_job = worker.is_same_job(&signal, witness.session());
                worker.doubt = worker.doubt_about(&signal).filter(|_| is_same_job);
                Step::Redo
            }
            None => Step::Run,
        };
        if map.feeds_stdin && !is_file && matches!(worker.step, Step::Run | Step::Redo) {
            let why = format!("cannot give {} to stdin: it is not a file", shown(input));
            return Err(Error::Input(why));
        }
        Ok(worker)
    }

    pub(crate) fn placeholders(&self) -> Vec<Placeholder> {
        placeholders(&self.input, &self.name)
    }

    pub(crate) fn expected_output(&self, map: &Map) -> Option<ExpectedOutput> {
        let is_stdout = map.output.as_ref()?.is_stdout;
        Some(ExpectedOutput { path: self.output.clone()?, is_stdout })
    }

    /// The digest of the input, if it is now a file or a directory.
    pub(crate) fn content_digest(&self, session: &Session) -> Option<String> {
        input_file::digest(&session.working_dir().join(&self.input))
    }

    /// Whether the worker makes its output somewhere else than in its input.
    pub(crate) fn has_separate_output(&self, session: &Session) -> bool {
        let full = |path: &Path| std::path::absolute(session.working_dir().join(path)).ok();
        let output = self.output.as_deref().and_then(full);
        output.is_some_and(|output| {
            full(self.input.as_ref()).is_none_or(|it| !output.starts_with(it))
        })
    }

    /// Whether the command gets only the input's content, and so cannot edit it.
    pub(crate) fn only_reads(&self, session: &Session, map: &Map) -> bool {
        let has_path = ["{}", "SIDEWIRE_INPUT"].iter().any(|it| map.runner.command.mentions(it));
        map.feeds_stdin && !has_path && self.has_separate_output(session)
    }

    /// Whether a signal is about this very input, output, check and command.
    pub(crate) fn is_subject_of(
        &self,
        signal: &LastSignal<'_>,
        session: &Session,
        map: &Map,
    ) -> bool {
        (map.doubtful_work == DoubtfulWork::Keep || self.doubt_about(signal).is_none())
            && self.is_same_job(signal, session)
    }

    /// An edit that another `map` meets while we run is for that one to warn of.
    fn doubt_about(&self, signal: &LastSignal<'_>) -> Option<&'static str> {
        if signal.is_of_another_command() {
            Some("another command finished it")
        } else if signal.input_was_edited() && self.signalled == Some(signal.time()) {
            Some("its input changed while it ran")
        } else {
            None
        }
    }

    fn is_same_job(&self, signal: &LastSignal<'_>, session: &Session) -> bool {
        // The worker's name already stands for text, and for a file that has gone. An earlier
        // release took a directory for text.
        let is_same_input = |then: &str| {
            !self.is_file && then == register::key(&self.input)
                || self.content_digest(session).is_none_or(|now| now == then)
        };
        signal.is_about(self.output.as_deref(), is_same_input)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Run => "run",
            Self::Redo => "redo",
            Self::Skip => "skip",
            Self::Await => "await",
        })
    }
}

/// Each input once, with whether it is a file.
fn distinct_inputs<'a>(
    session: &Session,
    map: &'a Map,
    warnings: &mut Vec<String>,
) -> Vec<(&'a OsStr, bool)> {
    let mut seen = HashSet::new();
    let mut inputs = Vec::new();
    for input in &map.inputs {
        let is_file = session.working_dir().join(input).is_file();
        if seen.insert(register::key(input)) {
            inputs.push((input.as_os_str(), is_file));
        } else {
            warnings.push(format!("{} is given again, and is run once", shown(input)));
        }
    }
    let mentions = |text| map.runner.command.mentions(text);
    let is_passed_on = map.feeds_stdin
        || ["{}", "{name}", "SIDEWIRE_INPUT", "SIDEWIRE_WORKER"].into_iter().any(mentions);
    if !is_passed_on && inputs.iter().any(|(_, is_file)| *is_file) {
        let why = "the command is not given its input file: put {} in it, or use --stdin";
        warnings.push(why.to_owned());
    }
    inputs
}

fn placeholders(input: &OsStr, name: &Name) -> Vec<Placeholder> {
    vec![("{}", input.to_owned()), ("{name}", name.as_str().into())]
}

fn refuse_shared_outputs(workers: &[Planned]) -> Result<(), Error> {
    let mut owners: HashMap<&Path, &Name> = HashMap::new();
    for worker in workers {
        let Some(output) = &worker.output else { continue };
        if let Some(first) = owners.insert(output, &worker.name) {
            let (second, output) = (&worker.name, output.display());
            let why = format!("workers {first} and {second} would both write {output}");
            return Err(Error::Input(format!("{why}: put {{name}} in the path")));
        }
    }
    Ok(())
}

/// Only its own worker may change an input, and only by editing it: stdout would replace it.
fn refuse_overwritten_inputs(
    workers: &[Planned],
    session: &Session,
    map: &Map,
) -> Result<(), Error> {
    // Files are compared, since one path may be spelled in many ways.
    let identity = |path: &Path| {
        session.working_dir().join(path).metadata().ok().map(|file| (file.dev(), file.ino()))
    };
    let files = workers.iter().filter(|worker| worker.is_file);
    let readers: HashMap<_, _> =
        files.filter_map(|worker| Some((identity(worker.input.as_ref())?, worker))).collect();
    let is_stdout = map.output.as_ref().is_some_and(|output| output.is_stdout);
    for writer in workers.iter().filter(|_| !readers.is_empty()) {
        let output = writer.output.as_deref().and_then(identity);
        let Some(reader) = output.and_then(|output| readers.get(&output)) else { continue };
        if is_stdout || identity(writer.input.as_ref()) != output {
            let (writer, input) = (&writer.name, shown(&reader.input));
            let why = format!("worker {writer} would overwrite the input {input}");
            return Err(Error::Input(format!("{why}: put the outputs in another folder")));
        }
    }
    Ok(())
}

/// A corrected prompt should run a finished worker again, and a longer time limit should not. An
/// edit of the user's should, and one of the worker's own should not. Only the user can tell.
fn refuse_doubtful_work(workers: &[Planned], map: &Map) -> Result<(), Error> {
    let mut doubts = workers.iter().filter_map(|worker| Some((&worker.name, worker.doubt?)));
    let Some((name, doubt)) = doubts.next().filter(|_| map.doubtful_work == DoubtfulWork::Refuse)
    else {
        return Ok(());
    };
    let others = match doubts.count() {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    let advice = "give --redo to run such workers again, or --keep to keep their work";
    Err(Error::Input(format!("worker {name} is done, but {doubt}{others}: {advice}")))
}

fn shown(input: &OsStr) -> String {
    format!("\"{}\"", shorten(&input.to_string_lossy(), 100))
}

fn lossy<S: Serializer>(text: &OsStr, serializer: S) -> Result<S::Ok, S::Error> {
    text.to_string_lossy().serialize(serializer)
}

fn lossy_path<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}
