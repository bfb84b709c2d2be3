//! From a `map`'s inputs to its workers, and to what each of them still needs.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use job_runner::{SlotState, becomes_shell_code, fill};
use serde::{Serialize, Serializer};
use state_file::{Name, shorten};

use super::output::Wanted;
use super::register;
use crate::claims::{Places, Verdict, current_claim};
use crate::session::WRITER;
use crate::stamp::Digest;
use crate::truth::verify;
use crate::{Claim, Criteria, Error, Map, Session, State, Warning};

/// The workers of a [`Map`], in the order of their inputs.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// One for each distinct input.
    pub workers: Vec<Planned>,
    /// What is odd about the inputs.
    pub warnings: Vec<Warning>,
}

/// One worker of a [`Plan`]. In JSON, bytes that are not UTF-8 become U+FFFD.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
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
    #[serde(skip)]
    pub(super) is_file: bool,
    /// When the signal that it had at first was written. Any other is news.
    #[serde(skip)]
    pub(super) signalled: Option<(SystemTime, Option<SystemTime>)>,
    /// Whether somebody held its slot, or had abandoned it.
    #[serde(skip)]
    pub(super) was_taken: bool,
}

/// What a `map` does about a worker. It displays and serialises in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Step {
    /// It is not done.
    Run,
    /// It is done, but for another input, output or check than it has now.
    Redo,
    /// It is done.
    Skip,
    /// Another process is running it.
    Await,
}

impl Plan {
    pub(crate) fn of(session: &Session, map: &Map) -> Result<Self, Error> {
        if map.command.is_empty() || map.inputs.is_empty() {
            let what = if map.command.is_empty() { "is no command" } else { "are no inputs" };
            return Err(Error::Input(format!("nothing to run: there {what}")));
        }
        let (mut seen, mut inputs, mut warnings) = (HashSet::new(), Vec::new(), Vec::new());
        for input in &map.inputs {
            let is_file = session.working_dir.join(input).is_file();
            if !is_file && input.as_bytes().last().is_some_and(|byte| b" \t".contains(byte)) {
                warnings.push(Warning(format!("{} ends in a space, which is kept", shown(input))));
            }
            if becomes_shell_code(&map.command, "{}", input) {
                let advice = "pass it as an argument: sh -c '... \"$1\"' sh {}";
                let why = format!("the shell would run {} as code; {advice}", shown(input));
                return Err(Error::Input(why));
            }
            if seen.insert(register::key(input)) {
                inputs.push((input.as_os_str(), is_file));
            } else {
                warnings.push(Warning(format!("{} is given again, and is run once", shown(input))));
            }
        }
        let is_passed_on =
            map.feeds_stdin || map.has_placeholder() || map.mentions("SIDEWIRE_WORKER");
        if !is_passed_on && inputs.iter().any(|(_, is_file)| *is_file) {
            let why = "the command is not given its input file: put {} in it, or use --stdin";
            warnings.push(Warning(why.to_owned()));
        }
        let (places, names) = (Places::proper(session), register::preview(session, &inputs)?);
        let mut workers = Vec::with_capacity(inputs.len());
        for ((input, is_file), name) in inputs.into_iter().zip(names) {
            let input = input.to_owned();
            let mut worker = Planned {
                name,
                step: Step::Run,
                input,
                output: None,
                is_file,
                signalled: None,
                was_taken: false,
            };
            worker.output = map.output.as_ref().map(|wanted| worker.fill(&wanted.path).into());
            worker.decide(&places, map)?;
            if map.feeds_stdin && !is_file && matches!(worker.step, Step::Run | Step::Redo) {
                let input = shown(&worker.input);
                return Err(Error::Input(format!(
                    "cannot give {input} to stdin: it is not a file"
                )));
            }
            workers.push(worker);
        }
        refuse_shared_outputs(&workers)?;
        Ok(Self { workers, warnings })
    }

    /// As [`of`](Self::of), and has the session remember the names. A refusal writes nothing.
    pub(super) fn settle(session: &Session, map: &Map) -> Result<Self, Error> {
        let plan = Self::of(session, map)?;
        WRITER.create_dir(session.signals_dir())?;
        let inputs: Vec<_> = plan.workers.iter().map(|it| (&*it.input, it.is_file)).collect();
        let names = register::assign(session, &inputs)?;
        if plan.workers.iter().map(|worker| &worker.name).eq(&names) {
            return Ok(plan);
        }
        Self::of(session, map)
    }
}

impl Planned {
    /// Its program and arguments.
    pub fn command(&self, map: &Map) -> Vec<OsString> {
        map.command.iter().map(|word| self.fill(word)).collect()
    }

    pub(super) fn wanted(&self, map: &Map) -> Option<Wanted> {
        Some(Wanted { path: self.output.clone()?, is_stdout: map.output.as_ref()?.is_stdout })
    }

    /// The digest of the input's content, if it is now a file.
    pub(super) fn content_digest(&self, session: &Session) -> Option<String> {
        let path = Some(session.working_dir.join(&self.input)).filter(|path| path.is_file())?;
        Some(File::open(path).and_then(Digest::of_stream).ok()?.hex())
    }

    /// Whether a signal is about this very input, output and check. One that `map` did not write
    /// says nothing of its input, and is believed in that.
    pub(super) fn is_subject_of(&self, claim: &Claim, places: &Places, map: &Map) -> bool {
        let input = claim.run.as_ref().and_then(|run| run.input.as_ref());
        if input.is_none() && claim.verdict != Verdict::Completed {
            return true;
        }
        let check = claim.run.as_ref().and_then(|run| run.check.as_ref());
        // The name already stands for the input, so text, or a file that has gone, has not changed.
        let is_unchanged =
            |then: &String| self.content_digest(&places.session).is_none_or(|now| now == *then);
        map.policy.check_digest().is_none_or(|ours| check == Some(&ours))
            && self.has_output_of(claim, places)
            && input.is_none_or(is_unchanged)
    }

    /// Files are compared where there are any, since one path may be spelled in many ways.
    fn has_output_of(&self, claim: &Claim, places: &Places) -> bool {
        let Some(output) = &self.output else { return true };
        let Some(claimed) = places.outputs.stat_claimed(claim) else {
            return claim.output() == Some(&output.to_string_lossy());
        };
        let ours = places.session.working_dir.join(output).metadata();
        ours.is_ok_and(|ours| (ours.dev(), ours.ino()) == (claimed.dev(), claimed.ino()))
    }

    fn fill(&self, template: impl AsRef<OsStr>) -> OsString {
        fill(template, &[("{}", &self.input), ("{name}", self.name.as_str().as_ref())])
    }

    fn decide(&mut self, places: &Places, map: &Map) -> Result<(), Error> {
        // The signal is read first. One that comes later than this look is then news.
        let claim = current_claim(places, &self.name);
        self.signalled = claim.as_ref().map(|claim| (claim.modified, claim.created_at));
        let slot = places.session.slot(&self.name).state()?;
        self.was_taken = slot != SlotState::Free;
        self.step = match claim {
            _ if matches!(slot, SlotState::Held(_)) => Step::Await,
            Some(claim) if is_done(places, &claim, map, self.was_taken) => {
                if self.is_subject_of(&claim, places, map) { Step::Skip } else { Step::Redo }
            }
            _ => Step::Run,
        };
        Ok(())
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

/// Whether a claim spares its worker another run. After a kill, only the word of a `map` does: the
/// command may have signalled for itself before its check had run.
pub(super) fn is_done(places: &Places, claim: &Claim, map: &Map, was_killed: bool) -> bool {
    let is_trusted = match &claim.run {
        Some(run) => run.stale.is_none() && (run.input.is_some() || !was_killed),
        None => !was_killed,
    };
    let criteria = Criteria::default().allow_empty(map.policy.allow_empty);
    is_trusted
        && !claim.is_of_another_trace
        && verify(places, claim.clone(), &criteria).state == State::Done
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
    for worker in workers.iter().filter(|worker| worker.is_file) {
        let writer = owners.get(Path::new(&worker.input)).filter(|it| ***it != worker.name);
        if let Some(writer) = writer {
            let input = shown(&worker.input);
            return Err(Error::Input(format!("worker {writer} would overwrite the input {input}")));
        }
    }
    Ok(())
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
