//! What a worker does in each attempt, whether it runs alone or in a map.

use std::ffi::OsString;

use job_runner::{
    CommitFacts, History, Hold, Invocation, JobFacts, Log, Placeholder, Setback, StdoutFile,
};
use state_file::{Name, printable};
use swarm_verify::Session;
use swarm_verify::witness::Watch;

use crate::Error;

pub(crate) fn facts(session: &Session, name: &Name, placeholders: Vec<Placeholder>) -> JobFacts {
    let input = placeholders.iter().find(|(key, _)| *key == "{}").map(|(_, input)| input);
    let subject = input.map(|input| input.to_string_lossy().into_owned()).unwrap_or_default();
    let job =
        printable(&session.dir().join(name).components().as_path().to_string_lossy()).into_owned();
    JobFacts {
        commit: CommitFacts { subject, job },
        name: format!("worker {name}"),
        placeholders,
        failed_attempts: 0,
        history: History::at(session.history_path(name)),
        log: Log::at(session.log_path(name)),
    }
}

pub(crate) fn prepare(
    watch: &mut Watch<'_>,
    name: &Name,
    hold: &mut Hold,
) -> Result<Invocation, Error> {
    watch.begin_attempt(hold)?;
    let mut stdout = None;
    if let Some((file, path)) = watch.stdout_file().zip(watch.output_for_command()) {
        let file = file.try_clone().map_err(|cause| state_file::Error::io("write", path, cause))?;
        stdout = Some(StdoutFile { file, path: path.to_owned() });
    }
    // With no output the variable is taken out, as we may ourselves be a worker of another swarm.
    let output = watch.output_for_command().map(OsString::from);
    Ok(Invocation {
        env: vec![("SIDEWIRE_WORKER", Some(name.as_str().into())), ("SIDEWIRE_OUTPUT", output)],
        check_env: vec![("SIDEWIRE_OUTPUT", watch.output_for_check().map(OsString::from))],
        stdout,
        ..Invocation::default()
    })
}

pub(crate) fn own_failure(watch: &mut Watch<'_>) -> Result<(), Setback> {
    watch.own_failure()?.map_or(Ok(()), |reason| Err(Setback::Failed(reason)))
}

pub(crate) fn verify(watch: &mut Watch<'_>) -> Result<(), Setback> {
    match watch.output_fault()? {
        None => Ok(()),
        Some(fault) if watch.insists_on_output() => Err(Setback::Failed(fault)),
        Some(fault) => Err(Setback::GaveUp(fault)),
    }
}
